//! The choices of a [`Form`].

use super::{Kernel, assert_holds, verify};
use kernlib_spirv::read::{Form, Options, SpaceMap, read_as};

fn every_choice() -> Form {
    let mut form = Form::default();
    (form.builtin_variables, form.auxiliary_data) = (true, true);
    form.spaces = SpaceMap::new([(0, 5), (4, 0)]).unwrap();
    form
}

fn module() -> Vec<u8> {
    let notes = r#"%aux = OpExtInstImport "NonSemantic.AuxData"; %key = OpString "key"; %first = OpString "first"
        %optnone = OpString "optnone"; %always = OpString "alwaysinline"; %types = OpString "kernel_arg_type"
        OpName %table "table"; OpDecorate %size BuiltIn SubgroupSize; OpDecorate %again BuiltIn SubgroupSize
        OpDecorate %mask BuiltIn SubgroupEqMask"#;
    let globals = "%input = OpTypePointer Input %int; %size = OpVariable %input Input; %again = OpVariable %input Input
        %int4 = OpTypeVector %int 4; %masks = OpTypePointer Input %int4; %mask = OpVariable %masks Input
        %table = OpVariable %ints CrossWorkgroup %two
        %a = OpExtInst %void %aux 1 %k %key %first; %b = OpExtInst %void %aux 1 %k %key %key
        %c = OpExtInst %void %aux 1 %k %optnone; %d = OpExtInst %void %aux 1 %k %always
        %e = OpExtInst %void %aux 0 %k %types %key; %f = OpExtInst %void %aux 2 %table %key %first %two %k
        %g = OpExtInst %void %aux 4 %table %zero; %h = OpExtInst %void %aux 99";
    let code = "%p = OpLoad %int %size; %q = OpLoad %int %again; %sum = OpIAdd %int %p %q; OpStore %out %sum";
    Kernel { notes, globals, code }.assemble()
}

#[test]
fn a_variable_is_declared_once_and_what_is_said_first_of_a_symbol_holds() {
    let options = Options::default();
    let text =
        verify(&read_as(&module(), &options, &every_choice()).unwrap().bitcode().unwrap(), options.release, "-S");
    assert_holds(
        &text,
        &[
            "%2 = load i32, ptr addrspace(7) @__spirv_BuiltInSubgroupSize,",
            "@__spirv_BuiltInSubgroupEqMaskKHR = external addrspace(7) global <4 x i32>",
            "@table = available_externally addrspace(1) global i32 2, !key",
            r#"!{!"first", i32 2, ptr @k}"#,
            r#"{ noinline nounwind optnone "key"="first" }"#,
            r#"!{!"int*", !"int", !"float"}"#,
        ],
    );
    assert!(!text.contains(r#"!{!"key"}"#), "{text}");
}

#[test]
fn with_any_word_changed_a_module_is_refused_or_can_be_written() {
    let (module, mut refused) = (module(), 0);
    for (offset, byte) in (20..module.len()).step_by(4).flat_map(|offset| (0..48).map(move |byte| (offset, byte))) {
        let mut changed = module.clone();
        changed[offset] = byte;
        match read_as(&changed, &Options::default(), &every_choice()) {
            Ok(translation) => assert!(translation.bitcode().is_ok(), "{byte} at {offset}"),
            Err(_) => refused += 1,
        }
    }
    assert!(refused > 1000);
}
