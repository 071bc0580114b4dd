//! Gives the entries of `[values]` their sorts and parameters.

use pertinent_semantics::{Range, Ranges};
use pertinent_spec::{MethodId, Role, Shape, SortId, Spec, decimal};
use pertinent_syntax::{Code, Diagnostic};

use crate::config::ValueConfig;
use crate::{Config, Located};

/// The parameters that `Class.method.2` or `method.2` names.
fn parameters_named(spec: &Spec, name: &str) -> Vec<(MethodId, usize)> {
    let Some((method, position)) = name.rsplit_once('.') else { return Vec::new() };
    let named = |&id: &MethodId| {
        let own = &spec.methods[id];
        method == own.name
            || method.split_once('.') == Some((&spec.classes[own.class].name, &own.name))
    };
    let at = position
        .trim_start_matches('$')
        .parse::<usize>()
        .ok()
        .and_then(|position| position.checked_sub(1));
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

    /// The `min` and `max` of an entry, as numbers of the specification.
    fn range(spec: &Spec, value: &ValueConfig, sort: SortId) -> Result<Range, Diagnostic> {
        let is_decimal = spec.sorts[sort].role == Some(Role::Decimal);
        let number = |bound: &Located<String>| {
            let (text, places) = (&bound.value, if is_decimal { decimal::PLACES } else { 0 });
            let number =
                decimal::parse(text, places).and_then(|number| i128::try_from(number).ok());
            let error =
                |message: &str, help| Diagnostic::new(Code::Config, bound.span, message).help(help);
            match number {
                Some(_)
                    if !is_decimal
                        && text.parse::<f64>().is_ok_and(|number| number.fract() != 0.0) =>
                {
                    Err(error(
                        "expected a whole number",
                        "a bound is a value of the specification's sort",
                    ))
                }
                number => number.ok_or_else(|| error("this bound is too large", "leave it out")),
            }
        };
        Ok(Range {
            min: value.min.as_ref().map(number).transpose()?,
            max: value.max.as_ref().map(number).transpose()?,
        })
    }

    /// The bounds under `[values]`, once every entry there is found to suit its sort.
    pub fn ranges(&self, spec: &Spec) -> Result<Ranges, Vec<Diagnostic>> {
        let (mut ranges, mut errors) = (Ranges::default(), Vec::new());
        for value in &self.values {
            let name = &value.name.value;
            let error = |message: String, help: &str| {
                Diagnostic::new(Code::Config, value.name.span, message).help(help)
            };
            let (sorts, parameters) = (spec.sorts_called(name), parameters_named(spec, name));
            let all: Vec<SortId> = parameters
                .iter()
                .map(|&(method, at)| spec.methods[method].parameters[at])
                .chain(sorts.iter().copied())
                .collect();
            let has_form = [&value.enumeration, &value.type_name].iter().any(|name| name.is_some())
                || value.fields.is_some()
                || value.scale.is_some()
                || value.tolerance.is_some();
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
            } else {
                let range = Self::range(spec, value, all[0]).unwrap_or_else(|error| {
                    errors.push(error);
                    Range::default()
                });
                if let Some((message, help)) =
                    all.iter().find_map(|&sort| unsuited(spec, value, range, sort))
                {
                    errors.push(error(format!("`{name}` {message}"), help));
                }
                ranges.scales.extend(sorts.iter().filter_map(|&sort| Some((sort, value.scale?))));
                ranges
                    .tolerances
                    .extend(sorts.iter().filter_map(|&sort| Some((sort, value.tolerance?))));
                if range != Range::default() {
                    ranges.sorts.extend(sorts.into_iter().map(|sort| (sort, range)));
                    ranges
                        .parameters
                        .extend(parameters.into_iter().map(|parameter| (parameter, range)));
                }
            }
        }
        if errors.is_empty() { Ok(ranges) } else { Err(errors) }
    }
}

fn unsuited(
    spec: &Spec,
    value: &ValueConfig,
    range: Range,
    sort: SortId,
) -> Option<(String, &'static str)> {
    let generators: Vec<usize> =
        spec.generators(sort).map(|generator| spec.functions[generator].arguments.len()).collect();
    let least = if let Shape::Numeric { least } = spec.sorts[sort].shape {
        Some(least.map(i128::from))
    } else {
        None
    };
    let (message, help) = match (least, &value.fields) {
        (None, _) if value.min.is_some() || value.max.is_some() => (
            "is no number, so it has no `min` or `max`".to_owned(),
            "bound the numbers inside it, by their sort",
        ),
        (None, _) if value.scale.is_some() || value.tolerance.is_some() => (
            "is no number, so it has no `scale` or `tolerance`".to_owned(),
            "give them to the sort of the numbers inside it",
        ),
        _ if value.tolerance.is_some()
            && value.scale.is_none()
            && spec.sorts[sort].role != Some(Role::Decimal) =>
        {
            (
                "has whole numbers, so it has no `tolerance`".to_owned(),
                "use the sort `decimal`, or add a `scale`",
            )
        }
        (Some(least), _) if range.max.is_some() && range.min.max(least) > range.max => {
            ("has no values between this `min` and `max`".to_owned(), "widen the range")
        }
        _ if value.enumeration.is_some()
            && (generators.is_empty() || generators.iter().any(|&parts| parts > 0)) =>
        {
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
