//! Turns a function's control flow, and that of all it calls, into [`Code`].

use super::Fault;
use super::arithmetic::Arithmetic;
use super::code::{Block, Code, Column, Exit, FINISHED, Gathers, Label, Slot, Step};
use super::constants::Data;
use super::schedule::schedule;
use crate::{BlockId, Body, Edge, Function, Module, Op, Profile, Terminator, Type, Value, verify_function};
use cranelift_entity::SecondaryMap;
use rustc_hash::FxHashMap;

/// The most columns and blocks together, once all calls are inlined.
const MAX_SIZE: usize = 1 << 22;

/// The longest chain of calls. OpenCL C has no recursion, and this is what stops it.
const MAX_CALL_DEPTH: u32 = 100;

pub(super) fn compile(module: &Module, function: &Function, profile: Profile) -> Result<Code, Fault> {
    let mut compiler = Compiler {
        profile,
        data: Data::new(module),
        code: Code::default(),
        constants: FxHashMap::default(),
        opened: Vec::new(),
        depth: 0,
    };
    // Every exit reads a selector, and one without cases reads this.
    compiler.constant(0);
    let entry = compiler.label();
    compiler.open(entry);
    let params = function.signature.params.iter().map(|&ty| compiler.columns(ty)).collect::<Result<Vec<_>, _>>()?;
    let results = compiler.inline(function, params.iter().map(|param| slots_of(param)).collect())?.concat();
    compiler.jump(FINISHED);
    Ok(Code { params, results, ..compiler.finish() })
}

pub(super) fn slots_of(columns: &[Column]) -> Vec<Slot> {
    columns.iter().map(|column| column.slot).collect()
}

pub(super) struct Compiler<'a> {
    pub profile: Profile,
    pub data: Data<'a>,
    code: Code,
    constants: FxHashMap<u64, Slot>,
    /// The blocks in the order of their code. Steps are added to the last.
    opened: Vec<Label>,
    depth: u32,
}

/// One inlined call.
struct Frame<'a> {
    body: &'a Body,
    slots: SecondaryMap<Value, Vec<Slot>>,
    labels: SecondaryMap<BlockId, Label>,
}

impl Compiler<'_> {
    /// New columns for a value of type `ty`.
    pub fn columns(&mut self, ty: Type) -> Result<Vec<Column>, Fault> {
        Ok(self.data.scalars(ty)?.into_iter().map(|(_, bits)| Column { slot: self.slot(), bits }).collect())
    }

    pub fn slot(&mut self) -> Slot {
        self.code.slots += 1;
        self.code.slots - 1
    }

    pub fn constant(&mut self, bits: u64) -> Slot {
        if !self.constants.contains_key(&bits) {
            let slot = self.slot();
            self.constants.insert(bits, slot);
        }
        self.constants[&bits]
    }

    /// Adds a step that applies `arithmetic` to one, two or three `args`.
    pub fn compute(&mut self, arithmetic: Arithmetic, args: &[Slot]) -> Slot {
        let result = self.slot();
        self.step(Step::Compute { arithmetic, args: std::array::from_fn(|index| args[index % args.len()]), result });
        result
    }

    pub fn step(&mut self, step: Step) {
        self.current().steps.push(step);
    }

    /// Starts a block at which lanes wait for each other.
    pub fn gather(&mut self, gathers: Gathers) {
        let label = self.label();
        self.jump(label);
        self.open(label);
        self.current().gathers = gathers;
    }

    fn current(&mut self) -> &mut Block {
        &mut self.code.blocks[self.opened[self.opened.len() - 1] as usize]
    }

    fn label(&mut self) -> Label {
        self.code.blocks.push(Block::default());
        self.code.blocks.len() as Label - 1
    }

    fn open(&mut self, label: Label) {
        self.opened.push(label);
    }

    fn jump(&mut self, target: Label) {
        self.current().exit = Exit { default: Some(target), ..Exit::default() };
    }

    /// Sets all of `to` at once, and jumps.
    fn jump_with(&mut self, target: Label, from: Vec<Slot>, to: &[Slot]) {
        let moves: Vec<(Slot, Slot)> =
            from.into_iter().zip(to.iter().copied()).filter(|(from, to)| from != to).collect();
        let is_set = |slot| to.binary_search(&slot).is_ok();
        let saved =
            |(from, to)| (if is_set(from) { self.compute(Arithmetic::unary(|x| x), &[from]) } else { from }, to);
        for (from, to) in moves.into_iter().map(saved).collect::<Vec<_>>() {
            self.step(Step::Move { from, to });
        }
        self.jump(target);
    }

    fn fresh(&mut self, types: impl Iterator<Item = Type>) -> Result<Vec<Vec<Slot>>, Fault> {
        types.map(|ty| Ok(slots_of(&self.columns(ty)?))).collect()
    }

    /// Adds the code of a call, and gives the columns of its results.
    fn inline(&mut self, function: &Function, args: Vec<Vec<Slot>>) -> Result<Vec<Vec<Slot>>, Fault> {
        let body = function.body.as_ref().ok_or_else(|| Fault::Undefined(function.name.clone()))?;
        verify_function(self.data.module, function)?;
        self.depth += 1;
        if self.depth > MAX_CALL_DEPTH {
            return Err(Fault::Unsupported(format!("`{}`, as calls recur or nest more than 100 deep", function.name)));
        }
        let order = body.reverse_postorder();
        let slots = body.blocks[Body::ENTRY].params.iter().copied().zip(args).collect();
        let mut frame = Frame { body, slots, labels: SecondaryMap::new() };
        for &id in &order[1..] {
            frame.labels[id] = self.label();
            for &param in &body.blocks[id].params {
                frame.slots[param] = slots_of(&self.columns(body.values.ty(param))?);
            }
        }
        let (after, results) = (self.label(), self.fresh(function.signature.results.iter().copied())?);
        for id in order {
            if id != Body::ENTRY {
                self.open(frame.labels[id]);
            }
            self.instructions(&mut frame, id)?;
            match &body.blocks[id].terminator {
                Terminator::Jump(edge) => self.follow(&frame, edge)?,
                Terminator::Branch { condition, edges, .. } => self.switch(&frame, *condition, &[1], edges)?,
                Terminator::Switch { selector, cases, edges } => self.switch(&frame, *selector, cases, edges)?,
                Terminator::Return(values) => {
                    let values = self.operands(&frame, values)?.concat();
                    self.jump_with(after, values, &results.concat());
                }
                Terminator::Unreachable => {}
            }
        }
        self.open(after);
        self.depth -= 1;
        Ok(results)
    }

    fn instructions(&mut self, frame: &mut Frame, id: BlockId) -> Result<(), Fault> {
        for inst in &frame.body.blocks[id].insts {
            if self.code.slots + self.code.blocks.len() > MAX_SIZE {
                return Err(Fault::TooLarge("over four million values and blocks once calls are inlined"));
            }
            let args = self.operands(frame, &inst.args)?;
            let results = match inst.op {
                Op::Call(callee) => self.inline(&self.data.module.functions[callee], args)?,
                _ => vec![self.instruction(inst, &frame.body.values, &args)?],
            };
            inst.results.iter().zip(results).for_each(|(&result, slots)| frame.slots[result] = slots);
        }
        Ok(())
    }

    fn operands(&mut self, frame: &Frame, values: &[Value]) -> Result<Vec<Vec<Slot>>, Fault> {
        let operand = |&value| {
            let Some(constant) = frame.body.values.0[value].constant else { return Ok(frame.slots[value].clone()) };
            let scalars = self.data.constant(frame.body.values.ty(value), constant)?;
            Ok(scalars.into_iter().map(|bits| self.constant(bits)).collect())
        };
        values.iter().map(operand).collect()
    }

    fn follow(&mut self, frame: &Frame, edge: &Edge) -> Result<(), Fault> {
        let args = self.operands(frame, &edge.args)?.concat();
        let params = self.operands(frame, &frame.body.blocks[edge.target].params)?.concat();
        self.jump_with(frame.labels[edge.target], args, &params);
        Ok(())
    }

    fn switch(&mut self, frame: &Frame, selector: Value, cases: &[u64], edges: &[Edge]) -> Result<(), Fault> {
        let selector = self.operands(frame, &[selector])?[0][0];
        // An edge with arguments gets a block of its own, so that only the lanes that take it move them.
        let label = |edge: &Edge| if edge.args.is_empty() { frame.labels[edge.target] } else { self.label() };
        let labels: Vec<Label> = edges.iter().map(label).collect();
        let cases = cases.iter().copied().zip(labels.iter().copied()).collect();
        self.current().exit = Exit { selector, cases, default: labels.last().copied() };
        for (edge, label) in edges.iter().zip(labels).filter(|(edge, _)| !edge.args.is_empty()) {
            self.open(label);
            self.follow(frame, edge)?;
        }
        Ok(())
    }

    /// The code, with its blocks numbered in the order in which they should run.
    fn finish(self) -> Code {
        let blocks = schedule(self.code.blocks, &self.opened);
        let constants = self.constants.into_iter().map(|(bits, slot)| (slot, bits)).collect();
        Code { blocks, constants, variables: self.data.variables, ..self.code }
    }
}
