//! Finds *preambles*: calls that put objects in a wanted state before the events of a test.
//!
//! A *form* is a formula whose events are fixed and whose arguments are still open. It may call
//! objects that it does not create. Each of its subdomains then needs a preamble that builds those
//! objects, and gets the shortest that a bounded search finds. [`reach`] searches in the same way
//! for the formula of a `reach` constraint.

mod reach;

use std::collections::BTreeMap;
use std::sync::Arc;

use pertinent_analysis::search::{
    Move, NamedObjects, Priority, SearchNode, StateSearch, to_symbolic,
};
use pertinent_analysis::{is_observer, statics_behind, types_within};
use pertinent_semantics::symbolic::{ExplorationBounds, Store, Sym, explore};
use pertinent_semantics::{Call, State, Stop};
use pertinent_spec::{ClassId, MethodId, MethodKind, ObjectId, PlaceId, Variable};

use super::FormContext;
use super::decompose::{Decomposition, SubdomainLabel, World, identity};
use super::form::{Form, fresh_variable};

/// The preambles that are tried for one form, if it is known which subdomains there can be. The
/// search then stops as soon as it has them all, so it can afford many.
const PREAMBLES_WITH_KNOWN_SUBDOMAINS: usize = 150;

/// The preambles that are tried otherwise. Every form then pays for all of them.
const PREAMBLES_WITH_UNKNOWN_SUBDOMAINS: usize = 40;

/// The work of the search for one form's preambles. A constraint may have thousands of forms.
const WORK: u64 = 200_000;

/// The subdomains of a form, each with the shortest preamble that was found for it.
#[derive(Default)]
pub(super) struct PreparedSubdomains {
    pub subdomains: BTreeMap<SubdomainLabel, (Vec<Call<Sym>>, Vec<World>)>,
    /// The subdomains that objects in some state would have, and that no preamble was found for.
    pub unreached: Vec<SubdomainLabel>,
    /// The form may have subdomains that are in neither list.
    pub is_partial: bool,
    /// Where the specification gave no answer.
    pub stops: Vec<Stop>,
}

impl PreparedSubdomains {
    /// Adds the subdomains that the form has after one preamble, unless they have a preamble.
    fn add(&mut self, preamble: &[&Call<Sym>], decomposition: Decomposition) {
        self.is_partial |= decomposition.cut;
        self.stops.extend(decomposition.stops);
        for (label, worlds) in decomposition.subdomains {
            self.subdomains
                .entry(label)
                .or_insert_with(|| (preamble.iter().copied().cloned().collect(), worlds));
        }
    }

    fn has_all(&self, labels: &[SubdomainLabel]) -> bool {
        labels.iter().all(|label| self.subdomains.contains_key(label))
    }
}

/// An object that a preamble may create: the index of its variable, and its class.
pub(super) type ObjectVariable = (usize, ClassId);

/// A world in which a form with so many variables starts, none of them bound yet.
fn start_world(variables: usize, state: State<Sym>, mut store: Store) -> World {
    store.facts = Some(Vec::new());
    World { store, bindings: vec![None; variables], start: Arc::new(state), states: Vec::new() }
}

impl FormContext<'_> {
    /// Decomposes a form into subdomains, with preambles that build `objects`. It adds to the form
    /// a variable for each further object that the preambles may need.
    pub(super) fn decompose_with_preambles(
        &self,
        form: &mut Form,
        objects: &[ObjectVariable],
    ) -> PreparedSubdomains {
        let mut prepared = PreparedSubdomains::default();
        if objects.is_empty() {
            prepared.add(&[], self.decompose(form, self.worlds_at_start(form.variables.len())));
            return prepared;
        }

        let with_suppliers = self.with_suppliers(objects, &mut form.variables);
        let needed = &with_suppliers[..objects.len()];
        let possible = self.subdomains_in_any_state(form, needed);
        let preambles = match possible {
            Some(_) => PREAMBLES_WITH_KNOWN_SUBDOMAINS,
            None => PREAMBLES_WITH_UNKNOWN_SUBDOMAINS,
        };

        let starts = self.start.iter().map(|state| (to_symbolic(state), Store::default()));
        let mut search = StateSearch::starting_at(self.model, starts, &[], WORK);
        for _ in 0..preambles {
            if possible.as_ref().is_some_and(|labels| prepared.has_all(labels)) {
                break;
            }
            let Some(node) = search.next_node() else { break };
            if needed.iter().all(|&(object, _)| node.state.knows(object)) {
                let world =
                    start_world(form.variables.len(), node.state.clone(), node.store.clone());
                prepared.add(&node.path(), self.decompose(form, vec![world]));
            }
            self.expand_preamble(&mut search, &node, &with_suppliers, |_| true);
        }

        prepared.is_partial = possible.is_none();
        prepared.unreached = possible.unwrap_or_default();
        prepared.unreached.retain(|label| !prepared.subdomains.contains_key(label));
        prepared
    }

    /// A world for each state in which a test can start.
    fn worlds_at_start(&self, variables: usize) -> Vec<World> {
        let states = self.start.iter().map(to_symbolic);
        states.map(|state| start_world(variables, state, Store::default())).collect()
    }

    /// Some objects, and after them one *supplier* of each type that their methods take, or that
    /// the suppliers' methods take. It adds a variable for each supplier.
    fn with_suppliers(
        &self,
        objects: &[ObjectVariable],
        variables: &mut Vec<Variable>,
    ) -> NamedObjects {
        let spec = self.model.spec;
        let mut suppliers: Vec<ObjectVariable> = Vec::new();
        let mut pending: Vec<ClassId> = objects.iter().map(|&(_, class)| class).collect();
        while let Some(client) = pending.pop() {
            let methods = spec.callable(client).map(|method| &spec.methods[method]);
            let parameters: Vec<_> =
                methods.flat_map(|method| &method.parameters).copied().collect();
            for sort in types_within(spec, &parameters) {
                let Some(&class) = self.offer.classes_for(spec, sort).first() else { continue };
                let is_supplied = suppliers.iter().any(|&(_, supplier)| supplier == class);
                if !is_supplied && !spec.classes[class].singleton {
                    fresh_variable(spec, variables, spec.classes[class].sort);
                    suppliers.push((variables.len() - 1, class));
                    pending.push(class);
                }
            }
        }

        let all = objects.iter().chain(&suppliers);
        all.map(|&(variable, class)| (identity(spec, variable), class)).collect()
    }

    /// Queues what can follow a node: the creation of an object that it lacks, or a change to one
    /// that it has.
    fn expand_preamble(
        &self,
        search: &mut StateSearch,
        node: &Arc<SearchNode>,
        objects: &[(ObjectId, ClassId)],
        is_allowed: impl Fn(MethodId) -> bool,
    ) {
        let spec = self.model.spec;
        for &(object, class) in objects {
            let kind =
                if node.state.knows(object) { MethodKind::Method } else { MethodKind::Creation };
            for method in spec.callable(class) {
                if spec.methods[method].kind == kind
                    && !is_observer(spec, method)
                    && is_allowed(method)
                {
                    search.expand(node, Move { object, method }, Priority::Normal);
                }
            }
        }
    }

    /// The subdomains that a form has when some objects may hold any tokens. No preamble can reach
    /// another. `None` if such objects cannot stand for all, or if there were too many cases.
    fn subdomains_in_any_state(
        &self,
        form: &Form,
        objects: &[(ObjectId, ClassId)],
    ) -> Option<Vec<SubdomainLabel>> {
        let [start] = &self.start[..] else { return None };
        if !objects.iter().all(|&(_, class)| self.is_self_contained(class)) {
            return None;
        }

        let states =
            explore(self.model, &Store::default(), ExplorationBounds::default(), |engine| {
                let mut state = to_symbolic(start);
                for &(object, class) in objects {
                    engine.add_any_object(&mut state, object, class, &self.least)?;
                }
                Ok(state)
            });
        let paths = states.leaves.into_iter();
        let worlds = paths.map(|path| start_world(form.variables.len(), path.value, path.store));
        let decomposition = self.decompose(form, worlds.collect());
        if !states.complete || decomposition.cut {
            return None;
        }
        Some(decomposition.subdomains.into_keys().collect())
    }

    /// Is the whole state of a class's object a fixed number of tokens on each of its places, with
    /// no other object and no transition that has a part in it?
    fn is_self_contained(&self, class: ClassId) -> bool {
        let spec = self.model.spec;
        let places = &spec.classes[class].places;
        let sorts: Vec<_> = places.iter().map(|&place| spec.places[place].sort).collect();
        places.iter().all(|&place| self.keeps_token_count(class, place))
            && types_within(spec, &sorts).is_empty()
            && self.model.transitions(class).is_empty()
            && statics_behind(spec, spec.callable(class)).is_empty()
    }

    /// Does every creation leave a place with its least number of tokens, and does every other
    /// axiom put back as many as it takes?
    fn keeps_token_count(&self, class: ClassId, place: PlaceId) -> bool {
        let spec = self.model.spec;
        let class = &spec.classes[class];
        let initial = class.initial.iter().filter(|arc| arc.place == place).count();
        let moved = |arcs: &[pertinent_spec::Arc]| {
            arcs.iter().filter(|arc| arc.place == place && !arc.read).count()
        };

        let axioms = class.methods.iter().flat_map(|&method| &spec.methods[method].axioms);
        axioms.map(|&axiom| &spec.axioms[axiom]).all(|axiom| {
            if spec.methods[axiom.method].kind == MethodKind::Creation {
                initial + moved(&axiom.post) == self.least[place.0 as usize] + moved(&axiom.pre)
            } else {
                moved(&axiom.post) == moved(&axiom.pre)
            }
        })
    }
}
