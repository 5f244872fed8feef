//! Array functions such as `wide_exp_f32(count, x, out)`, on the widest vectors that the target features allow.

#![feature(portable_simd)]

use std::panic::{self, AssertUnwindSafe};
use std::simd::Simd;
use std::sync::Once;
use thermite::backend::x86_v3;
use thermite::math::policy::policies::{Performance, Precision};
use thermite::math::{RealMathWithPolicy, TranscendentalMathWithPolicy};

#[cfg(not(target_feature = "avx512f"))]
use wide::{f32x8 as WideFloats, f64x4 as WideDoubles};
#[cfg(target_feature = "avx512f")]
use wide::{f32x16 as WideFloats, f64x8 as WideDoubles};

const DOUBLES: usize = if cfg!(target_feature = "avx512f") { 8 } else { 4 };

/// `sleef` panics on some arguments. That counts as a wrong result, and must not end the race.
fn panics(body: impl FnOnce()) -> bool {
    static QUIET: Once = Once::new();
    QUIET.call_once(|| panic::set_hook(Box::new(|_| ())));
    panic::catch_unwind(AssertUnwindSafe(body)).is_err()
}

macro_rules! array_function {
    ($symbol:expr, $float:ty, $vector:ty, ($($arg:ident),+) $function:expr) => {
        const _: () = {
            #[unsafe(export_name = $symbol)]
            unsafe extern "C" fn function(count: usize, $($arg: *const $vector,)+ out: *mut $vector) {
                let vectors = count * size_of::<$float>() / size_of::<$vector>();
                // SAFETY: the benchmark passes aligned arrays of `count` floats.
                unsafe {
                    if panics(|| (0..vectors).for_each(|at| out.add(at).write($function($($arg.add(at).read()),+)))) {
                        out.write_bytes(0, vectors);
                    }
                }
            }
        };
    };
}

/// Each row is a function's name in OpenCL C, its arguments, and its name in the crate.
macro_rules! peer {
    ($peer:literal: $floats:ty, $doubles:ty, $call:ident { $($name:ident $args:tt $theirs:ident;)+ }) => {$(
        array_function!(concat!($peer, "_", stringify!($name), "_f32"), f32, $floats, $args $call!(f32x $floats, $theirs));
        array_function!(concat!($peer, "_", stringify!($name), "_f64"), f64, $doubles, $args $call!(f64x $doubles, $theirs));
    )+};
}

macro_rules! method {
    ($module:ident $vector:ty, $name:ident) => {
        <$vector>::$name
    };
}

peer!("wide": WideFloats, WideDoubles, method {
    exp(x) exp; exp2(x) exp2; expm1(x) exp_m1; log(x) ln; log2(x) log2; log10(x) log10; log1p(x) ln_1p;
    sin(x) sin; cos(x) cos; tan(x) tan; asin(x) asin; acos(x) acos; atan(x) atan; atan2(x, y) atan2;
    sinh(x) sinh; cosh(x) cosh; tanh(x) tanh; pow(x, y) powf_simd; cbrt(x) cbrt;
});

macro_rules! in_sleef {
    ($module:ident $vector:ty, $name:ident) => {
        sleef::$module::$name
    };
}

peer!("sleef_u10": Simd<f32, { 2 * DOUBLES }>, Simd<f64, DOUBLES>, in_sleef {
    exp(x) exp_u10; exp2(x) exp2_u10; exp10(x) exp10_u10; expm1(x) expm1_u10;
    log(x) log_u10; log2(x) log2_u10; log10(x) log10_u10; log1p(x) log1p_u10;
    sin(x) sin_u10; cos(x) cos_u10; tan(x) tan_u10; sinpi(x) sinpi_u05;
    asin(x) asin_u10; acos(x) acos_u10; atan(x) atan_u10; atan2(x, y) atan2_u10;
    sinh(x) sinh_u10; cosh(x) cosh_u10; tanh(x) tanh_u10; pow(x, y) pow_u10; cbrt(x) cbrt_u10; erf(x) erf_u10;
});

peer!("sleef_u35": Simd<f32, { 2 * DOUBLES }>, Simd<f64, DOUBLES>, in_sleef {
    exp2(x) exp2_u35; exp10(x) exp10_u35; log(x) log_u35; log2(x) log2_u35;
    sin(x) sin_u35; cos(x) cos_u35; tan(x) tan_u35; asin(x) asin_u35; acos(x) acos_u35; atan(x) atan_u35;
    atan2(x, y) atan2_u35; sinh(x) sinh_u35; cosh(x) cosh_u35; tanh(x) tanh_u35; cbrt(x) cbrt_u35; erfc(x) erfc_u15;
});

/// Thermite has no AVX-512 code, and an accuracy policy for each function.
macro_rules! thermite {
    ($($peer:literal $call:ident $policy:ident;)+) => {$(
        macro_rules! $call {
            ($module:ident $vector:ty, $name:ident) => {
                <$vector>::$name::<$policy>
            };
        }

        peer!($peer: x86_v3::f32x8, x86_v3::f64x4, $call {
            exp(x) exp_p; exp2(x) exp2_p; exp10(x) exp10_p; expm1(x) exp_m1_p;
            log(x) ln_p; log2(x) log2_p; log10(x) log10_p; log1p(x) ln_1p_p;
            sin(x) sin_p; cos(x) cos_p; tan(x) tan_p; sinpi(x) sin_pi_p;
            asin(x) asin_p; acos(x) acos_p; atan(x) atan_p; atan2(x, y) atan2_p;
            sinh(x) sinh_p; cosh(x) cosh_p; tanh(x) tanh_p; pow(x, y) powf_p; cbrt(x) cbrt_p;
        });
    )+};
}

thermite! {
    "thermite_performance" with_performance Performance;
    "thermite_precision" with_precision Precision;
}
