//! Instructions in their binary form.

use spirv::{Op, Word};

/// A run of instructions.
#[derive(Clone, Default)]
pub struct Section(Vec<Word>);

impl Section {
    /// The most operands that an instruction can have.
    pub const MAX_OPERANDS: usize = u16::MAX as usize - 1;

    pub fn push(&mut self, op: Op, operands: &[Word]) {
        assert!(operands.len() <= Self::MAX_OPERANDS, "{op:?} has too many operands");
        self.0.push((operands.len() as Word + 1) << 16 | op as Word);
        self.0.extend_from_slice(operands);
    }

    /// Adds an instruction with a string among its operands.
    pub fn push_text(&mut self, op: Op, before: &[Word], text: &str, after: &[Word]) {
        let mut bytes = text.as_bytes().to_vec();
        bytes.resize((text.len() + 1).next_multiple_of(4), 0);
        let text: Vec<Word> = bytes.as_chunks().0.iter().map(|&chunk| Word::from_le_bytes(chunk)).collect();
        self.push(op, &[before, &text, after].concat());
    }

    pub fn append(&mut self, other: &Self) {
        self.0.extend_from_slice(&other.0);
    }

    pub fn words(&self) -> &[Word] {
        &self.0
    }
}
