//! Gives a unit the builtins that it calls, and finds what it still lacks.

use crate::image::{self, MAKE_SAMPLER};
use crate::{Accuracy, Error, Result, Unit};
use kernlib_builtins::Platform;
use kernlib_ir::{Function, Linkage, Module, Primitive, Type};
use kernlib_llvm::mangle::{Param, mangle, name_in};
use std::collections::{BTreeSet, HashSet};

/// LLVM's intrinsics for the functions of C's math library, which `__builtin_sinf` and its like become.
const SAME_NAMES: [&str; 19] = [
    "acos", "asin", "atan", "atan2", "cos", "cosh", "exp", "exp10", "exp2", "ldexp", "log", "log10", "log2", "pow",
    "round", "sin", "sinh", "tan", "tanh",
];

impl Unit {
    /// The symbols that are `wanted` and all that they need, with a body for each builtin. No other is exported.
    /// What is left to call is `printf`, LLVM's intrinsics and assembly.
    pub fn with_builtins(&self, wanted: impl Fn(&str) -> bool, platform: Platform, level: Accuracy) -> Result<Module> {
        let module = self.linked(wanted, platform, level)?;
        Error::for_missing(&self.name, missing(&module)).map(|()| module)
    }

    /// As [`with_builtins`](Self::with_builtins), but what an [`image::Linker`] has is left to call too.
    pub fn with_builtins_but_images(
        &self,
        wanted: impl Fn(&str) -> bool,
        platform: Platform,
        level: Accuracy,
    ) -> Result<Module> {
        let module = self.linked(wanted, platform, level)?;
        match names(missing(&module).filter(|symbol| !image::is_builtin(symbol))) {
            functions if functions.is_empty() => Ok(module),
            functions => Err(Error::Undefined { name: self.name.clone(), functions }),
        }
    }

    fn linked(&self, wanted: impl Fn(&str) -> bool, platform: Platform, level: Accuracy) -> Result<Module> {
        let mut module = kernlib_ir::link(&[&self.module], &wanted)?;
        let mut builtins = HashSet::new();
        for function in module.functions.values_mut() {
            if let Some(symbol) = builtin_for(function) {
                function.name.clone_from(&symbol);
                builtins.insert(symbol);
            }
        }
        // A program may have a function of its own with a builtin's symbol.
        let is_hidden = |name: &String| !wanted(name) || builtins.contains(name);
        for function in module.functions.values_mut().filter(|it| it.body.is_some() && is_hidden(&it.name)) {
            function.linkage = Linkage::Internal;
        }
        for global in module.globals.values_mut().filter(|it| it.initial.is_some() && is_hidden(&it.name)) {
            global.linkage = Linkage::Internal;
        }
        let mut module = kernlib_ir::link(&[&module], &wanted)?;
        kernlib_libclc::link(&mut module, platform, level)?;
        Ok(module)
    }
}

fn missing(module: &Module) -> impl Iterator<Item = &str> {
    let declared = module.functions.values().filter(|it| it.body.is_none() && it.assembly.is_none());
    let imported = module.globals.values().filter(|global| global.initial.is_none()).map(|global| &global.name);
    let symbols = declared.map(|function| &function.name).chain(imported).map(String::as_str);
    symbols.filter(|symbol| !symbol.starts_with("llvm.") && *symbol != "printf")
}

/// Those of the functions with these `symbols`, in order.
fn names<'a>(symbols: impl Iterator<Item = &'a str>) -> Vec<String> {
    let names: BTreeSet<&str> = symbols.map(|symbol| name_in(symbol).unwrap_or(symbol)).collect();
    names.into_iter().map(str::to_owned).collect()
}

fn is_for_images(name: &str) -> bool {
    ["read_image", "write_image", "get_image_", MAKE_SAMPLER].iter().any(|start| name.starts_with(start))
}

impl Error {
    /// Fails if the program called `name` needs any of these `symbols`, which nothing defines.
    pub fn for_missing<'a>(name: &str, symbols: impl Iterator<Item = &'a str>) -> Result<()> {
        let mut functions = names(symbols);
        match functions.iter().all(|function| is_for_images(function)) {
            _ if functions.is_empty() => Ok(()),
            true => Err(Self::NoImages(name.to_owned())),
            false => {
                functions.retain(|function| !is_for_images(function));
                Err(Self::Undefined { name: name.to_owned(), functions })
            }
        }
    }
}

/// The symbol of the builtin that does what the intrinsic `function` does.
fn builtin_for(function: &Function) -> Option<String> {
    let name = match function.name.strip_prefix("llvm.").filter(|_| function.body.is_none())?.split('.').next()? {
        "fmuladd" => "mad",
        "powi" => "pown",
        name => SAME_NAMES.into_iter().find(|&known| known == name)?,
    };
    let param = |ty: &Type| {
        let element = Primitive::numbers().find(|number| Some(number.scalar()) == ty.scalar())?;
        Some(Param::Lanes(element, ty.lanes()))
    };
    Some(mangle(name, &function.signature.params.iter().map(param).collect::<Option<Vec<_>>>()?))
}
