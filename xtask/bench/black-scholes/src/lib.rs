//! Prices `count` options, by the example as it stands and by the same formula with SVML's `log`, `exp` and `erf`.

#![cfg(target_arch = "x86_64")]
#![allow(improper_ctypes_definitions, reason = "the System V ABI defines how vector registers are passed")]

#[allow(dead_code, reason = "its `main`")]
mod example;

use example::Market;
use kernlib::{Avx2, Avx512, InstructionSet, Isa, Vector};
use std::arch::x86_64::{__m256, __m512};
use std::{f32::consts::FRAC_1_SQRT_2, hint::black_box, mem::transmute, slice};

const MARKET: Market = Market { rate: 0.02, volatility: 0.3 };

unsafe fn slices<'a>(count: usize, from: &[*const f32; 3], to: &[*mut f32; 2]) -> ([&'a [f32]; 3], [&'a mut [f32]; 2]) {
    // SAFETY: the benchmark passes five separate arrays of `count` floats.
    unsafe { (from.map(|at| slice::from_raw_parts(at, count)), to.map(|at| slice::from_raw_parts_mut(at, count))) }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn with_kernlib(count: usize, from: &[*const f32; 3], to: &[*mut f32; 2]) {
    // SAFETY: see `slices`.
    let (options, prices) = unsafe { slices(count, from, to) };
    example::price(InstructionSet::best(), black_box(MARKET), options, prices).unwrap();
}

macro_rules! with_svml {
    ($name:ident: $isa:ident, $register:ty, $features:literal) => {
        #[unsafe(no_mangle)]
        #[target_feature(enable = $features)]
        unsafe extern "C" fn $name(
            count: usize,
            from: &[*const f32; 3],
            to: &[*mut f32; 2],
            &[log, exp, erf]: &[extern "C" fn($register) -> $register; 3],
        ) {
            // SAFETY: see `slices`. The benchmark runs only what the processor has.
            let (isa, (options, prices)) = unsafe { ($isa::assume(), slices(count, from, to)) };
            let svml = |function: extern "C" fn($register) -> $register, x: Vector<f32, $isa>| -> Vector<f32, $isa> {
                // SAFETY: a vector of floats is one register.
                unsafe {
                    transmute::<$register, Vector<f32, $isa>>(function(transmute::<Vector<f32, $isa>, $register>(x)))
                }
            };
            let normal_cdf = |x: Vector<f32, $isa>| 0.5 + 0.5 * svml(erf, x * FRAC_1_SQRT_2);
            let Market { rate, volatility } = black_box(MARKET);
            isa.map(options, prices, |[spot, strike, years]| {
                let spread = volatility * years.sqrt();
                let d1 = (svml(log, spot / strike) + (rate + 0.5 * volatility * volatility) * years) / spread;
                let discounted_strike = strike * svml(exp, -rate * years);
                let call = spot * normal_cdf(d1) - discounted_strike * normal_cdf(d1 - spread);
                [call, call - spot + discounted_strike]
            })
            .unwrap();
        }
    };
}

with_svml!(with_svml_avx512: Avx512, __m512, "avx512f,avx512bw,avx512cd,avx512dq,avx512vl,bmi1,bmi2,lzcnt,popcnt");
with_svml!(with_svml_avx2: Avx2, __m256, "avx2,bmi1,bmi2,f16c,fma,lzcnt,popcnt");
