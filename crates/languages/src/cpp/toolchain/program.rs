//! Generates whole source files: the driver's `main`, and the trials for the compiler.
//!
//! The driver has one function that runs a test: the set-up, a loop that performs each requested
//! call, and the tear-down. That is all one function, so that calls can use the variables of the
//! set-up. All generated names start with `pertinent`, which leaves every other name to the user.
//!
//! The type of a class's objects is inferred from the first call that creates one, its *defining
//! creation*. Each call also has an `id`, under which the runtime notes the types that the compiler
//! has inferred for it. A line break follows the user's source, in case it ends with a comment.

use std::path::Path;

use pertinent_binding::protocol::DefinitionRole;
use pertinent_binding::source::text::{dedented, separated, split_last};
use pertinent_binding::{Binding, placeholder};
use pertinent_drive::toolchain::compiled::{
    CompilerTrial, DriverPlan, GeneratedSource, LineOrigin, Snippet,
};

use super::calls::{ArgumentType, argument_types};
use super::shapes::{ShapeWriter, objects_of};
use crate::cpp::dialect::{self, is_statement, string, without_header};

/// The lines that include the user's headers.
pub(super) fn includes(plan: &DriverPlan) -> GeneratedSource {
    let mut source = GeneratedSource::default();
    for include in dialect::includes(&plan.binding) {
        source.add(&LineOrigin::Import(include.needed_by), include.line);
    }
    source
}

/// A file with a function for each trial. `runtime` is the folder of the runtime's headers.
pub(super) fn trial_source(
    plan: &DriverPlan,
    trials: &[&CompilerTrial],
    runtime: &Path,
) -> GeneratedSource {
    let mut writer = FileWriter::new(plan);
    for (index, trial) in trials.iter().enumerate() {
        writer.add_trial_function(index, trial);
    }
    writer.finish(runtime)
}

/// The source of the driver. `runtime` is the folder of the runtime's headers.
pub(super) fn driver_source(plan: &DriverPlan, runtime: &Path) -> GeneratedSource {
    let mut writer = FileWriter::new(plan);
    writer.add_test_function();

    let exceptions = exception_table(&plan.binding);
    let passing = separated(&plan.snippets, passing_json);
    writer.body.add_boilerplate(format!(
        "int main() {{ pertinent::serve({{pertinent_test, {{{exceptions}}}, {{{passing}}}}}); }}"
    ));
    writer.finish(runtime)
}

/// Writes the functions of a file, and gathers what must be declared before them.
struct FileWriter<'p> {
    plan: &'p DriverPlan,
    shapes: ShapeWriter<'p>,
    body: GeneratedSource,
}

/// A snippet, for one class of each object that it takes.
#[derive(Clone, Copy)]
struct CallInstance<'c> {
    id: usize,
    snippet: &'c Snippet,
    /// For each parameter, the class of its object, or `None` for a plain value.
    classes: &'c [Option<usize>],
}

impl<'p> FileWriter<'p> {
    fn new(plan: &'p DriverPlan) -> Self {
        FileWriter { plan, shapes: ShapeWriter::new(plan), body: GeneratedSource::default() }
    }

    /// The whole file. The user's headers come first, as they would in a test that the user wrote.
    fn finish(self, runtime: &Path) -> GeneratedSource {
        let include = |header: &str| format!("#include \"{}\"", runtime.join(header).display());
        let mut source = includes(self.plan);
        source.add_boilerplate(include("driver.hpp"));
        if self.shapes.has_named_numbers {
            source.add_boilerplate(include("numbers.hpp"));
        }
        for declaration in self.shapes.helper_declarations() {
            source.add(&LineOrigin::Premise, declaration);
        }
        source.append(self.body);
        source
    }

    fn add_test_function(&mut self) {
        let plan = self.plan;
        self.body.add_boilerplate("static void pertinent_test() {");
        self.add_setup();
        self.add_object_types(plan.defining_creations.len(), LineOrigin::Definition);

        self.body.add_boilerplate(
            "for (bool pertinent_more = true; pertinent_more;) \
             try { switch (pertinent::next_definition()) {",
        );
        for (position, snippet) in plan.snippets.iter().enumerate() {
            let statements = match snippet.definition.role {
                DefinitionRole::Teardown => continue,
                // The set-up has run by the time that it is requested, so it only needs its answer.
                DefinitionRole::Setup => "pertinent::reply();".to_owned(),
                _ => self.call_for_any_classes(position, snippet),
            };
            let case = format!("case {position}: {{ {statements} }} break;");
            self.body.add(&LineOrigin::Definition(position), case);
        }
        self.body.add_boilerplate("default: pertinent_more = false;");
        self.body.add_boilerplate("} } catch (...) { pertinent::reply_raised(); }");

        // The test's objects are destroyed before the tear-down.
        self.body.add_boilerplate("pertinent::forget();");
        for (position, _) in plan.with_role(DefinitionRole::Teardown).rev() {
            let statements = self.fixture_statements(position);
            let text = format!(
                "if (pertinent::next_definition() == {position}) \
                 {{ {statements} pertinent::reply(); }}"
            );
            self.body.add(&LineOrigin::Definition(position), text);
        }
        self.body.add_boilerplate("}\n");
    }

    fn add_trial_function(&mut self, index: usize, trial: &CompilerTrial) {
        let plan = self.plan;
        self.body.add_boilerplate(format!("void pertinent_trial{index}() {{"));
        let text = match trial {
            CompilerTrial::Call(snippet) => {
                let id = plan.snippets.len() + index;
                let needed = plan.creations_needed_by(snippet);
                self.add_setup();
                self.add_object_types(needed, |_| LineOrigin::Premise);
                // A creation whose class has been left out takes the part of the defining one.
                let defines_class = needed < plan.defining_creations.len();
                let object_type = if defines_class {
                    self.inferred_object_type(id, snippet)
                } else {
                    String::new()
                };
                format!("{object_type} {}", self.call_for_any_classes(id, snippet))
            }
            CompilerTrial::Member { enumeration, name } => {
                format!("static_cast<void>({}::{name});", without_header(enumeration))
            }
            CompilerTrial::Exception(name) => format!("try {{}} catch (const {name}&) {{}}"),
        };
        self.body.add(&LineOrigin::Trial(index), text);
        self.body.add_boilerplate("}");
    }

    fn add_setup(&mut self) {
        for (position, _) in self.plan.with_role(DefinitionRole::Setup) {
            let statements = self.fixture_statements(position);
            self.body.add(&LineOrigin::Definition(position), statements);
        }
    }

    /// The statements of the set-up or the tear-down at a position.
    fn fixture_statements(&mut self, position: usize) -> String {
        let snippet = &self.plan.snippets[position];
        let source = self.filled(CallInstance { id: position, snippet, classes: &[] });
        format!("pertinent::begin_statement({position}); {source}\n;")
    }

    /// Declares the type of objects for each class that has no defining creation, and then for the
    /// classes of the first `creations` defining creations.
    fn add_object_types(&mut self, creations: usize, origin_of: impl Fn(usize) -> LineOrigin) {
        let plan = self.plan;
        for class in 0..plan.binding.classes.len() {
            if let Some(name) = plan.type_without_creation(class) {
                self.body.add(&LineOrigin::Class(class), object_type(class, without_header(&name)));
            }
        }
        for &position in &plan.defining_creations[..creations] {
            let declarations = self.inferred_object_type(position, &plan.snippets[position]);
            self.body.add(&origin_of(position), declarations);
        }
    }

    /// Declares that the objects of a class have the type that a creation gives.
    fn inferred_object_type(&mut self, id: usize, creation: &Snippet) -> String {
        let class = creation.class;
        let classes = &creation.class_combinations()[0];
        let maker = self.maker(CallInstance { id, snippet: creation, classes });
        let held = format!("pertinent::Held<decltype(pertinent_maker{class})>");
        format!("auto pertinent_maker{class} = {maker}; {}", object_type(class, &held))
    }

    /// Statements that make a call and answer it, whichever classes its objects are of.
    fn call_for_any_classes(&mut self, id: usize, snippet: &Snippet) -> String {
        let mut text = String::new();
        for classes in &snippet.class_combinations() {
            let mut condition = String::new();
            for (position, class) in classes.iter().enumerate() {
                if let Some(class) = *class {
                    let objects = objects_of(class);
                    condition += &format!("{objects}::has(pertinent::argument({position})) && ");
                }
            }
            let statements = self.call(CallInstance { id, snippet, classes });
            text += &format!("if ({condition}true) {{ {statements} }} else ");
        }
        text + "pertinent::impossible(\"it was given an object of a class that it cannot take\");"
    }

    /// Statements that make a call and answer it.
    fn call(&mut self, call: CallInstance) -> String {
        let CallInstance { id, snippet, .. } = call;
        let definition = &snippet.definition;
        let objects = objects_of(snippet.class);
        if definition.role == DefinitionRole::Create {
            return format!("pertinent::create<{id}, {objects}>({});", self.maker(call));
        }

        let receiver = if definition.source.contains("$self") {
            format!("auto& pertinent_self = {objects}::at(pertinent::handle()); ")
        } else {
            String::new()
        };
        let source = self.filled(call);
        let (earlier, last) = split_last(&source, &[]);
        let result_shape = match &definition.result {
            Some(shape) => self.shapes.type_of(shape),
            None if is_statement(last) => {
                return format!("{receiver}{source}\n; pertinent::reply();");
            }
            None => "pertinent::Unit".to_owned(),
        };
        // The runtime overloads the comma, so that this works even if the call is `void`.
        let value = format!("(({last}\n), pertinent::Nothing{{}})");
        format!("{receiver}{earlier}pertinent::finish<{id}, {result_shape}>({value});")
    }

    /// A lambda that gives the object which a creation makes.
    fn maker(&mut self, creation: CallInstance) -> String {
        let source = self.filled(creation);
        let (earlier, last) = split_last(&source, &[]);
        // One expression with no parameters may name a static object, which must not be copied.
        if earlier.is_empty() && creation.classes.is_empty() {
            format!("[&]() -> decltype(auto) {{ return ({last}\n); }}")
        } else {
            format!("[&] {{ {earlier}return {last}\n; }}")
        }
    }

    /// The user's source, with an expression in place of each placeholder.
    fn filled(&mut self, call: CallInstance) -> String {
        let plan = self.plan;
        let argument = |position: usize| self.argument(call, position);
        dedented(&plan.filled(call.snippet, "pertinent_self", argument))
    }

    fn argument(&mut self, call: CallInstance, position: usize) -> String {
        if let Some(class) = call.classes[position] {
            return format!("{}::at(pertinent::argument({position}))", objects_of(class));
        }
        let shape = &call.snippet.definition.parameters[position];
        let key = format!("{}, {position}, {}", call.id, self.shapes.type_of(shape));
        match argument_types(shape)[call.snippet.parameter_passing(position)] {
            ArgumentType::Inferred => format!("(pertinent::Argument<{key}>())"),
            ArgumentType::Usual => format!("(pertinent::exact<{key}>())"),
            ArgumentType::Named(name) => format!("(pertinent::exact<{key}, {name}>())"),
        }
    }
}

/// Declares that the driver keeps a value of the type `held` for each object of a class.
fn object_type(class: usize, held: &str) -> String {
    format!("using {} = pertinent::Object<{class}, {held}>;", objects_of(class))
}

/// For each exception: its name in the binding, its full name, and a test for having caught it.
fn exception_table(binding: &Binding) -> String {
    separated(&binding.exceptions, |exception| {
        let name = &exception.value;
        let full_name = binding.exception_names.get(name).unwrap_or(name);
        format!("{{{}, {}, pertinent::is_current<{full_name}>}}", string(name), string(full_name))
    })
}

/// A string literal with the JSON that says how a call passes its receiver and each parameter. An
/// object counts as moved only where the source has `std::move` around it.
fn passing_json(snippet: &Snippet) -> String {
    let parameters = (0..snippet.parameter_classes.len()).map(placeholder);
    let ways = separated(std::iter::once("$self".to_owned()).chain(parameters), |name| {
        let is_moved = snippet.definition.source.contains(&format!("move({name})"));
        string(if is_moved { "moved" } else { "shared" })
    });
    string(&format!("[{ways}]"))
}
