//! Mistakes in piglit's programs, which its own tester does not notice. The tests are mended, and none is left out.

/// Tests, by a part of their name, that reach past their buffers and count on a driver's padding.
const OVERRUNS: [&str; 7] = [
    "local offset",
    "private offset",
    "v_bswap_v2u16",
    "v_clz_u16",
    "v_firstbit_u16",
    "constant load global write int",
    "Full",
];

/// The start of a test's name, a work-item, and the first result that C99's annex F gives it.
///
/// Where piglit expects a NaN or an infinity, its tester takes any number.
const RIGHT_RESULTS: [(&str, usize, &str); 7] = [
    ("copysign ", 5, "4"),
    ("fmod ", 5, "3"),
    ("pow ", 5, "0"),
    ("lgamma", 3, "inf"),
    ("tgamma ", 3, "inf"),
    ("fdiv 4.0, y", 10, "inf"),
    // piglit's is for π itself, and over 2 ULP from that for the float which it passes.
    ("exp10 ", 2, "1385.4560102575"),
];

/// The bytes to add to each buffer of the test called `name`.
pub fn padding(name: &str) -> usize {
    if OVERRUNS.iter().any(|part| name.contains(part)) { 128 } else { 0 }
}

/// Whether all work-items of a group would write one local variable, so that each needs a group of its own.
pub fn is_racy(kernel: &str) -> bool {
    kernel.starts_with("test_") && kernel.ends_with("_local_float")
}

/// Mends the first `results` that the test called `name` expects of its `items` work-items.
pub fn mend(name: &str, items: usize, results: &mut [String]) {
    for (_, item, right) in RIGHT_RESULTS.iter().filter(|(start, ..)| name.starts_with(start)) {
        let each = results.len() / items;
        results[item * each..][..each].fill(right.to_string());
    }
}
