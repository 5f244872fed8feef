//! `kernlib_math.h`.

use crate::arrays::Type;
use crate::scalars::{self, c_name};
use kernlib_builtins::Accuracy;
use kernlib_ir::Format;
use kernlib_rustgen::{Function, Slot};

/// The functions of `math.h` that ours take the place of, by the condition for that. It fails where `math.h` does not
/// declare them, or the compiler vectorises them with instructions. It always does so for `fabs` and `copysign`.
const IN_MATH_H: [(&str, &str); 7] = [
    (
        "1",
        "acos acosh asin asinh atan atan2 atanh cbrt cos cosh erf erfc exp exp2 expm1 fdim fmod frexp hypot ilogb ldexp \
         lgamma log log10 log1p log2 logb modf nextafter pow remainder remquo sin sinh tan tanh tgamma",
    ),
    ("KERNLIB_HAS_BESSEL", "j0 j1 jn lgamma_r y0 y1 yn"),
    ("KERNLIB_HAS_GNU", "exp10 sincos"),
    ("!KERNLIB_INLINES_SQRT", "sqrt"),
    ("!KERNLIB_INLINES_FMA", "fma"),
    ("!KERNLIB_INLINES_MIN", "fmax fmin"),
    ("!KERNLIB_INLINES_ROUNDING", "ceil floor rint round trunc"),
];

pub fn header(functions: &[Function]) -> String {
    let [mut symbols, mut own, mut standard, mut builtins, mut builtins_end] = [const { String::new() }; 5];
    for function in functions {
        let Some(sources) = sources(function, functions) else { continue };
        own += &format!("\n/* {} */\n", function.builtin.summary);
        let condition = IN_MATH_H.iter().find(|(_, names)| names.split(' ').any(|name| name == function.name()));
        for format in Function::FORMATS {
            let (call, name) = (Call { function, format }, c_name(function, format));
            let (result, params, body) = (call.result(), call.params(), call.body(&sources));
            if call.first_written() > 0 {
                symbols += &call.declarations();
            }
            own += &format!("KERNLIB_OWN {result} kernlib_{name}({params}) {{ {body} }}\n");

            let Some((condition, _)) = condition else { continue };
            let guarded = |line| if *condition == "1" { line } else { format!("#if {condition}\n{line}#endif\n") };
            standard += &guarded(format!("KERNLIB_STANDARD({result}, ({name})({params})) {{ {body} }}\n"));
            if format == Format::Single && function.results.len() == 1 {
                let args = function.param_names().join(", ");
                builtins += &guarded(format!(
                    "#define __builtin_{name}({args}) KERNLIB_UNLESS_CONSTANT({}, __builtin_{name}, kernlib_{name}, ({args}))\n",
                    function.param_names().join(" + "),
                ));
                builtins_end += &format!("#undef __builtin_{name}\n");
            }
        }
    }
    include_str!("kernlib_math.h.in")
        .replace("@SYMBOLS@\n", &symbols)
        .replace("@OWN@\n", &own)
        .replace("@BUILTINS@\n", &builtins)
        .replace("@END_OF_BUILTINS@\n", &builtins_end)
        .replace("@STANDARD@\n", &standard)
}

/// For each result, the function that gives it and which of its own that is. A build of only some functions may lack one.
fn sources<'a>(function: &'a Function, all: &'a [Function]) -> Option<Vec<(&'a Function, usize)>> {
    match scalars::sine_and_cosine(function) {
        Some(names) => names.iter().map(|name| Some((all.iter().find(|it| it.name() == name)?, 0))).collect(),
        None => Some((0..function.results.len()).map(|result| (function, result)).collect()),
    }
}

/// A function of one type as C has it: it returns its first result, and writes a second through a pointer.
#[derive(Clone, Copy)]
struct Call<'a> {
    function: &'a Function,
    format: Format,
}

impl Call<'_> {
    fn ty(self, slot: Slot) -> &'static str {
        if slot == Slot::Int { "int" } else { Type::of(slot, self.format).c }
    }

    /// The results from this one on are written through pointers.
    fn first_written(self) -> usize {
        usize::from(scalars::sine_and_cosine(self.function).is_none())
    }

    fn result(self) -> &'static str {
        if self.first_written() == 0 { "void" } else { self.ty(self.function.results[0]) }
    }

    fn params(self) -> String {
        let function = self.function;
        let values = function.params.iter().zip(function.param_names());
        let pointers = function.results.iter().zip(function.result_names()).skip(self.first_written());
        let values = values.map(|(&slot, name)| format!("{} {name}", self.ty(slot)));
        Vec::from_iter(values.chain(pointers.map(|(&slot, name)| format!("{} *{name}", self.ty(slot))))).join(", ")
    }

    /// The symbol for that result at the user's level.
    fn symbol(self, result: usize) -> String {
        let levels = [Accuracy::Fast, Accuracy::Precise, Accuracy::Exact];
        match levels.map(|level| scalars::symbol(self.function, self.format, level, result)) {
            [fast, precise, exact] if fast == precise && precise == exact => precise,
            symbols => format!("KERNLIB_AT({})", symbols.join(", ")),
        }
    }

    fn declarations(self) -> String {
        let float = self.ty(Slot::Float);
        let params = vec![float; self.function.params.len()].join(", ");
        let declare = |result| format!("KERNLIB_DECLARE({float}, {}, ({params}))\n", self.symbol(result));
        (0..self.function.results.len()).map(declare).collect()
    }

    /// The expression for that result.
    fn value(self, result: usize) -> String {
        let float = self.ty(Slot::Float);
        let arg = |(&slot, name): (&Slot, &str)| match slot {
            Slot::Float => name.to_owned(),
            _ => format!("kernlib_bits_in_{float}(({}){name})", self.ty(Slot::Bits)),
        };
        let args = Vec::from_iter(self.function.params.iter().zip(self.function.param_names()).map(arg));
        let call = format!("{}({})", self.symbol(result), args.join(", "));
        if self.function.results[result] == Slot::Float { call } else { format!("kernlib_int_in_{float}({call})") }
    }

    fn body(self, sources: &[(&Function, usize)]) -> String {
        let value = |result: usize| Call { function: sources[result].0, format: self.format }.value(sources[result].1);
        let written = self.function.result_names().iter().enumerate().skip(self.first_written());
        let writes: String = written.map(|(result, name)| format!("*{name} = {}; ", value(result))).collect();
        match self.function.name() {
            _ if self.first_written() == 0 => writes.trim_end().to_owned(),
            // Compilers make a product of this, and programs count on it.
            "pow" => format!("return KERNLIB_IS_TWO(y) ? x * x : {};", value(0)),
            _ => format!("{writes}return {};", value(0)),
        }
    }
}
