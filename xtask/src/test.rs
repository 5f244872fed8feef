//! `cargo xtask test`.

use crate::packages::FOR_TESTS;
use crate::setup::{has_micromamba, install};
use crate::shell::{cargo, run};
use anyhow::Result;

/// Install what the tests need, then run them all.
#[derive(clap::Args)]
pub struct Args {
    /// Also run the tests that read the folder `shared` beside the checkout.
    #[arg(long)]
    shared: bool,
}

impl Args {
    pub fn run(self) -> Result<()> {
        install(FOR_TESTS)?;
        let test = ["test", "--workspace", "--features", "mpfr", "--no-fail-fast"];
        run(cargo().args(test))?;

        let mut ignored = cargo();
        ignored.args(test).args(["--tests", "--", "--ignored"]);
        for (mark, can_run) in [("conda_forge", has_micromamba()), ("shared", self.shared)] {
            ignored.args((!can_run).then_some("--skip")).arg(mark);
        }
        if has_micromamba() || self.shared {
            run(&mut ignored)?;
        }
        crate::pytest::Args::default().run()
    }
}
