//! Checks the entries of `[values]` in `pertinent.toml` against the specification.
//!
//! An entry is named after a sort, or after one parameter of a method. It may bound the numbers
//! that tests use. An entry for a sort may also say how the program represents that sort.

use pertinent_semantics::{Range, Ranges};
use pertinent_spec::{MethodId, SortId, SortRole, SortShape, Spec, decimal};
use pertinent_syntax::{Code, Diagnostic};

use crate::config::ValueConfig;
use crate::{Config, Located};

impl Config {
    /// The first entry under `[values]` that names a sort.
    pub(crate) fn value(&self, spec: &Spec, sort: SortId) -> Option<&ValueConfig> {
        self.values.iter().find(|entry| spec.sorts_called(&entry.name.value).contains(&sort))
    }

    /// The bounds, scales and tolerances under `[values]`, if every entry suits what it names.
    pub fn ranges(&self, spec: &Spec) -> Result<Ranges, Vec<Diagnostic>> {
        let mut ranges = Ranges::default();
        let mut errors = Vec::new();
        for entry in &self.values {
            entry.add_to(spec, &mut ranges, &mut errors);
        }
        if errors.is_empty() { Ok(ranges) } else { Err(errors) }
    }
}

impl ValueConfig {
    /// Records what the entry says in `ranges`, and what is wrong with it in `errors`.
    fn add_to(&self, spec: &Spec, ranges: &mut Ranges, errors: &mut Vec<Diagnostic>) {
        let name = &self.name.value;
        let sorts = spec.sorts_called(name);
        let parameters = parameters_named(spec, name);
        let parameter_sorts =
            parameters.iter().map(|&(method, position)| spec.methods[method].parameters[position]);
        let affected_sorts: Vec<SortId> = parameter_sorts.chain(sorts.iter().copied()).collect();

        let Some(&first_sort) = affected_sorts.first() else {
            let error = self.error(format!("`{name}` is no sort or parameter")).help(
                "name a sort, or a parameter in quotes by its position, \
                 as in `\"Wallet.deposit.1\"`",
            );
            errors.push(error.suggest(name, spec.sorts.iter().map(|sort| &sort.name)));
            return;
        };
        if sorts.is_empty() && self.has_more_than_bounds() {
            let error = self.error("a parameter can only be given `min` and `max`".to_owned());
            errors.push(error.help("give the rest to its sort"));
            return;
        }

        let range = self.range(spec, first_sort).unwrap_or_else(|error| {
            errors.push(error);
            Range::default()
        });
        if let Err(error) =
            affected_sorts.iter().try_for_each(|&sort| self.check(spec, sort, range))
        {
            errors.push(error);
        }

        if let Some(scale) = self.scale {
            ranges.scales.extend(sorts.iter().map(|&sort| (sort, scale)));
        }
        if let Some(tolerance) = self.tolerance {
            ranges.tolerances.extend(sorts.iter().map(|&sort| (sort, tolerance)));
        }
        if range != Range::default() {
            ranges.sorts.extend(sorts.into_iter().map(|sort| (sort, range)));
            ranges.parameters.extend(parameters.into_iter().map(|parameter| (parameter, range)));
        }
    }

    fn error(&self, message: String) -> Diagnostic {
        Diagnostic::new(Code::Config, self.name.span, message)
    }

    fn has_more_than_bounds(&self) -> bool {
        self.enumeration.is_some()
            || self.type_name.is_some()
            || self.fields.is_some()
            || self.scale.is_some()
            || self.tolerance.is_some()
    }

    /// The entry's `min` and `max`, as numbers of a sort.
    fn range(&self, spec: &Spec, sort: SortId) -> Result<Range, Diagnostic> {
        let read = |bound: &Option<Located<String>>| {
            bound.as_ref().map(|numeral| read_bound(spec, sort, numeral)).transpose()
        };
        Ok(Range { min: read(&self.min)?, max: read(&self.max)? })
    }

    /// Checks that each key of the entry makes sense for a sort.
    fn check(&self, spec: &Spec, id: SortId, range: Range) -> Result<(), Diagnostic> {
        let fail = |problem: &str, help: &str| {
            Err(self.error(format!("`{}` {problem}", self.name.value)).help(help))
        };
        let sort = &spec.sorts[id];

        if let SortShape::Numeric { least } = sort.shape {
            let is_whole = self.scale.is_none() && sort.role != Some(SortRole::Decimal);
            if self.tolerance.is_some() && is_whole {
                return fail(
                    "has whole numbers, so it has no `tolerance`",
                    "use the sort `decimal`, or add a `scale`",
                );
            }
            // A missing lower bound compares as less than any number.
            let lowest = range.min.max(least.map(i128::from));
            if range.max.is_some() && lowest > range.max {
                return fail("has no values between this `min` and `max`", "widen the range");
            }
        } else if self.min.is_some() || self.max.is_some() {
            return fail(
                "is no number, so it has no `min` or `max`",
                "bound the numbers inside it, by their sort",
            );
        } else if self.scale.is_some() || self.tolerance.is_some() {
            return fail(
                "is no number, so it has no `scale` or `tolerance`",
                "give them to the sort of the numbers inside it",
            );
        }

        let arities: Vec<usize> = spec
            .generators(id)
            .map(|generator| spec.functions[generator].arguments.len())
            .collect();
        let has_only_constants = !arities.is_empty() && arities.iter().all(|&arity| arity == 0);
        if self.enumeration.is_some() && !has_only_constants {
            return fail("has more than constants, so it is no `enum`", "delete `enum`");
        }
        if let Some(fields) = &self.fields
            && arities != [fields.len()]
        {
            let count = fields.len();
            return fail(
                &format!("needs one generator with {count} arguments to have these `fields`"),
                "name one field for each argument of its generator",
            );
        }
        let is_numeric = matches!(sort.shape, SortShape::Numeric { .. });
        if self.type_name.is_some() && arities.len() != 1 && !is_numeric {
            return fail("needs exactly one generator to be built by a `type`", "delete `type`");
        }
        Ok(())
    }
}

/// A `min` or a `max` as a number of a sort. A decimal is a whole number of its smallest units.
fn read_bound(spec: &Spec, sort: SortId, numeral: &Located<String>) -> Result<i128, Diagnostic> {
    let error = |message: &str| Diagnostic::new(Code::Config, numeral.span, message);
    let is_decimal = spec.sorts[sort].role == Some(SortRole::Decimal);
    let places = if is_decimal { decimal::PLACES } else { 0 };

    let parsed = decimal::parse(&numeral.value, places);
    let Some(number) = parsed.and_then(|number| i128::try_from(number).ok()) else {
        return Err(error("this bound is too large").help("leave it out"));
    };
    let has_fraction = numeral.value.parse::<f64>().is_ok_and(|number| number.fract() != 0.0);
    if has_fraction && !is_decimal {
        let help = "a bound is a value of the specification's sort";
        return Err(error("expected a whole number").help(help));
    }
    Ok(number)
}

/// The parameters that a name such as `Class.method.2` or `method.2` stands for, each as its
/// method and its position from 0.
fn parameters_named(spec: &Spec, name: &str) -> Vec<(MethodId, usize)> {
    let Some((method_name, number)) = name.rsplit_once('.') else { return Vec::new() };
    let number = number.trim_start_matches('$').parse::<usize>().ok();
    let Some(position) = number.and_then(|number| number.checked_sub(1)) else { return Vec::new() };

    let has_parameter = |&id: &MethodId| {
        let method = &spec.methods[id];
        let class_name = &spec.classes[method.class].name;
        let is_named = method_name == method.name
            || method_name.split_once('.') == Some((class_name, &method.name));
        is_named && position < method.parameters.len()
    };
    spec.methods.ids().filter(has_parameter).map(|id| (id, position)).collect()
}
