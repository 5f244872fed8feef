//! Splits a module's bytes into its header and its instructions.

use super::error::{Error, Problem, Result};
use super::limits;
use kernlib_ir::builder::ones;
use rspirv::grammar::{self, OperandKind};
use std::sync::LazyLock;

/// The number by which instructions name a result.
pub type Id = u32;

const HEADER_WORDS: usize = 5;

/// The grammar of each opcode.
static GRAMMAR: LazyLock<Vec<Option<&'static grammar::Instruction<'static>>>> = LazyLock::new(|| {
    let count = grammar::INSTRUCTION_TABLE.iter().map(|entry| entry.opcode as usize + 1).max().unwrap_or(0);
    let mut table = vec![None; count];
    grammar::INSTRUCTION_TABLE.iter().for_each(|entry| _ = table[entry.opcode as usize].get_or_insert(entry));
    table
});

pub fn grammar_of(opcode: u32) -> Result<&'static grammar::Instruction<'static>> {
    GRAMMAR.get(opcode as usize).copied().flatten().ok_or(Problem::Unknown("instruction", opcode))
}

/// A module's words in this machine's byte order, with a valid header.
pub struct Binary {
    pub words: Vec<u32>,
}

impl Binary {
    pub fn new(bytes: &[u8]) -> Result<Self, Error> {
        let at = |offset| move |problem| Error { instruction: None, offset, problem };
        limits::check("the size in bytes", bytes.len() as u64, limits::MODULE_BYTES).map_err(at(0))?;
        let (words, stray) = bytes.as_chunks::<4>();
        let decode = [u32::from_le_bytes, u32::from_be_bytes]
            .into_iter()
            .find(|decode| words.first().is_some_and(|&first| decode(first) == spirv::MAGIC_NUMBER))
            .ok_or_else(|| at(0)(Problem::NotSpirv))?;
        let binary = Self { words: words.iter().map(|&word| decode(word)).collect() };
        if words.len() < HEADER_WORDS {
            return Err(at(bytes.len())(Problem::CutOff));
        }
        let [_, major, minor, _] = binary.words[1].to_be_bytes();
        if major != 1 || minor > 6 {
            return Err(at(4)(Problem::Version(major, minor)));
        }
        limits::check("the bound on ids", binary.bound().into(), limits::ID_BOUND).map_err(at(12))?;
        if !stray.is_empty() {
            let unfinished = binary.instructions().find_map(Result::err);
            return Err(unfinished.unwrap_or(at(4 * words.len())(Problem::CutOff)));
        }
        Ok(binary)
    }

    pub fn generator(&self) -> u32 {
        self.words[2]
    }

    pub fn bound(&self) -> Id {
        self.words[3]
    }

    pub fn instructions(&self) -> Instructions<'_> {
        Instructions { words: &self.words, position: HEADER_WORDS }
    }
}

/// The instructions from some place on. It ends after an error.
#[derive(Clone)]
pub struct Instructions<'a> {
    words: &'a [u32],
    position: usize,
}

impl<'a> Iterator for Instructions<'a> {
    type Item = Result<Instruction<'a>, Error>;

    fn next(&mut self) -> Option<Self::Item> {
        let (&first, rest) = self.words[self.position..].split_first()?;
        let offset = 4 * self.position;
        let instruction = decode(first, rest, offset);
        self.position = if instruction.is_ok() { self.position + (first >> 16) as usize } else { self.words.len() };
        Some(instruction)
    }
}

fn decode(first: u32, rest: &[u32], offset: usize) -> Result<Instruction<'_>, Error> {
    let grammar = grammar_of(first & 0xffff).map_err(|problem| Error { instruction: None, offset, problem })?;
    let mut inst = Instruction { grammar, offset, result_type: 0, result: 0, operands: &[] };
    let count = (first >> 16).checked_sub(1).ok_or_else(|| inst.blame(Problem::Invalid("its length is zero")))?;
    inst.operands = rest.get(..count as usize).ok_or_else(|| inst.blame(Problem::CutOff))?;
    for operand in grammar.operands.iter().take_while(|operand| is_result(operand.kind)) {
        let id = inst.word(0).map_err(|problem| inst.blame(problem))?;
        if id == 0 {
            return Err(inst.blame(Problem::OutOfBounds(id)));
        }
        *if operand.kind == OperandKind::IdResult { &mut inst.result } else { &mut inst.result_type } = id;
        inst.operands = inst.from(1);
    }
    Ok(inst)
}

pub fn is_result(kind: OperandKind) -> bool {
    matches!(kind, OperandKind::IdResultType | OperandKind::IdResult)
}

/// One instruction.
#[derive(Clone, Copy)]
pub struct Instruction<'a> {
    pub grammar: &'static grammar::Instruction<'static>,
    /// In bytes, from the start of the module.
    pub offset: usize,
    /// Zero if it has none.
    pub result_type: Id,
    /// Zero if it has none.
    pub result: Id,
    /// The words after those.
    pub operands: &'a [u32],
}

impl<'a> Instruction<'a> {
    pub fn opcode(&self) -> spirv::Op {
        self.grammar.opcode
    }

    pub fn word(&self, index: usize) -> Result<u32> {
        self.operands.get(index).copied().ok_or(Problem::MissingOperand)
    }

    /// The first `N` operands.
    pub fn words<const N: usize>(&self) -> Result<[u32; N]> {
        self.operands.first_chunk().copied().ok_or(Problem::MissingOperand)
    }

    /// The operands from `index` on, if any.
    pub fn from(&self, index: usize) -> &'a [u32] {
        self.operands.get(index..).unwrap_or_default()
    }

    /// The string that starts at operand `index`.
    pub fn text(&self, index: usize) -> Result<String> {
        Ok(text(self.from(index))?.0)
    }

    pub fn blame(&self, problem: Problem) -> Error {
        Error { instruction: Some(self.grammar.opname), offset: self.offset, problem }
    }

    /// Runs `work`, and puts any problem down to this instruction.
    pub fn blaming<T>(&self, work: impl FnOnce() -> Result<T>) -> Result<T, Error> {
        work().map_err(|problem| self.blame(problem))
    }
}

/// The string at the start of `words`, and the words after it.
pub fn text(words: &[u32]) -> Result<(String, &[u32])> {
    let bytes: Vec<u8> = words.iter().flat_map(|word| word.to_le_bytes()).take_while(|&byte| byte != 0).collect();
    let rest = words.get(bytes.len() / 4 + 1..).ok_or(Problem::Invalid("a string has no end"))?;
    Ok((String::from_utf8_lossy(&bytes).into_owned(), rest))
}

/// The number in one or two `words`, the low one first, cut to `bits`.
pub fn number(words: &[u32], bits: u32) -> Result<u64> {
    let words = words.get(..bits.div_ceil(32) as usize).ok_or(Problem::MissingOperand)?;
    Ok(words.iter().rev().fold(0, |high, &word| high << 32 | u64::from(word)) & ones(bits))
}
