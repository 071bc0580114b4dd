//! Resolves the fixtures of a class: the source that runs before and after each test.
//!
//! Before a test, the class's `setup` runs. Then each of its static objects, which are those that
//! the specification names and no test creates, is fetched and reset. Its `teardown` runs after
//! the test.

use pertinent_analysis::statics_behind;
use pertinent_spec::{ClassId, ObjectId};
use pertinent_syntax::{Code, Diagnostic};

use super::{Implementation, Resolver, parse_template};
use crate::protocol::{Definition, DefinitionRole};
use crate::template::Piece;
use crate::{ClassConfig, Fixture, FixtureObject, Located};

/// The source of a fixture, before it is parsed and defined.
struct FixtureSource {
    source: Located<String>,
    role: DefinitionRole,
    object: Option<FixtureObject>,
}

impl Resolver<'_> {
    pub(super) fn add_fixtures(
        &mut self,
        class: ClassId,
        implementation: Implementation,
    ) -> Result<(), Diagnostic> {
        let table = implementation.table;
        let for_objects = self.object_fixtures(class, implementation)?;
        if let Some(reset) = &table.reset
            && for_objects.is_empty()
        {
            let message = format!("`{}` has no bound static object to reset", table.name.value);
            return Err(Diagnostic::new(Code::Binding, reset.span, message).help(
                "name the object under `objects`; for a statement before each test, use `setup`",
            ));
        }

        if let Some(setup) = table.setup.clone() {
            let source = FixtureSource { source: setup, role: DefinitionRole::Setup, object: None };
            let fixture = self.define_fixture(class, table, source)?;
            self.binding.before.push(fixture);
        }
        for source in for_objects {
            let fixture = self.define_fixture(class, table, source)?;
            self.binding.before.push(fixture);
        }
        if let Some(teardown) = table.teardown.clone() {
            let source =
                FixtureSource { source: teardown, role: DefinitionRole::Teardown, object: None };
            let fixture = self.define_fixture(class, table, source)?;
            self.binding.after.push(fixture);
        }
        Ok(())
    }

    /// The source that fetches and then resets each static object of a class.
    fn object_fixtures(
        &self,
        class: ClassId,
        implementation: Implementation,
    ) -> Result<Vec<FixtureSource>, Diagnostic> {
        let spec = self.model.spec;
        let mut fixtures = Vec::new();
        for object in spec.objects.ids().filter(|&object| spec.objects[object].class == class) {
            let expression = self.expression_for(object, implementation)?;
            let is_reachable = expression.is_some();
            if let Some(source) = expression {
                let object = Some(FixtureObject::Given(object));
                fixtures.push(FixtureSource { source, role: DefinitionRole::Create, object });
            }
            // With no way to reach the object, a `reset` that has no `$self` can still clear it.
            if let Some(reset) = &implementation.table.reset
                && (is_reachable || !reset.value.contains("$self"))
            {
                let object = Some(FixtureObject::Reset(object));
                fixtures.push(FixtureSource {
                    source: reset.clone(),
                    role: DefinitionRole::Call,
                    object,
                });
            }
        }
        Ok(fixtures)
    }

    /// The expression whose value is a static object. Only the one object of an `Object` module
    /// has an expression by default: the implementation itself, or what calling it gives.
    fn expression_for(
        &self,
        id: ObjectId,
        Implementation { table, description }: Implementation,
    ) -> Result<Option<Located<String>>, Diagnostic> {
        let object = &self.model.spec.objects[id];
        let name = &object.name;
        if let Some(written) = table.objects.get(name) {
            return Ok(Some(written.clone()));
        }
        if !self.model.spec.classes[object.class].singleton {
            return Ok(None);
        }

        let Located { value: implementation, span } = &table.implementation;
        if !description.instance && self.is_used_by_other_classes(id) {
            let message = format!(
                "other classes use `{name}`, but calling `{implementation}` may make another one"
            );
            return Err(Diagnostic::new(Code::Binding, *span, message).help(format!(
                "name the object that they use; or, if that call gives it, \
                 add `objects.{name} = \"$class()\"`"
            )));
        }
        let source = match description.calls.get(name) {
            Some(accepted) => accepted,
            None if description.instance => "$class",
            None => "$class()",
        };
        Ok(Some(Located { value: source.to_owned(), span: *span }))
    }

    /// Can a call on some other class in `pertinent.toml` come to touch a static object?
    fn is_used_by_other_classes(&self, object: ObjectId) -> bool {
        let spec = self.model.spec;
        let other_classes = spec.concrete_classes().filter(|&class| {
            class != spec.objects[object].class && self.config.class(spec, class).is_some()
        });
        statics_behind(spec, other_classes.flat_map(|class| spec.callable(class))).contains(&object)
    }

    fn define_fixture(
        &mut self,
        class: ClassId,
        table: &ClassConfig,
        FixtureSource { source, role, object }: FixtureSource,
    ) -> Result<Fixture, Diagnostic> {
        let template = parse_template(&source, 0)?;
        if template.mentions(&Piece::Receiver) && role != DefinitionRole::Call {
            let message = "`$self` stands for nothing here";
            return Err(Diagnostic::new(Code::Binding, source.span, message)
                .help("this runs outside any object; `reset` and `calls` have `$self`"));
        }
        let definition = Definition::new(role, template.to_string(), table);
        let definition = self.define(definition, source.span);
        Ok(Fixture { template, class, span: source.span, object, definition })
    }
}
