//! OpenCL C's geometric functions. Half is computed in float.

use crate::common::unit_or_zero;
use crate::integer::extensions::vector_dots;
use crate::{Apply, Builtin, Chapter, ClType, Limit, Overload};
use kernlib_ir::trace::*;

type Vector<F> = Vec<Val<F>>;

/// A function of vectors, which gives a vector or the one lane of a scalar.
type Formula<F> = fn(&[Vector<F>], &mut Apply) -> Vector<F>;

/// The overloads of one function.
#[derive(Clone, Copy)]
struct Family {
    name: &'static str,
    params: usize,
    widths: &'static [u16],
    gives_vector: bool,
    float: Formula<f32>,
    /// `None` for a function of float alone.
    double: Option<Formula<f64>>,
}

pub(crate) fn builtins() -> Vec<Builtin> {
    let scalar = |name, params, float, double| Family {
        name,
        params,
        widths: &[1, 2, 3, 4],
        gives_vector: false,
        float,
        double,
    };
    let vector = |name, params, float, double| Family { gives_vector: true, ..scalar(name, params, float, double) };
    let dots = scalar("dot", 2, |args, _| vec![dot(&args[0], &args[1])], Some(|args, _| vec![dot(&args[0], &args[1])]));
    let with_integers = move |_: &_| dots.overloads().into_iter().chain(vector_dots().map(|[dot, _]| dot)).collect();
    // The limits in ULP are OpenCL's for four lanes.
    vec![
        dots.builtin("The dot product.", Limit::Native).with_overloads(with_integers),
        Family { widths: &[3, 4], ..vector("cross", 2, cross, Some(cross)) }
            .builtin("The cross product.", Limit::Native),
        scalar("length", 1, length, Some(length))
            .builtin("|p|, without overflow on the way.", Limit::Ulp([2.25, 4.75, 9.5])),
        scalar("distance", 2, length, Some(length))
            .builtin("|p − q|, without overflow on the way.", Limit::Ulp([8.0, 10.5, 13.5])),
        vector("normalize", 1, normalize, Some(normalize))
            .builtin("p/|p|, without overflow on the way.", Limit::Ulp([5.0, 6.0, 8.5])),
        scalar("fast_length", 1, fast_length, None)
            .builtin("|p|, where its square is a normal number.", Limit::Reduced),
        scalar("fast_distance", 2, fast_length, None)
            .builtin("|p − q|, where its square is a normal number.", Limit::Reduced),
        vector("fast_normalize", 1, fast_normalize, None)
            .builtin("p/|p|, where |p|² is a normal number.", Limit::Reduced),
    ]
}

impl Family {
    fn builtin(self, summary: &'static str, limit: Limit) -> Builtin {
        Builtin::new(self.name, summary, limit, []).with_overloads(move |_| self.overloads())
    }

    fn overloads(self) -> Vec<Overload<'static>> {
        let mut all = self.at::<f32, f32>(self.float);
        if let Some(double) = self.double {
            all.extend(self.at::<f64, f64>(double));
            all.extend(self.at::<f16, f32>(self.float));
        }
        all
    }

    fn at<F: Float, Working: Float>(self, formula: Formula<Working>) -> Vec<Overload<'static>> {
        let overload = |&lanes: &u16| {
            let ty = |lanes| ClType::of(F::PRIMITIVE, lanes);
            let result = ty(if self.gives_vector { lanes } else { 1 });
            Overload::composed(self.name, vec![ty(lanes); self.params], result, move |args, apply| {
                let unpack = |arg: &Dyn| arg.lanes().iter().map(|lane| lane.typed::<F>().cast()).collect();
                let result = formula(&args.iter().map(unpack).collect::<Vec<_>>(), apply);
                Dyn::from_lanes(&result.iter().map(|lane| lane.cast::<F>().erase()).collect::<Vec<_>>())
            })
        };
        self.widths.iter().map(overload).collect()
    }
}

fn math<F: Float>(name: &str, x: Val<F>, apply: &mut Apply) -> Val<F> {
    apply(Chapter::Math.definition(name, F::PRIMITIVE), &[x.erase()])[0].typed()
}

fn dot<F: Float>(p: &[Val<F>], q: &[Val<F>]) -> Val<F> {
    (1..p.len()).fold(p[0] * q[0], |sum, index| p[index].mad(q[index], sum))
}

fn scaled<F: Float>(p: &[Val<F>], factor: Val<F>) -> Vector<F> {
    p.iter().map(|&lane| lane * factor).collect()
}

/// Both products are rounded, so that p × p is zero and q × p is −(p × q).
fn cross<F: Float>(args: &[Vector<F>], _: &mut Apply) -> Vector<F> {
    let (p, q) = (&args[0], &args[1]);
    let area = |(i, j): (usize, usize)| p[i] * q[j] - p[j] * q[i];
    [(1, 2), (2, 0), (0, 1)].map(area).into_iter().chain([Val::new(0.0)]).take(p.len()).collect()
}

/// The only vector, or the difference of two.
fn displacement<F: Float>(args: &[Vector<F>]) -> Vector<F> {
    match args {
        [p, q] => p.iter().zip(q).map(|(&p, &q)| p - q).collect(),
        _ => args[0].clone(),
    }
}

/// Whether a sum of squares has neither overflowed nor lost bits to underflow.
fn is_sound<F: Float>(squares: Val<F>) -> Val<bool> {
    squares.at_least(F::MIN_NORMAL * power_of_two(F::FRACTION_BITS + 3)) & squares.is_finite()
}

/// A power of two, and its reciprocal, that makes an unsound sum of `squares` sound.
fn remedy<F: Float>(squares: Val<F>) -> (Val<F>, Val<F>) {
    let gain = power_of_two(F::MAX_EXPONENT * 3 / 4);
    let (up, down) = (Val::new(gain), Val::new(gain.recip()));
    select(squares.below(1.0), (up, down), (down, up))
}

fn length<F: Float>(args: &[Vector<F>], apply: &mut Apply) -> Vector<F> {
    let p = displacement(args);
    if let [only] = p[..] {
        return vec![only.abs()];
    }
    let squares = dot(&p, &p);
    let (squares, undo) = unless_rare(is_sound(squares), (squares, Val::new(1.0)), || {
        let (factor, undo) = remedy(squares);
        let p = scaled(&p, factor);
        (dot(&p, &p), undo)
    });
    vec![math("sqrt", squares, apply) * undo]
}

/// Zeros stay as they are, a NaN spreads to every lane, and infinities count as 1 beside lanes of 0.
fn normalize<F: Float>(args: &[Vector<F>], apply: &mut Apply) -> Vector<F> {
    let p = &args[0];
    if let [only] = p[..] {
        return vec![only.is_nan().select(only, unit_or_zero(only))];
    }
    let squares = dot(p, p);
    unless_rare(is_sound(squares), scaled(p, math("rsqrt", squares, apply)), || {
        let factor = remedy(squares).0;
        let sound = scaled(p, factor);
        let endless = dot(&sound, &sound).is_infinite();
        let direction = |&lane: &Val<F>| endless.select(lane.is_infinite().select::<F>(1.0, 0.0).copysign(lane), lane);
        let sound: Vector<F> = sound.iter().map(direction).collect();
        let sum = dot(&sound, &sound);
        let reciprocal = math("rsqrt", sum.equals(0.0).select(1.0, sum), apply);
        // A small lane beside a large one would lose its bits if it were scaled down first.
        let shrinks = factor.below(1.0) & !endless;
        p.iter()
            .zip(sound)
            .map(|(&lane, sound)| shrinks.select(lane * reciprocal * factor, sound * reciprocal))
            .collect()
    })
}

fn fast_length(args: &[Vector<f32>], apply: &mut Apply) -> Vector<f32> {
    let p = displacement(args);
    vec![math("half_sqrt", dot(&p, &p), apply)]
}

fn fast_normalize(args: &[Vector<f32>], apply: &mut Apply) -> Vector<f32> {
    let squares = dot(&args[0], &args[0]);
    scaled(&args[0], squares.below(f32::MIN_NORMAL).select(1.0, math("half_rsqrt", squares, apply)))
}
