//! The verifier. A function with a body keeps these rules:
//!
//! - It has an entry block, whose parameters have the signature's types and to which no edge leads.
//! - Every handle to a value, block, function, variable or compound refers to one that exists.
//! - A value that is not a constant is defined once, and the definition dominates each use. A constant never is.
//! - A constant fits its type.
//! - An instruction's operands and results have the types that its [`Op`] demands.
//! - An edge passes the types of its target's parameters, and a return gives those of the signature's results.
//! - A branch tests a truth value. A switch tests an integer, has no case twice, and has one more edge than cases.

mod typing;

use crate::display::list;
use crate::{
    Block, BlockId, Body, Constant, Dominators, Function, Inst, Module, Op, Scalar, Terminator, Type, Value, ValueData,
};
use cranelift_entity::SecondaryMap;
use rustc_hash::FxHashSet;

/// A function breaks a rule of the IR.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("invalid IR in {block} of `{function}`: {violation}")]
pub struct InvalidIr {
    /// The function's name.
    pub function: String,
    /// Where the rule is broken.
    pub block: BlockId,
    /// The index of the block's instruction whose operands or types break it, if one does.
    pub instruction: Option<usize>,
    /// How.
    pub violation: Violation,
}

/// A broken rule.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[allow(missing_docs, reason = "each has its message")]
pub enum Violation {
    #[error("there is no such block")]
    NoEntry,
    #[error("an edge leads to {0}, which is the entry or does not exist")]
    BadTarget(BlockId),
    #[error("{0} is never defined")]
    Undefined(Value),
    #[error("{0} is defined twice, is a constant or does not exist")]
    Redefined(Value),
    #[error("{0} is used where its definition may not have run")]
    NotDominated(Value),
    #[error("the constant {0} does not fit its type")]
    BadConstant(Value),
    #[error("{op} cannot take ({}) to ({})", list(.args), list(.results))]
    IllTyped { op: String, args: Vec<Type>, results: Vec<Type> },
    #[error("({}) stands where ({}) is expected", list(.found), list(.expected))]
    Mismatch { found: Vec<Type>, expected: Vec<Type> },
    #[error("a switch needs an integer, cases that differ, and one more edge than cases")]
    BadSwitch,
}

/// Checks every function of `module`.
pub fn verify(module: &Module) -> Result<(), InvalidIr> {
    module.functions.values().try_for_each(|function| verify_function(module, function))
}

/// Checks `function`, whose handles refer to `module`.
pub fn verify_function(module: &Module, function: &Function) -> Result<(), InvalidIr> {
    let Some(body) = &function.body else { return Ok(()) };
    let at = |block, instruction| {
        move |violation| InvalidIr { function: function.name.clone(), block, instruction, violation }
    };
    let within = |block| at(block, None);
    let entry = body.blocks.get(Body::ENTRY).ok_or(Violation::NoEntry).map_err(within(Body::ENTRY))?;
    let mut places = Places::new();
    for (id, block) in &body.blocks {
        note_definitions(body, id, &mut places).and_then(|()| check_targets(body, block)).map_err(within(id))?;
    }
    let checker = Checker { module, function, body, places, dominators: Dominators::new(body) };
    expect(checker.types(&entry.params), &function.signature.params).map_err(within(Body::ENTRY))?;
    for (id, block) in &body.blocks {
        for (index, inst) in block.insts.iter().enumerate() {
            checker.check_instruction(inst, (id, index)).map_err(at(id, Some(index)))?;
        }
        checker.check_terminator(id).map_err(within(id))?;
    }
    Ok(())
}

impl Op {
    /// Whether it may take these constants to a `result`, as a [`Compound::Expression`](crate::Compound) does.
    pub fn accepts_constants(&self, module: &Module, args: &[(Type, Constant)], result: Type) -> bool {
        let bits = |constant| if let Constant::Bits(bits) = constant { Some(bits) } else { None };
        let (types, constants): (Vec<_>, Vec<_>) = args.iter().map(|&(ty, constant)| (ty, bits(constant))).unzip();
        typing::accepts(module, self, &types, &constants, &[result])
    }
}

/// A block, and how many of its instructions have run.
type Place = (BlockId, usize);

/// Where each value begins to exist.
type Places = SecondaryMap<Value, Option<Place>>;

fn note_definitions(body: &Body, id: BlockId, places: &mut Places) -> Result<(), Violation> {
    let block = &body.blocks[id];
    let results = block.insts.iter().map(|inst| inst.results.as_slice());
    for (position, values) in std::iter::once(block.params.as_slice()).chain(results).enumerate() {
        for &value in values {
            let is_variable = body.values.0.get(value).is_some_and(|data| data.constant.is_none());
            if !is_variable || places[value].replace((id, position)).is_some() {
                return Err(Violation::Redefined(value));
            }
        }
    }
    Ok(())
}

fn check_targets(body: &Body, block: &Block) -> Result<(), Violation> {
    let mut targets = block.terminator.edges().iter().map(|edge| edge.target);
    match targets.find(|&target| target == Body::ENTRY || !body.blocks.is_valid(target)) {
        Some(target) => Err(Violation::BadTarget(target)),
        None => Ok(()),
    }
}

fn expect(found: Vec<Type>, expected: &[Type]) -> Result<(), Violation> {
    if found == expected { Ok(()) } else { Err(Violation::Mismatch { found, expected: expected.to_vec() }) }
}

struct Checker<'a> {
    module: &'a Module,
    function: &'a Function,
    body: &'a Body,
    places: Places,
    dominators: Dominators,
}

impl Checker<'_> {
    fn check_instruction(&self, inst: &Inst, place: Place) -> Result<(), Violation> {
        let (args, results) = (self.operands(&inst.args, place)?, self.types(&inst.results));
        let constants: Vec<Option<u64>> = inst.args.iter().map(|&arg| self.body.values.bits(arg)).collect();
        let is_accepted = typing::accepts(self.module, &inst.op, &args, &constants, &results);
        is_accepted.then_some(()).ok_or_else(|| Violation::IllTyped { op: inst.op.to_string(), args, results })
    }

    fn check_terminator(&self, id: BlockId) -> Result<(), Violation> {
        let block = &self.body.blocks[id];
        let at_end = |values: &[Value]| self.operands(values, (id, block.insts.len()));
        for edge in block.terminator.edges() {
            expect(at_end(&edge.args)?, &self.types(&self.body.blocks[edge.target].params))?;
        }
        match &block.terminator {
            Terminator::Branch { condition, .. } => expect(at_end(&[*condition])?, &[Type::BOOL]),
            Terminator::Switch { selector, cases, edges } => {
                let is_integer = matches!(at_end(&[*selector])?[0], Type::Scalar(Scalar::Int(_)));
                let differ = cases.iter().collect::<FxHashSet<_>>().len() == cases.len();
                (is_integer && differ && edges.len() == cases.len() + 1).then_some(()).ok_or(Violation::BadSwitch)
            }
            Terminator::Return(results) => expect(at_end(results)?, &self.function.signature.results),
            Terminator::Jump(_) | Terminator::Unreachable => Ok(()),
        }
    }

    fn types(&self, defined: &[Value]) -> Vec<Type> {
        defined.iter().map(|&value| self.body.values.ty(value)).collect()
    }

    /// The types of `values`, if they may be used at `place`.
    fn operands(&self, values: &[Value], place: Place) -> Result<Vec<Type>, Violation> {
        let operand = |&value| match (self.body.values.0.get(value), self.places[value]) {
            (Some(&ValueData { ty, constant: Some(constant) }), _) => {
                self.fits(constant, ty).then_some(ty).ok_or(Violation::BadConstant(value))
            }
            (Some(data), Some(defined)) => {
                self.precedes(defined, place).then_some(data.ty).ok_or(Violation::NotDominated(value))
            }
            _ => Err(Violation::Undefined(value)),
        };
        values.iter().map(operand).collect()
    }

    fn precedes(&self, first: Place, second: Place) -> bool {
        if first.0 == second.0 { first.1 <= second.1 } else { self.dominators.dominates(first.0, second.0) }
    }

    fn fits(&self, constant: Constant, ty: Type) -> bool {
        match constant {
            Constant::Bits(0) | Constant::Undefined | Constant::Poison => true,
            Constant::Bits(bits) => ty.scalar().is_some_and(|lane| bits.ilog2() < lane.bits().unwrap_or(64)),
            Constant::Global(id) => self.module.globals.get(id).is_some_and(|global| ty == Type::pointer(global.space)),
            Constant::Function(id) => self.module.functions.is_valid(id) && ty == Type::CODE_POINTER,
            Constant::Compound(id) => self.module.compounds.is_valid(id),
        }
    }
}
