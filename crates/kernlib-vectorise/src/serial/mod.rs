//! Code for gangs of one work-item. It keeps the kernel's own vectors and loops, which LLVM then vectorises as it can.

mod pack;

use kernlib_ir::builder::I64;
use kernlib_ir::{AddressSpace, Atomic, Body, Build, Builder, Comparison, Flags, Inst, Op, Scope, Type, Value};
use std::mem;

/// That of a [prepared](crate::prepare) `body`.
pub fn serial(body: Body) -> Body {
    let mut b = Builder { body, current: Body::ENTRY };
    pack::pack(&mut b);
    for block in b.body.reverse_postorder() {
        b.current = block;
        for mut inst in mem::take(b.insts()) {
            let ty = inst.results.first().map(|&result| b.ty(result));
            let replacement = match inst.op {
                Op::SubGroupShuffle => Some(inst.args[0]),
                Op::SubGroupBallot => Some(b.resize(inst.args[0], I64)),
                // One thread runs a whole group.
                Op::Fence(_, Scope::SubGroup | Scope::WorkGroup) => None,
                Op::Atomic(atomic, _, Scope::WorkGroup) => unshared_atomic(&mut b, atomic, &inst.args, ty),
                _ => {
                    forget_alignment(&b, &mut inst);
                    // With these, LLVM divides vectors by an estimate that is past even the relaxed limit.
                    inst.flags -= Flags::ALLOW_RECIPROCAL | Flags::ALLOW_APPROXIMATE;
                    b.insts().push(inst);
                    continue;
                }
            };
            replacement.into_iter().zip(inst.results).for_each(|(value, result)| b.copy(value, result));
        }
    }
    b.body
}

/// The caller's slices may be less aligned than OpenCL promises.
fn forget_alignment(b: &Builder, inst: &mut Inst) {
    if let Op::Load { align } | Op::Store { align } = &mut inst.op
        && b.ty(inst.args[0]) != Type::pointer(AddressSpace::Private)
    {
        *align = 1;
    }
}

/// An atomic on memory that no other thread sees.
pub fn unshared_atomic(b: &mut Builder, atomic: Atomic, args: &[Value], result: Option<Type>) -> Option<Value> {
    let old = result.map(|ty| b.load(args[0], ty));
    let new = match (atomic, old) {
        (Atomic::Load, _) => return old,
        (Atomic::Update(op), Some(old)) => b.binary(op, old, args[1]),
        (Atomic::CompareExchange, Some(old)) => {
            let is_expected = b.compare(Comparison::Eq, old, args[1]);
            b.select(is_expected, args[2], old)
        }
        _ => args[1],
    };
    b.store(args[0], new);
    old
}
