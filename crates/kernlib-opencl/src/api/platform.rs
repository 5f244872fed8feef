//! The platform, and the functions by which a loader finds it.

use super::arguments::{FromC, Handle, In, Opaque, Out};
use super::dispatch::DISPATCH;
use super::entry::entry;
use super::launch;
use super::replies::Info;
use crate::core::device::extensions;
use crate::core::object::Object;
use crate::{Result, ensure};
use opencl_sys::*;
use std::ffi::c_char;
use std::sync::Once;

pub const VERSION: &str = concat!("OpenCL 3.0 kernlib ", env!("CARGO_PKG_VERSION"));

/// A checked handle of the platform. Null stands for it too.
pub struct Platform;

pub static PLATFORM: Object<Platform> = Object::fixed(Platform);

impl FromC for Platform {
    type C = Handle;

    unsafe fn from_c(handle: Handle) -> Result<Self> {
        ensure(handle.is_null() || handle.addr() == PLATFORM.handle(), CL_INVALID_PLATFORM).map(|()| Self)
    }
}

/// The one symbol that a loader needs.
///
/// # Safety
/// `name` must be null or a C string.
#[unsafe(export_name = "clGetExtensionFunctionAddress")]
unsafe extern "C" fn exported(name: *const c_char) -> Handle {
    // The library has a hook of its own, which would print into the program's stderr.
    static QUIET: Once = Once::new();
    QUIET.call_once(|| std::panic::set_hook(Box::new(|_| {})));
    // SAFETY: the caller vouches for it.
    unsafe { In::from_c(name) }.and_then(function).unwrap_or(Opaque(0)).pointer()
}

pub fn function(name: In<c_char>) -> Result<Opaque> {
    let address = match name.bytes() {
        b"clIcdGetPlatformIDsKHR" => DISPATCH.clGetPlatformIDs.map(|it| it as usize),
        b"clGetPlatformInfo" => DISPATCH.clGetPlatformInfo.map(|it| it as usize),
        b"clCreateCommandQueueWithPropertiesKHR" => DISPATCH.clCreateCommandQueueWithProperties.map(|it| it as usize),
        b"clCreateProgramWithILKHR" => DISPATCH.clCreateProgramWithIL.map(|it| it as usize),
        b"clGetKernelSuggestedLocalWorkSizeKHR" => entry(launch::suggest_group).map(|it| it as usize),
        _ => None,
    };
    address.map(Opaque).ok_or(CL_INVALID_VALUE)
}

pub fn own_function(_: Platform, name: In<c_char>) -> Result<Opaque> {
    function(name)
}

pub fn list(room: u32, platforms: Out<Handle>, count: Out<u32>) -> Result<()> {
    list_one(Ok(PLATFORM.handle()), room, platforms, count)
}

/// Answers a call that asks for all platforms or devices.
pub fn list_one(found: Result<usize>, room: u32, handles: Out<Handle>, count: Out<u32>) -> Result<()> {
    ensure(if handles.is_null() { !count.is_null() } else { room > 0 }, CL_INVALID_VALUE)?;
    count.set(found.is_ok().into());
    found.map(|handle| handles.set(Opaque(handle).pointer()))
}

pub fn info(_: Platform, name: cl_platform_info) -> Result<Info> {
    Ok(match name {
        CL_PLATFORM_PROFILE => Info::text("FULL_PROFILE"),
        CL_PLATFORM_VERSION => Info::text(VERSION),
        CL_PLATFORM_NUMERIC_VERSION => Info::of(version(3, 0)),
        CL_PLATFORM_NAME | CL_PLATFORM_VENDOR => Info::text("kernlib"),
        CL_PLATFORM_ICD_SUFFIX_KHR => Info::text("KERNLIB"),
        CL_PLATFORM_EXTENSIONS => Info::text(Vec::from_iter(extensions()).join(" ")),
        CL_PLATFORM_EXTENSIONS_WITH_VERSION => {
            let major = |name| if name == "cl_khr_integer_dot_product" { 2 } else { 1 };
            versioned(extensions().map(|name| (name, version(major(name), 0))))
        }
        CL_PLATFORM_HOST_TIMER_RESOLUTION => Info::of(1u64),
        _ => return Err(CL_INVALID_VALUE),
    })
}

/// clang is a process of its own, so nothing stays loaded.
pub fn unload_compiler() -> Result<()> {
    Ok(())
}

pub fn unload_own_compiler(platform: Opaque) -> Result<()> {
    ensure(platform.0 == PLATFORM.handle(), CL_INVALID_PLATFORM)
}

pub fn version(major: u32, minor: u32) -> cl_version {
    make_version(major, minor, 0)
}

/// A list of `cl_name_version`.
pub fn versioned<'a>(items: impl Iterator<Item = (&'a str, cl_version)>) -> Info {
    let item = |(name, version): (&'a str, cl_version)| {
        let padded = name.bytes().chain(std::iter::repeat(0)).take(CL_NAME_VERSION_MAX_NAME_SIZE);
        version.to_ne_bytes().into_iter().chain(padded)
    };
    Info::Bytes(items.flat_map(item).collect())
}
