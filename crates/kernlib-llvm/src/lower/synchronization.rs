//! Atomics, fences and barriers.

use super::emitter::{Emitter, I32};
use crate::Architecture;
use kernlib_ir::{Atomic, Build, Inst, Op, Ordering, Scope};

/// Adds what stands for `inst`, which is an atomic, a fence or a barrier.
pub(super) fn lower(e: &mut Emitter, inst: Inst) {
    use Architecture::{Amdgcn, Nvptx, R600};
    match (e.destination.machine.architecture, &inst.op) {
        (_, Op::Fence(Ordering::Relaxed, _)) => {}

        (Nvptx, Op::Barrier(Scope::SubGroup)) => {
            let all_lanes = e.constant(I32, u64::MAX);
            e.effect("nvvm.bar.warp.sync", &[all_lanes]);
        }
        (Nvptx, Op::Barrier(_)) => e.effect("nvvm.barrier0", &[]),
        (Nvptx, Op::Fence(_, Scope::SubGroup | Scope::WorkGroup)) => e.effect("nvvm.membar.cta", &[]),
        (Nvptx, Op::Fence(_, Scope::Device)) => e.effect("nvvm.membar.gl", &[]),
        (Nvptx, Op::Fence(_, Scope::System)) => e.effect("nvvm.membar.sys", &[]),
        // Older releases ignore an atomic's order or fail on it, and older GPUs have only fences.
        (Nvptx, &Op::Atomic(access, order, scope)) => {
            let releases = !matches!(order, Ordering::Relaxed | Ordering::Acquire);
            let acquires = !matches!(order, Ordering::Relaxed | Ordering::Release) && access != Atomic::Store;
            fence(e, if releases { order } else { Ordering::Relaxed }, scope);
            e.insts.push(Inst { op: Op::Atomic(access, Ordering::Relaxed, scope), ..inst });
            fence(e, if acquires { order } else { Ordering::Relaxed }, scope);
        }

        (Amdgcn(_), &Op::Barrier(scope)) => {
            fence(e, Ordering::Release, scope);
            e.effect(if scope == Scope::SubGroup { "amdgcn.wave.barrier" } else { "amdgcn.s.barrier" }, &[]);
            fence(e, Ordering::Acquire, scope);
        }

        (R600, Op::Barrier(_)) => e.effect("r600.group.barrier", &[]),
        // The back end has no fence, and ignores the order of an atomic too.
        (R600, Op::Fence(..)) => {}

        _ => e.insts.push(inst),
    }
}

fn fence(e: &mut Emitter, order: Ordering, scope: Scope) {
    lower(e, Inst::new(Op::Fence(order, scope), &[], &[]));
}
