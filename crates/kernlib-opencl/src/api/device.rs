//! What the device says of itself.

use super::arguments::{FromC, Handle, In, Out};
use super::platform::{self, PLATFORM, Platform, VERSION, version, versioned};
use super::queue::QUEUE_FLAGS;
use super::replies::Info;
use crate::core::bytes::ALIGN;
use crate::core::device::{HARDWARE, IMAGE_BUFFER, IMAGE_DEPTH, IMAGE_SIDE, LOCAL_MEMORY, features, now};
use crate::core::object::Object;
use crate::{Result, ensure};
use kernlib_cpu::{MAX_GROUP, Output};
use opencl_sys::CL_DEVICE_INTEGER_DOT_PRODUCT_ACCELERATION_PROPERTIES_4x8BIT_PACKED as DOT_PRODUCT_PACKED;
use opencl_sys::*;
use std::ops::RangeInclusive;
use xxhash_rust::xxh3::xxh3_128;

/// The minor versions of SPIR-V 1 that it takes.
const SPIRV_VERSIONS: [u32; 7] = [0, 1, 2, 3, 4, 5, 6];

/// Nothing limits the arguments of a kernel, but OpenCL wants a number.
const MANY_ARGUMENTS: u32 = 128;

const IEEE: cl_device_fp_config =
    CL_FP_DENORM | CL_FP_INF_NAN | CL_FP_ROUND_TO_NEAREST | CL_FP_ROUND_TO_ZERO | CL_FP_ROUND_TO_INF | CL_FP_FMA;

const ATOMICS: cl_device_atomic_capabilities = CL_DEVICE_ATOMIC_ORDER_RELAXED
    | CL_DEVICE_ATOMIC_ORDER_ACQ_REL
    | CL_DEVICE_ATOMIC_ORDER_SEQ_CST
    | CL_DEVICE_ATOMIC_SCOPE_WORK_GROUP
    | CL_DEVICE_ATOMIC_SCOPE_DEVICE
    | CL_DEVICE_ATOMIC_SCOPE_ALL_DEVICES;

/// The queries of `cl_ext_float_atomics` for float, double and half, which the bindings lack.
const FLOAT_ATOMIC_QUERIES: RangeInclusive<cl_device_info> = 0x4231..=0x4233;

/// Its bits for loading and storing, for adding, and for the minimum and maximum: in global memory, and in local.
const FLOAT_ATOMICS: u64 = 0b111 | 0b111 << 16;

/// A checked handle of the device.
pub struct Device;

pub static DEVICE: Object<Device> = Object::fixed(Device);

impl FromC for Device {
    type C = Handle;

    unsafe fn from_c(handle: Handle) -> Result<Self> {
        check(handle.addr()).map(|()| Self)
    }
}

pub fn check(handle: usize) -> Result<()> {
    ensure(handle == DEVICE.handle(), CL_INVALID_DEVICE)
}

/// Fails unless the list has only the device. It may be empty.
pub fn check_list(count: u32, devices: In<Handle>) -> Result<()> {
    devices.list(count as usize)?.iter().try_for_each(|device| check(device.addr()))
}

/// The handle of the device, if it is of one of these `types`.
pub fn of_type(types: cl_device_type) -> Result<usize> {
    let known = (CL_DEVICE_TYPE_CUSTOM << 1) - 1;
    ensure(types == CL_DEVICE_TYPE_ALL || (1..=known).contains(&types), CL_INVALID_DEVICE_TYPE)?;
    let is_wanted = types & (CL_DEVICE_TYPE_CPU | CL_DEVICE_TYPE_DEFAULT) != 0;
    ensure(is_wanted && HARDWARE.processor.is_some(), CL_DEVICE_NOT_FOUND).map(|()| DEVICE.handle())
}

pub fn list(_: Platform, types: cl_device_type, room: u32, devices: Out<Handle>, count: Out<u32>) -> Result<()> {
    platform::list_one(of_type(types), room, devices, count)
}

/// The device is neither retained nor released.
pub fn keep(_: Device) -> Result<()> {
    Ok(())
}

pub fn host_time(_: Device, host: Out<u64>) -> Result<()> {
    ensure(!host.is_null(), CL_INVALID_VALUE).map(|()| host.set(now()))
}

pub fn both_times(_: Device, device: Out<u64>, host: Out<u64>) -> Result<()> {
    let time = now();
    ensure(!device.is_null() && !host.is_null(), CL_INVALID_VALUE)?;
    [device, host].iter().for_each(|out| out.set(time));
    Ok(())
}

pub fn info(_: Device, name: cl_device_info) -> Result<Info> {
    let answers: [fn(cl_device_info) -> Option<Info>; 5] = [identity, execution, memory, arithmetic, absent];
    answers.iter().find_map(|answer| answer(name)).ok_or(CL_INVALID_VALUE)
}

fn identity(name: cl_device_info) -> Option<Info> {
    let device_name = || format!("{} ({})", HARDWARE.model, HARDWARE.processor.map_or("", |it| it.name()));
    Some(match name {
        CL_DEVICE_TYPE => Info::of(CL_DEVICE_TYPE_CPU),
        CL_DEVICE_PLATFORM => Info::of(PLATFORM.handle()),
        CL_DEVICE_NAME => Info::text(device_name()),
        CL_DEVICE_VENDOR => Info::text("kernlib"),
        CL_DEVICE_VENDOR_ID => Info::of(0u32),
        CL_DEVICE_VERSION => Info::text(VERSION),
        CL_DRIVER_VERSION => Info::text(env!("CARGO_PKG_VERSION")),
        CL_DEVICE_UUID => Info::of(xxh3_128(device_name().as_bytes())),
        CL_DRIVER_UUID => Info::of(xxh3_128(VERSION.as_bytes())),
        CL_DEVICE_PROFILE => platform::info(Platform, CL_PLATFORM_PROFILE).ok()?,
        CL_DEVICE_NUMERIC_VERSION => platform::info(Platform, CL_PLATFORM_NUMERIC_VERSION).ok()?,
        CL_DEVICE_EXTENSIONS => platform::info(Platform, CL_PLATFORM_EXTENSIONS).ok()?,
        CL_DEVICE_EXTENSIONS_WITH_VERSION => platform::info(Platform, CL_PLATFORM_EXTENSIONS_WITH_VERSION).ok()?,
        // A later version here would promise all of OpenCL C 2.0, with pipes.
        CL_DEVICE_OPENCL_C_VERSION => Info::text("OpenCL C 1.2 kernlib"),
        CL_DEVICE_OPENCL_C_NUMERIC_VERSION_KHR => Info::of(version(1, 2)),
        CL_DEVICE_OPENCL_C_ALL_VERSIONS => {
            versioned([(1, 0), (1, 1), (1, 2), (3, 0)].into_iter().map(|it| ("OpenCL C", version(it.0, it.1))))
        }
        CL_DEVICE_OPENCL_C_FEATURES => versioned(features().map(|feature| (feature, version(3, 0)))),
        CL_DEVICE_IL_VERSION => Info::text(SPIRV_VERSIONS.map(|minor| format!("SPIR-V_1.{minor}")).join(" ")),
        CL_DEVICE_ILS_WITH_VERSION => versioned(SPIRV_VERSIONS.into_iter().map(|minor| ("SPIR-V", version(1, minor)))),
        // It has not been submitted to Khronos, so this has the form and no date.
        CL_DEVICE_LATEST_CONFORMANCE_VERSION_PASSED => Info::text("v0000-01-01-00"),
        CL_DEVICE_REFERENCE_COUNT => Info::of(1u32),
        _ => return None,
    })
}

fn execution(name: cl_device_info) -> Option<Info> {
    Some(match name {
        CL_DEVICE_AVAILABLE
        | CL_DEVICE_COMPILER_AVAILABLE
        | CL_DEVICE_LINKER_AVAILABLE
        | CL_DEVICE_NON_UNIFORM_WORK_GROUP_SUPPORT
        | CL_DEVICE_WORK_GROUP_COLLECTIVE_FUNCTIONS_SUPPORT
        | CL_DEVICE_PREFERRED_INTEROP_USER_SYNC => Info::flag(true),
        CL_DEVICE_MAX_COMPUTE_UNITS => Info::of(HARDWARE.threads as u32),
        CL_DEVICE_MAX_CLOCK_FREQUENCY => Info::of(HARDWARE.megahertz),
        CL_DEVICE_MAX_WORK_ITEM_DIMENSIONS => Info::of(3u32),
        CL_DEVICE_MAX_WORK_ITEM_SIZES => Info::list(&[MAX_GROUP; 3]),
        CL_DEVICE_MAX_WORK_GROUP_SIZE => Info::of(MAX_GROUP),
        CL_DEVICE_PREFERRED_WORK_GROUP_SIZE_MULTIPLE => Info::of(2 * HARDWARE.lanes()),
        CL_DEVICE_MAX_NUM_SUB_GROUPS => Info::of(MAX_GROUP as u32),
        CL_DEVICE_MAX_PARAMETER_SIZE => Info::of(MANY_ARGUMENTS as usize * 32),
        CL_DEVICE_MAX_CONSTANT_ARGS
        | CL_DEVICE_MAX_SAMPLERS
        | CL_DEVICE_MAX_READ_IMAGE_ARGS
        | CL_DEVICE_MAX_WRITE_IMAGE_ARGS
        | CL_DEVICE_MAX_READ_WRITE_IMAGE_ARGS => Info::of(MANY_ARGUMENTS),
        CL_DEVICE_EXECUTION_CAPABILITIES => Info::of(CL_EXEC_KERNEL),
        CL_DEVICE_QUEUE_ON_HOST_PROPERTIES => Info::of(QUEUE_FLAGS),
        CL_DEVICE_PROFILING_TIMER_RESOLUTION => Info::of(1usize),
        CL_DEVICE_PRINTF_BUFFER_SIZE => Info::of(Output::PRINTF_BYTES),
        _ => return None,
    })
}

fn memory(name: cl_device_info) -> Option<Info> {
    Some(match name {
        CL_DEVICE_HOST_UNIFIED_MEMORY | CL_DEVICE_GENERIC_ADDRESS_SPACE_SUPPORT | CL_DEVICE_IMAGE_SUPPORT => {
            Info::flag(true)
        }
        CL_DEVICE_ENDIAN_LITTLE => Info::flag(cfg!(target_endian = "little")),
        CL_DEVICE_ADDRESS_BITS => Info::of(usize::BITS),
        CL_DEVICE_GLOBAL_MEM_SIZE => Info::of(HARDWARE.memory),
        CL_DEVICE_MAX_MEM_ALLOC_SIZE => Info::of(HARDWARE.largest_allocation()),
        CL_DEVICE_GLOBAL_MEM_CACHE_TYPE => Info::of(CL_READ_WRITE_CACHE),
        CL_DEVICE_GLOBAL_MEM_CACHELINE_SIZE => Info::of(64u32),
        CL_DEVICE_GLOBAL_MEM_CACHE_SIZE => Info::of(HARDWARE.cache),
        CL_DEVICE_MAX_CONSTANT_BUFFER_SIZE
        | CL_DEVICE_MAX_GLOBAL_VARIABLE_SIZE
        | CL_DEVICE_GLOBAL_VARIABLE_PREFERRED_TOTAL_SIZE => Info::of(4usize << 20),
        CL_DEVICE_LOCAL_MEM_TYPE => Info::of(CL_GLOBAL),
        CL_DEVICE_LOCAL_MEM_SIZE => Info::of(LOCAL_MEMORY),
        CL_DEVICE_MEM_BASE_ADDR_ALIGN => Info::of(8 * ALIGN as u32),
        CL_DEVICE_MIN_DATA_TYPE_ALIGN_SIZE => Info::of(ALIGN as u32),
        CL_DEVICE_SVM_CAPABILITIES => Info::of(
            CL_DEVICE_SVM_COARSE_GRAIN_BUFFER
                | CL_DEVICE_SVM_FINE_GRAIN_BUFFER
                | CL_DEVICE_SVM_FINE_GRAIN_SYSTEM
                | CL_DEVICE_SVM_ATOMICS,
        ),
        CL_DEVICE_ATOMIC_MEMORY_CAPABILITIES => Info::of(ATOMICS),
        CL_DEVICE_ATOMIC_FENCE_CAPABILITIES => Info::of(ATOMICS | CL_DEVICE_ATOMIC_SCOPE_WORK_ITEM),
        // Zero stands for the type's own.
        CL_DEVICE_PREFERRED_PLATFORM_ATOMIC_ALIGNMENT
        | CL_DEVICE_PREFERRED_GLOBAL_ATOMIC_ALIGNMENT
        | CL_DEVICE_PREFERRED_LOCAL_ATOMIC_ALIGNMENT => Info::of(0u32),
        CL_DEVICE_IMAGE2D_MAX_WIDTH | CL_DEVICE_IMAGE2D_MAX_HEIGHT => Info::of(IMAGE_SIDE),
        CL_DEVICE_IMAGE3D_MAX_WIDTH
        | CL_DEVICE_IMAGE3D_MAX_HEIGHT
        | CL_DEVICE_IMAGE3D_MAX_DEPTH
        | CL_DEVICE_IMAGE_MAX_ARRAY_SIZE => Info::of(IMAGE_DEPTH),
        CL_DEVICE_IMAGE_MAX_BUFFER_SIZE => Info::of(IMAGE_BUFFER),
        CL_DEVICE_IMAGE_PITCH_ALIGNMENT | CL_DEVICE_IMAGE_BASE_ADDRESS_ALIGNMENT => Info::of(1u32),
        _ => return None,
    })
}

fn arithmetic(name: cl_device_info) -> Option<Info> {
    let in_register = |bytes: usize| Info::of((4 * HARDWARE.lanes() / bytes).min(16) as u32);
    Some(match name {
        // The lanes are for work-items, so a kernel gains nothing by vectors of its own.
        CL_DEVICE_PREFERRED_VECTOR_WIDTH_CHAR..=CL_DEVICE_PREFERRED_VECTOR_WIDTH_DOUBLE
        | CL_DEVICE_PREFERRED_VECTOR_WIDTH_HALF => Info::of(1u32),
        CL_DEVICE_NATIVE_VECTOR_WIDTH_CHAR => in_register(1),
        CL_DEVICE_NATIVE_VECTOR_WIDTH_SHORT => in_register(2),
        CL_DEVICE_NATIVE_VECTOR_WIDTH_INT
        | CL_DEVICE_NATIVE_VECTOR_WIDTH_FLOAT
        | CL_DEVICE_NATIVE_VECTOR_WIDTH_HALF => in_register(4),
        CL_DEVICE_NATIVE_VECTOR_WIDTH_LONG | CL_DEVICE_NATIVE_VECTOR_WIDTH_DOUBLE => in_register(8),
        CL_DEVICE_SINGLE_FP_CONFIG => Info::of(IEEE | CL_FP_CORRECTLY_ROUNDED_DIVIDE_SQRT),
        CL_DEVICE_DOUBLE_FP_CONFIG | CL_DEVICE_HALF_FP_CONFIG => Info::of(IEEE),
        _ if FLOAT_ATOMIC_QUERIES.contains(&name) => Info::of(FLOAT_ATOMICS),
        CL_DEVICE_INTEGER_DOT_PRODUCT_CAPABILITIES => Info::of(
            CL_DEVICE_INTEGER_DOT_PRODUCT_INPUT_4x8BIT_KHR | CL_DEVICE_INTEGER_DOT_PRODUCT_INPUT_4x8BIT_PACKED_KHR,
        ),
        CL_DEVICE_INTEGER_DOT_PRODUCT_ACCELERATION_PROPERTIES_8BIT | DOT_PRODUCT_PACKED => Info::list(&[CL_FALSE; 6]),
        _ => return None,
    })
}

/// What the specification prescribes for features that a device lacks.
fn absent(name: cl_device_info) -> Option<Info> {
    Some(match name {
        CL_DEVICE_ERROR_CORRECTION_SUPPORT
        | CL_DEVICE_LUID_VALID
        | CL_DEVICE_MAX_ON_DEVICE_EVENTS
        | CL_DEVICE_MAX_ON_DEVICE_QUEUES
        | CL_DEVICE_MAX_PIPE_ARGS
        | CL_DEVICE_NODE_MASK
        | CL_DEVICE_PARTITION_MAX_SUB_DEVICES
        | CL_DEVICE_PIPE_MAX_ACTIVE_RESERVATIONS
        | CL_DEVICE_PIPE_MAX_PACKET_SIZE
        | CL_DEVICE_PIPE_SUPPORT
        | CL_DEVICE_QUEUE_ON_DEVICE_MAX_SIZE
        | CL_DEVICE_QUEUE_ON_DEVICE_PREFERRED_SIZE
        | CL_DEVICE_SUB_GROUP_INDEPENDENT_FORWARD_PROGRESS => Info::of(0u32),
        CL_DEVICE_DEVICE_ENQUEUE_CAPABILITIES
        | CL_DEVICE_LUID
        | CL_DEVICE_PARENT_DEVICE
        | CL_DEVICE_PARTITION_AFFINITY_DOMAIN
        | CL_DEVICE_PARTITION_PROPERTIES
        | CL_DEVICE_QUEUE_ON_DEVICE_PROPERTIES => Info::of(0u64),
        CL_DEVICE_BUILT_IN_KERNELS => Info::text(""),
        CL_DEVICE_BUILT_IN_KERNELS_WITH_VERSION | CL_DEVICE_PARTITION_TYPE => Info::Bytes(Vec::new()),
        _ => return None,
    })
}
