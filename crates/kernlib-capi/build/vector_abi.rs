//! The names by which compilers call vector math: those of glibc's libmvec, of Intel's SVML, and of `kernlib_math.h`.

use crate::forms::{Architecture, Form, Mask, Register};
use crate::scalars;
use kernlib_builtins::Accuracy;
use kernlib_ir::Format;
use kernlib_rustgen::{Entry, Slot};

/// What libmvec has, each in two types and every form. SVML has them too.
const IN_LIBMVEC: [&str; 27] = [
    "acos", "acosh", "asin", "asinh", "atan", "atan2", "atanh", "cbrt", "cos", "cosh", "erf", "erfc", "exp", "exp10",
    "exp2", "expm1", "hypot", "log", "log10", "log1p", "log2", "pow", "sin", "sincos", "sinh", "tan", "tanh",
];

/// More of SVML, by our name and by its own.
const IN_SVML_ONLY: [(&str, &str); 5] =
    [("cospi", "cospi"), ("fmod", "fmod"), ("rsqrt", "invsqrt"), ("sinpi", "sinpi"), ("sqrt", "sqrt")];

pub fn all(entries: &[Entry], architecture: Architecture) -> String {
    entries.iter().map(|&entry| Module::new(entry, architecture).source()).collect()
}

/// Whether its forms are compiled for one register, and do not go by way of the array function.
pub fn is_compiled(entry: Entry) -> bool {
    Module::new(entry, Architecture::X86_64).svml.is_some()
}

/// A function at one level and type: its forms, and their names.
struct Module<'a> {
    entry: Entry<'a>,
    architecture: Architecture,
    /// The names of its arguments.
    args: String,
    /// Its name in libmvec, if that has it at this level.
    libmvec: Option<String>,
    /// What its names in SVML have before and after the count of lanes, if that has it at this level.
    svml: Option<(String, &'static str)>,
}

impl<'a> Module<'a> {
    fn new(entry: Entry<'a>, architecture: Architecture) -> Self {
        let Entry { function, level, format, .. } = entry;
        let in_libmvec = IN_LIBMVEC.contains(&function.name());
        let libmvec = (in_libmvec && level == Accuracy::Fast).then(|| scalars::c_name(function, format));

        let svml_only = IN_SVML_ONLY.iter().find(|(ours, _)| *ours == function.name()).map(|&(_, theirs)| theirs);
        let svml_only = svml_only.or(function.builtin.special().and_then(|special| special.svml_name));
        let type_suffix = if format == Format::Double { "" } else { "f" };
        let start =
            svml_only.or(in_libmvec.then_some(function.name())).map(|name| format!("__svml_{name}{type_suffix}"));
        let level_suffix = match level {
            Accuracy::Fast => Some(""),
            Accuracy::Precise => Some("_ha"),
            Accuracy::Exact => None,
        };
        Self { entry, architecture, args: function.param_names().join(", "), libmvec, svml: start.zip(level_suffix) }
    }

    fn source(&self) -> String {
        let (Self { entry, args, .. }, forms) = (self, self.architecture.forms(self.entry.format));
        let (results, scalars) = (entry.function.results.len(), scalars::symbols(entry));
        let mut items = String::new();
        // What SVML has is called most, and is worth compiling for one register.
        if self.svml.is_some() {
            let mut own_symbols = String::new();
            for form in forms {
                let (own_symbol, others) = self.borrowed_names(form);
                items += &others;
                if self.architecture == Architecture::X86_64 {
                    own_symbols += &own_symbol.map_or(" []".to_owned(), |symbol| format!(" [{symbol:?}]"));
                }
            }
            items += &format!("forms!({}({args}) -> {results}{own_symbols});\n", entry.function.method(entry.level));
        } else if scalars.is_empty() {
            return items;
        } else {
            let form = |Form { name, feature, register: Register { ty, .. }, .. }: &Form| {
                format!("array_form!({name}({args}: {ty}) -> {results} = array_{name} if {feature:?});\n")
            };
            items.extend(forms.iter().map(form));
        }
        for (result, scalar) in scalars.iter().enumerate() {
            items += &format!("scalar!({scalar} = {});\n", self.call(&forms[0], result));
            for form in forms {
                items.extend([Mask::Without, Mask::With].map(|mask| self.export(scalar, form, result, mask)));
            }
        }
        let slots = entry.function.params.iter().chain(&entry.function.results);
        let half_lanes = Vec::from_iter(slots.map(|&slot| slot == Slot::Int && entry.format == Format::Double));
        format!(
            "mod {}_{}_{float} {{
use super::*;
type Element = {float};
static ARRAY_FORM: ArrayForm = ArrayForm {{ function: FUNCTIONS[{}], half_lanes: &{half_lanes:?} }};
{items}}}
",
            entry.function.name(),
            entry.level.name(),
            entry.index,
            float = entry.float(),
        )
    }

    fn call(&self, form: &Form, result: usize) -> String {
        format!("{}({}: {})[{result}]", form.name, self.args, form.register.ty)
    }

    /// Defines the vector ABI's name for that form of the function `scalar`.
    fn export(&self, scalar: &str, form: &Form, result: usize, mask: Mask) -> String {
        let symbol = form.symbol(scalar, self.entry.format, self.entry.function.params.len(), mask);
        let definition = format!("{symbol} = {} if {:?}", self.call(form, result), form.feature);
        match mask {
            Mask::Without => format!("unmasked!({definition});\n"),
            Mask::With => format!("masked!({definition}, fill_{}({}));\n", form.name, form.mask),
        }
    }

    /// The names that libmvec and SVML have for `form`: one that the form itself can bear, and the definitions of the rest.
    fn borrowed_names(&self, form: &Form) -> (Option<String>, String) {
        let Entry { function, format, .. } = self.entry;
        let (&Form { name, feature, register: Register { ty, assembly, .. }, pointers, .. }, lanes) =
            (form, form.lanes(format));
        let libmvec = |vectors| self.libmvec.iter().map(move |it| form.symbol(it, format, vectors, Mask::Without));
        let exported = |mask| self.libmvec.iter().map(move |scalar| self.export(scalar, form, 0, mask));
        let svml = self
            .svml
            .iter()
            .flat_map(|(start, level)| form.in_svml.iter().map(move |ending| format!("{start}{lanes}{level}{ending}")));
        match (self.architecture, function.results.len()) {
            (Architecture::X86_64, 1) => {
                let mut symbols = libmvec(function.params.len()).chain(svml);
                let own_symbol = symbols.next();
                let aliases = symbols.map(|symbol| format!("alias!({symbol} = {name});\n"));
                (own_symbol, aliases.chain(exported(Mask::With)).collect())
            }
            (Architecture::X86_64, _) => {
                let registers = Vec::from_iter((0..2 * lanes * 64 / pointers.bits).map(|index| format!("p{index}")));
                let call = format!("{name}({ty}; {}: {}) if {feature:?}", registers.join(", "), pointers.ty);
                let libmvec = libmvec(3).map(|symbol| format!("through_pointers!({symbol} = {call});\n"));
                let svml = svml.map(|symbol| format!("in_two_registers!({symbol} = {name}({assembly:?}: {ty}));\n"));
                (None, libmvec.chain(svml).collect())
            }
            (Architecture::AArch64, 1) => (None, exported(Mask::Without).chain(exported(Mask::With)).collect()),
            (Architecture::AArch64, _) => (None, String::new()),
        }
    }
}
