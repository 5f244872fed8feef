//! The outcome of a race, as Markdown and as JSON.

use crate::page::summary;
use anyhow::{Result, ensure};
use serde::{Deserialize, Serialize};
use std::fmt;
use std::io::{self, Write};
use std::path::Path;

/// The tables of one run.
#[derive(Serialize, Deserialize)]
pub struct Report {
    pub hardware: String,
    pub tables: Vec<Table>,
}

/// Several contestants' rates, and their ratios to a peer's.
#[derive(Clone, Serialize, Deserialize)]
pub struct Table {
    title: String,
    pub peer: String,
    pub contestants: Vec<String>,
    pub rows: Vec<Row>,
}

/// The rates on one function or kernel. More is faster.
#[derive(Clone, Serialize, Deserialize)]
pub struct Row {
    pub name: String,
    pub peer_rate: f64,
    /// One for each contestant.
    pub entries: Vec<Entry>,
}

/// How a contestant did on one function or kernel.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub struct Entry {
    pub rate: f64,
    /// Whether its results were the peer's, but for rounding.
    pub agrees: bool,
}

impl Row {
    /// The function or kernel, without the peer that may follow in brackets.
    pub fn subject(&self) -> &str {
        self.name.split(" (").next().unwrap_or_default()
    }

    /// The rate of the contestant in `column`, over the peer's.
    pub fn ratio(&self, column: usize) -> f64 {
        self.entries[column].rate / self.peer_rate
    }
}

impl Table {
    /// The table of `rows`, if there are any. In `title`, a colon parts the subject from the unit.
    pub fn new(title: &str, peer: &str, contestants: &[&str], rows: Vec<Row>) -> Option<Self> {
        let contestants = contestants.iter().map(|&name| name.to_owned()).collect();
        (!rows.is_empty()).then(|| Self { title: title.to_owned(), peer: peer.to_owned(), contestants, rows })
    }

    /// The title without the unit.
    pub fn subject(&self) -> &str {
        self.title.split(':').next().unwrap_or_default()
    }

    /// What the rates count.
    pub fn unit(&self) -> &str {
        self.title.split_once(": ").map_or("", |(_, unit)| unit)
    }

    /// The rows of each function or kernel.
    pub fn rows_by_function(&self) -> impl Iterator<Item = &[Row]> {
        self.rows.chunk_by(|a, b| a.subject() == b.subject())
    }

    /// The geometric mean of the ratios in `column`.
    pub fn geometric_mean(&self, column: usize) -> f64 {
        geometric_mean(&self.rows, column)
    }

    /// Keeps the better of each rate here and in `again`, which is of the same race.
    pub fn improve(&mut self, again: Self) {
        for (row, again) in self.rows.iter_mut().zip(again.rows) {
            if again.peer_rate > row.peer_rate {
                (row.name, row.peer_rate) = (again.name, again.peer_rate);
            }
            for (entry, again) in row.entries.iter_mut().zip(again.entries) {
                *entry = Entry { rate: entry.rate.max(again.rate), agrees: entry.agrees && again.agrees };
            }
        }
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
    /// Prints the Markdown and writes the JSON, and then checks the agreement.
    pub fn publish(&self, json: &Path) -> Result<()> {
        kernlib_libclc::files::write(json, &serde_json::to_vec_pretty(self)?)?;
        write!(io::stdout(), "{self}")?;
        self.check_agreement()
    }

    /// Fails if our results differ from the peer's: those rates count for nothing.
    pub fn check_agreement(&self) -> Result<()> {
        let wrong: Vec<String> = self.tables.iter().flat_map(Table::our_disagreements).collect();
        ensure!(wrong.is_empty(), "the results differ from the peer's in {}", wrong.join(", "));
        Ok(())
    }
}

impl fmt::Display for Report {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(f, "Measured on {}. In brackets is the ratio to the first column.", self.hardware)?;
        self.tables.iter().try_for_each(|table| write!(f, "\n{table}"))?;
        write!(f, "\n### Summary\n\n{}", summary::table(&self.tables))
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
        let columns = || 0..self.contestants.len();
        let means = columns().map(|column| format!("**{:.2}**", self.geometric_mean(column)));
        line("**geometric mean**", "", means.collect())?;
        let minimum = |column| {
            let slowest = worst(&self.rows, column);
            format!("{:.2} ({})", slowest.ratio(column), slowest.name)
        };
        line("minimum", "", columns().map(minimum).collect())
    }
}

/// The geometric mean of the ratios in `column` of `rows`.
pub fn geometric_mean(rows: &[Row], column: usize) -> f64 {
    (rows.iter().map(|row| row.ratio(column).ln()).sum::<f64>() / rows.len() as f64).exp()
}

/// The one of `rows` in which the contestant in `column` does worst.
pub fn worst(rows: &[Row], column: usize) -> &Row {
    rows.iter().min_by(|a, b| a.ratio(column).total_cmp(&b.ratio(column))).expect("a table has rows")
}

/// What this machine's processor is called.
pub fn processor() -> Result<String> {
    let info = std::fs::read_to_string("/proc/cpuinfo")?;
    let fields = || info.lines().filter_map(|line| line.split_once(':'));
    let field = |name| fields().find(|(key, _)| key.trim() == name).map_or("?", |(_, value)| value.trim());
    Ok(format!("{} (family {}, model {})", field("model name"), field("cpu family"), field("model")))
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
