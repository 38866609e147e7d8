//! A sweep as a picture: one panel for each function whose plan changes.

use std::collections::BTreeMap;

use maud::Render;

use super::{Axis, Band, Change, Range, Report, Shape, Sweep, SweptPlan, rounded, view};

const WIDTH: f64 = 760.0;
const LINE_HEIGHT: f64 = 18.0;
const MARGIN: f64 = 16.0;
const PLOT_LEFT: f64 = 80.0;
const PLOT_WIDTH: f64 = 640.0;
const PLOT_HEIGHT: f64 = 300.0;
/// What fits in the width, at the font's usual size.
const MOST_CHARACTERS: usize = 104;
const MOST_LEGEND_LINES: usize = 4;
/// Plans also have letters, so colours may repeat, and no reader depends on them.
const COLOURS: [&str; 10] = [
    "#0072b2", "#e69f00", "#009e73", "#cc79a7", "#5e3c99", "#56b4e9", "#b8a800", "#7f7f7f",
    "#d55e00", "#8c510a",
];

impl Report {
    pub fn svg(&self) -> String {
        let mut page = Page { body: String::new(), y: MARGIN };
        for sweep in self.functions.iter().filter(|sweep| sweep.has_changes()) {
            page.paragraph(MARGIN, r#"font-weight="bold""#, &sweep.title());
            page.y += 1.5 * LINE_HEIGHT;
            match &sweep.shape {
                Shape::Line { ranges, changes } => page.line_plot(sweep, ranges, changes),
                Shape::Map { rows } => page.map(sweep, rows),
            }
            sweep.plans.iter().enumerate().for_each(|(index, plan)| page.legend(index, plan));
            sweep.caveat().inspect(|caveat| page.paragraph(MARGIN, "", caveat));
            page.y += LINE_HEIGHT;
        }
        for sweep in self.functions.iter().filter(|sweep| !sweep.has_changes()) {
            page.paragraph(MARGIN, "", &sweep.verdict());
            sweep.caveat().inspect(|caveat| page.paragraph(MARGIN, "", caveat));
        }
        let (height, body) = (page.y + MARGIN, page.body);
        format!(
            r##"<svg xmlns="http://www.w3.org/2000/svg" width="{WIDTH}" height="{height}" viewBox="0 0 {WIDTH} {height}" font-family="sans-serif" font-size="12" fill="#222">
<rect width="{WIDTH}" height="{height}" fill="white"/>
{body}</svg>
"##
        )
    }
}

fn colour(plan: usize) -> &'static str {
    COLOURS[plan % COLOURS.len()]
}

/// Maps values to positions.
#[derive(Clone, Copy)]
struct Scale {
    values: [f64; 2],
    positions: [f64; 2],
}

impl Scale {
    fn at(self, value: impl Into<f64>) -> f64 {
        let ([low, high], [start, end]) = (self.values, self.positions);
        let share = ((value.into() - low) / (high - low)).clamp(0.0, 1.0);
        (10.0 * (start + share * (end - start))).round() / 10.0
    }

    /// Whole multiples of 1, 2 or 5 times a power of ten.
    fn ticks(self) -> impl Iterator<Item = f64> {
        let least = (self.values[1] / 8.0).max(1.0);
        let power = 10f64.powf(least.log10().floor());
        let step = [1.0, 2.0, 5.0].map(|it| it * power).into_iter().find(|&step| step >= least);
        let step = step.unwrap_or(10.0 * power);
        (0..).map(move |n| f64::from(n) * step).take_while(move |&tick| tick <= self.values[1])
    }
}

struct Page {
    body: String,
    /// Where the next thing goes.
    y: f64,
}

impl Page {
    fn text(&mut self, [x, y]: [f64; 2], style: &str, text: &str) {
        self.body += &format!("<text x=\"{x}\" y=\"{y}\" {style}>{}</text>\n", text.render().0);
    }

    fn centred(&mut self, at: [f64; 2], text: &str) {
        self.text(at, r#"text-anchor="middle""#, text);
    }

    fn paragraph(&mut self, x: f64, style: &str, text: &str) {
        let mut shown = String::from_iter(text.chars().take(MOST_CHARACTERS));
        shown.extend((shown.len() < text.len()).then_some('…'));
        self.y += LINE_HEIGHT;
        self.text([x, self.y], style, &shown);
    }

    fn stroke(&mut self, [x1, y1]: [f64; 2], [x2, y2]: [f64; 2], colour: &str, style: &str) {
        self.body += &format!("<path d=\"M{x1} {y1}L{x2} {y2}\" stroke=\"{colour}\" {style}/>\n");
    }

    /// One shape made of boxes, so that no seams show between them.
    fn fill(&mut self, boxes: &[[f64; 4]], plan: usize, opacity: f64) {
        let outline = |[left, top, right, bottom]: &[f64; 4]| {
            format!("M{left} {top}H{right}V{bottom}H{left}Z")
        };
        let (path, colour) = (String::from_iter(boxes.iter().map(outline)), colour(plan));
        self.body +=
            &format!("<path d=\"{path}\" fill=\"{colour}\" fill-opacity=\"{opacity}\"/>\n");
    }

    fn scales(&self, across: [f64; 2], up: [f64; 2]) -> [Scale; 2] {
        [
            Scale { values: across, positions: [PLOT_LEFT, PLOT_LEFT + PLOT_WIDTH] },
            Scale { values: up, positions: [self.y + PLOT_HEIGHT, self.y] },
        ]
    }

    /// Draws the axes, and moves on to below them.
    fn axes(&mut self, [x, y]: [Scale; 2], [across, up]: [&str; 2]) {
        let ([left, right], [bottom, top]) = (x.positions, y.positions);
        let number = |it: f64| if it < 1e6 { it.to_string() } else { format!("{it:e}") };
        self.stroke([left, bottom], [right, bottom], "#222", "");
        self.stroke([left, bottom], [left, top], "#222", "");
        for tick in x.ticks() {
            self.stroke([x.at(tick), bottom], [x.at(tick), bottom + 4.0], "#222", "");
            self.centred([x.at(tick), bottom + 17.0], &number(tick));
        }
        for tick in y.ticks() {
            self.stroke([left - 4.0, y.at(tick)], [left, y.at(tick)], "#222", "");
            self.text([left - 7.0, y.at(tick) + 4.0], r#"text-anchor="end""#, &number(tick));
        }
        self.centred([left.midpoint(right), bottom + 35.0], across);
        let turned = r#"text-anchor="middle" transform="rotate(-90)""#;
        self.text([-top.midpoint(bottom), MARGIN + 8.0], turned, up);
        self.y = bottom + 40.0;
    }

    fn mark_now(&mut self, [x, y]: [f64; 2], label_offset: f64) {
        self.body += &format!(
            "<circle cx=\"{x}\" cy=\"{y}\" r=\"4\" fill=\"white\" stroke=\"#222\" stroke-width=\"2\"/>\n"
        );
        self.centred([x.max(PLOT_LEFT + 16.0), y + label_offset], "now");
    }

    /// Each plan's cost is a line, bold where the plan wins.
    fn line_plot(&mut self, sweep: &Sweep, ranges: &[Range], changes: &[Change]) {
        let &Axis { key, now, max } = &sweep.axes[0];
        let last_change = changes.last().map_or(0, |change| change.at);
        let end = f64::from(if max == u32::MAX { view(now, last_change) } else { max.max(1) });
        let cost = |plan: usize, value: f64| {
            sweep.plans[plan].cost + sweep.plans[plan].count(key) * (value - f64::from(now))
        };
        let border = |change: &Change| change.break_even.unwrap_or(f64::from(change.at) - 0.5);
        let borders =
            Vec::from_iter([0.0].into_iter().chain(changes.iter().map(border)).chain([end]));
        let highest = 1.25 * cost(ranges[ranges.len() - 1].plan, end).max(1.0);
        let [x, y] = self.scales([0.0, end], [0.0, highest]);
        let [bottom, top] = y.positions;

        for (range, ends) in ranges.iter().zip(borders.windows(2)) {
            let (plan, [left, right]) = (range.plan, [x.at(ends[0]), x.at(ends[1])]);
            let point = |value: f64| [x.at(value), y.at(cost(plan, value))];
            self.fill(&[[left, top, right, bottom]], plan, 0.15);
            let leaves_plot = (highest - cost(plan, 0.0)) / sweep.plans[plan].count(key);
            if leaves_plot > 0.0 {
                let dashed = r#"stroke-dasharray="4 3""#;
                self.stroke(point(0.0), point(leaves_plot.min(end)), colour(plan), dashed);
            }
            let bold = r#"stroke-width="3.5" stroke-linecap="round""#;
            self.stroke(point(ends[0]), point(ends[1]), colour(plan), bold);
            if right - left >= 10.0 {
                self.centred([left.midpoint(right), top + 16.0], &sweep.plans[plan].name);
            }
        }
        let mut free_from = 0.0;
        for change in changes {
            let (at, label) = (x.at(border(change)), rounded(border(change)).to_string());
            self.stroke([at, top], [at, bottom], "#777", "");
            let half = 4.0 * label.len() as f64;
            if at - half >= free_from {
                self.centred([at, top - 5.0], &label);
                free_from = at + half;
            }
        }
        if now <= max {
            self.mark_now([x.at(now), y.at(sweep.plans[sweep.plan_now].cost)], 18.0);
        }
        self.axes([x, y], [key, "modelled cost of one call"]);
    }

    /// Each pair of whole values is a cell.
    fn map(&mut self, sweep: &Sweep, rows: &[Band]) {
        let [across, up] = [&sweep.axes[0], &sweep.axes[1]];
        let cells = |from: u32, to: u32| [f64::from(from) - 0.5, f64::from(to) + 0.5];
        let [x, y] = self.scales(cells(0, across.max), cells(0, up.max));
        let mut regions = BTreeMap::<usize, Vec<[f64; 4]>>::new();
        for row in rows {
            let [bottom, top] = cells(row.from, row.to).map(|value| y.at(value));
            for range in &row.ranges {
                let [left, right] = cells(range.from, range.to).map(|value| x.at(value));
                regions.entry(range.plan).or_default().push([left, top, right, bottom]);
            }
        }
        for (&plan, boxes) in &regions {
            self.fill(boxes, plan, 0.5);
        }
        for (&plan, boxes) in &regions {
            // A region is convex, so it holds its centre of mass.
            let area = |[left, top, right, bottom]: &[f64; 4]| (right - left) * (bottom - top);
            let total: f64 = boxes.iter().map(area).sum();
            let centre = |axis: usize| {
                let moment = |it: &[f64; 4]| area(it) * it[axis].midpoint(it[axis + 2]);
                (boxes.iter().map(moment).sum::<f64>() / total).round()
            };
            if total >= 100.0 {
                let style = r#"text-anchor="middle" font-weight="bold""#;
                self.text([centre(0), centre(1) + 4.0], style, &sweep.plans[plan].name);
            }
        }
        if across.now <= across.max && up.now <= up.max {
            self.mark_now([x.at(across.now), y.at(up.now)], -9.0);
        }
        self.axes([x, y], [across.key, up.key]);
    }

    fn legend(&mut self, index: usize, plan: &SweptPlan) {
        let mut lines = vec![String::new()];
        for decision in plan.decisions.iter() {
            let entry = format!("{}: {}", decision.place, decision.how);
            match lines.last_mut() {
                Some(line) if line.is_empty() => *line = entry,
                Some(line) if line.len() + entry.len() + 2 < MOST_CHARACTERS => {
                    *line += &format!("; {entry}");
                }
                _ => lines.push(entry),
            }
        }
        if lines.len() > MOST_LEGEND_LINES {
            lines.splice(MOST_LEGEND_LINES - 1.., ["and more; see --format json".into()]);
        }
        let baseline = self.y + LINE_HEIGHT;
        self.fill(&[[MARGIN, baseline - 11.0, MARGIN + 12.0, baseline + 1.0]], index, 0.6);
        self.text([MARGIN + 17.0, baseline], r#"font-weight="bold""#, &plan.name);
        lines.iter().for_each(|line| self.paragraph(MARGIN + 40.0, "", line));
    }
}
