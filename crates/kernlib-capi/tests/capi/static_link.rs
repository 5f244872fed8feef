//! Programs that are linked statically.

use crate::Installed;

/// Links with `command`, and checks that the linker neither warns nor takes anything of Rust's standard library.
#[track_caller]
fn link_only_math(installed: &Installed, command: &str) {
    assert_eq!(installed.shell(&format!("{command} -static -Wl,-Map=map -o program 2>&1")), "");
    let map = std::fs::read_to_string(installed.path("map")).unwrap();
    assert!(map.contains("libkernlib_c.a(kernlib_c-") || map.contains("libkernlib_c.a(kernlib_c."));
    for unwanted in ["std", "alloc", "rayon_core"] {
        assert!(!map.contains(&format!("libkernlib_c.a({unwanted}-")), "{command} links {unwanted}");
    }
}

/// Links every symbol that `pattern` matches.
fn link_all(pattern: &str) {
    let installed = Installed::new();
    installed.shell(&format!(
        r#"nm --dynamic --defined-only --format=just-symbols lib/libkernlib_c.so | grep -E {pattern} | sed 's/^/-u /' > all"#
    ));
    link_only_math(&installed, r#"flags "--static kernlib" gcc -Wl,@all "$SOURCES/one_exp.c""#);
    assert_eq!(installed.shell("./program"), "2.718282\n");
}

#[test]
fn no_vector_function_and_no_packed_array_function_links_rusts_standard_library() {
    link_all(r"-v '^ISPC|_strided_|_scalar_|f16$'");
}

#[test]
#[ignore = "needs --release: unoptimised, the code for strides shares its object files with that for tasks"]
fn when_optimised_no_math_at_all_links_rusts_standard_library() {
    link_all("-v ^ISPC");
}

#[test]
fn a_static_fortran_program_ends_well() {
    let installed = Installed::new();
    let expected = installed.shell(r#"gfortran "$SOURCES/traps.f90" -o scalar && ./scalar"#);
    link_only_math(&installed, r#"gfortran -O3 "$SOURCES/traps.f90" -Llib -lkernlib_c"#);
    assert_eq!(installed.shell("./program"), expected);
}

#[test]
fn one_exp_adds_less_than_100_kb() {
    let installed = Installed::new();
    let sizes = installed.shell(
        r#"flags "--static kernlib" gcc -static -s "$SOURCES/one_exp.c" -o with
        flags "--static kernlib" gcc -static -s "$SOURCES/one_exp.c" -o without -xc - <<< 'void kernlib_exp_f32(void) {}'
        stat --format=%s with without"#,
    );
    let sizes = Vec::from_iter(sizes.lines().map(|size| size.parse::<i64>().unwrap()));
    assert!((1000..100_000).contains(&(sizes[0] - sizes[1])), "{sizes:?}");
}

#[test]
fn the_functions_for_ispcs_tasks_still_link_what_they_need() {
    let installed = Installed::new();
    let printed =
        installed.shell(r#"flags "--static kernlib" gcc -static "$SOURCES/launch.c" -o program && ./program"#);
    assert_eq!(printed, "4950\n");
}
