//! Instructions that become several compute what the specification says.

use super::{Kernel, options};
use kernlib_ir::interpret::{Argument, NdRange, Program};
use kernlib_ir::{Convention, Profile};
use kernlib_spirv::read::{Environment, read};

/// The bits that the kernel leaves in `%result` for `%x` and `%y`.
#[track_caller]
fn result_of(globals: &str, code: &str, x: i32, y: f32) -> [u8; 4] {
    let code = &format!("{code}; %bits = OpBitcast %int %result; OpStore %out %bits");
    let module = read(&Kernel { notes: "", globals, code }.assemble(), &options(Environment::Kernlib)).unwrap().module;
    let kernel = module.functions.values().find(|function| function.convention == Convention::Kernel).unwrap();
    let mut bytes = [0; 4];
    let out = Argument::Buffer { name: "out".into(), bytes: &mut bytes };
    let args = vec![out, Argument::Bits(vec![(x as u32).into()]), Argument::Bits(vec![y.to_bits().into()])];
    Program::new(&module, kernel, Profile::IEEE).unwrap().launch(&NdRange::linear(1, 1), args).unwrap();
    bytes
}

#[test]
fn a_modulo_has_the_sign_of_its_divisor() {
    for (x, divisor, expected) in [(7, 3, 1), (-7, 3, 2), (7, -3, -2), (-7, -3, -1), (-6, 3, 0)] {
        let globals = &format!("%d = OpConstant %int {}; %f = OpConstant %float {divisor}", divisor as u32);
        assert_eq!(i32::from_ne_bytes(result_of(globals, "%result = OpSMod %int %x %d", x, 0.0)), expected);
        assert_eq!(
            f32::from_ne_bytes(result_of(globals, "%result = OpFMod %float %y %f", 0, x as f32)),
            expected as f32
        );
    }
}

#[test]
fn the_second_member_is_the_carry_the_borrow_or_the_upper_half() {
    for (opcode, x, expected) in [
        ("IAddCarry", -2, 1),
        ("IAddCarry", -3, 0),
        ("ISubBorrow", 1, 1),
        ("ISubBorrow", 2, 0),
        ("UMulExtended", -1, 1),
        ("SMulExtended", -1, -1),
    ] {
        let code = &format!("%both = Op{opcode} %pair %x %two; %result = OpCompositeExtract %int %both 1");
        assert_eq!(i32::from_ne_bytes(result_of("", code, x, 0.0)), expected, "{opcode}");
    }
}

#[test]
fn a_matrix_is_a_list_of_columns() {
    // The matrix is ((1, 3), (2, 4)) by rows, and the vector is (10, 1).
    let globals =
        "%matrix = OpTypeMatrix %float2 2; %a = OpConstant %float 1; %b = OpConstant %float 2; %c = OpConstant %float 3
        %d = OpConstant %float 4; %left = OpConstantComposite %float2 %a %b; %right = OpConstantComposite %float2 %c %d
        %m = OpConstantComposite %matrix %left %right";
    let cases = [
        ("OpMatrixTimesVector %float2 %m %v", "1", 24.0),
        ("OpVectorTimesMatrix %float2 %v %m", "1", 34.0),
        ("OpMatrixTimesMatrix %matrix %m %m", "1 0", 15.0),
        ("OpMatrixTimesScalar %matrix %m %y", "0 1", 20.0),
        ("OpOuterProduct %matrix %v %right", "1 0", 40.0),
        ("OpTranspose %matrix %m", "0 1", 3.0),
    ];
    for (instruction, path, expected) in cases {
        let code = &format!(
            "%v = OpCompositeConstruct %float2 %y %a; %r = {instruction}; %result = OpCompositeExtract %float %r {path}"
        );
        assert_eq!(f32::from_ne_bytes(result_of(globals, code, 0, 10.0)), expected, "{instruction}");
    }
}

#[test]
fn a_difference_of_pointers_counts_elements() {
    let code = "%later = OpPtrAccessChain %ints %out %x; %result = OpPtrDiff %int %out %later";
    assert_eq!(i32::from_ne_bytes(result_of("", code, 5, 0.0)), -5);
}
