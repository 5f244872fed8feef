//! A race's data file: a line for each row and contestant, with tabs between the fields.

use crate::report::{Entry, Report, Row, Table};
use anyhow::{Context, Result, bail, ensure};

const HARDWARE: &str = "# Measured on ";
const TITLES: &str = "table\tpeer\trow\tcontestant\tratio\trate\tunit";

pub fn write(report: &Report) -> String {
    let mut text = format!("{HARDWARE}{}\n{TITLES}\n", report.hardware);
    for table in &report.tables {
        let (subject, peer, unit) = (table.subject(), &table.peer, table.unit());
        for row in &table.rows {
            for (column, contestant) in table.contestants.iter().enumerate() {
                let (ratio, rate) = (row.ratio(column), row.entries[column].rate);
                text += &format!("{subject}\t{peer}\t{}\t{contestant}\t{ratio:.5}\t{rate:.3e}\t{unit}\n", row.name);
            }
        }
    }
    text
}

/// The ratios of a data file, as rates beside a peer's of 1.
pub fn read(text: &str) -> Result<Report> {
    let mut lines = text.lines();
    let hardware = lines.next().and_then(|line| line.strip_prefix(HARDWARE)).context("the hardware is not named")?;
    ensure!(lines.next() == Some(TITLES), "the columns are not {TITLES:?}");
    let lines = lines.map(Line::parse).collect::<Result<Vec<_>>>()?;
    let table = |lines: &[Line]| {
        let rows = Vec::from_iter(lines.chunk_by(|a, b| a.row == b.row));
        let row = |lines: &&[Line]| Row {
            name: lines[0].row.to_owned(),
            peer_rate: 1.0,
            entries: lines.iter().map(|line| Entry { rate: line.ratio, agrees: true }).collect(),
        };
        let contestants = Vec::from_iter(rows[0].iter().map(|line| line.contestant));
        if let Some(odd) = rows.iter().find(|row| row.iter().map(|line| &line.contestant).ne(&contestants)) {
            bail!("the row `{}` has other contestants than its table", odd[0].row);
        }
        Table::new(lines[0].table, lines[0].peer, &contestants, rows.iter().map(row).collect()).context("no rows")
    };
    let tables = lines.chunk_by(|a, b| (a.table, a.peer) == (b.table, b.peer)).map(table).collect::<Result<_>>()?;
    Ok(Report { hardware: hardware.to_owned(), tables })
}

struct Line<'a> {
    table: &'a str,
    peer: &'a str,
    row: &'a str,
    contestant: &'a str,
    ratio: f64,
}

impl<'a> Line<'a> {
    fn parse(line: &'a str) -> Result<Self> {
        let [table, peer, row, contestant, ratio, _rate, _unit] = Vec::from_iter(line.split('\t'))[..] else {
            bail!("{line:?} does not have seven fields");
        };
        Ok(Self { table, peer, row, contestant, ratio: ratio.parse().with_context(|| format!("in {line:?}"))? })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_data_file_has_every_rate_and_gives_the_ratios_back() {
        let entries = [8.0, 1.0].map(|rate| Entry { rate, agrees: true }).into();
        let rows = vec![Row { name: "exp (wide)".into(), peer_rate: 2.0, entries }];
        let tables = Vec::from_iter(Table::new("float: calls a second", "peer", &["ours", "theirs"], rows));
        let text = write(&Report { hardware: "an abacus".into(), tables });
        assert!(text.ends_with("float\tpeer\texp (wide)\ttheirs\t0.50000\t1.000e0\tcalls a second\n"), "{text}");
        let Report { hardware, tables } = read(&text).unwrap();
        assert_eq!((&*hardware, tables[0].rows[0].ratio(0), tables[0].rows[0].ratio(1)), ("an abacus", 4.0, 0.5));
        assert!(read(&format!("{text}float\tpeer\tlog\tours\t1\t1\t\n")).is_err());
    }
}
