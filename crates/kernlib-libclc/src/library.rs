//! The contents of a target's file.

use crate::builder::Builder;
use crate::{Family, Mangling, Release, Target, clspv, mesa};
use kernlib_builtins::{Accuracy, OverloadBody, Platform, catalogue};
use kernlib_ir::{AddressSpace, Attribute, Function, Linkage, Metadata, Module, Profile, Type, Visibility};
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
        builder.can_spill = self.family != Family::R600;
        let mut public = Vec::new();
        for mut export in self.exports() {
            if self.family == Family::Clspv {
                clspv::store_without_halves(&mut export.overload, builder.module, &self.platform());
            }
            let function = builder.add(&export.overload, &export.symbol);
            public.push(function);
            public.extend(self.aliases(&export).iter().map(|alias| builder.add_forwarder(function, alias)));
        }
        for function in public {
            self.publish(&mut module.functions[function], level, release);
        }
        let write = if self.family == Family::Clspv { Destination::write_for_clspv } else { Destination::write };
        Ok(write(self.destination(release), module)?)
    }

    /// The public symbols of its file, in order.
    pub fn symbols(&self) -> Vec<String> {
        let exports = self.exports().into_iter();
        let mut symbols: Vec<_> =
            exports.flat_map(|export| self.aliases(&export).into_iter().chain([export.symbol])).collect();
        if self.family == Family::Mesa {
            symbols.extend(mesa::hook_names().map(String::from));
        }
        symbols.extend((self.family == Family::Nvidia).then(|| kernlib_llvm::SPARE_CONSTANT_BANK.to_owned()));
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
    fn publish(&self, function: &mut Function, level: Accuracy, release: Release) {
        function.linkage = if release.major() < 22 { Linkage::LinkOnce } else { Linkage::External };
        // From release 18, LLVM for AMD puts its own code in place of some builtins. That is only as accurate as OpenCL
        // demands, and R600's back end cannot compile all of it.
        if self.family == Family::R600 || self.family == Family::Gcn && level != Accuracy::Fast {
            function.attributes.function.push(Attribute::no_builtin());
        }
        match self.family {
            Family::Gcn => function.visibility = Visibility::Hidden,
            // clspv may still choose Vulkan's own function, so the calls have to last until it does.
            Family::Clspv => {
                // Older releases of clspv copy into each kernel all that they may not drop.
                function.linkage = Linkage::LinkOnce;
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
