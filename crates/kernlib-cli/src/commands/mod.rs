//! The subcommands, one to a file. Each has a struct `Args`, whose doc comment is its help, with a method `run`.

mod build;
mod check;
mod compile;
mod eval;
mod install;
mod list;
pub mod llvm_spirv;
pub mod run;

use std::io::Write;

#[derive(clap::Subcommand)]
pub enum Command {
    Build(build::Args),
    Install(install::Args),
    List(list::Args),
    Eval(eval::Args),
    Check(check::Args),
    Compile(compile::Args),
    Run(run::Args),
    LlvmSpirv(llvm_spirv::Args),
}

impl Command {
    /// Results go to `out`. Unlike `println!`, writing there reports a closed pipe or a full disk as an error.
    pub fn run(self, out: &mut dyn Write) -> anyhow::Result<()> {
        match self {
            Self::Build(args) => args.run(),
            Self::Install(args) => args.run(),
            Self::List(args) => args.run(out),
            Self::Eval(args) => args.run(out),
            Self::Check(args) => args.run(out),
            Self::Compile(args) => args.run(),
            Self::Run(args) => args.run(),
            Self::LlvmSpirv(args) => args.run(out),
        }
    }
}
