//! The axioms of a data type in one form, whether they are in CO-OPN/2 or in CASL, and their ground
//! instances.
//!
//! The program has types for the *implemented* sorts, and *performs* the operations that are bound
//! to its methods. An instance is of use only in the form in which the program can be *asked* it,
//! with everything else worked out from the specification.

use pertinent_semantics::Model;
use pertinent_semantics::instance::{Instance, application, equation, term_of};
use pertinent_spec::{
    ClassId, DataType, FunctionId, Head, ModuleId, Primitive, Spec, Term, Theorem, Variable, deep,
};
use pertinent_syntax::suite::{HypothesisKind, StatedHypothesis};
use pertinent_syntax::{Span, listing};

use super::is_implemented;

/// An axiom: for all values of its variables, the claim holds if the conditions do.
pub(super) struct Law {
    /// The axiom's label, or else its text, for reports.
    pub name: String,
    pub span: Span,
    pub variables: Vec<Variable>,
    pub conditions: Vec<Term>,
    pub claim: Term,
    /// Set for an equation of CO-OPN/2, which holds only where no earlier equation applies.
    pub rank: Option<EquationRank>,
}

/// Where an equation stands among those of its function.
#[derive(Clone, Copy)]
pub(super) struct EquationRank {
    pub function: FunctionId,
    pub position: usize,
}

/// The axioms that a module states itself, or gets by inheritance or instantiation.
pub(super) fn stated_in(spec: &Spec, module: ModuleId) -> Vec<Law> {
    if spec.is_casl(module) {
        let stated = spec.laws.iter().filter(|axiom| axiom.module == module);
        stated.map(|axiom| casl_law(spec, axiom)).collect()
    } else {
        equation_laws(spec, &spec.modules[module].functions)
    }
}

pub fn has_axioms(spec: &Spec, module: ModuleId) -> bool {
    !stated_in(spec, module).is_empty()
}

/// The axioms that hold in a module, imported ones included, and that say something of an operation
/// which the program performs.
pub(super) fn on_the_program(spec: &Spec, module: ModuleId) -> Vec<Law> {
    let mut laws: Vec<Law> = if spec.is_casl(module) {
        spec.visible_laws(module).map(|axiom| casl_law(spec, axiom)).collect()
    } else {
        equation_laws(spec, &spec.operations_in_reach(module))
    };
    laws.retain(|law| law.claim.subterms().any(|part| is_performed(spec, part)));
    laws
}

fn casl_law(spec: &Spec, axiom: &Theorem) -> Law {
    let Theorem { label, variables, conditions, claim, span, .. } = axiom.clone();
    Law { name: law_name(spec, label, span), span, variables, conditions, claim, rank: None }
}

/// The equations of some functions of CO-OPN/2, in written order.
fn equation_laws(spec: &Spec, functions: &[FunctionId]) -> Vec<Law> {
    let mut laws = Vec::new();
    for &function in functions {
        for (position, written) in spec.functions[function].equations.iter().enumerate() {
            let left = application(spec, function, written.arguments.clone());
            laws.push(Law {
                name: law_name(spec, written.label.clone(), written.span),
                span: written.span,
                variables: written.variables.clone(),
                conditions: written.conditions.clone(),
                claim: equation(spec, left, written.right.clone()),
                rank: Some(EquationRank { function, position }),
            });
        }
    }
    laws.sort_by_key(|law| law.span);
    laws
}

fn law_name(spec: &Spec, label: Option<String>, span: Span) -> String {
    label.unwrap_or_else(|| format!("`{}`", spec.sources.excerpt(span)))
}

/// Whether the program performs the operation at the head of a term.
fn is_performed(spec: &Spec, term: &Term) -> bool {
    term.function().is_some_and(|function| spec.method_for(function).is_some())
}

/// A hypothesis that names the project's operations on the data type's sort that the program is
/// never asked to perform, if there are any.
pub(super) fn left_out(spec: &Spec, data_type: DataType) -> Option<StatedHypothesis> {
    let sort = data_type.sort?;
    let mut names = Vec::new();
    for id in spec.operations_in_reach(data_type.module) {
        let function = &spec.functions[id];
        let is_unbound_operation = spec.in_project(function.span)
            && !function.generator
            && !function.is_named("=")
            && spec.method_for(id).is_none();
        let signature = [&function.arguments[..], &[function.result]].concat();
        if is_unbound_operation && spec.sorts_within(&signature).contains(&sort) {
            names.push(function.name());
        }
    }

    if names.is_empty() {
        return None;
    }
    let statement = format!("nothing is wrong with {}, which no test calls", listing(names));
    Some(HypothesisKind::Assumed.that(statement))
}

impl Law {
    /// The axiom's name, followed by that of one of its cases unless that is empty.
    pub(super) fn in_case(&self, case: &str) -> String {
        if case.is_empty() { self.name.clone() } else { format!("{}: {case}", self.name) }
    }

    /// A list of shapes for the variables that leaves them all open.
    pub(super) fn no_shapes(&self) -> Vec<Option<Term>> {
        vec![None; self.variables.len()]
    }

    /// The instance with ground `values` for the variables, if a right program passes it and can be
    /// asked it. See [`as_asked`] for `uses_equality`.
    pub(super) fn instance<'m>(
        &self,
        model: &'m Model<'m>,
        class: ClassId,
        values: Vec<Term>,
        uses_equality: bool,
    ) -> Option<Instance> {
        let names = self.variables.iter().map(|variable| variable.name.clone());
        let mut instance = Instance {
            class,
            origin: Some(self.span),
            conditions: Vec::new(),
            premises: Vec::new(),
            claim: self.claim.clone(),
            values: names.zip(values).collect(),
            contexts: Vec::new(),
        };

        for condition in &self.conditions {
            match model.truth_of(&instance.ground(condition)) {
                Some(true) => instance.conditions.push(condition.clone()),
                // Only CASL lets a program settle what the axioms leave open.
                None if self.rank.is_none() => instance.premises.push(condition.clone()),
                _ => return None,
            }
        }
        self.split_equivalence(model, &mut instance)?;

        let claim = instance.ground(&instance.claim);
        let truth = model.truth_of(&claim);
        let is_claimed = match self.rank {
            Some(rank) => truth == Some(true) && is_first_to_apply(model, rank, &claim),
            // If the claim is false, the axioms disagree with each other, which `check` reports.
            None => truth != Some(false),
        };
        let is_trivial = instance.sides().is_some_and(|[left, right]| left.same(&right));
        if !is_claimed || is_trivial || meets_unspecified_case(model, &instance, &claim) {
            return None;
        }
        as_asked(model, instance, uses_equality)
    }

    /// Turns the claim `a <=> condition` into a claim about `a` alone, where a program can be asked
    /// only that.
    fn split_equivalence<'m>(&self, model: &'m Model<'m>, instance: &mut Instance) -> Option<()> {
        let spec = model.spec;
        let (Head::Equal(_), [left, condition]) = (&self.claim.head, &self.claim.arguments[..])
        else {
            return Some(());
        };
        let is_definedness = left.head == Head::Defined;
        let is_hidden_equation =
            matches!(left.head, Head::Equal(sort) if spec.class_for(sort).is_some());
        if !is_definedness && !is_hidden_equation {
            return Some(());
        }

        match model.truth_of(&instance.ground(condition)) {
            Some(true) => {
                instance.conditions.push(condition.clone());
                instance.claim = left.clone();
            }
            // A program can show that a term is undefined, but no context shows that an equation of
            // an implemented sort must fail.
            Some(false) if is_definedness => {
                instance.conditions.push(negation(spec, condition)?);
                instance.claim = negation(spec, left)?;
            }
            _ => {}
        }
        Some(())
    }
}

/// The term `not formula`, if the specification has `not`.
fn negation(spec: &Spec, formula: &Term) -> Option<Term> {
    let not =
        spec.functions.ids().find(|&id| spec.functions[id].primitive == Some(Primitive::Not))?;
    Some(application(spec, not, vec![formula.clone()]))
}

/// Whether the equation at `rank` is the one that gives the left side of a ground `claim` its
/// value.
fn is_first_to_apply<'m>(model: &'m Model<'m>, rank: EquationRank, claim: &Term) -> bool {
    let left = &claim.arguments[0];
    let arguments: Option<Vec<_>> =
        left.arguments.iter().map(|argument| model.value_of(argument).ok()?).collect();
    let Some(arguments) = arguments else { return false };
    let first = model.engine().first_equation(rank.function, &arguments, rank.position + 1);
    first == Ok(Some(rank.position))
}

/// Whether running an instance, whose ground claim is `claim`, would take the program into a case
/// where it may do anything.
fn meets_unspecified_case<'m>(model: &'m Model<'m>, instance: &Instance, claim: &Term) -> bool {
    // An axiom about definedness is the very thing that specifies such a case.
    if claim.subterms().any(|part| part.head == Head::Defined) {
        return false;
    }

    let mut evaluated = match instance.sides() {
        // The axiom itself gives its left side a value, so only that side's arguments are in doubt.
        Some([left, right]) if model.has_value(&right) => left.arguments,
        Some([left, right]) => vec![left, right],
        None => claim.arguments.clone(),
    };
    evaluated.extend(instance.premises.iter().map(|premise| instance.ground(premise)));
    evaluated.iter().any(|term| model.is_unspecified(term, true))
}

/// The instance with its terms as a program can be asked them. With `uses_equality`, a premise may
/// have the program compare values of an implemented sort.
///
/// The instance keeps its variables, for shrinking, if that changes nothing that the program does.
pub fn as_asked<'m>(
    model: &'m Model<'m>,
    mut instance: Instance,
    uses_equality: bool,
) -> Option<Instance> {
    let spec = model.spec;
    let claim = instance.ground(&instance.claim);
    let premises: Vec<Term> =
        instance.premises.iter().map(|premise| instance.ground(premise)).collect();

    // The head of the claim is kept if it can be, since evaluating it would leave nothing to check.
    let asker = Asker { model, uses_equality: false };
    let asked_claim = match instance.sides() {
        Some([left, right]) => equation(spec, asker.askable(&left)?, asker.askable(&right)?),
        None if claim.head == Head::If => asker.askable(&claim)?,
        None => asker.with_askable_parts(&claim).or_else(|| asker.askable(&claim))?,
    };
    let asker = Asker { model, uses_equality };
    let asked_premises: Vec<Term> =
        premises.iter().map(|premise| asker.askable(premise)).collect::<Option<_>>()?;

    let is_same_work = |(asked, written): (&Term, &Term)| {
        program_heads(spec, asked) == program_heads(spec, written)
    };
    if !is_same_work((&asked_claim, &claim))
        || !asked_premises.iter().zip(&premises).all(is_same_work)
    {
        instance.claim = asked_claim;
        instance.premises = asked_premises;
        instance.values.clear();
        instance.conditions.clear();
    }
    Some(instance)
}

/// The heads of the subterms that decide what the program does, in written order.
fn program_heads(spec: &Spec, term: &Term) -> Vec<Head> {
    let deciding =
        term.subterms().filter(|part| part.head == Head::If || touches_program(spec, part));
    deciding.map(|part| part.head.clone()).collect()
}

/// Whether a term, or one of its arguments, is of an implemented sort.
fn touches_program(spec: &Spec, term: &Term) -> bool {
    is_implemented(spec, term) || term.arguments.iter().any(|part| is_implemented(spec, part))
}

/// Rewrites ground terms into what a program can be asked.
struct Asker<'m> {
    model: &'m Model<'m>,
    /// Whether the program may be asked to compare values of an implemented sort.
    uses_equality: bool,
}

impl Asker<'_> {
    /// The term as a program can be asked it. What the program has no part in is evaluated, and so
    /// is what it cannot be asked: the choice of a branch, and an equation of an implemented sort.
    fn askable(&self, term: &Term) -> Option<Term> {
        let spec = self.model.spec;
        let asked = match &term.head {
            Head::If => match self.model.truth_of(&term.arguments[0]) {
                Some(true) => self.askable(&term.arguments[1])?,
                Some(false) => self.askable(&term.arguments[2])?,
                None => self.with_askable_parts(term)?,
            },
            Head::Equal(_) | Head::Differ(_) if is_implemented(spec, &term.arguments[0]) => {
                match self.evaluated(term) {
                    Some(truth) => truth,
                    None if self.uses_equality => self.with_askable_parts(term)?,
                    None => return None,
                }
            }
            Head::Constant(value) => term_of(spec, term.sort, value),
            Head::Apply(_) if is_performed(spec, term) => self.with_askable_parts(term)?,
            Head::Apply(_) if touches_program(spec, term) => self.evaluated(term)?,
            _ => {
                let asked = self.with_askable_parts(term)?;
                let is_constant = |part: &Term| matches!(part.head, Head::Constant(_));
                if asked.arguments.iter().all(is_constant) { self.evaluated(term)? } else { asked }
            }
        };

        // The program cannot build a value of an implemented sort whose generator it lacks.
        let can_be_built =
            !is_implemented(spec, &asked) || asked.head == Head::If || is_performed(spec, &asked);
        can_be_built.then_some(asked)
    }

    fn with_askable_parts(&self, term: &Term) -> Option<Term> {
        let arguments = term.arguments.iter().map(|part| deep(|| self.askable(part)));
        Some(Term {
            head: term.head.clone(),
            arguments: arguments.collect::<Option<_>>()?,
            ..*term
        })
    }

    /// The normal form of a term, if the axioms give it one.
    fn evaluated(&self, term: &Term) -> Option<Term> {
        let value = self.model.value_of(term).ok()??;
        Some(term_of(self.model.spec, term.sort, &value))
    }
}
