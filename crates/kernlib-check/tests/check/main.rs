//! The checker, and through it every math function.

mod bounds;
mod exceptions;
mod faults;
mod hard_inputs;
mod libdevice;
mod libraries;
mod modelled;
mod parts;
mod special;

use kernlib_check::{Case, Plan};
use kernlib_ir::Primitive;

fn quick() -> Plan {
    Plan { samples: 20_000, ..Plan::default() }
}

/// Every math function and special function at every type that this build can judge.
fn cases() -> impl Iterator<Item = Case> {
    let builtins = kernlib_builtins::math().iter().chain(kernlib_builtins::special());
    builtins.flat_map(|builtin| Case::all(builtin).unwrap()).filter(Case::is_covered)
}

fn case(name: &str, ty: Primitive) -> Case {
    cases().find(|case| (case.name(), case.ty) == (name, ty)).unwrap()
}
