//! Work-item functions and collectives, in groups of awkward sizes.

use crate::samples::{decode, encode, integer, limits, random, wrap};
use crate::subject::{Input, Subject};
use kernlib_ir::Primitive;
use kernlib_ir::interpret::NdRange;
use std::array;

/// Where one work-item stands.
struct Item {
    global: [u64; 3],
    group: [u64; 3],
    local: [u64; 3],
    /// The sides of its work-group.
    size: [u64; 3],
}

pub fn check(subject: &Subject) {
    let range =
        |dimensions, global, local| NdRange { dimensions, global, local, offset: [0; 3], sub_group: subject.sub_group };
    let mut ranges = vec![subject.range(2, 1), subject.range(2, 95), range(3, [10, 3, 6], [5, 3, 3])];
    ranges.push(match subject.any_range {
        true => NdRange { offset: [5, 9, 0], ..range(2, [21, 11, 1], [13, 7, 1]) },
        false => subject.range(20, 1001),
    });
    for range in ranges {
        let items: Vec<Item> = (0..volume(range.global)).map(|index| Item::new(&range, index)).collect();
        match subject.name() {
            "get_fence" => assert_eq!(subject.run(&range, &[Input::shared(vec![0])]).results[0] & 2, 2, "{subject}"),
            name if name.starts_with("to_") => {
                let results = subject.run(&range, &[Input::shared(vec![0])]).results;
                assert_eq!(results[0] != 0, name == "to_global", "{subject} of a pointer to global memory");
            }
            name if name.starts_with("get_") => facts(subject, &range, &items),
            // One call has no value to check. contention.cl shows that they make work-items wait.
            name if name.ends_with("barrier") || name.ends_with("fence") => {
                subject.run(&range, &vec![Input::Each(vec![2; items.len()]); subject.overload.params.len()]);
            }
            _ => collective(subject, &range, &items),
        }
    }
}

fn volume(sides: [u64; 3]) -> u64 {
    sides.iter().product()
}

fn flatten([x, y, z]: [u64; 3], sides: [u64; 3]) -> u64 {
    z * sides[1] * sides[0] + y * sides[0] + x
}

impl Item {
    fn new(range: &NdRange, index: u64) -> Self {
        let [width, height, _] = range.global;
        let global = [index % width, index / width % height, index / width / height];
        let group: [u64; 3] = array::from_fn(|d| global[d] / range.local[d]);
        let size = array::from_fn(|d| range.local[d].min(range.global[d] - group[d] * range.local[d]));
        Self { global, group, local: array::from_fn(|d| global[d] % range.local[d]), size }
    }

    fn local_index(&self) -> u64 {
        flatten(self.local, self.size)
    }
}

fn facts(subject: &Subject, range: &NdRange, items: &[Item]) {
    let full = u64::from(range.sub_group);
    for dimension in [0, 1, 2, 3, u32::MAX as usize] {
        let fact = |item: &Item| {
            let (along, index) =
                (|values: [u64; 3], beyond| values.get(dimension).copied().unwrap_or(beyond), item.local_index());
            match subject.name() {
                "get_work_dim" => range.dimensions.into(),
                "get_global_id" => along(item.global, 0) + along(range.offset, 0),
                "get_global_offset" => along(range.offset, 0),
                "get_global_size" => along(range.global, 1),
                "get_group_id" => along(item.group, 0),
                "get_num_groups" => along(range.global, 1).div_ceil(along(range.local, 1)),
                "get_local_id" => along(item.local, 0),
                "get_local_size" => along(item.size, 1),
                "get_enqueued_local_size" => along(range.local, 1),
                "get_global_linear_id" => flatten(item.global, range.global),
                "get_local_linear_id" => index,
                "get_max_sub_group_size" => full,
                "get_sub_group_size" => full.min(volume(item.size) - index / full * full),
                "get_sub_group_id" => index / full,
                "get_sub_group_local_id" => index % full,
                "get_num_sub_groups" => volume(item.size).div_ceil(full),
                "get_enqueued_num_sub_groups" => volume(range.local).div_ceil(full),
                name => panic!("{name} has no reference"),
            }
        };
        let inputs = vec![Input::Each(vec![dimension as u64; items.len()]); subject.overload.params.len()];
        assert_eq!(
            subject.run(range, &inputs).results,
            items.iter().map(fact).collect::<Vec<_>>(),
            "{subject} in {range:?}"
        );
    }
}

fn collective(subject: &Subject, range: &NdRange, items: &[Item]) {
    let ((ty, lanes), mut rng) = (subject.param(0), subject.rng());
    let (kind, action) = subject.name().split_once("_group_").unwrap();
    let full = if kind == "sub" { range.sub_group.into() } else { u64::MAX };
    let team_of = |&index: &usize| (items[index].group, items[index].local_index() / full);
    let mut order: Vec<usize> = (0..items.len()).collect();
    order.sort_by_key(team_of);
    let teams: Vec<&[usize]> = order.chunk_by(|a, b| team_of(a) == team_of(b)).collect();

    let mut columns = vec![vec![0; items.len()]; subject.overload.params.len()];
    columns[0].resize(items.len() * lanes, 0);
    let mut expected = vec![0; items.len() * lanes];
    for team in teams {
        let (usual, odd_one) = (rng.u64(..2) * 256, rng.usize(..2 * team.len()));
        let mut value = |place| match action {
            "any" | "all" => usual ^ if place == odd_one { 256 } else { 0 },
            // Small whole floats add up alike in any order.
            _ if ty.format().is_some() && action.ends_with("add") => encode(rng.i8(-3..=3).into(), ty),
            _ => std::iter::repeat_with(|| random(&mut rng, ty)).find(|&bits| decode(bits, ty).abs() > 1e-30).unwrap(),
        };
        let values: Vec<u64> = (0..team.len() * lanes).map(|index| value(index / lanes)).collect();
        // With fewer coordinates than the range has dimensions, the others are 0.
        let reach =
            if kind == "sub" { team.len() as u64 } else { items[team[0]].size[..columns.len() - 1].iter().product() };
        let (named, folded) = (rng.usize(..reach as usize), scan(action, ty, &values));
        for (place, &item) in team.iter().enumerate() {
            for (column, &coordinate) in columns[1..].iter_mut().zip(&items[team[named]].local) {
                column[item] = if kind == "sub" { named as u64 } else { coordinate };
            }
            for lane in 0..lanes {
                columns[0][item * lanes + lane] = values[place * lanes + lane];
                expected[item * lanes + lane] = match action {
                    "any" => values.iter().any(|&x| x != 0).into(),
                    "all" => values.iter().all(|&x| x != 0).into(),
                    "broadcast" => values[named * lanes + lane],
                    _ if action.starts_with("reduce") => folded[team.len()],
                    _ if action.starts_with("scan_inclusive") => folded[place + 1],
                    _ if action.starts_with("scan_exclusive") => folded[place],
                    _ => panic!("{action} has no reference"),
                };
            }
        }
    }
    let results = subject.run(range, &columns.into_iter().map(Input::Each).collect::<Vec<_>>()).results;
    for (index, (got, expected)) in results.into_iter().zip(expected).enumerate() {
        assert_eq!(got, expected, "{subject} at {index} of {range:?}");
    }
}

/// The fold of the first n `values`, for each n from 0.
pub fn scan(action: &str, ty: Primitive, values: &[u64]) -> Vec<u64> {
    fn running<T: Copy>(
        first: T,
        mut values: impl Iterator<Item = T>,
        combine: fn(T, T) -> T,
    ) -> impl Iterator<Item = T> {
        std::iter::successors(Some(first), move |&so_far| Some(combine(so_far, values.next()?)))
    }
    let combiner = action.rsplit('_').next().unwrap();
    if ty.format().is_some() {
        let (first, combine): (f64, fn(f64, f64) -> f64) = match combiner {
            "min" => (f64::INFINITY, f64::min),
            "max" => (f64::NEG_INFINITY, f64::max),
            "mul" => (1.0, |x, y| x * y),
            _ => (0.0, |x, y| x + y),
        };
        return running(first, values.iter().map(|&bits| decode(bits, ty)), combine)
            .map(|sum| encode(sum, ty))
            .collect();
    }
    let (first, combine): (i128, fn(i128, i128) -> i128) = match combiner {
        "min" => (limits(ty).1, i128::min),
        "max" => (limits(ty).0, i128::max),
        "mul" => (1, i128::wrapping_mul),
        "and" => (-1, |x, y| x & y),
        "or" => (0, |x, y| x | y),
        "xor" => (0, |x, y| x ^ y),
        _ => (0, |x, y| x + y),
    };
    running(first, values.iter().map(|&bits| integer(bits, ty)), combine).map(|sum| wrap(sum, ty)).collect()
}
