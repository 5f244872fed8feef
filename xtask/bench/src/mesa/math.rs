//! `cargo xtask bench mesa-math`: the speed of every math function that Mesa takes from the library.

use super::turn::{DISTINCT, Subject, Turn};
use crate::report::{Entry, Report, Row, Table, processor};
use crate::set::{Function, Spread};
use anyhow::{Context, Result, ensure};
use kernlib_builtins::Chapter;
use kernlib_ir::{Format, Primitive};
use kernlib_testkit::rusticl::Mesa;
use std::path::{Path, PathBuf};
use std::{env, io};
use xtask::debian::Debian;
use xtask::packages::Package;

/// By how many units of the format's precision two results may differ. OpenCL allows each library up to 16.
const TOLERANCE: f64 = 32.0;
/// The same for the functions whose names start so. The first two have a looser limit or none, and in the others libclc
/// is past its limit.
const LOOSER: [(&str, f64); 4] = [("half_", 16384.0), ("lgamma", 16384.0), ("tgamma", 256.0), ("erfc", 500_000.0)];

/// The math on Rusticl and llvmpipe, with our library and with Debian's libclc.
#[derive(clap::Args)]
pub struct Args {
    /// Functions to race. [default: all]
    names: Vec<String>,
    /// The release of Debian whose Mesa and libclc race. Those after bookworm have double too.
    #[arg(long, value_enum, default_value_t)]
    debian: Debian,
    /// Race this file of `kernlib build --target spirv64-mesa3d-`. [default: build one]
    #[arg(long)]
    library: Option<PathBuf>,
    /// Leave out the special arguments, which are most of the rows.
    #[arg(long)]
    no_special: bool,
    /// How many turns each library takes at each function. Its least times count.
    #[arg(long, default_value_t = 2, value_parser = clap::value_parser!(u32).range(1..))]
    turns: u32,
    /// Where the figures go.
    #[arg(long, default_value = "target/bench-mesa.json")]
    json: PathBuf,
    /// Take one turn at floats of so many bits in this process, and write it to stdout.
    #[arg(long, hide = true)]
    turn_at: Option<u32>,
}

/// Every math function that Mesa's file defines.
fn subjects(types: &[Primitive]) -> Result<Vec<Subject>> {
    let mut all = Vec::new();
    for builtin in Chapter::Math.builtins().iter().filter(|builtin| kernlib_libclc::mesa::defines(&builtin.name)) {
        for (definition, format) in types.iter().filter_map(|&ty| builtin.at(ty).zip(ty.format())) {
            let function = Function::named(&builtin.name).with_context(|| format!("{} has no range", builtin.name))?;
            all.push(Subject { function, definition, format });
        }
    }
    Ok(all)
}

impl Args {
    pub fn run(self) -> Result<()> {
        let has_double = self.debian > Debian::Bookworm || self.turn_at.is_some();
        let mut subjects = subjects(&[Primitive::Float, Primitive::Double][..1 + usize::from(has_double)])?;
        for name in &self.names {
            ensure!(subjects.iter().any(|it| it.function.name == name), "Mesa takes no `{name}` from the library");
        }
        subjects.retain(|subject| self.names.is_empty() || self.names.iter().any(|name| name == subject.function.name));
        if let Some(bits) = self.turn_at {
            let subject = subjects.iter().find(|subject| subject.format.bits() == bits).context("no such type")?;
            return Ok(serde_json::to_writer(io::stdout().lock(), &subject.take_turn(&self.spreads(subject))?)?);
        }

        xtask::setup::install(&[Package::Apt("mesa-opencl-icd")])?;
        let mesa = self.debian.mesa()?;
        let libraries = [self.library.clone().map_or_else(super::our_library, Ok)?, mesa.debian_libclc()];
        ensure!(libraries[0].is_file(), "{} is not a file", libraries[0].display());
        let mut rows = Vec::new();
        for subject in &subjects {
            eprintln!("{} of {} bits", subject.function.name, subject.format.bits());
            rows.extend(self.race(&mesa, &libraries, subject)?);
        }
        let table = |(title, is_special)| {
            let rows = rows.extract_if(.., |(spread, _)| spread.is_special() == is_special).map(|(_, row)| row);
            Table::new(&format!("{title}: billions of calls a second"), "libclc", &["kernlib"], rows.collect())
        };
        let tables = [("ordinary and wide", false), ("special", true)].into_iter().filter_map(table).collect();
        let hardware = format!("{}, with the Mesa and libclc of Debian {:?}", processor()?, self.debian);
        Report { hardware, tables }.publish(&self.json)
    }

    fn spreads(&self, subject: &Subject) -> Vec<Spread> {
        let all = subject.function.spreads(subject.format).into_iter();
        all.filter(|spread| !(self.no_special && spread.is_special())).collect()
    }

    /// `libraries` are ours and the peer.
    fn race(&self, mesa: &Mesa, libraries: &[PathBuf; 2], subject: &Subject) -> Result<Vec<(Spread, Row)>> {
        let mut turns = [Vec::new(), Vec::new()];
        for _ in 0..self.turns {
            for (library, turns) in libraries.iter().zip(&mut turns) {
                let failure = || format!("Mesa fails at {} with {}", subject.function.name, library.display());
                turns.push(self.turn(mesa, library, subject).with_context(failure)?);
            }
        }
        let row = |(index, spread): (usize, Spread)| {
            let name = format!("{} (f{}, {spread})", subject.function.name, subject.format.bits());
            let [rate, peer_rate] = turns.each_ref().map(|turns| rate(turns, index));
            ensure!(rate.min(peer_rate) > 0.0, "the calls of {name} took no time beside an empty launch");
            let [found, expected] = turns.each_ref().map(|turns| &turns[0].launches[index].1[..]);
            let entries = vec![Entry { rate, agrees: agree(subject, spread, found, expected) }];
            Ok((spread, Row { name, peer_rate, entries }))
        };
        self.spreads(subject).into_iter().enumerate().map(row).collect()
    }

    fn turn(&self, mesa: &Mesa, library: &Path, subject: &Subject) -> Result<Turn> {
        let mut command = mesa.command(library, env::current_exe()?);
        command.args(["mesa-math", subject.function.name, "--turn-at", &subject.format.bits().to_string()]);
        command.args(self.no_special.then_some("--no-special")).env("LP_NUM_THREADS", "1");
        Ok(serde_json::from_str(&xtask::shell::read(&mut command)?)?)
    }
}

/// Calls a nanosecond in the launch at `index`, with the time of an empty launch taken off.
fn rate(turns: &[Turn], index: usize) -> f64 {
    let empty = turns.iter().map(|turn| turn.empty).fold(f64::INFINITY, f64::min);
    let each = turns.iter().map(|turn| (turn.launches[index].0 - empty) / turn.calls);
    1e-9 / each.fold(f64::INFINITY, f64::min)
}

/// Compares the lanes whose argument is not special: a device may flush subnormals, and libclc misses some other cases.
fn agree(subject: &Subject, spread: Spread, found: &[u64], expected: &[u64]) -> bool {
    let Subject { function, format, .. } = subject;
    let looser = LOOSER.iter().find(|(start, _)| function.name.starts_with(start));
    let share = looser.map_or(TOLERANCE, |&(_, units)| units) / (1u64 << format.fraction_bits()) as f64;
    let least_normal = if *format == Format::Double { f64::MIN_POSITIVE } else { f32::MIN_POSITIVE.into() };
    let [arguments, ordinary] =
        [spread, Spread::Ordinary].map(|it| function.arguments(it, *format, DISTINCT).remove(0));
    let is_near = |lane: usize| {
        let [found, expected] = [found[lane], expected[lane]].map(f64::from_bits);
        let is_same = found == expected || found.is_nan() && expected.is_nan();
        is_same || expected.is_finite() && (found - expected).abs() <= share * expected.abs() + least_normal
    };
    (0..DISTINCT).filter(|&lane| !spread.is_special() || arguments[lane] == ordinary[lane]).all(is_near)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_rate_leaves_out_the_quickest_empty_launch() {
        let turn = |empty, time| Turn { empty, calls: 1e9, launches: vec![(time, Vec::new())] };
        assert!((rate(&[turn(0.25, 1.0), turn(0.5, 0.75)], 0) - 2.0).abs() < 1e-9);
    }
}
