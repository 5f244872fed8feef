//! Follows the addresses of private variables to their accesses.

use cranelift_entity::{EntitySet, SecondaryMap};
use kernlib_ir::builder::width;
use kernlib_ir::{BlockId, Body, Cast, Inst, Op, Value};
use std::collections::{BTreeMap, BTreeSet};

pub struct Uses {
    /// The blocks that control can reach, in reverse postorder.
    pub order: Vec<BlockId>,
    /// By the result of the [`Op::Allocate`].
    pub variables: BTreeMap<Value, Variable>,
    origins: SecondaryMap<Value, Option<Origin>>,
}

/// What an address points into.
#[derive(Clone, Copy)]
pub struct Origin {
    pub variable: Value,
    /// Set if it is a constant.
    pub offset: Option<u64>,
}

pub struct Variable {
    /// A multiple of the alignment.
    pub size: u64,
    /// Whether its address goes where it cannot be followed.
    escapes: bool,
    /// Whether an access has an offset that is no constant, or its address is compared.
    needs_address: bool,
    /// The offset and the size of the other accesses.
    slots: BTreeSet<(u64, u64)>,
    /// Has the bits of the offset or else the alignment, and of the size, of each access.
    bits: u64,
}

impl Variable {
    /// Whether any two accesses are known to have the same bytes, or none in common.
    pub fn is_promotable(&self) -> bool {
        let mut neighbours = self.slots.iter().zip(self.slots.iter().skip(1));
        let are_apart = neighbours.all(|(&(start, size), &(next, _))| start.saturating_add(size) <= next);
        !self.escapes && !self.needs_address && are_apart
    }

    /// The largest size of which all offsets and sizes are multiples, if all accesses are known.
    pub fn unit(&self) -> Option<u64> {
        (!self.escapes).then_some(1 << (self.bits | self.size).trailing_zeros())
    }
}

impl Uses {
    pub fn new(body: &Body) -> Self {
        let mut uses =
            Self { order: body.reverse_postorder(), variables: BTreeMap::new(), origins: SecondaryMap::new() };
        let mut entered = EntitySet::new();
        for block in uses.order.clone().into_iter().map(|id| &body.blocks[id]) {
            block.insts.iter().for_each(|inst| uses.visit(body, inst));
            for edge in block.terminator.edges() {
                let is_first = entered.insert(edge.target);
                for (&param, &arg) in body.blocks[edge.target].params.iter().zip(&edge.args) {
                    if is_first { uses.derive(param, arg, None) } else { uses.merge(param, arg) }
                }
            }
        }
        uses
    }

    /// Where `inst` loads or stores, if that is in a private variable.
    pub fn accessed_by(&self, inst: &Inst) -> Option<Origin> {
        if let Op::Load { .. } | Op::Store { .. } = inst.op { self.origins[inst.args[0]] } else { None }
    }

    fn visit(&mut self, body: &Body, inst: &Inst) {
        match (&inst.op, &inst.args[..]) {
            (Op::Allocate { .. }, &[size]) => {
                let size = body.values.bits(size).expect("the size is a constant");
                let (escapes, needs_address, slots, bits) = Default::default();
                self.variables.insert(inst.results[0], Variable { size, escapes, needs_address, slots, bits });
                self.origins[inst.results[0]] = Some(Origin { variable: inst.results[0], offset: Some(0) });
            }
            (Op::Offset(_), &[address, step]) => self.derive(inst.results[0], address, body.values.bits(step)),
            (Op::Cast(Cast::AddressSpace), &[address]) => self.derive(inst.results[0], address, Some(0)),
            (Op::Select, &[_, either, other]) => {
                self.derive(inst.results[0], either, None);
                self.merge(either, other);
            }
            (Op::Compare(_), args) => args.iter().for_each(|&arg| self.note(arg, |it| it.needs_address = true)),
            (&(Op::Load { align } | Op::Store { align }), &[address, ref stored @ ..]) => {
                stored.iter().for_each(|&value| self.escape(value));
                let size = u64::from(width(body.values.ty(moved_by(inst))) / 8);
                let offset = self.origins[address].and_then(|origin| origin.offset);
                self.note(address, |variable| {
                    variable.bits |= size | offset.unwrap_or(align.into());
                    variable.needs_address |= offset.is_none();
                    variable.slots.extend(offset.map(|offset| (offset, size)));
                });
            }
            (_, args) => args.iter().for_each(|&arg| self.escape(arg)),
        }
    }

    /// Lets `result` be `step` bytes after `address`.
    fn derive(&mut self, result: Value, address: Value, step: Option<u64>) {
        let moved = |origin: Origin| origin.offset.zip(step).map(|(offset, step)| offset.wrapping_add(step));
        self.origins[result] = self.origins[address].map(|origin| Origin { offset: moved(origin), ..origin });
    }

    /// Notes that one value may be either of two.
    fn merge(&mut self, either: Value, other: Value) {
        let variable = |value| self.origins[value].map(|origin: Origin| origin.variable);
        if variable(either) != variable(other) {
            self.escape(either);
            self.escape(other);
        }
    }

    fn escape(&mut self, address: Value) {
        self.note(address, |variable| variable.escapes = true);
    }

    fn note(&mut self, address: Value, change: impl FnOnce(&mut Variable)) {
        if let Some(variable) = self.origins[address].and_then(|origin| self.variables.get_mut(&origin.variable)) {
            change(variable);
        }
    }
}

/// The value that `access` loads or stores.
pub fn moved_by(access: &Inst) -> Value {
    access.results.first().copied().unwrap_or_else(|| access.args[1])
}
