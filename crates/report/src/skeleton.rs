//! Writes the skeleton that `init` gives an explored class: a specification with real signatures
//! and no axioms yet, and the `pertinent.toml` that binds it.
//!
//! `methods` decides what is declared, `sorts` chooses the sorts, and `config` writes the binding.
//! This file lays out the specification, which ends in a comment with a first axiom to start from.

mod config;
mod methods;
mod sorts;

use std::fmt::Write;

use pertinent_binding::TargetConfig;
use pertinent_binding::source::text::{pascal_case, separated, snake_case};
use pertinent_explore::{Survey, Usage};

use config::config;
use methods::{Interface, SkeletonMethod};
use sorts::SortChooser;

/// The position of the explored class among the survey's types.
const CLASS: usize = 0;
/// The comments after declarations line up, except after a declaration of this width or more, which
/// would push them all far to the right.
const WIDE_DECLARATION: usize = 50;

/// The files that `init` writes.
pub struct Skeleton {
    /// The name of the specification's file, without its extension.
    pub stem: String,
    pub specification: String,
    /// The text of `pertinent.toml`.
    pub config: String,
    /// The names of the methods that the specification has.
    pub methods: Vec<String>,
}

/// The skeleton for an explored class. `usage` says how each operation of the survey behaved.
///
/// The specification's class has the name of the program's class. If that name `is_taken` by the
/// specification language or its library, it gets `My` before it.
pub fn skeleton(
    survey: &Survey,
    usage: &[Usage],
    target: &TargetConfig,
    implementation: &str,
    is_taken: bool,
) -> Skeleton {
    let stem = snake_case(survey.short_name(CLASS)).trim_matches('_').to_owned();
    let is_usable = stem.starts_with(char::is_alphabetic) && !is_taken;
    let words = if is_usable { stem.clone() } else { format!("my_{stem}") };
    let class = pascal_case(&words);
    let class_type = words.replace('_', "-");

    let sorts = SortChooser { survey, class_type: &class_type };
    let interface = Interface::of(survey, usage, &sorts, target.language);

    let shown_implementation = implementation.replace(char::is_control, " ");
    let specification = format!(
        ";; What {shown_implementation} should do. A method is tested once it has an axiom.\n\n\
         Class {class};\n\
         Interface\n  Type {class_type};\n{declarations}\
         Body\n{example}\
         End {class};\n",
        declarations = declarations(&interface, &sorts),
        example = example(&interface),
    );

    Skeleton {
        stem,
        specification,
        config: config(target, implementation, &class, &interface.methods),
        methods: interface.methods.into_iter().map(|method| method.name).collect(),
    }
}

/// The lines of the interface that follow its type: enumerations, creations and other methods.
fn declarations(interface: &Interface, sorts: &SortChooser) -> String {
    let mut out = String::new();
    let used_sorts: Vec<&str> = interface.methods.iter().flat_map(SkeletonMethod::sorts).collect();
    for enumeration in sorts.enumerations_in(&used_sorts) {
        _ = writeln!(out, "  {enumeration}");
    }

    let (mut creations, others): (Vec<_>, Vec<_>) =
        interface.methods.iter().partition(|method| method.is_creation());
    if creations.is_empty() {
        // With no parameter, the class would have a `create` that the program lacks.
        out += "  Creation\n    create _ : integer;  ;; a stand-in: declare its real parameters, \
                and give its call in pertinent.toml\n";
    }
    if interface.has_only_implicit_creation() {
        creations.clear();
    }

    let widths = interface.methods.iter().map(|method| declaration(method).chars().count());
    let width = widths.filter(|&width| width < WIDE_DECLARATION).max().unwrap_or(0);
    write_section(&mut out, "Creation", &creations, width);
    write_section(&mut out, "Methods", &others, width);

    if !interface.left_out.is_empty() {
        let names = separated(interface.left_out.iter().copied(), str::to_owned);
        _ = writeln!(out, "  ;; These take or give values that need a sort of your own: {names}");
    }
    out
}

/// Writes some declarations under a heading, each padded to `width` if a comment follows it.
fn write_section(out: &mut String, heading: &str, methods: &[&SkeletonMethod], width: usize) {
    if methods.is_empty() {
        return;
    }

    _ = writeln!(out, "  {heading}");
    for method in methods {
        let declaration = declaration(method);
        let comment = comment(method);
        if comment.is_empty() {
            _ = writeln!(out, "    {declaration}");
        } else {
            _ = writeln!(out, "    {declaration:<width$}  ;; {comment}");
        }
    }
}

/// A method's declaration, such as `put _ _ : string, integer;`.
fn declaration(method: &SkeletonMethod) -> String {
    let sorts = method.sorts();
    if sorts.is_empty() {
        format!("{};", method.name)
    } else {
        format!("{}{} : {};", method.name, " _".repeat(sorts.len()), sorts.join(", "))
    }
}

/// The comment after a declaration, which names its parameters and the exceptions that it raises.
fn comment(method: &SkeletonMethod) -> String {
    let mut parameters: Vec<&str> = method.inputs.iter().map(|input| input.name).collect();
    if method.result.is_some() {
        parameters.push("the result");
    }

    let mut notes = Vec::new();
    if !parameters.is_empty() {
        notes.push(parameters.join(", "));
    }
    if !method.refusals.is_empty() {
        notes.push(format!("refuses with {}", method.refusals.join(", ")));
    }
    notes.join("; ").replace(char::is_control, " ")
}

/// A method applied to variables, as the left of an axiom has it: `put (x1, x2)`.
fn event(method: &SkeletonMethod) -> String {
    let name = &method.name;
    match method.sorts().len() {
        0 => name.clone(),
        1 => format!("{name} (x)"),
        count => format!("{name} ({})", separated(1..=count, |number| format!("x{number}"))),
    }
}

/// The comment in the body, which explains axioms and suggests a place and a first axiom.
fn example(interface: &Interface) -> String {
    let observer = plainest_observer(&interface.methods);
    let sort = observer.and_then(|observer| observer.result.as_deref()).unwrap_or("integer");
    let initial_value = match sort.split(' ').next() {
        Some("boolean") => "false",
        Some("string") => "\"\"",
        Some("list") => "[]",
        Some("option") => "none",
        Some("set" | "map") => "{}",
        _ => "0",
    };

    let lines = [
        "A place holds a part of the state. An axiom says when a call is allowed, \
         and what it does:",
        "  condition => method (arguments) : place before -> place after;",
        "`?place` only reads. A call that no axiom allows must be refused. To start from:",
        &format!("Places state : {sort};"),
        &format!("Initial state {initial_value};"),
        &format!("Axioms {}", first_axiom(interface, observer)),
    ];
    lines.map(|line| format!("  ;; {line}\n")).concat()
}

/// A method with a result and no inputs. One that gives a whole number is preferred, and then one
/// that refuses in few ways.
fn plainest_observer<'m, 's>(methods: &'m [SkeletonMethod<'s>]) -> Option<&'m SkeletonMethod<'s>> {
    let observers =
        methods.iter().filter(|method| method.inputs.is_empty() && method.result.is_some());
    observers.min_by_key(|observer| {
        let gives_number = matches!(observer.result.as_deref(), Some("integer" | "natural"));
        (!gives_number, observer.refusals.len())
    })
}

/// The first axiom that the user needs. Nothing can be tested until an object can be made, so it is
/// the axiom of a creation, unless that is implicit.
fn first_axiom(interface: &Interface, observer: Option<&SkeletonMethod>) -> String {
    if !interface.has_only_implicit_creation()
        && let Some(creation) = interface.methods.iter().find(|method| method.is_creation())
    {
        let condition = if creation.refusals.is_empty() { "" } else { "condition => " };
        return format!("{condition}{} : ;", event(creation));
    }

    match (observer, interface.methods.last()) {
        (Some(observer), _) => format!("{} : ?state x;", event(observer)),
        (None, Some(method)) => format!("{} : ;", event(method)),
        (None, None) => "method : ;".to_owned(),
    }
}
