//! Resolves calls, in synchronisations and in formulas: the receiver's class, the method, the arguments.

use pertinent_syntax::ast::{Call, Modifier};
use pertinent_syntax::formula::{Formula, Written};
use pertinent_syntax::{Code, Diagnostic, Name, Span, Token, listing, phrase};

use super::{Goal, Inference, Slot};
use crate::schedule::{ALTERNATIVES, count_alternatives};
use crate::{
    Axiom, ClassId, Head, MethodId, MethodKind, Request, Shape, SortId, Spec, Synchronisation,
    Term, Value, Variable,
};

/// A call whose arguments are still being read, with the overloads that it might be.
pub(crate) struct OpenCall {
    methods: Vec<MethodId>,
    arguments: Slot,
}

pub(crate) struct OpenRequest {
    receiver: Term,
    call: OpenCall,
    span: Span,
}

/// A formula whose objects, and any other unknown words, are variables.
#[derive(Clone, Debug)]
pub struct OpenFormula {
    pub formula: Formula<Synchronisation<Request>>,
    pub variables: Vec<Variable>,
}

impl Inference {
    /// Queues the arguments of a call on `class`. From `inside` it, every method and transition is in reach.
    pub(crate) fn add_call(
        &mut self,
        spec: &Spec,
        class: ClassId,
        call: &Call,
        inside: bool,
    ) -> Result<OpenCall, Diagnostic> {
        let (owner, Name { text: name, span }) = (&spec.classes[class].name, &call.method);
        let named: Vec<MethodId> = spec.methods_named(class, name).collect();
        let methods: Vec<MethodId> =
            named.iter().copied().filter(|&method| inside || spec.methods[method].public).collect();
        if let Some(hidden) = named.first().filter(|_| methods.is_empty()) {
            let help = match spec.methods[*hidden].kind {
                MethodKind::Transition => "a transition fires by itself, and cannot be called",
                _ => "declare it in the `Interface`, not in the `Body`",
            };
            return Err(Diagnostic::new(
                Code::UnknownName,
                *span,
                format!("`{name}` is internal to `{owner}`"),
            )
            .help(help));
        }
        if methods.is_empty() {
            let known = spec.classes[class].methods.iter().map(|&method| &spec.methods[method]);
            let known = known.filter(|method| {
                (inside || method.public)
                    && !(method.implicit && method.kind == MethodKind::Destruction)
            });
            let known: Vec<&String> = known.map(|method| &method.name).collect();
            return Err(Diagnostic::new(
                Code::UnknownName,
                *span,
                format!("`{owner}` has no method `{name}`"),
            )
            .help(format!("its methods are {}", listing(&known)))
            .suggest(name, &known));
        }
        let choices =
            methods.iter().map(|&method| spec.methods[method].parameters.clone()).collect();
        let goal = Goal::Row { what: format!("`{name}`"), choices, is_token: false };
        Ok(OpenCall { methods, arguments: self.add(&call.arguments, goal, call.span) })
    }

    pub(crate) fn call(&mut self, call: &OpenCall) -> (MethodId, Vec<Term>) {
        let (choice, arguments) = self.row(call.arguments);
        (call.methods[choice], arguments)
    }

    pub(crate) fn request(&mut self, request: &OpenRequest) -> Request {
        let (method, arguments) = self.call(&request.call);
        Request { receiver: request.receiver.clone(), method, arguments, span: request.span }
    }

    /// Queues a call that is made from an axiom of `within`, or from a test. If nothing gives the receiver's
    /// class, it is the one that `suits` and has the method.
    pub(crate) fn add_request(
        &mut self,
        spec: &mut Spec,
        within: Option<ClassId>,
        call: &Call,
        suits: &dyn Fn(&Spec, ClassId) -> bool,
    ) -> Result<OpenRequest, Diagnostic> {
        let receiver = match &call.object {
            Some(object) if within.is_none() || !matches!(&*object.text, "Self" | "self") => {
                self.receiver(spec, object, call, within.is_none(), suits)?
            }
            _ => {
                let Some(class) = within else {
                    let error =
                        Diagnostic::new(Code::Syntax, call.span, "an event needs its object");
                    return Err(error.help(format!(
                        "write `<o.{}>`, where `o` is created by an earlier event",
                        call.method.text
                    )));
                };
                Term::leaf(Head::Variable(Axiom::SELF), spec.classes[class].sort, call.span)
            }
        };
        let Shape::Object(class) = spec.sorts[receiver.sort].shape else {
            let message = format!("this is a `{}`, not an object", spec.sorts[receiver.sort].name);
            return Err(Diagnostic::new(Code::Sort, receiver.span, message)
                .help("only objects have methods; apply an operation as `name (x)`"));
        };
        let inherited =
            within.is_some_and(|own| own == class || spec.classes[own].parents.contains(&class));
        let open = self.add_call(spec, class, call, inherited)?;
        let is_abstract = spec.modules[spec.classes[class].module].modifier == Modifier::Abstract;
        let problem = match spec.methods[open.methods[0]].kind {
            MethodKind::Transition => Some((
                "a transition cannot be called".to_owned(),
                "it fires by itself; declare it under `Methods` to call it",
            )),
            MethodKind::Creation if is_abstract && !self.focus.contains(&class) => Some((
                format!(
                    "`{}` is abstract, so it has no objects of its own",
                    spec.classes[class].name
                ),
                "create an object of a class that inherits from it",
            )),
            _ => None,
        };
        match problem {
            Some((message, help)) => {
                Err(Diagnostic::new(Code::Module, call.method.span, message).help(help))
            }
            None => Ok(OpenRequest { receiver, call: open, span: call.span }),
        }
    }

    fn receiver(
        &mut self,
        spec: &mut Spec,
        object: &Name,
        call: &Call,
        in_test: bool,
        suits: &dyn Fn(&Spec, ClassId) -> bool,
    ) -> Result<Term, Diagnostic> {
        let position = |variables: &[Variable]| {
            variables.iter().position(|variable| variable.name == object.text)
        };
        if position(&self.variables).is_none() {
            self.propagate(spec)?;
        }
        let written = call.class.as_ref().map(|name| class_named(spec, name)).transpose()?;
        let creates = |class: ClassId| {
            spec.methods_named(class, &call.method.text)
                .any(|method| spec.methods[method].kind == MethodKind::Creation)
        };
        if let Some(at) = position(&self.variables) {
            let sort = self.variables[at].sort;
            return match written.map(|class| spec.classes[class].sort) {
                Some(written) if !spec.is_subsort(written, sort) => {
                    let message =
                        format!("`{}` is a `{}` elsewhere", object.text, spec.sorts[sort].name);
                    Err(Diagnostic::new(Code::Sort, object.span, message)
                        .related(self.variables[at].span, "first used here")
                        .help("give each object a name of its own"))
                }
                written => Ok(Term::leaf(Head::Variable(at), written.unwrap_or(sort), object.span)),
            };
        }
        let declared = spec.scope(self.module).variables.get(&object.text).copied();
        let is_static =
            spec.static_object(self.module, &object.text).map(|id| (id, spec.objects[id].class));
        let sort = match (declared, written, is_static) {
            (Some(sort), ..) => sort,
            (_, Some(class), _) if is_static.is_none() || creates(class) => {
                spec.classes[class].sort
            }
            // A test may create an object that hides a static one.
            (_, _, Some((_, class))) if in_test && creates(class) => spec.classes[class].sort,
            (_, _, Some((id, class))) => {
                return Ok(Term::leaf(
                    Head::Constant(Value::Object(id)),
                    spec.classes[class].sort,
                    object.span,
                ));
            }
            _ => spec.classes[self.infer_class(spec, object, call, in_test, suits)?].sort,
        };
        self.variables.push(Variable {
            name: object.text.clone(),
            sort,
            declared: declared.is_some(),
            span: object.span,
        });
        let sort = written
            .map(|class| spec.classes[class].sort)
            .filter(|&written| spec.is_subsort(written, sort))
            .unwrap_or(sort);
        Ok(Term::leaf(Head::Variable(self.variables.len() - 1), sort, object.span))
    }

    fn infer_class(
        &self,
        spec: &Spec,
        object: &Name,
        call: &Call,
        in_test: bool,
        suits: &dyn Fn(&Spec, ClassId) -> bool,
    ) -> Result<ClassId, Diagnostic> {
        let mut classes: Vec<ClassId> = spec
            .classes
            .ids()
            .filter(|&class| spec.scope(self.module).sees(spec.classes[class].module))
            .collect();
        let given = phrase::inside(&call.arguments, "(")
            .map_or(call.arguments.len().min(1), |inner| phrase::split(inner, &[","]).len());
        let offers = |class, fits: &dyn Fn(&crate::Method) -> bool| {
            spec.methods_named(class, &call.method.text).any(|method| fits(&spec.methods[method]))
        };
        let filters: [&dyn Fn(ClassId) -> bool; 4] = [
            &|class| offers(class, &|_| true),
            &|class| offers(class, &|method| method.parameters.len() == given),
            &|class| suits(spec, class),
            &|class| !in_test || spec.classes[class].concrete,
        ];
        for filter in filters {
            if classes.iter().any(|&class| filter(class)) {
                classes.retain(|&class| filter(class));
            }
        }
        let (name, method) = (&object.text, &call.method.text);
        match classes[..] {
            [only] => Ok(only),
            [first, ..] if offers(first, &|_| true) => {
                let names = listing(classes.iter().map(|&class| &spec.classes[class].name));
                Err(Diagnostic::new(
                    Code::Ambiguous,
                    object.span,
                    format!("`{name}` could be of the classes {names}"),
                )
                .help(format!("say which, as in `{name}:{}.{method}`", spec.classes[first].name)))
            }
            _ => Err(Diagnostic::new(
                Code::UnknownName,
                call.method.span,
                format!("no class in reach has a method `{method}`"),
            )
            .help("`Use` the class, or declare the method")
            .suggest(method, spec.methods.iter().map(|method| &method.name))),
        }
    }
}

fn class_named(spec: &Spec, name: &Name) -> Result<ClassId, Diagnostic> {
    let by_type =
        || spec.classes.ids().find(|&class| spec.sorts[spec.classes[class].sort].name == name.text);
    spec.class_named(&name.text).or_else(by_type).ok_or_else(|| {
        let classes: Vec<&String> = spec.classes.iter().map(|class| &class.name).collect();
        Diagnostic::new(Code::UnknownName, name.span, format!("there is no class `{}`", name.text))
            .help(format!("the classes are {}", listing(&classes)))
            .suggest(&name.text, &classes)
    })
}

impl Spec {
    /// Reads a condition over `variables`, to which it adds any that are new.
    pub fn read_condition(
        &mut self,
        tokens: &[Token],
        near: Span,
        variables: &mut Vec<Variable>,
    ) -> Result<Term, Diagnostic> {
        Ok(self.read_terms(&[(tokens.to_vec(), self.boolean)], near, variables)?.remove(0))
    }

    /// Reads terms of the given sorts together, over `variables`, to which it adds any that are new.
    pub fn read_terms(
        &mut self,
        phrases: &[(Vec<Token>, SortId)],
        near: Span,
        variables: &mut Vec<Variable>,
    ) -> Result<Vec<Term>, Diagnostic> {
        let mut inference = Inference::new(self.outermost_scope());
        (inference.wildcards, inference.variables) = (variables.len(), variables.clone());
        let slots: Vec<Slot> = phrases
            .iter()
            .map(|(tokens, sort)| inference.add(tokens, Goal::Term(*sort), near))
            .collect();
        inference.solve(self)?;
        self.settle_equalities();
        variables.clone_from(&inference.variables);
        Ok(slots.into_iter().map(|slot| inference.term(slot)).collect())
    }

    /// Resolves a formula. An object whose class is not written has the one class that offers all the methods
    /// called on it, or among several the one in `focus`.
    pub fn read_formula(
        &mut self,
        written: &Written,
        focus: &[ClassId],
    ) -> Result<OpenFormula, Diagnostic> {
        let (module, sorts) = (self.outermost_scope(), self.sorts.count());
        let calls: Vec<&Call> =
            written.all_events().into_iter().flat_map(Synchronisation::calls).collect();
        let mut inference = Inference { focus: focus.to_vec(), ..Inference::new(module) };
        let open = written.try_map(&mut |event| {
            if count_alternatives(event) > ALTERNATIVES {
                let message =
                    format!("this event has more alternatives than the limit of {ALTERNATIVES}");
                return Err(
                    Diagnostic::new(Code::Limit, event.calls()[0].span, message).help("split it")
                );
            }
            event.try_map(&mut |call| {
                let name = call.object.as_ref().map(|object| &object.text);
                let offers_all = |spec: &Spec, class: ClassId| {
                    let mut own = calls
                        .iter()
                        .filter(|other| other.object.as_ref().map(|object| &object.text) == name);
                    own.all(|other| spec.methods_named(class, &other.method.text).next().is_some())
                };
                let suits = |spec: &Spec, class| {
                    offers_all(spec, class)
                        && (focus.contains(&class)
                            || spec.classes[class].concrete
                                && !focus.iter().any(|&other| {
                                    offers_all(spec, other)
                                        && spec
                                            .methods_named(other, &call.method.text)
                                            .next()
                                            .is_some()
                                }))
                };
                inference.add_request(self, None, call, &suits)
            })
        })?;
        inference.solve(self)?;
        let formula = open.map(|event| event.map(|request| inference.request(request)));
        if self.sorts.count() > sorts {
            self.settle_equalities();
        }
        Ok(OpenFormula { formula, variables: inference.variables })
    }
}
