//! Turns a kernel into a function that runs work-groups, a gang at a time.
//!
//! Barriers cut the kernel into regions, each of which becomes a loop over the gangs ([`groups`]). What a gang needs
//! in the next region waits in the [`context`].
//!
//! Values that pass between blocks, and the masks of waiting lanes, are variables that LLVM turns into registers.

mod cells;
mod context;
mod control;
mod divide;
mod groups;
mod lanes;
mod linear;
mod memory;
mod operations;

use crate::analysis::{Analysis, Blocks};
use crate::gangs::Gangs;
use kernlib_ir::builder::{Builder, I32, I64, width};
use kernlib_ir::{
    AddressSpace, Attribute, BlockId, Body, Build, Cast, Constant, Function, FunctionId, Inst, Module, Op, Profile,
    Query, Terminator, Type, Value,
};
use lanes::Lanes;
use rustc_hash::{FxHashMap, FxHashSet};

/// The function's type. It runs the groups `first..end` of the row at `y` and `z`. It gives zero, or else one more
/// than the first of them in which some work-items miss a barrier.
///
/// `words` has the answers to [`GRID_FACTS`], the bits of each of the kernel's parameters, the address of each
/// variable that the module only declares, and the arena's address.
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
    let (kept, recipes) = (analysis.live.values().flatten().copied().collect(), context::recipes(analysis.body));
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

impl Kernel<'_> {
    /// Only there do two registers hold so large a table.
    fn has_avx512(&self) -> bool {
        self.profile.cheap_table_bytes == 128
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
}
