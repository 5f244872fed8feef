//! What a sweep found out about one implementation.

use crate::{Error, Result, Shard};
use kernlib_builtins::Bound;
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;
use std::fmt;

/// What a sweep found out about one implementation of a function.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Report {
    /// What was measured, and how.
    #[serde(flatten)]
    pub setup: Setup,
    /// The parts of the sweep that this covers.
    pub shards: Vec<Shard>,
    /// What they found.
    #[serde(flatten)]
    pub tally: Tally,
}

/// What was measured, and how. All parts of a sweep have the same.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Setup {
    /// The function's name.
    pub function: String,
    /// The type's name.
    #[serde(rename = "type")]
    pub ty: String,
    /// The level of accuracy, or `opencl` for OpenCL's limit.
    pub level: String,
    /// Where the function ran.
    pub on: String,
    /// The largest error allowed, in ULP. Zero demands the correctly rounded result, and `None` nothing.
    pub bound: Option<f64>,
    /// Whether subnormals may be flushed.
    pub flushes: bool,
    /// Whether errors are from the true value. If not, they are from the correctly rounded one, and so ±½ ULP.
    pub resolved: bool,
    /// The seed of the random inputs, or `None` if the inputs are all that there can be.
    pub seed: Option<u64>,
    /// How many inputs the whole sweep has.
    pub planned: u64,
}

/// The errors over some inputs.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Tally {
    /// How many inputs were tried.
    pub inputs: u64,
    /// How many results broke the bound or were wrong.
    pub violations: u64,
    /// The largest error in ULP, which is that of `worst`.
    pub max_ulp: f64,
    /// The result with the largest error, unless none had any.
    pub worst: Option<Finding>,
    /// A result with a wrong sign, NaN, special case or integer, which no figure in ULP describes.
    pub wrong: Option<Finding>,
    /// The largest error in each stretch of the first argument, if that was asked for.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub envelope: BTreeMap<Stretch, f64>,
}

/// A call and its result, as C hex floats and decimal integers.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Finding {
    /// The arguments.
    pub input: Vec<String>,
    /// Which of the function's results this is, from 0.
    pub result: usize,
    /// What came out.
    pub got: String,
    /// The correctly rounded result.
    pub expected: String,
}

/// A quarter of a binade, as the top bits of its floats. Doubles beyond float's range fall in the outermost.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(into = "String", try_from = "String")]
pub struct Stretch(u32);

impl Stretch {
    const LOW_BITS: u32 = 21;

    /// The stretch that holds x.
    pub fn of(x: f64) -> Self {
        Self(((x.abs() as f32).min(f32::MAX).copysign(x.signum() as f32)).to_bits() >> Self::LOW_BITS)
    }

    /// Its end nearer to zero.
    pub fn start(self) -> f32 {
        f32::from_bits(self.0 << Self::LOW_BITS)
    }
}

impl From<Stretch> for String {
    fn from(stretch: Stretch) -> Self {
        format!("{:e}", stretch.start())
    }
}

impl TryFrom<String> for Stretch {
    type Error = std::num::ParseFloatError;

    fn try_from(text: String) -> Result<Self, Self::Error> {
        text.parse().map(Self::of)
    }
}

/// [`Setup::bound`] for `bound`.
pub(crate) fn in_ulp(bound: Bound) -> Option<f64> {
    match bound {
        Bound::Exact => Some(0.0),
        Bound::Ulp(ulp) => Some(ulp),
        Bound::None => None,
    }
}

impl Tally {
    /// Adds the findings on other inputs. The order of adding makes no difference.
    pub(crate) fn add(&mut self, other: Self) {
        self.inputs = self.inputs.saturating_add(other.inputs);
        self.violations = self.violations.saturating_add(other.violations);
        if other.max_ulp > self.max_ulp || (other.max_ulp == self.max_ulp && other.worst < self.worst) {
            (self.max_ulp, self.worst) = (other.max_ulp, other.worst);
        }
        self.wrong = self.wrong.take().into_iter().chain(other.wrong).min();
        other.envelope.into_iter().for_each(|(stretch, error)| self.raise(stretch, error));
    }

    pub(crate) fn raise(&mut self, stretch: Stretch, error: f64) {
        let known = self.envelope.entry(stretch).or_default();
        *known = known.max(error);
    }
}

impl Report {
    /// Whether no result broke the bound.
    pub fn holds(&self) -> bool {
        self.tally.violations == 0
    }

    /// Whether it covers the whole sweep.
    pub fn is_whole(&self) -> bool {
        self.tally.inputs == self.setup.planned
    }

    /// Joins the reports on parts of the same sweeps, in the order in which each sweep first appears.
    pub fn merge(parts: impl IntoIterator<Item = Self>) -> Result<Vec<Self>> {
        let mut merged: Vec<Self> = Vec::new();
        for part in parts {
            let Some(whole) = merged.iter_mut().find(|whole| whole.setup.title() == part.setup.title()) else {
                merged.push(part);
                continue;
            };
            let clash = |test: fn(&Shard, &Shard) -> bool| {
                whole.shards.iter().any(|known| part.shards.iter().any(|new| test(known, new)))
            };
            let refusal = match () {
                () if whole.setup != part.setup => Some("they come from checks with different options"),
                () if clash(|known, new| known.of != new.of) => {
                    Some("they were split into different numbers of shards")
                }
                () if clash(|known, new| known == new) => Some("a shard is there twice"),
                () => None,
            };
            if let Some(reason) = refusal {
                return Err(Error::Merge { subject: part.setup.title().join(" "), reason });
            }
            whole.shards.extend(part.shards);
            whole.shards.sort();
            whole.tally.add(part.tally);
        }
        Ok(merged)
    }

    /// The largest error as text. It is rounded up, so that it never looks within a bound that it broke.
    pub fn error_text(&self) -> String {
        match self.tally.max_ulp {
            0.0 => "0".into(),
            error if error >= 1e6 => format!("{error:.2e}"),
            error if !self.setup.resolved => format!("{error}±0.5"),
            error => format!("{:.3}", (error * 1000.0).ceil() / 1000.0),
        }
    }
}

impl Setup {
    /// The function, type, level and place.
    pub fn title(&self) -> [&str; 4] {
        [&self.function, &self.ty, &self.level, &self.on]
    }

    /// The bound as text.
    pub fn bound_text(&self) -> String {
        match self.bound {
            None => "none".into(),
            Some(0.0) => "exact".into(),
            Some(ulp) => ulp.to_string(),
        }
    }
}

/// A line with the verdict, and for a failure a line on each bad result.
impl fmt::Display for Report {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { setup, tally, .. } = self;
        let [function, ty, level, on] = setup.title();
        let verdict = match (self.holds(), setup.bound) {
            (false, _) => "FAIL",
            (true, None) => "-",
            (true, Some(_)) => "ok",
        };
        let (error, bound) = (self.error_text(), setup.bound_text());
        write!(f, "{verdict:4} {function:12} {ty:6} {level:7} {error:>8} ULP  bound {bound:5}")?;
        if let Some(worst) = &tally.worst {
            write!(f, " at {}", worst.input.join(" "))?;
        }
        let all = if setup.seed.is_none() && self.is_whole() { "all " } else { "" };
        let of = if self.is_whole() { String::new() } else { format!(" of {}", setup.planned) };
        write!(f, "  ({all}{}{of} inputs on {on})", tally.inputs)?;
        if self.holds() {
            return Ok(());
        }
        let worst = tally.worst.as_ref().filter(|_| setup.bound.is_some_and(|bound| tally.max_ulp > bound));
        for Finding { input, result, got, expected } in worst.into_iter().chain(&tally.wrong) {
            let which = if *result > 0 { " as its second result" } else { "" };
            write!(f, "\n       {function}({}) gave {got}{which}, expected {expected}", input.join(", "))?;
        }
        write!(f, "\n       bad results: {}", tally.violations)
    }
}
