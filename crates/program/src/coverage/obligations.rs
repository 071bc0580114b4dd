//! Lists what a run should cover under each criterion, with the events that would show it.
//!
//! The events are the lines that the probes' runtimes in `drivers/` write:
//!
//! - `pair DEFINITION USE`, when a use of a field sees the value of a definition;
//! - `coupled FIRST SECOND DEFINITION USE`, when that happens across two calls on a variable, and
//!   the same line with the object's class at its end;
//! - `reached SITE`, when a throw or a handler runs.

use std::collections::BTreeMap;

use super::probes::ExceptionSite;
use super::{CRITERIA, Coupling, Obligation, ProbePlan, describe};
use crate::extent::SourceLine;
use crate::flow::{AccessId, CouplingSequence, DefUse, Flows};

/// All the obligations, in the order of the criteria and then of their places.
pub fn list(plan: &ProbePlan) -> Vec<Obligation> {
    let mut list = ObligationList { flows: plan.flows, events: BTreeMap::new() };
    list.add_def_use_pairs();
    for sequence in &plan.sequences {
        list.add_coupling(sequence);
    }
    for (number, site) in plan.exception_sites.iter().enumerate() {
        list.add_exception_site(number, site);
    }

    let obligation = |(key, events)| {
        let ObligationKey { places, description, criterion, .. } = key;
        Obligation { criterion, description, places, events }
    };
    list.events.into_iter().map(obligation).collect()
}

/// What a user sees of an obligation. Things that fall on the same lines with the same words are
/// one obligation, since a reader could not tell them apart.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct ObligationKey {
    /// The position of the criterion in [`CRITERIA`].
    rank: Option<usize>,
    places: Vec<SourceLine>,
    description: String,
    criterion: &'static str,
}

struct ObligationList<'f, 'h> {
    flows: &'f Flows<'h>,
    events: BTreeMap<ObligationKey, Vec<String>>,
}

impl<'h> ObligationList<'_, 'h> {
    fn add(
        &mut self,
        criterion: &'static str,
        places: &[SourceLine],
        description: String,
        event: &str,
    ) {
        let rank = CRITERIA.iter().position(|(name, _)| *name == criterion);
        let key = ObligationKey { rank, places: places.to_vec(), description, criterion };
        self.events.entry(key).or_default().push(event.to_owned());
    }

    fn describe_pair(&self, DefUse { definition, used }: DefUse) -> String {
        format!(
            "`{}` from `{}` to `{}`",
            self.flows.slot(used).name,
            self.flows.member_name(definition),
            self.flows.member_name(used)
        )
    }

    fn add_def_use_pairs(&mut self) {
        let flows = self.flows;
        let is_in_subject = |access: AccessId| {
            let access = &flows.accesses[access];
            flows.index.is_subject(access.class.file_position(), access.node.start())
        };

        for class in flows.index.subject_classes() {
            // A class that is only a base is tested through the classes that extend it.
            if class.is_abstract() && !class.concrete_subtypes().is_empty() {
                continue;
            }
            for pair @ DefUse { definition, used } in flows.def_use_pairs(class) {
                if is_in_subject(definition) || is_in_subject(used) {
                    let places = [flows.place(definition), flows.place(used)];
                    let event = format!("pair {definition} {used}");
                    self.add("du-pairs", &places, self.describe_pair(pair), &event);
                }
            }
        }
    }

    fn add_coupling(&mut self, sequence: &CouplingSequence<'h>) {
        let flows = self.flows;
        let Coupling { method, variable, calls: [first, second], .. } = describe(flows, sequence);
        let title =
            format!("`{variable}.{}` then `{variable}.{}` in `{method}`", first.name, second.name);
        let call_places = [first.place, second.place];
        let [first_call, second_call] = sequence.calls;

        for &(class, pair @ DefUse { definition, used }) in &sequence.paths {
            let flow = self.describe_pair(pair);
            let places =
                [call_places.clone(), [flows.place(definition), flows.place(used)]].concat();

            let event = format!("coupled {first_call} {second_call} {definition} {used}");
            self.add("ACS", &call_places, title.clone(), &event);
            self.add("ACDU", &places, format!("{title}: {flow}"), &event);

            let class_event = format!("{event} {}", class.name);
            let class_title = format!("{title}, on a `{}`", class.name);
            self.add("APDU", &places, format!("{class_title}: {flow}"), &class_event);
            self.add("APC", &call_places, class_title, &class_event);
        }
    }

    fn add_exception_site(&mut self, number: usize, &ExceptionSite { file, node }: &ExceptionSite) {
        let index = self.flows.index;
        let (criterion, noun) = if node.is(index.frontend().kinds.throw) {
            ("throws", "a throw")
        } else {
            ("handlers", "a handler")
        };
        let member = index.member_name_at(file, node.start());
        let description =
            if member.is_empty() { noun.to_owned() } else { format!("{noun} in `{member}`") };

        let place = SourceLine { file, line: node.line() };
        self.add(criterion, &[place], description, &format!("reached {number}"));
    }
}
