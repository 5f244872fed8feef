//! Prices European calls as ISPC programs do, with a polynomial for the normal distribution: math functions in a
//! `foreach`, on all cores.
//!
//! `cargo run --release -p kernlib --example options`

use kernlib::{InstructionSet, Isa, Vector, foreach, task};

const RATE: f32 = 0.1;
const VOLATILITY: f32 = 0.2;

kernlib::simd! {
    /// The chance that a standard normal variable is below `x`, by formula 26.2.17 of Abramowitz and Stegun.
    fn normal_cdf<S: Isa>(x: Vector<f32, S>) -> Vector<f32, S> {
        let t = x.abs().mul_add(0.231_641_9, 1.0).recip();
        let series = t.mul_add(1.330_274_5, -1.821_255_9).mul_add(t, 1.781_477_9).mul_add(t, -0.356_563_78);
        let tail = series.mul_add(t, 0.319_381_54) * t * 0.398_942_3 * (-0.5 * x * x).exp_fast();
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
