//! One kernel, for one grouping, as a shared library.

use crate::shared_object::SharedObject;
use crate::variables::{self, Variables};
use crate::{Inlined, Output, Printer, Processor, cache};
use kernlib_clang::{Clang, Optimiser, shared_library};
use kernlib_ir::builder::I8;
use kernlib_ir::{AddressSpace, Aggregate, Compound, Constant, Global, Module};
use kernlib_kernel::image::Format;
use kernlib_kernel::{Accuracy, Error, Result, Unit};
use kernlib_vectorise::{ENTRY, Entry, Grouping, Kernel, Vectorised, vectorise, worth_calling};
use serde::{Deserialize, Serialize};
use std::ffi::{CStr, c_char};
use std::sync::Arc;

/// The symbol of the [`Facts`], as JSON that ends in a zero byte.
const FACTS: &str = "kernlib_facts";

/// The loaded code of a kernel.
pub struct Library {
    pub(crate) entry: Entry,
    pub(crate) facts: Facts,
    pub(crate) variables: Arc<Variables>,
    _loaded: SharedObject,
}

/// What a launch must know of the code.
#[derive(Serialize, Deserialize)]
pub(crate) struct Facts {
    pub arena_size: usize,
    /// So many bytes, and so many more for each gang.
    pub context_size: [usize; 2],
    pub lanes: usize,
    pub streams: bool,
    /// The numbers of the program's variables whose addresses it takes.
    pub variables: Vec<usize>,
    pub printer: Option<Printer>,
    /// Why the kernel runs a lane at a time, if it does.
    pub obstacle: Option<String>,
}

impl Library {
    /// Takes it from the cache, after compiling it if it is not there.
    pub(crate) fn fetch(
        unit: &Unit,
        kernel: &str,
        grouping: Grouping,
        formats: &[Format],
        processor: Processor,
        level: Accuracy,
        variables: Arc<Variables>,
    ) -> Result<Self> {
        let make = |clang: &Clang| {
            let inlined = Inlined::calling(worth_calling, unit, kernel, formats, processor.profile(), level)?;
            let (module, optimiser) = vectorised(inlined, grouping, processor)?;
            shared_library(clang, module, optimiser, kernel, processor.name_in_clang, processor.profile())
        };
        let key = (unit.fingerprint, unit.may_flush, kernel, grouping, formats, processor, level);
        let loaded = SharedObject::load(&cache::fetch(key, make)?)?;
        // SAFETY: `make` gave these symbols these types, and the facts a zero byte at their end. `loaded` is kept.
        let (entry, facts) =
            unsafe { (loaded.symbol::<Entry>(ENTRY)?, CStr::from_ptr(loaded.symbol::<*const c_char>(FACTS)?)) };
        let facts = serde_json::from_slice(facts.to_bytes()).map_err(SharedObject::failure)?;
        Ok(Self { entry, facts, variables, _loaded: loaded })
    }

    /// The work-items in its sub-groups.
    pub fn sub_group_size(&self) -> usize {
        self.facts.lanes
    }

    /// Why it runs a lane at a time, if it does.
    pub fn obstacle(&self) -> Option<&str> {
        self.facts.obstacle.as_deref()
    }

    /// What it tells the host.
    pub fn output(&self) -> Output<'_> {
        Output::new(self.facts.printer.as_ref())
    }
}

fn vectorised(mut inlined: Inlined, grouping: Grouping, processor: Processor) -> Result<(Module, Optimiser)> {
    let variables = variables::import(&mut inlined.module);
    let Inlined { module, function, callees, profile, .. } = &inlined;
    let Vectorised { mut module, arena_size, context_size, lanes, streams, obstacle } =
        vectorise(Kernel { module, function, callees, profile: *profile }, grouping, processor.vectors)
            .map_err(|error| Error::Unsupported(error.0))?;
    kernlib_ir::verify(&module).map_err(kernlib_ir::interpret::Fault::from)?;

    let (arena_size, context_size) = (arena_size as usize, context_size.map(|size| size as usize));
    let (printer, obstacle) = (inlined.printer, obstacle.map(Into::into));
    let facts = Facts { arena_size, context_size, lanes: lanes.into(), streams, variables, printer, obstacle };
    let json = serde_json::to_vec(&facts).expect("numbers and strings have a form in JSON");
    let bytes: Vec<Constant> = json.into_iter().chain([0]).map(|byte| Constant::Bits(byte.into())).collect();
    let ty = module.intern(Aggregate::Array(I8, bytes.len() as u64));
    let initial = Some(Constant::Compound(module.compounds.push(Compound::Members(bytes))));
    module.globals.push(Global { initial, read_only: true, ..Global::new(FACTS, ty, AddressSpace::Constant) });
    Ok((module, if lanes == 1 { Optimiser::Whole } else { Optimiser::BackEnd }))
}
