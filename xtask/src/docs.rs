//! Puts generated tables into the pages of the manual.

use crate::shell::root;
use anyhow::{Context, Result};
use std::fs;

/// Replaces what stands between the comments `<!-- command -->` and `<!-- end -->` in docs/`page`.
pub fn fill(page: &str, command: &str, section: &str) -> Result<()> {
    let path = root().join("docs").join(page);
    let text = fs::read_to_string(&path).with_context(|| format!("cannot read {}", path.display()))?;
    let (start, end) = (format!("<!-- {command} -->\n"), "<!-- end -->");
    let parts = text.split_once(&start).and_then(|(before, rest)| Some((before, rest.split_once(end)?.1)));
    let (before, after) = parts.with_context(|| format!("docs/{page} has no place for `{command}`"))?;
    Ok(fs::write(path, format!("{before}{start}{section}{end}{after}"))?)
}

/// A Markdown table, whose titles are the first of `rows`.
pub fn table(rows: &[Vec<String>]) -> String {
    let rule = vec!["---".to_owned(); rows[0].len()];
    [&rows[0], &rule].into_iter().chain(&rows[1..]).map(|row| format!("| {} |\n", row.join(" | "))).collect()
}
