//! Reads the kernels of PTX text.
//!
//! Our own PTX is ready for the CUDA driver. That of other OpenCL compilers, and that in version 1 of our format, is
//! adapted here.

use crate::{Param, Passing, Signature};
use kernlib_clang::ptx::{LOCAL_ALIGNMENT, LOCAL_ARGUMENTS, described, suits_cuda, symbol};
use kernlib_kernel::Kernel;

/// A kernel as PTX declares it.
pub struct Entry {
    pub symbol: String,
    pub kernel: Kernel,
    pub params: Vec<Slot>,
}

/// A parameter as PTX declares it.
pub struct Slot {
    name: String,
    pub size: usize,
}

/// The kernels that `ptx` defines, with the types that its comments give or else the few that PTX has.
pub fn entries(ptx: &str) -> Vec<Entry> {
    let recorded = described(ptx);
    let mut entries: Vec<Entry> = without_comments(ptx).split(".entry").skip(1).filter_map(parse_entry).collect();
    for entry in &mut entries {
        let is_it = |Signature { name, params, .. }: &Signature| {
            symbol(name) == entry.symbol && params.len() == entry.params.len()
        };
        if let Some(fuller) = recorded.iter().find(|kernel| is_it(&kernel.signature)) {
            entry.kernel.clone_from(fuller);
        }
    }
    entries
}

/// The CUDA driver has no `printf`, and neither `constant` nor `local` arguments. The first become pointers to global
/// memory, and the second offsets into [`LOCAL_ARGUMENTS`], whose address is added wherever one is loaded.
pub fn for_cuda(ptx: &str, entries: &[Entry]) -> String {
    if suits_cuda(ptx) {
        return without_comments(ptx);
    }
    let params = entries.iter().flat_map(|entry| entry.kernel.signature.params.iter().zip(&entry.params));
    let has_constant_param = params.clone().any(|(param, _)| param.passing == Passing::Constant);
    let locals: Vec<String> = params
        .filter(|(param, _)| param.passing == Passing::Local)
        .map(|(_, slot)| format!("[{}]", slot.name))
        .collect();

    let mut adapted = String::new();
    for line in without_comments(ptx).lines() {
        let words: Vec<&str> = line.split([' ', '\t', ',', ';']).filter(|word| !word.is_empty()).collect();
        adapted += &match words[..] {
            [".address_size", _] if !locals.is_empty() => {
                format!("{line} .extern .shared .align {LOCAL_ALIGNMENT} .b8 {LOCAL_ARGUMENTS}[];")
            }
            [load, to, from] if load.starts_with("ld.param") && locals.iter().any(|local| local == from) => {
                let bits = if load.ends_with("32") { 32 } else { 64 };
                format!(
                    "{line} {{ .reg .b{bits} %base; mov.u{bits} %base, {LOCAL_ARGUMENTS}; add.s{bits} {to}, {to}, %base; }}"
                )
            }
            _ => line.replace(".ptr .shared", ".ptr .global"),
        };
        adapted.push('\n');
    }
    let with_vprintf = rename(&adapted, "printf", "vprintf");
    if has_constant_param || with_vprintf != adapted { without_constant_bank(&with_vprintf) } else { adapted }
}

/// Moves all constant data to global memory, since one pointer may lead to an argument or to a table.
fn without_constant_bank(ptx: &str) -> String {
    ptx.replace("ld.const.", "ld.global.nc.").replace(".const.", ".global.").replace(".const ", ".global ")
}

fn rename(ptx: &str, old: &str, new: &str) -> String {
    let ends_name = |letter: char| !letter.is_alphanumeric() && !"_$".contains(letter);
    let renamed = |piece: &str| match piece.strip_prefix(old) {
        Some(rest) if rest.chars().all(ends_name) => format!("{new}{rest}"),
        _ => piece.to_owned(),
    };
    ptx.split_inclusive(ends_name).map(renamed).collect()
}

/// Keeps the lines where they are, for the driver's messages.
fn without_comments(ptx: &str) -> String {
    let mut code = String::with_capacity(ptx.len());
    let mut rest = ptx;
    while let Some(start) = rest.find(['/', '"']) {
        code += &rest[..start];
        rest = &rest[start..];
        let through = |skip: usize, end: &str| rest[skip..].find(end).map_or(rest.len(), |at| skip + at + end.len());
        let (length, is_comment) = match rest.as_bytes() {
            [b'/', b'/', ..] => (through(2, "\n"), true),
            [b'/', b'*', ..] => (through(2, "*/"), true),
            [b'"', ..] => (through(1, "\""), false),
            _ => (1, false),
        };
        code.extend(rest[..length].chars().filter(|&letter| !is_comment || letter == '\n'));
        rest = &rest[length..];
    }
    code + rest
}

/// Parses what follows `.entry`: `name(.param .u64 a, ...) .reqntid 8, 8 {`.
fn parse_entry(text: &str) -> Option<Entry> {
    let (head, _) = text.split_once('{')?;
    let (name, list, directives) = match head.split_once('(') {
        Some((name, rest)) => rest.split_once(')').map(|(list, directives)| (name, list, directives))?,
        None => (head, "", head),
    };
    // A declaration, which the next function's body follows.
    if name.contains(';') || directives.trim_start().starts_with(';') {
        return None;
    }
    let declared = list.split(',').filter(|param| !param.trim().is_empty());
    let (params, slots) = declared.map(parse_param).collect::<Option<_>>()?;
    let required_group = directives.split_once(".reqntid").map(|(_, sizes)| {
        let mut sizes = sizes.split('.').next().unwrap_or_default().split(',');
        std::array::from_fn(|_| sizes.next().and_then(|size| size.trim().parse().ok()).unwrap_or(1))
    });
    let name = name.split_whitespace().next()?.to_owned();
    Some(Entry { symbol: name.clone(), kernel: Signature { name, params, required_group }.into(), params: slots })
}

/// Parses `.param .u64 .ptr .global .align 4 name` or `.param .align 16 .b8 name[16]`.
fn parse_param(text: &str) -> Option<(Param, Slot)> {
    let (declaration, length) = match text.split_once('[') {
        Some((declaration, length)) => (declaration, Some(length.trim().strip_suffix(']')?.parse::<usize>().ok()?)),
        None => (text, None),
    };
    let words: Vec<&str> = declaration.split(|letter: char| letter == '.' || letter.is_whitespace()).collect();
    let name = *words.iter().rfind(|word| !word.is_empty())?;
    let (kind, bits) = words.iter().find_map(|word| {
        let (kind, bits) = word.split_at_checked(1)?;
        "busf".contains(kind).then_some((kind, bits.parse::<usize>().ok()?))
    })?;
    let (passing, type_name) = match (kind, bits) {
        _ if length.is_some() => (Passing::Value, "struct"),
        _ if words.contains(&"shared") => (Passing::Local, "void"),
        _ if words.contains(&"const") => (Passing::Constant, "void"),
        _ if words.contains(&"ptr") => (Passing::Global, "void"),
        ("f", 16) => (Passing::Value, "half"),
        ("f", 32) => (Passing::Value, "float"),
        ("f", 64) => (Passing::Value, "double"),
        (_, 8) => (Passing::Untyped, "uchar"),
        (_, 16) => (Passing::Untyped, "ushort"),
        (_, 32) => (Passing::Untyped, "uint"),
        (_, 64) => (Passing::Untyped, "ulong"),
        _ => (Passing::Value, "struct"),
    };
    let size = (bits / 8).checked_mul(length.unwrap_or(1))?;
    Some((Param::new(name, passing, type_name), Slot { name: name.to_owned(), size }))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{Clang, Compiler, Source, cuda_target};
    use kernlib_testkit::{stdout_of, tool};

    fn declarations(ptx: &str) -> Vec<String> {
        entries(ptx).iter().map(|entry| entry.kernel.signature.to_string()).collect()
    }

    #[test]
    fn another_compilers_ptx_gives_the_types_that_it_has() {
        let ptx = r#".file 1 "/a//b" // .entry commented() {
            .extern .entry declared(.param .u8 a);
            .visible .entry first(.param .u64 a, /* , */ .param .f64 b, .param .s32 c, .param .align 8 .b8 d[24],
                .param .u64 .ptr.global.align 4 e, .param .u32 .ptr .shared f) .reqntid 8, 4 .maxnreg 32 { ret; }
            .entry bare { ret; }"#;
        let first = "first(ulong a, double b, uint c, struct d, global void *e, local void *f)";
        assert_eq!(declarations(ptx), [first, "bare()"]);
        let first = &entries(ptx)[0];
        assert_eq!(first.params.iter().map(|slot| slot.size).collect::<Vec<_>>(), [8, 8, 4, 24, 8, 4]);
        assert_eq!(first.kernel.signature.required_group, Some([8, 4, 1]));
        assert!(first.kernel.signature.params[0].takes_array() && !first.kernel.signature.params[2].takes_array());
    }

    #[test]
    #[ignore = "needs ../shared"]
    fn ptx_of_the_shared_release_has_its_signature_and_is_valid_when_adapted_to_cuda() {
        let read = |name| std::fs::read_to_string(kernlib_testkit::released(name)).unwrap();
        let checks: serde_json::Value = serde_json::from_str(&read("check-kernels.json")).unwrap();
        let folder = tempfile::tempdir().unwrap();
        for (ptx, declaration) in [
            (read("mandelbrot.ptx").as_str(), "mandelbrot(int limit, global int *steps)"),
            (
                checks["modules"][0]["ptx"].as_str().unwrap(),
                "fast_exp_float(global float *a0, global float *a1, uint counts, uint first)",
            ),
        ] {
            assert_eq!(declarations(ptx), [declaration]);
            std::fs::write(folder.path().join("k.ptx"), for_cuda(ptx, &entries(ptx))).unwrap();
            stdout_of(tool("ptxas").args(["-arch=sm_90", "k.ptx"]).current_dir(&folder));
        }
    }

    #[test]
    fn each_clangs_ptx_keeps_the_signature_and_is_valid_when_adapted_to_cuda() {
        let source = Source::opencl_c(
            r#"typedef unsigned short word;
            constant float table[2] = {1, 2};
            __attribute__((reqd_work_group_size(4, 2, 1)))
            kernel void k(constant float *c, local volatile float *l, global atomic_int *a, word w, long2 v) {
                l[w] = (w ? c : table)[v.y];
            #if __clang_major__ >= 19
                printf("%f", l[0]);
            #endif
            }"#,
        );
        for clang in ["clang-15", "clang-19", "clang-22"] {
            let compiler = Compiler::with_libraries(Clang::at(clang).unwrap(), cuda_target(), None, []).unwrap();
            let ptx = compiler.ptx(&source).unwrap();
            assert_eq!(declarations(&ptx), ["k(constant float *c, local float *l, global int *a, ushort w, long2 v)"]);
            assert_eq!(entries(&ptx)[0].kernel.signature.required_group, Some([4, 2, 1]));

            let adapted = for_cuda(&ptx, &entries(&ptx));
            assert!(
                adapted.contains(&format!("%base, {LOCAL_ARGUMENTS};")) && !adapted.contains(".const"),
                "{adapted}"
            );
            let folder = tempfile::tempdir().unwrap();
            std::fs::write(folder.path().join("k.ptx"), adapted).unwrap();
            stdout_of(tool("ptxas").args(["-arch=sm_90", "k.ptx"]).current_dir(&folder));
        }
    }
}
