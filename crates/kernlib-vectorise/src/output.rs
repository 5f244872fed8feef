//! The module that is being written.

use kernlib_ir::{
    Attribute, Builder, Compound, CompoundId, Constant, Function, FunctionId, Linkage, Module, Op, Signature, Type,
    Value,
};
use rustc_hash::FxHashMap;

pub struct Output {
    pub module: Module,
    /// What stands for each function that the kernel calls.
    pub callees: FxHashMap<FunctionId, FunctionId>,
    intrinsics: FxHashMap<String, FunctionId>,
    lists: FxHashMap<Vec<Constant>, CompoundId>,
}

impl Output {
    /// One with the types and variables of `source`, and no symbols.
    pub fn new(source: &Module) -> Self {
        let mut module = source.clone();
        module.functions.clear();
        module.metadata.clear();
        for (id, global) in &mut module.globals {
            (global.name, global.linkage, global.metadata) = (id.to_string(), Linkage::Internal, Vec::new());
            // The code has the address of a declared one as a parameter, so this stand-in is never used.
            global.initial.get_or_insert(Constant::Undefined);
        }
        let (callees, intrinsics, lists) = Default::default();
        Self { module, callees, intrinsics, lists }
    }

    /// Adds a function that stays one.
    pub fn add(&mut self, b: Builder, results: &[Type]) -> FunctionId {
        let mut function = b.finish(&self.module.functions.next_key().to_string(), results);
        function.linkage = Linkage::Internal;
        function.attributes.function = vec![Attribute::NoInline, Attribute::NoUnwind];
        self.module.functions.push(function)
    }

    /// Calls `llvm.NAME`.
    pub fn intrinsic(&mut self, b: &mut Builder, name: &str, args: &[Value], result: Option<Type>) -> Option<Value> {
        let callee = *self.intrinsics.entry(name.to_owned()).or_insert_with(|| {
            let params = args.iter().map(|&arg| b.body.values.ty(arg)).collect();
            let signature = Signature { params, results: result.into_iter().collect() };
            self.module.functions.push(Function { name: format!("llvm.{name}"), signature, ..Function::default() })
        });
        b.push(Op::Call(callee), Default::default(), args, result.as_slice()).pop()
    }

    /// The constant with these `members`. Equal ones are the same.
    pub fn list(&mut self, members: Vec<Constant>) -> Constant {
        let add = |members: &Vec<Constant>| self.module.compounds.push(Compound::Members(members.clone()));
        Constant::Compound(*self.lists.entry(members).or_insert_with_key(add))
    }
}
