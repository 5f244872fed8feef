//! Moves between lanes, reductions and scans.

use crate::{Case, Number};
use kernlib::{F16, Integer, Isa, Vector};

property!(shuffles_move_the_lanes_that_they_name = shuffles: i8, F16, f32, i64; twice u16, f64);

fn shuffles<T: Number, S: Isa>(case: &mut Case<S>) {
    let ((x, a), (y, b), (indices, sources)) = (case.vector::<T>(), case.vector::<T>(), case.vector::<i32>());
    let (lanes, both) = (S::LANES as isize, [&a[..], &b].concat());
    let (index, offset) = (case.random.usize(..100), case.random.isize(-lanes - 2..=lanes + 2));
    case.assert_lanes("broadcast", x.broadcast(index), |_| a[index % S::LANES]);
    case.assert_lanes("with_lane", x.with_lane(index, b[0]), |i| if i == index % S::LANES { b[0] } else { a[i] });
    case.assert_lanes("shuffle", x.shuffle(indices), |i| a[sources[i] as usize % S::LANES]);
    case.assert_lanes("shuffle2", x.shuffle2(y, indices), |i| both[sources[i] as usize % both.len()]);
    case.assert_lanes("rotate", x.rotate_lanes(offset), |i| a[(i as isize + offset).rem_euclid(lanes) as usize]);
    for offset in [offset, isize::MIN] {
        let source = |i: usize| a.get(i.checked_add_signed(offset)?).copied();
        case.assert_lanes("shift", x.shift_lanes(offset), |i| source(i).unwrap_or_default());
    }
}

property!(reductions_and_scans_fold_the_lanes = reductions: i8, u16, F16, u32, f32, i64, f64; twice i32);

fn reductions<T: Number, S: Isa>(case: &mut Case<S>) {
    let sum = |lanes: &[T]| lanes.iter().map(|lane| lane.whole()).sum::<i128>();
    let (x, a) = case.small::<T>(100);
    case.assert_same("sum", &x.reduce_sum(), &T::of(sum(&a)));
    case.assert_same("wide sum", &x.reduce_sum_as::<i32>(), &(sum(&a) as i32));
    case.assert_lanes("scan", x.exclusive_scan_sum(), |i| T::of(sum(&a[..i])));

    let (x, a) = case.vector::<T>();
    // A signalling NaN gives NEON's minimum a NaN; this makes it quiet.
    let x = x + T::default();
    let numbers = || a.iter().copied().filter(|lane| lane.partial_cmp(lane).is_some());
    let order = |a: &T, b: &T| a.partial_cmp(b).unwrap();
    if let (Some(least), Some(greatest)) = (numbers().min_by(order), numbers().max_by(order)) {
        assert_eq!((x.reduce_min(), x.reduce_max()), (least, greatest), "{x:?}");
    }

    let ((mask, active), odd_lane) = (case.mask(), case.random.usize(..S::LANES));
    let lanes = Vec::from_iter((0..S::LANES).map(|lane| if lane == odd_lane { T::of(7) } else { a[0] }));
    let first = active.first().map(|&lane| lanes[lane]);
    let expected = first.filter(|&first| active.iter().all(|&lane| lanes[lane] == first));
    case.assert_same("reduce_equal", &case.load(&lanes).reduce_equal(mask), &expected);
}

property!(scans_of_bits_fold_the_lanes_before = bit_scans: i8, u32, i64);

fn bit_scans<I: Number + Integer, S: Isa>(case: &mut Case<S>) {
    let (x, a) = case.vector::<I>();
    let before = |i: usize| a[..i].iter().map(|lane| lane.whole());
    case.assert_lanes("and", x.exclusive_scan_and(), |i| I::of(before(i).fold(-1, |all, lane| all & lane)));
    case.assert_lanes("or", x.exclusive_scan_or(), |i| I::of(before(i).fold(0, |some, lane| some | lane)));
    case.assert_lanes("indices", Vector::lane_indices(case.isa), |i| I::of(i as i128));
}
