//! The arguments that a function is tried on, in chunks that can be made in any order and on any machine.

mod landmarks;
mod random;

use crate::reference::Family;
use crate::{Case, Column, Number, Plan, float};
use kernlib_ir::{Format, Primitive, Tree};
use random::Sampler;

/// The bits of one call's arguments.
type Row = [u64; 4];

/// Orders of a special function. The time of every implementation, the references too, grows with them.
const ORDERS: [f64; 10] = [0.0, 1.0, -1.0, 2.0, -2.0, 3.0, -3.0, 8.0, 33.0, 128.0];

/// The inputs of one function.
pub struct Inputs<'a> {
    case: &'a Case,
    chunk_len: u64,
    source: Source,
}

enum Source {
    /// Every bit pattern.
    All,
    /// The special inputs, and then random ones.
    Sample { edges: Vec<Row>, landmarks: Vec<f64>, plan: Plan },
}

impl<'a> Inputs<'a> {
    /// The inputs of `plan`. Among the special ones are the neighbours of the points where `trees` branch.
    pub fn new(case: &'a Case, plan: Plan, trees: impl Iterator<Item = &'a Tree>) -> Self {
        let (format, params) = (case.format, &case.definition.params);
        if params.len() == 1 && (format == Format::Half || plan.exhaustive && format == Format::Single) {
            // No chunk spans two binades.
            return Self { case, chunk_len: 1 << format.fraction_bits().min(19), source: Source::All };
        }
        let mut marks = landmarks::specials(format);
        marks.extend(trees.flat_map(landmarks::branch_points));
        if params.len() == 1 {
            marks.extend(landmarks::range_ends(case));
        }
        let landmarks = both_signs(format, marks);
        let edges = match params[..] {
            [ty] if ty.format().is_none() => (0..64).flat_map(|bit| [[1 << bit; 4], [(1 << bit) - 1; 4]]).collect(),
            [_] => unary_edges(case, &landmarks),
            _ => combined_edges(case, &landmarks),
        };
        let chunk_len = (plan.samples / 256).next_power_of_two().clamp(1 << 10, 1 << 17);
        Self { case, chunk_len, source: Source::Sample { edges, landmarks, plan } }
    }

    /// How many inputs there are.
    pub fn count(&self) -> u64 {
        match &self.source {
            Source::All => 1 << self.case.format.bits(),
            Source::Sample { edges, plan, .. } => plan.samples.saturating_add(edges.len() as u64),
        }
    }

    /// Whether they are all that there can be.
    pub fn is_exhaustive(&self) -> bool {
        matches!(self.source, Source::All)
    }

    /// How many chunks they come in.
    pub fn chunks(&self) -> u64 {
        self.count().div_ceil(self.chunk_len)
    }

    /// Puts the arguments of `chunk` in `columns`, one for each parameter.
    pub fn fill(&self, chunk: u64, columns: &mut [Column]) {
        let start = chunk * self.chunk_len;
        let len = self.chunk_len.min(self.count() - start) as usize;
        columns.iter_mut().for_each(|column| column.resize(len));
        let Source::Sample { edges, landmarks, plan } = &self.source else {
            // An odd factor permutes the chunks. Large errors then show early, and speed up the screening.
            let first = (start * ((self.chunks() * 618 / 1000) | 1)) as u32;
            return match self.case.format {
                Format::Half => count_up(first, columns[0].view_mut(), |bits| bits as u16),
                _ => count_up(first, columns[0].view_mut(), |bits| bits),
            };
        };
        let seed = fastrand::Rng::with_seed(plan.seed).u64(..) ^ chunk;
        let mut sampler = Sampler::new(self.case, landmarks, fastrand::Rng::with_seed(seed).u64(..));
        for index in 0..len {
            let row = edges.get(start as usize + index).copied().unwrap_or_else(|| sampler.draw());
            columns.iter_mut().zip(row).for_each(|(column, bits)| column.set(index, bits));
        }
    }
}

fn count_up<T>(first: u32, patterns: &mut [T], narrow: impl Fn(u32) -> T) {
    for (offset, pattern) in patterns.iter_mut().enumerate() {
        *pattern = narrow(first.wrapping_add(offset as u32));
    }
}

/// The numbers of `format` nearest to `values` and to their negatives, in rising order.
fn both_signs(format: Format, values: impl IntoIterator<Item = f64>) -> Vec<f64> {
    let mut all: Vec<f64> = values.into_iter().map(|x| float::nearest(format, x)).flat_map(|x| [x, -x]).collect();
    all.sort_unstable_by(f64::total_cmp);
    all.dedup_by_key(|x| x.to_bits());
    all
}

/// The bits of `points`, and of the `reach` numbers on either side of each.
fn neighbours(format: Format, points: &[f64], reach: i64) -> impl Iterator<Item = u64> {
    points.iter().flat_map(move |&x| (-reach..=reach).map(move |steps| format.encode(float::step(format, x, steps))))
}

/// A quiet, a negative and a signalling NaN, and one with every bit of its payload.
fn nans(format: Format) -> [u64; 4] {
    let (infinity, sign) = (format.encode(f64::INFINITY), 1 << (format.bits() - 1));
    let quiet = infinity | 1 << (format.fraction_bits() - 1);
    [quiet, quiet | sign, infinity + 1, sign - 1]
}

fn unary_edges(case: &Case, landmarks: &[f64]) -> Vec<Row> {
    let format = case.format;
    let many = both_signs(format, landmarks::grid(format).chain(landmarks::quarter_turns(case)));
    let bits = neighbours(format, landmarks, 8).chain(neighbours(format, &many, 1)).chain(nans(format));
    distinct(bits.map(|x| [x, 0, 0, 0]).collect())
}

/// Every combination of special values, and each landmark's neighbours beside the most special.
fn combined_edges(case: &Case, landmarks: &[f64]) -> Vec<Row> {
    let (format, params) = (case.format, &case.definition.params);
    let specials = |ty: Primitive, count: usize| -> Vec<u64> {
        if ty.format().is_none() && case.reference.family == Family::Special {
            return ORDERS.into_iter().map(|n| Number::nearest(ty, n).bits).collect();
        }
        if ty.format().is_none() {
            return special_integers(format).map(|n| Number::nearest(ty, n).bits).collect();
        }
        let floats = both_signs(format, landmarks::specials(format).into_iter().take(count));
        neighbours(format, &floats, 0).chain(nans(format)).collect()
    };
    let (most, few) = match params.len() {
        2 => (usize::MAX, 10),
        3 => (12, 2),
        _ => (5, 0),
    };
    let mut rows = product(params.iter().map(|&ty| specials(ty, most)));
    for position in (0..params.len()).filter(|&position| params[position].format().is_some()) {
        rows.extend(product(params.iter().enumerate().map(|(index, &ty)| match few {
            _ if index == position => neighbours(format, landmarks, 1).collect(),
            0 => vec![0, format.encode(1.0)],
            _ => specials(ty, few),
        })));
    }
    if params[0] == Primitive::Int {
        // The Bessel functions start to wave where x passes the order.
        let at_order = |n: f64| {
            neighbours(format, &[n], 1).map(|x| [Number::nearest(params[0], n).bits, x, 0, 0]).collect::<Vec<_>>()
        };
        rows.extend(ORDERS.into_iter().flat_map(at_order));
    }
    distinct(rows)
}

/// Small integers, those that span the range of exponents, and those that a float or a sum cannot hold.
fn special_integers(format: Format) -> impl Iterator<Item = f64> {
    let (range, precision) = (format.max_exponent(), format.fraction_bits() as i32 + 1);
    let spans = [precision, range, range + precision - 1, 2 * range, 2 * range + precision - 1, 1 << 24, i32::MAX - 1];
    let magnitudes = (0..=5).chain(spans.into_iter().flat_map(|n| n - 1..=n + 1));
    magnitudes.flat_map(|n| [n, -n]).chain([i32::MIN]).map(f64::from)
}

fn product(choices: impl Iterator<Item = Vec<u64>>) -> Vec<Row> {
    choices.enumerate().fold(vec![Row::default()], |rows, (position, choice)| {
        let with = |mut row: Row, bits| {
            row[position] = bits;
            row
        };
        rows.iter().flat_map(|&row| choice.iter().map(move |&bits| with(row, bits))).collect()
    })
}

fn distinct(mut rows: Vec<Row>) -> Vec<Row> {
    rows.sort_unstable();
    rows.dedup();
    rows
}
