//! The functions that take an image.

use super::colour::Colour;
use super::pixels::{Handle, Pixels};
use super::sampler::Settings;
use super::{Access, Format, Image, Kind};
use kernlib_ir::trace::{self, Bundle, Dyn, Val, f16, if_else};
use kernlib_ir::{Primitive, Type};
use std::array;

/// A scalar or vector type.
type Lanes = (Primitive, u16);

/// The endings of `read_image` and `write_image`, and the types that they stand for.
const ENDINGS: [(&str, Primitive); 4] =
    [("f", Primitive::Float), ("h", Primitive::Half), ("i", Primitive::Int), ("ui", Primitive::UInt)];

/// One function that a kernel can call with an image.
#[derive(Clone, Debug)]
pub struct Overload {
    /// The name in OpenCL C.
    pub name: String,
    /// The type of its first parameter.
    pub image: Image,
    /// Whether a sampler comes next.
    pub has_sampler: bool,
    /// The type of each lane, and the lanes, of the other parameters.
    pub params: Vec<Lanes>,
    /// Those of its result, if it has one.
    pub result: Option<Lanes>,
    task: Task,
}

#[derive(Clone, Copy, Debug)]
enum Task {
    Read(Primitive),
    Write(Primitive),
    /// The size along one side.
    Size(usize),
    /// Those along all axes.
    Sizes,
    Order,
    Channel,
}

/// Those that take an `image`, on a 64-bit machine.
pub fn overloads(image: Image) -> Vec<Overload> {
    let Image { kind, access } = image;
    let new = |name: &str, task, params: &[Lanes], result| Overload {
        name: name.to_owned(),
        image,
        has_sampler: false,
        params: params.to_vec(),
        result,
        task,
    };
    let query = |name, task, result| new(name, task, &[], Some(result));
    let (int, dimensions) = ((Primitive::Int, 1), kind.dimensions());
    let mut all = vec![
        query("get_image_channel_order", Task::Order, int),
        query("get_image_channel_data_type", Task::Channel, int),
    ];
    let sides = ["get_image_width", "get_image_height", "get_image_depth"].into_iter().zip(0..dimensions);
    all.extend(sides.map(|(name, side)| query(name, Task::Size(side), int)));
    all.extend(kind.is_array().then(|| query("get_image_array_size", Task::Size(2), (Primitive::ULong, 1))));
    let all_sizes = (Primitive::Int, dimensions.next_power_of_two() as u16);
    all.extend((dimensions > 1).then(|| query("get_image_dim", Task::Sizes, all_sizes)));

    let coordinates = |element| (element, kind.sides().count().next_power_of_two() as u16);
    for &(ending, element) in if kind.is_depth() { &ENDINGS[..1] } else { &ENDINGS } {
        let (place, texel) = (coordinates(Primitive::Int), (element, if kind.is_depth() { 1 } else { 4 }));
        let read = |place| new(&format!("read_image{ending}"), Task::Read(element), &[place], Some(texel));
        if access != Access::WriteOnly {
            all.push(read(place));
        }
        if access != Access::ReadOnly {
            all.push(new(&format!("write_image{ending}"), Task::Write(element), &[place, texel], None));
        } else if kind != Kind::Buffer {
            all.extend([place, coordinates(Primitive::Float)].map(|it| Overload { has_sampler: true, ..read(it) }));
        }
    }
    all
}

impl Overload {
    /// Records it inside the function that is being traced, for an image that has one of these `formats`.
    ///
    /// A sampler is 32 bits here. OpenCL does not say what comes of taking floats for integers, or integers for floats:
    /// such a read gives zeros, and such a write does nothing.
    pub fn record(&self, args: &[Dyn], formats: &[Format]) -> Option<Dyn> {
        let (handle, kind) = (Handle(args[0]), self.image.kind);
        let pixels = |format| Pixels { handle, kind, format };
        let lanes = self.result.map_or(0, |(_, lanes)| lanes.into());
        Some(match self.task {
            Task::Read(element) => {
                let zeros = || [Val::new(0); 4];
                let colour = by_format(handle, formats, &|format| match suits(format, element) {
                    true => self.read(pixels(format), args),
                    false => zeros(),
                });
                Dyn::from_lanes(&colour.unwrap_or_else(zeros).map(|bits| as_lane(bits, element))[..lanes])
            }
            Task::Write(element) => {
                let (place, texel) = (typed_lanes(args[1]), args[2].lanes());
                let colour = array::from_fn(|component| bits_of(texel[component % texel.len()], element));
                let write = |format| suits(format, element).then(|| pixels(format).write(&place, colour));
                by_format(handle, formats, &|format| write(format).unwrap_or(()));
                return None;
            }
            Task::Size(2) if kind.is_array() => handle.size(2).cast::<u64>().erase(),
            Task::Size(side) => handle.size(side).erase(),
            Task::Sizes => {
                let size = |side| if side < kind.dimensions() { handle.size(side) } else { Val::new(0) }.erase();
                Dyn::from_lanes(&(0..lanes).map(size).collect::<Vec<_>>())
            }
            Task::Order => handle.order().erase(),
            Task::Channel => handle.channel().erase(),
        })
    }

    fn read(&self, pixels: Pixels, args: &[Dyn]) -> Colour {
        match (self.has_sampler, self.params[0].0) {
            (false, _) => pixels.read(&typed_lanes(args[1])),
            (true, Primitive::Int) => pixels.sample_at_integers(Settings(args[1].typed()), &typed_lanes(args[2])),
            (true, _) => pixels.sample(Settings(args[1].typed()), &typed_lanes(args[2])),
        }
    }
}

/// Runs `action` for the one of `formats` that the image has.
fn by_format<B: Bundle>(handle: Handle, formats: &[Format], action: &dyn Fn(Format) -> B) -> Option<B> {
    let (&first, others) = formats.split_first()?;
    let other = || by_format(handle, others, action).expect("there are others");
    Some(if others.is_empty() { action(first) } else { if_else(handle.has(first), || action(first), other) })
}

fn suits(format: Format, element: Primitive) -> bool {
    format.channel.is_integer() == element.format().is_none()
}

fn typed_lanes<T: trace::Kind>(vector: Dyn) -> Vec<Val<T>> {
    vector.lanes().into_iter().map(Dyn::typed).collect()
}

/// A component of a [`Colour`] as an `element`.
fn as_lane(bits: Val<u32>, element: Primitive) -> Dyn {
    match element {
        Primitive::Half => bits.reinterpret::<f32>().cast::<f16>().erase(),
        _ => bits.erase().reinterpret(element.scalar().into()),
    }
}

fn bits_of(lane: Dyn, element: Primitive) -> Val<u32> {
    match element {
        Primitive::Half => lane.typed::<f16>().cast::<f32>().bits(),
        _ => lane.reinterpret(Type::int(32)).typed(),
    }
}
