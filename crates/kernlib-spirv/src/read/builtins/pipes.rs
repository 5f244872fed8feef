//! Pipes and the events of a device's queues, as the functions that clang calls for them.

use super::{Arg, Attempt, CONST, Effect, PLAIN};
use crate::read::binary::Instruction;
use crate::read::code::Code;
use crate::read::types::space_of;
use kernlib_ir::AddressSpace;
use kernlib_llvm::mangle::Param;
use spirv::Op;

impl<'a> Code<'_, 'a> {
    pub(super) fn pipe(&mut self, inst: Instruction<'a>) -> Attempt {
        use Op::*;
        let name = match inst.opcode() {
            ReadPipe => "read_pipe_2",
            WritePipe => "write_pipe_2",
            ReservedReadPipe => "read_pipe_4",
            ReservedWritePipe => "write_pipe_4",
            ReserveReadPipePackets | GroupReserveReadPipePackets => "reserve_read_pipe",
            ReserveWritePipePackets | GroupReserveWritePipePackets => "reserve_write_pipe",
            CommitReadPipe | GroupCommitReadPipe => "commit_read_pipe",
            CommitWritePipe | GroupCommitWritePipe => "commit_write_pipe",
            GetNumPipePackets => "get_pipe_num_packets",
            GetMaxPipePackets => "get_pipe_max_packets",
            _ => return self.event(&inst),
        };
        let is_collective = inst.grammar.opname.starts_with("Group");
        let group = match self.group_name(&inst) {
            _ if !is_collective => "".into(),
            Some(group) => format!("{group}_"),
            None => return Ok(None),
        };
        let mut args: Vec<_> =
            self.instruction_args(&inst, 0)?.into_iter().skip(is_collective.into()).map(|arg| arg.0).collect();
        let pipe = self.reader.handle_of(args[0].type_id, TypePipe).filter(|_| name.starts_with("get"));
        let access = pipe.map_or("", |pipe| if pipe.access() == 0 { "_ro" } else { "_wo" });
        for packet in &mut args {
            if self.reader.pointee_of(packet.type_id).is_ok() {
                *packet = self.in_space(*packet, AddressSpace::Generic);
            }
        }
        let effect = if is_collective { Effect::Collective } else { Effect::Any };
        self.plain(format!("__{group}{name}{access}"), &args, self.result_of(&inst)?, effect).map(Some)
    }

    fn event(&mut self, inst: &Instruction) -> Attempt {
        use Op::*;
        let name = match inst.opcode() {
            IsValidReserveId => "is_valid_reserve_id",
            GetDefaultQueue => "get_default_queue",
            CreateUserEvent => "create_user_event",
            RetainEvent => "retain_event",
            ReleaseEvent => "release_event",
            IsValidEvent => "is_valid_event",
            SetUserEventStatus => "set_user_event_status",
            CaptureEventProfilingInfo => "capture_event_profiling_info",
            EnqueueMarker => "enqueue_marker",
            _ => return Ok(None),
        };
        let mut args = self.instruction_args(inst, if inst.opcode() == EnqueueMarker { 0b10 } else { 0 })?;
        for (index, arg) in args.iter_mut().enumerate().skip(2).filter(|(_, arg)| space_of(arg.0.ty).is_some()) {
            *arg = match inst.opcode() {
                EnqueueMarker => {
                    Arg::pointer(arg.0, if index == 2 { CONST } else { PLAIN }, Param::Named("ocl_clkevent".into()))
                }
                _ => Arg::pointer(arg.0, PLAIN, Param::Void),
            };
        }
        self.overload(name, args, self.result_of(inst)?, Effect::Any).map(Some)
    }
}
