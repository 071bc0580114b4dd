//! The source of the driver's `main`. Its own names start with `pertinent`, and leave the rest to the binding.

use std::path::Path;

use pertinent_binding::protocol::Role;
use pertinent_binding::source::text::{dedented, separated, split_last};
use pertinent_drive::toolchain::compiled::{Listing, Origin, Plan, Snippet, Trial};

use super::calls::exact_types;
use super::shapes::{Shapes, objects};
use crate::cpp::dialect::{self as cpp, is_statement, string, without_header};

/// Writes the functions of a program, and gathers what must come before them.
struct Writer<'p> {
    plan: &'p Plan,
    shapes: Shapes,
    body: Listing,
}

pub(super) fn includes(plan: &Plan) -> Listing {
    let mut listing = Listing::default();
    cpp::includes(&plan.binding)
        .into_iter()
        .for_each(|(name, line)| listing.add(&Origin::Import(name), line));
    listing
}

impl Writer<'_> {
    /// `id` tells the natives of one call from those of the others.
    fn source(&mut self, id: usize, snippet: &Snippet, cast: &[Option<usize>]) -> String {
        dedented(&self.plan.filled(snippet, "pertinent_self", |at| {
            let shape = &snippet.definition.parameters[at];
            match (cast[at], snippet.choices[at + 1].checked_sub(1)) {
                (Some(class), _) => format!("{}::at(pertinent::argument({at}))", objects(class)),
                (None, None) => {
                    format!(
                        "(pertinent::Argument<{id}, {at}, {}>())",
                        self.shapes.written(self.plan, shape)
                    )
                }
                (None, Some(choice)) => {
                    format!(
                        "(pertinent::exact<{id}, {at}, {}{}>())",
                        self.shapes.written(self.plan, shape),
                        exact_types(shape)[choice]
                    )
                }
            }
        }))
    }

    /// A lambda that gives a new object. One expression that is not given any values may name a static object.
    fn maker(&mut self, id: usize, snippet: &Snippet, cast: &[Option<usize>]) -> String {
        let source = self.source(id, snippet, cast);
        match split_last(&source, &[]) {
            ("", last) if cast.is_empty() => {
                format!("[&]() -> decltype(auto) {{ return ({last}\n); }}")
            }
            (before, last) => format!("[&] {{ {before}return {last}\n; }}"),
        }
    }

    /// Statements that make a call and answer it.
    fn call(&mut self, id: usize, snippet: &Snippet, cast: &[Option<usize>]) -> String {
        let (definition, own) = (&snippet.definition, objects(snippet.class));
        if definition.role == Role::Create {
            return format!("pertinent::create<{id}, {own}>({});", self.maker(id, snippet, cast));
        }
        let receiver = if definition.source.contains("$self") {
            format!("auto& pertinent_self = {own}::at(pertinent::handle()); ")
        } else {
            String::new()
        };
        let source = self.source(id, snippet, cast);
        let (before, last) = split_last(&source, &[]);
        let shape = match &definition.result {
            Some(shape) => self.shapes.written(self.plan, shape),
            None if is_statement(last) => {
                return format!("{receiver}{source}\n; pertinent::reply();");
            }
            None => "pertinent::Unit".to_owned(),
        };
        format!(
            "{receiver}{before}pertinent::finish<{id}, {shape}>((({last}\n), pertinent::Nothing{{}}));"
        )
    }

    /// As [`Writer::call`], for each class of each object that it takes.
    fn cases(&mut self, id: usize, snippet: &Snippet) -> String {
        let mut text = String::new();
        for cast in snippet.casts() {
            let has = |(at, class): (usize, &Option<usize>)| {
                Some(format!("{}::has(pertinent::argument({at}))", objects((*class)?)))
            };
            let tests: Vec<String> =
                cast.iter().enumerate().filter_map(has).chain(["true".to_owned()]).collect();
            text += &format!(
                "if ({}) {{ {} }} else ",
                tests.join(" && "),
                self.call(id, snippet, &cast)
            );
        }
        text + "pertinent::impossible(\"it was given an object of a class that it cannot take\");"
    }

    fn statements(&mut self, at: usize) -> String {
        format!(
            "pertinent::begin_statement({at}); {}\n;",
            self.source(at, &self.plan.snippets[at], &[])
        )
    }

    fn setup(&mut self) {
        for (at, _) in self.plan.with_role(Role::Setup) {
            let statements = self.statements(at);
            self.body.add(&Origin::Definition(at), statements);
        }
    }

    /// Declares the shape of the objects of each class that has no founder, or one of so many.
    fn classes(&mut self, founders: usize, origin: impl Fn(usize) -> Origin) {
        let declaration = |class: usize, held: &str| {
            format!("using {} = pertinent::Object<{class}, {held}>;", objects(class))
        };
        for (class, name) in self.plan.unfounded() {
            self.body.add(&Origin::Class(class), declaration(class, without_header(&name)));
        }
        for &at in &self.plan.founders[..founders] {
            let text = self.founding(at, &self.plan.snippets[at]);
            self.body.add(&origin(at), text);
        }
    }

    fn founding(&mut self, id: usize, snippet: &Snippet) -> String {
        let (class, maker) = (snippet.class, self.maker(id, snippet, &snippet.casts()[0]));
        format!(
            "auto pertinent_maker{class} = {maker}; using {} = pertinent::Object<{class}, pertinent::Held<decltype(pertinent_maker{class})>>;",
            objects(class)
        )
    }

    fn trial(&mut self, at: usize, trial: &Trial) -> String {
        match trial {
            Trial::Call(snippet) => {
                let (id, founders) =
                    (self.plan.snippets.len() + at, self.plan.founders_before(snippet).count());
                self.setup();
                self.classes(founders, |_| Origin::Premise);
                let founding = if founders < self.plan.founders.len() {
                    self.founding(id, snippet)
                } else {
                    String::new()
                };
                format!("{founding} {}", self.cases(id, snippet))
            }
            Trial::Member(enumeration, name) => {
                format!("static_cast<void>({}::{name});", without_header(enumeration))
            }
            Trial::Exception(name) => format!("try {{}} catch (const {name}&) {{}}"),
        }
    }

    /// The user's headers come first, as they would in a test of their own.
    fn finish(self, runtime: &Path) -> Listing {
        let mut listing = includes(self.plan);
        for header in
            ["driver.hpp"].into_iter().chain(self.shapes.has_own_numbers.then_some("numbers.hpp"))
        {
            listing.frame(format!("#include \"{}\"", runtime.join(header).display()));
        }
        for (at, body) in self.shapes.bodies.iter().enumerate() {
            listing.add(&Origin::Premise, format!("struct {} {{ {body} }};", Shapes::name(at)));
        }
        listing.append(self.body);
        listing
    }
}

pub(super) fn probe(plan: &Plan, trials: &[&Trial], runtime: &Path) -> Listing {
    let mut writer = Writer { plan, shapes: Shapes::default(), body: Listing::default() };
    for (at, trial) in trials.iter().enumerate() {
        writer.body.frame(format!("void pertinent_trial{at}() {{"));
        let text = writer.trial(at, trial);
        writer.body.add(&Origin::Trial(at), text);
        writer.body.frame("}");
    }
    writer.finish(runtime)
}

/// How a call passes its receiver and its parameters, as JSON in a string.
fn passing(snippet: &Snippet) -> String {
    let names = ["self".to_owned()]
        .into_iter()
        .chain((1..=snippet.classes.len()).map(|number| number.to_string()));
    let way = |name: String| {
        if snippet.definition.source.contains(&format!("move(${name})")) {
            "\"moved\""
        } else {
            "\"shared\""
        }
        .to_owned()
    };
    string(&format!("[{}]", separated(names, way)))
}

pub(super) fn program(plan: &Plan, runtime: &Path) -> Listing {
    let mut writer = Writer { plan, shapes: Shapes::default(), body: Listing::default() };
    writer.body.frame("static void pertinent_test() {");
    writer.setup();
    writer.classes(plan.founders.len(), Origin::Definition);
    writer
        .body
        .frame("for (bool pertinent_more = true; pertinent_more;) try { switch (pertinent::next_definition()) {");
    for (at, snippet) in plan.snippets.iter().enumerate() {
        let statements = match snippet.definition.role {
            Role::Teardown => continue,
            Role::Setup => "pertinent::reply();".to_owned(),
            _ => writer.cases(at, snippet),
        };
        writer.body.add(&Origin::Definition(at), format!("case {at}: {{ {statements} }} break;"));
    }
    writer.body.frame(
        "default: pertinent_more = false;\n} } catch (...) { pertinent::reply_raised(); }\npertinent::forget();",
    );
    for (at, _) in plan.with_role(Role::Teardown).rev() {
        let text = format!(
            "if (pertinent::next_definition() == {at}) {{ {} pertinent::reply(); }}",
            writer.statements(at)
        );
        writer.body.add(&Origin::Definition(at), text);
    }
    let exceptions = separated(&plan.binding.exceptions, |name| {
        let full = plan.binding.exception_names.get(&name.value).unwrap_or(&name.value);
        format!("{{{}, {}, pertinent::is_current<{full}>}}", string(&name.value), string(full))
    });
    let passing = separated(&plan.snippets, passing);
    writer.body.frame(format!(
        "}}\n\nint main() {{ pertinent::serve({{pertinent_test, {{{exceptions}}}, {{{passing}}}}}); }}"
    ));
    writer.finish(runtime)
}
