//! Kernels that enqueue kernels, or ask about them.

use super::{Arg, Attempt, CONST, Effect, PLAIN};
use crate::read::binary::{Id, Instruction};
use crate::read::code::{Code, Operand, Outcome};
use crate::read::error::{Problem, Result};
use crate::read::spelling::{Sign, lanes_param};
use crate::read::types::space_of;
use kernlib_ir::{AddressSpace, Build, Constant, Type};
use kernlib_llvm::mangle::Param;
use spirv::Op;

impl Code<'_, '_> {
    pub(super) fn enqueue(&mut self, inst: &Instruction) -> Attempt {
        use Op::*;
        // Where the kernel stands among the operands.
        let (name, position) = match inst.opcode() {
            BuildNDRange => return Ok(Some(Some(self.build_range(inst)?))),
            EnqueueKernel => return self.enqueue_kernel(inst).map(Some),
            GetKernelWorkGroupSize => ("work_group_size", 0),
            GetKernelPreferredWorkGroupSizeMultiple => ("preferred_work_group_size_multiple", 0),
            GetKernelMaxNumSubgroups => ("max_num_sub_groups", 0),
            GetKernelNDrangeSubGroupCount => ("sub_group_count_for_ndrange", 1),
            GetKernelNDrangeMaxSubGroupSize => ("max_sub_group_size_for_ndrange", 1),
            GetKernelLocalSizeForSubgroupCount => ("local_size_for_sub_group_count", 1),
            _ => return Ok(None),
        };
        let block = self.block_args(inst.word(position)?, inst.word(position + 1)?)?;
        let mut args = self.all_operands(&inst.operands[..position])?;
        for first in &mut args {
            *first = self.by_reference(*first)?;
        }
        args.extend(block);
        self.plain(format!("__get_kernel_{name}_impl"), &args, self.result_of(inst)?, Effect::Any).map(Some)
    }

    /// The address of a kernel and that of what it captured, both generic.
    fn block_args(&mut self, kernel: Id, captured: Id) -> Result<[Operand; 2]> {
        let pointers = [self.kernel_address(kernel)?, self.operand(captured)?];
        Ok(pointers.map(|pointer| self.in_space(pointer, AddressSpace::Generic)))
    }

    fn kernel_address(&mut self, kernel: Id) -> Result<Operand> {
        Ok(self.literal(Type::CODE_POINTER, Constant::Function(self.reader.functions.id(kernel)?)))
    }

    /// A struct or an array by its address, and anything else as it is.
    fn by_reference(&mut self, x: Operand) -> Result<Operand> {
        if self.reader.module.member_count(x.ty) > 0 && x.ty.scalar().is_none() { self.spill(x) } else { Ok(x) }
    }

    fn enqueue_kernel(&mut self, inst: &Instruction) -> Outcome {
        let [.., kernel, captured, size, alignment] = inst.words::<10>()?;
        let [queue, flags, range, count, awaited, event] = self.operands(inst)?;
        let (range, local_sizes, result) =
            (self.by_reference(range)?, self.all_operands(inst.from(10))?, self.result_of(inst)?);
        if !self.has_opencl_names() {
            let kernel = Arg(self.kernel_address(kernel)?, Param::Block);
            let rest = [&self.all_operands(&[captured, size, alignment])?[..], &local_sizes].concat();
            let first = [self.signed(queue), self.signed(flags), Arg::named(range, "ndrange_t")];
            let args = first
                .into_iter()
                .chain(self.all_signed(&[count, awaited, event]))
                .chain([kernel])
                .chain(self.all_signed(&rest));
            return self.overload("__spirv_EnqueueKernel", args, result, Effect::Any);
        }
        let has_events = self.bits(count) != Some(0) || self.bits(event) != Some(0);
        let mut args = vec![queue, flags, range];
        if has_events {
            args.extend([
                count,
                self.in_space(awaited, AddressSpace::Generic),
                self.in_space(event, AddressSpace::Generic),
            ]);
        }
        args.extend(self.block_args(kernel, captured)?);
        if let Some(&first) = local_sizes.first() {
            // Producers pass the address of each element of one array of sizes.
            space_of(first.ty).ok_or(Problem::Invalid("its local sizes are not in an array"))?;
            args.extend([self.int(local_sizes.len() as u32), first]);
        }
        let form = match (has_events, local_sizes.is_empty()) {
            (false, true) => "basic",
            (true, true) => "basic_events",
            (false, false) => "varargs",
            (true, false) => "events_varargs",
        };
        self.plain(format!("__enqueue_kernel_{form}"), &args, result, Effect::Any)
    }

    fn build_range(&mut self, inst: &Instruction) -> Result<Operand> {
        let [global, local, offset] = self.operands(inst)?;
        let dimensions = self.reader.module.member_count(global.ty).max(1);
        let (name, operands, sign, qualifiers) = match self.has_opencl_names() {
            true => (format!("ndrange_{dimensions}D"), [offset, global, local], Sign::Unsigned, CONST),
            false => (format!("__spirv_BuildNDRange_{dimensions}D"), [global, local, offset], Sign::Signed, PLAIN),
        };
        let size = lanes_param(self.size_type(), sign);
        let mut args = Vec::new();
        for operand in operands {
            let passed = if self.has_opencl_names() { self.by_reference(operand)? } else { operand };
            args.push(if dimensions == 1 {
                Arg(passed, size.clone())
            } else {
                Arg::pointer(passed, qualifiers, size.clone())
            });
        }
        self.returning_struct(&name, args, inst)
    }
}
