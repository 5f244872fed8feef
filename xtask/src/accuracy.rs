//! `cargo xtask accuracy`: turns what `kernlib check --json` prints into the tables of the docs.

use anyhow::{Context, Result, ensure};
use serde::Deserialize;
use std::collections::BTreeMap;
use std::fs;
use std::path::PathBuf;
use xtask::docs;

/// Write a table of measured errors into the docs.
#[derive(clap::Args)]
pub struct Args {
    table: Table,
    /// Outputs of `kernlib check --json`. Of two reports on the same thing, the one on more inputs counts.
    #[arg(required = true)]
    reports: Vec<PathBuf>,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Table {
    /// Each function, type and level, in docs/accuracy.md.
    Errors,
    /// The machines without fused multiply-add or exact division, in docs/accuracy.md.
    Allowances,
    /// kernlib beside its peers, in docs/libraries-compared.md.
    Libraries,
    /// The functions of kernlib's libdevice, in docs/libdevice.md.
    Libdevice,
}

/// What the tables need of `kernlib_check::Report`, a crate that takes minutes to build.
#[derive(Deserialize)]
struct Report {
    function: String,
    #[serde(rename = "type")]
    ty: String,
    level: String,
    on: String,
    bound: Option<f64>,
    resolved: bool,
    seed: Option<u64>,
    planned: u64,
    inputs: u64,
    violations: u64,
    max_ulp: f64,
    worst: Option<Finding>,
    wrong: Option<Finding>,
}

#[derive(Deserialize)]
struct Finding {
    input: Vec<String>,
}

/// A column's title, and the test of the reports that it shows the worst of.
type Column = (&'static str, fn(&Report) -> bool);

const ALLOWANCES: &[Column] = &[
    ("no fma, `fast`", |report| report.on.contains("unfused") && report.level == "fast"),
    ("no fma, `precise`", |report| report.on.contains("unfused") && report.level == "precise"),
    ("rough division, `fast`", |report| has_rough_division(report) && report.level == "fast"),
    ("rough division, `precise`", |report| has_rough_division(report) && report.level == "precise"),
];

const LIBRARIES: &[Column] = &[
    ("kernlib `precise`", |report| report.level == "precise"),
    ("kernlib `fast`", |report| report.level == "fast"),
    ("libdevice", |report| report.on.starts_with("libdevice")),
    ("libclc", |report| report.on.starts_with("nvptx")),
    ("SVML `_ha`", |report| report.on.contains("__svml_") && report.on.ends_with("_ha")),
    ("SVML", |report| report.on.contains("__svml_") && !report.on.ends_with("_ha")),
    ("SLEEF", |report| report.on.contains("Sleef_") && !report.on.ends_with("_u35")),
    ("SLEEF `u35`", |report| report.on.contains("Sleef_") && report.on.ends_with("_u35")),
    ("libmvec", |report| report.on.contains("_ZGV")),
];

fn has_rough_division(report: &Report) -> bool {
    report.on.contains("mesa") || report.on.contains("r600")
}

impl Args {
    pub fn run(self) -> Result<()> {
        let mut reports: Vec<Report> = Vec::new();
        for path in &self.reports {
            let read = || Ok::<Vec<_>, anyhow::Error>(serde_json::from_slice(&fs::read(path)?)?);
            reports.extend(read().with_context(|| format!("cannot read {}", path.display()))?);
        }
        ensure!(reports.iter().all(|report| report.resolved), "the docs take only reports of a build with MPFR");
        ensure!(reports.iter().all(|report| report.inputs == report.planned), "merge the shards first");
        reports.sort_by(|a, b| a.subject().cmp(&b.subject()).then(b.inputs.cmp(&a.inputs)));
        reports.dedup_by(|a, b| a.subject() == b.subject());

        let (page, name, rows) = match self.table {
            Table::Errors => ("accuracy.md", "errors", errors(&reports)),
            Table::Allowances => {
                reports.retain(|report| report.bound > Some(0.0) && !report.function.starts_with("half_"));
                reports.retain(|report| report.ty != "half");
                ("accuracy.md", "allowances", worst_by_column(&reports, ALLOWANCES))
            }
            Table::Libraries => ("libraries-compared.md", "libraries", worst_by_column(&reports, LIBRARIES)),
            Table::Libdevice => ("libdevice.md", "libdevice", by_type(&reports)),
        };
        docs::fill(page, &format!("cargo xtask accuracy {name}"), &docs::table(&rows))
    }
}

impl Report {
    fn input_count(&self) -> String {
        if self.seed.is_none() { "all".into() } else { format!("{:.0e}", self.inputs) }
    }

    /// In the order of the tables: the types by size, and the levels by their bounds.
    fn subject(&self) -> (&str, usize, usize, &str) {
        let rank = |order: &[&str], name| order.iter().position(|&known| known == name).unwrap_or(order.len());
        (&self.function, rank(&["half", "float"], &self.ty), rank(&["fast", "precise", "exact"], &self.level), &self.on)
    }
}

/// Rounded up, so that no figure flatters.
fn in_ulp(error: f64) -> String {
    match error {
        0.0 => "0".into(),
        ..100.0 => format!("{:.2}", (error * 100.0).ceil() / 100.0),
        ..1e5 => error.ceil().to_string(),
        _ => format!("{error:.1e}"),
    }
}

fn errors(reports: &[Report]) -> Vec<Vec<String>> {
    let titles = ["function", "type", "level", "bound", "worst error", "at", "inputs"];
    let mut rows = vec![titles.map(String::from).to_vec()];
    for report in reports {
        let Some(bound) = report.bound else { continue };
        let row = vec![
            report.function.clone(),
            report.ty.clone(),
            report.level.clone(),
            if bound == 0.0 { "exact".into() } else { bound.to_string() },
            in_ulp(report.max_ulp) + if report.violations > 0 { " **fails**" } else { "" },
            report.worst.as_ref().map(|worst| format!("`{}`", worst.input.join(" "))).unwrap_or_default(),
            report.input_count(),
        ];
        match rows.last_mut().filter(|last| last[..2] == row[..2] && last[3..] == row[3..]) {
            Some(same) => same[2] += &format!(", {}", report.level),
            None => rows.push(row),
        }
    }
    rows
}

/// A row for each function, with the bound, the worst error and the inputs at float and at double.
fn by_type(reports: &[Report]) -> Vec<Vec<String>> {
    let titles = ["function", "float: bound", "worst", "inputs", "double: bound", "worst", "inputs"];
    let cells = |reports: &[Report]| {
        let worst = in_ulp(reports.iter().map(|report| report.max_ulp).fold(0.0, f64::max));
        let failure = if reports.iter().any(|report| report.violations > 0) { " **fails**" } else { "" };
        [reports[0].bound.unwrap_or_default().to_string(), worst + failure, reports[0].input_count()]
    };
    let row = |reports: &[Report]| {
        [reports[0].function.clone()].into_iter().chain(reports.chunk_by(|a, b| a.ty == b.ty).flat_map(cells)).collect()
    };
    [titles.map(String::from).to_vec()]
        .into_iter()
        .chain(reports.chunk_by(|a, b| a.function == b.function).map(row))
        .collect()
}

/// A row for each type and function. A dagger marks a wrong special value.
fn worst_by_column(reports: &[Report], columns: &[Column]) -> Vec<Vec<String>> {
    let mut by_row: BTreeMap<_, Vec<&Report>> = BTreeMap::new();
    for report in reports {
        by_row.entry((report.subject().1, &report.function)).or_default().push(report);
    }
    let titles = ["function", "type"].into_iter().chain(columns.iter().map(|column| column.0));
    let row = |reports: Vec<&Report>| {
        let cell = |(_, shows): &Column| {
            let shown = reports.iter().filter(|report| shows(report));
            let dagger = if shown.clone().any(|report| report.wrong.is_some()) { " †" } else { "" };
            shown.map(|report| report.max_ulp).reduce(f64::max).map_or(String::new(), |error| in_ulp(error) + dagger)
        };
        [reports[0].function.clone(), reports[0].ty.clone()].into_iter().chain(columns.iter().map(cell)).collect()
    };
    [titles.map(String::from).collect()].into_iter().chain(by_row.into_values().map(row)).collect()
}
