//! Loads: one for an address that all lanes share, whole vectors for addresses that are close, and else a gather.

use super::Widener;
use super::addresses::Addresses;
use super::lanes::{POINTER, lane_of, vector_of};
use crate::access::{Cell, Spread};
use crate::scalarise::{advance, reinterpret};
use crate::shape::UNIFORM;
use kernlib_ir::builder::{I32, I64};
use kernlib_ir::{Binary, Build, Cast, Inst, Op, Value};

impl Widener<'_, '_> {
    /// Gives each result with its base or its vector.
    pub(super) fn load(&mut self, cell: &Cell) -> Vec<(Value, Value)> {
        let values = &self.analysis.body.values;
        let words = match &cell.spread {
            Spread::Same => {
                let (place, (inst, _)) = (self.origin(cell), cell.members[0]);
                let loaded = self.b.flagged(Op::Load { align: 1 }, inst.flags, &[place], values.ty(inst.results[0]));
                return vec![(inst.results[0], self.conform(inst.results[0], loaded, &UNIFORM))];
            }
            Spread::Fixed(steps) => self.load_fixed(cell, steps),
            &Spread::Scattered { likely } => self.load_as_it_turns_out(cell, likely),
        };
        let element = |&(inst, index): &(&Inst, u32)| {
            let (start, ty) = (index * cell.size, vector_of(values.ty(inst.results[0]), self.lanes()));
            let mut bits = words[(start / cell.word()) as usize];
            if cell.word() > cell.size {
                bits = self.b.binary_with(Binary::UShr, bits, (start % cell.word() * 8).into());
                bits = self.b.resize(bits, self.integer_like(bits, cell.size));
            }
            (inst.results[0], reinterpret(&mut self.b, bits, ty))
        };
        cell.members.iter().map(element).collect()
    }

    fn load_fixed(&mut self, cell: &Cell, steps: &[i64]) -> Vec<Value> {
        let (origin, addresses) = (self.origin(cell), self.addresses(cell));
        if !cell.is_dense(steps) && cell.word() >= 4 && self.has_masks_for(cell) {
            return vec![self.gather(cell, addresses)];
        }
        if cell.is_run(steps) {
            let first = advance(&mut self.b, origin, steps[0] as u64);
            self.prefetch(cell, first);
        }
        if self.is_full() || cell.has_margins(steps) {
            return self.load_all(cell, origin, steps);
        }
        let some_are_idle = self.lacks_any(self.mask.bits);
        if !cell.is_run(steps) {
            return self.unless(
                some_are_idle,
                |this| this.load_all(cell, origin, steps),
                |this| this.load_few(cell, addresses),
            );
        }
        let first = advance(&mut self.b, origin, steps[0] as u64);
        if self.has_masks_for(cell) {
            let idle = self.b.constant(vector_of(self.word(cell), self.lanes()), 0);
            return Vec::from_iter(self.masked("load", first, idle));
        }
        self.load_run(cell, some_are_idle, first, addresses)
    }

    /// Indices such as `id / width`, `id % width` and `clamp(x, ..)` are equal or neighbours in most gangs. Finding that
    /// out costs little beside a gather.
    fn load_as_it_turns_out(&mut self, cell: &Cell, likely: Option<i64>) -> Vec<Value> {
        let addresses = self.addresses(cell);
        let Some(stride) = [0, cell.bytes()].into_iter().find(|&stride| likely == Some(stride.into())) else {
            return self.load_scattered(cell, addresses);
        };
        let steps = self.run(stride);
        let (departs, first) = self.departs_from(addresses, &steps);
        if stride > 0 && !self.can_gather(cell, addresses) {
            return self.load_run(cell, departs, first, addresses);
        }
        self.unless(departs, |this| this.load_all(cell, first, &steps), |this| this.load_few(cell, addresses))
    }

    /// From the run at `first`, or else from a copy that is made of the cells at `addresses`.
    fn load_run(&mut self, cell: &Cell, is_no_run: Value, first: Value, addresses: Addresses) -> Vec<Value> {
        let block = self.unless(is_no_run, |_| vec![first], |this| vec![this.copy_to_stack(cell, addresses)])[0];
        self.load_all(cell, block, &self.run(cell.bytes()))
    }

    fn copy_to_stack(&mut self, cell: &Cell, addresses: Addresses) -> Value {
        let block = self.temporary(vector_of(self.word(cell), self.lanes() * cell.words().next_power_of_two()));
        self.copy_cells(cell, addresses, block);
        block
    }

    /// In little code, as it is seldom needed.
    fn load_few(&mut self, cell: &Cell, addresses: Addresses) -> Vec<Value> {
        if self.can_gather(cell, addresses) {
            return vec![self.gather(cell, addresses)];
        }
        let block = self.copy_to_stack(cell, addresses);
        self.load_all(cell, block, &self.run(cell.bytes()))
    }

    /// That of every lane, idle or not.
    fn load_all(&mut self, cell: &Cell, origin: Value, steps: &[i64]) -> Vec<Value> {
        if !cell.is_dense(steps) || self.is_quad(cell) && steps[0] != steps[1] {
            let places: Vec<Value> = steps.iter().map(|&step| advance(&mut self.b, origin, step as u64)).collect();
            return self.load_each(cell, &places);
        }
        // Vectors of one size cover the span. The last may overlap the one before.
        let (word, lowest) = (i64::from(cell.word()), steps.iter().copied().min().unwrap_or(0));
        let span = (cell.span(steps) / word) as u32;
        let piece = self.lanes().min(1 << span.ilog2());
        let start = |index: u32| (index * piece).min(span - piece);
        let load = |index| {
            let place = advance(&mut self.b, origin, (lowest + word * i64::from(start(index))) as u64);
            self.b.load(place, vector_of(self.word(cell), piece))
        };
        let pieces = (0..span.div_ceil(piece)).map(load).collect();
        let all = self.joined(pieces);
        let pick = |step: i64, index: u32| {
            let at = ((step - lowest) / word) as u32 + index;
            at / piece * piece + at - start(at / piece)
        };
        (0..cell.words()).map(|index| self.shuffle([all; 2], steps.iter().map(|&step| pick(step, index)))).collect()
    }

    fn load_each(&mut self, cell: &Cell, places: &[Value]) -> Vec<Value> {
        let word = self.word(cell);
        let ty = if cell.words() == 1 { word } else { vector_of(word, cell.words()) };
        let cells: Vec<Value> = places.iter().map(|&place| self.b.load(place, ty)).collect();
        if cell.words() == 1 {
            vec![self.b.assemble(vector_of(word, self.lanes()), &cells)]
        } else {
            self.words_of(cell, cells)
        }
    }

    fn load_scattered(&mut self, cell: &Cell, addresses: Addresses) -> Vec<Value> {
        if self.can_gather(cell, addresses) {
            return vec![self.gather(cell, addresses)];
        }
        let Addresses { origin, mut offsets } = addresses;
        if !self.is_full() {
            // Idle lanes read what the first of the others does.
            let lane = self.first_lane(self.mask.bits);
            let harmless = self.b.op(Op::ExtractLane, &[offsets, lane], lane_of(self.b.ty(offsets)));
            let harmless = self.splat(harmless);
            offsets = self.blend(self.mask.lanes, offsets, harmless);
        }
        let places: Vec<Value> = self.b.lanes(offsets).into_iter().map(|offset| self.address(origin, offset)).collect();
        self.load_each(cell, &places)
    }

    fn can_gather(&self, cell: &Cell, addresses: Addresses) -> bool {
        let is_in_one_word = cell.align >= cell.word() && lane_of(self.b.ty(addresses.offsets)) == I32;
        self.gangs.has_avx2() && cell.words() == 1 && (cell.word() >= 4 || is_in_one_word)
    }

    fn gather(&mut self, cell: &Cell, Addresses { origin, offsets }: Addresses) -> Value {
        let ty = vector_of(self.word(cell), self.lanes());
        let gather = |this: &mut Self, addresses, ty| {
            let (pointers, idle) = (this.pointers(addresses), this.b.constant(ty, 0));
            this.masked("gather", pointers, idle).expect("it has a result")
        };
        if cell.word() >= 4 {
            return gather(self, Addresses { origin, offsets }, ty);
        }
        // No CPU gathers less than `int`s. The aligned one around a byte lies in the same page.
        let start = self.b.cast(Cast::PointerToInt, origin, I64);
        let (aligned, excess) = (self.b.binary_with(Binary::And, start, !3), self.b.binary_with(Binary::And, start, 3));
        let (origin, excess) = (self.b.cast(Cast::IntToPointer, aligned, POINTER), self.b.resize(excess, I32));
        let excess = self.splat(excess);
        let exact = self.b.binary(Binary::Add, offsets, excess);
        let offsets = self.b.binary_with(Binary::And, exact, !3);
        let around = gather(self, Addresses { origin, offsets }, self.b.ty(offsets));
        let skipped_bits = self.b.binary_with(Binary::Shl, exact, 3);
        let lowered = self.b.binary(Binary::UShr, around, skipped_bits);
        self.b.resize(lowered, ty)
    }
}
