//! Private variables. Each takes the first of three forms that suits it:
//!
//! 1. Plain values, if every access has a constant offset.
//! 2. The copies of a gang's lanes interleaved, so that an access at one offset is a vector's.
//! 3. The copies one after another, if its address goes where it cannot be followed.

mod promote;
mod uses;

use super::Scalariser;
use crate::Result;
use kernlib_ir::builder::{I64, width};
use kernlib_ir::{Binary, Body, Build, Inst, Op, Query, Type, Value};
use rustc_hash::FxHashMap;
use uses::{Uses, Variable};

/// Where a variable lies in the arena.
#[derive(Clone, Copy)]
struct Place {
    /// What the kernel takes for its address.
    address: Value,
    interleaving: Option<Interleaving>,
}

/// What the kernel takes for the address `a` is at `a * lanes + shift`, if `a` is a multiple of the unit.
#[derive(Clone, Copy)]
struct Interleaving {
    /// The bytes that a lane has in a row.
    unit: u64,
    shift: Value,
}

impl Scalariser<'_> {
    /// Leaves no [`Op::Allocate`].
    pub(super) fn place_private_variables(&mut self) -> Result<()> {
        let mut uses = Uses::new(&self.b.body);
        // A variable that holds the address of another hides that one until it is gone itself.
        while promote::promote(&mut self.b, &uses) {
            uses = Uses::new(&self.b.body);
        }
        let take = |block| (block, std::mem::take(&mut self.b.body.blocks[block].insts));
        let blocks: Vec<_> = uses.order.iter().copied().map(take).collect();
        self.b.current = Body::ENTRY;
        let places = uses.variables.iter().map(|(&id, variable)| Ok((id, self.place(variable)?)));
        let places: FxHashMap<Value, Place> = places.collect::<Result<_>>()?;

        for (block, insts) in blocks {
            self.b.current = block;
            for inst in insts {
                let interleaving = uses.accessed_by(&inst).and_then(|origin| places[&origin.variable].interleaving);
                match (&inst.op, interleaving) {
                    (Op::Allocate { .. }, _) => self.b.copy(places[&inst.results[0]].address, inst.results[0]),
                    (_, Some(interleaving)) => self.access_interleaved(&inst, interleaving),
                    _ => self.b.body.blocks[block].insts.push(inst),
                }
            }
        }
        Ok(())
    }

    fn place(&mut self, variable: &Variable) -> Result<Place> {
        let (lanes, size) = (u64::from(self.gangs.lanes), variable.size);
        let gangs = if self.gangs.meet_at_barriers { self.gangs.count() } else { 1 };
        let offset = self.arena.reserve(size * lanes * gangs, variable.align)?;
        let start = self.b.binary_with(Binary::Add, self.arena.address, offset);
        let (earlier, lane) = (self.lanes_of_earlier_gangs(), self.query(Query::SubGroupLocalId));
        let of_gang = self.advance(start, earlier, size);
        let Some(unit) = variable.unit() else {
            return Ok(Place { address: self.advance(of_gang, lane, size), interleaving: None });
        };
        let of_lane = self.advance(of_gang, lane, unit);
        let shift = self.advance(of_lane, start, lanes.wrapping_neg());
        Ok(Place { address: start, interleaving: Some(Interleaving { unit, shift }) })
    }

    /// Gangs that each run to their end use the same memory in turn.
    fn lanes_of_earlier_gangs(&mut self) -> Value {
        if !self.gangs.meet_at_barriers {
            return self.b.constant(I64, 0);
        }
        let [x, y, z] = [0, 1, 2].map(|dimension| self.query(Query::LocalId(dimension)));
        let (row, lane) = (self.advance(y, z, self.gangs.group[1]), self.query(Query::SubGroupLocalId));
        let in_row = self.b.binary(Binary::Sub, x, lane);
        self.advance(in_row, row, self.gangs.per_row() * u64::from(self.gangs.lanes))
    }

    /// A load or a store, a unit at a time.
    fn access_interleaved(&mut self, inst: &Inst, Interleaving { unit, shift }: Interleaving) {
        let (lanes, value) = (u64::from(self.gangs.lanes), uses::moved_by(inst));
        let (ty, first) = (self.b.ty(value), self.advance(shift, inst.args[0], lanes));
        let count = u64::from(width(ty) / 8) / unit;
        let types = vec![if count == 1 { ty } else { Type::int(8 * unit as u16) }; count as usize];
        let addresses: Vec<Value> =
            (0..count).map(|index| self.b.binary_with(Binary::Add, first, index * unit * lanes)).collect();
        if let Op::Load { .. } = inst.op {
            let pieces: Vec<Value> = addresses.into_iter().map(|address| self.b.load(address, types[0])).collect();
            let whole = self.regroup(&pieces, &[ty])[0];
            self.b.copy(whole, value);
        } else {
            let pieces = self.regroup(&[value], &types);
            addresses.into_iter().zip(pieces).for_each(|(address, piece)| self.b.store(address, piece));
        }
    }
}
