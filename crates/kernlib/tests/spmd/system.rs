//! The processor's clock, random numbers and float mode.

#![cfg(any(target_arch = "x86_64", target_arch = "aarch64"))]

use kernlib::system::{FlushToZero, clock};
use std::hint::black_box;

#[test]
fn the_clock_advances() {
    let before = clock().unwrap();
    std::thread::sleep(std::time::Duration::from_millis(2));
    assert!(clock().unwrap() > before);
}

#[test]
#[cfg(all(target_arch = "x86_64", feature = "std"))]
fn random_numbers_come_from_a_processor_that_has_them_and_set_every_bit() {
    let bits = (0..100).filter_map(|_| kernlib::system::rdrand::<u64>()).fold(0, |bits, random| bits | random);
    assert_eq!(bits, if is_x86_feature_detected!("rdrand") { u64::MAX } else { 0 });
}

#[test]
fn subnormals_are_zero_only_while_they_are_flushed() {
    let product = |x: f32, y: f32| black_box(black_box(x) * y).to_bits();
    let results = || [product(f32::MIN_POSITIVE, 0.5), product(f32::from_bits(1 << 22), 4.0)];
    // SAFETY: only these products are computed meanwhile.
    let flushing = unsafe { FlushToZero::set() };
    let flushed = results();
    drop(flushing);
    assert_eq!([flushed, results()], [[0, 0], [1 << 22, 1 << 24]]);
}
