//! What the program's own types mean for the numbers that a test may use.

use pertinent_semantics::{Range, Ranges, USUAL_TOLERANCE};
use pertinent_spec::{Shape, SortId, Spec, Value};
use rustc_hash::FxHashMap;

use crate::protocol::Native;
use crate::{Binding, BoundMethod, Crossing, Datum, Form, Kind};

impl Native {
    /// A bound that is too large to read is no bound.
    fn range(&self) -> Range {
        let number = |bound: &Option<String>| bound.as_ref()?.parse().ok();
        Range { min: number(&self.min), max: number(&self.max) }
    }
}

/// The numeric sorts within a parameter, each with its form.
fn numbers<'b>(
    spec: &Spec,
    sort: SortId,
    crossing: &'b Crossing,
    native: Option<&'b Native>,
) -> Vec<(SortId, Form<'b>)> {
    let sorts = match (crossing, spec.sorts[sort].shape) {
        (Crossing::Integer { .. } | Crossing::Decimal { .. } | Crossing::Character, _) => {
            return vec![(sort, Form { crossing, native })];
        }
        (Crossing::Wrapper(generator, inner), _) => {
            return numbers(spec, spec.functions[*generator].arguments[0], inner, native);
        }
        (Crossing::Collection { .. }, Shape::Chain(chain)) => spec.item_sorts(chain),
        (Crossing::Option { some: generator, .. } | Crossing::Record { generator, .. }, _) => {
            &spec.functions[*generator].arguments
        }
        _ => &[],
    };
    let native = |at: usize| native.and_then(|native| native.parts.get(at));
    let parts = sorts.iter().zip(crossing.parts()).enumerate();
    parts.flat_map(|(at, (&sort, part))| numbers(spec, sort, part, native(at))).collect()
}

impl Binding {
    /// Adds the limits of the program's types. A parameter keeps to its own type. A token, or a number inside
    /// a value, keeps to the widest type that its sort has anywhere, since the program must store it in something.
    pub fn narrow(&self, spec: &Spec, ranges: &mut Ranges) {
        let (mut widest, mut nested) = (FxHashMap::<SortId, Range>::default(), Vec::new());
        let mut tolerances = FxHashMap::<SortId, Vec<Option<f64>>>::default();
        for (&method, bound) in self.methods.iter().filter(|(_, bound)| !bound.stubbed) {
            if bound
                .forms()
                .any(|form| form.has(&|part| matches!(part.crossing, Crossing::Captured)))
            {
                ranges
                    .passed
                    .insert(method, bound.results.iter().take_while(|&&result| !result).count());
            }
            for (at, &parameter) in spec.methods[method].parameters.iter().enumerate() {
                for (sort, form) in numbers(spec, parameter, &bound.crossings[at], bound.native(at))
                {
                    if matches!(form.crossing, Crossing::Decimal { .. }) {
                        tolerances
                            .entry(sort)
                            .or_default()
                            .push(form.native.and_then(|native| native.tolerance));
                        continue;
                    }
                    let range = form.native.map(Native::range).unwrap_or_default();
                    widest
                        .entry(sort)
                        .and_modify(|known| *known = known.hull(range))
                        .or_insert(range);
                    if sort == parameter {
                        ranges.limit_parameter((method, at), range);
                    } else {
                        nested.push((sort, range));
                    }
                }
            }
        }
        for (sort, all) in tolerances {
            // A type that states no tolerance keeps the usual one, unless another type is coarser still.
            let coarsest = all.iter().flatten().copied().reduce(f64::max);
            if let Some(coarsest) =
                coarsest.filter(|&coarsest| coarsest > USUAL_TOLERANCE || !all.contains(&None))
            {
                ranges.tolerances.entry(sort).or_insert(if coarsest > 0.0 {
                    coarsest.max(USUAL_TOLERANCE)
                } else {
                    0.0
                });
            }
        }
        widest.into_iter().chain(nested).for_each(|(sort, range)| ranges.limit_sort(sort, range));
    }
}

fn misfit_in(datum: &Datum) -> Option<(String, String)> {
    match &datum.kind {
        Kind::Integer(digits) => {
            let (native, is_negative) = (datum.form.native?, digits.starts_with('-'));
            let range = native.range();
            let beyond = || if is_negative { range.min.is_some() } else { range.max.is_some() };
            let fails = digits.parse().map_or_else(|_| beyond(), |number| !range.contains(number));
            fails.then(|| (digits.clone(), native.name.clone()))
        }
        Kind::Character(own) => {
            let native = datum
                .form
                .native
                .filter(|native| !native.range().contains(u32::from(*own).into()))?;
            Some((format!("{own:?}"), native.name.clone()))
        }
        Kind::Present(item) => misfit_in(item),
        Kind::List(parts)
        | Kind::Set(parts)
        | Kind::Bag(parts)
        | Kind::Tuple(parts)
        | Kind::Record { parts, .. } => parts.iter().find_map(misfit_in),
        Kind::Map(pairs) => {
            pairs.iter().find_map(|(key, value)| misfit_in(key).or_else(|| misfit_in(value)))
        }
        _ => None,
    }
}

impl BoundMethod {
    /// The program's type for a parameter, whether that is passed or returned.
    pub fn native(&self, parameter: usize) -> Option<&Native> {
        let earlier = self.results[..parameter]
            .iter()
            .filter(|&&result| result == self.results[parameter])
            .count();
        if !self.results[parameter] {
            return self.natives.parameters.get(earlier)?.as_ref();
        }
        let whole = self.natives.result.as_ref()?;
        if self.results.iter().filter(|&&result| result).count() > 1 {
            whole.parts.get(earlier)
        } else {
            Some(whole)
        }
    }

    /// A number in the value of a parameter that the program's type cannot hold, and the name of that type.
    pub fn misfit(&self, spec: &Spec, parameter: usize, value: &Value) -> Option<(String, String)> {
        let native = self.native(parameter)?;
        if value.as_i128().is_some_and(|number| native.range().contains(number)) {
            return None;
        }
        misfit_in(&Datum::of(spec, &self.crossings[parameter], Some(native), value, &mut |_, _| {
            String::new()
        }))
    }
}
