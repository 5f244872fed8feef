//! Bitcode that clang compiles for this CPU agrees with the interpreter bit for bit.

use crate::clang::scratch;
use kernlib_builtins::{Accuracy, Builtin, Definition, Overload, OverloadBody, Platform, math};
use kernlib_ir::interpret::evaluate;
use kernlib_ir::{Linkage, Primitive, Profile};
use kernlib_libclc::{Mangling, Release, host_library};
use kernlib_testkit::{stdout_of, tool};
use std::fs;

const SAMPLES: usize = 2048;
const EDGES: [f64; 14] =
    [0.0, -0.0, 1.0, -1.0, 0.5, 2.0, -3.0, 6e-8, 1e-42, 1e-310, 3e38, f64::INFINITY, f64::NEG_INFINITY, f64::NAN];

/// Runs each function of `FUNCTIONS` on columns of 64-bit words from one file, and writes columns to another.
const DRIVER: &str = r#"
#include <stdio.h>
typedef unsigned short ushort; typedef unsigned uint; typedef unsigned long ulong;
typedef _Float16 half;
static union { ulong ulong_; uint uint_; int int_; ushort ushort_; half half_; float float_; double double_; }
    in[3][SAMPLES], out[2][SAMPLES];
#define RUN(params, results, ...) \
    if (fread(in, sizeof in[0], params, inputs) != params) return 1; \
    for (int i = 0; i < SAMPLES; i++) { out[0][i].ulong_ = out[1][i].ulong_ = 0; __VA_ARGS__; } \
    fwrite(out, sizeof out[0], results, outputs);
int main(int count, char **paths) {
    FILE *inputs = fopen(paths[1], "rb"), *outputs = fopen(paths[2], "wb");
    FUNCTIONS
    return fclose(outputs);
}
"#;

/// The scalar overload of each definition of `builtin`.
fn scalar_forms(builtin: &'static Builtin, profile: Profile) -> Vec<(Overload<'static>, &'static Definition)> {
    let scalar = |overload: Overload<'static>| match overload.body {
        OverloadBody::Lanewise { definition, lanes: 1 } => Some((overload, definition)),
        _ => None,
    };
    let mut forms: Vec<_> = builtin.overloads(&Platform::full(profile)).into_iter().filter_map(scalar).collect();
    forms.dedup_by_key(|(_, definition)| definition.id());
    forms
}

fn c_call(overload: &Overload, definition: &Definition) -> String {
    let symbol = Mangling::spir(Primitive::ULong).symbol(overload);
    let params =
        definition.params.iter().enumerate().map(|(index, ty)| (ty.to_string(), format!("in[{index}][i].{ty}_")));
    let second = definition.results.get(1).map(|ty| (format!("{ty} *"), format!("&out[1][i].{ty}_")));
    let (types, args): (Vec<_>, Vec<_>) = params.chain(second).unzip();
    let (result, counts) = (definition.results[0], [definition.params.len(), definition.results.len()]);
    let call = format!("{result} {symbol}({}); out[0][i].{result}_ = {symbol}({})", types.join(", "), args.join(", "));
    format!("RUN({}, {}, {call})\n", counts[0], counts[1])
}

/// Every pair of edges, then by turns any bits and ordinary numbers.
pub fn column(ty: Primitive, position: usize) -> Vec<u64> {
    let mut random = fastrand::Rng::with_seed(position as u64);
    let mask = u64::MAX >> (64 - ty.bits());
    let sample = |index: usize| {
        let edge = EDGES[index / EDGES.len().pow(position as u32 % 2) % EDGES.len()];
        let ordinary = (random.f64() - 0.5) * f64::from(random.i32(-4..9)).exp2();
        let (number, bits) = (if index < EDGES.len().pow(2) { edge } else { ordinary }, random.u64(..) & mask);
        let takes_bits = index >= EDGES.len().pow(2) && index.is_multiple_of(2);
        match ty.format() {
            // What a signalling NaN does to min and max is left open.
            Some(format) if takes_bits && !format.decode(bits).is_nan() => bits,
            Some(format) => format.encode(number),
            None if takes_bits => bits,
            None => number as i64 as u64 & mask,
        }
    };
    (0..SAMPLES).map(sample).collect()
}

/// The IR leaves open which NaN a result is, and which of two zeros is the lesser.
fn agree(ty: Primitive, [compiled, interpreted]: [u64; 2], chooses_zero: bool) -> bool {
    let both =
        |holds: fn(f64) -> bool| ty.format().is_some_and(|f| holds(f.decode(compiled)) && holds(f.decode(interpreted)));
    compiled == interpreted || both(f64::is_nan) || chooses_zero && both(|x| x == 0.0)
}

fn assert_agreement(profile: Profile, level: Accuracy) {
    let [library, source, program, inputs, outputs] = ["bc", "c", "exe", "in", "out"]
        .map(|ending| scratch(&format!("host.{}.{}.{ending}", profile.fma, level.name())));
    let forms: Vec<_> = math().iter().flat_map(|builtin| scalar_forms(builtin, profile)).collect();
    let columns = |definition: &Definition| -> Vec<Vec<u64>> {
        definition.params.iter().enumerate().map(|(position, &ty)| column(ty, position)).collect()
    };
    let words = forms.iter().flat_map(|(_, definition)| columns(definition).concat());
    fs::write(&inputs, words.flat_map(u64::to_ne_bytes).collect::<Vec<_>>()).unwrap();
    let calls: String = forms.iter().map(|(overload, definition)| c_call(overload, definition)).collect();
    fs::write(&source, DRIVER.replace("FUNCTIONS", &calls).replace("SAMPLES", &SAMPLES.to_string())).unwrap();
    fs::write(&library, host_library(profile, level, Release::default()).unwrap()).unwrap();

    let mut clang = tool("clang-22");
    clang.args(["-O2", "-march=native", "-fno-vectorize", "-Xclang", "-mlink-builtin-bitcode", "-Xclang"]).arg(library);
    stdout_of(clang.arg(source).args(["-lm", "-o"]).arg(&program));
    stdout_of(std::process::Command::new(program).args([&inputs, &outputs]));

    let outputs = fs::read(outputs).unwrap();
    let mut compiled = outputs.as_chunks().0.iter().copied().map(u64::from_ne_bytes);
    for (overload, definition) in &forms {
        let (function, args) = (definition.trace(profile, level).lower("f", Linkage::External), columns(definition));
        let interpreted = evaluate(&function, profile, &args.iter().map(Vec::as_slice).collect::<Vec<_>>()).unwrap();
        let chooses_zero = ["fmin", "fmax", "minmag", "maxmag"].contains(&overload.name.as_str());
        for (&ty, results) in definition.results.iter().zip(interpreted) {
            for (index, expected) in results.into_iter().enumerate() {
                let results = [compiled.next().unwrap(), expected];
                let args = args.iter().map(|column| column[index]);
                assert!(agree(ty, results, chooses_zero), "{overload} of {:x?}: {results:x?}", Vec::from_iter(args));
            }
        }
    }
    assert_eq!(compiled.next(), None);
}

#[test]
fn math_with_fused_multiply_add_agrees_with_the_interpreter() {
    Accuracy::ALL.into_iter().for_each(|level| assert_agreement(Profile::IEEE, level));
}

#[test]
fn math_without_fused_multiply_add_agrees_with_the_interpreter() {
    Accuracy::ALL.into_iter().for_each(|level| assert_agreement(Profile { fma: false, ..Profile::IEEE }, level));
}
