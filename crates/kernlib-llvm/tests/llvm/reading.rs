//! The reader, on what LLVM's own tools write. LLVM's code for this CPU gives the right results.

use fastrand::Rng;
use kernlib_ir::interpret::{Argument, NdRange, Program};
use kernlib_ir::{Module, Primitive, Profile};
use kernlib_llvm::bitcode::{self, AddressSpaces, Options};
use kernlib_llvm::read::{Error, read};
use kernlib_testkit::{stdout_of, tool};
use std::fs;
use std::process::Command;

/// The bytes for each of a case's three operands and its result.
const CELL: usize = 64;
const ROWS: usize = 12;

/// Instructions that compute `%r` from `%x`, `%y` and `%z`. `T` is their type, `N` its name in intrinsics, `B` that of
/// its truth values and `W` its width. Each has the type of its result before it, and none gives poison.
const ON_ALL_INTEGERS: &[&str] = &[
    "T; %r = add T %x, %y",
    "T; %r = sub T %x, %y",
    "T; %r = mul T %x, %y",
    "T; %a = xor T %x, %y; %b = and T %a, %z; %r = or T %b, %y",
    "T; %s = and T %y, K(SHIFTS); %r = shl T %x, %s",
    "T; %s = and T %y, K(SHIFTS); %r = lshr T %x, %s",
    "T; %s = and T %y, K(SHIFTS); %r = ashr T %x, %s",
    "T; %r = ashr T %x, K(LAST)",
    "T; %r = add T %x, K(-3)",
    "B; %r = icmp slt T %x, %y",
    "B; %r = icmp sge T %x, %y",
    "B; %r = icmp ule T %x, %y",
    "B; %r = icmp ugt T %x, %y",
    "B; %r = icmp eq T %x, %y",
    "T; %c = icmp ne T %x, %y; %r = select B %c, T %z, T %x",
    "T; %r = call T @llvm.smin.N(T %x, T %y)",
    "T; %r = call T @llvm.umax.N(T %x, T %y)",
    "T; %r = call T @llvm.abs.N(T %x, i1 false)",
    "T; %r = call T @llvm.sadd.sat.N(T %x, T %y)",
    "T; %r = call T @llvm.ssub.sat.N(T %x, T %y)",
    "T; %r = call T @llvm.uadd.sat.N(T %x, T %y)",
    "T; %r = call T @llvm.usub.sat.N(T %x, T %y)",
    "T; %r = call T @llvm.scmp.N.N(T %x, T %y)",
    "T; %r = call T @llvm.ucmp.N.N(T %x, T %y)",
    "B; %p = call {T, B} @llvm.smul.with.overflow.N(T %x, T %y); %r = extractvalue {T, B} %p, 1",
    "B; %p = call {T, B} @llvm.umul.with.overflow.N(T %x, T %y); %r = extractvalue {T, B} %p, 1",
    "T; %p = call {T, B} @llvm.sadd.with.overflow.N(T %x, T %y); %r = extractvalue {T, B} %p, 0",
];

const UP_TO_64_BITS: &[&str] = &[
    "T; %a = lshr T %y, K(1); %d = or T %a, K(1); %r = sdiv T %x, %d",
    "T; %d = or T %y, K(1); %r = urem T %x, %d",
    "T; %r = call T @llvm.fshl.N(T %x, T %y, T %z)",
    "T; %r = call T @llvm.fshr.N(T %x, T %y, T %z)",
    "T; %r = call T @llvm.fshl.N(T %x, T %y, T K(2))",
    "T; %r = call T @llvm.ctlz.N(T %x, i1 false)",
    "T; %r = call T @llvm.cttz.N(T %x, i1 false)",
    "T; %r = call T @llvm.ctpop.N(T %x)",
    "T; %r = call T @llvm.bitreverse.N(T %x)",
];

/// The type of the operands, and a case as above.
const OTHERS: &[(&str, &str)] = &[
    ("i24", "i130; %r = sext i24 %x to i130"),
    ("i65", "i200; %r = sext i65 %x to i200"),
    ("i128", "i33; %r = trunc i128 %x to i33"),
    ("i33", "i40; %r = sext i33 %x to i40"),
    ("i1", "i65; %r = sext i1 %x to i65"),
    ("i48", "i48; %r = call i48 @llvm.bswap.i48(i48 %x)"),
    ("i128", "i128; %r = call i128 @llvm.bswap.i128(i128 %x)"),
    ("i128", "i128; %r = call i128 @llvm.fshl.i128(i128 %x, i128 %y, i128 %z)"),
    ("i128", "i128; %r = xor i128 %x, -98765432109876543210987654321"),
    ("i96", "<3 x i32>; %r = bitcast i96 %x to <3 x i32>"),
    ("<3 x i8>", "i24; %r = bitcast <3 x i8> %x to i24"),
    ("<4 x i32>", "i4; %c = icmp slt <4 x i32> %x, %y; %r = bitcast <4 x i1> %c to i4"),
    ("i16", "<16 x i8>; %c = bitcast i16 %x to <16 x i1>; %r = sext <16 x i1> %c to <16 x i8>"),
    ("i33", "double; %r = sitofp i33 %x to double"),
    ("float", "i24; %r = call i24 @llvm.fptosi.sat.i24.f32(float %x)"),
    ("double", "i7; %r = call i7 @llvm.fptoui.sat.i7.f64(double %x)"),
    ("float", "i1; %r = call i1 @llvm.is.fpclass.f32(float %x, i32 341)"),
    ("double", "i1; %r = call i1 @llvm.is.fpclass.f64(double %x, i32 682)"),
    ("<4 x i24>", "i24; %r = call i24 @llvm.vector.reduce.smax.v4i24(<4 x i24> %x)"),
    ("<8 x i16>", "i16; %r = call i16 @llvm.vector.reduce.add.v8i16(<8 x i16> %x)"),
    ("float", "i1; %a = call float @llvm.minimum.f32(float %x, float %y); %r = fcmp ult float %a, %z"),
    (
        "i3",
        "i8; switch i3 %x, label %a [i3 -1, label %b i3 2, label %b]; a: br label %b; b: %r = phi i8 [1, %0], [1, %0], [2, %a]",
    ),
    ("i72", "i8; switch i72 %x, label %a [i72 -1, label %b]; a: br label %b; b: %r = phi i8 [1, %0], [2, %a]"),
    (
        "i32",
        "i32; br label %a; b: %u = mul i32 %v, %y; br label %c; a: %v = add i32 %x, 1; br label %b; c: %r = xor i32 %u, 9",
    ),
];

fn cases() -> Vec<(String, String)> {
    let mut cases: Vec<_> = OTHERS.iter().map(|&(ty, case)| (ty.to_owned(), case.to_owned())).collect();
    for (bits, lanes) in [(3, 1), (8, 1), (24, 1), (33, 1), (64, 1), (65, 1), (128, 1), (200, 1), (32, 2), (12, 4)] {
        let shaped = |lane: &str| if lanes == 1 { lane.to_owned() } else { format!("<{lanes} x {lane}>") };
        let name = if lanes == 1 { format!("i{bits}") } else { format!("v{lanes}i{bits}") };
        for case in ON_ALL_INTEGERS.iter().chain(UP_TO_64_BITS.iter().filter(|_| bits <= 64)) {
            let shifts = (1 << u32::ilog2(bits)) - 1;
            let case = case.replace("SHIFTS", &shifts.to_string()).replace("LAST", &(bits - 1).to_string());
            let case = case.replace("K(", &format!("{}(i{bits} ", if lanes == 1 { "SCALAR" } else { "splat " }));
            let unwrapped = |case: String| match case.split_once(&format!("SCALAR(i{bits} ")) {
                Some((before, rest)) => before.to_owned() + &rest.replacen(')', "", 1),
                None => case,
            };
            let ty = shaped(&format!("i{bits}"));
            let case = unwrapped(unwrapped(case)).replace('T', &ty).replace('N', &name).replace('B', &shaped("i1"));
            cases.push((ty, case));
        }
    }
    cases
}

/// A function for each case, and `cases`, which runs each on its rows of memory.
fn module_text(cases: &[(String, String)]) -> String {
    let (mut text, mut calls) = (String::new(), String::new());
    for (number, (ty, case)) in cases.iter().enumerate() {
        let (result, code) = case.split_once(';').unwrap();
        text += &format!("define void @f{number}(ptr %m) {{\n");
        for (index, name) in ["x", "y", "z", "out"].into_iter().enumerate() {
            text += &format!("%at.{name} = getelementptr i8, ptr %m, i64 {}\n", index * CELL);
            text += &format!("%{name} = load {ty}, ptr %at.{name}, align 1\n");
        }
        text += &format!("{}\nstore {result} %r, ptr %at.out, align 1\nret void\n}}\n", code.replace(';', "\n"));
        for row in number * ROWS..(number + 1) * ROWS {
            calls += &format!(
                "%p{row} = getelementptr i8, ptr %m, i64 {}\ncall void @f{number}(ptr %p{row})\n",
                4 * CELL * row
            );
        }
    }
    text + "define void @cases(ptr %m) {\n" + &calls + "ret void\n}\n"
}

/// Random bytes, and runs of zeros and ones, which carry and overflow.
fn inputs(cases: usize) -> Vec<u8> {
    let mut random = Rng::with_seed(1);
    let cell = |index: usize| {
        let (kind, run) = (random.u8(..5), [0, 0xff, 0x80, 0x7f][random.usize(..4)]);
        let byte = |_| {
            if index % 4 == 3 {
                0
            } else if random.u8(..4) < kind {
                run
            } else {
                random.u8(..)
            }
        };
        (0..CELL).map(byte).collect::<Vec<u8>>()
    };
    (0..4 * ROWS * cases).flat_map(cell).collect()
}

/// A load of an odd width is defined only after a store of that width, so the spare bits of the inputs are cleared.
fn with_spare_bits_cleared(mut memory: Vec<u8>, cases: &[(String, String)]) -> Vec<u8> {
    for (cell, bytes) in memory.chunks_mut(CELL).enumerate() {
        let bits = cases[cell / 4 / ROWS].0.strip_prefix('i').map_or(0, |bits| bits.parse::<usize>().unwrap());
        bytes[bits / 8] &= if bits.is_multiple_of(8) { 0xff } else { (1 << (bits % 8)) - 1 };
    }
    memory
}

fn assembled(text: &str) -> Vec<u8> {
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("m.ll"), text).unwrap();
    stdout_of(tool("llvm-as-22").args(["m.ll", "-o", "m.bc"]).current_dir(&folder));
    fs::read(folder.path().join("m.bc")).unwrap()
}

fn run_compiled(bitcode: &[u8], memory: &[u8]) -> Vec<u8> {
    let folder = tempfile::tempdir().unwrap();
    let main = format!(
        "#include <stdio.h>\nvoid cases(char *); char m[{}];\n\
         int main() {{ fread(m, sizeof m, 1, fopen(\"in\", \"r\")); cases(m); fwrite(m, sizeof m, 1, stdout); }}",
        memory.len()
    );
    for (name, bytes) in [("main.c", main.as_bytes()), ("in", memory), ("cases.bc", bitcode)] {
        fs::write(folder.path().join(name), bytes).unwrap();
    }
    stdout_of(tool("clang-22").args(["-w", "main.c", "cases.bc", "-lm"]).current_dir(&folder));
    Command::new(folder.path().join("a.out")).current_dir(&folder).output().unwrap().stdout
}

#[test]
fn odd_widths_and_intrinsics_compute_what_llvm_does() {
    let cases = cases();
    let bitcode = assembled(&module_text(&cases));
    let mut memory = with_spare_bits_cleared(inputs(cases.len()), &cases);
    let expected = run_compiled(&bitcode, &memory);

    let module = read(&bitcode, AddressSpaces { private: 5, ..AddressSpaces::FLAT }).unwrap().module;
    let program = Program::new(&module, module.functions.values().next_back().unwrap(), Profile::IEEE).unwrap();
    program.launch(&NdRange::linear(1, 1), vec![Argument::Buffer { name: "m".into(), bytes: &mut memory }]).unwrap();
    assert_eq!(memory.len(), expected.len());
    for (row, (got, expected)) in memory.chunks(4 * CELL).zip(expected.chunks(4 * CELL)).enumerate() {
        assert!(got == expected, "{:?}:\n{got:02x?}, not\n{:02x?}", cases[row / ROWS], &expected[3 * CELL..]);
    }
}

const KERNEL: &str = r#"
    typedef struct { uchar tag; float3 at __attribute__((aligned(32))); struct { short id[2]; } parts[2]; } Body;
    constant float table[3] = {1, 2, 3};
    kernel void k(global Body *bodies, Body first, local int *scratch, long n) {
        event_t copied = async_work_group_copy(scratch, (global int *)bodies, 4, 0);
        wait_group_events(1, &copied);
        ulong sum = 0;
        #pragma unroll 2
        for (long i = 0; i < n; i++) sum += i * i;
        switch (sum & 7) { case 1: first.tag++; break; case 5: first.at.xy *= table[n % 3]; }
        bodies[get_global_id(0)] = first;
        printf("%d\n", atomic_inc(scratch));
    }"#;

fn compiled(clang: &str, options: &[&str]) -> Vec<u8> {
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("k.cl"), KERNEL).unwrap();
    let fixed = ["--target=spir64", "-cl-std=CL3.0", "-c", "-emit-llvm", "k.cl"];
    stdout_of(tool(clang).args(fixed).args(options).current_dir(&folder));
    fs::read(folder.path().join("k.bc")).unwrap()
}

fn written(module: &Module) -> Result<Vec<u8>, bitcode::Error> {
    let machine = kernlib_llvm::Machine::new(kernlib_llvm::Architecture::Spir, Options::SPIR64.triple, 64);
    kernlib_llvm::Destination { machine, release: Default::default(), profile: Profile::IEEE }.write(module.clone())
}

#[test]
fn each_clangs_debug_information_gives_the_layout_of_structs() {
    for (clang, level) in ["clang-15", "clang-19", "clang-22"].into_iter().flat_map(|it| [(it, "-O0"), (it, "-O2")]) {
        let translation = read(&compiled(clang, &["-g", level]), AddressSpaces::SPIR).unwrap();
        let [pointer, value, None, None] = &translation.records.values().next().unwrap()[..] else { panic!("{clang}") };
        let record = value.as_ref().unwrap();
        let fields: Vec<_> = record.fields().iter().map(|it| (&it.name[..], it.offset, it.scalar, it.count)).collect();
        let expected = [
            ("tag", 0, Primitive::UChar, 1),
            ("at", 32, Primitive::Float, 3),
            ("parts[0].id", 48, Primitive::Short, 2),
            ("parts[1].id", 52, Primitive::Short, 2),
        ];
        assert_eq!((record.size(), &fields[..], pointer), (64, &expected[..], value), "{clang} {level}");

        let folder = tempfile::tempdir().unwrap();
        fs::write(folder.path().join("k.bc"), written(&translation.module).unwrap()).unwrap();
        let text = stdout_of(tool("opt-22").args(["-passes=verify", "-S", "k.bc"]).current_dir(&folder));
        assert!(text.contains("kernel_arg_base_type") && (level != "-O0" || text.contains("llvm.loop.unroll.count")));
    }
}

#[test]
fn damaged_bitcode_is_refused_or_read_but_never_panics() {
    let mut random = Rng::with_seed(2);
    for whole in
        [compiled("clang-15", &["-O0"]), compiled("clang-22", &["-O2", "-g"]), assembled(&module_text(&cases()[..24]))]
    {
        let mut refused = 0;
        for _ in 0..500 {
            let mut bytes = whole.clone();
            for _ in 0..random.usize(1..4) {
                bytes[random.usize(..whole.len())] ^= 1 << random.u8(..8);
            }
            refused += usize::from(read(&bytes, AddressSpaces::SPIR).map(|it| written(&it.module)).is_err());
        }
        assert!(refused > 100, "only {refused} are refused");
        for length in (0..whole.len() / 2).step_by(97) {
            assert!(matches!(read(&whole[..length], AddressSpaces::SPIR), Err(Error::Damaged(_))), "at {length}");
        }
    }
}
