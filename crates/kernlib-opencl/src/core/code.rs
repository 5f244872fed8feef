//! The kernels of a program that is built, and what each takes.

use super::binary::Binary;
use super::device::HARDWARE;
use anyhow::Context;
use kernlib_cpu::Executable;
use kernlib_ir::{AddressSpace, Function, FunctionId, Layout, Module, Type};
use kernlib_kernel::{Accuracy, Kernel, Notes, Passing, Signature, image, kernel_id};
use std::sync::OnceLock;

pub struct Code {
    pub executable: Executable,
    pub kernels: Vec<Description>,
    /// Whether the size of a work-group must divide that of the grid.
    pub is_uniform: bool,
}

pub struct Description {
    pub signature: Signature,
    pub slots: Vec<Slot>,
    function: FunctionId,
    local_memory: OnceLock<usize>,
}

/// What a parameter takes.
#[derive(Clone, Copy)]
pub enum Slot {
    /// A scalar or a vector of this type and size.
    Number(Type, usize),
    /// This many bytes.
    Struct(usize),
    Buffer,
    Local,
    Image(image::Image),
    Sampler,
}

impl Code {
    /// Fails if a kernel needs what nothing defines.
    pub fn new(binary: &Binary) -> anyhow::Result<Self> {
        let unit = binary.read()?;
        let kernels = unit.kernels.iter().map(|kernel| Description::new(&unit.module, kernel));
        let kernels = kernels.collect::<anyhow::Result<_>>()?;
        let executable = Executable::new(unit, HARDWARE.processor.context("there is no device")?, Accuracy::Fast);
        executable.check()?;
        Ok(Self { executable, kernels, is_uniform: binary.pieces.iter().any(|piece| piece.is_uniform) })
    }

    fn module(&self) -> &Module {
        &self.executable.unit().module
    }

    /// The bytes of its variables in global memory.
    pub fn global_memory(&self) -> usize {
        bytes_in(self.module(), AddressSpace::Global)
    }

    /// The bytes of the local variables of `kernel`, and of those that it calls.
    pub fn local_memory(&self, kernel: &Description) -> usize {
        *kernel.local_memory.get_or_init(|| match bytes_in(self.module(), AddressSpace::Local) {
            0 => 0,
            all => kernlib_ir::link(&[self.module()], |symbol| symbol == kernel.signature.name)
                .map_or(all, |reached| bytes_in(&reached, AddressSpace::Local)),
        })
    }

    pub fn notes(&self, kernel: &Description) -> Notes<'_> {
        Notes(&self.module().functions[kernel.function])
    }
}

impl Description {
    fn new(module: &Module, Kernel { signature, .. }: &Kernel) -> anyhow::Result<Self> {
        let (function, layout) = (kernel_id(module, &signature.name)?, Layout::new(module, 8));
        let slot = |index| {
            let slot = Slot::of(signature, &module.functions[function], index, &layout);
            slot.with_context(|| format!("a kernel cannot take `{}`", signature.params[index]))
        };
        let slots = (0..signature.params.len()).map(slot).collect::<anyhow::Result<_>>()?;
        Ok(Self { signature: signature.clone(), slots, function, local_memory: OnceLock::new() })
    }
}

impl Slot {
    fn of(signature: &Signature, function: &Function, index: usize, layout: &Layout) -> Option<Self> {
        let (param, ty) = (&signature.params[index], function.signature.params[index]);
        let size = |ty| layout.extent(ty).size as usize;
        Some(match (param.passing, function.passed_by_value(index)) {
            (_, Some(record)) => Self::Struct(size(record)),
            (Passing::Global | Passing::Constant, _) => Self::Buffer,
            (Passing::Local, _) => Self::Local,
            _ if param.is_sampler() => Self::Sampler,
            _ if param.is_for_images() => Self::Image(param.image()?),
            _ if matches!(ty.scalar()?, kernlib_ir::Scalar::Pointer(_)) => return None,
            _ => Self::Number(ty, size(ty)),
        })
    }
}

fn bytes_in(module: &Module, space: AddressSpace) -> usize {
    let (layout, variables) = (Layout::new(module, 8), module.globals.values().filter(|it| it.space == space));
    variables.fold(0, |sum, variable| sum.saturating_add(layout.extent(variable.ty).size as usize))
}
