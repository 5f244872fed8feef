//! Variables at program scope, which all kernels of a program share.
//!
//! They lie in a library of their own, and a launch passes their addresses.

use crate::shared_object::SharedObject;
use crate::{Processor, cache};
use kernlib_clang::{Clang, Optimiser, shared_library};
use kernlib_ir::builder::I64;
use kernlib_ir::{AddressSpace, Aggregate, Cast, Compound, Constant, Flags, Global, GlobalId, Module, Op, Type};
use kernlib_kernel::{Result, Unit, format};

/// Begins the symbol of a shared variable. Its number follows.
const PREFIX: &str = "kernlib.variable.";

/// The symbol of the list of their addresses.
const ADDRESSES: &str = "kernlib_variables";

/// One set of a program's variables.
#[derive(Default)]
pub struct Variables {
    addresses: Vec<u64>,
    _loaded: Option<SharedObject>,
}

/// Names the variables that must be shared. If any is writable, the constants are too, as either may point to the other.
pub fn number(module: &mut Module) {
    if !module.globals.values().any(|global| global.space == AddressSpace::Global && !global.read_only) {
        return;
    }
    // `printf` knows a literal by its address in the kernel's own library.
    let is_shared =
        |it: &Global| it.space != AddressSpace::Local && it.initial.is_some() && format::literal(module, it).is_none();
    let shared: Vec<GlobalId> = module.globals.iter().filter(|(_, it)| is_shared(it)).map(|(id, _)| id).collect();
    for (number, id) in shared.into_iter().enumerate() {
        module.globals[id].name = format!("{PREFIX}{number}");
    }
}

/// Leaves only the declarations of the shared variables in a kernel's `module`, and gives their numbers.
pub fn import(module: &mut Module) -> Vec<usize> {
    module.globals.values_mut().filter_map(|global| number_of(global).inspect(|_| global.initial = None)).collect()
}

fn number_of(global: &Global) -> Option<usize> {
    global.name.strip_prefix(PREFIX)?.parse().ok()
}

impl Variables {
    /// Those of `unit`, which have their [numbers](number), with their first contents.
    pub fn load(unit: &Unit, processor: Processor) -> Result<Self> {
        let count = unit.module.globals.values().filter_map(number_of).count();
        if count == 0 {
            return Ok(Self::default());
        }
        let make = |clang: &Clang| {
            shared_library(
                clang,
                listed(&unit.module)?,
                Optimiser::BackEnd,
                &unit.name,
                processor.name_in_clang,
                processor.profile(),
            )
        };
        let loaded = SharedObject::load(&cache::fetch((ADDRESSES, unit.fingerprint), make)?)?;
        // SAFETY: `listed` put that many addresses under this symbol.
        let addresses = unsafe { std::slice::from_raw_parts(loaded.symbol::<*const u64>(ADDRESSES)?, count) }.to_vec();
        Ok(Self { addresses, _loaded: Some(loaded) })
    }

    pub fn address(&self, number: usize) -> u64 {
        self.addresses[number]
    }
}

/// The shared variables of `whole`, and the list of their addresses.
fn listed(whole: &Module) -> Result<Module> {
    let mut module = whole.clone();
    module.metadata.clear();
    let address = |(id, global): (GlobalId, &Global)| {
        let pointer = vec![(Type::pointer(global.space), Constant::Global(id))];
        let cast = Compound::Expression(Op::Cast(Cast::PointerToInt), Flags::empty(), pointer);
        Constant::Compound(module.compounds.push(cast))
    };
    let addresses: Vec<_> = whole.globals.iter().filter(|(_, it)| number_of(it).is_some()).map(address).collect();
    let ty = module.intern(Aggregate::Array(I64, addresses.len() as u64));
    let initial = Some(Constant::Compound(module.compounds.push(Compound::Members(addresses))));
    module.globals.push(Global { initial, read_only: true, ..Global::new(ADDRESSES, ty, AddressSpace::Constant) });
    Ok(kernlib_ir::link(&[&module], |symbol| symbol == ADDRESSES)?)
}
