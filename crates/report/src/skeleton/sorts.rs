//! Chooses the sorts of a skeleton specification.
//!
//! A sort comes from the type that the program declares, or else from the values that an operation
//! accepted and returned while the class was explored. Where nothing says what a parameter or a
//! collection holds, it is taken to hold integers. These are guesses for the user to correct.

use std::cmp::Reverse;

use pertinent_binding::source::text::snake_case;
use pertinent_explore::{ContractRole, OperationRole, Survey, SurveyedOperation, Usage, ValueType};

use super::CLASS;

/// A result is optional if more than one in this many were null. A rarer null is more likely a
/// value that was stored and handed back.
const RETURNS_PER_NULL: usize = 5;

pub(super) struct SortChooser<'s> {
    pub survey: &'s Survey,
    /// The name of the class's type in the specification.
    pub class_type: &'s str,
}

/// What a method of the skeleton gives.
pub(super) enum ResultSort {
    NoResult,
    Known(String),
    /// The operation gives a value for which no sort was found.
    Unknown,
}

/// A name of the program, in lower-case words joined by hyphens.
fn hyphenated(name: &str) -> String {
    snake_case(name).trim_matches('_').replace('_', "-")
}

impl SortChooser<'_> {
    /// The declarations of the enumerations that some sorts mention.
    pub fn enumerations_in(&self, sorts: &[&str]) -> Vec<String> {
        let mentioned: Vec<&str> =
            sorts.iter().flat_map(|sort| sort.split([' ', '(', ')', ','])).collect();

        let mut declarations = Vec::new();
        for type_index in CLASS + 1..self.survey.types.len() {
            let name = hyphenated(self.survey.short_name(type_index));
            if mentioned.contains(&name.as_str())
                && let Some(members) = self.enumeration_members(type_index)
            {
                let members = members.join(", ");
                declarations.push(format!("Sort {name}; Generators {members} : -> {name};"));
            }
        }
        declarations
    }

    /// The members of one of the survey's types, if it is an enumeration.
    fn enumeration_members(&self, type_index: usize) -> Option<Vec<String>> {
        // A class that can make other values, such as a date, may have some constants too.
        let mut operations = self.survey.operations.iter();
        let can_make_values =
            operations.any(|operation| operation.owner == type_index && !operation.has_receiver());
        let constants = &self.survey.types[type_index].constants;
        if can_make_values || constants.is_empty() {
            return None;
        }

        // Every constant must be written as `Type.NAME`.
        let mut members = Vec::new();
        for source in constants {
            let (owner, name) = source.rsplit_once('.')?;
            let is_identifier = name.starts_with(char::is_alphabetic)
                && name.chars().all(|character| character.is_alphanumeric() || character == '_');
            if !is_identifier || !owner.ends_with(self.survey.short_name(type_index)) {
                return None;
            }
            members.push(hyphenated(name));
        }
        Some(members)
    }

    /// The sort for a type of the program, if there is one.
    fn for_type(&self, program_type: &ValueType) -> Option<String> {
        match program_type {
            ValueType::One { of: alternatives } => {
                alternatives.iter().find_map(|alternative| self.for_type(alternative))
            }
            ValueType::Any { .. } => None,
            _ => self.for_item(program_type),
        }
    }

    /// The sort for a type inside a collection, where an unknown type is taken to be an integer.
    fn for_item(&self, program_type: &ValueType) -> Option<String> {
        let sort = match program_type {
            ValueType::Integer { .. } | ValueType::Any { .. } => "integer".to_owned(),
            ValueType::Float => "decimal".to_owned(),
            ValueType::Boolean => "boolean".to_owned(),
            ValueType::String => "string".to_owned(),
            ValueType::Character => "character".to_owned(),
            ValueType::List { item } => format!("list ({})", self.for_item(item)?),
            ValueType::Set { item } => format!("set ({})", self.for_item(item)?),
            ValueType::Map { key, value } => {
                format!("map ({}, {})", self.for_item(key)?, self.for_item(value)?)
            }
            ValueType::Tuple { items } if items.len() > 1 => {
                let sorts: Option<Vec<_>> = items.iter().map(|item| self.for_item(item)).collect();
                format!("({})", sorts?.join(", "))
            }
            ValueType::Object { r#type } => self.for_object(*r#type)?,
            ValueType::One { of: alternatives } => {
                alternatives.iter().find_map(|alternative| self.for_item(alternative))?
            }
            _ => return None,
        };
        Some(sort)
    }

    /// The sort for one of the survey's types: the class itself, a decimal or an enumeration.
    fn for_object(&self, type_index: usize) -> Option<String> {
        let name = self.survey.short_name(type_index);
        if type_index == CLASS {
            Some(self.class_type.to_owned())
        } else if name.ends_with("Decimal") {
            Some("decimal".to_owned())
        } else if self.enumeration_members(type_index).is_some() {
            Some(hyphenated(name))
        } else {
            None
        }
    }

    /// The sort for the parameter at `position` of the operation that `usage` describes.
    pub fn for_parameter(
        &self,
        declared: &ValueType,
        usage: &Usage,
        position: usize,
    ) -> Option<String> {
        let ValueType::Any { likely } = declared else {
            return self.for_type(declared).or_else(|| self.most_accepted(usage, position));
        };

        // That a number was not rejected says little, where the code reads the fields of an object.
        if matches!(likely[..], [ValueType::Object { r#type }] if r#type != CLASS) {
            return None;
        }
        Some(self.most_accepted(usage, position).unwrap_or_else(|| "integer".to_owned()))
    }

    /// The plainest sort of the types that a parameter accepted most readily.
    fn most_accepted(&self, usage: &Usage, position: usize) -> Option<String> {
        let mut guesses = Vec::new();
        for ((parameter, guessed_type), &(tried, accepted)) in &usage.guesses {
            if *parameter == position && accepted > 0 {
                guesses.push(Guess { guessed_type, tried, accepted });
            }
        }

        // Keep the guesses that were accepted at least half as often as the best.
        let best_percentage = guesses.iter().map(|guess| guess.accepted_out_of(100)).max()?;
        guesses.retain(|guess| guess.accepted_out_of(200) >= best_percentage);

        let with_sorts = guesses
            .iter()
            .filter_map(|guess| Some((guess.guessed_type, self.for_item(guess.guessed_type)?)));
        let (_, plainest) = with_sorts.min_by_key(|(guessed_type, sort)| {
            // A list is preferred to a string, since what takes any iterable takes a string too.
            let is_integer = matches!(guessed_type, ValueType::Integer { .. });
            let is_list = matches!(guessed_type, ValueType::List { .. });
            (Reverse((is_integer, is_list, sort.contains("integer"))), sort.len())
        })?;
        Some(plainest)
    }

    /// The sort for what an operation gives.
    pub fn for_result(&self, operation: &SurveyedOperation, usage: &Usage) -> ResultSort {
        if !operation.has_receiver() {
            return ResultSort::NoResult;
        }
        let Some(declared) = &operation.result else { return ResultSort::NoResult };

        let returned = self.usual_result(usage);
        match (declared, returned) {
            // A property has a value, even if it was only ever seen to be null.
            (ValueType::Any { .. }, None) if operation.role == OperationRole::Read => {
                return ResultSort::Unknown;
            }
            (ValueType::Any { .. }, None) => return ResultSort::NoResult,
            // A method that gives an object of the class is taken to return itself, for chaining.
            (_, Some(ValueType::Object { r#type: CLASS })) => return ResultSort::NoResult,
            _ => {}
        }
        let Some(sort) = self.for_type(declared).or_else(|| self.for_type(returned?)) else {
            return ResultSort::Unknown;
        };

        // An operation that refuses has no need of a null to say that it has no result.
        let nulls = usage.results.get(&ValueType::Null).copied().unwrap_or(0);
        let is_optional = RETURNS_PER_NULL * nulls > usage.returns && usage.refusals.is_empty();
        let is_count =
            matches!(operation.protocol, Some(ContractRole::Length | ContractRole::Size));
        ResultSort::Known(if is_optional {
            format!("option ({sort})")
        } else if is_count && sort == "integer" {
            "natural".to_owned()
        } else {
            sort
        })
    }

    /// The type, other than null, that best describes what an operation has returned.
    fn usual_result<'u>(&self, usage: &'u Usage) -> Option<&'u ValueType> {
        // An untyped parameter is declared to take integers, so integers are what will come back.
        let operations = self.survey.operations.iter().filter(|operation| operation.owner == CLASS);
        let mut parameters = operations.flat_map(|operation| &operation.parameters);
        let class_holds_anything = parameters.any(|parameter| parameter.r#type.is_open());

        let results = usage.results.iter().filter(|(returned, _)| **returned != ValueType::Null);
        let (usual, _) = results.max_by_key(|&(returned, count)| {
            let is_integer = matches!(returned, ValueType::Integer { .. });
            let holds_integers = class_holds_anything && returned.is_integral();
            (is_integer, holds_integers, !returned.is_open(), count)
        })?;
        Some(usual)
    }
}

/// A type that was tried for an untyped parameter.
struct Guess<'u> {
    guessed_type: &'u ValueType,
    tried: usize,
    accepted: usize,
}

impl Guess<'_> {
    /// How many of `total` tries would be accepted. One more failed try is counted in, so that a
    /// single success does not look like certainty.
    fn accepted_out_of(&self, total: usize) -> usize {
        total * self.accepted / (self.tried + 1)
    }
}
