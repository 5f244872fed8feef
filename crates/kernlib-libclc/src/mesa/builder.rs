//! Puts overloads into a module, in as few instructions as it can: every program waits while Mesa reads them all.

use super::hooks::{Body, Choice, Hooks, trace_for_all};
use kernlib_builtins::{Accuracy, ClType, Definition, Overload, OverloadBody, Platform, alignment};
use kernlib_ir::trace::*;
use kernlib_ir::{Aggregate, Flags, FunctionId, Linkage, Module, Op, Primitive, Profile, Tree, Type};
use rustc_hash::FxHashMap;
use std::cell::RefCell;

/// The widest vector that is taken apart lane by lane. Wider ones are halved.
const WIDEST_BY_LANE: u16 = 4;

pub struct Builder {
    platform: Platform,
    level: Accuracy,
    hooks: Hooks,
    /// A function is added in the middle of tracing its first caller.
    module: RefCell<Module>,
    /// By definition and width.
    lanewise: RefCell<FxHashMap<(*const Definition, u16), FunctionId>>,
}

impl Builder {
    pub fn new(platform: Platform, level: Accuracy) -> Self {
        let mut module = Module::default();
        Self { platform, level, hooks: Hooks::define(&mut module), module: module.into(), lanewise: RefCell::default() }
    }

    pub fn finish(self) -> Module {
        self.module.into_inner()
    }

    pub fn export(&mut self, symbol: String, overload: &Overload) {
        let params: Vec<Type> = overload.params.iter().map(|&param| self.ty(param)).collect();
        // Mesa calls `fma` where the device has none. It would take a fused variant of it for a recursion.
        let choices = if overload.name == "fma" { &[][..] } else { &[self.hooks.fma, self.hooks.subnormals] };
        let function = match overload.body {
            OverloadBody::Lanewise { definition, lanes } if params == vectors(&definition.params, lanes) => {
                self.lanewise(definition, lanes, choices)
            }
            OverloadBody::Lanewise { definition, lanes } => self.add(trace(self.platform.profile, &params, |args| {
                let (values, pointer) = args.split_at(definition.params.len());
                let spread = |&value: &Dyn| match value.ty().lanes() {
                    1 => Dyn::from_lanes(&vec![value; lanes.into()]),
                    _ => value,
                };
                let results = self.call(definition, &values.iter().map(spread).collect::<Vec<_>>(), choices);
                if let [pointer] = pointer {
                    pointer.store(results[1], alignment(definition.results[1], lanes));
                }
                results[0]
            })),
            OverloadBody::Whole(_) => self.add_for_all(choices, &params, &|args| {
                overload.record(args, |definition, args| self.call(definition, args, choices))
            }),
        };
        let function = &mut self.module.get_mut().functions[function];
        (function.name, function.linkage) = (symbol, Linkage::External);
    }

    /// Mesa holds an event in 32 bits, whatever the width of a pointer.
    fn ty(&mut self, ty: ClType) -> Type {
        let event = || Aggregate::Handle { name: kernlib_spirv::write::EVENT.into(), types: vec![], numbers: vec![] };
        if ty == ClType::EVENT { self.module.get_mut().intern(event()) } else { ty.ir(&self.platform) }
    }

    fn add(&self, tree: Tree) -> FunctionId {
        let functions = &mut self.module.borrow_mut().functions;
        // Mesa links by name, so this must be one that no kernel's own function has.
        functions.push(tree.lower(format!("__kl{}", functions.len()), Linkage::Internal))
    }

    fn add_for_all(&self, choices: &[Choice], params: &[Type], body: &Body) -> FunctionId {
        // Only its caller's use of double shows that the device has it.
        let fp64 = params.iter().any(|param| param.scalar() == Some(Primitive::Double.scalar()));
        self.add(trace_for_all(Profile { fp64, ..self.platform.profile }, choices, params, body))
    }

    /// Records a call of `definition` on `args`, which all have the same width.
    fn call(&self, definition: &Definition, args: &[Dyn], choices: &[Choice]) -> Vec<Dyn> {
        let lanes = args[0].ty().lanes();
        let callee = self.lanewise(definition, lanes, choices);
        emit(Op::Call(callee), Flags::empty(), args, &vectors(&definition.results, lanes))
    }

    /// The function that applies `definition` to each of `lanes` lanes, and returns all of its results.
    fn lanewise(&self, definition: &Definition, lanes: u16, choices: &[Choice]) -> FunctionId {
        let key = (std::ptr::from_ref(definition), lanes);
        if let Some(&known) = self.lanewise.borrow().get(&key) {
            return known;
        }
        let params = vectors(&definition.params, lanes);
        let function = match lanes {
            1 => self.add_for_all(choices, &params, &|args| definition.call(args, self.level)),
            _ => self.add(trace(self.platform.profile, &params, |args| {
                let parts = transpose(args.iter().map(|&arg| split(arg)).collect());
                let results = parts.iter().map(|args| self.call(definition, args, choices)).collect();
                transpose(results).iter().map(|parts| join(parts)).collect::<Vec<_>>()
            })),
        };
        self.lanewise.borrow_mut().insert(key, function);
        function
    }
}

fn vectors(elements: &[Primitive], lanes: u16) -> Vec<Type> {
    elements.iter().map(|element| Type::of(element.scalar(), lanes)).collect()
}

fn split(vector: Dyn) -> Vec<Dyn> {
    let half = u32::from(vector.ty().lanes() / 2);
    match vector.ty().lanes() {
        ..=WIDEST_BY_LANE => vector.lanes(),
        _ => vec![vector.shuffle(vector, 0..half), vector.shuffle(vector, half..2 * half)],
    }
}

fn join(parts: &[Dyn]) -> Dyn {
    match parts[0].ty().lanes() {
        1 => Dyn::from_lanes(parts),
        half => parts[0].shuffle(parts[1], 0..2 * u32::from(half)),
    }
}

fn transpose(rows: Vec<Vec<Dyn>>) -> Vec<Vec<Dyn>> {
    (0..rows[0].len()).map(|column| rows.iter().map(|row| row[column]).collect()).collect()
}
