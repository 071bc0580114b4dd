//! The operators on which method is called, and with what: OMC, OLD, AOC, ANC, EAM and EMM.

use super::Maker;
use crate::outline::{Invocation, Method, Outline, Role, bare, created};
use crate::tree::{Node, among, last_name};

/// Other accessors or modifiers that are tried at one call.
const MOST: usize = 3;
const NUMBERS: &str = "byte short char int long float double";

/// Arguments for another overload, out of a method's own parameters.
fn arguments_for(method: &Method, other: &Method) -> Option<Vec<String>> {
    let mut left: Vec<(&str, &str)> =
        method.parameters.iter().map(|it| it.name).zip(method.types()).collect();
    let argument = |wanted: &str| {
        let is_convertible =
            |own: &str| wanted == "Object" || (among(NUMBERS, own) && among(NUMBERS, wanted));
        let at = left
            .iter()
            .position(|(_, own)| *own == wanted)
            .or_else(|| left.iter().position(|(_, own)| is_convertible(own)))?;
        let (name, own) = left.remove(at);
        Some(if own == wanted { name.to_owned() } else { format!("({wanted}) {name}") })
    };
    other.types().into_iter().map(argument).collect()
}

pub fn of_overload(maker: &mut Maker, at: usize) {
    let (outline, method) = (maker.outline, &maker.outline.methods[at]);
    let (Some(class), Some(body), true) = (method.class, method.body, outline.is_java()) else {
        return;
    };
    let others = outline
        .visible(class)
        .into_iter()
        .filter(|&other| other != at)
        .map(|other| &outline.methods[other]);
    let others: Vec<&Method> = others
        .filter(|other| other.name == method.name && other.types() != method.types())
        .collect();
    if !others.is_empty() {
        maker.delete("OLD", method.node);
        maker.redeclares(class, method.name, false);
    }
    let start = match method.node.text_of("type") {
        "" => "this".to_owned(),
        "void" => method.name.to_owned(),
        _ => format!("return {}", method.name),
    };
    for arguments in others.into_iter().filter_map(|other| arguments_for(method, other)) {
        let new = format!("{{ {start}({}); }}", arguments.join(", "));
        if body.text().replace("this.", "").split_whitespace().collect::<String>()
            != new.replace(' ', "")
        {
            maker.replace("OMC", body, new);
        }
    }
}

/// The methods of the project that a call may mean, with all their overloads.
fn candidates(outline: &Outline, method: &Method, node: Node) -> Vec<usize> {
    let named = |name: &str| outline.namesakes.get(name).cloned().unwrap_or_default();
    let of_class = |class: usize, name: &str| {
        let all = outline.visible(class).into_iter();
        all.filter(|&at| outline.methods[at].name == name).collect()
    };
    let Some(call) = Invocation::of(node) else {
        let class = method.class.and_then(|class| {
            outline.classes[class].lineage.get(usize::from(node.text_of("constructor") == "super"))
        });
        let chained = class
            .filter(|_| node.field("constructor").is_some())
            .map(|&class| outline.short_name(class));
        return created(node)
            .map(|it| last_name(bare(it)))
            .or(chained)
            .map(named)
            .unwrap_or_default();
    };
    let (name, variable) =
        (call.name.text(), call.receiver.and_then(|it| outline.variable(method, it)));
    match (variable.and_then(|it| outline.class_of(method, it)), method.class) {
        (Some(class), _) => of_class(class, name),
        (_, Some(class)) if call.is_on_super() => {
            outline.ancestors(class).first().map(|&it| of_class(it, name)).unwrap_or_default()
        }
        (_, Some(class)) if call.is_on_this(method) => of_class(class, name),
        _ if variable.is_some_and(|it| it.declared.is_some_and(|own| own.text() != "var")) => {
            Vec::new()
        }
        _ => named(name)
            .into_iter()
            .filter(|&at| {
                call.receiver.is_some()
                    || outline.methods[at].class.is_none()
                    || outline.methods[at].role == Role::Constructor
            })
            .collect(),
    }
}

fn rearrange(maker: &mut Maker, list: Node, callees: &[&Method]) {
    let (arguments, is_java) = (list.children(), maker.outline.is_java());
    let is_overloaded = callees.iter().any(|it| it.types() != callees[0].types());
    let is_plain = |it: &Node| !among("keyword_argument list_splat dictionary_splat", it.kind());
    for pair in
        arguments.windows(2).filter(|pair| pair.iter().all(is_plain) && (is_overloaded || !is_java))
    {
        maker.edit(
            "AOC",
            vec![
                (pair[0].range(), pair[1].text().into()),
                (pair[1].range(), pair[0].text().into()),
            ],
        );
    }
    for (at, argument) in arguments.iter().enumerate() {
        let is_optional = |callee: &&Method| {
            if is_java {
                return callee.parameters.len() + 1 == arguments.len();
            }
            let by_name = callee.parameters.iter().find(|it| {
                argument.kind() == "keyword_argument" && it.name == argument.text_of("name")
            });
            let is_last = is_plain(argument) && !arguments[at + 1..].iter().any(is_plain);
            let parameter = by_name.or(callee.parameters.get(at).filter(|_| is_last));
            parameter.and_then(|it| it.value).is_some_and(|default| {
                default.text() != argument.field("value").unwrap_or(*argument).text()
            })
        };
        if callees.iter().any(is_optional) {
            let kept = arguments.iter().filter(|other| *other != argument).map(|it| it.text());
            maker.replace("ANC", list, format!("({})", kept.collect::<Vec<_>>().join(", ")));
        }
    }
}

/// The operator for calls of a method that only reads a field, or only sets one.
fn kind(method: &Method) -> Option<&'static str> {
    let has_prefix = |prefix: &str| {
        method
            .name
            .strip_prefix(prefix)
            .is_some_and(|rest| rest.starts_with(|it: char| it == '_' || it.is_uppercase()))
    };
    let only = Some(method.statements())
        .filter(|all| all.len() == 1)
        .and_then(|all| all[0].children().first().copied());
    let is = |kinds: &str| only.is_some_and(|it| among(kinds, it.kind()));
    match method.parameters.len() {
        _ if method.role != Role::Method => None,
        0 if has_prefix("get") || has_prefix("is") || is("identifier field_access attribute") => {
            Some("EAM")
        }
        1 if has_prefix("set") || is("assignment assignment_expression") => Some("EMM"),
        _ => None,
    }
}

fn call_another(maker: &mut Maker, method: &Method, name: Node, callee: &Method) -> Option<()> {
    let (outline, operator) = (maker.outline, kind(callee)?);
    let result = |it: &Method| ["type", "return_type"].map(|field| it.node.text_of(field)).concat();
    let is_alike = |other: &&Method| {
        kind(other) == Some(operator)
            && ![callee.name, method.name].contains(&other.name)
            && other.types() == callee.types()
            && result(other) == result(callee)
    };
    for other in outline
        .visible(callee.class?)
        .into_iter()
        .map(|at| &outline.methods[at])
        .filter(is_alike)
        .take(MOST)
    {
        maker.replace(operator, name, other.name);
    }
    Some(())
}

pub fn visit(maker: &mut Maker, method: &Method, node: Node) {
    let (outline, Some(list)) =
        (maker.outline, node.field("arguments").filter(|it| it.kind() == "argument_list"))
    else {
        return;
    };
    let callees: Vec<&Method> =
        candidates(outline, method, node).into_iter().map(|at| &outline.methods[at]).collect();
    if callees.is_empty() {
        return;
    }
    if Invocation::of(node).is_none_or(|call| outline.named_ancestor(method, &call).is_none()) {
        rearrange(maker, list, &callees);
    }
    let callee = callees.iter().find(|it| it.parameters.len() == list.children().len());
    Invocation::of(node)
        .zip(callee)
        .and_then(|(call, callee)| call_another(maker, method, call.name, callee));
}
