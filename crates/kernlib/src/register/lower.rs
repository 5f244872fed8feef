//! Half as many 32-bit lanes as a register has, so that as many 64-bit lanes take one register and not a [`Pair`].

use super::{Moves, Pair, Register};
use crate::Element;
use crate::element::Lane;

/// The lower half of a register or mask. The upper half holds the same again, so that it takes no path and raises no
/// exception of its own.
#[derive(Clone, Copy)]
#[repr(transparent)]
pub struct Lower<R>(pub R);

/// What stands for a `Whole` whose halves are alike.
pub trait Half<Whole> {
    fn of(whole: Whole) -> Self;
    fn whole(self) -> Whole;
}

impl<R> Half<R> for Lower<R> {
    #[inline(always)]
    fn of(whole: R) -> Self {
        Self(whole)
    }

    #[inline(always)]
    fn whole(self) -> R {
        self.0
    }
}

impl<W: Copy> Half<Pair<W>> for W {
    #[inline(always)]
    fn of(whole: Pair<W>) -> Self {
        whole.0
    }

    #[inline(always)]
    fn whole(self) -> Pair<W> {
        Pair(self, self)
    }
}

impl<R: Moves> Moves for Lower<R> {
    #[inline(always)]
    unsafe fn read<U: Element>(isa: R::Isa, first: *const U) -> Self {
        // SAFETY: the caller vouches for an element in each lane.
        Self::from_fn(isa, |lane| Lane::truncated(unsafe { first.add(lane).read_unaligned() }.to_lane().into()))
    }

    #[inline(always)]
    unsafe fn write<U: Element>(first: *mut U, x: Self) {
        for (lane, &bits) in x.lanes().iter().enumerate() {
            // SAFETY: the caller vouches for an element in each lane.
            unsafe { first.add(lane).write_unaligned(U::from_lane(Lane::truncated(bits.into()))) };
        }
    }
}
