//! Works out which classes of the specification a run needs code for, and says what to add to
//! `pertinent.toml` where one has none.

use pertinent_analysis::{Participants, TestScope, statics_behind};
use pertinent_languages::LANGUAGES;
use pertinent_select::SelectionOptions;
use pertinent_semantics::Test;
use pertinent_spec::{ClassId, MethodKind, SortId, Spec, Value};
use pertinent_syntax::{Code, Diagnostic};

use crate::project::{CONFIG, Project};

/// The class of each method that a test calls.
pub(super) fn called_by(spec: &Spec, test: &Test) -> impl Iterator<Item = ClassId> {
    test.methods(spec).into_iter().map(|method| spec.methods[method].class)
}

/// The classes to bind, in order. They are those that tests call, and the bound classes of the
/// static objects that those calls use. `known_tests` is `None` for the default plan, which is
/// selected only after binding.
pub(super) fn to_bind(
    project: &Project,
    spec: &Spec,
    options: &SelectionOptions,
    known_tests: Option<&[Test]>,
) -> Result<Vec<ClassId>, Diagnostic> {
    let tests = known_tests.unwrap_or_default();
    let mut classes: Vec<ClassId> = tests.iter().flat_map(|test| called_by(spec, test)).collect();

    // The tests of one data type may use the operations of any.
    let is_data_type = |class: &ClassId| spec.classes[*class].data_type.is_some();
    if options.focus.iter().chain(&classes).any(is_data_type) {
        classes.extend(spec.data_types());
    }
    for &focus in options.focus.iter().filter(|class| !is_data_type(class)) {
        let participants = Participants::of(spec, focus, &options.scope);
        if known_tests.is_none()
            && let Some(&sort) = participants.unsupplied_sorts.first()
        {
            return Err(no_values_of(project, spec, sort, focus));
        }
        classes.extend(participants.classes.iter().map(|participant| participant.class));
    }
    classes.sort();
    classes.dedup();

    let is_bound = |class: &ClassId| options.scope.classes.contains(class);
    if let Some(&class) = classes.iter().find(|class| !is_bound(class)) {
        let message = format!("`{}` is not bound to a program", spec.classes[class].name);
        return Err(unbound(project, spec, Some(class), &message));
    }
    check_static_objects_are_bound(project, spec, tests)?;

    let used_statics = statics_behind(spec, classes.iter().flat_map(|&class| spec.callable(class)));
    let their_classes = used_statics.into_iter().map(|object| spec.objects[object].class);
    classes.extend(their_classes.filter(is_bound));
    classes.sort();
    classes.dedup();
    Ok(classes)
}

/// The error for a sort that the methods of `focus` take, and of which no test could get a value.
fn no_values_of(project: &Project, spec: &Spec, sort: SortId, focus: ClassId) -> Diagnostic {
    let name = &spec.sorts[sort].name;
    if spec.opaque_class(sort).is_some() {
        let message =
            format!("`{name}` has no generators, and no method of a bound class makes a new one");
        return Diagnostic::new(Code::Binding, spec.sorts[sort].span, message).help(format!(
            "if tests should choose its values, write `Sort {name} = natural`; if the program \
             does, give the method that returns one a condition such as `not (i in used)`"
        ));
    }

    let message = format!(
        "`{}` needs objects of the type `{name}`, and no such class is bound",
        spec.classes[focus].name
    );
    let class_to_bind = TestScope::everything(spec).classes_for(spec, sort).first().copied();
    unbound(project, spec, class_to_bind, &message)
}

fn check_static_objects_are_bound(
    project: &Project,
    spec: &Spec,
    tests: &[Test],
) -> Result<(), Diagnostic> {
    for id in tests.iter().flat_map(Test::calls).flat_map(|call| call.objects()) {
        // The objects that a test creates are not in the specification's table.
        let Some(object) = spec.objects.get(id) else { continue };
        if !project.config.binds_object(spec, id) {
            let name = &object.name;
            let class = &spec.classes[object.class].name;
            let message = format!("the suite uses `{name}`, which is not bound");
            return Err(Diagnostic::new(Code::Binding, object.span, message)
                .help(format!("under [bind.{class}], add `objects.{name} = \"module.name\"`")));
        }
    }
    Ok(())
}

/// An error with the lines to add to `pertinent.toml`, so that a class is bound.
pub(super) fn unbound(
    project: &Project,
    spec: &Spec,
    class: Option<ClassId>,
    message: &str,
) -> Diagnostic {
    let class = class.map(|class| &spec.classes[class]);
    let name = class.map_or("ClassName", |class| &class.name);
    let target_table = match project.config.target {
        Some(_) => String::new(),
        None => format!("[target]\nlanguage = \"{}\"\n\n", LANGUAGES[0].language.name),
    };
    let bind_table =
        format!("[bind.{name}]\nimplementation = \"module.{name}\"\nrefuses = [\"ValueError\"]");
    Diagnostic::new(Code::Binding, class.map(|class| class.span), message)
        .help(format!("in {CONFIG}, write\n{target_table}{bind_table}"))
}

/// Does any test pass an object of a class other than the one that is offered for the parameter's
/// type? The binding must then let every subtype stand for that type.
pub(super) fn any_passes_subtype(spec: &Spec, scope: &TestScope, tests: &[Test]) -> bool {
    tests.iter().any(|test| passes_subtype(spec, scope, test))
}

fn passes_subtype(spec: &Spec, scope: &TestScope, test: &Test) -> bool {
    let mut created = Vec::new();
    for call in test.calls() {
        let method = &spec.methods[call.method];
        if method.kind == MethodKind::Creation {
            created.push((Value::Object(call.object), method.class));
        }
    }

    for call in test.calls() {
        for (argument, &sort) in call.arguments.iter().zip(&spec.methods[call.method].parameters) {
            for (object, class) in &created {
                if object == argument && !scope.classes_for(spec, sort).contains(class) {
                    return true;
                }
            }
        }
    }
    false
}
