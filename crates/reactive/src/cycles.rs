//! Finds the states that lie on cycles of internal actions. A program may go round such a cycle for
//! ever, and so be silent.
//!
//! This is Tarjan's algorithm for strongly connected components. Its recursion is kept in a vector,
//! since a path may be a million states long. A state is identified within the search by its
//! *height*, which is its position on the stack of unfinished states, counted from 1.

use crate::system::{Edge, State, System};

/// The value in [`ComponentSearch::lowest`] for a state that has not been entered.
const UNSEEN: u32 = 0;
/// The value for a state whose component is complete. It is the greatest, so it lowers no other.
const DONE: u32 = u32::MAX;

pub(crate) fn on_internal_cycles(system: &System) -> Vec<State> {
    let mut search = ComponentSearch {
        system,
        lowest: vec![UNSEEN; system.states.len()],
        stack: Vec::new(),
        on_cycles: Vec::new(),
    };
    for root in 0..system.states.len() as State {
        if search.lowest[root as usize] == UNSEEN {
            search.visit_from(root);
        }
    }
    search.on_cycles
}

struct ComponentSearch<'s> {
    system: &'s System,
    /// For a state on the stack, the least height that it is known to reach.
    lowest: Vec<u32>,
    /// The states whose components are not yet complete.
    stack: Vec<State>,
    on_cycles: Vec<State>,
}

/// A state on the current path, with the internal edges that are yet to be followed from it.
struct Visit<Edges> {
    state: State,
    height: u32,
    edges: Edges,
}

impl<'s> ComponentSearch<'s> {
    fn visit_from(&mut self, root: State) {
        let mut path = vec![self.enter(root)];
        while let Some(visit) = path.last_mut() {
            let state = visit.state;
            if let Some(edge) = visit.edges.next() {
                if edge.to == state {
                    self.on_cycles.push(state);
                }
                match self.lowest[edge.to as usize] {
                    UNSEEN => path.push(self.enter(edge.to)),
                    reached => self.lower(state, reached),
                }
                continue;
            }

            let height = visit.height;
            path.pop();
            if self.lowest[state as usize] == height {
                self.complete_component(height);
            } else if let Some(parent) = path.last() {
                self.lower(parent.state, self.lowest[state as usize]);
            }
        }
    }

    fn enter(&mut self, state: State) -> Visit<impl Iterator<Item = &'s Edge> + use<'s>> {
        self.stack.push(state);
        let height = self.stack.len() as u32;
        self.lowest[state as usize] = height;
        Visit { state, height, edges: self.system.internal_edges(state) }
    }

    fn lower(&mut self, state: State, height: u32) {
        let lowest = &mut self.lowest[state as usize];
        *lowest = height.min(*lowest);
    }

    /// Takes the states from a height upwards off the stack, as one component.
    fn complete_component(&mut self, height: u32) {
        let component = self.stack.drain(height as usize - 1..);
        let is_cycle = component.len() > 1;
        for member in component {
            self.lowest[member as usize] = DONE;
            if is_cycle {
                self.on_cycles.push(member);
            }
        }
    }
}
