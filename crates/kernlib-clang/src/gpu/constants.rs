//! NVIDIA's constant bank holds 64 KiB, and the CUDA driver cannot put an argument there.

use kernlib_ir::{AddressSpace, Layout, Metadata, Module, Op, Type};
use kernlib_kernel::{Kernel, Result};

/// The rest is for the coefficients of the builtins.
const ROOM_FOR_TABLES: u64 = 48 << 10;

const CONSTANT: Type = Type::pointer(AddressSpace::Constant);

/// Moves all constant data to global memory or none, since one pointer may lead to an argument or to a table.
pub fn leave_the_bank_if_need_be(mut module: Module) -> Result<Module> {
    let layout = Layout::new(&module, 8);
    let tables = module.globals.values().filter(|global| global.space == AddressSpace::Constant);
    let bytes = tables.map(|table| layout.extent(table.ty).size).fold(0, u64::saturating_add);
    let is_argument = Kernel::ids(&module).any(|id| module.functions[id].signature.params.contains(&CONSTANT));
    let prints = module.functions.values().any(|function| function.name == super::printf::VPRINTF);
    if bytes <= ROOM_FOR_TABLES && !is_argument && !prints {
        return Ok(module);
    }
    // Such loads go through the cache for data that is only read.
    for body in module.functions.values_mut().flat_map(|function| &mut function.body) {
        for inst in body.blocks.values_mut().flat_map(|block| &mut block.insts) {
            if matches!(inst.op, Op::Load { .. }) && body.values.ty(inst.args[0]) == CONSTANT {
                inst.metadata.push(("invariant.load", Metadata::Tuple(Vec::new())));
            }
        }
    }
    let moved = |space| if space == AddressSpace::Constant { AddressSpace::Global } else { space };
    Ok(kernlib_ir::link_moving(&[&module], |_| true, moved)?)
}
