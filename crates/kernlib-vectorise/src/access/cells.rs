//! Finds the accesses that each lane makes to neighbouring elements, such as those of a pixel or a small struct.
//! They are moved together, as a *cell*.

use super::offsets::MAX_STEP;
use crate::analysis::Analysis;
use crate::arena::ARENA_ALIGN;
use crate::shape::{Shape, Steps, stride};
use crate::tidy::is_pure;
use kernlib_ir::builder::width;
use kernlib_ir::{AddressSpace, Block, Flags, Inst, Op, Scalar, Type, Value};
use std::collections::BTreeMap;

/// The most elements from one lane's cell to the next for which loading them all beats picking them out.
const MAX_SPARSENESS: i64 = 4;

/// An instruction, or several accesses.
pub enum Step<'a> {
    Other(&'a Inst),
    Access(Cell<'a>),
}

/// How far apart the addresses of the lanes are, in bytes.
#[derive(Clone)]
pub enum Spread {
    Same,
    Fixed(Steps),
    Scattered { likely: Option<i64> },
}

pub struct Cell<'a> {
    /// Each access, with the index of its element. Loads may leave some out.
    pub members: Vec<(&'a Inst, u32)>,
    /// The address of the first element is the sum of these three.
    pub base: Value,
    pub offset: Value,
    pub displacement: i64,
    pub align: u32,
    pub spread: Spread,
    /// Whether no other thread sees the memory, which also has margins.
    pub is_own: bool,
    /// The bytes in an element, and the elements.
    pub size: u32,
    pub count: u32,
}

impl Cell<'_> {
    pub fn is_store(&self) -> bool {
        self.members[0].0.results.is_empty()
    }

    pub fn bytes(&self) -> u32 {
        self.size * self.count
    }

    /// The bytes that go into a lane together. Shifts part the small elements in such a *word*.
    pub fn word(&self) -> u32 {
        if self.count.is_power_of_two() { self.bytes().min(4).max(self.size) } else { self.size }
    }

    pub fn words(&self) -> u32 {
        self.bytes() / self.word()
    }

    /// Whether each lane's follows that of the lane before.
    pub fn is_run(&self, steps: &[i64]) -> bool {
        stride(steps) == Some(self.bytes().into())
    }

    /// The bytes from the lowest address to the end of the highest cell.
    pub fn span(&self, steps: &[i64]) -> i64 {
        steps.iter().max().unwrap_or(&0) - steps.iter().min().unwrap_or(&0) + i64::from(self.bytes())
    }

    /// Whether they are so close that all words in their span may as well be loaded.
    pub fn is_dense(&self, steps: &[i64]) -> bool {
        let word = i64::from(self.word());
        steps.iter().all(|step| (step - steps[0]) % word == 0)
            && self.span(steps) <= MAX_SPARSENESS * word * steps.len() as i64
    }

    /// Whether they fill their span, in any order.
    pub fn is_block(&self, steps: &[i64]) -> bool {
        let mut sorted = steps.to_vec();
        sorted.sort_unstable();
        self.is_run(&sorted)
    }

    /// Whether an idle lane may read its own, and write it back.
    pub fn has_margins(&self, steps: &[i64]) -> bool {
        self.is_own && self.span(steps) <= ARENA_ALIGN as i64
    }
}

/// Accesses with these in common differ only in their displacements.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Kind {
    base: Value,
    offset: Value,
    size: u32,
    is_store: bool,
}

/// The steps that do what `block` does. A cell is loaded at its first access, and stored at its last.
pub fn steps<'a>(analysis: &Analysis<'a>, block: &'a Block) -> Vec<Step<'a>> {
    let values = &analysis.body.values;
    // The places in the block of the accesses that may still be joined by others, and of those that may not.
    let (mut open, mut closed) = (BTreeMap::<Kind, Vec<usize>>::new(), Vec::new());
    let mut placed: Vec<(usize, Step)> = Vec::new();
    for (at, inst) in block.insts.iter().enumerate() {
        let Some(kind) = kind(analysis, inst) else {
            if !is_pure(&inst.op) {
                closed.extend(std::mem::take(&mut open));
            }
            placed.push((at, Step::Other(inst)));
            continue;
        };
        let is_volatile = inst.flags.contains(Flags::VOLATILE);
        let distance =
            |&other: &usize| displacement(analysis, &block.insts[other]).abs_diff(displacement(analysis, inst));
        let is_in_the_way = |other: &Kind, places: &mut Vec<usize>| match *other == kind {
            _ if is_volatile => true,
            true => kind.is_store && places.iter().any(|other| distance(other) < kind.size.into()),
            false => (kind.is_store || other.is_store) && may_overlap(values.ty(kind.base), values.ty(other.base)),
        };
        closed.extend(open.extract_if(.., is_in_the_way));
        let is_alone = match spread(analysis, kind) {
            Spread::Same => true,
            Spread::Fixed(steps) => stride(&steps).is_some_and(|stride| stride.abs() == kind.size.into()),
            Spread::Scattered { likely } => likely == Some(kind.size.into()),
        };
        if is_alone || is_volatile { closed.push((kind, vec![at])) } else { open.entry(kind).or_default().push(at) }
    }
    for (kind, mut places) in closed.into_iter().chain(open) {
        places.sort_by_key(|&at| displacement(analysis, &block.insts[at]));
        let accesses: Vec<&Inst> = places.iter().map(|&at| &block.insts[at]).collect();
        let mut done = 0;
        while done < places.len() {
            let cell = first_cell(analysis, kind, &accesses[done..]);
            let places = places[done..][..cell.members.len()].iter().copied();
            done += cell.members.len();
            placed.extend(if kind.is_store { places.max() } else { places.min() }.map(|at| (at, Step::Access(cell))));
        }
    }
    placed.sort_by_key(|&(at, _)| at);
    placed.into_iter().map(|(_, step)| step).collect()
}

fn kind(analysis: &Analysis, inst: &Inst) -> Option<Kind> {
    let moved = match inst.op {
        Op::Load { .. } => inst.results[0],
        Op::Store { .. } => inst.args[3],
        _ => return None,
    };
    let size = width(analysis.body.values.ty(moved)) / 8;
    Some(Kind { base: inst.args[0], offset: inst.args[1], size, is_store: inst.results.is_empty() })
}

fn displacement(analysis: &Analysis, access: &Inst) -> i64 {
    analysis.body.values.bits(access.args[2]).expect("a displacement is a constant") as i64
}

fn may_overlap(one: Type, other: Type) -> bool {
    one == other || [one, other].contains(&Type::pointer(AddressSpace::Generic))
}

fn spread(analysis: &Analysis, kind: Kind) -> Spread {
    let [base, offset] = [kind.base, kind.offset].map(|part| analysis.shape(part));
    let (Shape::Regular { steps: first, .. }, Shape::Regular { steps: second, .. }) = (base, offset) else {
        return Spread::Scattered { likely: base.likely().zip(offset.likely()).and_then(|(x, y)| x.checked_add(y)) };
    };
    let parts = || first.iter().chain(second);
    if parts().flat_map(|steps| steps.iter()).any(|step| !(-MAX_STEP..MAX_STEP).contains(step)) {
        return Spread::Scattered { likely: None };
    }
    let sum = |lane| parts().map(|steps| steps[lane]).sum();
    parts().next().map_or(Spread::Same, |steps| Spread::Fixed((0..steps.len()).map(sum).collect()))
}

/// The cell that starts with the first of the sorted `accesses`.
fn first_cell<'a>(analysis: &Analysis, kind: Kind, accesses: &[&'a Inst]) -> Cell<'a> {
    let (Kind { base, offset, size, is_store }, start) = (kind, displacement(analysis, accesses[0]));
    let index = |(number, &access): (i64, &&'a Inst)| {
        let distance = displacement(analysis, access) - start;
        let index = distance / i64::from(size);
        let fits = distance % i64::from(size) == 0 && index < (16 / size).max(4).into();
        (fits && (index == number || !is_store)).then_some((access, index as u32))
    };
    let mut members: Vec<(&Inst, u32)> = (0..).zip(accesses).map_while(index).collect();
    let (Op::Load { align } | Op::Store { align }) = accesses[0].op else { unreachable!("it has a kind") };
    let (spread, extent) = (spread(analysis, kind), members[members.len() - 1].1 + 1);
    let count = match &spread {
        Spread::Fixed(steps) if extent == 3 && stride(steps) == Some((3 * size).into()) => 3,
        // The rest of an aligned vector lies in the same page.
        _ if !is_store && align >= size * extent.next_power_of_two() => extent.next_power_of_two(),
        _ => {
            let mut extents = members.iter().rev().map(|&(_, index)| index + 1);
            extents.find(|extent| extent.is_power_of_two()).unwrap_or(1)
        }
    };
    members.retain(|&(_, index)| index < count);
    let is_local = analysis.body.values.ty(base).scalar() == Some(Scalar::Pointer(AddressSpace::Local));
    let is_own = is_local || analysis.variables.contains(&base);
    Cell { members, base, offset, displacement: start, align, spread, is_own, size, count }
}
