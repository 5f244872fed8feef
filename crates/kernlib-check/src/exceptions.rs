//! Holds the floating-point exceptions of a function to C's annex F.
//!
//! What is due follows from the arguments and the function's own result, whose value a [`Sweep`](crate::Sweep) checks. So a
//! result that may round either way at the edge of overflow must raise it just if it is infinite.

use crate::inputs::Inputs;
use crate::reference::Args;
use crate::{Case, Column, Plan, Result, Subject};
use kernlib_ir::trace::Exception;
use rayon::prelude::*;
use std::fmt;

/// Of a chunk's inputs at which an exception is due, at most so many are tried alone.
const TRIED_ALONE: usize = 1024;

/// What a check of one implementation's exceptions found.
#[derive(Clone, Debug, PartialEq)]
pub struct ExceptionReport {
    /// The function, its type, its level and its place.
    pub title: [String; 4],
    /// How many inputs were tried.
    pub inputs: u64,
    /// The first call that raised something else than was due.
    pub fault: Option<Fault>,
}

/// A call with the wrong exceptions.
#[derive(Clone, Debug, PartialEq)]
pub struct Fault {
    /// The arguments of each element, in words.
    pub elements: Vec<String>,
    /// What it raised.
    pub raised: Vec<Exception>,
    /// What it should have.
    pub due: Option<Exception>,
}

impl ExceptionReport {
    /// Tries `subject` on the inputs of `plan`. There is no report if it runs where no exceptions show.
    pub fn new(case: &Case, subject: &Subject, plan: Plan) -> Result<Option<Self>> {
        let inputs = Inputs::new(case, plan, subject.tree.iter());
        let chunk = |number| {
            let mut args: Vec<Column> = case.definition.params.iter().copied().map(Column::new).collect();
            inputs.fill(number, &mut args);
            Chunk { case, subject, args }
        };
        if chunk(0).raised(&[0])?.is_none() {
            return Ok(None);
        }
        let fault = (0..inputs.chunks()).into_par_iter().find_map_first(|number| chunk(number).fault().transpose());
        let title = [case.name(), case.ty.name(), subject.level, &subject.place].map(String::from);
        Ok(Some(Self { title, inputs: inputs.count(), fault: fault.transpose()? }))
    }
}

/// Some inputs of one implementation.
struct Chunk<'a> {
    case: &'a Case,
    subject: &'a Subject,
    args: Vec<Column>,
}

impl Chunk<'_> {
    fn fault(&self) -> Result<Option<Fault>> {
        let len = self.args[0].len();
        let mut results = self.results(len);
        self.subject.implementation.run(&self.args, &mut results)?;
        let dues: Vec<_> = (0..len).map(|row| self.due(row, results[0].get(row).to_f64())).collect();
        let rows_of = |due| Vec::from_iter((0..len).filter(|&row| dues[row] == Some(due)));

        let quiet = rows_of(None);
        let mut trials = vec![(quiet.clone(), None)];
        for due in Exception::ALL.map(Some) {
            let loud = rows_of(due);
            trials.extend(loud.iter().step_by(loud.len().div_ceil(TRIED_ALONE).max(1)).map(|&row| (vec![row], due)));
            // A lane that raises something sends its neighbours down other paths.
            let mixed = quiet.iter().zip(loud.iter().cycle()).flat_map(|(&quiet, &loud)| [quiet, loud]).collect();
            trials.extend([(mixed, due), (loud, due)]);
        }
        trials
            .iter()
            .filter(|(rows, _)| !rows.is_empty())
            .find_map(|(rows, due)| self.trial(rows, *due).transpose())
            .transpose()
    }

    /// The fault of a call on `rows`, narrowed to the fewest that show it.
    fn trial(&self, rows: &[usize], due: Option<Exception>) -> Result<Option<Fault>> {
        let raised = self.raised(rows)?.unwrap_or_default();
        if raised == due.as_slice() {
            return Ok(None);
        }
        if rows.len() > 2 {
            // Pairs stay together, as a mixed call has one element that raises in each.
            let (first, second) = rows.split_at(rows.len().div_ceil(4) * 2);
            for half in [first, second] {
                if let Some(fault) = self.trial(half, due)? {
                    return Ok(Some(fault));
                }
            }
        }
        let words =
            |&row: &usize| Vec::from_iter(self.args.iter().map(|column| column.get(row).to_string())).join(", ");
        Ok(Some(Fault { elements: rows.iter().map(words).collect(), raised, due }))
    }

    fn raised(&self, rows: &[usize]) -> Result<Option<Vec<Exception>>> {
        let picked = |column: &Column| {
            let mut picked = Column::new(column.ty());
            picked.resize(rows.len());
            rows.iter().enumerate().for_each(|(index, &row)| picked.set(index, column.get(row).bits));
            picked
        };
        let args: Vec<Column> = self.args.iter().map(picked).collect();
        self.subject.implementation.exceptions(&args, &mut self.results(rows.len())).transpose()
    }

    fn results(&self, len: usize) -> Vec<Column> {
        let mut columns: Vec<Column> = self.case.definition.results.iter().copied().map(Column::new).collect();
        columns.iter_mut().for_each(|column| column.resize(len));
        columns
    }

    /// What the element at `row` must raise, unless C leaves that open.
    fn due(&self, row: usize, result: f64) -> Option<Option<Exception>> {
        let (name, quiet_bit) = (self.case.name(), 1 << (self.case.format.fraction_bits() - 1));
        let mut args = [0.0; 4];
        for (arg, number) in args.iter_mut().zip(self.args.iter().map(|column| column.get(row))) {
            *arg = number.to_f64();
            if arg.is_nan() && number.bits & quiet_bit == 0 {
                return None;
            }
        }
        let [x, y, z, _] = args;
        let is_pole = match name {
            _ if self
                .case
                .reference
                .poles
                .is_some_and(|poles| poles.double(Args { format: self.case.format, values: args }) != 0.0) =>
            {
                true
            }
            "pow" | "powr" | "pown" | "rootn" | "tgamma" => x == 0.0,
            "lgamma" | "lgamma_r" => x <= 0.0,
            _ => ["atanh", "log", "log10", "log1p", "log2", "logb", "rsqrt", "tanpi"].contains(&name),
        };
        Some(match name {
            "fma" if z.is_nan() && (x * y).is_nan() => return None,
            "pow" | "powr" if x == 0.0 && y == f64::NEG_INFINITY => return None,
            "mad" => return None,
            "ilogb" => (x == 0.0 || !x.is_finite()).then_some(Exception::Invalid),
            "nextafter" => (x.is_finite() && result.is_infinite()).then_some(Exception::Overflow),
            "nan" => None,
            _ if result.is_nan() => args.iter().all(|arg| !arg.is_nan()).then_some(Exception::Invalid),
            _ if result.is_finite() || args.iter().any(|arg| !arg.is_finite()) => None,
            _ => Some(if is_pole { Exception::DivideByZero } else { Exception::Overflow }),
        })
    }
}

impl fmt::Display for ExceptionReport {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        /// A fault that needs more elements is shown by its first few.
        const SHOWN: usize = 8;

        let [function, ty, level, on] = &self.title;
        let verdict = if self.fault.is_some() { "FAIL" } else { "ok" };
        write!(f, "{verdict:4} {function:12} {ty:6} {level:7} exceptions  ({} inputs on {on})", self.inputs)?;
        let Some(Fault { elements, raised, due }) = &self.fault else { return Ok(()) };
        let calls =
            Vec::from_iter(elements.iter().take(SHOWN).map(|args| format!("{function}({args})"))).join(" beside ");
        let more = if elements.len() > SHOWN { " and more" } else { "" };
        write!(f, "\n       {calls}{more} raised {}, expected {}", in_words(raised), in_words(due.as_slice()))
    }
}

fn in_words(exceptions: &[Exception]) -> String {
    let name = |exception: &Exception| match exception {
        Exception::Invalid => "invalid",
        Exception::DivideByZero => "divide-by-zero",
        Exception::Overflow => "overflow",
    };
    if exceptions.is_empty() { "nothing".into() } else { Vec::from_iter(exceptions.iter().map(name)).join(" and ") }
}
