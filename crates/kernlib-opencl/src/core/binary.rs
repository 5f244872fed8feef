//! Program binaries: what clang's front end made of each source, or the SPIR-V. They suit any processor.
//!
//! A binary is [`MAGIC`], a line of JSON that describes it, the bytes of each piece, and a hash of all that.

use kernlib_kernel::{Result, Spirv, Unit};
use opencl_sys::cl_program_binary_type;
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;
use xxhash_rust::xxh3::xxh3_128;

const MAGIC: &[u8] = b"kernlib program 1\n";

/// What messages call a program.
pub const NAME: &str = "the program";

#[derive(Clone, Serialize, Deserialize)]
pub struct Binary {
    pub kind: cl_program_binary_type,
    pub pieces: Vec<Piece>,
}

/// What one compilation gave.
#[derive(Clone, Serialize, Deserialize)]
pub struct Piece {
    #[serde(skip)]
    pub bytes: Vec<u8>,
    /// If the bytes are SPIR-V, the values of its specialisation constants.
    pub constants: Option<BTreeMap<u32, u64>>,
    pub may_flush: bool,
    /// Whether the size of a work-group must divide that of the grid.
    pub is_uniform: bool,
}

impl Binary {
    pub fn to_bytes(&self) -> Vec<u8> {
        let lengths: Vec<usize> = self.pieces.iter().map(|piece| piece.bytes.len()).collect();
        let description = serde_json::to_vec(&(self, lengths)).expect("numbers have a form in JSON");
        let mut bytes = [MAGIC, &description, b"\n"].concat();
        self.pieces.iter().for_each(|piece| bytes.extend(&piece.bytes));
        bytes.extend(xxh3_128(&bytes).to_le_bytes());
        bytes
    }

    /// Unless they are damaged, or another driver's.
    pub fn from_bytes(bytes: &[u8]) -> Option<Self> {
        let (hashed, _) = bytes.split_last_chunk().filter(|(hashed, hash)| xxh3_128(hashed).to_le_bytes() == **hash)?;
        let mut parts = hashed.strip_prefix(MAGIC)?.splitn(2, |&byte| byte == b'\n');
        let (mut binary, lengths): (Self, Vec<usize>) = serde_json::from_slice(parts.next()?).ok()?;
        let mut rest = parts.next()?;
        for (piece, length) in binary.pieces.iter_mut().zip(lengths) {
            piece.bytes = rest.split_off(..length)?.to_vec();
        }
        Some(binary)
    }

    /// Its pieces in the IR, linked.
    pub fn read(&self) -> Result<Unit> {
        let mut units = self.pieces.iter().map(Piece::read).collect::<Result<Vec<_>>>()?;
        if units.len() == 1 { Ok(units.remove(0)) } else { Unit::link(NAME, &Vec::from_iter(&units)) }
    }
}

impl Piece {
    fn read(&self) -> Result<Unit> {
        let mut unit = match &self.constants {
            None => Unit::from_bitcode(NAME, &self.bytes)?,
            Some(constants) => {
                Unit::from_specialised_spirv(&Spirv { bytes: self.bytes.clone(), name: NAME.into() }, 64, constants)?
            }
        };
        unit.may_flush = self.may_flush;
        Ok(unit)
    }
}
