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
}

impl Args {
    pub fn run(self) -> Result<()> {
        install(FOR_TESTS)?;
        let mut test = cargo();
        test.env(ROOT_VARIABLE, self.debian.mesa()?.root);
        test.args(["test", "--features", "mpfr", "--no-fail-fast"]);
        for (package, tests) in [("kernlib-spirv", "spirv"), ("kernlib-libclc", "libclc"), ("kernlib-cli", "cli")] {
            test.args(["--package", package, "--test", tests]);
        }
        test.args(["--", "mesa", "--include-ignored", "--show-output"]);
        for (since, tests) in [(Debian::Trixie, "mesa::double"), (Debian::Sid, "mesa::half")] {
            if self.debian < since {
                test.args(["--skip", tests]);
            }
        }
        run(&mut test)
    }
}
