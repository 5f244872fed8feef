//! Numbers as text.

use kernlib_ir::Number;
use kernlib_ir::Primitive::{self, *};

fn reprinted(text: &str, ty: Primitive) -> String {
    Number::parse(text, ty).unwrap().to_string()
}

#[test]
fn what_is_printed_reads_back_the_same() {
    let mut rng = fastrand::Rng::with_seed(1);
    for ty in Primitive::numbers() {
        for _ in 0..2000 {
            let number = Number::wrapping(ty, rng.u64(..) >> rng.u32(..64));
            assert!(number.to_f64().is_nan() || Number::parse(&number.to_string(), ty).unwrap() == number, "{number}");
        }
    }
}

#[test]
fn floats_print_as_c_prints_them() {
    for (text, printed) in
        [("1", "0x1p+0"), ("-0", "-0x0p+0"), ("0.1", "0x1.999999999999ap-4"), ("-INF", "-inf"), ("NaN", "nan")]
    {
        assert_eq!(reprinted(text, Double), printed);
    }
    assert_eq!(reprinted("5e-324", Double), "0x1p-1074");
}

#[test]
fn a_decimal_is_rounded_once() {
    // Each lies a hair from a tie, and its nearest double on the tie.
    assert_eq!(reprinted("1.00000005960464477539062500001", Float), "0x1.000002p+0");
    assert_eq!(reprinted("1.00048828125000000000001", Half), "0x1.004p+0");
    assert_eq!(reprinted("-100146484374999999999999e-23", Half), "-0x1.004p+0");
    assert_eq!(reprinted("1.00048828125", Half), "0x1p+0");
    assert_eq!(reprinted("65519.99999999999999999", Half), "0x1.ffcp+15");
}

#[test]
fn a_hex_float_is_rounded_once() {
    assert_eq!(reprinted("0x1.000001p0", Float), "0x1p+0");
    assert_eq!(reprinted("0x1.000003p0", Float), "0x1.000004p+0");
    assert_eq!(reprinted("0x1.0000010000000000000000000000000001p0", Float), "0x1.000002p+0");
    assert_eq!(reprinted("0X.8P-149", Float), "0x0p+0");
    assert_eq!(reprinted("-0x.81p-149", Float), "-0x1p-149");
    assert_eq!(reprinted("0x1.ffffffp127", Float), "inf");
    assert_eq!(reprinted("0x1p-2000000000", Double), "0x0p+0");
    assert_eq!(reprinted("0x18", Half), "0x1.8p+4");
}

#[test]
fn integers_have_their_full_range_and_no_more() {
    assert_eq!(reprinted("18446744073709551615", ULong), "18446744073709551615");
    assert_eq!(reprinted("-0x8000000000000000", Long), "-9223372036854775808");
    for (text, ty) in
        [("256", UChar), ("-1", UInt), ("128", Char), ("1.5", Int), ("18446744073709551616", ULong), ("-+1", Int)]
    {
        assert!(Number::parse(text, ty).is_err(), "{text}");
    }
}

#[test]
fn what_is_no_number_is_refused() {
    for text in ["", "0x", "0x.p1", "0x1p", "1,5", "--1", "0x1.g", "1 ", "é"] {
        assert!(Number::parse(text, Half).is_err(), "{text}");
    }
}
