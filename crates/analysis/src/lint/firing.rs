//! Finds axioms that can never fire, and pairs that both fire for one call with different outcomes.

use pertinent_semantics::symbolic::{Bounds, Store, explore};
use pertinent_semantics::{Call, Firing, Model, Picker, Run};
use pertinent_spec::{Axiom, AxiomId, ClassId, Head, MethodId, MethodKind, Spec, Term};
use pertinent_syntax::{Code, Diagnostic, Span};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::search::{Node, Search, Tried};
use crate::{Offer, Participants};

/// Work for the search of one class.
const WORK: u64 = 60_000;
/// Tokens for one place beyond which any pattern is taken to match one of them.
const COMPARED: usize = 500;

pub(super) fn idle_axioms(model: &Model, class: ClassId, warnings: &mut Vec<Diagnostic>) {
    let spec = model.spec;
    let methods = || spec.classes[class].methods.iter().map(|&method| &spec.methods[method]);
    let axioms = || methods().flat_map(|method| method.axioms.iter().copied());
    let mut supply: FxHashMap<_, Vec<&Term>> = FxHashMap::default();
    let mut constants = FxHashSet::default();
    for arc in axioms()
        .flat_map(|axiom| new_tokens(&spec.axioms[axiom]))
        .chain(&spec.classes[class].initial)
    {
        supply.entry(arc.place).or_default().push(&arc.token);
        if let Head::Constant(value) = &arc.token.head {
            constants.insert((arc.place, value));
        }
    }
    let mut idle = methods().filter(|method| {
        method.cases().is_empty() && method.meaning == pertinent_spec::MethodMeaning::Axioms
    });
    if let Some(method) = idle.next() {
        let message = format!("`{}` has no axioms, so it is never called", method.name);
        let warning = Diagnostic::new(Code::NoAxioms, method.span, message);
        let others = Vec::from_iter(idle.map(|other| format!("`{}`", other.name))).join(", ");
        warnings.push(warning.help(match others.is_empty() {
            true => "describe it under `Axioms`".to_owned(),
            false => format!("describe it under `Axioms`, and likewise {others}"),
        }));
    }
    for id in axioms() {
        let axiom = &spec.axioms[id];
        let never = |span| {
            Diagnostic::new(
                Code::NeverFires,
                span,
                format!("this axiom of `{}` can never fire", spec.methods[axiom.method].name),
            )
        };
        let supplied = |arc: &&pertinent_spec::Arc| {
            let may_supply = |tokens: &Vec<&Term>| {
                tokens.len() > COMPARED
                    || tokens.iter().any(|token| may_match(spec, token, &arc.token))
            };
            matches!(&arc.token.head, Head::Constant(value) if constants.contains(&(arc.place, value)))
                || supply.get(&arc.place).is_some_and(may_supply)
        };
        if let Some(arc) = axiom.pre.iter().find(|arc| !supplied(arc)) {
            let warning = never(arc.span)
                .label(format!("nothing puts such a token on `{}`", spec.places[arc.place].name));
            let own = &spec.classes[class];
            let has_default_creation =
                methods().any(|method| method.implicit && method.kind == MethodKind::Creation);
            warnings.push(if has_default_creation && own.parents.iter().any(|&parent| creates_tokens(spec, parent)) {
                warning
                    .related(own.span, "in this heir")
                    .help(format!("creation methods are not inherited; give `{}` its own", own.name))
            } else {
                warning.help("put one there under `Initial`, in a creation axiom, or after the `->` of another axiom")
            });
        } else if is_contradictory(model, id) {
            let span = axiom
                .conditions
                .iter()
                .map(|condition| condition.span)
                .reduce(|first, last| first.to(last));
            warnings.push(
                never(span.unwrap_or(axiom.span))
                    .label("no values satisfy this")
                    .help("correct the condition, or delete the axiom"),
            );
        }
    }
}

fn creates_tokens(spec: &Spec, class: ClassId) -> bool {
    let mut methods = spec.classes[class].methods.iter().map(|&method| &spec.methods[method]);
    methods.any(|method| {
        method.kind == MethodKind::Creation
            && method.axioms.iter().any(|&axiom| !spec.axioms[axiom].post.is_empty())
    })
}

/// The tokens that an axiom puts, those that it only puts back aside.
fn new_tokens(axiom: &Axiom) -> impl Iterator<Item = &pertinent_spec::Arc> {
    let is_new = |put: &&pertinent_spec::Arc| {
        let only_taken = || axiom.pre.iter().filter(|taken| taken.place == put.place).count() == 1;
        !axiom.pre.iter().any(|taken| taken.place == put.place && taken.token.same(&put.token))
            || !only_taken()
    };
    axiom.post.iter().filter(is_new)
}

fn may_match(spec: &Spec, token: &Term, pattern: &Term) -> bool {
    let generator = |term: &Term| match &term.head {
        Head::Constant(value) => value.as_construction().map(|(generator, _)| generator),
        _ => term.function().filter(|&function| {
            spec.functions[function].generator && spec.functions[function].primitive.is_none()
        }),
    };
    let is_free = spec.sorts[token.sort].equality == pertinent_spec::Equality::Identity
        && generator(token).is_none_or(|own| spec.functions[own].equations.is_empty());
    match (&token.head, &pattern.head, generator(token), generator(pattern)) {
        _ if !is_free => true,
        (Head::Constant(one), Head::Constant(other), ..) => one == other,
        (.., Some(one), Some(other)) => {
            one == other
                && token
                    .arguments
                    .iter()
                    .zip(&pattern.arguments)
                    .all(|(a, b)| may_match(spec, a, b))
        }
        _ => true,
    }
}

fn is_contradictory(model: &Model, axiom: AxiomId) -> bool {
    if model.spec.axioms[axiom].conditions.is_empty() {
        return false;
    }
    let bounds = Bounds { runs: 32, steps: 5_000, ..Bounds::default() };
    let tried =
        explore(model, &Store::default(), bounds, |engine| engine.try_anywhere(axiom, usize::MAX));
    tried.complete
        && tried.stops.is_empty()
        && tried.leaves.iter().flat_map(|leaf| &leaf.value).all(|attempt| attempt.missed.is_some())
}

pub(super) fn overlaps(
    model: &Model,
    class: ClassId,
    offer: &Offer,
    warnings: &mut Vec<Diagnostic>,
) {
    let spec = model.spec;
    let mut open: FxHashSet<MethodId> =
        spec.callable(class).filter(|&method| spec.methods[method].axioms.len() > 1).collect();
    if open.is_empty() {
        return;
    }
    let participants = Participants::of(spec, class, offer);
    let Ok(mut search) = Search::new(model, &participants.statics, WORK) else { return };
    while let Some(node) = search.next_node().filter(|_| !open.is_empty() && search.turns() < 200) {
        for next in node.moves(spec, &participants) {
            if search.work == 0 {
                return;
            }
            let tried = search.attempt(&node, next, None);
            search.extend(&node, &tried, false);
            let mut leaves = tried.leaves.iter().filter(|_| open.contains(&next.method));
            if let Some(warning) =
                leaves.find_map(|leaf| overlap(model, &node, &leaf.store, &leaf.value).ok()?)
            {
                warnings.push(warning);
                open.remove(&next.method);
            }
        }
    }
}

/// Two firings by different axioms of which neither can be told from the other by its leading arguments alone.
fn rivals<V: Ord>(
    firings: &[Firing<V>],
    is_choice: impl Fn(&Firing<V>, &Firing<V>) -> bool,
) -> Option<(&Firing<V>, &Firing<V>)> {
    let pairs = firings
        .iter()
        .take(64)
        .enumerate()
        .flat_map(|(at, one)| firings[..at].iter().map(move |earlier| (earlier, one)));
    pairs.into_iter().find(|(a, b)| {
        a.fired[0] != b.fired[0]
            && (a.state != b.state || a.arguments != b.arguments)
            && !is_choice(a, b)
    })
}

/// An argument of an axiom, or the constant that a condition sets it to, with whether one does.
fn argument(axiom: &Axiom, at: usize) -> (&Term, bool) {
    let own = &axiom.arguments[at];
    let equations =
        axiom.conditions.iter().filter(|condition| matches!(condition.head, Head::Equal(_)));
    let mut sides = equations.flat_map(|equation| {
        [0, 1].map(|side| (&equation.arguments[side], &equation.arguments[1 - side]))
    });
    let constant =
        sides.find(|(one, other)| one.same(own) && matches!(other.head, Head::Constant(_)));
    constant.map_or((own, false), |(_, constant)| (constant, true))
}

/// Has the axiom no condition but those that spell an argument out?
fn is_unguarded(axiom: &Axiom) -> bool {
    axiom.conditions.len() == (0..axiom.arguments.len()).filter(|&at| argument(axiom, at).1).count()
}

fn overlap(
    model: &Model,
    node: &Node,
    store: &Store,
    (call, outcome): &Tried,
) -> Run<Option<Diagnostic>> {
    let spec = model.spec;
    let is_observer = outcome.firings.len() > 1 && crate::is_observer(spec, call.method);
    // `set-mode (fast)` and `set-mode (slow)` are two calls, not two outcomes of one.
    let is_choice = |a: AxiomId, b: AxiomId| {
        let (a, b) = (&spec.axioms[a], &spec.axioms[b]);
        let last = call.arguments.len().saturating_sub(1);
        // The last argument may be a result, unless the method changes the state and nothing else decides how.
        let is_input =
            |at| at < last || (!is_observer && (last == 0 || (is_unguarded(a) && is_unguarded(b))));
        (0..a.arguments.len())
            .any(|at| is_input(at) && !may_match(spec, argument(a, at).0, argument(b, at).0))
    };
    let mut picker = Picker::new(0, 0);
    picker.cautious = true;
    let candidate = rivals(&outcome.firings, |a, b| is_choice(a.fired[0], b.fired[0]));
    let Some(witness) = candidate.and_then(|_| node.witness(model, store, call, &mut picker))
    else {
        return Ok(None);
    };
    let mut states = model.engine().start()?;
    for call in &witness.path {
        states = states
            .first()
            .map(|state| model.perform(state, call))
            .transpose()?
            .into_iter()
            .flat_map(|outcome| outcome.firings)
            .map(|firing| firing.state)
            .collect();
    }
    let Some(state) = states.first() else { return Ok(None) };
    let firings = model.engine().step(state, &witness.last)?.firings;
    let Some((first, second)) = rivals(&firings, |a, b| is_choice(a.fired[0], b.fired[0])) else {
        return Ok(None);
    };
    let last =
        Call { object: call.object, method: call.method, arguments: first.arguments.clone() };
    let mut namer = pertinent_semantics::Namer::default();
    for call in witness.path.iter().chain([&last]) {
        if call.object == namer.next(spec) {
            namer.name(spec, spec.methods[call.method].class);
        }
    }
    let calls: Vec<String> = witness
        .path
        .iter()
        .chain([&last])
        .map(|call| format!("<{}>", call.show(spec, &namer.names, false)))
        .collect();
    let (heir, inherited) =
        (spec.classes[spec.methods[call.method].class].span, spec.axioms[first.fired[0]].span);
    let own = spec.axioms[second.fired[0]].span;
    let follows_header = |span: Span| span.file == heir.file && heir.start < span.start;
    let help = if follows_header(own) && !follows_header(inherited) {
        format!(
            "an heir's axioms add to those it inherits; to replace them, write `Redefine {};`",
            spec.methods[call.method].name
        )
    } else {
        "a program that does either will pass; if only one is right, make their conditions exclusive".to_owned()
    };
    let message = format!(
        "two axioms of `{}` overlap, so it is nondeterministic",
        spec.methods[call.method].name
    );
    Ok(Some(
        Diagnostic::new(Code::Overlap, spec.axioms[second.fired[0]].span, message)
            .label(format!("both can fire at the end of {}", calls.join(" ")))
            .related(spec.axioms[first.fired[0]].span, "the other axiom")
            .help(help),
    ))
}
