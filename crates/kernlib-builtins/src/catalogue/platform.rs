//! What decides which overloads exist.

use super::{ClType, Object};
use kernlib_ir::{AddressSpace, Primitive, Profile, Type};

/// The dialect of OpenCL C that a machine speaks.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Platform {
    /// Its arithmetic, which also says whether there is `double`.
    pub profile: Profile,
    /// What `size_t` stands for: `uint` or `ulong`.
    pub size: Primitive,
    /// Whether there are `half` values. Pointers to `half` exist regardless, for `vload_half` and `vstore_half`.
    pub half: bool,
    /// Whether there is the generic address space.
    pub generic: bool,
    /// Whether atomics take 64-bit types.
    pub long_atomics: bool,
    /// What holds an `event_t`, which builtins only pass on.
    pub event: Type,
}

impl Platform {
    /// A 64-bit machine with every overload that `profile` allows.
    pub const fn full(profile: Profile) -> Self {
        let event = Type::pointer(AddressSpace::Private);
        Self { profile, size: Primitive::ULong, half: true, generic: true, long_atomics: true, event }
    }

    /// Whether a signature may name `ty`.
    pub fn has(&self, ty: ClType) -> bool {
        let has_element = |element| match element {
            Primitive::Half => self.half,
            Primitive::Double => self.profile.fp64,
            _ => true,
        };
        match ty {
            ClType::Pointer(AddressSpace::Generic, ..) | ClType::VoidPointer(AddressSpace::Generic, _)
                if !self.generic =>
            {
                false
            }
            ClType::Pointer(_, _, Object::Lanes(Primitive::Half, 1)) | ClType::VoidPointer(..) => true,
            ClType::Value(object) | ClType::Pointer(_, _, object) => match object {
                Object::Lanes(element, _) | Object::Atomic(element) => has_element(element),
                Object::Size | Object::Event | Object::Enum(_) => true,
            },
        }
    }
}
