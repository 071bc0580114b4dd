//! Resolves one method: its call, which parameters are results, and how the program refuses it.
//!
//! The call is the one that the user wrote, or else the conventional one. Any parameter that the
//! call does not mention is a result. The program refuses a call by raising a listed exception, or
//! by returning a *sentinel*, such as `false`. A sentinel that a successful call could return too
//! is an error, since no test could tell the two apart.

use pertinent_analysis::can_refuse;
use pertinent_spec::{Method, MethodId, MethodKind, MethodMeaning};
use pertinent_syntax::{Code, Diagnostic, Span};
use serde_json::Value as Json;

use super::{Implementation, Resolver, parse_template};
use crate::bound::RESULT_TUPLE;
use crate::crossing::CrossingDeriver;
use crate::protocol::{Definition, DefinitionRole, Natives, is_nothing};
use crate::template::{Piece, placeholder};
use crate::{
    BoundMethod, CallConfig, ClassConfig, Crossing, Located, RefusalSignal, Template, convention,
    operations,
};

impl<'a> Resolver<'a> {
    /// Binds a method of the class that `table` is about, and defines its call for the driver.
    /// `owner` is the implementation in which the program has the method.
    pub(super) fn add_method(
        &mut self,
        id: MethodId,
        table: &ClassConfig,
        owner: Implementation,
    ) -> Result<(), Diagnostic> {
        let bound = self.bind_method(id, table, owner)?;
        let creates = self.model.spec.methods[id].kind == MethodKind::Creation;
        let role = if creates { DefinitionRole::Create } else { DefinitionRole::Call };
        self.define(definition_of(&bound, role, table), bound.span);
        self.binding.methods.insert(id, bound);
        Ok(())
    }

    /// Works out everything about a method's call. The result refers to the next definition that
    /// will be added.
    pub(super) fn bind_method(
        &mut self,
        id: MethodId,
        table: &ClassConfig,
        owner: Implementation,
    ) -> Result<BoundMethod, Diagnostic> {
        let method = &self.model.spec.methods[id];
        let written_call = self.call_entry(id, table).and_then(|entry| entry.call.clone());
        let explicit = written_call.is_some() || method.meaning != MethodMeaning::Axioms;
        let source = match written_call {
            Some(source) => source,
            None => Located {
                value: self.conventional_call(id, table, owner)?,
                span: table.implementation.span,
            },
        };

        let template = self.template_of(id, &source)?;
        let results = self.which_are_results(id, &template);
        if method.kind == MethodKind::Creation
            && (results.contains(&true) || template.mentions(&Piece::Receiver))
        {
            let message = format!(
                "`{}` creates the object, so its call takes every parameter and has no `$self`",
                method.name
            );
            return Err(method_error(method, source.span, message)
                .help("write it as in `$class($1, size=$2)`"));
        }

        let crossings = self.parameter_crossings(method)?;
        let mut bound = BoundMethod {
            template,
            explicit,
            span: source.span,
            returned: returned_crossing(&crossings, &results),
            results,
            crossings,
            natives: Natives::default(),
            stubbed: table.stub,
            exceptions: Vec::new(),
            sentinels: Vec::new(),
            atomic: table.atomic,
            definition: self.binding.definitions.len(),
        };
        self.add_refusals(id, &mut bound, table, owner.table)?;
        Ok(bound)
    }

    /// The entry for a method under `calls`. A key such as `put/2` takes precedence over `put`.
    pub(super) fn call_entry<'t>(
        &self,
        id: MethodId,
        table: &'t ClassConfig,
    ) -> Option<&'t CallConfig>
    where
        'a: 't,
    {
        let method = &self.model.spec.methods[id];
        if let MethodMeaning::Operation(function) = method.meaning {
            return self.config.operation_entry(self.model.spec, function);
        }
        let with_key = |key: &str| table.calls.iter().find(|entry| entry.name.value == key);
        with_key(&convention::key(method)).or_else(|| with_key(&method.name))
    }

    /// The language's call for a built-in comparison, if every class answers to one.
    pub(super) fn usual_comparison(&self, meaning: MethodMeaning) -> Option<&'static str> {
        match meaning {
            MethodMeaning::Equality => self.binding.language.equality_call,
            MethodMeaning::Hash => self.binding.language.equal_hashes_call,
            _ => None,
        }
    }

    fn conventional_call(
        &self,
        id: MethodId,
        table: &ClassConfig,
        owner: Implementation,
    ) -> Result<String, Diagnostic> {
        let spec = self.model.spec;
        let language = self.binding.language;
        match spec.methods[id].meaning {
            MethodMeaning::Axioms => {
                convention::call(self.model, id, table, language, owner.description)
            }
            MethodMeaning::Operation(function) => {
                operations::by_convention(spec, function, owner.table, language, owner.description)
            }
            comparison => Ok(self.usual_comparison(comparison).unwrap_or_default().to_owned()),
        }
    }

    fn template_of(&self, id: MethodId, source: &Located<String>) -> Result<Template, Diagnostic> {
        let spec = self.model.spec;
        let MethodMeaning::Operation(function) = spec.methods[id].meaning else {
            return parse_template(source, spec.methods[id].parameters.len());
        };
        // The source of an operation numbers its arguments, which are not its method's parameters.
        let call = parse_template(source, spec.functions[function].arguments.len())?;
        let language = self.binding.language;
        Ok(operations::as_method(spec, id, function, call, language, &self.config.in_place))
    }

    /// For each parameter, whether it is a result. A built-in meaning fixes that for any call.
    fn which_are_results(&self, id: MethodId, template: &Template) -> Vec<bool> {
        let method = &self.model.spec.methods[id];
        let is_result = |position| match method.meaning {
            MethodMeaning::Axioms => !template.mentions(&Piece::Parameter(position)),
            _ => position >= self.model.inputs(id),
        };
        (0..method.parameters.len()).map(is_result).collect()
    }

    fn parameter_crossings(&self, method: &Method) -> Result<Vec<Crossing>, Diagnostic> {
        let spec = self.model.spec;
        let mut deriver = CrossingDeriver::new(spec, self.config, &self.declared);
        let crossings: Result<Vec<_>, _> =
            method.parameters.iter().map(|&sort| deriver.derive(sort)).collect();
        crossings.map_err(|culprit| {
            let sort = &spec.sorts[culprit];
            let message = format!("values of `{}` have no form in the program", sort.name);
            method_error(method, sort.span, message).help(
                "a sort crosses if it is a number, constants alone, a list, an option, \
                 or one generator, and does not otherwise contain itself",
            )
        })
    }

    /// Fills in the exceptions and sentinels by which the program refuses a method. They are those
    /// of the method's entry in `table`, if it lists any, and otherwise those of `owner`.
    fn add_refusals(
        &mut self,
        id: MethodId,
        bound: &mut BoundMethod,
        table: &ClassConfig,
        owner: &ClassConfig,
    ) -> Result<(), Diagnostic> {
        let spec = self.model.spec;
        let language = self.binding.language;
        let method = &spec.methods[id];
        let creates = method.kind == MethodKind::Creation;
        let method_signals = self.call_entry(id, table).and_then(|entry| entry.refuses.as_ref());
        // A call with no result may give "nothing" when it succeeds. A list that is written for
        // this very method is taken as the user's word that it does not.
        let success_gives_nothing =
            language.every_call_has_value && !creates && method_signals.is_none();

        for Located { value: signal, span } in method_signals.unwrap_or(&owner.refuses) {
            match signal {
                RefusalSignal::Exception(name) => {
                    bound.exceptions.push(name.clone());
                    self.binding.exceptions.push(Located { value: name.clone(), span: *span });
                }
                RefusalSignal::Value(_) if !self.uses_sentinels(id, bound) => {}
                RefusalSignal::Value(literal) => {
                    let may_mean_success = match &bound.returned {
                        Some(returned) => returned.can_be(literal),
                        None => success_gives_nothing && is_nothing(literal),
                    };
                    if may_mean_success {
                        return Err(self.ambiguous_sentinel(method, table, literal, *span));
                    }
                    bound.sentinels.push(literal.clone());
                }
            }
        }

        // An operation that returns nothing must be seen to do so, if it is to be recognised as
        // one that changes its argument in place.
        let is_operation = matches!(method.meaning, MethodMeaning::Operation(_));
        if self.config.in_place.is_being_probed && creates && is_operation {
            bound.sentinels.push((language.nothing)());
        }

        // The specification itself may name the exception for a refusal.
        for &refusal in &method.refusals {
            let axiom = &spec.axioms[refusal];
            if let Some(name) = &axiom.raises {
                self.binding.exceptions.push(Located { value: name.clone(), span: axiom.span });
            }
        }
        Ok(())
    }

    /// Do sentinels apply to a method? They do not if the specification never refuses it, or says
    /// nothing of its success: its return values then mean something else.
    fn uses_sentinels(&self, id: MethodId, bound: &BoundMethod) -> bool {
        let mut input_mask = 0;
        for (position, &is_result) in bound.results.iter().enumerate() {
            if !is_result {
                input_mask |= 1 << position;
            }
        }
        !self.model.spec.methods[id].only_refuses()
            && can_refuse(self.model, &self.least_tokens, id, input_mask)
    }

    fn ambiguous_sentinel(
        &self,
        method: &Method,
        table: &ClassConfig,
        literal: &Json,
        span: Span,
    ) -> Diagnostic {
        let name = &method.name;
        let sentinel = self.binding.dialect().sentinel(literal);
        let message = format!("`{sentinel}` cannot tell a refusal of `{name}` from its success");
        method_error(method, span, message).help(format!(
            "under [bind.{}.calls], give it its own list, \
             as in `{name} = {{ refuses = [\"{}\"] }}`",
            table.name.value, self.binding.language.example_exception
        ))
    }
}

fn method_error(method: &Method, span: Span, message: String) -> Diagnostic {
    Diagnostic::new(Code::Binding, span, message)
        .related(method.span, "the method is declared here")
}

/// The crossing of what a call returns: nothing, the one result, or a tuple of the results.
fn returned_crossing(crossings: &[Crossing], is_result: &[bool]) -> Option<Crossing> {
    let results = crossings.iter().zip(is_result).filter(|(_, is_result)| **is_result);
    let mut parts: Vec<Crossing> = results.map(|(crossing, _)| crossing.clone()).collect();
    if parts.len() <= 1 {
        return parts.pop();
    }
    Some(Crossing::Record { generator: RESULT_TUPLE, parts, fields: None, type_name: None })
}

/// A method's call as the driver has it, which knows only of the parameters that are passed.
pub(super) fn definition_of(
    bound: &BoundMethod,
    role: DefinitionRole,
    table: &ClassConfig,
) -> Definition {
    let source = bound.template.rewritten("$self", |position| {
        let earlier_inputs = bound.results[..position].iter().filter(|is_result| !**is_result);
        placeholder(earlier_inputs.count())
    });
    let inputs = bound.crossings.iter().zip(&bound.results).filter(|(_, is_result)| !**is_result);
    Definition {
        parameters: inputs.map(|(crossing, _)| crossing.shape()).collect(),
        result: bound.returned.as_ref().map(Crossing::shape),
        sentinels: bound.sentinels.clone(),
        ..Definition::new(role, source, table)
    }
}
