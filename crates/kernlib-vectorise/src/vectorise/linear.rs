//! The lanes of linear values. Most are addresses, whose lanes only the rare path of an access needs. So they are
//! computed where they are asked for, and cost the common path neither instructions nor registers.

use super::Kernel;
use super::lanes::{Lanes, widened};
use kernlib_ir::{Binary, Build, Cast, Flags, Inst, Op, Value};

/// The most instructions that are put off for one value.
const MAX_DEFERRED: usize = 24;

/// How to get all lanes of a linear value.
#[derive(Clone, Copy, PartialEq)]
pub enum All {
    /// They run from the first, as no guard stood on the way.
    Run,
    /// They depart from that run by this vector, which a loop that steps the value leaves as it is.
    Beside(Value),
    /// By an entry of [`Kernel::deferred`], and so many instructions in all.
    Deferred { index: usize, cost: usize },
}

impl<'a> Kernel<'a> {
    /// The result of `inst`, whose `first` lane is known. If it `is_guarded`, the others may not run from there.
    pub fn defer(&mut self, inst: &'a Inst, args: &[Lanes], first: Value, stride: i64, is_guarded: bool) -> All {
        let linear = |arg: &Lanes| if let &Lanes::Linear { all, .. } = arg { Some(all) } else { None };
        let linear: Vec<All> = args.iter().filter_map(linear).collect();
        let cost = linear.iter().fold(1, |sum, all| sum + if let All::Deferred { cost, .. } = all { *cost } else { 0 });
        match (&inst.op, &linear[..]) {
            _ if !is_guarded && linear.iter().all(|&all| all == All::Run) => All::Run,
            (Op::Binary(Binary::Add) | Op::Cast(Cast::Bits), &[beside @ All::Beside(_)]) => beside,
            _ if cost <= MAX_DEFERRED => {
                self.deferred.push((inst, args.to_vec()));
                All::Deferred { index: self.deferred.len() - 1, cost }
            }
            _ => {
                let args: Vec<Value> = args.iter().map(|&arg| self.vector(arg)).collect();
                let (all, run) = (self.lanewise(inst, &args), self.run_from(first, stride));
                All::Beside(self.b.binary(Binary::Sub, all, run))
            }
        }
    }

    /// How far each of the linear `lanes` is from the run that starts at the first.
    pub fn departures(&mut self, lanes: Lanes) -> Value {
        match lanes {
            Lanes::Linear { all: All::Beside(departures), .. } => departures,
            Lanes::Linear { all: All::Deferred { .. }, first, stride, .. } => {
                let (all, run) = (self.vector(lanes), self.run_from(first, stride));
                self.b.binary(Binary::Sub, all, run)
            }
            _ => self.b.constant(widened(self.b.ty(lanes.first()), self.gangs.lanes), 0),
        }
    }

    /// The vector for a rare path. LLVM would move its instructions out of loops, unless they start from something volatile.
    pub fn vector_in_place(&mut self, lanes: Lanes) -> Value {
        self.vector_from(lanes, |this, scalar| {
            let (ty, place) = (this.b.ty(scalar), this.allocate(this.b.ty(scalar)));
            this.b.push(Op::Store { align: 1 }, Flags::VOLATILE, &[place, scalar], &[]);
            this.b.flagged(Op::Load { align: 1 }, Flags::VOLATILE, &[place], ty)
        })
    }

    /// The vector, from scalars that have each gone through `take`.
    pub fn vector_from(&mut self, lanes: Lanes, take: fn(&mut Self, Value) -> Value) -> Value {
        match lanes {
            Lanes::Varying(all) => all,
            Lanes::Uniform(scalar) => {
                let scalar = if self.b.bits(scalar).is_some() { scalar } else { take(self, scalar) };
                self.splat(scalar)
            }
            Lanes::Linear { all: All::Deferred { index, .. }, .. } => {
                let (inst, args) = self.deferred[index].clone();
                let args: Vec<Value> = args.into_iter().map(|arg| self.vector_from(arg, take)).collect();
                self.lanewise(inst, &args)
            }
            Lanes::Linear { first, stride, .. } => {
                let first = take(self, first);
                let (run, departures) = (self.run_from(first, stride), self.departures(lanes));
                self.b.binary(Binary::Add, run, departures)
            }
        }
    }
}
