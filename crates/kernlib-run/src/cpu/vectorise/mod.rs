//! Turns a kernel into a function that runs work-groups, a gang at a time.
//!
//! Barriers cut the kernel into regions, each of which becomes a loop over the gangs. What a gang needs in the next
//! region waits in the *context*, unless it can be computed again from ids and arguments.
//!
//! Values that pass between blocks, and the masks of waiting lanes, are variables that LLVM turns into registers.

mod control;
mod divide;
mod lanes;
mod linear;
mod memory;
mod operations;

use super::analysis::{Analysis, Blocks, definitions, ends_at_barrier};
use super::gangs::Gangs;
use super::shape::Shape;
use crate::host::builder::{Builder, I8, I32, I64, instructions, width};
use kernlib_ir::{
    AddressSpace, Attribute, Binary, BlockId, Body, Cast, Comparison, Constant, Edge, Format, Function, FunctionId,
    Inst, Module, Op, Profile, Query, Scalar, Terminator, Type, Value,
};
use lanes::Lanes;
use rustc_hash::{FxHashMap, FxHashSet};

/// The function's type. It runs the groups `first..end` of the row at `y` and `z`. It gives zero, or else one more
/// than the first of them in which some work-items miss a barrier.
///
/// `words` has the answers to [`GRID_FACTS`], the bits of each of the kernel's parameters, and the arena's address.
pub type Entry = unsafe extern "C" fn(words: *const u64, context: *mut u8, first: u64, end: u64, y: u64, z: u64) -> u64;

/// What is the same for all groups of a launch.
pub const GRID_FACTS: [Query; 10] = [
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
];

const POINTER: Type = Type::pointer(AddressSpace::Global);

/// The longest chain of instructions that is repeated to spare a place in the context.
const MAX_RECOMPUTED: u32 = 32;

/// Gives an [`Entry`] called `name`, and the size of its context. It adds what that calls to `module`.
pub fn vectorise(
    module: &mut Module,
    name: &str,
    analysis: &Analysis,
    gangs: Gangs,
    profile: Profile,
) -> (Function, u64) {
    let mut b = Builder::new();
    let [words, context] = [(); 2].map(|()| b.param(Body::ENTRY, POINTER));
    let [first, end, y, z] = [(); 4].map(|()| b.param(Body::ENTRY, I64));
    let mut next_word = 0..;
    let mut read = |b: &mut Builder, ty: Type| {
        let index = b.constant(I64, next_word.next().unwrap_or_default());
        let place = b.offset(words, I64, index);
        let word = b.load(place, I64);
        let bits = b.resize(word, Type::int(width(ty) as u16));
        b.cast(Cast::Bits, bits, ty)
    };
    let answers: FxHashMap<Query, Value> = GRID_FACTS.into_iter().map(|fact| (fact, read(&mut b, I64))).collect();
    let params = analysis.body.blocks[Body::ENTRY].params.iter();
    let arguments = params.map(|&param| (param, read(&mut b, analysis.body.values.ty(param)))).collect();

    let (starts, slots, intrinsics, deferred) = Default::default();
    let (kept, recipes) = (analysis.live.values().flatten().copied().collect(), recipes(analysis.body));
    let (done, failed) = (b.block(), b.block());
    let mut kernel = Kernel {
        module,
        analysis,
        gangs,
        profile,
        b,
        answers,
        arguments,
        kept,
        recipes,
        deferred,
        context,
        context_size: 0,
        slots,
        intrinsics,
        starts,
        done,
        failed,
    };
    kernel.answers.extend([(Query::GroupId(1), y), (Query::GroupId(2), z)]);
    let status = kernel.with_flushing(|kernel| kernel.groups(first, end));

    let Kernel { mut b, context_size, .. } = kernel;
    b.end(Terminator::Return([status][..].into()));
    let mut function = b.finish(name, &[I64]);
    function.attributes.params = vec![(0, Attribute::NoAlias), (1, Attribute::NoAlias)];
    function.attributes.function = vec![Attribute::NoUnwind];
    (function, context_size)
}

/// The instruction of each value that depends on nothing but ids and arguments.
fn recipes(body: &Body) -> FxHashMap<Value, &Inst> {
    let mut depths: FxHashMap<Value, u32> = body.blocks[Body::ENTRY].params.iter().map(|&param| (param, 0)).collect();
    let mut recipes = FxHashMap::default();
    for inst in instructions(body) {
        let depth = |arg: &Value| depths.get(arg).copied().or(body.values.0[*arg].constant.map(|_| 0));
        let deepest = inst.args.iter().try_fold(0, |deepest, arg| Some(depth(arg)?.max(deepest)));
        if let Op::Query(_) | Op::Binary(_) | Op::Cast(_) | Op::Compare(_) | Op::Select = inst.op
            && let Some(deepest @ ..MAX_RECOMPUTED) = deepest
        {
            depths.insert(inst.results[0], deepest + 1);
            recipes.insert(inst.results[0], inst);
        }
    }
    recipes
}

/// What all regions share. A `Value` or `BlockId` that is a key is the kernel's; the others are the new function's.
struct Kernel<'a> {
    module: &'a mut Module,
    analysis: &'a Analysis<'a>,
    gangs: Gangs,
    profile: Profile,
    b: Builder,
    /// To each query, for the first lane.
    answers: FxHashMap<Query, Value>,
    arguments: FxHashMap<Value, Value>,
    /// The values that are used outside their blocks.
    kept: FxHashSet<Value>,
    recipes: FxHashMap<Value, &'a Inst>,
    /// Instructions that have not been applied to whole vectors, each with its operands.
    deferred: Vec<(&'a Inst, Vec<Lanes>)>,
    context: Value,
    context_size: u64,
    /// The offset in the context of each part of a value.
    slots: FxHashMap<(Value, usize), u64>,
    intrinsics: FxHashMap<String, FunctionId>,
    /// Where each region starts.
    starts: FxHashMap<BlockId, BlockId>,
    /// Where a group goes that has finished, and one in which some work-items miss a barrier.
    done: BlockId,
    failed: BlockId,
}

/// The code of one gang in one region.
struct Region<'k, 'a> {
    k: &'k mut Kernel<'a>,
    blocks: Blocks,
    gang: Value,
    /// The lanes that have a work-item, and those that run the current block.
    alive: Value,
    mask: Value,
    /// Where variables get their first contents.
    prologue: BlockId,
    /// Takes the number of the block at which the gang will go on.
    epilogue: BlockId,
    /// The variables for the parts of each value.
    homes: FxHashMap<Value, Vec<Value>>,
    /// The variable for the lanes that wait at each block.
    pending: FxHashMap<BlockId, Value>,
    labels: FxHashMap<BlockId, control::Labels>,
    /// The values that the current block has computed or read.
    at_hand: FxHashMap<Value, Lanes>,
}

/// Stands for the number of the block after the last.
const FINISHED: u64 = u32::MAX as u64;

/// The bits of x86's control register that flush results and operands.
const FLUSHING: u64 = 0x8040;

impl Kernel<'_> {
    /// Adds `code`, for which x86 flushes subnormals if the profile allows it.
    fn with_flushing(&mut self, code: impl FnOnce(&mut Self) -> Value) -> Value {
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
    fn groups(&mut self, first: Value, end: Value) -> Value {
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

    /// Whether each block that needs `value` computes it anew, so that no variable holds lanes which are seldom used.
    fn is_recomputed(&self, value: Value) -> bool {
        self.recipes.contains_key(&value) && matches!(self.analysis.shape(value), Shape::Linear(_))
    }

    /// Whether `value` goes from block to block in variables.
    fn is_kept(&self, value: Value) -> bool {
        self.kept.contains(&value) && !self.is_recomputed(value)
    }

    /// Room on the stack for a `ty`.
    fn allocate(&mut self, element: Type) -> Value {
        let (current, one) = (std::mem::replace(&mut self.b.current, Body::ENTRY), self.b.constant(I32, 1));
        let variable = self.b.op(Op::Allocate { element, align: 64 }, &[one], POINTER);
        self.b.current = current;
        variable
    }
}

impl Region<'_, '_> {
    /// A new variable, in which each gang finds `initial`.
    fn variable(&mut self, ty: Type, initial: Constant) -> Value {
        let (variable, b) = (self.k.allocate(ty), &mut self.k.b);
        let (current, initial) =
            (std::mem::replace(&mut b.current, self.prologue), b.body.values.constant(ty, initial));
        b.store(variable, initial);
        b.current = current;
        variable
    }

    /// The place in the context of a part of `value`, for this gang.
    fn slot(&mut self, value: Value, part: usize, ty: Type) -> Value {
        let (k, size) = (&mut *self.k, u64::from(width(ty).div_ceil(8) * u32::from(ty.lanes())));
        let start = *k.slots.entry((value, part)).or_insert_with(|| {
            let start = k.context_size.next_multiple_of(size);
            k.context_size = start + size * k.gangs.count();
            start
        });
        let offset = k.b.binary_with(Binary::Mul, self.gang, size);
        let offset = k.b.binary_with(Binary::Add, offset, start);
        k.b.offset(k.context, I8, offset)
    }

    /// Puts into the context what this region may have changed of what is needed at `next`.
    fn save(&mut self, next: BlockId) {
        let analysis = self.k.analysis;
        let defined: Vec<Value> = self.blocks.iter().flat_map(|&id| definitions(&analysis.body.blocks[id])).collect();
        for value in defined.into_iter().filter(|value| analysis.live[next].contains(value)) {
            if !self.k.recipes.contains_key(&value) && !self.k.arguments.contains_key(&value) {
                let lanes = self.read(value);
                for (index, part) in self.k.parts(lanes).into_iter().enumerate() {
                    let slot = self.slot(value, index, self.k.b.ty(part));
                    self.k.b.store(slot, part);
                }
            }
        }
    }

    /// Fills the homes of what is needed at `start`.
    fn restore(&mut self, start: BlockId) {
        let analysis = self.k.analysis;
        for &value in &analysis.live[start] {
            let lanes = if self.k.arguments.contains_key(&value) || self.k.is_recomputed(value) {
                continue;
            } else if self.k.recipes.contains_key(&value) {
                self.recompute(value);
                self.read(value)
            } else {
                let load = |(index, ty)| {
                    let slot = self.slot(value, index, ty);
                    self.k.b.load(slot, ty)
                };
                let parts: Vec<Value> = lanes::part_types(analysis, value).into_iter().enumerate().map(load).collect();
                Lanes::from_parts(analysis.shape(value), &parts)
            };
            self.assign(value, lanes, None);
        }
    }

    fn recompute(&mut self, value: Value) {
        if let Some(&inst) = self.k.recipes.get(&value).filter(|_| !self.at_hand.contains_key(&value)) {
            inst.args.iter().for_each(|&arg| self.recompute(arg));
            self.instruction(inst);
        }
    }
}
