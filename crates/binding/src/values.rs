//! Gives the entries of `[values]` their sorts and parameters.

use pertinent_semantics::{Range, Ranges};
use pertinent_spec::{MethodId, Shape, SortId, Spec};
use pertinent_syntax::{Code, Diagnostic};

use crate::Config;
use crate::config::ValueConfig;

/// The parameters that `Class.method.2` or `method.2` names.
fn parameters_named(spec: &Spec, name: &str) -> Vec<(MethodId, usize)> {
    let Some((method, position)) = name.rsplit_once('.') else { return Vec::new() };
    let named = |&id: &MethodId| {
        let own = &spec.methods[id];
        method == own.name || method.split_once('.') == Some((&spec.classes[own.class].name, &own.name))
    };
    let at = position.trim_start_matches('$').parse::<usize>().ok().and_then(|position| position.checked_sub(1));
    spec.methods
        .ids()
        .filter(named)
        .filter_map(|id| Some((id, at.filter(|&at| at < spec.methods[id].parameters.len())?)))
        .collect()
}

impl Config {
    pub(crate) fn value(&self, spec: &Spec, sort: SortId) -> Option<&ValueConfig> {
        self.values.iter().find(|value| spec.sorts_called(&value.name.value).contains(&sort))
    }

    /// The bounds under `[values]`, once every entry there is found to suit its sort.
    pub fn ranges(&self, spec: &Spec) -> Result<Ranges, Vec<Diagnostic>> {
        let (mut ranges, mut errors) = (Ranges::default(), Vec::new());
        for value in &self.values {
            let name = &value.name.value;
            let error =
                |message: String, help: &str| Diagnostic::new(Code::Config, value.name.span, message).help(help);
            let (sorts, parameters) = (spec.sorts_called(name), parameters_named(spec, name));
            let range = Range { min: value.min, max: value.max };
            let all: Vec<SortId> = parameters
                .iter()
                .map(|&(method, at)| spec.methods[method].parameters[at])
                .chain(sorts.iter().copied())
                .collect();
            let has_form = value.enumeration.is_some() || value.fields.is_some() || value.type_name.is_some();
            if all.is_empty() {
                let help = "name a sort, or a parameter in quotes by its position, as in `\"Wallet.deposit.1\"`";
                errors.push(
                    error(format!("`{name}` is no sort or parameter"), help)
                        .suggest(name, spec.sorts.iter().map(|sort| &sort.name)),
                );
            } else if has_form && sorts.is_empty() {
                errors.push(error(
                    "a parameter can only be given `min` and `max`".to_owned(),
                    "give the rest to its sort",
                ));
            } else if let Some((message, help)) = all.iter().find_map(|&sort| unsuited(spec, value, sort)) {
                errors.push(error(format!("`{name}` {message}"), help));
            } else if range != Range::default() {
                ranges.sorts.extend(sorts.into_iter().map(|sort| (sort, range)));
                ranges.parameters.extend(parameters.into_iter().map(|parameter| (parameter, range)));
            }
        }
        if errors.is_empty() { Ok(ranges) } else { Err(errors) }
    }
}

fn unsuited(spec: &Spec, value: &ValueConfig, sort: SortId) -> Option<(String, &'static str)> {
    let generators: Vec<usize> =
        spec.generators(sort).map(|generator| spec.functions[generator].arguments.len()).collect();
    let least = if let Shape::Numeric { least } = spec.sorts[sort].shape { Some(least.map(i128::from)) } else { None };
    let (message, help) = match (least, &value.fields) {
        (None, _) if value.min.or(value.max).is_some() => {
            ("is no number, so it has no `min` or `max`".to_owned(), "bound the numbers inside it, by their sort")
        }
        (Some(least), _) if value.max.is_some() && value.min.max(least) > value.max => {
            ("has no values between this `min` and `max`".to_owned(), "widen the range")
        }
        _ if value.enumeration.is_some() && (generators.is_empty() || generators.iter().any(|&parts| parts > 0)) => {
            ("has more than constants, so it is no `enum`".to_owned(), "delete `enum`")
        }
        (_, Some(fields)) if generators != [fields.len()] => (
            format!("needs one generator with {} arguments to have these `fields`", fields.len()),
            "name one field for each argument of its generator",
        ),
        _ if value.type_name.is_some() && generators.len() != 1 && least.is_none() => {
            ("needs exactly one generator to be built by a `type`".to_owned(), "delete `type`")
        }
        _ => return None,
    };
    Some((message, help))
}
