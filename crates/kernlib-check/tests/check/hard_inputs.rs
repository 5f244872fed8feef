//! Inputs that broke other libraries, and those that are hardest to round.

use crate::case;
use kernlib_builtins::{Accuracy, Bound};
use kernlib_check::{Column, Cpu, InstructionSet, Interpreter, Machine, Number};
use kernlib_ir::Primitive::{self, Double, Float, Half};

/// The machines that compute in `ty`, and keep subnormals.
fn machines_with(ty: Primitive) -> impl Iterator<Item = Box<dyn Machine>> {
    let interpreters = Interpreter::all().into_iter().map(|each| Box::new(each) as Box<dyn Machine>);
    let machines = interpreters.chain(InstructionSet::available().map(|set| Box::new(Cpu::new(set)) as _));
    machines.filter(move |machine| machine.profile().subnormals && machine.has(ty))
}

/// Asserts that every machine which keeps subnormals comes within its bound of the correctly rounded `expected`.
fn assert_near(name: &str, ty: Primitive, args: &str, expected: &str) {
    let case = case(name, ty);
    let numbers = |text: &str, types: &[Primitive]| -> Vec<Number> {
        text.split(' ').zip(types).map(|(text, &ty)| Number::parse(text, ty).unwrap()).collect()
    };
    let (args, expected) = (numbers(args, &case.definition.params), numbers(expected, &case.definition.results));
    for machine in machines_with(ty) {
        for level in Accuracy::ALL {
            let steps = match case.promise(level, machine.profile()).bound {
                Bound::Ulp(ulp) if expected[0].to_f64() != 0.0 => ulp as u64,
                _ => 0,
            };
            let got = machine.evaluate(case.call(), level, &args).unwrap();
            let is_near = got.iter().zip(&expected).all(|(got, expected)| got.bits.abs_diff(expected.bits) <= steps);
            assert!(is_near, "{} at {level:?} gave {}", machine.name(), got[0]);
        }
    }
}

#[test]
fn fmod_keeps_a_subnormal_operand_and_result() {
    assert_near("fmod", Float, "-0x1.bcb23p-71 -0x1.8c9104p-127", "-0x1.f79c38p-128");
}

#[test]
fn exp_keeps_a_subnormal_result() {
    assert_near("exp", Float, "-0x1.5d5ap+6", "0x1.ff4fb8p-127");
}

#[test]
fn frexp_normalises_a_subnormal() {
    assert_near("frexp", Float, "0x1.008p-140", "0x1.008p-1 -139");
}

#[test]
fn erfc_is_right_in_its_subnormal_tail() {
    assert_near("erfc", Float, "0x1.2b2p+3", "0x1.d75f4p-131");
}

#[test]
fn sin_keeps_the_sign_of_zero() {
    assert_near("sin", Float, "-0x0p+0", "-0x0p+0");
}

#[test]
fn sin_reduces_a_large_angle() {
    assert_near("sin", Float, "0x1.dcd65p+29", "0x1.1778cap-1");
}

#[test]
fn acos_does_not_cancel_near_one() {
    assert_near("acos", Float, "0x1.fffff4p-1", "0x1.bb67bp-11");
}

#[test]
fn sinh_does_not_overflow_on_the_way() {
    assert_near("sinh", Float, "0x1.63a626p+6", "0x1.35630ep+127");
}

#[test]
fn exp_holds_its_bound_where_another_just_broke_it() {
    assert_near("exp", Double, "-0x1.31000000000dp-6", "0x1.f68e9226f16d1p-1");
}

#[test]
fn fma_of_halves_rounds_once() {
    assert_near("fma", Half, "0x1.eacp+7 0x1.3f4p+4 0x1.c04p+14", "0x1.064p+15");
}

/// Random samples would never meet one of these.
#[test]
fn exact_rounds_each_float_that_is_hardest_to_round() {
    let list = include_str!("../../../kernlib-builtins/src/math/hard_cases.txt");
    let lines = list.lines().filter(|line| !line.starts_with('#') && !line.starts_with("searched "));
    let rows: Vec<Vec<&str>> = lines.map(|line| line.split(' ').collect()).collect();
    assert!(rows.len() > 1000);
    for rows in rows.chunk_by(|a, b| a[0] == b[0]) {
        let case = case(rows[0][0], Float);
        let [inputs, expected] = [1, 2].map(|field| {
            let mut column = Column::new(Float);
            column.resize(rows.len());
            for (index, row) in rows.iter().enumerate() {
                column.set(index, u64::from_str_radix(row[field], 16).unwrap());
            }
            [column]
        });
        for machine in machines_with(Double) {
            let mut got = inputs.clone();
            machine.load(case.call(), Accuracy::Exact).unwrap().run(&inputs, &mut got).unwrap();
            assert_eq!(got[0].view::<u32>(), expected[0].view::<u32>(), "{} on {}", case.name(), machine.name());
        }
    }
}
