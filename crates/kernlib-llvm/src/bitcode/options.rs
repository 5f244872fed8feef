//! What the writer must know of a target.

use kernlib_ir::{AddressSpace, Scalar, Type};

/// What the writer must know of a target.
#[derive(Clone, Copy, Debug)]
pub struct Options<'a> {
    /// The target triple.
    pub triple: &'a str,
    /// The data layout.
    pub data_layout: &'a str,
    /// The numbers of the address spaces.
    pub address_spaces: AddressSpaces,
    /// LLVM's number for the calling convention of kernels.
    pub kernel_convention: u32,
    /// The names of the synchronisation scopes: sub-group, work-group, device and system. An empty name is LLVM's
    /// default, the whole system.
    pub scopes: [&'a str; 4],
    /// The oldest LLVM release that must read the file. Before 15, pointers are typed, which only simple code allows:
    /// each must lead straight from a variable or a parameter to loads and stores of one type.
    pub release: u32,
}

impl Options<'_> {
    pub(super) fn has_typed_pointers(&self) -> bool {
        self.release < 15
    }

    /// LLVM 22 on SPIR's 64-bit target.
    pub const SPIR64: Self = Self {
        triple: "spir64-unknown-unknown",
        data_layout: "e-i64:64-v16:16-v24:32-v32:32-v48:64-v96:128-v192:256-v256:256-v512:512-v1024:1024-G1",
        address_spaces: AddressSpaces::SPIR,
        kernel_convention: 76,
        scopes: [""; 4],
        release: 22,
    };

    /// LLVM 22 on SPIR's 32-bit target.
    pub const SPIR32: Self = Self {
        triple: "spir-unknown-unknown",
        data_layout: "e-p:32:32-i64:64-v16:16-v24:32-v32:32-v48:64-v96:128-v192:256-v256:256-v512:512-v1024:1024-G1",
        ..Self::SPIR64
    };
}

/// A target's number for each of OpenCL's address spaces.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(missing_docs, reason = "each field is the address space of its name")]
pub struct AddressSpaces {
    pub private: u32,
    pub global: u32,
    pub constant: u32,
    pub local: u32,
    pub generic: u32,
}

impl AddressSpaces {
    /// SPIR's numbers.
    pub const SPIR: Self = Self { private: 0, global: 1, constant: 2, local: 3, generic: 4 };

    /// A CPU's one address space.
    pub const FLAT: Self = Self { private: 0, global: 0, constant: 0, local: 0, generic: 0 };

    /// How an overloaded intrinsic's name spells `ty`: `i32`, `v4f32`, `p1`.
    pub fn overload_suffix(self, ty: Type) -> String {
        let lane = match ty.scalar() {
            Some(Scalar::Int(bits)) => format!("i{bits}"),
            Some(Scalar::Float(format)) => format!("f{}", format.bits()),
            Some(Scalar::Pointer(space)) => format!("p{}", self.number(space)),
            None => String::new(),
        };
        if let Type::Vector(_, lanes) = ty { format!("v{lanes}{lane}") } else { lane }
    }

    /// The number of `space`.
    pub const fn number(self, space: AddressSpace) -> u32 {
        match space {
            AddressSpace::Private => self.private,
            AddressSpace::Global => self.global,
            AddressSpace::Constant => self.constant,
            AddressSpace::Local => self.local,
            AddressSpace::Generic => self.generic,
            AddressSpace::Numbered(number) => number as u32,
        }
    }
}
