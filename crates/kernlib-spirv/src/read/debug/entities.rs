//! The entries of files, units, scopes, functions and variables.

use super::numbers::{self, flag, tag};
use super::types::TYPES;
use super::{DebugInst, Op, text_or_null};
use crate::read::Reader;
use crate::read::binary::Id;
use crate::read::error::Result;
use crate::read::limits;
use kernlib_ir::debug::{Entry, EntryId, Field, Kind};
use kernlib_ir::{Constant, Convention, Metadata};

/// The scopes within a function.
pub const LOCAL_SCOPES: &[Kind] = &[Kind::Function, Kind::Block, Kind::BlockPart];

/// What may hold a type or a function. LLVM leaves the unit unsaid.
pub const SCOPES: &[Kind] = &[Kind::Function, Kind::Block, Kind::BlockPart, Kind::Namespace, Kind::CompositeType];

const CHECKSUMS: [&str; 3] = ["//__CSK_MD5:", "//__CSK_SHA1:", "//__CSK_SHA256:"];

/// The kind of the entry that `debug` becomes, if it becomes one.
pub fn kind(debug: &DebugInst) -> Option<Kind> {
    use Op::*;
    Some(match debug.op {
        DebugSource => Kind::File,
        DebugCompilationUnit => Kind::Unit,
        DebugTypeBasic => Kind::BasicType,
        DebugTypePointer | DebugTypeQualifier | DebugTypedef | DebugTypeMember | DebugTypeInheritance
        | DebugTypePtrToMember => Kind::DerivedType,
        DebugTypeArray | DebugTypeVector | DebugTypeMatrix | DebugTypeEnum | DebugTypeComposite => Kind::CompositeType,
        DebugTypeFunction => Kind::FunctionType,
        DebugTypeTemplateParameter | DebugTypeTemplateTemplateParameter | DebugTypeTemplateParameterPack => {
            Kind::TemplateValue
        }
        DebugFunction | DebugFunctionDeclaration => Kind::Function,
        DebugLexicalBlock if debug.inst.operands.len() > 4 => Kind::Namespace,
        DebugLexicalBlock => Kind::Block,
        DebugLexicalBlockDiscriminator => Kind::BlockPart,
        DebugInlinedAt => Kind::Location,
        DebugLocalVariable => Kind::LocalVariable,
        DebugGlobalVariable => Kind::GlobalVariable,
        DebugImportedEntity => Kind::Import,
        _ => return None,
    })
}

impl Reader<'_> {
    pub(super) fn fill_entry(&mut self, debug: &DebugInst) -> Result<()> {
        if debug.op == Op::DebugFunctionDefinition {
            let [entry, function] = debug.inst.words()?;
            self.entry_of(entry, &[Kind::Function])
                .into_iter()
                .for_each(|entry| self.attach_to_function(entry, function));
        }
        let Some(&id) = self.debug.entries.get(&debug.inst.result) else { return Ok(()) };
        let entry = match debug.op {
            Op::DebugSource => self.file(debug)?,
            Op::DebugCompilationUnit => self.unit(debug, id)?,
            Op::DebugFunction | Op::DebugFunctionDeclaration => self.subprogram(debug, id)?,
            Op::DebugLexicalBlock if debug.inst.operands.len() > 4 => Entry::new(Kind::Namespace)
                .with(Field::Scope, self.reference(debug, 3, SCOPES))
                .with(Field::Name, self.debug_text(debug, 4)?),
            Op::DebugLexicalBlock => self
                .block(debug, Kind::Block, 3)?
                .with(Field::Line, self.debug_number(debug, 1)?)
                .with(Field::Column, self.debug_number(debug, 2)?),
            Op::DebugLexicalBlockDiscriminator => {
                self.block(debug, Kind::BlockPart, 2)?.with(Field::Discriminator, self.debug_number(debug, 1)?)
            }
            Op::DebugInlinedAt => Entry { distinct: true, ..Entry::new(Kind::Location) }
                .with(Field::Line, self.debug_number(debug, 0)?)
                .with(Field::Scope, self.local_scope(debug.inst.word(1)?)?)
                .with(Field::InlinedAt, self.reference(debug, 2, &[Kind::Location])),
            Op::DebugLocalVariable => self.local_variable(debug, id)?,
            Op::DebugGlobalVariable => self.global_variable(debug, id)?,
            Op::DebugImportedEntity => self.import(debug, id)?,
            _ => self.type_entry(debug, id)?,
        };
        self.extend_entry(id, entry);
        Ok(())
    }

    fn file(&self, debug: &DebugInst) -> Result<Entry> {
        let path = self.debug_string(debug.inst.word(0)?);
        let (directory, name) = path
            .rsplit_once('/')
            .map_or((".", path), |(directory, name)| (if directory.is_empty() { "/" } else { directory }, name));
        let file = Entry::new(Kind::File)
            .with(Field::Name, text_or_null(name))
            .with(Field::Directory, text_or_null(directory));
        let text = debug.inst.word(1).map_or("", |text| self.debug_string(text));
        let checksum =
            (1u64..).zip(CHECKSUMS).find_map(|(kind, prefix)| Some((kind, text.strip_prefix(prefix)?.lines().next()?)));
        Ok(checksum
            .into_iter()
            .fold(file, |file, (kind, sum)| file.with(Field::ChecksumKind, kind).with(Field::Checksum, sum)))
    }

    fn unit(&mut self, debug: &DebugInst, id: EntryId) -> Result<Entry> {
        self.debug.dwarf_version = self.debug.dwarf_version.max(self.debug_number(debug, 1)?);
        let number = self.debug_number(debug, 3)?;
        let language = numbers::language(number).unwrap_or_else(|| {
            self.debug.odd_languages.push(Metadata::Tuple(vec![id.into(), Metadata::int(number as u32)]));
            numbers::OPENCL_LANGUAGE
        });
        self.budget.note(self.preamble.producer.len() / 4);
        let unit = Entry::new(Kind::Unit)
            .with(Field::Language, language)
            .with(Field::File, self.reference(debug, 2, &[Kind::File]));
        Ok(unit.with(Field::Producer, text_or_null(&self.preamble.producer)))
    }

    pub(super) fn local_scope(&self, id: Id) -> Result<EntryId> {
        self.entry_of(id, LOCAL_SCOPES).ok_or(crate::read::Problem::NotA(id, "a scope within a function"))
    }

    fn block(&self, debug: &DebugInst, kind: Kind, parent: usize) -> Result<Entry> {
        let scope = self.local_scope(debug.inst.word(parent)?)?;
        Ok(Entry::new(kind).with(Field::File, self.reference(debug, 0, &[Kind::File])).with(Field::Scope, scope))
    }

    /// The innermost entry of this `kind` that is, or holds, the scope `id`.
    pub(super) fn enclosing(&self, mut id: Id, kind: Kind) -> Option<EntryId> {
        for _ in 0..limits::NESTING {
            if let Some(entry) = self.entry_of(id, &[kind]) {
                return Some(entry);
            }
            let scope = self.debug.by_id.get(&id)?;
            let parent = match scope.op {
                Op::DebugLexicalBlockDiscriminator => 2,
                Op::DebugLexicalBlock => 3,
                Op::DebugTypeTemplate => 0,
                _ => 5,
            };
            id = scope.inst.word(parent).ok()?;
        }
        None
    }

    /// The unit of what has its parent at `index`, or else the first.
    pub(super) fn unit_of(&self, debug: &DebugInst, index: usize) -> Option<EntryId> {
        self.enclosing(debug.inst.word(index).ok()?, Kind::Unit).or(self.debug.units.first().copied())
    }

    fn subprogram(&mut self, debug: &DebugInst, id: EntryId) -> Result<Entry> {
        let is_definition = debug.op == Op::DebugFunction;
        let flags =
            self.debug_number(debug, 7)? & !flag::IS_DEFINITION | if is_definition { flag::IS_DEFINITION } else { 0 };
        let mut function_flags = numbers::function_flags(flags);
        let mut entry = self
            .named_entry(Kind::Function, debug, 2)?
            .with(Field::Type, self.reference(debug, 1, &[Kind::FunctionType]))
            .with(Field::Scope, self.reference(debug, 5, SCOPES))
            .with(Field::LinkageName, self.debug_text(debug, 6)?)
            .with(Field::Flags, numbers::flags(flags))
            .with(Field::ScopeLine, self.debug_number(debug, if is_definition { 8 } else { 3 })?);
        if is_definition {
            let function = debug.inst.word(9).ok().filter(|_| !debug.is_non_semantic);
            let is_kernel = |function| {
                self.functions.id(function).is_ok_and(|id| self.module.functions[id].convention == Convention::Kernel)
            };
            function_flags |= if function.is_some_and(is_kernel) { numbers::MAIN_FUNCTION } else { 0 };
            function.into_iter().for_each(|function| self.attach_to_function(id, function));
            entry = Entry { distinct: true, ..entry }
                .with(Field::Unit, self.unit_of(debug, 5).map_or(Metadata::Null, Metadata::from))
                .with(
                    Field::Declaration,
                    self.reference(debug, if debug.is_non_semantic { 9 } else { 10 }, &[Kind::Function]),
                );
        }
        self.debug.lists.entry((id, Field::TemplateParameters)).or_default();
        Ok(entry.with(Field::FunctionFlags, function_flags))
    }

    fn attach_to_function(&mut self, entry: EntryId, function: Id) {
        let Ok(function) = self.functions.id(function) else { return };
        if self.module.functions[function].body.is_some() && !self.debug.functions.contains_key(&function) {
            self.debug.functions.insert(function, entry);
            self.module.functions[function].metadata.push(("dbg", entry.into()));
        }
    }

    fn local_variable(&mut self, debug: &DebugInst, id: EntryId) -> Result<Entry> {
        let scope = debug.inst.word(5)?;
        self.add_to_list(self.enclosing(scope, Kind::Function), Field::Variables, id);
        Ok(self
            .named_entry(Kind::LocalVariable, debug, 2)?
            .with(Field::Type, self.some_type(debug, 1))
            .with(Field::Scope, self.local_scope(scope)?)
            .with(Field::Flags, numbers::flags(self.debug_number(debug, 6).unwrap_or(0)))
            .with(Field::Argument, self.debug_number(debug, 7).unwrap_or(0)))
    }

    fn global_variable(&mut self, debug: &DebugInst, id: EntryId) -> Result<Entry> {
        let (place, flags) = (debug.inst.word(7)?, self.debug_number(debug, 8)?);
        let expression =
            self.debug_expression(place)?.unwrap_or_else(|| self.shared_entry(Entry::new(Kind::Expression)));
        let location = self.shared_entry(
            Entry::new(Kind::GlobalLocation).with(Field::Variable, id).with(Field::Expression, expression),
        );
        self.add_to_list(self.unit_of(debug, 5), Field::Globals, location);
        if let Ok(Constant::Global(global)) = self.known(place).map(|known| known.constant) {
            self.module.globals[global].metadata.push(("dbg", location.into()));
        }
        Ok(self
            .named_entry(Kind::GlobalVariable, debug, 2)?
            .with(Field::Type, self.some_type(debug, 1))
            .with(Field::Scope, self.reference(debug, 5, &[SCOPES, &[Kind::Unit]].concat()))
            .with(Field::LinkageName, self.debug_text(debug, 6)?)
            .with(Field::IsLocal, u64::from(flags & flag::IS_LOCAL != 0))
            .with(Field::IsDefinition, u64::from(flags & flag::IS_DEFINITION != 0))
            .with(Field::Declaration, self.reference(debug, 9, &[Kind::DerivedType])))
    }

    fn import(&mut self, debug: &DebugInst, id: EntryId) -> Result<Entry> {
        // The Khronos translator writes one operand more than the specification has, before the source.
        let source = debug.inst.operands.len().saturating_sub(5).clamp(2, 3);
        let parent = source + 4;
        let function = self.enclosing(debug.inst.word(parent)?, Kind::Function);
        match function {
            Some(_) => self.add_to_list(function, Field::Variables, id),
            None => self.add_to_list(self.unit_of(debug, parent), Field::Imports, id),
        }
        let entities = [SCOPES, TYPES, &[Kind::GlobalVariable, Kind::Import]].concat();
        Ok(Entry::new(Kind::Import)
            .with(
                Field::Tag,
                if self.debug_number(debug, 1)? == 0 { tag::IMPORTED_MODULE } else { tag::IMPORTED_DECLARATION },
            )
            .with(Field::Name, self.debug_text(debug, 0)?)
            .with(Field::File, self.reference(debug, source, &[Kind::File]))
            .with(Field::Entity, self.reference(debug, source + 1, &entities))
            .with(Field::Line, self.debug_number(debug, source + 2)?)
            .with(Field::Scope, self.reference(debug, parent, &[SCOPES, &[Kind::Unit]].concat())))
    }

    /// The expression `id`, if it is one and DWARF has all its operations.
    pub(super) fn debug_expression(&mut self, id: Id) -> Result<Option<EntryId>> {
        let Some(debug) = self.debug.by_id.get(&id).filter(|debug| debug.op == Op::DebugExpression) else {
            return Ok(None);
        };
        let mut expression = Entry::new(Kind::Expression);
        for id in debug.inst.operands {
            let Some(operation) = self.debug.by_id.get(id) else { return Ok(None) };
            self.budget.spend(operation.inst.operands.len())?;
            let Some(&code) = numbers::OPERATIONS.get(self.debug_number(operation, 0)? as usize) else {
                return Ok(None);
            };
            expression = expression.with(Field::Item, code);
            for index in 1..operation.inst.operands.len() {
                expression = expression.with(Field::Item, self.debug_number(operation, index)?);
            }
        }
        Ok(Some(self.shared_entry(expression)))
    }
}
