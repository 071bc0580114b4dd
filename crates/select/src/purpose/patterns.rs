//! Reads the patterns of a purpose against the methods that tests can call: resolves their names,
//! and parses and checks their arguments and conditions.
//!
//! A name that the specification lacks is an error with the code [`Code::UnknownLabel`], which the
//! caller turns into a warning.

use pertinent_purpose::{COMPARISONS, Pattern};
use pertinent_spec::{AxiomId, ClassId, MethodId, SortId, SortShape, Spec, Term, Variable};
use pertinent_syntax::purpose::{self, PurposeEvent, PurposeExpr, Spelling};
use pertinent_syntax::{Code, Diagnostic, Name, Span, Token, TokenKind, lex, listing, phrase};

use super::class_purpose::{CallPattern, Receiver};

/// Reads the patterns of one purpose, which share their variables.
pub(super) struct PatternReader<'a> {
    spec: &'a mut Spec,
    /// The methods that tests can call.
    methods: Vec<MethodId>,
    pub variables: Vec<Variable>,
    /// The variables that stand before a dot.
    pub receivers: Vec<usize>,
}

/// The parts of `method`, `object.method`, `Class.method` or `object:Class.method`.
struct QualifiedName<'e> {
    object: Option<&'e str>,
    /// The class that is written, or that of the static object.
    class: Option<ClassId>,
    method: &'e str,
}

impl<'a> PatternReader<'a> {
    pub(super) fn new(spec: &'a mut Spec, methods: Vec<MethodId>) -> Self {
        PatternReader { spec, methods, variables: Vec::new(), receivers: Vec::new() }
    }

    /// What a pattern asks of each method that it fits. It fits at least one.
    pub(super) fn read(&mut self, pattern: &Pattern) -> Result<Vec<CallPattern>, Diagnostic> {
        let event = &pattern.event;
        if event.spelling != Spelling::Regex {
            return self.read_named(event);
        }

        let mut methods = self.methods.clone();
        methods.retain(|&method| pattern.matches_label(&self.spec.methods[method].name));
        if !methods.is_empty() {
            return methods
                .into_iter()
                .map(|method| self.for_method(event, method, None))
                .collect();
        }

        // The label of an automaton is a regular expression, but may be written as a pattern.
        if let Ok(parsed) = purpose::parse(&self.spec.sources, event.name.span)
            && let PurposeExpr::Then(parts) = &parsed.sequence
            && parts.get(1) == Some(&PurposeExpr::Event(0))
            && parsed.events[0].spelling == Spelling::Bare
        {
            return self.read_named(&parsed.events[0]);
        }
        Err(self.unknown_method(&event.name.text, event.name.span, None))
    }

    /// Reads an event that names its method. If no method of that name takes its arguments, the
    /// error is the first method's.
    fn read_named(&mut self, event: &PurposeEvent) -> Result<Vec<CallPattern>, Diagnostic> {
        let name = self.qualified_name(&event.name)?;
        let mut patterns = Vec::new();
        let mut first_error = None;
        for method in self.overloads(&name, event) {
            let known_variables = self.variables.len();
            match self.for_method(event, method, name.object) {
                Ok(pattern) => patterns.push(pattern),
                Err(error) => {
                    // Another overload may give these variables other sorts.
                    self.variables.truncate(known_variables);
                    self.receivers.retain(|&variable| variable < known_variables);
                    first_error.get_or_insert(error);
                }
            }
        }

        if !patterns.is_empty() {
            return Ok(patterns);
        }
        Err(first_error
            .unwrap_or_else(|| self.unknown_method(name.method, event.name.span, name.class)))
    }

    fn qualified_name<'e>(&self, name: &'e Name) -> Result<QualifiedName<'e>, Diagnostic> {
        let spec = &*self.spec;
        let (qualifier, method) = name.text.rsplit_once('.').unwrap_or(("", &name.text));
        let (object, class_name) = match qualifier.split_once(':') {
            Some(both) => both,
            None if spec.class_named(qualifier).is_some() => ("", qualifier),
            None => (qualifier, ""),
        };

        // `push.pop` is probably meant as two events.
        let names_a_method = self.methods.iter().any(|&id| spec.methods[id].name == object);
        if object.contains('.') || names_a_method {
            let message = format!("`{object}` would be the name of an object here");
            let help = "for one event straight after another, put spaces round the dot";
            return Err(Diagnostic::new(Code::Syntax, name.span, message).help(help));
        }

        let written_class = spec.class_named(class_name);
        if written_class.is_none() && !class_name.is_empty() {
            let message = format!("there is no class `{class_name}`");
            let classes = listing(spec.classes.iter().map(|class| &class.name));
            let help = format!("the classes are {classes}");
            return Err(Diagnostic::new(Code::UnknownLabel, name.span, message).help(help));
        }
        let static_object = spec.objects.iter().find(|candidate| candidate.name == object);
        Ok(QualifiedName {
            object: if object.is_empty() { None } else { Some(object) },
            class: written_class.or(static_object.map(|object| object.class)),
            method,
        })
    }

    /// The methods with a name. Within one class, those with exactly as many parameters as the
    /// event has arguments are preferred to the others.
    fn overloads(&self, name: &QualifiedName, event: &PurposeEvent) -> Vec<MethodId> {
        let methods = &self.spec.methods;
        let mut overloads = self.methods.clone();
        overloads.retain(|&id| {
            methods[id].name == name.method
                && name.class.is_none_or(|class| methods[id].class == class)
        });

        let written = event.arguments.as_ref().map(Vec::len);
        let is_exact = |id: MethodId| written == Some(methods[id].parameters.len());
        let exact = overloads.iter().filter(|&&id| is_exact(id));
        let classes_with_exact: Vec<ClassId> = exact.map(|&id| methods[id].class).collect();
        overloads.retain(|&id| is_exact(id) || !classes_with_exact.contains(&methods[id].class));
        overloads
    }

    fn unknown_method(&self, name: &str, span: Span, class: Option<ClassId>) -> Diagnostic {
        let methods = self.methods.iter().map(|&method| &self.spec.methods[method]);
        let mut names: Vec<&String> = methods
            .filter(|method| class.is_none_or(|class| method.class == class))
            .map(|method| &method.name)
            .collect();
        names.sort();
        names.dedup();

        let message = format!("no method that a test can call is `{name}`");
        Diagnostic::new(Code::UnknownLabel, span, message)
            .help(format!("the methods are {}", listing(&names)))
            .suggest(name, names)
    }

    /// Reads an event as a pattern for the calls of one method, on the `object` that is written.
    fn for_method(
        &mut self,
        event: &PurposeEvent,
        id: MethodId,
        object: Option<&str>,
    ) -> Result<CallPattern, Diagnostic> {
        let receiver = match object {
            Some(name) => self.receiver(name, self.spec.methods[id].class, event.name.span)?,
            None => Receiver::Any,
        };
        let axiom = event.axiom.as_ref().map(|name| self.axiom(id, name)).transpose()?;
        if axiom.is_some() && event.refused {
            let message = "no axiom fires for a call that is refused";
            let help = "leave out `refused` or the axiom";
            return Err(Diagnostic::new(Code::Syntax, event.span, message).help(help));
        }

        let method = &self.spec.methods[id];
        let written = event.arguments.as_deref().unwrap_or_default();
        if written.len() > method.parameters.len() {
            let message = format!("this has more arguments than `{}`", method.name);
            let sorts = listing(method.parameters.iter().map(|&sort| &self.spec.sorts[sort].name));
            let help = format!("its parameters are {sorts}");
            return Err(Diagnostic::new(Code::Sort, event.span, message).help(help));
        }

        let last_constrained = written.iter().rposition(|argument| !is_wildcard(argument));
        let count = last_constrained.map_or(0, |last| last + 1);
        let sorts = method.parameters.clone();
        let mut arguments = self.terms(event, &written[..count], &sorts)?;
        let conditions = arguments.split_off(count);
        Ok(CallPattern {
            method: id,
            refused: event.refused,
            axiom,
            receiver,
            arguments,
            conditions,
        })
    }

    /// A term for each of some arguments of an event, and then one for each condition.
    fn terms(
        &mut self,
        event: &PurposeEvent,
        arguments: &[Name],
        sorts: &[SortId],
    ) -> Result<Vec<Term>, Diagnostic> {
        let mut phrases = Vec::new();
        let mut conditions = Vec::new();
        for (argument, &sort) in arguments.iter().zip(sorts) {
            let tokens = self.tokens(argument.span)?;
            if starts_with_comparison(&tokens) {
                // `push(> 3)` stands for `push(x) [x > 3]`.
                let variable = self.new_variable(sort, argument.span);
                conditions.push([vec![variable.clone()], tokens].concat());
                phrases.push((vec![variable], sort));
            } else if is_wildcard(argument) {
                phrases.push((vec![self.new_variable(sort, argument.span)], sort));
            } else {
                phrases.push((tokens, sort));
            }
        }

        if let Some(span) = event.condition {
            let tokens = self.tokens(span)?;
            conditions.extend(phrase::split(&tokens, &["&"]).into_iter().map(<[Token]>::to_vec));
        }
        phrases.extend(conditions.into_iter().map(|tokens| (tokens, self.spec.boolean)));
        self.spec.read_terms(&phrases, event.span, &mut self.variables)
    }

    /// Declares a variable for an argument that has no name, and returns a token that names it.
    fn new_variable(&mut self, sort: SortId, span: Span) -> Token {
        let name = format!("_argument{}", self.variables.len());
        self.variables.push(Variable { name: name.clone(), sort, declared: true, span });
        Token { kind: TokenKind::Word, text: name, span, glued: false, starts_line: false }
    }

    fn tokens(&self, span: Span) -> Result<Vec<Token>, Diagnostic> {
        let mut errors = Vec::new();
        let tokens = lex(&self.spec.sources, span, &mut errors);
        if let Some(error) = errors.into_iter().next() {
            return Err(error);
        }
        phrase::check_balance(&tokens)?;
        Ok(tokens)
    }

    /// The static object with a name, or else the variable with it, which is declared if it is new.
    fn receiver(&mut self, name: &str, class: ClassId, span: Span) -> Result<Receiver, Diagnostic> {
        let spec = &*self.spec;
        if let Some(object) = spec.objects.ids().find(|&object| spec.objects[object].name == name) {
            return Ok(Receiver::Static(object));
        }

        let variable = match self.variables.iter().position(|variable| variable.name == name) {
            Some(known) => known,
            None => {
                let sort = spec.classes[class].sort;
                self.variables.push(Variable {
                    name: name.to_owned(),
                    sort,
                    declared: false,
                    span,
                });
                self.variables.len() - 1
            }
        };
        let sort = &spec.sorts[self.variables[variable].sort];
        if !matches!(sort.shape, SortShape::Object(_)) {
            let message = format!("`{name}` is a `{}`, not an object", sort.name);
            let help = "give the object a name of its own";
            return Err(Diagnostic::new(Code::Sort, span, message).help(help));
        }

        if !self.receivers.contains(&variable) {
            self.receivers.push(variable);
        }
        Ok(Receiver::Variable(variable))
    }

    /// The axiom of a method that has a label, or else a number, counted from 1.
    fn axiom(&self, method: MethodId, Name { text, span }: &Name) -> Result<AxiomId, Diagnostic> {
        let method = &self.spec.methods[method];
        let has_label = |&&axiom: &&AxiomId| self.spec.axioms[axiom].label.as_ref() == Some(text);
        if let Some(&axiom) = method.axioms.iter().find(has_label) {
            return Ok(axiom);
        }
        if let Ok(number @ 1..) = text.parse::<usize>()
            && let Some(&axiom) = method.axioms.get(number - 1)
        {
            return Ok(axiom);
        }

        let message = format!("`{}` has no axiom `{text}`", method.name);
        let help = format!("write its label, or a number from 1 to {}", method.axioms.len());
        Err(Diagnostic::new(Code::UnknownLabel, *span, message).help(help))
    }
}

fn is_wildcard(argument: &Name) -> bool {
    argument.text == "_" || argument.text == "*"
}

/// Only the first character is compared, since the lexer may split or join the symbols after it.
fn starts_with_comparison(tokens: &[Token]) -> bool {
    let Some(first) = tokens.first() else { return false };
    first.kind == TokenKind::Symbol
        && COMPARISONS.iter().any(|symbol| first.text.starts_with(&symbol[..1]))
}
