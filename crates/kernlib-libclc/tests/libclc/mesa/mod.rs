//! Mesa's files: what they hold, and what they compute for each kind of device.

mod lookups;
mod piglit;

use crate::clang::scratch;
use crate::host::column;
use kernlib_builtins::{Accuracy, ClType, Object, Overload, Platform};
use kernlib_ir::interpret::Program;
use kernlib_ir::trace::{Dyn, trace};
use kernlib_ir::{Function, Linkage, Module, Primitive, Profile};
use kernlib_libclc::{Release, Target, mesa};
use kernlib_testkit::{stdout_of, tool};
use std::fs;

const SIZE_LIMIT: usize = 1_500_000;

fn target() -> &'static Target {
    Target::find("spirv64-mesa3d-").unwrap()
}

/// Gives the function `symbol` a body that returns `bits`, as Mesa does to a hook.
fn replace(module: &mut Module, symbol: &str, bits: u64) {
    let function = module.functions.values_mut().find(|function| function.name == symbol).unwrap();
    let constant = |_: &[Dyn]| Dyn::constant(function.signature.results[0], bits);
    *function = trace(Profile::IEEE, &function.signature.params, constant).lower(symbol, Linkage::External);
}

#[test]
fn each_file_passes_spirv_val_and_exports_the_listed_symbols() {
    let narrow = (Target::find("spirv-mesa3d-").unwrap(), Accuracy::Fast);
    for (target, level) in Accuracy::ALL.map(|level| (target(), level)).into_iter().chain([narrow]) {
        let file = scratch(&format!("{}.{}.spv", target.name, level.name()));
        fs::write(&file, target.library(level, Release::default()).unwrap()).unwrap();
        stdout_of(tool("spirv-val").args(["--target-env", "opencl2.2"]).arg(&file));

        let text = stdout_of(tool("spirv-dis").arg("--raw-id").arg(&file));
        let linked = text.lines().filter_map(|line| line.split_once("LinkageAttributes \""));
        let mut exported: Vec<_> = linked.map(|(_, rest)| rest.strip_suffix("\" Export").expect(rest)).collect();
        exported.sort_unstable();
        assert_eq!(exported, target.symbols());
    }
}

#[test]
fn the_file_is_small_and_the_same_every_time() {
    let [first, second] = [(); 2].map(|()| target().library(Accuracy::Fast, Release::default()).unwrap());
    assert!(first.len() <= SIZE_LIMIT, "it has {} bytes", first.len());
    assert!(first == second);
}

/// The elements of the parameters of `overload`, one for each lane, unless it takes a pointer.
fn lanes_taken(overload: &Overload) -> Option<Vec<Primitive>> {
    let lanes = |param: &ClType| match *param {
        ClType::Value(Object::Lanes(element, lanes)) => Some(vec![element; lanes.into()]),
        _ => None,
    };
    Some(overload.params.iter().map(lanes).collect::<Option<Vec<_>>>()?.concat())
}

/// The interpreter runs a function only on a machine that has all that it holds, so this one can fuse.
fn results(module: &Module, function: &Function, device: Profile, elements: &[Primitive]) -> Vec<Vec<u64>> {
    let args: Vec<Vec<u64>> = elements.iter().enumerate().map(|(position, &ty)| column(ty, position)).collect();
    let program = Program::new(module, function, Profile { fma: true, ..device }).unwrap();
    program.evaluate(&args.iter().map(Vec::as_slice).collect::<Vec<_>>()).unwrap()
}

/// Asserts that, told of `device` by the hooks, the `chosen` exports compute what their definitions do on it.
fn assert_serves(device: Profile, chosen: impl Fn(&Overload) -> bool) {
    let mut module = mesa::module(target(), Accuracy::Fast);
    replace(&mut module, "__clc_runtime_has_hw_fma32", device.fma.into());
    replace(&mut module, "__clc_fp32_subnormals_supported", device.subnormals.into());
    for export in target().exports().iter().filter(|export| chosen(&export.overload)) {
        let Some(elements) = lanes_taken(&export.overload) else { continue };
        let has_double = elements.contains(&Primitive::Double);
        let device = Profile { fp64: has_double, ..device };
        let fma = device.fma && !["fma", "lgamma", "tgamma"].contains(&export.overload.name.as_str());
        let platform = Platform::full(Profile { fma, ..device });
        let level = if export.overload.name == "exp10" { Accuracy::Precise } else { Accuracy::Fast };
        let definition = export.overload.trace(&platform, level).lower("definition", Linkage::External);
        let ours = module.functions.values().find(|function| function.name == export.symbol).unwrap();
        let [ours, expected] = [ours, &definition].map(|function| results(&module, function, device, &elements));

        let Some(ClType::Value(Object::Lanes(result, _))) = export.overload.result else { panic!("it gives numbers") };
        let is_nan = |&bits: &u64| result.format().is_some_and(|format| format.decode(bits).is_nan());
        let agree = |(ours, expected): (&u64, &u64)| ours == expected || is_nan(ours) && is_nan(expected);
        assert!(ours.concat().iter().zip(&expected.concat()).all(agree), "{} on {device:?}", export.overload);
    }
}

fn is_scalar(overload: &Overload) -> bool {
    lanes_taken(overload).is_some_and(|elements| elements.len() == overload.params.len())
}

#[test]
fn the_hooks_choose_the_code_for_each_kind_of_device() {
    target().profiles().into_iter().for_each(|device| assert_serves(device, is_scalar));
}

#[test]
fn vectors_keep_their_lanes_in_order() {
    let one_of_each_shape = ["atan2", "fma", "ilogb", "ldexp", "mad_sat", "normalize", "remainder", "smoothstep"];
    assert_serves(target().profile, |overload| one_of_each_shape.contains(&overload.name.as_str()));
}
