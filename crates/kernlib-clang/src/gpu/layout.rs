//! On AMD GCN a local or private pointer has 32 bits. clang has counted 64 for it in every size and offset.

use kernlib_ir::builder::I64;
use kernlib_ir::{AddressSpace, Aggregate, Attribute, Compound, Constant, Module, Op, Scalar, Type};
use std::collections::HashMap;

/// Lays memory out with a 64-bit integer in the place of each such pointer. Accesses use its lower half.
pub fn keep_room_for_pointers(module: &mut Module) {
    let mut padded: HashMap<Type, Type> =
        [AddressSpace::Local, AddressSpace::Private].map(|space| (Scalar::Pointer(space).into(), I64)).into();
    for (id, mut aggregate) in module.aggregates().clone() {
        let members = match &mut aggregate {
            Aggregate::Array(element, _) => std::slice::from_mut(element),
            Aggregate::Struct { fields, .. } => fields,
            Aggregate::Handle { .. } => &mut [],
        };
        members.iter_mut().for_each(|member| *member = *padded.get(member).unwrap_or(member));
        padded.insert(Type::Aggregate(id), module.intern(aggregate));
    }
    let pad = |ty: &mut Type| *ty = *padded.get(ty).unwrap_or(ty);
    let pad_op = |op: &mut Op| {
        if let Op::Allocate { element, .. } | Op::Offset(element) = op {
            pad(element);
        }
    };
    for function in module.functions.values_mut() {
        for (_, attribute) in &mut function.attributes.params {
            if let Attribute::ByValue(ty) | Attribute::StructReturn(ty) = attribute {
                pad(ty);
            }
        }
        let blocks = function.body.iter_mut().flat_map(|body| body.blocks.values_mut());
        blocks.flat_map(|block| &mut block.insts).for_each(|inst| pad_op(&mut inst.op));
    }
    for compound in module.compounds.values_mut() {
        if let Compound::Expression(op, ..) = compound {
            pad_op(op);
        }
    }
    for global in module.globals.values_mut().filter(|global| !matches!(global.initial, Some(Constant::Global(_)))) {
        pad(&mut global.ty);
    }
}
