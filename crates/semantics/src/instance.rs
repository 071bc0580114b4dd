//! The test of a data type: a ground instance of an axiom, or a term with its normal form.
//!
//! A sort is *implemented* if the program has a type for it. Values of such a sort cannot be
//! compared directly, so an equation between them is checked through *contexts*: terms with a hole,
//! whose results are of sorts that can be compared. Axioms may be *loose*, and give a term no
//! value.

use pertinent_spec::{
    ClassId, Equation, FunctionId, Head, Primitive, SortId, Spec, Term, Value, deep,
};
use pertinent_syntax::Span;

use crate::equality::Sameness;
use crate::{Concrete, Domain, Engine, Model, Run, Stop};

/// The fuel for the value of a ground term of a test. Such terms are small, and selection evaluates
/// many, so one that runs away is given up early.
const STEPS: u64 = 200_000;

/// An axiom with a ground term for each of its variables.
#[derive(Clone, Debug)]
pub struct Instance {
    /// The data type that the instance tests.
    pub class: ClassId,
    /// Where the axiom or the stored equation is written. If this is `None`, the claim equates the
    /// first of `values` with its normal form.
    pub origin: Option<Span>,
    /// The premises that the axioms make true.
    pub conditions: Vec<Term>,
    /// The premises that the axioms leave open, so that the program must settle them.
    pub premises: Vec<Term>,
    /// A boolean term that must hold if the premises do.
    pub claim: Term,
    /// The name of each variable, with its ground term.
    pub values: Vec<(String, Term)>,
    /// For an equation of an implemented sort, the observations of [`Instance::HOLE`] in which the
    /// two sides must agree.
    pub contexts: Vec<Term>,
}

/// Instances are equal if they make the same ground claim about one data type.
impl PartialEq for Instance {
    fn eq(&self, other: &Self) -> bool {
        self.class == other.class && self.ground(&self.claim).same(&other.ground(&other.claim))
    }
}

impl Eq for Instance {}

impl Instance {
    /// The variable that stands for the hole of a context.
    pub const HOLE: usize = 0;

    /// Whether the axioms agree with the instance. A claim that they leave open counts as true.
    pub fn is_true(&self, model: &Model) -> bool {
        model.truth_of(&self.claim).unwrap_or(true)
            || self.premises.iter().any(|premise| model.truth_of(premise) == Some(false))
    }

    /// A term with the instance's values in place of its variables.
    pub fn ground(&self, term: &Term) -> Term {
        term.substituted(&|variable| Some(self.values.get(variable)?.1.clone()))
    }

    /// The two ground sides, if the claim is an equation.
    pub fn sides(&self) -> Option<[Term; 2]> {
        match (&self.claim.head, &self.claim.arguments[..]) {
            (Head::Equal(_), [left, right]) => Some([self.ground(left), self.ground(right)]),
            _ => None,
        }
    }

    /// The ground claims that the program can be asked. For an equation of an implemented sort
    /// there is one for each context, and otherwise there is only the claim itself.
    pub fn observations(&self, spec: &Spec) -> Vec<Term> {
        match self.sides() {
            Some([left, right]) if spec.class_for(left.sort).is_some() => {
                let observe =
                    |context: &Term| equation(spec, plug(context, &left), plug(context, &right));
                self.contexts.iter().map(observe).collect()
            }
            _ => vec![self.ground(&self.claim)],
        }
    }

    /// The operations that the program performs in a run of the test, one for each call.
    pub fn operations(&self, spec: &Spec) -> Vec<FunctionId> {
        let premises = self.premises.iter().map(|premise| self.ground(premise));
        let terms: Vec<Term> = premises.chain(self.observations(spec)).collect();
        let functions = terms.iter().flat_map(Term::subterms).filter_map(Term::function);
        functions.filter(|&function| spec.method_for(function).is_some()).collect()
    }

    /// The instance as a suite file has it.
    pub fn text(&self, spec: &Spec) -> String {
        let show = |term: &Term| spec.show_term(&unambiguous(spec, self.ground(term)));
        let premises: Vec<String> = self.premises.iter().map(show).collect();
        let claim = show(&self.claim);
        if premises.is_empty() { claim } else { format!("{} => {claim}", premises.join(" & ")) }
    }
}

/// A value as a term with no parts.
pub fn constant(sort: SortId, value: Value) -> Term {
    Term::leaf(Head::Constant(value), sort, Span::default())
}

/// The term `function (arguments)`.
pub fn application(spec: &Spec, function: FunctionId, arguments: Vec<Term>) -> Term {
    let declared = &spec.functions[function];
    Term { head: Head::Apply(function), arguments, sort: declared.result, span: declared.span }
}

/// The term `left = right`.
pub fn equation(spec: &Spec, left: Term, right: Term) -> Term {
    Term {
        head: Head::Equal(left.sort),
        sort: spec.boolean,
        span: left.span,
        arguments: vec![left, right],
    }
}

/// A context with `term` in its hole.
pub fn plug(context: &Term, term: &Term) -> Term {
    context.substituted(&|_| Some(term.clone()))
}

/// A value as a term in which each generator of an implemented sort is applied, since the program
/// must build those values itself.
pub fn term_of(spec: &Spec, sort: SortId, value: &Value) -> Term {
    if spec.class_for(sort).is_some()
        && let Some((generator, parts)) = value.as_construction()
    {
        let parts = spec.functions[generator].arguments.iter().zip(parts);
        let arguments = parts.map(|(&sort, part)| deep(|| term_of(spec, sort, part))).collect();
        return application(spec, generator, arguments);
    }
    constant(sort, value.clone())
}

/// The term `t`, if a claim has the form `not Def t`.
pub fn undefined_in<'t>(spec: &Spec, claim: &'t Term) -> Option<&'t Term> {
    if claim.primitive(spec) != Some(Primitive::Not) {
        return None;
    }
    let negated = claim.arguments.first()?;
    if negated.head == Head::Defined { Some(&negated.arguments[0]) } else { None }
}

/// A ground term whose text can be read back. A part such as `length ([])` does not say which sort
/// of list it is about, so it is replaced by its value.
fn unambiguous(spec: &Spec, mut term: Term) -> Term {
    term.arguments =
        term.arguments.into_iter().map(|part| deep(|| unambiguous(spec, part))).collect();

    let is_performed = term.function().is_some_and(|function| spec.method_for(function).is_some());
    let is_ambiguous = !is_performed
        && term.arguments.iter().all(|part| matches!(part.head, Head::Constant(_)))
        && term.arguments.iter().any(|part| hides_its_sort(spec, part));
    if is_ambiguous && let Ok(Some(value)) = Model::new(spec, Default::default()).value_of(&term) {
        return constant(term.sort, value);
    }
    term
}

/// Whether a constant is of a library sort, such as a list, and shows no number that gives its
/// sort.
fn hides_its_sort(spec: &Spec, constant: &Term) -> bool {
    let sort = &spec.sorts[constant.sort];
    constant.sort != spec.boolean
        && sort.role.is_some()
        && !sort.is_numeric()
        && !spec.show_term(constant).contains(char::is_numeric)
}

impl<D: Domain> Engine<'_, D> {
    /// The position of the first equation of `function` that applies to `arguments`, among its
    /// first `count` equations.
    pub fn first_equation(
        &mut self,
        function: FunctionId,
        arguments: &[D::Value],
        count: usize,
    ) -> Run<Option<usize>> {
        let equations = &self.spec.functions[function].equations;
        for (position, equation) in equations.iter().enumerate().take(count) {
            if self.equation_applies(equation, arguments)? {
                return Ok(Some(position));
            }
        }
        Ok(None)
    }

    fn equation_applies(&mut self, equation: &Equation, arguments: &[D::Value]) -> Run<bool> {
        let mut bindings = vec![None; equation.rule.slots];
        for (pattern, argument) in equation.rule.patterns.iter().zip(arguments) {
            if !self.matches(pattern, argument, &mut bindings, Sameness::Identity)? {
                return Ok(false);
            }
        }
        for step in &equation.rule.steps {
            if !self.check(step, &mut bindings)? {
                return Ok(false);
            }
        }
        Ok(true)
    }
}

impl<'m> Model<'m> {
    /// The value of a ground term, or `None` if the axioms give it none. An error is a limit that
    /// the evaluation has passed.
    pub fn value_of(&'m self, term: &Term) -> Run<Option<Value>> {
        match Engine::new(self, Concrete, STEPS).evaluate(term, &[]) {
            Ok(value) => Ok(Some(value)),
            Err(stop) if matches!(*stop, Stop::Stuck { .. }) => Ok(None),
            Err(stop) => Err(stop),
        }
    }

    /// Whether the axioms give a ground term a value, within the limits.
    pub fn has_value(&'m self, term: &Term) -> bool {
        matches!(self.value_of(term), Ok(Some(_)))
    }

    /// The truth of a ground boolean term, if the axioms settle it.
    pub fn truth_of(&'m self, term: &Term) -> Option<bool> {
        self.value_of(term).ok()?.map(|value| value == self.spec.truth(true))
    }

    /// Whether a ground term comes to a case that the axioms leave out, where a program may do
    /// anything. With `is_claimed`, an axiom speaks of the term, and so of each partial operation
    /// in it that nothing else says is undefined.
    pub fn is_unspecified(&'m self, term: &Term, is_claimed: bool) -> bool {
        !self.has_value(term) && term.subterms().any(|part| self.is_gap(part, is_claimed))
    }

    /// Whether the operation at the head of a ground term is applied outside its specified cases.
    fn is_gap(&'m self, term: &Term, is_claimed: bool) -> bool {
        let Some(id) = term.function() else { return false };
        let function = &self.spec.functions[id];
        let has_equations = !function.equations.is_empty();

        // A total operation with no equations is only loose: it has some value in every case.
        if (!function.partial && !has_equations) || self.has_value(term) {
            return false;
        }
        if function.partial {
            if self.spec.has_domain(id)
                && let Some(definedness) = self.spec.definedness(term)
                && let Some(is_defined) = self.truth_of(&definedness)
            {
                return !is_defined;
            }
            if !is_claimed {
                return true;
            }
        }
        // If every argument has a value, it is this operation that lacks an equation.
        has_equations && term.arguments.iter().all(|argument| self.has_value(argument))
    }
}
