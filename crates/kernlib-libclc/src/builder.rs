//! Adds overloads to a module that LLVM will optimise.
//!
//! Each definition is traced once, as a function of one lane. Every width and pointer form of it is a wrapper of calls.

use kernlib_builtins::{Accuracy, ClType, Definition, Object, Overload, OverloadBody, Platform};
use kernlib_ir::trace::{Dyn, Val, emit, if_else, trace, with_profile};
use kernlib_ir::{
    Attribute, Attributes, Flags, Function, FunctionId, Inst, Linkage, Module, Op, Primitive, Profile, Tree, Type,
};
use rustc_hash::FxHashMap;
use std::ptr;

/// A function of more instructions than this is not forced into each lane of a vector. LLVM weighs it instead.
const SMALL_FUNCTION: usize = 32;

pub(crate) struct Builder<'m> {
    pub(crate) module: &'m mut Module,
    platform: Platform,
    level: Accuracy,
    /// Whether the kernel that the code is linked into may flush subnormals although the platform keeps them.
    may_flush: bool,
    /// The function for each definition and width class: `true` serves the lanes of vectors.
    lanes: FxHashMap<(*const Definition, bool), FunctionId>,
}

impl<'m> Builder<'m> {
    pub(crate) fn new(module: &'m mut Module, platform: Platform, level: Accuracy, may_flush: bool) -> Self {
        Self { module, platform, level, may_flush, lanes: FxHashMap::default() }
    }

    /// Adds `overload` as an internal function called `symbol`.
    pub(crate) fn add(&mut self, overload: &Overload<'static>, symbol: &str) -> FunctionId {
        let id = match self.lane_function_that_is(overload) {
            Some(id) => id,
            None => {
                let function = self.define(overload);
                self.module.functions.push(function)
            }
        };
        let function = &mut self.module.functions[id];
        function.name = symbol.to_owned();
        function.attributes.result = overload.result.and_then(extension).into_iter().collect();
        function.attributes.params =
            (0..).zip(&overload.params).filter_map(|(i, &ty)| Some((i, extension(ty)?))).collect();
        id
    }

    /// Adds a function called `name` that only calls `callee`, and has its attributes.
    pub(crate) fn add_forwarder(&mut self, callee: FunctionId, name: &str) -> FunctionId {
        let params = &self.module.functions[callee].signature.params;
        let tree = trace(self.platform.profile, params, |args| call(self.module, callee, args));
        let attributes = self.module.functions[callee].attributes.clone();
        self.module.functions.push(Function { attributes, ..tree.lower(name, Linkage::Internal) })
    }

    /// `overload` as an internal function without a name. What it calls is added to the module.
    pub(crate) fn define(&mut self, overload: &Overload<'static>) -> Function {
        let params = overload.signature(&self.platform).params;
        let level = self.level;
        match overload.body {
            OverloadBody::Lanewise { definition, lanes } => {
                let lane = self.lane_function(definition, lanes > 1);
                let record = |args: &[Dyn]| overload.record(args, |_, args| call(self.module, lane, args));
                let forced = self.module.functions[lane].attributes.function.contains(&Attribute::AlwaysInline);
                internal(trace(self.platform.profile, &params, record), forced)
            }
            OverloadBody::Whole(_) => {
                let is_float = |ty: &ClType| matches!(ty, ClType::Value(Object::Lanes(Primitive::Float, _)));
                let uses_float = overload.params.iter().chain(&overload.result).any(is_float);
                let record = |args: &[Dyn]| overload.record(args, |definition, args| definition.call(args, level));
                internal(self.trace_modes(&params, uses_float, record), true)
            }
        }
    }

    /// The function of one lane, if `overload` would do nothing but call it, and no other overload has taken it.
    fn lane_function_that_is(&mut self, overload: &Overload<'static>) -> Option<FunctionId> {
        let OverloadBody::Lanewise { definition, lanes: 1 } = overload.body else { return None };
        let id = self.lane_function(definition, false);
        let function = &self.module.functions[id];
        (function.name == lane_name(id) && function.signature == overload.signature(&self.platform)).then_some(id)
    }

    fn lane_function(&mut self, definition: &'static Definition, for_vectors: bool) -> FunctionId {
        if let Some(&known) = self.lanes.get(&(ptr::from_ref(definition), for_vectors)) {
            return known;
        }
        let name = lane_name(self.module.functions.next_key());
        let id = if for_vectors {
            self.unforced(definition)
        } else {
            let params: Vec<Type> = definition.params.iter().map(|param| param.scalar().into()).collect();
            let uses_float = definition.params.iter().chain(&definition.results).any(|ty| ty.format().is_some());
            let tree = self.trace_modes(&params, uses_float, |args| definition.call(args, self.level));
            self.module.functions.push(Function { name, ..internal(tree, true) })
        };
        self.lanes.insert((ptr::from_ref(definition), for_vectors), id);
        id
    }

    /// The function of one lane if it is small, and otherwise a caller of it that need not be inlined.
    fn unforced(&mut self, definition: &'static Definition) -> FunctionId {
        let scalar = self.lane_function(definition, false);
        if instructions(&self.module.functions[scalar]).nth(SMALL_FUNCTION).is_none() {
            return scalar;
        }
        let caller = self.add_forwarder(scalar, &lane_name(self.module.functions.next_key()));
        self.module.functions[caller].attributes.function = vec![Attribute::InlineHint, Attribute::NoUnwind];
        caller
    }

    /// Traces `record`. If its code depends on whether subnormals are flushed and the kernel decides that, it holds
    /// both forms behind a test that LLVM folds once it knows the kernel's mode.
    fn trace_modes(&self, params: &[Type], uses_float: bool, record: impl Fn(&[Dyn]) -> Vec<Dyn>) -> Tree {
        let keeping = self.platform.profile;
        let flushing = Profile { subnormals: false, ..keeping };
        let tree = trace(keeping, params, &record);
        if !(self.may_flush && uses_float) || tree == trace(flushing, params, &record) {
            return tree;
        }
        trace(keeping, params, |args| {
            let keeps_subnormals = Val::<f32>::with_bits(1).differs(0.0);
            if_else(keeps_subnormals, || record(args), || with_profile(flushing, || record(args)))
        })
    }
}

fn lane_name(id: FunctionId) -> String {
    format!("kernlib.{}", id.as_u32())
}

fn call(module: &Module, callee: FunctionId, args: &[Dyn]) -> Vec<Dyn> {
    emit(Op::Call(callee), Flags::empty(), args, &module.functions[callee].signature.results)
}

fn internal(tree: Tree, force_inline: bool) -> Function {
    let mut function = tree.lower("", Linkage::Internal);
    let convergent = instructions(&function)
        .any(|inst| matches!(inst.op, Op::Barrier(_) | Op::SubGroupShuffle | Op::SubGroupBallot));
    let inlining = if force_inline { Attribute::AlwaysInline } else { Attribute::InlineHint };
    let attributes = [inlining, Attribute::NoUnwind].into_iter().chain(convergent.then_some(Attribute::Convergent));
    function.attributes = Attributes { function: attributes.collect(), ..Attributes::default() };
    function
}

fn instructions(function: &Function) -> impl Iterator<Item = &Inst> {
    function.body.iter().flat_map(|body| body.blocks.values()).flat_map(|block| &block.insts)
}

/// On every target clang widens a scalar narrower than `int`, and passes all else as it is.
fn extension(ty: ClType) -> Option<Attribute> {
    match ty {
        ClType::Value(Object::Lanes(Primitive::Char | Primitive::Short, 1)) => Some(Attribute::SignExtend),
        ClType::Value(Object::Lanes(Primitive::Bool | Primitive::UChar | Primitive::UShort, 1)) => {
            Some(Attribute::ZeroExtend)
        }
        _ => None,
    }
}
