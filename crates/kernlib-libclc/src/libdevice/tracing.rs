//! Adds exports to the module, each with its code for both treatments of subnormals.

use super::{Export, Group, Param, profiles};
use kernlib_builtins::Accuracy;
use kernlib_ir::builder::{I8, I32};
use kernlib_ir::trace::{Dyn, Val, if_else, profile, trace, with_profile};
use kernlib_ir::{
    AddressSpace, Aggregate, Attribute, Binary, Compound, Constant, Flags, Function, FunctionId, Global, Linkage,
    Module, Node, Op, Primitive, Region, Signature, Type,
};
use kernlib_llvm::ptx_instruction;
use rustc_hash::FxHashMap;
use std::cell::RefCell;

const POINTER: Type = Type::pointer(AddressSpace::Generic);

/// What the body of an export may ask for.
pub(super) struct Tracing {
    /// The level of the math, unless that is to keep NVIDIA's bounds.
    pub level: Option<Accuracy>,
    module: RefCell<Module>,
    declared: RefCell<FxHashMap<String, FunctionId>>,
    keys: RefCell<FxHashMap<&'static str, Constant>>,
}

impl Tracing {
    pub fn new(module: Module, level: Option<Accuracy>) -> Self {
        Self { level, module: module.into(), declared: RefCell::default(), keys: RefCell::default() }
    }

    pub fn finish(self) -> Module {
        self.module.into_inner()
    }

    pub fn add(&self, export: &Export) {
        let [keeping, flushing] = profiles();
        let types = Vec::from_iter(export.params.iter().map(|param| param.ty()));
        let outs = export.params.iter().filter(|param| matches!(param, Param::Out(_))).count();
        let inputs = &types[..types.len() - outs];
        let [first, second] = profiles().map(|mode| trace(mode, inputs, |args| (export.body)(self, args)));
        let mut tree = trace(keeping, &types, |args| {
            let (args, pointers) = args.split_at(inputs.len());
            let arm = |mode| with_profile(mode, || (export.body)(self, args));
            let mut results = if first == second {
                arm(keeping)
            } else {
                if_else(self.reflect("__CUDA_FTZ").equals(0), || arm(keeping), || arm(flushing))
            };
            for (pointer, result) in pointers.iter().zip(results.split_off(results.len() - outs)) {
                pointer.store(result, kernlib_ir::builder::width(result.ty()) / 8);
            }
            results
        });
        if self.level.is_none() && matches!(export.group, Group::Bounded(_) | Group::Quick) {
            let_last_product_fuse(&mut tree.body);
        }
        let mut function = tree.lower(export.symbol(), Linkage::External);
        function.attributes.function = vec![Attribute::AlwaysInline, Attribute::NoUnwind];
        function.attributes.result.extend((export.result == Some(Primitive::UShort)).then_some(Attribute::ZeroExtend));
        if export.params == [Param::Value(Primitive::UShort)] {
            function.attributes.params.push((0, Attribute::ZeroExtend));
        }
        self.module.borrow_mut().functions.push(function);
    }

    /// Records an `instruction` of PTX. If it is on floats, its `.ftz` stays only in the code that flushes.
    pub fn ptx(&self, instruction: &str, args: &[Dyn], result: Primitive) -> Dyn {
        let is_keeping = profile().subnormals && instruction.contains("f32");
        let instruction = if is_keeping { &instruction.replace(".ftz", "") } else { instruction };
        let result: Type = result.scalar().into();
        let signature = Signature { params: args.iter().map(|arg| arg.ty()).collect(), results: vec![result] };
        Dyn::apply(Op::Call(self.declare(ptx_instruction(instruction, signature))), args, result)
    }

    /// What the compiler that links the file says of one of its settings. That is 0 if it knows no such `key`.
    pub fn reflect(&self, key: &'static str) -> Val<i32> {
        let signature = Signature { params: vec![POINTER], results: vec![I32] };
        let reflect = self.declare(Function { name: "__nvvm_reflect".into(), signature, ..Function::default() });
        let text = *self.keys.borrow_mut().entry(key).or_insert_with(|| c_string(&mut self.module.borrow_mut(), key));
        Val::apply(Op::Call(reflect), &[Dyn::of(POINTER, text)])
    }

    fn declare(&self, function: Function) -> FunctionId {
        let mut declared = self.declared.borrow_mut();
        *declared.entry(function.name.clone()).or_insert_with(|| self.module.borrow_mut().functions.push(function))
    }
}

/// The address of the first letter of a new variable that holds `text`.
fn c_string(module: &mut Module, text: &str) -> Constant {
    let letters = Vec::from_iter(text.bytes().chain([0]).map(|letter| Constant::Bits(letter.into())));
    let ty = module.intern(Aggregate::Array(I8, letters.len() as u64));
    let initial = Some(Constant::Compound(module.compounds.push(Compound::Members(letters))));
    let variable = Global::new(format!("kernlib.{text}"), ty, AddressSpace::Generic);
    let variable = Global { linkage: Linkage::Internal, read_only: true, mergeable: true, initial, ..variable };
    let (start, zero) = ((POINTER, Constant::Global(module.globals.push(variable))), (I32, Constant::Bits(0)));
    let first = Compound::Expression(Op::Offset(ty), Flags::IN_RANGE, vec![start, zero, zero]);
    Constant::Compound(module.compounds.push(first))
}

/// A product that is the result may join the caller's next sum. That saves an instruction, and a rounding.
fn let_last_product_fuse(region: &mut Region) {
    match region.nodes.last_mut() {
        Some(Node::Inst(inst)) if inst.op == Op::Binary(Binary::FMul) && inst.results == region.yields => {
            inst.flags |= Flags::ALLOW_CONTRACT;
        }
        Some(Node::If { arms, results, .. }) if *results == region.yields => {
            arms.iter_mut().for_each(let_last_product_fuse);
        }
        _ => {}
    }
}
