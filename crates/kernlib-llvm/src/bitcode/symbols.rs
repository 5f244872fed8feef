//! The records that declare a module's variables and functions.

use super::attributes::{AttributeTables, applies_to_calls};
use super::constants::Constants;
use super::stream::Field::{Chunks, Fixed, Literal};
use super::stream::{Abbreviation, Stream, characters};
use super::types::Types;
use super::{Error, IndexSet, Options, codes};
use kernlib_ir::{Convention, Function, Global};
use rustc_hash::FxHashSet;

pub const SECTION: u32 = 5;
pub const VARIABLE: u32 = 7;
pub const FUNCTION: u32 = 8;

pub const VARIABLE_HAS_TYPE: u64 = 1 << 1;
pub const SPIR_FUNCTION_CONVENTION: u64 = 75;

pub const FUNCTION_ABBREVIATION: Abbreviation = Abbreviation {
    code: FUNCTION,
    fields: &[
        Chunks(11),
        Chunks(6),
        Chunks(12),
        Fixed(7),
        Fixed(1),
        Fixed(5),
        Chunks(4),
        Literal(0),
        Literal(0),
        Fixed(2),
    ],
    rest: None,
};

/// What a call repeats of its callee.
#[derive(Clone, Copy)]
pub struct Callee {
    pub ty: u64,
    pub convention: u64,
    pub call_attributes: u64,
}

/// Declares symbols, and gathers the tables that their records point into.
pub struct Symbols<'a> {
    options: &'a Options<'a>,
    seen: FxHashSet<&'a str>,
    sections: IndexSet<&'a str>,
    /// All names, one after another.
    pub strings: Vec<u8>,
}

impl<'a> Symbols<'a> {
    pub fn new(options: &'a Options) -> Self {
        let (seen, sections, strings) = Default::default();
        Self { options, seen, sections, strings }
    }

    pub fn variable(
        &mut self,
        stream: &mut Stream,
        types: &mut Types,
        constants: &mut Constants,
        global: &'a Global,
    ) -> Result<(), Error> {
        let [offset, length] = self.name(&global.name)?;
        let space = u64::from(self.options.address_spaces.number(global.space));
        let initial = global.initial.map(|initial| constants.id(types, global.ty, initial)).transpose();
        let initial = initial.map_err(|fault| fault.within(&global.name))?.map_or(0, |id| id + 1);
        let section = global.section.as_ref().map_or(0, |section| self.section(stream, section));
        let (visibility, thread_local) = (0, 0);
        stream.record(
            VARIABLE,
            &[
                offset,
                length,
                types.id(global.ty),
                space << 2 | VARIABLE_HAS_TYPE | u64::from(global.read_only),
                initial,
                codes::linkage(global.linkage),
                codes::alignment(global.align.unwrap_or(0)),
                section,
                visibility,
                thread_local,
                global.mergeable.into(),
                global.opaque.into(),
            ],
        );
        Ok(())
    }

    pub fn function(
        &mut self,
        stream: &mut Stream,
        types: &mut Types,
        tables: &mut AttributeTables,
        function: &'a Function,
    ) -> Result<Callee, Error> {
        let ty = types.function(function);
        let convention = match function.convention {
            Convention::C => 0,
            Convention::Spir => SPIR_FUNCTION_CONVENTION,
            Convention::Kernel => self.options.kernel_convention.into(),
        };
        let callee =
            Callee { ty, convention, call_attributes: tables.list(&function.attributes, applies_to_calls, types) };
        if function.assembly.is_some() {
            return Ok(callee);
        }
        let [offset, length] = self.name(&function.name)?;
        let (is_declaration, linkage) = (function.body.is_none().into(), codes::linkage(function.linkage));
        let attributes = tables.list(&function.attributes, |_| true, types);
        let (align, section, visibility) = (0, 0, function.visibility as u64);
        stream.record(
            FUNCTION,
            &[offset, length, ty, convention, is_declaration, linkage, attributes, align, section, visibility],
        );
        Ok(callee)
    }

    /// Declares the intrinsic that tells a debugger a variable's address, or else its value.
    pub fn describer(&mut self, stream: &mut Stream, types: &mut Types, is_address: bool) -> Result<(), Error> {
        let [offset, length] = self.name(if is_address { "llvm.dbg.declare" } else { "llvm.dbg.value" })?;
        let is_declaration = 1;
        stream.record(FUNCTION, &[offset, length, types.describer(), 0, is_declaration, 0, 0, 0, 0, 0]);
        Ok(())
    }

    /// The offset and length of `name` among the strings. LLVM would quietly rename the second symbol of a name.
    fn name(&mut self, name: &'a str) -> Result<[u64; 2], Error> {
        if !name.is_empty() && !self.seen.insert(name) {
            return Err(Error::DuplicateSymbol(name.into()));
        }
        let offset = self.strings.len();
        self.strings.extend(name.bytes());
        Ok([offset as u64, name.len() as u64])
    }

    fn section(&mut self, stream: &mut Stream, name: &'a str) -> u64 {
        let (index, is_new) = self.sections.insert_full(name);
        if is_new {
            stream.record(SECTION, &characters(name).collect::<Vec<_>>());
        }
        index as u64 + 1
    }
}
