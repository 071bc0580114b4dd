//! The sorts of a skeleton: from the declared types, or else from the values that were accepted and returned.

use std::cmp::Reverse;

use pertinent_binding::source::text::snake_case;
use pertinent_explore::{Operation, Protocol, Role, Survey, Type, Usage};

pub(super) struct Sorts<'s> {
    pub survey: &'s Survey,
    /// The type of the class.
    pub own: &'s str,
}

fn word(name: &str) -> String {
    snake_case(name).trim_matches('_').replace('_', "-")
}

impl Sorts<'_> {
    /// The members of a type, if it is an enumeration.
    fn members(&self, of: usize) -> Option<Vec<String>> {
        let member = |source: &String| {
            let (owner, name) = source.rsplit_once('.')?;
            let is_name = name.starts_with(char::is_alphabetic)
                && name.chars().all(|c| c.is_alphanumeric() || c == '_');
            (is_name && owner.ends_with(self.survey.short_name(of))).then(|| word(name))
        };
        // A class that can make other values, such as a date, only has some constants too.
        let is_closed =
            self.survey.operations.iter().all(|own| own.owner != of || own.has_receiver());
        let all = self.survey.types[of].constants.iter().map(member).collect::<Option<Vec<_>>>();
        all.filter(|all| is_closed && !all.is_empty())
    }

    /// Those of the enumerations that some sorts mention.
    pub fn declarations(&self, used: &[&str]) -> Vec<String> {
        let is_used = |name: &String| {
            used.iter().flat_map(|sort| sort.split([' ', '(', ')', ','])).any(|own| own == name)
        };
        let declaration = |at: usize| {
            let (name, members) =
                (Some(word(self.survey.short_name(at))).filter(is_used)?, self.members(at)?);
            Some(format!("Sort {name}; Generators {} : -> {name};", members.join(", ")))
        };
        (1..self.survey.types.len()).filter_map(declaration).collect()
    }

    /// Where nothing says what a collection holds, it is taken to be numbers.
    pub fn of(&self, of: &Type, is_item: bool) -> Option<String> {
        let item = |part: &Type| self.of(part, true);
        Some(match of {
            Type::Integer { .. } => "integer".to_owned(),
            Type::Any { .. } if is_item => "integer".to_owned(),
            Type::Float => "decimal".to_owned(),
            Type::Boolean => "boolean".to_owned(),
            Type::String => "string".to_owned(),
            Type::Character => "character".to_owned(),
            Type::List { item: part } => format!("list ({})", item(part)?),
            Type::Set { item: part } => format!("set ({})", item(part)?),
            Type::Map { key, value } => format!("map ({}, {})", item(key)?, item(value)?),
            Type::Tuple { items } if items.len() > 1 => {
                format!("({})", items.iter().map(item).collect::<Option<Vec<_>>>()?.join(", "))
            }
            Type::Object { r#type: 0 } => self.own.to_owned(),
            &Type::Object { r#type } if self.survey.short_name(r#type).ends_with("Decimal") => {
                "decimal".to_owned()
            }
            &Type::Object { r#type } => {
                self.members(r#type).map(|_| word(self.survey.short_name(r#type)))?
            }
            Type::One { of } => of.iter().find_map(|part| self.of(part, is_item))?,
            _ => return None,
        })
    }

    /// What the method was seen to accept most readily, and of several such the plainest.
    pub fn accepted(&self, usage: &Usage, parameter: usize) -> Option<String> {
        let tried = usage
            .guesses
            .iter()
            .filter(|((at, _), (_, accepted))| *at == parameter && *accepted > 0);
        let best =
            tried.clone().map(|(_, (tried, accepted))| 100 * accepted / (tried + 1)).max()?;
        let ranked = tried
            .filter(|(_, (tried, accepted))| 200 * accepted / (tried + 1) >= best)
            .filter_map(|((_, guess), _)| {
                // What takes any iterable takes a string too.
                let rank =
                    [matches!(guess, Type::Integer { .. }), matches!(guess, Type::List { .. })];
                Some((rank, self.of(guess, true)?))
            });
        ranked
            .min_by_key(|(rank, sort)| (Reverse(*rank), !sort.contains("integer"), sort.len()))
            .map(|(_, sort)| sort)
    }

    /// `Some(None)` if it gives nothing, and `None` if what it gives has no sort.
    pub fn result(&self, operation: &Operation, usage: &Usage) -> Option<Option<String>> {
        let seen = usage.results.iter().filter(|(of, _)| **of != Type::Null);
        // Integers are what an open parameter is declared to take, so they are what comes back.
        let mut parameters = self
            .survey
            .operations
            .iter()
            .filter(|own| own.owner == 0)
            .flat_map(|own| &own.parameters);
        let holds_anything = parameters.any(|own| own.r#type.is_open());
        let rank = |of: &Type| {
            (matches!(of, Type::Integer { .. }), holds_anything && of.is_integral(), !of.is_open())
        };
        let seen = seen.max_by_key(|&(of, count)| (rank(of), count)).map(|(of, _)| of);
        match (&operation.result, seen) {
            _ if !operation.has_receiver() => Some(None),
            (Some(Type::Any { .. }), None) if operation.role == Role::Read => None,
            (None, _) | (Some(Type::Any { .. }), None) | (_, Some(Type::Object { r#type: 0 })) => {
                Some(None)
            }
            (Some(declared), seen) => {
                let sort = self.of(declared, false).or_else(|| self.of(seen?, false))?;
                // A rare null, or one beside refusals, is more likely a value that was stored.
                let nulls = usage.results.get(&Type::Null).copied().unwrap_or(0);
                Some(Some(match sort.as_str() {
                    _ if 5 * nulls > usage.returns && usage.refusals.is_empty() => {
                        format!("option ({sort})")
                    }
                    "integer"
                        if matches!(
                            operation.protocol,
                            Some(Protocol::Length | Protocol::Size)
                        ) =>
                    {
                        "natural".to_owned()
                    }
                    _ => sort,
                }))
            }
        }
    }
}
