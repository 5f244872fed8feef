//! Where the cells of a gang lie. Idle lanes never touch memory that another thread or a guard could notice.

use super::Widener;
use super::lanes::{POINTER, lane_of, vector_of};
use crate::access::{Cell, Spread};
use crate::arena::CACHE_LINE;
use crate::scalarise::advance;
use crate::shape::Steps;
use kernlib_ir::builder::{I8, I32, I64, width};
use kernlib_ir::{AddressSpace, Binary, Build, Cast, Comparison, Op, Query, Scalar, Type, Value};

/// A pointer, and each lane's bytes from it: `int`s or `long`s.
#[derive(Clone, Copy)]
pub struct Addresses {
    pub origin: Value,
    pub offsets: Value,
}

impl Widener<'_, '_> {
    /// The address that the steps of a `cell` count from, unless it is scattered.
    pub(super) fn origin(&mut self, cell: &Cell) -> Value {
        let (base, offset) = (self.read(cell.base), self.read(cell.offset));
        let base = self.b.cast(Cast::AddressSpace, base, POINTER);
        let place = self.address(base, offset);
        advance(&mut self.b, place, cell.displacement as u64)
    }

    pub(super) fn address(&mut self, origin: Value, offset: Value) -> Value {
        let offset = self.b.cast(Cast::SignExtend, offset, I64);
        self.b.offset(origin, I8, offset)
    }

    pub(super) fn addresses(&mut self, cell: &Cell) -> Addresses {
        if let Spread::Fixed(steps) = &cell.spread {
            return Addresses {
                origin: self.origin(cell),
                offsets: self.numbers(I32, steps.iter().map(|&it| it as u64)),
            };
        }
        let offsets = self.vector(cell.offset);
        if self.analysis.shape(cell.base).is_uniform() {
            let base = self.read(cell.base);
            let base = self.b.cast(Cast::AddressSpace, base, POINTER);
            return Addresses { origin: advance(&mut self.b, base, cell.displacement as u64), offsets };
        }
        let (bases, longs) = (self.vector(cell.base), vector_of(I64, self.lanes()));
        let (bases, offsets) =
            (self.b.cast(Cast::PointerToInt, bases, longs), self.b.cast(Cast::SignExtend, offsets, longs));
        let displacement = self.b.constant(I64, cell.displacement as u64);
        let origin = self.b.cast(Cast::IntToPointer, displacement, POINTER);
        Addresses { origin, offsets: self.b.binary(Binary::Add, bases, offsets) }
    }

    /// Those of cells that follow each other.
    pub(super) fn run(&self, stride: u32) -> Steps {
        (0..self.lanes()).map(|lane| (lane * stride).into()).collect()
    }

    /// Whether a lane is idle, or its address is not its step from the first, which it also gives.
    pub(super) fn departs_from(&mut self, Addresses { origin, offsets }: Addresses, steps: &[i64]) -> (Value, Value) {
        let first = self.b.lane(offsets, 0);
        let expected = self.stepping_from(first, steps);
        let in_place = self.where_holds(Comparison::Eq, offsets, expected).bits;
        let in_place = self.b.binary(Binary::And, in_place, self.mask.bits);
        (self.lacks_any(in_place), self.address(origin, first))
    }

    /// The type of a word of `cell`.
    pub(super) fn word(&self, cell: &Cell) -> Type {
        let (access, _) = cell.members[0];
        let ty = self.analysis.body.values.ty(*access.results.first().unwrap_or_else(|| &access.args[3]));
        let is_whole_float = matches!(ty, Type::Scalar(Scalar::Float(_))) && cell.size >= 4;
        if is_whole_float { ty } else { Type::int(8 * cell.word() as u16) }
    }

    /// Whether the processor can leave out lanes of the `cell` as it loads or stores. Else LLVM would branch for each.
    pub(super) fn has_masks_for(&self, cell: &Cell) -> bool {
        cell.words() == 1 && (self.gangs.has_avx512() || cell.word() >= 4 && self.gangs.has_avx2())
    }

    /// Calls a masked intrinsic on the running lanes, with a pointer or a vector of them. `data` is what it stores, or
    /// what it gives in idle lanes.
    pub(super) fn masked(&mut self, name: &str, place: Value, data: Value) -> Option<Value> {
        let (ty, lanes) = (self.b.ty(data), self.lanes());
        let kind = if let Type::Scalar(Scalar::Float(_)) = lane_of(ty) { 'f' } else { 'i' };
        let pointer = if self.b.ty(place) == POINTER { "p0".to_owned() } else { format!("v{lanes}p0") };
        let (align, mask) = (self.b.int(1), self.truths(self.mask.lanes));
        let (args, result) = match name {
            "load" | "gather" => ([place, align, mask, data], Some(ty)),
            _ => ([data, place, align, mask], None),
        };
        self.output.intrinsic(
            &mut self.b,
            &format!("masked.{name}.v{lanes}{kind}{}.{pointer}", width(ty)),
            &args,
            result,
        )
    }

    pub(super) fn pointers(&mut self, Addresses { origin, offsets }: Addresses) -> Value {
        self.b.op(Op::Offset(I8), &[origin, offsets], vector_of(POINTER, self.lanes()))
    }

    /// Copies the `cell` of each running lane from its address to its place in a `block`, or back if it is stored.
    pub(super) fn copy_cells(&mut self, cell: &Cell, Addresses { origin, offsets }: Addresses, block: Value) {
        let ty = Type::of(Scalar::Int(8 * cell.word() as u16), cell.words() as u16);
        self.each_lane(&[offsets], |this, lane, offset| {
            let start = this.b.binary_with(Binary::Mul, lane, cell.bytes().into());
            let (own, copy) = (this.address(origin, offset[0]), this.b.offset(block, I8, start));
            let (from, to) = if cell.is_store() { (copy, own) } else { (own, copy) };
            let moved = this.b.load(from, ty);
            this.b.store(to, moved);
        });
    }

    /// Asks for what the group after the next will likely access of a run of cells. The CPU's own guesses stop at each
    /// page, and follow neither the rows of a tile nor a loop that steps by the grid's size.
    pub(super) fn prefetch(&mut self, cell: &Cell, first: Value) {
        let is_global = self.analysis.body.values.ty(cell.base) == Type::pointer(AddressSpace::Global);
        if !is_global || !self.notes.prefetched.insert([cell.base, cell.offset]) {
            return;
        }
        let [to_read, into_all_caches, as_data] = [0, 3, 1].map(|code| self.b.int(code));
        let row = self.b.op(Op::Query(Query::EnqueuedLocalSize(0)), &[], I64);
        let distance = self.b.binary_with(Binary::Mul, row, (2 * cell.bytes()).into());
        let ahead = self.b.offset(first, I8, distance);
        for offset in (0..u64::from(self.lanes() * cell.bytes())).step_by(CACHE_LINE as usize) {
            let line = advance(&mut self.b, ahead, offset);
            self.output.intrinsic(&mut self.b, "prefetch.p0", &[line, to_read, into_all_caches, as_data], None);
        }
    }
}
