//! Resolves a stub: an object that is passed to the program, and whose calls the specification
//! answers.
//!
//! A stub's methods are bound as any others are, since tests and reports spell calls on them too.
//! But the driver gets one definition for the whole stub, and none for each method.

use pertinent_spec::schedule::{RuleArgument, RuleStep};
use pertinent_spec::{AxiomId, ClassId, MethodId, MethodKind};
use pertinent_syntax::{Code, Diagnostic};

use super::methods::definition_of;
use super::{Implementation, Resolver};
use crate::protocol::{Definition, DefinitionRole, Description, StubMethod};
use crate::{BoundMethod, ClassConfig, Located, Stub, ValueForm, convention};

impl Resolver<'_> {
    pub(super) fn add_stub(&mut self, class: ClassId) -> Result<(), Diagnostic> {
        let spec = self.model.spec;
        let default_table = ClassConfig {
            stub: true,
            atomic: true,
            implementation: Located { value: String::new(), span: spec.classes[class].span },
            ..ClassConfig::default()
        };
        let table = self.config.class(spec, class).unwrap_or(&default_table);
        if !self.binding.language.has_stubs {
            let message = "there are no stubs in this language";
            return Err(Diagnostic::new(Code::Binding, table.implementation.span, message)
                .help("give the class an `implementation`, such as a fake of your own"));
        }

        // No definition is added before the stub's, so each bound method refers to that one.
        let mut methods = Vec::new();
        let mut stub_methods = Vec::new();
        for id in spec.callable(class) {
            let description = self.description_for_stub(id);
            let owner = Implementation { table, description: &description };
            let bound = self.bind_method(id, table, owner)?;
            // A test creates the stub, and the program calls only the other methods.
            if spec.methods[id].kind != MethodKind::Creation {
                self.check_makes_up_no_value(class, id, &bound)?;
                stub_methods.push(self.stub_method(id, &bound, table));
                methods.push(id);
            }
            self.binding.methods.insert(id, bound);
        }

        let definition = Definition {
            methods: stub_methods,
            ..Definition::new(DefinitionRole::Stub, String::new(), table)
        };
        let definition = self.define(definition, table.implementation.span);
        self.binding.stubs.push(Stub { class, methods, definition });
        Ok(())
    }

    /// What stands in for a driver's description when a stub's method is bound: any member exists,
    /// and takes the arguments that the specification's clients pass.
    fn description_for_stub(&self, id: MethodId) -> Description {
        let method = &self.model.spec.methods[id];
        let mut description = Description { open: true, ..Description::default() };
        if let Some(inputs) = self.inputs_passed_by_clients(id) {
            let name = &convention::spellings(&method.name, self.binding.language)[0];
            let call = convention::applied(&format!("$self.{name}"), inputs);
            description.calls.insert(convention::key(method), call);
        }
        description
    }

    /// How many arguments every client gives a method before it takes a result, if that is more
    /// than the method's axioms need. A stub has no signature to say so.
    fn inputs_passed_by_clients(&self, id: MethodId) -> Option<usize> {
        let model = self.model;
        let mut counts = Vec::new();
        for axiom in model.spec.axioms.ids() {
            let client = model.spec.axioms[axiom].method;
            let client_inputs = match self.binding.methods.get(&client) {
                Some(bound) => bound.leading_inputs(),
                None => model.inputs(client),
            };
            let input_mask = (1 << client_inputs) - 1;
            for step in model.rules(axiom, input_mask).iter().flat_map(|rule| &rule.steps) {
                if let RuleStep::Call(call) = step
                    && call.method == id
                    && call
                        .arguments
                        .iter()
                        .any(|argument| matches!(argument, RuleArgument::Output(_)))
                {
                    let passed = call.arguments.iter().take_while(|&argument| varies(argument));
                    counts.push(passed.count());
                }
            }
        }
        counts.into_iter().min().filter(|&inputs| inputs > model.inputs(id))
    }

    /// A stub cannot return a new value of an opaque sort, since only the program can make one.
    fn check_makes_up_no_value(
        &self,
        class: ClassId,
        id: MethodId,
        bound: &BoundMethod,
    ) -> Result<(), Diagnostic> {
        let spec = self.model.spec;
        let method = &spec.methods[id];
        let returns_opaque_value = bound
            .returned
            .as_ref()
            .is_some_and(|returned| ValueForm::new(returned, None).has_captured_value());
        let makes_up_value = |&axiom: &AxiomId| {
            (0..spec.axioms[axiom].variables.len()).any(|variable| spec.generates(axiom, variable))
        };
        if returns_opaque_value && method.axioms.iter().any(makes_up_value) {
            let message = format!(
                "the stub of `{}` would have to make up a value of an opaque sort",
                spec.classes[class].name
            );
            return Err(Diagnostic::new(Code::Binding, method.span, message).help(
                "give the sort values, as in `Sort id = natural`, or bind the class to real code",
            ));
        }
        Ok(())
    }

    /// A stub's method answers to the name in its call, and then to every conventional spelling.
    fn stub_method(&self, id: MethodId, bound: &BoundMethod, table: &ClassConfig) -> StubMethod {
        let mut names =
            convention::spellings(&self.model.spec.methods[id].name, self.binding.language);
        if let Some(called) = bound.template.member() {
            names.retain(|name| name != called);
            names.insert(0, called.to_owned());
        }
        let Definition { parameters, result, .. } =
            definition_of(bound, DefinitionRole::Call, table);
        StubMethod { names, parameters, result, awaited: table.awaited }
    }
}

/// Is an argument an input that is not a constant? A constant may as well be the result that the
/// client waits for.
fn varies(argument: &RuleArgument) -> bool {
    matches!(argument, RuleArgument::Input(term) if term.variables().next().is_some())
}
