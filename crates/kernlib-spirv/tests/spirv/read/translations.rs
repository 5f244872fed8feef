//! What single instructions become. The expected text is what the Khronos translator documents or prints.

use super::{Kernel, assemble, assert_holds, options, verified_text};
use kernlib_ir::Scalar;
use kernlib_llvm::Release;
use kernlib_spirv::read::{Environment, Options, SpecConstant, read};

#[track_caller]
fn assert_becomes(kernel: Kernel, environment: Environment, expected: &[&str]) {
    assert_holds(&verified_text(&kernel.assemble(), &options(environment)), expected);
}

#[test]
fn either_byte_order_gives_the_same_bitcode() {
    let module = Kernel { code: "OpStore %out %x", ..Kernel::default() }.assemble();
    let swapped: Vec<u8> = module.chunks(4).flat_map(|word| word.iter().rev().copied()).collect();
    let [first, second] = [module, swapped].map(|bytes| read(&bytes, &Options::default()).unwrap().bitcode().unwrap());
    assert_eq!(first, second);
}

#[test]
fn signedness_in_a_symbol_follows_the_instruction_at_every_width() {
    for (bits, signed, unsigned) in [(8, 'c', 'h'), (16, 's', 't'), (32, 'i', 'j'), (64, 'l', 'm')] {
        let ty = match bits {
            32 => "%int".to_owned(),
            64 => "%long".to_owned(),
            _ => "%narrow".to_owned(),
        };
        let globals = &format!("%narrow = OpTypeInt {} 0; %n = OpConstant {ty} 3", bits.min(16));
        let code = &format!("%a = OpExtInst {ty} %std s_max %n %n; %b = OpExtInst {ty} %std u_max %n %n");
        let kernel = Kernel { globals, code, ..Kernel::default() };
        let [s, u] = [signed, unsigned].map(|letter| format!("{letter}{letter}("));
        assert_becomes(kernel, Environment::OpenCl12, &[&format!("@_Z3max{s}"), &format!("@_Z3max{u}")]);
        let names = [format!("@_Z17__spirv_ocl_s_max{s}"), format!("@_Z17__spirv_ocl_u_max{u}")];
        assert_becomes(kernel, Environment::SpirvIr, &[&names[0], &names[1]]);
    }
}

#[test]
fn the_delta_of_a_rotation_is_signed_only_in_opencl_c() {
    let code = "%a = OpGroupNonUniformRotateKHR %float %lanes %y %x
        %b = OpGroupNonUniformRotateKHR %float %lanes %y %x %two";
    let kernel = Kernel { globals: "%lanes = OpConstant %int 3", code, ..Kernel::default() };
    assert_becomes(kernel, Environment::OpenCl20, &["@_Z16sub_group_rotatefi(", "@_Z26sub_group_clustered_rotatefij("]);
    let names = ["@_Z32__spirv_GroupNonUniformRotateKHRifj(", "@_Z32__spirv_GroupNonUniformRotateKHRifjj("];
    assert_becomes(kernel, Environment::SpirvIr, &names);
}

#[test]
fn a_vector_load_names_its_result() {
    let code = "%n = OpUConvert %long %x; %v = OpExtInst %int2 %std vloadn %n %out 2";
    let kernel = Kernel { globals: "%int2 = OpTypeVector %int 2", code, ..Kernel::default() };
    assert_becomes(kernel, Environment::OpenCl20, &["@_Z6vload2mPU3AS1Ki(i64 %1, ptr addrspace(1) %out)"]);
    assert_becomes(
        kernel,
        Environment::SpirvIr,
        &["@_Z24__spirv_ocl_vloadn_Rint2mPU3AS1Kii(i64 %1, ptr addrspace(1) %out, i32 2)"],
    );
}

#[test]
fn a_struct_comes_back_through_a_pointer() {
    let kernel = Kernel { code: "%product = OpSMulExtended %pair %x %x", ..Kernel::default() };
    assert_becomes(
        kernel,
        Environment::OpenCl12,
        &["void @_Z20__spirv_SMulExtendedii(ptr sret(%structtype) %1, i32 %x, i32 %x)"],
    );
}

#[test]
fn an_atomic_has_a_form_in_each_environment() {
    let globals = "%release = OpConstant %int 0x204";
    let kernel = Kernel { globals, code: "%old = OpAtomicUMax %int %out %two %release %x", ..Kernel::default() };
    assert_becomes(kernel, Environment::OpenCl12, &["@_Z10atomic_maxPU3AS1Vjj(ptr addrspace(1) %out, i32 %x)"]);
    let explicit = "@_Z25atomic_fetch_max_explicitPU3AS4VU7_Atomicjj12memory_order12memory_scope(ptr addrspace(4) %1, i32 %x, i32 3, i32 1)";
    assert_becomes(kernel, Environment::OpenCl20, &[explicit]);
    assert_becomes(
        kernel,
        Environment::SpirvIr,
        &["@_Z18__spirv_AtomicUMaxPU3AS1jiij(ptr addrspace(1) %out, i32 2, i32 516, i32 %x)"],
    );
}

#[test]
fn an_image_is_a_pointer_where_khronoss_translator_of_that_release_makes_it_one() {
    let globals = "%image = OpTypeImage %void 3D 0 0 0 0 Unknown WriteOnly; %some = OpUndef %image";
    let module = Kernel { globals, code: "%order = OpImageQueryOrder %int %some", ..Kernel::default() }.assemble();
    let (pointer, handle) = ("ptr addrspace(1)", "target(\"spirv.Image\", void, 2, 0, 0, 0, 0, 0, 1)");
    let (opencl, spirv) = ((Environment::OpenCl12, "order14ocl_image3d_wo"), (Environment::SpirvIr, "_2_0_0_0_0_0_1"));
    for ((environment, symbol), release, ty) in
        [(spirv, 15, pointer), (spirv, 19, handle), (opencl, 15, pointer), (opencl, 19, pointer), (opencl, 22, handle)]
    {
        let text = verified_text(&module, &Options { release: Release::new(release).unwrap(), ..options(environment) });
        assert_holds(&text, &[&format!("{symbol}({ty} undef)")]);
    }
}

#[test]
fn a_kernel_lists_its_parameters_and_its_modes() {
    let notes =
        "OpExecutionMode %k LocalSize 8 4 1; OpExecutionMode %k VecTypeHint 0x40005; OpExecutionMode %k ContractionOff
        OpDecorate %out FuncParamAttr NoAlias; OpDecorate %out MaxByteOffset 12";
    let text = verified_text(&Kernel { notes, ..Kernel::default() }.assemble(), &Options::default());
    let expected = [
        "define spir_kernel void @k(ptr addrspace(1) noalias dereferenceable(12) %out, i32 %x, float %y)",
        "!{i32 1, i32 0, i32 0}",
        "!{!\"int*\", !\"int\", !\"float\"}",
        "!{!\"restrict\", !\"\", !\"\"}",
        "!{i32 8, i32 4, i32 1}",
        "!{<4 x float> poison, i32 1}",
    ];
    assert_holds(&text, &expected);
    assert!(!text.contains("FP_CONTRACT"));
}

#[test]
fn a_kernel_that_is_also_called_gets_a_wrapper() {
    let module = assemble(
        r#"OpCapability Kernel; OpMemoryModel Physical32 OpenCL; OpEntryPoint Kernel %a "a"; OpEntryPoint Kernel %b "b"
        OpName %a "a"; %void = OpTypeVoid; %type = OpTypeFunction %void
        %a = OpFunction %void None %type; %1 = OpLabel; OpReturn; OpFunctionEnd
        %b = OpFunction %void None %type; %2 = OpLabel; %3 = OpFunctionCall %void %a; OpReturn; OpFunctionEnd"#,
    );
    let expected = [
        "\"spir-unknown-unknown\"",
        "internal spir_func void @a.1()",
        "spir_kernel void @a()",
        "spir_kernel void @b()",
    ];
    assert_holds(&verified_text(&module, &Options::default()), &expected);
}

#[test]
fn a_new_value_of_a_specialisation_constant_reaches_all_that_is_computed_from_it() {
    let globals = "%count = OpSpecConstant %int 3; %twice = OpSpecConstantOp %int IMul %count %two
        %row = OpTypeArray %int %twice; %rows = OpTypePointer CrossWorkgroup %row; %table = OpVariable %rows CrossWorkgroup
        %place = OpSpecConstantOp %ints InBoundsPtrAccessChain %table %zero %count";
    let notes = "OpName %table \"table\"; OpDecorate %count SpecId 9";
    let module = Kernel { notes, globals, code: "OpStore %place %twice" }.assemble();
    assert_eq!(
        read(&module, &Options::default()).unwrap().spec_constants,
        [SpecConstant { id: 9, ty: Scalar::Int(32) }]
    );
    let text = verified_text(&module, &Options { spec_constants: [(9, 5)].into(), ..Options::default() });
    assert_holds(
        &text,
        &["store i32 10, ptr addrspace(1) getelementptr inbounds ([10 x i32], ptr addrspace(1) @table, i32 0, i32 5)"],
    );
}

#[test]
fn hints_on_loops_and_copies_are_kept() {
    let code = "OpCopyMemory %out %out Aligned 8; OpBranch %loop; %loop = OpLabel; %done = OpIEqual %bool %x %one
        OpLoopMerge %exit %loop PartialCount 4; OpBranchConditional %done %exit %loop 1 9; %exit = OpLabel";
    let expected = [
        "@llvm.memcpy.p1.p1.i64(ptr addrspace(1) align 8 %out, ptr addrspace(1) align 8 %out, i64 4, i1 false)",
        "!{!\"llvm.loop.unroll.count\", i32 4}",
        "!{!\"branch_weights\", i32 1, i32 9}",
    ];
    assert_becomes(Kernel { code, ..Kernel::default() }, Environment::OpenCl12, &expected);
}

/// No valid module has this, but clang 22 writes it.
#[test]
fn a_mask_of_a_wider_integer_narrows_it() {
    let code = "%wide = OpSConvert %long %x; %bit = OpBitwiseAnd %int %wide %one; OpStore %out %bit";
    assert_becomes(Kernel { code, ..Kernel::default() }, Environment::Kernlib, &["trunc i64", "and i32"]);
}
