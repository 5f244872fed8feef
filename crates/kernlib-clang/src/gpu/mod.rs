//! Turns a module that was made for SPIR's target into one that a GPU's back end and its driver take.

mod constants;
mod entry;
mod layout;
mod printf;

use crate::ptx;
use kernlib_ir::{Attribute, Module};
use kernlib_kernel::Result;
use kernlib_libclc::{Family, Target};

/// Each function gets the `settings`, which are keys and values of LLVM's.
pub fn adapt(mut module: Module, target: &Target, settings: &[(&str, &str)]) -> Result<Module> {
    if target.family == Family::Nvidia {
        printf::call_vprintf(&mut module)?;
        module = constants::leave_the_bank_if_need_be(module)?;
    } else if target.machine.pointer_bits == 64 {
        layout::keep_room_for_pointers(&mut module);
    }
    entry::wrap_kernels(&mut module, target);
    if target.family == Family::Nvidia {
        let functions = module.functions.values_mut().map(|function| &mut function.name);
        let names = functions.chain(module.globals.values_mut().map(|global| &mut global.name));
        names.for_each(|name| *name = ptx::symbol(name));
    }
    for function in module.functions.values_mut().filter(|function| function.body.is_some()) {
        function
            .attributes
            .function
            .extend(settings.iter().map(|&(key, value)| Attribute::Text(key.into(), value.into())));
    }
    Ok(module)
}
