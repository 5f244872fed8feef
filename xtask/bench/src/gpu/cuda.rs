//! What a CUDA programmer writes for each of OpenCL's functions.

/// Those that CUDA lacks or calls otherwise. `x` and `y` are the arguments, `T` is their type, and `second` takes a
/// second result.
const EXPRESSIONS: &[(&str, &str)] = &[
    ("acospi", "acos(x) * T(0.318309886183790671)"),
    ("asinpi", "asin(x) * T(0.318309886183790671)"),
    ("atanpi", "atan(x) * T(0.318309886183790671)"),
    ("atan2pi", "atan2(x, y) * T(0.318309886183790671)"),
    ("fract", "(second = floor(x), fmin(x - second, nextafter(T(1), T(0))))"),
    ("lgamma_r", "(second = 1, lgamma(x))"),
    ("mad", "fma(x, y, z)"),
    ("maxmag", "fabs(x) > fabs(y) ? x : fabs(y) > fabs(x) ? y : fmax(x, y)"),
    ("minmag", "fabs(x) < fabs(y) ? x : fabs(y) < fabs(x) ? y : fmin(x, y)"),
    ("pown", "pow(x, T(y))"),
    ("powr", "pow(x, y)"),
    ("rootn", "pow(x, 1 / T(y))"),
    ("sincos", "[&] { T sine; sincos(x, &sine, &second); return sine; }()"),
    ("tanpi", "[&] { T sine, cosine; sincospi(x, &sine, &cosine); return sine / cosine; }()"),
    ("native_cos", "__cosf(x)"),
    ("native_divide", "__fdividef(x, y)"),
    ("native_exp", "__expf(x)"),
    ("native_exp10", "__exp10f(x)"),
    ("native_log", "__logf(x)"),
    ("native_log10", "__log10f(x)"),
    ("native_log2", "__log2f(x)"),
    ("native_powr", "__powf(x, y)"),
    ("native_recip", "__fdividef(1, x)"),
    ("native_sin", "__sinf(x)"),
    ("native_tan", "__tanf(x)"),
    ("divide", "x / y"),
    ("recip", "1 / x"),
];

/// The call of the function `name` on `arguments`. A quick form that CUDA has no match for races the full one.
pub fn call(name: &str, arguments: &str) -> String {
    let full_name = name.trim_start_matches("native_").trim_start_matches("half_");
    let written = [name, full_name].into_iter().find_map(|name| EXPRESSIONS.iter().find(|(known, _)| *known == name));
    written.map_or_else(|| format!("{full_name}({arguments})"), |(_, expression)| format!("({expression})"))
}
