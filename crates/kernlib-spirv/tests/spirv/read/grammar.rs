//! Walks SPIR-V's grammar. Each instruction of the core and of `OpenCL.std` is translated, or is for shaders only.

use super::producers::translated;
use super::{ENVIRONMENTS, Kernel, assemble, options, verified_text};
use kernlib_spirv::read::{Environment, Options, Problem, read};
use rspirv::grammar::{INSTRUCTION_TABLE, OPENCL_STD_100_INSTRUCTION_TABLE};
use spirv::Op;
use std::collections::HashSet;

/// Extensions number their instructions from here.
const FIRST_EXTENSION_OPCODE: u32 = 4096;

/// Those that a later version took into the core.
const ADOPTED: [Op; 10] = [
    Op::DecorateString,
    Op::MemberDecorateString,
    Op::SDot,
    Op::UDot,
    Op::SUDot,
    Op::SDotAccSat,
    Op::UDotAccSat,
    Op::SUDotAccSat,
    Op::TerminateInvocation,
    Op::DemoteToHelperInvocation,
];

/// Has clang declare builtins for each named address space, and not for the generic one.
const NAMED_SPACES: &str = "-cl-ext=-__opencl_c_generic_address_space,-__opencl_c_pipes,-__opencl_c_device_enqueue";

fn opcodes(module: &[u8]) -> Vec<u32> {
    let words: Vec<u32> = module.as_chunks().0.iter().map(|&word| u32::from_le_bytes(word)).collect();
    let starts = std::iter::successors(Some(5), |&start| {
        Some(start + (words[start] >> 16) as usize).filter(|&next| next < words.len())
    });
    starts.map(|start| words[start] & 0xffff).collect()
}

/// One line of code for each of `opcodes`, with `operands`.
fn each(opcodes: &str, operands: &str) -> String {
    opcodes.split_whitespace().map(|opcode| format!("%{opcode} = Op{opcode} {operands}\n")).collect()
}

/// A module with the instructions that come in families.
fn families() -> Vec<u8> {
    let floats = "Equal NotEqual LessThan GreaterThan LessThanEqual GreaterThanEqual".split(' ');
    let floats: String = floats.map(|relation| format!("FOrd{relation} FUnord{relation} ")).collect();
    let non_uniform = |names: &str| names.split(' ').map(|name| format!("GroupNonUniform{name} ")).collect::<String>();
    let code = [
        each("IAdd ISub IMul UDiv SDiv UMod SRem SMod BitwiseAnd BitwiseOr BitwiseXor", "%int %x %x"),
        each("ShiftLeftLogical ShiftRightLogical ShiftRightArithmetic", "%int %x %x"),
        each("SNegate Not BitReverse BitCount CopyObject SatConvertSToU SatConvertUToS", "%int %x"),
        each("BitFieldSExtract BitFieldUExtract", "%int %x %one %two"),
        each("IAddCarry ISubBorrow UMulExtended SMulExtended", "%pair %x %x"),
        each("SDot UDot SUDot", "%int %x %x PackedVectorFormat4x8Bit"),
        each("SDotAccSat UDotAccSat SUDotAccSat", "%int %x %x %x PackedVectorFormat4x8Bit"),
        each("FAdd FSub FMul FDiv FRem FMod", "%float %y %y"),
        each("ConvertSToF ConvertUToF", "%float %x"),
        each("ConvertFToS ConvertFToU", "%int %y"),
        each("IsNan IsInf IsFinite IsNormal SignBitSet", "%bool %y"),
        each(&(floats + "LessOrGreater Ordered Unordered"), "%bool %y %y"),
        each("IEqual INotEqual UGreaterThan SGreaterThan UGreaterThanEqual SGreaterThanEqual", "%bool %x %x"),
        each("ULessThan SLessThan ULessThanEqual SLessThanEqual", "%bool %x %x"),
        each("LogicalEqual LogicalNotEqual LogicalOr LogicalAnd", "%bool %IEqual %IEqual"),
        each("PtrEqual PtrNotEqual", "%bool %out %out"),
        each("AtomicIIncrement AtomicIDecrement", "%int %out %one %zero"),
        each(
            "AtomicIAdd AtomicISub AtomicSMin AtomicUMin AtomicSMax AtomicUMax AtomicAnd AtomicXor",
            "%int %out %one %x %x",
        ),
        each("AtomicCompareExchangeWeak", "%int %out %x %zero %zero %x %x"),
        each("GroupAny GroupNonUniformAny", "%bool %two %IEqual"),
        each("GroupUMin GroupSMin GroupUMax GroupSMax", "%int %two Reduce %x"),
        each("GroupFAdd GroupFMin GroupFMax", "%float %two InclusiveScan %y"),
        each(&non_uniform("SMin SMax BitwiseAnd BitwiseOr"), "%int %two Reduce %x"),
        each(&non_uniform("FAdd FMul FMin FMax"), "%float %two Reduce %y"),
        each(&non_uniform("LogicalXor"), "%bool %two Reduce %IEqual"),
        each(&non_uniform("ShuffleDown QuadBroadcast QuadSwap"), "%int %two %x %one"),
    ];
    Kernel { code: &code.concat(), ..Kernel::default() }.assemble()
}

#[test]
fn each_core_instruction_is_translated_or_is_for_shaders_only() {
    let modules =
        [families(), assemble(include_str!("core.spvasm")), translated("builtins.cl", &["-cl-std=CL2.0", "-O1"])];
    for module in &modules {
        for environment in ENVIRONMENTS {
            match environment {
                Environment::Kernlib => drop(read(module, &options(environment)).unwrap()),
                _ => drop(verified_text(module, &options(environment))),
            }
        }
    }
    let translated: HashSet<u32> = modules.iter().flat_map(|module| opcodes(module)).collect();
    let empty = Kernel::default().assemble();
    let is_for_shaders = |opcode: u32| {
        // The instruction goes before the kernel's `OpReturn`, with a new id for its type and its result.
        let (mut module, new_id) = (empty.clone(), u32::from_le_bytes(empty[12..16].try_into().unwrap()));
        module[12..16].copy_from_slice(&(new_id + 1).to_le_bytes());
        let end = module.len() - 8;
        module.splice(end..end, [3 << 16 | opcode, new_id, new_id].into_iter().flat_map(u32::to_le_bytes));
        read(&module, &Options::default()).is_err_and(|error| error.problem == Problem::Shader)
    };
    let core = INSTRUCTION_TABLE
        .iter()
        .map(|entry| entry.opcode)
        .filter(|opcode| (*opcode as u32) < FIRST_EXTENSION_OPCODE || ADOPTED.contains(opcode));
    let neither: Vec<Op> =
        core.filter(|&opcode| translated.contains(&(opcode as u32)) == is_for_shaders(opcode as u32)).collect();
    assert_eq!(neither, []);
}

/// The type of the result of the instruction `name`, and its operands, of which it has `count` at least.
fn opencl_std_call(name: &str, count: usize) -> (&'static str, String) {
    let mode = if name.ends_with("_r") { "RTZ" } else { "" };
    let same = |ty, operand: &str| (ty, operand.repeat(count));
    match name {
        "fract" | "modf" | "sincos" => ("%float", "%y %floats".into()),
        "frexp" | "lgamma_r" => ("%float", "%y %out".into()),
        "remquo" => ("%float", "%y %y %out".into()),
        "ldexp" | "pown" | "rootn" => ("%float", "%y %x".into()),
        "ilogb" => ("%int", "%y".into()),
        "nan" => ("%float", "%x".into()),
        "cross" => same("%float4", "%vector "),
        "s_upsample" | "u_upsample" => ("%long", "%x %x".into()),
        "shuffle" => ("%float4", "%vector %mask".into()),
        "shuffle2" => ("%float4", "%vector %vector %mask".into()),
        "printf" => ("%int", "%text %x".into()),
        "prefetch" => ("%void", "%floats %size".into()),
        "vloadn" => ("%float4", "%size %floats 4".into()),
        "vstoren" => ("%void", "%vector %size %floats".into()),
        "vload_half" => ("%float", "%size %halves".into()),
        "vload_halfn" | "vloada_halfn" => ("%float4", "%size %halves 4".into()),
        "vstore_half" | "vstore_half_r" => ("%void", format!("%y %size %halves {mode}")),
        _ if name.starts_with("vstore") => ("%void", format!("%vector %size %halves {mode}")),
        "clz" | "ctz" | "rotate" | "popcount" | "select" | "bitselect" => same("%int", "%x "),
        _ if name.starts_with("s_") || name.starts_with("u_") => same("%int", "%x "),
        _ => same("%float", "%y "),
    }
}

#[test]
fn each_instruction_of_opencl_std_becomes_a_builtin_that_clang_declares() {
    let globals =
        "%half = OpTypeFloat 16; %char = OpTypeInt 8 0; %float4 = OpTypeVector %float 4; %int4 = OpTypeVector %int 4
        %to_float = OpTypePointer CrossWorkgroup %float; %to_half = OpTypePointer Workgroup %half
        %to_char = OpTypePointer UniformConstant %char; %floats = OpUndef %to_float; %halves = OpUndef %to_half
        %text = OpUndef %to_char; %vector = OpUndef %float4; %mask = OpUndef %int4; %size = OpUndef %long";
    let line = |entry: &rspirv::grammar::ExtendedInstruction| {
        let (ty, operands) = opencl_std_call(entry.opname, entry.operands.len());
        format!("%r_{0} = OpExtInst {ty} %std {0} {operands}\n", entry.opname)
    };
    let module =
        Kernel { globals, code: &OPENCL_STD_100_INSTRUCTION_TABLE.iter().map(line).collect::<String>(), notes: "" }
            .assemble();
    let text = verified_text(&module, &options(Environment::SpirvIr));
    for entry in OPENCL_STD_100_INSTRUCTION_TABLE.iter() {
        assert!(text.contains(&format!("__spirv_ocl_{}", entry.opname)), "{}", entry.opname);
    }
    let count = super::producers::assert_clang_declares(
        &verified_text(&module, &options(Environment::OpenCl12)),
        &["-cl-std=CL3.0", "-Xclang", NAMED_SPACES],
    );
    // `printf` is not mangled, and `fmin_common` and `fmax_common` become intrinsics.
    assert_eq!(count, OPENCL_STD_100_INSTRUCTION_TABLE.iter().count() - 3);
}
