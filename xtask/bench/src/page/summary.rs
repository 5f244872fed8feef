//! A race in a few lines, none of which hides a loss.

use crate::report::{Table, worst};
use xtask::docs;

/// How many losing functions a line names.
const NAMED: usize = 3;

/// A line for each of our contestants in each of `tables`. The others' means stand beside the first's.
pub fn table(tables: &[Table]) -> String {
    let mut lines = vec![["", "against", "mean", "rows under 1", "worst"].map(str::to_owned).to_vec()];
    for table in tables {
        let is_ours = |&column: &usize| column == 0 || table.contestants[column].starts_with("kernlib");
        let (ours, others): (Vec<usize>, Vec<usize>) = (0..table.contestants.len()).partition(is_ours);
        for &column in &ours {
            let mut name = table.subject().to_owned();
            if ours.len() > 1 {
                name += &format!(", `{}`", table.contestants[column].trim_start_matches("kernlib "));
            }
            let mut mean = format!("**{:.2}**", table.geometric_mean(column));
            for &other in
                others.iter().filter(|&&other| column == 0 && !table.contestants[other].starts_with(&table.peer))
            {
                mean += &format!("; {}: {:.2}", table.contestants[other], table.geometric_mean(other));
            }
            let lost = table.rows.iter().filter(|row| row.ratio(column) < 1.0).count();
            let lost = format!("{lost} of {}", table.rows.len());
            lines.push(vec![name, table.peer.clone(), mean, lost, worst_rows(table, column)]);
        }
    }
    docs::table(&lines)
}

/// The worst row, and that of the next functions that lose.
fn worst_rows(table: &Table, column: usize) -> String {
    let mut rows = Vec::from_iter(table.rows_by_function().map(|rows| worst(rows, column)));
    rows.sort_by(|a, b| a.ratio(column).total_cmp(&b.ratio(column)));
    let next = rows[1..].iter().take(NAMED - 1).filter(|row| row.ratio(column) < 1.0);
    let next = next.map(|row| format!(", {:.2} {}", row.ratio(column), row.subject()));
    format!("{:.2} {}{}", rows[0].ratio(column), rows[0].name, next.collect::<String>())
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::report::{Entry, Row};

    #[test]
    fn a_line_counts_every_loss_and_names_the_worst_functions() {
        let row = |(name, rate): (&str, f64)| Row {
            name: name.into(),
            peer_rate: 2.0,
            entries: [rate, 1.0].map(|rate| Entry { rate, agrees: true }).into(),
        };
        let rates = [("exp (wide)", 64.0), ("exp (NaN)", 1.0), ("log (wide)", 1.0), ("log (NaN)", 0.5), ("sin", 32.0)];
        let text = table(&[Table::new("arrays: a second", "peer", &["ours", "third"], rates.map(row).into()).unwrap()]);
        assert!(
            text.ends_with("| arrays | peer | **2.00**; third: 0.50 | 3 of 5 | 0.25 log (NaN), 0.50 exp |\n"),
            "{text}"
        );
    }
}
