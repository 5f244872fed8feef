use super::*;
use crate::inputs::Inputs;
use crate::{Case, Plan};
use kernlib_ir::Primitive;

fn cases() -> impl Iterator<Item = Case> {
    kernlib_builtins::math().iter().flat_map(|builtin| Case::all(builtin).unwrap())
}

fn columns(types: &[Primitive]) -> Vec<Column> {
    types.iter().copied().map(Column::new).collect()
}

/// From OpenCL C 7.5.1 and C99's annex F: a function, its arguments, and after `=` its results.
const PRESCRIBED: &str = "acospi 1 = 0; asinpi -0 = -0; atanpi -inf = -0.5; atan2pi -0 -0 = -1; atan2pi 0 0 = 0
    atan2pi -inf -inf = -0.75; atan2pi 3 -inf = 1; ceil -0.5 = -0; cospi -1.5 = 0; cospi inf = nan; exp10 -inf = 0
    fdim 1 nan = nan; fdim inf inf = 0; fmod -0 nan = nan; fmod -4 2 = -0; fract -0 = -0 -0; fract -inf = -0 -inf
    fract nan = nan nan; fract -3 = 0 -3; frexp -inf = -inf 0; frexp nan = nan 0; frexp 0x1p-140 = 0.5 -139
    hypot nan -inf = inf; ilogb 0 = -2147483648; ilogb nan = 2147483647; ilogb -inf = 2147483647; logb -0 = -inf
    lgamma_r -3 = inf 0; lgamma_r 0 = inf 0; lgamma_r 2 = 0 1; maxmag -2 2 = 2; minmag -2 2 = -2; minmag nan 3 = 3
    modf -inf = -0 -inf; modf -3 = -0 -3; nextafter 0 -0 = -0; pow -0 -inf = inf; pow -1 inf = 1; pow nan 0 = 1
    pown nan 0 = 1; pown -0 -3 = -inf; pown -0 2 = 0; powr -0 -3 = inf; powr -0 3 = 0; powr 0 0 = nan; powr 1 inf = nan
    powr inf 0 = nan; powr -1 2 = nan; powr 1 nan = nan; powr 5 0 = 1; powr 0 -inf = inf; remquo inf 1 = nan 0
    remquo 1 0 = nan 0; remquo -7 2 = 1 -4; remquo 261 2 = 1 2; rint -0.5 = -0; rootn -0 -3 = -inf; rootn -0 -2 = inf
    rootn -0 3 = -0; rootn -8 2 = nan; rootn 1 0 = nan; round -0.25 = -0; rsqrt -0 = -inf; sinpi -3 = -0; sinpi 3 = 0
    tanpi 2 = 0; tanpi -2 = -0; tanpi 1 = -0; tanpi -1 = 0; tanpi 0.5 = inf; tanpi 1.5 = -inf; tanpi -0.5 = -inf
    tgamma -0 = -inf; tgamma -1 = nan; trunc -0.5 = -0";

#[test]
fn the_references_give_what_the_standards_prescribe() {
    for row in PRESCRIBED.split([';', '\n']) {
        let (call, results) = row.trim().split_once(" = ").unwrap();
        let mut words = call.split(' ');
        let reference = Reference::find(words.next().unwrap()).unwrap();
        let number = |text| Number::parse(text, Primitive::Double).unwrap();
        let inputs: Vec<Column> = words.map(|text| Column::of(number(text))).collect();
        for (result, expected) in results.split(' ').enumerate() {
            for format in [Format::Single, Format::Double] {
                let nearest = reference.truth(result, Args::at(format, &inputs, 0)).nearest;
                let expected = float::nearest(format, number(expected).to_f64());
                let is_integer = result == 1 && !["fract", "modf"].contains(&reference.name);
                let same = if is_integer { nearest == expected } else { same(nearest, expected) };
                assert!(same, "{row}: {nearest:?} at {format:?}");
            }
        }
    }
}

#[test]
fn a_float_is_rounded_rightly_where_the_double_falls_on_a_tie() {
    let args = Args::unary(Format::Single, Number::parse("0x1.2f1fd6p+3", Primitive::Float).unwrap().to_f64());
    let nearest = Reference::find("log").unwrap().truth(0, args).nearest;
    assert_eq!(nearest, f64::from(core_math::logf(args.x() as f32)));
    assert_ne!(nearest, f64::from(core_math::log(args.x()) as f32));
}

fn same(a: f64, b: f64) -> bool {
    a.to_bits() == b.to_bits() || (a.is_nan() && b.is_nan())
}

#[test]
fn runs_of_one_result_are_filled_in_rightly() {
    for case in cases().filter(|case| case.definition.params == [Primitive::Float]) {
        let mut args = columns(&case.definition.params);
        args[0].resize(1024);
        // The start of every fourth binade, and in between at the ends of ranges.
        let ends = [1f32, 88.72, -103.97, 9.01, 10.05, 3.92, 35.04, 2e-8, 3e-8, 1.7e-4].map(|x| x.to_bits() & !1023);
        for first in (0..128).map(|binade| binade << 25 | 1 << 23).chain(ends) {
            (0..1024).for_each(|index| args[0].set(index, u64::from(first) + index as u64));
            for (result, mut quick) in columns(&case.definition.results).into_iter().enumerate() {
                quick.resize(1024);
                case.reference.round_all(result, case.format, &args, true, &mut quick);
                for index in (0..1024).step_by(31) {
                    let slow = (case.reference.results[result].double)(Args::at(case.format, &args, index));
                    let [quick, slow] = [quick.get(index), Number::nearest(quick.ty(), slow)].map(Number::to_f64);
                    assert!(same(quick, slow), "{}({}): {quick} or {slow}", case.name(), args[0].get(index));
                }
            }
        }
    }
}

/// Some thousands of the inputs that a check of `case` has.
fn inputs(case: &Case) -> Vec<Args> {
    let inputs = Inputs::new(case, Plan { samples: 8000, ..Plan::default() }, [].iter());
    let mut args = columns(&case.definition.params);
    let mut all = Vec::new();
    for chunk in 0..inputs.chunks() {
        inputs.fill(chunk, &mut args);
        all.extend((0..args[0].len()).map(|index| Args::at(case.format, &args, index)));
    }
    all
}

#[test]
fn the_inputs_of_sin_hold_the_known_worst_cases_of_reduction() {
    // From Muller's Elementary Functions, chapter 11.
    for (ty, worst) in
        [(Primitive::Float, 16367173.0 * 2f64.powi(72)), (Primitive::Double, 6381956970095103.0 * 2f64.powi(797))]
    {
        let sin = cases().find(|case| (case.name(), case.ty) == ("sin", ty)).unwrap();
        assert!(inputs(&sin).iter().any(|args| args.x() == worst), "{ty}");
    }
}

#[cfg(feature = "mpfr")]
#[test]
fn mpfr_agrees_with_the_other_references() {
    use rug::Float;
    /// MPFR's value of the functions that no check asks it for.
    fn exact(name: &str, result: usize, args: Args) -> Option<Float> {
        let [x, y, z, _] = args.values.map(|value| Float::with_val(if name == "fma" { 4400 } else { 64 }, value));
        Some(match (name, result) {
            ("fma", _) => x.mul_add(&y, &z),
            ("fmod", _) => x % y,
            ("remainder" | "remquo", 0) => x.remainder(&y),
            ("remquo", _) if x.is_finite() && y.is_normal() => Float::with_val(53, x.remainder_quo31(&y).1 % 128),
            ("ldexp", _) => x << (args.y() as i32).clamp(-5000, 5000),
            ("lgamma_r", 1) if x.is_finite() && !x.is_integer() => Float::with_val(53, x.ln_abs_gamma().1 as i32),
            _ => return None,
        })
    }
    // A tiny y/x can be a tie, which its arctangent misses by less than MPFR's precision.
    let is_subnormal_tie = |value: &Float| (value.clone() << 1074u32).fract().abs() == 0.5;
    for case in cases().filter(|case| case.name() == case.reference.name) {
        let all = inputs(&case);
        for (result, formula) in case.reference.results.iter().enumerate() {
            for &args in all.iter().step_by(all.len() / 700 + 1) {
                let Some(value) = mpfr::value(case.name(), result, args).or_else(|| exact(case.name(), result, args))
                else {
                    continue;
                };
                let expected = match case.format {
                    Format::Double if formula.needs_mpfr || is_subnormal_tie(&value) => continue,
                    Format::Double => value.to_f64(),
                    Format::Single => value.to_f32().into(),
                    // No half lies so near a tie that two roundings matter, but in fma, which a double holds exactly.
                    Format::Half => float::nearest(Format::Half, value.to_f64()),
                };
                let got = float::nearest(case.format, (formula.double)(args));
                let is_integer = case.definition.results[result].format().is_none();
                assert!(
                    same(got, expected) || (is_integer && got == expected),
                    "{} {args:?}: {got:e}, {expected:e}",
                    case.name()
                );
            }
        }
    }
}
