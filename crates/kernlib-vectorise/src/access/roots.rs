//! What each pointer is counted from.

use crate::gangs::{Gangs, SMALL_OBJECT};
use cranelift_entity::SecondaryMap;
use kernlib_ir::{AddressSpace, BlockId, Body, Cast, Constant, Flags, Inst, Layout, Module, Op, Scalar, Type, Value};
use std::mem;

/// A pointer's *root* is an earlier one into the same object, if that is known to be [small](SMALL_OBJECT).
pub type Roots = SecondaryMap<Value, Option<Value>>;

/// Those of the blocks in `order`, which is the reverse postorder.
pub fn find(module: &Module, body: &Body, order: &[BlockId], gangs: Gangs) -> Roots {
    let (layout, mut search) = (Layout::new(module, 8), Search { found: SecondaryMap::new(), has_changed: true });
    let is_pointer = |value: &Value| matches!(body.values.ty(*value), Type::Scalar(Scalar::Pointer(_)));
    let are_small = !gangs.grouping.is_large;
    for (value, data) in body.values.0.iter().filter(|(value, data)| data.constant.is_some() && is_pointer(value)) {
        let is_small = |id| layout.extent(module.globals[id].ty).size < SMALL_OBJECT;
        search.found[value] =
            Some(matches!(data.constant, Some(Constant::Global(id)) if is_small(id)).then_some(value));
    }
    for &param in body.blocks[Body::ENTRY].params.iter().filter(|param| is_pointer(param)) {
        let is_local = body.values.ty(param) == Type::pointer(AddressSpace::Local);
        search.found[param] = Some((are_small || is_local && param == arena(body)).then_some(param));
    }
    while mem::take(&mut search.has_changed) {
        for block in order.iter().map(|&id| &body.blocks[id]) {
            for inst in block.insts.iter().filter(|inst| inst.results.first().is_some_and(is_pointer)) {
                search.visit(inst, are_small);
            }
            for edge in block.terminator.edges() {
                let passed = body.blocks[edge.target].params.iter().zip(&edge.args);
                passed.filter(|(param, _)| is_pointer(param)).for_each(|(&param, &arg)| search.merge(param, arg));
            }
        }
    }
    let mut roots = Roots::new();
    search.found.iter().for_each(|(value, root)| roots[value] = root.flatten());
    roots
}

fn arena(body: &Body) -> Value {
    *body.blocks[Body::ENTRY].params.last().expect("a parameter is being looked at")
}

struct Search {
    /// Set once a pointer has been met.
    found: SecondaryMap<Value, Option<Option<Value>>>,
    has_changed: bool,
}

impl Search {
    fn visit(&mut self, inst: &Inst, arguments_are_small: bool) {
        let result = inst.results[0];
        let root = match inst.op {
            Op::Select => return inst.args[1..].iter().for_each(|&arg| self.merge(result, arg)),
            Op::Offset(_) | Op::Cast(Cast::AddressSpace | Cast::Bits) => self.found[inst.args[0]],
            Op::Allocate { .. } => Some(Some(result)),
            // The pixels of an image.
            Op::Cast(Cast::IntToPointer) if inst.flags.contains(Flags::IN_RANGE) => {
                Some(arguments_are_small.then_some(result))
            }
            _ => Some(None),
        };
        self.set(result, root);
    }

    /// Notes that `pointer` may be `source`. One that may have either of two roots is a root itself.
    fn merge(&mut self, pointer: Value, source: Value) {
        let root = match (self.found[pointer], self.found[source]) {
            (known, None) | (None, known) => known,
            (Some(Some(one)), Some(Some(other))) => Some(Some(if one == other { one } else { pointer })),
            _ => Some(None),
        };
        self.set(pointer, root);
    }

    fn set(&mut self, pointer: Value, root: Option<Option<Value>>) {
        self.has_changed |= mem::replace(&mut self.found[pointer], root) != root;
    }
}
