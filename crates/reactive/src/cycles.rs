//! The states on cycles of internal actions, by Tarjan's algorithm with its stack on the heap.

use crate::system::{State, System};

const UNSEEN: u32 = 0;
const DONE: u32 = u32::MAX;

pub(crate) fn on_internal_cycles(system: &System) -> Vec<State> {
    // For a state on the stack, the least height of the stack that it is known to reach.
    let mut low = vec![UNSEEN; system.states.len()];
    let (mut cyclic, mut stack, mut calls) = (Vec::new(), Vec::new(), Vec::new());
    for root in 0..system.states.len() as State {
        let mut entered = (low[root as usize] == UNSEEN).then_some(root);
        loop {
            if let Some(state) = entered.take() {
                stack.push(state);
                low[state as usize] = stack.len() as u32;
                calls.push((state, stack.len() as u32, system.internal_edges(state)));
            }
            let Some((state, height, edges)) = calls.last_mut() else { break };
            let (state, height) = (*state, *height);
            if let Some(edge) = edges.next() {
                cyclic.extend((edge.to == state).then_some(state));
                match low[edge.to as usize] {
                    UNSEEN => entered = Some(edge.to),
                    reached => low[state as usize] = low[state as usize].min(reached),
                }
                continue;
            }
            calls.pop();
            if low[state as usize] == height {
                let component = &stack[height as usize - 1..];
                component.iter().for_each(|&member| low[member as usize] = DONE);
                cyclic.extend(component.iter().filter(|_| component.len() > 1));
                stack.truncate(height as usize - 1);
            } else if let Some(&(caller, ..)) = calls.last() {
                low[caller as usize] = low[caller as usize].min(low[state as usize]);
            }
        }
    }
    cyclic
}
