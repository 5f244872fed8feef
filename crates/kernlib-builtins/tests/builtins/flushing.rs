//! OpenCL lets a machine that flushes subnormals do so in any function, and the checker allows it. The exact math
//! functions do better, as Mesa says of some devices that they flush when they do not.

use crate::samples::{decode, encode, rows};
use kernlib_builtins::{Accuracy, find};
use kernlib_ir::Primitive::Float;
use kernlib_ir::interpret::evaluate;
use kernlib_ir::{Linkage, Profile};

const WEAKEST: Profile = Profile { fma: false, fp64: false, subnormals: false, exact_division: false, ..Profile::IEEE };

/// Asserts that the float form of `name` gives `reference`, rounded, wherever no float argument is zero or infinite.
fn assert_exact(name: &str, reference: impl Fn(&[f64]) -> f64) {
    let definition = find(name).unwrap().at(Float).unwrap();
    let columns = rows(&definition.params, true);
    let function = definition.trace(WEAKEST, Accuracy::Fast).lower(name, Linkage::External);
    let results = evaluate(&function, WEAKEST, &columns.iter().map(Vec::as_slice).collect::<Vec<_>>()).unwrap();
    for (row, &result) in results[0].iter().enumerate() {
        let args: Vec<f64> = columns.iter().zip(&definition.params).map(|(bits, &ty)| decode(bits[row], ty)).collect();
        // Every float that is neither is a normal double.
        if args.iter().all(|arg| arg.is_normal()) {
            assert_eq!(result, encode(reference(&args), Float), "{name} of {args:?}");
        }
    }
}

#[test]
fn software_fma_keeps_subnormals() {
    assert_exact("fma", |args| (args[0] as f32).mul_add(args[1] as f32, args[2] as f32).into());
}

#[test]
fn fmod_keeps_subnormals() {
    assert_exact("fmod", |args| args[0] % args[1]);
}

#[test]
fn ldexp_keeps_subnormals() {
    assert_exact("ldexp", |args| args[0] * 2f64.powi(args[1].clamp(-400.0, 400.0) as i32));
}

#[test]
fn logb_sees_subnormals() {
    assert_exact("logb", |args| args[0].abs().log2().floor());
}
