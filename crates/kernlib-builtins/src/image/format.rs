//! How a pixel lies in memory.

use std::fmt;

/// Which channels a pixel has, in the order of their addresses. The numbers are OpenCL's.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[repr(u32)]
#[non_exhaustive]
#[allow(missing_docs, reason = "as in OpenCL")]
pub enum Order {
    R = 0x10b0,
    A = 0x10b1,
    Rg = 0x10b2,
    Ra = 0x10b3,
    Rgb = 0x10b4,
    Rgba = 0x10b5,
    Bgra = 0x10b6,
    Argb = 0x10b7,
    Intensity = 0x10b8,
    Luminance = 0x10b9,
    Depth = 0x10bd,
    Srgba = 0x10c1,
    Sbgra = 0x10c2,
    Abgr = 0x10c3,
}

/// The type of a pixel's channels. The numbers are OpenCL's.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[repr(u32)]
#[non_exhaustive]
#[allow(missing_docs, reason = "as in OpenCL")]
pub enum Channel {
    Snorm8 = 0x10d0,
    Snorm16 = 0x10d1,
    Unorm8 = 0x10d2,
    Unorm16 = 0x10d3,
    Unorm565 = 0x10d4,
    Unorm555 = 0x10d5,
    Unorm101010 = 0x10d6,
    Int8 = 0x10d7,
    Int16 = 0x10d8,
    Int32 = 0x10d9,
    Uint8 = 0x10da,
    Uint16 = 0x10db,
    Uint32 = 0x10dc,
    Half = 0x10dd,
    Float = 0x10de,
}

/// What the bits of a channel stand for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Coding {
    /// A fraction from 0 to 1.
    Unorm,
    /// A fraction from -1 to 1.
    Snorm,
    Signed,
    Unsigned,
    Float,
}

/// The bits of one channel, counted from the lowest of the pixel's first byte.
#[derive(Clone, Copy, Debug)]
pub(super) struct Field {
    pub start: u32,
    pub bits: u32,
}

/// OpenCL's `cl_image_format`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[repr(C)]
pub struct Format {
    /// Its channels.
    pub order: Order,
    /// Their type.
    pub channel: Channel,
}

impl Order {
    /// Each of them.
    pub const ALL: &[Self] = {
        use Order::*;
        &[R, Rg, Rgba, Bgra, Argb, Abgr, A, Ra, Rgb, Intensity, Luminance, Depth, Srgba, Sbgra]
    };

    /// For each channel, which of red, green, blue and alpha is written to it.
    pub(super) fn components(self) -> &'static [usize] {
        match self {
            Self::R | Self::Intensity | Self::Luminance | Self::Depth => &[0],
            Self::A => &[3],
            Self::Rg => &[0, 1],
            Self::Ra => &[0, 3],
            Self::Rgb => &[0, 1, 2],
            Self::Rgba | Self::Srgba => &[0, 1, 2, 3],
            Self::Bgra | Self::Sbgra => &[2, 1, 0, 3],
            Self::Argb => &[3, 0, 1, 2],
            Self::Abgr => &[3, 2, 1, 0],
        }
    }

    /// The channel from which red, green, blue or alpha is read.
    pub(super) fn source_of(self, component: usize) -> Option<usize> {
        match (self, component) {
            (Self::Intensity, _) | (Self::Luminance, 0..3) => Some(0),
            _ => self.components().iter().position(|&stored| stored == component),
        }
    }

    /// Whether that component is stored on sRGB's curve.
    pub(super) fn is_curved(self, component: usize) -> bool {
        matches!(self, Self::Srgba | Self::Sbgra) && component < 3
    }
}

impl Channel {
    /// Each of them.
    pub const ALL: &[Self] = {
        use Channel::*;
        &[
            Unorm8,
            Unorm16,
            Snorm8,
            Snorm16,
            Int8,
            Int16,
            Int32,
            Uint8,
            Uint16,
            Uint32,
            Half,
            Float,
            Unorm565,
            Unorm555,
            Unorm101010,
        ]
    };

    /// The bits of each number in memory: a channel, or all three where they are packed.
    pub fn bits(self) -> u32 {
        match self {
            Self::Snorm8 | Self::Unorm8 | Self::Int8 | Self::Uint8 => 8,
            Self::Int32 | Self::Uint32 | Self::Float | Self::Unorm101010 => 32,
            _ => 16,
        }
    }

    pub(super) fn coding(self) -> Coding {
        match self {
            Self::Snorm8 | Self::Snorm16 => Coding::Snorm,
            Self::Int8 | Self::Int16 | Self::Int32 => Coding::Signed,
            Self::Uint8 | Self::Uint16 | Self::Uint32 => Coding::Unsigned,
            Self::Half | Self::Float => Coding::Float,
            _ => Coding::Unorm,
        }
    }

    /// Whether kernels see integers in it, and not floats.
    pub fn is_integer(self) -> bool {
        matches!(self.coding(), Coding::Signed | Coding::Unsigned)
    }

    /// The widths of red, green and blue, if they share one number. Blue has its lowest bits.
    fn packing(self) -> Option<[u32; 3]> {
        match self {
            Self::Unorm565 => Some([5, 6, 5]),
            Self::Unorm555 => Some([5; 3]),
            Self::Unorm101010 => Some([10; 3]),
            _ => None,
        }
    }
}

impl Format {
    /// Every format that the builtins take.
    pub fn all() -> impl Iterator<Item = Self> + Clone {
        let pairs =
            Order::ALL.iter().flat_map(|&order| Channel::ALL.iter().map(move |&channel| Self { order, channel }));
        pairs.filter(|format| format.exists())
    }

    /// The one with these numbers of OpenCL's.
    pub fn of(order: u32, channel: u32) -> Option<Self> {
        Self::all().find(|format| format.order as u32 == order && format.channel as u32 == channel)
    }

    /// Whether OpenCL allows this order with this type.
    pub fn exists(self) -> bool {
        let is_packed = self.channel.packing().is_some();
        match self.order {
            Order::Rgb => is_packed,
            _ if is_packed => false,
            Order::Bgra | Order::Argb | Order::Abgr => self.channel.bits() == 8,
            Order::Intensity | Order::Luminance => !self.channel.is_integer(),
            Order::Depth => matches!(self.channel, Channel::Unorm16 | Channel::Float),
            Order::Srgba | Order::Sbgra => self.channel == Channel::Unorm8,
            _ => true,
        }
    }

    /// The bytes of a pixel.
    pub fn size(self) -> usize {
        let numbers = if self.channel.packing().is_some() { 1 } else { self.order.components().len() };
        numbers * self.channel.bits() as usize / 8
    }

    pub(super) fn field(self, channel: usize) -> Field {
        match self.channel.packing() {
            Some(widths) => Field { start: widths[channel + 1..].iter().sum(), bits: widths[channel] },
            None => Field { start: channel as u32 * self.channel.bits(), bits: self.channel.bits() },
        }
    }
}

/// `rgba-unorm8`, `r-float`.
impl fmt::Display for Format {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&format!("{:?}-{:?}", self.order, self.channel).to_lowercase())
    }
}
