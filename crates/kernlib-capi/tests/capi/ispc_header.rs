//! `kernlib.isph` under the real ISPC. `ispc_header.c` judges the results.

use crate::Installed;
use crate::ispc::compiler;
use kernlib_rustgen::{Entry, Slot, entries, functions};
use kernlib_testkit::{manual, stdout_of};
use std::collections::BTreeSet;
use std::fs;
use std::process::Command;

/// One of each way to call: in registers with one argument and with two, through memory, and with integers and two results.
const SAMPLE: [&str; 5] = ["exp", "frexp", "ldexp", "pow", "sincos"];

const PROGRAM: &str = "#include <kernlib.isph>
// Each case reads and writes all lanes, so only the function itself can spare the inactive ones.
#define AT(T, column) (((uniform T *uniform)columns[column])[i])
#define CASE(name, BODY)                                                                                               \\
    static noinline void name(void *uniform columns[], uniform int8 active[], uniform int len, uniform int is_uniform) { \\
        if (is_uniform)                                                                                                \\
            for (uniform int i = 0; i < len; ++i) { BODY(uniform) }                                                    \\
        else                                                                                                           \\
            for (uniform int first = 0; first < len; first += programCount) { int i = first + programIndex; BODY(varying) } \\
    }
export uniform int gang_size() { return programCount; }
";

fn name(entry: &Entry) -> String {
    format!("kernlib_{}_{}", entry.function.name(), entry.level.name()).replace("_precise", "")
}

/// ISPC's name for the type of each argument and result, and the judge's letter.
fn types(entry: &Entry) -> Vec<(&'static str, char)> {
    let of_slot = |slot: &Slot| match (slot, entry.float()) {
        (Slot::Float, "f32") => ("float", 'f'),
        (Slot::Float, _) => ("double", 'd'),
        (Slot::Int, _) => ("int32", 'i'),
        (Slot::Bits, "f32") => ("unsigned int32", 'i'),
        (Slot::Bits, _) => ("unsigned int64", 'l'),
    };
    entry.function.params.iter().chain(&entry.function.results).map(of_slot).collect()
}

fn case(number: usize, entry: &Entry) -> String {
    let (types, params) = (types(entry), entry.function.params.len());
    let returns = !entry.function.name().starts_with("sincos");
    let (mut loads, mut stores, mut arguments) = (String::new(), String::new(), Vec::new());
    for (column, (ty, _)) in types.iter().enumerate() {
        loads += &format!("V {ty} v{column} = AT({ty}, {column}); ");
        stores += &format!(" AT({ty}, {column}) = v{column};");
        if column != params || !returns {
            arguments.push(format!("{}v{column}", if column < params { "" } else { "&" }));
        }
    }
    let result = if returns { format!("v{params} = ") } else { String::new() };
    let call = format!("{result}{}({});", name(entry), arguments.join(", "));
    format!("#define BODY{number}(V) {loads}if (active[i]) {call}{stores}\nCASE(case{number}, BODY{number})\n")
}

/// Builds the judge with the functions that are `chosen`, for `target` and with ISPC's other options after it.
fn build(installed: &Installed, target: &str, chosen: impl Fn(&str) -> bool) {
    let functions = Vec::from_iter(functions().unwrap().into_iter().filter(|function| chosen(function.name())));
    let (mut program, mut calls, mut list) = (PROGRAM.to_owned(), String::new(), String::new());
    for (number, entry) in entries(&functions).iter().enumerate() {
        program += &case(number, entry);
        calls += &format!("case {number}: case{number}(columns, active, len, is_uniform); break;\n");
        let letters = String::from_iter(types(entry).iter().map(|(_, letter)| letter));
        list += &format!("CASE({}_{}, \"{letters}\")\n", name(entry), entry.float());
    }
    program += &format!(
        "export void call(uniform int number, void *uniform columns[], uniform int8 active[], uniform int len, \
        uniform int is_uniform) {{\nswitch (number) {{\n{calls}}}\n}}\n"
    );
    fs::write(installed.path("cases.ispc"), program).unwrap();
    fs::write(installed.path("cases.h"), list).unwrap();
    let options = format!("--pic --werror --wno-perf -Iinclude cases.ispc -o cases.o --target={target}");
    stdout_of(Command::new(compiler()).current_dir(installed.path("")).args(options.split(' ')));
    installed.shell(
        r#"cc -I. "$SOURCES/ispc_header.c" cases*.o -Wl,--wrap=kernlib_frexp_f32 -Llib -lkernlib_c -lm -o judge"#,
    );
}

/// Gives the symbols that were called. The array functions run on `isa`, whose last bits may be its own.
fn judge(installed: &Installed, isa: &str) -> BTreeSet<String> {
    installed.run(Command::new(installed.path("judge")).env("KERNLIB_ISA", isa))
}

#[test]
#[ignore = "needs conda-forge's ispc"]
fn conda_forge_ispc_gets_every_function_at_each_level_and_inactive_lanes_take_no_part() {
    let installed = Installed::new();
    build(&installed, if is_x86_feature_detected!("avx2") { "avx2-i32x8" } else { "sse4-i32x4" }, |_| true);
    assert!(judge(&installed, "avx2").contains("kernlib_exp_exact_f32"));
}

#[test]
#[ignore = "needs conda-forge's ispc"]
fn conda_forge_ispc_passes_each_gang_in_the_widest_registers_that_it_fills() {
    let (avx, avx2) = (is_x86_feature_detected!("avx"), is_x86_feature_detected!("avx2"));
    let avx512 = is_x86_feature_detected!("avx512dq");
    let installed = Installed::new();
    for (target, is_here, form, register) in [
        ("sse2-i32x4", true, "bN4", "xmm0"),
        ("avx2-i16x16", avx2, "dN8", "ymm0"),
        ("avx1-i32x8", avx, "cN8", "ymm0"),
        ("avx2-i64x4", avx2, "bN4", "xmm0"),
        ("avx2-i32x8 -O0", avx2, "dN8", "ymm0"),
        ("avx2-i32x16 --opt=fast-math --addressing=64", avx2, "dN8", "ymm0"),
        ("avx512skx-i32x8", avx512, "dN8", "ymm0"),
        ("avx512skx-i32x16", avx512, "eN16", "zmm0"),
    ] {
        eprintln!("{target}");
        build(&installed, target, |name| SAMPLE.contains(&name));
        let symbol = format!("_ZGV{form}v_kernlib_precise_expf");
        // This much can be seen of a target that the processor lacks.
        let listing = installed.shell(&format!("objdump -dr cases.o | grep -A8 {symbol}"));
        assert!(listing.contains(register), "{listing}");
        if is_here {
            let bound = judge(&installed, if register == "zmm0" { "avx512" } else { "avx2" });
            assert!(bound.contains(&symbol), "{bound:?}");
        }
    }
}

#[test]
#[ignore = "needs conda-forge's ispc"]
fn conda_forge_ispc_passes_a_gang_through_memory_where_it_pads_registers() {
    let installed = Installed::new();
    build(&installed, "sse4-i8x16", |name| SAMPLE.contains(&name));
    let bound = judge(&installed, "avx2");
    assert!(bound.contains("kernlib_exp_f32") && !bound.iter().any(|symbol| symbol.starts_with("_ZGV")), "{bound:?}");
}

#[test]
#[ignore = "needs conda-forge's ispc"]
fn conda_forge_ispc_runs_the_commands_of_its_page() {
    let installed = Installed::under("prefix");
    let page = manual::read("docs/ispc.md");
    let kernel = page.split_once("// kernel.ispc\n").unwrap().1.split_once("```").unwrap().0;
    fs::write(installed.path("kernel.ispc"), kernel).unwrap();
    let unchanged = kernel.replace("#include <kernlib.isph>", "").replace("kernlib_", "").replace("_fast", "");
    fs::write(installed.path("unchanged.ispc"), unchanged).unwrap();
    let main = "#include <math.h>\nvoid soften(double *, int);\nint main(void) {\n\
        double x[] = {3, -1, 100};\nsoften(x, 3);\n\
        return !(fabs(x[0] - log(3) - sin(3)) < 1e-14 && x[1] == -1 && fabs(x[2] - log(100) - sin(100)) < 1e-14);\n}\n";
    fs::write(installed.path("main.c"), main).unwrap();

    let mut logarithms = Vec::new();
    for command in manual::commands("docs/ispc.md") {
        if let Some(arguments) = command.text.strip_prefix("ispc ") {
            installed.shell(&format!("'{}' {arguments}", compiler().display()));
        } else if command.text.starts_with("cc ") {
            installed.shell(&command.text);
            let bound = installed.run(&mut Command::new(installed.path("a.out")));
            logarithms.extend(bound.into_iter().filter(|symbol| symbol.contains("log")));
        }
    }
    assert_eq!(logarithms, ["_ZGVdN4v_kernlib_precise_log", "__svml_log4_l9"]);
}
