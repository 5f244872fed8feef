//! The arguments at which a function, or an implementation of it, changes its ways.

use crate::reference::{Args, Family};
use crate::{Case, float};
use kernlib_ir::{Binary, Format, Inst, Node, Op, Region, Scalar, Tree};
use std::f64::consts::{E, FRAC_PI_2, PI};

/// The magnitudes that the standards name or that implementations tend to treat apart, the most telling first.
pub fn specials(format: Format) -> Vec<f64> {
    let step = |x, steps| float::step(format, x, steps);
    let (min_normal, all_integers) = (float::min_normal(format), float::scale(1.0, format.fraction_bits() as i32));
    let extremes = [0.0, 1.0, f64::INFINITY, step(f64::INFINITY, -1), min_normal, step(min_normal, -1), step(0.0, 1)];
    let small =
        [0.5, 2.0, 3.0, step(1.0, -1), step(1.0, 1), PI, 1.5, 2.5, 0.25, 0.75, 4.0, 10.0, 0.1, E, step(0.5, -1)];
    let last_odd = [step(all_integers, -1), all_integers, all_integers + 1.0, step(2.0 * all_integers, -1)];
    let large = [2.0 * all_integers, 2f64.powi(31), 2f64.powi(32), 2f64.powi(63), 2f64.powi(64)];
    let squares_leave_range = [min_normal.sqrt(), 2.0 / min_normal.sqrt(), step(0.0, 3)];
    [&extremes[..], &small, &last_odd, &large, &squares_leave_range].concat()
}

/// Every power of two, and the integers and half-integers as far as any function stays in range.
pub fn grid(format: Format) -> impl Iterator<Item = f64> {
    let least = float::min_exponent(format) - format.fraction_bits() as i32;
    let powers = (least..=format.max_exponent() + 1).map(|exponent| float::scale(1.0, exponent));
    powers.chain((0..400).map(|halves| f64::from(halves) / 2.0))
}

/// The arguments of a one-argument function where its result changes sign, underflows, overflows or saturates.
pub fn range_ends(case: &Case) -> Vec<f64> {
    let format = case.format;
    let kind = |x: f64| {
        let y = float::nearest(format, (case.reference.results[0].double)(Args::unary(format, x)));
        (y.is_nan(), y.is_infinite(), y == 0.0, float::is_subnormal(format, y), y > 0.0, [1.0, 2.0].contains(&y.abs()))
    };
    let mut posts: Vec<u64> = grid(format).map(|x| format.encode(x)).collect();
    posts.sort_unstable();
    posts.dedup();
    let mut ends = Vec::new();
    for sign in [1.0, -1.0] {
        let at = |bits: u64| sign * format.decode(bits);
        for pair in posts.windows(2) {
            // A function that waves has no end of changes, and a few will do.
            let (mut low, mut changes) = (pair[0], 0);
            while changes < 4 && kind(at(low)) != kind(at(pair[1])) {
                let (start, mut high) = (kind(at(low)), pair[1]);
                while high - low > 1 {
                    let middle = low.midpoint(high);
                    *if kind(at(middle)) == start { &mut low } else { &mut high } = middle;
                }
                ends.push(at(high));
                (low, changes) = (high, changes + 1);
            }
        }
    }
    ends
}

/// For a function of an angle: the first multiples of π/4, and in each binade the number nearest to one of π/2.
pub fn quarter_turns(case: &Case) -> Vec<f64> {
    if case.reference.family != Family::Angle {
        return Vec::new();
    }
    let precision = case.format.fraction_bits() as i32 + 1;
    let hardest =
        (2..=case.format.max_exponent() + 1).map(|binade| nearest_to_quarter_turn(binade - precision, precision));
    (1..=512).map(|eighths| f64::from(eighths) * FRAC_PI_2 / 2.0).chain(hardest).collect()
}

/// The m·2^unit, for m below 2^precision, that is nearest to a multiple of π/2. Such an m is a denominator in the
/// continued fraction of 2^unit / (π/2), which Euclid's algorithm yields.
fn nearest_to_quarter_turn(unit: i32, precision: i32) -> f64 {
    let rest = |m: f64| {
        let tangent = core_math::tan(float::scale(m, unit)).abs();
        tangent.min(tangent.recip()).atan()
    };
    let (mut previous, mut current) = ((0.0, FRAC_PI_2), (1.0, rest(1.0)));
    loop {
        let next = previous.0 + (previous.1 / current.1).floor().max(1.0) * current.0;
        if next >= float::scale(1.0, precision) {
            return float::scale(current.0, unit);
        }
        (previous, current) = (current, (next, rest(next)));
    }
}

/// The magnitudes that the constants of `tree`'s comparisons may stand for: as floats, bit patterns, upper words or
/// exponent fields.
pub fn branch_points(tree: &Tree) -> Vec<f64> {
    let mut insts = Vec::new();
    collect(&tree.body, &mut insts);
    let constant = |inst: &Inst| inst.args.iter().find_map(|&arg| tree.values.bits(arg));
    let mut points = Vec::new();
    for inst in &insts {
        use Binary::*;
        let decides = matches!(inst.op, Op::Compare(_) | Op::Binary(FMin | FMax | SMin | SMax | UMin | UMax));
        let Some(limit) = constant(inst).filter(|_| decides) else { continue };
        match tree.values.ty(inst.args[0]).scalar() {
            Some(Scalar::Float(format)) => points.push(format.decode(limit)),
            Some(Scalar::Int(width)) => {
                // A range is tested as `bits - start < length`.
                let sources = insts.iter().filter(|source| source.results.iter().any(|made| inst.args.contains(made)));
                let offsets = sources.filter(|source| matches!(source.op, Op::Binary(Add | Sub)));
                let starts =
                    offsets.filter_map(|source| constant(source)).flat_map(|start| [start, start.wrapping_neg()]);
                let patterns = starts.flat_map(|start| [start, start.wrapping_add(limit)]).chain([limit]);
                points.extend(patterns.flat_map(|bits| readings(bits, width)));
            }
            _ => {}
        }
    }
    points.into_iter().filter(|point| point.is_finite()).map(f64::abs).collect()
}

fn readings(bits: u64, width: u16) -> Vec<f64> {
    let (single, double) = (|bits| Format::Single.decode(bits), f64::from_bits);
    let word = bits & u64::from(u32::MAX);
    match width {
        _ if bits < 2048 => vec![single(bits << 23), double(bits << 52), bits as f64],
        64 => vec![double(bits), double(bits >> 1)],
        _ => vec![single(word), single(word >> 1), double(word << 32), double((word + 1) << 32), double(word << 31)],
    }
}

fn collect<'a>(region: &'a Region, insts: &mut Vec<&'a Inst>) {
    for node in &region.nodes {
        match node {
            Node::Inst(inst) => insts.push(inst),
            Node::If { arms, .. } => arms.iter().for_each(|arm| collect(arm, insts)),
            Node::Loop { test, step, .. } => [test, step].into_iter().for_each(|part| collect(part, insts)),
        }
    }
}
