//! Atomic functions: those of OpenCL 1 and those of C11.

mod c11;
mod legacy;

use crate::combiner::Combiner;
use crate::{Builtin, Platform};
use kernlib_ir::trace::*;
use kernlib_ir::{Atomic, Comparison, Flags, Op, Ordering, Primitive, Scope, Type};

pub(crate) fn builtins() -> Vec<Builtin> {
    legacy::builtins().into_iter().chain(c11::builtins()).collect()
}

/// Those of `types` that are not too wide for the atomics of `platform`.
fn supported(types: &[Primitive], platform: &Platform) -> Vec<Primitive> {
    types.iter().copied().filter(|ty| ty.bits() < 64 || platform.long_atomics).collect()
}

/// A number in memory, and how it is accessed. Floats are accessed as their bits, which every machine can do.
#[derive(Clone, Copy)]
struct Cell {
    pointer: Dyn,
    ty: Primitive,
    ordering: Ordering,
    scope: Scope,
}

impl Cell {
    fn bits_type(self) -> Type {
        Type::int(self.ty.bits() as u16)
    }

    fn access(self, atomic: Atomic, operands: &[Dyn]) -> Option<Dyn> {
        let operands = operands.iter().map(|operand| operand.reinterpret(self.bits_type()));
        let args: Vec<Dyn> = [self.pointer].into_iter().chain(operands).collect();
        let result = (atomic != Atomic::Store).then(|| self.bits_type());
        let old = emit(Op::Atomic(atomic, self.ordering, self.scope), Flags::empty(), &args, result.as_slice());
        old.first().map(|old| old.reinterpret(self.ty.scalar().into()))
    }

    /// Gives the old value.
    fn fetch(self, atomic: Atomic, operands: &[Dyn]) -> Dyn {
        self.access(atomic, operands).expect("only a store yields nothing")
    }

    /// Gives the old value, and whether it had the bits of `expected`.
    fn compare_exchange(self, expected: Dyn, desired: Dyn) -> (Dyn, Val<bool>) {
        let old = self.fetch(Atomic::CompareExchange, &[expected, desired]);
        (old, Val::apply(Op::Compare(Comparison::Eq), &[old, expected].map(|x| x.reinterpret(self.bits_type()))))
    }

    /// Gives the old value.
    fn update(self, combiner: Combiner, operand: Dyn) -> Dyn {
        if self.ty.format().is_none() {
            return self.fetch(Atomic::Update(combiner.op(self.ty)), &[operand]);
        }
        let first_guess = Self { ordering: Ordering::Relaxed, ..self }.fetch(Atomic::Load, &[]);
        let attempt = |(guess, _)| self.compare_exchange(guess, combiner.apply(self.ty, guess, operand));
        repeat_while((first_guess, Val::new(false)), |(_, done)| !done, attempt).0
    }
}
