//! Takes flags as a program of LLVM's does, and those of the translator that change nothing here.

use clap::builder::BoolishValueParser;
use clap::{Arg, ArgAction};
use kernlib_libclc::Release;
use std::ffi::OsString;
use std::path::Path;

const NAME: &str = "llvm-spirv";

/// Flags that are on or off. They are for writing SPIR-V, for debugging the translator, or for extensions that the
/// reader refuses, or else ask for what it always does.
const IDLE_SWITCHES: [&str; 14] = [
    "fnvar-spec-enable",
    "preserve-ocl-kernel-arg-type-metadata-through-string",
    "spirv-allow-extra-diexpressions",
    "spirv-debug",
    "spirv-emit-function-ptr-addr-space",
    "spirv-erase-cl-md",
    "spirv-expand-step",
    "spirv-lower-const-expr",
    "spirv-mem2reg",
    "spirv-print-report",
    "spirv-replace-fmuladd-with-ocl-mad",
    "spirv-tools-dis",
    "spirv-use-llvm-backend-target",
    "spirv-verify-regularize-passes",
];

/// Flags of the same kinds that take a value.
const IDLE_OPTIONS: [&str; 11] = [
    "fnvar-arch",
    "fnvar-capabilities",
    "fnvar-category",
    "fnvar-family",
    "fnvar-features",
    "fnvar-target",
    "spirv-debug-info-version",
    "spirv-error-handling",
    "spirv-ext-inst",
    "spirv-fp-contract",
    "spirv-max-version",
];

/// The flags that are taken and change nothing. One that would is taken only with the value that does not.
pub fn without_effect() -> impl Iterator<Item = Arg> {
    let flag = |name| Arg::new(name).long(name).hide(true);
    let opaque_pointers = |name| {
        let is_on = |value: &str| matches!(value, "1" | "true" | "True" | "TRUE").then_some(true);
        flag(name)
            .llvm_switch(true)
            .value_parser(move |value: &str| is_on(value).ok_or("kernlib's pointers are opaque"))
    };
    let is_zero = |space: &str| (space == "0").then_some(0).ok_or("kernlib's functions are in address space 0");
    let others = [
        opaque_pointers("emit-opaque-pointers"),
        opaque_pointers("opaque-pointers"),
        flag("spirv-allow-unknown-intrinsics").num_args(0..=1).require_equals(true),
        flag("spirv-function-program-addrspace").value_parser(is_zero),
    ];
    IDLE_SWITCHES.map(|name| flag(name).llvm_switch(false)).into_iter().chain(IDLE_OPTIONS.map(flag)).chain(others)
}

/// Makes a flag one that stands alone, or is followed by `=true`, `=0` or the like.
pub trait LlvmSwitch {
    fn llvm_switch(self, default: bool) -> Self;
}

impl LlvmSwitch for Arg {
    fn llvm_switch(self, default: bool) -> Self {
        let optional = self.action(ArgAction::Set).required(false).num_args(0..=1).require_equals(true);
        let parsed = optional.value_name("BOOL").value_parser(BoolishValueParser::new()).hide_possible_values(true);
        parsed.default_missing_value("true").default_value(if default { "true" } else { "false" })
    }
}

/// The command line as clap reads it: with the subcommand and release that the program's own name stands for, and
/// with LLVM's spellings of flags, `-spec-const` and `--r`, turned into the usual ones.
pub fn respell(args: impl Iterator<Item = OsString>) -> impl Iterator<Item = OsString> {
    let mut args: Vec<OsString> = args.collect();
    let program = args.first().and_then(|program| Path::new(program).file_name()?.to_str());
    if let Some(ending) = program.and_then(|program| program.strip_prefix(NAME)) {
        // A caller of `llvm-spirv-19` reads the result with LLVM 19, and knows no flag to say so.
        let release = ending.strip_prefix('-').and_then(|major| major.parse::<Release>().ok());
        let release = release.map(|release| format!("--llvm={release}").into());
        args.splice(..1, ["kernlib".into(), NAME.into()].into_iter().chain(release));
    }
    let mut is_value = false;
    if args.get(1).is_some_and(|command| command == NAME) {
        for arg in args.iter_mut().skip(2).take_while(|arg| *arg != "--") {
            let flag =
                arg.to_str().filter(|text| !is_value && text.starts_with('-')).map(|text| text.trim_start_matches('-'));
            is_value = matches!(flag, Some("o" | "spirv-ext"));
            match flag.map(|flag| (flag, flag.split('=').next().map_or(0, str::len))) {
                Some((flag, 1)) => *arg = format!("-{flag}").into(),
                Some((flag, 2..)) => *arg = format!("--{flag}").into(),
                _ => {}
            }
        }
    }
    args.into_iter()
}
