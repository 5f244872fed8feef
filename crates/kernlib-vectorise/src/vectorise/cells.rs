//! Accesses to a short vector, such as a pixel, of which each lane has its own.
//!
//! Its elements are moved together, as a *cell*. The cells of a gang are one block of memory, which shuffles take apart
//! or put together. Unless the kernel's are such a block already, they are copied to or from one on the stack.

use super::lanes::{Lanes, lane_of, widened};
use super::{Kernel, POINTER, Region};
use crate::scalarise::GLOBAL;
use kernlib_ir::builder::{I64, ones, width};
use kernlib_ir::{Binary, Build, Cast, Comparison, Flags, Inst, Op, Type, Value};

#[derive(Clone, Copy)]
struct Cells {
    /// That of one, which is a vector.
    ty: Type,
    addresses: Lanes,
    is_global: bool,
    mask: Value,
}

impl<'a> Region<'_, 'a> {
    /// How many of `insts` from the first on are one cell's accesses, each after the sum that is its address.
    pub fn cell_at(&self, insts: &[Inst]) -> Option<usize> {
        let values = &self.k.analysis.body.values;
        let parts = |pair: &[Inst]| {
            let [sum, access] = pair else { return None };
            let element = match access.op {
                Op::Load { .. } => values.ty(access.results[0]),
                Op::Store { .. } => values.ty(access.args[1]),
                _ => return None,
            };
            let is_plain = sum.op == Op::Binary(Binary::Add) && !access.flags.contains(Flags::VOLATILE);
            let offset = values.bits(*sum.args.get(1)?).filter(|_| is_plain && sum.results[0] == access.args[0])?;
            Some((sum.args[0], element, access.results.len(), offset))
        };
        let (base, element, results, first) = parts(insts.get(..2)?)?;
        let next =
            |index: u64| Some((base, element, results, first.wrapping_add(index * u64::from(width(element) / 8))));
        let count = (0..4).zip(insts.chunks(2)).take_while(|&(index, pair)| parts(pair) == next(index)).count();
        // Only AVX-512 has masks for less than words. Elsewhere LLVM would write out a branch for each lane.
        let lacks_mask = width(element) < 32 && !self.k.has_avx512();
        (count > 1 || lacks_mask).then(|| 2 << count.ilog2())
    }

    /// Adds the code of the instructions of one cell.
    pub fn cell(&mut self, insts: &'a [Inst]) {
        insts.iter().step_by(2).for_each(|sum| self.instruction(sum));
        let accesses: Vec<&Inst> = insts.iter().skip(1).step_by(2).collect();
        let addresses = self.read(accesses[0].args[0]);
        if let Lanes::Uniform(_) = addresses {
            return accesses.into_iter().for_each(|access| self.instruction(access));
        }
        let element =
            self.k.analysis.body.values.ty(*accesses[0].results.first().unwrap_or_else(|| &accesses[0].args[1]));
        let (ty, is_global) = (widened(element, accesses.len() as u16), accesses[0].flags.contains(GLOBAL));
        let cells = Cells { ty, addresses, is_global, mask: self.mask };
        if accesses[0].results.is_empty() {
            let stored: Vec<Lanes> = accesses.iter().map(|store| self.read(store.args[1])).collect();
            return self.k.store_cells(cells, &stored);
        }
        let loaded = self.k.load_cells(cells);
        self.at_hand.extend(accesses.iter().zip(loaded).map(|(load, all)| (load.results[0], Lanes::Varying(all))));
    }
}

impl Kernel<'_> {
    /// The vector of each element.
    fn load_cells(&mut self, cells: Cells) -> Vec<Value> {
        let block = self.block_of(cells, |this, cell, copy| this.copy(cells.ty, cell, copy));
        let (count, lanes) = (u32::from(cells.ty.lanes()), u32::from(self.gangs.lanes));
        let all = self.b.load(block, self.block_type(cells));
        (0..count).map(|index| self.shuffle([all; 2], (0..lanes).map(|lane| lane * count + index))).collect()
    }

    fn store_cells(&mut self, cells: Cells, elements: &[Lanes]) {
        let (count, lanes) = (u32::from(cells.ty.lanes()), u32::from(self.gangs.lanes));
        let elements: Vec<Value> = elements.iter().map(|&element| self.vector(element)).collect();
        let in_turn = self.joined(elements);
        let all = self.shuffle([in_turn; 2], (0..count * lanes).map(|at| at % count * lanes + at / count));
        let scattered = |this: &mut Self, addresses| {
            let block = this.allocate(this.b.ty(all));
            this.b.store(block, all);
            this.each_cell(cells, addresses, block, |this, cell, copy| this.copy(cells.ty, copy, cell));
            None
        };
        let together = |this: &mut Self, block| {
            this.b.store(block, all);
            None
        };
        self.by_layout(cells, together, scattered);
    }

    /// The address of a block with the `cells`: their own, or one that `fetch` has filled.
    fn block_of(&mut self, cells: Cells, fetch: impl FnOnce(&mut Self, Value, Value)) -> Value {
        let scattered = |this: &mut Self, addresses| {
            let block = this.allocate(this.block_type(cells));
            this.each_cell(cells, addresses, block, fetch);
            Some(block)
        };
        self.by_layout(cells, |_, block| Some(block), scattered).expect("either way there is a block")
    }

    /// Runs `together` on the first address if all lanes run and their cells are a block, and else `scattered` on all.
    fn by_layout(
        &mut self,
        Cells { ty, addresses, is_global, mask }: Cells,
        together: impl FnOnce(&mut Self, Value) -> Option<Value>,
        scattered: impl FnOnce(&mut Self, Value) -> Option<Value>,
    ) -> Option<Value> {
        let size = i64::from(ty.lanes()) * i64::from(width(ty) / 8);
        let (first, in_place) = match addresses {
            Lanes::Linear { stride, first, holds, .. } if stride == size => (first, self.splat(holds)),
            Lanes::Varying(all) => {
                let first = self.b.lane(all, 0);
                // That lane may be idle, and hold poison.
                let first = self.b.flagged(Op::Cast(Cast::Bits), Flags::FREEZE, &[first], I64);
                let run = self.run_from(first, size);
                (first, self.b.compare(Comparison::Eq, all, run))
            }
            _ => {
                let all = self.vector(addresses);
                return scattered(self, all);
            }
        };
        let in_place = self.narrow(mask, in_place);
        let in_place = self.mask_bits(in_place);
        let is_no_block = self.b.compare_with(Comparison::Ne, in_place, ones(self.gangs.lanes.into()));
        let apart = |this: &mut Self| {
            let all = this.vector_in_place(addresses);
            scattered(this, all)
        };
        let as_block = |this: &mut Self| {
            let block = this.b.cast(Cast::IntToPointer, first, POINTER);
            if is_global {
                this.prefetch(block, size as u64);
            }
            together(this, block)
        };
        self.branch_on(is_no_block, matches!(addresses, Lanes::Linear { .. }), apart, as_block)
    }

    /// Runs `action` on the cell of each running lane, and on its place in `block`.
    fn each_cell(
        &mut self,
        cells: Cells,
        addresses: Value,
        block: Value,
        action: impl FnOnce(&mut Self, Value, Value),
    ) {
        self.each_lane(cells.mask, &[addresses], None, |this, lane, args| {
            let (cell, copy) =
                (this.b.cast(Cast::IntToPointer, args[0], POINTER), this.b.offset(block, cells.ty, lane));
            action(this, cell, copy);
            None
        });
    }

    fn copy(&mut self, ty: Type, from: Value, to: Value) {
        let cell = self.b.load(from, ty);
        self.b.store(to, cell);
    }

    fn block_type(&self, cells: Cells) -> Type {
        widened(lane_of(cells.ty), cells.ty.lanes() * self.gangs.lanes)
    }
}
