//! What a kernel takes.

use crate::image::Image;
use crate::{Error, Result};
use kernlib_ir::Primitive;
use serde::{Deserialize, Serialize};
use std::fmt;

/// A kernel's name and parameters.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Signature {
    /// The kernel's name.
    pub name: String,
    /// Its parameters.
    pub params: Vec<Param>,
    /// The size of work-group that it demands.
    pub required_group: Option<[usize; 3]>,
}

/// A parameter of a kernel.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Param {
    /// Its name.
    pub name: String,
    /// Whether it is a pointer, and to which memory.
    pub passing: Passing,
    /// The OpenCL C type of the value, or of what the pointer points to: `float4`, `void`, `struct body`.
    /// An image's has its access qualifier, unless that is `read_only`.
    pub type_name: String,
    /// Whether an integer of either sign will do, as SPIR-V does not tell them apart.
    #[serde(default)]
    pub is_signless: bool,
}

/// How an argument reaches a kernel.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Passing {
    /// By value.
    Value,
    /// As a pointer to global memory.
    Global,
    /// As a pointer to read-only global memory.
    Constant,
    /// As a pointer to the work-group's memory.
    Local,
    /// As an integer of either sign or, at 64 bits, a pointer to global memory. Other compilers' PTX does not say which.
    Untyped,
}

impl Passing {
    /// By a kernel's metadata, whose address spaces are SPIR's on every target.
    pub(crate) fn of(space: usize, type_name: &str) -> Self {
        match space {
            // An image is in global memory too, but is no pointer.
            1 if type_name.ends_with('*') => Self::Global,
            2 => Self::Constant,
            3 => Self::Local,
            _ => Self::Value,
        }
    }
}

/// A scalar or vector type.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Numeric {
    /// The type of each lane.
    pub scalar: Primitive,
    /// One for a scalar.
    pub lanes: usize,
}

impl Numeric {
    /// The type that OpenCL C calls `name`.
    pub fn named(name: &str) -> Option<Self> {
        Primitive::numbers().find_map(|scalar| match name.strip_prefix(scalar.name())? {
            "" => Some(Self { scalar, lanes: 1 }),
            lanes @ ("2" | "3" | "4" | "8" | "16") => Some(Self { scalar, lanes: lanes.parse().ok()? }),
            _ => None,
        })
    }

    /// The lanes that it takes up in memory, where a vector of three has room for four.
    pub fn stored_lanes(self) -> usize {
        self.lanes.next_power_of_two()
    }

    /// Its size in bytes.
    pub fn size(self) -> usize {
        self.stored_lanes() * self.scalar.bits() as usize / 8
    }
}

impl Param {
    /// A parameter whose type is spelled as compilers report it: `unsigned int*`, `_Atomic(int)*`,
    /// `float __attribute__((ext_vector_type(4)))`.
    pub fn new(name: &str, passing: Passing, reported_type: &str) -> Self {
        let pointee = reported_type.strip_suffix('*').unwrap_or(reported_type).trim();
        let inside = |prefix, suffix| pointee.strip_prefix(prefix)?.strip_suffix(suffix);
        let plain = inside("_Atomic(", ")").or(inside("atomic_", "")).or(inside("signed ", "")).unwrap_or(pointee);
        let type_name =
            plain.replace("unsigned ", "u").replace(" __attribute__((ext_vector_type(", "").replace(")))", "");
        Self { name: name.to_owned(), passing, type_name, is_signless: false }
    }

    /// The type, unless it is a struct, an image or the like.
    pub fn numeric(&self) -> Option<Numeric> {
        Numeric::named(&self.type_name)
    }

    /// Whether it is an image or a sampler.
    pub fn is_for_images(&self) -> bool {
        let bare = self.type_name.trim_start_matches("write_only ").trim_start_matches("read_write ");
        let is_image = bare.strip_prefix("image").is_some_and(|rest| rest.starts_with(['1', '2', '3']));
        self.passing == Passing::Value && bare.ends_with("_t") && is_image || self.is_sampler()
    }

    /// Its type, if it is an image that kernlib has.
    pub fn image(&self) -> Option<Image> {
        self.is_for_images().then(|| Image::all().find(|image| image.to_string() == self.type_name))?
    }

    /// Whether it is a sampler.
    pub fn is_sampler(&self) -> bool {
        self.passing == Passing::Value && self.type_name == "sampler_t"
    }

    /// With the `access` qualifier that compilers report apart from the type, if it is an image.
    pub fn with_access(self, access: &str) -> Self {
        match self.image().and_then(|own| Image::all().find(|it| it.kind == own.kind && it.access.name() == access)) {
            Some(image) => Self { type_name: image.to_string(), ..self },
            None => self,
        }
    }

    /// Whether its numbers may be of the type `scalar`.
    pub fn accepts(&self, scalar: Primitive) -> bool {
        self.numeric()
            .is_some_and(|ty| ty.scalar == scalar || self.is_signless && ty.scalar.scalar() == scalar.scalar())
    }

    /// Whether it can point to an array.
    pub fn takes_array(&self) -> bool {
        match self.passing {
            Passing::Global | Passing::Constant => true,
            Passing::Untyped => self.numeric().is_some_and(|ty| ty.size() == 8),
            Passing::Value | Passing::Local => false,
        }
    }

    /// The error for an argument that is not what it takes.
    pub fn expected(&self, expected: impl Into<String>) -> Error {
        Error::WrongArgument { param: self.to_string(), expected: expected.into() }
    }
}

impl Signature {
    /// Fails unless the kernel takes `given` arguments.
    pub fn check_count(&self, given: usize) -> Result<()> {
        match self.params.len() {
            expected if expected == given => Ok(()),
            expected => Err(Error::ArgumentCount { signature: self.to_string(), expected, given }),
        }
    }
}

impl fmt::Display for Param {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { name, type_name, .. } = self;
        match self.passing {
            Passing::Value | Passing::Untyped => write!(f, "{type_name} {name}"),
            Passing::Global => write!(f, "global {type_name} *{name}"),
            Passing::Constant => write!(f, "constant {type_name} *{name}"),
            Passing::Local => write!(f, "local {type_name} *{name}"),
        }
    }
}

impl fmt::Display for Signature {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let params: Vec<String> = self.params.iter().map(Param::to_string).collect();
        write!(f, "{}({})", self.name, params.join(", "))
    }
}
