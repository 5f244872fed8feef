//! Puts overloads into a module, in as few instructions as it can: every program waits while Mesa reads them all.

use super::hooks::{Body, Hooks, trace_for_all};
use kernlib_builtins::{Accuracy, ClType, Definition, Overload, OverloadBody, Platform, find};
use kernlib_ir::trace::*;
use kernlib_ir::{
    Aggregate, Flags, Function, FunctionId, Linkage, Module, Op, Primitive, Profile, Signature, Tree, Type,
};
use rustc_hash::FxHashMap;
use std::cell::RefCell;

/// The widest vector that is taken apart lane by lane. Wider ones are halved.
const WIDEST_BY_LANE: u16 = 3;

/// Functions that are the first result of another, which is large enough to hold only once.
const FIRST_RESULTS: [(&str, &str); 2] = [("lgamma", "lgamma_r"), ("remainder", "remquo")];

/// Functions without a variant that uses `fma`. The gamma functions are too large. Mesa calls our `fma` wherever a
/// device has none, even in a branch not taken, so that one would never stop calling itself.
const UNFUSED: [&str; 3] = ["fma", "lgamma_r", "tgamma"];

/// Functions that are at least `precise`. piglit takes its expected values from unrounded inputs, which uses up most of
/// their tolerance.
const PRECISE: [&str; 1] = ["exp10"];

pub struct Builder {
    platform: Platform,
    level: Accuracy,
    hooks: Hooks,
    /// A function is added in the middle of tracing its first caller.
    module: RefCell<Module>,
    /// Every function so far, so that equal ones are added once.
    trees: RefCell<FxHashMap<Signature, Vec<(Tree, FunctionId)>>>,
    /// By the definition's id and the width.
    lanewise: RefCell<FxHashMap<(usize, u16), FunctionId>>,
}

impl Builder {
    pub fn new(platform: Platform, level: Accuracy) -> Self {
        let mut module = Module::default();
        let hooks = Hooks::define(&mut module);
        Self { platform, level, hooks, module: module.into(), trees: RefCell::default(), lanewise: RefCell::default() }
    }

    pub fn finish(self) -> Module {
        self.module.into_inner()
    }

    pub fn export(&mut self, symbol: String, overload: &Overload) {
        let params: Vec<Type> = overload.params.iter().map(|&param| self.ty(param)).collect();
        let record = |args: &[Dyn]| overload.record_by_vector(args, |definition, args| self.call(definition, args));
        let function = match overload.body {
            OverloadBody::Lanewise { definition, lanes } if params == vectors(&definition.params, lanes) => {
                self.lanewise(definition, lanes)
            }
            _ => self.add_for_all_devices(&params, true, &record),
        };
        let functions = &mut self.module.get_mut().functions;
        let Function { name, linkage, signature, .. } = &mut functions[function];
        if *linkage == Linkage::Internal {
            (*name, *linkage) = (symbol, Linkage::External);
        } else {
            let forward = |args: &[Dyn]| emit(Op::Call(function), Flags::empty(), args, &signature.results);
            let forwarder = trace(self.platform.profile, &params, forward).lower(symbol, Linkage::External);
            functions.push(forwarder);
        }
    }

    /// Mesa holds an event in 32 bits, whatever the width of a pointer.
    fn ty(&mut self, ty: ClType) -> Type {
        let event = || Aggregate::Handle { name: kernlib_spirv::write::EVENT.into(), types: vec![], numbers: vec![] };
        if ty == ClType::EVENT { self.module.get_mut().intern(event()) } else { ty.ir(&self.platform) }
    }

    fn add(&self, tree: Tree) -> FunctionId {
        let (mut trees, functions) = (self.trees.borrow_mut(), &mut self.module.borrow_mut().functions);
        let alike = trees.entry(tree.signature()).or_default();
        if let Some((_, equal)) = alike.iter().find(|(other, _)| *other == tree) {
            return *equal;
        }
        // Mesa links by name, so this must be one that no kernel's own function has.
        let function = functions.push(tree.clone().lower(format!("__kl{}", functions.len()), Linkage::Internal));
        alike.push((tree, function));
        function
    }

    fn add_for_all_devices(&self, params: &[Type], may_fuse: bool, body: &Body) -> FunctionId {
        let takes = |element: Primitive| params.iter().any(|param| param.scalar() == Some(element.scalar()));
        // Only a caller's own use of double shows that the device has it. Whoever builds at `exact` vouches for it.
        let fp64 = takes(Primitive::Double) || self.level == Accuracy::Exact;
        let least = Profile { fp64, ..self.platform.profile };
        let choices = [may_fuse.then_some(self.hooks.fma), takes(Primitive::Float).then_some(self.hooks.subnormals)];
        self.add(trace_for_all(least, &Vec::from_iter(choices.into_iter().flatten()), params, body))
    }

    /// Records a call of `definition` on each lane of `args`. A scalar serves every lane.
    fn call(&self, definition: &Definition, args: &[Dyn]) -> Vec<Dyn> {
        let lanes = args.iter().map(|arg| arg.ty().lanes()).max().unwrap_or(1);
        let spread = |&arg: &Dyn| if arg.ty().lanes() == 1 { Dyn::from_lanes(&vec![arg; lanes.into()]) } else { arg };
        let args: Vec<Dyn> = args.iter().map(spread).collect();
        emit(Op::Call(self.lanewise(definition, lanes)), Flags::empty(), &args, &vectors(&definition.results, lanes))
    }

    /// The function that applies `definition` to each of `lanes` lanes, and returns all of its results.
    fn lanewise(&self, definition: &Definition, lanes: u16) -> FunctionId {
        if let Some(&known) = self.lanewise.borrow().get(&(definition.id(), lanes)) {
            return known;
        }
        let params = vectors(&definition.params, lanes);
        let add = |body: &Body| self.add(trace(self.platform.profile, &params, body));
        // At `exact`, a definition may have a form of its own.
        let may_share = self.level != Accuracy::Exact;
        let function = if may_share && definition.is_through_float() {
            add(&|args| definition.call_with(args, self.level, |float, args| self.call(float, args)))
        } else if may_share
            && let Some((_, fuller)) = FIRST_RESULTS.iter().find(|(name, _)| belongs_to(name, definition))
        {
            let fuller = counterpart(fuller, definition).expect("both take the same types");
            add(&|args| self.call(fuller, args)[..1].to_vec())
        } else if lanes > 1 {
            add(&|args| {
                let parts = transpose(args.iter().map(|&arg| split(arg)).collect());
                let results = parts.iter().map(|args| self.call(definition, args)).collect();
                transpose(results).iter().map(|parts| join(parts)).collect()
            })
        } else {
            let is_among = |names: &[&str]| names.iter().any(|name| belongs_to(name, definition));
            let level = if is_among(&PRECISE) { self.level.max(Accuracy::Precise) } else { self.level };
            self.add_for_all_devices(&params, !is_among(&UNFUSED), &|args| definition.call(args, level))
        };
        self.lanewise.borrow_mut().insert((definition.id(), lanes), function);
        function
    }
}

/// The definition of the builtin `name` at the type of `definition`.
fn counterpart(name: &str, definition: &Definition) -> Option<&'static Definition> {
    find(name).ok()?.at(definition.params[0])
}

fn belongs_to(name: &str, definition: &Definition) -> bool {
    counterpart(name, definition).is_some_and(|other| other.id() == definition.id())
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
