//! Finds tokens that vanish for good or are never there, and places that fill up although they are
//! used as variables.
//!
//! It only counts tokens, and evaluates nothing. The *gain* of an axiom on a place is how many more
//! tokens it leaves there than it found. Places between which tokens move, as the states of a
//! machine do, form a *circuit* and count as one.

use pertinent_spec::{Arc, Axiom, Class, ClassId, Head, MethodKind, PlaceId, SortRole, Spec};
use pertinent_syntax::{Code, Diagnostic};
use rustc_hash::{FxHashMap, FxHashSet};

use super::firing::never_fires;
use super::is_written_under;
use crate::guards::{axioms_of_kinds, gain};
use crate::partition::Partition;

pub(super) fn lost_and_extra_tokens(spec: &Spec, class: ClassId, warnings: &mut Vec<Diagnostic>) {
    let mut flow = TokenFlow::of(spec, &spec.classes[class]);
    flow.lost_tokens(warnings);
    flow.missing_tokens(warnings);
    flow.extra_tokens(warnings);
}

/// How the axioms of one class move tokens.
struct TokenFlow<'s> {
    spec: &'s Spec,
    class: &'s Class,
    creation_axioms: Vec<&'s Axiom>,
    /// The axioms of the methods and transitions, which fire once an object exists.
    later_axioms: Vec<&'s Axiom>,
    /// How many tokens the `Initial` section puts on each place.
    initial: FxHashMap<PlaceId, isize>,
    /// The places on which some later axiom has a positive gain.
    filled: FxHashSet<PlaceId>,
    /// The places on which some later axiom has a negative gain.
    drained: FxHashSet<PlaceId>,
    circuits: Partition<PlaceId>,
}

impl<'s> TokenFlow<'s> {
    fn of(spec: &'s Spec, class: &'s Class) -> Self {
        let later_kinds = &[MethodKind::Method, MethodKind::Transition];
        let mut flow = TokenFlow {
            spec,
            class,
            creation_axioms: axioms_of_kinds(spec, class, &[MethodKind::Creation]).collect(),
            later_axioms: axioms_of_kinds(spec, class, later_kinds).collect(),
            initial: FxHashMap::default(),
            filled: FxHashSet::default(),
            drained: FxHashSet::default(),
            circuits: Partition::new(),
        };
        for arc in &class.initial {
            *flow.initial.entry(arc.place).or_default() += 1;
        }

        for axiom in &flow.later_axioms {
            let (targets, sources): (Vec<_>, Vec<_>) =
                gains(axiom).into_iter().partition(|&(_, gain)| gain > 0);
            flow.filled.extend(targets.iter().map(|&(place, _)| place));
            for (source, _) in sources {
                flow.drained.insert(source);
                for &(target, _) in &targets {
                    flow.circuits.join(source, target);
                }
            }
        }
        flow
    }

    fn initial_tokens(&self, place: PlaceId) -> isize {
        self.initial.get(&place).copied().unwrap_or(0)
    }

    /// The most tokens that a place has when its object has just been created.
    fn tokens_at_creation(&self, place: PlaceId) -> isize {
        let created = self.creation_axioms.iter().map(|axiom| gain(axiom, place)).max();
        self.initial_tokens(place) + created.unwrap_or(0)
    }

    /// Warns where an axiom takes the one token of a circuit that nothing refills.
    fn lost_tokens(&mut self, warnings: &mut Vec<Diagnostic>) {
        // For each later axiom, its gain on each circuit. A circuit goes by the name of its root.
        let mut circuit_gains = Vec::new();
        let mut refilled_circuits = FxHashSet::default();
        for axiom in &self.later_axioms {
            let mut totals: FxHashMap<PlaceId, isize> = FxHashMap::default();
            for (place, gain) in gains(axiom) {
                *totals.entry(self.circuits.root(place)).or_default() += gain;
            }
            let gaining = totals.iter().filter(|&(_, &total)| total > 0);
            refilled_circuits.extend(gaining.map(|(&circuit, _)| circuit));
            circuit_gains.push(totals);
        }

        let flags = self.flags();
        for (axiom, totals) in self.later_axioms.iter().zip(&circuit_gains) {
            let mut lost: Vec<&Arc> = Vec::new();
            for arc in axiom.pre.iter().filter(|arc| !arc.read) {
                let circuit = self.circuits.root(arc.place);
                if gain(axiom, arc.place) < 0
                    && totals[&circuit] < 0
                    && !refilled_circuits.contains(&circuit)
                    && self.tokens_at_creation(arc.place) <= 1
                    && !self.is_final_step(axiom, arc.place, &flags)
                {
                    lost.push(arc);
                }
            }

            // If some place is never filled again, it is the one to blame.
            if lost.iter().any(|arc| !self.filled.contains(&arc.place)) {
                lost.retain(|arc| !self.filled.contains(&arc.place));
            }
            warnings.extend(lost.into_iter().map(|arc| lost_token(self.spec, axiom, arc)));
        }
    }

    /// The places that are only ever asked for one constant. Taking that token clears the flag.
    fn flags(&self) -> FxHashSet<PlaceId> {
        let mut first_asked: FxHashMap<PlaceId, &Head> = FxHashMap::default();
        let mut ruled_out = FxHashSet::default();
        for arc in self.later_axioms.iter().flat_map(|axiom| &axiom.pre) {
            let asked = &arc.token.head;
            let first = *first_asked.entry(arc.place).or_insert(asked);
            if !matches!(asked, Head::Constant(_)) || asked != first {
                ruled_out.insert(arc.place);
            }
        }
        first_asked.into_keys().filter(|place| !ruled_out.contains(place)).collect()
    }

    /// Does an axiom look meant to empty a place for good, as a method `close` does with a flag?
    fn is_final_step(&self, axiom: &Axiom, place: PlaceId, flags: &FxHashSet<PlaceId>) -> bool {
        let spec = self.spec;
        let has_one_value = spec.sorts[spec.places[place].sort].role == Some(SortRole::Unique);
        (has_one_value || flags.contains(&place))
            && spec.methods[axiom.method].parameters.is_empty()
            && !self.filled.contains(&place)
    }

    /// Warns where an axiom asks a place for more tokens than it ever holds.
    fn missing_tokens(&self, warnings: &mut Vec<Diagnostic>) {
        for axiom in &self.later_axioms {
            for (index, arc) in axiom.pre.iter().enumerate() {
                let earlier = axiom.pre[..index].iter().filter(|before| before.place == arc.place);
                let already_asked = earlier.count() as isize;
                if already_asked > 0
                    && !self.filled.contains(&arc.place)
                    && already_asked == self.tokens_at_creation(arc.place)
                {
                    let place = &self.spec.places[arc.place].name;
                    let help =
                        "each mention of a place needs a token of its own; name the token once";
                    warnings.push(
                        never_fires(self.spec, axiom, arc.span)
                            .label(format!("`{place}` never holds this many tokens"))
                            .help(help),
                    );
                    break;
                }
            }
        }
    }

    /// Warns where a second token is put on a place that is used as a variable: axioms ask for its
    /// token, and none leaves it with fewer.
    fn extra_tokens(&self, warnings: &mut Vec<Diagnostic>) {
        let spec = self.spec;
        let asked = self.later_axioms.iter().flat_map(|axiom| &axiom.pre).map(|arc| arc.place);
        let variables: FxHashSet<PlaceId> =
            asked.filter(|place| !self.drained.contains(place)).collect();
        let adds_to_variable = |axiom: &Axiom, arc: &Arc| {
            gain(axiom, arc.place) == 1 && variables.contains(&arc.place)
        };

        for axiom in &self.later_axioms {
            for arc in &axiom.post {
                if adds_to_variable(axiom, arc) && self.tokens_at_creation(arc.place) == 1 {
                    warnings.push(extra_token(spec, arc).help(format!(
                        "to replace the token, take it before `->`, as in `{} old`, with no `?`",
                        spec.places[arc.place].name
                    )));
                }
            }
        }

        for axiom in &self.creation_axioms {
            for arc in &axiom.post {
                if adds_to_variable(axiom, arc) && self.initial_tokens(arc.place) == 1 {
                    warnings.push(extra_token(spec, arc).help(format!(
                        "delete the token of `{}` under `Initial`, or take it before `->`",
                        spec.places[arc.place].name
                    )));
                }
            }
        }

        let (written_here, inherited): (Vec<&Arc>, Vec<&Arc>) =
            self.class.initial.iter().partition(|arc| is_written_under(self.class.span, arc.span));
        let inherited: FxHashSet<PlaceId> = inherited.iter().map(|arc| arc.place).collect();
        for arc in written_here {
            if variables.contains(&arc.place) && inherited.contains(&arc.place) {
                warnings.push(extra_token(spec, arc).help(format!(
                    "to replace the inherited token, write `Redefine {};`",
                    spec.places[arc.place].name
                )));
            }
        }
    }
}

/// The places whose number of tokens an axiom changes, each with the axiom's gain there.
fn gains(axiom: &Axiom) -> Vec<(PlaceId, isize)> {
    let mut places: Vec<PlaceId> =
        axiom.pre.iter().chain(&axiom.post).map(|arc| arc.place).collect();
    places.sort();
    places.dedup();
    let gains = places.into_iter().map(|place| (place, gain(axiom, place)));
    gains.filter(|&(_, gain)| gain != 0).collect()
}

fn lost_token(spec: &Spec, axiom: &Axiom, arc: &Arc) -> Diagnostic {
    let method = &spec.methods[axiom.method].name;
    let place = &spec.places[arc.place].name;
    let token = spec.sources.excerpt(arc.span);
    let message = format!("`{method}` takes the token of `{place}`, and it is never put back");
    Diagnostic::new(Code::LostToken, arc.span, message)
        .label(format!("after this, every call that needs `{place}` is expected to be refused"))
        .help(format!(
            "to read it and leave it, write `?{token}`; or put a token on `{place}` after `->`"
        ))
}

fn extra_token(spec: &Spec, arc: &Arc) -> Diagnostic {
    let place = &spec.places[arc.place].name;
    let message = format!("this puts a second token on `{place}`, and the first stays");
    Diagnostic::new(Code::ExtraToken, arc.span, message)
        .label("a later call may use either of them")
}
