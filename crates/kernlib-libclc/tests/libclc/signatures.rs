//! What clang declares and calls is what the libraries define.

use crate::calls::{CLANGS_HEADER, Declaration, kernels_calling};
use crate::clang::*;
use kernlib_testkit::{root, stdout_of};
use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::PathBuf;

/// How a caller has to treat each function that `ir` declares or defines: its convention, types and extensions.
fn interfaces(ir: &str, keyword: &str) -> BTreeMap<String, String> {
    let interface = |line: &str| {
        let (result, rest) = line.strip_prefix(keyword)?.split_once('@')?;
        let (symbol, params) = rest.split_once('(')?;
        let params = &params[..params.rfind(')')?];
        let no_part = ["dso_local", "hidden", "internal", "linkonce_odr", "noundef"];
        let words = result.split_whitespace().chain(params.split([' ', ',']));
        let words = words.filter(|word| !word.is_empty() && !word.starts_with('%') && !no_part.contains(word));
        Some((symbol.to_owned(), words.collect::<Vec<_>>().join(" ")))
    };
    ir.lines()
        .filter_map(interface)
        .filter(|(symbol, _)| symbol.starts_with("_Z") || symbol.starts_with("__to_"))
        .collect()
}

fn defined_by(client: Client) -> BTreeMap<String, String> {
    interfaces(&stdout_of(client.tool("llvm-dis").arg(client.library()).args(["-o", "-"])), "define")
}

/// Panics unless each call that clang makes of `functions` finds a definition with the same interface.
fn assert_calls_fit(client: Client, defined: &BTreeMap<String, String>, functions: &[Declaration], flags: &[&str]) {
    let source = scratch(&format!("calls.{}.{}{}.cl", client.target, client.release, flags.len()));
    fs::write(&source, kernels_calling(functions, 64, |_| true)).unwrap();
    let ir = stdout_of(client.clang().args(flags).args(["-O0", "-S", "-emit-llvm", "-o", "-"]).arg(source));
    let called = interfaces(&ir, "declare");
    assert!(called.len() * 10 > functions.len() * 9, "{client:?} calls only {} of {}", called.len(), functions.len());
    let misfit = |(symbol, interface)| {
        let ours = defined.get(symbol);
        (ours != Some(interface)).then(|| format!("{symbol}: clang calls `{interface}`, we define {ours:?}"))
    };
    let misfits: Vec<String> = called.iter().filter_map(misfit).collect();
    assert!(misfits.is_empty(), "{client:?} {flags:?}: {} misfits\n{}", misfits.len(), misfits.join("\n"));
}

/// The names in the table of absent builtins. A `*` at the end stands for any ending.
fn documented_as_absent() -> BTreeSet<String> {
    let page = fs::read_to_string(root().join("docs/absent.md")).unwrap();
    let cells = page.lines().filter_map(|line| line.strip_prefix('|')?.split('|').nth(1));
    cells.flat_map(|cell| cell.split('`').skip(1).step_by(2)).map(str::to_owned).collect()
}

fn covers(pattern: &str, name: &str) -> bool {
    pattern.strip_suffix('*').map_or(pattern == name, |start| name.starts_with(start))
}

fn resources(client: Client) -> PathBuf {
    stdout_of(client.tool("clang").arg("-print-resource-dir")).trim_end().into()
}

/// The flags that turn on each extension and feature that clang's header asks about, if only for another target.
fn every_extension(client: Client) -> Vec<String> {
    let header = fs::read_to_string(resources(client).join("include/opencl-c.h")).unwrap();
    let conditions = header.replace("\\\n", " ");
    let conditions = conditions.lines().filter(|line| line.starts_with("#if"));
    let words = conditions.flat_map(|line| line.split(|letter: char| !letter.is_alphanumeric() && letter != '_'));
    let macros: BTreeSet<&str> =
        words.filter(|word| word.starts_with("cl_") || word.starts_with("__opencl_c_")).collect();
    assert!(macros.contains("cl_khr_subgroup_ballot"), "{macros:?}");
    let flags = ["-Xclang", "-cl-ext=+all", "-Wno-macro-redefined"].map(str::to_owned);
    flags.into_iter().chain(macros.iter().map(|name| format!("-D{name}=1"))).collect()
}

fn assert_header_is_served(client: Client, versions: &[&str]) {
    let (defined, absent, extensions) = (defined_by(client), documented_as_absent(), every_extension(client));
    for version in versions {
        let mut flags = [&CLANGS_HEADER[..], &[version]].concat();
        flags.extend(extensions.iter().map(String::as_str).filter(|_| *version != "-cl-std=CL1.2"));
        let mut functions = Declaration::in_clangs_header(client, &flags);
        functions.retain(|function| !absent.iter().any(|pattern| covers(pattern, &function.name)));
        // One symbol cannot have both of the types that clang gives an event; see docs/targets.md.
        if (client.target, client.release, *version) == (GFX900.target, 22, "-cl-std=CL1.2") {
            functions.retain(|function| function.result != "event_t");
        }
        assert!(functions.len() > 7000, "{client:?} declares only {} functions", functions.len());
        assert_calls_fit(client, &defined, &functions, &flags);
    }
}

#[test]
fn all_that_clang_22_declares_is_defined_or_documented_as_absent() {
    for client in [SM_90, GFX900] {
        assert_header_is_served(client, &["-cl-std=CL1.2", "-cl-std=CL3.0"]);
    }
}

#[test]
fn older_releases_find_what_they_mangle_differently() {
    assert_header_is_served(GFX900.at(15), &["-cl-std=CL2.0"]);
    assert_header_is_served(GFX900.at(19), &["-cl-std=CL3.0"]);
}

/// No header lists these, so clang is asked about each name in its own library. Those of the C library are left out:
/// OpenCL C has only `printf`, which the header declares.
fn clangs_own_builtins(client: Client) -> BTreeSet<String> {
    let library = resources(client).join(format!("../../libclang-cpp.so.{}.1", client.release));
    let bytes = fs::read(library).unwrap();
    let is_name = |text: &&[u8]| {
        text.len() > 2 && text[0].is_ascii_lowercase() && text.iter().all(|&x| x.is_ascii_alphanumeric() || x == b'_')
    };
    let names: BTreeSet<_> = bytes.split(|&byte| byte == 0).filter(is_name).map(String::from_utf8_lossy).collect();
    let questions = scratch("has_builtin.cl");
    let ask = |name| format!("#if __has_builtin({name})\n{name}\n#endif\n");
    fs::write(&questions, names.iter().map(ask).collect::<String>()).unwrap();
    let mut clang = client.clang();
    let answers = stdout_of(clang.args(["-cl-std=CL2.0", "-cl-no-stdinc", "-fno-builtin", "-E", "-P"]).arg(questions));
    answers.split_whitespace().map(str::to_owned).collect()
}

#[test]
fn all_that_clang_knows_without_a_header_is_defined_or_documented_as_absent() {
    let (known, absent) = (clangs_own_builtins(GFX900), documented_as_absent());
    assert!(["to_global", "read_pipe", "enqueue_kernel"].iter().all(|&name| known.contains(name)), "{known:?}");
    let is_absent = |name: &str| absent.iter().any(|pattern| covers(pattern, name));
    let neither: Vec<_> =
        known.iter().filter(|name| !is_absent(name) && kernlib_builtins::find(name).is_err()).collect();
    assert!(neither.is_empty(), "{neither:?}");
}

#[test]
fn nothing_that_is_documented_as_absent_is_defined() {
    for pattern in documented_as_absent() {
        assert_eq!(
            kernlib_builtins::catalogue().map(|builtin| &builtin.name).find(|name| covers(&pattern, name)),
            None
        );
    }
}

/// The flags that declare the builtins by our header, with every extension and feature that it asks about.
pub fn our_header_flags(name: &str) -> Vec<String> {
    let header = scratch(&format!("{name}.clc.h"));
    fs::write(&header, kernlib_libclc::header()).unwrap();
    ["-cl-std=CL3.0", "-cl-no-stdinc", "-include", header.to_str().unwrap()].map(str::to_owned).into()
}

/// The overloads of the client's library that its GPU can call, and the flags that turn their types on.
pub fn callable(client: Client) -> (Vec<Declaration>, [&'static str; 2]) {
    let platform = client.target().platform();
    // Tahiti has no instructions for generic pointers.
    let generic = platform.generic && client.gpu != "tahiti";
    let mut functions: Vec<_> =
        client.target().exports().iter().map(|export| Declaration::of(&export.overload)).collect();
    functions.retain(|function| generic || !function.params.iter().any(|ty| ty.contains("__generic")));
    let extensions = match (platform.half, generic) {
        (false, _) => "-cl-ext=-cl_khr_fp16",
        (true, false) => "-cl-ext=+cl_khr_fp16",
        (true, true) => {
            "-cl-ext=+cl_khr_fp16,+__opencl_c_generic_address_space,+cl_khr_int64_base_atomics,+cl_khr_int64_extended_atomics"
        }
    };
    (functions, ["-Xclang", extensions])
}

#[test]
fn every_overload_is_called_as_it_is_defined_through_our_header() {
    for client in [SM_90, Client { target: "nvptx--", ..SM_90 }, GFX900, CYPRESS, CLSPV] {
        let (header, (functions, extensions)) = (our_header_flags("signatures"), callable(client));
        let flags: Vec<&str> = header.iter().map(String::as_str).chain(extensions).collect();
        assert_calls_fit(client, &defined_by(client), &functions, &flags);
    }
}
