//! What the program's types mean for the numbers that a test may use.
//!
//! A specification's integers have no limit, but a program's may have 8 or 32 bits. Selection is
//! told those limits, so that no test fails only because a number does not fit. A test from
//! elsewhere is checked against them instead. The limits are known only where a driver reports the
//! program's types, which are called *natives*.

use pertinent_semantics::{Range, Ranges, USUAL_TOLERANCE};
use pertinent_spec::{SortId, SortShape, Spec, Value};
use rustc_hash::FxHashMap;

use crate::datum::native_part;
use crate::protocol::Native;
use crate::{Binding, BoundMethod, Crossing, Datum, DatumKind, ValueForm};

impl Native {
    /// The numbers that the type can hold. A bound that is too large to read counts as no bound.
    fn range(&self) -> Range {
        let number = |bound: &Option<String>| bound.as_ref()?.parse().ok();
        Range { min: number(&self.min), max: number(&self.max) }
    }
}

impl Binding {
    /// Adds the limits of the program's types to `ranges`.
    ///
    /// A numeric parameter keeps to its type. Any other number keeps to the widest type that its
    /// sort has in any call, since the program must store it in something. A sort that also occurs
    /// inside a value keeps to the type that it has there.
    pub fn narrow(&self, spec: &Spec, ranges: &mut Ranges) {
        let mut widest = FxHashMap::<SortId, Range>::default();
        let mut nested = Vec::new();
        let mut tolerances = FxHashMap::<SortId, Vec<Option<f64>>>::default();

        for (&method, bound) in self.methods.iter().filter(|(_, bound)| !bound.stubbed) {
            if bound.forms().any(ValueForm::has_captured_value) {
                ranges.passed.insert(method, bound.leading_inputs());
            }
            for (position, &parameter_sort) in spec.methods[method].parameters.iter().enumerate() {
                let crossing = &bound.crossings[position];
                let native = bound.native(position);
                for (sort, form) in numbers_within(spec, parameter_sort, crossing, native) {
                    if matches!(form.crossing, Crossing::Decimal { .. }) {
                        let tolerance = form.native.and_then(|native| native.tolerance);
                        tolerances.entry(sort).or_default().push(tolerance);
                        continue;
                    }
                    let range = form.native.map(Native::range).unwrap_or_default();
                    let widest_so_far = widest.entry(sort).or_insert(range);
                    *widest_so_far = widest_so_far.hull(range);
                    if sort == parameter_sort {
                        ranges.limit_parameter((method, position), range);
                    } else {
                        nested.push((sort, range));
                    }
                }
            }
        }

        for (sort, stated) in tolerances {
            // A tolerance that the user has given takes precedence.
            if let Some(tolerance) = common_tolerance(&stated) {
                ranges.tolerances.entry(sort).or_insert(tolerance);
            }
        }
        for (sort, range) in widest.into_iter().chain(nested) {
            ranges.limit_sort(sort, range);
        }
    }
}

/// The tolerance for a sort of decimals, from what each of the program's types for it states.
/// `None` leaves the sort with the usual tolerance.
fn common_tolerance(stated: &[Option<f64>]) -> Option<f64> {
    let coarsest = stated.iter().flatten().copied().reduce(f64::max)?;
    if coarsest > USUAL_TOLERANCE {
        Some(coarsest)
    } else if stated.contains(&None) {
        // A type that states no tolerance needs the usual one.
        None
    } else if coarsest > 0.0 {
        Some(USUAL_TOLERANCE)
    } else {
        Some(0.0)
    }
}

/// The numeric sorts at any depth within a sort, each with its form.
fn numbers_within<'b>(
    spec: &Spec,
    sort: SortId,
    crossing: &'b Crossing,
    native: Option<&'b Native>,
) -> Vec<(SortId, ValueForm<'b>)> {
    let part_sorts = match (crossing, spec.sorts[sort].shape) {
        (Crossing::Integer { .. } | Crossing::Decimal { .. } | Crossing::Character, _) => {
            return vec![(sort, ValueForm { crossing, native })];
        }
        (Crossing::Wrapper(generator, inner), _) => {
            return numbers_within(spec, spec.functions[*generator].arguments[0], inner, native);
        }
        (Crossing::Collection { .. }, SortShape::Chain(chain)) => spec.item_sorts(chain),
        (Crossing::Option { some: generator, .. } | Crossing::Record { generator, .. }, _) => {
            &spec.functions[*generator].arguments
        }
        _ => &[],
    };
    let mut numbers = Vec::new();
    for (index, (&part_sort, part)) in part_sorts.iter().zip(crossing.parts()).enumerate() {
        numbers.extend(numbers_within(spec, part_sort, part, native_part(native, index)));
    }
    numbers
}

impl BoundMethod {
    /// If the program's type for a parameter cannot hold a number in `value`, this gives the text
    /// of that number and the name of the type.
    pub fn misfit(&self, spec: &Spec, parameter: usize, value: &Value) -> Option<(String, String)> {
        let native = self.native(parameter)?;
        // Most arguments are plain numbers that fit, and need no conversion.
        if value.as_i128().is_some_and(|number| native.range().contains(number)) {
            return None;
        }
        let crossing = &self.crossings[parameter];
        first_misfit(&Datum::of(spec, crossing, Some(native), value, &mut |_, _| String::new()))
    }
}

/// The first number or character in a datum that its type cannot hold, and the name of that type.
fn first_misfit(datum: &Datum) -> Option<(String, String)> {
    match &datum.kind {
        DatumKind::Integer(digits) => {
            let native = datum.form.native?;
            let fits = contains_numeral(native.range(), digits);
            if fits { None } else { Some((digits.clone(), native.name.clone())) }
        }
        DatumKind::Character(character) => {
            let native = datum.form.native?;
            let fits = native.range().contains(u32::from(*character).into());
            if fits { None } else { Some((format!("{character:?}"), native.name.clone())) }
        }
        DatumKind::Present(item) => first_misfit(item),
        DatumKind::List(parts)
        | DatumKind::Set(parts)
        | DatumKind::Bag(parts)
        | DatumKind::Tuple(parts)
        | DatumKind::Record { parts, .. } => parts.iter().find_map(first_misfit),
        DatumKind::Map(entries) => entries
            .iter()
            .find_map(|(key, value)| first_misfit(key).or_else(|| first_misfit(value))),
        _ => None,
    }
}

/// Does a range hold the number with these decimal digits, which may be of any size?
fn contains_numeral(range: Range, digits: &str) -> bool {
    match digits.parse() {
        Ok(number) => range.contains(number),
        // A number that is too large to parse lies beyond any bound on its side.
        Err(_) if digits.starts_with('-') => range.min.is_none(),
        Err(_) => range.max.is_none(),
    }
}
