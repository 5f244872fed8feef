//! The formats of `printf`.

use kernlib_ir::{AddressSpace, Compound, Constant, Global, Module, Type};

/// A part of a format.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Piece<'a> {
    /// A byte that is printed as it is.
    Letter(u8),
    /// What prints an argument.
    Conversion(Conversion<'a>),
}

/// What follows a `%`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Conversion<'a> {
    /// The flags, the width and the precision, as in C.
    pub layout: &'a [u8],
    /// The lanes of its argument, which are printed with commas between them.
    pub lanes: usize,
    /// The bits that count, if it prints integers.
    pub integer_bits: u32,
    /// Its last letter.
    pub letter: u8,
}

/// The pieces of `format`. A `%` that begins no conversion is a letter.
pub fn pieces(mut format: &[u8]) -> impl Iterator<Item = Piece<'_>> {
    std::iter::from_fn(move || {
        let &letter = format.split_off_first()?;
        if letter == b'%' {
            if let Some((conversion, rest)) = Conversion::parse(format) {
                format = rest;
                return Some(Piece::Conversion(conversion));
            }
            format = format.strip_prefix(b"%").unwrap_or(format);
        }
        Some(Piece::Letter(letter))
    })
}

impl<'a> Conversion<'a> {
    /// Also gives what follows it.
    fn parse(mut format: &'a [u8]) -> Option<(Self, &'a [u8])> {
        let mut take = |letters: &[u8]| format.split_off(..format.iter().take_while(|c| letters.contains(c)).count());
        let layout = take(b"-+ #.0123456789")?;
        let lanes = match take(b"v0123456789")? {
            [] => 1,
            vector => str::from_utf8(&vector[1..]).ok()?.parse().ok()?,
        };
        let integer_bits = match take(b"hlzt")? {
            b"hh" => 8,
            b"h" => 16,
            b"l" | b"ll" | b"z" | b"t" => 64,
            _ => 32,
        };
        let (&letter, rest) = format.split_first().filter(|(letter, _)| b"diouxXfFeEgGaAcsp".contains(letter))?;
        Some((Self { layout, lanes, integer_bits, letter }, rest))
    }

    /// C's conversion for one lane, which takes any integer as a `long long`.
    pub fn in_c(&self) -> Vec<u8> {
        let length: &[u8] = if self.is_for_integers() { b"ll" } else { b"" };
        [b"%", self.layout, length, &[self.letter]].concat()
    }

    /// Whether it prints integers as numbers.
    pub fn is_for_integers(&self) -> bool {
        b"diouxX".contains(&self.letter)
    }

    /// Whether those have a sign.
    pub fn is_signed(&self) -> bool {
        matches!(self.letter, b'd' | b'i')
    }
}

/// The text of `global` up to its first zero, if it is a string literal.
pub fn literal(module: &Module, global: &Global) -> Option<Vec<u8>> {
    match global.initial? {
        _ if global.space != AddressSpace::Constant || module.element(global.ty) != Some(Type::int(8)) => None,
        Constant::Compound(id) => {
            let Compound::Members(members) = &module.compounds[id] else { return None };
            let letter = |it: &Constant| if let Constant::Bits(code @ 1..) = *it { Some(code as u8) } else { None };
            Some(members.iter().map_while(letter).collect())
        }
        _ => Some(Vec::new()),
    }
}
