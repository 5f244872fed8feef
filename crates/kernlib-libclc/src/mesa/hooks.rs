//! One file for all devices. Mesa 26.2 and later replace a few functions of it with each device's answers, and the
//! branches on those then fold away.

use kernlib_ir::trace::*;
use kernlib_ir::{Flags, FunctionId, Linkage, Module, Op, Profile, Tree, Type};

/// Each hook with its own answer, which earlier releases keep: all that OpenCL promises of a device.
const HOOKS: [(&str, bool); 7] = [
    ("__clc_runtime_has_hw_fma32", false),
    ("__clc_fp32_subnormals_supported", false),
    ("__clc_fp16_subnormals_supported", false),
    ("__clc_fp64_subnormals_supported", true),
    ("__clc_denormals_are_zero_fp16", true),
    ("__clc_denormals_are_zero_fp32", true),
    ("__clc_denormals_are_zero_fp64", false),
];

/// Without this function, Mesa 26.2 warns that the library is not its own fork of libclc. It never calls it.
const VERSION: (&str, i64) = ("__clc_mesa_libclc_version", 0x2301_0000);

/// A hook, and how a profile improves if the hook answers true.
pub type Choice = (FunctionId, fn(Profile) -> Profile);

/// Records a function from its arguments.
pub type Body<'a> = dyn Fn(&[Dyn]) -> Vec<Dyn> + 'a;

/// The symbols that [`Hooks::define`] adds.
pub fn hook_names() -> impl Iterator<Item = &'static str> {
    HOOKS.into_iter().map(|(name, _)| name).chain([VERSION.0])
}

/// The hooks that builtins ask.
#[derive(Clone, Copy)]
pub struct Hooks {
    pub fma: Choice,
    pub subnormals: Choice,
}

impl Hooks {
    pub fn define(module: &mut Module) -> Self {
        let mut constant = |name, ty, bits| {
            let tree = trace(Profile::IEEE, &[], |_| Dyn::constant(ty, bits));
            module.functions.push(tree.lower(name, Linkage::External))
        };
        let [fma, subnormals, ..] = HOOKS.map(|(name, answer)| constant(name, Type::BOOL, answer.into()));
        constant(VERSION.0, u32::TYPE, VERSION.1 as u64);
        Self {
            fma: (fma, |profile| Profile { fma: true, ..profile }),
            subnormals: (subnormals, |profile| Profile { subnormals: true, ..profile }),
        }
    }
}

/// Traces `body` for the device `least`, and again behind those of `choices` that change its code.
pub fn trace_for_all(least: Profile, choices: &[Choice], params: &[Type], body: &Body) -> Tree {
    // Bit i of a variant's index tells whether it has the improvement of choice i.
    let mut profiles = vec![least];
    for (_, improve) in choices {
        profiles.extend(profiles.clone().into_iter().map(improve));
    }
    let mut variants: Vec<Tree> = profiles.into_iter().map(|profile| trace(profile, params, body)).collect();
    let matters = |bit: usize| (0..variants.len()).any(|index| variants[index] != variants[index | 1 << bit]);
    let choices: Vec<Choice> = (0..choices.len()).filter(|&bit| matters(bit)).map(|bit| choices[bit]).collect();
    if choices.is_empty() { variants.swap_remove(0) } else { trace(least, params, |args| branch(&choices, args, body)) }
}

fn branch(choices: &[Choice], args: &[Dyn], body: &Body) -> Vec<Dyn> {
    let Some((&(hook, improve), rest)) = choices.split_first() else { return body(args) };
    let answer = emit(Op::Call(hook), Flags::empty(), &[], &[Type::BOOL])[0];
    let remainder = || branch(rest, args, body);
    if_else(answer.typed(), || with_profile(improve(profile()), remainder), remainder)
}
