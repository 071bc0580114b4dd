//! Resolves the calls in axioms and in tests: the receiver's class, then the method, then the
//! arguments.
//!
//! Which overload of a method is meant depends on its arguments, and those are read together with
//! the other phrases of the clause. So a call is first *queued* in the [`Inference`], and is taken
//! from it once that is solved.

use pertinent_syntax::ast::{Modifier, WrittenCall};
use pertinent_syntax::{Code, Diagnostic, Name, Span, listing, phrase};

use super::{Expected, ExpectedRow, Inference, PhraseId};
use crate::{
    Axiom, ClassId, Head, MethodId, MethodKind, Request, SortId, SortShape, Spec, Term, Value,
    Variable,
};

/// A call whose arguments are still being read.
pub(crate) struct QueuedCall {
    /// The methods that it might be, in the order of the choices for its arguments.
    overloads: Vec<MethodId>,
    arguments: PhraseId,
}

/// A queued call, with the object that it is made on.
pub(crate) struct QueuedRequest {
    receiver: Term,
    call: QueuedCall,
    span: Span,
}

/// What a call is written in.
#[derive(Clone, Copy)]
pub(crate) enum Caller<'a> {
    /// The synchronisation of an axiom of this class.
    Axiom(ClassId),
    /// A test. If nothing gives the receiver's class, one that `prefers` accepts is taken.
    Test { prefers: &'a dyn Fn(&Spec, ClassId) -> bool },
}

/// Which methods of a class a call can reach.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Access {
    /// Those of its `Interface`.
    Public,
    /// Every method and transition.
    Internal,
}

impl Inference {
    /// Queues the event of an axiom of `class`, which is the call that the axiom defines.
    pub(crate) fn add_event(
        &mut self,
        spec: &Spec,
        class: ClassId,
        call: &WrittenCall,
    ) -> Result<QueuedCall, Diagnostic> {
        self.add_call(spec, class, call, Access::Internal)
    }

    fn add_call(
        &mut self,
        spec: &Spec,
        class: ClassId,
        call: &WrittenCall,
        access: Access,
    ) -> Result<QueuedCall, Diagnostic> {
        let name = &call.method.text;
        let overloads: Vec<MethodId> = spec
            .methods_named(class, name)
            .filter(|&method| access == Access::Internal || spec.methods[method].public)
            .collect();
        if overloads.is_empty() {
            return Err(no_such_method(spec, class, &call.method, access));
        }

        let choices =
            overloads.iter().map(|&method| spec.methods[method].parameters.clone()).collect();
        let row = ExpectedRow { owner: format!("`{name}`"), choices, is_token: false };
        Ok(QueuedCall {
            overloads,
            arguments: self.add(&call.arguments, Expected::Row(row), call.span),
        })
    }

    /// The method and the arguments of a call, once the inference is solved.
    pub(crate) fn take_call(&mut self, call: &QueuedCall) -> (MethodId, Vec<Term>) {
        let row = self.take_row(call.arguments);
        (call.overloads[row.choice], row.terms)
    }

    /// The resolved form of a request, once the inference is solved.
    pub(crate) fn take_request(&mut self, request: &QueuedRequest) -> Request {
        let (method, arguments) = self.take_call(&request.call);
        Request { receiver: request.receiver.clone(), method, arguments, span: request.span }
    }

    /// Resolves the receiver of a call, and queues its arguments.
    pub(crate) fn add_request(
        &mut self,
        spec: &mut Spec,
        caller: Caller,
        call: &WrittenCall,
    ) -> Result<QueuedRequest, Diagnostic> {
        let receiver = self.receiver(spec, caller, call)?;
        let SortShape::Object(class) = spec.sorts[receiver.sort].shape else {
            let message = format!("this is a `{}`, not an object", spec.sorts[receiver.sort].name);
            return Err(Diagnostic::new(Code::Sort, receiver.span, message)
                .help("only objects have methods; apply an operation as `name (x)`"));
        };

        let access = match caller {
            Caller::Axiom(home) if home == class || spec.classes[home].parents.contains(&class) => {
                Access::Internal
            }
            _ => Access::Public,
        };
        let queued = self.add_call(spec, class, call, access)?;
        self.check_can_be_called(spec, queued.overloads[0], call.method.span)?;
        Ok(QueuedRequest { receiver, call: queued, span: call.span })
    }

    /// Refuses a call of a transition, and the creation of an object of an abstract class that is
    /// not under test.
    fn check_can_be_called(
        &self,
        spec: &Spec,
        method: MethodId,
        span: Span,
    ) -> Result<(), Diagnostic> {
        let method = &spec.methods[method];
        let class = &spec.classes[method.class];
        let is_abstract = spec.modules[class.module].modifier == Modifier::Abstract;
        match method.kind {
            MethodKind::Transition => {
                Err(Diagnostic::new(Code::Module, span, "a transition cannot be called")
                    .help("it fires by itself; declare it under `Methods` to call it"))
            }
            MethodKind::Creation if is_abstract && !self.focus.contains(&method.class) => {
                let message =
                    format!("`{}` is abstract, so it has no objects of its own", class.name);
                Err(Diagnostic::new(Code::Module, span, message)
                    .help("create an object of a class that inherits from it"))
            }
            _ => Ok(()),
        }
    }

    /// The term for the object that a call is made on. In an axiom, that is `Self` unless another
    /// is written.
    fn receiver(
        &mut self,
        spec: &mut Spec,
        caller: Caller,
        call: &WrittenCall,
    ) -> Result<Term, Diagnostic> {
        match (&call.object, caller) {
            (Some(object), Caller::Test { .. }) => self.named_receiver(spec, caller, object, call),
            (Some(object), Caller::Axiom(_)) if !is_self(object) => {
                self.named_receiver(spec, caller, object, call)
            }
            (_, Caller::Axiom(class)) => {
                Ok(Term::leaf(Head::Variable(Axiom::SELF), spec.classes[class].sort, call.span))
            }
            (None, Caller::Test { .. }) => {
                let help = format!(
                    "write `<o.{}>`, where `o` is created by an earlier event",
                    call.method.text
                );
                Err(Diagnostic::new(Code::Syntax, call.span, "an event needs its object")
                    .help(help))
            }
        }
    }

    fn variable_named(&self, name: &Name) -> Option<usize> {
        self.variables.iter().position(|variable| variable.name == name.text)
    }

    /// The term for the `object` of `object.method`: a known variable, a static object or a new
    /// variable.
    fn named_receiver(
        &mut self,
        spec: &mut Spec,
        caller: Caller,
        object: &Name,
        call: &WrittenCall,
    ) -> Result<Term, Diagnostic> {
        // An argument or a token that is queued already may give the object its sort.
        if self.variable_named(object).is_none() {
            self.propagate(spec)?;
        }
        let written_class = call.class.as_ref().map(|name| class_named(spec, name)).transpose()?;
        let written_sort = written_class.map(|class| spec.classes[class].sort);
        if let Some(variable) = self.variable_named(object) {
            return self.known_receiver(spec, variable, object, written_sort);
        }

        let creates = |class: ClassId| {
            spec.methods_named(class, &call.method.text)
                .any(|method| spec.methods[method].kind == MethodKind::Creation)
        };
        let declared_sort = spec.scope(self.module).variables.get(&object.text).copied();
        let static_object = spec.static_object(self.module, &object.text);

        let sort = if let Some(sort) = declared_sort {
            sort
        } else if let Some(class) = written_class
            && (static_object.is_none() || creates(class))
        {
            spec.classes[class].sort
        } else if let Some(static_object) = static_object {
            let class = spec.objects[static_object].class;
            // A test may create an object that hides a static one.
            let is_hidden = matches!(caller, Caller::Test { .. }) && creates(class);
            if !is_hidden {
                let head = Head::Constant(Value::Object(static_object));
                return Ok(Term::leaf(head, spec.classes[class].sort, object.span));
            }
            spec.classes[class].sort
        } else {
            spec.classes[self.infer_class(spec, caller, object, call)?].sort
        };

        let variable = self.variables.len();
        self.variables.push(Variable {
            name: object.text.clone(),
            sort,
            declared: declared_sort.is_some(),
            span: object.span,
        });
        let narrowest = match written_sort {
            Some(written) if spec.is_subsort(written, sort) => written,
            _ => sort,
        };
        Ok(Term::leaf(Head::Variable(variable), narrowest, object.span))
    }

    /// The term for a receiver that is a known variable. A class that is written after it may only
    /// narrow its sort.
    fn known_receiver(
        &self,
        spec: &Spec,
        variable: usize,
        object: &Name,
        written_sort: Option<SortId>,
    ) -> Result<Term, Diagnostic> {
        let known = &self.variables[variable];
        let sort = written_sort.unwrap_or(known.sort);
        if !spec.is_subsort(sort, known.sort) {
            let message =
                format!("`{}` is a `{}` elsewhere", object.text, spec.sorts[known.sort].name);
            return Err(Diagnostic::new(Code::Sort, object.span, message)
                .related(known.span, "first used here")
                .help("give each object a name of its own"));
        }
        Ok(Term::leaf(Head::Variable(variable), sort, object.span))
    }

    /// The class of a new object about which nothing is known but the call that is made on it.
    fn infer_class(
        &self,
        spec: &Spec,
        caller: Caller,
        object: &Name,
        call: &WrittenCall,
    ) -> Result<ClassId, Diagnostic> {
        let method = &call.method.text;
        // Arguments that stand side by side cannot be counted before they are read, so they count
        // as one.
        let arguments = match phrase::inside(&call.arguments, "(") {
            Some(inner) => phrase::split(inner, &[","]).len(),
            None => call.arguments.len().min(1),
        };

        let scope = spec.scope(self.module);
        let mut classes: Vec<ClassId> =
            spec.classes.ids().filter(|&class| scope.sees(spec.classes[class].module)).collect();
        prefer(&mut classes, |class| spec.has_method(class, method));
        prefer(&mut classes, |class| {
            spec.methods_named(class, method)
                .any(|overload| spec.methods[overload].parameters.len() == arguments)
        });
        if let Caller::Test { prefers } = caller {
            prefer(&mut classes, |class| prefers(spec, class));
            prefer(&mut classes, |class| spec.classes[class].concrete);
        }

        match classes[..] {
            [only] => Ok(only),
            [first, ..] if spec.has_method(first, method) => {
                let name = &object.text;
                let names = listing(classes.iter().map(|&class| &spec.classes[class].name));
                let message = format!("`{name}` could be of the classes {names}");
                let help =
                    format!("say which, as in `{name}:{}.{method}`", spec.classes[first].name);
                Err(Diagnostic::new(Code::Ambiguous, object.span, message).help(help))
            }
            _ => {
                let message = format!("no class in reach has a method `{method}`");
                Err(Diagnostic::new(Code::UnknownName, call.method.span, message)
                    .help("`Use` the class, or declare the method")
                    .suggest(method, spec.methods.iter().map(|method| &method.name)))
            }
        }
    }
}

/// Whether a receiver's name stands for the object that an axiom belongs to.
pub(crate) fn is_self(object: &Name) -> bool {
    matches!(object.text.as_str(), "Self" | "self")
}

/// Keeps only the preferred classes, unless that would leave none.
fn prefer(classes: &mut Vec<ClassId>, is_preferred: impl Fn(ClassId) -> bool) {
    if classes.iter().any(|&class| is_preferred(class)) {
        classes.retain(|&class| is_preferred(class));
    }
}

/// The error for a method that a class lacks, or that the call cannot reach.
fn no_such_method(spec: &Spec, class: ClassId, method: &Name, access: Access) -> Diagnostic {
    let owner = &spec.classes[class].name;
    let name = &method.text;
    let error = |message: String| Diagnostic::new(Code::UnknownName, method.span, message);

    if let Some(hidden) = spec.methods_named(class, name).next() {
        let help = match spec.methods[hidden].kind {
            MethodKind::Transition => "a transition fires by itself, and cannot be called",
            _ => "declare it in the `Interface`, not in the `Body`",
        };
        return error(format!("`{name}` is internal to `{owner}`")).help(help);
    }

    let known: Vec<&String> = spec.classes[class]
        .methods
        .iter()
        .map(|&method| &spec.methods[method])
        .filter(|method| {
            (access == Access::Internal || method.public) && !method.is_implicit_destruction()
        })
        .map(|method| &method.name)
        .collect();
    error(format!("`{owner}` has no method `{name}`"))
        .help(format!("its methods are {}", listing(&known)))
        .suggest(name, &known)
}

/// The class that has this name, or else whose type has it.
fn class_named(spec: &Spec, name: &Name) -> Result<ClassId, Diagnostic> {
    let by_type =
        || spec.classes.ids().find(|&class| spec.sorts[spec.classes[class].sort].name == name.text);
    if let Some(class) = spec.class_named(&name.text).or_else(by_type) {
        return Ok(class);
    }

    let classes: Vec<&String> = spec.classes.iter().map(|class| &class.name).collect();
    Err(Diagnostic::new(Code::UnknownName, name.span, format!("there is no class `{}`", name.text))
        .help(format!("the classes are {}", listing(&classes)))
        .suggest(&name.text, &classes))
}
