//! What a run should cover in the source, and which of that it did.

mod probes;

use std::collections::{BTreeMap, BTreeSet, HashSet};

use crate::flow::{Flows, Sequence, Target};
use crate::outline::Place;
use crate::tree::{Node, among};
pub use probes::Probed;
pub(crate) use probes::instrument;

/// The name of each criterion, and what it asks for.
pub const CRITERIA: [(&str, &str); 7] = [
    ("du-pairs", "each definition of a field with each use that it reaches"),
    ("ACS", "each coupling sequence"),
    ("APC", "each coupling sequence with each class"),
    ("ACDU", "each last definition with each first use in a coupling sequence"),
    ("APDU", "each of those with each class"),
    ("throws", "each explicit throw"),
    ("handlers", "each exception handler"),
];

pub struct Obligation {
    pub criterion: &'static str,
    pub description: String,
    pub places: Vec<Place>,
    /// Any one of these lines in the record of a run meets it.
    events: Vec<String>,
}

/// Two calls on one variable, of which the second can use what the first defined.
pub struct Coupling {
    pub method: String,
    pub variable: String,
    pub fields: BTreeSet<String>,
    pub calls: [CallSet; 2],
}

/// A call, and its polymorphic call set.
pub struct CallSet {
    pub name: String,
    pub place: Place,
    pub targets: BTreeSet<String>,
}

impl Obligation {
    pub fn is_met(&self, record: &HashSet<&str>) -> bool {
        self.events.iter().any(|event| record.contains(event.as_str()))
    }
}

fn coupling(flows: &Flows, sequence: &Sequence) -> Coupling {
    let (outline, calls) = (flows.outline, sequence.calls.map(|at| &flows.calls[at]));
    Coupling {
        method: outline.qualified(sequence.method),
        variable: if let Target::Variable(name) = calls[0].target {
            name.into()
        } else {
            String::new()
        },
        fields: sequence
            .paths
            .iter()
            .map(|&(_, definition, _)| flows.accesses[definition].slot.name.into())
            .collect(),
        calls: calls.map(|call| CallSet {
            name: call.name.into(),
            place: Place { file: outline.methods[sequence.method].file, line: call.node.line() },
            targets: sequence
                .family
                .iter()
                .flat_map(|&class| flows.callees(class, call))
                .map(|it| outline.qualified(it))
                .collect(),
        }),
    }
}

pub(crate) fn couplings(flows: &Flows) -> Vec<Coupling> {
    flows.sequences().iter().map(|sequence| coupling(flows, sequence)).collect()
}

/// The throws and handlers of the subject, each with its file.
fn exceptions<'a>(flows: &Flows<'_, 'a>) -> Vec<(usize, Node<'a>)> {
    let kinds = "throw_statement raise_statement catch_clause except_clause except_group_clause";
    let units = flows.outline.units.iter().enumerate().filter(|(_, unit)| unit.text.is_subject());
    let all = units
        .flat_map(|(file, unit)| unit.root.descendants().into_iter().map(move |node| (file, node)));
    all.filter(|&(file, node)| among(kinds, node.kind()) && flows.outline.is_wanted(file, node))
        .collect()
}

/// What falls on the same lines with the same words is one obligation, since a reader could not tell them apart.
fn obligations(
    flows: &Flows,
    sequences: &[Sequence],
    exceptions: &[(usize, Node)],
) -> Vec<Obligation> {
    let (outline, mut all) = (flows.outline, BTreeMap::<_, Vec<String>>::new());
    let mut add =
        |criterion: &'static str, places: Vec<Place>, description: String, event: String| {
            let order = CRITERIA.iter().position(|(name, _)| *name == criterion);
            all.entry((order, places, description, criterion)).or_default().push(event);
        };
    let flow = |definition: usize, used: usize| {
        format!(
            "`{}` from `{}` to `{}`",
            flows.accesses[used].slot.name,
            flows.member(definition),
            flows.member(used)
        )
    };
    let is_wanted =
        |access: usize| outline.is_wanted(flows.place(access).file, flows.accesses[access].node);
    // A class that is only a base is tested through what extends it.
    for class in flows
        .subjects()
        .filter(|&class| !outline.classes[class].is_abstract || outline.family(class).is_empty())
    {
        for (definition, used) in flows
            .pairs(class)
            .into_iter()
            .filter(|&(definition, used)| is_wanted(definition) || is_wanted(used))
        {
            add(
                "du-pairs",
                vec![flows.place(definition), flows.place(used)],
                flow(definition, used),
                format!("pair {definition} {used}"),
            );
        }
    }
    for sequence in sequences {
        let Coupling { method, variable, calls: [first, second], .. } = coupling(flows, sequence);
        let (calls, title) = (
            [first.place, second.place],
            format!("`{variable}.{}` then `{variable}.{}` in `{method}`", first.name, second.name),
        );
        for &(class, definition, used) in &sequence.paths {
            let (name, [first, second]) = (&outline.classes[class].name, sequence.calls);
            let event = format!("coupled {first} {second} {definition} {used}");
            let places = [&calls[..], &[flows.place(definition), flows.place(used)]].concat();
            add("ACS", calls.to_vec(), title.clone(), event.clone());
            add(
                "APC",
                calls.to_vec(),
                format!("{title}, on a `{name}`"),
                format!("{event} {name}"),
            );
            add(
                "APDU",
                places.clone(),
                format!("{title}, on a `{name}`: {}", flow(definition, used)),
                format!("{event} {name}"),
            );
            add("ACDU", places, format!("{title}: {}", flow(definition, used)), event);
        }
    }
    for (at, &(file, node)) in exceptions.iter().enumerate() {
        let (criterion, what) = if node.kind().ends_with("statement") {
            ("throws", "a throw")
        } else {
            ("handlers", "a handler")
        };
        let member = Some(outline.member_at(file, node.range().start)).filter(|it| !it.is_empty());
        let description = member.map_or(what.to_owned(), |member| format!("{what} in `{member}`"));
        add(
            criterion,
            vec![Place { file, line: node.line() }],
            description,
            format!("reached {at}"),
        );
    }
    all.into_iter()
        .map(|((_, places, description, criterion), events)| Obligation {
            criterion,
            description,
            places,
            events,
        })
        .collect()
}
