//! Places in a block of memory that each running group has to itself.

use crate::{Result, Unsupported};

/// The alignment of such a block, and so the most that a variable may ask for. It also has this many bytes on either
/// side, which idle lanes may read and write back.
pub const ARENA_ALIGN: usize = 4096;

pub const CACHE_LINE: u64 = 64;

/// The most bytes in one.
pub const MAX_ARENA: u64 = 1 << 30;

#[derive(Default)]
pub struct Arena {
    end: u64,
    align: u64,
}

impl Arena {
    /// Gives the offset of `size` new bytes.
    pub fn reserve(&mut self, size: u64, align: u64) -> Result<u64> {
        let offset = self.end.next_multiple_of(align);
        (self.end, self.align) = (offset.saturating_add(size), self.align.max(align));
        if self.end > MAX_ARENA || align > ARENA_ALIGN as u64 {
            return Err(Unsupported::too_much_memory());
        }
        Ok(offset)
    }

    /// The same for a value of so many bytes, which then shares no cache line that it need not.
    pub fn reserve_value(&mut self, size: u64) -> Result<u64> {
        self.reserve(size, size.next_power_of_two().min(CACHE_LINE))
    }

    /// The bytes from one such block to the next.
    pub fn size(&self) -> u64 {
        self.end.next_multiple_of(self.align.max(1))
    }
}
