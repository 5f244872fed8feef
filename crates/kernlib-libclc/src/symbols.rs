//! Which overloads a target's file defines, and under which symbols.

use crate::{Family, Target, mesa};
use kernlib_builtins::{Access, Builtin, Chapter, ClType, Object, Overload, Platform};
use kernlib_ir::{AddressSpace, Primitive};
use kernlib_llvm::bitcode::AddressSpaces;
use kernlib_llvm::mangle::{Param, Qualifiers, mangle};
use rustc_hash::FxHashSet;

/// The math functions that clspv makes of Vulkan's own instructions, beside the `native_` ones.
const VULKAN_MATH: [&str; 13] = [
    "ceil",
    "copysign",
    "fabs",
    "floor",
    "fmax",
    "fmin",
    "half_rsqrt",
    "mad",
    "rint",
    "round",
    "rsqrt",
    "sqrt",
    "trunc",
];

/// How one client spells the symbols of overloads.
#[derive(Clone, Copy, Debug)]
pub struct Mangling {
    /// What `size_t` stands for.
    pub size: Primitive,
    /// The numbers of the address spaces.
    pub spaces: AddressSpaces,
    /// Whether address space 0 is spelled out like any other, as clang does for AMD's GPUs before release 21.
    pub spells_zero: bool,
}

impl Mangling {
    /// As in SPIR and SPIR-V, for a machine whose `size_t` is `size`.
    pub const fn spir(size: Primitive) -> Self {
        Self { size, spaces: AddressSpaces::SPIR, spells_zero: false }
    }

    /// The symbol of `overload`.
    pub fn symbol(self, overload: &Overload) -> String {
        if overload.is_predeclared() {
            return format!("__{}", overload.name);
        }
        mangle(&overload.name, &overload.params.iter().map(|&ty| self.param(ty)).collect::<Vec<_>>())
    }

    /// The symbol that clang calls by mistake, if it does. Unless a kernel includes the header, clang takes the value of
    /// an atomic store of `half` for an atomic too.
    pub(crate) fn mistaken_symbol(self, overload: &Overload) -> Option<String> {
        let is_mistaken = overload.name.starts_with("atomic_store") && overload.params[1] == Primitive::Half.into();
        let mut mistaken = is_mistaken.then(|| overload.clone())?;
        mistaken.params[1] = ClType::Value(Object::Atomic(Primitive::Half));
        Some(self.symbol(&mistaken))
    }

    fn param(self, ty: ClType) -> Param {
        let (space, access, object) = match ty {
            ClType::Value(object) => return self.object(object),
            ClType::Pointer(space, access, object) => (space, access, self.object(object)),
            ClType::VoidPointer(space, access) => (space, access, Param::Void),
        };
        let space = Some(self.spaces.number(space)).filter(|&number| number != 0 || self.spells_zero);
        let (is_volatile, is_const) = (access == Access::Volatile, access == Access::Const);
        Param::pointer(Qualifiers { space, is_volatile, is_const }, object)
    }

    fn object(self, object: Object) -> Param {
        match object {
            Object::Lanes(element, lanes) => Param::Lanes(element, lanes),
            Object::Size => Param::Lanes(self.size, 1),
            Object::Atomic(element) => Param::Atomic(Param::Lanes(element, 1).into()),
            Object::Event => Param::Named("ocl_event".into()),
            Object::Enum(name) => Param::Named(name.into()),
        }
    }
}

/// An overload in a file.
pub struct Export {
    /// The overload.
    pub overload: Overload<'static>,
    /// Its symbol.
    pub symbol: String,
    /// The symbol that older releases of clang may use instead.
    pub older_symbol: Option<String>,
}

impl Target {
    /// The types that its overloads may name.
    pub fn platform(&self) -> Platform {
        let modern = self.family != Family::R600;
        Platform {
            size: if self.machine.pointer_bits == 32 { Primitive::UInt } else { Primitive::ULong },
            half: modern,
            generic: matches!(self.family, Family::Nvidia | Family::Gcn | Family::Mesa),
            long_atomics: modern,
            ..Platform::full(self.profile)
        }
    }

    /// How the newest clang spells its symbols.
    pub fn mangling(&self) -> Mangling {
        Mangling { spaces: self.machine.address_spaces(), ..Mangling::spir(self.platform().size) }
    }

    /// The overloads that its file defines.
    pub fn exports(&self) -> Vec<Export> {
        let (platform, mangling) = (self.platform(), self.mangling());
        let builtins = Chapter::ALL
            .into_iter()
            .flat_map(|chapter| chapter.builtins().iter().filter(move |builtin| self.has(chapter, builtin)));
        let overloads = builtins.flat_map(|builtin| {
            // Older releases of clang pass it a generic pointer even where the language has none.
            let generic = platform.generic || builtin.name == "wait_group_events";
            builtin.overloads(&Platform { generic, ..platform })
        });
        let in_space_zero = |ty: &ClType| pointee_space(*ty).is_some_and(|space| mangling.spaces.number(space) == 0);
        let exports = overloads.map(|overload| {
            let spells_spaces = self.family != Family::Mesa && !overload.is_predeclared();
            let older = (spells_spaces && overload.params.iter().any(in_space_zero))
                .then_some(Mangling { spells_zero: true, ..mangling });
            Export {
                symbol: mangling.symbol(&overload),
                older_symbol: older.map(|older| older.symbol(&overload)),
                overload,
            }
        });
        // On NVIDIA, private and generic pointers are one type.
        let mut taken = FxHashSet::default();
        exports.filter(|export| taken.insert(export.symbol.clone())).collect()
    }

    /// The further symbols under which its file has `export`.
    pub(crate) fn aliases(&self, export: &Export) -> Vec<String> {
        let (mangling, overload) = (self.mangling(), &export.overload);
        let older = export.older_symbol.as_ref().map(|_| Mangling { spells_zero: true, ..mangling });
        let mistaken = [mangling].into_iter().chain(older).filter_map(|mangling| mangling.mistaken_symbol(overload));
        export.older_symbol.iter().cloned().chain(mistaken).collect()
    }

    fn has(&self, chapter: Chapter, builtin: &Builtin) -> bool {
        let name = builtin.name.as_str();
        match (self.family, chapter) {
            (Family::Nvidia | Family::Gcn, _) => true,
            (Family::Mesa, _) => chapter == Chapter::LoadStore || mesa::defines(name),
            // A fence would do nothing there.
            (Family::R600, Chapter::Synchronization) => !name.ends_with("_fence"),
            (Family::R600, _) => !matches!(chapter, Chapter::SubGroup | Chapter::Collective),
            (_, Chapter::Math) => !VULKAN_MATH.contains(&name) && !name.starts_with("native_"),
            (_, Chapter::Geometric) => matches!(name, "distance" | "length"),
            (_, Chapter::LoadStore) => name.starts_with("vstore") && name.contains("_half"),
            (_, chapter) => chapter == Chapter::Conversion,
        }
    }
}

/// The address space that `ty` points into, if it is a pointer.
pub(crate) fn pointee_space(ty: ClType) -> Option<AddressSpace> {
    match ty {
        ClType::Value(_) => None,
        ClType::Pointer(space, ..) | ClType::VoidPointer(space, _) => Some(space),
    }
}
