//! Reads a call as it is typed at the prompt of `sim`, such as `c.withdraw(5)`.
//!
//! A method has only parameters, and the last of them may be results that the axioms compute. The
//! user may leave those out, or write `_` for one. An object that a call returns can be named
//! there.

use std::fmt::Write;

use pertinent_semantics::{Call, Model, Namer};
use pertinent_spec::{
    MethodKind, ObjectId, OpenFormula, Request, SortShape, Spec, Synchronisation, Term, Value,
    Variable,
};
use pertinent_syntax::{Code, Diagnostic, formula, lex};

use super::simulation::Simulation;
use crate::output::bad_input;

/// How many results may be left out of a call. Each count is tried in turn.
const MOST_OMITTED_RESULTS: usize = 4;

pub(super) struct TypedCall {
    /// A result that is left open is `None`.
    pub call: Call<Option<Value>>,
    /// The names that the user has given to the new objects, in their order.
    pub new_names: Vec<String>,
}

impl Simulation {
    pub(super) fn read_call(&self, spec: &mut Spec, text: &str) -> Result<TypedCall, Diagnostic> {
        let formula = self.parse_with_open_results(spec, without_decoration(text))?;
        let Some(Synchronisation::Call(request)) = formula.formula.events.last() else {
            let help = "`pertinent eval` takes events with `..`, `//` and `+`";
            return Err(bad_input("a step is one call", help));
        };
        CallReader::new(&self.model(spec), &self.situation().namer, &formula.variables)
            .read(request)
    }

    /// Parses a call as it is, or else with `_` added for results that it leaves out.
    fn parse_with_open_results(
        &self,
        spec: &mut Spec,
        text: &str,
    ) -> Result<OpenFormula, Diagnostic> {
        let error = match self.parse(spec, text) {
            Ok(formula) => return Ok(formula),
            Err(error) => error,
        };
        let unclosed = match text.strip_suffix(')') {
            Some(with_arguments) => format!("{with_arguments}, "),
            None => format!("{text}("),
        };
        for count in 1..=MOST_OMITTED_RESULTS {
            let results = vec!["_"; count].join(", ");
            if let Ok(formula) = self.parse(spec, &format!("{unclosed}{results})")) {
                return Ok(formula);
            }
        }
        Err(error)
    }

    /// Parses a call as the last event of a formula. The earlier calls that have named objects come
    /// before it, since that is how those names get their classes.
    fn parse(&self, spec: &mut Spec, text: &str) -> Result<OpenFormula, Diagnostic> {
        let mut earlier_events = String::new();
        let mut name_count = 0;
        for firing in self.firings() {
            let names = &firing.after.namer.names;
            if names.len() > name_count {
                _ = writeln!(earlier_events, "<{}>", firing.call.show(spec, names, true));
            }
            name_count = names.len();
        }

        // The call has a line to itself, so that an error shows only what the user has typed.
        let file = spec.sources.add("<input>", &format!("{earlier_events}<\n{text}\n> T"));
        let span = spec.sources.whole(file);
        let mut errors = Vec::new();
        let tokens = lex(&spec.sources, span, &mut errors);
        if let Some(error) = errors.into_iter().next() {
            return Err(error);
        }
        spec.read_formula(&formula::parse(&tokens, span)?, self.focus())
    }
}

/// A call without what users add by habit: the brackets of an event, a `;`, or an empty `()`.
fn without_decoration(text: &str) -> &str {
    let inside_brackets = text.strip_prefix('<').and_then(|rest| rest.strip_suffix('>'));
    inside_brackets.unwrap_or(text).trim_end_matches(';').trim_end_matches("()")
}

/// Evaluates the terms of a parsed call.
struct CallReader<'a> {
    model: &'a Model<'a>,
    /// The names of the objects that exist.
    namer: &'a Namer,
    /// Every name in the formula that the specification does not declare.
    variables: &'a [Variable],
    /// For each of those, the object that it names, if there is one.
    values: Vec<Option<Value>>,
    new_names: Vec<String>,
}

impl<'a> CallReader<'a> {
    fn new(model: &'a Model<'a>, namer: &'a Namer, variables: &'a [Variable]) -> Self {
        let object_named = |variable: &Variable| {
            let position = namer.names.iter().position(|name| *name == variable.name)?;
            // The objects that steps create are numbered after the static ones.
            Some(Value::Object(ObjectId((model.spec.objects.count() + position) as u32)))
        };
        let values = variables.iter().map(object_named).collect();
        CallReader { model, namer, variables, values, new_names: Vec::new() }
    }

    fn read(mut self, request: &Request) -> Result<TypedCall, Diagnostic> {
        self.name_new_receiver(request)?;
        let mut arguments = Vec::new();
        for position in 0..request.arguments.len() {
            arguments.push(self.argument(request, position)?);
        }
        let object = self.evaluate(&request.receiver)?.objects()[0];
        let call = Call { object, method: request.method, arguments };
        Ok(TypedCall { call, new_names: self.new_names })
    }

    /// The index of the first variable in a term that has no value.
    fn unknown_in(&self, term: &Term) -> Option<usize> {
        term.variables().find(|&index| self.values[index].is_none())
    }

    fn evaluate(&self, term: &Term) -> Result<Value, Diagnostic> {
        self.model.engine().evaluate(term, &self.values).map_err(|stop| stop.diagnostic())
    }

    /// Gives the next object its name, if the call creates it.
    fn name_new_receiver(&mut self, request: &Request) -> Result<(), Diagnostic> {
        let spec = self.model.spec;
        let Some(index) = self.unknown_in(&request.receiver) else { return Ok(()) };
        let name = &self.variables[index].name;
        if spec.methods[request.method].kind != MethodKind::Creation {
            let message = format!("there is no object `{name}`");
            return Err(Diagnostic::new(Code::UnknownName, request.receiver.span, message)
                .help("create it first")
                .suggest(name, &self.namer.names));
        }
        self.values[index] = Some(Value::Object(self.namer.next(spec)));
        self.new_names.push(name.clone());
        Ok(())
    }

    /// The value of an argument, or `None` for a result that is left open.
    fn argument(
        &mut self,
        request: &Request,
        position: usize,
    ) -> Result<Option<Value>, Diagnostic> {
        let spec = self.model.spec;
        let term = &request.arguments[position];
        let Some(index) = self.unknown_in(term) else { return self.evaluate(term).map(Some) };

        let is_result = position >= self.model.inputs(request.method);
        if !is_result || !term.arguments.is_empty() {
            let message = format!(
                "argument {} of `{}` needs a value of `{}`",
                position + 1,
                spec.methods[request.method].name,
                spec.sorts[term.sort].name
            );
            return Err(Diagnostic::new(Code::UnknownName, term.span, message)
                .help("the axioms do not compute it; `state` shows calls that can happen"));
        }
        if spec.sources.slice(term.span) == "_" {
            return Ok(None);
        }

        // Only an object can be given a name. Any other unknown word is a mistyped value.
        let Variable { name, sort, .. } = &self.variables[index];
        let sort = &spec.sorts[*sort];
        if !matches!(sort.shape, SortShape::Object(_)) {
            let message = format!("`{name}` is no value of `{}`", sort.name);
            return Err(Diagnostic::new(Code::UnknownName, term.span, message)
                .help("write a value, or `_` to see the result"));
        }
        self.new_names.push(name.clone());
        Ok(None)
    }
}
