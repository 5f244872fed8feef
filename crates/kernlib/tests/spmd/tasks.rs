//! Tasks on the pool.

use crate::panic_message;
use kernlib::task;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::sync::{Mutex, mpsc};

#[test]
fn a_launch_runs_each_place_of_its_grid_once() {
    let seen = Mutex::new(Vec::new());
    task::launch([4, 3, 2], |task| {
        assert!(task::thread_index() < task::thread_count());
        seen.lock().unwrap().push((task.index(), task.indices(), task.count(), task.counts()));
    });
    let mut seen = seen.into_inner().unwrap();
    seen.sort_unstable();
    let places = (0..2).flat_map(|z| (0..3).flat_map(move |y| (0..4).map(move |x| [x, y, z])));
    assert_eq!(seen, Vec::from_iter(places.enumerate().map(|(index, place)| (index, place, 24, [4, 3, 2]))));
    task::launch([usize::MAX, usize::MAX, 0], |_| panic!("there is no task"));
}

#[test]
fn a_hundred_thousand_tasks_each_get_their_own_item() {
    let mut items = vec![0; 100_000];
    task::for_each(items.iter_mut().enumerate(), |(index, item)| *item += index);
    assert!(items.into_iter().eq(0..100_000));
}

#[test]
fn tasks_nest_ten_deep() {
    fn descend(depth: u32, leaves: &AtomicUsize) {
        match depth {
            0 => _ = leaves.fetch_add(1, Relaxed),
            _ => task::scope(|scope| scope.launch([3], |_| descend(depth - 1, leaves))),
        }
    }
    let leaves = AtomicUsize::new(0);
    descend(10, &leaves);
    assert_eq!(leaves.into_inner(), 3_usize.pow(10));
}

#[test]
fn a_scope_goes_on_while_its_tasks_run() {
    let (sender, receiver) = mpsc::channel();
    let received = task::scope(|scope| {
        scope.launch([1], |_| sender.send(7).unwrap());
        receiver.recv()
    });
    assert_eq!(received, Ok(7));
}

#[test]
fn a_tasks_panic_reaches_the_launcher() {
    assert_eq!(panic_message(|| task::launch([9], |task| assert!(task.index() != 5, "five"))), "five");
}
