//! The ends of blocks, and the values that pass along their edges.

use super::{Code, Operand};
use crate::bitcode::function as code;
use crate::read::error::{Error, Result, ensure, unsupported};
use crate::read::stream::{Record, signed};
use crate::read::types::Held;
use cranelift_entity::EntityRef;
use kernlib_ir::{BlockId, Body, Build, Comparison, Edge, Terminator, Type, Value};
use rustc_hash::FxHashMap;

/// A block's parameter, whose arguments are read when all values are known.
pub struct Phi<'a> {
    block: BlockId,
    held: Held,
    id: u32,
    /// Pairs of a value and the block that passes it.
    sources: &'a [[u64; 2]],
}

impl<'a> Code<'_, 'a> {
    /// What `record` is, if it ends a block.
    pub(super) fn terminator(&mut self, record: &Record) -> Result<Option<Terminator>> {
        let mut operands = record.cursor();
        Ok(Some(match (record.code, &record.operands[..]) {
            (code::RETURN, []) => Terminator::Return(Default::default()),
            (code::RETURN, _) => Terminator::Return([self.typed(&mut operands)?.value][..].into()),
            (code::BRANCH, &[target]) => Terminator::Jump(self.edge(target)?),
            (code::BRANCH, _) => {
                let edges = [self.edge(operands.next()?)?, self.edge(operands.next()?)?];
                let condition = self.like(&mut operands, Type::BOOL.into())?.value;
                Terminator::Branch { condition, rare: false, edges }
            }
            (code::SWITCH, _) => {
                let held = self.held(operands.next()?)?;
                let (selector, default) = (self.like(&mut operands, held)?, self.edge(operands.next()?)?);
                let (mut cases, mut edges) = (Vec::new(), Vec::new());
                for &[case, target] in operands.0.as_chunks().0 {
                    cases.push(self.operand(case as u32, held)?);
                    edges.push(self.edge(target)?);
                }
                edges.push(default);
                let (selector, cases) = self.switch(selector, &cases)?;
                Terminator::Switch { selector, cases, edges }
            }
            (code::UNREACHABLE, _) => Terminator::Unreachable,
            _ => return Ok(None),
        }))
    }

    /// A wide selector becomes the number of its case.
    fn switch(&mut self, selector: Operand, cases: &[Operand]) -> Result<(Value, Vec<u64>)> {
        if !selector.held.is_wide() {
            let bits = cases.iter().map(|case| self.b.bits(case.value).ok_or(Error::Damaged("a case is no number")));
            return Ok((selector.value, bits.collect::<Result<_>>()?));
        }
        let mut number = self.b.constant(Type::int(32), cases.len() as u64);
        for (index, &case) in (0..).zip(cases) {
            let (is_it, index) = (self.compare(Comparison::Eq, selector, case), self.b.constant(Type::int(32), index));
            number = self.b.select(is_it.value, index, number);
        }
        Ok((number, (0..cases.len() as u64).collect()))
    }

    fn edge(&self, target: u64) -> Result<Edge> {
        ensure((1..self.b.body.blocks.len() as u64).contains(&target), "a branch leads to no block")?;
        Ok(Edge::new(BlockId::new(target as usize), &[]))
    }

    pub(super) fn phi(&mut self, record: &'a Record) -> Result<Operand> {
        let (mut operands, block) = (record.cursor(), self.b.current);
        let held = self.held(operands.next()?)?;
        ensure(block != Body::ENTRY, "the first block has a phi")?;
        // An odd operand at the end holds flags.
        self.phis.push(Phi { block, held, id: self.next_id, sources: operands.0.as_chunks().0 });
        Ok(Operand { value: self.b.param(block, held.ty), held })
    }

    pub(super) fn pass_phis(&mut self) -> Result<()> {
        let mut arguments: FxHashMap<(u64, BlockId), Vec<Value>> = FxHashMap::default();
        let mut counts: FxHashMap<BlockId, usize> = FxHashMap::default();
        let mut listed = 0;
        for Phi { block, held, id, sources } in std::mem::take(&mut self.phis) {
            let earlier = counts.entry(block).or_default();
            for &[distance, source] in sources {
                let value = self.operand(id.wrapping_sub(signed(distance) as u32), held)?.value;
                let passed = arguments.entry((source, block)).or_default();
                // A block is listed once for each of its edges.
                if passed.len() == *earlier {
                    passed.push(value);
                }
            }
            *earlier += 1;
            listed += sources.len();
        }
        for (source, block) in &mut self.b.body.blocks {
            for edge in block.terminator.edges_mut() {
                edge.args = arguments.get(&(source.as_u32().into(), edge.target)).map_or(&[][..], Vec::as_slice).into();
                match listed.checked_sub(edge.args.len()) {
                    Some(left) => listed = left,
                    None => return unsupported("a phi that lists fewer values than there are edges"),
                }
            }
        }
        Ok(())
    }
}
