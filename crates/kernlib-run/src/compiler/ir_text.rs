//! Reads the few lines of LLVM's textual IR that say what a program defines and what it lacks.

use crate::{Param, Passing, Signature};
use std::collections::HashMap;

/// The kernels, from the `kernel_arg` metadata that OpenCL prescribes.
pub fn signatures(ir: &str) -> Vec<Signature> {
    let nodes: HashMap<&str, &str> =
        ir.lines().filter_map(|line| line.strip_suffix('}')?.split_once(" = !{")).collect();
    let signature = |line: &str| {
        // The operands of the node that is attached as `key`.
        let attached = |key: &str| -> Option<Vec<&str>> {
            let id = line.split_whitespace().skip_while(|&word| word != key).nth(1)?;
            let operands = nodes.get(id)?.split(", ").filter(|operand| !operand.is_empty());
            Some(operands.map(|operand| operand.trim_start_matches("i32 ").trim_matches(['!', '"'])).collect())
        };
        let names = attached("!kernel_arg_name").unwrap_or_default();
        let declared = attached("!kernel_arg_addr_space")?.into_iter().zip(attached("!kernel_arg_base_type")?);
        let params = declared.enumerate().map(|(index, (space, ty))| {
            let passing = Passing::of(space.parse().unwrap_or(0), ty);
            Param::new(&names.get(index).map_or(format!("arg{index}"), |name| name.to_string()), passing, ty)
        });
        let required = attached("!reqd_work_group_size");
        let required_group =
            required.and_then(|sizes| sizes.iter().flat_map(|size| size.parse()).collect::<Vec<_>>().try_into().ok());
        Some(Signature { name: symbol(line)?.to_owned(), params: params.collect(), required_group })
    };
    let definitions = ir.lines().filter(|line| line.starts_with("define ") && !line.contains(KERNEL_BODY));
    definitions.filter_map(signature).collect()
}

/// The functions that are called but not defined, and that no back end supplies, by their names in OpenCL C.
pub fn undefined(ir: &str) -> Vec<String> {
    let declared = ir.lines().filter(|line| line.starts_with("declare ")).filter_map(symbol);
    let missing = declared.filter(|name| !name.starts_with("llvm.") && *name != "__nvvm_reflect");
    let mut names: Vec<String> = missing.map(|symbol| unmangled(symbol).unwrap_or(symbol).to_owned()).collect();
    names.sort();
    names.dedup();
    names
}

/// Begins the name of the function into which clang 21 and later put a kernel's body.
const KERNEL_BODY: &str = "@__clang_ocl_kern_imp_";

/// clang would keep that function. For NVIDIA it also keeps the call, and R600 cannot use local memory in it.
pub fn inline_kernel_bodies(ir: &str) -> String {
    let inlined = |line: &str| match line.split_once(KERNEL_BODY) {
        Some((start, rest)) if start.starts_with("define ") => format!("define internal void {KERNEL_BODY}{rest}\n"),
        Some((start, rest)) if start.ends_with("call void ") => {
            format!("{start}{KERNEL_BODY}{}\n", rest.replacen(") #", ") alwaysinline #", 1))
        }
        _ => format!("{line}\n"),
    };
    ir.lines().map(inlined).collect()
}

/// The function that a line declares or defines.
fn symbol(line: &str) -> Option<&str> {
    Some(line.split_once('@')?.1.split_once('(')?.0.trim_matches('"'))
}

fn unmangled(symbol: &str) -> Option<&str> {
    let rest = symbol.strip_prefix("_Z")?;
    let (length, name) = rest.split_at(rest.find(|letter: char| !letter.is_ascii_digit())?);
    name.get(..length.parse().ok()?)
}
