//! The subcommands, one to a file. Each has a struct `Args`, whose doc comment is its help, with a method `run`.

use std::io::Write;

#[derive(clap::Subcommand)]
pub enum Command {}

impl Command {
    /// Results go to `out`. Unlike `println!`, writing there reports a closed pipe or a full disk as an error.
    #[allow(unused_variables)]
    pub fn run(self, out: &mut dyn Write) -> anyhow::Result<()> {
        match self {}
    }
}
