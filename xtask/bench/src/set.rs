//! The functions that are raced, and their arguments.

use kernlib_ir::{Format, Primitive};
use std::fmt;
use std::ops::Range;

/// A function, with the ordinary range of each argument.
pub struct Function {
    pub name: &'static str,
    pub ranges: &'static [Range<f64>],
    pub domain: Domain,
}

/// What else its first argument may be.
#[derive(Clone, Copy, PartialEq)]
pub enum Domain {
    /// Any number.
    Real,
    Positive,
    UpToOne,
    FromOne,
    Angle,
    /// A power of this base, or something that grows like one.
    Exponent(f64),
    /// Of either sign, up to this magnitude.
    Within(f64),
    /// Nothing else: OpenCL leaves the function's range to the device.
    Ordinary,
}

/// What the first argument is in one round of a race. The others keep to their ordinary ranges.
#[derive(Clone, Copy, PartialEq)]
pub enum Spread {
    Ordinary,
    Wide,
    /// Near `value` in `percent` of the lanes, and otherwise ordinary.
    Special {
        name: &'static str,
        value: f64,
        percent: usize,
    },
}

impl Spread {
    pub fn is_special(self) -> bool {
        matches!(self, Self::Special { .. })
    }
}

impl fmt::Display for Spread {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Ordinary => f.write_str("ordinary"),
            Self::Wide => f.write_str("wide"),
            Self::Special { name, percent, .. } => write!(f, "{percent}% {name}"),
        }
    }
}

use Domain::*;
use std::f64::consts::E;

const ANGLES: Range<f64> = -100.0..100.0;
const POSITIVE: Range<f64> = 0.01..1000.0;
const UNIT: Range<f64> = -1.0..1.0;
const MODERATE: Range<f64> = -10.0..10.0;
const LARGE: Range<f64> = -1000.0..1000.0;
const EXPONENTS: Range<f64> = -50.0..50.0;
const BASES: Range<f64> = 0.01..100.0;
const DIVISORS: Range<f64> = 1.0..10.0;

const fn function(name: &'static str, ranges: &'static [Range<f64>], domain: Domain) -> Function {
    Function { name, ranges, domain }
}

/// The common functions.
#[allow(clippy::single_range_in_vec_init, reason = "a function of one argument has one range")]
static FUNCTIONS: [Function; 24] = [
    function("exp", &[EXPONENTS], Exponent(E)),
    function("exp2", &[EXPONENTS], Exponent(2.0)),
    function("exp10", &[-20.0..20.0], Exponent(10.0)),
    function("expm1", &[MODERATE], Exponent(E)),
    function("log", &[POSITIVE], Positive),
    function("log2", &[POSITIVE], Positive),
    function("log10", &[POSITIVE], Positive),
    function("log1p", &[-0.9..10.0], Positive),
    function("sin", &[ANGLES], Angle),
    function("cos", &[ANGLES], Angle),
    function("tan", &[ANGLES], Angle),
    function("sinpi", &[ANGLES], Within(1e5)),
    function("asin", &[UNIT], UpToOne),
    function("acos", &[UNIT], UpToOne),
    function("atan", &[MODERATE], Real),
    function("atan2", &[MODERATE, MODERATE], Real),
    function("sinh", &[MODERATE], Exponent(E)),
    function("cosh", &[MODERATE], Exponent(E)),
    function("tanh", &[-5.0..5.0], Real),
    function("pow", &[BASES, MODERATE], Positive),
    function("cbrt", &[LARGE], Real),
    function("erf", &[-4.0..4.0], Real),
    function("erfc", &[-4.0..9.0], Within(30.0)),
    function("fmod", &[LARGE, DIVISORS], Within(1e9)),
];

/// The rest of the catalogue's math, but for the forms of those above that have `native_` or `half_` before the name.
#[allow(clippy::single_range_in_vec_init, reason = "as above")]
static OTHERS: [Function; 44] = [
    function("acosh", &[1.0..100.0], FromOne),
    function("acospi", &[UNIT], UpToOne),
    function("asinh", &[MODERATE], Real),
    function("asinpi", &[UNIT], UpToOne),
    function("atan2pi", &[MODERATE, MODERATE], Real),
    function("atanh", &[UNIT], UpToOne),
    function("atanpi", &[MODERATE], Real),
    function("ceil", &[LARGE], Real),
    function("copysign", &[LARGE, LARGE], Real),
    function("cospi", &[ANGLES], Within(1e5)),
    function("divide", &[LARGE, DIVISORS], Ordinary),
    function("fabs", &[LARGE], Real),
    function("fdim", &[LARGE, LARGE], Real),
    function("floor", &[LARGE], Real),
    function("fma", &[LARGE, LARGE, LARGE], Real),
    function("fmax", &[LARGE, LARGE], Real),
    function("fmin", &[LARGE, LARGE], Real),
    function("fract", &[LARGE], Real),
    function("frexp", &[LARGE], Real),
    function("hypot", &[LARGE, LARGE], Real),
    function("ilogb", &[LARGE], Real),
    function("ldexp", &[LARGE, MODERATE], Real),
    function("lgamma", &[BASES], Positive),
    function("lgamma_r", &[BASES], Positive),
    function("logb", &[LARGE], Real),
    function("mad", &[LARGE, LARGE, LARGE], Real),
    function("maxmag", &[LARGE, LARGE], Real),
    function("minmag", &[LARGE, LARGE], Real),
    function("modf", &[LARGE], Real),
    function("nextafter", &[LARGE, LARGE], Real),
    function("pown", &[BASES, MODERATE], Positive),
    function("powr", &[BASES, MODERATE], Positive),
    function("recip", &[POSITIVE], Ordinary),
    function("remainder", &[LARGE, DIVISORS], Within(1e9)),
    function("remquo", &[LARGE, DIVISORS], Within(1e9)),
    function("rint", &[LARGE], Real),
    function("rootn", &[POSITIVE, 2.0..10.0], Positive),
    function("round", &[LARGE], Real),
    function("rsqrt", &[POSITIVE], Positive),
    function("sincos", &[ANGLES], Angle),
    function("sqrt", &[POSITIVE], Positive),
    function("tanpi", &[ANGLES], Within(1e3)),
    function("tgamma", &[0.01..30.0], Within(30.0)),
    function("trunc", &[LARGE], Real),
];

impl Function {
    /// The catalogue's function called `name`, unless it has no arguments that a race could vary.
    pub fn named(name: &'static str) -> Option<Self> {
        if let Some(special) = kernlib_builtins::find(name).ok().and_then(|builtin| builtin.special()) {
            let domain = if special.ranges[0].start < -1.0 { Real } else { Ordinary };
            return Some(Self { name, ranges: &special.ranges, domain });
        }
        let full_name = name.trim_start_matches("native_").trim_start_matches("half_");
        let found = FUNCTIONS.iter().chain(&OTHERS).find(|function| function.name == full_name)?;
        Some(Self { name, ranges: found.ranges, domain: if name == full_name { found.domain } else { Ordinary } })
    }

    pub fn is_common(&self) -> bool {
        FUNCTIONS.iter().any(|common| common.name == self.name)
    }

    /// `count` first arguments from all over its domain.
    pub fn wide(&self, format: Format, count: usize) -> Option<Vec<f64>> {
        let magnitudes = |exponents| uniform(exponents, count, 7).map(|exponent| 10_f64.powf(exponent));
        let signed = |exponents| magnitudes(exponents).zip(uniform(UNIT, count, 8)).map(|(x, sign)| x.copysign(sign));
        let within = |limit: f64| uniform(-limit..limit, count, 7).collect();
        Some(match self.domain {
            Real => signed(-30.0..30.0).collect(),
            Positive => magnitudes(-30.0..30.0).collect(),
            UpToOne => signed(-30.0..-0.01).collect(),
            FromOne => magnitudes(0.0..30.0).collect(),
            Angle => within(if format == Format::Double { 1e9 } else { 1e5 }),
            Exponent(base) => within(f64::from(format.max_exponent() - 10) / base.log2()),
            Within(limit) => within(limit),
            Ordinary => return None,
        })
    }

    /// The unfriendly first arguments that real data may hold, each with its name.
    pub fn specials(&self, format: Format) -> Vec<(&'static str, f64)> {
        let least_normal = f64::from(1 - format.max_exponent()).exp2();
        let mut all = vec![("NaN", f64::NAN), ("∞", f64::INFINITY), ("−∞", f64::NEG_INFINITY), ("zero", 0.0)];
        all.push(("subnormal", least_normal / 3.0));
        match self.domain {
            Ordinary => all.clear(),
            Angle => all.extend([("1e5", 1e5), ("1e9", 1e9), ("1e20", 1e20)]),
            Exponent(base) => all.push(("underflow", 2.0 * least_normal.log(base))),
            _ if self.ranges[0].start > -1.0 => all.push(("negative", -2.3)),
            _ => {}
        }
        all
    }

    /// Its ordinary range, its wide one, and each special argument in a few lanes and in half of them.
    pub fn spreads(&self, format: Format) -> Vec<Spread> {
        let special = |(name, value)| [1, 50].map(|percent| Spread::Special { name, value, percent });
        let ranges = [Spread::Ordinary].into_iter().chain((self.domain != Ordinary).then_some(Spread::Wide));
        ranges.chain(self.specials(format).into_iter().flat_map(special)).collect()
    }

    /// `count` values of each argument.
    pub fn arguments(&self, spread: Spread, format: Format, count: usize) -> Vec<Vec<f64>> {
        let ordinary = |(range, seed): (&Range<f64>, _)| uniform(range.clone(), count, seed).collect();
        let mut arguments: Vec<Vec<f64>> = self.ranges.iter().zip(1..).map(ordinary).collect();
        match spread {
            Spread::Ordinary => {}
            Spread::Wide => arguments[0] = self.wide(format, count).unwrap_or_else(|| arguments[0].clone()),
            Spread::Special { value, percent, .. } => {
                let mut lanes = Vec::from_iter(0..count);
                fastrand::Rng::with_seed(9).shuffle(&mut lanes);
                // Equal arguments would let the processor foresee every branch of a scalar path.
                for (&lane, factor) in lanes.iter().zip(uniform(1.0..1.01, count * percent / 100, 10)) {
                    arguments[0][lane] = value * factor;
                    // Programs raise negative numbers to whole powers.
                    if self.name == "pow" && value < 0.0 {
                        arguments[1][lane] = arguments[1][lane].round();
                    }
                }
            }
        }
        arguments
    }
}

/// `count` numbers spread evenly and at random over `range`, the same for the same `seed`.
pub fn uniform(range: Range<f64>, count: usize, seed: u64) -> impl Iterator<Item = f64> {
    let mut random = fastrand::Rng::with_seed(seed);
    (0..count).map(move |_| range.start + (range.end - range.start) * random.f64())
}

/// `numbers` as an array of floats, doubles or ints.
pub fn encode(ty: Primitive, numbers: impl IntoIterator<Item = f64>) -> Vec<u8> {
    let numbers = numbers.into_iter();
    match ty {
        Primitive::Double => numbers.flat_map(f64::to_ne_bytes).collect(),
        Primitive::Float => numbers.flat_map(|number| (number as f32).to_ne_bytes()).collect(),
        _ => numbers.flat_map(|number| (number as i32).to_ne_bytes()).collect(),
    }
}

/// The numbers in an array of floats or doubles.
pub fn decode(format: Format, bytes: &[u8]) -> Vec<f64> {
    let number = |bytes| match format {
        Format::Double => bytemuck::pod_read_unaligned(bytes),
        _ => bytemuck::pod_read_unaligned::<f32>(bytes).into(),
    };
    bytes.chunks_exact(format.bits() as usize / 8).map(number).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn one_kind_of_special_argument_fills_its_share_of_the_lanes() {
        let exp = Function::named("exp").unwrap();
        let masked = |spread| {
            let arguments = exp.arguments(spread, Format::Double, 1000);
            let count = arguments[0].iter().filter(|&&x| x == f64::NEG_INFINITY).count();
            (count > 0).then(|| (spread.to_string(), count))
        };
        let found: Vec<_> = exp.spreads(Format::Double).into_iter().filter_map(masked).collect();
        assert_eq!(found, [("1% −∞".to_owned(), 10), ("50% −∞".to_owned(), 500)]);
    }
}
