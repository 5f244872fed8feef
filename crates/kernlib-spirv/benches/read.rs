//! `cargo bench -p kernlib-spirv [-- PEER]`: the time and memory to turn Debian's libclc into bitcode.
//!
//! Each translation is a process that reads a file and writes one. `PEER` is a program that takes llvm-spirv's flags.

use kernlib_spirv::read::{Options, read};
use kernlib_testkit::tool;
use rspirv::binary::Assemble;
use rspirv::dr::{Instruction, Module, Operand, load_bytes};
use std::collections::HashSet;
use std::error::Error;
use std::path::Path;
use std::{env, fs};

const LIBCLC: &str = "/usr/lib/clc/spirv64-mesa3d-.spv";
const RUNS: u32 = 10;

/// As in the `kernlib` command.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> Result<(), Box<dyn Error>> {
    let args: Vec<String> = env::args().skip(1).filter(|arg| arg != "--bench").collect();
    if let [_, input, _, output] = &args[..] {
        return Ok(fs::write(output, read(&fs::read(input)?, &Options::default())?.bitcode()?)?);
    }
    let folder = tempfile::tempdir()?;
    let tenfold = folder.path().join("tenfold.spv");
    let words = repeated(load_bytes(fs::read(LIBCLC)?)?, 10).assemble();
    fs::write(&tenfold, words.into_iter().flat_map(u32::to_le_bytes).collect::<Vec<_>>())?;

    let (peer, ours) = (Path::new(args.first().map_or("llvm-spirv-15", String::as_str)), env::current_exe()?);
    println!("| Reader | Module, MB | CPU time, ms | Peak memory, MB |\n| --- | ---: | ---: | ---: |");
    for (name, program, module) in
        [("peer", peer, LIBCLC.as_ref()), ("kernlib", &ours, LIBCLC.as_ref()), ("kernlib", &ours, &*tenfold)]
    {
        let (seconds, kilobytes) = measure(program, module, &folder.path().join("out.bc"))?;
        let megabytes = fs::metadata(module)?.len() as f64 / 1e6;
        println!("| {name} | {megabytes:.1} | {:.0} | {:.0} |", seconds * 1e3, kilobytes * 1.024 / 1e3);
    }
    Ok(())
}

/// The mean of the time in the program and in the kernel, and the largest resident memory.
fn measure(program: &Path, input: &Path, output: &Path) -> Result<(f64, f64), Box<dyn Error>> {
    let repeat = format!(r#"for run in $(seq {RUNS}); do "$0" -r "$1" -o "$2" || exit; done"#);
    let timed = tool("time").args(["-f", "%U %S %M", "sh", "-c", &repeat]).args([program, input, output]).output()?;
    let report = String::from_utf8_lossy(&timed.stderr);
    match report.split_whitespace().map(str::parse).collect::<Result<Vec<f64>, _>>().as_deref() {
        Ok(&[user, system, memory]) => Ok(((user + system) / f64::from(RUNS), memory)),
        _ => Err(report.into()),
    }
}

/// `module` with `count` copies of each function, under symbols of their own.
fn repeated(mut module: Module, count: u32) -> Module {
    let (original, bound) = (module.clone(), module.header.as_ref().map_or(0, |header| header.bound));
    let own_ids: HashSet<u32> = original
        .functions
        .iter()
        .flat_map(|function| function.all_inst_iter())
        .filter_map(|inst| inst.result_id)
        .collect();
    for copy in 1..count {
        let renumber = |inst: &mut Instruction| {
            let ids = inst.operands.iter_mut().filter_map(Operand::id_ref_any_mut).chain(&mut inst.result_id);
            ids.filter(|id| own_ids.contains(id)).for_each(|id| *id += copy * bound);
        };
        let copied = |notes: &[Instruction]| {
            let mut notes: Vec<_> = notes
                .iter()
                .filter(|note| {
                    note.operands.first().and_then(Operand::id_ref_any).is_some_and(|id| own_ids.contains(&id))
                })
                .cloned()
                .collect();
            notes.iter_mut().for_each(renumber);
            notes
        };
        let mut decorations = copied(&original.annotations);
        for operand in decorations.iter_mut().flat_map(|decoration| &mut decoration.operands) {
            if let Operand::LiteralString(symbol) = operand {
                *symbol = format!("{symbol}.{copy}");
            }
        }
        module.annotations.extend(decorations);
        module.debug_names.extend(copied(&original.debug_names));
        let mut functions = original.functions.clone();
        functions.iter_mut().flat_map(|function| function.all_inst_iter_mut()).for_each(renumber);
        module.functions.extend(functions);
    }
    module.header.iter_mut().for_each(|header| header.bound = count * bound);
    module
}
