//! Decides from their axioms whether a child's methods have the semantics of the parent's.
//!
//! A method with the same axioms still changes if it calls one that is redefined, or if it puts a
//! token that can set off a changed transition. `old` is of the parent, and `new` of the child.

use pertinent_spec::{Arc, Axiom, MethodId, MethodKind, PlaceId, Spec};

use super::Change;
use super::correspondence::Correspondence;
use crate::methods::transitions_of;
use crate::reached_methods;

pub(super) const OTHER_CONTRACT: &str = "has other assumptions or refusals";

pub(super) struct Redefinitions<'a> {
    spec: &'a Spec,
    correspondence: &'a Correspondence<'a>,
    /// The child's methods and transitions that have no counterpart in the parent, or have other
    /// axioms, assumptions or refusals than it.
    redefined: Vec<MethodId>,
    /// The child's places from which a token can come to a changed transition, each with that
    /// transition.
    triggers: Vec<(PlaceId, MethodId)>,
}

impl<'a> Redefinitions<'a> {
    pub(super) fn of(spec: &'a Spec, correspondence: &'a Correspondence) -> Self {
        let is_kept = |&(old, new): &(MethodId, MethodId)| {
            correspondence.same_axioms(&spec.methods[old].axioms, &spec.methods[new].axioms)
                && correspondence.same_contract(old, new)
        };
        let (kept_of_parent, kept_of_child): (Vec<_>, Vec<_>) =
            correspondence.methods.iter().copied().filter(is_kept).unzip();

        let mut redefined = spec.classes[correspondence.child].methods.clone();
        redefined.retain(|method| {
            spec.methods[*method].kind != MethodKind::Creation && !kept_of_child.contains(method)
        });

        let mut redefinitions =
            Redefinitions { spec, correspondence, redefined, triggers: Vec::new() };
        redefinitions.add_direct_triggers(&kept_of_parent);
        redefinitions.add_indirect_triggers();
        redefinitions
    }

    /// Adds the places that are read by a transition which the child changes, adds or drops.
    fn add_direct_triggers(&mut self, kept_of_parent: &[MethodId]) {
        let spec = self.spec;
        for transition in transitions_of(spec, self.correspondence.child) {
            if self.redefined_behind(transition).is_some() {
                let places = places_read_by(spec, transition);
                self.triggers.extend(places.map(|place| (place, transition)));
            }
        }

        for transition in transitions_of(spec, self.correspondence.parent) {
            if kept_of_parent.contains(&transition) {
                continue;
            }
            for &(old_place, new_place) in &self.correspondence.places {
                if places_read_by(spec, transition).any(|place| place == old_place) {
                    self.triggers.push((new_place, transition));
                }
            }
        }
    }

    /// Adds the places that are read by a transition which can set off a changed one, and so on.
    fn add_indirect_triggers(&mut self) {
        let spec = self.spec;
        let mut remaining: Vec<MethodId> =
            transitions_of(spec, self.correspondence.child).collect();
        loop {
            let next = remaining.iter().enumerate().find_map(|(index, &transition)| {
                self.changed_transition_after(transition).map(|changed| (index, changed))
            });
            let Some((index, changed)) = next else { return };
            let places = places_read_by(spec, remaining.swap_remove(index));
            self.triggers.extend(places.map(|place| (place, changed)));
        }
    }

    /// A redefined method among this one and all that it calls.
    fn redefined_behind(&self, method: MethodId) -> Option<MethodId> {
        let mut reached = reached_methods(self.spec, [method]).into_iter();
        reached.find(|callee| self.redefined.contains(callee))
    }

    /// A changed transition that a method of the child can set off.
    fn changed_transition_after(&self, method: MethodId) -> Option<MethodId> {
        for axiom in axioms_behind(self.spec, method) {
            for put in axiom.post.iter().filter(|put| !is_put_back(axiom, put)) {
                let trigger = self.triggers.iter().find(|&&(place, _)| place == put.place);
                if let Some(&(_, transition)) = trigger {
                    return Some(transition);
                }
            }
        }
        None
    }

    /// The change in the semantics of a method that both classes have.
    pub(super) fn change(&self, old: MethodId, new: MethodId) -> Change {
        let methods = &self.spec.methods;
        let same_axioms =
            self.correspondence.same_axioms(&methods[old].axioms, &methods[new].axioms);
        let reason = if !same_axioms {
            "has other axioms".to_owned()
        } else if self.redefined.contains(&new) {
            OTHER_CONTRACT.to_owned()
        } else if let Some(callee) = self.redefined_behind(new) {
            format!("synchronises with `{}`, which is redefined", methods[callee].name)
        } else if let Some(transition) = self.changed_transition_after(new) {
            format!("sets off the transition `{}`, which has changed", methods[transition].name)
        } else {
            return Change::Kept;
        };
        Change::Modified(reason)
    }
}

/// The places whose tokens a method reads or takes, itself or through the methods that it calls.
pub(super) fn places_read_by(spec: &Spec, method: MethodId) -> impl Iterator<Item = PlaceId> {
    axioms_behind(spec, method).flat_map(|axiom| &axiom.pre).map(|arc| arc.place)
}

fn axioms_behind(spec: &Spec, method: MethodId) -> impl Iterator<Item = &Axiom> {
    let reached = reached_methods(spec, [method]).into_iter();
    reached.flat_map(|callee| &spec.methods[callee].axioms).map(|&axiom| &spec.axioms[axiom])
}

fn is_put_back(axiom: &Axiom, put: &Arc) -> bool {
    axiom.pre.iter().any(|taken| taken.place == put.place && taken.token.same(&put.token))
}
