//! The array functions, from C, C++ and Fortran.

use crate::Installed;
use kernlib_testkit::stdout_of;
use std::process::Command;

#[test]
fn the_array_functions_link_statically_from_cpp_and_work_in_place() {
    let installed = Installed::new();
    let program = installed.build("clang++-22", "-std=c++20 -Wall -Werror -static", "array_calls.cpp", 1);
    assert_eq!(stdout_of(&mut Command::new(program)), "");
}

#[test]
fn strided_arrays_and_one_exponent_give_the_bits_of_packed_ones() {
    let installed = Installed::new();
    installed.shell(r#"flags kernlib gcc -Wall -Werror "$SOURCES/strided.c" -o program && ./program"#);
}

#[test]
fn every_half_and_bfloat16_gives_the_rounded_result_of_libm() {
    let installed = Installed::new();
    installed.shell(r#"flags kernlib gcc -Wall -Werror "$SOURCES/narrow.c" -lm -o program && ./program"#);
}

#[test]
fn the_fortran_module_is_standard_and_its_generic_names_pick_the_right_functions() {
    let installed = Installed::new();
    let build =
        r#"flags kernlib gfortran -std=f2008 -Wall -Werror include/kernlib.f90 "$SOURCES/arrays.f90" -o program"#;
    installed.shell(build);
    let expected = ["exp_f32", "exp_f64", "ldexp_f64", "log_exact_f32", "pow_f64", "pow_scalar_f64", "sincos_fast_f32"];
    let bound = installed.run(&mut Command::new(installed.path("program")));
    assert_eq!(Vec::from_iter(bound), expected.map(|name| format!("kernlib_{name}")));
}
