//! The steps that a user has taken through a specification, and what can be said of the next. Each
//! command of `sim` is a method here, which returns the text to print.
//!
//! A call may be able to happen in several *ways*. Each way is a `CallFiring`, which has the call
//! with its results, the axioms that fire, and the situation after them.

use std::fmt::Write;

use pertinent_analysis::{
    CallFiring, CallFirings, example_calls, firings_of, marking, receivers, shown_name,
};
use pertinent_oracle::why_refused;
use pertinent_report::excerpts;
use pertinent_semantics::{Call, FormulaTest, Model, Ranges, Situation};
use pertinent_session::InputErrors;
use pertinent_session::project::Project;
use pertinent_spec::{ClassId, MethodId, MethodKind, ObjectId, Spec, Value};
use pertinent_syntax::{Diagnostic, Span};

use super::input::TypedCall;
use crate::output::{self, bad_input};

enum SimulatedCall {
    Fired {
        ways: Vec<CallFiring>,
        /// The index of the way that was taken.
        taken: usize,
    },
    Refused(Call),
}

/// It holds no model, since reading each line may add to the specification that a model borrows.
pub struct Simulation {
    /// The classes whose objects can be created.
    focus: Vec<ClassId>,
    ranges: Ranges,
    start: Situation,
    steps: Vec<SimulatedCall>,
}

impl Simulation {
    pub fn start(
        project: &Project,
        spec: &Spec,
        focus: &[String],
    ) -> Result<Simulation, InputErrors> {
        let model = project.model(spec)?;
        let classes: Vec<ClassId> = spec.concrete_classes().collect();
        if classes.is_empty() {
            let help = "`pertinent eval` gives the value of a term";
            return Err(bad_input("there is no class to step through", help).into());
        }
        Ok(Simulation {
            focus: if focus.is_empty() { classes } else { project.focus(spec, focus)? },
            start: Situation::new(&model, &[]).map_err(|stop| stop.diagnostic())?,
            ranges: model.ranges,
            steps: Vec::new(),
        })
    }

    pub(super) fn focus(&self) -> &[ClassId] {
        &self.focus
    }

    pub(super) fn model<'s>(&self, spec: &'s Spec) -> Model<'s> {
        Model::new(spec, self.ranges.clone())
    }

    /// The way that each call has taken, leaving out the refused ones.
    pub(super) fn firings(&self) -> impl Iterator<Item = &CallFiring> {
        self.steps.iter().filter_map(|step| match step {
            SimulatedCall::Fired { ways, taken } => Some(&ways[*taken]),
            SimulatedCall::Refused(_) => None,
        })
    }

    /// Where the steps so far have led.
    pub(super) fn situation(&self) -> &Situation {
        self.firings().last().map_or(&self.start, |firing| &firing.after)
    }

    /// The tokens of each object, a call for each case that can happen, and the methods with none.
    pub fn state(&self, spec: &Spec) -> String {
        let model = self.model(spec);
        let situation = self.situation();
        let mut out = String::new();
        for (name, class, tokens) in marking(spec, situation) {
            _ = writeln!(out, "  {name} : {}   {}", spec.classes[class].name, tokens.join(", "));
        }

        let mut can_fire = Vec::new();
        let mut cannot_fire = Vec::new();
        let mut not_known = Vec::new();
        for (receiver, method) in self.callable(spec) {
            let (found, is_certain) = example_calls(&model, situation, receiver, method);
            if found.is_empty() {
                let list = if is_certain { &mut cannot_fire } else { &mut not_known };
                list.push(self.method_name(spec, receiver, method));
                continue;
            }
            let names_class = self.focus.len() > 1;
            let show = |firing: &CallFiring| {
                firing.call.show(spec, &firing.after.namer.names, names_class)
            };
            let mut calls: Vec<String> = found.iter().map(show).collect();
            calls.dedup();
            can_fire.append(&mut calls);
        }

        let lists = [("can fire", can_fire), ("cannot", cannot_fire), ("not known", not_known)];
        for (title, list) in lists {
            if !list.is_empty() {
                _ = writeln!(out, "  {title}: {}", list.join("  "));
            }
        }
        out
    }

    /// Each method of each object, and then each creation method, which has no receiver yet.
    fn callable(&self, spec: &Spec) -> Vec<(Option<ObjectId>, MethodId)> {
        let is_creation = |method: &MethodId| spec.methods[*method].kind == MethodKind::Creation;
        let mut callable = Vec::new();
        for (object, class) in receivers(spec, self.situation()) {
            let methods = spec.callable(class).filter(|method| !is_creation(method));
            callable.extend(methods.map(|method| (Some(object), method)));
        }
        for &class in &self.focus {
            callable.extend(spec.callable(class).filter(is_creation).map(|method| (None, method)));
        }
        callable
    }

    /// A method's name after that of its receiver, or with no receiver after that of its class.
    fn method_name(&self, spec: &Spec, receiver: Option<ObjectId>, method: MethodId) -> String {
        let method = &spec.methods[method];
        let owner = match receiver {
            Some(object) => shown_name(spec, self.situation(), object),
            None => spec.classes[method.class].name.clone(),
        };
        format!("{owner}.{}", method.name)
    }

    /// Each call so far, with whether it happened.
    fn calls(&self) -> Vec<(Call, bool)> {
        let call_of = |step: &SimulatedCall| match step {
            SimulatedCall::Fired { ways, taken } => (ways[*taken].call.clone(), true),
            SimulatedCall::Refused(call) => (call.clone(), false),
        };
        self.steps.iter().map(call_of).collect()
    }

    /// The steps as a test, provided that its verdict holds whichever way each call goes.
    pub fn test(&self, spec: &Spec) -> Result<FormulaTest, Diagnostic> {
        if self.steps.is_empty() {
            return Err(bad_input("there is no step to save", "make a call first"));
        }
        let test = FormulaTest::of_calls(self.calls(), self.situation().namer.names.clone());
        if test.conforms(&self.model(spec)) == Ok(false) {
            return Err(bad_input(
                "a refused call could happen after another way of an earlier one",
                "undo it, or first make a call whose result shows which way was taken",
            ));
        }
        Ok(test)
    }

    /// Lists the calls so far.
    pub fn steps(&self, spec: &Spec) -> String {
        let names = &self.situation().namer.names;
        let mut out = String::new();
        for (call, happened) in self.calls() {
            let note = if happened { "" } else { "   refused" };
            _ = writeln!(out, "  {}{note}", call.show(spec, names, true));
        }
        out
    }

    /// The ways in which a call can happen, with new objects under the names that the user gave.
    fn ways(&self, spec: &Spec, typed: &TypedCall) -> Result<CallFirings, Diagnostic> {
        let situation = self.situation();
        let mut ways = firings_of(&self.model(spec), situation, &typed.call)
            .map_err(|stop| stop.diagnostic())?;
        for firing in &mut ways.firings {
            let invented_names =
                firing.after.namer.names.iter_mut().skip(situation.namer.names.len());
            for (invented, given) in invented_names.zip(&typed.new_names) {
                invented.clone_from(given);
            }
        }
        Ok(ways)
    }

    /// Says whether a call can happen, and shows the places in the specification that decide that.
    fn explanation(&self, spec: &Spec, call: &Call<Option<Value>>, ways: &CallFirings) -> String {
        if let Some(firing) = ways.firings.first() {
            let fired = firing.fired.iter().map(|&axiom| (spec.axioms[axiom].span, "this fires"));
            return with_excerpts(spec, "it can happen", fired.collect());
        }
        if let Some(other) = self.with_other_results(spec, call) {
            let other_call = other.call.show(spec, &other.after.namer.names, false);
            return format!("  it cannot happen, but {other_call} can\n");
        }
        let is_creation = spec.methods[call.method].kind == MethodKind::Creation;
        if is_creation && self.situation().state.knows(call.object) {
            return "  it cannot happen: that object has been created already\n".to_owned();
        }

        let reasons = why_refused(&self.model(spec), call.method, &ways.attempts);
        let places = reasons.iter().map(|reason| (reason.span, reason.label.as_str()));
        with_excerpts(spec, "it cannot happen", places.collect())
    }

    /// A way in which a call can happen with the same inputs, whatever its results are.
    fn with_other_results(&self, spec: &Spec, call: &Call<Option<Value>>) -> Option<CallFiring> {
        let model = self.model(spec);
        let input_count = model.inputs(call.method);
        let inputs_only =
            call.map(|position, value| if position < input_count { value.clone() } else { None });
        firings_of(&model, self.situation(), &inputs_only).ok()?.firings.into_iter().next()
    }

    /// Says whether a call can happen, and why, without making it.
    pub fn why(&self, spec: &mut Spec, text: &str) -> Result<String, Diagnostic> {
        let typed = self.read_call(spec, text)?;
        Ok(self.explanation(spec, &typed.call, &self.ways(spec, &typed)?))
    }

    /// Makes a call.
    pub fn call(&mut self, spec: &mut Spec, text: &str) -> Result<String, Diagnostic> {
        let typed = self.read_call(spec, text)?;
        let ways = self.ways(spec, &typed)?;
        if !ways.is_admissible {
            return Err(bad_input(
                "no test makes this call",
                "it is outside `Assume`, takes a value out of its range, or turns on rounding",
            ));
        }
        if !ways.firings.is_empty() {
            self.steps.push(SimulatedCall::Fired { ways: ways.firings, taken: 0 });
            return Ok(self.last_step(spec));
        }

        // A refused call is a step too, so that the saved test checks the refusal. But a test
        // cannot have an open result, nor the name of an object that was never created.
        let explanation = self.explanation(spec, &typed.call, &ways);
        let Call { object, method, arguments } = typed.call;
        if spec.methods[method].kind != MethodKind::Creation
            && let Some(arguments) = arguments.into_iter().collect()
        {
            self.steps.push(SimulatedCall::Refused(Call { object, method, arguments }));
        }
        Ok(explanation)
    }

    /// Says what the last call has fired, and shows the state after it.
    fn last_step(&self, spec: &Spec) -> String {
        let Some(SimulatedCall::Fired { ways, taken }) = self.steps.last() else {
            return self.state(spec);
        };
        let CallFiring { call, fired, after } = &ways[*taken];
        let mut line = format!("  fired {}", call.show(spec, &after.namer.names, false));
        // The first axiom is that of the call itself. The others are those that it synchronises
        // with.
        for &axiom in fired.iter().skip(1) {
            _ = write!(line, ", {}", spec.method_name(spec.axioms[axiom].method));
        }
        if ways.len() > 1 {
            _ = write!(line, "   (way {} of {})", taken + 1, ways.len());
        }
        format!("{line}\n{}", self.state(spec))
    }

    /// Makes the last call take another of its ways, counted from 1.
    pub fn take_way(&mut self, spec: &Spec, number: usize) -> Result<String, Diagnostic> {
        if let Some(SimulatedCall::Fired { ways, taken }) = self.steps.last_mut()
            && (1..=ways.len()).contains(&number)
        {
            *taken = number - 1;
            return Ok(self.last_step(spec));
        }
        let help = "a call that has several says `way 1 of N`";
        Err(bad_input("the last call has no such outcome", help))
    }

    pub fn undo(&mut self, spec: &Spec) -> Result<String, Diagnostic> {
        if self.steps.pop().is_none() {
            return Err(bad_input("there is no step to undo", "this is the start"));
        }
        Ok(self.state(spec))
    }
}

/// A headline, and below it the labelled places that lie in the user's files and not in the
/// library.
fn with_excerpts(spec: &Spec, headline: &str, mut places: Vec<(Span, &str)>) -> String {
    places.retain(|(span, _)| spec.in_project(*span));
    if places.is_empty() {
        return format!("  {headline}\n");
    }
    let excerpt = excerpts(&spec.sources, &places, output::style(&std::io::stdout()));
    format!("  {headline}\n{excerpt}\n")
}
