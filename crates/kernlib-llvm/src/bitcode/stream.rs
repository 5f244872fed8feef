//! LLVM's bitstream container: nested blocks of records, each a code and a list of numbers.

use smallvec::SmallVec;

/// The operands of a record.
pub type Operands = SmallVec<[u64; 8]>;

/// A record that waits to be written.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Record {
    pub code: u32,
    pub operands: Operands,
}

impl Record {
    pub fn new(code: u32, operands: impl IntoIterator<Item = u64>) -> Self {
        Self { code, operands: operands.into_iter().collect() }
    }
}

/// The bytes of `text`, as operands.
pub fn characters(text: &str) -> impl Iterator<Item = u64> {
    text.bytes().map(u64::from)
}

/// How an abbreviation stores one operand.
#[derive(Clone, Copy)]
pub enum Field {
    /// Not at all, as it is always this.
    Literal(u64),
    /// In this many bits.
    Fixed(u32),
    /// In chunks of this many bits, the top bit of each saying whether another follows.
    Chunks(u32),
}

impl Field {
    fn holds(self, operand: u64) -> bool {
        match self {
            Self::Literal(value) => operand == value,
            Self::Fixed(width) => operand >> width == 0,
            Self::Chunks(_) => true,
        }
    }
}

/// A short form for some records of one code.
pub struct Abbreviation {
    pub code: u32,
    pub fields: &'static [Field],
    /// The form of any further operands.
    pub rest: Option<Field>,
}

impl Abbreviation {
    fn holds(&self, code: u32, operands: &[u64]) -> bool {
        code == self.code
            && operands.split_at_checked(self.fields.len()).is_some_and(|(first, rest)| {
                self.fields.iter().zip(first).all(|(field, &operand)| field.holds(operand))
                    && rest.iter().all(|&operand| self.rest.is_some_and(|field| field.holds(operand)))
            })
    }
}

/// A kind of block.
pub struct BlockKind {
    pub id: u32,
    pub abbreviations: &'static [Abbreviation],
    /// Whether [`Stream::share_abbreviations`] defines them once for all blocks of the kind.
    pub shared: bool,
}

impl BlockKind {
    /// A kind whose records are all written in full.
    pub const fn plain(id: u32) -> Self {
        Self { id, abbreviations: &[], shared: false }
    }

    /// The bits that say what comes next. One spare id is left for a blob.
    const fn id_width(&self) -> u32 {
        (FIRST_ABBREVIATION + self.abbreviations.len() as u32).ilog2() + 1
    }
}

const END_BLOCK: u32 = 0;
const ENTER_BLOCK: u32 = 1;
const DEFINE_ABBREVIATION: u32 = 2;
const FULL_RECORD: u32 = 3;
const FIRST_ABBREVIATION: u32 = 4;

const FIXED_ENCODING: u32 = 1;
const CHUNKS_ENCODING: u32 = 2;
const ARRAY_ENCODING: u32 = 3;
const BLOB_ENCODING: u32 = 5;

/// A stream of bits, the lowest of each 32-bit word first.
pub struct Stream {
    words: Vec<u32>,
    pending: u64,
    pending_bits: u32,
    id_width: u32,
    abbreviations: &'static [Abbreviation],
}

/// A block that has been entered, with the state that leaving it restores.
#[must_use]
pub struct OpenBlock {
    length_word: usize,
    id_width: u32,
    abbreviations: &'static [Abbreviation],
}

impl Stream {
    /// The start of a file.
    pub fn file() -> Self {
        let magic = u32::from_le_bytes(*b"BC\xc0\xde");
        Self { words: vec![magic], pending: 0, pending_bits: 0, id_width: 2, abbreviations: &[] }
    }

    /// A piece of a block of this kind, to be [appended](Self::append) later.
    pub fn within(kind: &BlockKind) -> Self {
        Self { words: Vec::new(), id_width: kind.id_width(), abbreviations: kind.abbreviations, ..Self::file() }
    }

    /// The whole words so far. After a block there are no other bits.
    pub fn position(&self) -> usize {
        self.words.len()
    }

    /// Adds `piece`. Both streams must just have left a block.
    pub fn append(&mut self, piece: Self) {
        debug_assert_eq!((self.pending_bits, piece.pending_bits), (0, 0));
        self.words.extend(piece.words);
    }

    pub fn into_bytes(self) -> Vec<u8> {
        self.words.into_iter().flat_map(u32::to_le_bytes).collect()
    }

    pub fn enter(&mut self, kind: &BlockKind) -> OpenBlock {
        self.fixed(ENTER_BLOCK, self.id_width);
        self.chunks(kind.id.into(), 8);
        self.chunks(kind.id_width().into(), 4);
        self.align();
        let open =
            OpenBlock { length_word: self.words.len(), id_width: self.id_width, abbreviations: self.abbreviations };
        self.words.push(0);
        (self.id_width, self.abbreviations) = (kind.id_width(), kind.abbreviations);
        if !kind.shared {
            kind.abbreviations.iter().for_each(|abbreviation| self.define(abbreviation));
        }
        open
    }

    pub fn leave(&mut self, block: OpenBlock) {
        self.fixed(END_BLOCK, self.id_width);
        self.align();
        self.words[block.length_word] = (self.words.len() - block.length_word - 1) as u32;
        (self.id_width, self.abbreviations) = (block.id_width, block.abbreviations);
    }

    /// Writes a block of `records`, unless there are none.
    pub fn block(&mut self, kind: &BlockKind, records: impl IntoIterator<Item = Record>) {
        let mut records = records.into_iter().peekable();
        if records.peek().is_some() {
            let block = self.enter(kind);
            records.for_each(|record| self.record(record.code, &record.operands));
            self.leave(block);
        }
    }

    /// Writes a block whose one record is `bytes`.
    pub fn blob_block(&mut self, id: u32, code: u32, bytes: &[u8]) {
        let block = self.enter(&BlockKind::plain(id));
        self.start_definition(code, 1);
        self.encoding(BLOB_ENCODING);
        self.fixed(FIRST_ABBREVIATION, self.id_width);
        self.chunks(bytes.len() as u64, 6);
        self.align();
        bytes.iter().for_each(|&byte| self.fixed(byte.into(), 8));
        self.align();
        self.leave(block);
    }

    /// Defines the abbreviations of all later blocks of these kinds.
    pub fn share_abbreviations(&mut self, kinds: &[&BlockKind]) {
        const BLOCK_INFO: BlockKind = BlockKind::plain(0);
        const SET_KIND: u32 = 1;
        let block = self.enter(&BLOCK_INFO);
        for kind in kinds {
            self.record(SET_KIND, &[kind.id.into()]);
            kind.abbreviations.iter().for_each(|abbreviation| self.define(abbreviation));
        }
        self.leave(block);
    }

    /// Writes a record, by the block's first abbreviation that holds it.
    pub fn record(&mut self, code: u32, operands: &[u64]) {
        let mut abbreviations = (FIRST_ABBREVIATION..).zip(self.abbreviations);
        let Some((id, abbreviation)) = abbreviations.find(|(_, form)| form.holds(code, operands)) else {
            self.fixed(FULL_RECORD, self.id_width);
            self.chunks(code.into(), 6);
            return self.array(Field::Chunks(6), operands);
        };
        self.fixed(id, self.id_width);
        abbreviation.fields.iter().zip(operands).for_each(|(&field, &operand)| self.field(field, operand));
        if let Some(field) = abbreviation.rest {
            self.array(field, &operands[abbreviation.fields.len()..]);
        }
    }

    /// The position in bits, for [`Self::fill`].
    pub fn bit_position(&self) -> usize {
        self.words.len() * 32 + self.pending_bits as usize
    }

    /// Sets the 32 bits before `end`, which were written as zero.
    pub fn fill(&mut self, end: usize, value: u32) {
        let (word, bits) = (end / 32, u64::from(value) << (end % 32));
        self.words[word - 1] |= bits as u32;
        self.words[word] |= (bits >> 32) as u32;
    }

    fn define(&mut self, abbreviation: &Abbreviation) {
        self.start_definition(abbreviation.code, abbreviation.fields.len() + abbreviation.rest.map_or(0, |_| 2));
        abbreviation.fields.iter().for_each(|&field| self.define_field(field));
        if let Some(field) = abbreviation.rest {
            self.encoding(ARRAY_ENCODING);
            self.define_field(field);
        }
    }

    fn start_definition(&mut self, code: u32, fields: usize) {
        self.fixed(DEFINE_ABBREVIATION, self.id_width);
        self.chunks(fields as u64 + 1, 5);
        self.define_field(Field::Literal(code.into()));
    }

    fn define_field(&mut self, field: Field) {
        let (encoding, width) = match field {
            Field::Literal(value) => {
                self.fixed(1, 1);
                return self.chunks(value, 8);
            }
            Field::Fixed(width) => (FIXED_ENCODING, width),
            Field::Chunks(width) => (CHUNKS_ENCODING, width),
        };
        self.encoding(encoding);
        self.chunks(width.into(), 5);
    }

    fn encoding(&mut self, encoding: u32) {
        self.fixed(0, 1);
        self.fixed(encoding, 3);
    }

    fn array(&mut self, field: Field, operands: &[u64]) {
        self.chunks(operands.len() as u64, 6);
        operands.iter().for_each(|&operand| self.field(field, operand));
    }

    fn field(&mut self, field: Field, operand: u64) {
        match field {
            Field::Literal(_) => {}
            Field::Fixed(width) => self.fixed(operand as u32, width),
            Field::Chunks(width) => self.chunks(operand, width),
        }
    }

    fn chunks(&mut self, mut value: u64, width: u32) {
        let more = 1 << (width - 1);
        while value >= more {
            self.fixed((value & (more - 1) | more) as u32, width);
            value >>= width - 1;
        }
        self.fixed(value as u32, width);
    }

    fn fixed(&mut self, value: u32, width: u32) {
        self.pending |= u64::from(value) << self.pending_bits;
        self.pending_bits += width;
        if self.pending_bits >= 32 {
            self.words.push(self.pending as u32);
            self.pending >>= 32;
            self.pending_bits -= 32;
        }
    }

    fn align(&mut self) {
        self.fixed(0, (32 - self.pending_bits) % 32);
    }
}
