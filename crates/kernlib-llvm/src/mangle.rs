//! The symbols of overloaded functions, by the Itanium C++ ABI as clang applies it to OpenCL C.

use kernlib_ir::Primitive;

/// A parameter's type, as far as a symbol shows it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Param {
    /// What a `void *` points to.
    Void,
    /// A scalar, or a vector of this many lanes.
    Lanes(Primitive, u16),
    /// An enumeration, a struct or an opaque type, such as `memory_order` or `ocl_event`.
    Named(String),
    /// `_Atomic` of a type.
    Atomic(Box<Param>),
    /// A type with qualifiers, which only a pointer's object has.
    Qualified(Qualifiers, Box<Param>),
    /// A pointer.
    Pointer(Box<Param>),
    /// A block that takes and gives nothing.
    Block,
}

/// What qualifies a pointer's object.
///
/// To clang every such object has an address space. Even one that it does not spell out takes a number among the
/// substitutions, so a [`Param::Qualified`] without any qualifier differs from the plain type.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Qualifiers {
    /// The number of the address space, if it is spelled out.
    pub space: Option<u32>,
    /// `volatile`.
    pub is_volatile: bool,
    /// `const`.
    pub is_const: bool,
}

impl Param {
    /// A pointer to `object` with `qualifiers`.
    pub fn pointer(qualifiers: Qualifiers, object: Self) -> Self {
        Self::Pointer(Box::new(Self::Qualified(qualifiers, Box::new(object))))
    }
}

/// The symbol of the function `name` that takes `params`.
pub fn mangle(name: &str, params: &[Param]) -> String {
    let mut mangler = Mangler { symbol: format!("_Z{}{name}", name.len()), seen: Vec::new() };
    for param in if params.is_empty() { &[Param::Void] } else { params } {
        mangler.append(param);
    }
    mangler.symbol
}

/// The function's name in a symbol that [`mangle`] could have made.
pub fn name_in(symbol: &str) -> Option<&str> {
    let rest = symbol.strip_prefix("_Z")?;
    let (length, rest) = rest.split_at(rest.find(|letter: char| !letter.is_ascii_digit())?);
    rest.get(..length.parse().ok()?)
}

struct Mangler<'a> {
    symbol: String,
    /// The types that a later mention abbreviates, in the order in which they were completed.
    seen: Vec<&'a Param>,
}

impl<'a> Mangler<'a> {
    fn append(&mut self, param: &'a Param) {
        if let Some(index) = self.seen.iter().position(|&seen| seen == param) {
            self.symbol += &format!("S{}_", index.checked_sub(1).map_or(String::new(), base_36));
            return;
        }
        let (prefix, inner) = match param {
            Param::Void => return self.symbol.push('v'),
            Param::Lanes(element, 1) => return self.symbol.push_str(code(*element)),
            Param::Lanes(element, lanes) => (format!("Dv{lanes}_{}", code(*element)), None),
            Param::Named(name) => (format!("{}{name}", name.len()), None),
            Param::Block => ("U13block_pointerFvvE".to_owned(), None),
            Param::Atomic(inner) => ("U7_Atomic".to_owned(), Some(inner)),
            Param::Qualified(qualifiers, inner) => (qualifiers.code(), Some(inner)),
            Param::Pointer(inner) => ("P".to_owned(), Some(inner)),
        };
        self.symbol += &prefix;
        if let Some(inner) = inner {
            self.append(inner);
        }
        self.seen.push(param);
    }
}

impl Qualifiers {
    fn code(self) -> String {
        let space = self.space.map(|number| format!("AS{number}"));
        let space = space.map_or(String::new(), |space| format!("U{}{space}", space.len()));
        space + if self.is_volatile { "V" } else { "" } + if self.is_const { "K" } else { "" }
    }
}

fn code(primitive: Primitive) -> &'static str {
    ["b", "c", "h", "s", "t", "i", "j", "l", "m", "Dh", "f", "d"][primitive as usize]
}

fn base_36(number: usize) -> String {
    let last = char::from(b"0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZ"[number % 36]);
    if number < 36 { last.into() } else { format!("{}{last}", base_36(number / 36)) }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn repeated_types_are_abbreviated_as_clang_does() {
        let float4 = || Param::Lanes(Primitive::Float, 4);
        let global = Qualifiers { space: Some(1), ..Qualifiers::default() };
        assert_eq!(mangle("fract", &[float4(), Param::pointer(global, float4())]), "_Z5fractDv4_fPU3AS1S_");

        let int = || Param::Lanes(Primitive::Int, 1);
        let order = || Param::Named("memory_order".into());
        let object = Param::pointer(Qualifiers { is_volatile: true, ..global }, Param::Atomic(int().into()));
        let params = [object, Param::pointer(Qualifiers::default(), int()), int(), order(), order()];
        assert_eq!(mangle("f", &params), "_Z1fPU3AS1VU7_AtomiciPii12memory_orderS4_");
    }

    #[test]
    fn a_function_without_parameters_takes_void() {
        assert_eq!(mangle("get_work_dim", &[]), "_Z12get_work_dimv");
    }

    #[test]
    fn only_a_mangled_symbol_has_a_name_in_it() {
        assert_eq!(name_in("_Z6vload4mPKf"), Some("vload4"));
        assert_eq!(["printf", "_Z", "_Z9f", "_ZN1a1bE", "_Z1é"].map(name_in), [None; 5]);
    }
}
