//! The table of builtins, and the machine code of the items that must be quick.

#[cfg(all(target_arch = "x86_64", target_os = "linux"))]
mod instructions;

use kernlib::atomic::{AtomicF32, AtomicF64};
use kernlib::*;
use kernlib_ispc::{Job, builtins};
use std::mem::MaybeUninit;
use std::ops::{Add, Div, Range};
use std::sync::atomic::{AtomicI32, AtomicI64, AtomicU32, AtomicU64, Ordering};

/// This is tested by compiling it.
#[expect(dead_code, reason = "it need not run")]
#[allow(clippy::type_complexity, clippy::extra_unused_lifetimes, reason = "generated code")]
fn each_item_exists_at_its_type<'a, S: Isa>() {
    include!(concat!(env!("OUT_DIR"), "/proof.rs"));
}

#[test]
fn there_are_909_names_and_at_most_15_lack_an_item() {
    let builtins = builtins();
    assert_eq!(builtins.len(), 909);
    assert!(builtins.is_sorted_by(|a, b| a.name < b.name));
    assert!(builtins.iter().filter(|builtin| matches!(builtin.job, Job::Nothing { .. })).count() <= 15);
}

#[test]
#[ignore = "needs ../shared"]
fn the_names_are_those_of_the_shared_list() {
    let list = std::fs::read_to_string(kernlib_testkit::root().join("../shared/ispc-builtin-names.txt")).unwrap();
    let mut expected = Vec::from_iter(list.lines());
    expected.sort_unstable();
    assert_eq!(Vec::from_iter(builtins().into_iter().map(|builtin| builtin.name)), expected);
}
