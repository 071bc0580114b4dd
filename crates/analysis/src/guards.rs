//! The guards of an axiom: the conditions, tokens and calls that can stop it from firing.

use pertinent_semantics::Model;
use pertinent_semantics::symbolic::{Bounds, Store, explore};
use pertinent_spec::schedule::{Argument, Pattern, RuleStep};
use pertinent_spec::{Axiom, AxiomId, MethodId, MethodKind, PlaceId, Spec, deep};
use pertinent_syntax::Span;

/// How many more tokens an axiom leaves on a place than it found there.
pub(crate) fn gain(axiom: &Axiom, place: PlaceId) -> isize {
    let put = axiom.post.iter().filter(|arc| arc.place == place).count();
    put as isize - axiom.pre.iter().filter(|arc| arc.place == place && !arc.read).count() as isize
}

/// For each place of the specification, a number of tokens that it always holds between calls.
pub fn least_tokens(spec: &Spec) -> Vec<usize> {
    let mut least = vec![0isize; spec.places.count()];
    let mut shrinks = vec![false; least.len()];
    for (id, class) in spec.classes.ids().zip(spec.classes.iter()) {
        let axioms = |kinds: &'static [MethodKind]| {
            let methods = class
                .methods
                .iter()
                .map(|&method| &spec.methods[method])
                .filter(|method| kinds.contains(&method.kind));
            methods.flat_map(|method| &method.axioms).map(|&axiom| &spec.axioms[axiom])
        };
        class.initial.iter().for_each(|arc| least[arc.place.0 as usize] += 1);
        if spec.objects.iter().all(|object| object.class != id) {
            for &place in &class.places {
                least[place.0 as usize] += axioms(&[MethodKind::Creation])
                    .map(|axiom| gain(axiom, place))
                    .min()
                    .unwrap_or(0);
            }
        }
        for axiom in axioms(&[MethodKind::Method, MethodKind::Transition]) {
            axiom
                .pre
                .iter()
                .for_each(|arc| shrinks[arc.place.0 as usize] |= gain(axiom, arc.place) < 0);
        }
    }
    least
        .into_iter()
        .zip(shrinks)
        .map(|(least, shrinks)| if shrinks { 0 } else { least.max(0) as usize })
        .collect()
}

/// A number of tokens that a place never exceeds, if no axiom adds to it once its object is created.
pub(crate) fn most_tokens(spec: &Spec, place: PlaceId) -> Option<usize> {
    let class = &spec.classes[spec.places[place].class];
    let mut created = 0;
    for method in class.methods.iter().map(|&method| &spec.methods[method]) {
        let greatest_gain =
            method.axioms.iter().map(|&axiom| gain(&spec.axioms[axiom], place)).max().unwrap_or(0);
        if method.kind == MethodKind::Creation {
            created = created.max(greatest_gain);
        } else if greatest_gain > 0 {
            return None;
        }
    }
    Some(class.initial.iter().filter(|arc| arc.place == place).count() + created as usize)
}

fn can_fail(spec: &Spec, pattern: &Pattern) -> bool {
    match pattern {
        Pattern::Bind(_) => false,
        Pattern::Construct(generator, parts) => {
            spec.generators(spec.functions[*generator].result).nth(1).is_some()
                || parts.iter().any(|part| can_fail(spec, part))
        }
        Pattern::Offset { least, inner, .. } => least.is_some() || can_fail(spec, inner),
        Pattern::Equal(..) | Pattern::Within(..) => true,
    }
}

/// The guards of an axiom that may fail when the arguments in `given` are known. Each comes with whether it
/// can fail for want of a token or of a callee's firing, which no look at values alone rules out.
pub fn guards(model: &Model, least: &[usize], axiom: AxiomId, given: u64) -> Vec<(Span, bool)> {
    guards_within(model, least, axiom, given, &mut Vec::new())
}

fn guards_within(
    model: &Model,
    least: &[usize],
    axiom: AxiomId,
    given: u64,
    open: &mut Vec<MethodId>,
) -> Vec<(Span, bool)> {
    let spec = model.spec;
    let mut found = Vec::new();
    for rule in model.rules(axiom, given) {
        let mut taken = Vec::new();
        for step in &rule.steps {
            found.extend(match step {
                RuleStep::Test { guard, .. } => Some((*guard, false)),
                RuleStep::Match { pattern, guard, .. } => can_fail(spec, pattern).then_some((*guard, false)),
                RuleStep::Take { place, pattern, guard, .. } => {
                    taken.push(*place);
                    let may_lack = taken.iter().filter(|other| *other == place).count() > least[place.0 as usize];
                    (may_lack || can_fail(spec, pattern)).then_some((*guard, may_lack))
                }
                RuleStep::Call(call) => {
                    let inputs = call
                        .arguments
                        .iter()
                        .enumerate()
                        .filter(|(_, argument)| matches!(argument, Argument::Input(_)));
                    let picky = call
                        .arguments
                        .iter()
                        .any(|argument| matches!(argument, Argument::Output(pattern) if can_fail(spec, pattern)));
                    (picky || refuses_within(model, least, call.method, inputs.map(|(at, _)| 1 << at).sum(), open))
                        .then_some((call.guard, true))
                }
                _ => None,
            });
        }
    }
    found.sort();
    found.dedup_by_key(|(guard, _)| *guard);
    found
}

/// Might the specification allow no result for some call of a method with the arguments in `given`?
pub fn can_refuse(model: &Model, least: &[usize], method: MethodId, given: u64) -> bool {
    if let pertinent_spec::MethodMeaning::Operation(function) = model.spec.methods[method].meaning {
        return model.spec.functions[function].partial;
    }
    refuses_within(model, least, method, given, &mut Vec::new())
}

fn refuses_within(
    model: &Model,
    least: &[usize],
    method: MethodId,
    given: u64,
    open: &mut Vec<MethodId>,
) -> bool {
    if open.contains(&method) {
        return false;
    }
    open.push(method);
    let all: Vec<_> = model.spec.methods[method]
        .axioms
        .iter()
        .map(|&axiom| deep(|| guards_within(model, least, axiom, given, open)))
        .collect();
    open.pop();
    if all.iter().any(Vec::is_empty) {
        return false;
    }
    all.len() < 2
        || all.iter().flatten().any(|&(_, by_state)| by_state)
        || !cases_are_exhaustive(model, least, method, given)
}

/// Does one of a method's axioms apply whatever its inputs and tokens are?
fn cases_are_exhaustive(model: &Model, least: &[usize], method: MethodId, given: u64) -> bool {
    let tried = explore(model, &Store::default(), Bounds::default(), |engine| {
        engine.fires_with_any_tokens(method, given, least)
    });
    tried.complete && tried.stops.is_empty() && tried.leaves.iter().all(|leaf| leaf.value)
}
