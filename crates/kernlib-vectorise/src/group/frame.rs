//! A gang's own memory. It holds the private variables, and the values that outlive a barrier, unless those are
//! quicker to compute again.

use super::Grouped;
use super::regions::Region;
use crate::Result;
use crate::arena::{Arena, CACHE_LINE};
use crate::gangs::Gangs;
use crate::graph::{Blocks, Live};
use crate::scalarise::advance;
use crate::tidy::{is_pure, prune};
use kernlib_ir::builder::{I8, I64, instructions};
use kernlib_ir::{AddressSpace, BlockId, Body, Build, Builder, Inst, Layout, Module, Op, Query, Type, Value};
use rustc_hash::FxHashMap;
use std::collections::BTreeMap;

/// The most instructions that are repeated for a value. Those that are the same for all gangs will leave their loop.
const MAX_REPEATED: Work = Work { all: 32, for_each_gang: 4 };

/// The most bytes of private variables that go on the stack, where LLVM knows what else cannot touch them.
const MAX_ON_STACK: u64 = 1 << 15;

pub struct Frame<'a> {
    pub size: u64,
    pub has_barriers: bool,
    /// The instruction of each value that depends on nothing but ids and arguments.
    pub recipes: FxHashMap<Value, &'a Inst>,
    /// Where each variable and each waiting value lies.
    offsets: FxHashMap<Value, u64>,
    /// The offset that each value was loaded from, and that each address for a store has.
    loaded: FxHashMap<Value, u64>,
    places: FxHashMap<Value, u64>,
}

#[derive(Clone, Copy, Default)]
struct Work {
    all: u32,
    for_each_gang: u32,
}

impl<'a> Frame<'a> {
    /// That of `gang`. What goes on the stack is added to `b`, and to the `fixed` values.
    pub fn new(
        module: &Module,
        gang: &'a Body,
        live: &Live,
        regions: &[Region],
        gangs: Gangs,
        b: &mut Builder,
        fixed: &mut FxHashMap<Value, Value>,
    ) -> Result<Self> {
        let starts: Blocks =
            regions.iter().flat_map(|it| &it.starts).copied().filter(|&it| it != Body::ENTRY).collect();
        let mut room_on_stack = if gangs.lanes == 1 && starts.is_empty() { MAX_ON_STACK } else { 0 };
        let (mut arena, mut offsets) = (Arena::default(), FxHashMap::default());
        for inst in instructions(gang) {
            let Op::Allocate { align, .. } = inst.op else { continue };
            let (count, ty) = (gang.values.0[inst.args[0]], gang.values.ty(inst.results[0]));
            let size = gang.values.bits(inst.args[0]).filter(|_| ty == Type::pointer(AddressSpace::Private));
            if let Some(size) = size.filter(|&size| size > room_on_stack) {
                let align = u64::from(align).max(size.next_power_of_two().min(CACHE_LINE));
                offsets.insert(inst.results[0], arena.reserve(size, align)?);
            } else {
                room_on_stack -= size.unwrap_or(0);
                let count = b.body.values.0.push(count);
                fixed.insert(inst.results[0], b.op(inst.op.clone(), &[count], ty));
            }
        }
        let (recipes, layout) = (recipes(gang), Layout::new(module, 8));
        let waits = |value: &Value| !fixed.contains_key(value) && !recipes.contains_key(value);
        let edges = gang.blocks.values().flat_map(|block| block.terminator.edges());
        let copies = edges.flat_map(|edge| gang.blocks[edge.target].params.iter().zip(&edge.args));
        let waiting = starts.iter().map(|&start| (start, live[start].iter().copied().filter(waits)));
        for sharers in share_places(waiting, copies.filter(|_| !regions[0].is_shared())) {
            let offset = arena.reserve_value(layout.extent(gang.values.ty(sharers[0])).size)?;
            offsets.extend(sharers.into_iter().map(|value| (value, offset)));
        }
        let (loaded, places) = Default::default();
        Ok(Self { size: arena.size(), has_barriers: !starts.is_empty(), recipes, offsets, loaded, places })
    }

    /// Whether `value` has a place.
    pub fn holds(&self, value: Value) -> bool {
        self.offsets.contains_key(&value) && !self.recipes.contains_key(&value)
    }

    /// The place of a variable or a waiting `value`, in the frame at `address`.
    pub fn place(&self, b: &mut Builder, address: Value, value: Value) -> Value {
        advance(b, address, self.offsets[&value])
    }

    pub fn load(&mut self, b: &mut Builder, address: Value, value: Value, ty: Type) -> Value {
        let place = self.place(b, address, value);
        let loaded = b.load(place, ty);
        self.loaded.insert(loaded, self.offsets[&value]);
        loaded
    }

    pub fn store(&mut self, b: &mut Builder, address: Value, value: Value, held: Value) {
        let offset = b.constant(I64, self.offsets[&value]);
        let place = b.offset(address, I8, offset);
        self.places.insert(place, self.offsets[&value]);
        b.store(place, held);
    }

    /// Drops from `body` the stores of what was loaded from the same place.
    pub fn finish(self, mut body: Body) -> Grouped {
        prune(&mut body);
        let changes_nothing = |inst: &Inst| match (&inst.op, &inst.args[..]) {
            (Op::Store { .. }, [place, held]) => {
                self.places.get(place).is_some_and(|at| self.loaded.get(held) == Some(at))
            }
            _ => false,
        };
        body.blocks.values_mut().for_each(|block| block.insts.retain(|inst| !changes_nothing(inst)));
        Grouped { body, frame_size: self.size, has_barriers: self.has_barriers }
    }
}

fn recipes(gang: &Body) -> FxHashMap<Value, &Inst> {
    let params = gang.blocks[Body::ENTRY].params.iter();
    let mut works: FxHashMap<Value, Work> = params.map(|&param| (param, Work::default())).collect();
    let mut recipes = FxHashMap::default();
    for inst in instructions(gang).filter(|inst| is_pure(&inst.op) || matches!(inst.op, Op::Allocate { .. })) {
        let add = |sum: Work, arg: &Value| {
            let more = works.get(arg).copied().or(gang.values.0[*arg].constant.map(|_| Work::default()))?;
            Some(Work { all: sum.all + more.all, for_each_gang: sum.for_each_gang + more.for_each_gang })
        };
        let Some(Work { all, for_each_gang }) = inst.args.iter().try_fold(Work::default(), add) else { continue };
        let differs = for_each_gang > 0 || matches!(inst.op, Op::Query(Query::LocalId(0)) | Op::Allocate { .. });
        let work = Work { all: all + 1, for_each_gang: for_each_gang + u32::from(differs) };
        if work.all <= MAX_REPEATED.all && work.for_each_gang <= MAX_REPEATED.for_each_gang {
            works.insert(inst.results[0], work);
            recipes.insert(inst.results[0], inst);
        }
    }
    recipes
}

/// Sorts the values that wait at each start into those that share a place. A block's parameter shares that of its
/// argument, if the two never wait together. Then a loop around barriers does not copy its state from one to the next.
fn share_places<'a, Waiting: Iterator<Item = Value>>(
    starts: impl Iterator<Item = (BlockId, Waiting)>,
    copies: impl Iterator<Item = (&'a Value, &'a Value)>,
) -> Vec<Vec<Value>> {
    // By its first member: each set, and the starts at which one of them waits.
    let mut sets = BTreeMap::<Value, (Vec<Value>, Blocks)>::new();
    for (start, waiting) in starts {
        waiting.for_each(|value| _ = sets.entry(value).or_insert_with(|| (vec![value], Blocks::new())).1.insert(start));
    }
    let mut leaders: FxHashMap<Value, Value> = sets.keys().map(|&value| (value, value)).collect();
    for pair in copies {
        let (Some(&one), Some(&other)) = (leaders.get(pair.0), leaders.get(pair.1)) else { continue };
        let [small, large] = if sets[&one].0.len() < sets[&other].0.len() { [one, other] } else { [other, one] };
        if sets[&small].1.is_disjoint(&sets[&large].1) {
            let (members, starts) = sets.remove(&small).unwrap_or_default();
            leaders.extend(members.iter().map(|&member| (member, large)));
            let joined = sets.entry(large).or_default();
            joined.0.extend(members);
            joined.1.extend(starts);
        }
    }
    sets.into_values().map(|(members, _)| members).collect()
}
