//! Loads, stores and copies. All of the memory is compared, so a write beside the mark shows.

use crate::conversion::{rounding, to_float};
use crate::lanewise::{Expected, flush};
use crate::samples::random;
use crate::subject::{Input, LOCAL_BYTES, Subject};
use kernlib_ir::{AddressSpace, Primitive};

pub fn check(subject: &Subject) {
    match subject.name() {
        name if name.starts_with("vload") => rows(subject, 1),
        name if name.starts_with("vstore") => rows(subject, 2),
        "async_work_group_copy" | "async_work_group_strided_copy" => copy(subject),
        "prefetch" => leaves_memory_alone(subject, 0),
        "wait_group_events" => leaves_memory_alone(subject, 1),
        name => panic!("{name} has no reference"),
    }
}

fn scalars(rng: &mut fastrand::Rng, ty: Primitive, count: usize) -> Vec<u64> {
    (0..count).map(|_| random(rng, ty)).collect()
}

/// Each work-item has an array of its own, in which it loads or stores one row. `pointer` is that parameter's index.
fn rows(subject: &Subject, pointer: usize) {
    const ITEMS: usize = 12;
    let (mut rng, stored, is_load) = (subject.rng(), subject.param(pointer).0, pointer == 1);
    let (value, lanes) = if is_load { subject.result() } else { subject.param(0) };
    let is_aligned = subject.name().contains("a_half");
    let row = if is_aligned { lanes.next_power_of_two() } else { lanes };
    // An odd stride leaves most arrays with no more than a scalar's alignment.
    let stride = if is_aligned { 3 * row } else { (3 * row) | 1 };
    let (before, values) = (scalars(&mut rng, stored, ITEMS * stride), scalars(&mut rng, value, ITEMS * lanes));
    let mut inputs = vec![
        Input::Each((0..ITEMS as u64).map(|item| item % 3).collect()),
        Input::Memory { scalars: before.clone(), stride },
    ];
    if !is_load {
        inputs.insert(0, Input::Each(values.clone()));
    }
    let mut outcome = subject.run(&subject.range(1, ITEMS), &inputs);
    let mut after = outcome.memory.remove(0);
    for (index, &bits) in values.iter().enumerate() {
        let (item, lane) = (index / lanes, index % lanes);
        let place = item * stride + item % 3 * row + lane;
        let (source, from, got, to) = match is_load {
            true => (before[place], stored, outcome.results[index], value),
            false => (bits, value, std::mem::replace(&mut after[place], before[place]), stored),
        };
        let allows = |source| match from == to {
            true => got == source,
            false => Expected::Bits(to_float(source, from, to, rounding(subject.name(), to))).allows(got, to),
        };
        let allowed =
            allows(source) || !subject.platform.profile.subnormals && from != to && allows(flush(source, from));
        assert!(allowed, "{subject} turns {source:#x} into {got:#x}");
    }
    assert_eq!(after, before, "{subject} writes outside its row");
}

fn copy(subject: &Subject) {
    let (mut rng, (ty, lanes)) = (subject.rng(), subject.param(0));
    let (room, is_strided) = (lanes.next_power_of_two(), subject.name().contains("strided"));
    let most = (LOCAL_BYTES / (room * ty.bits() as usize / 8) - 1).min(80);
    for (size, count) in [(33, most), (7, 0), (70, 9)] {
        let stride = if is_strided { rng.usize(2..4) } else { 1 };
        let strides = if subject.space(0) == Some(AddressSpace::Global) { [stride, 1] } else { [1, stride] };
        let [mut to, from] = strides.map(|stride| {
            (0..(count * stride + 1) * room).map(|_| rng.u64(..) >> (64 - ty.bits())).collect::<Vec<_>>()
        });
        let mut inputs =
            vec![Input::shared(to.clone()), Input::shared(from.clone()), Input::Each(vec![count as u64; size])];
        inputs.extend(is_strided.then(|| Input::Each(vec![stride as u64; size])));
        for index in 0..count {
            to[index * strides[0] * room..][..room].copy_from_slice(&from[index * strides[1] * room..][..room]);
        }
        assert!(
            subject.run(&subject.range(1, size), &inputs).memory == [to, from],
            "{subject} of {count} in a group of {size}"
        );
    }
}

fn leaves_memory_alone(subject: &Subject, pointer: usize) {
    let before = scalars(&mut subject.rng(), subject.param(pointer).0, 16);
    let mut inputs = vec![Input::Each(vec![0])];
    inputs.insert(pointer, Input::shared(before.clone()));
    assert_eq!(subject.run(&subject.range(1, 1), &inputs).memory, [before], "{subject}");
}
