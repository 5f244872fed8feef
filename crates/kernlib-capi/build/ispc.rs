//! `kernlib.isph`, whose functions hand the lanes of a gang to the vector ABI's forms or to the array functions.

use crate::arrays::{ArrayFunction, Column, Layout, by_function};
use crate::{scalars, vector_abi};
use kernlib_rustgen::Entry;

pub fn header(all: &[ArrayFunction]) -> String {
    let mut functions = String::new();
    for (function, forms) in by_function(all) {
        functions += &format!("\n/* {} */\n", function.builtin.summary);
        functions.extend(forms.iter().filter(|form| form.layout == Layout::Packed && form.is_native()).map(overloads));
    }
    include_str!("kernlib.isph.in").replace("@FUNCTIONS@\n", &functions)
}

/// The function at one level and type, for uniform and for varying values.
fn overloads(array: &ArrayFunction) -> String {
    let (Entry { function, format, level, .. }, symbol, columns) = (array.entry, array.symbol(), array.columns());
    let pointers = list(&columns, |ty, _| format!("uniform {ty} *uniform"));
    let in_memory = |count| {
        format!("{symbol}({count}, {});", list(&columns, |ty, name| format!("(uniform {ty} *uniform)&{name}_lanes")))
    };
    let if_on_x86 = |text| format!("#ifdef KERNLIB_FLOATS\n{text}\n#endif\n");
    let [declaration, in_registers] = in_registers(array).map(|both| both.map(if_on_x86)).unwrap_or_default();
    let for_gang = format!("if (lanemask() != 0) {{\n{in_registers}        {}\n    }}", in_memory("programCount"));
    // ISPC's `size_t` has only 32 bits by default.
    format!(
        "extern \"C\" void {symbol}(uniform uintptr_t, {pointers}); /* {} */\n{declaration}{}{}",
        function.error(format, level),
        overload(array, "uniform", "", &in_memory("1")),
        overload(array, "varying", "kernlib_filled", &for_gang),
    )
}

/// The declaration of a form that is compiled for one register, and the loop that calls it on each register of a gang.
fn in_registers(array: &ArrayFunction) -> Option<[String; 2]> {
    let (Entry { function, format, level, .. }, columns) = (array.entry, array.columns());
    let (params, [result]) = columns.split_at(function.params.len()) else { return None };
    if !vector_abi::is_compiled(Entry { level: function.level_at(format, level), ..array.entry }) {
        return None;
    }
    let (float, vectors) = (result.ty.c, "v".repeat(params.len()));
    let form = format!("KERNLIB_FORM_{float}({vectors}_{})", scalars::symbol(function, format, level, 0));
    let part = |_: &str, name: &str| format!("((kernlib_register *uniform)&{name}_lanes)[part]");
    let call = format!(
        "        if (KERNLIB_IS_UNPADDED)
            for (uniform int part = 0; part * KERNLIB_FLOATS < programCount * {}; ++part)
                {} = {form}({});
        else",
        format.bits() / 32,
        part(float, result.name),
        list(params, part),
    );
    Some([
        format!("extern \"C\" kernlib_register {form}({});", list(params, |_, _| "kernlib_register".to_owned())),
        call,
    ])
}

/// A function that passes its arguments through `fill` into `x_lanes` and so on, and has `call` compute the results.
fn overload(array: &ArrayFunction, variability: &str, fill: &str, call: &str) -> String {
    // As in ISPC's own library, `sincos` stores both results, and `frexp` returns the first.
    let mut returns = scalars::sine_and_cosine(array.entry.function).is_none();
    let (mut gives, mut params, mut before, mut stores, mut end) =
        ("void".to_owned(), Vec::new(), String::new(), String::new(), String::new());
    for column @ Column { name, is_result, .. } in &array.columns() {
        let ty = format!("{variability} {}", ispc_type(column));
        if !is_result {
            params.push(format!("{ty} {name}"));
            before += &format!("    {ty} {name}_lanes = {fill}({name});\n");
            continue;
        }
        before += &format!("    {ty} {name}_lanes;\n");
        if std::mem::take(&mut returns) {
            (gives, end) = (ty, format!("    return {name}_lanes;\n"));
        } else {
            params.push(format!("{ty} *uniform {name}"));
            stores += &format!("    *{name} = {name}_lanes;\n");
        }
    }
    format!("static inline {gives} {}({}) {{\n{before}    {call}\n{stores}{end}}}\n", array.family(), params.join(", "))
}

/// `text` of each column's type and name, with commas between.
fn list(columns: &[Column], text: impl Fn(&str, &str) -> String) -> String {
    Vec::from_iter(columns.iter().map(|column| text(&ispc_type(column), column.name))).join(", ")
}

fn ispc_type(column: &Column) -> String {
    column.ty.c.trim_end_matches("_t").replace("uint", "unsigned int")
}
