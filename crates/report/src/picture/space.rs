//! The part of a state space that is nearest to its start, as SVG, as DOT and in the `.aut` format.
//!
//! In SVG, each state is a box, and the boxes stand in columns by their distance from the start.
//! Only an edge to a later column is drawn as an arrow. Any other edge would cross the columns
//! between, so its label names the state that it leads to.

use std::collections::HashMap;
use std::fmt::Write;

use pertinent_analysis::{ReachableStates, marking};
use pertinent_reactive::System;
use pertinent_spec::Spec;

use super::{Arrowheads, Canvas, LINE_HEIGHT, MARGIN, dot_string, stub_and_curve, widest};
use crate::provenance::WRITTEN;

/// The room between two columns for the curved parts of arrows.
const CURVE_WIDTH: f64 = 90.0;
/// The space between the side of a box and the text beside it.
const PADDING: f64 = 8.0;

/// A graph of states, which are numbered breadth first from the start.
pub struct StateSpace {
    /// The lines of text that describe each state.
    states: Vec<Vec<String>>,
    /// The edges are sorted by the state that they leave.
    edges: Vec<SpaceEdge>,
    /// The states that also have edges to states beyond the bound.
    frontier: Vec<usize>,
}

struct SpaceEdge {
    from: usize,
    label: String,
    to: usize,
}

/// Where a state is drawn.
struct StateBox {
    left: f64,
    top: f64,
    width: f64,
    /// Where the stubs of the state's column end, and the arrows start to curve.
    stub_end: f64,
}

impl StateBox {
    /// The height of the middle of a row of text.
    fn row_middle(&self, row: usize) -> f64 {
        self.top + PADDING / 2.0 + (row as f64 + 0.5) * LINE_HEIGHT
    }
}

impl StateSpace {
    /// The states of a class, each described by its tokens, with calls as edges.
    pub fn of_class(spec: &Spec, space: &ReachableStates) -> StateSpace {
        let mut states = Vec::new();
        for situation in &space.states {
            let mut lines = Vec::new();
            for (object, _, tokens) in marking(spec, situation) {
                lines.extend(tokens.iter().map(|token| format!("{object}.{token}")));
            }
            states.push(lines);
        }

        let mut edges = Vec::new();
        for &(from, ref call, to) in &space.edges {
            let label = call.show(spec, &space.states[to].namer.names, false);
            edges.push(SpaceEdge { from, label, to });
        }
        StateSpace { states, edges, frontier: space.frontier.clone() }
    }

    /// The first `bound` states of a transition system that a breadth-first search meets.
    pub fn of_system(system: &System, bound: usize) -> StateSpace {
        let mut found_states = vec![0];
        let mut numbers = HashMap::from([(0, 0)]);
        let mut edges = Vec::new();
        let mut frontier = Vec::new();

        let mut from = 0;
        while let Some(&state) = found_states.get(from) {
            for edge in system.edges(state) {
                if found_states.len() < bound && !numbers.contains_key(&edge.to) {
                    numbers.insert(edge.to, found_states.len());
                    found_states.push(edge.to);
                }
                if let Some(&to) = numbers.get(&edge.to) {
                    edges.push(SpaceEdge { from, label: system.text(edge.label).to_string(), to });
                } else {
                    frontier.push(from);
                }
            }
            from += 1;
        }

        frontier.dedup();
        StateSpace { states: vec![Vec::new(); found_states.len()], edges, frontier }
    }

    /// How many states and edges there are, and whether the bound has left any out.
    pub fn size(&self) -> (usize, usize, bool) {
        (self.states.len(), self.edges.len(), !self.frontier.is_empty())
    }

    fn edges_from(&self, state: usize) -> &[SpaceEdge] {
        let start = self.edges.partition_point(|edge| edge.from < state);
        let end = self.edges.partition_point(|edge| edge.from <= state);
        &self.edges[start..end]
    }

    /// The distance of each state from the start.
    fn depths(&self) -> Vec<usize> {
        let mut depths = vec![0; self.states.len()];
        // The states are numbered breadth first, so the first edge to a state is on a shortest way.
        for edge in &self.edges {
            if edge.from < edge.to && depths[edge.to] == 0 {
                depths[edge.to] = depths[edge.from] + 1;
            }
        }
        depths
    }

    /// A box has room for the state's number and description, and for a stub for each edge.
    fn box_height(&self, state: usize) -> f64 {
        let rows = (self.states[state].len() + 1).max(self.edges_from(state).len());
        rows as f64 * LINE_HEIGHT + PADDING
    }

    fn column_height(&self, column: &[usize]) -> f64 {
        column.iter().map(|&state| self.box_height(state) + MARGIN).sum()
    }

    pub fn svg(&self) -> String {
        let depths = self.depths();
        let all_states: Vec<usize> = (0..self.states.len()).collect();
        let columns: Vec<&[usize]> =
            all_states.chunk_by(|&state, &next| depths[state] == depths[next]).collect();
        let tallest = columns.iter().map(|column| self.column_height(column)).fold(0.0, f64::max);

        let mut boxes = Vec::new();
        let mut left = MARGIN;
        for column in columns {
            let descriptions = column.iter().flat_map(|&state| &self.states[state]);
            let edges = column.iter().flat_map(|&state| self.edges_from(state));
            let width = widest(descriptions).max(20.0) + 2.0 * PADDING;
            let label_width = widest(edges.map(|edge| edge.caption(&depths)));
            let stub_end = left + width + 2.0 * PADDING + label_width;

            // Each column is centred on the tallest.
            let mut top = MARGIN + (tallest - self.column_height(column)) / 2.0;
            for &state in column {
                boxes.push(StateBox { left, top, width, stub_end });
                top += self.box_height(state) + MARGIN;
            }
            left = stub_end + CURVE_WIDTH;
        }

        let mut canvas = Canvas::default();
        for (state, state_box) in boxes.iter().enumerate() {
            self.draw_state(&mut canvas, state, state_box);
            self.draw_edges(&mut canvas, state, &boxes, &depths);
        }
        canvas.finish((left - CURVE_WIDTH + MARGIN, tallest + MARGIN), "A state space")
    }

    fn draw_state(&self, canvas: &mut Canvas, state: usize, state_box: &StateBox) {
        let &StateBox { left, top, width, .. } = state_box;
        let class = if self.frontier.contains(&state) { "class open" } else { "class" };
        canvas.rectangle((left, top), (width, self.box_height(state)), class);

        canvas.text((left + PADDING, state_box.row_middle(0)), "name", &state.to_string());
        for (line, row) in self.states[state].iter().zip(1..) {
            canvas.text((left + PADDING, state_box.row_middle(row)), "", line);
        }
    }

    fn draw_edges(&self, canvas: &mut Canvas, state: usize, boxes: &[StateBox], depths: &[usize]) {
        let source = &boxes[state];
        let right = source.left + source.width;
        for (row, edge) in self.edges_from(state).iter().enumerate() {
            let middle = source.row_middle(row);
            let class = if edge.is_forward(depths) { "" } else { "faint" };
            canvas.text((right + PADDING, middle - 2.0), class, &edge.caption(depths));

            if edge.is_forward(depths) {
                // The stub runs under its label.
                let start = (right, middle + 6.0);
                let end = (boxes[edge.to].left, boxes[edge.to].row_middle(0));
                let path = stub_and_curve(start, source.stub_end, end);
                canvas.line(&path, "", Arrowheads::BLACK_AT_END, &edge.label);
            }
        }
    }

    pub fn dot(&self) -> String {
        let mut out =
            format!("digraph states {{\n  // {WRITTEN}\n  rankdir=LR;\n  node [shape=box];\n");
        for (state, lines) in self.states.iter().enumerate() {
            let mut label = state.to_string();
            for line in lines {
                _ = write!(label, "\n{line}");
            }
            let style = if self.frontier.contains(&state) { ", style=dashed" } else { "" };
            _ = writeln!(out, "  {state} [label={}{style}];", dot_string(&label));
        }
        for SpaceEdge { from, label, to } in &self.edges {
            _ = writeln!(out, "  {from} -> {to} [label={}];", dot_string(label));
        }
        out + "}\n"
    }

    pub fn aut(&self) -> String {
        let mut out = format!("des (0, {}, {})\n", self.edges.len(), self.states.len());
        for SpaceEdge { from, label, to } in &self.edges {
            // A label of this format cannot hold a double quote.
            _ = writeln!(out, "({from}, \"{}\", {to})", label.replace('"', "'"));
        }
        out
    }
}

impl SpaceEdge {
    /// Whether the edge leads to a later column, and so is drawn as an arrow.
    fn is_forward(&self, depths: &[usize]) -> bool {
        depths[self.to] > depths[self.from]
    }

    /// The label, after a note of where the edge leads if no arrow shows that.
    fn caption(&self, depths: &[usize]) -> String {
        let SpaceEdge { from, label, to } = self;
        if self.is_forward(depths) {
            label.clone()
        } else if from == to {
            format!("↺ {label}")
        } else {
            format!("to {to}: {label}")
        }
    }
}
