//! How a value differs between the lanes of a gang.

use crate::gangs::Gangs;
use kernlib_ir::builder::{signed, width};
use kernlib_ir::{Binary, Cast, Comparison, Inst, Op, Query, Values};
use std::rc::Rc;

/// A constant for each lane.
pub type Steps = Rc<[i64]>;

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Shape {
    /// Each lane has a common *base*, which ends in so many `zeros`, plus its step, wrapping. Without steps, all agree.
    Regular { steps: Option<Steps>, zeros: u32 },
    /// In most gangs it may still go up by a `likely` amount from each lane to the next, as `clamp(x, ..)` does.
    Varying { likely: Option<i64> },
}

pub const UNIFORM: Shape = Shape::Regular { steps: None, zeros: 0 };

impl Shape {
    pub fn of_constant(bits: u64) -> Self {
        Self::Regular { steps: None, zeros: bits.trailing_zeros() }
    }

    /// The shape of what may be either.
    pub fn join(&self, other: &Self) -> Self {
        match (self, other) {
            (Self::Regular { steps, zeros }, Self::Regular { steps: others, zeros: more }) if steps == others => {
                Self::Regular { steps: steps.clone(), zeros: *zeros.min(more) }
            }
            _ => Self::Varying { likely: prevailing(self.likely(), other.likely()) },
        }
    }

    /// The same, where lanes may keep what they got at different times.
    pub fn contested(&self) -> Self {
        Self::Varying { likely: self.likely().filter(|&stride| stride != 0) }
    }

    pub fn is_uniform(&self) -> bool {
        matches!(self, Self::Regular { steps: None, .. })
    }

    pub fn is_varying(&self) -> bool {
        matches!(self, Self::Varying { .. })
    }

    /// How much it goes up from each lane to the next, at least in most gangs.
    pub fn likely(&self) -> Option<i64> {
        match self {
            Self::Regular { steps: None, .. } => Some(0),
            Self::Regular { steps: Some(steps), .. } => stride(steps),
            Self::Varying { likely } => *likely,
        }
    }
}

/// The difference from each of `steps` to the next, if they have one.
pub fn stride(steps: &[i64]) -> Option<i64> {
    let mut differences = steps.windows(2).map(|pair| pair[1].wrapping_sub(pair[0]));
    differences.next().filter(|&first| differences.all(|other| other == first))
}

/// The shape of the results of `inst`, whose operands have the shapes `args`.
///
/// The base of a regular one is what `inst` gives on theirs, but for [`operand_for_base`].
pub fn of_result(inst: &Inst, values: &Values, args: &[&Shape], gangs: Gangs) -> Shape {
    match inst.op {
        Op::Query(Query::LocalId(0) | Query::SubGroupLocalId) => {
            Shape::Regular { steps: Some((0..gangs.lanes.into()).collect()), zeros: gangs.lanes.ilog2() }
        }
        Op::Query(query) => Shape::of_constant(gangs.possible_bits(query)),
        Op::Atomic(..) => Shape::Varying { likely: None },
        Op::SubGroupBallot => UNIFORM,
        Op::SubGroupShuffle if args.iter().any(|arg| arg.is_uniform()) => UNIFORM,
        _ => regular(inst, values, args, gangs.lanes.into())
            .unwrap_or_else(|| Shape::Varying { likely: likely(inst, values, args) }),
    }
}

/// Where a constant changes bits that the steps fill, it must leave those of the base alone. This is what is left of it.
pub fn operand_for_base(inst: &Inst, values: &Values, first: &Shape) -> Option<u64> {
    let (Op::Binary(Binary::Xor | Binary::Or), Shape::Regular { steps: Some(steps), .. }) = (&inst.op, first) else {
        return None;
    };
    Some(values.bits(inst.args[1])? & !ones_of(steps))
}

/// The bits up to the highest in any of `steps`.
fn ones_of(steps: &[i64]) -> u64 {
    u64::MAX.unbounded_shr(steps.iter().fold(0, |all, &step| all | step).leading_zeros())
}

struct Operand<'a> {
    steps: Option<&'a [i64]>,
    zeros: u32,
}

impl<'a> Operand<'a> {
    fn of(shape: &'a Shape) -> Option<Self> {
        if let Shape::Regular { steps, zeros } = shape {
            Some(Self { steps: steps.as_deref(), zeros: *zeros })
        } else {
            None
        }
    }
}

fn regular(inst: &Inst, values: &Values, args: &[&Shape], lanes: usize) -> Option<Shape> {
    let args: Vec<Operand> = args.iter().map(|arg| Operand::of(arg)).collect::<Option<_>>()?;
    let zeros = zeros(inst, values, &args);
    if args.iter().all(|arg| arg.steps.is_none()) {
        return Some(Shape::Regular { steps: None, zeros });
    }

    let (bits, result_bits) = (width(values.ty(inst.args[0])), width(values.ty(*inst.results.first()?)));
    let constant = inst.args.get(1).and_then(|&arg| values.bits(arg));
    let count = || constant.map(|count| count % u64::from(bits));
    let step = |arg: usize, lane: usize| args[arg].steps.map_or(0, |steps| steps[lane]);
    // The bits that the steps fill, if the base has none of them. Then no carry passes from the ones to the others.
    let apart =
        |arg: usize| Some(ones_of(args[arg].steps?)).filter(|low| low.count_ones() <= args[arg].zeros.min(bits - 1));
    let each = |step: &dyn Fn(usize) -> i64, zeros| {
        let steps: Steps = (0..lanes).map(|lane| signed(step(lane) as u64, result_bits)).collect();
        let steps = steps.iter().any(|&step| step != 0).then_some(steps);
        (result_bits > 1).then_some(Shape::Regular { steps, zeros })
    };
    match inst.op {
        Op::Binary(Binary::Add) | Op::Offset(_) => each(&|lane| step(0, lane).wrapping_add(step(1, lane)), zeros),
        Op::Binary(Binary::Sub) => each(&|lane| step(0, lane).wrapping_sub(step(1, lane)), zeros),
        Op::Binary(Binary::Mul) => constant.and_then(|by| each(&|lane| step(0, lane).wrapping_mul(by as i64), zeros)),
        Op::Binary(Binary::Shl) => count().and_then(|count| each(&|lane| step(0, lane) << count, zeros)),
        Op::Binary(Binary::SShr | Binary::UShr) => {
            apart(0).and(count()).and_then(|count| each(&|lane| step(0, lane) >> count, zeros))
        }
        Op::Binary(Binary::And) => {
            apart(0).and(constant).and_then(|mask| each(&|lane| step(0, lane) & mask as i64, zeros))
        }
        Op::Binary(op @ (Binary::Xor | Binary::Or)) => {
            let (low, constant) = apart(0).zip(constant)?;
            let changed = |lane| {
                if op == Binary::Xor {
                    step(0, lane) ^ (constant & low) as i64
                } else {
                    step(0, lane) | (constant & low) as i64
                }
            };
            each(&changed, args[0].zeros.min((constant & !low).trailing_zeros()))
        }
        Op::Cast(Cast::ZeroExtend | Cast::SignExtend) => apart(0).and_then(|_| each(&|lane| step(0, lane), zeros)),
        Op::Cast(Cast::IntToPointer) if bits < 64 => None,
        Op::Cast(Cast::Bits) if values.ty(inst.args[0]) != values.ty(inst.results[0]) => None,
        Op::Cast(Cast::Bits | Cast::Truncate | Cast::AddressSpace | Cast::PointerToInt | Cast::IntToPointer) => {
            each(&|lane| step(0, lane), zeros)
        }
        Op::Select if args[0].steps.is_none() && args[1].steps == args[2].steps => each(&|lane| step(1, lane), zeros),
        // All lanes are on one side of a limit that lies between two gangs.
        Op::Compare(test) => {
            use Comparison::*;
            let stepped = usize::from(args[0].steps.is_none());
            let (low, limit) = (apart(stepped)?, &args[1 - stepped]);
            let is_first_beyond = matches!((test, stepped), (SLt | ULt | SGe | UGe, 0) | (SGt | UGt | SLe | ULe, 1));
            let is_between = match is_first_beyond {
                _ if matches!(test, Eq | Ne | Float(_)) || limit.steps.is_some() => false,
                true => limit.zeros >= low.count_ones(),
                false => values.bits(inst.args[1 - stepped]).is_some_and(|last| last & low == low),
            };
            is_between.then_some(UNIFORM)
        }
        _ => None,
    }
}

/// Those in which the result of `inst` on the bases of `args` ends.
fn zeros(inst: &Inst, values: &Values, args: &[Operand]) -> u32 {
    let constant = inst.args.get(1).and_then(|&arg| values.bits(arg));
    let count = || constant.map(|count| count as u32 % width(values.ty(inst.args[0])));
    let zeros = match (&inst.op, args) {
        (Op::Binary(Binary::Add | Binary::Sub | Binary::Or | Binary::Xor), [x, y]) | (Op::Select, [_, x, y]) => {
            x.zeros.min(y.zeros)
        }
        (Op::Binary(Binary::Mul), [x, y]) => x.zeros + y.zeros,
        (Op::Binary(Binary::Shl), [x, _]) => x.zeros + count().unwrap_or(0),
        (Op::Binary(Binary::SShr | Binary::UShr), [x, _]) => {
            count().map_or(0, |count| x.zeros.min(width(values.ty(inst.args[0])) - 1).saturating_sub(count))
        }
        (Op::Binary(Binary::And), [x, y]) => {
            constant.map_or(x.zeros.max(y.zeros), |mask| (mask & u64::MAX.unbounded_shl(x.zeros)).trailing_zeros())
        }
        (Op::Cast(Cast::Truncate | Cast::ZeroExtend | Cast::SignExtend), [x]) => x.zeros,
        (Op::Cast(Cast::Bits), [x]) if values.ty(inst.args[0]) == values.ty(inst.results[0]) => x.zeros,
        _ => 0,
    };
    zeros.min(64)
}

/// A guess, which is checked where it is used.
fn likely(inst: &Inst, values: &Values, args: &[&Shape]) -> Option<i64> {
    use Binary::*;
    let (of, constant) = (|index: usize| args[index].likely(), inst.args.get(1).and_then(|&arg| values.bits(arg)));
    match inst.op {
        Op::Binary(Add | FAdd) | Op::Offset(_) => of(0)?.checked_add(of(1)?),
        Op::Binary(Sub | FSub) => of(0)?.checked_sub(of(1)?),
        Op::Binary(Mul) if constant.is_some() => of(0)?.checked_mul(signed(constant?, width(values.ty(inst.args[0])))),
        Op::Binary(Shl) if constant.is_some_and(|count| count < 32) => of(0)?.checked_mul(1 << constant?),
        Op::Binary(Shl) if args[1].is_uniform() && of(0) == Some(0) => Some(0),
        Op::Binary(SDiv | UDiv) if constant.is_none_or(|divisor| divisor >= 64) => of(0).and(of(1)).map(|_| 0),
        Op::Binary(SShr | UShr) if constant.is_none_or(|count| count >= 6) => of(0).and(of(1)).map(|_| 0),
        Op::Binary(SRem | URem | And) if constant.is_some_and(|limit| limit < 31) => {
            of(0).filter(|&stride| stride == 0)
        }
        Op::Binary(SRem | URem | And | Or | Xor | SMin | UMin | SMax | UMax | FMin | FMax) => prevailing(of(0), of(1)),
        Op::Select => prevailing(of(1), of(2)).or(of(1).or(of(2)).filter(|&stride| stride != 0)),
        Op::Compare(_) => of(0).and(of(1)).map(|_| 0),
        Op::Cast(_) | Op::Unary(_) => of(0),
        _ => args.iter().all(|arg| arg.likely() == Some(0)).then_some(0),
    }
}

/// A choice between what goes up and a limit mostly falls on the first.
fn prevailing(one: Option<i64>, other: Option<i64>) -> Option<i64> {
    match (one?, other?) {
        (0, stride) | (stride, 0) => Some(stride),
        (one, other) => (one == other).then_some(one),
    }
}
