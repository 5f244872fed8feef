//! The names by which compilers call vector math on x86: those of glibc's libmvec and of Intel's SVML.

use kernlib_builtins::Accuracy;
use kernlib_ir::Format;
use kernlib_rustgen::Entry;

/// What libmvec has, each in two types and four instruction sets. SVML has them too.
const IN_LIBMVEC: [&str; 27] = [
    "acos", "acosh", "asin", "asinh", "atan", "atan2", "atanh", "cbrt", "cos", "cosh", "erf", "erfc", "exp", "exp10",
    "exp2", "expm1", "hypot", "log", "log10", "log1p", "log2", "pow", "sin", "sincos", "sinh", "tan", "tanh",
];

/// More of SVML, by our name and by its own.
const IN_SVML_ONLY: [(&str, &str); 5] =
    [("cospi", "cospi"), ("fmod", "fmod"), ("rsqrt", "invsqrt"), ("sinpi", "sinpi"), ("sqrt", "sqrt")];

/// A register that arguments arrive in.
struct Register {
    ty: &'static str,
    bits: u32,
    /// The name of register 0 and 1, less the digit.
    assembly: &'static str,
}

const XMM: Register = Register { ty: "__m128", bits: 128, assembly: "xmm" };
const YMM: Register = Register { ty: "__m256", bits: 256, assembly: "ymm" };
const ZMM: Register = Register { ty: "__m512", bits: 512, assembly: "zmm" };

/// The ways in, as `forms!` defines them.
const FORMS: [Form; 4] = [
    Form {
        name: "sse",
        feature: "sse2",
        letter: 'b',
        register: XMM,
        pointers: XMM,
        in_svml: &["", "_e9", "_l9", "_z0"],
    },
    Form { name: "avx", feature: "avx", letter: 'c', register: YMM, pointers: XMM, in_svml: &["", "_e9"] },
    Form { name: "avx2", feature: "avx2", letter: 'd', register: YMM, pointers: YMM, in_svml: &["_l9", "_z0"] },
    Form { name: "avx512", feature: "avx512f", letter: 'e', register: ZMM, pointers: ZMM, in_svml: &["", "_z0"] },
];

/// What a caller of a vector function may assume of the processor.
struct Form {
    name: &'static str,
    /// The target feature that passing its registers takes.
    feature: &'static str,
    /// Its letter in the vector ABI.
    letter: char,
    register: Register,
    /// What a vector of pointers arrives in.
    pointers: Register,
    /// The endings of its names in SVML. A name without one must run on the least processor that has the register. ISPC
    /// calls those for AVX (`_e9`), AVX2 (`_l9`) and AVX-512 (`_z0`).
    in_svml: &'static [&'static str],
}

/// A module with the function in each form, and its names.
pub fn definitions(entry: &Entry) -> String {
    let name = entry.function.name();
    let svml_only = IN_SVML_ONLY.iter().find(|(ours, _)| *ours == name).map(|&(_, theirs)| theirs);
    let svml_only = svml_only.or(entry.function.builtin.special().and_then(|special| special.svml_name));
    let Some(svml_name) = svml_only.or(IN_LIBMVEC.contains(&name).then_some(name)) else { return String::new() };
    let svml_suffix = match entry.level {
        Accuracy::Fast => "",
        Accuracy::Precise => "_ha",
        Accuracy::Exact => return String::new(),
    };
    let (type_suffix, float_bits) = if entry.format == Format::Double { ("", 64) } else { ("f", 32) };
    let args = entry.function.param_names().join(", ");
    let results = entry.function.results.len();

    let mut aliases = String::new();
    let mut own_symbols = Vec::new();
    for Form { name: form, feature, letter, register: Register { ty, bits, assembly }, pointers, in_svml } in FORMS {
        let lanes = bits / float_bits;
        let vectors = "v".repeat(entry.function.params.len() + if results == 2 { 2 } else { 0 });
        let libmvec = format!("_ZGV{letter}N{lanes}{vectors}_{name}{type_suffix}");
        let libmvec = (svml_only.is_none() && entry.level == Accuracy::Fast).then_some(libmvec);
        let svml = in_svml.iter().map(|ending| format!("__svml_{svml_name}{type_suffix}{lanes}{svml_suffix}{ending}"));
        let mut own_symbol = None;
        if results == 2 {
            let registers = (0..2 * lanes * 64 / pointers.bits).map(|index| format!("p{index}")).collect::<Vec<_>>();
            let call = format!("{form}({ty}; {}: {}) if {feature:?}", registers.join(", "), pointers.ty);
            aliases.extend(libmvec.map(|symbol| format!("through_pointers!({symbol} = {call});\n")));
            aliases.extend(svml.map(|symbol| format!("in_two_registers!({symbol} = {form}({assembly:?}: {ty}));\n")));
        } else {
            let mut symbols = libmvec.into_iter().chain(svml);
            own_symbol = symbols.next();
            aliases.extend(symbols.map(|symbol| format!("alias!({symbol} = {form});\n")));
        }
        own_symbols.push(format!("[{}]", own_symbol.map_or(String::new(), |symbol| format!("{symbol:?}"))));
    }
    format!(
        "mod {name}_{}_{float} {{\nforms!({float}, {}({args}) -> {results} = {}, {});\n{aliases}}}\n",
        entry.level.name(),
        entry.function.method(entry.level),
        entry.index,
        own_symbols.join(" "),
        float = entry.float(),
    )
}
