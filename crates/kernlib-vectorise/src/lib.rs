//! Turns the IR of one work-item into that of a work-group, with work-items in the lanes of vectors.
//!
//! `prepare` leaves only what means the same on a CPU. The kernel then gets a `form` for each number of lanes that is
//! worth a look. That of least `cost` goes through `widen`, or stays `serial`. `group` adds the loops over the
//! work-items, and `split` cuts up what is long. These are pure passes: they touch no file and start no process.

mod access;
mod analysis;
mod arena;
mod calls;
mod cost;
mod form;
mod gangs;
mod graph;
mod group;
mod output;
mod prepare;
mod private;
mod scalarise;
mod schedule;
mod serial;
mod shape;
mod split;
mod tidy;
mod widen;

pub use arena::{ARENA_ALIGN, MAX_ARENA};
pub use calls::worth_calling;
pub use gangs::{Grouping, MAX_GROUP, Vectors};
pub use group::{Entry, GRID_FACTS};

use form::Form;
use gangs::{Gangs, Room};
use group::Grouped;
use kernlib_ir::builder::I64;
use kernlib_ir::{Attribute, Body, Builder, Format, Function, FunctionId, Module, Profile, Scalar};
use output::Output;

/// The symbol of the [`Entry`] in a [`Vectorised`] module.
pub const ENTRY: &str = "kernlib_entry";

/// Something in a kernel that the vectoriser has no form for.
#[derive(Debug, thiserror::Error)]
#[error("the CPU cannot run {0}")]
pub struct Unsupported(pub String);

impl Unsupported {
    /// Past [`MAX_ARENA`] or [`ARENA_ALIGN`].
    pub fn too_much_memory() -> Self {
        Self("variables of over 1 GiB in a group, or aligned to over 4 KiB".into())
    }
}

type Result<T> = std::result::Result<T, Unsupported>;

/// A kernel with all that it calls.
#[derive(Clone, Copy)]
pub struct Kernel<'a> {
    /// The types and variables that it refers to, and its callees.
    pub module: &'a Module,
    /// It calls nothing but those.
    pub function: &'a Function,
    /// Those that are [worth calling](worth_calling), in that order.
    pub callees: &'a [FunctionId],
    /// The arithmetic that its builtins were traced for.
    pub profile: Profile,
}

/// The code of a kernel for one [`Grouping`].
pub struct Vectorised {
    /// It defines [`ENTRY`], and no other symbol.
    pub module: Module,
    /// The bytes of local memory that each running group needs.
    pub arena_size: u64,
    /// Those of its context: so many, and so many more for each gang.
    pub context_size: [u64; 2],
    /// The work-items in a gang. With several, the code needs no more optimising than LLVM's back end does.
    pub lanes: u16,
    /// Whether it goes through memory once and in order, so that long rows suit it better than tiles.
    pub streams: bool,
    /// Why the kernel cannot have more than one lane, if it cannot.
    pub obstacle: Option<&'static str>,
}

/// Vectorises `kernel` for a machine with these `vectors`.
pub fn vectorise(kernel: Kernel, grouping: Grouping, vectors: Vectors) -> Result<Vectorised> {
    let room = Room::of(kernel.function, grouping, vectors.register);
    let alone = Gangs { grouping, lanes: 1, register: vectors.register, profile: kernel.profile };
    let form = match (&room, vectors.wanted) {
        (Room::One(_), _) => Form::new(kernel, alone)?,
        (&Room::Exactly(lanes), _) => Form::new(kernel, Gangs { lanes, ..alone })?,
        (&Room::UpTo(most), Some(wanted)) => Form::new(kernel, Gangs { lanes: wanted.min(most), ..alone })?,
        (&Room::UpTo(most), None) => Form::quickest(kernel, alone, most)?,
    };
    let (gangs, arena_size, mut output) = (form.gangs, form.arena_size, Output::new(kernel.module));
    kernel.callees.iter().try_for_each(|&id| form::add_callee(&mut output, kernel.module, id, gangs))?;
    let (gang, streams) = form.finish(&mut output)?;
    let Grouped { mut body, frame_size, has_barriers } = group::group(&mut output, &gang, gangs, may_flush(kernel))?;
    tidy::simplify(&mut body, gangs);
    let (body, passed_size) = split::split(&mut output, body)?;

    let (mut entry, mut module) = (Builder { body, current: Body::ENTRY }.finish(ENTRY, &[I64]), output.module);
    entry.attributes.params = vec![(0, Attribute::NoAlias), (1, Attribute::NoAlias)];
    entry.attributes.function = vec![Attribute::NoUnwind];
    module.functions.push(entry);
    let context_size = if has_barriers { [passed_size, frame_size] } else { [passed_size + frame_size, 0] };
    let obstacle = if let Room::One(reason) = room { Some(reason) } else { None };
    Ok(Vectorised { module, arena_size, context_size, lanes: gangs.lanes, streams, obstacle })
}

/// x86 would flush doubles too, which the builtins do not expect.
fn may_flush(Kernel { module, function, callees, profile }: Kernel) -> bool {
    let bodies = callees.iter().map(|&id| &module.functions[id]).chain([function]).flat_map(|it| &it.body);
    let mut types = bodies.flat_map(|body| body.values.0.values()).map(|value| value.ty.scalar());
    !profile.subnormals && types.all(|ty| ty != Some(Scalar::Float(Format::Double)))
}
