//! Finds methods that have no axioms, and axioms that can never fire: because nothing supplies a
//! token that they need, or because no values satisfy their conditions.

use pertinent_semantics::Model;
use pertinent_semantics::symbolic::{ExplorationBounds, Store, explore};
use pertinent_spec::{
    Arc, Axiom, AxiomId, Class, ClassId, Equality, FunctionId, Head, Method, MethodKind,
    MethodMeaning, PlaceId, Spec, Term, Value,
};
use pertinent_syntax::{Code, Diagnostic, Span};
use rustc_hash::{FxHashMap, FxHashSet};

/// With more tokens than this for one place, any pattern is taken to match one of them. That keeps
/// the check from being quadratic in a generated specification.
const TOKENS_COMPARED: usize = 500;

pub(super) fn idle_axioms(model: &Model, class: ClassId, warnings: &mut Vec<Diagnostic>) {
    let spec = model.spec;
    let class = &spec.classes[class];
    warnings.extend(methods_without_axioms(spec, class));

    let supply = TokenSupply::of(spec, class);
    for &id in methods_of(spec, class).flat_map(|method| &method.axioms) {
        let axiom = &spec.axioms[id];
        if let Some(arc) = axiom.pre.iter().find(|arc| !supply.may_satisfy(spec, arc)) {
            warnings.push(unsupplied_token(spec, class, axiom, arc));
        } else if is_contradictory(model, id) {
            let conditions = axiom.conditions.iter().map(|condition| condition.span);
            let span = conditions.reduce(|first, last| first.to(last)).unwrap_or(axiom.span);
            warnings.push(
                never_fires(spec, axiom, span)
                    .label("no values satisfy this")
                    .help("correct the condition, or delete the axiom"),
            );
        }
    }
}

fn methods_of<'s>(spec: &'s Spec, class: &'s Class) -> impl Iterator<Item = &'s Method> {
    class.methods.iter().map(|&method| &spec.methods[method])
}

/// One warning for all the methods of a class that have no axioms.
fn methods_without_axioms(spec: &Spec, class: &Class) -> Option<Diagnostic> {
    let mut undescribed = methods_of(spec, class)
        .filter(|method| method.cases().is_empty() && method.meaning == MethodMeaning::Axioms);
    let first = undescribed.next()?;
    let later: Vec<String> = undescribed.map(|method| format!("`{}`", method.name)).collect();

    let message = format!("`{}` has no axioms, so it is never called", first.name);
    let help = if later.is_empty() {
        "describe it under `Axioms`".to_owned()
    } else {
        format!("describe it under `Axioms`, and likewise {}", later.join(", "))
    };
    Some(Diagnostic::new(Code::NoAxioms, first.span, message).help(help))
}

pub(super) fn never_fires(spec: &Spec, axiom: &Axiom, span: Span) -> Diagnostic {
    let message = format!("this axiom of `{}` can never fire", spec.methods[axiom.method].name);
    Diagnostic::new(Code::NeverFires, span, message)
}

fn unsupplied_token(spec: &Spec, class: &Class, axiom: &Axiom, arc: &Arc) -> Diagnostic {
    let warning = never_fires(spec, axiom, arc.span)
        .label(format!("nothing puts such a token on `{}`", spec.places[arc.place].name));

    let has_default_creation = methods_of(spec, class)
        .any(|method| method.implicit && method.kind == MethodKind::Creation);
    if has_default_creation && class.parents.iter().any(|&parent| creates_tokens(spec, parent)) {
        warning
            .related(class.span, "in this heir")
            .help(format!("creation methods are not inherited; give `{}` its own", class.name))
    } else {
        warning.help(
            "put one there under `Initial`, in a creation axiom, or after the `->` of another \
             axiom",
        )
    }
}

/// Does some creation method of a class put a token?
fn creates_tokens(spec: &Spec, class: ClassId) -> bool {
    methods_of(spec, &spec.classes[class])
        .filter(|method| method.kind == MethodKind::Creation)
        .flat_map(|method| &method.axioms)
        .any(|&axiom| !spec.axioms[axiom].post.is_empty())
}

/// The tokens that a class's axioms and its `Initial` section can put on each place.
struct TokenSupply<'s> {
    tokens: FxHashMap<PlaceId, Vec<&'s Term>>,
    /// The tokens that are constants, which can be looked up without a scan.
    constants: FxHashSet<(PlaceId, &'s Value)>,
}

impl<'s> TokenSupply<'s> {
    fn of(spec: &'s Spec, class: &'s Class) -> Self {
        let axioms = methods_of(spec, class).flat_map(|method| &method.axioms);
        let put_by_axioms = axioms.flat_map(|&axiom| new_tokens(&spec.axioms[axiom]));

        let mut supply =
            TokenSupply { tokens: FxHashMap::default(), constants: FxHashSet::default() };
        for arc in put_by_axioms.chain(&class.initial) {
            supply.tokens.entry(arc.place).or_default().push(&arc.token);
            if let Head::Constant(value) = &arc.token.head {
                supply.constants.insert((arc.place, value));
            }
        }
        supply
    }

    /// Might some supplied token match what an arc asks for?
    fn may_satisfy(&self, spec: &Spec, wanted: &Arc) -> bool {
        if let Head::Constant(value) = &wanted.token.head
            && self.constants.contains(&(wanted.place, value))
        {
            return true;
        }
        let Some(tokens) = self.tokens.get(&wanted.place) else { return false };
        tokens.len() > TOKENS_COMPARED
            || tokens.iter().any(|token| may_match(spec, token, &wanted.token))
    }
}

/// The tokens that an axiom puts, other than one that it took as its only token from that place.
fn new_tokens(axiom: &Axiom) -> impl Iterator<Item = &Arc> {
    axiom.post.iter().filter(|put| {
        let mut taken = axiom.pre.iter().filter(|taken| taken.place == put.place);
        match (taken.next(), taken.next()) {
            (Some(only), None) => !only.token.same(&put.token),
            _ => true,
        }
    })
}

/// Might two terms have the same value? It is false only if their generators or constants differ.
pub(super) fn may_match(spec: &Spec, token: &Term, pattern: &Term) -> bool {
    // Different generators can build equal values if the sort has its own `=`, or if they have
    // equations.
    let token_generator = generator_of(spec, token);
    let is_free = spec.sorts[token.sort].equality == Equality::Identity
        && token_generator.is_none_or(|generator| spec.functions[generator].equations.is_empty());
    if !is_free {
        return true;
    }

    if let (Head::Constant(left), Head::Constant(right)) = (&token.head, &pattern.head) {
        return left == right;
    }
    let (Some(left), Some(right)) = (token_generator, generator_of(spec, pattern)) else {
        return true;
    };
    let mut parts = token.arguments.iter().zip(&pattern.arguments);
    left == right && parts.all(|(token, pattern)| may_match(spec, token, pattern))
}

/// The generator at the top of a term, unless it is a built-in one such as `succ`.
fn generator_of(spec: &Spec, term: &Term) -> Option<FunctionId> {
    if let Head::Constant(value) = &term.head {
        return value.as_construction().map(|(generator, _)| generator);
    }
    let id = term.function()?;
    let function = &spec.functions[id];
    (function.generator && function.primitive.is_none()).then_some(id)
}

/// Is it proved that an axiom's conditions fail for all arguments and tokens?
fn is_contradictory(model: &Model, axiom: AxiomId) -> bool {
    if model.spec.axioms[axiom].conditions.is_empty() {
        return false;
    }
    let bounds = ExplorationBounds { runs: 32, steps: 5_000, ..ExplorationBounds::default() };
    let paths =
        explore(model, &Store::default(), bounds, |engine| engine.try_anywhere(axiom, usize::MAX));
    let mut attempts = paths.leaves.iter().flat_map(|path| &path.value);
    paths.complete && paths.stops.is_empty() && attempts.all(|attempt| attempt.missed.is_some())
}
