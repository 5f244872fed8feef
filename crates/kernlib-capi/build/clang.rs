//! `kernlib_math.bc`, which tells clang of the vector forms.
//!
//! Its vectoriser ignores `declare simd`, and reads only an attribute that C cannot spell. So for clang the header calls
//! functions of this module, which is linked in before optimisation. Each is inlined, and leaves a call of a declaration
//! that has the attribute.

use crate::forms::{AVX, Architecture, Form, Mask, SSE};
use crate::scalars;
use kernlib_ir::Attribute::{AlwaysInline, NoUnwind, ReadNone, Speculatable, Text, WillReturn};
use kernlib_ir::{
    AddressSpace, Aggregate, Builder, Compound, Constant, Flags, Function, FunctionId, Global, Linkage, Module, Op,
    Scalar, Signature, Terminator, Type,
};
use kernlib_llvm::bitcode::{self, AddressSpaces, Options};
use kernlib_llvm::{Machine, Release};
use kernlib_rustgen::Entry;

pub fn bitcode(entries: &[Entry], architecture: Architecture) -> Result<Vec<u8>, bitcode::Error> {
    let mut module = Module::default();
    let mut vector_forms = Vec::new();
    for entry in entries {
        let (format, arity) = (entry.format, entry.function.params.len());
        let number = Type::Scalar(Scalar::Float(format));
        for scalar in scalars::symbols(entry) {
            let mut variant = |form: &Form| {
                let (symbol, lanes) = (form.symbol(&scalar, format, arity, Mask::Without), form.lanes(format));
                let vector = Type::Vector(Scalar::Float(format), lanes as u16);
                vector_forms.push(Constant::Function(module.functions.push(declaration(&symbol, vector, arity))));
                (lanes, symbol)
            };
            // The vectoriser picks by the count of lanes, whatever the processor, so the header picks what it may see. It never
            // sees 512 bits: no macro tells whether those are passed in one register or in two.
            let (narrow, wide) = match architecture {
                Architecture::X86_64 => (vec![variant(&SSE)], Some(variant(&AVX))),
                Architecture::AArch64 => (architecture.forms(format).iter().map(variant).collect(), None),
            };
            wrap(&mut module, &format!("{scalar}.128"), with_variants(declaration(&scalar, number, arity), &narrow));
            if let Some(wide) = wide {
                // To LLVM this is another name, which can have other attributes, for the same symbol.
                let again = declaration(&format!("\x01{scalar}"), number, arity);
                wrap(&mut module, &format!("{scalar}.256"), with_variants(again, &[narrow, vec![wide]].concat()));
            }
        }
    }
    keep(&mut module, vector_forms);

    let machine = match architecture {
        Architecture::X86_64 => Machine::new(kernlib_llvm::Architecture::X86_64, "x86_64-unknown-linux-gnu", 64),
        Architecture::AArch64 => Machine::new(kernlib_llvm::Architecture::AArch64, "aarch64-unknown-linux-gnu", 64),
    };
    let (triple, data_layout) = (machine.triple, &machine.data_layout(Release::OLDEST));
    let (address_spaces, release) = (AddressSpaces::FLAT, Release::OLDEST.major());
    bitcode::write(&module, &Options { triple, data_layout, address_spaces, release, ..Options::SPIR64 })
}

fn declaration(name: &str, ty: Type, arity: usize) -> Function {
    let signature = Signature { params: vec![ty; arity], results: vec![ty] };
    let mut function = Function { name: name.to_owned(), signature, ..Function::default() };
    // Under a condition clang then calls it on all lanes, as it does its own math. Its masks are not those of the vector ABI.
    function.attributes.function = vec![NoUnwind, ReadNone, WillReturn, Speculatable];
    function
}

/// Each variant is a count of lanes and a symbol.
fn with_variants(mut scalar: Function, variants: &[(u32, String)]) -> Function {
    let vectors = "v".repeat(scalar.signature.params.len());
    let variants =
        variants.iter().map(|(lanes, symbol)| format!("_ZGV_LLVM_N{lanes}{vectors}_{}({symbol})", scalar.name));
    scalar.attributes.function.push(Text("vector-function-abi-variant".into(), Vec::from_iter(variants).join(",")));
    scalar
}

/// Defines `name` as a call of `callee`.
fn wrap(module: &mut Module, name: &str, callee: Function) {
    let Signature { params, results } = callee.signature.clone();
    let callee: FunctionId = module.functions.push(callee);
    let mut builder = Builder::new();
    let args = Vec::from_iter(params.into_iter().map(|ty| builder.param(builder.current, ty)));
    let returned = builder.push(Op::Call(callee), Flags::empty(), &args, &results);
    builder.end(Terminator::Return(returned.into()));
    let mut wrapper = builder.finish(name, &results);
    wrapper.attributes.function = vec![AlwaysInline, NoUnwind];
    module.functions.push(wrapper);
}

/// Keeps declarations until the vectoriser runs. The object file refers only to those that it calls.
fn keep(module: &mut Module, functions: Vec<Constant>) {
    let ty = module.intern(Aggregate::Array(Type::CODE_POINTER, functions.len() as u64));
    let initial = Some(Constant::Compound(module.compounds.push(Compound::Members(functions))));
    let list = Global::new("llvm.compiler.used", ty, AddressSpace::Private);
    module.globals.push(Global { linkage: Linkage::Appending, initial, section: Some("llvm.metadata".into()), ..list });
}
