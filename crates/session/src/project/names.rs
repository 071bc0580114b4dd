//! Looks up a module or a class that the user has named, with an error that says what there is.
//!
//! In each function, `span` is where the name was written. It is `None` for the command line.

use pertinent_binding::data_module;
use pertinent_spec::{ClassId, ModuleId, Spec};
use pertinent_syntax::ast::Modifier;
use pertinent_syntax::{Code, Diagnostic, Span, listing};

/// The module of a name. For a CASL specification that could not be used, the error says why.
pub fn module_named(spec: &Spec, name: &str, span: Option<Span>) -> Result<ModuleId, Diagnostic> {
    let refused = spec.refused.iter().find(|refused| refused.name == name);
    match (spec.module_named(name), refused) {
        (Some(module), None) => Ok(module),
        // A module of the library does not stand in for the user's refused one of the same name.
        (Some(module), Some(_)) if spec.modules[module].in_project => Ok(module),
        (_, Some(refused)) => Err(refused.error.clone()),
        (None, None) => {
            Err(Diagnostic::new(Code::UnknownName, span, format!("there is no module `{name}`"))
                .help(format!("the modules are {}", listing(spec.module_names())))
                .suggest(name, spec.module_names()))
        }
    }
}

/// The class of a name. It may be abstract.
pub fn class_named(spec: &Spec, name: &str, span: Option<Span>) -> Result<ClassId, Diagnostic> {
    if let Some(class) = spec.class_named(name)
        && is_written_class(spec, class)
    {
        return Ok(class);
    }

    let error = Diagnostic::new(Code::UnknownName, span, format!("there is no class `{name}`"));
    let module = spec.module_named(name).map(|module| &spec.modules[module]);
    if module.is_some_and(|module| module.modifier == Modifier::Generic) {
        return Err(error.help("it is generic: name an instance of it"));
    }
    if data_module(spec, name).is_some() {
        return Err(error.help("it is a data type, and this applies only to classes"));
    }

    let classes = spec.classes.ids().filter(|&class| is_written_class(spec, class));
    let names: Vec<&String> = classes.map(|class| &spec.classes[class].name).collect();
    Err(error.help(format!("the classes are {}", listing(&names))).suggest(name, names))
}

/// Is it a concrete or an abstract class? The table of classes also has generic ones, and those
/// that stand for data types and opaque sorts.
fn is_written_class(spec: &Spec, class: ClassId) -> bool {
    let class = &spec.classes[class];
    let is_abstract = !class.opaque && spec.modules[class.module].modifier == Modifier::Abstract;
    class.concrete || is_abstract
}
