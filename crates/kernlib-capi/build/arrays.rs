//! The array functions, such as `kernlib_exp_fast_f32(count, x, out)`.

use kernlib_builtins::Accuracy;
use kernlib_ir::Format;
use kernlib_rustgen::{Entry, Function, Slot};

/// How the elements of a function's arrays lie.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Layout {
    /// Side by side.
    Packed,
    /// Each array has a stride.
    Strided,
    /// Side by side, but for the exponent of `pow`, which is one number.
    OneExponent,
}

/// A type of floats in memory.
#[derive(Clone, Copy)]
pub struct Element {
    suffix: &'static str,
    /// Its variant of `kernlib::by_name::Storage`.
    storage: &'static str,
    ty: Type,
}

/// A type by its names in C and Rust.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Type {
    pub c: &'static str,
    rust: &'static str,
}

const FLOAT: Element = Element { suffix: "f32", storage: "Native", ty: Type::of(Slot::Float, Format::Single) };
const DOUBLE: Element = Element { suffix: "f64", storage: "Native", ty: Type::of(Slot::Float, Format::Double) };
const HALF: Element = Element { suffix: "f16", storage: "Half", ty: Type { c: "uint16_t", rust: "u16" } };
const BFLOAT16: Element = Element { suffix: "bf16", storage: "BFloat16", ..HALF };

impl Type {
    pub const fn of(slot: Slot, format: Format) -> Self {
        let (c, rust) = match (slot, format) {
            (Slot::Float, Format::Double) => ("double", "f64"),
            (Slot::Float, _) => ("float", "f32"),
            (Slot::Int, _) => ("int32_t", "i32"),
            (Slot::Bits, Format::Double) => ("uint64_t", "u64"),
            (Slot::Bits, _) => ("uint32_t", "u32"),
        };
        Self { c, rust }
    }
}

/// An argument or a result.
pub struct Column {
    pub name: &'static str,
    pub ty: Type,
    pub is_result: bool,
    /// Whether it is one number, passed by value.
    pub is_number: bool,
}

/// One C function.
pub struct ArrayFunction<'a> {
    pub entry: Entry<'a>,
    pub layout: Layout,
    element: Element,
    /// The place in `FUNCTIONS` of what computes it.
    index: usize,
    error: String,
}

/// All of them, with those of a function together, and within it those of a level.
pub fn all<'a>(entries: &[Entry<'a>]) -> Vec<ArrayFunction<'a>> {
    let mut all = Vec::new();
    for &entry in entries {
        let Entry { function, level, format, index } = entry;
        let is_double = format == Format::Double;
        let mut elements = vec![(if is_double { DOUBLE } else { FLOAT }, index, function.error(format, level))];
        if is_double && let Some((index, error)) = entry.narrow_index(entries).zip(function.narrow_error(level)) {
            elements.extend([HALF, BFLOAT16].map(|element| (element, index, error.clone())));
        }
        for (element, index, error) in elements {
            let layouts = [Layout::Packed, Layout::Strided].into_iter();
            let layouts = layouts.chain((function.name() == "pow").then_some(Layout::OneExponent));
            all.extend(layouts.map(|layout| ArrayFunction { entry, layout, element, index, error: error.clone() }));
        }
    }
    all
}

/// Those of each function in turn.
pub fn by_function<'a>(all: &'a [ArrayFunction]) -> impl Iterator<Item = (&'a Function, &'a [ArrayFunction<'a>])> {
    let groups = all.chunk_by(|a, b| a.entry.function.name() == b.entry.function.name());
    groups.map(|forms| (forms[0].entry.function, forms))
}

pub fn definitions(all: &[ArrayFunction]) -> String {
    // A module becomes an object file, which a static link takes only if it needs it.
    let module = |(function, forms): (&Function, &[ArrayFunction])| {
        let [direct, staged] = [true, false].map(|is_direct| {
            String::from_iter(forms.iter().filter(|form| form.is_direct() == is_direct).map(ArrayFunction::definition))
        });
        format!("mod {} {{\nuse super::*;\n{direct}mod staged {{\nuse super::*;\n{staged}}}\n}}\n", function.name())
    };
    by_function(all).map(module).collect()
}

pub fn header(all: &[ArrayFunction]) -> String {
    let declare = |(function, forms): (&Function, &[ArrayFunction])| {
        format!("\n/* {} */\n{}", function.builtin.summary, String::from_iter(forms.iter().map(|it| it.declaration())))
    };
    include_str!("kernlib.h.in").replace("@ARRAY_FUNCTIONS@\n", &by_function(all).map(declare).collect::<String>())
}

impl ArrayFunction<'_> {
    /// What the names of all layouts and types begin with.
    pub fn family(&self) -> String {
        match self.entry.level {
            Accuracy::Precise => format!("kernlib_{}", self.entry.function.name()),
            level => format!("kernlib_{}_{}", self.entry.function.name(), level.name()),
        }
    }

    pub fn symbol(&self) -> String {
        let layout = match self.layout {
            Layout::Packed => "",
            Layout::Strided => "_strided",
            Layout::OneExponent => "_scalar",
        };
        format!("{}{layout}_{}", self.family(), self.element.suffix)
    }

    /// Whether its floats are C's own.
    pub fn is_native(&self) -> bool {
        self.element.storage == FLOAT.storage
    }

    /// Whether its arrays are what the loops take.
    fn is_direct(&self) -> bool {
        self.layout == Layout::Packed && self.is_native()
    }

    /// The arguments and then the results.
    pub fn columns(&self) -> Vec<Column> {
        let function = self.entry.function;
        let names = function.param_names().into_iter().chain(function.result_names().iter().copied());
        let column = |(index, (name, &slot))| Column {
            name,
            ty: if slot == Slot::Float { self.element.ty } else { Type::of(slot, self.entry.format) },
            is_result: index >= function.params.len(),
            is_number: self.layout == Layout::OneExponent && index == 1,
        };
        names.zip(function.params.iter().chain(&function.results)).enumerate().map(column).collect()
    }

    fn definition(&self) -> String {
        let (symbol, index, function) = (self.symbol(), self.index, self.entry.function);
        if self.is_direct() {
            let (inputs, outputs) = (function.param_names().join(", "), function.result_names().join(", "));
            return format!("array_function!({symbol}({inputs}) -> ({outputs}) = {index});\n");
        }
        let passed = |Column { name, ty: Type { rust, .. }, is_number, .. }| match self.layout {
            _ if is_number => (format!("{name}: {rust}"), format!("((&raw const {name}).cast_mut().cast(), 0)")),
            Layout::Strided => (
                format!("{name}: *mut u8, {name}_stride: isize"),
                format!("({name}, {name}_stride.wrapping_mul(size_of::<{rust}>() as isize))"),
            ),
            _ => (format!("{name}: *mut u8"), format!("({name}, size_of::<{rust}>() as isize)")),
        };
        let (params, columns): (Vec<_>, Vec<_>) = self.columns().into_iter().map(passed).unzip();
        let (params, columns, storage) = (params.join(", "), columns.join(", "), self.element.storage);
        format!("staged_function!({symbol}({params}) = {index} in {storage} of {columns});\n")
    }

    fn declaration(&self) -> String {
        let param = |Column { name, ty: Type { c, .. }, is_result, is_number }| {
            let qualifier = if is_result { "" } else { "const " };
            match self.layout {
                _ if is_number => format!(", {c} {name}"),
                Layout::Strided => format!(", {qualifier}{c} *{name}, ptrdiff_t {name}_stride"),
                _ => format!(", {qualifier}{c} *{name}"),
            }
        };
        let params: String = self.columns().into_iter().map(param).collect();
        let error = if self.layout == Layout::Packed { format!(" /* {} */", self.error) } else { String::new() };
        format!("void {}(size_t count{params});{error}\n", self.symbol())
    }
}
