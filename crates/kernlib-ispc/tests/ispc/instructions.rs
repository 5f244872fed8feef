//! Each probe is a user's function with one operation in it. The test disassembles its own program.

use kernlib::{Avx2, Avx512, F16, Mask, Vector};
use kernlib_testkit::{stdout_of, tool};
use std::hint::black_box;

/// Each row is a function, and the instruction that it must have on AVX-512 and on AVX2, if that has one.
macro_rules! probes {
    ($($name:ident($($arg:ident: $ty:ty),+) -> $result:ty = $body:expr => $avx512:literal $($avx2:literal)?;)+) => {
        probes!(@module avx512 Avx512 "avx512f,avx512bw,avx512cd,avx512dq,avx512vl,bmi1,bmi2,f16c,fma,lzcnt,popcnt":
            $($name($($arg: $ty),+) -> $result = $body => [$avx512];)+);
        probes!(@module avx2 Avx2 "avx2,bmi1,bmi2,f16c,fma,lzcnt,popcnt":
            $($name($($arg: $ty),+) -> $result = $body => [$($avx2)?];)+);
    };
    (@module $module:ident $isa:ident $features:literal:
        $($name:ident($($arg:ident: $ty:ty),+) -> $result:ty = $body:expr => [$($instruction:literal)?];)+
    ) => {
        mod $module {
            use super::*;

            type V<T> = Vector<T, $isa>;
            type M = Mask<$isa>;

            $(
                #[target_feature(enable = $features)]
                #[unsafe(export_name = concat!("probe_", stringify!($module), "_", stringify!($name)))]
                fn $name($($arg: $ty),+) -> $result {
                    $body
                }
            )+

            #[test]
            fn hot_operations_compile_to_their_instruction_and_no_loop() {
                $(
                    black_box($name as *const ());
                    $(assert_compiles_to(concat!("probe_", stringify!($module), "_", stringify!($name)), $instruction);)?
                )+
            }
        }
    };
}

probes! {
    gather_floats(from: &[f32], at: V<i32>, m: M) -> V<f32> = V::gather(from, at, m) => "vpgatherdd" "vpgatherdd";
    gather_by_u32(from: &[i32], at: V<u32>, m: M) -> V<i32> = V::gather(from, at, m) => "vpgatherdd" "vpgatherdd";
    gather_far(from: &[i32], at: V<u64>, m: M) -> V<i32> = V::gather(from, at, m) => "vpgatherqd" "vpgatherqd";
    gather_doubles(from: &[f64], at: V<i64>, m: M) -> V<f64> = V::gather(from, at, m) => "vpgatherqq" "vpgatherqq";
    scatter(x: V<f32>, to: &mut [f32], at: V<i32>, m: M) -> () = x.scatter(to, at, m) => "vpscatterdd";
    pack(x: V<i32>, to: &mut [i32], m: M) -> usize = x.store_packed(to, m) => "vpcompressd" "vpermd";
    pack_doubles(x: V<f64>, to: &mut [f64], m: M) -> usize = x.store_packed(to, m) => "vpcompressq" "vpermd";
    unpack(from: &[i32], m: M) -> V<i32> = V::load_packed(from, m) => "vpexpandd" "vpermd";
    load(from: &[i32], m: M) -> V<i32> = V::load_masked(from, m) => "{z}" "vpmaskmovd";
    store_bytes(x: V<u8>, to: &mut [u8], m: M) -> () = x.store_masked(to, m) => "vpmovdb";
    shuffle(x: V<i32>, at: V<i32>) -> V<i32> = x.shuffle(at) => "vperm" "vperm";
    dot4(sum: V<i32>, x: V<u32>, y: V<u32>) -> V<i32> = sum.add_dot4(x, y) => "vpdpbusd " "vpdpbusd ";
    dot2(sum: V<i32>, x: V<u32>, y: V<u32>) -> V<i32> = sum.saturating_add_dot2(x, y) => "vpdpwssds" "vpdpwssds";
    divide(x: V<i32>, y: V<i32>) -> V<i32> = x / y => "vdivpd" "vdivpd";
    to_half(x: V<f32>) -> V<F16> = x.cast() => "vcvtps2ph" "vcvtps2ph";
    sum(x: V<f32>) -> f32 = x.reduce_sum() => "vaddps" "vaddps";
    scan(x: V<i32>) -> V<i32> = x.exclusive_scan_sum() => "vpaddd" "vpaddd";
}

/// A loop over lanes, unrolled or not, would take them out of the register one by one, or count its way through a mask.
fn assert_compiles_to(symbol: &str, instruction: &str) {
    let program = std::env::current_exe().unwrap();
    let listing =
        stdout_of(tool("objdump").args(["--no-show-raw-insn", &format!("--disassemble={symbol}")]).arg(program));
    let up_to_return = listing.split("\tret").next().unwrap();
    assert!(listing.contains(instruction), "{symbol} lacks {instruction}:\n{listing}");
    assert!(!["vpextr", "vpinsr", "blsr"].iter().any(|by_lane| up_to_return.contains(by_lane)), "{symbol}:\n{listing}");
}
