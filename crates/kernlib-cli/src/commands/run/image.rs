//! Images and samplers among the arguments.
//!
//! An image's array has its slices or layers first, then rows, columns and, unless there is only one, channels.

use super::argument::{Argument, Bound};
use anyhow::{Context, Result, bail, ensure};
use kernlib_ir::Primitive;
use kernlib_run::image::{Access, Addressing, Channel, Format, Image, Kind, Order, Sampler, Shape};
use kernlib_run::npy::{Array, Contents, numpy_name};
use kernlib_run::{Grid, Param};
use std::fs::File;
use std::path::Path;

/// What follows an image's files.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Details {
    pub size: Option<Vec<usize>>,
    pub format: Option<Format>,
}

/// The size that is written as `640x480`.
pub fn size_named(text: &str) -> Option<Vec<usize>> {
    text.split('x').map(|side| side.parse().ok()).collect::<Option<Vec<_>>>().filter(|sides| sides.len() > 1)
}

pub fn format_named(text: &str) -> Option<Format> {
    Format::all().find(|format| format.to_string() == text)
}

/// The sampler that `words` describe, with commas between them.
pub fn sampler_named(words: &str) -> Result<Sampler, &'static str> {
    let mut sampler = Sampler { is_normalised: false, addressing: Addressing::ClampToEdge, is_linear: false };
    for word in words.split(',') {
        match word {
            "nearest" | "linear" => sampler.is_linear = word == "linear",
            "normalised" | "normalized" => sampler.is_normalised = true,
            "none" => sampler.addressing = Addressing::None,
            "edge" => sampler.addressing = Addressing::ClampToEdge,
            "border" => sampler.addressing = Addressing::Clamp,
            "repeat" => sampler.addressing = Addressing::Repeat,
            "mirror" => sampler.addressing = Addressing::MirroredRepeat,
            _ => return Err("sampler: takes nearest or linear; edge, border, repeat, mirror or none; and normalised"),
        }
    }
    let repeats = matches!(sampler.addressing, Addressing::Repeat | Addressing::MirroredRepeat);
    if repeats && !sampler.is_normalised { Err("a sampler that repeats must be normalised") } else { Ok(sampler) }
}

/// `argument` as the `image` that `param` is. An empty one takes the format of an `earlier` one, and the size of the `grid`.
pub fn bind<'a>(
    argument: &'a Argument,
    (param, image): (&Param, Image),
    earlier: &[Shape],
    grid: &Grid,
) -> Result<(Bound<'a>, Shape)> {
    let (files, Details { size, format }) = match argument {
        Argument::Image(files, details) => (&**files, details.clone()),
        files => (files, Details::default()),
    };
    let Image { kind, access } = image;
    if let Some(format) = format.filter(|&format| !kind.takes(format)) {
        bail!(param.expected(format!("no image of {format}")));
    }
    let read = |path: &Path| read(path, kind, format).with_context(|| format!("cannot use {}", path.display()));
    match (files, access) {
        (Argument::In(path), Access::ReadOnly | Access::ReadWrite) if size.is_none() => {
            read(path).map(|(array, shape)| (Bound::In(Contents::Numbers(array)), shape))
        }
        (Argument::InOut(path, to), Access::WriteOnly | Access::ReadWrite) if size.is_none() => {
            read(path).map(|(array, shape)| (Bound::InOut(Contents::Numbers(array), to), shape))
        }
        (Argument::Out { path, count, ty: None }, Access::WriteOnly | Access::ReadWrite) => {
            let axes = kind.sides().count();
            let sides = size.or(count.map(|count| vec![count])).unwrap_or_else(|| grid.global()[..axes].to_vec());
            ensure!(sides.len() == axes, param.expected(format!("a size of {axes} numbers, not {}", sides.len())));
            let earlier = earlier.iter().map(|shape| shape.format).rfind(|&format| kind.takes(format));
            let format = format.or(earlier).unwrap_or(kind.usual_format());
            let (scalar, numbers) = numbers_of(format);
            let dimensions = sides.iter().rev().copied().chain((numbers > 1).then_some(numbers)).collect();
            Ok((Bound::Out(Contents::Numbers(Array::zeros(scalar, dimensions)?), path), shape(kind, format, sides)))
        }
        (_, Access::ReadOnly) => bail!(param.expected("an image: in:A.npy[:FORMAT]")),
        _ => bail!(param.expected("an image: out:B.npy[:SIZE][:FORMAT] or inout:A.npy:B.npy[:FORMAT]")),
    }
}

fn read(path: &Path, kind: Kind, given: Option<Format>) -> Result<(Array, Shape)> {
    let (array, axes) = (Array::read(File::open(path)?)?, kind.sides().count());
    ensure!(!array.bytes.is_empty(), "the array is empty");
    let numbers = match array.shape.split_at_checked(axes) {
        Some((_, [])) => 1,
        Some((_, &[numbers @ (1 | 2 | 4)])) => numbers,
        _ => bail!(
            "its shape is {:?}, and an {} takes {axes} sides and then 1, 2 or 4 channels",
            array.shape,
            kind.name()
        ),
    };
    let holds = format!("it holds {numbers} of {} for each pixel", numpy_name(array.scalar));
    let fits = |format: &Format| kind.takes(*format) && numbers_of(*format) == (array.scalar, numbers);
    let is_plain = |format: &Format| matches!(format.order, Order::R | Order::Rg | Order::Rgba | Order::Depth);
    let format = match (given, &Format::all().filter(fits).filter(is_plain).collect::<Vec<_>>()[..]) {
        (Some(format), _) if fits(&format) => format,
        (Some(format), _) => bail!("{holds}, which is not what {format} takes"),
        (None, &[only]) => only,
        (None, &[fractions, integers]) => {
            bail!("{holds}: add :{fractions} to read floats, or :{integers} for integers")
        }
        (None, _) => bail!("{holds}, and no {} does", kind.name()),
    };
    let sides = array.shape[..axes].iter().rev().copied().collect();
    Ok((array, shape(kind, format, sides)))
}

fn shape(kind: Kind, format: Format, sides: Vec<usize>) -> Shape {
    let mut size = [1; 3];
    kind.sides().zip(sides).for_each(|(side, length)| size[side] = length);
    Shape { format, size }
}

/// The type of the numbers in a pixel, and how many there are.
fn numbers_of(format: Format) -> (Primitive, usize) {
    let scalar = match (format.channel, format.channel.bits()) {
        (Channel::Half, _) => Primitive::Half,
        (Channel::Float, _) => Primitive::Float,
        (Channel::Snorm8 | Channel::Int8, _) => Primitive::Char,
        (Channel::Snorm16 | Channel::Int16, _) => Primitive::Short,
        (Channel::Int32, _) => Primitive::Int,
        (_, 8) => Primitive::UChar,
        (_, 16) => Primitive::UShort,
        _ => Primitive::UInt,
    };
    (scalar, format.size() * 8 / scalar.bits() as usize)
}
