//! Turns the test of a data type into the actions of an exported test.
//!
//! The terms are lowered to the same calls as the oracle makes. A result to which the axioms give a
//! value is compared with that value. Any other result is *open*: it is kept in a variable, to be
//! passed on or compared with the other side of an equation. An exported test has no specification
//! to compute with, so it ends with a note where it would need more of an open result than sums,
//! differences, products and comparisons.

use pertinent_binding::source::{Expression, WholeNumber};
use pertinent_binding::{Binding, CallSpeller, Crossing, Datum};
use pertinent_oracle::lowering::{
    LoweredCall, Lowering, NewObjects, ProgramOperation, applied_to_values, negated_equality,
};
use pertinent_semantics::Model;
use pertinent_semantics::instance::{Instance, undefined_in};
use pertinent_spec::{Comparison, Head, MethodId, Primitive, Spec, Term, Value, deep};

use super::TestAction;

/// What an exported test has for the value of a term.
pub(super) enum Operand<'b> {
    /// A value of an observable sort, or the object that holds a value of an implemented sort.
    Known(Value),
    /// The variable for an open result, and the method that gave the result.
    Open { variable: Expression<'b>, method: MethodId },
}

impl From<Value> for Operand<'_> {
    fn from(value: Value) -> Self {
        Operand::Known(value)
    }
}

/// The value that an open result must have for some condition to hold.
struct Requirement<'b> {
    variable: Expression<'b>,
    value: Datum<'b>,
}

/// An error says why the test cannot go on.
type Written<T> = Result<T, String>;

/// Adds the actions for one test.
pub(super) struct EquationWriter<'w, 'b> {
    model: &'b Model<'b>,
    binding: &'b Binding,
    source: &'w mut CallSpeller<'b>,
    actions: &'w mut Vec<TestAction<'b>>,
    new_objects: NewObjects,
}

impl<'w, 'b> EquationWriter<'w, 'b> {
    pub fn new(
        model: &'b Model<'b>,
        binding: &'b Binding,
        source: &'w mut CallSpeller<'b>,
        actions: &'w mut Vec<TestAction<'b>>,
    ) -> Self {
        let new_objects = NewObjects::after_statics(model.spec);
        EquationWriter { model, binding, source, actions, new_objects }
    }

    /// Adds actions that stop unless the premises hold, and then assert each observation.
    pub fn write(mut self, instance: &Instance) -> Written<()> {
        let observations = self.model.bounded_observations(instance);
        if observations.is_empty() {
            return Err("its numbers do not fit the program's types".to_owned());
        }

        for premise in &instance.premises {
            if let Some(requirement) = self.requirement(&instance.ground(premise), true)? {
                let Requirement { variable, value } = requirement;
                self.actions.push(TestAction::StopUnless { actual: variable, value });
            }
        }
        for (_, observation) in &observations {
            self.assert(observation)?;
        }
        Ok(())
    }

    /// Why a test cannot go on past a term.
    fn cannot_compute(&self, term: &Term) -> String {
        let term = self.model.spec.show_term(term);
        format!("the axioms give `{term}` no value that a test could compute with")
    }

    /// Whether the axioms give a term no value.
    fn is_open(&self, term: &Term) -> bool {
        !matches!(self.model.value_of(term), Ok(Some(_)))
    }

    /// Asserts that a boolean term is true.
    fn assert(&mut self, claim: &Term) -> Written<()> {
        let spec = self.model.spec;
        if let Some(term) = undefined_in(spec, claim) {
            return self.assert_refused(term);
        }

        // A plain equation needs no arithmetic, and so also works for sorts other than numbers.
        let is_equation = matches!(claim.head, Head::Equal(_));
        let needs_arithmetic = |side: &Term| self.is_open(side) && side.primitive(spec).is_some();
        if let Some(comparison) = claim.comparison(spec)
            && self.is_open(claim)
            && (!is_equation || claim.arguments.iter().any(needs_arithmetic))
        {
            return self.assert_comparison(claim, comparison);
        }

        if is_equation
            && let [left, right] = &claim.arguments[..]
            && self.is_open(left)
            && self.is_open(right)
        {
            return self.assert_agreement(left, right);
        }

        if let Some(Requirement { variable, value }) = self.requirement(claim, true)? {
            self.actions.push(TestAction::Expect { actual: variable, allowed: vec![value] });
        }
        Ok(())
    }

    /// Asserts that the program refuses the outermost operation of a term.
    fn assert_refused(&mut self, term: &Term) -> Written<()> {
        let Some(operation) = ProgramOperation::of(self.model.spec, term) else {
            return Err(self.cannot_compute(term));
        };
        let lowered = self.lower_call(operation, &term.arguments)?;

        let call = self.spell(&lowered);
        let bound = &self.binding.methods[&lowered.call.method];
        self.actions.push(TestAction::Refuse {
            call,
            exceptions: bound.exceptions.clone(),
            sentinels: bound.sentinels.clone(),
        });
        Ok(())
    }

    /// Asserts a comparison of two whole numbers that rest on open results.
    fn assert_comparison(&mut self, claim: &Term, comparison: Comparison) -> Written<()> {
        let left = self.whole_number(&claim.arguments[0])?;
        let right = self.whole_number(&claim.arguments[1])?;

        let operator = match comparison {
            Comparison::Equal if matches!(claim.head, Head::Differ(_)) => "!=",
            Comparison::Equal => {
                self.actions.push(TestAction::Is { actual: left, expected: right });
                return Ok(());
            }
            Comparison::Less => "<",
            Comparison::AtMost => "<=",
            Comparison::AtLeast => ">=",
            Comparison::Greater => ">",
        };
        let actual = format!("{left} {operator} {right}");
        let expected = self.binding.dialect().sentinel(&true.into());
        self.actions.push(TestAction::Is { actual, expected });
        Ok(())
    }

    /// Asserts that two open results are equal. They must be of a sort with no parts.
    fn assert_agreement(&mut self, left_term: &Term, right_term: &Term) -> Written<()> {
        match (self.lower(left_term)?, self.lower(right_term)?) {
            (Operand::Open { variable: left, .. }, Operand::Open { variable: right, .. })
                if is_scalar(&left) =>
            {
                self.actions.push(TestAction::Agree { left: left.source, right: right.source });
                Ok(())
            }
            _ => Err(self.cannot_compute(left_term)),
        }
    }

    /// Makes the calls of a boolean term, and gives what an open result must be for the term to
    /// have some truth value. There is no requirement if the axioms settle the term, since each of
    /// its results has then been checked.
    fn requirement(&mut self, term: &Term, truth: bool) -> Written<Option<Requirement<'b>>> {
        let spec = self.model.spec;
        if term.primitive(spec) == Some(Primitive::Not) {
            return self.requirement(&term.arguments[0], !truth);
        }
        if let Some(equality) = negated_equality(spec, term) {
            return self.requirement(&equality, !truth);
        }

        let (operand, value) = match (&term.head, &term.arguments[..]) {
            // The calls of a defined term need only succeed.
            (Head::Defined, [defined]) if truth => {
                self.lower(defined)?;
                return Ok(None);
            }
            (Head::Equal(sort), [left, right]) if truth && spec.class_for(*sort).is_none() => {
                match (self.lower(left)?, self.lower(right)?) {
                    (Operand::Known(value), operand) | (operand, Operand::Known(value)) => {
                        (operand, value)
                    }
                    _ => return Err(self.cannot_compute(left)),
                }
            }
            _ => (self.lower(term)?, spec.truth(truth)),
        };

        let Operand::Open { variable, method } = operand else { return Ok(None) };
        Ok(self.source.results(method, &[value]).map(|value| Requirement { variable, value }))
    }

    /// Source for a whole number that may rest on open results.
    fn whole_number(&mut self, term: &Term) -> Written<String> {
        if let Some(operator) = arithmetic_operator(self.model.spec, term) {
            let left = deep(|| self.whole_number(&term.arguments[0]))?;
            let right = deep(|| self.whole_number(&term.arguments[1]))?;
            return Ok(format!("({left} {operator} {right})"));
        }

        let dialect = self.binding.dialect();
        let source = match self.lower(term)? {
            // A decimal is held as a whole number of tiny steps, which is not its value.
            Operand::Known(value) if self.model.step(term.sort) == 1 => value
                .as_i128()
                .and_then(|number| i64::try_from(number).ok())
                .and_then(|number| dialect.whole(WholeNumber::Literal(number))),
            Operand::Open { variable, .. } if is_integer(&variable) => {
                dialect.whole(WholeNumber::Variable(&variable.source))
            }
            _ => None,
        };
        source.ok_or_else(|| self.cannot_compute(term))
    }

    /// A call as source, in which each open result is passed by its variable.
    fn spell(&mut self, lowered: &LoweredCall<Operand<'b>>) -> Expression<'b> {
        let variable_at = |position: usize| match lowered.inputs.get(position) {
            Some(Operand::Open { variable, .. }) => variable.source.clone(),
            _ => String::new(),
        };
        self.source.call_with(&lowered.call, &variable_at)
    }
}

impl<'b> Lowering for EquationWriter<'_, 'b> {
    type Operand = Operand<'b>;
    type Error = String;

    fn spec(&self) -> &Spec {
        self.model.spec
    }

    fn new_objects(&mut self) -> &mut NewObjects {
        &mut self.new_objects
    }

    fn known_value<'o>(operand: &'o Operand<'b>) -> Option<&'o Value> {
        if let Operand::Known(value) = operand { Some(value) } else { None }
    }

    fn perform(&mut self, term: &Term, lowered: LoweredCall<Operand<'b>>) -> Written<Operand<'b>> {
        let call = self.spell(&lowered);
        let method = lowered.call.method;

        if lowered.creates {
            let name = self.source.name(lowered.call.object, None);
            self.actions.push(TestAction::Keep { name, value: call });
            return Ok(Operand::Known(Value::Object(lowered.call.object)));
        }

        if let Ok(Some(value)) = self.model.value_of(term) {
            let allowed = Vec::from_iter(self.source.results(method, std::slice::from_ref(&value)));
            self.actions.push(TestAction::Expect { actual: call, allowed });
            return Ok(Operand::Known(value));
        }

        let name = self.source.variable("result");
        let variable = Expression { source: name.clone(), form: call.form, method: None };
        self.actions.push(TestAction::Keep { name, value: call });
        Ok(Operand::Open { variable, method })
    }

    fn compute(&mut self, term: &Term) -> Written<Operand<'b>> {
        if let Some(equality) = negated_equality(self.spec(), term) {
            let Operand::Known(are_equal) = self.lower(&equality)? else {
                return Err(self.cannot_compute(term));
            };
            return Ok(Operand::Known(self.spec().truth(are_equal == self.spec().truth(false))));
        }

        // Only the program can build a value of an implemented sort, or find that one is undefined.
        let needs_program =
            self.spec().class_for(term.sort).is_some() || term.head == Head::Defined;
        if needs_program && !term.arguments.is_empty() {
            return Err(self.cannot_compute(term));
        }

        let mut values = Vec::new();
        for argument in &term.arguments {
            let Operand::Known(value) = self.lower(argument)? else {
                return Err(self.cannot_compute(argument));
            };
            values.push(value);
        }
        match self.model.value_of(&applied_to_values(term, values)) {
            Ok(Some(value)) => Ok(Operand::Known(value)),
            _ => Err(self.cannot_compute(term)),
        }
    }
}

/// The operator of a sum, a difference or a product whose arguments are of its own sort.
fn arithmetic_operator(spec: &Spec, term: &Term) -> Option<&'static str> {
    if term.arguments.iter().any(|argument| argument.sort != term.sort) {
        return None;
    }
    match term.primitive(spec)? {
        Primitive::Add => Some("+"),
        Primitive::Subtract => Some("-"),
        Primitive::Multiply => Some("*"),
        _ => None,
    }
}

fn is_integer(expression: &Expression) -> bool {
    expression.form.is_some_and(|form| matches!(form.crossing, Crossing::Integer { .. }))
}

/// Whether every test runner can compare an expression's values for equality as they are.
fn is_scalar(expression: &Expression) -> bool {
    use Crossing::{Boolean, Character, Integer, Names, Text};
    expression.form.is_some_and(|form| {
        matches!(form.crossing, Boolean(_) | Character | Integer { .. } | Names { .. } | Text(_))
    })
}
