//! Pictures of error against input.

use crate::{Error, Report, Result, Stretch};
use plotters::coord::Shift;
use plotters::prelude::*;

const PANEL: (u32, u32) = (960, 300);
const BOUND_COLOUR: RGBColor = RGBColor(90, 90, 90);
/// Okabe and Ito's colours, which the colour-blind tell apart too.
const COLOURS: [(u8, u8, u8); 7] =
    [(0, 114, 178), (213, 94, 0), (0, 158, 115), (204, 121, 167), (230, 159, 0), (86, 180, 233), (0, 0, 0)];

/// The least error that the logarithmic axis shows.
const FLOOR: f64 = 0.25;

/// An SVG picture of the envelopes of `reports`, with a panel for each function and type.
pub fn plot(reports: &[Report]) -> Result<String> {
    let mut panels: Vec<Vec<&Report>> = Vec::new();
    for report in reports {
        match panels.iter_mut().find(|panel| panel[0].setup.title()[..2] == report.setup.title()[..2]) {
            Some(panel) => panel.push(report),
            None => panels.push(vec![report]),
        }
    }
    let mut svg = String::new();
    let mut draw = || {
        let page = SVGBackend::with_string(&mut svg, (PANEL.0, PANEL.1 * panels.len() as u32)).into_drawing_area();
        page.fill(&WHITE)?;
        page.split_evenly((panels.len(), 1))
            .iter()
            .zip(&panels)
            .try_for_each(|(area, panel)| draw_panel(area, panel))?;
        page.present()
    };
    draw().map_err(|error| Error::Plot(error.to_string()))?;
    Ok(svg)
}

/// The axis of the first argument. It is logarithmic on both sides of zero, and gives the binades near 1 more room.
fn position(x: f32) -> f64 {
    let binade = f64::from(x.abs()).log2().max(-152.0);
    ((binade / 4.0).asinh() + 4.5).copysign(x.into())
}

fn draw_panel(
    area: &DrawingArea<SVGBackend, Shift>,
    reports: &[&Report],
) -> Result<(), DrawingAreaErrorKind<std::io::Error>> {
    let [function, ty, ..] = reports[0].setup.title();
    let errors = reports.iter().flat_map(|report| [report.tally.max_ulp, report.setup.bound.unwrap_or(0.0)]);
    let top = errors.fold(1.0, f64::max).min(2f64.powi(32)).log2() * 1.05 + 0.5;
    let height = |error: f64| error.max(FLOOR).log2().min(top);
    let edge = position(f32::MAX);
    let ticks: Vec<f32> = [1e-10, 0.01, 1.0, 100.0, 1e10].into_iter().flat_map(|x| [-x, x]).chain([0.0]).collect();
    let tick_position = |x: f32| if x == 0.0 { 0.0 } else { position(x) };
    let x_label = |at: &f64| match ticks.iter().find(|&&x| tick_position(x) == *at) {
        Some(x) if (0.01..=100.0).contains(&x.abs()) || *x == 0.0 => x.to_string(),
        tick => tick.map(|x| format!("{x:e}")).unwrap_or_default(),
    };
    let y_label = |at: &f64| if *at > 16.0 { format!("2^{at}") } else { at.exp2().to_string() };
    let powers = (-2..=top as i32).filter(|power| power % (top as i32 / 8 + 1) == 0).map(f64::from);

    let (graph, legend) = area.split_horizontally(PANEL.0 - 290);
    let mut chart = ChartBuilder::on(&graph)
        .caption(format!("{function}, {ty}"), ("sans-serif", 20))
        .margin(8)
        .x_label_area_size(40)
        .y_label_area_size(60)
        .build_cartesian_2d(
            Ticked(-edge..edge, ticks.iter().copied().map(tick_position).collect()),
            Ticked(height(FLOOR)..top, powers.collect()),
        )?;
    let mut mesh = chart.configure_mesh();
    mesh.x_label_formatter(&x_label).y_label_formatter(&y_label).bold_line_style(BLACK.mix(0.08));
    mesh.label_style(("sans-serif", 14)).x_desc("first argument").y_desc("worst error in ULP").draw()?;

    for ((report, row), &(red, green, blue)) in reports.iter().zip(0..).zip(COLOURS.iter().cycle()) {
        let colour = RGBColor(red, green, blue);
        // Later dots are smaller, so that they do not hide equal ones.
        let radius = 2 + (reports.len() as i32 - 1 - row) * 3 / (reports.len() as i32 + 1);
        let mut points: Vec<(f64, f64)> = worst_in_each_column(report).map(|(x, error)| (x, height(error))).collect();
        points.retain(|&(_, y)| y > height(FLOOR));
        chart.draw_series(points.into_iter().map(|point| Circle::new(point, radius, colour.filled())))?;
        if let Some(bound) = report.setup.bound.filter(|&bound| bound > 0.0) {
            chart.draw_series(DashedLineSeries::new(
                [(-edge, height(bound)), (edge, height(bound))],
                8,
                5,
                BOUND_COLOUR.into(),
            ))?;
        }
        let setup = &report.setup;
        let figures = format!("{}: {} ULP, bound {}", setup.level, report.error_text(), setup.bound_text());
        let y = 36 + row * (240 / reports.len() as i32).min(36);
        legend.draw(&Circle::new((8, y + 5), 4, colour.filled()))?;
        legend.draw(&Text::new(setup.on.as_str(), (18, y), ("sans-serif", 14)))?;
        legend.draw(&Text::new(figures, (18, y + 14), ("sans-serif", 14).into_font().color(&BOUND_COLOUR)))?;
    }
    Ok(())
}

/// The envelope, thinned to what a picture can show.
fn worst_in_each_column(report: &Report) -> impl Iterator<Item = (f64, f64)> {
    const COLUMN: f64 = 0.08;
    let column = |stretch: &Stretch| (position(stretch.start()) / COLUMN).round();
    let points: Vec<(f64, f64)> =
        report.tally.envelope.iter().map(|(stretch, &error)| (column(stretch), error)).collect();
    let worst = |same: &[(f64, f64)]| (same[0].0 * COLUMN, same.iter().map(|point| point.1).fold(0.0, f64::max));
    points.chunk_by(|a, b| a.0 == b.0).map(worst).collect::<Vec<_>>().into_iter()
}

/// A linear axis with ticks at chosen places.
struct Ticked(std::ops::Range<f64>, Vec<f64>);

impl Ranged for Ticked {
    type FormatOption = plotters::coord::ranged1d::DefaultFormatting;
    type ValueType = f64;

    fn map(&self, value: &f64, pixels: (i32, i32)) -> i32 {
        plotters::coord::types::RangedCoordf64::from(self.range()).map(value, pixels)
    }

    fn key_points<Hint: plotters::coord::ranged1d::KeyPointHint>(&self, _: Hint) -> Vec<f64> {
        self.1.clone()
    }

    fn range(&self) -> std::ops::Range<f64> {
        self.0.clone()
    }
}
