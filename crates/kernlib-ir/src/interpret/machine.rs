//! Runs one work-group in lock-step.

use super::arithmetic::{junk, mask};
use super::code::{Access, Code, Column, Exit, FINISHED, Gathers, Label, Slot, Step};
use super::memory::{self, Memory};
use super::range::Group;
use super::{Fault, NdRange};
use crate::Type;
use std::ops::Range;

/// The most scalars that all columns together may hold: 2 GiB.
const MAX_SCALARS: u64 = 1 << 28;

pub(super) struct Machine<'a> {
    code: &'a Code,
    memory: Memory<'a>,
    columns: Columns,
    /// The block that each lane waits at.
    waiting: Vec<Label>,
}

struct Columns {
    /// The length of each.
    lanes: usize,
    scalars: Vec<u64>,
}

impl Columns {
    fn span(&self, slot: Slot, lanes: &Range<usize>) -> Range<usize> {
        slot * self.lanes + lanes.start..slot * self.lanes + lanes.end
    }

    fn at(&mut self, slot: Slot, lane: usize) -> &mut u64 {
        &mut self.scalars[slot * self.lanes + lane]
    }
}

/// The lanes that run the current block.
struct Active<'a> {
    label: Label,
    waiting: &'a [Label],
    /// From the first to the last.
    span: Range<usize>,
}

impl Active<'_> {
    fn among(&self, lanes: Range<usize>) -> impl Iterator<Item = usize> {
        lanes.filter(|&lane| self.waiting[lane] == self.label)
    }

    fn lanes(&self) -> impl Iterator<Item = usize> {
        self.among(self.span.clone())
    }
}

impl<'a> Machine<'a> {
    pub fn new(code: &'a Code, mut memory: Memory<'a>, range: &NdRange) -> Result<Self, Fault> {
        if range.local.contains(&0) || !(1..=64).contains(&range.sub_group) {
            return Err(Fault::Arguments("a work-group needs a size, and a sub-group one from 1 to 64".into()));
        }
        let lanes = (0..3).map(|d| range.local[d].min(range.global[d])).fold(1, u64::saturating_mul);
        if lanes.saturating_mul(code.slots as u64) > MAX_SCALARS {
            return Err(Fault::TooLarge("a work-group's values take more than 2 GiB"));
        }
        let lanes = lanes as usize;
        memory.allocate(lanes)?;
        let mut scalars = vec![0; code.slots * lanes];
        for &(slot, bits) in &code.constants {
            scalars[slot * lanes..][..lanes].fill(bits);
        }
        Ok(Self { code, memory, columns: Columns { lanes, scalars }, waiting: Vec::new() })
    }

    pub fn column(&mut self, slot: Slot) -> &mut [u64] {
        &mut self.columns.scalars[slot * self.columns.lanes..][..self.columns.lanes]
    }

    pub fn set(&mut self, column: Column, values: impl Iterator<Item = u64>) {
        self.column(column.slot).iter_mut().zip(values).for_each(|(lane, value)| *lane = value & mask(column.bits));
    }

    pub fn run(&mut self, group: &Group) -> Result<(), Fault> {
        self.memory.start_group();
        self.waiting.clear();
        self.waiting.resize(group.len(), 0);
        loop {
            let label = self.waiting.iter().copied().fold(FINISHED, Label::min);
            let Some(block) = self.code.blocks.get(label as usize) else { return Ok(()) };
            let is_here = |&waits_at: &Label| waits_at == label;
            let first = self.waiting.iter().position(is_here).unwrap_or(0);
            let span = first..self.waiting.iter().rposition(is_here).unwrap_or(0) + 1;
            if block.gathers == Gathers::WorkGroup
                && let Some(absent) = self.waiting.iter().position(|waits_at| !is_here(waits_at))
            {
                return Err(Fault::DivergentBarrier {
                    waiting: group.global_id(first),
                    absent: group.global_id(absent),
                });
            }
            let active = Active { label, waiting: &self.waiting, span: span.clone() };
            for step in &block.steps {
                perform(step, &mut self.columns, &mut self.memory, &active, group)?;
            }
            self.leave(&block.exit, label, span).ok_or_else(|| Fault::Unreachable(group.global_id(first)))?;
        }
    }

    /// Sends on the lanes in `span` that ran the block `label`, unless no lane may be there.
    fn leave(&mut self, exit: &Exit, label: Label, span: Range<usize>) -> Option<()> {
        let default = exit.default?;
        let selectors = &self.columns.scalars[self.columns.span(exit.selector, &span)];
        let lanes = self.waiting[span].iter_mut().zip(selectors);
        let send = |waits_at: &mut Label, next| *waits_at = if *waits_at == label { next } else { *waits_at };
        match exit.cases[..] {
            [] => lanes.for_each(|(waits_at, _)| send(waits_at, default)),
            [(case, target)] => {
                lanes.for_each(|(waits_at, &x)| send(waits_at, if x == case { target } else { default }))
            }
            ref cases => lanes.for_each(|(waits_at, &x)| {
                send(waits_at, cases.iter().find(|case| case.0 == x).map_or(default, |case| case.1));
            }),
        }
        Some(())
    }
}

fn perform(
    step: &Step,
    columns: &mut Columns,
    memory: &mut Memory,
    active: &Active,
    group: &Group,
) -> Result<(), Fault> {
    match *step {
        Step::Compute { ref arithmetic, args, result } => {
            let (args, result) = (args.map(|arg| columns.span(arg, &active.span)), columns.span(result, &active.span));
            let (earlier, out) = columns.scalars[..result.end].split_at_mut(result.start);
            arithmetic.apply(args.map(|arg| &earlier[arg]), out);
        }
        Step::Move { from, to } => {
            let spans = [from, to].map(|slot| columns.span(slot, &active.span));
            let [from, to] = columns.scalars.get_disjoint_mut(spans).expect("no column is moved to itself");
            for ((to, &from), &waits_at) in to.iter_mut().zip(&*from).zip(&active.waiting[active.span.clone()]) {
                *to ^= (*to ^ from) & u64::from(waits_at == active.label).wrapping_neg();
            }
        }
        Step::Access { ref access, address, bytes, align } => {
            let writes = !matches!(access, Access::Load(_));
            for lane in active.lanes() {
                let fault = |problem| Fault::Access { work_item: group.global_id(lane), writes, bytes, problem };
                let place = memory.reach(lane, *columns.at(address, lane), bytes, align, writes).map_err(fault)?;
                transfer(access, place, columns, lane);
            }
        }
        Step::Confine { address, pointer, result } => {
            for lane in active.lanes() {
                let address = *columns.at(address, lane);
                let is_there = memory.space_of(address).map(Type::pointer) == Some(pointer);
                *columns.at(result, lane) = if is_there { address } else { 0 };
            }
        }
        Step::Query { query, result } => {
            active
                .lanes()
                .for_each(|lane| *columns.at(result.slot, lane) = group.answer(query, lane) & mask(result.bits));
        }
        Step::Shuffle { value, lane: source, result } => {
            for lane in active.lanes() {
                let (lanes, index) = (group.sub_group(lane), *columns.at(source, lane));
                let source = lanes.clone().nth(index as usize).filter(|&source| active.waiting[source] == active.label);
                *columns.at(result, lane) = source.map_or(junk(index) & mask(32), |source| *columns.at(value, source));
            }
        }
        Step::Ballot { condition, result } => {
            for lane in active.lanes() {
                let lanes = group.sub_group(lane);
                let votes =
                    active.among(lanes.clone()).map(|voter| *columns.at(condition, voter) << (voter - lanes.start));
                *columns.at(result, lane) = votes.sum();
            }
        }
    }
    Ok(())
}

fn transfer(access: &Access, place: &mut [u8], columns: &mut Columns, lane: usize) {
    match access {
        Access::Load(scalars) => {
            for &(offset, Column { slot, bits }) in scalars {
                *columns.at(slot, lane) = memory::read(&place[offset as usize..], bits);
            }
        }
        Access::Store(scalars) => {
            for &(offset, Column { slot, bits }) in scalars {
                memory::write(&mut place[offset as usize..], bits, *columns.at(slot, lane));
            }
        }
        Access::Update { arithmetic, operands, old } => {
            let ([y, z], x) = (operands.map(|slot| *columns.at(slot, lane)), memory::read(place, old.bits));
            memory::write(place, old.bits, arithmetic.of([x, y, z]));
            *columns.at(old.slot, lane) = x;
        }
    }
}
