//! Prices European calls as ISPC programs do, with a polynomial for the normal distribution: math functions in a
//! `foreach`, on all cores.
//!
//! `cargo run --release -p kernlib --example options`

use kernlib::{InstructionSet, Isa, Vector, foreach, task};

const RATE: f32 = 0.1;
const VOLATILITY: f32 = 0.2;
/// A tail beyond so many standard deviations is under 1e-23, and counts as zero. From 13 on it would be subnormal, which
/// is slow on Intel's cores.
const FAR: f32 = 10.0;

kernlib::simd! {
    /// The chance that a standard normal variable is below `x`, by formula 26.2.17 of Abramowitz and Stegun.
    fn normal_cdf<S: Isa>(x: Vector<f32, S>) -> Vector<f32, S> {
        let is_far = x.abs().above(FAR);
        let near = is_far.select(FAR, x.abs());
        let t = near.mul_add(0.231_641_9, 1.0).recip();
        let series = t.mul_add(1.330_274_5, -1.821_255_9).mul_add(t, 1.781_477_9).mul_add(t, -0.356_563_78);
        let tail = series.mul_add(t, 0.319_381_54) * t * 0.398_942_3 * (-0.5 * near * near).exp_fast();
        let tail = is_far.select(0.0, tail);
        x.above(0.0).select(1.0 - tail, tail)
    }

    dispatch fn price_some<S: Isa>(isa: S, spots: &[f32], strikes: &[f32], expiries: &[f32], calls: &mut [f32]) {
        foreach(isa.twice(), 0..calls.len()).for_each(#[inline(always)] |span| {
            let (spot, strike, years) = (span.load(spots), span.load(strikes), span.load(expiries));
            let spread = VOLATILITY * years.sqrt();
            let d1 = years.mul_add(RATE + 0.5 * VOLATILITY * VOLATILITY, (spot / strike).log_fast()) / spread;
            let discounted_strike = strike * (-RATE * years).exp_fast();
            span.store(spot * normal_cdf(d1) - discounted_strike * normal_cdf(d1 - spread), calls);
        });
    }
}

/// From each option's spot price, strike price and years to expiry, its price as a call, in as many `tasks`.
pub fn price(set: InstructionSet, options: [&[f32]; 3], calls: &mut [f32], tasks: usize) {
    let share = calls.len().div_ceil(tasks).max(1);
    task::for_each(calls.chunks_mut(share).enumerate(), |(part, calls)| {
        let [spots, strikes, expiries] = options.map(|column| &column[part * share..]);
        price_some(set, spots, strikes, expiries, calls);
    });
}

fn main() {
    let (expiries, mut calls) = ([0.25, 0.5, 1.0, 2.0], [0.0; 4]);
    price(InstructionSet::best(), [&[42.0; 4], &[40.0; 4], &expiries], &mut calls, 2);
    for (years, call) in expiries.iter().zip(calls) {
        println!("a call at 40 on a stock at 42, for {years:4} years: {call:.2}");
    }
}

#[test]
fn the_price_is_that_of_hulls_worked_example() {
    for set in InstructionSet::available() {
        let mut calls = [0.0; 3];
        price(set, [&[42.0; 3], &[40.0; 3], &[0.5; 3]], &mut calls, 2);
        assert_eq!(format!("{calls:.2?}"), "[4.76, 4.76, 4.76]", "{set}");
    }
}

/// Intel's cores take over a hundred cycles for an operation that meets a subnormal.
#[test]
#[cfg(target_arch = "x86_64")]
fn no_operation_meets_a_subnormal_however_far_the_strike_is_from_the_spot() {
    use std::{arch::asm, hint::black_box};

    /// Clears this thread's flags for a subnormal operand and for underflow, and says whether one was set.
    fn take_flags() -> bool {
        const DENORMAL_AND_UNDERFLOW: u32 = 0x12;
        let mut status = 0_u32;
        // SAFETY: only flags change, which is allowed.
        unsafe {
            asm!("stmxcsr [{}]", in(reg) &raw mut status);
            asm!("ldmxcsr [{}]", in(reg) &(status & !DENORMAL_AND_UNDERFLOW));
        }
        status & DENORMAL_AND_UNDERFLOW != 0
    }

    black_box(black_box(1e-40_f32) * 3.0);
    assert!(take_flags());
    let strikes = Vec::from_iter((1..=2000).map(|step| 0.1 * step as f32));
    let mut calls = vec![0.0; strikes.len()];
    for set in InstructionSet::available() {
        for years in [0.01, 0.25, 1.0, 10.0] {
            price_some(set, &[5.0; 2000], &strikes, &[years; 2000], black_box(&mut calls));
            assert!(!take_flags(), "{set}, {years} years");
        }
    }
}
