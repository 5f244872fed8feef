//! A bad module gets an error that names the instruction and its offset.

use super::{ENVIRONMENTS, Kernel, assemble, options};
use kernlib_spirv::read::{Error, Options, Problem, limits, read};
use spirv::Op;

/// Asserts that `module` is refused at an instruction with this `opcode`, and gives the reason.
#[track_caller]
fn refusal_at(module: &[u8], opcode: Op) -> Problem {
    let Error { instruction, offset, problem } = read(module, &Options::default()).unwrap_err();
    assert_eq!(instruction, Some(format!("{opcode:?}").as_str()), "{problem}");
    assert_eq!(module[offset..offset + 2], (opcode as u16).to_le_bytes());
    problem
}

fn with_globals(globals: &str) -> Vec<u8> {
    Kernel { globals, ..Kernel::default() }.assemble()
}

fn sample() -> Vec<u8> {
    let globals =
        "%row = OpTypeArray %pair %two; %rows = OpTypePointer Function %row; %place = OpTypePointer Function %int
        %sum = OpSpecConstantOp %int IAdd %one %two; %both = OpConstantComposite %pair %sum %one";
    let code = "%v = OpVariable %rows Function; %p = OpAccessChain %place %v %x %one; OpSwitch %x %end 3 %then; %then = OpLabel
        %s = OpExtInst %float %std sin %y; %n = OpConvertFToS %int %s; %old = OpAtomicIAdd %int %out %one %zero %n; OpBranch %end
        %end = OpLabel; %m = OpPhi %int %old %then %x %entry; %c = OpCompositeInsert %pair %m %both 0; OpStore %p %m Aligned 4";
    Kernel { notes: "OpExecutionMode %k LocalSize 1 1 1; OpDecorate %out Alignment 4", globals, code }.assemble()
}

#[test]
fn a_module_that_is_cut_off_anywhere_is_refused() {
    let module = sample();
    read(&module, &Options::default()).unwrap();
    for length in 0..module.len() {
        // Before its entry point, the module is a whole one that is empty.
        let is_whole_and_empty = read(&module[..length], &Options::default()).map(|it| it.module.functions.is_empty());
        assert!(is_whole_and_empty.unwrap_or(true), "{length} bytes are read");
    }
    assert_eq!(refusal_at(&module[..module.len() - 4], Op::Function), Problem::CutOff);
}

#[test]
fn no_change_of_one_word_makes_the_reader_or_the_writer_panic() {
    let mut module = sample();
    let mut refused = 0;
    for (index, environment) in (0..module.len()).step_by(4).zip(ENVIRONMENTS[..3].iter().cycle()) {
        let word = u32::from_le_bytes(module[index..index + 4].try_into().unwrap());
        for changed in [0, word.wrapping_add(1), word.wrapping_sub(1), word ^ 1 << 16, u32::MAX, word] {
            module[index..index + 4].copy_from_slice(&changed.to_le_bytes());
            refused += usize::from(read(&module, &options(*environment)).map(|it| it.bitcode().unwrap()).is_err());
        }
    }
    assert!(refused > module.len() / 2, "only {refused} changes were noticed");
}

#[test]
fn a_header_must_be_of_a_known_version_and_within_the_limit() {
    let with_word = |index: usize, word: u32| {
        let mut module = sample();
        module[4 * index..][..4].copy_from_slice(&word.to_le_bytes());
        read(&module, &Options::default()).unwrap_err().to_string()
    };
    assert_eq!(with_word(0, 0xdec0_4342), "at byte 0: this is not SPIR-V, as it lacks the magic number");
    assert_eq!(with_word(1, 0x1_0700), "at byte 4: SPIR-V 1.7 is not supported, only 1.0 to 1.6");
    assert_eq!(with_word(3, u32::MAX), "at byte 12: the bound on ids is more than the limit of 4194303");
}

#[test]
fn a_shader_is_refused() {
    assert_eq!(
        refusal_at(&assemble("OpCapability Shader; OpMemoryModel Logical GLSL450"), Op::MemoryModel),
        Problem::Shader
    );
    let derivative = Kernel { code: "%slope = OpDPdx %float %y", ..Kernel::default() };
    assert_eq!(refusal_at(&derivative.assemble(), Op::DPdx), Problem::Shader);
}

#[test]
fn an_unknown_extension_is_named() {
    let problem = refusal_at(&assemble("OpCapability Kernel; OpExtension \"SPV_ACME_rockets\""), Op::Extension);
    assert_eq!(problem, Problem::UnknownExtension("SPV_ACME_rockets".into()));
}

#[test]
fn a_type_may_lead_back_to_itself_only_through_a_pointer_in_a_struct() {
    assert_eq!(refusal_at(&with_globals("%s = OpTypeStruct %int %s"), Op::TypeStruct), Problem::RecursiveType);
    let forward = "OpTypeForwardPointer %p CrossWorkgroup";
    let pointer = format!("{forward}; %q = OpTypePointer Function %p; %p = OpTypePointer CrossWorkgroup %q");
    assert_eq!(refusal_at(&with_globals(&pointer), Op::TypePointer), Problem::RecursiveType);
    let list = format!("{forward}; %node = OpTypeStruct %int %p; %p = OpTypePointer CrossWorkgroup %node");
    read(&with_globals(&list), &Options::default()).unwrap();
}

#[test]
fn nesting_size_and_growth_have_limits() {
    let limit = |globals: &str, opcode| match refusal_at(&with_globals(globals), opcode) {
        Problem::Limit(_, limit) => limit,
        other => panic!("{other}"),
    };
    let nested: String = (0..300).map(|level| format!(";%t{} = OpTypeStruct %t{level}", level + 1)).collect();
    assert_eq!(limit(&format!("%t0 = OpTypeStruct {nested}"), Op::TypeStruct), limits::NESTING);
    let huge = "%many = OpConstant %long 0x10000000000; %huge = OpTypeArray %int %many";
    assert_eq!(limit(huge, Op::TypeArray), limits::TYPE_BYTES);
    let filled =
        format!("{huge}; %none = OpConstantNull %huge; %one_set = OpSpecConstantOp %huge CompositeInsert %one %none 7");
    assert_eq!(limit(&filled, Op::SpecConstantOp), limits::GROWTH);
}

#[test]
fn ill_typed_code_is_put_down_to_its_instruction() {
    let code = "%fine = OpIAdd %int %x %x; %wrong = OpFMul %float %y %x; OpStore %out %fine";
    assert!(matches!(refusal_at(&Kernel { code, ..Kernel::default() }.assemble(), Op::FMul), Problem::Code(_)));
}
