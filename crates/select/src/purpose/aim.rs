//! A purpose whose patterns have been read against the classes of a specification.

use pertinent_analysis::Offer;
use pertinent_purpose::{COMPARISONS, Pattern, Purpose};
use pertinent_spec::schedule::matching;
use pertinent_spec::{AxiomId, ClassId, MethodId, ObjectId, Shape, Spec, Term, Variable};
use pertinent_syntax::purpose::{self, Event, Sequence, Spelling};
use pertinent_syntax::{Code, Diagnostic, Kind, Name, Span, Token, closest, lex, listing, phrase};

use crate::Options;

#[derive(Clone, Copy, Debug)]
pub(super) enum Receiver {
    Any,
    Static(ObjectId),
    Variable(usize),
}

/// What a pattern asks of the calls of one method.
#[derive(Clone, Debug)]
pub(super) struct Reading {
    pub method: MethodId,
    pub refused: bool,
    pub axiom: Option<AxiomId>,
    pub receiver: Receiver,
    /// Up to the last that is not `_`.
    pub arguments: Vec<Term>,
    pub conditions: Vec<Term>,
}

#[derive(Clone, Debug)]
pub struct Aim {
    pub purpose: Purpose,
    /// For each pattern. One with none matches no call.
    pub(super) readings: Vec<Vec<Reading>>,
    pub(super) variables: Vec<Variable>,
    /// The variables that stand before a dot. No two are one object.
    pub(super) receivers: Vec<usize>,
    /// For each variable, whether its value outlasts the event that gave it: it stands in two patterns or before a dot.
    pub(super) kept: Vec<bool>,
}

struct Reader<'a> {
    spec: &'a mut Spec,
    /// What tests can call, that of the focus first.
    methods: Vec<MethodId>,
    variables: Vec<Variable>,
    receivers: Vec<usize>,
}

impl Aim {
    /// A name that the specification lacks is only a warning, since the purpose may outlive it.
    pub fn read(
        spec: &mut Spec,
        purpose: Purpose,
        Options { focus, offer: Offer { classes, .. }, .. }: &Options,
        warnings: &mut Vec<Diagnostic>,
    ) -> Result<Aim, Diagnostic> {
        let classes = focus.iter().chain(classes.iter().filter(|class| !focus.contains(class)));
        let classes = classes.filter(|&&class| spec.classes[class].data_type.is_none());
        let methods: Vec<MethodId> = classes.flat_map(|&class| spec.callable(class)).collect();
        if methods.is_empty() {
            return Err(Diagnostic::new(
                Code::Input,
                purpose.span,
                "a purpose is about methods, and no class has any",
            )
            .help("for a data type, use `--cover axioms`, `size=N` or `terms=N`"));
        }
        let mut reader = Reader { spec, methods, variables: Vec::new(), receivers: Vec::new() };
        let readings = purpose.patterns.iter().map(|pattern| match reader.pattern(pattern) {
            Err(unknown) if unknown.code == Code::UnknownLabel => {
                warnings.push(unknown);
                Ok(Vec::new())
            }
            other => other,
        });
        let readings = readings.collect::<Result<Vec<_>, _>>()?;
        let Reader { spec, variables, receivers, .. } = reader;
        let stands_in = |variable: usize, readings: &[Reading]| {
            let terms = readings
                .iter()
                .flat_map(|reading| reading.arguments.iter().chain(&reading.conditions));
            terms.flat_map(Term::variables).any(|own| own == variable)
        };
        let is_kept = |at| {
            receivers.contains(&at) || readings.iter().filter(|own| stands_in(at, own)).count() > 1
        };
        let aim = Aim {
            kept: (0..variables.len()).map(is_kept).collect(),
            purpose,
            readings,
            variables,
            receivers,
        };
        aim.check_variables(spec, warnings).map(|()| aim)
    }

    pub(super) fn all(&self) -> impl Iterator<Item = &Reading> {
        self.readings.iter().flatten()
    }

    /// A misspelt constant would be a variable, and match every value or none.
    fn check_variables(
        &self,
        spec: &Spec,
        warnings: &mut Vec<Diagnostic>,
    ) -> Result<(), Diagnostic> {
        let constants =
            |sort| spec.generators(sort).map(|generator| spec.functions[generator].name());
        let mut bound = vec![false; self.variables.len()];
        for Reading { method, receiver, arguments, conditions, .. } in self.all() {
            if let Receiver::Variable(variable) = receiver {
                bound[*variable] = true;
            }
            let rule = matching(
                spec,
                bound.clone(),
                &spec.methods[*method].parameters,
                arguments,
                conditions,
            );
            if let Some(Variable { name, sort, span, .. }) =
                rule.chosen().find_map(|at| self.variables.get(at))
            {
                return Err(Diagnostic::new(Code::Unbound, *span, format!("nothing gives `{name}` a value"))
                    .help("a variable gets its value where it is first an argument, as in `pay(a) [a % 2 = 0]`")
                    .suggest(name, constants(*sort)));
            }
            arguments
                .iter()
                .chain(conditions)
                .flat_map(Term::variables)
                .for_each(|variable| bound[variable] = true);
        }
        for Variable { name, sort, span, .. } in &self.variables {
            warnings.extend(closest(name, constants(*sort)).map(|constant| {
                Diagnostic::new(
                    Code::Spelling,
                    *span,
                    format!("`{name}` is a variable here, and matches any value"),
                )
                .help(format!("did you mean `{constant}`?"))
            }));
        }
        Ok(())
    }
}

impl Reader<'_> {
    fn pattern(&mut self, pattern: &Pattern) -> Result<Vec<Reading>, Diagnostic> {
        if pattern.event.spelling != Spelling::Regex {
            return self.event(&pattern.event);
        }
        let methods = self.methods.iter().copied();
        let methods: Vec<_> = methods
            .filter(|&method| pattern.matches_label(&self.spec.methods[method].name))
            .collect();
        if !methods.is_empty() {
            return methods
                .into_iter()
                .map(|method| self.reading(&pattern.event, method, None))
                .collect();
        }
        // The label of an automaton may be a pattern in the notation.
        match purpose::parse(&self.spec.sources, pattern.event.name.span)
            .map(|own| (own.events, own.sequence))
        {
            Ok((events, Sequence::Then(parts)))
                if parts.get(1) == Some(&Sequence::Event(0))
                    && events[0].spelling == Spelling::Bare =>
            {
                self.event(&events[0])
            }
            _ => Err(self.unknown(&pattern.event.name, None)),
        }
    }

    fn unknown(&self, Name { text, span }: &Name, class: Option<ClassId>) -> Diagnostic {
        let methods = self.methods.iter().map(|&method| &self.spec.methods[method]);
        let mut names: Vec<&String> = methods
            .filter(|own| class.is_none_or(|class| own.class == class))
            .map(|own| &own.name)
            .collect();
        names.sort();
        names.dedup();
        Diagnostic::new(
            Code::UnknownLabel,
            *span,
            format!("no method that a test can call is `{text}`"),
        )
        .help(format!("the methods are {}", listing(&names)))
        .suggest(text, names)
    }

    /// Reads `method`, `object.method`, `Class.method` or `object:Class.method`.
    fn event(&mut self, event: &Event) -> Result<Vec<Reading>, Diagnostic> {
        let (spec, span) = (&*self.spec, event.name.span);
        let (before, name) = event.name.text.rsplit_once('.').unwrap_or(("", &event.name.text));
        let (object, class) = match before.split_once(':') {
            Some(both) => both,
            None if spec.class_named(before).is_some() => ("", before),
            None => (before, ""),
        };
        if object.contains('.')
            || self.methods.iter().any(|&method| spec.methods[method].name == object)
        {
            return Err(Diagnostic::new(
                Code::Syntax,
                span,
                format!("`{object}` would be the name of an object here"),
            )
            .help("for one event straight after another, put spaces round the dot"));
        }
        let class = match spec.class_named(class) {
            None if !class.is_empty() => {
                return Err(Diagnostic::new(
                    Code::UnknownLabel,
                    span,
                    format!("there is no class `{class}`"),
                )
                .help(format!(
                    "the classes are {}",
                    listing(spec.classes.iter().map(|class| &class.name))
                )));
            }
            class => {
                class.or(spec.objects.iter().find(|own| own.name == object).map(|own| own.class))
            }
        };
        let mut methods = self.methods.clone();
        methods.retain(|&own| {
            spec.methods[own].name == name
                && class.is_none_or(|class| spec.methods[own].class == class)
        });
        let fits = |method: &MethodId| {
            event
                .arguments
                .as_ref()
                .is_some_and(|given| given.len() == spec.methods[*method].parameters.len())
        };
        let exact: Vec<ClassId> =
            methods.iter().filter(|own| fits(own)).map(|&own| spec.methods[own].class).collect();
        methods.retain(|own| fits(own) || !exact.contains(&spec.methods[*own].class));
        let (mut readings, mut error) = (Vec::new(), None);
        for method in methods {
            let known = self.variables.len();
            match self.reading(event, method, Some(object).filter(|object| !object.is_empty())) {
                Ok(reading) => readings.push(reading),
                Err(why) => {
                    self.variables.truncate(known);
                    self.receivers.retain(|&variable| variable < known);
                    error = error.or(Some(why));
                }
            }
        }
        let unknown = || self.unknown(&Name { text: name.to_owned(), span }, class);
        if readings.is_empty() { Err(error.unwrap_or_else(unknown)) } else { Ok(readings) }
    }

    fn receiver(&mut self, name: &str, class: ClassId, span: Span) -> Result<Receiver, Diagnostic> {
        let spec = &*self.spec;
        if let Some(object) = spec.objects.ids().find(|&object| spec.objects[object].name == name) {
            return Ok(Receiver::Static(object));
        }
        let at =
            self.variables.iter().position(|variable| variable.name == name).unwrap_or_else(|| {
                self.variables.push(Variable {
                    name: name.to_owned(),
                    sort: spec.classes[class].sort,
                    declared: false,
                    span,
                });
                self.variables.len() - 1
            });
        let sort = &spec.sorts[self.variables[at].sort];
        if !matches!(sort.shape, Shape::Object(_)) {
            let message = format!("`{name}` is a `{}`, not an object", sort.name);
            return Err(Diagnostic::new(Code::Sort, span, message)
                .help("give the object a name of its own"));
        }
        self.receivers.extend((!self.receivers.contains(&at)).then_some(at));
        Ok(Receiver::Variable(at))
    }

    fn axiom(&self, method: MethodId, Name { text, span }: &Name) -> Result<AxiomId, Diagnostic> {
        let own = &self.spec.methods[method];
        let by_number =
            text.parse::<usize>().ok().and_then(|number| own.axioms.get(number.checked_sub(1)?));
        let by_label =
            own.axioms.iter().find(|&&axiom| self.spec.axioms[axiom].label.as_ref() == Some(text));
        by_label.or(by_number).copied().ok_or_else(|| {
            Diagnostic::new(
                Code::UnknownLabel,
                *span,
                format!("`{}` has no axiom `{text}`", own.name),
            )
            .help(format!("write its label, or a number from 1 to {}", own.axioms.len()))
        })
    }

    fn tokens(&self, span: Span) -> Result<Vec<Token>, Diagnostic> {
        let mut errors = Vec::new();
        let tokens = lex(&self.spec.sources, span, &mut errors);
        errors
            .into_iter()
            .next()
            .map_or_else(|| phrase::check_balance(&tokens).map(|()| tokens), Err)
    }

    fn reading(
        &mut self,
        event: &Event,
        method: MethodId,
        object: Option<&str>,
    ) -> Result<Reading, Diagnostic> {
        let own = self.spec.methods[method].clone();
        let receiver = object
            .map_or(Ok(Receiver::Any), |name| self.receiver(name, own.class, event.name.span))?;
        let axiom = event.axiom.as_ref().map(|name| self.axiom(method, name)).transpose()?;
        let written = event.arguments.as_deref().unwrap_or_default();
        if axiom.is_some() && event.refused {
            return Err(Diagnostic::new(
                Code::Syntax,
                event.span,
                "no axiom fires for a call that is refused",
            )
            .help("leave out `refused` or the axiom"));
        }
        if written.len() > own.parameters.len() {
            let sorts = listing(own.parameters.iter().map(|&sort| &self.spec.sorts[sort].name));
            return Err(Diagnostic::new(
                Code::Sort,
                event.span,
                format!("this has more arguments than `{}`", own.name),
            )
            .help(format!("its parameters are {sorts}")));
        }
        let is_any = |argument: &Name| argument.text == "_" || argument.text == "*";
        let count =
            written.iter().rposition(|argument| !is_any(argument)).map_or(0, |last| last + 1);
        let (mut phrases, mut conditions) = (Vec::new(), Vec::new());
        for (argument, &sort) in written[..count].iter().zip(&own.parameters) {
            let tokens = self.tokens(argument.span)?;
            let compares = COMPARISONS.iter().any(|&symbol| {
                tokens.first().is_some_and(|own| {
                    own.text.starts_with(&symbol[..1]) && own.kind == Kind::Symbol
                })
            });
            let tokens = if compares || is_any(argument) {
                let (name, span) = (format!("_argument{}", self.variables.len()), argument.span);
                let variable = Token {
                    kind: Kind::Word,
                    text: name.clone(),
                    span,
                    glued: false,
                    starts_line: false,
                };
                self.variables.push(Variable { name, sort, declared: true, span });
                let rest = tokens.into_iter();
                conditions.extend(
                    compares
                        .then(|| [variable.clone()].into_iter().chain(rest).collect::<Vec<_>>()),
                );
                vec![variable]
            } else {
                tokens
            };
            phrases.push((tokens, sort));
        }
        if let Some(span) = event.condition {
            conditions.extend(
                phrase::split(&self.tokens(span)?, &["&"]).into_iter().map(<[Token]>::to_vec),
            );
        }
        phrases.extend(conditions.into_iter().map(|tokens| (tokens, self.spec.boolean)));
        let mut arguments = self.spec.read_terms(&phrases, event.span, &mut self.variables)?;
        let conditions = arguments.split_off(count);
        Ok(Reading { method, refused: event.refused, axiom, receiver, arguments, conditions })
    }
}
