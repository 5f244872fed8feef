//! Draws ratios as dots on a logarithmic axis, with the peer as a line.

use crate::report::{Entry, Row, Table, geometric_mean, worst};
use anyhow::{Context, Result};
use plotters::coord::Shift;
use plotters::prelude::*;

const WIDTH: u32 = 1000;
const PANELS_ACROSS: usize = 4;
const ROW_HEIGHT: u32 = 15;
const LETTER_WIDTH: u32 = 7;
/// The room in a panel for its title and axis.
const FRAME_HEIGHT: u32 = 64;
const LEGEND_HEIGHT: u32 = 30;
/// The first three of Okabe and Ito's colours.
const COLOURS: [RGBColor; 3] = [RGBColor(0, 114, 178), RGBColor(213, 94, 0), RGBColor(0, 158, 115)];
const FONT: (&str, u32) = ("sans-serif", 14);

/// An SVG picture with a panel for the first of `tables`, and for those that are like it.
pub fn draw(tables: &[Table]) -> Result<String> {
    let first = tables.first().context("the race has no table")?;
    let has_several_rows_each = |table: &&Table| table.rows_by_function().any(|rows| rows.len() > 1);
    let panels = if has_several_rows_each(&first) {
        Vec::from_iter(tables.iter().filter(has_several_rows_each).map(by_function))
    } else {
        let is_alike = |table: &&Table| {
            (&table.peer, &table.contestants) == (&first.peer, &first.contestants)
                && !has_several_rows_each(table)
                && 2 * table.rows.len() > first.rows.len()
        };
        Vec::from_iter(tables.iter().filter(is_alike).take(PANELS_ACROSS).cloned())
    };
    draw_panels(&panels)
}

/// A row for each function, with the mean of each contestant's ratios. A lone contestant gets its worst beside that.
fn by_function(table: &Table) -> Table {
    let is_alone = table.contestants.len() == 1;
    let row = |rows: &[Row]| {
        let means = (0..table.contestants.len()).map(|column| geometric_mean(rows, column));
        let ratios = means.chain(is_alone.then(|| worst(rows, 0).ratio(0)));
        let entries = ratios.map(|rate| Entry { rate, agrees: true }).collect();
        Row { name: rows[0].subject().to_owned(), peer_rate: 1.0, entries }
    };
    let mut digest = table.clone();
    digest.rows = table.rows_by_function().map(row).collect();
    if is_alone {
        digest.contestants = vec!["geometric mean".to_owned(), "worst row".to_owned()];
    }
    digest
}

/// `tables` have the same contestants.
fn draw_panels(tables: &[Table]) -> Result<String> {
    let first = &tables[0];
    let (down, across) = (tables.len().div_ceil(PANELS_ACROSS), tables.len().min(PANELS_ACROSS));
    let most_rows = tables.iter().map(|table| table.rows.len()).max().unwrap_or(0);
    let height = LEGEND_HEIGHT + down as u32 * (FRAME_HEIGHT + ROW_HEIGHT * most_rows as u32);
    let rows = tables.iter().flat_map(|table| &table.rows);
    let octaves = rows.flat_map(|row| (0..row.entries.len()).map(|column| row.ratio(column).log2()));
    let (least, most) = octaves.fold((-1f64, 1f64), |(least, most), each| (least.min(each), most.max(each)));

    let mut svg = String::new();
    {
        let page = SVGBackend::with_string(&mut svg, (WIDTH, height)).into_drawing_area();
        page.fill(&WHITE)?;
        let (legend, panels) = page.split_vertically(LEGEND_HEIGHT);
        for ((name, colour), x) in first.contestants.iter().zip(COLOURS).zip((20..).step_by(180)) {
            legend.draw(&Circle::new((x, 15), 4, colour.filled()))?;
            legend.draw(&Text::new(name.as_str(), (x + 10, 10), FONT))?;
        }
        legend.draw(&Text::new("right of the line: faster than the peer", (620, 10), FONT))?;
        for (area, table) in panels.split_evenly((down, across)).iter().zip(tables) {
            draw_panel(area, table, [least - 0.1, most + 0.1])?;
        }
        page.present()?;
    }
    Ok(svg)
}

/// The axis reaches from 2^least to 2^most.
fn draw_panel(area: &DrawingArea<SVGBackend, Shift>, table: &Table, [least, most]: [f64; 2]) -> Result<()> {
    let count = table.rows.len();
    let longest_name = table.rows.iter().map(|row| row.subject().len()).max().unwrap_or(0);
    let (top, bottom) = (0.7, 0.3 - count as f64);
    let mut chart = ChartBuilder::on(area)
        .caption(table.subject(), ("sans-serif", 17))
        .margin(8)
        .x_label_area_size(20)
        .y_label_area_size(14 + LETTER_WIDTH * longest_name as u32)
        .build_cartesian_2d(least..most, bottom..top)?;
    let whole = |at: f64, label: String| if at.fract() == 0.0 { label } else { String::new() };
    // A long axis has room for every second label.
    let stride = if most - least > 6.0 { 2.0 } else { 1.0 };
    let ratio =
        |&at: &f64| whole(at / stride, if at < 0.0 { format!("1/{}", (-at).exp2()) } else { at.exp2().to_string() });
    let name = |&at: &f64| whole(at, table.rows[-at as usize % count].subject().to_owned());
    let mut mesh = chart.configure_mesh();
    mesh.x_labels((most - least) as usize + 2).y_labels(count + 1).x_label_formatter(&ratio).y_label_formatter(&name);
    mesh.max_light_lines(0).bold_line_style(BLACK.mix(0.08)).label_style(FONT).draw()?;
    chart.draw_series(LineSeries::new([(0.0, bottom), (0.0, top)], BLACK))?;
    for (column, colour) in COLOURS.iter().enumerate().take(table.contestants.len()).rev() {
        let places = table.rows.iter().zip(0..).map(|(row, index)| (row.ratio(column).log2(), -f64::from(index)));
        chart.draw_series(places.map(|place| Circle::new(place, 4, colour.filled())))?;
    }
    Ok(())
}
