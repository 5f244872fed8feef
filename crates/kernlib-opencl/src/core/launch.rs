//! A kernel with its arguments and its machine code, ready to run.

use super::bytes::Allocation;
use super::context::Context;
use super::device::LOCAL_MEMORY;
use super::kernel::{Arg, Kernel};
use super::lock;
use super::memory::Memory;
use super::object::Ref;
use crate::{Result, ensure};
use kernlib_cpu::{Groups, Library, MAX_GROUP, Passed};
use kernlib_kernel::Grid;
use opencl_sys::*;
use std::ptr;
use std::sync::Arc;

pub struct Launch {
    context: Ref<Context>,
    grid: Grid,
    groups: Groups,
    library: Arc<Library>,
    passed: Vec<Passed>,
    /// What those point into.
    _owners: (Vec<Ref<Memory>>, Vec<Allocation>),
}

/// The size of the work-groups of `kernel` on `grid`, if the program asks for `local`.
pub fn group_size(kernel: &Kernel, grid: &Grid, local: Option<[usize; 3]>) -> Result<[usize; 3]> {
    let signature = &kernel.description().signature;
    let Some(size) = local.or(signature.required_group) else {
        return grid.group(signature, MAX_GROUP).or(Err(CL_INVALID_WORK_GROUP_SIZE));
    };
    ensure(signature.required_group.is_none_or(|required| required == size), CL_INVALID_WORK_GROUP_SIZE)?;
    ensure(size.iter().all(|&side| side <= MAX_GROUP), CL_INVALID_WORK_ITEM_SIZE)?;
    ensure((1..=MAX_GROUP).contains(&size.iter().product()), CL_INVALID_WORK_GROUP_SIZE)?;
    let divides = (0..3).all(|axis| grid.global()[axis].is_multiple_of(size[axis]));
    ensure(divides || !kernel.code.is_uniform, CL_INVALID_WORK_GROUP_SIZE).map(|()| size)
}

impl Launch {
    /// With the arguments that `kernel` has now.
    pub fn new(kernel: &Kernel, grid: Grid, local: Option<[usize; 3]>) -> Result<Self> {
        let (mut objects, mut structs, mut formats) = (Vec::new(), Vec::new(), Vec::new());
        let mut most_bytes = 0;
        let pass = |arg: &Option<Arg>| {
            Ok(match arg.as_ref().ok_or(CL_INVALID_KERNEL_ARGS)? {
                Arg::Lanes(lanes) => Passed::Lanes(lanes.clone()),
                &Arg::Shared(address) => {
                    most_bytes = most_bytes.max(kernel.program.context.size_around(address));
                    Passed::Lent(address as u64)
                }
                Arg::Local(size) => Passed::Local(*size),
                Arg::Struct(bytes) => {
                    structs.push(Allocation::of(bytes)?);
                    Passed::Lent(structs[structs.len() - 1].address() as u64)
                }
                Arg::Memory(memory) => {
                    let memory = memory.upgrade().ok_or(CL_INVALID_KERNEL_ARGS)?;
                    formats.extend(memory.image.as_ref().map(|image| image.format()));
                    let descriptor = memory.image.as_ref().map(|it| ptr::from_ref(&it.descriptor).expose_provenance());
                    let address = descriptor.unwrap_or(memory.address());
                    most_bytes = most_bytes.max(memory.size());
                    objects.push(memory);
                    Passed::Lent(address as u64)
                }
            })
        };
        let passed = lock(&kernel.args).iter().map(pass).collect::<Result<_>>()?;
        let (signature, size) = (&kernel.description().signature, group_size(kernel, &grid, local)?);
        let groups = kernel.code.executable.groups(signature, &grid, size, most_bytes as u64);
        ensure(kernel.local_memory() <= LOCAL_MEMORY, CL_OUT_OF_RESOURCES)?;
        let library = kernel.library(groups.grouping, &formats)?;
        Ok(Self { context: kernel.program.context.clone(), grid, groups, library, passed, _owners: (objects, structs) })
    }

    /// Runs it on the current pool of threads.
    pub fn run(mut self) -> Result<()> {
        let outcome = self.library.output().capture(|output| {
            self.passed.push(Passed::Lent(output));
            // SAFETY: the library is the one for these groups, and each argument was checked against its parameter.
            // OpenCL leaves it to the program that its kernels keep within their memory.
            unsafe { kernlib_cpu::Launch::new(&self.library, &self.grid, self.groups, &mut self.passed)?.run() }
                .map(drop)
        });
        outcome.map_err(|error| {
            self.context.report(error);
            CL_OUT_OF_RESOURCES
        })
    }
}
