//! Kernel objects, with the arguments that have been set.

use super::code::{Code, Description, Slot};
use super::memory::Memory;
use super::object::{Class, Object, Ref};
use super::program::Program;
use super::{lock, threads};
use crate::Result;
use kernlib_cpu::{Grouping, Library};
use kernlib_kernel::image::Format;
use opencl_sys::{CL_INVALID_ARG_INDEX, CL_INVALID_KERNEL, CL_OUT_OF_RESOURCES, cl_int};
use std::sync::{Arc, Mutex, Weak};

pub struct Kernel {
    pub program: Ref<Program>,
    pub code: Arc<Code>,
    /// Among the kernels of `code`.
    index: usize,
    pub args: Mutex<Vec<Option<Arg>>>,
}

#[derive(Clone)]
pub enum Arg {
    /// The bits of each lane of a number, of a null pointer or of a sampler.
    Lanes(Vec<u64>),
    /// An address in the program's own memory.
    Shared(usize),
    Struct(Vec<u8>),
    /// OpenCL forbids a kernel to keep it alive.
    Memory(Weak<Object<Memory>>),
    Local(usize),
}

impl Class for Kernel {
    const INVALID: cl_int = CL_INVALID_KERNEL;
}

impl Kernel {
    pub fn new(program: Ref<Program>, code: Arc<Code>, index: usize) -> Ref<Self> {
        let args = Mutex::new(vec![None; code.kernels[index].slots.len()]);
        Object::new(Self { program, code, index, args })
    }

    /// Another, with the same arguments.
    pub fn duplicate(&self) -> Ref<Self> {
        let args = Mutex::new(lock(&self.args).clone());
        Object::new(Self { program: self.program.clone(), code: self.code.clone(), index: self.index, args })
    }

    pub fn description(&self) -> &Description {
        &self.code.kernels[self.index]
    }

    pub fn slot(&self, index: u32) -> Result<Slot> {
        self.description().slots.get(index as usize).copied().ok_or(CL_INVALID_ARG_INDEX)
    }

    /// The bytes of its local variables and arguments.
    pub fn local_memory(&self) -> usize {
        let size = |arg: &Option<Arg>| if let Some(Arg::Local(size)) = *arg { size } else { 0 };
        lock(&self.args).iter().map(size).fold(self.code.local_memory(self.description()), usize::saturating_add)
    }

    /// Its machine code, which is compiled if it must be.
    pub fn library(&self, grouping: Grouping, formats: &[Format]) -> Result<Arc<Library>> {
        let (executable, name) = (&self.code.executable, &self.description().signature.name);
        let compile = || threads::compiling(|| Ok(executable.compiled(name, grouping, formats)?));
        executable.loaded(name, grouping, formats).map_or_else(compile, Ok).map_err(|error| {
            self.program.context.report(error);
            CL_OUT_OF_RESOURCES
        })
    }

    /// The size and the number of the sub-groups in a work-group of `size`.
    pub fn sub_groups(&self, size: [usize; 3]) -> Result<(usize, usize)> {
        let formats: Vec<Format> = self.description().signature.images().map(|it| it.1.kind.usual_format()).collect();
        let is_required = self.description().signature.required_group == Some(size);
        let lanes = self.library(Grouping::new(size, [0; 3], size, is_required, 0), &formats)?.sub_group_size();
        Ok((lanes, size[0].div_ceil(lanes) * size[1] * size[2]))
    }
}
