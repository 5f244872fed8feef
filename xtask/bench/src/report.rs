//! The outcome of a race, as Markdown and as JSON.

use anyhow::{Result, ensure};
use serde::Serialize;
use std::fmt;
use std::io::{self, Write};
use std::path::Path;

/// The tables of one run.
#[derive(Serialize)]
pub struct Report {
    pub hardware: String,
    pub tables: Vec<Table>,
}

/// Several contestants' rates, and their ratios to a peer's.
#[derive(Serialize)]
pub struct Table {
    title: String,
    peer: String,
    contestants: Vec<String>,
    rows: Vec<Row>,
    /// One for each contestant.
    summaries: Vec<Summary>,
}

/// The rates on one function or kernel. More is faster.
#[derive(Serialize)]
pub struct Row {
    pub name: String,
    pub peer_rate: f64,
    /// One for each contestant.
    pub entries: Vec<Entry>,
}

/// How a contestant did on one function or kernel.
#[derive(Clone, Copy, Serialize)]
pub struct Entry {
    pub rate: f64,
    /// Whether its results were the peer's, but for rounding.
    pub agrees: bool,
}

/// A contestant's ratios to the peer, over all rows.
#[derive(Serialize)]
struct Summary {
    geometric_mean: f64,
    minimum: f64,
    minimum_at: String,
}

impl Table {
    /// The table of `rows`, if there are any.
    pub fn new(title: &str, peer: &str, contestants: &[&str], rows: Vec<Row>) -> Option<Self> {
        let summary = |column: usize| {
            let ratio = |row: &Row| row.entries[column].rate / row.peer_rate;
            let slowest = rows.iter().min_by(|a, b| ratio(a).total_cmp(&ratio(b)))?;
            let geometric_mean = (rows.iter().map(|row| ratio(row).ln()).sum::<f64>() / rows.len() as f64).exp();
            Some(Summary { geometric_mean, minimum: ratio(slowest), minimum_at: slowest.name.clone() })
        };
        let summaries = (0..contestants.len()).map(summary).collect::<Option<_>>()?;
        let contestants = contestants.iter().map(|&name| name.to_owned()).collect();
        Some(Self { title: title.to_owned(), peer: peer.to_owned(), contestants, rows, summaries })
    }

    /// The rows in which one of our contestants has other results than the peer.
    fn our_disagreements(&self) -> impl Iterator<Item = String> {
        self.rows.iter().flat_map(|row| {
            let wrong = self.contestants.iter().zip(&row.entries).filter(|(_, entry)| !entry.agrees);
            wrong.filter(|(name, _)| name.starts_with("kernlib")).map(move |(name, _)| format!("{} ({name})", row.name))
        })
    }
}

impl Report {
    /// Prints the Markdown and writes the JSON. Fails if our results differ from the peer's: those rates count for nothing.
    pub fn publish(&self, json: &Path) -> Result<()> {
        kernlib_libclc::files::write(json, &serde_json::to_vec_pretty(self)?)?;
        write!(io::stdout(), "{self}")?;
        let wrong: Vec<String> = self.tables.iter().flat_map(Table::our_disagreements).collect();
        ensure!(wrong.is_empty(), "the results differ from the peer's in {}", wrong.join(", "));
        Ok(())
    }
}

impl fmt::Display for Report {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(f, "Measured on {}. In brackets is the ratio to the first column.", self.hardware)?;
        self.tables.iter().try_for_each(|table| write!(f, "\n{table}"))
    }
}

impl fmt::Display for Table {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(f, "### {}\n", self.title)?;
        let mut line =
            |name: &str, peer: &str, cells: Vec<String>| writeln!(f, "| {name} | {peer} | {} |", cells.join(" | "));
        line("", &self.peer, self.contestants.clone())?;
        line("---", "---:", vec!["---:".to_owned(); self.contestants.len()])?;
        for row in &self.rows {
            let cell = |entry: &Entry| {
                let doubt = if entry.agrees { "" } else { ", other results" };
                format!("{} ({:.2}{doubt})", three_digits(entry.rate), entry.rate / row.peer_rate)
            };
            line(&row.name, &three_digits(row.peer_rate), row.entries.iter().map(cell).collect())?;
        }
        let summaries = |cell: fn(&Summary) -> String| self.summaries.iter().map(cell).collect();
        line("**geometric mean**", "", summaries(|summary| format!("**{:.2}**", summary.geometric_mean)))?;
        line("minimum", "", summaries(|summary| format!("{:.2} ({})", summary.minimum, summary.minimum_at)))
    }
}

fn three_digits(rate: f64) -> String {
    format!("{rate:.*}", (2.0 - rate.log10().floor()).clamp(0.0, 6.0) as usize)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_table_gives_the_geometric_mean_the_minimum_and_any_disagreement() {
        let row = |name: &str, rate, agrees| Row {
            name: name.into(),
            peer_rate: 10.0,
            entries: vec![Entry { rate, agrees }],
        };
        let table = Table::new("", "peer", &["kernlib"], vec![row("exp", 80.0, true), row("log", 5.0, false)]).unwrap();
        let markdown = table.to_string();
        assert!(markdown.contains("| exp | 10.0 | 80.0 (8.00) |"), "{markdown}");
        assert!(
            markdown.ends_with("| **geometric mean** |  | **2.00** |\n| minimum |  | 0.50 (log) |\n"),
            "{markdown}"
        );
        assert_eq!(table.our_disagreements().collect::<Vec<_>>(), ["log (kernlib)"]);
    }
}
