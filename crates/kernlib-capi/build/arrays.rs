//! The array functions, such as `kernlib_exp_fast_f32(count, x, out)`.

use kernlib_builtins::Accuracy;
use kernlib_ir::Primitive;
use kernlib_rustgen::{Entry, Slot};

fn symbol(entry: &Entry) -> String {
    let level = if entry.level == Accuracy::Precise { String::new() } else { format!("_{}", entry.level.name()) };
    format!("kernlib_{}{level}_{}", entry.function.name(), entry.float())
}

pub fn definition(entry: &Entry) -> String {
    let (inputs, outputs) = (entry.function.param_names().join(", "), entry.function.result_names().join(", "));
    format!("array_function!({}({inputs}) -> ({outputs}) = {});\n", symbol(entry), entry.index)
}

pub fn declarations(entries: &[Entry]) -> String {
    let declare = |forms: &[Entry]| {
        let summary = forms[0].function.builtin.summary;
        format!("\n/* {summary} */\n{}", forms.iter().map(declaration).collect::<String>())
    };
    entries.chunk_by(|a, b| a.function.name() == b.function.name()).map(declare).collect()
}

fn declaration(entry: &Entry) -> String {
    let pointers = |qualifier: &str, slots: &[Slot], names: &[&str]| {
        let pointer = |(slot, name): (&Slot, _)| format!(", {qualifier}{} *{name}", c_type(slot.at(entry.format)));
        slots.iter().zip(names).map(pointer).collect::<String>()
    };
    let function = entry.function;
    format!(
        "void {}(size_t count{}{}); /* {} */\n",
        symbol(entry),
        pointers("const ", &function.params, &function.param_names()),
        pointers("", &function.results, function.result_names()),
        function.error(entry.format, entry.level),
    )
}

fn c_type(ty: Primitive) -> String {
    match ty.format() {
        Some(_) => ty.name().to_owned(),
        None => format!("{}int{}_t", if ty.is_signed() { "" } else { "u" }, ty.bits()),
    }
}
