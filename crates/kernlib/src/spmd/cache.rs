//! Prefetching, and loads and stores that go past the caches. These change only a program's speed. Where the processor
//! has no such instruction, a prefetch does nothing and a load or store is an ordinary one.

use crate::element::RegisterOf;
use crate::register::Moves;
use crate::{Element, Integer, Isa, Mask, Vector};
use core::marker::PhantomData;
use core::{mem, ptr};

const LINE_BYTES: usize = 64;

/// Where a prefetch brings its data, and for what.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Hint {
    /// To every cache.
    L1,
    /// To the second level and beyond.
    L2,
    /// To the third level.
    L3,
    /// For a single read, disturbing the caches as little as it can.
    Once,
    /// For a write.
    Write,
}

/// Starts to fetch each cache line of `data`.
#[inline]
pub fn prefetch<T: ?Sized>(data: &T, hint: Hint) {
    let first = ptr::from_ref(data).cast::<u8>();
    let lead = first.addr() % LINE_BYTES;
    for offset in (0..lead + size_of_val(data)).step_by(LINE_BYTES) {
        prefetch_line(first.wrapping_sub(lead).wrapping_add(offset), hint);
    }
}

/// Starts to fetch the elements of `slice` at the active lanes' `indices`. Those out of bounds are passed over.
#[inline(always)]
pub fn prefetch_at<T, I: Integer, S: Isa>(slice: &[T], indices: Vector<I, S>, active: Mask<S>, hint: Hint) {
    let indices = indices.cast::<u64>();
    for element in active.active_lanes().filter_map(|lane| slice.get(indices.lane(lane) as usize)) {
        prefetch(element, hint);
    }
}

#[inline(always)]
#[allow(unused_variables, unused_macros, reason = "other architectures do nothing")]
fn prefetch_line(address: *const u8, hint: Hint) {
    macro_rules! by_hint {
        ($($hint:ident $instruction:literal)+) => {
            // SAFETY: a prefetch has no effect that a program can see, whatever its address.
            unsafe {
                match hint {
                    $(Hint::$hint => core::arch::asm!($instruction, in(reg) address, options(readonly, nostack, preserves_flags)),)+
                }
            }
        };
    }
    #[cfg(target_arch = "x86_64")]
    by_hint! {
        L1 "prefetcht0 [{}]" L2 "prefetcht1 [{}]" L3 "prefetcht2 [{}]" Once "prefetchnta [{}]" Write "prefetchw [{}]"
    }
    #[cfg(target_arch = "aarch64")]
    by_hint! {
        L1 "prfm pldl1keep, [{}]" L2 "prfm pldl2keep, [{}]" L3 "prfm pldl3keep, [{}]"
        Once "prfm pldl1strm, [{}]" Write "prfm pstl1keep, [{}]"
    }
}

/// Reads a number that will not be needed again soon.
#[inline]
pub fn load_streaming<T: Element>(value: &T) -> T {
    prefetch(value, Hint::Once);
    *value
}

/// `first` as the place of a whole register, if it is aligned for one and the elements are as wide as the lanes.
#[inline(always)]
fn as_register<T: Element, S: Isa>(first: *const T) -> Option<*mut RegisterOf<T, S>> {
    let place = first.cast::<RegisterOf<T, S>>().cast_mut();
    (T::FILLS_LANE && place.is_aligned()).then_some(place)
}

impl<T: Element, S: Isa> Vector<T, S> {
    /// [`load`](Self::load), of elements that will not be needed again soon.
    ///
    /// # Panics
    /// If `slice` is shorter than [`LANES`](Isa::LANES).
    #[inline(always)]
    #[track_caller]
    pub fn load_streaming(isa: S, slice: &[T]) -> Self {
        let slice = &slice[..S::LANES];
        if let Some(place) = as_register::<T, S>(slice.as_ptr()) {
            // SAFETY: the slice is an aligned register's worth.
            return Self { isa, register: unsafe { Moves::read_streaming(isa.base(), place) } };
        }
        prefetch(slice, Hint::Once);
        Self::load(isa, slice)
    }
}

/// Lets `fill` write `slice` from its start without bringing it into the caches, which is quicker for a large output.
///
/// Such stores are unordered until a fence, so the slice is out of reach until this returns.
///
/// ```
/// use kernlib::{InstructionSet, Isa, cache, foreach};
///
/// kernlib::simd! {
///     dispatch fn count_up<S: Isa>(isa: S, out: &mut [u32]) {
///         let spans = foreach(isa, 0..out.len());
///         cache::stream(out, |out| {
///             for span in spans {
///                 out.push_vector(span.indices::<u32>(), span.range().len());
///             }
///         });
///     }
/// }
///
/// let mut out = [0; 3];
/// count_up(InstructionSet::best(), &mut out);
/// assert_eq!(out, [0, 1, 2]);
/// ```
#[inline(always)]
pub fn stream<T: Element, R>(slice: &mut [T], fill: impl FnOnce(&mut Stream<'_, T>) -> R) -> R {
    fill(&mut Stream { rest: slice, stays_on_this_thread: PhantomData })
}

/// What is left to write of the slice of [`stream`].
#[derive(Debug)]
pub struct Stream<'a, T: Element> {
    rest: &'a mut [T],
    stays_on_this_thread: PhantomData<*mut T>,
}

impl<T: Element> Stream<'_, T> {
    /// Writes the next element.
    ///
    /// # Panics
    /// If the slice is full.
    #[inline]
    #[track_caller]
    pub fn push(&mut self, value: T) {
        let place = self.advance(1);
        // SAFETY: the element is this stream's, which is done with it, and fences when it is dropped.
        unsafe {
            match size_of::<T>() {
                #[cfg(target_arch = "x86_64")]
                4 => core::arch::x86_64::_mm_stream_si32(place.cast(), value.to_lane().into() as i32),
                #[cfg(target_arch = "x86_64")]
                8 => core::arch::x86_64::_mm_stream_si64(place.cast(), value.to_lane().into() as i64),
                _ => place.write(value),
            }
        }
    }

    /// Writes the first `count` lanes as the next elements. It is quickest for all lanes, in a slice aligned to 64 bytes.
    ///
    /// # Panics
    /// If there are fewer lanes, or the slice has no room for them.
    #[inline(always)]
    #[track_caller]
    pub fn push_vector<S: Isa>(&mut self, vector: Vector<T, S>, count: usize) {
        assert!(count <= S::LANES, "a vector has fewer lanes than that");
        if count == S::LANES && as_register::<T, S>(self.rest.as_ptr()).is_some() {
            // SAFETY: as in `push`, and the elements are an aligned register's worth.
            unsafe { Moves::write_streaming(self.advance(count).cast(), vector.register) }
        } else {
            vector.lanes().take(count).for_each(|value| self.push(value));
        }
    }

    #[inline]
    #[track_caller]
    fn advance(&mut self, count: usize) -> *mut T {
        assert!(count <= self.rest.len(), "the stream's slice is full");
        let (next, rest) = mem::take(&mut self.rest).split_at_mut(count);
        self.rest = rest;
        next.as_mut_ptr()
    }
}

impl<T: Element> Drop for Stream<'_, T> {
    #[inline]
    fn drop(&mut self) {
        #[cfg(target_arch = "x86_64")]
        // SAFETY: every x86-64 processor has SSE.
        unsafe {
            core::arch::x86_64::_mm_sfence();
        }
    }
}
