//! The moves of AVX-512. Packing is done in registers, as the form that stores is microcoded on Zen 4.

use super::{Moves, by_lane, packed_mask};
use crate::Avx512;
use crate::register::Register;
use crate::register::avx512::{Zmm32, Zmm64};
use core::arch::x86_64::*;

impl Moves for Zmm32 {
    instructions! {
        permute(x, index) = _mm512_permutexvar_epi32(index, x);
        permute2(x, y, index) = _mm512_permutex2var_epi32(x, index, y);
    }

    accesses! {
        read_streaming(_isa: Avx512, place: *const Self) -> Self {
            Self(_mm512_stream_load_si512(place.cast()))
        }
        write_streaming(place: *mut Self, x: Self) {
            _mm512_stream_si512(place.cast(), x.0)
        }
        read_masked<U>(_isa: Avx512, mask: u16, first: *const U) -> Self {
            Self(match U::BITS {
                8 => _mm512_cvtepu8_epi32(_mm_maskz_loadu_epi8(mask, first.cast())),
                16 => _mm512_cvtepu16_epi32(_mm256_maskz_loadu_epi16(mask, first.cast())),
                _ => _mm512_maskz_loadu_epi32(mask, first.cast()),
            })
        }
        write_masked<U>(mask: u16, first: *mut U, x: Self) {
            match U::BITS {
                8 => _mm512_mask_cvtepi32_storeu_epi8(first.cast(), mask, x.0),
                16 => _mm512_mask_cvtepi32_storeu_epi16(first.cast(), mask, x.0),
                _ => _mm512_mask_storeu_epi32(first.cast(), mask, x.0),
            }
        }
        read_packed<U>(isa: Avx512, mask: u16, first: *const U) -> Self {
            Self(_mm512_maskz_expand_epi32(mask, Self::read_masked(isa, packed_mask::<Self>(isa, mask), first).0))
        }
        write_packed<U>(mask: u16, first: *mut U, x: Self) {
            let packed = Self(_mm512_mask_compress_epi32(x.0, mask, x.0));
            Self::write_masked(packed_mask::<Self>(x.isa(), mask), first, packed)
        }
        gather<U>(mask: u16, base: *const U, offsets: Self) -> Self {
            match U::BITS {
                32 => Self(_mm512_mask_i32gather_epi32::<4>(_mm512_setzero_si512(), mask, offsets.0, base.cast())),
                _ => by_lane::gather(mask, base, offsets),
            }
        }
        scatter<U>(mask: u16, base: *mut U, offsets: Self, x: Self) {
            match U::BITS {
                32 => _mm512_mask_i32scatter_epi32::<4>(base.cast(), mask, offsets.0, x.0),
                _ => by_lane::scatter(mask, base, offsets, x),
            }
        }
    }
}

impl Moves for Zmm64 {
    instructions! {
        permute(x, index) = _mm512_permutexvar_epi64(index, x);
        permute2(x, y, index) = _mm512_permutex2var_epi64(x, index, y);
    }

    accesses! {
        read_streaming(_isa: Avx512, place: *const Self) -> Self {
            Self(_mm512_stream_load_si512(place.cast()))
        }
        write_streaming(place: *mut Self, x: Self) {
            _mm512_stream_si512(place.cast(), x.0)
        }
        read_masked<U>(_isa: Avx512, mask: u8, first: *const U) -> Self {
            Self(_mm512_maskz_loadu_epi64(mask, first.cast()))
        }
        write_masked<U>(mask: u8, first: *mut U, x: Self) {
            _mm512_mask_storeu_epi64(first.cast(), mask, x.0)
        }
        read_packed<U>(isa: Avx512, mask: u8, first: *const U) -> Self {
            Self(_mm512_maskz_expand_epi64(mask, Self::read_masked(isa, packed_mask::<Self>(isa, mask), first).0))
        }
        write_packed<U>(mask: u8, first: *mut U, x: Self) {
            let packed = Self(_mm512_mask_compress_epi64(x.0, mask, x.0));
            Self::write_masked(packed_mask::<Self>(x.isa(), mask), first, packed)
        }
        gather<U>(mask: u8, base: *const U, offsets: Self) -> Self {
            match U::BITS {
                64 => Self(_mm512_mask_i64gather_epi64::<8>(_mm512_setzero_si512(), mask, offsets.0, base.cast())),
                32 => {
                    let words = _mm512_mask_i64gather_epi32::<4>(_mm256_setzero_si256(), mask, offsets.0, base.cast());
                    Self(_mm512_cvtepu32_epi64(words))
                }
                _ => by_lane::gather(mask, base, offsets),
            }
        }
        scatter<U>(mask: u8, base: *mut U, offsets: Self, x: Self) {
            match U::BITS {
                64 => _mm512_mask_i64scatter_epi64::<8>(base.cast(), mask, offsets.0, x.0),
                32 => _mm512_mask_i64scatter_epi32::<4>(base.cast(), mask, offsets.0, _mm512_cvtepi64_epi32(x.0)),
                _ => by_lane::scatter(mask, base, offsets, x),
            }
        }
    }
}
