//! Leaves in a kernel only what means the same on a CPU:
//!
//! - Each variable that the module only declares has its address as one more parameter. The last is that of an arena,
//!   in which the local variables lie.
//! - What is known of the groups is a constant, and no division traps.
//! - A block ends in a jump or a branch, except the only one that returns. A barrier ends its block.

mod constants;
mod generic;

use crate::arena::{Arena, MAX_ARENA};
use crate::gangs::Gangs;
use crate::graph::with_operands;
use crate::{Result, Unsupported};
use kernlib_ir::builder::{I8, I64, instructions, is_division, ones, width};
use kernlib_ir::{
    AddressSpace, Binary, BlockId, Body, Build, Builder, Cast, Comparison, Edge, Flags, Function, GlobalId, Inst,
    Layout, Module, Op, Ordering, Scope, Terminator, Type, Value,
};
use rustc_hash::FxHashMap;
use std::mem;

/// The most numbers in one value.
const MAX_SCALARS: u64 = 1 << 16;

/// Gives the body of `kernel` in that form, and the size of its arena.
pub fn kernel(module: &Module, kernel: &Function, gangs: Gangs) -> Result<(Body, u64)> {
    let mut this = Preparer::new(module, kernel, gangs);
    for (id, global) in module.globals.iter().filter(|(_, global)| global.initial.is_none()) {
        this.imports.insert(id, this.b.param(Body::ENTRY, Type::pointer(global.space)));
    }
    this.b.body.blocks[Body::ENTRY].params.push(this.arena_address);
    this.run(&[])?;
    Ok((this.b.body, this.arena.size()))
}

/// The same for a `function` that touches no memory, and so needs no more parameters.
pub fn function(module: &Module, function: &Function, gangs: Gangs) -> Result<Body> {
    let mut this = Preparer::new(module, function, gangs);
    this.run(&function.signature.results).map(|()| this.b.body)
}

struct Preparer<'m> {
    module: &'m Module,
    layout: Layout<'m>,
    gangs: Gangs,
    b: Builder,
    /// Whether a [`generic`] pointer says where it points.
    tags_pointers: bool,
    imports: FxHashMap<GlobalId, Value>,
    arena: Arena,
    arena_address: Value,
    /// The offset of each variable there.
    shared: FxHashMap<Shared, u64>,
}

#[derive(PartialEq, Eq, Hash)]
enum Shared {
    Variable(GlobalId),
    Scratch(u32),
}

impl<'m> Preparer<'m> {
    fn new(module: &'m Module, function: &Function, gangs: Gangs) -> Self {
        let mut b = Builder { body: function.body.clone().unwrap_or_default(), current: Body::ENTRY };
        let tags_pointers = instructions(&b.body).any(|inst| inst.flags.contains(Flags::CHECKED));
        let arena_address = b.body.values.variable(Type::pointer(AddressSpace::Local));
        let (layout, (imports, arena, shared)) = (Layout::new(module, 8), Default::default());
        Self { module, layout, gangs, b, tags_pointers, imports, arena, arena_address, shared }
    }

    fn run(&mut self, results: &[Type]) -> Result<()> {
        self.b.body.values.0.values().try_for_each(|value| self.check_size(value.ty))?;
        let (order, exit) = (self.b.body.reverse_postorder(), self.b.block());
        let returned = results.iter().map(|&ty| self.b.param(exit, ty)).collect();
        self.b.body.blocks[exit].terminator = Terminator::Return(returned);
        for block in order {
            self.b.current = block;
            let terminator = mem::take(&mut self.b.body.blocks[block].terminator);
            for mut inst in mem::take(self.b.insts()) {
                inst.args = inst.args.iter().map(|&arg| self.operand(arg)).collect::<Result<_>>()?;
                self.instruction(inst)?;
            }
            let mut failure = Ok(());
            let terminator =
                with_operands(&terminator, |old| self.operand(old).map_err(|it| failure = Err(it)).unwrap_or(old));
            failure?;
            self.terminator(terminator, exit, results);
        }
        Ok(())
    }

    fn check_size(&self, ty: Type) -> Result<()> {
        match self.layout.extent(ty).scalars {
            ..=MAX_SCALARS => Ok(()),
            _ => Err(Unsupported("a value of more than 65,536 numbers".into())),
        }
    }

    fn instruction(&mut self, mut inst: Inst) -> Result<()> {
        if let Op::Load { .. } | Op::Store { .. } | Op::Atomic(..) = inst.op {
            inst.args[0] = self.untagged(inst.args[0]);
        }
        let ty = inst.results.first().map_or(Type::BOOL, |&result| self.b.ty(result));
        let replacement = match inst.op {
            Op::Describe(_) => return Ok(()),
            Op::Query(query) => self.gangs.known(query).map(|answer| self.b.constant(ty, answer)).or_else(|| {
                let answer = self.b.op(Op::Query(query), &[], I64);
                Some(self.b.resize(answer, ty))
            }),
            Op::Cast(Cast::AddressSpace) => Some(self.change_space(inst.args[0], ty, inst.flags)),
            Op::Scratch(size) => Some(self.scratch(size)?),
            Op::Allocate { element, align } => Some(self.private(element, inst.args[0], align, ty)?),
            Op::Binary(op) if is_division(op) => self.divide(op, inst.args[0], inst.args[1]),
            // The scope becomes that of the memory: a work-group's is one thread's.
            Op::Atomic(_, _, ref mut scope) => {
                let is_local = self.b.ty(inst.args[0]) == Type::pointer(AddressSpace::Local);
                *scope = if is_local { Scope::WorkGroup } else { Scope::System };
                None
            }
            // The lanes of a gang go in step.
            Op::Barrier(scope) if scope == Scope::SubGroup || self.gangs.grouping.sides == [Some(1); 3] => {
                inst.op = Op::Fence(Ordering::AcquireRelease, Scope::SubGroup);
                None
            }
            Op::Barrier(_) => {
                let after = self.b.block();
                self.b.insts().push(inst);
                self.b.jump(after, &[]);
                self.b.current = after;
                return Ok(());
            }
            _ => None,
        };
        match replacement {
            Some(value) => self.b.copy(value, inst.results[0]),
            None => self.b.insts().push(inst),
        }
        Ok(())
    }

    /// A variable of so many bytes.
    fn private(&mut self, element: Type, count: Value, align: u32, pointer: Type) -> Result<Value> {
        let count = self.b.bits(count).ok_or_else(|| Unsupported("an array of variable length".into()))?;
        let size = self.layout.extent(element).size.saturating_mul(count).clamp(1, MAX_ARENA + 1);
        let size = self.b.constant(I64, size.next_multiple_of(align.into()));
        let variable = self.b.op(Op::Allocate { element: I8, align }, &[size], Type::pointer(AddressSpace::Private));
        Ok(self.change_space(variable, pointer, Flags::empty()))
    }

    /// In OpenCL a division by zero, or one that overflows, gives some value. A CPU would end the process.
    fn divide(&mut self, op: Binary, x: Value, y: Value) -> Option<Value> {
        let (ty, b) = (self.b.ty(x), &mut self.b);
        if b.bits(y).is_some_and(|y| y != 0 && y != ones(width(ty))) {
            return None;
        }
        let [x, y] = [x, y].map(|operand| b.flagged(Op::Cast(Cast::Bits), Flags::FREEZE, &[operand], ty));
        let mut traps = b.compare_with(Comparison::Eq, y, 0);
        if matches!(op, Binary::SDiv | Binary::SRem) {
            let is_least = b.compare_with(Comparison::Eq, x, 1 << (width(ty) - 1));
            let negates = b.compare_with(Comparison::Eq, y, u64::MAX);
            let overflows = b.binary(Binary::And, is_least, negates);
            traps = b.binary(Binary::Or, traps, overflows);
        }
        let one = b.constant(ty, 1);
        let y = b.select(traps, one, y);
        Some(b.binary(op, x, y))
    }

    fn terminator(&mut self, terminator: Terminator, exit: BlockId, results: &[Type]) {
        match terminator {
            Terminator::Return(returned) => self.b.jump(exit, &returned),
            Terminator::Unreachable => {
                let zeros: Vec<Value> = results.iter().map(|&ty| self.b.constant(ty, 0)).collect();
                self.b.jump(exit, &zeros);
            }
            Terminator::Switch { selector, cases, edges } => {
                let mut cases: Vec<(u64, &Edge)> = cases.into_iter().zip(&edges).collect();
                cases.sort_by_key(|&(case, _)| case);
                self.search(selector, &cases, &edges[cases.len()]);
            }
            other => self.b.end(other),
        }
    }

    /// Halves the sorted `cases` until few are left.
    fn search(&mut self, selector: Value, cases: &[(u64, &Edge)], otherwise: &Edge) {
        if cases.len() <= 3 {
            for &(case, edge) in cases {
                let is_it = self.b.compare_with(Comparison::Eq, selector, case);
                self.b.leave_if(is_it, false, edge.clone());
            }
            return self.b.end(Terminator::Jump(otherwise.clone()));
        }
        let ((lower, upper), arms) = (cases.split_at(cases.len() / 2), [self.b.block(), self.b.block()]);
        let is_lower = self.b.compare_with(Comparison::ULt, selector, upper[0].0);
        self.b.branch(is_lower, false, arms);
        for (arm, half) in arms.into_iter().zip([lower, upper]) {
            self.b.current = arm;
            self.search(selector, half, otherwise);
        }
    }
}
