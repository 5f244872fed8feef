//! The types of images in a kernel, and what stands behind one.

use super::{Channel, Format, Order};
use std::fmt;

/// What a kernel's image points to.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(C)]
pub struct Descriptor {
    /// The address of the first pixel, of any alignment.
    pub pixels: u64,
    /// The bytes from one row to the next.
    pub row_pitch: u64,
    /// The bytes from one slice to the next, or from one layer of an array.
    pub slice_pitch: u64,
    /// The width, the height, and the number of slices or layers: each from 1 to `i32::MAX`.
    pub size: [u32; 3],
    /// That of the pixels.
    pub format: Format,
}

/// The shape of an image.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Kind {
    /// `image1d_t`.
    Line,
    /// `image1d_buffer_t`.
    Buffer,
    /// `image1d_array_t`.
    LineArray,
    /// `image2d_t`.
    Plane,
    /// `image2d_array_t`.
    PlaneArray,
    /// `image2d_depth_t`.
    Depth,
    /// `image2d_array_depth_t`.
    DepthArray,
    /// `image3d_t`.
    Volume,
}

/// What a kernel may do with an image.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[allow(missing_docs, reason = "as in OpenCL C")]
pub enum Access {
    ReadOnly,
    WriteOnly,
    ReadWrite,
}

/// The type of an image in OpenCL C.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Image {
    /// Its shape.
    pub kind: Kind,
    /// Its qualifier.
    pub access: Access,
}

impl Descriptor {
    /// Its bytes, as they lie in this machine's memory.
    pub fn to_bytes(self) -> Vec<u8> {
        let Self { pixels, row_pitch, slice_pitch, size, format } = self;
        let words = size.into_iter().chain([format.order as u32, format.channel as u32]).flat_map(u32::to_ne_bytes);
        [pixels, row_pitch, slice_pitch].into_iter().flat_map(u64::to_ne_bytes).chain(words).collect()
    }
}

impl Kind {
    /// Each of them.
    pub const ALL: &[Self] = {
        use Kind::*;
        &[Line, Buffer, LineArray, Plane, PlaneArray, Depth, DepthArray, Volume]
    };

    /// Its name in OpenCL C.
    pub fn name(self) -> &'static str {
        match self {
            Self::Line => "image1d_t",
            Self::Buffer => "image1d_buffer_t",
            Self::LineArray => "image1d_array_t",
            Self::Plane => "image2d_t",
            Self::PlaneArray => "image2d_array_t",
            Self::Depth => "image2d_depth_t",
            Self::DepthArray => "image2d_array_depth_t",
            Self::Volume => "image3d_t",
        }
    }

    /// The axes along which it is sampled, of which an array's layers are none.
    pub fn dimensions(self) -> usize {
        match self {
            Self::Line | Self::Buffer | Self::LineArray => 1,
            Self::Volume => 3,
            _ => 2,
        }
    }

    /// Whether it has layers.
    pub fn is_array(self) -> bool {
        matches!(self, Self::LineArray | Self::PlaneArray | Self::DepthArray)
    }

    /// Whether a kernel sees one number in each pixel, and not four.
    pub fn is_depth(self) -> bool {
        matches!(self, Self::Depth | Self::DepthArray)
    }

    /// For each of its coordinates, the side in [`Descriptor::size`] that it runs along.
    pub fn sides(self) -> impl Iterator<Item = usize> + Clone {
        (0..self.dimensions()).chain(self.is_array().then_some(2))
    }

    /// The format of floats that has all that a kernel sees of its pixels.
    pub fn usual_format(self) -> Format {
        Format { order: if self.is_depth() { Order::Depth } else { Order::Rgba }, channel: Channel::Float }
    }

    /// Whether its pixels can have `format`.
    pub fn takes(self, format: Format) -> bool {
        format.exists() && self.is_depth() == (format.order == Order::Depth)
    }
}

impl Access {
    /// Each of them.
    pub const ALL: [Self; 3] = [Self::ReadOnly, Self::WriteOnly, Self::ReadWrite];

    /// Its name in OpenCL C.
    pub fn name(self) -> &'static str {
        ["read_only", "write_only", "read_write"][self as usize]
    }
}

impl Image {
    /// Each of them.
    pub fn all() -> impl Iterator<Item = Self> {
        Kind::ALL.iter().flat_map(|&kind| Access::ALL.map(|access| Self { kind, access }))
    }
}

/// As OpenCL C writes it, where `read_only` goes without saying.
impl fmt::Display for Image {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.access {
            Access::ReadOnly => f.write_str(self.kind.name()),
            access => write!(f, "{} {}", access.name(), self.kind.name()),
        }
    }
}
