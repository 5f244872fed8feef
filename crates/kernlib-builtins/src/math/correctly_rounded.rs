//! The `exact` level: half and float by way of double.
//!
//! A double within 4 ULP rounds to the right float unless the true value is that near the middle of two floats.
//! `hard_cases.txt` lists every such input, so the result is the same on any machine. No half is that hard.

use crate::{Accuracy, Builtin, Definition, Limit};
use kernlib_ir::{Primitive, trace::*};

const HARD_CASES: &str = include_str!("hard_cases.txt");

/// Gives a function of one argument its exact forms, if its hard cases have been sought.
pub fn with_exact_forms(mut builtin: Builtin) -> Builtin {
    let double = builtin.at(Primitive::Double).filter(|double| double.params.len() == 1).cloned();
    let (Some(double), Limit::Ulp(_)) = (double, builtin.limit) else { return builtin };
    // The function that each result is of.
    let names = match builtin.name.as_str() {
        "sincos" => vec!["sin".to_owned(), "cos".to_owned()],
        "sincospi" => vec!["sinpi".to_owned(), "cospi".to_owned()],
        name => vec![name.trim_end_matches("_r").to_owned()],
    };
    if !names.iter().all(|name| is_searched(name)) {
        return builtin;
    }
    for definition in &mut builtin.definitions {
        let (double, names) = (double.clone(), names.clone());
        match definition.params[0] {
            Primitive::Half => definition.set_exact_form(move |x| through_double::<f16>(&double, x, |_, y| y.cast())),
            Primitive::Float => definition.set_exact_form(move |x| {
                through_double(&double, x, |result, y| round_to_float(&names[result], x.typed(), y))
            }),
            _ => {}
        }
    }
    builtin
}

/// Whether the list has all the hard cases of the function `name`, which may be none.
fn is_searched(name: &str) -> bool {
    HARD_CASES.lines().any(|line| line.strip_prefix("searched ") == Some(name))
}

/// `round` takes the number and the value of each result that is a double.
fn through_double<F: Float>(double: &Definition, x: Dyn, round: impl Fn(usize, Val<f64>) -> Val<F>) -> Vec<Dyn> {
    // Without fusing, only `precise` is sure to be within 4 ULP.
    let level = if profile().fma { Accuracy::Fast } else { Accuracy::Precise };
    let results = double.call(&[x.typed::<F>().cast::<f64>().erase()], level).into_iter().enumerate();
    results.map(|(index, y)| if y.ty() == f64::TYPE { round(index, y.typed()).erase() } else { y }).collect()
}

fn round_to_float(name: &str, x: Val<f32>, y: Val<f64>) -> Val<f32> {
    /// In ULP, and more than four of error beyond the four within which a true value is hard.
    const DOUBT: i64 = 16;
    /// A float's last place, in the bits of a double.
    const UNIT: i64 = 1 << (f64::FRACTION_BITS - f32::FRACTION_BITS);

    let (inputs, results) = hard_cases(name);
    if inputs.is_empty() {
        return y.cast();
    }
    let is_clear = (y.bits().cast::<u32>() + (UNIT / 2 + DOUBT)).has_any(UNIT - 2 * DOUBT);
    // The middle of two subnormals lies at other bits.
    let is_tiny = |result: i64| f32::from_bits(result as u32).abs() <= f32::MIN_POSITIVE;
    let tiny_cases = inputs.iter().zip(&results).filter(|&(_, &result)| is_tiny(result));
    let is_clear = tiny_cases.fold(is_clear, |is_clear, (&input, _)| is_clear & x.bits().differs(input));
    unless_rare(is_clear, y.cast::<f32>(), || {
        let input = |index: Val<u32>| Val::<u32>::lookup(&inputs, index);
        let strides = (0..inputs.len().ilog2()).rev().map(|bit| 1i64 << bit);
        let found =
            strides.fold(Val::new(0), |at, stride| input(at + stride).at_most(x.bits()).select(at + stride, at));
        input(found).equals(x.bits()).select(Val::<u32>::lookup(&results, found).reinterpret(), y.cast::<f32>())
    })
}

/// The bits of the hard inputs in ascending order, and of their results. The last repeats up to a power of two.
fn hard_cases(name: &str) -> (Vec<i64>, Vec<i64>) {
    let bits = |word: &str| i64::from_str_radix(word, 16).expect("the list is well formed");
    let rows = HARD_CASES.lines().filter_map(|line| line.strip_prefix(name)?.strip_prefix(' ')?.split_once(' '));
    let mut cases: Vec<(i64, i64)> = rows.map(|(input, result)| (bits(input), bits(result))).collect();
    if let Some(&last) = cases.last() {
        cases.resize(cases.len().next_power_of_two().max(2), last);
    }
    cases.into_iter().unzip()
}
