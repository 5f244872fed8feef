use crate::{assert_refused, kernlib};
use kernlib_testkit::stdout_of;

/// The first word of each line.
fn values(args: &str) -> Vec<String> {
    let printed = stdout_of(&mut kernlib(&format!("eval {args}")));
    printed.lines().map(|line| line.split(' ').next().unwrap().into()).collect()
}

#[test]
fn each_result_starts_a_line() {
    for on in ["", "--on interp", "--on cpu", "--isa portable", "--target nvptx64--"] {
        assert_eq!(values(&format!("frexp --type float {on} -- 0x1.008p-140")), ["0x1.008p-1", "-139"]);
        assert_eq!(values(&format!("sin --type double --accuracy fast {on} -- -0")), ["-0x0p+0"]);
        assert_eq!(values(&format!("ldexp --type half {on} -- -inf -3")), ["-inf"]);
    }
    assert_eq!(values("nan --type float 5"), ["nan"]);
}

#[test]
fn builtins_outside_math_take_integers_of_64_bits() {
    assert_eq!(values("mad_sat --type long -- 1 -1 0"), ["-1"]);
    assert_eq!(values("convert_float_rtp --type ulong 18446744073709551614"), ["0x1p+64"]);
    assert_eq!(values("convert_half_rtp --type float -- -0x1.000002p-25"), ["-0x0p+0"]);
    assert_eq!(values("isless --type float -- -1 2"), ["1"]);
}

#[test]
fn a_function_without_an_exact_form_says_so() {
    let printed = |args: &str| stdout_of(&mut kernlib(&format!("eval --accuracy exact {args}")));
    assert_eq!(printed("log --type float 0x1.2f1fd6p+3"), "0x1.1fcbcep+1  2.2484071\n");
    for args in ["pow --type float 2 0.5", "exp --type double 1", "exp --type float --target cedar-r600-- 1"] {
        assert!(printed(args).contains("(precise: there is no exact form)"), "{args}");
    }
}

#[test]
fn a_mistake_is_named() {
    for (args, words) in [
        ("sinn --type float 1", &["sinn", "`sin`"][..]),
        ("pow --type float 1", &["pow(float, float)", "2 arguments, not 1"]),
        ("sin --type int 1", &["half, float, double"]),
        ("sin --type float one", &["`one`"]),
        ("abs --type char 128", &["-128 to 127"]),
        ("barrier --type uint 1", &["lane by lane"]),
        ("sin --type float --target nvptx65-- 1", &["nvptx64--"]),
        ("sin --type float --on gpu --profile avx2 1", &["--profile needs --on interp"]),
    ] {
        assert_refused(&mut kernlib(&format!("eval {args}")), 2, words);
    }
    assert_refused(&mut kernlib("eval sin --type double --target cedar-r600-- 1"), 1, &["no double"]);
}
