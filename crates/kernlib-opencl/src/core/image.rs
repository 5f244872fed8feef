//! How an image's pixels lie in its memory.

use super::bytes::Rows;
use super::device::{IMAGE_BUFFER, IMAGE_DEPTH, IMAGE_SIDE};
use crate::{Result, ensure};
use kernlib_kernel::image::{Descriptor, Format, Kind, Order};
use opencl_sys::*;

/// OpenCL's number for each kind. That of depth images is told by their format.
const KINDS: [(cl_mem_object_type, Kind); 8] = [
    (CL_MEM_OBJECT_IMAGE1D, Kind::Line),
    (CL_MEM_OBJECT_IMAGE1D_BUFFER, Kind::Buffer),
    (CL_MEM_OBJECT_IMAGE1D_ARRAY, Kind::LineArray),
    (CL_MEM_OBJECT_IMAGE2D, Kind::Plane),
    (CL_MEM_OBJECT_IMAGE2D, Kind::Depth),
    (CL_MEM_OBJECT_IMAGE2D_ARRAY, Kind::PlaneArray),
    (CL_MEM_OBJECT_IMAGE2D_ARRAY, Kind::DepthArray),
    (CL_MEM_OBJECT_IMAGE3D, Kind::Volume),
];

pub struct Image {
    pub kind: Kind,
    /// A kernel gets its address.
    pub descriptor: Descriptor,
}

/// The kinds that OpenCL gives this `number`.
pub fn kinds(number: cl_mem_object_type) -> impl Iterator<Item = Kind> + Clone {
    KINDS.into_iter().filter(move |it| it.0 == number).map(|it| it.1)
}

impl Image {
    /// One of `size` pixels, whose address is yet to be set. A pitch of zero leaves no gaps.
    pub fn new(kind: Kind, format: Format, size: [usize; 3], pitches: [usize; 2]) -> Result<Self> {
        let limits = match kind {
            Kind::Buffer => [IMAGE_BUFFER, 1, 1],
            Kind::Volume => [IMAGE_DEPTH; 3],
            _ => [IMAGE_SIDE, IMAGE_SIDE, IMAGE_DEPTH],
        };
        ensure((0..3).all(|side| (1..=limits[side]).contains(&size[side])), CL_INVALID_IMAGE_SIZE)?;
        let rows = Rows::new([0; 3], [size[0] * format.size(), size[1], size[2]], pitches);
        let [row, slice] = rows.or(Err(CL_INVALID_IMAGE_DESCRIPTOR))?.pitches;
        ensure(row.is_multiple_of(format.size()) && slice.checked_mul(size[2]).is_some(), CL_INVALID_IMAGE_DESCRIPTOR)?;
        let (row_pitch, slice_pitch, size) = (row as u64, slice as u64, size.map(|side| side as u32));
        Ok(Self { kind, descriptor: Descriptor { pixels: 0, row_pitch, slice_pitch, size, format } })
    }

    /// OpenCL's number for its kind.
    pub fn number(&self) -> cl_mem_object_type {
        KINDS.iter().find(|it| it.1 == self.kind).map_or(0, |it| it.0)
    }

    pub fn format(&self) -> Format {
        self.descriptor.format
    }

    pub fn bytes(&self) -> usize {
        self.descriptor.slice_pitch as usize * self.descriptor.size[2] as usize
    }

    /// The bytes up to the end of its last pixel.
    pub fn end(&self) -> usize {
        let Descriptor { row_pitch, slice_pitch, size, format, .. } = self.descriptor;
        let [width, height, depth] = size.map(u64::from);
        (slice_pitch * (depth - 1) + row_pitch * (height - 1) + width * format.size() as u64) as usize
    }

    /// Its length along `side`, or zero if it has none.
    pub fn side(&self, side: usize) -> usize {
        if self.kind.sides().any(|own| own == side) { self.descriptor.size[side] as usize } else { 0 }
    }

    /// As OpenCL reports them: without slices, the second is zero.
    pub fn pitches(&self) -> [usize; 2] {
        [self.descriptor.row_pitch as usize, if self.side(2) > 0 { self.descriptor.slice_pitch as usize } else { 0 }]
    }

    /// Whether `other` can show the same pixels, with or without sRGB's curve.
    pub fn can_be_seen_as(&self, other: &Self) -> bool {
        let plain = |image: &Self| {
            let order = match image.format().order {
                Order::Srgba => Order::Rgba,
                Order::Sbgra => Order::Bgra,
                Order::Depth => Order::R,
                order => order,
            };
            (image.number(), Descriptor { pixels: 0, format: Format { order, ..image.format() }, ..image.descriptor })
        };
        plain(self) == plain(other)
    }

    /// The pixels of `region` at `origin`, both in its own coordinates.
    pub fn rows(&self, origin: [usize; 3], region: [usize; 3]) -> Result<Rows> {
        let (mut start, mut size) = ([0; 3], [1; 3]);
        for (coordinate, side) in self.kind.sides().enumerate() {
            (start[side], size[side]) = (origin[coordinate], region[coordinate]);
            ensure(start[side].checked_add(size[side]).is_some_and(|end| end <= self.side(side)), CL_INVALID_VALUE)?;
        }
        ensure(
            (self.kind.sides().count()..3).all(|unused| (origin[unused], region[unused]) == (0, 1)),
            CL_INVALID_VALUE,
        )?;
        start[0] *= self.format().size();
        size[0] *= self.format().size();
        let Descriptor { row_pitch, slice_pitch, .. } = self.descriptor;
        // OpenCL counts the layers of a line along y, so they are rows when it copies to another kind.
        match self.kind {
            Kind::LineArray => Rows::new([start[0], start[2], 0], [size[0], size[2], 1], [slice_pitch as usize, 0]),
            _ => Rows::new(start, size, [row_pitch as usize, slice_pitch as usize]),
        }
    }

    /// As many `rows` in the host's memory, where they have these pitches.
    pub fn host_rows(&self, rows: Rows, [row, slice]: [usize; 2]) -> Result<Rows> {
        ensure(slice == 0 || self.side(2) > 0, CL_INVALID_VALUE)?;
        rows.moved(0, if self.kind == Kind::LineArray && slice != 0 { [slice, 0] } else { [row, slice] })
    }
}
