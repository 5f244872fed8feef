//! Shortens tables that have many rows for each function, without hiding a loss.

use crate::report::{Entry, Row, Table, geometric_mean, summary, worst};
use std::collections::BTreeSet;
use std::iter;
use xtask::docs;

fn rows_by_function(table: &Table) -> impl Iterator<Item = &[Row]> {
    table.rows.chunk_by(|a, b| a.subject() == b.subject())
}

/// A row for each function, with the mean and the least of the first contestant's ratios.
pub fn by_function(table: &Table) -> Option<Table> {
    let row = |rows: &[Row]| {
        let entries = [geometric_mean(rows, 0), worst(rows, 0).ratio(0)].map(|rate| Entry { rate, agrees: true });
        Row { name: rows[0].subject().to_owned(), peer_rate: 1.0, entries: entries.into() }
    };
    Table::new(
        table.subject(),
        &table.peer,
        &["geometric mean", "worst row"],
        rows_by_function(table).map(row).collect(),
    )
}

/// The summary of `tables`, and then their forms `by_function` side by side. `losses` is the page of [`losses`].
pub fn section(tables: &[Table], by_function: &[Table], losses: &str) -> String {
    let names: BTreeSet<&str> = by_function.iter().flat_map(|table| &table.rows).map(Row::subject).collect();
    let line = |name: &str, cell: &dyn Fn(&Table) -> String| {
        Vec::from_iter(iter::once(name.to_owned()).chain(by_function.iter().map(cell)))
    };
    let figures = |name, table: &Table| {
        let row = table.rows.iter().find(|row| row.name == name);
        row.map_or(String::new(), |row| format!("{:.2} / {:.2}", row.ratio(0), row.ratio(1)))
    };
    let mut rows = vec![line("", &|table| table.subject().to_owned())];
    rows.extend(names.into_iter().map(|name| line(name, &|table| figures(name, table))));
    format!(
        "\nRate of {}, over that of its peer. [Every row under 1]({losses}) is listed apart.\n\n{}\n\
        <details><summary>The geometric mean / the worst row of each function</summary>\n\n{}\n</details>\n",
        tables[0].contestants[0],
        summary(tables),
        docs::table(&rows),
    )
}

/// A page of every row in which the first contestant is slower than the peer.
pub fn losses(tables: &[Table], hardware: &str) -> String {
    let mut page = format!(
        "# Where the peer is faster\n\n`cargo xtask bench page` writes this list for [Performance](../performance.md). Each figure \
        is kernlib's rate over the peer's.\nMeasured on {hardware}.\n"
    );
    for table in tables {
        let line = |rows: &[Row]| {
            let mut lost = Vec::from_iter(rows.iter().filter(|row| row.ratio(0) < 1.0));
            lost.sort_by(|a, b| a.ratio(0).total_cmp(&b.ratio(0)));
            let name = lost.first()?.subject();
            let each = lost.iter().map(|row| format!("{:.2}{}", row.ratio(0), &row.name[name.len()..]));
            Some(format!("- `{name}`: {}\n", Vec::from_iter(each).join(", ")))
        };
        let lost = table.rows.iter().filter(|row| row.ratio(0) < 1.0).count();
        page += &format!("\n## {}\n\n{lost} of {} rows.\n\n", table.subject(), table.rows.len());
        page.extend(rows_by_function(table).filter_map(line));
    }
    page
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_digest_gives_each_function_its_mean_and_lists_every_loss() {
        let row = |(name, rate): (&str, f64)| Row {
            name: name.into(),
            peer_rate: 2.0,
            entries: vec![Entry { rate, agrees: true }],
        };
        let rates = [("exp (wide)", 16.0), ("exp (NaN)", 1.0), ("log (wide)", 1.8), ("log (NaN)", 0.2), ("sin", 4.0)];
        let tables = [Table::new("arrays: a second", "peer", &["ours"], rates.map(row).into()).unwrap()];
        let section = section(&tables, &[by_function(&tables[0]).unwrap()], "losses.md");
        assert!(section.contains("| exp | 2.00 / 0.50 |\n| log | 0.30 / 0.10 |\n| sin | 2.00 / 2.00 |\n"), "{section}");
        let expected = "3 of 5 rows.\n\n- `exp`: 0.50 (NaN)\n- `log`: 0.10 (NaN), 0.90 (wide)\n";
        assert!(losses(&tables, "").ends_with(expected), "{}", losses(&tables, ""));
    }
}
