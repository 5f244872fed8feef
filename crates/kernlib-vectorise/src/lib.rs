//! Turns the IR of one work-item into that of a work-group, with work-items in the lanes of vectors.
//!
//! `scalarise` makes every value one number, `schedule` orders the blocks, `analysis` finds what differs between
//! lanes, and `vectorise` writes the code. These are pure passes: they touch no file and start no process.

mod analysis;
mod gangs;
mod scalarise;
mod schedule;
mod shape;
mod vectorise;

pub use gangs::Grouping;
pub use scalarise::ARENA_ALIGN;
pub use vectorise::{Entry, GRID_FACTS};

use analysis::Analysis;
use gangs::Gangs;
use kernlib_ir::{Body, Constant, Linkage, Module, Profile};

/// The symbol of the [`Entry`] in a [`Vectorised`] module.
pub const ENTRY: &str = "kernlib_entry";

/// Something in a kernel that the vectoriser has no form for.
#[derive(Debug, thiserror::Error)]
#[error("the CPU cannot run {0}")]
pub struct Unsupported(pub String);

type Result<T> = std::result::Result<T, Unsupported>;

/// The code of a kernel for one shape of work-group.
pub struct Vectorised {
    /// It defines [`ENTRY`], and no other symbol.
    pub module: Module,
    /// The bytes of local and private memory that each running group needs.
    pub arena_size: u64,
    /// The bytes in which its values wait at barriers.
    pub context_size: u64,
    /// The work-items in a sub-group.
    pub lanes: u16,
    /// Why the kernel runs a lane at a time, if it does.
    pub obstacle: Option<&'static str>,
}

/// Vectorises `kernel`, which refers to `module` and calls nothing, for a machine whose registers hold `lanes` floats.
pub fn vectorise(
    module: &Module,
    kernel: &Body,
    grouping: Grouping,
    lanes: u16,
    profile: Profile,
) -> Result<Vectorised> {
    let (gangs, obstacle) = Gangs::choose(kernel, grouping, lanes);
    let (body, arena_size) = scalarise::scalarise(module, kernel, gangs)?;
    let body = schedule::schedule(body);

    let mut module = module.clone();
    module.functions.clear();
    module.metadata.clear();
    for (id, global) in &mut module.globals {
        (global.name, global.linkage, global.metadata) = (id.to_string(), Linkage::Internal, Vec::new());
        // The code has the address of a declared one as a parameter, so this stand-in is never used.
        global.initial.get_or_insert(Constant::Undefined);
    }
    let analysis = Analysis::new(&body, gangs.lanes);
    let (entry, context_size) = vectorise::vectorise(&mut module, ENTRY, &analysis, gangs, profile);
    module.functions.push(entry);
    Ok(Vectorised { module, arena_size, context_size, lanes: gangs.lanes, obstacle })
}
