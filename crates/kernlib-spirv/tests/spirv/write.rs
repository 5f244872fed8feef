//! The writer's modules pass spirv-val, and compute in Mesa what Rust computes.

use kernlib_ir::trace::*;
use kernlib_ir::{AddressSpace, Flags, Linkage, Module, Op, Profile, Query, Scope, Type};
use kernlib_spirv::write::write;
use kernlib_testkit::rusticl::{Mesa, Verdicts};
use kernlib_testkit::{stdout_of, tool};
use std::fmt::Write;
use std::fs;
use tempfile::NamedTempFile;

/// A name, a function as it is traced, and the same as Rust computes it.
type Case = (&'static str, fn(Val<f32>) -> Val<f32>, fn(f32) -> f32);

const ROUNDER: f32 = 12_582_912.0;
const PRIMES: [f64; 4] = [2.0, 3.0, 5.0, 7.0];

const CASES: &[Case] = &[
    ("plus zero", |x| (x + 0.0) * 3.0, |x| (x + 0.0) * 3.0),
    ("minus zero", |x| (x - 0.0) * 3.0, |x| x * 3.0),
    ("minus negative zero", |x| (x - -0.0) * 3.0, |x| (x + 0.0) * 3.0),
    ("from zero", |x| (Val::new(0.0) - x) * 3.0, |x| (0.0 - x) * 3.0),
    ("times zero", |x| x * 0.0, |x| x * 0.0),
    ("negative zero times", |x| Val::new(-0.0) * x, |x| -0.0 * x),
    ("zero over", |x| Val::new(0.0) / x, |x| 0.0 / x),
    ("over zero", |x| x / -0.0, |x| x / -0.0),
    ("quotient", |x| (x * 0.75) / x, |x| (x * 0.75) / x),
    ("rounding by a sum", |x| (x + f64::from(ROUNDER)) - f64::from(ROUNDER), |x| (x + ROUNDER) - ROUNDER),
    ("error of a sum", |x| ((x + 1.0) - x) - 1.0, |x| ((x + 1.0) - x) - 1.0),
    ("no fusing", |x| x * x - 1.0, |x| x * x - 1.0),
    ("not below", |x| (!x.below(1.0)).select(2.0, 3.0), |x| if x < 1.0 { 3.0 } else { 2.0 }),
    ("least", |x| x.min(2.0), |x| x.min(2.0)),
    ("sign by choice", |x| x.below(-1.0).select((x * x).copysign(x), x * x), |x| if x < -1.0 { -x * x } else { x * x }),
    ("ties to even", |x| x.round_even(), f32::round_ties_even),
    ("saturated int", |x| (x.cast::<i32>() >> 8).cast(), |x| (x as i32 >> 8) as f32),
    ("saturated uchar", |x| x.cast::<u8>().cast(), |x| f32::from(x as u8)),
    ("saturated ulong", |x| (x.cast::<u64>() >> 40).cast(), |x| (x as u64 >> 40) as f32),
    ("shift", |x| (Val::<u32>::new(1) << x.bits()).cast(), |x| 1u32.wrapping_shl(x.to_bits()) as f32),
    ("high product", |x| high_product(x).cast(), |x| ((u128::from(x.to_bits()) * (3 << 60)) >> 72) as f32),
    ("table", |x| Val::lookup(&PRIMES, x.bits()), |x| PRIMES[x.to_bits() as usize % 4] as f32),
    ("loop", |x| ones_by_loop(x.bits()).cast(), |x| x.to_bits().count_ones() as f32),
];

const INPUTS: [f32; 13] =
    [0.0, -0.0, 1.000_244_3, -2.5, 0.1, 300.7, 1e-30, 2_147_483_648.0, -3e9, f32::MAX, f32::INFINITY, -1e20, f32::NAN];

fn high_product(x: Val<f32>) -> Val<u64> {
    x.bits().cast::<u64>().mul_high(3 << 60) >> 8
}

fn ones_by_loop(bits: Val<u32>) -> Val<u32> {
    repeat_while((bits, Val::new(0)), |(rest, _)| rest.differs(0), |(rest, ones)| (rest & (rest - 1), ones + 1)).1
}

fn add<R: Bundle>(module: &mut Module, name: &str, params: &[Type], body: impl FnOnce(&[Dyn]) -> R) -> Op {
    let linkage = if name.starts_with("_Z") { Linkage::External } else { Linkage::Internal };
    Op::Call(module.functions.push(trace(Profile::IEEE, params, body).lower(name, linkage)))
}

/// A library whose `pown(x, n)` is case n of x.
fn cases_as_pown() -> Module {
    let mut module = Module::default();
    let all = add(&mut module, "all_cases", &[f32::TYPE], |args| {
        CASES.iter().map(|(_, traced, _)| traced(args[0].typed())).collect::<Vec<_>>()
    });
    add(&mut module, "_Z4pownfi", &[f32::TYPE, i32::TYPE], |args| {
        let results = emit(all, Flags::empty(), &args[..1], &vec![f32::TYPE; CASES.len()]);
        let chosen = |so_far, (index, &result)| select(args[1].typed::<i32>().equals(index), result, so_far);
        (0..).zip(&results).fold(args[0], chosen)
    });
    module
}

/// A library of vectors, pointers and work-groups.
fn copies() -> Module {
    let mut module = Module::default();
    for space in [AddressSpace::Private, AddressSpace::Global, AddressSpace::Local, AddressSpace::Generic] {
        let params = [Type::pointer(space), Type::pointer(space), u32::TYPE];
        let copy = add(&mut module, &format!("copy_{space:?}"), &params, |args| {
            let id = Dyn::apply(Op::Query(Query::LocalId(1)), &[], u32::TYPE);
            let source = if_else(args[2].typed::<u32>().has_any(1), || args[0].offset(f16::TYPE, id), || args[1]);
            let vector = source.load(Type::of(f64::PRIMITIVE.scalar(), 16), 8);
            let lanes = [vector.lane(id.typed::<u32>()), vector.lanes()[3], vector.lanes()[15]];
            args[1].store(Dyn::from_lanes(&lanes).shuffle(vector.shuffle(vector, 0..3), 1..5), 8);
            args[1].store(lanes[0].typed::<f64>().cast::<f32>().cast::<f16>().erase(), 2);
            emit(Op::Barrier(Scope::WorkGroup), Flags::empty(), &[], &[]);
        });
        add(&mut module, &format!("_Z{space:?}"), &params, |args| emit(copy, Flags::empty(), args, &[]));
    }
    module
}

fn saved(module: &Module, pointer_bits: u32) -> NamedTempFile {
    let file = NamedTempFile::new().unwrap();
    fs::write(&file, write(module, pointer_bits).unwrap()).unwrap();
    file
}

#[test]
fn modules_pass_spirv_val_at_both_address_widths() {
    for module in [cases_as_pown(), copies(), Module::default()] {
        for pointer_bits in [32, 64] {
            stdout_of(tool("spirv-val").args(["--target-env", "opencl2.2"]).arg(saved(&module, pointer_bits).path()));
        }
    }
}

#[test]
fn mesa_computes_what_rust_does() {
    let words =
        |values: [f32; 13]| values.map(|x| if x.is_nan() { f32::NAN } else { x }.to_bits().to_string()).join(" ");
    let count = INPUTS.len();
    let mut text = format!("/*!\n[config]\nname: cases\nkernel_name: run\ndimensions: 1\nglobal_size: {count} 0 0\n");
    for (index, (name, _, native)) in CASES.iter().enumerate() {
        writeln!(text, "[test]\nname: {name}\narg_out: 0 buffer uint[{count}] {}", words(INPUTS.map(native))).unwrap();
        writeln!(text, "arg_in: 1 buffer uint[{count}] {}\narg_in: 2 int {index}", words(INPUTS)).unwrap();
    }
    text += "!*/
        kernel void run(global uint *out, global float *in, int n) {
            uint bits = as_uint(pown(in[get_global_id(0)], n));
            out[get_global_id(0)] = bits << 1 > 0xff000000 ? 0x7fc00000 : bits;
        }";
    let program = NamedTempFile::with_suffix(".cl").unwrap();
    fs::write(&program, text).unwrap();
    let verdicts = Mesa::under_test().piglit(saved(&cases_as_pown(), 64).path(), program.path());
    assert!(verdicts.passed(Verdicts::WHOLE), "{}", verdicts.log);
    assert_eq!(verdicts.by_name.len(), CASES.len() + 1);
}

#[test]
fn an_operation_without_a_translation_is_refused_by_name() {
    let mut module = Module::default();
    add(&mut module, "_Z6mirrorj", &[u32::TYPE], |args| args[0].typed::<u32>().reverse_bits());
    let error = write(&module, 64).unwrap_err();
    assert_eq!(error.to_string(), "cannot write `_Z6mirrorj` as SPIR-V: it uses ReverseBits");
}
