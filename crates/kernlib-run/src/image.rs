//! Images and samplers as arguments.
//!
//! An image's argument is the array of its pixels, with a [`Shape`] beside it. A sampler's is the value of its
//! [bits](Sampler::bits).

pub use kernlib_kernel::image::{Access, Addressing, Channel, Format, Image, Kind, Order, Sampler};

use crate::{Arg, Result, Signature};
use kernlib_kernel::image::Descriptor;

/// What the bytes of an image stand for. There is no gap between its rows or slices.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Shape {
    /// That of each pixel.
    pub format: Format,
    /// The width, the height, and the number of slices or layers. What its kind lacks is 1.
    pub size: [usize; 3],
}

impl Shape {
    /// The bytes of such an image, if they can be counted.
    pub fn bytes(self) -> Option<usize> {
        self.size.iter().try_fold(self.format.size(), |bytes, &side| bytes.checked_mul(side))
    }

    /// For one that has been [checked](check), whose bytes start at `pixels`.
    pub(crate) fn descriptor(self, pixels: u64) -> Descriptor {
        let row_pitch = (self.size[0] * self.format.size()) as u64;
        let (slice_pitch, size) = (row_pitch * self.size[1] as u64, self.size.map(|side| side as u32));
        Descriptor { pixels, row_pitch, slice_pitch, size, format: self.format }
    }
}

pub(crate) fn formats(images: &[Shape]) -> Vec<Format> {
    images.iter().map(|image| image.format).collect()
}

/// Fails unless each image of `kernel` has one of these `shapes`, which suits its kind and its bytes.
pub(crate) fn check(kernel: &Signature, args: &[Arg], shapes: &[Shape]) -> Result<()> {
    kernel.check_formats(&formats(shapes))?;
    for ((index, image), shape) in kernel.images().zip(shapes) {
        let most = |side| if image.kind.sides().any(|own| own == side) { i32::MAX as usize } else { 1 };
        let bytes = args[index].array().ok_or_else(|| kernel.params[index].expected("an array of pixels"))?.len();
        let Shape { format, size } = shape;
        if !(0..3).all(|side| (1..=most(side)).contains(&size[side])) {
            return Err(kernel.params[index].expected(format!("no image of the size {size:?}")));
        }
        if shape.bytes() != Some(bytes) {
            return Err(kernel.params[index].expected(format!("{size:?} pixels of {format} here, not {bytes} bytes")));
        }
    }
    Ok(())
}
