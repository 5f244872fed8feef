//! Single operations, against Rust's own and LLVM's software floats.

use crate::traced;
use fastrand::Rng;
use kernlib_ir::interpret::{Fault, evaluate};
use kernlib_ir::trace::*;
use kernlib_ir::{Estimate, Estimates, Primitive, Profile, Type};
use rustc_apfloat::ieee;

const ROWS: usize = 20_000;
const GPU: Profile = Profile { estimates: Estimates::Fine, ..Profile::IEEE };
const SCALING: Profile = Profile { exponent_instructions: true, ..Profile::IEEE };

/// The bits of `formula` for each row of three columns.
fn results<T: Kind, R: Kind>(
    profile: Profile,
    columns: &[Vec<u64>; 3],
    formula: impl FnOnce([Val<T>; 3]) -> Val<R>,
) -> Vec<u64> {
    let function = traced(profile, &[T::TYPE; 3], |args| formula([0, 1, 2].map(|index| args[index].typed())));
    evaluate(&function, profile, &columns.each_ref().map(Vec::as_slice)).unwrap().remove(0)
}

/// The value of `formula` at x and y.
fn value<F: Float>(profile: Profile, [x, y]: [f64; 2], formula: impl FnOnce([Val<F>; 3]) -> Val<F>) -> f64 {
    F::FORMAT.decode(results(profile, &[x, y, 0.0].map(|arg| vec![F::FORMAT.encode(arg)]), formula)[0])
}

/// Runs of zeros and ones at both ends bring up ties, subnormals and special values.
fn columns<T: Kind>() -> [Vec<u64>; 3] {
    let mut rng = Rng::with_seed(T::WIDTH as u64);
    let mask = u64::MAX >> (64 - T::WIDTH);
    let mut bits = || {
        let [low, high] = [(); 2].map(|()| if rng.bool() { 0 } else { rng.i64(0..T::WIDTH) });
        (rng.u64(..) << low & mask >> high ^ [0, mask, mask >> 1, mask >> 2][rng.usize(..4)]) & mask
    };
    [(); 3].map(|()| (0..ROWS).map(|_| bits()).collect())
}

fn assert_agrees<T: Kind, R: Kind>(formula: impl FnOnce([Val<T>; 3]) -> Val<R>, reference: impl Fn([u64; 3]) -> u64) {
    let columns = columns::<T>();
    let is_nan = |bits| R::PRIMITIVE.format().is_some_and(|format| format.decode(bits).is_nan());
    for (row, got) in results(Profile::IEEE, &columns, formula).into_iter().enumerate() {
        let args = columns.each_ref().map(|column| column[row]);
        let expected = reference(args) & u64::MAX >> (64 - R::WIDTH);
        assert!(
            got == expected || is_nan(got) && is_nan(expected),
            "{} {args:x?}: {got:x}, not {expected:x}",
            T::PRIMITIVE
        );
    }
}

#[test]
fn floats_round_once() {
    fn check<F: Float, Soft: rustc_apfloat::Float>() {
        let soft = |formula: fn([Soft; 3]) -> rustc_apfloat::StatusAnd<Soft>| {
            move |args: [u64; 3]| formula(args.map(|bits| Soft::from_bits(bits.into()))).value.to_bits() as u64
        };
        assert_agrees::<F, F>(|[x, y, _]| x + y, soft(|[x, y, _]| x + y));
        assert_agrees::<F, F>(|[x, y, _]| x - y, soft(|[x, y, _]| x - y));
        assert_agrees::<F, F>(|[x, y, _]| x * y, soft(|[x, y, _]| x * y));
        assert_agrees::<F, F>(|[x, y, _]| x / y, soft(|[x, y, _]| x / y));
        assert_agrees::<F, F>(|[x, y, z]| x.fma(y, z), soft(|[x, y, z]| x.mul_add(y, z)));
        assert_agrees::<i64, F>(
            |[x, ..]| x.cast(),
            |[x, ..]| Soft::from_i128((x as i64).into()).value.to_bits() as u64,
        );
        assert_agrees::<u64, F>(|[x, ..]| x.cast(), |[x, ..]| Soft::from_u128(x.into()).value.to_bits() as u64);
    }
    check::<f16, ieee::Half>();
    check::<f32, ieee::Single>();
    check::<f64, ieee::Double>();
}

#[test]
fn integers_wrap_as_in_rust() {
    macro_rules! check {
        ($($ty:ty)+) => {$(
            let native = |formula: fn([$ty; 3]) -> $ty| move |args: [u64; 3]| formula(args.map(|bits| bits as $ty)) as u64;
            assert_agrees::<$ty, $ty>(|[x, y, z]| x * y - z, native(|[x, y, z]| x.wrapping_mul(y).wrapping_sub(z)));
            assert_agrees::<$ty, $ty>(|[x, y, z]| x << y ^ x >> z, native(|[x, y, z]| x.wrapping_shl(y as u32) ^ x.wrapping_shr(z as u32)));
            assert_agrees::<$ty, $ty>(|[x, y, z]| x / y.max(1) ^ x % z.max(1), native(|[x, y, z]| (x / y.max(1)) ^ (x % z.max(1))));
            assert_agrees::<$ty, $ty>(
                |[x, y, z]| (x.above(y) ^ y.at_most(z) ^ z.at_least(x)).select(x, y),
                native(|[x, y, z]| if (x > y) ^ (y <= z) ^ (z >= x) { x } else { y }),
            );
            assert_agrees::<f32, $ty>(|[x, ..]| x.cast(), |[x, ..]| f32::from_bits(x as u32) as $ty as u64);
        )+};
    }
    check!(i8 u8 i16 u16 i32 u32 i64 u64);
}

#[test]
fn a_bit_cast_puts_the_first_lane_lowest() {
    let function = traced(Profile::IEEE, &[Type::of(Primitive::UShort.scalar(), 4)], |args| {
        [args[0].reinterpret(u64::TYPE), args[0].reinterpret(Type::of(Primitive::UChar.scalar(), 8)).lanes()[3]]
    });
    let results = evaluate(&function, Profile::IEEE, &[&[0x2211], &[0x4433], &[0x6655], &[0x8877]]).unwrap();
    assert_eq!(results, [[0x8877_6655_4433_2211], [0x44]]);
}

#[test]
fn only_float_arithmetic_flushes() {
    let (flushing, tiny) = (Profile { subnormals: false, ..Profile::IEEE }, power_of_two(-130));
    assert_eq!(value::<f32>(flushing, [tiny, 1e30], |[x, y, _]| x * y), 0.0);
    assert_eq!(value::<f32>(flushing, [-1e-20, 1e-20], |[x, y, _]| x * y).to_bits(), (-0f64).to_bits());
    assert_eq!(value::<f32>(flushing, [tiny, 0.0], |[x, y, _]| x.equals(y).cast()), 1.0);
    assert_eq!(value::<f32>(flushing, [tiny, -1.0], |[x, y, _]| -x.abs().copysign(y)), tiny);
    assert_eq!(value::<f64>(flushing, [1e-310, 2.0], |[x, y, _]| x * y), 2e-310);
    assert_eq!(
        value::<f16>(flushing, [power_of_two(-24), 2.0], |[x, y, _]| (x * y).cast::<f32>().cast()),
        power_of_two(-23)
    );
}

/// Asserts that the worst error, in units of `unit` of the true value, is at most `bound`, but not far below it.
fn assert_spoiled(
    profile: Profile,
    formula: fn(Val<f32>) -> Val<f32>,
    exact: fn(f64) -> f64,
    unit: fn(f64) -> f64,
    bound: f64,
) {
    let args: Vec<f32> = (1..ROWS).map(|step| 3.1 * step as f32 / ROWS as f32).collect();
    let columns = [(); 3].map(|()| args.iter().map(|x| x.to_bits().into()).collect());
    let error = |(&x, got): (&f32, u64)| {
        (f64::from(f32::from_bits(got as u32)) - exact(x.into())).abs() / unit(exact(x.into()))
    };
    let worst = args.iter().zip(results(profile, &columns, |[x, ..]| formula(x))).map(error).fold(0.0, f64::max);
    assert!(worst > 0.9 * bound && worst <= bound, "{worst} against {bound}");
}

#[test]
fn what_may_be_inexact_uses_up_its_bound_and_no_more() {
    let (inexact, coarse) = (Profile { exact_division: false, ..GPU }, Profile { estimates: Estimates::Coarse, ..GPU });
    let ulp = |exact: f64| (exact.abs().log2().floor() - 23.0).exp2();
    assert_spoiled(inexact, |x| 7.0 / x, |x| 7.0 / x, ulp, 2.5);
    assert_spoiled(inexact, Val::sqrt, f64::sqrt, ulp, 3.0);
    assert_spoiled(GPU, |x| x.estimate(Estimate::Reciprocal).unwrap(), f64::recip, ulp, 1.0);
    assert_spoiled(GPU, |x| x.estimate(Estimate::Exp2).unwrap(), f64::exp2, ulp, 2.0);
    assert_spoiled(
        GPU,
        |x| x.estimate(Estimate::Log2).unwrap(),
        f64::log2,
        |exact| exact.abs().max(1.0),
        power_of_two(-22),
    );
    assert_spoiled(GPU, |x| x.estimate(Estimate::Sin).unwrap(), f64::sin, |_| 1.0, power_of_two(-20));
    assert_spoiled(coarse, |x| x.estimate(Estimate::Reciprocal).unwrap(), f64::recip, f64::abs, power_of_two(-11));
}

#[test]
fn estimates_are_exact_at_special_values() {
    let estimate = |function, x| value::<f32>(GPU, [x, 0.0], |[x, ..]| x.estimate(function).unwrap());
    assert_eq!(estimate(Estimate::Exp2, -100.0), power_of_two(-100));
    assert_eq!(estimate(Estimate::Reciprocal, -0.0), f64::NEG_INFINITY);
    assert_eq!(estimate(Estimate::ReciprocalSqrt, f64::INFINITY), 0.0);
    assert_eq!(estimate(Estimate::Cos, 0.0), 1.0);
    assert!(estimate(Estimate::Log2, -1.0).is_nan());
}

#[test]
fn a_gpus_double_estimate_misses_a_nan_in_the_lower_word() {
    let columns = [(); 3].map(|()| vec![f64::INFINITY.to_bits() + 1]);
    assert_eq!(results::<f64, f64>(GPU, &columns, |[x, ..]| x.estimate(Estimate::ReciprocalSqrt).unwrap()), [0]);
}

#[test]
fn exponent_instructions_reach_the_subnormals() {
    let least = f64::from_bits(1);
    assert_eq!(value::<f64>(SCALING, [-3.0 * least, 0.0], |[x, ..]| x.exponent()), -1073.0);
    assert_eq!(value::<f64>(SCALING, [-3.0 * least, 0.0], |[x, ..]| x.mantissa()), 1.5);
    assert_eq!(value::<f64>(SCALING, [3.0 * least, 0.0], |[x, ..]| x.near_one()), 0.75);
    assert_eq!(value::<f64>(SCALING, [least, 2097.5], |[x, y, _]| x.scale(y)), power_of_two(1023));
    assert_eq!(value::<f64>(SCALING, [1.0 + f64::EPSILON, -1075.0], |[x, y, _]| x.scale(y)), least);
    assert_eq!(value::<f32>(SCALING, [f64::NAN, f64::INFINITY], |[x, y, _]| x.scale(y)), f64::INFINITY);
}

#[test]
fn an_operation_that_the_profile_lacks_is_refused() {
    let function = traced(Profile::IEEE, &[f64::TYPE], |args| args[0].typed::<f64>().fma(2.0, 1.0));
    for profile in [Profile { fma: false, ..Profile::IEEE }, Profile { fp64: false, ..Profile::IEEE }] {
        assert_eq!(evaluate(&function, profile, &[&[0]]), Err(Fault::NotInProfile("Fma from f64 to f64".into())));
    }
}
