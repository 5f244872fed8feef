//! The moves of AVX2. A 64-bit lane and its mask mostly move as two 32-bit words.

use super::{Moves, by_lane, packed_mask};
use crate::Avx2;
use crate::register::avx2::{Ymm32, Ymm64};
use crate::register::{Bitwise, Register};
use core::arch::x86_64::*;

/// For each mask, a digit of four bits per lane: the lanes that are active, and each lane's rank among those.
static ACTIVE_LANES: [u32; 256] = digits(true);
static RANKS: [u32; 256] = digits(false);

const fn digits(by_rank: bool) -> [u32; 256] {
    let mut table = [0; 256];
    let mut mask = 1_usize;
    while mask < 256 {
        let (last, rank) = (mask.ilog2(), mask.count_ones() - 1);
        table[mask] = table[mask - (1 << last)] | if by_rank { last << (4 * rank) } else { rank << (4 * last) };
        mask += 1;
    }
    table
}

#[inline(always)]
fn permute_by_table(x: Ymm32, table: &[u32; 256], mask: Ymm32) -> Ymm32 {
    let digits = x.constant(table[Ymm32::mask_to_bits(mask) as usize % 256].into());
    Ymm32::permute(x, Ymm32::ushr(digits, Ymm32::from_fn(x.isa(), |lane| 4 * lane as u32)))
}

impl Moves for Ymm32 {
    instructions! {
        permute(x, index) = _mm256_permutevar8x32_epi32(x, index);
    }

    accesses! {
        read_streaming(_isa: Avx2, place: *const Self) -> Self {
            Self(_mm256_stream_load_si256(place.cast()))
        }
        write_streaming(place: *mut Self, x: Self) {
            _mm256_stream_si256(place.cast(), x.0)
        }
        read_masked<U>(isa: Avx2, mask: Self, first: *const U) -> Self {
            match U::BITS {
                32 => Self(_mm256_maskload_epi32(first.cast(), mask.0)),
                _ => by_lane::read_masked(isa, mask, first),
            }
        }
        write_masked<U>(mask: Self, first: *mut U, x: Self) {
            // The instruction is slow on AMD, so a whole vector does without.
            if U::BITS == 32 && !Self::all(mask) {
                _mm256_maskstore_epi32(first.cast(), mask.0, x.0)
            } else {
                by_lane::write_masked(mask, first, x)
            }
        }
        read_packed<U>(isa: Avx2, mask: Self, first: *const U) -> Self {
            let packed = Self::read_masked(isa, packed_mask::<Self>(isa, mask), first);
            Self::and(permute_by_table(packed, &RANKS, mask), mask)
        }
        write_packed<U>(mask: Self, first: *mut U, x: Self) {
            let (front, packed) = (packed_mask::<Self>(x.isa(), mask), permute_by_table(x, &ACTIVE_LANES, mask));
            match U::BITS {
                32 => _mm256_maskstore_epi32(first.cast(), front.0, packed.0),
                _ => by_lane::write_masked(front, first, packed),
            }
        }
        gather<U>(mask: Self, base: *const U, offsets: Self) -> Self {
            match U::BITS {
                32 => Self(_mm256_mask_i32gather_epi32::<4>(_mm256_setzero_si256(), base.cast(), offsets.0, mask.0)),
                _ => by_lane::gather(mask, base, offsets),
            }
        }
    }
}

impl Moves for Ymm64 {
    instructions! {
        permute(x, index) = {
            let lower_words = _mm256_shuffle_epi32::<0b10_10_00_00>(_mm256_slli_epi64::<1>(index));
            _mm256_permutevar8x32_epi32(x, _mm256_or_si256(lower_words, _mm256_set1_epi64x(1 << 32)))
        };
    }

    accesses! {
        read_streaming(_isa: Avx2, place: *const Self) -> Self {
            Self(_mm256_stream_load_si256(place.cast()))
        }
        write_streaming(place: *mut Self, x: Self) {
            _mm256_stream_si256(place.cast(), x.0)
        }
        read_masked<U>(_isa: Avx2, mask: Self, first: *const U) -> Self {
            Self(_mm256_maskload_epi64(first.cast(), mask.0))
        }
        write_masked<U>(mask: Self, first: *mut U, x: Self) {
            Ymm32::write_masked(Ymm32(mask.0), first.cast::<u32>(), Ymm32(x.0))
        }
        read_packed<U>(isa: Avx2, mask: Self, first: *const U) -> Self {
            Self(Ymm32::read_packed(isa, Ymm32(mask.0), first.cast::<u32>()).0)
        }
        write_packed<U>(mask: Self, first: *mut U, x: Self) {
            Ymm32::write_packed(Ymm32(mask.0), first.cast::<u32>(), Ymm32(x.0))
        }
        gather<U>(mask: Self, base: *const U, offsets: Self) -> Self {
            match U::BITS {
                64 => Self(_mm256_mask_i64gather_epi64::<8>(_mm256_setzero_si256(), base.cast(), offsets.0, mask.0)),
                32 => {
                    let lower_words = _mm256_permutevar8x32_epi32(mask.0, _mm256_setr_epi32(0, 2, 4, 6, 0, 0, 0, 0));
                    let mask = _mm256_castsi256_si128(lower_words);
                    let words = _mm256_mask_i64gather_epi32::<4>(_mm_setzero_si128(), base.cast(), offsets.0, mask);
                    Self(_mm256_cvtepu32_epi64(words))
                }
                _ => by_lane::gather(mask, base, offsets),
            }
        }
    }
}
