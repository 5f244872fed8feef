//! The subcommands, one to a file. Each has a struct `Args`, whose doc comment is its help, with a method `run`.

mod build;
#[cfg(feature = "check")]
mod check;
#[cfg(feature = "run")]
pub mod compile;
#[cfg(feature = "check")]
mod eval;
mod install;
#[cfg(not(all(feature = "check", feature = "run")))]
mod left_out;
mod list;
pub mod llvm_spirv;
#[cfg(feature = "run")]
pub mod run;
mod with_libdevice;

use std::io::Write;

#[derive(clap::Subcommand)]
pub enum Command {
    Build(build::Args),
    Install(install::Args),
    List(list::Args),
    #[cfg(feature = "check")]
    Eval(eval::Args),
    #[cfg(not(feature = "check"))]
    Eval(left_out::Args),
    #[cfg(feature = "check")]
    Check(check::Args),
    #[cfg(not(feature = "check"))]
    Check(left_out::Args),
    #[cfg(feature = "run")]
    Compile(compile::Args),
    #[cfg(not(feature = "run"))]
    Compile(left_out::Args),
    #[cfg(feature = "run")]
    Run(run::Args),
    #[cfg(not(feature = "run"))]
    Run(left_out::Args),
    LlvmSpirv(llvm_spirv::Args),
    WithLibdevice(with_libdevice::Args),
}

impl Command {
    /// Results go to `out`. Unlike `println!`, writing there reports a closed pipe or a full disk as an error.
    pub fn run(self, out: &mut dyn Write) -> anyhow::Result<()> {
        match self {
            Self::Build(args) => args.run(),
            Self::Install(args) => args.run(),
            Self::List(args) => args.run(out),
            #[cfg(feature = "check")]
            Self::Eval(args) => args.run(out),
            #[cfg(feature = "check")]
            Self::Check(args) => args.run(out),
            #[cfg(not(feature = "check"))]
            Self::Eval(args) | Self::Check(args) => args.refuse("check"),
            #[cfg(feature = "run")]
            Self::Compile(args) => args.run(),
            #[cfg(feature = "run")]
            Self::Run(args) => args.run(),
            #[cfg(not(feature = "run"))]
            Self::Compile(args) | Self::Run(args) => args.refuse("run"),
            Self::LlvmSpirv(args) => args.run(out),
            Self::WithLibdevice(args) => args.run(),
        }
    }
}
