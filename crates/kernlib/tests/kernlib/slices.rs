//! Formulas and math functions over slices.

use kernlib::{BF16, F16, Float, InstructionSet, Isa, LengthMismatch, narrow};

kernlib::simd! {
    dispatch fn sum_and_product<S: Isa>(isa: S, inputs: [&[u8]; 2], outputs: [&mut [i64]; 2]) -> Result<(), LengthMismatch> {
        isa.map(inputs, outputs, |[x, y]| [x.cast() + y.cast::<i64>(), x.cast() * y.cast::<i64>()])
    }

    dispatch fn halve_below_one<S: Isa, T: Float>(isa: S, values: &mut [T]) {
        isa.twice().map_in_place(values, |mut x| {
            while x.at_least(T::from(1.0)).any() {
                x = x.below(T::from(1.0)).select(x, x * T::from(0.5));
            }
            x
        });
    }
}

#[test]
fn a_formula_fills_exactly_its_slices_at_any_length_and_alignment() {
    let bytes: Vec<u8> = (100..200).collect();
    for set in InstructionSet::available() {
        for (start, len) in (0..3).flat_map(|start| (0..50).map(move |len| (start, len))) {
            let (mut sums, mut products) = ([-1; 60], [-1; 60]);
            let span = start..start + len;
            sum_and_product(
                set,
                [&bytes[span.clone()], &bytes[..len]],
                [&mut sums[span.clone()], &mut products[..len]],
            )
            .unwrap();
            for index in 0..60_usize {
                let pair = |at: usize| (i64::from(bytes[start + at]), i64::from(bytes[at]));
                let sum = span.contains(&index).then(|| pair(index - start)).map(|(x, y)| x + y);
                let product = (index < len).then(|| pair(index)).map(|(x, y)| x * y);
                assert_eq!(
                    (sums[index], products[index]),
                    (sum.unwrap_or(-1), product.unwrap_or(-1)),
                    "{set} {span:?}"
                );
            }
        }
    }
}

#[test]
fn a_formula_may_loop_and_be_generic_over_the_float_type() {
    for set in InstructionSet::available() {
        let mut floats: Vec<f32> = (0..37).map(|exponent| 3.0 * f32::powi(2.0, exponent)).collect();
        let mut doubles = [0.25, 5.0, 1e9];
        halve_below_one(set, &mut floats);
        halve_below_one(set, &mut doubles);
        assert_eq!((floats, doubles), (vec![0.75; 37], [0.25, 0.625, 1e9 / f64::from(1 << 30)]), "{set}");
    }
}

#[test]
fn slices_of_different_lengths_are_refused_and_nothing_is_written() {
    let mut out = [7.0; 2];
    let error = kernlib::pow(&[1.0, 2.0], &[1.0, 2.0, 3.0], &mut out).unwrap_err();
    assert_eq!(error.to_string(), "the slices differ in length: the first has 2 elements, another 3");
    assert_eq!(out, [7.0; 2]);
    let refused = sum_and_product(InstructionSet::best(), [&[1], &[1]], [&mut [0], &mut []]);
    assert_eq!(refused, Err(LengthMismatch { expected: 1, found: 0 }));
}

#[test]
fn math_functions_take_and_give_integers_beside_floats() {
    let (mut mantissas, mut exponents) = ([0.0_f64; 3], [0; 3]);
    kernlib::frexp(&[48.0, -0.375, 5e-324], &mut mantissas, &mut exponents).unwrap();
    assert_eq!((mantissas, exponents), ([0.75, -0.75, 0.5], [6, -1, -1073]));
    kernlib::ldexp_in_place(&mut mantissas, &exponents).unwrap();
    assert_eq!(mantissas, [48.0, -0.375, 5e-324]);
}

#[test]
fn slices_of_16_bits_keep_to_their_own_precision() {
    let halves = |values: [f32; 3]| values.map(F16::from_f32);
    let (mut first, mut second) = ([F16::default(); 3], [F16::default(); 3]);
    narrow::nextafter(&halves([1.0, 0.0, -65504.0]), &halves([2.0, -1.0, 0.0]), &mut first).unwrap();
    assert_eq!(first, halves([1.0 + 1.0 / 1024.0, -f32::powi(2.0, -24), -65472.0]));
    narrow::fract(&halves([-1e-6, 2.25, -0.5]), &mut first, &mut second).unwrap();
    assert_eq!((first, second), (halves([1.0 - 1.0 / 2048.0, 0.25, 0.5]), halves([-1.0, 2.0, -1.0])));

    // 7 · 37 lies just between 258 and 260.
    let mut sums = [BF16::from_f32(7.0); 3];
    narrow::fma_in_place(&mut sums, &[BF16::from_f32(37.0); 3], &[-1e-30, 0.0, 1e-30].map(BF16::from_f32)).unwrap();
    assert_eq!(sums.map(BF16::to_f32), [258.0, 260.0, 260.0]);
    assert!(narrow::exact::exp(&first, &mut second[..2]).is_err());
}
