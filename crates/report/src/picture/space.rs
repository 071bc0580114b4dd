//! A bounded state space, in columns by distance from the start.

use std::collections::HashMap;
use std::fmt::Write;

use pertinent_analysis::Space;
use pertinent_reactive::System;
use pertinent_spec::Spec;

use super::{Canvas, LINE, course, quoted, width};
use crate::provenance::WRITTEN;

const MARGIN: f64 = 20.0;
const FAN: f64 = 90.0;

/// States are numbered breadth first.
pub struct StateSpace {
    /// The lines that describe each.
    states: Vec<Vec<String>>,
    /// By the state that they leave.
    edges: Vec<(usize, String, usize)>,
    /// The states that have more edges than are here.
    frontier: Vec<usize>,
}

impl StateSpace {
    pub fn of_class(spec: &Spec, space: &Space) -> StateSpace {
        let lines = |marking: Vec<(String, _, Vec<String>)>| {
            marking
                .into_iter()
                .flat_map(|(name, _, tokens)| {
                    tokens.into_iter().map(move |token| format!("{name}.{token}"))
                })
                .collect()
        };
        let edges = space.edges.iter().map(|(from, call, to)| {
            (*from, call.show(spec, &space.states[*to].namer.names, false), *to)
        });
        StateSpace {
            states: space
                .states
                .iter()
                .map(|own| lines(pertinent_analysis::marking(spec, own)))
                .collect(),
            edges: edges.collect(),
            frontier: space.frontier.clone(),
        }
    }

    pub fn of_system(system: &System, bound: usize) -> StateSpace {
        let (mut order, mut numbers, mut edges, mut frontier) =
            (vec![0], HashMap::from([(0, 0)]), Vec::new(), Vec::new());
        for from in 0.. {
            let Some(&state) = order.get(from) else { break };
            for edge in system.edges(state) {
                if order.len() < bound && !numbers.contains_key(&edge.to) {
                    numbers.insert(edge.to, order.len());
                    order.push(edge.to);
                }
                match numbers.get(&edge.to) {
                    Some(&to) => edges.push((from, system.text(edge.label).to_string(), to)),
                    None => frontier.push(from),
                }
            }
        }
        frontier.dedup();
        StateSpace { states: vec![Vec::new(); order.len()], edges, frontier }
    }

    /// How many states and edges it has, and whether there are more.
    pub fn size(&self) -> (usize, usize, bool) {
        (self.states.len(), self.edges.len(), !self.frontier.is_empty())
    }

    fn leaving(&self, state: usize) -> &[(usize, String, usize)] {
        &self.edges[self.edges.partition_point(|edge| edge.0 < state)
            ..self.edges.partition_point(|edge| edge.0 <= state)]
    }

    pub fn svg(&self) -> String {
        let mut depths = vec![0; self.states.len()];
        for &(from, _, to) in self.edges.iter().filter(|edge| edge.0 < edge.2) {
            depths[to] = if depths[to] == 0 { depths[from] + 1 } else { depths[to] };
        }
        let label = |(from, label, to): &(usize, String, usize)| {
            if from == to {
                format!("↺ {label}")
            } else if depths[*to] > depths[*from] {
                label.clone()
            } else {
                format!("to {to}: {label}")
            }
        };
        let height = |state: usize| {
            (self.states[state].len() + 1).max(self.leaving(state).len()) as f64 * LINE + 8.0
        };
        let all = Vec::from_iter(0..self.states.len());
        let columns = Vec::from_iter(all.chunk_by(|&one, &next| depths[one] == depths[next]));
        let tallness =
            |column: &[usize]| column.iter().map(|&state| height(state) + MARGIN).sum::<f64>();
        let (tallest, mut x) =
            (columns.iter().map(|column| tallness(column)).fold(0.0, f64::max), MARGIN);
        // For each state, its corner, its width, and where the stubs of its column end.
        let mut boxes = Vec::new();
        for column in columns {
            let wide = width(column.iter().flat_map(|&state| &self.states[state])).max(20.0) + 16.0;
            let (turn, mut y) = (
                x + wide
                    + 16.0
                    + width(column.iter().flat_map(|&state| self.leaving(state)).map(label)),
                MARGIN + (tallest - tallness(column)) / 2.0,
            );
            for &state in column {
                boxes.push((x, y, wide, turn));
                y += height(state) + MARGIN;
            }
            x = turn + FAN;
        }
        let mut canvas = Canvas::default();
        for (state, &(x, y, wide, turn)) in boxes.iter().enumerate() {
            let row = |at: usize| y + 4.0 + (at as f64 + 0.5) * LINE;
            canvas.rectangle(
                (x, y),
                (wide, height(state)),
                if self.frontier.contains(&state) { "class open" } else { "class" },
            );
            canvas.text((x + 8.0, row(0)), "name", &state.to_string());
            self.states[state]
                .iter()
                .zip(1..)
                .for_each(|(line, at)| canvas.text((x + 8.0, row(at)), "", line));
            for (at, edge @ (_, _, to)) in self.leaving(state).iter().enumerate() {
                let is_forward = depths[*to] > depths[state];
                canvas.text(
                    (x + wide + 8.0, row(at) - 2.0),
                    if is_forward { "" } else { "faint" },
                    &label(edge),
                );
                // An edge that goes back would cross all the columns between, so it names its state.
                if is_forward {
                    canvas.path(
                        &course(
                            (x + wide, row(at) + 6.0),
                            turn,
                            (boxes[*to].0, boxes[*to].1 + 4.0 + LINE / 2.0),
                        ),
                        "",
                        ["", "black"],
                        &edge.1,
                    );
                }
            }
        }
        canvas.finish((x - FAN + MARGIN, tallest + MARGIN), "A state space")
    }

    pub fn dot(&self) -> String {
        let mut out =
            format!("digraph states {{\n  // {WRITTEN}\n  rankdir=LR;\n  node [shape=box];\n");
        for (state, lines) in self.states.iter().enumerate() {
            let style = if self.frontier.contains(&state) { ", style=dashed" } else { "" };
            _ = writeln!(
                out,
                "  {state} [label={}{style}];",
                quoted(&[&[state.to_string()], &lines[..]].concat().join("\n"))
            );
        }
        self.edges.iter().for_each(|(from, label, to)| {
            _ = writeln!(out, "  {from} -> {to} [label={}];", quoted(label))
        });
        out + "}\n"
    }

    /// A label of this format cannot hold a double quote.
    pub fn aut(&self) -> String {
        let lines = self
            .edges
            .iter()
            .map(|(from, label, to)| format!("({from}, \"{}\", {to})\n", label.replace('"', "'")));
        format!(
            "des (0, {}, {})\n{}",
            self.edges.len(),
            self.states.len(),
            lines.collect::<String>()
        )
    }
}
