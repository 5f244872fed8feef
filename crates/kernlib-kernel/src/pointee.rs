//! What a kernel's pointer points to, judged by the accesses through it.
//!
//! clang calls a pointer one to bytes whenever it has lost track of the type, which without optimisation is always.

use kernlib_ir::{Body, Cast, FunctionId, Inst, Module, Op, Primitive, Type, Value};
use kernlib_llvm::mangle::name_in;
use std::collections::{BTreeSet, HashSet};

/// The one type that `kernel` reads and writes through its parameter at `index`, or else `void`.
pub fn accessed_type(module: &Module, kernel: FunctionId, index: usize) -> String {
    let mut flow = Flow { module, reached: BTreeSet::new(), types: HashSet::new() };
    flow.enter(kernel, index);
    let mut known = 0;
    while known < flow.reached.len() {
        known = flow.reached.len();
        let functions: BTreeSet<FunctionId> = flow.reached.iter().map(|&(function, ..)| function).collect();
        functions.into_iter().for_each(|function| flow.walk(function));
    }
    let [ty] = Vec::from_iter(flow.types)[..] else { return "void".into() };
    let Some(lane) = Primitive::numbers().find(|lane| Some(lane.scalar()) == ty.scalar()) else { return "void".into() };
    if ty.lanes() == 1 { lane.name().into() } else { format!("{lane}{}", ty.lanes()) }
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Role {
    /// It points into the array.
    Pointer,
    /// It is the address of a variable that holds such a pointer.
    Variable,
}

struct Flow<'m> {
    module: &'m Module,
    reached: BTreeSet<(FunctionId, Value, Role)>,
    types: HashSet<Type>,
}

impl Flow<'_> {
    fn enter(&mut self, function: FunctionId, index: usize) {
        let body = self.module.functions[function].body.as_ref();
        let param = body.and_then(|body| body.blocks[Body::ENTRY].params.get(index));
        self.reached.extend(param.map(|&param| (function, param, Role::Pointer)));
    }

    fn walk(&mut self, function: FunctionId) {
        let body = self.module.functions[function].body.as_ref().expect("only bodies have values");
        for block in body.reverse_postorder().into_iter().map(|block| &body.blocks[block]) {
            for inst in &block.insts {
                for (position, &arg) in inst.args.iter().enumerate() {
                    for role in [Role::Pointer, Role::Variable] {
                        if self.reached.contains(&(function, arg, role)) {
                            self.follow(function, body, inst, position, role);
                        }
                    }
                }
            }
            for edge in block.terminator.edges() {
                for (&arg, &param) in edge.args.iter().zip(&body.blocks[edge.target].params) {
                    if self.reached.contains(&(function, arg, Role::Pointer)) {
                        self.reached.insert((function, param, Role::Pointer));
                    }
                }
            }
        }
    }

    /// Notes what `inst` does with its operand at `position`, which has that `role`.
    fn follow(&mut self, function: FunctionId, body: &Body, inst: &Inst, position: usize, role: Role) {
        let mut reach = |value: Value, role| self.reached.extend([(function, value, role)]);
        let type_of = |operand: usize| inst.results.first().or(inst.args.get(operand)).map(|&it| body.values.ty(it));
        match (&inst.op, position, role) {
            (Op::Cast(Cast::Bits | Cast::AddressSpace), ..) | (Op::Offset(_) | Op::Select, _, Role::Pointer) => {
                reach(inst.results[0], role)
            }
            (Op::Load { .. }, _, Role::Variable) => reach(inst.results[0], Role::Pointer),
            (Op::Store { .. }, 1, Role::Pointer) => reach(inst.args[0], Role::Variable),
            (Op::Load { .. } | Op::Store { .. } | Op::Atomic(..), 0, Role::Pointer) => self.types.extend(type_of(1)),
            (&Op::Call(callee), _, Role::Pointer) => match name_in(&self.module.functions[callee].name).unwrap_or("") {
                name if name.starts_with("atom") && !name.contains("compare_exchange") => self.types.extend(type_of(1)),
                name if name.starts_with("vload") || name.starts_with("vstore") => {
                    let lane = if name.contains("half") {
                        Some(Primitive::Half.scalar())
                    } else {
                        type_of(0).and_then(Type::scalar)
                    };
                    self.types.extend(lane.map(Type::from));
                }
                _ => self.enter(callee, position),
            },
            _ => {}
        }
    }
}
