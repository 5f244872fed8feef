//! Built-in variables. Reading one becomes a call, so pointers to them are followed at translation time.

use super::Effect;
use crate::read::binary::{Id, Instruction};
use crate::read::code::{AccessChain, Code, Local, Operand};
use crate::read::error::{Problem, Result, ensure};
use crate::read::spelling::Sign;
use crate::read::types::{integer_bits, space_of};
use kernlib_ir::{Binary, Build, Cast, Op, Type};
use spirv::{BuiltIn, Op as Opcode};

/// A pointer to a built-in variable, or to its lane at `index`.
#[derive(Clone, Copy)]
pub struct BuiltInPointer<Index> {
    pub builtin: BuiltIn,
    /// The type of the whole variable.
    pub contents: Id,
    /// The type of the pointer.
    pub type_id: Id,
    pub index: Option<Index>,
}

/// What a built-in variable holds.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Shape {
    /// A `size_t` for each dimension.
    Dimensions,
    Size,
    Count,
    /// A bit for each work-item of a sub-group.
    Mask,
}

/// The function of OpenCL C that gives a built-in variable, after `get_`.
fn getter(builtin: BuiltIn) -> Result<(&'static str, Shape)> {
    use BuiltIn::*;
    Ok(match builtin {
        GlobalInvocationId => ("global_id", Shape::Dimensions),
        GlobalSize => ("global_size", Shape::Dimensions),
        GlobalOffset => ("global_offset", Shape::Dimensions),
        LocalInvocationId => ("local_id", Shape::Dimensions),
        WorkgroupSize => ("local_size", Shape::Dimensions),
        EnqueuedWorkgroupSize => ("enqueued_local_size", Shape::Dimensions),
        WorkgroupId => ("group_id", Shape::Dimensions),
        NumWorkgroups => ("num_groups", Shape::Dimensions),
        GlobalLinearId => ("global_linear_id", Shape::Size),
        LocalInvocationIndex => ("local_linear_id", Shape::Size),
        WorkDim => ("work_dim", Shape::Count),
        SubgroupSize => ("sub_group_size", Shape::Count),
        SubgroupMaxSize => ("max_sub_group_size", Shape::Count),
        NumSubgroups => ("num_sub_groups", Shape::Count),
        NumEnqueuedSubgroups => ("enqueued_num_sub_groups", Shape::Count),
        SubgroupId => ("sub_group_id", Shape::Count),
        SubgroupLocalInvocationId => ("sub_group_local_id", Shape::Count),
        SubgroupEqMask => ("sub_group_eq_mask", Shape::Mask),
        SubgroupGeMask => ("sub_group_ge_mask", Shape::Mask),
        SubgroupGtMask => ("sub_group_gt_mask", Shape::Mask),
        SubgroupLeMask => ("sub_group_le_mask", Shape::Mask),
        SubgroupLtMask => ("sub_group_lt_mask", Shape::Mask),
        _ => return Err(Problem::Shader),
    })
}

/// What a built-in variable, or the function that gives it, is called where names follow SPIR-V.
pub fn spirv_name(builtin: BuiltIn) -> String {
    let suffix = if matches!(getter(builtin), Ok((_, Shape::Mask))) { "KHR" } else { "" };
    format!("__spirv_BuiltIn{builtin:?}{suffix}")
}

impl Code<'_, '_> {
    /// Takes `inst` if it derives a pointer from one to a built-in variable.
    pub fn follow_builtin_pointer(&mut self, inst: &Instruction) -> Result<bool> {
        let chain = AccessChain::parse(inst)?;
        let base = match (&chain, inst.opcode()) {
            (Some(chain), _) => chain.base,
            (_, Opcode::Bitcast | Opcode::PtrCastToGeneric | Opcode::GenericCastToPtr | Opcode::CopyObject) => {
                inst.word(0)?
            }
            _ => return Ok(false),
        };
        let Some(Local::BuiltIn(pointer)) = self.local(base) else {
            return Ok(false);
        };
        if space_of(self.reader.ty(inst.result_type)?).is_none() || pointer.index.is_some() && chain.is_some() {
            return Ok(false);
        }
        let index = match chain {
            Some(chain) => {
                let (element, contents) =
                    (self.reader.ty(chain.element(self.reader, pointer.type_id)?)?, self.reader.ty(pointer.contents)?);
                match (&self.all_operands(chain.indices)?[..], chain.steps_over_elements) {
                    (&[index], false) if element == contents => Some(index),
                    (&[step, index], true) if element == contents && self.bits(step) == Some(0) => Some(index),
                    (&[index], true) if Some(element) == self.reader.module.element(contents) => Some(index),
                    _ => return Ok(false),
                }
            }
            None => pointer.index,
        };
        self.locals.insert(inst.result, Local::BuiltIn(BuiltInPointer { type_id: inst.result_type, index, ..pointer }));
        Ok(true)
    }

    /// The `ty` that `pointer` points to.
    pub fn read_builtin_variable(&mut self, pointer: BuiltInPointer<Operand>, ty: Type) -> Result<Operand> {
        let (name, shape) = getter(pointer.builtin)?;
        let name = if self.has_opencl_names() { format!("get_{name}") } else { spirv_name(pointer.builtin) };
        let contents = self.reader.ty(pointer.contents)?;
        ensure(integer_bits(ty).is_some(), "a built-in variable is read as other than integers")?;
        let own_type = match shape {
            _ if !self.has_opencl_names() && shape != Shape::Dimensions => contents,
            Shape::Dimensions | Shape::Size => self.size_type(),
            Shape::Count => Type::int(32),
            Shape::Mask => contents,
        };
        let whole = (shape != Shape::Dimensions).then(|| self.value(&name, [], own_type, Effect::None)).transpose()?;
        if let Some(whole) = whole.filter(|whole| whole.ty.lanes() == ty.lanes() && pointer.index.is_none()) {
            return Ok(self.resize(whole, ty, Sign::Unsigned));
        }
        let (lane, mut lanes) = (ty.scalar().map_or(ty, Type::from), Vec::new());
        for step in 0..ty.lanes().into() {
            let index = self.lane_index(pointer.index, step);
            let read = match whole {
                Some(whole) => {
                    self.op(Op::ExtractLane, &[whole, index], self.reader.module.element(whole.ty).unwrap_or(lane))
                }
                None => self.value(
                    &name,
                    [self.arg(index, Sign::unsigned_if(self.has_opencl_names()))],
                    own_type,
                    Effect::None,
                )?,
            };
            lanes.push(self.resize(read, lane, Sign::Unsigned));
        }
        Ok(self.assemble(ty, &lanes))
    }

    /// `step` more than `start`, in 32 bits.
    fn lane_index(&mut self, start: Option<Operand>, step: u32) -> Operand {
        let Some(start) = start.filter(|&start| self.bits(start).is_none()) else {
            let start = start.and_then(|start| self.bits(start)).unwrap_or(0);
            return self.int(step.wrapping_add(start as u32));
        };
        let start = Operand { type_id: 0, ..self.resize(start, Type::int(32), Sign::Unsigned) };
        if step == 0 { start } else { self.binary_with(Binary::Add, start, step.into()) }
    }

    /// A real pointer, into a private copy of the variable, for uses that cannot be followed.
    pub fn copy_builtin_variable(&mut self, pointer: BuiltInPointer<Operand>) -> Result<Operand> {
        let contents = self.reader.ty(pointer.contents)?;
        let whole = self.read_builtin_variable(BuiltInPointer { index: None, ..pointer }, contents)?;
        let mut place = self.spill(Operand { type_id: pointer.contents, ..whole })?;
        if let Some(index) = pointer.index {
            let first = self.int(0);
            place = self.op(Op::Offset(contents), &[place, first, index], place.ty);
        }
        let ty = self.reader.ty(pointer.type_id)?;
        Ok(Operand {
            type_id: pointer.type_id,
            ..if place.ty == ty { place } else { self.cast(Cast::AddressSpace, place, ty) }
        })
    }
}
