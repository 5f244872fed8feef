//! Launching kernels, and the sizes of their work-groups and sub-groups.

use super::arguments::{In, Opaque, Out};
use super::device;
use super::replies::Info;
use crate::core::device::HARDWARE;
use crate::core::kernel::Kernel;
use crate::core::launch::{Launch, group_size};
use crate::core::lock;
use crate::core::object::Ref;
use crate::core::queue::{Command, Queue};
use crate::{Result, ensure};
use kernlib_cpu::MAX_GROUP;
use kernlib_kernel::Grid;
use opencl_sys::*;
use std::array;
use std::ffi::c_void;

/// The numbers of a list that is not null, with `unused` along the other dimensions.
fn padded(sizes: In<usize>, dimensions: usize, unused: usize) -> Option<[usize; 3]> {
    let sizes = sizes.some(dimensions).ok()?;
    Some(array::from_fn(|axis| sizes.get(axis).copied().unwrap_or(unused)))
}

/// The work-items, if there are any.
fn grid(queue: &Queue, kernel: &Kernel, dimensions: u32, offset: In<usize>, global: In<usize>) -> Result<Option<Grid>> {
    queue.context.same_as(&kernel.program.context)?;
    ensure((1..=3).contains(&dimensions), CL_INVALID_WORK_DIMENSION)?;
    ensure(lock(&kernel.args).iter().all(Option::is_some), CL_INVALID_KERNEL_ARGS)?;
    let Some(global) = global.some(dimensions as usize).ok().filter(|it| !it.contains(&0)) else { return Ok(None) };
    let offset = padded(offset, global.len(), 0).unwrap_or_default();
    let fits = global.iter().zip(offset).all(|(size, first)| first.checked_add(*size).is_some());
    ensure(fits, CL_INVALID_GLOBAL_OFFSET)?;
    Ok(Some(Grid::new(global, None).or(Err(CL_INVALID_GLOBAL_WORK_SIZE))?.starting_at(offset)))
}

pub fn range(
    queue: Ref<Queue>,
    kernel: Ref<Kernel>,
    dimensions: u32,
    offset: In<usize>,
    global: In<usize>,
    local: In<usize>,
) -> Result<Command> {
    let grid = grid(&queue, &kernel, dimensions, offset, global)?;
    let launch = grid.map(|grid| Launch::new(&kernel, grid, padded(local, grid.dimensions(), 1))).transpose()?;
    Ok(Command::new(queue, CL_COMMAND_NDRANGE_KERNEL, || launch.map_or(Ok(()), Launch::run)))
}

pub fn task(queue: Ref<Queue>, kernel: Ref<Kernel>) -> Result<Command> {
    queue.context.same_as(&kernel.program.context)?;
    let launch = Launch::new(&kernel, Grid::linear(1), Some([1; 3]))?;
    Ok(Command::new(queue, CL_COMMAND_TASK, || launch.run()))
}

pub fn suggest_group(
    queue: Ref<Queue>,
    kernel: Ref<Kernel>,
    dimensions: u32,
    offset: In<usize>,
    global: In<usize>,
    suggested: Out<usize>,
) -> Result<()> {
    let grid = grid(&queue, &kernel, dimensions, offset, global)?.ok_or(CL_INVALID_GLOBAL_WORK_SIZE)?;
    ensure(!suggested.is_null(), CL_INVALID_VALUE)?;
    suggested.set_all(group_size(&kernel, &grid, None)?.into_iter().take(grid.dimensions()));
    Ok(())
}

/// As there is only one device, a query need not name it.
fn check_device(Opaque(handle): Opaque) -> Result<()> {
    if handle == 0 { Ok(()) } else { device::check(handle) }
}

pub fn group_info(kernel: Ref<Kernel>, device: Opaque, name: cl_kernel_work_group_info) -> Result<Info> {
    check_device(device)?;
    let required = kernel.description().signature.required_group;
    Ok(match name {
        CL_KERNEL_WORK_GROUP_SIZE => Info::of(MAX_GROUP),
        CL_KERNEL_COMPILE_WORK_GROUP_SIZE => Info::list(&required.unwrap_or_default()),
        CL_KERNEL_LOCAL_MEM_SIZE => Info::of(kernel.local_memory()),
        CL_KERNEL_PREFERRED_WORK_GROUP_SIZE_MULTIPLE => Info::of(2 * HARDWARE.lanes()),
        // OpenCL asks for a lower bound. How much stays out of registers depends on the size of the group.
        CL_KERNEL_PRIVATE_MEM_SIZE => Info::of(0u64),
        _ => return Err(CL_INVALID_VALUE),
    })
}

pub fn sub_group_info(
    kernel: Ref<Kernel>,
    device: Opaque,
    name: cl_kernel_sub_group_info,
    input_size: usize,
    input: In<c_void>,
) -> Result<Info> {
    check_device(device)?;
    let given = |most| {
        let count = dimensions_in(input_size).ok().filter(|&count| count <= most);
        count.and_then(|count| padded(input.cast(), count, 1)).ok_or(CL_INVALID_VALUE)
    };
    let sub_groups = || {
        let size = given(3)?;
        let items = size.iter().try_fold(1, |items: usize, &side| items.checked_mul(side));
        ensure(items.is_some_and(|items| items > 0 && items <= u32::MAX as usize), CL_INVALID_VALUE)?;
        kernel.sub_groups(size)
    };
    Ok(match name {
        CL_KERNEL_MAX_SUB_GROUP_SIZE_FOR_NDRANGE => Info::of(sub_groups()?.0),
        CL_KERNEL_SUB_GROUP_COUNT_FOR_NDRANGE => Info::of(sub_groups()?.1),
        CL_KERNEL_LOCAL_SIZE_FOR_SUB_GROUP_COUNT => {
            let size = group_with(&kernel, given(1)?[0])?;
            Info::Sized(Box::new(move |room| Ok(bytemuck::cast_slice(&size[..dimensions_in(room)?]).to_vec())))
        }
        CL_KERNEL_MAX_NUM_SUB_GROUPS => Info::of(kernel.sub_groups([MAX_GROUP, 1, 1])?.1),
        CL_KERNEL_COMPILE_NUM_SUB_GROUPS => Info::of(0usize),
        _ => return Err(CL_INVALID_VALUE),
    })
}

fn dimensions_in(bytes: usize) -> Result<usize> {
    (1..=3).find(|count| count * size_of::<usize>() == bytes).ok_or(CL_INVALID_VALUE)
}

/// The size of a work-group that has `count` whole sub-groups, or zeros.
fn group_with(kernel: &Kernel, count: usize) -> Result<[usize; 3]> {
    let row = kernel.sub_groups([MAX_GROUP, 1, 1])?.0.saturating_mul(count);
    Ok(if (1..=MAX_GROUP).contains(&row) { [row, 1, 1] } else { [0; 3] })
}
