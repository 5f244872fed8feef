//! What stands for a value of the kernel in a gang, and the variables that hold it.

use super::linear::All;
use super::{Kernel, Region};
use crate::analysis::Analysis;
use crate::shape::Shape;
use kernlib_ir::builder::{I32, ones, width};
use kernlib_ir::{Binary, Build, Cast, Compound, Constant, Function, Op, Signature, Type, Value};

/// A value in each lane.
#[derive(Clone, Copy)]
pub enum Lanes {
    Uniform(Value),
    /// If `holds`, it runs from `first` in steps of `stride`. `all` is right in any case.
    Linear {
        stride: i64,
        first: Value,
        holds: Value,
        all: All,
    },
    Varying(Value),
}

impl Lanes {
    pub fn shape(self) -> Shape {
        match self {
            Self::Uniform(_) => Shape::Uniform,
            Self::Linear { stride, .. } => Shape::Linear(stride),
            Self::Varying(_) => Shape::Varying,
        }
    }

    /// The first lane, unless it is varying.
    pub fn first(self) -> Value {
        let (Self::Uniform(first) | Self::Linear { first, .. } | Self::Varying(first)) = self;
        first
    }

    pub fn from_parts(shape: Shape, parts: &[Value]) -> Self {
        match shape {
            Shape::Uniform => Self::Uniform(parts[0]),
            Shape::Linear(stride) => {
                Self::Linear { stride, first: parts[0], holds: parts[1], all: All::Beside(parts[2]) }
            }
            Shape::Varying => Self::Varying(parts[0]),
        }
    }
}

pub fn part_types(analysis: &Analysis, value: Value) -> Vec<Type> {
    let scalar = analysis.body.values.ty(value);
    match analysis.shape(value) {
        Shape::Uniform => vec![scalar],
        Shape::Linear(_) => vec![scalar, Type::BOOL, widened(scalar, analysis.lanes)],
        Shape::Varying => vec![widened(scalar, analysis.lanes)],
    }
}

/// A vector, even of one lane, with lanes like those of `ty`.
pub fn widened(ty: Type, lanes: u16) -> Type {
    Type::Vector(ty.scalar().expect("aggregates have been taken apart"), lanes)
}

/// The type of each lane of `ty`.
pub fn lane_of(ty: Type) -> Type {
    ty.scalar().map_or(ty, Type::from)
}

impl Kernel<'_> {
    /// What a variable must hold of `lanes`.
    pub fn parts(&mut self, lanes: Lanes) -> Vec<Value> {
        match lanes {
            Lanes::Uniform(only) | Lanes::Varying(only) => vec![only],
            Lanes::Linear { first, holds, .. } => vec![first, holds, self.departures(lanes)],
        }
    }

    pub fn vector(&mut self, lanes: Lanes) -> Value {
        self.vector_from(lanes, |_, scalar| scalar)
    }

    pub fn splat(&mut self, scalar: Value) -> Value {
        let ty = widened(self.b.ty(scalar), self.gangs.lanes);
        if let Some(bits) = self.b.bits(scalar) {
            return self.b.constant(ty, bits);
        }
        let (empty, first) = (self.b.body.values.constant(ty, Constant::Poison), self.b.constant(I32, 0));
        let started = self.b.op(Op::InsertLane, &[empty, scalar, first], ty);
        self.shuffle([started, empty], (0..self.gangs.lanes).map(|_| 0))
    }

    /// These `picks` among the lanes of both vectors.
    pub fn shuffle(&mut self, from: [Value; 2], picks: impl Iterator<Item = u32>) -> Value {
        let picks: Box<[Option<u32>]> = picks.map(Some).collect();
        let ty = widened(self.b.ty(from[0]), picks.len() as u16);
        self.b.op(Op::Shuffle(picks), &from, ty)
    }

    /// The lanes of all `pieces` in turn. Their number is a power of two.
    pub fn joined(&mut self, mut pieces: Vec<Value>) -> Value {
        while pieces.len() > 1 {
            let lanes = 2 * u32::from(self.b.ty(pieces[0]).lanes());
            pieces = pieces.chunks(2).map(|pair| self.shuffle([pair[0], pair[1]], 0..lanes)).collect();
        }
        pieces[0]
    }

    /// The constant vector of these `numbers`, each a `lane`.
    pub fn numbers(&mut self, lane: Type, numbers: impl Iterator<Item = u64>) -> Value {
        let members: Vec<Constant> = numbers.map(|bits| Constant::Bits(bits & ones(width(lane)))).collect();
        let ty = widened(lane, members.len() as u16);
        self.b.body.values.constant(ty, Constant::Compound(self.module.compounds.push(Compound::Members(members))))
    }

    /// The vector that runs from `first` in steps of `stride`.
    pub fn run_from(&mut self, first: Value, stride: i64) -> Value {
        let steps = (0..self.gangs.lanes).map(|lane| stride.wrapping_mul(lane.into()) as u64);
        let (steps, first) = (self.numbers(self.b.ty(first), steps), self.splat(first));
        self.b.binary(Binary::Add, first, steps)
    }

    /// An integer with a bit for each lane of `mask`.
    pub fn mask_bits(&mut self, mask: Value) -> Value {
        self.b.cast(Cast::Bits, mask, Type::int(self.gangs.lanes))
    }

    /// The lanes of `mask` where `condition` holds. In the others it may be poison, which a plain `And` would pass on.
    pub fn narrow(&mut self, mask: Value, condition: Value) -> Value {
        let none = self.b.constant(self.b.ty(mask), 0);
        self.b.select(mask, condition, none)
    }

    /// The result of the code that `then` adds if `condition` holds, and else of that which `otherwise` adds.
    pub fn branch_on(
        &mut self,
        condition: Value,
        is_rare: bool,
        then: impl FnOnce(&mut Self) -> Option<Value>,
        otherwise: impl FnOnce(&mut Self) -> Option<Value>,
    ) -> Option<Value> {
        let (arms, after) = ([self.b.block(), self.b.block()], self.b.block());
        self.b.branch(condition, is_rare, arms);
        self.b.current = arms[0];
        let result = then(self);
        self.b.jump(after, result.as_slice());
        self.b.current = arms[1];
        let result = otherwise(self);
        self.b.jump(after, result.as_slice());
        self.b.current = after;
        result.map(|result| self.b.param(after, self.b.ty(result)))
    }

    /// Calls `llvm.NAME`.
    pub fn intrinsic(&mut self, name: &str, args: &[Value], result: Option<Type>) -> Option<Value> {
        let callee = *self.intrinsics.entry(name.to_owned()).or_insert_with(|| {
            let params = args.iter().map(|&arg| self.b.ty(arg)).collect();
            let signature = Signature { params, results: result.into_iter().collect() };
            self.module.functions.push(Function { name: format!("llvm.{name}"), signature, ..Function::default() })
        });
        self.b.push(Op::Call(callee), Default::default(), args, result.as_slice()).pop()
    }
}

impl Region<'_, '_> {
    /// The variable and the type of each part of `value`.
    fn home(&mut self, value: Value) -> Vec<(Value, Type)> {
        let types = part_types(self.k.analysis, value);
        if !self.homes.contains_key(&value) {
            let home = types.iter().map(|&ty| self.variable(ty, Constant::Undefined)).collect();
            self.homes.insert(value, home);
        }
        self.homes[&value].iter().copied().zip(types).collect()
    }

    pub fn read(&mut self, value: Value) -> Lanes {
        let data = self.k.analysis.body.values.0[value];
        if self.k.is_recomputed(value) {
            self.recompute(value);
        }
        if let Some(&lanes) = self.at_hand.get(&value) {
            return lanes;
        }
        if data.constant.is_some() {
            return Lanes::Uniform(self.k.b.body.values.0.push(data));
        }
        if let Some(&argument) = self.k.arguments.get(&value) {
            return Lanes::Uniform(argument);
        }
        let parts: Vec<Value> =
            self.home(value).into_iter().map(|(variable, ty)| self.k.b.load(variable, ty)).collect();
        *self.at_hand.entry(value).or_insert(Lanes::from_parts(self.k.analysis.shape(value), &parts))
    }

    /// `lanes` in the shape that the analysis gave to `value`.
    pub fn conform(&mut self, value: Value, lanes: Lanes) -> Lanes {
        if self.k.analysis.shape(value) == lanes.shape() { lanes } else { Lanes::Varying(self.k.vector(lanes)) }
    }

    /// Writes the home of `value`: in the lanes of `mask` if there is one, and else in all.
    pub fn assign(&mut self, value: Value, lanes: Lanes, mask: Option<Value>) {
        let lanes = self.conform(value, lanes);
        for (mut part, (variable, ty)) in self.k.parts(lanes).into_iter().zip(self.home(value)) {
            if let Some(mask) = mask {
                let old = self.k.b.load(variable, ty);
                part = self.k.b.select(mask, part, old);
            }
            self.k.b.store(variable, part);
        }
    }

    /// Tells LLVM that it need not keep what the home of `value` holds.
    pub fn forget(&mut self, value: Value) {
        for (variable, ty) in self.home(value) {
            let nothing = self.k.b.body.values.constant(ty, Constant::Undefined);
            self.k.b.store(variable, nothing);
        }
    }
}
