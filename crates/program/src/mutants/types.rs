//! The operators on polymorphism: ATC, DTC, RTC and PTC.

use super::Maker;
use crate::outline::{Invocation, Method, Outline, Role, Variable, bare, created};
use crate::tree::{Node, among, last_name};

/// Mutants at one place. A wide hierarchy would give many that say the same.
const MOST: usize = 3;

fn parent(outline: &Outline, class: usize) -> Option<usize> {
    outline.ancestors(class).first().copied()
}

/// How a method can name a class. In Java, the full name needs no import.
fn spelling(outline: &Outline, method: &Method, class: usize) -> Option<String> {
    let own = &outline.classes[class];
    if outline.class_named(method.file, method.class, &own.name) == Some(class) {
        return Some(own.name.clone());
    }
    let package = outline.units[own.file].package();
    (!package.is_empty()).then(|| format!("{package}.{}", own.name))
}

/// Could the type that a variable is declared with decide which field or method is meant?
fn is_bound_statically(outline: &Outline, scope: Node, name: &str, class: usize) -> bool {
    let own = &outline.classes[class];
    let hides = own.fields.iter().any(|&at| {
        outline.field(outline.ancestors(class), outline.fields[at].variable.name).is_some()
    });
    let is_named = |it: &Node| last_name(it.text()) == name;
    let is_overloaded = |name: &str| {
        outline.namesakes.get(name).is_none_or(|all| {
            all.iter().any(|&at| outline.methods[at].types() != outline.methods[all[0]].types())
        })
    };
    let decides = |node: Node| match Invocation::of(node) {
        Some(call) if call.receiver.iter().any(is_named) => {
            let all = outline.namesakes.get(call.name.text());
            all.is_some_and(|all| {
                is_overloaded(call.name.text())
                    || all.iter().any(|&at| outline.methods[at].role == Role::Function)
            })
        }
        Some(call) => call.arguments.iter().any(is_named) && is_overloaded(call.name.text()),
        None => node.children_of("arguments").iter().any(is_named),
    };
    hides || scope.descendants().into_iter().any(decides)
}

/// Gives a variable its class's parent as its type, or the class of the object that it starts with.
fn retype(
    maker: &mut Maker,
    operator: &'static str,
    method: &Method,
    variable: &Variable,
    scope: Node,
    member: Option<(&str, bool)>,
) -> Option<()> {
    let (outline, declared) = (maker.outline, variable.declared.filter(|it| it.text() != "var")?);
    let class = outline.class_named(method.file, method.class, declared.text())?;
    let actual = variable
        .value
        .and_then(created)
        .and_then(|it| outline.class_named(method.file, method.class, it));
    let wider = parent(outline, class)
        .map_or(Some("Object".to_owned()), |it| spelling(outline, method, it));
    let narrower = actual.filter(|&it| it != class).and_then(|it| spelling(outline, method, it));
    for other in wider.into_iter().chain(narrower) {
        let arguments =
            if other == "Object" { "" } else { &declared.text()[bare(declared.text()).len()..] };
        let is_idle = !is_bound_statically(outline, scope, variable.name, actual.unwrap_or(class));
        maker.replace(operator, declared, other + arguments).is_idle = is_idle;
        if let Some((name, is_shared)) = member {
            maker.redeclares(method.class?, name, is_idle && !is_shared);
        }
    }
    Some(())
}

pub fn of_parameters(maker: &mut Maker, at: usize) {
    let (outline, method) = (maker.outline, &maker.outline.methods[at]);
    let Some(class) = method.class.filter(|_| outline.is_java()) else { return };
    let is_shared = method.name == "equals"
        || outline.namesakes.get(method.name).is_some_and(|all| all.len() > 1);
    for parameter in &method.parameters {
        retype(maker, "PTC", method, parameter, method.node, Some((method.name, is_shared)));
    }
    for local in &method.locals {
        retype(maker, "DTC", method, local, method.node, None);
    }
    // Any method of the class resolves a field's type as well as another.
    let own = &outline.classes[class];
    for field in
        own.fields.iter().map(|&field| &outline.fields[field]).filter(|_| own.methods[0] == at)
    {
        retype(
            maker,
            "DTC",
            method,
            &field.variable,
            own.node,
            Some((field.variable.name, !field.is_private)),
        );
    }
}

fn create_another(maker: &mut Maker, method: &Method, node: Node) -> Option<()> {
    let (outline, written) = (maker.outline, created(node)?);
    let (class, count) = (
        outline.class_named(method.file, method.class, written)?,
        node.children_of("arguments").len(),
    );
    let takes = |other: usize| {
        let mut constructors = outline
            .visible(other)
            .into_iter()
            .map(|at| &outline.methods[at])
            .filter(|it| it.role == Role::Constructor)
            .peekable();
        let needed = |it: &Method| it.parameters.iter().filter(|own| own.value.is_none()).count();
        if constructors.peek().is_none() {
            count == 0
        } else {
            constructors
                .any(|it| it.is_variadic || (needed(it)..=it.parameters.len()).contains(&count))
        }
    };
    let up = parent(outline, class);
    let is_near = |&other: &usize| {
        let its = parent(outline, other);
        other != class
            && !outline.classes[other].is_abstract
            && (Some(other) == up || its == Some(class) || (its == up && up.is_some()))
    };
    let others = (0..outline.classes.len()).filter(is_near).filter(|&other| takes(other));
    for other in others.filter_map(|other| spelling(outline, method, other)).take(MOST) {
        maker.replace(
            "ATC",
            node.field("type").or(node.field("function"))?,
            other + &written[bare(written).len()..],
        );
    }
    Some(())
}

fn assign_another(maker: &mut Maker, method: &Method, node: Node) -> Option<()> {
    let (outline, value) = (maker.outline, node.field("right").or(node.field("value"))?);
    let target = outline.variable(method, node.field("left").or(node.field("name"))?)?;
    let (wanted, old) =
        (outline.class_of(method, target), outline.variable(method, value)?.declared?.text());
    let fits = |other: &&Variable| {
        let is_object = target.declared.is_some_and(|it| it.text() == "Object");
        let is_other = other.name != target.name
            && other
                .declared
                .is_some_and(|it| it.text() != old && it.kind().contains("type_identifier"));
        is_other
            && (is_object
                || wanted
                    .zip(outline.class_of(method, other))
                    .is_some_and(|(wanted, own)| outline.is_a(own, wanted)))
    };
    let fields =
        outline.classes[method.class?].fields.iter().map(|&at| &outline.fields[at].variable);
    for other in method.variables(node.range().start).chain(fields).filter(fits).take(MOST) {
        maker.replace("RTC", value, other.name);
    }
    Some(())
}

pub fn visit(maker: &mut Maker, method: &Method, node: Node) {
    create_another(maker, method, node);
    if among("assignment_expression variable_declarator", node.kind()) {
        assign_another(maker, method, node);
    }
}
