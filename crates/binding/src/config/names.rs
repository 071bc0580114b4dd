//! Checks that the classes, methods and objects which `[bind]` names exist in the specification.

use pertinent_spec::{ClassId, HASHES_AS, SAME_AS, Spec};
use pertinent_syntax::{Code, Diagnostic, Span, listing};

use super::{ClassConfig, Config, Located};
use crate::convention;

impl Config {
    /// An error for each name under `[bind]` that the specification lacks.
    pub fn check_names(&self, spec: &Spec) -> Vec<Diagnostic> {
        let mut errors = Vec::new();
        for table in &self.bind {
            let class = spec.class_named(&table.name.value);
            if let Some(data_type) = class.and_then(|class| spec.classes[class].data_type) {
                errors.extend(self.check_operation_names(spec, table, data_type));
                continue;
            }

            let first_sort = table.sort.as_ref().and_then(|sorts| sorts.first());
            if let Some(misplaced) = first_sort.or(table.without.first()) {
                let message = "`sort` and `without` are for a data type";
                let error = Diagnostic::new(Code::Config, misplaced.span, message);
                errors.push(error.help("delete this"));
            }
            match class {
                Some(class) if spec.classes[class].concrete => {
                    errors.extend(unknown_methods(spec, class, table));
                    errors.extend(unknown_objects(spec, class, table));
                }
                _ => errors.push(unknown_class(spec, &table.name)),
            }
        }
        errors
    }
}

/// The error for a name that is not among the `known` ones.
fn unknown(name: &str, span: Span, message: String, known: &[&String]) -> Diagnostic {
    Diagnostic::new(Code::Config, span, message)
        .help(format!("it has {}", listing(known)))
        .suggest(name, known)
}

fn unknown_class(spec: &Spec, Located { value: name, span }: &Located<String>) -> Diagnostic {
    let classes = spec.concrete_classes().map(|class| &spec.classes[class].name);
    let data_modules =
        spec.modules.iter().filter(|module| module.in_project && module.class.is_none());
    let known: Vec<&String> = classes.chain(data_modules.map(|module| &module.name)).collect();
    let message = format!("the specification has no class `{name}` that can have objects");
    unknown(name, *span, message, &known)
}

fn unknown_methods(spec: &Spec, class: ClassId, table: &ClassConfig) -> Vec<Diagnostic> {
    let methods = || spec.classes[class].methods.iter().map(|&id| &spec.methods[id]);
    let public_names: Vec<&String> =
        methods().filter(|method| method.public).map(|method| &method.name).collect();

    let mut errors = Vec::new();
    for Located { value: key, span } in table.calls.iter().map(|entry| &entry.name) {
        let is_known = public_names.contains(&key)
            || [SAME_AS, HASHES_AS].contains(&key.as_str())
            || methods().any(|method| convention::key(method) == *key);
        if !is_known {
            let message = format!("`{}` has no method `{key}`", table.name.value);
            errors.push(unknown(key, *span, message, &public_names));
        }
    }
    errors
}

fn unknown_objects(spec: &Spec, class: ClassId, table: &ClassConfig) -> Vec<Diagnostic> {
    let objects = spec.objects.iter().filter(|object| object.class == class);
    let known: Vec<&String> = objects.map(|object| &object.name).collect();

    let mut errors = Vec::new();
    for (name, expression) in &table.objects {
        if !known.contains(&name) {
            let message = format!("`{}` has no static object `{name}`", table.name.value);
            errors.push(unknown(name, expression.span, message, &known));
        }
    }
    errors
}
