//! The math functions of `F16` and of its vectors, which go by way of `f32`.

use crate::body::tuple;
use crate::{Function, Slot};
use kernlib_builtins::Accuracy;

/// Those whose `f32` result does not round to what half must give.
const NOT_BY_WAY_OF_FLOAT: [&str; 3] = ["fma", "fract", "nextafter"];

pub fn source(functions: &[Function]) -> String {
    let suits = |function: &&Function| {
        !NOT_BY_WAY_OF_FLOAT.contains(&function.name())
            && function.params.iter().chain(&function.results).all(|&slot| slot == Slot::Float)
    };
    let (mut declared, mut on_vectors, mut on_numbers) = (String::new(), String::new(), String::new());
    for function in functions.iter().filter(suits) {
        let (name, in_float) = (function.name(), function.method(Accuracy::Fast));
        let doc = format!("#[doc = {:?}]\n", function.builtin.summary);
        // In `text`, `#` stands for the name of each further parameter, or of each result.
        let others =
            |text: &str| String::from_iter(function.param_names()[1..].iter().map(|name| text.replace('#', name)));
        let results = |text: &str| tuple(function.result_names().iter().map(|name| text.replace('#', name)));
        let signature = |param| format!("fn {name}(self{}) -> {}", others(param), results("Self"));
        let body = |call: String, finish| format!("{{ let {} = {call}; {} }}\n", results("#"), results(finish));

        let of_vector = signature(", #: impl Operand<F16, S>");
        let call = format!("self.cast::<f32>().{in_float}({})", others("#.vector(self.isa).cast::<f32>(),"));
        declared += &format!("{doc}{of_vector};\n");
        on_vectors += &format!("#[inline(always)]\n{of_vector} {}", body(call, "#.cast()"));
        let call = format!("Vector::splat(crate::Portable::NEW, self).{name}({})", others("#,"));
        on_numbers += &format!("{doc}#[inline]\npub {} {}", signature(", #: Self"), body(call, "#.lane(0)"));
    }
    // As inherent methods, they would make a path such as `Vector::exp` ambiguous.
    format!(
        "/// The math functions on vectors of [`F16`], computed in `f32` and rounded.
pub trait HalfMath<S: Isa>: Sized {{\n{declared}}}
impl<S: Isa> HalfMath<S> for Vector<F16, S> {{\n{on_vectors}}}
/// The math functions, computed in `f32` and rounded.
impl F16 {{\n{on_numbers}}}
"
    )
}
