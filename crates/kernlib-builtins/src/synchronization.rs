//! Barriers and fences.
//!
//! Orders and scopes arrive as numbers. They are nearly always constants, so the choices below vanish on inlining.

use crate::{Builtin, ClType, Overload};
use kernlib_ir::trace::*;
use kernlib_ir::{Flags, Op, Ordering, Scope};

/// The values of `memory_order` in clang's headers.
pub(crate) mod order {
    pub const RELAXED: i64 = 0;
    pub const RELEASE: i64 = 3;
    pub const SEQUENTIAL: i64 = 5;
}

/// The values of `memory_scope` in clang's headers. The others lie within a work-group.
mod scope {
    pub const DEVICE: i64 = 2;
    pub const SYSTEM: i64 = 3;
}

pub(crate) fn builtins() -> Vec<Builtin> {
    let group_fence = |name, summary, ordering| {
        let body = move |args: &[Dyn]| when(names_memory(args[0]), || fence(ordering, Scope::WorkGroup));
        Builtin::single(summary, Overload::whole(name, [ClType::UINT], None, body))
    };
    let plain_barrier = Overload::whole("barrier", [ClType::UINT], None, |_| barrier(Scope::WorkGroup));
    let any_fence =
        Overload::whole("atomic_work_item_fence", [ClType::UINT, ClType::ORDER, ClType::SCOPE], None, |args| {
            when(names_memory(args[0]), || at_scope(args[2].typed(), |scope| fence_for(args[1].typed(), scope)))
        });
    vec![
        Builtin::single("Waits for the whole work-group.", plain_barrier),
        scoped_barrier("work_group_barrier", "Waits for the whole work-group.", Scope::WorkGroup),
        group_fence("mem_fence", "Orders loads and stores within the work-group.", Ordering::AcquireRelease),
        group_fence("read_mem_fence", "Orders loads within the work-group.", Ordering::Acquire),
        group_fence("write_mem_fence", "Orders stores within the work-group.", Ordering::Release),
        Builtin::single("Orders accesses within a scope.", any_fence),
    ]
}

/// A barrier for `group`, with a form that also orders memory in a wider scope.
pub(crate) fn scoped_barrier(name: &'static str, summary: &'static str, group: Scope) -> Builtin {
    Builtin::whole(name, summary, move |_| {
        vec![
            Overload::whole(name, [ClType::UINT], None, move |_| barrier(group)),
            Overload::whole(name, [ClType::UINT, ClType::SCOPE], None, move |args| {
                let widen = |ordering| {
                    at_scope(args[1].typed(), |scope| {
                        if scope > group {
                            fence(ordering, scope)
                        }
                    })
                };
                widen(Ordering::Release);
                barrier(group);
                widen(Ordering::Acquire);
            }),
        ]
    })
}

fn names_memory(flags: Dyn) -> Val<bool> {
    flags.typed::<u32>().differs(0)
}

pub(crate) fn barrier(group: Scope) {
    emit(Op::Barrier(group), Flags::empty(), &[], &[]);
}

pub(crate) fn fence(ordering: Ordering, scope: Scope) {
    emit(Op::Fence(ordering, scope), Flags::empty(), &[], &[]);
}

/// A fence at least as strong as `order`.
fn fence_for(order: Val<i32>, scope: Scope) {
    if_else(
        order.equals(order::SEQUENTIAL),
        || fence(Ordering::Sequential, scope),
        || when(order.differs(order::RELAXED), || fence(Ordering::AcquireRelease, scope)),
    );
}

/// Runs `action` at a scope that includes the one numbered `scope`.
pub(crate) fn at_scope<B: Bundle>(scope: Val<i32>, action: impl Fn(Scope) -> B) -> B {
    if_else(
        scope.equals(scope::DEVICE),
        || action(Scope::Device),
        || if_else(scope.equals(scope::SYSTEM), || action(Scope::System), || action(Scope::WorkGroup)),
    )
}
