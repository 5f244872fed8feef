//! Masks, loops, and each lane's own memory.

use crate::{Case, Number, panic_message};
use kernlib::{Integer, Isa, Mask, Portable};

property!(masks_tell_their_lanes = masks: i8, u64; twice i32);

fn masks<I: Number + Integer, S: Isa>(case: &mut Case<S>) {
    let ((mask, active), index, value) = (case.mask(), case.random.usize(..100), case.random.bool());
    let lanes = |mask: Mask<S>| Vec::from_iter(mask.active_lanes());
    assert_eq!((lanes(mask), mask.count(), mask.none()), (active.clone(), active.len(), active.is_empty()));
    assert_eq!(mask.lane(index), active.contains(&(index % S::LANES)));
    let changed = (0..S::LANES).filter(|lane| if *lane == index % S::LANES { value } else { active.contains(lane) });
    assert_eq!(lanes(mask.with_lane(index, value)), Vec::from_iter(changed));
    assert_eq!(lanes(Mask::first(case.isa, index)), Vec::from_iter(0..index.min(S::LANES)));
    case.assert_active("to_vector", mask.to_vector(), &active, |_, _| I::of(-1));

    let (x, a) = case.small::<I>(9);
    let shown = (0..S::LANES).map(|lane| if active.contains(&lane) { format!("{:?}", a[lane]) } else { "_".into() });
    assert_eq!(x.display(mask).to_string(), format!("[{}]", Vec::from_iter(shown).join(", ")));
}

property!(a_loop_runs_each_lane_as_long_as_it_would_alone = loops: u8, i64);

fn loops<I: Number + Integer, S: Isa>(case: &mut Case<S>) {
    let ((mask, active), (limits, a)) = (case.mask(), case.small::<I>(20));
    let (mut steps, mut round) = (case.isa.splat(I::of(0)), 0);
    mask.repeat(|active| {
        steps.set(active, steps + I::of(1));
        round += 1;
        // True again in a lane that has left, which must not come back.
        limits.differs(I::of(round - 1))
    });
    case.assert_active("repeat", steps, &active, |_, lane| I::of(a[lane].whole() + 1));
}

#[test]
fn an_assertion_fails_only_in_an_active_lane() {
    let isa = Portable::NEW.twice().twice();
    let holds = Mask::from_bits(isa, 0b0011);
    holds.assert(Mask::from_bits(isa, 0b0010), "unused");
    assert_eq!(
        panic_message(|| holds.assert(Mask::from_bits(isa, 0b1001), "x > 0")),
        "assertion failed in lane 3: x > 0"
    );
}

#[cfg(feature = "std")]
mod arrays {
    use super::*;
    use kernlib::LaneArrays;

    property!(each_lane_has_an_array_of_its_own = arrays: f32);

    fn arrays<T: Number, S: Isa>(case: &mut Case<S>) {
        let ((mask, active), (last, lasts), (x, a)) = (case.mask(), case.small::<i32>(9), case.vector::<T>());
        let mut arrays = LaneArrays::new(last + 1, mask);
        arrays.set(last, x, mask);
        case.assert_active("get", arrays.get(last, mask), &active, |_, lane| a[lane]);
        for lane in 0..S::LANES {
            let expected =
                active.contains(&lane).then(|| [vec![T::default(); lasts[lane] as usize], vec![a[lane]]].concat());
            case.assert_same("array", &arrays[lane], &expected.unwrap_or_default());
        }
    }

    #[test]
    fn a_lane_cannot_reach_its_neighbours_array() {
        let (isa, first) = (Portable::NEW.twice(), Mask::first(Portable::NEW.twice(), 1));
        let arrays = LaneArrays::<u8, _>::new(isa.splat(2), Mask::splat(isa, true));
        assert!(panic_message(|| arrays.get(isa.splat(2), first)).contains("outside the lane's array"));
        assert!(panic_message(|| LaneArrays::<u8, _>::new(isa.splat(-1), first)).contains("negative"));
    }
}
