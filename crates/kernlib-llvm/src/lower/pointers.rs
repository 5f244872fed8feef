//! Generic pointers on a GPU: where they point, and what null becomes in a narrower address space.

use super::emitter::{Emitter, I64};
use crate::{Architecture, Destination};
use kernlib_ir::{
    AddressSpace, Attribute, Binary, Build, Cast, Compound, Constant, Flags, Inst, Module, Op, Type, Value, Values,
};

const GENERIC: Type = Type::pointer(AddressSpace::Generic);
const LOCAL: Type = Type::pointer(AddressSpace::Local);
const PRIVATE: Type = Type::pointer(AddressSpace::Private);

/// What stands for `inst`, whose result has type `ty`, if it is a cast with [`Flags::CHECKED`].
pub(super) fn checked_cast(e: &mut Emitter, inst: &Inst, ty: Type) -> Option<Value> {
    let pointer = *inst.args.first().filter(|_| inst.flags.contains(Flags::CHECKED))?;
    let test = |e: &mut Emitter, name| e.intrinsic(name, &[pointer], Type::BOOL);
    let (holds, means_inside) = match (e.destination.machine.architecture, ty) {
        (Architecture::Nvptx, LOCAL) => (test(e, "nvvm.isspacep.shared"), true),
        (Architecture::Nvptx, PRIVATE) => (test(e, "nvvm.isspacep.local"), true),
        (Architecture::Nvptx, _) => (test(e, "nvvm.isspacep.global"), true),
        (Architecture::Amdgcn(_), LOCAL) => (test(e, "amdgcn.is.shared"), true),
        (Architecture::Amdgcn(_), PRIVATE) => (test(e, "amdgcn.is.private"), true),
        (Architecture::Amdgcn(_), _) => {
            let [local, private] = ["amdgcn.is.shared", "amdgcn.is.private"].map(|name| test(e, name));
            (e.binary(Binary::Or, local, private), false)
        }
        _ => return None,
    };
    let (cast, null) = (narrowed(e, pointer, ty), e.values.constant(ty, Constant::Bits(0)));
    Some(if means_inside { e.select(holds, cast, null) } else { e.select(holds, null, cast) })
}

/// The generic `pointer` as a `ty`. LLVM would merge a plain cast with one from another space, whose result is not
/// used, and older back ends stop at that.
fn narrowed(e: &mut Emitter, pointer: Value, ty: Type) -> Value {
    match (e.destination.machine.architecture, ty) {
        _ if e.since(21) => e.cast(Cast::AddressSpace, pointer, ty),
        (Architecture::Nvptx, PRIVATE) => e.cast(Cast::AddressSpace, pointer, ty),
        (Architecture::Nvptx, _) => {
            let space = if ty == LOCAL { "shared" } else { "global" };
            let (bits, register) = if e.destination.machine.pointer_bits == 32 { (32, 'r') } else { (64, 'l') };
            let (text, constraints) = (format!("cvta.to.{space}.u{bits} $0, $1;"), format!("={register},{register}"));
            let address = e.cast(Cast::PointerToInt, pointer, Type::int(bits));
            let address = e.assembly([&text, &constraints], Attribute::ReadNone, &[address], Type::int(bits));
            e.cast(Cast::IntToPointer, address, ty)
        }
        // On AMD a narrower pointer is the low bits of the generic one.
        _ => {
            let address = e.cast(Cast::PointerToInt, pointer, I64);
            e.cast(Cast::IntToPointer, address, ty)
        }
    }
}

/// Writes each null among `values` as clang does.
pub(super) fn respell_nulls(module: &mut Module, values: &mut Values, destination: Destination) {
    for value in values.0.values_mut() {
        if value.constant == Some(Constant::Bits(0)) && null_is_a_cast(destination, value.ty) {
            let operands = vec![(GENERIC, Constant::Bits(0))];
            let cast = Compound::Expression(Op::Cast(Cast::AddressSpace), Flags::empty(), operands);
            value.constant = Some(Constant::Compound(module.compounds.push(cast)));
        }
    }
}

/// Whether a variable may lie at address zero, so that clang takes the generic null, cast to `ty`, for that type's.
fn null_is_a_cast(destination: Destination, ty: Type) -> bool {
    match destination.machine.architecture {
        Architecture::Nvptx => ty == LOCAL && destination.release.major() >= 19,
        Architecture::Amdgcn(_) => ty == LOCAL || ty == PRIVATE,
        _ => false,
    }
}
