//! Takes vectors and aggregates apart, so that every value is one number or pointer. An [`Op::Offset`] then adds a
//! 64-bit number of bytes.

mod instructions;
mod memory;

pub use instructions::{regroup, reinterpret};
pub use memory::advance;

use crate::{Result, Unsupported};
use cranelift_entity::SecondaryMap;
use kernlib_ir::{
    Body, Build, Builder, Compound, Constant, Edge, Flags, Inst, Layout, Module, Op, Scalar, Terminator, Type, Value,
};

/// Does so to a [prepared](crate::prepare) `body`.
pub fn scalarise(module: &Module, body: &Body) -> Result<Body> {
    let (b, layout) = (Builder::new(), Layout::new(module, 8));
    let mut this = Scalariser { module, layout, body, b, parts: SecondaryMap::new() };
    (1..body.blocks.len()).for_each(|_| _ = this.b.block());
    let order = body.reverse_postorder();
    for &id in &order {
        for &param in &body.blocks[id].params {
            let scalars = this.scalars(body.values.ty(param))?;
            this.parts[param] = scalars.into_iter().map(|(_, ty)| this.b.param(id, ty)).collect();
        }
    }
    for id in order {
        this.b.current = id;
        body.blocks[id].insts.iter().try_for_each(|inst| this.define(inst))?;
        this.terminator(&body.blocks[id].terminator)?;
    }
    Ok(this.b.body)
}

struct Scalariser<'m> {
    module: &'m Module,
    layout: Layout<'m>,
    body: &'m Body,
    b: Builder,
    parts: SecondaryMap<Value, Vec<Value>>,
}

/// A value that has been taken apart.
struct Operand {
    ty: Type,
    parts: Vec<Value>,
}

impl Scalariser<'_> {
    /// The offset in memory and the type of each number in `ty`.
    fn scalars(&self, ty: Type) -> Result<Vec<(u64, Type)>> {
        let (mut scalars, mut pending) = (Vec::new(), vec![(0, ty)]);
        while let Some((offset, ty)) = pending.pop() {
            match ty {
                _ if self.layout.extent(ty).scalars == 0 => {}
                Type::Scalar(Scalar::Int(bits)) if ![1, 8, 16, 32, 64].contains(&bits) => {
                    return Err(Unsupported(format!("integers of {bits} bits")));
                }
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
        let parts = if let Some(it) = data.constant { self.constant(data.ty, it)? } else { self.parts[value].clone() };
        Ok(Operand { ty: data.ty, parts })
    }

    fn all_parts(&mut self, values: &[Value]) -> Result<Vec<Value>> {
        Ok(values.iter().map(|&value| Ok(self.operand(value)?.parts)).collect::<Result<Vec<_>>>()?.concat())
    }

    fn constant(&mut self, ty: Type, constant: Constant) -> Result<Vec<Value>> {
        let module = self.module;
        if let Constant::Compound(id) = constant
            && let Compound::Members(members) = &module.compounds[id]
        {
            let members = (0..).map_while(|index| module.member(ty, index)).zip(members);
            return Ok(members.map(|(ty, &member)| self.constant(ty, member)).collect::<Result<Vec<_>>>()?.concat());
        }
        Ok(self.scalars(ty)?.into_iter().map(|(_, ty)| self.b.literal(ty, constant)).collect())
    }

    fn define(&mut self, inst: &Inst) -> Result<()> {
        if let Op::Call(_) = inst.op {
            for &result in &inst.results {
                let scalars = self.scalars(self.body.values.ty(result))?;
                self.parts[result] = scalars.into_iter().map(|(_, ty)| self.b.body.values.variable(ty)).collect();
            }
            let call = Inst::new(inst.op.clone(), &self.all_parts(&inst.args)?, &self.all_parts(&inst.results)?);
            self.b.insts().push(call);
            return Ok(());
        }
        let args = inst.args.iter().map(|&arg| self.operand(arg)).collect::<Result<Vec<_>>>()?;
        let ty = inst.results.first().map(|&result| self.body.values.ty(result));
        let parts = self.instruction(&inst.op, inst.flags - Flags::FREEZE, &args, ty)?;
        inst.results.iter().for_each(|&result| self.parts[result] = parts.clone());
        Ok(())
    }

    fn terminator(&mut self, terminator: &Terminator) -> Result<()> {
        let mut terminator = terminator.clone();
        for edge in terminator.edges_mut() {
            *edge = Edge::new(edge.target, &self.all_parts(&edge.args)?);
        }
        match &mut terminator {
            Terminator::Branch { condition, .. } => *condition = self.operand(*condition)?.parts[0],
            Terminator::Return(results) => *results = self.all_parts(results)?.into(),
            _ => {}
        }
        self.b.end(terminator);
        Ok(())
    }
}
