//! The loops around a kernel's code: over the groups, over the regions between barriers, and over the gangs.

use super::{Kernel, Region};
use crate::analysis::{Blocks, ends_at_barrier};
use crate::gangs::Gangs;
use kernlib_ir::builder::{I32, I64};
use kernlib_ir::{Binary, BlockId, Body, Build, Comparison, Edge, Format, Query, Scalar, Type, Value};

/// The bits of x86's control register that flush results and operands.
const FLUSHING: u64 = 0x8040;

impl Kernel<'_> {
    /// Adds `code`, for which x86 flushes subnormals if the profile allows it.
    pub(super) fn with_flushing(&mut self, code: impl FnOnce(&mut Self) -> Value) -> Value {
        // It would flush doubles too, which the builtins do not expect.
        let mut types = self.analysis.body.values.0.values().map(|value| value.ty);
        let has_doubles = types.any(|ty| ty == Scalar::Float(Format::Double).into());
        if self.profile.subnormals || has_doubles || !cfg!(target_arch = "x86_64") {
            return code(self);
        }
        let [usual, flushing] = [(); 2].map(|()| self.allocate(I32));
        self.intrinsic("x86.sse.stmxcsr", &[usual], None);
        let mode = self.b.load(usual, I32);
        let mode = self.b.binary_with(Binary::Or, mode, FLUSHING);
        self.b.store(flushing, mode);
        self.intrinsic("x86.sse.ldmxcsr", &[flushing], None);
        let result = code(self);
        self.intrinsic("x86.sse.ldmxcsr", &[usual], None);
        result
    }

    /// Adds the loop over the groups `first..end`, and gives the result of an [`Entry`].
    pub(super) fn groups(&mut self, first: Value, end: Value) -> Value {
        let (next_group, [x]) = self.b.start_loop([first]);
        self.answers.insert(Query::GroupId(0), x);
        let (next, after) = (self.b.binary_with(Binary::Add, x, 1), self.b.block());
        self.regions();

        let b = &mut self.b;
        b.current = self.failed;
        b.jump(after, &[next]);
        b.current = self.done;
        let (goes_on, success) = (b.compare(Comparison::ULt, next, end), b.constant(I64, 0));
        b.leave_if(goes_on, false, Edge::new(next_group, &[next]));
        b.jump(after, &[success]);
        b.current = after;
        b.param(after, I64)
    }

    fn regions(&mut self) {
        let body = self.analysis.body;
        let barriers = body.blocks.values().filter(|block| ends_at_barrier(block));
        let starts: Blocks = barriers.map(|block| block.terminator.edges()[0].target).chain([Body::ENTRY]).collect();
        self.starts = starts.iter().map(|&start| (start, self.b.block())).collect();
        self.b.jump(self.starts[&Body::ENTRY], &[]);
        starts.into_iter().for_each(|start| self.region(start));
    }

    fn region(&mut self, start: BlockId) {
        let (body, mut blocks, mut pending, mut ends) = (self.analysis.body, Blocks::new(), vec![start], Vec::new());
        while let Some(id) = pending.pop() {
            if blocks.insert(id) {
                let targets = body.blocks[id].terminator.edges().iter().map(|edge| edge.target);
                if ends_at_barrier(&body.blocks[id]) { &mut ends } else { &mut pending }.extend(targets);
            }
        }

        self.b.current = self.starts[&start];
        let [zero, ones] = [0, u64::MAX].map(|bits| self.b.constant(I64, bits));
        let (row, count) = self.row_and_gangs();
        let (next_gang, [gang, some_bits, all_bits]) = self.b.start_loop([zero, zero, ones]);
        let alive = self.place(gang, row);
        let (prologue, epilogue, first) = (self.b.current, self.b.block(), self.b.block());
        self.b.jump(first, &[]);
        self.b.current = first;
        let (homes, pending, labels, at_hand) = Default::default();
        Region { k: self, blocks, gang, alive, mask: alive, prologue, epilogue, homes, pending, labels, at_hand }
            .write(start);

        // All gangs have reached the same place if each bit of its number is set in all or in none.
        let b = &mut self.b;
        b.current = epilogue;
        let reached = b.param(epilogue, I64);
        let state = [
            b.binary_with(Binary::Add, gang, 1),
            b.binary(Binary::Or, some_bits, reached),
            b.binary(Binary::And, all_bits, reached),
        ];
        let goes_on = b.compare(Comparison::ULt, state[0], count);
        b.leave_if(goes_on, false, Edge::new(next_gang, &state));
        if self.gangs.meet_at_barriers {
            let differ = b.compare(Comparison::Ne, state[1], state[2]);
            b.leave_if(differ, true, Edge::new(self.failed, &[]));
        }
        for end in ends {
            let is_next = b.compare_with(Comparison::Eq, reached, end.as_u32().into());
            b.leave_if(is_next, false, Edge::new(self.starts[&end], &[]));
        }
        b.jump(self.done, &[]);
    }

    /// The work-items in a row of this group, and the gangs in the group.
    fn row_and_gangs(&mut self) -> (Value, Value) {
        let (b, Gangs { group, lanes, is_ragged, .. }) = (&mut self.b, self.gangs);
        if !is_ragged {
            return (b.constant(I64, group[0]), b.constant(I64, self.gangs.count()));
        }
        let before = b.binary_with(Binary::Mul, self.answers[&Query::GroupId(0)], group[0]);
        let left = b.binary(Binary::Sub, self.answers[&Query::GlobalSize(0)], before);
        let row = b.binary_with(Binary::UMin, left, group[0]);
        let padded = b.binary_with(Binary::Add, row, u64::from(lanes) - 1);
        (row, b.binary_with(Binary::UDiv, padded, lanes.into()))
    }

    /// Finds the local ids of `gang`, and gives the mask of its lanes that have a work-item.
    fn place(&mut self, gang: Value, row_length: Value) -> Value {
        let (b, Gangs { group, lanes, .. }) = (&mut self.b, self.gangs);
        let [column, row] = [Binary::URem, Binary::UDiv].map(|op| b.binary_with(op, gang, self.gangs.per_row()));
        let [y, z] = [Binary::URem, Binary::UDiv].map(|op| b.binary_with(op, row, group[1]));
        let x = b.binary_with(Binary::Mul, column, lanes.into());
        let ids = [(Query::LocalId(0), x), (Query::LocalId(1), y), (Query::LocalId(2), z)];
        self.answers.extend(ids.into_iter().chain([(Query::SubGroupLocalId, b.constant(I64, 0))]));
        if b.bits(row_length).is_some_and(|length| length.is_multiple_of(lanes.into())) {
            return b.constant(Type::Vector(Scalar::BOOL, lanes), 1);
        }
        let [x, row_length] = [x, row_length].map(|number| b.resize(number, I32));
        let (columns, row_length) = (self.run_from(x, 1), self.splat(row_length));
        self.b.compare(Comparison::ULt, columns, row_length)
    }
}
