//! What the lanes of a gang do one after another.

use super::Widener;
use super::lanes::lane_of;
use kernlib_ir::builder::I64;
use kernlib_ir::{Binary, Build, Comparison, Edge, Op, Type, Unary, Value};

/// The most lanes in a function whose turns are written out. LLVM's time grows with each.
const MAX_WRITTEN_OUT: u32 = 512;

impl Widener<'_, '_> {
    /// The index of the first lane of `bits`, which have some.
    pub(super) fn first_lane(&mut self, bits: Value) -> Value {
        let lane = self.b.op(Op::Unary(Unary::TrailingZeros), &[bits], self.b.ty(bits));
        self.b.resize(lane, I64)
    }

    /// Gives each running lane its `turn`, with its index and its lane of each of `vectors`.
    pub(super) fn each_lane(&mut self, vectors: &[Value], turn: impl Fn(&mut Self, Value, &[Value])) {
        let spill = |&vector: &Value| {
            let array = self.temporary(self.b.ty(vector));
            self.b.store(array, vector);
            (array, lane_of(self.b.ty(vector)))
        };
        let arrays: Vec<(Value, Type)> = vectors.iter().map(spill).collect();
        let take_turn = |this: &mut Self, lane| {
            let read = |&(array, ty): &(Value, Type)| {
                let place = this.b.offset(array, ty, lane);
                this.b.load(place, ty)
            };
            let args: Vec<Value> = arrays.iter().map(read).collect();
            turn(this, lane, &args);
        };
        let written_out = |this: &mut Self| {
            for lane in 0..this.lanes() {
                let lane = this.b.constant(I64, lane.into());
                take_turn(this, lane);
            }
            Vec::new()
        };
        if self.is_seldom || self.notes.lanes_written_out >= MAX_WRITTEN_OUT {
            self.in_a_loop(take_turn);
        } else {
            self.notes.lanes_written_out += self.lanes();
            let some_are_idle = self.lacks_any(self.mask.bits);
            self.unless(some_are_idle, written_out, |this| this.in_a_loop(take_turn));
        }
    }

    fn in_a_loop(&mut self, take_turn: impl Fn(&mut Self, Value)) -> Vec<Value> {
        let bits = self.b.resize(self.mask.bits, I64);
        let (header, [left]) = self.b.start_loop([bits]);
        let lane = self.first_lane(left);
        take_turn(self, lane);
        let less_one = self.b.binary_with(Binary::Sub, left, 1);
        let left = self.b.binary(Binary::And, left, less_one);
        let goes_on = self.b.compare_with(Comparison::Ne, left, 0);
        self.b.leave_if(goes_on, false, Edge::new(header, &[left]));
        Vec::new()
    }
}
