//! Compares the conditions of an axiom with those of its method's assumptions, without opening any
//! operation. A *clause* is an axiom or an assumption.
//!
//! Sums, comparisons and connectives keep their meaning. Any other application is an unknown, which
//! is the same wherever its arguments are the same. Two clauses share a variable if they take it
//! from the same part of an input, or of the token of a place that never has two.

use pertinent_semantics::Run;
use pertinent_semantics::symbolic::{Sym, SymbolicEngine};
use pertinent_solver::Answer;
use pertinent_spec::{
    Axiom, AxiomId, Equality, Function, FunctionId, Head, ObjectId, PlaceId, Primitive, SortId,
    SortShape, Term, Value, deep,
};
use pertinent_syntax::Span;

/// Something that may be the case when an axiom is tried.
#[derive(Clone, Copy, Debug)]
pub enum Circumstance {
    /// All the axiom's conditions hold.
    ConditionsHold,
    /// The guard at this span fails.
    GuardFails(Span),
    /// The left side of the comparison at `site` is so many steps above its right side.
    SidesDiffer { site: Span, steps: i8 },
    /// The call has this number for a parameter.
    InputIs { parameter: usize, value: i128 },
}

/// Where a pattern finds a value.
#[derive(Clone, PartialEq)]
enum ValueSource {
    /// The call's argument at this position.
    Input(usize),
    /// The one token of a place.
    Token(PlaceId),
    /// An argument, by its position, of the generator that built another value.
    Part(Box<ValueSource>, FunctionId, usize),
}

/// What an unknown stands for. Equal keys get the same unknown.
#[derive(PartialEq)]
enum UnknownKey {
    /// The value that a variable of this sort matches.
    Matched(ValueSource, SortId),
    /// The result of an operation that is not opened, on these arguments.
    Applied(Head, Vec<Sym>),
}

/// The value of each variable of one clause, from its first use on.
type Bindings = Vec<Option<Sym>>;

/// Evaluates the terms of several clauses over shared unknowns.
struct AbstractEvaluator<'e, 'm> {
    engine: &'e mut SymbolicEngine<'m>,
    unknowns: Vec<(UnknownKey, Sym)>,
    /// The places that never have two tokens, so that all clauses see the same one.
    single_places: &'e [PlaceId],
    /// How many objects have been made up.
    objects: u32,
}

/// Ends each path on which no assumption allows the call, or on which the axiom is not in the
/// circumstance. A circumstance that it cannot find in the axiom ends no path.
pub(super) fn require_call(
    engine: &mut SymbolicEngine,
    id: AxiomId,
    circumstance: Circumstance,
    single_places: &[PlaceId],
) -> Run<()> {
    let spec = engine.spec;
    let axiom = &spec.axioms[id];
    let assumptions = &spec.methods[axiom.method].assumptions;
    engine.domain.unbounded = true;
    let chosen = engine.domain.fork(assumptions.len())?;

    let mut evaluator =
        AbstractEvaluator { engine, unknowns: Vec::new(), single_places, objects: 0 };
    evaluator
        .require_circumstance(&spec.axioms[assumptions[chosen]], Circumstance::ConditionsHold)?;
    evaluator.require_circumstance(axiom, circumstance)
}

impl AbstractEvaluator<'_, '_> {
    /// Ends each path on which a clause is not in a circumstance.
    fn require_circumstance(&mut self, clause: &Axiom, circumstance: Circumstance) -> Run<()> {
        let model = self.engine.model;
        let spec = model.spec;
        let mut bindings = self.bindings(clause)?;
        match circumstance {
            Circumstance::ConditionsHold => {
                for condition in &clause.conditions {
                    let holds = self.holds(condition, &mut bindings)?;
                    self.engine.require(holds)?;
                }
                Ok(())
            }
            Circumstance::GuardFails(guard) => {
                let condition = clause.conditions.iter().find(|condition| condition.span == guard);
                let Some(condition) = condition else { return Ok(()) };
                let holds = self.holds(condition, &mut bindings)?;
                self.engine.require(!holds)
            }
            Circumstance::SidesDiffer { site, steps } => {
                let mut terms = clause.terms().flat_map(Term::subterms);
                let found = terms.find(|term| term.span == site && term.comparison(spec).is_some());
                let Some(comparison) = found else { return Ok(()) };
                let left = self.value(&comparison.arguments[0], &mut bindings)?;
                let right = self.value(&comparison.arguments[1], &mut bindings)?;
                let difference = i128::from(steps) * model.step(comparison.arguments[0].sort);
                self.require_difference(&left, &right, difference)
            }
            Circumstance::InputIs { parameter, value } => {
                let sort = spec.methods[clause.method].parameters[parameter];
                let key = UnknownKey::Matched(ValueSource::Input(parameter), sort);
                let input = self.unknown(key, sort)?;
                self.require_difference(&input, &Sym::Ground(Value::Small(0)), value)
            }
        }
    }

    /// The unknown for a key, which is made on its first use.
    fn unknown(&mut self, key: UnknownKey, sort: SortId) -> Run<Sym> {
        if let Some((_, value)) = self.unknowns.iter().find(|(known, _)| *known == key) {
            return Ok(value.clone());
        }
        let value = self.fresh(sort)?;
        self.unknowns.push((key, value.clone()));
        Ok(value)
    }

    /// Any value of a sort. An object is a new one, which loses nothing, since `=` keeps its
    /// meaning only between numbers.
    fn fresh(&mut self, sort: SortId) -> Run<Sym> {
        if let SortShape::Object(_) = self.engine.spec.sorts[sort].shape {
            self.objects += 1;
            return Ok(Sym::Ground(Value::Object(ObjectId(self.objects))));
        }
        self.engine.fresh(sort)
    }

    /// Binds the variables that a clause takes from the inputs and from the single tokens.
    fn bindings(&mut self, clause: &Axiom) -> Run<Bindings> {
        let mut bindings = vec![None; clause.variables.len()];
        let inputs = self.engine.model.inputs(clause.method);
        for (parameter, pattern) in clause.arguments.iter().enumerate().take(inputs) {
            self.bind(pattern, ValueSource::Input(parameter), &mut bindings)?;
        }
        for arc in &clause.pre {
            if self.single_places.contains(&arc.place) {
                self.bind(&arc.token, ValueSource::Token(arc.place), &mut bindings)?;
            }
        }
        Ok(bindings)
    }

    /// Binds the variables of a pattern that matches the value from `source`. It looks inside a
    /// generator only if equal values must have equal parts.
    fn bind(&mut self, pattern: &Term, source: ValueSource, bindings: &mut Bindings) -> Run<()> {
        let spec = self.engine.spec;
        let is_free = |function: &Function| {
            function.generator
                && function.primitive.is_none()
                && function.equations.is_empty()
                && spec.sorts[function.result].equality == Equality::Identity
        };
        match pattern.head {
            Head::Variable(variable) if bindings[variable].is_none() => {
                let key = UnknownKey::Matched(source, pattern.sort);
                bindings[variable] = Some(self.unknown(key, pattern.sort)?);
            }
            Head::Apply(generator) if is_free(&spec.functions[generator]) => {
                for (position, part) in pattern.arguments.iter().enumerate() {
                    let source = ValueSource::Part(Box::new(source.clone()), generator, position);
                    deep(|| self.bind(part, source, bindings))?;
                }
            }
            _ => {}
        }
        Ok(())
    }

    fn value(&mut self, term: &Term, bindings: &mut Bindings) -> Run<Sym> {
        if let Head::Variable(variable) = term.head {
            if let Some(value) = &bindings[variable] {
                return Ok(value.clone());
            }
            let value = self.fresh(term.sort)?;
            bindings[variable] = Some(value.clone());
            return Ok(value);
        }
        // Whether a term has a value does not follow from the unknown that stands for it.
        if term.head == Head::Defined {
            return self.fresh(term.sort);
        }

        let mut arguments = Vec::new();
        for argument in &term.arguments {
            let value = deep(|| self.value(argument, bindings))?;
            arguments.push(self.engine.domain.store.expand(&value));
        }
        if !self.keeps_meaning(term) {
            return self.unknown(UnknownKey::Applied(term.head.clone(), arguments), term.sort);
        }

        // The engine applies just the head, to variables that are bound to the arguments' values.
        let variables = term.arguments.iter().enumerate().map(|(position, argument)| {
            Term::leaf(Head::Variable(position), argument.sort, argument.span)
        });
        let shallow = Term { head: term.head.clone(), arguments: variables.collect(), ..*term };
        self.engine.evaluate(&shallow, &arguments.into_iter().map(Some).collect::<Bindings>())
    }

    /// Is the head of a term a constant, a connective, or an operation of linear arithmetic?
    fn keeps_meaning(&self, term: &Term) -> bool {
        use Primitive::{
            Add, And, Implies, Monus, Multiply, Negate, Not, Numeral, Or, Subtract, Successor,
        };
        let spec = self.engine.spec;
        let is_constant = |term: &Term| matches!(term.head, Head::Constant(_));
        match term.primitive(spec) {
            Some(
                Numeral(_) | Successor | Add | Subtract | Monus | Negate | Not | And | Or | Implies,
            ) => true,
            Some(Multiply) => term.arguments.iter().any(is_constant),
            _ => is_constant(term) || term.comparison(spec).is_some(),
        }
    }

    fn holds(&mut self, condition: &Term, bindings: &mut Bindings) -> Run<bool> {
        let value = self.value(condition, bindings)?;
        let variable = Term::leaf(Head::Variable(0), condition.sort, condition.span);
        self.engine.holds(&variable, &[Some(value)])
    }

    /// Ends the path if `left - right` cannot be `difference`.
    fn require_difference(&self, left: &Sym, right: &Sym, difference: i128) -> Run<()> {
        let store = &self.engine.domain.store;
        let narrowed = store.with_difference(&store.expand(left), &store.expand(right), difference);
        self.engine.require(!matches!(narrowed, Err(Answer::Infeasible)))
    }
}
