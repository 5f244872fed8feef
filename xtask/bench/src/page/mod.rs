//! `cargo xtask bench page`: puts the outcome of a race into docs/performance.md.

mod chart;
mod digest;

use crate::report::{Report, Row, Table};
use anyhow::{Context, Result};
use kernlib_libclc::files;
use kernlib_testkit::root;
use std::{fs, iter, path::PathBuf};
use xtask::docs;

/// Write a race's ratios and their chart into docs/performance.md.
#[derive(clap::Args)]
pub struct Args {
    /// The name in the page's marker, such as gpu or spmd-amd.
    section: String,
    /// The results.json of the race.
    results: PathBuf,
}

/// Fewer rows are taken in at a glance.
const ROWS_FOR_A_CHART: usize = 8;

impl Args {
    pub fn run(self) -> Result<()> {
        let read = || Ok::<Report, anyhow::Error>(serde_json::from_slice(&fs::read(&self.results)?)?);
        let report = read().with_context(|| format!("cannot read {}", self.results.display()))?;
        report.check_agreement()?;
        let begins_with_many = report.tables.first().is_some_and(has_several_rows_each);
        let (many, tables): (Vec<Table>, Vec<Table>) = report.tables.into_iter().partition(has_several_rows_each);
        let (groups, by_function) = (groups(&tables), Vec::from_iter(many.iter().filter_map(digest::by_function)));
        let first = if begins_with_many { Some(by_function.iter().collect()) } else { groups.first().cloned() };
        let mut charted = first.unwrap_or_default();
        charted.retain(|table| table.rows.len() >= ROWS_FOR_A_CHART);
        let [picture, losses] = [format!("pictures/{}.svg", self.section), format!("losses/{}.md", self.section)];

        let mut parts = Vec::from_iter(groups.iter().map(|group| ratios(group)));
        let write = |file: &str, text: String| files::write(&root().join("docs").join(file), text.as_bytes());
        if !many.is_empty() {
            let place = if begins_with_many { 0 } else { parts.len() };
            parts.insert(place, digest::section(&many, &by_function, &losses));
            write(&losses, digest::losses(&many, &report.hardware))?;
        }
        if !charted.is_empty() {
            parts.insert(0, format!("\n![The ratios of each function or kernel]({picture})\n"));
            write(&picture, chart::draw(&charted)?)?;
        }
        let text = format!("Measured on {}.\n{}", report.hardware, parts.concat());
        docs::fill("performance.md", &format!("cargo xtask bench page {}", self.section), &text)
    }
}

fn has_several_rows_each(table: &Table) -> bool {
    table.rows.windows(2).any(|pair| pair[0].subject() == pair[1].subject())
}

/// The tables that race the same contestants on the same rows, and so can stand side by side.
fn groups(tables: &[Table]) -> Vec<Vec<&Table>> {
    let mut groups: Vec<Vec<&Table>> = Vec::new();
    for table in tables {
        let is_alike = |other: &Table| {
            (&other.peer, &other.contestants) == (&table.peer, &table.contestants)
                && other.rows.iter().map(Row::subject).eq(table.rows.iter().map(Row::subject))
        };
        match groups.iter_mut().find(|group| is_alike(group[0])) {
            Some(group) => group.push(table),
            None => groups.push(vec![table]),
        }
    }
    groups
}

/// One table with a column for each of `group`.
fn ratios(group: &[&Table]) -> String {
    let first = group[0];
    let line = |name: &str, cell: &dyn Fn(&Table) -> String| {
        iter::once(name.to_owned()).chain(group.iter().map(|table| cell(table))).collect::<Vec<_>>()
    };
    let figures = |ratio: &dyn Fn(usize) -> f64| {
        (0..first.contestants.len()).map(|column| format!("{:.2}", ratio(column))).collect::<Vec<_>>().join(" / ")
    };
    let mut rows = vec![line("", &|table| table.subject().to_owned())];
    rows.push(line("**geometric mean**", &|table| format!("**{}**", figures(&|column| table.geometric_mean(column)))));
    rows.extend(
        first
            .rows
            .iter()
            .enumerate()
            .map(|(index, row)| line(row.subject(), &|table| figures(&|column| table.rows[index].ratio(column)))),
    );
    format!("\nRate of {}, over that of {}:\n\n{}", first.contestants.join(" / "), first.peer, docs::table(&rows))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::report::Entry;

    #[test]
    fn races_of_the_same_functions_share_a_table() {
        let table = |title, names: [&str; 2], rate| {
            let row = |name: &str, rate| Row {
                name: name.into(),
                peer_rate: 2.0,
                entries: vec![Entry { rate, agrees: true }],
            };
            Table::new(title, "peer", &["ours"], vec![row(names[0], rate), row(names[1], 2.0)]).unwrap()
        };
        let tables = [
            table("float: a second", ["exp (SVML)", "log (SVML)"], 8.0),
            table("kernels: a second", ["nbody", "softmax"], 1.0),
            table("double: a second", ["exp (SLEEF)", "log (SVML)"], 0.5),
        ];
        let groups = groups(&tables);
        assert_eq!(groups.iter().map(Vec::len).collect::<Vec<_>>(), [2, 1]);
        let expected = "|  | float | double |\n| --- | --- | --- |\n| **geometric mean** | **2.00** | **0.50** |\n\
            | exp | 4.00 | 0.25 |\n| log | 1.00 | 1.00 |\n";
        assert!(ratios(&groups[0]).ends_with(expected), "{}", ratios(&groups[0]));
    }
}
