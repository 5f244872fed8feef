//! A program with a loop for every function and type of `kernlib_math.h`. It fails unless they give the bits of the
//! array functions.

use crate::installed::Installed;
use kernlib_rustgen::{Function, Slot};
use std::collections::BTreeSet;

/// The count is odd, so that the last element is computed alone.
const START: &str = r#"#define _GNU_SOURCE
#include <kernlib_math.h>
#include <kernlib.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
enum { N = 203 };
#define ARRAYS(type) static type in_##type[4][N], found_##type[2][N], expected_##type[2][N];
ARRAYS(float) ARRAYS(double) ARRAYS(int) ARRAYS(uint32_t) ARRAYS(uint64_t)
static int failures;
#define COMPARE(name, type, result) compare(name, found_##type[result], expected_##type[result], sizeof(type));
#define IS_NAN(bits) (size == 4 ? (bits) << 33 > 0xffull << 56 : (bits) << 1 > 0x7ffull << 53)
static void compare(const char *name, const void *found, const void *expected, size_t size) {
    for (size_t at = 0; at < N * size; at += size) {
        unsigned long long a = 0, b = 0;
        memcpy(&a, (const char *)found + at, size), memcpy(&b, (const char *)expected + at, size);
        if (a != b && !(IS_NAN(a) && IS_NAN(b) && strstr(name, "(floats)")) && failures++ < 20)
            printf("%s: %llx in place of %llx\n", name, a, b);
    }
}
static void fill(void) {
    for (int arg = 0; arg < 4; arg++) for (int i = 0; i < N; i++) {
        in_float[arg][i] = in_double[arg][i] = (drand48() - 0.25) * (i % 2 ? 1 : 20);
        in_uint32_t[arg][i] = in_uint64_t[arg][i] = in_int[arg][i] = lrand48() % 12 - 4;
    }
}
"#;

pub struct EveryFunction {
    /// The function that each loop calls. They take a line each, after those of `START`.
    calls: Vec<String>,
}

impl EveryFunction {
    /// Writes `every.c`, which holds the loops to the array functions with this `level` in their names. A loop calls the
    /// name in `math.h` where there is one.
    pub fn write(installed: &Installed, level: &str) -> Self {
        let math_h = installed.shell("echo '#include <math.h>' | gcc -D_GNU_SOURCE -E -");
        let (mut calls, mut loops, mut checks) = (Vec::new(), String::new(), String::new());
        for function in kernlib_rustgen::functions().unwrap() {
            for (float, bits, suffix) in [("float", 32, "f"), ("double", 64, "")] {
                let name = function.name();
                let typed = name.strip_suffix("_r").map_or(format!("{name}{suffix}"), |it| format!("{it}{suffix}_r"));
                // C's `nan` takes a string.
                let is_standard = math_h.contains(&format!(" {typed} (")) && name != "nan";
                let callee = if is_standard { typed } else { format!("kernlib_{typed}") };
                let ty = |slot: &Slot| match slot {
                    Slot::Float => float.to_owned(),
                    Slot::Int => "int".to_owned(),
                    Slot::Bits => format!("uint{bits}_t"),
                };
                let arrays = |kind: &str, slots: &[Slot]| {
                    Vec::from_iter(slots.iter().enumerate().map(|(at, slot)| format!("{kind}_{}[{at}]", ty(slot))))
                };
                let (inputs, found) = (arrays("in", &function.params), arrays("found", &function.results));
                let statement = statement(&function, &callee, &inputs, &found);
                loops += &format!("__attribute__((noinline)) void loop_{callee}(void) {{ ");
                loops += &format!("for (int i = 0; i < N; i++) {statement}; }}\n");

                let (inputs, expected) = (inputs.join(", "), arrays("expected", &function.results));
                let array_call =
                    |name: &str, out: &str| format!("kernlib_{name}{level}_f{bits}(N, {inputs}, {out});\n");
                checks += &format!("loop_{callee}();\n");
                checks += &match name.strip_prefix("sincos") {
                    Some(pi) => {
                        array_call(&format!("sin{pi}"), &expected[0]) + &array_call(&format!("cos{pi}"), &expected[1])
                    }
                    None => array_call(name, &expected.join(", ")),
                };
                for (result, slot) in function.results.iter().enumerate() {
                    let kind = if *slot == Slot::Float { "floats" } else { "integers" };
                    checks += &format!("COMPARE(\"{callee} ({kind})\", {}, {result})\n", ty(slot));
                }
                calls.push(callee);
            }
        }
        let source = format!("{START}{loops}int main(void) {{\nfill();\n{checks}return failures != 0;\n}}\n");
        std::fs::write(installed.path("every.c"), source).unwrap();
        Self { calls }
    }

    /// Builds `program`, and gives the functions whose loops the compiler does not report as vectorised.
    pub fn build(&self, installed: &Installed, compiler: &str, flags: &str) -> Vec<&str> {
        let (package, report) = match compiler.contains("clang") {
            true => ("kernlib-clang", "-Rpass=loop-vectorize -fno-caret-diagnostics"),
            false => ("kernlib", "-fopt-info-vec-optimized"),
        };
        // Without libm, a call that is left to it does not link.
        let report = installed.shell(&format!("flags {package} {compiler} {flags} {report} every.c -o program 2>&1"));
        let remarks =
            report.lines().filter(|line| line.contains("loop vectorized") || line.contains("vectorized loop"));
        let line = |remark: &str| remark.strip_prefix("every.c:")?.split(':').next()?.parse().ok();
        let lines: BTreeSet<usize> = remarks.filter_map(line).collect();
        let loops = self.calls.iter().zip(START.lines().count() + 1..);
        loops.filter(|(_, line)| !lines.contains(line)).map(|(callee, _)| callee.as_str()).collect()
    }
}

/// The call for element `i`.
fn statement(function: &Function, callee: &str, inputs: &[String], outputs: &[String]) -> String {
    let (returned, written) = outputs.split_at(usize::from(!function.name().starts_with("sincos")));
    let args = inputs.iter().map(|input| format!("{input}[i]")).chain(written.iter().map(|it| format!("&{it}[i]")));
    let assignment = returned.first().map_or(String::new(), |output| format!("{output}[i] = "));
    format!("{assignment}{callee}({})", Vec::from_iter(args).join(", "))
}
