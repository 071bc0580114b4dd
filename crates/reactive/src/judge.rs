//! What a right program may do next, given all that was sent to it and heard from it.
//!
//! This is Tretmans's relation ioco, weakened in two ways so that it cannot blame a right program.
//! Pipes take time, so an output may have been written before the program read the inputs that were
//! sent ahead of it. And once the program may have got an input in a state that does not list it,
//! the specification says nothing more. That second weakening is the relation uioco.

use rustc_hash::{FxHashMap, FxHashSet};

use crate::system::{Edge, INITIAL, LabelId, State, System};

/// One way that the program may stand.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Configuration {
    state: State,
    /// How many of the inputs that were sent the program has read.
    inputs_read: usize,
}

pub(crate) struct IocoJudge<'s> {
    system: &'s System,
    /// All inputs so far.
    sent: Vec<LabelId>,
    /// The states that the program may be in if it has read every input.
    current: Vec<State>,
    /// The configurations in which it has inputs yet to read, and could write before it does.
    lagging: Vec<Configuration>,
    /// An input that the program may have got where the specification does not list it.
    pub unspecified: Option<LabelId>,
    /// The offset in the file of a transition that the last input or output may have taken.
    pub last_transition: Option<u32>,
}

impl<'s> IocoJudge<'s> {
    pub fn new(system: &'s System) -> Self {
        let mut judge = IocoJudge {
            system,
            sent: Vec::new(),
            current: Vec::new(),
            lagging: Vec::new(),
            unspecified: None,
            last_transition: None,
        };
        judge.add_with_unseen_moves(vec![Configuration { state: INITIAL, inputs_read: 0 }]);
        judge
    }

    /// Adds some configurations, and all that follow from them by moves that the tester cannot see.
    /// Those moves are internal actions, and the reading of an input that is waiting in the pipe.
    fn add_with_unseen_moves(&mut self, mut reached: Vec<Configuration>) {
        let system = self.system;
        let mut seen = FxHashSet::default();
        reached.retain(|&configuration| seen.insert(configuration));

        let mut reading = Vec::new();
        let mut internal_predecessors = Predecessors::default();
        let mut index = 0;
        while let Some(&from) = reached.get(index) {
            let waiting_input = self.sent.get(from.inputs_read).copied();
            for edge in system.edges(from.state) {
                let mut next = Configuration { state: edge.to, ..from };
                if system.is_internal(edge.label) {
                    if waiting_input.is_some() {
                        internal_predecessors.entry(next).or_default().push(from);
                    }
                } else if waiting_input == Some(edge.label) {
                    reading.push(from);
                    self.last_transition = Some(edge.offset);
                    next.inputs_read += 1;
                } else {
                    continue;
                }
                if seen.insert(next) {
                    reached.push(next);
                }
            }
            index += 1;
        }

        let can_read = with_predecessors(reading, internal_predecessors);
        for configuration in reached {
            self.add(configuration, can_read.contains(&configuration));
        }
    }

    /// Adds a configuration. If an input is waiting there, `can_read` says whether the
    /// specification lets the program take it, perhaps after internal actions.
    fn add(&mut self, configuration: Configuration, can_read: bool) {
        let Some(&waiting_input) = self.sent.get(configuration.inputs_read) else {
            self.current.push(configuration.state);
            return;
        };
        if !can_read && self.unspecified.is_none() {
            self.unspecified = Some(waiting_input);
        }
        let edges = self.system.edges(configuration.state);
        if edges.iter().any(|edge| self.system.is_output(edge.label)) {
            self.lagging.push(configuration);
        }
    }

    /// The configurations in which the program has read every input.
    fn up_to_date(&self) -> impl Iterator<Item = Configuration> {
        let inputs_read = self.sent.len();
        self.current.iter().map(move |&state| Configuration { state, inputs_read })
    }

    /// Takes in an input that the tester has sent.
    pub fn send(&mut self, input: LabelId) {
        let before = self.up_to_date().collect();
        self.current.clear();
        self.sent.push(input);
        self.add_with_unseen_moves(before);
    }

    /// Takes in an output or silence, and says whether it is allowed. If not, nothing changes.
    pub fn hear(&mut self, label: LabelId) -> bool {
        let system = self.system;
        let mut after = Vec::new();
        let mut first_transition = None;
        for from in self.up_to_date().chain(self.lagging.iter().copied()) {
            let has_read_all = from.inputs_read == self.sent.len();
            if label == system.silence() && has_read_all && system.is_quiet(from.state) {
                after.push(from);
            }
            for edge in system.edges(from.state).iter().filter(|edge| edge.label == label) {
                first_transition.get_or_insert(edge.offset);
                after.push(Configuration { state: edge.to, ..from });
            }
        }
        if after.is_empty() {
            return false;
        }

        self.current.clear();
        self.lagging.clear();
        // Silence takes no transition, so the last one stands.
        self.last_transition = first_transition.or(self.last_transition);
        self.add_with_unseen_moves(after);
        true
    }

    /// Where the program may be, if it has read every input.
    pub fn states(&self) -> &[State] {
        &self.current
    }

    fn edges(&self) -> impl Iterator<Item = &'s Edge> {
        self.current.iter().flat_map(|&state| self.system.edges(state))
    }

    /// The transitions whose outputs are expected.
    pub fn outputs(&self) -> impl Iterator<Item = &'s Edge> {
        self.edges().filter(|edge| self.system.is_output(edge.label))
    }

    /// Each expected output once, with the offset of its first transition.
    pub fn expected_outputs(&self) -> Vec<(LabelId, u32)> {
        let mut outputs: Vec<_> = self.outputs().map(|edge| (edge.label, edge.offset)).collect();
        outputs.sort_unstable();
        outputs.dedup_by_key(|(label, _)| *label);
        outputs
    }

    /// Could a right program write something now?
    pub fn may_write(&self) -> bool {
        !self.lagging.is_empty() || self.outputs().next().is_some()
    }

    pub fn may_be_silent(&self) -> bool {
        self.current.iter().any(|&state| self.system.is_quiet(state))
    }

    /// Could a right program have ended, in a state that nothing follows?
    pub fn may_have_stopped(&self) -> bool {
        self.current.iter().any(|&state| self.system.edges(state).is_empty())
    }

    /// Does the specification list any input here?
    pub fn may_read(&self) -> bool {
        self.edges().any(|edge| self.system.is_input(edge.label))
    }

    /// Does the specification list this input here?
    pub fn accepts(&self, input: LabelId) -> bool {
        self.edges().any(|edge| edge.label == input)
    }

    /// Does some state wait in silence for this input?
    pub fn awaits(&self, input: LabelId) -> bool {
        let mut quiet = self.current.iter().filter(|&&state| self.system.is_quiet(state));
        quiet.any(|&state| self.system.edges(state).iter().any(|edge| edge.label == input))
    }
}

/// For each configuration, those that lead to it by one internal action.
type Predecessors = FxHashMap<Configuration, Vec<Configuration>>;

/// Some configurations, and all that lead to them by internal actions.
fn with_predecessors(
    mut pending: Vec<Configuration>,
    mut predecessors: Predecessors,
) -> FxHashSet<Configuration> {
    let mut found = FxHashSet::default();
    while let Some(configuration) = pending.pop() {
        if found.insert(configuration) {
            pending.extend(predecessors.remove(&configuration).unwrap_or_default());
        }
    }
    found
}
