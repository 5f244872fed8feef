//! Adds overloads to a module that LLVM will optimise.
//!
//! Each definition is traced once, as a function of one lane. Every width and pointer form of it is a wrapper of calls.

use kernlib_builtins::{Accuracy, ClType, Definition, Object, Overload, OverloadBody, Platform};
use kernlib_ir::trace::{Dyn, Kind, Val, emit, if_else, repeat_while, trace, with_profile};
use kernlib_ir::{
    Attribute, Attributes, Flags, Function, FunctionId, Inst, Linkage, Module, Op, Primitive, Profile, Tree, Type,
};
use rustc_hash::FxHashMap;
use std::cell::RefCell;

/// A function of more instructions than this is not forced into each lane of a vector. LLVM weighs it instead.
const SMALL_FUNCTION: usize = 32;

/// Where registers cannot be spilled, a function of more instructions than this takes a wide vector's lanes in a loop.
const LARGE_FUNCTION: usize = 256;

pub(crate) struct Builder<'m> {
    pub(crate) module: &'m mut Module,
    platform: Platform,
    level: Accuracy,
    /// Whether the kernel that the code is linked into may flush subnormals although the platform keeps them.
    may_flush: bool,
    /// Whether the back end can keep in memory what does not fit the registers.
    pub(crate) can_spill: bool,
    /// The function for each definition, by its id, at each level.
    lanes: FxHashMap<(usize, Accuracy), FunctionId>,
    /// What vectors call in place of each of those.
    unforced: FxHashMap<FunctionId, FunctionId>,
}

impl<'m> Builder<'m> {
    pub(crate) fn new(module: &'m mut Module, platform: Platform, level: Accuracy, may_flush: bool) -> Self {
        Self {
            module,
            platform,
            level,
            may_flush,
            can_spill: true,
            lanes: FxHashMap::default(),
            unforced: FxHashMap::default(),
        }
    }

    /// Adds `overload` as an internal function called `symbol`.
    pub(crate) fn add(&mut self, overload: &Overload, symbol: &str) -> FunctionId {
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
    pub(crate) fn define(&mut self, overload: &Overload) -> Function {
        let signature = overload.signature(&self.platform);
        let types = || signature.params.iter().chain(&signature.results);
        let (level, on_vectors) = (self.level, types().any(|ty| ty.lanes() > 1));
        // A wrapper only moves lanes, so it is the same in every mode.
        let computes_floats =
            matches!(overload.body, OverloadBody::Whole(_)) && types().any(|ty| ty.scalar() == f32::TYPE.scalar());
        if let OverloadBody::Lanewise { definition, lanes: lanes @ 8.. } = overload.body
            && !self.can_spill
        {
            let scalar = self.lane_function(definition, level);
            if inlined_size(self.module, scalar) > LARGE_FUNCTION {
                let in_turn = |_: &Definition, args: &[Dyn]| call_in_turn(self.module, scalar, args, lanes);
                let record = |args: &[Dyn]| overload.record_by_vector(args, in_turn);
                return internal(trace(self.platform.profile, &signature.params, record), true);
            }
        }
        let mut force_inline = true;
        let tree = self.trace_modes(&signature.params, computes_floats, |builder, args| {
            overload.record(args, |definition, args| {
                let scalar = builder.lane_function(definition, level);
                let callee = if on_vectors { builder.unforced(scalar) } else { scalar };
                force_inline &= callee == scalar;
                call(builder.module, callee, args)
            })
        });
        internal(tree, force_inline)
    }

    /// The function of one lane, if `overload` would do nothing but call it, and no other overload has taken it.
    fn lane_function_that_is(&mut self, overload: &Overload) -> Option<FunctionId> {
        let OverloadBody::Lanewise { definition, lanes: 1 } = overload.body else { return None };
        let id = self.lane_function(definition, self.level);
        let function = &self.module.functions[id];
        (function.name == lane_name(id) && function.signature == overload.signature(&self.platform)).then_some(id)
    }

    fn lane_function(&mut self, definition: &Definition, level: Accuracy) -> FunctionId {
        if let Some(&known) = self.lanes.get(&(definition.id(), level)) {
            return known;
        }
        let params: Vec<Type> = definition.params.iter().map(|param| param.scalar().into()).collect();
        let computes_floats = definition.params.iter().chain(&definition.results).any(|ty| ty.format().is_some());
        let tree = self.trace_modes(&params, computes_floats, |builder, args| {
            definition.call_with(args, level, |float, args| {
                let float = builder.lane_function(float, Accuracy::Fast);
                call(builder.module, float, args)
            })
        });
        let name = lane_name(self.module.functions.next_key());
        let id = self.module.functions.push(Function { name, ..internal(tree, true) });
        self.lanes.insert((definition.id(), level), id);
        id
    }

    /// The function `scalar` if it is small, and otherwise a caller of it that need not be inlined.
    fn unforced(&mut self, scalar: FunctionId) -> FunctionId {
        if let Some(&known) = self.unforced.get(&scalar) {
            return known;
        }
        let mut caller = scalar;
        if inlined_size(self.module, scalar) > SMALL_FUNCTION {
            caller = self.add_forwarder(scalar, &lane_name(self.module.functions.next_key()));
            self.module.functions[caller].attributes.function = vec![Attribute::InlineHint, Attribute::NoUnwind];
        }
        self.unforced.insert(scalar, caller);
        caller
    }

    /// Traces `record`. If its code depends on whether subnormals are flushed and the kernel decides that, it holds
    /// both forms behind a test that LLVM folds once it knows the kernel's mode.
    fn trace_modes(
        &mut self,
        params: &[Type],
        computes_floats: bool,
        mut record: impl FnMut(&mut Self, &[Dyn]) -> Vec<Dyn>,
    ) -> Tree {
        let keeping = self.platform.profile;
        let flushing = Profile { subnormals: false, ..keeping };
        let tree = trace(keeping, params, |args| record(self, args));
        if !(self.may_flush && computes_floats) || tree == trace(flushing, params, |args| record(self, args)) {
            return tree;
        }
        let record = RefCell::new(|args: &[Dyn]| record(self, args));
        trace(keeping, params, |args| {
            let arm = |profile| with_profile(profile, || record.borrow_mut()(args));
            let keeps_subnormals = Val::<f32>::with_bits(1).differs(0.0);
            if_else(keeps_subnormals, || arm(keeping), || arm(flushing))
        })
    }
}

fn inlined_size(module: &Module, function: FunctionId) -> usize {
    let size = |inst: &Inst| if let Op::Call(callee) = inst.op { inlined_size(module, callee) } else { 1 };
    instructions(&module.functions[function]).map(size).sum()
}

fn lane_name(id: FunctionId) -> String {
    format!("kernlib.{}", id.as_u32())
}

fn call(module: &Module, callee: FunctionId, args: &[Dyn]) -> Vec<Dyn> {
    emit(Op::Call(callee), Flags::empty(), args, &module.functions[callee].signature.results)
}

/// The vectors of what `callee` gives for each of the `lanes` of `args`. Each round of a loop moves all lanes down by one.
fn call_in_turn(module: &Module, callee: FunctionId, args: &[Dyn], lanes: u16) -> Vec<Dyn> {
    let moved_down = |vector: Dyn, last: Dyn| Dyn::from_lanes(&[&vector.lanes()[1..], &[last]].concat());
    let zeros = |ty: &Type| Dyn::constant(Type::of(ty.scalar().expect("a lane is a number"), lanes), 0);
    let round = |(done, args, results): (Val<u32>, Vec<Dyn>, Vec<Dyn>)| {
        let firsts: Vec<Dyn> = args.iter().map(|arg| arg.lanes()[0]).collect();
        let move_all =
            |vectors: Vec<Dyn>, lasts| vectors.into_iter().zip(lasts).map(|(x, y)| moved_down(x, y)).collect();
        let results = move_all(results, call(module, callee, &firsts));
        (done + 1, move_all(args, firsts), results)
    };
    let results = module.functions[callee].signature.results.iter().map(zeros).collect();
    repeat_while((Val::new(0), args.to_vec(), results), |(done, ..)| done.below(i64::from(lanes)), round).2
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
