//! Memory in which every access is checked.
//!
//! Each variable and buffer lies in the middle of a window of addresses of its own, so an address that has strayed
//! still tells which one was meant.

use super::{BadAccess, Fault};
use crate::AddressSpace;

const WINDOW_BITS: u32 = 44;
const MIDDLE: u64 = 1 << (WINDOW_BITS - 1);

/// What memory holds before it is written, so that reading it too early shows.
pub(super) const JUNK_BYTE: u8 = 0xa5;

/// The most that one variable may take, in all lanes together.
pub(super) const MAX_VARIABLE_BYTES: u64 = 1 << 30;

/// Who shares a variable.
#[derive(Clone)]
pub(super) enum Storage {
    /// All work-items. It starts with these bytes.
    Shared {
        initial: Vec<u8>,
        read_only: bool,
    },
    PerGroup,
    /// Nobody: one address means another place in each lane.
    PerLane,
}

#[derive(Clone)]
pub(super) struct Variable {
    pub name: String,
    pub size: u64,
    pub storage: Storage,
}

/// The address of the variable with this index.
pub(super) fn address_of(index: usize) -> u64 {
    ((index as u64 + 1) << WINDOW_BITS) + MIDDLE
}

fn index_of(address: u64) -> usize {
    ((address >> WINDOW_BITS) as usize).wrapping_sub(1)
}

struct Region<'a> {
    variable: Variable,
    own: Vec<u8>,
    lent: Option<&'a mut [u8]>,
}

pub(super) struct Memory<'a>(Vec<Region<'a>>);

impl<'a> Memory<'a> {
    pub fn new(variables: &[Variable]) -> Self {
        Self(
            variables
                .iter()
                .map(|variable| Region { variable: variable.clone(), own: Vec::new(), lent: None })
                .collect(),
        )
    }

    /// Gives the address of a new variable.
    pub fn add(&mut self, name: String, size: u64, storage: Storage) -> u64 {
        self.0.push(Region { variable: Variable { name, size, storage }, own: Vec::new(), lent: None });
        address_of(self.0.len() - 1)
    }

    /// Gives the address of `bytes`.
    pub fn add_buffer(&mut self, name: String, bytes: &'a mut [u8]) -> u64 {
        let storage = Storage::Shared { initial: Vec::new(), read_only: false };
        let variable = Variable { name, size: bytes.len() as u64, storage };
        self.0.push(Region { variable, own: Vec::new(), lent: Some(bytes) });
        address_of(self.0.len() - 1)
    }

    /// Makes room for groups of `lanes` work-items.
    pub fn allocate(&mut self, lanes: usize) -> Result<(), Fault> {
        for Region { variable, own, .. } in &mut self.0 {
            let size = match &mut variable.storage {
                Storage::Shared { initial, .. } => {
                    *own = std::mem::take(initial);
                    continue;
                }
                Storage::PerGroup => variable.size,
                Storage::PerLane => variable.size.saturating_mul(lanes as u64),
            };
            if size > MAX_VARIABLE_BYTES {
                return Err(Fault::TooLarge("a variable takes more than 1 GiB in a work-group"));
            }
            own.resize(size as usize, JUNK_BYTE);
        }
        Ok(())
    }

    /// Forgets what the last work-group left in its own memory.
    pub fn start_group(&mut self) {
        for region in self.0.iter_mut().filter(|region| !matches!(region.variable.storage, Storage::Shared { .. })) {
            region.own.fill(JUNK_BYTE);
        }
    }

    /// The kind of memory in whose window `address` lies.
    pub fn space_of(&self, address: u64) -> Option<AddressSpace> {
        Some(match self.0.get(index_of(address))?.variable.storage {
            Storage::Shared { .. } => AddressSpace::Global,
            Storage::PerGroup => AddressSpace::Local,
            Storage::PerLane => AddressSpace::Private,
        })
    }

    /// The `bytes` bytes that `lane` finds at `address`.
    pub fn reach(
        &mut self,
        lane: usize,
        address: u64,
        bytes: u64,
        align: u32,
        writes: bool,
    ) -> Result<&mut [u8], BadAccess> {
        let index = index_of(address);
        let Region { variable: Variable { name, size, storage }, own, lent } =
            self.0.get_mut(index).ok_or(BadAccess::Wild(address))?;
        let offset = address.wrapping_sub(address_of(index)) as i64;
        if offset < 0 || offset as u64 + bytes > *size {
            return Err(BadAccess::OutOfBounds { buffer: name.clone(), offset, size: *size });
        }
        if offset & i64::from(align - 1) != 0 {
            return Err(BadAccess::Misaligned { buffer: name.clone(), offset, align });
        }
        let start = match storage {
            Storage::Shared { read_only: true, .. } if writes => return Err(BadAccess::ReadOnly(name.clone())),
            Storage::PerLane => lane * *size as usize,
            _ => 0,
        };
        Ok(&mut lent.as_deref_mut().unwrap_or(own)[start + offset as usize..][..bytes as usize])
    }
}

/// The scalar of `bits` bits at the start of `bytes`.
pub(super) fn read(bytes: &[u8], bits: u32) -> u64 {
    let whole = bytes[..bits.div_ceil(8) as usize].iter().rev().fold(0, |high, &byte| high << 8 | u64::from(byte));
    whole & super::arithmetic::mask(bits)
}

/// Puts a scalar of `bits` bits at the start of `bytes`.
pub(super) fn write(bytes: &mut [u8], bits: u32, value: u64) {
    let length = bits.div_ceil(8) as usize;
    bytes[..length].copy_from_slice(&value.to_le_bytes()[..length]);
}
