//! Reading and writing an image's pixels. Nothing outside its size is ever touched.

use super::colour::{Colour, Words};
use super::sampler::{Between, Settings};
use super::{Addressing, Descriptor, Format, Kind};
use kernlib_ir::trace::{self, Bundle, Dyn, Kind as _, Val, if_else, when};
use kernlib_ir::{AddressSpace, Cast, Op, Type};
use std::mem::offset_of;

/// The address of a [`Descriptor`], in traced code.
#[derive(Clone, Copy)]
pub(super) struct Handle(pub Dyn);

impl Handle {
    fn field<T: trace::Kind>(self, offset: usize) -> Val<T> {
        // No kernel changes it, so it need be read only once.
        let descriptor = Dyn::apply(Op::Cast(Cast::AddressSpace), &[self.0], Type::pointer(AddressSpace::Constant));
        descriptor.offset(u8::TYPE, Dyn::constant(u64::TYPE, offset as u64)).load(T::TYPE, 1).typed()
    }

    /// The width, the height, or the number of slices or layers.
    pub fn size(self, side: usize) -> Val<i32> {
        self.field(offset_of!(Descriptor, size) + side * size_of::<u32>())
    }

    pub fn order(self) -> Val<u32> {
        self.field(offset_of!(Descriptor, format.order))
    }

    pub fn channel(self) -> Val<u32> {
        self.field(offset_of!(Descriptor, format.channel))
    }

    pub fn has(self, format: Format) -> Val<bool> {
        self.order().equals(format.order as i64) & self.channel().equals(format.channel as i64)
    }
}

/// An image whose format is known. A place in it has an index for each of its [sides](Kind::sides).
#[derive(Clone, Copy)]
pub(super) struct Pixels {
    pub handle: Handle,
    pub kind: Kind,
    pub format: Format,
}

impl Pixels {
    /// Outside the image it gives the border's colour, which in every format is that of a pixel of zeros.
    pub fn read(self, place: &[Val<i32>]) -> Colour {
        let zeros = || vec![Val::new(0); self.format.size().div_ceil(4)];
        self.format.unpack(&if_else(self.contains(place), || self.load(place), zeros))
    }

    /// Outside the image it does nothing.
    pub fn write(self, place: &[Val<i32>], colour: Colour) {
        when(self.contains(place), || {
            let words = self.format.pack(colour);
            let pixel = match self.format.size() {
                1 => words[0].cast::<u8>().erase(),
                2 => words[0].cast::<u16>().erase(),
                _ => Dyn::from_lanes(&words.flatten()),
            };
            self.address(place).store(pixel, 1);
        });
    }

    /// With integers, a sampler only says what lies outside.
    pub fn sample_at_integers(self, sampler: Settings, place: &[Val<i32>]) -> Colour {
        let clamped = |from: usize| -> Vec<Val<i32>> {
            let index = |(axis, (side, &index)): (usize, (usize, &Val<i32>))| match axis < from {
                true => index,
                false => index.clamp(0, self.handle.size(side) - 1),
            };
            self.kind.sides().zip(place).enumerate().map(index).collect()
        };
        sampler.if_addressing(
            &[Addressing::None, Addressing::Clamp],
            || self.read(&clamped(self.kind.dimensions())),
            || self.format.unpack(&self.load(&clamped(0))),
        )
    }

    pub fn sample(self, sampler: Settings, coordinates: &[Val<f32>]) -> Colour {
        let (along, across) = coordinates.split_at(self.kind.dimensions());
        let layer =
            self.kind.is_array().then(|| across[0].round_even().cast::<i32>().clamp(0, self.handle.size(2) - 1));
        let axis = |(side, &s)| (sampler.in_pixels(s, self.handle.size(side)), self.handle.size(side));
        let axes: Vec<(Val<f32>, Val<i32>)> = along.iter().enumerate().map(axis).collect();
        let read = |indices: Vec<Val<i32>>| {
            let place: Vec<Val<i32>> = indices.into_iter().chain(layer).collect();
            if sampler.stays_inside() { self.format.unpack(&self.load(&place)) } else { self.read(&place) }
        };
        let nearest = || read(axes.iter().map(|&(u, size)| sampler.nearest(u, size)).collect());
        if self.format.channel.is_integer() {
            return nearest();
        }
        let linear = || blend(&axes.iter().map(|&(u, size)| sampler.between(u, size)).collect::<Vec<_>>(), read);
        sampler.if_linear(linear, nearest)
    }

    fn contains(self, place: &[Val<i32>]) -> Val<bool> {
        let tests = self.kind.sides().zip(place).map(|(side, index)| index.bits().below(self.handle.size(side).bits()));
        tests.reduce(|a, b| a & b).expect("an image has a side")
    }

    /// The pixel at a `place` that is inside.
    fn load(self, place: &[Val<i32>]) -> Words {
        let address = self.address(place);
        match self.format.size() {
            1 => vec![address.load(u8::TYPE, 1).typed::<u8>().cast()],
            2 => vec![address.load(u16::TYPE, 1).typed::<u16>().cast()],
            size => {
                let words = address.load(Type::of(u32::PRIMITIVE.scalar(), size as u16 / 4), 1);
                words.lanes().into_iter().map(Dyn::typed).collect()
            }
        }
    }

    fn address(self, place: &[Val<i32>]) -> Dyn {
        let pitch = |side| match side {
            0 => Val::new(self.format.size() as i64),
            1 => self.handle.field(offset_of!(Descriptor, row_pitch)),
            _ => self.handle.field(offset_of!(Descriptor, slice_pitch)),
        };
        let steps: Vec<Val<u64>> =
            self.kind.sides().zip(place).map(|(side, index)| index.bits().cast::<u64>() * pitch(side)).collect();
        // Neighbouring work-items tend to share the row, so that is added first.
        let first = self.handle.field::<u64>(offset_of!(Descriptor, pixels)).erase();
        let first = Dyn::apply(Op::Cast(Cast::IntToPointer), &[first], Type::pointer(AddressSpace::Global));
        steps.iter().rfold(first, |place, step| place.offset(u8::TYPE, step.erase()))
    }
}

/// The sum of the pixels at the corners of a cell, each times its share along all `axes`.
fn blend(axes: &[Between], read: impl Fn(Vec<Val<i32>>) -> Colour) -> Colour {
    let corner = |number: usize| {
        let ends = || axes.iter().enumerate().map(|(index, axis)| (axis, number >> index & 1));
        let shares = ends().map(|(axis, end)| if end == 0 { 1.0 - axis.weight } else { axis.weight });
        let share = shares.reduce(|a, b| a * b).expect("an image has an axis");
        (share, read(ends().map(|(axis, end)| axis.indices[end]).collect()).map(Val::reinterpret::<f32>))
    };
    let (share, first) = corner(0);
    let add = |sum: [Val<f32>; 4], (share, pixel): (Val<f32>, [Val<f32>; 4])| {
        std::array::from_fn(|component| pixel[component].mad(share, sum[component]))
    };
    (1..1 << axes.len()).map(corner).fold(first.map(|component| component * share), add).map(Val::bits)
}
