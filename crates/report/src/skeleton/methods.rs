//! Decides which operations of an explored class become methods of its skeleton specification, with
//! what names, sorts and calls.
//!
//! An *operation* is something that the driver found in the program, such as a constructor, a
//! method or a property. Optional parameters are not declared.

use std::collections::BTreeSet;

use pertinent_binding::Language;
use pertinent_binding::source::text::snake_case;
use pertinent_explore::{ContractRole, OperationRole, Survey, SurveyedOperation, Usage, ValueType};

use super::CLASS;
use super::sorts::{ResultSort, SortChooser};

/// Python's special methods that are worth a method of the specification, with the names they get.
const SPECIAL_METHODS: [(&str, &str); 7] = [
    ("len", "size"),
    ("iter", "items"),
    ("contains", "contains"),
    ("getitem", "at"),
    ("setitem", "put"),
    ("delitem", "delete"),
    ("call", "call"),
];
/// Words that mean something else in a specification, and so cannot name a method.
const RESERVED_WORDS: [&str; 7] = ["and", "or", "not", "if", "then", "else", "destroy"];

/// The methods of a skeleton.
pub(super) struct Interface<'s> {
    pub methods: Vec<SkeletonMethod<'s>>,
    /// The names of the operations that take or give a value for which no sort was found.
    pub left_out: BTreeSet<&'s str>,
}

/// A method as it is declared and bound.
pub(super) struct SkeletonMethod<'s> {
    pub name: String,
    pub operation: &'s SurveyedOperation,
    pub inputs: Vec<SkeletonInput<'s>>,
    /// The sort of the result, if there is a result.
    pub result: Option<String>,
    /// Source that makes the call, with `$self` for the object and `$1`, `$2` for the inputs.
    pub call: String,
    /// The exceptions that the operation seems to raise on purpose.
    pub refusals: Vec<&'s str>,
}

pub(super) struct SkeletonInput<'s> {
    /// The parameter's name in the program.
    pub name: &'s str,
    pub sort: String,
}

impl<'s> Interface<'s> {
    /// `usages` says how each operation of the survey behaved while the class was explored.
    pub fn of(
        survey: &'s Survey,
        usages: &'s [Usage],
        sorts: &SortChooser,
        language: Language,
    ) -> Self {
        let mut methods = Vec::new();
        let mut left_out = BTreeSet::new();
        for (operation, usage) in survey.operations.iter().zip(usages) {
            if !makes_or_uses_object(operation, usage) {
                continue;
            }
            let Some(name) = method_name(operation) else { continue };

            if let Some(method) = SkeletonMethod::of(name, operation, usage, sorts, language) {
                methods.push(method);
            } else {
                left_out.insert(operation.name.as_str());
            }
        }

        number_namesakes(&mut methods);
        Interface { methods, left_out }
    }

    /// Whether the only creation is a `create` with no inputs. A class has that method even with no
    /// declaration and no axiom.
    pub fn has_only_implicit_creation(&self) -> bool {
        let creations: Vec<_> = self.methods.iter().filter(|method| method.is_creation()).collect();
        matches!(creations[..], [only] if only.name == "create" && only.inputs.is_empty())
    }
}

impl<'s> SkeletonMethod<'s> {
    /// The method for an operation, unless one of its values has no sort.
    fn of(
        name: String,
        operation: &'s SurveyedOperation,
        usage: &'s Usage,
        sorts: &SortChooser,
        language: Language,
    ) -> Option<Self> {
        let (positions, call) = parameters_and_call(operation, usage, language);

        let mut inputs = Vec::new();
        for position in positions {
            let parameter = &operation.parameters[position];
            let sort = sorts.for_parameter(&parameter.r#type, usage, position)?;
            inputs.push(SkeletonInput { name: &parameter.name, sort });
        }
        let result = match sorts.for_result(operation, usage) {
            ResultSort::NoResult => None,
            ResultSort::Known(sort) => Some(sort),
            ResultSort::Unknown => return None,
        };

        Some(SkeletonMethod {
            name,
            operation,
            inputs,
            result,
            // An iterator is no value of a sort, but the list of its items is.
            call: call.replace("iter($self)", "list($self)"),
            refusals: usage.refusals.iter().map(String::as_str).collect(),
        })
    }

    pub fn is_creation(&self) -> bool {
        !self.operation.has_receiver()
    }

    /// Whether the naming convention leads from the method's name to its operation.
    pub fn has_conventional_name(&self) -> bool {
        self.name == "create" || snake_case(&self.operation.name) == self.name.replace('-', "_")
    }

    /// The sorts of the inputs, and then of the result.
    pub fn sorts(&self) -> Vec<&str> {
        let input_sorts = self.inputs.iter().map(|input| input.sort.as_str());
        input_sorts.chain(self.result.as_deref()).collect()
    }
}

/// Whether an operation belongs to the class, and is no static function other than a factory.
fn makes_or_uses_object(operation: &SurveyedOperation, usage: &Usage) -> bool {
    let has_returned_object = usage.results.contains_key(&ValueType::Object { r#type: CLASS });
    operation.owner == CLASS && (operation.role != OperationRole::Static || has_returned_object)
}

/// An operation's name in the specification, in words joined by hyphens. An operation that is not
/// worth declaring, such as a hash, has none.
fn method_name(operation: &SurveyedOperation) -> Option<String> {
    let may_be_declared = matches!(
        operation.protocol,
        None | Some(ContractRole::Length | ContractRole::Size | ContractRole::Items)
    );
    if !may_be_declared {
        return None;
    }

    let special_name = operation.name.strip_prefix("__").and_then(|rest| rest.strip_suffix("__"));
    let name = if operation.role == OperationRole::Create {
        "create".to_owned()
    } else if operation.role == OperationRole::Write {
        format!("set_{}", operation.name)
    } else if let Some(special_name) = special_name {
        let (_, name) = SPECIAL_METHODS.into_iter().find(|(known, _)| *known == special_name)?;
        name.to_owned()
    } else if operation.protocol == Some(ContractRole::Items) {
        "items".to_owned()
    } else {
        operation.name.clone()
    };

    let name = snake_case(&name);
    let words: Vec<&str> = name.split('_').filter(|word| !word.is_empty()).collect();
    let name = words.join("-");
    if RESERVED_WORDS.contains(&name.as_str()) {
        Some(format!("do-{name}"))
    } else if name.starts_with(char::is_alphabetic) {
        Some(name)
    } else {
        None
    }
}

/// The positions of the parameters to declare, and source for a call that passes them.
fn parameters_and_call(
    operation: &SurveyedOperation,
    usage: &Usage,
    language: Language,
) -> (Vec<usize>, String) {
    let parameters = &operation.parameters;
    let required: Vec<usize> =
        (0..parameters.len()).filter(|&position| !parameters[position].optional).collect();

    // An operation with no signature seems to require nothing. It gets the fewest arguments that it
    // was ever seen to return with.
    let fewest_arguments = usage.arities.keys().next().copied().unwrap_or(0);
    let call = &operation.call;
    if required.is_empty()
        && fewest_arguments > 0
        && let Some(callee) = call.strip_suffix("()").or(call.strip_suffix("({})"))
    {
        let needed: Vec<usize> =
            (0..fewest_arguments).filter(|position| !usage.omitted.contains(position)).collect();
        let call = format!("{callee}({})", argument_list(operation, &needed, language));
        return (needed, call);
    }
    (required, call.clone())
}

/// Source that passes the parameters at some positions, each by its position, its name or its key.
fn argument_list(operation: &SurveyedOperation, positions: &[usize], language: Language) -> String {
    let parameters = &operation.parameters;
    let mut arguments = Vec::new();
    let mut named = Vec::new();
    for (number, &position) in (1..).zip(positions) {
        let parameter = &parameters[position];
        let placeholder = format!("${number}");
        let follows_a_gap = position != arguments.len();
        if parameter.named || follows_a_gap {
            named.push((parameter.key.as_deref().unwrap_or(&parameter.name), placeholder));
        } else {
            arguments.push(placeholder);
        }
    }

    // In JavaScript, the object that holds the keys comes after every other parameter.
    if positions.iter().any(|&position| parameters[position].key.is_some()) {
        let positional_count =
            parameters.iter().filter(|parameter| parameter.key.is_none()).count();
        arguments.resize(positional_count, "undefined".to_owned());
    }
    if !named.is_empty() {
        arguments.push(language.dialect().keywords(named));
    }
    arguments.join(", ")
}

/// Makes the names distinct, as in `add`, `add2`. The plain name stays with a method that the
/// program calls by that name.
fn number_namesakes(methods: &mut [SkeletonMethod]) {
    let mut by_priority: Vec<&mut SkeletonMethod> = methods.iter_mut().collect();
    by_priority.sort_by_key(|method| !method.has_conventional_name());

    let mut taken = BTreeSet::new();
    for method in by_priority {
        let plain_name = method.name.clone();
        let mut number = 1;
        while !taken.insert(method.name.clone()) {
            number += 1;
            method.name = format!("{plain_name}{number}");
        }
    }
}
