//! `opencl-c-base.h`, for a clang that comes without it: the types and constants of OpenCL C's specification.
//! It has nothing for pipes or for enqueueing from a kernel, which no device of ours has.

use kernlib_ir::{Format, Primitive};
use std::f64::consts;

/// The name under which clang looks for it.
pub const NAME: &str = "opencl-c-base.h";

const WIDTHS: [&str; 5] = ["2", "3", "4", "8", "16"];

/// The integers as wide as a pointer, each with clang's name for it.
const SIZES: [(&str, &str); 4] =
    [("size_t", "SIZE"), ("ptrdiff_t", "PTRDIFF"), ("intptr_t", "INTPTR"), ("uintptr_t", "UINTPTR")];

const MATH: [(&str, f64); 13] = [
    ("E", consts::E),
    ("LOG2E", consts::LOG2_E),
    ("LOG10E", consts::LOG10_E),
    ("LN2", consts::LN_2),
    ("LN10", consts::LN_10),
    ("PI", consts::PI),
    ("PI_2", consts::FRAC_PI_2),
    ("PI_4", consts::FRAC_PI_4),
    ("1_PI", consts::FRAC_1_PI),
    ("2_PI", consts::FRAC_2_PI),
    ("2_SQRTPI", consts::FRAC_2_SQRT_PI),
    ("SQRT2", consts::SQRT_2),
    ("SQRT1_2", consts::FRAC_1_SQRT_2),
];

/// The channel orders and the channel types, which the API numbers in a row from the first code on.
const IMAGE_CODES: [(u32, &str); 2] = [
    (
        0x10b0,
        "R A RG RA RGB RGBA BGRA ARGB INTENSITY LUMINANCE Rx RGx RGBx DEPTH DEPTH_STENCIL sRGB sRGBx sRGBA sBGRA ABGR",
    ),
    (
        0x10d0,
        "SNORM_INT8 SNORM_INT16 UNORM_INT8 UNORM_INT16 UNORM_SHORT_565 UNORM_SHORT_555 UNORM_INT_101010 SIGNED_INT8 \
         SIGNED_INT16 SIGNED_INT32 UNSIGNED_INT8 UNSIGNED_INT16 UNSIGNED_INT32 HALF_FLOAT FLOAT UNORM_INT24 UNORM_INT_101010_2",
    ),
];

/// The whole header.
pub fn text() -> String {
    let mut text = String::from("#pragma once\n");
    for (name, in_clang) in SIZES {
        text += &format!("typedef __{in_clang}_TYPE__ {name};\n{}", reinterpretation(name));
    }
    for ty in Primitive::INTEGERS.into_iter().chain(Primitive::FLOATS) {
        text += &ty.format().map_or_else(|| integer(ty), |format| float(ty, format));
    }
    for (first, names) in IMAGE_CODES {
        text.extend(names.split(' ').zip(first..).map(|(name, code)| format!("#define CLK_{name} {code}\n")));
    }
    text + include_str!("base_header.h")
}

fn reinterpretation(ty: &str) -> String {
    format!("#define as_{ty}(value) __builtin_astype((value), {ty})\n")
}

/// The vectors of `ty`, and `as_` for it and for them.
fn family(ty: Primitive) -> String {
    let name = ty.name();
    let vector = |width| {
        format!("typedef {name} __attribute__((ext_vector_type({width}))) {name}{width};\n")
            + &reinterpretation(&format!("{name}{width}"))
    };
    reinterpretation(name) + &WIDTHS.map(vector).concat()
}

fn integer(ty: Primitive) -> String {
    let name = ty.name();
    let stem = name.to_uppercase().replace("SHORT", "SHRT");
    let greatest = u64::MAX >> (64 - ty.bits() + u32::from(ty.is_signed()));
    let limits = if ty.is_signed() {
        let stem = if ty.bits() == 8 { "SCHAR" } else { &stem };
        format!("#define {stem}_MAX {greatest}\n#define {stem}_MIN (-{greatest} - 1)\n")
    } else {
        // In hexadecimal it has the first type that holds it, signed or not.
        format!("typedef unsigned {} {name};\n#define {stem}_MAX {greatest:#x}\n", &name[1..])
    };
    limits + &family(ty)
}

fn float(ty: Primitive, format: Format) -> String {
    let (extension, stem, of_constants, of_literals, digits, greatest_exponent) = match format {
        Format::Half => (Some("cl_khr_fp16"), "HALF", "_H", "h", 11, 16),
        Format::Single => (None, "FLT", "_F", "f", 24, 128),
        Format::Double => (Some("cl_khr_fp64"), "DBL", "", "", 53, 1024),
    };
    let least_exponent = 3 - greatest_exponent;
    let decimal = |binary: i32| (f64::from(binary) * consts::LOG10_2).trunc();
    let limits = [
        ("RADIX", "2".to_owned()),
        ("MANT_DIG", digits.to_string()),
        ("DIG", decimal(digits - 1).to_string()),
        ("MAX_EXP", greatest_exponent.to_string()),
        ("MIN_EXP", format!("({least_exponent})")),
        ("MAX_10_EXP", decimal(greatest_exponent).to_string()),
        ("MIN_10_EXP", format!("({})", decimal(least_exponent - 1))),
        ("MAX", format!("{:#x}p{}{of_literals}", (1_u64 << digits) - 1, greatest_exponent - digits)),
        ("MIN", format!("0x1p{}{of_literals}", least_exponent - 1)),
        ("EPSILON", format!("0x1p{}{of_literals}", 1 - digits)),
    ];
    let limits = limits.map(|(name, value)| format!("#define {stem}_{name} {value}\n")).concat();
    let constants = MATH.map(|(name, value)| format!("#define M_{name}{of_constants} {value}{of_literals}\n")).concat();
    let all = family(ty) + &limits + &constants;
    let Some(extension) = extension else { return all };
    // Naming the type takes the extension, which is then left for the program to enable.
    let pragma = format!("#pragma OPENCL EXTENSION {extension} :");
    format!("#ifdef {extension}\n{pragma} enable\n{all}{pragma} disable\n#endif\n")
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Dialect;
    use kernlib_testkit::{stdout_of, tool};
    use std::collections::BTreeSet;
    use std::fs;

    /// Parts of the names that we leave out: those of pipes, of enqueueing, of vendors' extensions, and clang's own.
    const LEFT_OUT: [&str; 18] = [
        "RESERVE",
        "QUEUE",
        "EVENT",
        "NDRANGE",
        "ARG_SIZE",
        "RESOURCES",
        "SUCCESS",
        "PROFILING",
        "CL_COMPLETE",
        "CL_RUNNING",
        "CL_SUBMITTED",
        "WORK_DIM",
        "_EXT",
        "_INTEL",
        "CLINKAGE",
        "_OPENCL_BASE_H_",
        "__half",
        "__opencl_c_",
    ];

    #[test]
    fn each_macro_has_the_value_and_the_type_that_it_has_in_clangs_header() {
        let folder = tempfile::tempdir().unwrap();
        // Apart from the source, as clang looks in its working folder first.
        fs::create_dir(folder.path().join("ours")).unwrap();
        fs::write(folder.path().join("ours").join(NAME), text()).unwrap();
        for (standard, version) in [("-cl-std=CL1.2", 120), ("-cl-std=CL2.0", 200), ("-cl-std=CL3.0", 300)] {
            let theirs_and_ours = |source: &str, options: &[&str]| {
                fs::write(folder.path().join("uses.cl"), source).unwrap();
                [None, Some("-isystemours")].map(|header| {
                    let mut clang = tool("clang-22");
                    clang
                        .args(["--target=spir64", standard, "-o-", "uses.cl"])
                        .args(Dialect::Cpu.options(version, true));
                    stdout_of(clang.args(header).args(options).current_dir(&folder))
                })
            };
            let listings = theirs_and_ours("", &["-E", "-dM"]);
            let [theirs, ours] = listings
                .each_ref()
                .map(|listing| BTreeSet::from_iter(listing.lines().filter_map(|line| line.split([' ', '(']).nth(1))));
            let lacking = theirs.difference(&ours).filter(|name| !LEFT_OUT.iter().any(|part| name.contains(part)));
            assert_eq!(Vec::from_iter(lacking), [&""; 0]);
            // We name the image formats of later versions in each.
            let extra = ours.difference(&theirs).filter(|name| version == 300 || !name.starts_with("CLK_"));
            assert_eq!(Vec::from_iter(extra), [&""; 0]);
            assert_eq!([&theirs, &ours].map(|names| names.contains("_OPENCL_BASE_H_")), [true, false]);

            let is_number =
                |name: &&str| name.starts_with(char::is_uppercase) && !["NULL", "ATOMIC_VAR_INIT"].contains(name);
            let uses = ours.intersection(&theirs).map(|&name| match name.strip_prefix("as_") {
                Some(ty) => format!("{ty} use_{name}({ty} x) {{ return {name}(x); }}\n"),
                None if is_number(&name) => format!("__typeof({name}) use_{name}(void) {{ return {name}; }}\n"),
                None => String::new(),
            });
            let source = format!("#pragma OPENCL EXTENSION cl_khr_fp16 : enable\n{}", String::from_iter(uses));
            let [theirs, ours] = theirs_and_ours(&source, &["-S", "-emit-llvm"]);
            assert!(ours.contains("use_M_PI_F"));
            assert_eq!(theirs.lines().zip(ours.lines()).find(|(theirs, ours)| theirs != ours), None);
        }
    }
}
