//! Classes as nets, in the manner of figure 13 of the thesis.
//!
//! A class is an ellipse, with its public methods on the border and its places inside. All that a method's axioms do to
//! one place is one arc.

use std::collections::HashMap;
use std::fmt::Write;

use pertinent_analysis::reached_methods;
use pertinent_spec::{Arc, ClassId, MethodId, MethodKind, PlaceId, Shape, Spec};

use super::{Canvas, LINE, Point, course, quoted, width};
use crate::provenance::WRITTEN;

const MARGIN: f64 = 20.0;
const RADIUS: f64 = 15.0;
const BAR: f64 = 9.0;
/// The room for the curves from the labels to the places.
const FAN: f64 = 130.0;
/// The rows fill this share of an ellipse's height, and so have at least that share of its width.
const TALL: f64 = 0.8;
const WIDE: f64 = 0.6;

struct Flow {
    place: PlaceId,
    label: String,
    takes: bool,
    puts: bool,
}

struct Bar {
    method: MethodId,
    flows: Vec<Flow>,
    calls: Vec<MethodId>,
}

struct Module {
    class: ClassId,
    bars: Vec<Bar>,
    /// The data types of its places and parameters.
    uses: Vec<String>,
}

pub struct Net<'a> {
    spec: &'a Spec,
    modules: Vec<Module>,
}

fn distinct<T: PartialEq>(items: impl IntoIterator<Item = T>) -> Vec<T> {
    let mut found = Vec::new();
    items.into_iter().for_each(|item| found.extend((!found.contains(&item)).then_some(item)));
    found
}

impl Bar {
    fn of(spec: &Spec, method: MethodId) -> Bar {
        let (own, class) = (&spec.methods[method], &spec.classes[spec.methods[method].class]);
        let axioms = || own.axioms.iter().map(|&axiom| &spec.axioms[axiom]);
        let flow = |&place: &PlaceId| {
            let tokens = |arcs: &[Arc]| {
                let token = |arc: &Arc| {
                    // A token of several components has the place's name in its span.
                    let (text, name) = (
                        spec.sources.excerpt(arc.token.span),
                        format!("{} ", spec.places[place].name),
                    );
                    format!(
                        "{}{}",
                        if arc.read { "?" } else { "" },
                        text.trim_start_matches('?').strip_prefix(&name).unwrap_or(&text)
                    )
                };
                Vec::from_iter(arcs.iter().filter(|arc| arc.place == place).map(token)).join(", ")
            };
            let initial =
                (own.kind == MethodKind::Creation).then(|| (String::new(), tokens(&class.initial)));
            let mut ways = distinct(
                initial
                    .into_iter()
                    .chain(axioms().map(|axiom| (tokens(&axiom.pre), tokens(&axiom.post)))),
            );
            ways.retain(|(pre, post)| !pre.is_empty() || !post.is_empty());
            let labels = ways.iter().map(|(pre, post)| {
                if pre.is_empty() || post.is_empty() {
                    [&**pre, post].concat()
                } else {
                    format!("{pre} → {post}")
                }
            });
            let (takes, puts) = (
                ways.iter().any(|(pre, _)| !pre.is_empty()),
                ways.iter().any(|(_, post)| !post.is_empty()),
            );
            (takes || puts).then(|| Flow {
                place,
                label: Vec::from_iter(labels).join(" | "),
                takes,
                puts,
            })
        };
        let calls =
            distinct(axioms().flat_map(|axiom| axiom.requests()).map(|request| request.method));
        Bar { method, flows: class.places.iter().filter_map(flow).collect(), calls }
    }

    fn height(&self) -> f64 {
        self.flows.len().max(1) as f64 * LINE
    }
}

impl<'a> Net<'a> {
    /// Some classes, and those that they call.
    pub fn of(spec: &'a Spec, focus: &[ClassId]) -> Net<'a> {
        let called = reached_methods(
            spec,
            focus.iter().flat_map(|&class| spec.classes[class].methods.clone()),
        );
        let module = |class: ClassId| {
            let own = &spec.classes[class];
            let is_shown = |&method: &MethodId| {
                !spec.methods[method].implicit || spec.methods[method].kind == MethodKind::Creation
            };
            let mut bars: Vec<Bar> = own
                .methods
                .iter()
                .copied()
                .filter(is_shown)
                .map(|method| Bar::of(spec, method))
                .collect();
            bars.sort_by_key(|bar| spec.methods[bar.method].kind != MethodKind::Creation);
            let parameters =
                own.methods.iter().flat_map(|&method| &spec.methods[method].parameters);
            let sorts = own
                .places
                .iter()
                .flat_map(|&place| &spec.places[place].components)
                .chain(parameters)
                .map(|&sort| &spec.sorts[sort]);
            let data = sorts.filter(|sort| {
                !matches!(sort.shape, Shape::Object(_)) && sort.module != own.module
            });
            Module {
                class,
                bars,
                uses: distinct(data.map(|sort| spec.modules[sort.module].name.clone())),
            }
        };
        let classes = distinct(
            focus
                .iter()
                .copied()
                .chain(called.into_iter().map(|method| spec.methods[method].class)),
        );
        Net {
            spec,
            modules: classes
                .into_iter()
                .filter(|&class| spec.classes[class].data_type.is_none())
                .map(module)
                .collect(),
        }
    }

    pub fn is_empty(&self) -> bool {
        self.modules.is_empty()
    }

    fn bars(&self) -> impl Iterator<Item = &Bar> {
        self.modules.iter().flat_map(|module| &module.bars)
    }

    fn place_texts(&self, place: PlaceId) -> [&str; 2] {
        [&self.spec.places[place].name, &self.spec.sorts[self.spec.places[place].sort].name]
    }

    /// Draws a class below a point, notes where each method's name starts, and gives the far corner.
    fn draw(
        &self,
        canvas: &mut Canvas,
        module: &Module,
        (left, top): Point,
        anchors: &mut HashMap<MethodId, Point>,
    ) -> Point {
        let (spec, class) = (self.spec, &self.spec.classes[module.class]);
        let is_inner = |bar: &Bar| {
            !spec.methods[bar.method].public
                || spec.methods[bar.method].kind == MethodKind::Transition
        };
        let inner_names = width(
            module
                .bars
                .iter()
                .filter(|bar| is_inner(bar))
                .map(|bar| &spec.methods[bar.method].name),
        );
        let stubs = inner_names
            + 3.0 * BAR
            + width(module.bars.iter().flat_map(|bar| &bar.flows).map(|flow| &flow.label));
        let contents = stubs
            + FAN
            + 2.0 * RADIUS
            + 8.0
            + width(class.places.iter().flat_map(|&place| self.place_texts(place)));
        let rows = module.bars.iter().map(|bar| bar.height() + LINE).sum::<f64>();
        let height = rows.max(class.places.len() as f64 * 3.0 * RADIUS).max(4.0 * LINE);
        let (a, b) = (contents / 2.0 / WIDE, height / 2.0 / TALL);
        let (x, y) = (left + a, top + LINE + b);
        let (inside, first) = (x - contents / 2.0, y - height / 2.0);
        _ = writeln!(
            canvas.background,
            r#"<ellipse cx="{x:.0}" cy="{y:.0}" rx="{a:.0}" ry="{b:.0}" class="class"/>"#
        );
        canvas.text((x, top + LINE / 3.0), "name middle", &class.name);

        let middle = |row: &mut f64, bar: &Bar| {
            Some(
                std::mem::replace(row, *row + (bar.height() + LINE) * height / rows)
                    + (bar.height() + LINE) * height / rows / 2.0,
            )
        };
        let middles: Vec<f64> = module.bars.iter().scan(first, middle).collect();
        // Each place goes near the methods that use it.
        let pull = |place: PlaceId| {
            let users = module
                .bars
                .iter()
                .zip(&middles)
                .filter(|(bar, _)| bar.flows.iter().any(|flow| flow.place == place));
            users.clone().map(|(_, middle)| middle).sum::<f64>() / users.count().max(1) as f64
        };
        let mut places = class.places.clone();
        places.sort_by(|&one, &other| pull(one).total_cmp(&pull(other)));
        let rank = |place| places.iter().position(|&own| own == place).unwrap_or(0);
        let centre = |place| {
            (
                inside + stubs + FAN + RADIUS,
                first + (rank(place) as f64 + 0.5) * height / places.len() as f64,
            )
        };
        for &place in &places {
            let ((x, y), [name, sort]) = (centre(place), self.place_texts(place));
            _ = writeln!(
                canvas.shapes,
                r#"<circle cx="{x:.0}" cy="{y:.0}" r="{RADIUS}" class="white"/>"#
            );
            canvas.text((x + RADIUS + 6.0, y - 7.0), "name", name);
            canvas.text((x + RADIUS + 6.0, y + 7.0), "faint", sort);
        }
        for (bar, middle) in module.bars.iter().zip(middles.iter().copied()) {
            let (method, mut flows) = (&spec.methods[bar.method], Vec::from_iter(&bar.flows));
            let at = if is_inner(bar) {
                inside + inner_names + BAR
            } else {
                x - a * (1.0 - ((middle - y) / b).powi(2)).sqrt() - BAR / 2.0
            };
            let colour = match method.kind {
                MethodKind::Creation => "grey",
                MethodKind::Transition => "white",
                MethodKind::Method | MethodKind::Destruction => "black",
            };
            canvas.rectangle(
                (at, middle - bar.height() / 2.0 - 3.0),
                (BAR, bar.height() + 6.0),
                colour,
            );
            canvas.text((at - 8.0, middle), "name end", &method.name);
            anchors.insert(bar.method, (at - 12.0 - width([&method.name]), middle));
            flows.sort_by_key(|flow| rank(flow.place));
            for (row, flow) in flows.into_iter().enumerate() {
                let (level, (to_x, to_y)) =
                    (middle - bar.height() / 2.0 + (row as f64 + 0.5) * LINE, centre(flow.place));
                // Arcs arrive around the rim, so that their heads stay apart.
                let offset = RADIUS * 0.8 * ((level - to_y) / (height / 2.0)).clamp(-1.0, 1.0);
                let rim = (to_x - (RADIUS.powi(2) - offset.powi(2)).sqrt(), to_y + offset);
                let (heads, name) = (
                    [flow.takes, flow.puts].map(|has| if has { "black" } else { "" }),
                    &spec.places[flow.place].name,
                );
                canvas.path(
                    &course((at + BAR, level), inside + stubs, rim),
                    "",
                    heads,
                    &format!("{}, {name}: {}", method.name, flow.label),
                );
                canvas.text((inside + inner_names + 3.0 * BAR + 4.0, level - 8.0), "", &flow.label);
            }
        }
        let (right, size) = (x + a + 50.0, (width(&module.uses) + 20.0, 1.5 * LINE));
        for (row, name) in module.uses.iter().enumerate() {
            let level = y + (row as f64 - (module.uses.len() - 1) as f64 / 2.0) * 2.0 * LINE;
            canvas.rectangle((right, level - size.1 / 2.0), size, "adt");
            canvas.text((right + 10.0, level), "", name);
            canvas.path(
                &format!("M{:.0} {y:.0}L{right:.0} {level:.0}", x + a),
                "uses",
                ["", "black"],
                &format!("{} uses {name}", class.name),
            );
        }
        (right + size.0, y + b.max(module.uses.len() as f64 * LINE))
    }

    pub fn svg(&self) -> String {
        let (spec, mut canvas, mut anchors) = (self.spec, Canvas::default(), HashMap::new());
        let calls: Vec<(MethodId, MethodId)> = self
            .bars()
            .flat_map(|bar| bar.calls.iter().map(|&callee| (bar.method, callee)))
            .collect();
        let lanes = MARGIN + 12.0 * calls.len().min(12) as f64;
        let (left, mut size) = (
            lanes + 30.0 + width(self.bars().map(|bar| &spec.methods[bar.method].name)),
            (0.0, 0.0),
        );
        for module in &self.modules {
            let (right, bottom) =
                self.draw(&mut canvas, module, (left, size.1 + MARGIN), &mut anchors);
            size = (f64::max(size.0, right + MARGIN), bottom + MARGIN);
        }
        for (at, (caller, callee)) in calls.iter().enumerate() {
            if let Some((&(x, y), &(to_x, to_y))) = anchors.get(caller).zip(anchors.get(callee)) {
                let (lane, turn) =
                    (lanes - 12.0 * (at % 12) as f64 - 6.0, 8.0_f64.copysign(to_y - y));
                let (y, to_y, bend) = (y - 3.0, to_y + 3.0, lane + 8.0);
                let course = format!(
                    "M{x:.0} {y:.0}H{bend:.0}q-8 0 -8 {turn}V{:.0}q0 {turn} 8 {turn}H{to_x:.0}",
                    to_y - turn
                );
                canvas.path(
                    &course,
                    "sync",
                    ["", "grey"],
                    &format!("{} calls {}", spec.method_name(*caller), spec.method_name(*callee)),
                );
            }
        }
        let names =
            Vec::from_iter(self.modules.iter().map(|module| &*spec.classes[module.class].name));
        canvas.finish(size, &format!("The net of {}", names.join(", ")))
    }

    pub fn dot(&self) -> String {
        let (spec, mut out, mut edges) = (
            self.spec,
            format!("digraph net {{\n  // {WRITTEN}\n  rankdir=LR;\n  compound=true;\n"),
            String::new(),
        );
        for Module { class, bars, uses } in &self.modules {
            _ = writeln!(
                out,
                "  subgraph cluster_{} {{\n    label={};\n    style=rounded;",
                class.0,
                quoted(&spec.classes[*class].name)
            );
            for &place in &spec.classes[*class].places {
                _ = writeln!(
                    out,
                    "    p{} [shape=circle, label=\"\", width=0.4, xlabel={}];",
                    place.0,
                    quoted(&self.place_texts(place).join(" : "))
                );
            }
            for Bar { method, flows, calls } in bars {
                let colours = match spec.methods[*method].kind {
                    MethodKind::Creation => "fillcolor=grey",
                    MethodKind::Transition => "fillcolor=white",
                    MethodKind::Method | MethodKind::Destruction => {
                        "fillcolor=black, fontcolor=white"
                    }
                };
                _ = writeln!(
                    out,
                    "    m{} [shape=box, style=filled, {colours}, label={}];",
                    method.0,
                    quoted(&spec.methods[*method].name)
                );
                for Flow { place, label, takes, puts } in flows {
                    let direction = if !takes {
                        "forward"
                    } else if *puts {
                        "both"
                    } else {
                        "back"
                    };
                    _ = writeln!(
                        edges,
                        "  m{} -> p{} [dir={direction}, label={}];",
                        method.0,
                        place.0,
                        quoted(label)
                    );
                }
                calls.iter().for_each(|callee| {
                    _ = writeln!(
                        edges,
                        "  m{} -> m{} [color=grey, penwidth=2];",
                        method.0, callee.0
                    )
                });
            }
            out.push_str("  }\n");
            for (name, bar) in uses
                .iter()
                .map(|name| quoted(&format!("ADT {name}")))
                .zip(bars.first().into_iter().cycle())
            {
                _ = writeln!(edges, "  {name} [shape=box, style=filled, color=lightgrey];");
                _ = writeln!(
                    edges,
                    "  m{} -> {name} [style=dotted, ltail=cluster_{}];",
                    bar.method.0, class.0
                );
            }
        }
        out + &edges + "}\n"
    }
}
