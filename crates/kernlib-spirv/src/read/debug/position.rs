//! Where in the source each instruction of a function comes from, and where its variables are.

use super::entities::LOCAL_SCOPES;
use super::{DebugInst, Op};
use crate::read::Reader;
use crate::read::binary::Instruction;
use crate::read::code::Code;
use crate::read::error::Result;
use kernlib_ir::debug::{Entry, EntryId, Field, Kind};
use kernlib_ir::{Build, Constant, Description, FunctionId, Metadata, Type};

/// A place in the source.
#[derive(Clone, Copy, Default)]
pub struct Position {
    /// The entry of the function being translated. Without one, its code has no positions.
    function: Option<EntryId>,
    scope: Option<EntryId>,
    inlined_at: Option<EntryId>,
    line: u64,
    column: u64,
}

impl Position {
    /// Lines and scopes last no longer than their block.
    pub fn end_block(&mut self) {
        *self = Self { function: self.function, ..Self::default() };
    }
}

impl Reader<'_> {
    pub fn start_position(&self, function: FunctionId) -> Position {
        Position { function: self.debug.functions.get(&function).copied(), ..Position::default() }
    }
}

impl<'a> Code<'_, 'a> {
    /// The attachment for an instruction at the current position. LLVM wants one on every call, so none goes without.
    pub fn location(&mut self) -> Option<(&'static str, Metadata)> {
        let Position { function, scope, inlined_at, line, column } = self.position;
        let scope = scope.or(function)?;
        let location = Entry::new(Kind::Location)
            .with(Field::Scope, scope)
            .with(Field::InlinedAt, inlined_at.map_or(Metadata::Null, Metadata::from))
            .with(Field::Line, line)
            .with(Field::Column, column);
        Some(("dbg", self.reader.shared_entry(location).into()))
    }

    /// Takes `OpLine` or `OpNoLine`.
    pub fn move_position(&mut self, inst: &Instruction) -> Result<()> {
        let [_, line, column] = if inst.opcode() == spirv::Op::Line { inst.words()? } else { [0; 3] };
        (self.position.line, self.position.column) = (line.into(), column.into());
        Ok(())
    }

    pub fn debug_instruction(&mut self, inst: &Instruction<'a>, is_in_block: bool) -> Result<()> {
        let Some(debug) = self.reader.debug_inst(inst)?.filter(|_| self.position.function.is_some()) else {
            return Ok(());
        };
        let (reader, position) = (&*self.reader, &mut self.position);
        match debug.op {
            Op::DebugScope => {
                position.scope = reader.entry_of(debug.inst.word(0)?, LOCAL_SCOPES);
                position.inlined_at = debug.inst.word(1).ok().and_then(|id| reader.entry_of(id, &[Kind::Location]));
            }
            Op::DebugNoScope => (position.scope, position.inlined_at) = (None, None),
            Op::DebugLine => {
                (position.line, position.column) = (reader.debug_number(&debug, 1)?, reader.debug_number(&debug, 3)?)
            }
            Op::DebugNoLine => (position.line, position.column) = (0, 0),
            Op::DebugDeclare | Op::DebugValue if is_in_block => self.describe(&debug)?,
            _ => {}
        }
        Ok(())
    }

    fn describe(&mut self, debug: &DebugInst) -> Result<()> {
        let [variable, value, expression] = debug.inst.words()?;
        let (Some(variable), Some(expression)) =
            (self.reader.entry_of(variable, &[Kind::LocalVariable]), self.reader.debug_expression(expression)?)
        else {
            return Ok(());
        };
        // A variable that was optimised away has `DebugInfoNone` for its value.
        let value = self.operand(value).unwrap_or_else(|_| self.literal(Type::CODE_POINTER, Constant::Poison));
        let description = Description {
            variable: variable.into(),
            expression: expression.into(),
            is_address: debug.op == Op::DebugDeclare,
        };
        self.emit(kernlib_ir::Op::Describe(description.into()), &[value], None);
        Ok(())
    }
}
