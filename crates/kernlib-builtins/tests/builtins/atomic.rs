//! Many work-items act on one value. What they saw must fit some order in which they acted one after another.

use crate::samples::{decode, encode, integer, random, wrap};
use crate::subject::{Input, Subject};
use kernlib_builtins::ClType;
use kernlib_ir::{AddressSpace, Primitive};

pub fn check(subject: &Subject) {
    let words = ["atomic_", "atom_", "fetch_", "_explicit", "_strong", "_weak"];
    let action = words.iter().fold(subject.name().to_owned(), |name, word| name.replace(word, ""));
    let (ty, mut rng) = (subject.param(0).0, subject.rng());
    let is_local = (0..2).any(|index| subject.space(index) == Some(AddressSpace::Local));
    // A loop of compare-and-exchange takes the interpreter a round for each work-item.
    let (groups, size) = match (is_local, subject.any_range) {
        (_, true) => (if is_local { 1 } else { 2 }, 37),
        (true, false) => (1, 1001),
        (false, false) => (11, 95),
    };
    let items = groups * size;
    // Small whole floats keep sums exact, even in half.
    let mut number = || if ty.format().is_some() { encode(rng.i8(-3..=3).into(), ty) } else { random(&mut rng, ty) };
    let (first, other) = (number(), number());
    let first = if action.starts_with("flag") { u64::from(action == "flag_clear") } else { first };
    let operands: Vec<u64> = (0..items).map(|_| number()).collect();
    let expected: Vec<u64> = (0..items).map(|item| if item % 2 == 0 { first } else { other }).collect();

    let guard = encode(99.0, ty);
    let mut inputs = vec![Input::shared(vec![first, guard])];
    let orders: &[u64] = match action.as_str() {
        "load" => &[0, 2, 5],
        "store" | "flag_clear" => &[0, 3, 5],
        _ => &[0, 2, 3, 4, 5],
    };
    let scopes: &[u64] = if groups == 1 { &[1, 2, 3] } else { &[2, 3] };
    let in_turn = |values: &[u64]| Input::Each((0..items).map(|item| values[item / 2 % values.len()]).collect());
    for (index, &param) in subject.overload.params.iter().enumerate().skip(1) {
        inputs.push(match param {
            ClType::ORDER if subject.overload.params[index - 1] == ClType::ORDER => in_turn(&[0]),
            ClType::ORDER => in_turn(orders),
            ClType::SCOPE => in_turn(scopes),
            ClType::Pointer(..) => Input::Memory { scalars: expected.clone(), stride: 1 },
            _ if action == "cmpxchg" && index == 1 => Input::Each(expected.clone()),
            _ => Input::Each(operands.clone()),
        });
    }
    let outcome = subject.run(&subject.range(groups, size), &inputs);
    let (last, mut olds) = (outcome.memory[0][0], outcome.results);
    assert_eq!(outcome.memory[0][1], guard, "{subject} writes beside its value");

    match action.as_str() {
        "init" | "store" => return assert!(operands.contains(&last), "{subject}"),
        "flag_clear" => return assert_eq!(last, 0, "{subject}"),
        "compare_exchange" => {
            let seen = &outcome.memory[1];
            assert!(
                (0..items).all(|item| olds[item] == u64::from(seen[item] == expected[item])),
                "{subject} misreports success"
            );
            olds.clone_from(seen);
        }
        _ => {}
    }
    let steps = (0..items).map(|item| (olds[item], update(&action, ty, olds[item], operands[item], expected[item])));
    assert!(is_one_chain(first, steps.collect(), last), "{subject}: no order leads from {first:#x} to {last:#x}");
}

fn update(action: &str, ty: Primitive, old: u64, operand: u64, expected: u64) -> u64 {
    let arithmetic = |of_integers: fn(i128, i128) -> i128, of_floats: fn(f64, f64) -> f64| match ty.format() {
        Some(_) => encode(of_floats(decode(old, ty), decode(operand, ty)), ty),
        None => wrap(of_integers(integer(old, ty), integer(operand, ty)), ty),
    };
    match action {
        "add" => arithmetic(|x, y| x + y, |x, y| x + y),
        "sub" => arithmetic(|x, y| x - y, |x, y| x - y),
        "min" => arithmetic(i128::min, f64::min),
        "max" => arithmetic(i128::max, f64::max),
        "inc" => wrap(i128::from(old) + 1, ty),
        "dec" => wrap(i128::from(old) - 1, ty),
        "and" => old & operand,
        "or" => old | operand,
        "xor" => old ^ operand,
        "load" => old,
        "xchg" | "exchange" => operand,
        "cmpxchg" | "compare_exchange" if old == expected => operand,
        "cmpxchg" | "compare_exchange" => old,
        "flag_test_and_set" => 1,
        _ => panic!("{action} has no reference"),
    }
}

/// Whether all `steps`, each from an old value to a new one, can be put in a row from `first` to `last`.
/// That is a walk along every edge of a graph: each value is left as often as it is reached, and all hang together.
fn is_one_chain(first: u64, steps: Vec<(u64, u64)>, last: u64) -> bool {
    let (mut left, mut reached): (Vec<u64>, Vec<u64>) = steps.iter().copied().chain([(last, first)]).unzip();
    left.sort_unstable();
    reached.sort_unstable();
    let (mut unvisited, mut frontier) = (std::collections::HashMap::<u64, Vec<u64>>::new(), vec![first]);
    steps.into_iter().for_each(|(old, new)| unvisited.entry(old).or_default().push(new));
    while let Some(value) = frontier.pop() {
        frontier.extend(unvisited.remove(&value).unwrap_or_default());
    }
    left == reached && unvisited.is_empty()
}

#[test]
fn a_lost_update_is_no_chain() {
    assert!(is_one_chain(0, vec![(1, 2), (0, 1)], 2));
    assert!(!is_one_chain(0, vec![(0, 1), (0, 1)], 1));
    assert!(!is_one_chain(0, vec![(0, 1), (7, 7)], 1));
}
