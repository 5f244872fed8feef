//! The exponents for which one operation gives the power, correctly rounded. NumPy's users count on `x**2` being `x * x`.

use crate::scan::column;
use kernlib::by_name::Block;
use kernlib::{Float, InstructionSet, Isa, Vector};
use std::slice;

const SHORTCUTS: [f32; 5] = [2.0, 1.0, 0.5, 0.0, -1.0];

/// Whether `exponent` is one of them.
#[inline(always)]
pub fn is_shortcut<T: Float>(exponent: T) -> bool {
    SHORTCUTS.iter().fold(false, |found, &shortcut| found | (exponent == T::from(shortcut)))
}

/// Computes a `block` of powers, with `general` for those that have no shortcut.
///
/// # Safety
/// It must be a block of `pow` for `T`.
pub unsafe fn compute<T: Float>(set: InstructionSet, block: Block, has_one_exponent: bool, general: impl FnOnce()) {
    // SAFETY: the caller vouches for the block, whose results overlap no argument.
    let (bases, exponents) = unsafe { (column::<T>(block, block.inputs[0]), column::<T>(block, block.inputs[1])) };
    // SAFETY: as above, and each slice is done with before the results are written in another way.
    let results = || unsafe { slice::from_raw_parts_mut(block.outputs[0].cast::<T>(), block.len) };
    if has_one_exponent && is_shortcut(exponents[0]) {
        return raise(set, bases, exponents[0], results());
    }
    general();
    if !has_one_exponent && has_shortcut(set, exponents) {
        mend(set, bases, exponents, results());
    }
}

kernlib::simd! {
    dispatch fn has_shortcut<S: Isa, T: Float>(_isa: S, exponents: &[T]) -> bool {
        exponents.iter().fold(false, |found, &exponent| found | is_shortcut(exponent))
    }

    dispatch fn raise<S: Isa, T: Float>(isa: S, bases: &[T], exponent: T, results: &mut [T]) {
        _ = match exponent.into() {
            2.0 => isa.map([bases], [results], |[x]| [x * x]),
            1.0 => isa.map([bases], [results], |[x]| [x]),
            0.5 => isa.map([bases], [results], |[x]| [root(x)]),
            0.0 => isa.map([bases], [results], |_| [isa.splat(T::from(1.0))]),
            _ => isa.map([bases], [results], |[x]| [isa.splat(T::from(1.0)) / x]),
        };
    }

    /// Replaces the results of those that have a shortcut.
    dispatch fn mend<S: Isa, T: Float>(isa: S, bases: &[T], exponents: &[T], results: &mut [T]) {
        let one = isa.splat(T::from(1.0));
        for ((bases, exponents), results) in bases.chunks(S::LANES).zip(exponents.chunks(S::LANES)).zip(results.chunks_mut(S::LANES)) {
            let present = kernlib::Mask::from_bits(isa, (1 << bases.len()) - 1);
            let (x, y) = (Vector::load_masked(bases, present), Vector::load_masked(exponents, present));
            let (square, same, half) = (y.equals(T::from(2.0)), y.equals(one), y.equals(T::from(0.5)));
            let (zero, inverse) = (y.equals(T::from(0.0)), y.equals(-one));
            // Other lanes take 1, and so raise no flag.
            let product = (square | same).select(x, one) * square.select(x, one) / inverse.select(x, one);
            let power = half.select(root(half.select(x, one)), product);
            power.store_masked(results, present & (square | same | half | zero | inverse));
        }
    }

    /// Unlike a square root, the power of −0 is 0 and that of −∞ is ∞.
    fn root<S: Isa, T: Float>(x: Vector<T, S>) -> Vector<T, S> {
        (x.equals(T::from(f32::NEG_INFINITY)) | x.equals(T::from(0.0))).select(x.abs(), x).sqrt()
    }
}
