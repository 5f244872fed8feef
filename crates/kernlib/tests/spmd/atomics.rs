//! Atomic operations, against doing them one lane after another.

use crate::{Case, Number};
use kernlib::atomic::{Atomic, AtomicF16, AtomicF32, AtomicF64, AtomicInteger, Cells};
use kernlib::{InstructionSet, Isa, Mask, Vector};
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicI32, AtomicU8, AtomicU32, AtomicU64};

type Values<A, S> = Vector<<A as Atomic>::Value, S>;
type Operation<A, S> = fn(&Cells<A, S>, Values<A, S>) -> Values<A, S>;

/// Checks an operation on one cell or on several, under a random mask. The model takes a cell's value and a lane's.
fn check<A: Atomic<Value: Number> + Default, S: Isa>(
    case: &mut Case<S>,
    what: &str,
    operation: Operation<A, S>,
    model: fn(i128, i128) -> i128,
) {
    let count = case.random.usize(1..4);
    let ((x, a), (mask, active)) = (case.small::<A::Value>(50), case.mask());
    let (indices, places) = case.small::<u8>(count as i128 - 1);
    let mut values = Vec::from_iter((0..count).map(|_| A::Value::of(case.random.i128(0..50))));
    let cells = Vec::from_iter((0..count).map(|_| A::default()));
    cells.iter().zip(&values).for_each(|(cell, &value)| _ = cell.swap(value, Relaxed));

    let chosen = if count == 1 { Cells::one(&cells[0], mask) } else { Cells::at(&cells, indices, mask) };
    case.assert_active(what, operation(&chosen, x), &active, |_, lane| {
        let cell = &mut values[usize::from(places[lane])];
        std::mem::replace(cell, A::Value::of(model(cell.whole(), a[lane].whole())))
    });
    case.assert_same(what, &Vec::from_iter(cells.iter().map(|cell| cell.swap(values[0], Relaxed))), &values);
}

property!(atomics_act_in_the_order_of_the_lanes = arithmetic: AtomicU8, AtomicI32, AtomicU64, AtomicF16, AtomicF32, AtomicF64);

fn arithmetic<A: Atomic<Value: Number> + Default, S: Isa>(case: &mut Case<S>) {
    check::<A, S>(case, "add", |cells, x| cells.fetch_add(x, Relaxed), |old, x| old + x);
    check::<A, S>(case, "sub", |cells, x| cells.fetch_sub(x, Relaxed), |old, x| old - x);
    check::<A, S>(case, "min", |cells, x| cells.fetch_min(x, Relaxed), i128::min);
    check::<A, S>(case, "max", |cells, x| cells.fetch_max(x, Relaxed), i128::max);
    check::<A, S>(case, "swap", |cells, x| cells.swap(x, Relaxed), |_, x| x);
    let exchange = |cells: &Cells<A, S>, x: Values<A, S>| {
        let (found, stored) = cells.compare_exchange(x, A::Value::of(99), Relaxed, Relaxed);
        // An inactive lane finds zero, and stores nothing.
        assert!(((stored ^ found.equals(x)) & (stored | x.differs(A::Value::of(0)))).none());
        found
    };
    check::<A, S>(case, "compare_exchange", exchange, |old, x| if old == x { 99 } else { old });
}

property!(atomics_on_bits_act_in_the_order_of_the_lanes = logic: AtomicI32, AtomicU64);

fn logic<A: AtomicInteger<Value: Number> + Default, S: Isa>(case: &mut Case<S>) {
    check::<A, S>(case, "and", |cells, x| cells.fetch_and(x, Relaxed), |old, x| old & x);
    check::<A, S>(case, "or", |cells, x| cells.fetch_or(x, Relaxed), |old, x| old | x);
    check::<A, S>(case, "xor", |cells, x| cells.fetch_xor(x, Relaxed), |old, x| old ^ x);
}

#[test]
fn threads_that_draw_tickets_at_once_get_each_one_once() {
    kernlib::simd! {
        dispatch fn draw<S: Isa>(isa: S, counter: &AtomicU32) -> Vec<u32> {
            let cells = Cells::one(counter, Mask::splat(isa, true));
            (0..2000).flat_map(|_| cells.fetch_add(1, Relaxed).lanes()).collect()
        }
    }
    let counter = &AtomicU32::new(0);
    let mut tickets = std::thread::scope(|scope| {
        let threads = Vec::from_iter(InstructionSet::available().map(|set| scope.spawn(move || draw(set, counter))));
        Vec::from_iter(threads.into_iter().flat_map(|thread| thread.join().unwrap()))
    });
    tickets.sort_unstable();
    assert!(tickets.into_iter().eq(0..counter.load(Relaxed)));
}
