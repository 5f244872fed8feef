//! The atomics of C11, as OpenCL 2.0 and 3.0 have them, with those of `cl_ext_float_atomics`.
//!
//! An order that arrives as an argument is met by fences around a relaxed access.

use super::{Cell, supported};
use crate::combiner::Combiner::{self, Add, And, Min, Or, Sub, Xor};
use crate::synchronization::{at_scope, fence, order};
use crate::{Access, Builtin, ClType, Object, Overload, Platform, alignment, signed_of_width};
use kernlib_ir::AddressSpace::{Generic, Global, Local, Private};
use kernlib_ir::Primitive::{Bool, Double, Half, Long, UInt, ULong};
use kernlib_ir::trace::*;
use kernlib_ir::{AddressSpace, Atomic, Ordering, Primitive, Scope};

const TYPES: [Primitive; 7] = [Primitive::Int, UInt, Long, ULong, Half, Primitive::Float, Double];
const SPACES: [AddressSpace; 3] = [Global, Local, Generic];

#[derive(Clone, Copy, PartialEq)]
enum Action {
    Load,
    Store,
    Exchange,
    CompareExchange,
    Update(Combiner),
    TestAndSet,
    Clear,
}

pub(super) fn builtins() -> Vec<Builtin> {
    let swaps = "Stores a value if the old one is as expected. If not, notes the old one.";
    let others = [
        ("load", "Reads a value.", Action::Load),
        ("store", "Stores a value.", Action::Store),
        ("exchange", "Stores a value, and gives the old one.", Action::Exchange),
        ("compare_exchange_strong", swaps, Action::CompareExchange),
        ("compare_exchange_weak", swaps, Action::CompareExchange),
        ("flag_test_and_set", "Sets a flag, and gives whether it was set.", Action::TestAndSet),
        ("flag_clear", "Clears a flag.", Action::Clear),
    ];
    let updates = Combiner::ATOMIC.map(|combiner| {
        (
            format!("fetch_{}", combiner.name()),
            "Combines a value into memory, and gives the old one.",
            Action::Update(combiner),
        )
    });
    let mut all = vec![Builtin::whole("atomic_init", "Gives an atomic its first value.", initialisers)];
    for (word, summary, action) in
        others.map(|(word, summary, action)| (word.to_owned(), summary, action)).into_iter().chain(updates)
    {
        let orders = vec![ClType::ORDER; if action == Action::CompareExchange { 2 } else { 1 }];
        let explicit = vec![orders.clone(), [orders, vec![ClType::SCOPE]].concat()];
        for (name, options) in [(format!("atomic_{word}"), vec![vec![]]), (format!("atomic_{word}_explicit"), explicit)]
        {
            all.push(Builtin::whole(name.clone(), summary, move |platform| {
                let forms = action.forms(platform).into_iter();
                forms
                    .flat_map(|form| {
                        options.iter().map(|options| action.overload(&name, &form, options)).collect::<Vec<_>>()
                    })
                    .collect()
            }));
        }
    }
    all
}

fn pointer(space: AddressSpace, ty: Primitive) -> ClType {
    ClType::Pointer(space, Access::Volatile, Object::Atomic(ty))
}

fn initialisers(platform: &Platform) -> Vec<Overload<'static>> {
    let overload = |ty, space| {
        Overload::whole("atomic_init", [pointer(space, ty), ty.into()], None, move |args| {
            args[0].store(args[1], alignment(ty, 1))
        })
    };
    supported(&TYPES, platform).into_iter().flat_map(|ty| SPACES.map(|space| overload(ty, space))).collect()
}

/// The atomic's type and space, and the type of what follows its pointer.
struct Form(Primitive, AddressSpace, Vec<ClType>);

impl Action {
    fn forms(self, platform: &Platform) -> Vec<Form> {
        let types = match self {
            Self::TestAndSet | Self::Clear => &TYPES[..1],
            Self::Update(combiner) if !combiner.takes_floats() => &TYPES[..4],
            _ => &TYPES,
        };
        let types = supported(types, platform).into_iter();
        let form =
            |(ty, space)| self.operands(ty, space, platform).into_iter().map(move |operands| Form(ty, space, operands));
        types.flat_map(|ty| SPACES.map(|space| (ty, space))).flat_map(form).collect()
    }

    /// Each list of operands that it takes for an atomic of type `ty` in `space`.
    fn operands(self, ty: Primitive, space: AddressSpace, platform: &Platform) -> Vec<Vec<ClType>> {
        let expected_in = |space| vec![ClType::Pointer(space, Access::Plain, Object::Lanes(ty, 1)), ty.into()];
        // `atomic_uintptr_t` and `atomic_intptr_t` also take operands of the other sign, where clang declares that.
        let (uintptr, intptr) = (platform.size, signed_of_width(platform.size));
        match self {
            Self::Load | Self::TestAndSet | Self::Clear => vec![vec![]],
            Self::CompareExchange if space == Generic => vec![expected_in(Generic)],
            Self::CompareExchange => [Global, Local, Private].map(expected_in).into(),
            Self::Update(Add | Sub) if ty == uintptr => vec![vec![ty.into()], vec![intptr.into()]],
            Self::Update(Min | And | Or | Xor) if space != Generic && [uintptr, intptr].contains(&ty) => {
                vec![vec![uintptr.into()], vec![intptr.into()]]
            }
            _ => vec![vec![ty.into()]],
        }
    }

    /// `options` are the types of its orders and its scope, as far as it takes them.
    fn overload(self, name: &str, &Form(ty, space, ref operands): &Form, options: &[ClType]) -> Overload<'static> {
        let result = match self {
            Self::Store | Self::Clear => None,
            Self::CompareExchange | Self::TestAndSet => Some(Bool.into()),
            _ => Some(ty.into()),
        };
        let (first_option, has_scope) = (1 + operands.len(), options.contains(&ClType::SCOPE));
        Overload::whole(name, [&[pointer(space, ty)], &operands[..], options].concat(), result, move |args| {
            let perform = |ordering, scope| self.perform(Cell { pointer: args[0], ty, ordering, scope }, &args[1..]);
            let mut orders: Vec<Val<i32>> = args[first_option..].iter().map(|option| option.typed()).collect();
            let scope = orders.pop_if(|_| has_scope);
            let fenced = |scope| self.fenced(&orders, scope, || perform(Ordering::Relaxed, scope));
            match scope {
                Some(scope) => at_scope(scope, fenced),
                None if orders.is_empty() => perform(Ordering::Sequential, Scope::Device),
                None => fenced(Scope::Device),
            }
        })
    }

    /// Gives a relaxed `access` the strength of `orders`: that of success, and perhaps that of failure.
    fn fenced(self, orders: &[Val<i32>], scope: Scope, access: impl FnOnce() -> Vec<Dyn>) -> Vec<Dyn> {
        let releases = || {
            if self != Self::Load {
                when(orders[0].at_least(order::RELEASE), || fence(Ordering::Release, scope));
            }
        };
        if_else(orders[0].equals(order::SEQUENTIAL), || fence(Ordering::Sequential, scope), releases);
        let result = access();
        if !matches!(self, Self::Store | Self::Clear) {
            let acquires = |&order: &Val<i32>| order.differs(order::RELAXED) & order.differs(order::RELEASE);
            let any_acquires = orders[1..].iter().map(acquires).fold(acquires(&orders[0]), |either, or| either | or);
            when(any_acquires, || fence(Ordering::Acquire, scope));
        }
        result
    }

    fn perform(self, cell: Cell, operands: &[Dyn]) -> Vec<Dyn> {
        let flag = |bits| [Dyn::constant(i32::TYPE, bits)];
        let result = match self {
            Self::Load => cell.access(Atomic::Load, &[]),
            Self::Store => cell.access(Atomic::Store, &operands[..1]),
            Self::Exchange => cell.access(Atomic::Exchange, &operands[..1]),
            Self::Update(combiner) => Some(cell.update(combiner, operands[0])),
            Self::TestAndSet => Some(cell.fetch(Atomic::Exchange, &flag(1)).typed::<i32>().differs(0).erase()),
            Self::Clear => cell.access(Atomic::Store, &flag(0)),
            Self::CompareExchange => {
                let (expected, align) = (operands[0], alignment(cell.ty, 1));
                let (old, stored) = cell.compare_exchange(expected.load(cell.ty.scalar().into(), align), operands[1]);
                when(!stored, || expected.store(old, align));
                Some(stored.erase())
            }
        };
        result.into_iter().collect()
    }
}
