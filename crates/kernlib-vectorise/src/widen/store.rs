//! Stores: whole vectors for cells that fill a block, and else a cell at a time.

use super::Widener;
use super::addresses::Addresses;
use super::lanes::vector_of;
use crate::access::{Cell, Spread};
use crate::scalarise::{advance, reinterpret};
use kernlib_ir::{Binary, Build, Flags, Inst, Op, Value};

impl Widener<'_, '_> {
    /// It has no results.
    pub(super) fn store(&mut self, cell: &Cell) -> Vec<(Value, Value)> {
        let (first, _) = cell.members[0];
        if matches!(cell.spread, Spread::Same) && self.analysis.shape(first.args[3]).is_uniform() {
            let args = [self.origin(cell), self.read(first.args[3])];
            self.b.push(Op::Store { align: 1 }, first.flags, &args, &[]);
            return Vec::new();
        }
        let (words, addresses) = (self.words(cell), self.addresses(cell));
        match &cell.spread {
            Spread::Fixed(steps) => self.store_fixed(cell, &words, addresses, steps),
            Spread::Scattered { likely } if *likely == Some(cell.bytes().into()) => {
                let steps = self.run(cell.bytes());
                let (departs, first) = self.departs_from(addresses, &steps);
                let together = |this: &mut Self| this.store_all(cell, &words, first, &steps);
                self.unless(departs, together, |this| this.scatter(cell, &words, addresses))
            }
            _ => self.scatter(cell, &words, addresses),
        };
        Vec::new()
    }

    fn words(&mut self, cell: &Cell) -> Vec<Value> {
        let ty = vector_of(self.word(cell), self.lanes());
        let word = |members: &[(&Inst, u32)]| {
            let mut word = self.b.constant(ty, 0);
            for (shift, (inst, _)) in (0..).step_by(8 * cell.size as usize).zip(members) {
                let element = self.vector(inst.args[3]);
                if members.len() == 1 {
                    return reinterpret(&mut self.b, element, ty);
                }
                let integer = self.integer_like(element, cell.size);
                let bits = reinterpret(&mut self.b, element, integer);
                let bits = self.b.resize(bits, ty);
                let bits = self.b.binary_with(Binary::Shl, bits, shift);
                word = self.b.binary(Binary::Or, word, bits);
            }
            word
        };
        cell.members.chunks((cell.word() / cell.size) as usize).map(word).collect()
    }

    fn store_fixed(&mut self, cell: &Cell, words: &[Value], addresses: Addresses, steps: &[i64]) -> Vec<Value> {
        let first = advance(&mut self.b, addresses.origin, steps[0] as u64);
        if cell.is_run(steps) {
            self.prefetch(cell, first);
        }
        let is_plain = cell.is_run(steps) && cell.words() == 1;
        let masked = |this: &mut Self| Vec::from_iter(this.masked("store", first, words[0]));
        if self.is_full() {
            self.store_all(cell, words, addresses.origin, steps)
        } else if is_plain && self.gangs.has_avx512() {
            masked(self)
        } else if is_plain && cell.has_margins(steps) {
            // LLVM would make a masked store of a plain load and this blend.
            let old = self.b.flagged(Op::Load { align: 1 }, Flags::VOLATILE, &[first], self.b.ty(words[0]));
            let new = self.blend(self.mask.lanes, words[0], old);
            self.store_all(cell, &[new], addresses.origin, steps)
        } else {
            // On AMD's processors, AVX2's masked store is much slower than a plain one.
            let (some_are_idle, has_masks) = (self.lacks_any(self.mask.bits), is_plain && self.has_masks_for(cell));
            let apart = |this: &mut Self| if has_masks { masked(this) } else { this.scatter(cell, words, addresses) };
            self.unless(some_are_idle, |this| this.store_all(cell, words, addresses.origin, steps), apart)
        }
    }

    /// That of every lane, idle or not. Lanes whose cells follow each other share a store.
    fn store_all(&mut self, cell: &Cell, words: &[Value], origin: Value, steps: &[i64]) -> Vec<Value> {
        let mut order: Vec<u32> = (0..self.lanes()).collect();
        let step = |lane: u32| steps[lane as usize];
        order.sort_by_key(|&lane| step(lane));
        let (all, mut done) = (self.cells_of(cell, words, &order), 0);
        for run in order.chunk_by(|&lane, &next| step(next) - step(lane) == cell.bytes().into()) {
            let count = run.len() as u32 * cell.words();
            let piece = if count == 1 { self.b.lane(all, done) } else { self.shuffle([all; 2], done..done + count) };
            let place = advance(&mut self.b, origin, step(run[0]) as u64);
            self.b.store(place, piece);
            done += count;
        }
        Vec::new()
    }

    fn scatter(&mut self, cell: &Cell, words: &[Value], addresses: Addresses) -> Vec<Value> {
        if self.gangs.has_avx512() && cell.words() == 1 && cell.word() >= 4 {
            let pointers = self.pointers(addresses);
            return Vec::from_iter(self.masked("scatter", pointers, words[0]));
        }
        let all = self.cells_of(cell, words, &Vec::from_iter(0..self.lanes()));
        let block = self.temporary(self.b.ty(all));
        self.b.store(block, all);
        self.copy_cells(cell, addresses, block);
        Vec::new()
    }
}
