//! The moves of NEON, which has no masked access to memory.

use super::{Moves, byte_indices};
use crate::register::neon::{Quad32, Quad64};
use core::arch::aarch64::*;

impl Moves for Quad32 {
    instructions! {
        permute(x; index: Self) = vqtbl1q_u8(x, vreinterpretq_u8_u32(byte_indices(index).0));
    }
}

impl Moves for Quad64 {}
