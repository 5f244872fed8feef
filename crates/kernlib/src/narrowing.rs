//! The three functions whose wide results do not round to what 16 bits must give.

use crate::by_name::{Block, Storage};
use crate::{BF16, F16, exceptions};

/// Mends the results of the function `name` in `block`, so that they round rightly to `storage`.
///
/// # Safety
/// The block must be of that function: of `f64` for `fma`, and otherwise of `f32`.
#[inline(always)]
pub unsafe fn prepare(name: &str, storage: Storage, block: Block) {
    // SAFETY: the caller vouches for the types. With 16 bits in memory, all columns of floats are aligned buffers.
    unsafe {
        match name {
            "fma" => each(block, |[a, b, c], sum| to_odd(a * b, c, sum)),
            "fract" => {
                let below_one = step(storage, 1.0, 0.0);
                each(block, |[], fraction: f32| if fraction > below_one { below_one } else { fraction });
            }
            "nextafter" => {
                each(block, |[x, y], next: f32| if x == y || next.is_nan() { next } else { step(storage, x, y) })
            }
            _ => {}
        }
    }
}

/// Replaces each first result by `mend` of the first arguments and of it.
unsafe fn each<T: Copy, const N: usize>(block: Block, mend: impl Fn([T; N], T) -> T) {
    for index in 0..block.len {
        // SAFETY: the caller vouches for the columns.
        unsafe {
            let result = block.outputs[0].cast::<T>().add(index);
            *result = mend(core::array::from_fn(|arg| *block.inputs[arg].cast::<T>().add(index)), *result);
        }
    }
}

/// The rounded `sum` of `a` and `b`, or its odd neighbour if it is inexact and even, so that it is never mistaken for a tie.
fn to_odd(a: f64, b: f64, sum: f64) -> f64 {
    if !sum.is_finite() || sum.to_bits() % 2 == 1 {
        return sum;
    }
    // The barrier keeps these from being computed for an infinity, which would raise invalid.
    let (greater, lesser) = core::hint::black_box(if a.abs() > b.abs() { (a, b) } else { (b, a) });
    match lesser - (sum - greater) {
        0.0 => sum,
        ..0.0 => sum.next_down(),
        _ => sum.next_up(),
    }
}

/// The neighbour of `x` on the side of `towards`, among the numbers of `storage`.
fn step(storage: Storage, x: f32, towards: f32) -> f32 {
    let from = if x == 0.0 { x.copysign(towards) } else { x };
    let by = if x == 0.0 || (towards > x) == (x > 0.0) { 1 } else { -1 };
    let next = match storage {
        Storage::Half => F16::from_bits(F16::from_f32(from).to_bits().wrapping_add_signed(by)).to_f32(),
        _ => BF16::from_bits(BF16::from_f32(from).to_bits().wrapping_add_signed(by)).to_f32(),
    };
    if next.is_infinite() {
        exceptions::overflow();
    }
    next
}
