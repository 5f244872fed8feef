//! `cargo xtask mesa`.

use crate::packages::FOR_TESTS;
use crate::setup::install;
use crate::shell::{cargo, run};
use anyhow::Result;
use kernlib_testkit::rusticl::ROOT_VARIABLE;
use xtask::debian::Debian;

/// Run every test of Mesa's library on Rusticl, also the long ones.
#[derive(clap::Args)]
pub struct Args {
    /// The release of Debian whose Mesa runs them.
    #[arg(long, value_enum, default_value_t)]
    debian: Debian,
    /// Take its Mesa for 32-bit x86, which loads spirv-mesa3d-.spv. Only piglit can call that one.
    #[arg(long)]
    i386: bool,
}

impl Args {
    pub fn run(self) -> Result<()> {
        install(FOR_TESTS)?;
        let mut test = cargo();
        test.env(ROOT_VARIABLE, if self.i386 { self.debian.mesa_for_i386() } else { self.debian.mesa() }?.root);
        test.args(["test", "--no-fail-fast", "--package", "kernlib-libclc", "--test", "libclc"]);
        if !self.i386 {
            test.args(["--package", "kernlib-spirv", "--test", "spirv"]);
            test.args(["--package", "kernlib-cli", "--test", "cli", "--features", "mpfr"]);
        }
        test.args(["--", "mesa", "--include-ignored", "--show-output"]);
        let newer = [(Debian::Trixie, "mesa::double"), (Debian::Sid, "mesa::half"), (Debian::Sid, "mesa::lookups")];
        for (since, tests) in newer {
            if self.debian < since {
                test.args(["--skip", tests]);
            }
        }
        run(&mut test)
    }
}
