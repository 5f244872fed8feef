//! Spreads a long loop over threads. They end with the loop, so a child of `fork` misses none.

use crate::flags::Flags;
use std::ops::Range;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::thread;

/// The most threads that a loop may use.
pub static LIMIT: AtomicUsize = AtomicUsize::new(1);

/// Fewer elements would not pay for starting a thread.
const LEAST_SHARE: usize = 1 << 17;

/// The threads for `len` elements.
#[inline]
pub fn count_for(len: usize) -> usize {
    LIMIT.load(Ordering::Relaxed).min(len / LEAST_SHARE)
}

/// Has `count` threads share `0..len`, and raises here the flags that they raise.
pub fn share(count: usize, len: usize, work: impl Fn(Range<usize>) + Sync) {
    let next = AtomicUsize::new(0);
    let take_turns = || {
        let starts = std::iter::repeat_with(|| next.fetch_add(LEAST_SHARE, Ordering::Relaxed));
        starts.take_while(|&start| start < len).for_each(|start| work(start..len.min(start + LEAST_SHARE)));
        Flags::ALL.raised()
    };
    thread::scope(|scope| {
        // If the system refuses a thread, the others do its part.
        let helpers =
            Vec::from_iter((1..count).map_while(|_| thread::Builder::new().spawn_scoped(scope, take_turns).ok()));
        take_turns();
        helpers.into_iter().flat_map(|helper| helper.join()).for_each(Flags::raise);
    });
}
