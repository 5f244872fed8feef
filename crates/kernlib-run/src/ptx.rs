//! Reads the kernels of PTX text, and adapts PTX from OpenCL C to the CUDA driver.

use crate::{Param, Passing, Signature};

/// Begins a comment that holds a [`Signature`] as JSON. PTX itself does not say what a pointer points to.
const SIGNATURE_MARK: &str = "// kernlib-signature ";
/// The shared memory whose size the launch sets, and in which `local` arguments lie.
const LOCAL_ARGUMENTS: &str = "kernlib_local_arguments";
/// The alignment of OpenCL C's widest type.
pub const LOCAL_ALIGNMENT: usize = 128;

/// A kernel as PTX declares it.
pub struct Entry {
    pub signature: Signature,
    pub params: Vec<Slot>,
}

/// A parameter as PTX declares it.
pub struct Slot {
    name: String,
    pub size: usize,
}

/// Completes what clang wrote for `kernels`, so that it runs on a machine that has only this text.
pub fn complete(ptx: &str, kernels: &[Signature]) -> String {
    // clang passes the arguments after the format in a buffer, which is how CUDA's `vprintf` takes them.
    let with_vprintf = rename(ptx, "printf", "vprintf");
    let mut ptx = if with_vprintf != ptx || has_constant_param(kernels) {
        without_constant_bank(&with_vprintf)
    } else {
        with_vprintf
    };
    for kernel in kernels {
        let json = serde_json::to_string(kernel).expect("a signature has only strings and numbers");
        // Even a comment must be ASCII.
        ptx += &format!("{SIGNATURE_MARK}{}\n", json.replace(|letter: char| !letter.is_ascii(), "_"));
    }
    ptx
}

/// The kernels that `ptx` defines, with the types that [`complete`] recorded or else the few that PTX has.
pub fn entries(ptx: &str) -> Vec<Entry> {
    let recorded: Vec<Signature> =
        ptx.lines().filter_map(|line| serde_json::from_str(line.strip_prefix(SIGNATURE_MARK)?).ok()).collect();
    let mut entries: Vec<Entry> = without_comments(ptx).split(".entry").skip(1).filter_map(parse_entry).collect();
    for Entry { signature, params } in &mut entries {
        if let Some(fuller) = recorded.iter().find(|it| it.name == signature.name && it.params.len() == params.len()) {
            signature.clone_from(fuller);
        }
    }
    entries
}

/// The CUDA driver has neither `constant` nor `local` arguments. The first become pointers to global memory, and the
/// second offsets into [`LOCAL_ARGUMENTS`], whose address is added wherever one is loaded.
pub fn for_cuda(ptx: &str, entries: &[Entry]) -> String {
    let params = entries.iter().flat_map(|entry| entry.signature.params.iter().zip(&entry.params));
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
    if has_constant_param(entries.iter().map(|entry| &entry.signature)) {
        without_constant_bank(&adapted)
    } else {
        adapted
    }
}

fn has_constant_param<'a>(kernels: impl IntoIterator<Item = &'a Signature>) -> bool {
    kernels.into_iter().flat_map(|kernel| &kernel.params).any(|param| param.passing == Passing::Constant)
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
    Some(Entry { signature: Signature { name, params, required_group }, params: slots })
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
        entries(ptx).iter().map(|entry| entry.signature.to_string()).collect()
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
        assert_eq!(first.signature.required_group, Some([8, 4, 1]));
        assert!(first.signature.params[0].takes_array() && !first.signature.params[2].takes_array());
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
            assert_eq!(entries(&ptx)[0].signature.required_group, Some([4, 2, 1]));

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
