//! Brings a kernel into the plain form that the vectoriser takes:
//!
//! - Every value is one number. Vectors and aggregates are taken apart, and an address is a 64-bit integer.
//! - Local variables, and the [`private`] ones that need memory, lie in an arena, whose
//!   address is one more parameter.
//! - Before that, each variable that the module only declares has its address as a parameter.
//! - A block ends in a jump or a branch, except the only one that returns. A barrier ends its block.
//! - The size of a group is a constant, and no division traps.

mod generic;
mod instructions;
mod memory;
mod private;

use crate::gangs::Gangs;
use crate::{Result, Unsupported};
use cranelift_entity::SecondaryMap;
use kernlib_ir::builder::{Builder, I64, instructions};
use kernlib_ir::{
    BlockId, Body, Build, Comparison, Compound, Constant, Edge, Flags, GlobalId, Layout, Module, Scalar, Terminator,
    Type, Value,
};
use memory::Arena;
use rustc_hash::{FxHashMap, FxHashSet};

pub use memory::{ARENA_ALIGN, CACHE_LINE, GLOBAL};

/// The most numbers in one value.
const MAX_SCALARS: u64 = 1 << 16;

/// The deepest nesting of constants.
const MAX_DEPTH: u32 = 200;

/// Gives `body` in the plain form, and the size of its arena.
pub fn scalarise(module: &Module, body: &Body, gangs: Gangs) -> Result<(Body, u64)> {
    let (mut b, layout) = (Builder::new(), Layout::new(module, 8));
    let (exit, arena) = (b.block(), Arena::new(b.body.values.variable(I64)));
    b.body.blocks[exit].terminator = Terminator::Return(Default::default());
    let (parts, blocks, imports, masks, differences) = Default::default();
    let tags_pointers = instructions(body).any(|inst| inst.flags.contains(Flags::CHECKED));
    let mut this =
        Scalariser { module, layout, body, gangs, tags_pointers, b, parts, blocks, arena, imports, masks, differences };

    this.open(Body::ENTRY, Body::ENTRY)?;
    let declared = module.globals.iter().filter(|(_, global)| global.initial.is_none());
    this.imports = declared.map(|(id, _)| (id, this.b.param(Body::ENTRY, I64))).collect();
    this.b.body.blocks[Body::ENTRY].params.push(this.arena.address);
    for id in body.reverse_postorder() {
        let Some(block) = this.blocks[id] else { continue };
        this.b.current = block;
        for inst in &body.blocks[id].insts {
            let args = inst.args.iter().map(|&arg| this.operand(arg)).collect::<Result<Vec<_>>>()?;
            let ty = inst.results.first().map(|&result| body.values.ty(result));
            let parts = this.instruction(&inst.op, inst.flags, &args, ty)?;
            inst.results.iter().for_each(|&result| this.parts[result] = parts.clone());
        }
        this.terminator(&body.blocks[id].terminator, exit)?;
    }
    this.place_private_variables()?;
    Ok((this.b.body, this.arena.size))
}

struct Scalariser<'m> {
    module: &'m Module,
    layout: Layout<'m>,
    body: &'m Body,
    gangs: Gangs,
    /// Whether a [`generic`] pointer says where it points.
    tags_pointers: bool,
    b: Builder,
    parts: SecondaryMap<Value, Vec<Value>>,
    /// Set for the blocks that control is known to reach.
    blocks: SecondaryMap<BlockId, Option<BlockId>>,
    arena: Arena,
    imports: FxHashMap<GlobalId, Value>,
    /// The constant operands of each `And` so far, and the results of each `Xor`.
    masks: FxHashSet<u64>,
    differences: FxHashSet<Value>,
}

/// A value that has been taken apart.
struct Operand {
    ty: Type,
    parts: Vec<Value>,
}

impl Scalariser<'_> {
    /// The offset in memory and the type of each number in `ty`.
    fn scalars(&self, ty: Type) -> Result<Vec<(u64, Type)>> {
        if self.layout.extent(ty).scalars > MAX_SCALARS {
            return Err(Unsupported("a value of more than 65,536 numbers".into()));
        }
        let (mut scalars, mut pending) = (Vec::new(), vec![(0, ty)]);
        while let Some((offset, ty)) = pending.pop() {
            match ty {
                _ if self.layout.extent(ty).scalars == 0 => {}
                Type::Scalar(Scalar::Int(bits)) if ![1, 8, 16, 32, 64].contains(&bits) => {
                    return Err(Unsupported(format!("integers of {bits} bits")));
                }
                Type::Scalar(Scalar::Pointer(_)) => scalars.push((offset, I64)),
                Type::Scalar(_) => scalars.push((offset, ty)),
                _ => pending.extend((0..self.module.member_count(ty)).rev().filter_map(|index| {
                    Some((offset + self.layout.offset(ty, index), self.module.member(ty, index)?))
                })),
            }
        }
        Ok(scalars)
    }

    fn operand(&mut self, value: Value) -> Result<Operand> {
        let data = self.body.values.0[value];
        match data.constant {
            Some(constant) => self.constant(data.ty, constant, 0),
            None => Ok(Operand { ty: data.ty, parts: self.parts[value].clone() }),
        }
    }

    fn constant(&mut self, ty: Type, constant: Constant, depth: u32) -> Result<Operand> {
        let scalars = self.scalars(ty)?;
        let mut splat = |bits| scalars.iter().map(|&(_, ty)| self.b.constant(ty, bits)).collect();
        let parts: Vec<Value> = match constant {
            _ if depth > MAX_DEPTH => return Err(Unsupported("constants that nest 200 deep".into())),
            Constant::Bits(bits) => splat(bits),
            Constant::Undefined | Constant::Poison => splat(0),
            Constant::Global(id) => vec![self.global(id)?],
            Constant::Function(_) => return Err(Unsupported("the address of a function".into())),
            Constant::Compound(id) => match &self.module.compounds[id] {
                Compound::Members(members) => {
                    let (module, mut parts) = (self.module, Vec::new());
                    for (ty, &member) in (0..).map_while(|index| module.member(ty, index)).zip(members) {
                        parts.extend(self.constant(ty, member, depth + 1)?.parts);
                    }
                    parts
                }
                Compound::Expression(op, flags, args) => {
                    let args = args.iter().map(|&(ty, arg)| self.constant(ty, arg, depth + 1));
                    let args = args.collect::<Result<Vec<_>>>()?;
                    self.instruction(op, *flags, &args, Some(ty))?
                }
            },
        };
        Ok(Operand { ty, parts })
    }

    /// Lets `new` stand for the block `old`.
    fn open(&mut self, old: BlockId, new: BlockId) -> Result<BlockId> {
        for &param in &self.body.blocks[old].params {
            let scalars = self.scalars(self.body.values.ty(param))?;
            self.parts[param] = scalars.into_iter().map(|(_, ty)| self.b.param(new, ty)).collect();
        }
        Ok(*self.blocks[old].insert(new))
    }

    fn edge(&mut self, edge: &Edge) -> Result<Edge> {
        let target = match self.blocks[edge.target] {
            Some(target) => target,
            None => {
                let target = self.b.block();
                self.open(edge.target, target)?
            }
        };
        let args = edge.args.iter().map(|&arg| Ok(self.operand(arg)?.parts)).collect::<Result<Vec<_>>>()?;
        Ok(Edge::new(target, &args.concat()))
    }

    fn terminator(&mut self, terminator: &Terminator, exit: BlockId) -> Result<()> {
        let last = match terminator {
            Terminator::Jump(edge) => self.edge(edge)?,
            Terminator::Return(_) | Terminator::Unreachable => Edge::new(exit, &[]),
            Terminator::Branch { condition, rare, edges } => {
                let (condition, edges) =
                    (self.operand(*condition)?.parts[0], [self.edge(&edges[0])?, self.edge(&edges[1])?]);
                let known =
                    self.b.bits(condition).map(|holds| Terminator::Jump(edges[usize::from(holds == 0)].clone()));
                self.b.end(known.unwrap_or(Terminator::Branch { condition, rare: *rare, edges }));
                return Ok(());
            }
            Terminator::Switch { selector, cases, edges } => {
                let selector = self.operand(*selector)?.parts[0];
                for (&case, edge) in cases.iter().zip(edges) {
                    let (is_it, edge) = (self.b.compare_with(Comparison::Eq, selector, case), self.edge(edge)?);
                    self.b.leave_if(is_it, false, edge);
                }
                self.edge(&edges[cases.len()])?
            }
        };
        self.b.end(Terminator::Jump(last));
        Ok(())
    }
}
