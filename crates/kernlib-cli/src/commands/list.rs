//! `kernlib list`.

use kernlib_builtins::{Accuracy, Bound, Builtin, Chapter};
use kernlib_ir::{Primitive, Profile};
use kernlib_ispc::Job;
use kernlib_libclc::Target;
use serde_json::{Map, Value, json};
use std::io::{BufWriter, Write};

/// List the builtins, the symbols of a target's library, or ISPC's builtins.
#[derive(clap::Args)]
pub struct Args {
    /// List the symbols that this target's library defines.
    #[arg(long, value_name = "NAME", value_parser = Target::find)]
    target: Option<&'static Target>,
    /// List ISPC's builtins, each with the Rust item that does its job.
    #[arg(long, conflicts_with = "target")]
    ispc: bool,
    /// Print JSON. For math functions it has the bound in ULP at each type and level: 0 is exact, null is none.
    #[arg(long)]
    json: bool,
}

impl Args {
    pub fn run(self, out: &mut dyn Write) -> anyhow::Result<()> {
        let mut out = BufWriter::new(out);
        let chapters = Chapter::ALL.into_iter().map(|chapter| (Some(chapter), chapter.builtins()));
        let chapters = chapters.chain([(None, kernlib_builtins::special())]);
        let builtins = chapters.flat_map(|(chapter, all)| all.iter().map(move |builtin| (chapter, builtin)));
        match (self.target, self.json) {
            (Some(target), false) => writeln!(out, "{}", target.symbols().join("\n"))?,
            (Some(target), true) => writeln!(out, "{:#}", json!(target.symbols()))?,
            (None, true) if self.ispc => {
                writeln!(out, "{:#}", Value::from_iter(kernlib_ispc::builtins().iter().map(describe_ispc)))?;
            }
            (None, false) if self.ispc => {
                for kernlib_ispc::Builtin { name, job } in kernlib_ispc::builtins() {
                    match job {
                        Job::Item { path, signature } => writeln!(out, "{name:47} {path} as {signature}")?,
                        Job::Nothing { reason } => writeln!(out, "{name:47} (no meaning at run time: {reason})")?,
                    }
                }
            }
            (None, true) => writeln!(out, "{:#}", Value::from_iter(builtins.map(describe)))?,
            (None, false) => {
                for (_, builtin) in builtins {
                    writeln!(out, "{:31} {}", builtin.name, builtin.summary)?;
                }
            }
        }
        Ok(out.flush()?)
    }
}

fn describe_ispc(builtin: &kernlib_ispc::Builtin) -> Value {
    match &builtin.job {
        Job::Item { path, signature } => json!({"name": builtin.name, "item": path, "type": signature}),
        Job::Nothing { reason } => json!({"name": builtin.name, "reason": reason}),
    }
}

/// A special function is in none of OpenCL's chapters.
fn describe((chapter, builtin): (Option<Chapter>, &Builtin)) -> Value {
    let title = chapter.map_or("Special".to_owned(), |chapter| format!("{chapter:?}"));
    let mut entry = json!({"name": builtin.name, "chapter": title, "summary": builtin.summary});
    if let Some(special) = builtin.special().filter(|special| special.error_floor.is_some()) {
        entry["error_floors"] =
            Accuracy::ALL.into_iter().map(|level| (level.name(), special.error_floor_at(level))).collect();
    }
    if matches!(chapter, Some(Chapter::Math) | None) {
        entry["bounds"] =
            Primitive::FLOATS.into_iter().filter_map(|ty| Some((ty.name(), bounds(builtin, ty)?))).collect();
    }
    entry
}

fn bounds(builtin: &Builtin, ty: Primitive) -> Option<Map<String, Value>> {
    let after_an_order = || builtin.definitions.iter().find(|definition| definition.params == [Primitive::Int, ty]);
    let (format, definition) = (ty.format()?, builtin.at(ty).or_else(after_an_order)?);
    let ulp = |level| match builtin.limit.bound(format, builtin.level(definition, Profile::IEEE, level)) {
        Bound::Exact => json!(0),
        Bound::Ulp(ulp) => json!(ulp),
        Bound::None => Value::Null,
    };
    Some(Accuracy::ALL.into_iter().map(|level| (level.name().to_owned(), ulp(level))).collect())
}
