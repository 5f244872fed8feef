//! `atomic_add`, `atom_add` and their like. They order no other access.

use super::{Cell, supported};
use crate::combiner::Combiner;
use crate::{Access, Builtin, ClType, Object, Overload};
use kernlib_ir::Primitive::{Float, Int, Long, UInt, ULong};
use kernlib_ir::trace::Dyn;
use kernlib_ir::{AddressSpace, Atomic, Ordering, Primitive, Scope};

#[derive(Clone, Copy, PartialEq)]
enum Action {
    Update(Combiner),
    UpdateByOne(Combiner),
    Exchange,
    CompareExchange,
}

pub(super) fn builtins() -> Vec<Builtin> {
    let update = |combiner: Combiner| {
        (combiner.name(), "Combines a value into memory, and gives the old one.", Action::Update(combiner))
    };
    let others = [
        ("inc", "Adds 1 to a value in memory, and gives the old one.", Action::UpdateByOne(Combiner::Add)),
        ("dec", "Subtracts 1 from a value in memory, and gives the old one.", Action::UpdateByOne(Combiner::Sub)),
        ("xchg", "Stores a value, and gives the old one.", Action::Exchange),
        ("cmpxchg", "Stores a value if the old one is as expected, and gives the old one.", Action::CompareExchange),
    ];
    let both_spellings = |(word, summary, action): (_, _, Action)| {
        let narrow: &[_] = if action == Action::Exchange { &[Int, UInt, Float] } else { &[Int, UInt] };
        // OpenCL 1.0 declared the pointers of `atom_` without `volatile`, and both manglings are in use.
        let spellings: [(_, _, &[_]); 2] = [
            ("atomic", narrow, &[Access::Volatile]),
            ("atom", &[Int, UInt, Long, ULong], &[Access::Volatile, Access::Plain]),
        ];
        spellings.map(|(prefix, types, accesses)| {
            let name = format!("{prefix}_{word}");
            Builtin::whole(name.clone(), summary, move |platform| {
                let mut all = Vec::new();
                for ty in supported(types, platform) {
                    for &access in accesses {
                        all.extend(
                            [AddressSpace::Global, AddressSpace::Local]
                                .map(|space| action.overload(&name, ty, space, access)),
                        );
                    }
                }
                all
            })
        })
    };
    Combiner::ATOMIC.map(update).into_iter().chain(others).flat_map(both_spellings).collect()
}

impl Action {
    fn overload(self, name: &str, ty: Primitive, space: AddressSpace, access: Access) -> Overload<'static> {
        let operands = match self {
            Self::UpdateByOne(_) => 0,
            Self::Update(_) | Self::Exchange => 1,
            Self::CompareExchange => 2,
        };
        let mut params = vec![ClType::Pointer(space, access, Object::Lanes(ty, 1))];
        params.resize(1 + operands, ty.into());
        let scope = if space == AddressSpace::Local { Scope::WorkGroup } else { Scope::Device };
        Overload::whole(name, params, ClType::from(ty), move |args| {
            let cell = Cell { pointer: args[0], ty, ordering: Ordering::Relaxed, scope };
            match self {
                Self::Update(combiner) => cell.update(combiner, args[1]),
                Self::UpdateByOne(combiner) => cell.update(combiner, Dyn::constant(ty.scalar().into(), 1)),
                Self::Exchange => cell.fetch(Atomic::Exchange, &args[1..]),
                Self::CompareExchange => cell.fetch(Atomic::CompareExchange, &args[1..]),
            }
        })
    }
}
