//! Vectors and masks.

use super::Widener;
use crate::gangs::Gangs;
use crate::shape::Shape;
use kernlib_ir::builder::{I8, I32, I64, ones, width, with_lanes_of};
use kernlib_ir::{AddressSpace, Binary, Body, Build, Cast, Comparison, Constant, Op, Scalar, Type, Value};

/// A pointer to the stack, or to any memory at all.
pub const POINTER: Type = Type::pointer(AddressSpace::Generic);

/// Some lanes, in two forms. Whichever is not used is pruned.
#[derive(Clone, Copy)]
pub struct Mask {
    /// An `int` with a bit for each.
    pub bits: Value,
    /// A [widened] truth value.
    pub lanes: Value,
}

/// The vector of a gang's `ty`s. Without mask registers, a truth value fills 32 bits: LLVM would pack it into fewer
/// between one block and the next.
pub fn widened(ty: Type, gangs: Gangs) -> Type {
    let scalar = ty.scalar().expect("aggregates have been taken apart");
    Type::Vector(if scalar == Scalar::BOOL && !gangs.has_avx512() { Scalar::Int(32) } else { scalar }, gangs.lanes)
}

/// The type of each lane of `ty`.
pub fn lane_of(ty: Type) -> Type {
    ty.scalar().map_or(ty, Type::from)
}

/// A vector, even of one lane, with `lanes` like those of `ty`.
pub fn vector_of(ty: Type, lanes: u32) -> Type {
    Type::Vector(ty.scalar().expect("aggregates have been taken apart"), lanes as u16)
}

impl Widener<'_, '_> {
    pub(super) fn lanes(&self) -> u32 {
        self.gangs.lanes.into()
    }

    /// The vector of what is `held` in some `shape`.
    pub(super) fn spread_out(&mut self, held: Value, shape: &Shape) -> Value {
        match shape {
            Shape::Varying { .. } => held,
            Shape::Regular { steps: Some(steps), .. } => self.stepping_from(held, steps),
            _ if self.b.ty(held) != Type::BOOL => self.splat(held),
            _ => {
                let lane = self.b.cast(Cast::SignExtend, held, lane_of(widened(Type::BOOL, self.gangs)));
                self.splat(lane)
            }
        }
    }

    pub(super) fn splat(&mut self, scalar: Value) -> Value {
        let ty = vector_of(self.b.ty(scalar), self.lanes());
        if let Some(bits) = self.b.bits(scalar) {
            return self.b.constant(ty, bits);
        }
        let empty = self.b.literal(ty, Constant::Poison);
        let started = self.b.insert(empty, 0, scalar);
        self.shuffle([started, empty], (0..self.gangs.lanes).map(|_| 0))
    }

    /// The vector of an integer or a pointer plus each of `steps`.
    pub(super) fn stepping_from(&mut self, base: Value, steps: &[i64]) -> Value {
        let (ty, steps) = (self.b.ty(base), steps.iter().map(|&step| step as u64));
        if let Type::Scalar(Scalar::Pointer(_)) = ty {
            let steps = self.numbers(I64, steps);
            return self.b.op(Op::Offset(I8), &[base, steps], vector_of(ty, self.lanes()));
        }
        let (base, steps) = (self.splat(base), self.numbers(ty, steps));
        self.b.binary(Binary::Add, base, steps)
    }

    /// The constant vector of these `numbers`, each a `lane`.
    pub(super) fn numbers(&mut self, lane: Type, numbers: impl Iterator<Item = u64>) -> Value {
        let members: Vec<Constant> = numbers.map(|bits| Constant::Bits(bits & ones(width(lane)))).collect();
        self.b.literal(vector_of(lane, members.len() as u32), self.output.list(members))
    }

    /// These `picks` among the lanes of both vectors.
    pub(super) fn shuffle(&mut self, from: [Value; 2], picks: impl Iterator<Item = u32>) -> Value {
        let picks: Box<[Option<u32>]> = picks.map(Some).collect();
        let ty = vector_of(self.b.ty(from[0]), picks.len() as u32);
        let is_first = ty == self.b.ty(from[0]) && (0..).zip(&picks).all(|(lane, &pick)| pick == Some(lane));
        if is_first { from[0] } else { self.b.op(Op::Shuffle(picks), &from, ty) }
    }

    /// The lanes of all `pieces` in turn, and then any, up to a power of two of them.
    pub(super) fn joined(&mut self, mut pieces: Vec<Value>) -> Value {
        let any = self.b.literal(self.b.ty(pieces[0]), Constant::Poison);
        pieces.resize(pieces.len().next_power_of_two(), any);
        while pieces.len() > 1 {
            let lanes = 2 * u32::from(self.b.ty(pieces[0]).lanes());
            pieces = pieces.chunks(2).map(|pair| self.shuffle([pair[0], pair[1]], 0..lanes)).collect();
        }
        pieces[0]
    }

    /// The [widened] form of a vector of truth values.
    pub(super) fn truths_as_lanes(&mut self, truths: Value) -> Value {
        let lanes = self.b.cast(Cast::SignExtend, truths, widened(Type::BOOL, self.gangs));
        self.notes.comparisons.insert(lanes, (truths, self.b.current));
        lanes
    }

    /// The way back.
    pub(super) fn truths(&mut self, lanes: Value) -> Value {
        match self.notes.comparisons.get(&lanes) {
            _ if self.gangs.has_avx512() => lanes,
            Some(&(truths, block)) if block == self.b.current => truths,
            _ => self.b.compare_with(Comparison::SLt, lanes, 0),
        }
    }

    /// An `int` with a bit for each of the [widened] truth values in `lanes`.
    pub(super) fn bits_of(&mut self, lanes: Value) -> Value {
        // LLVM would pack the registers into one first, which takes longer.
        let count = if self.gangs.has_avx512() { self.lanes() } else { self.lanes().min(self.gangs.register.into()) };
        (0..self.lanes()).step_by(count as usize).fold(self.b.int(0), |earlier, start| {
            let piece = self.shuffle([lanes; 2], start..start + count);
            let truths = self.truths(piece);
            let bits = self.b.cast(Cast::Bits, truths, Type::int(count as u16));
            let bits = self.b.resize(bits, I32);
            let bits = self.b.binary_with(Binary::Shl, bits, start.into());
            self.b.binary(Binary::Or, earlier, bits)
        })
    }

    /// The mask of the lanes in which `x` and `y` pass a `test`.
    pub(super) fn where_holds(&mut self, test: Comparison, x: Value, y: Value) -> Mask {
        let truths = self.b.compare(test, x, y);
        let lanes = self.truths_as_lanes(truths);
        self.mask_of(lanes)
    }

    pub(super) fn mask_of(&mut self, lanes: Value) -> Mask {
        Mask { bits: self.bits_of(lanes), lanes }
    }

    pub(super) fn mask_of_bits(&mut self, bits: Value) -> Mask {
        let (own, all) = (self.numbers(I32, (0..self.gangs.lanes).map(|lane| 1 << lane)), self.splat(bits));
        let found = self.b.binary(Binary::And, all, own);
        Mask { bits, ..self.where_holds(Comparison::Eq, found, own) }
    }

    pub(super) fn combine(&mut self, op: Binary, x: Mask, y: Mask) -> Mask {
        Mask { bits: self.b.binary(op, x.bits, y.bits), lanes: self.b.binary(op, x.lanes, y.lanes) }
    }

    /// Whether it is known that all lanes run.
    pub(super) fn is_full(&self) -> bool {
        self.b.bits(self.mask.bits) == Some(ones(self.lanes()))
    }

    /// Whether `bits` leave out a lane.
    pub(super) fn lacks_any(&mut self, bits: Value) -> Value {
        self.b.compare_with(Comparison::Ne, bits, ones(self.lanes()))
    }

    /// `new` in the lanes that run, and `old` in the others.
    pub(super) fn blend(&mut self, lanes: Value, new: Value, old: Value) -> Value {
        let truths = self.truths(lanes);
        self.b.select(truths, new, old)
    }

    /// The results of the code that `seldom` adds if `condition` holds, and else of that which `usually` adds.
    pub(super) fn unless(
        &mut self,
        condition: Value,
        usually: impl FnOnce(&mut Self) -> Vec<Value>,
        seldom: impl FnOnce(&mut Self) -> Vec<Value>,
    ) -> Vec<Value> {
        let (arms, after) = ([self.b.block(), self.b.block()], self.b.block());
        self.b.branch(condition, true, arms);
        self.b.current = arms[0];
        let was_seldom = std::mem::replace(&mut self.is_seldom, true);
        let results = seldom(self);
        self.is_seldom = was_seldom;
        self.b.jump(after, &results);
        self.b.current = arms[1];
        let results = usually(self);
        self.b.jump(after, &results);
        self.b.current = after;
        results.into_iter().map(|result| self.b.param(after, self.b.ty(result))).collect()
    }

    /// Room on the stack for a `ty`, until the current step is done. Later ones use it again.
    pub(super) fn temporary(&mut self, ty: Type) -> Value {
        self.notes.temporaries_in_use += 1;
        *self.notes.temporaries.entry((ty, self.notes.temporaries_in_use)).or_insert_with(|| {
            let (current, one) = (std::mem::replace(&mut self.b.current, Body::ENTRY), self.b.int(1));
            let place = self.b.op(Op::Allocate { element: ty, align: 64 }, &[one], POINTER);
            self.b.current = current;
            place
        })
    }

    /// An integer like `x`, of so many `bytes` in each lane.
    pub(super) fn integer_like(&self, x: Value, bytes: u32) -> Type {
        with_lanes_of(self.b.ty(x), Scalar::Int(8 * bytes as u16))
    }
}
