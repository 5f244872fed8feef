//! What the work-items of a work-group or a sub-group do together, as OpenCL C's builtins.

use super::{Arg, Attempt, CONST, Effect, PLAIN};
use crate::read::binary::Instruction;
use crate::read::code::{Code, Operand, Outcome};
use crate::read::error::{Problem, Result};
use crate::read::spelling::{Sign, lane_suffix};
use kernlib_ir::{AddressSpace, Build, Comparison, Type};
use kernlib_llvm::mangle::Param;
use spirv::{GroupOperation, Op, Scope};

const INT: Type = Type::int(32);

/// The builtin's name after `work_group_` or `sub_group_`, and a bit for each operand after the scope that is unsigned.
fn direct(opcode: Op) -> Option<(&'static str, u32)> {
    use Op::*;
    Some(match opcode {
        GroupAll => ("all", 0),
        GroupAny => ("any", 0),
        GroupBroadcast => ("broadcast", 0b1111),
        GroupNonUniformElect => ("elect", 0),
        GroupNonUniformAll => ("non_uniform_all", 0),
        GroupNonUniformAny => ("non_uniform_any", 0),
        GroupNonUniformAllEqual => ("non_uniform_all_equal", 0),
        GroupNonUniformBroadcast => ("non_uniform_broadcast", 0b11),
        GroupNonUniformBroadcastFirst => ("broadcast_first", 0b1),
        GroupNonUniformBallot => ("ballot", 0),
        GroupNonUniformInverseBallot => ("inverse_ballot", 0b1),
        GroupNonUniformBallotBitExtract => ("ballot_bit_extract", 0b11),
        GroupNonUniformBallotFindLSB => ("ballot_find_lsb", 0b1),
        GroupNonUniformBallotFindMSB => ("ballot_find_msb", 0b1),
        GroupNonUniformShuffle => ("shuffle", 0b10),
        GroupNonUniformShuffleXor => ("shuffle_xor", 0b10),
        GroupNonUniformShuffleUp => ("shuffle_up", 0b10),
        GroupNonUniformShuffleDown => ("shuffle_down", 0b10),
        GroupNonUniformRotateKHR => ("rotate", 0b100),
        _ => return None,
    })
}

/// How a reduction or a scan combines values.
fn combiner(opcode: Op) -> Option<&'static str> {
    use Op::*;
    Some(match opcode {
        GroupIAdd | GroupFAdd | GroupNonUniformIAdd | GroupNonUniformFAdd => "add",
        GroupIMulKHR | GroupFMulKHR | GroupNonUniformIMul | GroupNonUniformFMul => "mul",
        GroupSMin | GroupUMin | GroupFMin | GroupNonUniformSMin | GroupNonUniformUMin | GroupNonUniformFMin => "min",
        GroupSMax | GroupUMax | GroupFMax | GroupNonUniformSMax | GroupNonUniformUMax | GroupNonUniformFMax => "max",
        GroupNonUniformBitwiseAnd => "and",
        GroupNonUniformBitwiseOr => "or",
        GroupNonUniformBitwiseXor => "xor",
        GroupBitwiseAndKHR => "bitwise_and",
        GroupBitwiseOrKHR => "bitwise_or",
        GroupBitwiseXorKHR => "bitwise_xor",
        GroupLogicalAndKHR | GroupNonUniformLogicalAnd => "logical_and",
        GroupLogicalOrKHR | GroupNonUniformLogicalOr => "logical_or",
        GroupLogicalXorKHR | GroupNonUniformLogicalXor => "logical_xor",
        _ => return None,
    })
}

impl<'a> Code<'_, 'a> {
    /// `work_group` or `sub_group`, if the first operand of `inst` is that scope.
    pub(super) fn group_name(&self, inst: &Instruction) -> Option<&'static str> {
        match Scope::from_u32(self.reader.integer(inst.word(0).ok()?).ok()? as u32)? {
            Scope::Workgroup => Some("work_group"),
            Scope::Subgroup => Some("sub_group"),
            _ => None,
        }
    }

    pub(super) fn group(&mut self, inst: Instruction<'a>) -> Attempt {
        if inst.grammar.opname.ends_with("INTEL") {
            return self.intel_sub_group(&inst);
        }
        let Some(group) = self.group_name(&inst) else { return Ok(None) };
        let (name, ids, unsigned) = match (inst.opcode(), direct(inst.opcode()), combiner(inst.opcode())) {
            (Op::GroupAsyncCopy, ..) => return self.async_copy(&inst).map(Some),
            (Op::GroupWaitEvents, ..) => return self.wait_for_events(&inst).map(Some),
            (Op::GroupNonUniformRotateKHR, Some((_, unsigned)), _) if inst.operands.len() > 3 => {
                ("clustered_rotate".into(), inst.from(1), unsigned)
            }
            (_, Some((name, unsigned)), _) => (name.into(), inst.from(1), unsigned),
            (Op::GroupNonUniformBallotBitCount, ..) => {
                let kind = ["bit_count", "inclusive_scan", "exclusive_scan"].get(inst.word(1)? as usize);
                (format!("ballot_{}", kind.ok_or(Problem::Unknown("group operation", inst.word(1)?))?), inst.from(2), 1)
            }
            (_, _, Some(combiner)) => {
                let is_unsigned = inst.grammar.opname.ends_with("UMin") || inst.grammar.opname.ends_with("UMax");
                (format!("{}_{combiner}", reduction(&inst)?), inst.from(2), 0b10 | u32::from(is_unsigned))
            }
            _ => return Ok(None),
        };
        let mut operands = self.all_operands(ids)?;
        if inst.opcode() == Op::GroupBroadcast
            && let Some(place) = operands.pop()
        {
            operands.extend(self.lanes(place));
        }
        self.collective(&format!("{group}_{name}"), &inst, &operands, unsigned).map(Some)
    }

    /// Calls `name`, which like all of OpenCL C's collectives takes and gives truth values as `int`.
    fn collective(&mut self, name: &str, inst: &Instruction, operands: &[Operand], unsigned: u32) -> Outcome {
        let mut args = Vec::new();
        for (index, &operand) in (0..u32::BITS).zip(operands) {
            let operand = if operand.ty == Type::BOOL { self.resize(operand, INT, Sign::Unsigned) } else { operand };
            args.push(self.arg(operand, Sign::unsigned_if(unsigned >> index & 1 == 1)));
        }
        let result = self.result_of(inst)?;
        if result != Some(Type::BOOL) {
            return self.overload(name, args, result, Effect::Collective);
        }
        let holds = self.value(name, args, INT, Effect::Collective)?;
        Ok(Some(self.compare_with(Comparison::Ne, holds, 0)))
    }

    fn async_copy(&mut self, inst: &Instruction) -> Outcome {
        let [_, target, source, count, stride, event] = self.operands(inst)?;
        let Arg(_, Param::Pointer(target_object)) = self.unsigned(target) else {
            return Err(Problem::Invalid("its target is not a pointer"));
        };
        let object = if let Param::Qualified(_, object) = *target_object { *object } else { *target_object };
        let pointers = [Arg::pointer(target, PLAIN, object.clone()), Arg::pointer(source, CONST, object)];
        let [count, stride] = [count, stride].map(|number| self.as_size(number));
        let rest = [self.unsigned(count), self.unsigned(stride), Arg::named(event, "ocl_event")];
        self.overload(
            "async_work_group_strided_copy",
            pointers.into_iter().chain(rest),
            Some(event.ty),
            Effect::Collective,
        )
    }

    fn wait_for_events(&mut self, inst: &Instruction) -> Outcome {
        let [_, count, events] = self.operands(inst)?;
        let events =
            Arg::pointer(self.in_space(events, AddressSpace::Generic), PLAIN, Param::Named("ocl_event".into()));
        self.overload("wait_group_events", [self.signed(count), events], None, Effect::Collective)
    }

    fn intel_sub_group(&mut self, inst: &Instruction) -> Attempt {
        use Op::*;
        let (name, unsigned) = match inst.opcode() {
            SubgroupShuffleINTEL => ("shuffle", 0b10),
            SubgroupShuffleXorINTEL => ("shuffle_xor", 0b10),
            SubgroupShuffleDownINTEL => ("shuffle_down", 0b100),
            SubgroupShuffleUpINTEL => ("shuffle_up", 0b100),
            SubgroupBlockReadINTEL => ("block_read", 0b1),
            SubgroupBlockWriteINTEL => ("block_write", 0b11),
            SubgroupImageBlockReadINTEL => ("block_read", 0),
            SubgroupImageBlockWriteINTEL => ("block_write", 0b100),
            _ => return Ok(None),
        };
        let (args, result) = (self.instruction_args(inst, unsigned)?, self.result_of(inst)?);
        let data = result.or(args.last().map(|arg| arg.0.ty)).filter(|_| name.starts_with("block"));
        let suffix = data.map_or(Default::default(), |data| {
            let width = [(8, "_uc"), (16, "_us"), (64, "_ul")]
                .into_iter()
                .find(|&(bits, _)| Type::int(bits).scalar() == data.scalar());
            width.map_or("", |(_, suffix)| suffix).to_owned() + &lane_suffix(data)
        });
        self.overload(&format!("intel_sub_group_{name}{suffix}"), args, result, Effect::Collective).map(Some)
    }
}

/// The part of a reduction's or a scan's name before its combiner.
fn reduction(inst: &Instruction) -> Result<String> {
    let uniformity = if inst.grammar.opname.starts_with("GroupNonUniform") { "non_uniform_" } else { "" };
    Ok(match GroupOperation::from_u32(inst.word(1)?) {
        Some(GroupOperation::Reduce) => format!("{uniformity}reduce"),
        Some(GroupOperation::InclusiveScan) => format!("{uniformity}scan_inclusive"),
        Some(GroupOperation::ExclusiveScan) => format!("{uniformity}scan_exclusive"),
        Some(GroupOperation::ClusteredReduce) => "clustered_reduce".into(),
        _ => return Err(Problem::Unknown("group operation", inst.word(1)?)),
    })
}
