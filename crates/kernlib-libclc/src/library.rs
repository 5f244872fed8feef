//! The contents of a target's file.

use crate::builder::Builder;
use crate::{Family, Mangling, Release, Target, mesa};
use kernlib_builtins::{Accuracy, OverloadBody, Platform, catalogue};
use kernlib_ir::{AddressSpace, Attribute, Convention, Function, Linkage, Metadata, Module, Profile, Type, Visibility};
use kernlib_llvm::{AmdRuntime, Architecture, Destination, Machine, bitcode};

/// A builtin holds something that the file's format cannot.
#[derive(Debug, thiserror::Error)]
pub enum BuildError {
    /// Bitcode cannot.
    #[error(transparent)]
    Bitcode(#[from] bitcode::Error),
    /// SPIR-V cannot.
    #[error(transparent)]
    Spirv(#[from] kernlib_spirv::write::Error),
}

impl Target {
    /// The bytes of its file, with math at `level`, for LLVM `release`.
    pub fn library(&self, level: Accuracy, release: Release) -> Result<Vec<u8>, BuildError> {
        if self.family == Family::Mesa {
            return Ok(kernlib_spirv::write::write(&mesa::module(self, level), self.machine.pointer_bits)?);
        }
        let mut module = Module::default();
        let mut builder = Builder::new(&mut module, self.platform_in(release), level, self.profiles().len() > 1);
        let mut public = Vec::new();
        for export in self.exports() {
            let function = builder.add(&export.overload, &export.symbol);
            public.push(function);
            public.extend(export.older_symbol.map(|older| builder.add_forwarder(function, &older)));
        }
        for function in public {
            self.publish(&mut module.functions[function], release);
        }
        if self.family == Family::Clspv {
            module.functions.values_mut().for_each(|function| function.convention = Convention::Spir);
        }
        Ok(self.destination(release).write(module)?)
    }

    /// The public symbols of its file, in order.
    pub fn symbols(&self) -> Vec<String> {
        let exports = self.exports().into_iter();
        let mut symbols: Vec<_> =
            exports.flat_map(|export| export.older_symbol.into_iter().chain([export.symbol])).collect();
        if self.family == Family::Mesa {
            symbols.extend(mesa::hook_names().map(String::from));
        }
        symbols.sort_unstable();
        symbols
    }

    /// What writes a module as bitcode for this target and LLVM `release`.
    pub fn destination(&self, release: Release) -> Destination {
        Destination { machine: self.machine, release, profile: self.profile }
    }

    /// From release 21, clang for AMD holds an event in a generic pointer if the language has those, and otherwise in
    /// a private one, with the same symbols. Like libclc, ROCm's file takes the first side and the others the second.
    fn platform_in(&self, release: Release) -> Platform {
        let generic = release.major() >= 21 && self.machine.architecture == Architecture::Amdgcn(AmdRuntime::Hsa);
        let space = if generic { AddressSpace::Generic } else { AddressSpace::Private };
        Platform { event: Type::pointer(space), ..self.platform() }
    }

    /// Marks `function` as libclc of `release` marks a builtin.
    fn publish(&self, function: &mut Function, release: Release) {
        function.linkage = if release.major() < 22 { Linkage::LinkOnce } else { Linkage::External };
        match self.family {
            Family::Gcn => function.visibility = Visibility::Hidden,
            // clspv may still choose Vulkan's own function, so the calls have to last until it does.
            Family::Clspv => {
                function.attributes.function = vec![Attribute::NoInline, Attribute::NoUnwind];
                function.metadata.push(("clspv_libclc_builtin", Metadata::Tuple(Vec::new())));
            }
            _ => {}
        }
    }
}

/// Bitcode for this CPU with the scalar form of each builtin that works lane by lane, as traced for `profile`.
/// The functions follow C's calling convention and have the symbols of [`Mangling::spir`].
pub fn host_library(profile: Profile, level: Accuracy, release: Release) -> Result<Vec<u8>, BuildError> {
    let platform = Platform::full(profile);
    let mut module = Module::default();
    let mut builder = Builder::new(&mut module, platform, level, false);
    for overload in catalogue().flat_map(|builtin| builtin.overloads(&platform)) {
        if let OverloadBody::Lanewise { lanes: 1, .. } = overload.body {
            let function = builder.add(&overload, &Mangling::spir(platform.size).symbol(&overload));
            builder.module.functions[function].linkage = Linkage::External;
        }
    }
    Ok(Destination { machine: Machine::HOST, release, profile }.write(module)?)
}
