//! Finds tokens that vanish for good or are never there, and places that fill up although they are used as variables.

use pertinent_spec::{Axiom, ClassId, Head, MethodKind, PlaceId, Role, Spec};
use pertinent_syntax::{Code, Diagnostic};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::guards::gain;
use crate::methods::Partition;

/// The places whose number of tokens an axiom changes.
fn changes(axiom: &Axiom) -> Vec<(PlaceId, isize)> {
    let mut places: Vec<PlaceId> =
        axiom.pre.iter().chain(&axiom.post).map(|arc| arc.place).collect();
    places.sort();
    places.dedup();
    places
        .into_iter()
        .map(|place| (place, gain(axiom, place)))
        .filter(|&(_, gain)| gain != 0)
        .collect()
}

pub(super) fn lost_and_extra_tokens(spec: &Spec, class: ClassId, warnings: &mut Vec<Diagnostic>) {
    let class = &spec.classes[class];
    let axioms = |kinds: &[MethodKind]| -> Vec<&Axiom> {
        let methods = class
            .methods
            .iter()
            .map(|&method| &spec.methods[method])
            .filter(|method| kinds.contains(&method.kind));
        methods.flat_map(|method| &method.axioms).map(|&axiom| &spec.axioms[axiom]).collect()
    };
    let (creations, lasting) =
        (axioms(&[MethodKind::Creation]), axioms(&[MethodKind::Method, MethodKind::Transition]));
    let mut initial: FxHashMap<PlaceId, isize> = FxHashMap::default();
    class.initial.iter().for_each(|arc| *initial.entry(arc.place).or_default() += 1);
    let initial = |place| initial.get(&place).copied().unwrap_or(0);
    let at_first = |place| {
        initial(place) + creations.iter().map(|axiom| gain(axiom, place)).max().unwrap_or(0)
    };

    // Places between which tokens move, as the states of a machine, count as one.
    let mut circuits = Partition::new();
    let (mut filled, mut drained) = (FxHashSet::default(), FxHashSet::default());
    for changes in lasting.iter().map(|axiom| changes(axiom)) {
        for &(place, gain) in &changes {
            if gain > 0 {
                filled.insert(place)
            } else {
                drained.insert(place)
            };
            changes
                .iter()
                .filter(|&&(_, other)| gain < 0 && other > 0)
                .for_each(|&(other, _)| circuits.join(place, other));
        }
    }
    let mut totals = |axiom: &Axiom| {
        let mut totals = FxHashMap::default();
        changes(axiom)
            .into_iter()
            .for_each(|(place, gain)| *totals.entry(circuits.root(place)).or_insert(0) += gain);
        let roots: FxHashMap<PlaceId, PlaceId> =
            axiom.pre.iter().map(|arc| (arc.place, circuits.root(arc.place))).collect();
        (totals, roots)
    };
    let totals: Vec<_> = lasting.iter().map(|axiom| totals(axiom)).collect();
    let refilled: FxHashSet<PlaceId> = totals
        .iter()
        .flat_map(|(totals, _)| totals)
        .filter(|(_, total)| **total > 0)
        .map(|(&root, _)| root)
        .collect();

    // A place that is only ever asked for one constant is a flag, and taking its token clears it.
    let mut flags = FxHashMap::default();
    for arc in lasting.iter().flat_map(|axiom| &axiom.pre) {
        let constant = Some(&arc.token.head).filter(|head| matches!(head, Head::Constant(_)));
        let known = flags.entry(arc.place).or_insert(constant);
        *known = known.filter(|_| *known == constant);
    }

    for (axiom, (totals, roots)) in lasting.iter().zip(&totals) {
        let method = &spec.methods[axiom.method];
        let is_lost = |place: PlaceId| {
            let is_last_step = (spec.sorts[spec.places[place].sort].role == Some(Role::Unique)
                || flags[&place].is_some())
                && method.parameters.is_empty()
                && !filled.contains(&place);
            let root = roots[&place];
            gain(axiom, place) < 0
                && totals[&root] < 0
                && !refilled.contains(&root)
                && at_first(place) <= 1
                && !is_last_step
        };
        let lost: Vec<_> = axiom.pre.iter().filter(|arc| !arc.read && is_lost(arc.place)).collect();
        let for_good = lost.iter().any(|arc| !filled.contains(&arc.place));
        for arc in lost.into_iter().filter(|arc| !for_good || !filled.contains(&arc.place)) {
            let (place, token) = (&spec.places[arc.place].name, spec.sources.excerpt(arc.span));
            warnings.push(
                Diagnostic::new(
                    Code::LostToken,
                    arc.span,
                    format!("`{}` takes the token of `{place}`, and it is never put back", method.name),
                )
                .label(format!("after this, every call that needs `{place}` is expected to be refused"))
                .help(format!("to read it and leave it, write `?{token}`; or put a token on `{place}` after `->`")),
            );
        }
    }

    for axiom in &lasting {
        let is_surplus = |&(at, arc): &(usize, &pertinent_spec::Arc)| {
            let before =
                axiom.pre[..at].iter().filter(|other| other.place == arc.place).count() as isize;
            before > 0 && !filled.contains(&arc.place) && before == at_first(arc.place)
        };
        if let Some((_, arc)) = axiom.pre.iter().enumerate().find(is_surplus) {
            let message =
                format!("this axiom of `{}` can never fire", spec.methods[axiom.method].name);
            warnings.push(
                Diagnostic::new(Code::NeverFires, arc.span, message)
                    .label(format!(
                        "`{}` never holds this many tokens",
                        spec.places[arc.place].name
                    ))
                    .help("each mention of a place needs a token of its own; name the token once"),
            );
        }
    }

    let rewritten: FxHashSet<PlaceId> =
        lasting.iter().flat_map(|axiom| &axiom.pre).map(|arc| arc.place).collect();
    let extra = |arc: &pertinent_spec::Arc, help: String| {
        let place = &spec.places[arc.place].name;
        Diagnostic::new(
            Code::ExtraToken,
            arc.span,
            format!("this puts a second token on `{place}`, and the first stays"),
        )
        .label("a later call may use either of them")
        .help(help)
    };
    let is_variable = |place| rewritten.contains(&place) && !drained.contains(&place);
    for (axiom, creates) in lasting
        .iter()
        .map(|axiom| (axiom, false))
        .chain(creations.iter().map(|axiom| (axiom, true)))
    {
        for arc in
            axiom.post.iter().filter(|arc| gain(axiom, arc.place) == 1 && is_variable(arc.place))
        {
            let place = &spec.places[arc.place].name;
            if creates && initial(arc.place) == 1 {
                warnings.push(extra(
                    arc,
                    format!(
                        "delete the token of `{place}` under `Initial`, or take it before `->`"
                    ),
                ));
            } else if !creates && at_first(arc.place) == 1 {
                warnings.push(extra(
                    arc,
                    format!("to replace the token, take it before `->`, as in `{place} old`, with no `?`"),
                ));
            }
        }
    }
    let (own, inherited): (Vec<_>, Vec<_>) = class
        .initial
        .iter()
        .partition(|arc| arc.span.file == class.span.file && class.span.start < arc.span.start);
    let inherited: FxHashSet<PlaceId> = inherited.into_iter().map(|arc| arc.place).collect();
    for arc in own {
        if is_variable(arc.place) && inherited.contains(&arc.place) {
            warnings.push(extra(
                arc,
                format!(
                    "to replace the inherited token, write `Redefine {};`",
                    spec.places[arc.place].name
                ),
            ));
        }
    }
}
