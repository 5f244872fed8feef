//! The sub-group functions that not all work-items need call, with a random choice of them calling.

use crate::group::scan;
use crate::samples::{decode, encode, random};
use crate::subject::{Input, Subject};
use fastrand::Rng;

/// What one sub-group passes.
struct Team<'a> {
    subject: &'a Subject<'a>,
    /// The lanes that call.
    active: Vec<usize>,
    /// For each lane, the scalars of each argument.
    args: Vec<Vec<Vec<u64>>>,
}

pub fn check(subject: &Subject) {
    let (full, mut rng) = (subject.sub_group as usize, subject.rng());
    for (groups, size) in [(2, 1), (12, 2 * full + 23)] {
        let sizes = (0..groups).flat_map(|_| (0..size).step_by(full).map(|start| full.min(size - start)));
        let teams: Vec<Team> = sizes.map(|size| Team::new(subject, size, &mut rng)).collect();
        let items = || teams.iter().flat_map(|team| (0..team.args.len()).map(move |lane| (team, lane)));
        let column =
            |index: usize| Input::Each(items().flat_map(|(team, lane)| team.args[lane][index].clone()).collect());
        let inputs: Vec<Input> = (0..subject.overload.params.len()).map(column).collect();
        let absent: Vec<bool> = items().map(|(team, lane)| !team.active.contains(&lane)).collect();
        let results = subject.run_without(&subject.range(groups, size), &inputs, &absent).results;
        for ((team, lane), got) in items().zip(results.chunks(subject.result().1)) {
            if let Some(expected) = team.active.contains(&lane).then(|| team.expected(lane)).flatten() {
                assert_eq!(got, expected, "{subject} in lane {lane} of {:?} with {:?}", team.active, team.args);
            }
        }
    }
}

impl<'a> Team<'a> {
    fn new(subject: &'a Subject, size: usize, rng: &mut Rng) -> Self {
        let (name, full) = (subject.name(), u64::from(subject.sub_group));
        let share = [1, 4, 7, 8][rng.usize(..4)];
        let active: Vec<usize> = (0..size).filter(|_| rng.u8(..8) < share).collect();
        let cluster = 1 << rng.u32(..=full.ilog2());
        let (index, delta) = (rng.u64(..size as u64), rng.i32(-200..200) as u32);
        let (is_vote, usual) =
            (name.contains("logical") || name.contains("_all") || name.ends_with("any"), rng.u64(..2));
        let shared_ballot: Vec<u64> = (0..4).map(|_| rng.u32(..).into()).collect();
        let value = |rng: &mut Rng| {
            let (ty, lanes) = subject.param(0);
            let scalar = |_| match ty.format() {
                // Zeros of both signs are equal, and a NaN is not even equal to itself.
                Some(_) if is_vote && rng.usize(..3 * size) == 0 => encode([f64::NAN, 1.0][rng.usize(..2)], ty),
                Some(_) if is_vote => encode([0.0, -0.0][rng.usize(..2)], ty),
                None if is_vote => (usual ^ u64::from(rng.usize(..size + 1) == 0)) << (ty.bits() - 2),
                None if name == "sub_group_ballot" => rng.u64(..2) << 9,
                // These give the same in any order.
                Some(_) if name.ends_with("add") => encode(rng.i8(-3..=3).into(), ty),
                Some(_) if name.ends_with("mul") => {
                    encode([2.0, 0.5, -1.0].get(rng.usize(..16)).map_or(1.0, |&x| x), ty)
                }
                None if name.ends_with("mul") => random(rng, ty) | 1,
                None if name.ends_with("_and") => random(rng, ty) | random(rng, ty) | random(rng, ty),
                _ => std::iter::repeat_with(|| random(rng, ty)).find(|&bits| decode(bits, ty).abs() > 1e-30).unwrap(),
            };
            (0..lanes).map(scalar).collect()
        };
        let mut arg = |position| match position {
            0 if name.ends_with("inverse_ballot") => shared_ballot.clone(),
            0 => value(rng),
            1 if name.ends_with("rotate") => vec![delta.into()],
            _ if name.contains("clustered") => vec![cluster],
            _ if name.ends_with("broadcast") => vec![index],
            _ => vec![rng.u64(..size as u64)],
        };
        let args = (0..size).map(|_| (0..subject.overload.params.len()).map(&mut arg).collect()).collect();
        Self { subject, active, args }
    }

    /// The scalars that `own` gets, where OpenCL defines them.
    fn expected(&self, own: usize) -> Option<Vec<u64>> {
        let full = self.subject.sub_group as usize;
        let action = self.subject.name().split_once("sub_group_").unwrap().1.trim_start_matches("non_uniform_");
        let arg = |index: usize| self.args[own][index][0] as usize;
        let of = |lane: usize| self.active.contains(&lane).then(|| self.args[lane][0].clone());
        let rotated = |size: usize| own / size * size + (own as i32 + arg(1) as i32).rem_euclid(size as i32) as usize;
        let values = || self.active.iter().map(|&lane| self.args[lane][0][0]);
        let in_ballot = |lane: &usize| self.args[own][0][lane / 32] >> (lane % 32) & 1 == 1;
        let number = |number: usize| Some(vec![number as u64]);
        let ballot = |has: &dyn Fn(usize) -> bool| {
            let word =
                |word| (0..full).filter(|&lane| lane / 32 == word && has(lane)).map(|lane| 1 << (lane % 32)).sum();
            Some((0..4).map(word).collect())
        };
        match action {
            "elect" => number((own == self.active[0]).into()),
            "any" => number(values().any(|x| x != 0).into()),
            "all" => number(values().all(|x| x != 0).into()),
            "all_equal" => {
                let number_in = |bits| decode(bits, self.subject.param(0).0);
                number(values().all(|x| number_in(x) == number_in(self.args[own][0][0])).into())
            }
            "broadcast" | "shuffle" => of(arg(1)),
            "broadcast_first" => of(self.active[0]),
            "shuffle_xor" => of(own ^ arg(1)),
            "shuffle_up" => of(own.checked_sub(arg(1))?),
            "shuffle_down" => of(own + arg(1)),
            "rotate" => of(rotated(full)),
            "clustered_rotate" => of(rotated(arg(2))),
            "ballot" => ballot(&|lane| of(lane).is_some_and(|x| x[0] != 0)),
            "inverse_ballot" => number(in_ballot(&own).into()),
            "ballot_bit_extract" => number(in_ballot(&arg(1)).into()),
            "ballot_bit_count" => number((0..full).filter(in_ballot).count()),
            "ballot_inclusive_scan" => number((0..=own).filter(in_ballot).count()),
            "ballot_exclusive_scan" => number((0..own).filter(in_ballot).count()),
            "ballot_find_lsb" => number((0..full).find(in_ballot)?),
            "ballot_find_msb" => number((0..full).rfind(in_ballot)?),
            "eq_mask" => ballot(&|lane| lane == own),
            "lt_mask" => ballot(&|lane| lane < own),
            "le_mask" => ballot(&|lane| lane <= own),
            "gt_mask" => ballot(&|lane| lane > own),
            "ge_mask" => ballot(&|lane| lane >= own),
            _ if action.starts_with("reduce") => self.fold(action, |_| true),
            _ if action.starts_with("scan_inclusive") => self.fold(action, |lane| lane <= own),
            _ if action.starts_with("scan_exclusive") => self.fold(action, |lane| lane < own),
            _ if action.starts_with("clustered_reduce") => self.fold(action, |lane| lane / arg(1) == own / arg(1)),
            _ => panic!("{action} has no reference"),
        }
    }

    fn fold(&self, action: &str, counts: impl Fn(usize) -> bool) -> Option<Vec<u64>> {
        let values = self.active.iter().filter(|&&lane| counts(lane)).map(|&lane| self.args[lane][0][0]);
        let (ty, is_logical) = (self.subject.param(0).0, action.contains("logical"));
        let values: Vec<u64> = values.map(|x| if is_logical { (x != 0).into() } else { x }).collect();
        scan(action, ty, &values).pop().map(|result| vec![if is_logical { result & 1 } else { result }])
    }
}
