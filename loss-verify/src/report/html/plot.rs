//! A slice's value, gradient and Hessian as SVG.

use crate::Quantity;
use crate::register::{Slice, Station};
use crate::report::Figure;
use loss_formula::Formula;
use plotters::prelude::*;
use plotters::style::text_anchor::{HPos, Pos, VPos};
use std::error::Error;
use std::ops::Range;

/// Plotters rounds to whole pixels, so it draws this much larger than the page shows.
const ZOOM: u32 = 8;
const STATIONS: usize = 200;

// The page's style sheet finds these colours, and replaces them with those of its theme.
const FORMULA: RGBColor = RGBColor(0x25, 0x63, 0xEB);
const CODE: RGBColor = RGBColor(0xD9, 0x77, 0x06);
const FINDING: RGBColor = RGBColor(0xC8, 0x1E, 0x3A);
const BOUNDARY: RGBColor = RGBColor(0x7C, 0x86, 0x98);
const GRID: RGBColor = RGBColor(0xE4, 0xE7, 0xEC);
const LABEL: RGBColor = RGBColor(0x5B, 0x64, 0x74);

/// Where a finding is marked.
pub(super) struct Mark {
    pub number: usize,
    pub quantity: Quantity,
    pub x: f64,
}

/// The formula along a slice.
pub(super) struct Curve<'a> {
    slice: &'a Slice,
    /// The stretches between boundaries and gaps in the domain.
    stretches: Vec<Vec<Station>>,
    pub boundaries: Vec<[Station; 2]>,
}

impl<'a> Curve<'a> {
    pub fn new(slice: &'a Slice, formula: &Formula, parameters: &[f64]) -> Self {
        let (mut stretches, mut boundaries, mut stretch) =
            (Vec::new(), Vec::new(), Vec::<Station>::new());
        for x in slice.places(STATIONS) {
            let Some(station) = slice.station(formula, parameters, x) else {
                stretches.push(std::mem::take(&mut stretch));
                continue;
            };
            if let Some([low, high]) =
                stretch.last().and_then(|&last| slice.boundary(formula, parameters, last, station))
            {
                stretch.push(low);
                stretches.push(std::mem::replace(&mut stretch, vec![high]));
                boundaries.push([low, high]);
            }
            stretch.push(station);
        }
        stretches.push(stretch);
        Self { slice, stretches, boundaries }
    }

    fn observed(&self, order: usize) -> impl Iterator<Item = (f64, f64)> {
        self.slice.observed.iter().filter_map(move |call| call.first()?.zip(*call.get(order + 1)?))
    }

    /// The heights to show. The last stretch up a pole is left out, or it would flatten the rest.
    fn heights(&self, order: usize) -> Range<f64> {
        let declared = self.stretches.iter().flatten().map(|station| station.figures[order]);
        let mut all: Vec<f64> = declared
            .chain(self.observed(order).map(|(_, y)| y))
            .filter(|y| y.abs() < 1e300)
            .collect();
        all.sort_by(f64::total_cmp);
        let Some(last) = all.len().checked_sub(1) else { return -1.0..1.0 };
        let (low, high) = (all[last / 12], all[last - last / 12]);
        let room = if high > low { 2.0 * (high - low) } else { f64::INFINITY };
        let (low, high) = (all[0].max(low - room), all[last].min(high + room));
        let size = low.abs().max(high.abs());
        let margin = if high - low > 1e-6 * size.max(1e-290) {
            0.1 * (high - low)
        } else if size > 1e-290 {
            size
        } else {
            1.0
        };
        low - margin..high + margin
    }

    pub fn draw(&self, quantity: Quantity, marks: &[Mark]) -> Result<String, Box<dyn Error>> {
        let (order, [left, right]) = (quantity as usize, self.slice.range);
        let heights = self.heights(order);
        let mut svg = String::new();
        let root = SVGBackend::with_string(&mut svg, (330 * ZOOM, 220 * ZOOM)).into_drawing_area();
        let mut chart = ChartBuilder::on(&root)
            .margin_top(12 * ZOOM)
            .margin_right(12 * ZOOM)
            .x_label_area_size(22 * ZOOM)
            .y_label_area_size(44 * ZOOM)
            .build_cartesian_2d(left..right, heights.clone())?;
        let tick = |span: f64| {
            move |x: &f64| {
                Figure::rounded(if x.abs() < 1e-9 * span { 0.0 } else { *x }, 4)
                    .to_string()
                    .replace('-', "−")
            }
        };
        chart
            .configure_mesh()
            .x_labels(7)
            .y_labels(6)
            .max_light_lines(0)
            .bold_line_style(GRID.stroke_width(ZOOM))
            .axis_style(GRID.stroke_width(ZOOM))
            .set_all_tick_mark_size(3 * ZOOM)
            .label_style(("sans-serif", 14 * ZOOM).into_font().color(&LABEL))
            .x_label_formatter(&tick(right - left))
            .y_label_formatter(&tick(heights.end - heights.start))
            .draw()?;

        for [side, _] in &self.boundaries {
            let line = [(side.x, heights.start), (side.x, heights.end)];
            chart.draw_series(LineSeries::new(line, BOUNDARY.stroke_width(ZOOM)))?;
        }
        for stretch in self
            .stretches
            .iter()
            .flat_map(|stretch| stretch.split(|station| !heights.contains(&station.figures[order])))
        {
            let line = stretch.iter().map(|station| (station.x, station.figures[order]));
            chart.draw_series(LineSeries::new(line, FORMULA.stroke_width(2 * ZOOM)))?;
        }
        // What is off the plot, or is NaN, is a cross at the top.
        let (shown, lost): (Vec<_>, Vec<_>) =
            self.observed(order).partition(|(_, y)| heights.contains(y));
        chart.draw_series(shown.into_iter().map(|at| Circle::new(at, 2 * ZOOM, CODE.filled())))?;
        let lost = lost.into_iter().filter(|(_, y)| !y.is_finite());
        chart.draw_series(
            lost.map(|(x, _)| Cross::new((x, heights.end), 2 * ZOOM, CODE.stroke_width(ZOOM))),
        )?;

        let mut taken: Vec<(i32, i32)> = Vec::new();
        let radius = 8 * ZOOM as i32;
        for mark in marks.iter().filter(|mark| mark.quantity == quantity) {
            let x = mark.x.clamp(left, right);
            let nearest = self
                .stretches
                .iter()
                .flatten()
                .min_by(|a, b| (a.x - x).abs().total_cmp(&(b.x - x).abs()));
            let y = nearest
                .map_or(0.0, |station| station.figures[order])
                .max(heights.start)
                .min(heights.end);
            let mut at = chart.backend_coord(&(x, y));
            // Marks at one place stack towards the middle of the plot.
            let shift = if at.1 > 100 * ZOOM as i32 { -2 * radius } else { 2 * radius };
            while taken
                .iter()
                .any(|other| (other.0 - at.0).abs().max((other.1 - at.1).abs()) < 2 * radius)
            {
                at.1 += shift;
            }
            taken.push(at);
            let style = ("sans-serif", 13 * ZOOM)
                .into_font()
                .color(&WHITE)
                .pos(Pos::new(HPos::Center, VPos::Center));
            root.draw(&Circle::new(at, radius, FINDING.filled()))?;
            root.draw(&Text::new(mark.number.to_string(), at, style))?;
        }
        root.present()?;
        drop(chart);
        drop(root);
        // Inside HTML the namespace is implied, and the page then holds no address at all.
        Ok(svg.replacen(r#" xmlns="http://www.w3.org/2000/svg""#, "", 1))
    }
}
