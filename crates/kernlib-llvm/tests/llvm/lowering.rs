//! Lowered operations mean what the IR says, and are as short as the hardware allows.

use kernlib_ir::interpret::{Argument, NdRange, Program};
use kernlib_ir::trace::{Dyn, Val, repeat_while, trace};
use kernlib_ir::*;
use kernlib_llvm::{Architecture, Destination, Machine, Release};
use kernlib_testkit::{stdout_of, tool};
use std::fs;
use std::process::Command;

const FLOAT: Scalar = Scalar::Float(Format::Single);
const DOUBLE: Scalar = Scalar::Float(Format::Double);
const INTEGERS: [Scalar; 3] = [Scalar::Int(8), Scalar::Int(32), Scalar::Int(64)];

const FLOAT_EDGES: [f64; 15] = [
    -0.0,
    0.5,
    -1.5,
    2.5,
    127.5,
    -129.0,
    256.0,
    2147483648.0,
    -3e9,
    1e19,
    1e-40,
    -1e-310,
    f64::INFINITY,
    -1e300,
    f64::NAN,
];
const INTEGER_EDGES: [i64; 15] = [
    0,
    1,
    -1,
    7,
    8,
    31,
    33,
    64,
    -128,
    127,
    i32::MIN as i64,
    i32::MAX as i64,
    i64::MIN,
    i64::MAX,
    0x1234_5678_9abc_def0,
];

/// Room for every pair of edges, and a multiple of each width that is tried.
const ROWS: usize = 240;
const COLUMN_BYTES: usize = 8 * ROWS;

/// An operation with the types of its operands and result.
#[derive(Clone, Debug)]
struct Case(Op, Vec<Scalar>, Scalar);

fn uniform(op: Op, operands: usize, types: &[Scalar]) -> Vec<Case> {
    types.iter().map(|&ty| Case(op.clone(), vec![ty; operands], ty)).collect()
}

fn common_cases() -> Vec<Case> {
    use {Binary::*, Unary::*};
    let table = Table { element: DOUBLE, entries: (0..8).map(|entry| f64::from(entry).to_bits()).collect() };
    let mut cases = INTEGERS.map(|index| Case(Op::Lookup(table.clone().into()), vec![index], DOUBLE)).to_vec();
    for op in [FAbs, Sqrt, Floor, Ceil, Trunc, RoundEven] {
        cases.extend(uniform(Op::Unary(op), 1, &[FLOAT, DOUBLE]));
    }
    for op in [LeadingZeros, TrailingZeros, CountOnes, ReverseBits] {
        cases.extend(uniform(Op::Unary(op), 1, &INTEGERS));
    }
    for op in [SMulHigh, UMulHigh, SMin, UMin, SMax, UMax, Shl, SShr, UShr] {
        cases.extend(uniform(Op::Binary(op), 2, &INTEGERS));
    }
    for op in [FMin, FMax, CopySign] {
        cases.extend(uniform(Op::Binary(op), 2, &[FLOAT, DOUBLE]));
    }
    [cases, uniform(Op::Fma, 3, &[FLOAT, DOUBLE]), saturating_casts()].concat()
}

fn saturating_casts() -> Vec<Case> {
    let casts = [Cast::FloatToSigned, Cast::FloatToUnsigned].into_iter();
    let from = casts.flat_map(|cast| [FLOAT, DOUBLE].map(|from| (cast, from)));
    from.flat_map(|(cast, from)| INTEGERS.map(|to| Case(Op::Cast(cast), vec![from], to))).collect()
}

fn bytes_of(ty: Scalar) -> usize {
    ty.bits().unwrap() as usize / 8
}

/// A function of one pointer, to four columns for each case. It computes the last from the others, `lanes` at a time.
fn module_for(cases: &[Case], lanes: u16) -> Module {
    let tree = trace(Profile::IEEE, &[Type::pointer(AddressSpace::Global)], |args| {
        for (number, Case(op, operands, result)) in cases.iter().enumerate() {
            let step = |row: Val<u32>| {
                let place = |column: usize, ty: Scalar| {
                    let byte = row * bytes_of(ty) as i64 + ((4 * number + column) * COLUMN_BYTES) as i64;
                    args[0].offset(Type::int(8), byte.erase())
                };
                let load = |(column, &ty)| place(column, ty).load(Type::of(ty, lanes), 1);
                let operands: Vec<Dyn> = operands.iter().enumerate().map(load).collect();
                place(3, *result).store(Dyn::apply(op.clone(), &operands, Type::of(*result, lanes)), 1);
                row + i64::from(lanes)
            };
            repeat_while(Val::new(0), |row| row.below(ROWS as i64), step);
        }
    });
    let mut module = Module::default();
    module.functions.push(tree.lower("cases", Linkage::External));
    module
}

fn inputs(cases: &[Case]) -> Vec<u8> {
    let mut memory = vec![0; 4 * cases.len() * COLUMN_BYTES];
    for (case, columns) in cases.iter().zip(memory.chunks_mut(4 * COLUMN_BYTES)) {
        for (position, (&ty, column)) in case.1.iter().zip(columns.chunks_mut(COLUMN_BYTES)).enumerate() {
            for (row, entry) in column.chunks_mut(bytes_of(ty)).enumerate() {
                let edge = [row, row / 15, row / 7][position] % 15;
                let bits = if let Scalar::Float(format) = ty {
                    format.encode(FLOAT_EDGES[edge])
                } else {
                    INTEGER_EDGES[edge] as u64
                };
                entry.copy_from_slice(&bits.to_le_bytes()[..entry.len()]);
            }
        }
    }
    memory
}

/// The memory after clang's code for `module` has run on it here.
fn run_compiled(module: Module, destination: Destination, memory: &[u8]) -> Vec<u8> {
    let folder = tempfile::tempdir().unwrap();
    let main = format!(
        "#include <stdio.h>\nvoid cases(char *); char m[{}];\n\
         int main() {{ fread(m, sizeof m, 1, fopen(\"in\", \"r\")); cases(m); fwrite(m, sizeof m, 1, stdout); }}",
        memory.len()
    );
    for (name, bytes) in
        [("main.c", main.as_bytes()), ("in", memory), ("cases.bc", &destination.write(module).unwrap())]
    {
        fs::write(folder.path().join(name), bytes).unwrap();
    }
    stdout_of(tool("clang-22").args(["-O1", "-march=native", "main.c", "cases.bc", "-lm"]).current_dir(&folder));
    Command::new(folder.path().join("a.out")).current_dir(&folder).output().unwrap().stdout
}

/// Panics unless compiled code gives the interpreter's results for `cases`.
fn assert_runs_as_interpreted(cases: &[Case], machine: Machine, profile: Profile) {
    let mut expected = inputs(cases);
    let module = module_for(cases, 1);
    let program = Program::new(&module, module.functions.values().next().unwrap(), profile).unwrap();
    program.launch(&NdRange::linear(1, 1), vec![Argument::Buffer { name: "m".into(), bytes: &mut expected }]).unwrap();
    for lanes in [1, 3, 20] {
        let destination = Destination { machine, release: Release::default(), profile };
        let got = run_compiled(module_for(cases, lanes), destination, &inputs(cases));
        for (number, case @ &Case(_, _, ty)) in cases.iter().enumerate() {
            for row in 0..ROWS {
                let [got, expected] = [&got, &expected].map(|memory| {
                    let entry = &memory[(4 * number + 3) * COLUMN_BYTES + row * bytes_of(ty)..][..bytes_of(ty)];
                    entry.iter().rfold(0, |bits, &byte| bits << 8 | u64::from(byte))
                });
                let is_nan = |bits| matches!(ty, Scalar::Float(format) if format.decode(bits).is_nan());
                let agree = got == expected || is_nan(got) && is_nan(expected);
                assert!(agree, "{case:?} at {lanes} lanes, row {row}: {got:#x}, not {expected:#x}");
            }
        }
    }
}

#[test]
fn scalars_and_vectors_on_this_cpu_agree_with_the_interpreter() {
    assert_runs_as_interpreted(&common_cases(), Machine::HOST, Profile::IEEE);
}

#[test]
fn the_saturating_casts_for_spir_agree_with_the_interpreter() {
    // clang compiles the module for this CPU, whatever its triple.
    let spir = Machine { architecture: Architecture::Spir, ..Machine::HOST };
    assert_runs_as_interpreted(&saturating_casts(), spir, Profile::IEEE);
}

#[test]
#[ignore = "needs AVX-512"]
fn the_exponent_instructions_of_x86_agree_with_the_interpreter() {
    let unary =
        [Unary::Exponent, Unary::Mantissa, Unary::NearOne].map(|op| uniform(Op::Unary(op), 1, &[FLOAT, DOUBLE]));
    let cases = [unary.concat(), uniform(Op::Binary(Binary::Scale), 2, &[FLOAT, DOUBLE])].concat();
    assert_runs_as_interpreted(&cases, Machine::HOST, Profile { exponent_instructions: true, ..Profile::IEEE });
}

/// What clang makes of a function that applies `case` to `lanes` lanes, without the moves, as mnemonics.
fn instructions(Case(op, operands, result): Case, lanes: u16, destination: Destination, cpu: &str) -> Vec<String> {
    let params: Vec<Type> = operands.iter().map(|&ty| Type::of(ty, lanes)).collect();
    let mut module = Module::default();
    let tree = trace(Profile::IEEE, &params, |args| Dyn::apply(op, args, Type::of(result, lanes)));
    module.functions.push(tree.lower("f", Linkage::External));
    let file = tempfile::Builder::new().suffix(".bc").tempfile().unwrap();
    fs::write(&file, destination.write(module).unwrap()).unwrap();
    let mut clang = tool(&format!("clang-{}", destination.release));
    clang.args(["-target", destination.machine.triple, cpu, "-nogpulib", "-O1", "-S", "-o", "-"]);
    let assembly = stdout_of(clang.arg(file.path()));
    let mnemonics = assembly.lines().filter_map(|line| line.strip_prefix('\t')?.split_whitespace().next());
    let does_work = |word: &&str| ![".", "/", "#", "ld.", "st.", "ret"].iter().any(|start| word.starts_with(start));
    mnemonics.filter(does_work).map(str::to_owned).collect()
}

#[test]
fn on_nvidia_each_of_these_is_one_instruction() {
    let estimate = |which, ty| Case(Op::Estimate(which), vec![ty], ty);
    let cases = [
        (estimate(Estimate::Reciprocal, FLOAT), "rcp.approx.ftz.f32"),
        (estimate(Estimate::Reciprocal, DOUBLE), "rcp.approx.ftz.f64"),
        (estimate(Estimate::ReciprocalSqrt, FLOAT), "rsqrt.approx.ftz.f32"),
        (estimate(Estimate::ReciprocalSqrt, DOUBLE), "rsqrt.approx.ftz.f64"),
        (estimate(Estimate::Sqrt, FLOAT), "sqrt.approx.ftz.f32"),
        (estimate(Estimate::Exp2, FLOAT), "ex2.approx.ftz.f32"),
        (estimate(Estimate::Log2, FLOAT), "lg2.approx.ftz.f32"),
        (estimate(Estimate::Sin, FLOAT), "sin.approx.ftz.f32"),
        (estimate(Estimate::Cos, FLOAT), "cos.approx.ftz.f32"),
        (Case(Op::Cast(Cast::FloatToSigned), vec![FLOAT], Scalar::Int(32)), "cvt.rzi.ftz.s32.f32"),
        (Case(Op::Binary(Binary::FMin), vec![FLOAT; 2], FLOAT), "min.f32"),
        (Case(Op::Unary(Unary::RoundEven), vec![DOUBLE], DOUBLE), "cvt.rni.f64.f64"),
    ];
    let machine = Machine::new(Architecture::Nvptx, "nvptx64-unknown-nvidiacl", 64);
    for release in [15, 19, 22].map(|major| Release::new(major).unwrap()) {
        for (case, expected) in cases.clone() {
            let destination = Destination { machine, release, profile: Profile::IEEE };
            assert_eq!(instructions(case, 1, destination, "-march=sm_35"), [expected], "release {release}");
        }
    }
}

#[test]
fn on_x86_an_estimate_is_one_instruction_for_each_register() {
    let machine = Machine::new(Architecture::X86_64, "x86_64-unknown-linux-gnu", 64);
    for (estimates, cpu, expected) in [
        (Estimates::Coarse, "-march=haswell", &["vrcpps"; 2][..]),
        (Estimates::Medium, "-march=skylake-avx512", &["vrcp14ps"]),
    ] {
        let profile = Profile { estimates, ..Profile::IEEE };
        let destination = Destination { machine, release: Release::default(), profile };
        let case = Case(Op::Estimate(Estimate::Reciprocal), vec![FLOAT], FLOAT);
        assert_eq!(instructions(case, 16, destination, cpu), expected);
    }
}
