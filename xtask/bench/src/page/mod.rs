//! `cargo xtask bench page`: keeps the outcome of a race in docs/races, and sums it up in docs/performance.md.

mod chart;
mod data;
pub mod summary;

use crate::report::Report;
use anyhow::{Context, Result};
use kernlib_libclc::files;
use kernlib_testkit::root;
use std::{fs, path::PathBuf};
use xtask::docs;

/// Write a race's data file, its chart and its lines in docs/performance.md.
#[derive(clap::Args)]
pub struct Args {
    /// The name in the page's marker, such as gpu or spmd-amd.
    section: String,
    /// The results.json of the race. [default: keep the data file, and remake the rest from it]
    results: Option<PathBuf>,
}

impl Args {
    pub fn run(self) -> Result<()> {
        let Self { section, results } = self;
        let data = match results {
            Some(path) => {
                let read = || Ok::<Report, anyhow::Error>(serde_json::from_slice(&fs::read(&path)?)?);
                let report = read().with_context(|| format!("cannot read {}", path.display()))?;
                report.check_agreement()?;
                data::write(&report)
            }
            None => {
                fs::read_to_string(file(&section, "tsv")).with_context(|| format!("`{section}` has no data file"))?
            }
        };
        let report = data::read(&data)?;
        let chart = chart::draw(&report.tables)?;
        docs::fill("performance.md", &format!("cargo xtask bench page {section}"), &text(&section, &report))?;
        files::write(&file(&section, "tsv"), data.as_bytes())?;
        Ok(files::write(&file(&section, "svg"), chart.as_bytes())?)
    }
}

fn file(section: &str, ending: &str) -> PathBuf {
    root().join(format!("docs/races/{section}.{ending}"))
}

fn text(section: &str, report: &Report) -> String {
    format!(
        "Measured on {}. [Every row](races/{section}.tsv).\n\n![The ratio of each function or kernel](races/{section}.svg)\n\n{}",
        report.hardware,
        summary::table(&report.tables),
    )
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_page_and_the_charts_show_what_the_data_files_hold() {
        let page = fs::read_to_string(root().join("docs/performance.md")).unwrap();
        let parts = Vec::from_iter(page.split("<!-- cargo xtask bench page ").skip(1));
        assert_eq!(2 * parts.len(), fs::read_dir(root().join("docs/races")).unwrap().count());
        for part in parts {
            let (section, shown) = part.split_once("<!-- end -->").unwrap().0.split_once(" -->\n").unwrap();
            let read = |ending| fs::read_to_string(file(section, ending)).unwrap();
            let report = data::read(&read("tsv")).unwrap();
            assert_eq!(shown, text(section, &report));
            assert!(read("svg") == chart::draw(&report.tables).unwrap(), "the chart of {section} is stale");
        }
    }
}
