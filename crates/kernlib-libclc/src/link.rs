//! Gives a kernel's module the builtins that it declares.

use crate::Mangling;
use crate::builder::Builder;
use kernlib_builtins::{Accuracy, Platform, catalogue};
use kernlib_ir::{Function, FunctionId, Module};
use kernlib_llvm::mangle::name_in;
use rustc_hash::{FxHashMap, FxHashSet};

/// A module declares a builtin with other types than it has.
#[derive(Debug, thiserror::Error)]
#[error("the kernel declares `{symbol}` with types that do not fit `{declaration}`")]
pub struct MismatchedBuiltin {
    /// The symbol.
    pub symbol: String,
    /// The builtin, in OpenCL C.
    pub declaration: String,
}

/// Turns each declaration in `module` that has a builtin's symbol, by [`Mangling::spir`], into an internal definition
/// for `platform`. Other declarations stay as they are.
pub fn link(module: &mut Module, platform: Platform, level: Accuracy) -> Result<(), MismatchedBuiltin> {
    let declared = module.functions.iter().filter(|(_, function)| function.body.is_none());
    let wanted: FxHashMap<String, FunctionId> = declared.map(|(id, function)| (function.name.clone(), id)).collect();
    let names: FxHashSet<&str> =
        wanted.keys().filter_map(|symbol| name_in(symbol).or(symbol.strip_prefix("__"))).collect();
    let stems: FxHashSet<String> = names.iter().map(|name| stem(name)).collect();
    let builtins = catalogue().filter(|builtin| stems.contains(&stem(&builtin.name)));
    let overloads = builtins.flat_map(|builtin| builtin.overloads(&platform));
    let mut builder = Builder::new(module, platform, level, false);
    for overload in overloads.filter(|overload| names.contains(overload.name.as_str())) {
        let mangling = Mangling::spir(platform.size);
        for symbol in [mangling.symbol(&overload)].into_iter().chain(mangling.mistaken_symbol(&overload)) {
            let Some(&id) = wanted.get(&symbol) else { continue };
            if builder.module.functions[id].signature != overload.signature(&platform) {
                return Err(MismatchedBuiltin { symbol, declaration: overload.to_string() });
            }
            builder.module.functions[id] = Function { name: symbol, ..builder.define(&overload) };
        }
    }
    Ok(())
}

/// What the names of all overloads of a builtin share. To list those of every builtin would be most of a link's work.
fn stem(name: &str) -> String {
    name.replace(|letter: char| letter.is_ascii_digit(), "")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_overload_has_the_stem_of_its_builtin() {
        for builtin in catalogue() {
            for overload in builtin.overloads(&Platform::full(kernlib_ir::Profile::IEEE)) {
                assert_eq!(stem(&overload.name), stem(&builtin.name));
            }
        }
    }
}
