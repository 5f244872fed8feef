//! How types are spelled in symbols and in a kernel's metadata.

use super::binary::Id;
use super::types::{Handle, Kind};
use super::{Reader, SpaceMap};
use kernlib_ir::{AddressSpace, Aggregate, Primitive, Scalar, Type};
use kernlib_llvm::bitcode::AddressSpaces;
use kernlib_llvm::mangle::{Param, Qualifiers, mangle};
use spirv::{Dim, Op};

/// Forward pointers let a chain of pointers grow at its far end, so it is followed only this far.
const MOST_INDIRECTIONS: u32 = 8;

/// How to read an integer, which has no sign in a kernel's types.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Sign {
    Signed,
    Unsigned,
}

impl Sign {
    pub fn unsigned_if(condition: bool) -> Self {
        if condition { Self::Unsigned } else { Self::Signed }
    }
}

fn primitive(ty: Type, sign: Sign) -> Option<Primitive> {
    let has_sign = |primitive: Primitive| {
        primitive.is_signed() == (sign == Sign::Signed) || !Primitive::INTEGERS.contains(&primitive)
    };
    Primitive::numbers()
        .chain([Primitive::Bool])
        .find(|&primitive| Some(primitive.scalar()) == ty.scalar() && has_sign(primitive))
}

/// The name of a scalar or a vector in OpenCL C, such as `uint4`.
pub fn type_name(ty: Type, sign: Sign) -> String {
    let lane = match (primitive(ty, sign), ty.scalar()) {
        (Some(primitive), _) => primitive.name().to_owned(),
        (None, Some(Scalar::Int(bits))) => format!("int{bits}_t"),
        (None, _) => "void".to_owned(),
    };
    lane + &lane_suffix(ty)
}

/// The number of lanes of a vector, and nothing for a scalar.
pub fn lane_suffix(ty: Type) -> String {
    if let Type::Vector(_, lanes) = ty { lanes.to_string() } else { String::new() }
}

/// A scalar or a vector in a symbol.
pub fn lanes_param(ty: Type, sign: Sign) -> Param {
    primitive(ty, sign).map_or_else(|| Param::Named(type_name(ty, sign)), |lane| Param::Lanes(lane, ty.lanes()))
}

/// A pointer into `space` in a symbol. `qualifiers` need not name the space.
pub fn pointer_param(space: AddressSpace, qualifiers: Qualifiers, object: Param) -> Param {
    numbered_pointer(AddressSpaces::SPIR.number(space), qualifiers, object)
}

fn numbered_pointer(space: u32, qualifiers: Qualifiers, object: Param) -> Param {
    let space = Some(space).filter(|&number| number != 0);
    match (Qualifiers { space, ..qualifiers }) {
        qualifiers if qualifiers == Qualifiers::default() => Param::Pointer(object.into()),
        qualifiers => Param::pointer(qualifiers, object),
    }
}

/// `param` with its pointers into the spaces that `map` gives for SPIR's.
fn remapped(param: Param, map: SpaceMap) -> Param {
    let Param::Pointer(object) = param else { return param };
    let (qualifiers, object) = match *object {
        Param::Qualified(qualifiers, object) => (qualifiers, *object),
        object => (Qualifiers::default(), object),
    };
    numbered_pointer(map.number(qualifiers.space.unwrap_or(0)), qualifiers, remapped(object, map))
}

impl Handle {
    /// As the functions that are named after instructions take it.
    pub fn spirv_param(&self) -> Param {
        let element =
            |ty: &Option<Type>| ty.map_or("void".into(), |ty| type_name(ty, Sign::unsigned_if(ty == Type::int(32))));
        let details = self.elements.iter().map(element).chain(self.numbers.iter().map(u32::to_string));
        let details: String = details.map(|detail| format!("_{detail}")).collect();
        let name = format!("__spirv_{}{}{details}", self.name, if details.is_empty() { "" } else { "_" });
        pointer_param(self.space(), Qualifiers::default(), Param::Named(name))
    }

    /// As the builtins of OpenCL C take it.
    pub fn opencl_param(&self) -> Param {
        Param::Named(match self.opcode {
            Op::TypeImage => format!("ocl_{}_{}", self.image_name(), ["ro", "wo", "rw"][self.access()]),
            Op::TypeDeviceEvent => "ocl_clkevent".into(),
            Op::TypeSampler | Op::TypeEvent | Op::TypeQueue | Op::TypeReserveId | Op::TypePipe => {
                format!("ocl_{}", self.name.to_lowercase())
            }
            _ => return self.spirv_param(),
        })
    }

    fn source_name(&self) -> String {
        match self.opcode {
            Op::TypeImage => self.image_name() + "_t",
            Op::TypeDeviceEvent => "clk_event_t".into(),
            Op::TypeReserveId => "reserve_id_t".into(),
            Op::TypePipe => "pipe".into(),
            _ => self.name.to_lowercase() + "_t",
        }
    }

    fn image_name(&self) -> String {
        let buffer = if self.numbers[0] == Dim::DimBuffer as u32 { "_buffer" } else { "" };
        let flagged = |index: usize, suffix| if self.numbers[index] == 1 { suffix } else { "" };
        format!(
            "image{}d{buffer}{}{}{}",
            self.dimensions(),
            flagged(2, "_array"),
            flagged(3, "_msaa"),
            flagged(1, "_depth")
        )
    }

    /// Those of an image, not counting an array's.
    pub fn dimensions(&self) -> u16 {
        match Dim::from_u32(self.numbers[0]) {
            Some(Dim::Dim1D | Dim::DimBuffer) => 1,
            Some(Dim::Dim3D) => 3,
            _ => 2,
        }
    }

    pub fn is_depth_image(&self) -> bool {
        self.numbers[1] == 1
    }

    pub fn is_image_array(&self) -> bool {
        self.numbers[2] == 1
    }

    /// Of an image or a pipe: 0 to read, 1 to write, 2 for both.
    pub fn access(&self) -> usize {
        self.numbers.last().map_or(0, |&access| access.min(2) as usize)
    }
}

impl Reader<'_> {
    /// The symbol of the builtin `name` that takes `params`.
    pub fn mangled(&self, name: &str, mut params: Vec<Param>) -> String {
        if self.form.spaces != SpaceMap::default() {
            params = params.into_iter().map(|param| remapped(param, self.form.spaces)).collect();
        }
        mangle(name, &params)
    }

    /// The type `id` in a symbol. Its pointers have `qualifiers`.
    pub fn param(&self, id: Id, sign: Sign, qualifiers: Qualifiers, handles: fn(&Handle) -> Param) -> Param {
        let (spaces, object) = self.indirections(id);
        let mut param = match object.and_then(|id| self.types.get(&id)).and_then(|info| Some((&info.kind, info.ir?))) {
            Some((Kind::Handle(handle), _)) => handles(handle),
            Some((_, ty @ Type::Aggregate(_))) => Param::Named(self.struct_name(ty).1.into()),
            Some((_, ty)) => lanes_param(ty, sign),
            None => Param::Void,
        };
        for &space in spaces.iter().rev() {
            param = pointer_param(space, qualifiers, param);
        }
        param
    }

    /// The type `id` as OpenCL C would write it, without qualifiers.
    pub fn source_name(&self, id: Id, sign: Sign) -> String {
        let (spaces, object) = self.indirections(id);
        let name = match object.and_then(|id| self.types.get(&id)).and_then(|info| Some((&info.kind, info.ir?))) {
            Some((Kind::Handle(handle), _)) => handle.source_name(),
            Some((_, ty @ Type::Aggregate(_))) => <[&str; 2]>::from(self.struct_name(ty)).join(" "),
            Some((_, ty)) => type_name(ty, sign),
            None => "void".into(),
        };
        name + &"*".repeat(spaces.len())
    }

    /// The spaces of the pointers that lead from `id` to some other type, and that type. Arrays decay on the way.
    fn indirections(&self, mut id: Id) -> (Vec<AddressSpace>, Option<Id>) {
        let mut spaces = Vec::new();
        for _ in 0..MOST_INDIRECTIONS {
            match self.types.get(&id).map(|info| (&info.kind, info.ir)) {
                Some((&Kind::Pointer(pointee), Some(Type::Scalar(Scalar::Pointer(space))))) => {
                    spaces.push(space);
                    id = pointee.unwrap_or(0);
                }
                Some((&Kind::Sequence(element), Some(Type::Aggregate(_)))) => id = element,
                _ => return (spaces, Some(id)),
            }
        }
        (spaces, None)
    }

    /// The keyword and the tag in a name such as `struct.point`.
    fn struct_name(&self, ty: Type) -> (&str, &str) {
        let Type::Aggregate(id) = ty else { return ("struct", "") };
        let Aggregate::Struct { name: Some(name), .. } = &self.module.aggregates()[id] else { return ("struct", "") };
        self.budget.note(name.len());
        name.split_once('.').unwrap_or(("struct", name))
    }
}
