//! LLVM 15, 19 and 22 read what the writer writes, and it says what the IR said.

use kernlib_ir::*;
use kernlib_llvm::bitcode::{self, Error, Fault, Options};
use kernlib_testkit::{stdout_of, tool};

const INT: Type = Type::int(32);
const FLOAT: Type = Type::Scalar(Scalar::Float(Format::Single));
const FLOAT2: Type = Type::Vector(Scalar::Float(Format::Single), 2);
const POINTER: Type = Type::pointer(AddressSpace::Global);
const OPTIONS: Options = Options { scopes: ["wavefront", "workgroup", "agent", ""], release: 15, ..Options::SPIR64 };

/// A function under construction. Instructions go to the last block.
struct Code(Body);

impl Code {
    fn new<const N: usize>(params: [Type; N]) -> (Self, [Value; N]) {
        let mut code = Self(Body::default());
        let (_, params) = code.block(params);
        (code, params)
    }

    fn block<const N: usize>(&mut self, params: [Type; N]) -> (BlockId, [Value; N]) {
        let params = params.map(|ty| self.0.values.variable(ty));
        (self.0.blocks.push(Block { params: params.to_vec(), ..Block::default() }), params)
    }

    fn bits(&mut self, ty: Type, bits: u64) -> Value {
        self.0.values.constant(ty, Constant::Bits(bits))
    }

    fn op<const N: usize>(&mut self, op: Op, args: &[Value], results: [Type; N]) -> [Value; N] {
        let results = results.map(|ty| self.0.values.variable(ty));
        self.last().insts.push(Inst::new(op, args, &results));
        results
    }

    fn flag(&mut self, flags: Flags) {
        self.last().insts.last_mut().unwrap().flags = flags;
    }

    fn last(&mut self) -> &mut Block {
        self.0.blocks.values_mut().next_back().unwrap()
    }

    fn finish(mut self, name: &str, results: &[Value]) -> Function {
        self.last().terminator = Terminator::Return(results.into());
        let types = |values: &[Value]| values.iter().map(|&value| self.0.values.ty(value)).collect();
        let signature = Signature { params: types(&self.0.blocks[Body::ENTRY].params), results: types(results) };
        Function { name: name.into(), signature, body: Some(self.0), ..Function::default() }
    }
}

fn module_of(functions: impl IntoIterator<Item = Function>) -> Module {
    let mut module = Module::default();
    module.functions.extend(functions);
    module
}

fn run_on(bytes: &[u8], program: &str, args: &[&str]) -> String {
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, bytes).unwrap();
    stdout_of(tool(program).arg(file.path()).args(args))
}

/// Each release verifies `module` and prints all of `expected`.
#[track_caller]
fn assert_reads_as(module: &Module, expected: &[&str]) {
    let bytes = bitcode::write(module, &OPTIONS).unwrap();
    for opt in ["opt-15", "opt-19", "opt-22"] {
        let text = run_on(&bytes, opt, &["-passes=verify", "-S"]);
        expected.iter().for_each(|line| assert!(text.contains(line), "{opt} lacks `{line}` in\n{text}"));
    }
}

#[test]
fn an_empty_module_has_its_triple() {
    assert_reads_as(&Module::default(), &["target triple = \"spir64-unknown-unknown\""]);
}

#[test]
fn arithmetic_has_only_the_flags_asked_for() {
    let (mut code, [x, n]) = Code::new([FLOAT, INT]);
    let [product] = code.op(Op::Binary(Binary::FMul), &[x, x], [FLOAT]);
    let [negated] = code.op(Op::Unary(Unary::FNeg), &[product], [FLOAT]);
    code.flag(Flags::NO_NAN | Flags::ALLOW_CONTRACT);
    let [whole] = code.op(Op::Cast(Cast::FloatToSigned), &[negated], [INT]);
    let [frozen] = code.op(Op::Cast(Cast::Bits), &[whole], [INT]);
    code.flag(Flags::FREEZE);
    let minimum = code.bits(INT, 0x8000_0000);
    let [sum] = code.op(Op::Binary(Binary::Add), &[frozen, minimum], [INT]);
    code.flag(Flags::NO_SIGNED_WRAP);
    let [less] = code.op(Op::Compare(Comparison::Float(Relations::LESS | Relations::UNORDERED)), &[x, x], [Type::BOOL]);
    let [chosen] = code.op(Op::Select, &[less, sum, n], [INT]);
    let expected = [
        "%3 = fmul float %0, %0",
        "%4 = fneg nnan contract float %3",
        "%5 = fptosi float %4 to i32",
        "%6 = freeze i32 %5",
        "%7 = add nsw i32 %6, -2147483648",
        "%8 = fcmp ult float %0, %0",
        "%9 = select i1 %8, i32 %7, i32 %1",
    ];
    assert_reads_as(&module_of([code.finish("f", &[chosen])]), &expected);
}

#[test]
fn vectors_are_taken_apart_and_put_together() {
    let (mut code, [vector]) = Code::new([FLOAT2]);
    let one = code.bits(INT, 1);
    let [lane] = code.op(Op::ExtractLane, &[vector, one], [FLOAT]);
    let [changed] = code.op(Op::InsertLane, &[vector, lane, one], [FLOAT2]);
    let [shuffled] = code.op(Op::Shuffle([Some(3), Some(0)].into()), &[vector, changed], [FLOAT2]);
    let expected = [
        "%2 = extractelement <2 x float> %0, i32 1",
        "%3 = insertelement <2 x float> %0, float %2, i32 1",
        "%4 = shufflevector <2 x float> %0, <2 x float> %3, <2 x i32> <i32 3, i32 0>",
    ];
    assert_reads_as(&module_of([code.finish("f", &[shuffled])]), &expected);
}

#[test]
fn block_parameters_become_phis_even_where_one_block_passes_two_values() {
    let (mut code, [condition, n]) = Code::new([Type::BOOL, INT]);
    let (header, [count]) = code.block([INT]);
    let one = code.bits(INT, 1);
    let [next] = code.op(Op::Binary(Binary::Sub), &[count, one], [INT]);
    let (exit, []) = code.block([]);
    let edges = [Edge::new(header, &[n]), Edge::new(header, &[one])];
    code.0.blocks[Body::ENTRY].terminator = Terminator::Branch { condition, rare: true, edges };
    let edges = vec![Edge::new(exit, &[]), Edge::new(header, &[next])];
    code.0.blocks[header].terminator = Terminator::Switch { selector: next, cases: vec![7], edges };
    code.0.names =
        Names { values: vec![(count, "count".into())], blocks: vec![(header, "header".into())], ..Names::default() };
    let expected = [
        "br i1 %0, label %header, label %5, !prof !0",
        "%count = phi i32 [ %1, %2 ], [ 1, %5 ], [ %3, %header ]",
        "switch i32 %3, label %header [\n    i32 7, label %4",
        "!0 = !{!\"branch_weights\", i32 1, i32 2000}",
    ];
    assert_reads_as(&module_of([code.finish("f", &[next])]), &expected);
}

#[test]
fn a_value_may_be_used_in_a_block_before_its_own() {
    let (mut code, [n]) = Code::new([INT]);
    let later = code.0.values.variable(INT);
    let (user, []) = code.block([]);
    let [result] = code.op(Op::Binary(Binary::Mul), &[later, later], [INT]);
    let (definer, []) = code.block([]);
    code.last().insts.push(Inst::new(Op::Binary(Binary::Xor), &[n, n], &[later]));
    let (exit, []) = code.block([]);
    for (from, to) in [(Body::ENTRY, definer), (definer, user), (user, exit)] {
        code.0.blocks[from].terminator = Terminator::Jump(Edge::new(to, &[]));
    }
    assert_reads_as(&module_of([code.finish("f", &[result])]), &["%3 = mul i32 %5, %5", "%5 = xor i32 %0, %0"]);
}

#[test]
fn several_results_travel_as_a_struct_and_calls_repeat_their_callee() {
    let (code, [x, n]) = Code::new([FLOAT, Type::int(8)]);
    let function = vec![Attribute::NoInline, Attribute::Text("key".into(), "value".into())];
    let attributes = Attributes { function, params: vec![(1, Attribute::SignExtend)], ..Attributes::default() };
    let callee = Function {
        convention: Convention::Spir,
        linkage: Linkage::LinkOnce,
        attributes,
        ..code.finish("swap", &[n, x])
    };
    let mut module = module_of([]);
    let callee = module.functions.push(callee);
    let (mut code, args) = Code::new([FLOAT, Type::int(8)]);
    let [_, second] = code.op(Op::Call(callee), &args, [Type::int(8), FLOAT]);
    module.functions.push(Function { visibility: Visibility::Hidden, ..code.finish("f", &[second]) });
    let expected = [
        "define linkonce_odr spir_func { i8, float } @swap(float %0, i8 signext %1) #0",
        "%4 = insertvalue { i8, float } %3, float %0, 1",
        "define hidden float @f(",
        "%3 = call spir_func { i8, float } @swap(float %0, i8 signext %1)\n",
        "%5 = extractvalue { i8, float } %3, 1\n  ret float %5",
        "attributes #0 = { noinline \"key\"=\"value\" }",
    ];
    assert_reads_as(&module, &expected);
}

#[test]
fn assembly_stands_in_its_calls() {
    let mut module = module_of([]);
    let assembly = Some(Assembly { text: "activemask.b32 $0;".into(), constraints: "=r".into() });
    let signature = Signature { params: vec![], results: vec![INT] };
    let mask = module.functions.push(Function { signature, assembly, ..Function::default() });
    let (mut code, []) = Code::new([]);
    let results = code.op(Op::Call(mask), &[], [INT]);
    module.functions.push(code.finish("f", &results));
    assert_reads_as(&module, &["%1 = call i32 asm sideeffect \"activemask.b32 $0;\", \"=r\"()\n  ret i32 %1"]);
}

#[test]
fn accesses_keep_their_alignment_order_and_scope() {
    let (mut code, [pointer, n]) = Code::new([POINTER, INT]);
    let one = code.bits(INT, 1);
    let [slot] = code.op(Op::Allocate { element: INT, align: 16 }, &[one], [Type::pointer(AddressSpace::Private)]);
    code.op(Op::Store { align: 4 }, &[slot, n], []);
    code.flag(Flags::VOLATILE);
    let [place] = code.op(Op::Offset(INT), &[pointer, n], [POINTER]);
    code.flag(Flags::IN_RANGE);
    code.op(Op::Load { align: 2 }, &[place], [INT]);
    let atomic = |atomic, scope| Op::Atomic(atomic, Ordering::AcquireRelease, scope);
    code.op(atomic(Atomic::Load, Scope::SubGroup), &[place], [INT]);
    code.op(atomic(Atomic::Store, Scope::Device), &[place, n], []);
    code.op(atomic(Atomic::Update(Binary::UMax), Scope::System), &[place, n], [INT]);
    let old = code.op(atomic(Atomic::CompareExchange, Scope::WorkGroup), &[place, n, one], [INT]);
    code.op(Op::Fence(Ordering::Sequential, Scope::WorkGroup), &[], []);
    let expected = [
        "%3 = alloca i32, align 16",
        "store volatile i32 %1, ptr %3, align 4",
        "%4 = getelementptr inbounds i32, ptr addrspace(1) %0, i32 %1",
        "%5 = load i32, ptr addrspace(1) %4, align 2",
        "%6 = load atomic i32, ptr addrspace(1) %4 syncscope(\"wavefront\") acquire, align 4",
        "store atomic i32 %1, ptr addrspace(1) %4 syncscope(\"agent\") release, align 4",
        "%7 = atomicrmw umax ptr addrspace(1) %4, i32 %1 acq_rel, align 4",
        "%8 = cmpxchg ptr addrspace(1) %4, i32 %1, i32 1 syncscope(\"workgroup\") acq_rel acquire, align 4",
        "%9 = extractvalue { i32, i1 } %8, 0\n  fence syncscope(\"workgroup\") seq_cst\n  ret i32 %9",
    ];
    assert_reads_as(&module_of([code.finish("f", &old)]), &expected);
}

#[test]
fn variables_hold_their_constants_and_metadata_its_functions() {
    let mut module = module_of([]);
    let array = module.intern(Aggregate::Array(Type::int(16), 2));
    let fields = vec![array, POINTER, Type::int(64), FLOAT];
    let record = module.intern(Aggregate::Struct { name: Some("record".into()), fields, packed: true });
    let other = Constant::Global(module.globals.push(Global::new("other", INT, AddressSpace::Global)));
    let pair =
        Constant::Compound(module.compounds.push(Compound::Members(vec![Constant::Bits(1), Constant::Bits(0xffff)])));
    let members = vec![pair, other, Constant::Bits(1 << 63), Constant::Bits(1.5f32.to_bits().into())];
    let initial = Some(Constant::Compound(module.compounds.push(Compound::Members(members))));
    let table = Global::new("table", record, AddressSpace::Constant);
    module.globals.push(Global { initial, read_only: true, align: Some(8), linkage: Linkage::Internal, ..table });
    let metadata = vec![("note", Metadata::Tuple(vec![]))];
    let kernel = module.functions.push(Function {
        convention: Convention::Kernel,
        metadata,
        ..Code::new([]).0.finish("k", &[])
    });
    module
        .metadata
        .push(("kernels", vec![Metadata::Tuple(vec![Metadata::function(kernel), Metadata::Null, "é".into()])]));
    let expected = [
        "@other = external addrspace(1) global i32",
        "@table = internal addrspace(2) constant %record <{ [2 x i16] [i16 1, i16 -1], ptr addrspace(1) @other, \
         i64 -9223372036854775808, float 1.500000e+00 }>, align 8",
        "define spir_kernel void @k() !note !1",
        "!kernels = !{!0}",
        "!0 = !{ptr @k, null, !\"\\C3\\A9\"}",
    ];
    assert_reads_as(&module, &expected);
}

#[test]
fn one_body_among_thousands_is_found_by_the_index() {
    let module = module_of((0..3000).map(|number| {
        let (mut code, []) = Code::new([]);
        let result = code.bits(INT, number);
        code.finish(&format!("f{number}"), &[result])
    }));
    let bytes = bitcode::write(&module, &OPTIONS).unwrap();
    assert!(run_on(&bytes, "llvm-bcanalyzer-22", &["--dump"]).contains("<FNENTRY abbrevid=6 op0=2999 "));
    for extract in ["llvm-extract-15", "llvm-extract-22"] {
        assert!(run_on(&bytes, extract, &["--func=f2718", "-S"]).contains("define i32 @f2718() {\n  ret i32 2718"));
    }
}

#[test]
fn what_llvm_lacks_is_refused_by_name() {
    let (mut code, [x]) = Code::new([FLOAT]);
    let results = code.op(Op::Fma, &[x, x, x], [FLOAT]);
    let error = bitcode::write(&module_of([code.finish("f", &results)]), &OPTIONS).unwrap_err();
    assert!(matches!(error, Error::Symbol { symbol, fault: Fault::Unsupported(Op::Fma) } if symbol == "f"));

    let twins = module_of([(); 2].map(|()| Code::new([]).0.finish("twin", &[])));
    assert_eq!(bitcode::write(&twins, &OPTIONS).unwrap_err().to_string(), "two symbols are named `twin`");
}
