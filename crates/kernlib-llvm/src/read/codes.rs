//! The IR's operations and flags for LLVM's numbers: the writer's tables, read backwards.

use super::error::{Error, Result, unsupported};
use crate::bitcode::codes;
use kernlib_ir::{Atomic, Binary, Cast, Comparison, Flags, Linkage, Ordering, Relations, Scalar, Type};

const POINTER_TO_ADDRESS: u64 = 13;

pub fn is_float(ty: Type) -> bool {
    matches!(ty.scalar(), Some(Scalar::Float(_)))
}

fn find<T: Copy>(all: &[T], is_it: impl Fn(T) -> bool) -> Result<T> {
    all.iter().copied().find(|&each| is_it(each)).ok_or(Error::Damaged("an operation has an unknown number"))
}

pub fn binary(code: u64, ty: Type) -> Result<Binary> {
    use Binary::*;
    let all: &[Binary] = match is_float(ty) {
        true => &[FAdd, FSub, FMul, FDiv, FRem],
        false => &[Add, Sub, Mul, UDiv, SDiv, URem, SRem, Shl, UShr, SShr, And, Or, Xor],
    };
    find(all, |op| codes::binary(op) == Some(code))
}

pub fn atomic_update(code: u64) -> Result<Atomic> {
    use Binary::*;
    let all = [Add, Sub, And, Or, Xor, SMax, SMin, UMax, UMin, FAdd, FSub, FMax, FMin];
    match find(&all, |op| codes::atomic_update(op) == Some(code)) {
        Ok(op) => Ok(Atomic::Update(op)),
        Err(_) if code == codes::ATOMIC_EXCHANGE => Ok(Atomic::Exchange),
        Err(_) => unsupported(format!("LLVM's atomic operation {code}, which OpenCL lacks")),
    }
}

pub fn cast(code: u64) -> Result<Cast> {
    use Cast::*;
    let numbers = [Truncate, ZeroExtend, SignExtend, FloatToUnsigned, FloatToSigned, UnsignedToFloat, SignedToFloat];
    let others = [FloatNarrow, FloatWiden, PointerToInt, IntToPointer, Bits, AddressSpace];
    if code == POINTER_TO_ADDRESS {
        return Ok(PointerToInt);
    }
    find(&[&numbers[..], &others].concat(), |cast| codes::cast(cast, 0, 1) == code)
}

pub fn comparison(code: u64) -> Result<Comparison> {
    use Comparison::*;
    match u8::try_from(code).ok().and_then(Relations::from_bits) {
        Some(relations) => Ok(Float(relations)),
        None => find(&[Eq, Ne, UGt, UGe, ULt, ULe, SGt, SGe, SLt, SLe], |test| codes::comparison(test) == code),
    }
}

pub fn ordering(code: u64) -> Result<Ordering> {
    use Ordering::*;
    // LLVM's "unordered" is weaker still than relaxed.
    find(&[Relaxed, Acquire, Release, AcquireRelease, Sequential], |order| codes::ordering(order) == code.max(2))
}

pub fn linkage(code: u64) -> Linkage {
    use Linkage::*;
    const WEAK_ODR: u64 = 17;
    const LINK_ONCE_ANY: u64 = 18;
    let all = [Appending, Internal, Common, Private, Available, Weak, LinkOnce];
    match code {
        WEAK_ODR | LINK_ONCE_ANY => Weak,
        _ => find(&all, |linkage| codes::linkage(linkage) == code).unwrap_or(External),
    }
}

/// In bytes, if it is said.
pub fn alignment(code: u64) -> Result<Option<u32>> {
    match code {
        0..=32 => Ok(code.checked_sub(1).map(|log| 1 << log)),
        _ => Err(Error::Damaged("an alignment is over 2 GiB")),
    }
}

pub fn wrap_flags(bits: u64) -> Flags {
    flags(bits, Flags::NO_SIGNED_WRAP | Flags::NO_UNSIGNED_WRAP)
}

pub fn fast_math_flags(bits: u64) -> Flags {
    flags(bits, !(Flags::NO_SIGNED_WRAP | Flags::NO_UNSIGNED_WRAP))
}

fn flags(bits: u64, among: Flags) -> Flags {
    among.iter().filter(|&flag| codes::arithmetic_flags(flag).is_some_and(|bit| bits & bit != 0)).collect()
}
