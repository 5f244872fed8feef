//! Prices European options by the Black-Scholes formula: written once, and run as one loop on the best instruction set.
//!
//! `cargo run --release -p kernlib --example black_scholes`

use kernlib::{InstructionSet, Isa, LengthMismatch, Vector};
use std::f32::consts::FRAC_1_SQRT_2;

/// What all options on one asset share, each per year.
#[derive(Clone, Copy)]
pub struct Market {
    /// The interest on a riskless loan.
    pub rate: f32,
    /// The standard deviation of the asset's returns.
    pub volatility: f32,
}

kernlib::simd! {
    /// The chance that a standard normal variable is below `x`.
    fn normal_cdf<S: Isa>(x: Vector<f32, S>) -> Vector<f32, S> {
        0.5 + 0.5 * (x * FRAC_1_SQRT_2).erf_fast()
    }

    /// From each option's spot price, strike price and years to expiry, its price as a call and as a put.
    pub dispatch fn price<S: Isa>(
        isa: S,
        market: Market,
        options: [&[f32]; 3],
        prices: [&mut [f32]; 2],
    ) -> Result<(), LengthMismatch> {
        let Market { rate, volatility } = market;
        isa.map(options, prices, |[spot, strike, years]| {
            let spread = volatility * years.sqrt();
            let d1 = ((spot / strike).log_fast() + (rate + 0.5 * volatility * volatility) * years) / spread;
            let discounted_strike = strike * (-rate * years).exp_fast();
            let call = spot * normal_cdf(d1) - discounted_strike * normal_cdf(d1 - spread);
            [call, call - spot + discounted_strike]
        })
    }
}

fn main() -> Result<(), LengthMismatch> {
    let strikes = [90.0, 95.0, 100.0, 105.0, 110.0];
    let (mut calls, mut puts) = ([0.0; 5], [0.0; 5]);
    let (set, market) = (InstructionSet::best(), Market { rate: 0.05, volatility: 0.2 });
    price(set, market, [&[100.0; 5], &strikes, &[1.0; 5]], [&mut calls, &mut puts])?;

    println!("One-year options on an asset at 100, priced on {set}:");
    for ((strike, call), put) in strikes.iter().zip(calls).zip(puts) {
        println!("strike {strike:3}: call {call:7.4}, put {put:7.4}");
    }
    Ok(())
}

#[test]
fn prices_are_those_of_the_textbook() {
    // Hull's worked example: a six-month option at 40 on a stock at 42.
    for set in InstructionSet::available() {
        let (mut call, mut put) = ([0.0], [0.0]);
        price(set, Market { rate: 0.1, volatility: 0.2 }, [&[42.0], &[40.0], &[0.5]], [&mut call, &mut put]).unwrap();
        assert_eq!(format!("{:.2} {:.2}", call[0], put[0]), "4.76 0.81", "{set}");
    }
}
