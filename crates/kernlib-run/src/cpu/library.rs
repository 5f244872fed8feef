//! One kernel, for one size of work-group, as a shared library.

use super::analysis::Analysis;
use super::gangs::{Gangs, Grouping};
use super::instruction_set::InstructionSet;
use super::scalarise::scalarise;
use super::schedule::schedule;
use super::vectorise::{Entry, vectorise};
use crate::host::{Printer, Unit, builder::I8, cache};
use crate::{Clang, Error, Result, Signature, compiler};
use kernlib_ir::{AddressSpace, Aggregate, Compound, Constant, Global, Linkage, Module};
use kernlib_llvm::{Destination, Machine};
use serde::{Deserialize, Serialize};
use std::ffi::{CStr, c_char};
use std::path::Path;

const ENTRY: &str = "kernlib_entry";

/// The symbol of the [`Facts`], as JSON that ends in a zero byte.
const FACTS: &str = "kernlib_facts";

/// A loaded library.
pub struct Library {
    pub entry: Entry,
    pub facts: Facts,
    _loaded: libloading::Library,
}

/// What a launch must know of the code.
#[derive(Serialize, Deserialize)]
pub struct Facts {
    pub arena_size: usize,
    pub context_size: usize,
    pub printer: Option<Printer>,
    /// Why the kernel runs a lane at a time, if it does.
    pub obstacle: Option<String>,
}

impl Library {
    /// Takes it from the cache, after compiling it if it is not there.
    pub fn fetch(unit: &Unit, kernel: &Signature, grouping: Grouping, set: InstructionSet) -> Result<Self> {
        let make = |file: &Path| compile(vectorised(unit, kernel, grouping, set)?, &kernel.name, set, file);
        cache::fetch((&unit.spirv.bytes, &kernel.name, grouping, set.name, unit.profile, unit.level), make, Self::open)
    }

    fn open(file: &Path) -> Result<Self> {
        let failed = |report: String| Error::Driver { action: "load the compiled kernel", report };
        // SAFETY: `compile` wrote the file. It runs nothing when it is loaded, and its symbols have these types.
        let found = unsafe {
            libloading::Library::new(file).and_then(|loaded| {
                let facts = serde_json::from_slice(CStr::from_ptr(*loaded.get::<*const c_char>(FACTS)?).to_bytes());
                Ok((*loaded.get::<Entry>(ENTRY)?, facts, loaded))
            })
        };
        let (entry, facts, _loaded) = found.map_err(|error| failed(format!("{error:?}")))?;
        Ok(Self { entry, facts: facts.map_err(|error| failed(error.to_string()))?, _loaded })
    }
}

fn vectorised(unit: &Unit, kernel: &Signature, grouping: Grouping, set: InstructionSet) -> Result<Module> {
    let (linked, inlined) = unit.inline(kernel)?;
    let body = inlined.function.body.unwrap_or_default();
    let (gangs, obstacle) = Gangs::choose(&body, grouping, set.lanes);
    let (body, arena_size) = scalarise(linked, &body, gangs)?;
    let body = schedule(body);

    let mut module = linked.clone();
    module.functions.clear();
    module.metadata.clear();
    for (id, global) in &mut module.globals {
        (global.name, global.linkage, global.metadata) = (id.to_string(), Linkage::Internal, Vec::new());
    }
    let (entry, context_size) = vectorise(&mut module, ENTRY, &Analysis::new(&body, gangs.lanes), gangs, unit.profile);
    module.functions.push(entry);
    kernlib_ir::verify(&module).map_err(kernlib_ir::interpret::Fault::from)?;

    let [arena_size, context_size] = [arena_size, context_size].map(|size| size as usize);
    let facts = Facts { arena_size, context_size, printer: inlined.printer, obstacle: obstacle.map(Into::into) };
    let json = serde_json::to_vec(&facts).expect("numbers and strings have a form in JSON");
    let bytes: Vec<Constant> = json.into_iter().chain([0]).map(|byte| Constant::Bits(byte.into())).collect();
    let ty = module.intern(Aggregate::Array(I8, bytes.len() as u64));
    let initial = Some(Constant::Compound(module.compounds.push(Compound::Members(bytes))));
    module.globals.push(Global { initial, read_only: true, ..Global::new(FACTS, ty, AddressSpace::Constant) });
    Ok(module)
}

fn compile(module: Module, name: &str, set: InstructionSet, output: &Path) -> Result<()> {
    let clang = Clang::find()?;
    let destination = Destination { machine: Machine::HOST, release: clang.release(), profile: set.profile() };
    let bitcode = compiler::scratch_file(&destination.write(module)?)?;
    let mut command = clang.command();
    command.args(["-O2", "-fno-vectorize", "-fno-slp-vectorize", "-ffp-contract=off", set.option]);
    command.args(["-shared", "-fPIC", "-nostartfiles", "-o"]).arg(output);
    // LLVM leaves a few operations, such as `frem`, to the C library.
    command.args(["-x", "ir"]).arg(bitcode.path()).arg("-lm");
    clang.run(&mut command, name).map(drop)
}
