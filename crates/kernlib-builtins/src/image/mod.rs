//! Images and samplers, in software.
//!
//! A kernel's image is the address of a [`Descriptor`], and its sampler is the [bits](Sampler::bits) of one. A builtin is
//! traced for the formats that its image can have, so no library's file holds these, and the catalogue does not list them.

mod colour;
mod format;
mod overloads;
mod pixels;
mod sampler;
mod types;

pub use format::{Channel, Format, Order};
pub use overloads::{Overload, overloads};
pub use sampler::{Addressing, Sampler};
pub use types::{Access, Descriptor, Image, Kind};
