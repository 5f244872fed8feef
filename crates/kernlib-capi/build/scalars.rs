//! The functions of numbers that `kernlib_math.h` calls, such as `kernlib_precise_expf`, and that compilers vectorise.
//!
//! Each gives one result and has no effect, as they demand. Its arguments and result are all floats of one type: an integer
//! travels in the low bits of one, so that all vectors of a call have one shape.

use kernlib_builtins::Accuracy;
use kernlib_ir::Format;
use kernlib_rustgen::{Entry, Function};

/// The name that C gives `function` for `format`.
pub fn c_name(function: &Function, format: Format) -> String {
    match (function.name(), format) {
        (name, Format::Double) => name.to_owned(),
        ("lgamma_r", _) => "lgammaf_r".to_owned(),
        (name, _) => format!("{name}f"),
    }
}

/// The symbol that gives that result of `function` at `level`. Levels that share their code share it.
pub fn symbol(function: &Function, format: Format, level: Accuracy, result: usize) -> String {
    let symbol = format!("kernlib_{}_{}", function.level_at(format, level).name(), c_name(function, format));
    if function.results.len() == 1 { symbol } else { format!("{symbol}_{}", function.result_names()[result]) }
}

/// The functions that give the two results of `sincos` or `sincospi`. A call of that for each would compute both twice.
pub fn sine_and_cosine(function: &Function) -> Option<[String; 2]> {
    function.name().strip_prefix("sincos").map(|end| [format!("sin{end}"), format!("cos{end}")])
}

/// The symbol for each result of `entry`, or none if those of another level or function serve.
pub fn symbols(&Entry { function, level, format, .. }: &Entry) -> Vec<String> {
    let is_own = function.level_at(format, level) == level && sine_and_cosine(function).is_none();
    (0..if is_own { function.results.len() } else { 0 }).map(|result| symbol(function, format, level, result)).collect()
}
