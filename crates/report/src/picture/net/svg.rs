//! Lays out the net of some classes, and draws it as SVG.
//!
//! Each class is an ellipse, and the ellipses stand one above another. A public method is a bar on
//! the left border, and any other method is a bar inside. From left to right, the inside holds the
//! names of the inner bars, the labelled stubs of the arcs, the curves of the arcs, and the places.
//! The modules that a class uses are boxes to its right, and calls run in lanes on the far left.

use std::collections::HashMap;
use std::fmt::Write;

use pertinent_spec::{MethodId, MethodKind, PlaceId, Spec};

use super::{ClassNet, MethodBar, Net, place_labels};
use crate::picture::{Arrowheads, Canvas, LINE_HEIGHT, MARGIN, Point, stub_and_curve, widest};

const PLACE_RADIUS: f64 = 15.0;
const BAR_WIDTH: f64 = 9.0;
/// The room for the curves from the stubs to the places.
const CURVE_WIDTH: f64 = 130.0;
/// The contents fill these shares of an ellipse's height and width. Their squares add up to one, so
/// the corners of the contents just touch the ellipse.
const HEIGHT_SHARE: f64 = 0.8;
const WIDTH_SHARE: f64 = 0.6;
/// Each call runs in a vertical lane. Further calls use the same lanes again, so that a net with
/// many calls does not grow wide.
const MOST_LANES: usize = 12;
const LANE_WIDTH: f64 = 12.0;

impl Net<'_> {
    pub fn svg(&self) -> String {
        let spec = self.spec;
        let bars = || self.classes.iter().flat_map(|class_net| &class_net.bars);
        let calls: Vec<(MethodId, MethodId)> =
            bars().flat_map(|bar| bar.callees.iter().map(|&callee| (bar.method, callee))).collect();
        let lanes_right = MARGIN + LANE_WIDTH * calls.len().min(MOST_LANES) as f64;
        let names_width = widest(bars().map(|bar| &spec.methods[bar.method].name));
        let classes_left = lanes_right + 30.0 + names_width;

        let mut canvas = Canvas::default();
        let mut name_starts = HashMap::new();
        let mut width = 0.0;
        let mut height = 0.0;
        for class_net in &self.classes {
            let layout = ClassLayout::new(spec, class_net, (classes_left, height + MARGIN));
            let (right, bottom) = layout.draw(&mut canvas, &mut name_starts);
            width = f64::max(width, right + MARGIN);
            height = bottom + MARGIN;
        }

        for (index, &(caller, callee)) in calls.iter().enumerate() {
            let (Some(&from), Some(&to)) = (name_starts.get(&caller), name_starts.get(&callee))
            else {
                continue;
            };
            let lane = lanes_right - LANE_WIDTH * (index % MOST_LANES) as f64 - LANE_WIDTH / 2.0;
            let tooltip =
                format!("{} calls {}", spec.method_name(caller), spec.method_name(callee));
            canvas.line(&call_path(from, lane, to), "sync", Arrowheads::GREY_AT_END, &tooltip);
        }

        let names: Vec<&str> =
            self.classes.iter().map(|class_net| &*spec.classes[class_net.class].name).collect();
        canvas.finish((width, height), &format!("The net of {}", names.join(", ")))
    }
}

/// The path of a call: left to its lane, along the lane, and right again, with round corners.
fn call_path((from_x, from_y): Point, lane: f64, (to_x, to_y): Point) -> String {
    let turn = 8.0_f64.copysign(to_y - from_y);
    let first_corner = lane + 8.0;
    // Calls leave above the middle of a name and arrive below it, so that they stay apart.
    let start_y = from_y - 3.0;
    let second_corner = to_y + 3.0 - turn;
    format!(
        "M{from_x:.0} {start_y:.0}H{first_corner:.0}q-8 0 -8 {turn}\
         V{second_corner:.0}q0 {turn} 8 {turn}H{to_x:.0}"
    )
}

impl MethodBar {
    /// A bar has one line for each of its arcs.
    fn height(&self) -> f64 {
        self.arcs.len().max(1) as f64 * LINE_HEIGHT
    }

    /// The height of the bar and of the gap that goes with it.
    fn row_height(&self) -> f64 {
        self.height() + LINE_HEIGHT
    }

    /// Whether the method cannot be called from outside, and so is drawn inside its class.
    fn is_inner(&self, spec: &Spec) -> bool {
        let method = &spec.methods[self.method];
        !method.public || method.kind == MethodKind::Transition
    }
}

/// Where the parts of one class go. The *contents* are the rectangle inside the ellipse.
struct ClassLayout<'a> {
    spec: &'a Spec,
    net: &'a ClassNet,
    /// The top of the class's name, which is above the ellipse.
    top: f64,
    centre: Point,
    horizontal_radius: f64,
    vertical_radius: f64,
    contents_left: f64,
    contents_top: f64,
    contents_height: f64,
    inner_names_width: f64,
    /// Where the stubs of the arcs end, and the curves start.
    stub_end: f64,
    /// The height of the middle of each bar.
    bar_middles: Vec<f64>,
    /// The places from top to bottom.
    places: Vec<PlaceId>,
}

impl<'a> ClassLayout<'a> {
    fn new(spec: &'a Spec, net: &'a ClassNet, (left, top): Point) -> Self {
        let places = &spec.classes[net.class].places;
        let inner_bars = net.bars.iter().filter(|bar| bar.is_inner(spec));
        let inner_names_width = widest(inner_bars.map(|bar| &spec.methods[bar.method].name));
        let arc_labels = net.bars.iter().flat_map(|bar| &bar.arcs).map(|arc| &arc.label);
        let stubs_width = inner_names_width + 3.0 * BAR_WIDTH + widest(arc_labels);
        let place_labels_width = widest(places.iter().flat_map(|&place| place_labels(spec, place)));
        let contents_width =
            stubs_width + CURVE_WIDTH + 2.0 * PLACE_RADIUS + 8.0 + place_labels_width;

        let bars_height: f64 = net.bars.iter().map(MethodBar::row_height).sum();
        let places_height = places.len() as f64 * 3.0 * PLACE_RADIUS;
        let contents_height = bars_height.max(places_height).max(4.0 * LINE_HEIGHT);

        let horizontal_radius = contents_width / 2.0 / WIDTH_SHARE;
        let vertical_radius = contents_height / 2.0 / HEIGHT_SHARE;
        let centre_x = left + horizontal_radius;
        let centre_y = top + LINE_HEIGHT + vertical_radius;
        let contents_left = centre_x - contents_width / 2.0;
        let contents_top = centre_y - contents_height / 2.0;

        // The rows of the bars are stretched to fill the height of the contents.
        let mut bar_middles = Vec::new();
        let mut row_top = contents_top;
        for bar in &net.bars {
            let row_height = bar.row_height() * contents_height / bars_height;
            bar_middles.push(row_top + row_height / 2.0);
            row_top += row_height;
        }

        // Each place goes near the methods that use it, so that few arcs cross.
        let ideal_height = |place| mean_height_of_users(place, &net.bars, &bar_middles);
        let mut places = places.clone();
        places.sort_by(|&first, &second| ideal_height(first).total_cmp(&ideal_height(second)));

        ClassLayout {
            spec,
            net,
            top,
            centre: (centre_x, centre_y),
            horizontal_radius,
            vertical_radius,
            contents_left,
            contents_top,
            contents_height,
            inner_names_width,
            stub_end: contents_left + stubs_width,
            bar_middles,
            places,
        }
    }

    /// How many places are above a place.
    fn rank(&self, place: PlaceId) -> usize {
        self.places.iter().position(|&candidate| candidate == place).unwrap_or(0)
    }

    fn place_centre(&self, place: PlaceId) -> Point {
        let rows_above = self.rank(place) as f64 + 0.5;
        let y = self.contents_top + rows_above * self.contents_height / self.places.len() as f64;
        (self.stub_end + CURVE_WIDTH + PLACE_RADIUS, y)
    }

    /// Where the left border of the ellipse is, at some height.
    fn left_border_at(&self, y: f64) -> f64 {
        let (centre_x, centre_y) = self.centre;
        let height_share = (y - centre_y) / self.vertical_radius;
        centre_x - self.horizontal_radius * (1.0 - height_share.powi(2)).sqrt()
    }

    /// Draws the class, and returns its bottom right corner. `name_starts` gets the point at which
    /// each method's name starts, for the calls to be joined to.
    fn draw(&self, canvas: &mut Canvas, name_starts: &mut HashMap<MethodId, Point>) -> Point {
        let (x, y) = self.centre;
        let class_name = &self.spec.classes[self.net.class].name;
        _ = writeln!(
            canvas.background,
            r#"<ellipse cx="{x:.0}" cy="{y:.0}" rx="{:.0}" ry="{:.0}" class="class"/>"#,
            self.horizontal_radius, self.vertical_radius
        );
        canvas.text((x, self.top + LINE_HEIGHT / 3.0), "name middle", class_name);

        for &place in &self.places {
            self.draw_place(canvas, place);
        }
        for (bar, &middle) in self.net.bars.iter().zip(&self.bar_middles) {
            let name_start = self.draw_bar(canvas, bar, middle);
            name_starts.insert(bar.method, name_start);
        }

        let right = self.draw_used_modules(canvas);
        let modules_half_height = self.net.used_modules.len() as f64 * LINE_HEIGHT;
        (right, y + self.vertical_radius.max(modules_half_height))
    }

    fn draw_place(&self, canvas: &mut Canvas, place: PlaceId) {
        let (x, y) = self.place_centre(place);
        _ = writeln!(
            canvas.shapes,
            r#"<circle cx="{x:.0}" cy="{y:.0}" r="{PLACE_RADIUS}" class="white"/>"#
        );

        let [name, sort] = place_labels(self.spec, place);
        let labels_left = x + PLACE_RADIUS + 6.0;
        canvas.text((labels_left, y - 7.0), "name", name);
        canvas.text((labels_left, y + 7.0), "faint", sort);
    }

    /// Draws a method with its name and its arcs, and returns the point at which the name starts.
    fn draw_bar(&self, canvas: &mut Canvas, bar: &MethodBar, middle: f64) -> Point {
        let method = &self.spec.methods[bar.method];
        let top = middle - bar.height() / 2.0;
        let left = if bar.is_inner(self.spec) {
            self.contents_left + self.inner_names_width + BAR_WIDTH
        } else {
            self.left_border_at(middle) - BAR_WIDTH / 2.0
        };
        let colour = match method.kind {
            MethodKind::Creation => "grey",
            MethodKind::Transition => "white",
            MethodKind::Method | MethodKind::Destruction => "black",
        };

        canvas.rectangle((left, top - 3.0), (BAR_WIDTH, bar.height() + 6.0), colour);
        canvas.text((left - 8.0, middle), "name end", &method.name);
        self.draw_arcs(canvas, bar, (left + BAR_WIDTH, top));
        (left - 12.0 - widest([&method.name]), middle)
    }

    /// Draws the arcs of a bar downwards from its top right corner, in the order of their places.
    fn draw_arcs(&self, canvas: &mut Canvas, bar: &MethodBar, (bar_right, bar_top): Point) {
        let method_name = &self.spec.methods[bar.method].name;
        let labels_left = self.contents_left + self.inner_names_width + 3.0 * BAR_WIDTH + 4.0;
        let mut arcs = Vec::from_iter(&bar.arcs);
        arcs.sort_by_key(|arc| self.rank(arc.place));

        for (row, arc) in arcs.into_iter().enumerate() {
            let y = bar_top + (row as f64 + 0.5) * LINE_HEIGHT;
            let path = stub_and_curve((bar_right, y), self.stub_end, self.arrival(arc.place, y));
            let arrowheads = Arrowheads {
                start: arc.takes.then_some("black"),
                end: arc.puts.then_some("black"),
            };
            let place_name = &self.spec.places[arc.place].name;
            let tooltip = format!("{method_name}, {place_name}: {}", arc.label);

            canvas.line(&path, "", arrowheads, &tooltip);
            canvas.text((labels_left, y - 8.0), "", &arc.label);
        }
    }

    /// Where an arc that starts at some height meets the rim of a place. Arcs from above arrive
    /// higher than arcs from below, so that their heads stay apart.
    fn arrival(&self, place: PlaceId, start_y: f64) -> Point {
        let (x, y) = self.place_centre(place);
        let steepness = ((start_y - y) / (self.contents_height / 2.0)).clamp(-1.0, 1.0);
        let offset = PLACE_RADIUS * 0.8 * steepness;
        (x - (PLACE_RADIUS.powi(2) - offset.powi(2)).sqrt(), y + offset)
    }

    /// Draws a box for each module that the class uses, and returns where the boxes end.
    fn draw_used_modules(&self, canvas: &mut Canvas) -> f64 {
        let (centre_x, centre_y) = self.centre;
        let class_name = &self.spec.classes[self.net.class].name;
        let modules = &self.net.used_modules;
        let border = centre_x + self.horizontal_radius;
        let left = border + 50.0;
        let width = widest(modules) + 20.0;
        let height = 1.5 * LINE_HEIGHT;

        for (row, module) in modules.iter().enumerate() {
            let rows_below_centre = row as f64 - (modules.len() - 1) as f64 / 2.0;
            let middle = centre_y + rows_below_centre * 2.0 * LINE_HEIGHT;
            canvas.rectangle((left, middle - height / 2.0), (width, height), "adt");
            canvas.text((left + 10.0, middle), "", module);

            let path = format!("M{border:.0} {centre_y:.0}L{left:.0} {middle:.0}");
            let tooltip = format!("{class_name} uses {module}");
            canvas.line(&path, "uses", Arrowheads::BLACK_AT_END, &tooltip);
        }
        left + width
    }
}

/// The mean height of the bars that have an arc to a place, or 0 if none has.
fn mean_height_of_users(place: PlaceId, bars: &[MethodBar], bar_middles: &[f64]) -> f64 {
    let mut heights = Vec::new();
    for (bar, &middle) in bars.iter().zip(bar_middles) {
        if bar.arcs.iter().any(|arc| arc.place == place) {
            heights.push(middle);
        }
    }
    heights.iter().sum::<f64>() / heights.len().max(1) as f64
}
