//! The tests of a data type as the steps of exported tests.
//!
//! An observation that the axioms give a value is compared with that. Any other is kept in a variable, to be passed on
//! or compared with the other side. A test ends with a note where it would need more of one than sums and products.

use pertinent_binding::source::{Expression, Whole};
use pertinent_binding::{Binding, Crossing, Source};
use pertinent_semantics::instance::{Instance, constant, undefined_in};
use pertinent_semantics::{Call, Model};
use pertinent_spec::{
    Comparison, Head, MethodId, MethodKind, MethodMeaning, ObjectId, Primitive, Term, Value, deep,
};

use super::Step;

enum Operand<'b> {
    /// A value of an observable sort, or the object that holds one of an implemented sort.
    Known(Value),
    /// A variable, with the method that gave its value.
    Kept(Expression<'b>, MethodId),
}

pub(super) struct Writer<'w, 'b> {
    pub model: &'b Model<'b>,
    pub binding: &'b Binding,
    pub source: &'w mut Source<'b>,
    pub steps: &'w mut Vec<Step<'b>>,
    pub objects: u32,
}

/// Why a test cannot go on.
type Written<T> = Result<T, String>;

impl<'b> Writer<'_, 'b> {
    fn beyond(&self, term: &Term) -> String {
        format!(
            "the axioms give `{}` no value that a test could compute with",
            self.model.spec.show_term(term)
        )
    }

    /// The call for a term that the program performs, after the steps for its arguments.
    fn call(&mut self, term: &Term) -> Written<Option<(Expression<'b>, Call<Option<Value>>)>> {
        let spec = self.model.spec;
        let (method, receiver) = match &term.head {
            Head::Apply(function) => (spec.method_for(*function), spec.receiver_of(*function)),
            Head::Equal(sort) => (
                spec.class_for(*sort)
                    .and_then(|class| spec.comparison(class, MethodMeaning::Equality)),
                Some(0),
            ),
            _ => (None, None),
        };
        let Some(method) = method else { return Ok(None) };
        let creates = spec.methods[method].kind == MethodKind::Creation;
        let mut operands = term
            .arguments
            .iter()
            .map(|part| deep(|| self.operand(part)))
            .collect::<Written<Vec<_>>>()?;
        self.objects += 1;
        let object = match receiver.filter(|_| !creates).map(|at| operands.remove(at)) {
            Some(Operand::Known(Value::Object(object))) => object,
            _ => ObjectId(self.objects),
        };
        let known = operands
            .iter()
            .map(|own| if let Operand::Known(value) = own { Some(value.clone()) } else { None });
        let call =
            Call { object, method, arguments: known.chain((!creates).then_some(None)).collect() };
        let kept = |at: usize| {
            if let Some(Operand::Kept(own, _)) = operands.get(at) {
                own.source.clone()
            } else {
                String::new()
            }
        };
        Ok(Some((self.source.call_with(&call, &kept), call)))
    }

    fn operand(&mut self, term: &Term) -> Written<Operand<'b>> {
        let (model, spec) = (self.model, self.model.spec);
        if let Head::Constant(value) = &term.head {
            return Ok(Operand::Known(value.clone()));
        }
        let Some((expression, call)) = self.call(term)? else {
            let mut arguments = Vec::new();
            for part in term
                .arguments
                .iter()
                .filter(|_| spec.class_for(term.sort).is_none() && term.head != Head::Defined)
            {
                let Operand::Known(value) = deep(|| self.operand(part))? else {
                    return Err(self.beyond(part));
                };
                arguments.push(constant(part.sort, value));
            }
            let applied = Some(Term { head: term.head.clone(), arguments, ..*term })
                .filter(|own| own.arguments.len() == term.arguments.len());
            return applied
                .and_then(|own| model.value_of(&own).ok()?)
                .map(Operand::Known)
                .ok_or_else(|| self.beyond(term));
        };
        if spec.methods[call.method].kind == MethodKind::Creation {
            self.steps
                .push(Step::Keep { name: self.source.name(call.object, None), value: expression });
            return Ok(Operand::Known(Value::Object(call.object)));
        }
        if let Some(value) = model.value_of(term).ok().flatten() {
            let allowed = self
                .source
                .results(call.method, std::slice::from_ref(&value))
                .into_iter()
                .collect();
            self.steps.push(Step::Expect { actual: expression, allowed });
            return Ok(Operand::Known(value));
        }
        let name = self.source.variable("result");
        let variable = Expression { source: name.clone(), form: expression.form, method: None };
        self.steps.push(Step::Keep { name, value: expression });
        Ok(Operand::Kept(variable, call.method))
    }

    /// A boolean term as a variable with the value that makes the term true, unless the axioms settle it.
    fn condition(
        &mut self,
        term: &Term,
        truth: bool,
    ) -> Written<Option<(Expression<'b>, pertinent_binding::Datum<'b>)>> {
        let spec = self.model.spec;
        if term.primitive(spec) == Some(Primitive::Not) {
            return self.condition(&term.arguments[0], !truth);
        }
        let (kept, value) = match (&term.head, &term.arguments[..]) {
            (Head::Defined, [part]) if truth => return self.operand(part).map(|_| None),
            (Head::Equal(sort), [left, right]) if truth && spec.class_for(*sort).is_none() => {
                match (self.operand(left)?, self.operand(right)?) {
                    (Operand::Known(value), other) | (other, Operand::Known(value)) => {
                        (other, value)
                    }
                    _ => return Err(self.beyond(left)),
                }
            }
            _ => (self.operand(term)?, spec.truth(truth)),
        };
        let Operand::Kept(variable, method) = kept else { return Ok(None) };
        Ok(self.source.results(method, &[value]).map(|datum| (variable, datum)))
    }

    /// Source for a whole number that rests on results which the axioms leave open.
    fn whole(&mut self, term: &Term) -> Written<String> {
        let (spec, language) = (self.model.spec, self.binding.language);
        let sign = match term
            .primitive(spec)
            .filter(|_| term.arguments.iter().all(|own| own.sort == term.sort))
        {
            Some(Primitive::Add) => "+",
            Some(Primitive::Subtract) => "-",
            Some(Primitive::Multiply) => "*",
            _ => "",
        };
        if !sign.is_empty() {
            let (left, right) = (
                deep(|| self.whole(&term.arguments[0]))?,
                deep(|| self.whole(&term.arguments[1]))?,
            );
            return Ok(format!("({left} {sign} {right})"));
        }
        let is_whole = |own: &Expression| {
            own.form.is_some_and(|form| matches!(form.crossing, Crossing::Integer { .. }))
        };
        let source = match self.operand(term)? {
            Operand::Known(value) if self.model.step(term.sort) == 1 => value
                .as_i128()
                .and_then(|own| i64::try_from(own).ok())
                .and_then(|own| language.dialect().whole(Whole::Literal(own))),
            Operand::Kept(own, _) if is_whole(&own) => {
                language.dialect().whole(Whole::Variable(&own.source))
            }
            _ => None,
        };
        source.ok_or_else(|| self.beyond(term))
    }

    fn claim(&mut self, claim: &Term) -> Written<()> {
        let (model, spec) = (self.model, self.model.spec);
        if let Some(term) = undefined_in(spec, claim) {
            let (call, Call { method, .. }) = self.call(term)?.ok_or_else(|| self.beyond(term))?;
            let bound = &self.binding.methods[&method];
            self.steps.push(Step::Refuse {
                call,
                exceptions: bound.exceptions.clone(),
                sentinels: bound.sentinels.clone(),
            });
            return Ok(());
        }
        let is_open = |side: &Term| !matches!(model.value_of(side), Ok(Some(_)));
        let computes = |side: &Term| is_open(side) && side.primitive(spec).is_some();
        if let Some(comparison) = claim.comparison(spec).filter(|_| is_open(claim))
            && (!matches!(claim.head, Head::Equal(_)) || claim.arguments.iter().any(computes))
        {
            let (left, right) =
                (self.whole(&claim.arguments[0])?, self.whole(&claim.arguments[1])?);
            let sign = match comparison {
                Comparison::Equal if matches!(claim.head, Head::Differ(_)) => "!=",
                Comparison::Equal => "",
                Comparison::Less => "<",
                Comparison::AtMost => "<=",
                Comparison::AtLeast => ">=",
                Comparison::Greater => ">",
            };
            let truth = || self.binding.dialect().sentinel(&true.into());
            let (actual, expected) = if sign.is_empty() {
                (left, right)
            } else {
                (format!("{left} {sign} {right}"), truth())
            };
            self.steps.push(Step::Is { actual, expected });
            return Ok(());
        }
        if let (Head::Equal(_), [left, right]) = (&claim.head, &claim.arguments[..])
            && is_open(left)
            && is_open(right)
        {
            use Crossing::{Boolean, Character, Integer, Names, Text};
            let is_scalar = |own: &Expression| {
                own.form.is_some_and(|form| {
                    matches!(
                        form.crossing,
                        Boolean(_) | Character | Integer { .. } | Names { .. } | Text(_)
                    )
                })
            };
            return match (self.operand(left)?, self.operand(right)?) {
                (Operand::Kept(left, _), Operand::Kept(right, _)) if is_scalar(&left) => {
                    self.steps.push(Step::Agree { left: left.source, right: right.source });
                    Ok(())
                }
                _ => Err(self.beyond(left)),
            };
        }
        let expected = self.condition(claim, true)?;
        self.steps
            .extend(expected.map(|(actual, value)| Step::Expect { actual, allowed: vec![value] }));
        Ok(())
    }

    pub(super) fn add(&mut self, instance: &Instance) -> Written<()> {
        let observations = self.model.bounded_observations(instance);
        if observations.is_empty() {
            return Err("its numbers do not fit the program's types".to_owned());
        }
        for premise in &instance.premises {
            let wanted = self.condition(&instance.ground(premise), true)?;
            self.steps.extend(wanted.map(|(actual, value)| Step::StopUnless { actual, value }));
        }
        observations.iter().try_for_each(|(_, claim)| self.claim(claim))
    }
}
