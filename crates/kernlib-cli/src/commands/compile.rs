//! `kernlib compile`.

use crate::{Usage, options};
use anyhow::anyhow;
use kernlib_builtins::Accuracy;
use kernlib_libclc::{Family, Target, files};
use kernlib_run::{Clang, Compiler, Emit, Source};
use std::ffi::OsString;
use std::io::{self, Write};
use std::path::PathBuf;

/// Compile a kernel for a GPU, with kernlib's builtins.
#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    kernel: Kernel,
    /// The target, named as libclc names its file: nvptx64--nvidiacl, amdgcn-amd-amdhsa.
    #[arg(long, value_name = "NAME", value_parser = Target::find)]
    target: &'static Target,
    /// The GPU, as clang names it. [default: sm_75, gfx900, or the one in the target's name]
    #[arg(long, value_name = "NAME")]
    gpu: Option<String>,
    /// The file to write: LLVM IR if it ends in .ll or .bc, an object if in .o, and else PTX or AMD's assembly.
    #[arg(short, long, value_name = "FILE")]
    output: PathBuf,
}

/// What `compile` and `run` share.
#[derive(clap::Args)]
pub struct Kernel {
    /// The kernel's file. Its ending tells the language.
    #[arg(value_name = "KERNEL")]
    pub file: PathBuf,
    /// The accuracy of the math functions.
    #[arg(long, value_name = "LEVEL", default_value = "fast", value_parser = options::accuracy())]
    pub accuracy: Accuracy,
    /// Define a macro.
    #[arg(short = 'D', value_name = "NAME[=VALUE]", value_parser = clap::builder::NonEmptyStringValueParser::new())]
    macros: Vec<String>,
    /// Look for included files in this folder too.
    #[arg(short = 'I', value_name = "DIR", value_parser = clap::builder::NonEmptyStringValueParser::new())]
    include_folders: Vec<String>,
    /// A build option of OpenCL. -cl-std=CL1.2, -cl-fast-relaxed-math and the other -cl- options, -w and -Werror may also
    /// stand by themselves.
    #[arg(long = "build-option", value_name = "OPTION", allow_hyphen_values = true)]
    build_options: Vec<String>,
}

impl Kernel {
    pub fn read(&self) -> kernlib_run::Result<Source> {
        let macros = self.macros.iter().map(|definition| format!("-D{definition}"));
        let folders = self.include_folders.iter().map(|folder| format!("-I{folder}"));
        Ok(Source::read(&self.file)?.with_options(macros.chain(folders).chain(self.build_options.iter().cloned())))
    }
}

/// clap takes `-cl-mad-enable` for `-c`. So if `words` call `compile` or `run`, each build option gets its long name.
pub fn name_build_options(mut words: Vec<OsString>) -> Vec<OsString> {
    let is_option =
        |word: &&str| ["-w", "-g"].contains(word) || ["-cl-", "-W", "-U"].iter().any(|it| word.starts_with(it));
    if words.get(1).is_some_and(|subcommand| subcommand == "compile" || subcommand == "run") {
        for index in 2..words.iter().position(|word| word == "--").unwrap_or(words.len()) {
            if let Some(option) =
                words[index].to_str().filter(is_option).filter(|_| words[index - 1] != "--build-option")
            {
                words[index] = format!("--build-option={option}").into();
            }
        }
    }
    words
}

/// Shows what clang warned of.
pub fn show(warnings: &str) -> io::Result<()> {
    if warnings.is_empty() { Ok(()) } else { writeln!(io::stderr(), "{warnings}") }
}

impl Args {
    pub fn run(self) -> anyhow::Result<()> {
        let emit = match self.output.extension().and_then(|ending| ending.to_str()) {
            Some("ll") => Emit::LlvmText,
            Some("bc") => Emit::Bitcode,
            Some("o") if self.target.family == Family::Nvidia => {
                Err(Usage(anyhow!("clang writes no objects for NVIDIA; write a .ptx file, and give that to ptxas")))?
            }
            Some("o") => Emit::Object,
            _ => Emit::Assembly,
        };
        let source = self.kernel.read()?;
        if self.output.canonicalize().is_ok_and(|output| self.kernel.file.canonicalize().is_ok_and(|it| it == output)) {
            Err(Usage(anyhow!("{} is the kernel itself; name another file for the output", self.output.display())))?;
        }
        let compiler = Compiler::new(Clang::find()?, self.target, self.gpu.as_deref(), self.kernel.accuracy)?;
        let compiled = compiler.compile(&source, emit)?;
        show(&compiled.warnings)?;
        Ok(files::write(&self.output, &compiled.code)?)
    }
}
