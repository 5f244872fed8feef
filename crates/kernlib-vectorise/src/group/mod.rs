//! Turns the code of a gang into a function that runs work-groups.
//!
//! Barriers cut it into [`regions`], each of which becomes a loop over the gangs. What a gang needs in the next region
//! waits in its [`frame`].

mod frame;
mod regions;

use crate::Result;
use crate::gangs::Gangs;
use crate::graph::{Live, liveness};
use crate::output::Output;
use crate::scalarise::reinterpret;
use frame::Frame;
use kernlib_ir::builder::{I32, I64, width};
use kernlib_ir::{
    AddressSpace, Binary, BlockId, Body, Build, Builder, Comparison, Edge, Op, Query, Terminator, Type, Value,
};
use regions::Region;
use rustc_hash::FxHashMap;

/// The function's type. It runs the groups `first..end` of the row at `y` and `z`. It gives zero, or else one more
/// than the first of them in which some work-items miss a barrier.
///
/// `words` has the answers to [`GRID_FACTS`], the bits of each lane of the kernel's parameters, the address of each
/// variable that the module only declares, and the arena's address.
pub type Entry = unsafe extern "C" fn(context: *mut u8, words: *const u64, first: u64, end: u64, y: u64, z: u64) -> u64;

/// What is the same for all groups of a launch.
pub const GRID_FACTS: [Query; 13] = [
    Query::WorkDim,
    Query::NumGroups(0),
    Query::NumGroups(1),
    Query::NumGroups(2),
    Query::GlobalSize(0),
    Query::GlobalSize(1),
    Query::GlobalSize(2),
    Query::GlobalOffset(0),
    Query::GlobalOffset(1),
    Query::GlobalOffset(2),
    Query::EnqueuedLocalSize(0),
    Query::EnqueuedLocalSize(1),
    Query::EnqueuedLocalSize(2),
];

const POINTER: Type = Type::pointer(AddressSpace::Generic);

/// The bits of x86's control register that flush results and operands.
const FLUSHING: u64 = 0x8040;

/// The body of an [`Entry`], and what it needs of its context.
pub struct Grouped {
    pub body: Body,
    pub frame_size: u64,
    /// Whether the gangs take turns, so that each needs a frame. Otherwise each runs to its end.
    pub has_barriers: bool,
}

/// That for the [pruned](crate::tidy::prune) code of a `gang`. If it `may_flush`, x86 flushes subnormals meanwhile.
pub fn group(output: &mut Output, gang: &Body, gangs: Gangs, may_flush: bool) -> Result<Grouped> {
    let mut b = Builder::new();
    let [context, words] = [(); 2].map(|()| b.param(Body::ENTRY, POINTER));
    let [first, end, y, z] = [(); 4].map(|()| b.param(Body::ENTRY, I64));
    let mut words = Words { place: words, taken: 0 };
    let mut answers: FxHashMap<Query, Value> =
        GRID_FACTS.map(|fact| (fact, words.take(&mut b, I64))).into_iter().collect();
    answers.extend([(Query::GroupId(1), y), (Query::GroupId(2), z), (Query::SubGroupLocalId, b.constant(I64, 0))]);
    let params = gang.blocks[Body::ENTRY].params.iter();
    let mut fixed = params.map(|&param| (param, words.take(&mut b, gang.values.ty(param)))).collect();
    let (live, regions) = (liveness(gang)?, Region::all(gang));
    let frame = Frame::new(&output.module, gang, &live, &regions, gangs, &mut b, &mut fixed)?;
    let usual_mode = (may_flush && cfg!(target_arch = "x86_64")).then(|| start_flushing(output, &mut b));

    let (done, failed, after) = (b.block(), b.block(), b.block());
    let (next_group, [x]) = b.start_loop([first]);
    let next = b.binary_with(Binary::Add, x, 1);
    answers.insert(Query::GroupId(0), x);
    let mut this = Grouper { gang, live, gangs, b, answers, fixed, frame, context, done, failed };
    (0..3).for_each(|axis| this.find_size(axis));
    this.regions(&regions);

    let Grouper { mut b, frame, .. } = this;
    b.current = failed;
    b.jump(after, &[next]);
    b.current = done;
    let (goes_on, success) = (b.compare(Comparison::ULt, next, end), b.constant(I64, 0));
    b.leave_if(goes_on, false, Edge::new(next_group, &[next]));
    b.jump(after, &[success]);
    b.current = after;
    usual_mode.map(|mode| output.intrinsic(&mut b, "x86.sse.ldmxcsr", &[mode], None));
    let status = b.param(after, I64);
    b.end(Terminator::Return([status][..].into()));
    Ok(frame.finish(b.body))
}

/// A `Value` or `BlockId` that is a key is the gang's; the others are the new function's.
struct Grouper<'a> {
    gang: &'a Body,
    live: Live,
    gangs: Gangs,
    b: Builder,
    /// To each query.
    answers: FxHashMap<Query, Value>,
    /// The values that are the same in the whole function.
    fixed: FxHashMap<Value, Value>,
    frame: Frame<'a>,
    context: Value,
    /// Where a group goes that has finished, and one in which some work-items miss a barrier.
    done: BlockId,
    failed: BlockId,
}

impl Grouper<'_> {
    /// The last group along an `axis` has what is left.
    fn find_size(&mut self, axis: u8) {
        let (b, full) = (&mut self.b, Query::EnqueuedLocalSize(axis));
        if let Some(side) = self.gangs.known(Query::LocalSize(axis)) {
            return self.answers.extend([full, Query::LocalSize(axis)].map(|query| (query, b.constant(I64, side))));
        }
        let before = b.binary(Binary::Mul, self.answers[&Query::GroupId(axis)], self.answers[&full]);
        let left = b.binary(Binary::Sub, self.answers[&Query::GlobalSize(axis)], before);
        self.answers.insert(Query::LocalSize(axis), b.binary(Binary::UMin, left, self.answers[&full]));
    }
}

struct Words {
    place: Value,
    taken: u64,
}

impl Words {
    fn take(&mut self, b: &mut Builder, ty: Type) -> Value {
        let lane = |_| {
            let index = b.constant(I64, self.taken);
            let place = b.offset(self.place, I64, index);
            let word = b.load(place, I64);
            let bits = b.resize(word, Type::int(width(ty) as u16));
            self.taken += 1;
            reinterpret(b, bits, ty.scalar().map_or(ty, Type::from))
        };
        let lanes: Vec<Value> = (0..ty.lanes()).map(lane).collect();
        b.assemble(ty, &lanes)
    }
}

/// Gives the place of the mode to go back to.
fn start_flushing(output: &mut Output, b: &mut Builder) -> Value {
    let one = b.int(1);
    let [usual, flushing] = [(); 2].map(|()| b.op(Op::Allocate { element: I32, align: 4 }, &[one], POINTER));
    output.intrinsic(b, "x86.sse.stmxcsr", &[usual], None);
    let mode = b.load(usual, I32);
    let mode = b.binary_with(Binary::Or, mode, FLUSHING);
    b.store(flushing, mode);
    output.intrinsic(b, "x86.sse.ldmxcsr", &[flushing], None);
    usual
}
