//! The steps that a user has taken through a specification, and what can be said of the next.

use std::fmt::Write;

use pertinent_analysis::{Transit, Ways, examples, marking, receivers, shown_name, ways};
use pertinent_oracle::why_refused;
use pertinent_report::excerpts;
use pertinent_semantics::{Call, FormulaTest, Model, Ranges, Situation};
use pertinent_session::Refusal;
use pertinent_session::project::Project;
use pertinent_spec::{
    ClassId, MethodKind, ObjectId, OpenFormula, Shape, Spec, Synchronisation, Value,
};
use pertinent_syntax::{Code, Diagnostic, formula, lex};

use crate::output::{self};

/// Results that may be left out of a call.
const RESULTS: usize = 4;

enum Step {
    /// Each outcome, and the one that was taken.
    Fired(Vec<Transit>, usize),
    Refused(Call),
}

pub struct Simulation {
    focus: Vec<ClassId>,
    ranges: Ranges,
    start: Situation,
    steps: Vec<Step>,
}

/// A call as it was typed, and the names that it gives to new objects.
struct Typed {
    call: Call<Option<Value>>,
    names: Vec<String>,
}

fn refusal<T>(message: &str, help: &str) -> Result<T, Diagnostic> {
    Err(Diagnostic::new(Code::Input, None, message).help(help))
}

impl Step {
    fn transit(&self) -> Option<&Transit> {
        if let Step::Fired(ways, taken) = self { ways.get(*taken) } else { None }
    }
}

impl Simulation {
    pub fn start(project: &Project, spec: &Spec, focus: &[String]) -> Result<Simulation, Refusal> {
        let (model, all) = (project.model(spec)?, Vec::from_iter(spec.concrete_classes()));
        if all.is_empty() {
            refusal(
                "there is no class to step through",
                "`pertinent eval` gives the value of a term",
            )?;
        }
        let focus = if focus.is_empty() { all } else { project.focus(spec, focus)? };
        Ok(Simulation {
            focus,
            start: Situation::new(&model, &[]).map_err(|stop| stop.diagnostic())?,
            ranges: model.ranges,
            steps: Vec::new(),
        })
    }

    fn model<'s>(&self, spec: &'s Spec) -> Model<'s> {
        Model::new(spec, self.ranges.clone())
    }

    fn here(&self) -> &Situation {
        self.steps
            .iter()
            .rev()
            .find_map(Step::transit)
            .map_or(&self.start, |transit| &transit.after)
    }

    /// The tokens, a call for each case that can happen, and the methods that have none.
    pub fn state(&self, spec: &Spec) -> String {
        let (model, here, mut out) = (self.model(spec), self.here(), String::new());
        for (name, class, tokens) in marking(spec, here) {
            _ = writeln!(out, "  {name} : {}   {}", spec.classes[class].name, tokens.join(", "));
        }
        let creates = |method: &_| spec.methods[*method].kind == MethodKind::Creation;
        let calls = receivers(spec, here).into_iter().flat_map(|(object, class)| {
            spec.callable(class)
                .filter(|own| !creates(own))
                .map(move |method| (Some(object), method))
        });
        let creations = self
            .focus
            .iter()
            .flat_map(|&class| spec.callable(class).filter(creates))
            .map(|method| (None, method));
        let mut lists =
            [("can fire", Vec::new()), ("cannot", Vec::new()), ("not known", Vec::new())];
        for (object, method) in calls.chain(creations) {
            let ((found, is_certain), owner) = (
                examples(&model, here, object, method),
                &spec.classes[spec.methods[method].class].name,
            );
            let mut shown = Vec::from_iter(
                found
                    .iter()
                    .map(|own| own.call.show(spec, &own.after.namer.names, self.focus.len() > 1)),
            );
            shown.dedup();
            let name = format!(
                "{}.{}",
                object.map_or(owner.clone(), |object| shown_name(spec, here, object)),
                spec.methods[method].name
            );
            lists[if is_certain { 1 } else { 2 }].1.extend(shown.is_empty().then_some(name));
            lists[0].1.append(&mut shown);
        }
        lists
            .iter()
            .filter(|(_, list)| !list.is_empty())
            .for_each(|(title, list)| _ = writeln!(out, "  {title}: {}", list.join("  ")));
        out
    }

    fn calls(&self) -> Vec<(Call, bool)> {
        let call = |step: &Step| match step {
            Step::Fired(ways, taken) => (ways[*taken].call.clone(), true),
            Step::Refused(call) => (call.clone(), false),
        };
        self.steps.iter().map(call).collect()
    }

    pub fn test(&self) -> Option<FormulaTest> {
        (!self.steps.is_empty())
            .then(|| FormulaTest::of_calls(self.calls(), self.here().namer.names.clone()))
    }

    /// Does the verdict of a test hold whichever way each call goes?
    pub fn is_certain(&self, spec: &Spec, test: &FormulaTest) -> bool {
        self.model(spec).satisfies(&test.formula) != Ok(!test.expected)
    }

    pub fn steps(&self, spec: &Spec) -> String {
        let line = |(call, fired): (Call, bool)| {
            format!(
                "  {}{}\n",
                call.show(spec, &self.here().namer.names, true),
                if fired { "" } else { "   refused" }
            )
        };
        self.calls().into_iter().map(line).collect()
    }

    /// Reads a call after the earlier ones that name objects, which is how those get their classes.
    fn parse(&self, spec: &mut Spec, text: &str) -> Result<OpenFormula, Diagnostic> {
        let (mut known, mut source) = (0, String::new());
        for Transit { call, after, .. } in self.steps.iter().filter_map(Step::transit) {
            if std::mem::replace(&mut known, after.namer.names.len()) < known {
                _ = writeln!(source, "<{}>", call.show(spec, &after.namer.names, true));
            }
        }
        let file = spec.sources.add("<input>", &format!("{source}<\n{text}\n> T"));
        let (whole, mut errors) = (spec.sources.whole(file), Vec::new());
        let tokens = lex(&spec.sources, whole, &mut errors);
        errors.into_iter().next().map_or(Ok(()), Err)?;
        spec.read_formula(&formula::parse(&tokens, whole)?, &self.focus)
    }

    fn read(&self, spec: &mut Spec, text: &str) -> Result<Typed, Diagnostic> {
        let text = text
            .strip_prefix('<')
            .and_then(|own| own.strip_suffix('>'))
            .unwrap_or(text)
            .trim_end_matches(';')
            .trim_end_matches("()");
        let open = self.parse(spec, text).or_else(|error| {
            let start =
                text.strip_suffix(')').map_or(format!("{text}("), |start| format!("{start}, "));
            (1..=RESULTS)
                .find_map(|count| {
                    self.parse(spec, &format!("{start}{})", vec!["_"; count].join(", "))).ok()
                })
                .ok_or(error)
        })?;
        let Some(Synchronisation::Call(request)) = open.formula.events.last() else {
            return refusal(
                "a step is one call",
                "`pertinent eval` takes events with `..`, `//` and `+`",
            );
        };
        let (model, namer, method) =
            (self.model(spec), &self.here().namer, &spec.methods[request.method]);
        let known = |name: &String| {
            namer
                .names
                .iter()
                .position(|own| own == name)
                .map(|at| Value::Object(ObjectId((spec.objects.count() + at) as u32)))
        };
        let mut values =
            Vec::from_iter(open.variables.iter().map(|variable| known(&variable.name)));
        let mut names = Vec::new();
        if let Some(new) = request.receiver.variables().find(|&at| values[at].is_none()) {
            if method.kind != MethodKind::Creation {
                let message = format!("there is no object `{}`", open.variables[new].name);
                return Err(Diagnostic::new(Code::UnknownName, request.receiver.span, message)
                    .help("create it first")
                    .suggest(&open.variables[new].name, &namer.names));
            }
            values[new] = Some(Value::Object(namer.next(spec)));
            names.push(open.variables[new].name.clone());
        }
        let (mut engine, mut arguments) = (model.engine(), Vec::new());
        for (at, term) in request.arguments.iter().enumerate() {
            let unknown =
                term.variables().find(|&at| values[at].is_none()).map(|at| &open.variables[at]);
            let is_object = |sort| matches!(spec.sorts[sort].shape, Shape::Object(_));
            match unknown {
                None => arguments
                    .push(Some(engine.evaluate(term, &values).map_err(|stop| stop.diagnostic())?)),
                Some(variable)
                    if at >= model.inputs(request.method) && term.arguments.is_empty() =>
                {
                    let is_named = spec.sources.slice(term.span) != "_";
                    if is_named && !is_object(variable.sort) {
                        let message = format!(
                            "`{}` is no value of `{}`",
                            variable.name, spec.sorts[variable.sort].name
                        );
                        return Err(Diagnostic::new(Code::UnknownName, term.span, message)
                            .help("write a value, or `_` to see the result"));
                    }
                    names.extend(is_named.then(|| variable.name.clone()));
                    arguments.push(None);
                }
                Some(_) => {
                    let message = format!(
                        "argument {} of `{}` needs a value of `{}`",
                        at + 1,
                        method.name,
                        spec.sorts[term.sort].name
                    );
                    return Err(Diagnostic::new(Code::UnknownName, term.span, message).help(
                        "the axioms do not compute it; `state` shows calls that can happen",
                    ));
                }
            }
        }
        let object = engine
            .evaluate(&request.receiver, &values)
            .map_err(|stop| stop.diagnostic())?
            .objects()[0];
        Ok(Typed { call: Call { object, method: request.method, arguments }, names })
    }

    fn ways(&self, spec: &Spec, Typed { call, names }: &Typed) -> Result<Ways, Diagnostic> {
        let mut ways =
            ways(&self.model(spec), self.here(), call).map_err(|stop| stop.diagnostic())?;
        for transit in &mut ways.transits {
            transit
                .after
                .namer
                .names
                .iter_mut()
                .skip(self.here().namer.names.len())
                .zip(names)
                .for_each(|(own, name)| own.clone_from(name));
        }
        Ok(ways)
    }

    /// Why a call can happen, or cannot.
    fn reasons(&self, spec: &Spec, call: &Call<Option<Value>>, ways: &Ways) -> String {
        let (model, here) = (self.model(spec), self.here());
        let asked = call.map(|at, value| value.clone().filter(|_| at < model.inputs(call.method)));
        let instead = pertinent_analysis::ways(&model, here, &asked)
            .ok()
            .and_then(|own| own.transits.into_iter().next());
        let (headline, places) = match (ways.transits.first(), instead) {
            (Some(transit), _) => (
                "it can happen".to_owned(),
                Vec::from_iter(
                    transit
                        .fired
                        .iter()
                        .map(|&axiom| (spec.axioms[axiom].span, "this fires".to_owned())),
                ),
            ),
            (_, Some(other)) => (
                format!(
                    "it cannot happen, but {} can",
                    other.call.show(spec, &other.after.namer.names, false)
                ),
                Vec::new(),
            ),
            _ if here.state.knows(call.object)
                && spec.methods[call.method].kind == MethodKind::Creation =>
            {
                ("it cannot happen: that object has been created already".to_owned(), Vec::new())
            }
            _ => (
                "it cannot happen".to_owned(),
                why_refused(&model, call.method, &ways.attempts)
                    .into_iter()
                    .map(|own| (own.span, own.label))
                    .collect(),
            ),
        };
        let places = Vec::from_iter(
            places
                .iter()
                .filter(|(span, _)| spec.in_project(*span))
                .map(|(span, label)| (*span, label.as_str())),
        );
        let excerpt = if places.is_empty() {
            String::new()
        } else {
            excerpts(&spec.sources, &places, output::style(&std::io::stdout())) + "\n"
        };
        format!("  {headline}\n{excerpt}")
    }

    pub fn why(&self, spec: &mut Spec, text: &str) -> Result<String, Diagnostic> {
        let typed = self.read(spec, text)?;
        Ok(self.reasons(spec, &typed.call, &self.ways(spec, &typed)?))
    }

    /// A refused call is a step too, so that the saved test checks the refusal.
    pub fn call(&mut self, spec: &mut Spec, text: &str) -> Result<String, Diagnostic> {
        let typed = self.read(spec, text)?;
        let ways = self.ways(spec, &typed)?;
        if !ways.is_admissible {
            return refusal(
                "no test makes this call",
                "it is outside `Assume`, takes a value out of its range, or turns on rounding",
            );
        }
        if !ways.transits.is_empty() {
            self.steps.push(Step::Fired(ways.transits, 0));
            return Ok(self.last_step(spec));
        }
        let (reasons, Call { object, method, arguments }) =
            (self.reasons(spec, &typed.call, &ways), typed.call);
        let arguments = arguments
            .into_iter()
            .collect::<Option<Vec<Value>>>()
            .filter(|_| spec.methods[method].kind != MethodKind::Creation);
        self.steps
            .extend(arguments.map(|arguments| Step::Refused(Call { object, method, arguments })));
        Ok(reasons)
    }

    fn last_step(&self, spec: &Spec) -> String {
        let Some(Step::Fired(ways, taken)) = self.steps.last() else { return self.state(spec) };
        let Transit { call, fired, after } = &ways[*taken];
        let mut out = format!("  fired {}", call.show(spec, &after.namer.names, false));
        fired.iter().skip(1).for_each(|&axiom| {
            _ = write!(out, ", {}", spec.method_name(spec.axioms[axiom].method))
        });
        out.extend((ways.len() > 1).then(|| format!("   (way {} of {})", taken + 1, ways.len())));
        out + "\n" + &self.state(spec)
    }

    pub fn take_way(&mut self, spec: &Spec, number: usize) -> Result<String, Diagnostic> {
        match self.steps.last_mut() {
            Some(Step::Fired(ways, taken)) if (1..=ways.len()).contains(&number) => {
                *taken = number - 1
            }
            _ => {
                return refusal(
                    "the last call has no such outcome",
                    "a call that has several says `way 1 of N`",
                );
            }
        }
        Ok(self.last_step(spec))
    }

    pub fn undo(&mut self, spec: &Spec) -> Result<String, Diagnostic> {
        self.steps.pop().map_or_else(
            || refusal("there is no step to undo", "this is the start"),
            |_| Ok(self.state(spec)),
        )
    }
}
