//! Where a generic pointer points.

use crate::{Access, Builtin, ClType, Overload, Platform};
use kernlib_ir::trace::*;
use kernlib_ir::{AddressSpace, Cast, Flags, Op, Type};

pub(crate) fn builtins() -> Vec<Builtin> {
    vec![
        Builtin::whole("get_fence", "Flags of a fence that covers what a pointer points to.", get_fence),
        cast("to_global", "The pointer if it points to global memory, else null.", AddressSpace::Global),
        cast("to_local", "The pointer if it points to local memory, else null.", AddressSpace::Local),
        cast("to_private", "The pointer if it points to private memory, else null.", AddressSpace::Private),
    ]
}

fn get_fence(_: &Platform) -> Vec<Overload<'static>> {
    const LOCAL_AND_GLOBAL: i64 = 0b11;
    let overload = |access| {
        let pointer = ClType::VoidPointer(AddressSpace::Generic, access);
        Overload::whole("get_fence", [pointer], ClType::UINT, |_| Val::<u32>::new(LOCAL_AND_GLOBAL))
    };
    [Access::Plain, Access::Const].map(overload).into()
}

fn cast(name: &'static str, summary: &'static str, space: AddressSpace) -> Builtin {
    let [from, to] = [AddressSpace::Generic, space].map(|space| ClType::VoidPointer(space, Access::Plain));
    let body = move |args: &[Dyn]| emit(Op::Cast(Cast::AddressSpace), Flags::CHECKED, args, &[Type::pointer(space)]);
    Builtin::single(summary, Overload::whole(name, [from], to, body))
}
