//! The container: blocks of records, in a stream of bits.
//!
//! No size that the file states is trusted, so memory grows only with the bits that are really there.

use super::error::{Error, Result, ensure, item};
use rustc_hash::FxHashMap;
use std::rc::Rc;

const MAGIC: &[u8] = b"BC\xc0\xde";
const WRAPPER_MAGIC: &[u8] = b"\xde\xc0\x17\x0b";

/// The block that defines abbreviations for others, and its record that says for which.
const BLOCK_INFO: u64 = 0;
const CHOOSE_BLOCK: u32 = 1;

/// LLVM's deepest is three.
const MAX_NESTING: usize = 8;

/// An abbreviation's literals take no bits, but no writer has this many to a byte.
const OPERANDS_PER_BYTE: usize = 16;

const CUT_OFF: Error = Error::Damaged("it ends too soon");

/// Its records and its blocks, each in the file's order.
#[derive(Default)]
pub struct Block<'a> {
    id: u64,
    pub records: Vec<Record<'a>>,
    blocks: Vec<Block<'a>>,
}

pub struct Record<'a> {
    pub code: u32,
    pub operands: Vec<u64>,
    pub blob: &'a [u8],
}

impl<'a> Block<'a> {
    /// The blocks of one kind in it.
    pub fn blocks(&self, id: u32) -> impl Iterator<Item = &Block<'a>> {
        self.blocks.iter().filter(move |block| block.id == u64::from(id))
    }

    /// The records of all those.
    pub fn records_in(&self, id: u32) -> impl Iterator<Item = &Record<'a>> {
        self.blocks(id).flat_map(|block| &block.records)
    }
}

impl Record<'_> {
    pub fn cursor(&self) -> Operands<'_> {
        Operands(&self.operands)
    }

    /// The operand at `index`, or zero in a record from before it was added.
    pub fn optional(&self, index: usize) -> u64 {
        self.operands.get(index).copied().unwrap_or(0)
    }
}

/// What is left of a record.
pub struct Operands<'a>(pub &'a [u64]);

impl<'a> Operands<'a> {
    pub fn next(&mut self) -> Result<u64> {
        Ok(self.take(1)?[0])
    }

    pub fn array<const N: usize>(&mut self) -> Result<[u64; N]> {
        let taken = self.take(N as u64)?;
        Ok(std::array::from_fn(|index| taken[index]))
    }

    pub fn take(&mut self, count: u64) -> Result<&'a [u64]> {
        let taken = usize::try_from(count).ok().and_then(|count| self.0.split_off(..count));
        taken.ok_or(Error::Damaged("a record lacks an operand"))
    }

    /// A last operand that writers leave out when it is zero.
    pub fn optional(&mut self) -> u64 {
        self.next().unwrap_or(0)
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }
}

pub fn text(characters: &[u64]) -> String {
    String::from_utf8_lossy(&characters.iter().map(|&byte| byte as u8).collect::<Vec<_>>()).into_owned()
}

/// The number whose sign is in the lowest bit of `operand`.
pub fn signed(operand: u64) -> u64 {
    match operand {
        1 => 1 << 63,
        _ if operand & 1 == 1 => (operand >> 1).wrapping_neg(),
        _ => operand >> 1,
    }
}

/// A block that holds the outermost blocks of `file`.
pub fn parse(file: &[u8]) -> Result<Block<'_>> {
    let bytes = unwrapped(file)?.strip_prefix(MAGIC).ok_or(Error::Damaged("it does not begin as bitcode does"))?;
    let allowance = bytes.len().saturating_mul(OPERANDS_PER_BYTE);
    let mut parser = Parser { bits: Bits::new(bytes), shared: FxHashMap::default(), allowance };
    let mut top = Block::default();
    // What follows the last block is padding.
    while let Ok(1) = parser.bits.fixed(2) {
        top.blocks.push(parser.block(0)?);
    }
    Ok(top)
}

fn unwrapped(file: &[u8]) -> Result<&[u8]> {
    let Some(header) = file.strip_prefix(WRAPPER_MAGIC) else { return Ok(file) };
    let mut bits = Bits::new(header);
    let (_version, offset, size) = (bits.fixed(32)?, bits.fixed(32)?, bits.fixed(32)?);
    file.get(offset as usize..(offset + size) as usize).ok_or(CUT_OFF)
}

pub struct Bits<'a> {
    bytes: &'a [u8],
    position: usize,
}

impl<'a> Bits<'a> {
    pub fn new(bytes: &'a [u8]) -> Self {
        Self { bytes, position: 0 }
    }

    /// `width` is at most 32.
    fn fixed(&mut self, width: usize) -> Result<u64> {
        let end = self.position + width;
        let bytes = self.bytes.get(self.position / 8..end.div_ceil(8)).ok_or(CUT_OFF)?;
        let word = bytes.iter().rev().fold(0, |high, &byte| high << 8 | u64::from(byte));
        let start = std::mem::replace(&mut self.position, end);
        Ok(word >> (start % 8) & ((1 << width) - 1))
    }

    /// A number in chunks of `width` bits, the highest of which says that another follows.
    pub fn chunks(&mut self, width: usize) -> Result<u64> {
        let (mut number, goes_on) = (0, 1 << (width - 1));
        for shift in (0..64).step_by(width - 1) {
            let chunk = self.fixed(width)?;
            number |= (chunk & !goes_on) << shift;
            if chunk & goes_on == 0 {
                return Ok(number);
            }
        }
        Err(Error::Damaged("a number has over 64 bits"))
    }

    fn align(&mut self) {
        self.position = self.position.next_multiple_of(32);
    }

    fn blob(&mut self) -> Result<&'a [u8]> {
        let length = self.chunks(6)?;
        self.align();
        let blob = self.bytes.get(self.position / 8..).and_then(|rest| rest.get(..length as usize)).ok_or(CUT_OFF)?;
        self.position += 8 * blob.len();
        self.align();
        Ok(blob)
    }
}

/// How an abbreviation stores an operand.
#[derive(Clone, Copy)]
enum Field {
    Literal(u64),
    Fixed(usize),
    Chunks(usize),
    Letter,
    /// A count, and so many of the next field.
    Array,
    Blob,
}

type Abbreviation = Rc<[Field]>;

struct Parser<'a> {
    bits: Bits<'a>,
    /// By the id of the blocks that have them.
    shared: FxHashMap<u64, Vec<Abbreviation>>,
    /// The operands that may still be read.
    allowance: usize,
}

impl<'a> Parser<'a> {
    fn block(&mut self, depth: usize) -> Result<Block<'a>> {
        let (id, width) = (self.bits.chunks(8)?, self.bits.chunks(4)?);
        ensure(depth < MAX_NESTING && (2..=32).contains(&width), "a block has no valid head")?;
        self.bits.align();
        let _words = self.bits.fixed(32)?;
        let mut abbreviations = self.shared.get(&id).cloned().unwrap_or_default();
        self.spend(abbreviations.len())?;
        let mut block = Block { id, ..Block::default() };
        let mut described = None;
        loop {
            let record = match self.bits.fixed(width as usize)? {
                0 => break,
                1 => {
                    block.blocks.push(self.block(depth + 1)?);
                    continue;
                }
                2 => {
                    let new = self.abbreviation()?;
                    described.map_or(&mut abbreviations, |id| self.shared.entry(id).or_default()).push(new);
                    continue;
                }
                3 => self.record(&[Field::Chunks(6), Field::Array, Field::Chunks(6)])?,
                index => self.record(item(&abbreviations, index - 4, "a record has an unknown form")?)?,
            };
            if id == BLOCK_INFO && record.code == CHOOSE_BLOCK {
                described = Some(record.optional(0));
            }
            block.records.push(record);
        }
        self.bits.align();
        Ok(block)
    }

    fn abbreviation(&mut self) -> Result<Abbreviation> {
        let (count, bits) = (self.bits.chunks(5)?, &mut self.bits);
        let field = |_| {
            if bits.fixed(1)? == 1 {
                return bits.chunks(8).map(Field::Literal);
            }
            let kind = bits.fixed(3)?;
            Ok(match (kind, if matches!(kind, 1 | 2) { bits.chunks(5)? } else { 0 }) {
                (1 | 2, 0) => Field::Literal(0),
                (1, width @ ..=32) => Field::Fixed(width as usize),
                (2, width @ 2..=32) => Field::Chunks(width as usize),
                (3, _) => Field::Array,
                (4, _) => Field::Letter,
                (5, _) => Field::Blob,
                _ => return Err(Error::Damaged("an abbreviation has an unknown field")),
            })
        };
        (0..count).map(field).collect::<Result<Vec<_>>>().map(Rc::from)
    }

    fn record(&mut self, fields: &[Field]) -> Result<Record<'a>> {
        let (&code, fields) = fields.split_first().ok_or(Error::Damaged("a record has no code"))?;
        let code = self.operand(code)?.try_into().unwrap_or(u32::MAX);
        let mut record = Record { code, operands: Vec::new(), blob: &[] };
        for (index, &field) in fields.iter().enumerate() {
            match (field, &fields[index + 1..]) {
                (Field::Blob, []) => record.blob = self.bits.blob()?,
                (Field::Array, &[element]) => {
                    for _ in 0..self.bits.chunks(6)? {
                        record.operands.push(self.operand(element)?);
                    }
                    break;
                }
                _ => record.operands.push(self.operand(field)?),
            }
        }
        Ok(record)
    }

    fn operand(&mut self, field: Field) -> Result<u64> {
        const LETTERS: &[u8; 64] = b"abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789._";
        self.spend(1)?;
        match field {
            Field::Literal(value) => Ok(value),
            Field::Fixed(width) => self.bits.fixed(width),
            Field::Chunks(width) => self.bits.chunks(width),
            Field::Letter => Ok(LETTERS[self.bits.fixed(6)? as usize].into()),
            Field::Array | Field::Blob => Err(Error::Damaged("an abbreviation has a list in its middle")),
        }
    }

    fn spend(&mut self, operands: usize) -> Result<()> {
        self.allowance = self.allowance.checked_sub(operands).ok_or(Error::Damaged("it claims more than it holds"))?;
        Ok(())
    }
}
