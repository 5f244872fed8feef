//! Linking builtins into a module of the IR.

use kernlib_builtins::{Accuracy, Platform};
use kernlib_ir::{Function, Module, Profile, Signature, Type, trace::Kind};
use kernlib_libclc::link;

fn declaring(symbols: &[&str], ty: Type) -> Module {
    let mut module = Module::default();
    for symbol in symbols {
        let signature = Signature { params: vec![ty], results: vec![ty] };
        module.functions.push(Function { name: symbol.to_string(), signature, ..Function::default() });
    }
    module
}

#[test]
fn only_the_declared_builtins_get_bodies() {
    let mut module = declaring(&["_Z3expDv4_f", "_Z4mineDv4_f"], Type::of(f32::TYPE.scalar().unwrap(), 4));
    link(&mut module, Platform::full(Profile::IEEE), Accuracy::Fast).unwrap();
    kernlib_ir::verify(&module).unwrap();
    let mangled = module.functions.values().filter(|function| function.name.starts_with("_Z"));
    let defined: Vec<_> = mangled.map(|function| (function.name.as_str(), function.body.is_some())).collect();
    assert_eq!(defined, [("_Z3expDv4_f", true), ("_Z4mineDv4_f", false)]);
}

#[test]
fn a_builtin_declared_with_other_types_is_refused_by_name() {
    let error =
        link(&mut declaring(&["_Z3expf"], f64::TYPE), Platform::full(Profile::IEEE), Accuracy::Fast).unwrap_err();
    assert_eq!(error.to_string(), "the kernel declares `_Z3expf` with types that do not fit `float exp(float)`");
}
