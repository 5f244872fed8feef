//! Keeps the numbers above a threshold, in order: stream compaction by packed stores.
//!
//! `cargo run --release -p kernlib --example compaction`

use kernlib::{InstructionSet, Isa, foreach, task};

kernlib::simd! {
    dispatch fn count_above<S: Isa>(isa: S, values: &[f32], threshold: f32) -> usize {
        let mut count = 0;
        foreach(isa, 0..values.len()).for_each(#[inline(always)] |span| {
            count += (span.active() & span.load(values).above(threshold)).count();
        });
        count
    }

    dispatch fn copy_above<S: Isa>(isa: S, values: &[f32], threshold: f32, out: &mut [f32]) {
        let mut count = 0;
        foreach(isa, 0..values.len()).for_each(#[inline(always)] |span| {
            let value = span.load(values);
            count += value.store_packed(&mut out[count..], span.active() & value.above(threshold));
        });
    }
}

/// Copies the `values` above `threshold` to the start of `out`, in as many `tasks`, and returns how many they are.
pub fn compact(set: InstructionSet, values: &[f32], threshold: f32, mut out: &mut [f32], tasks: usize) -> usize {
    let parts = values.chunks(values.len().div_ceil(tasks).max(1));
    let mut counts = vec![0; parts.len()];
    task::for_each(parts.clone().zip(&mut counts), |(part, count)| *count = count_above(set, part, threshold));
    let places = counts.iter().map(|&count| out.split_off_mut(..count).expect("`out` has room for all that are kept"));
    task::for_each(parts.zip(places), |(part, place)| copy_above(set, part, threshold, place));
    counts.iter().sum()
}

fn main() {
    let (waves, mut crests) = (Vec::from_iter((0..100).map(|step| (step as f32).sin())), [0.0; 100]);
    let count = compact(InstructionSet::best(), &waves, 0.95, &mut crests, 4);
    println!("{count} of 100 are above 0.95: {:.3?}", &crests[..count]);
}

#[test]
fn it_keeps_what_a_filter_keeps() {
    let values = Vec::from_iter((0..1001).map(|step| (step as f32).sin()));
    let expected = Vec::from_iter(values.iter().copied().filter(|&value| value > -0.5));
    for set in InstructionSet::available() {
        let mut out = vec![0.0; expected.len()];
        assert_eq!(compact(set, &values, -0.5, &mut out, 7), expected.len(), "{set}");
        assert_eq!(out, expected, "{set}");
    }
}
