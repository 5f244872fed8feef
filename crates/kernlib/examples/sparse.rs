//! Multiplies a sparse matrix by a vector: a gather for each entry.
//!
//! `cargo run --release -p kernlib --example sparse`

use kernlib::{InstructionSet, Isa, Vector, foreach, task};

/// The entries in each row.
const ENTRIES: usize = 8;

/// A matrix in ELLPACK's layout. First come all rows' first entries, then their second.
#[derive(Clone, Copy)]
pub struct Matrix<'a> {
    /// The number of rows.
    pub rows: usize,
    /// Each entry's column.
    pub columns: &'a [i32],
    /// Each entry's value.
    pub values: &'a [f32],
}

kernlib::simd! {
    dispatch fn multiply_rows<S: Isa>(isa: S, matrix: Matrix, first_row: usize, x: &[f32], out: &mut [f32]) {
        let Matrix { rows, columns, values } = matrix;
        foreach(isa, 0..out.len()).for_each(#[inline(always)] |span| {
            let mut sum = isa.splat(0.0);
            for entry in 0..ENTRIES {
                let start = entry * rows + first_row;
                let factor = Vector::gather(x, span.load(&columns[start..]), span.active());
                sum = span.load(&values[start..]).mul_add(factor, sum);
            }
            span.store(sum, out);
        });
    }
}

/// Sets `out` to `matrix` times `x`, in as many `tasks`.
pub fn multiply(set: InstructionSet, matrix: Matrix, x: &[f32], out: &mut [f32], tasks: usize) {
    let share = out.len().div_ceil(tasks).max(1);
    task::for_each(out.chunks_mut(share).enumerate(), |(part, out)| multiply_rows(set, matrix, part * share, x, out));
}

/// The sum of each of `x` and the seven after it, around a ring.
fn moving_sums(set: InstructionSet, x: &[f32]) -> Vec<f32> {
    let rows = x.len();
    let columns = Vec::from_iter((0..ENTRIES * rows).map(|place| ((place + place / rows) % rows) as i32));
    let (values, mut out) = (vec![1.0; columns.len()], vec![0.0; rows]);
    multiply(set, Matrix { rows, columns: &columns, values: &values }, x, &mut out, 2);
    out
}

fn main() {
    println!("{:?}", moving_sums(InstructionSet::best(), &[1.0, 2.0, 3.0, 4.0, 5.0, 6.0, 7.0, 8.0, 9.0, 10.0]));
}

#[test]
fn a_band_of_ones_gives_the_sums_of_windows() {
    let squares = Vec::from_iter((0..41).map(|root| (root * root) as f32));
    let expected = Vec::from_iter(squares.repeat(2).windows(ENTRIES).take(41).map(|window| window.iter().sum::<f32>()));
    for set in InstructionSet::available() {
        assert_eq!(moving_sums(set, &squares), expected, "{set}");
    }
}
