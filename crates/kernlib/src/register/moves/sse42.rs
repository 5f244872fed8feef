//! The moves of SSE4.2, which has no masked access to memory.

use super::{Moves, byte_indices};
use crate::Sse42;
use crate::register::sse42::{Xmm32, Xmm64};
use core::arch::x86_64::*;

impl Moves for Xmm32 {
    instructions! {
        permute(x; index: Self) = _mm_shuffle_epi8(x, byte_indices(index).0);
    }

    accesses! {
        read_streaming(_isa: Sse42, place: *const Self) -> Self {
            Self(_mm_stream_load_si128(place.cast()))
        }
        write_streaming(place: *mut Self, x: Self) {
            _mm_stream_si128(place.cast(), x.0)
        }
    }
}

impl Moves for Xmm64 {
    accesses! {
        read_streaming(_isa: Sse42, place: *const Self) -> Self {
            Self(_mm_stream_load_si128(place.cast()))
        }
        write_streaming(place: *mut Self, x: Self) {
            _mm_stream_si128(place.cast(), x.0)
        }
    }
}
