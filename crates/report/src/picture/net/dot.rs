//! Writes the net of some classes in DOT, for Graphviz to lay out.
//!
//! Each class is a cluster. A place's node is named `p` and a method's node `m`, with its number.

use std::fmt::Write;

use pertinent_spec::{MethodKind, Spec};

use super::{ClassNet, Net, PlaceArc, place_labels};
use crate::picture::dot_string;
use crate::provenance::WRITTEN;

impl Net<'_> {
    pub fn dot(&self) -> String {
        let mut out = format!("digraph net {{\n  // {WRITTEN}\n  rankdir=LR;\n  compound=true;\n");
        // An edge inside a cluster would pull both its nodes into the cluster, so edges come last.
        for class_net in &self.classes {
            write_cluster(&mut out, self.spec, class_net);
        }
        for class_net in &self.classes {
            write_arcs_and_calls(&mut out, class_net);
            write_used_modules(&mut out, class_net);
        }
        out + "}\n"
    }
}

/// Writes the nodes of one class.
fn write_cluster(out: &mut String, spec: &Spec, class_net: &ClassNet) {
    let class = &spec.classes[class_net.class];
    _ = writeln!(out, "  subgraph cluster_{} {{", class_net.class.0);
    _ = writeln!(out, "    label={};\n    style=rounded;", dot_string(&class.name));

    for &place in &class.places {
        let label = dot_string(&place_labels(spec, place).join(" : "));
        _ = writeln!(
            out,
            "    p{} [shape=circle, label=\"\", width=0.4, xlabel={label}];",
            place.0
        );
    }
    for bar in &class_net.bars {
        let method = &spec.methods[bar.method];
        let colours = match method.kind {
            MethodKind::Creation => "fillcolor=grey",
            MethodKind::Transition => "fillcolor=white",
            MethodKind::Method | MethodKind::Destruction => "fillcolor=black, fontcolor=white",
        };
        let label = dot_string(&method.name);
        let node = bar.method.0;
        _ = writeln!(out, "    m{node} [shape=box, style=filled, {colours}, label={label}];");
    }
    out.push_str("  }\n");
}

/// Writes the edges from each method to its places, and to the methods that it calls.
fn write_arcs_and_calls(out: &mut String, class_net: &ClassNet) {
    for bar in &class_net.bars {
        let node = bar.method.0;
        for PlaceArc { place, label, takes, puts } in &bar.arcs {
            let direction = match (takes, puts) {
                (true, true) => "both",
                (true, false) => "back",
                (false, _) => "forward",
            };
            let label = dot_string(label);
            _ = writeln!(out, "  m{node} -> p{} [dir={direction}, label={label}];", place.0);
        }
        for callee in &bar.callees {
            _ = writeln!(out, "  m{node} -> m{} [color=grey, penwidth=2];", callee.0);
        }
    }
}

/// Writes a box for each module that a class uses, with a dotted edge from the class's cluster.
fn write_used_modules(out: &mut String, class_net: &ClassNet) {
    // An edge must start at a node. `ltail` then cuts it off at the border of the cluster.
    let Some(first_bar) = class_net.bars.first() else { return };
    let node = first_bar.method.0;
    let cluster = class_net.class.0;

    for module in &class_net.used_modules {
        let name = dot_string(&format!("ADT {module}"));
        _ = writeln!(out, "  {name} [shape=box, style=filled, color=lightgrey];");
        _ = writeln!(out, "  m{node} -> {name} [style=dotted, ltail=cluster_{cluster}];");
    }
}
