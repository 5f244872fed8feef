//! Keeps a kernel's fast-math options out of the library that clang links into it.
//!
//! LLVM's back ends take some of those from the function or the command line, and not from each instruction. They then
//! fuse a product whose rounding error is added later, and older ones turn (x + c) - c, which rounds x, into x.

use super::constant_bank::Bank;
use super::emitter::{Emitter, format_of, lane_bits};
use crate::Architecture;
use kernlib_ir::{Attribute, Binary, Cast, Inst, Op, Type, Value};

/// Earlier releases regroup every sum under `-ffast-math`.
const SPARES_SUMS_SINCE: u32 = 22;

/// Earlier releases may take NVIDIA's intrinsic for a plain product.
const KEEPS_ROUNDED_PRODUCTS_SINCE: u32 = 19;

/// What stands for `inst`, whose result has type `ty`, if fast math could spoil it. Earlier instructions may change
/// either way.
pub(super) fn shield(e: &mut Emitter, inst: &Inst, ty: Type) -> Option<Value> {
    let is_library = matches!(e.bank, Bank::Unknown);
    if !is_library || !matches!(ty, Type::Scalar(_)) || format_of(ty)?.bits() < 32 || !inst.flags.is_empty() {
        return None;
    }
    let is_exposed_sum = matches!(inst.op, Op::Binary(Binary::FAdd | Binary::FSub)) && !e.since(SPARES_SUMS_SINCE);
    match e.destination.machine.architecture {
        Architecture::Nvptx if is_exposed_sum => {
            let sum = e.plain(inst.op.clone(), inst.flags, &inst.args, ty);
            Some(e.overloaded("arithmetic.fence", &[sum], ty))
        }
        Architecture::Nvptx if inst.op == Op::Binary(Binary::FMul) => Some(rounded_product(e, &inst.args, ty)),
        Architecture::Amdgcn(_) if is_exposed_sum => Some(hidden(e, inst, ty)),
        Architecture::Amdgcn(_) if inst.op == Op::Fma => {
            hide_product_of(e, &inst.args[..2], ty);
            None
        }
        _ => None,
    }
}

/// A fence would not do, as ptxas too fuses unless the instruction names its rounding.
fn rounded_product(e: &mut Emitter, factors: &[Value], ty: Type) -> Value {
    let (bits, register) = (lane_bits(ty), if lane_bits(ty) == 64 { 'd' } else { 'f' });
    if e.since(KEEPS_ROUNDED_PRODUCTS_SINCE) {
        return e.intrinsic(&format!("nvvm.mul.rn.{register}"), factors, ty);
    }
    let (text, constraints) = (format!("mul.rn.f{bits} $0, $1, $2;"), format!("={register},{register},{register}"));
    e.assembly([&text, &constraints], Attribute::ReadNone, factors, ty)
}

/// The result of `inst` behind empty assembly. AMD's back end fails on a fence around a value that all lanes share.
fn hidden(e: &mut Emitter, inst: &Inst, ty: Type) -> Value {
    let result = e.plain(inst.op.clone(), inst.flags, &inst.args, ty);
    e.assembly(["", "=v,0"], Attribute::ReadNone, &[result], ty)
}

/// Hides an earlier product of the `factors` of a fused multiply-add, which therefore finds its rounding error.
/// To hide the others too would cost instructions.
fn hide_product_of(e: &mut Emitter, factors: &[Value], ty: Type) {
    let identity = |&value: &Value| e.values.bits(value).ok_or(value);
    let has_them = |inst: &Inst| inst.args.iter().map(identity).eq(factors.iter().map(identity));
    let Some(place) = e.recent().position(|inst| inst.op == Op::Binary(Binary::FMul) && has_them(inst)) else { return };
    let later = e.insts.split_off(e.insts.len() - place);
    let product = e.insts.pop().expect("it was just found");
    let result = hidden(e, &product, ty);
    e.insts.push(Inst::new(Op::Cast(Cast::Bits), &[result], &product.results));
    e.insts.extend(later);
}
