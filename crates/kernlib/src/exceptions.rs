//! Raises a floating-point exception by an operation that does, so that it also traps where the program has asked for that.

#![allow(dead_code, reason = "a build of only some functions may raise none")]

use core::hint::black_box;

#[inline(always)]
pub fn invalid() {
    black_box(black_box(f32::INFINITY) * 0.0);
}

#[inline(always)]
pub fn divide_by_zero() {
    black_box(1.0 / black_box(0.0_f32));
}

#[inline(always)]
pub fn overflow() {
    black_box(black_box(f32::MAX) * 2.0);
}

#[inline(always)]
pub fn underflow() {
    black_box(black_box(f32::MIN_POSITIVE) * f32::MIN_POSITIVE);
}
