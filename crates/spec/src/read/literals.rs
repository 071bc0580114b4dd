//! Numerals, strings, tuples and collections: their readings, and the library instances that they call for.

use pertinent_syntax::Kind;
use pertinent_syntax::ast::Part;

use super::mixfix::{COERCION, DEFAULT, Form, Range, Reader, Reading};
use super::precedence::Binding;
use crate::{FunctionId, Head, Role, Shape, SortId};

/// A generic sort of the library, or `None` for a tuple, with its actual sorts.
type Instance = (Option<&'static str>, Vec<SortId>);

/// Items of one literal whose sorts are looked at.
const SAMPLED: usize = 32;

impl Reader<'_> {
    /// A numeral, a string, a tuple or a collection, at exactly this sort.
    pub(super) fn literal(&mut self, range: Range, id: SortId) -> Option<Reading> {
        let (spec, token) = (self.spec, &self.tokens[range.0]);
        let sort = &spec.sorts[id];
        let items = |opener| self.inside(range, opener).map(|inner| self.split(inner, ","));
        let unordered = matches!(sort.role, Some(Role::Set | Role::Bag | Role::Map));
        let (form, parts, default): (Form, Vec<(Range, SortId)>, u32) =
            match (token.kind, sort.shape, sort.role) {
                (Kind::Text, _, Some(Role::Text)) => (Form::Text, Vec::new(), 0),
                (Kind::Text, _, Some(Role::Character)) if token.text.chars().count() == 1 => {
                    (Form::Text, Vec::new(), 1)
                }
                (Kind::Number, _, Some(Role::Decimal)) => {
                    (Form::Numeral, Vec::new(), 6 + u32::from(!spec.in_project(sort.span)))
                }
                (Kind::Number, Shape::Numeric { least }, role)
                    if role != Some(Role::Character) && !token.text.contains('.') =>
                {
                    least
                        .is_none_or(|least| {
                            token.text.parse().map_or(true, |number: i64| number >= least)
                        })
                        .then_some(())?;
                    let rank = ["natural", "integer"]
                        .iter()
                        .position(|name| *name == sort.name)
                        .unwrap_or(2) as u32;
                    (Form::Numeral, Vec::new(), 2 * rank + u32::from(!spec.in_project(sort.span)))
                }
                (_, _, Some(Role::Tuple)) => {
                    let (generator, items) = (*sort.generators.first()?, items("(")?);
                    let sorts = &spec.functions[generator].arguments;
                    (items.len() == sorts.len()).then_some(())?;
                    (
                        Form::Term(Head::Apply(generator)),
                        items.into_iter().zip(sorts.iter().copied()).collect(),
                        0,
                    )
                }
                (_, Shape::Chain(chain), role) => {
                    let (sorts, mut parts) = (spec.item_sorts(chain), Vec::new());
                    for item in items(if unordered { "{" } else { "[" })? {
                        let pieces =
                            if sorts.len() > 1 { self.split(item, ":") } else { vec![item] };
                        (pieces.len() == sorts.len()).then_some(())?;
                        parts.extend(pieces.into_iter().zip(sorts.iter().copied()));
                    }
                    (Form::Literal, parts, u32::from(matches!(role, Some(Role::Bag | Role::Text))))
                }
                _ => return None,
            };
        // A declared notation such as `[]` wins over the literal that is spelt like it.
        let cost = if matches!(form, Form::Literal) { COERCION } else { 0 }
            + self.width(id)
            + if self.defaults { default * DEFAULT } else { 0 };
        Some(self.combine(form, id, range, &parts, Binding::CLOSED)?.costing(cost))
    }

    /// The library instances that the phrase would need, if nothing else declares their sorts.
    pub(super) fn wanted_instances(&mut self) -> Vec<Instance> {
        self.defaults = true;
        // In `x in [1, 2]`, the numerals may have the sort of `x`.
        let variables = self.tokens.iter().filter_map(|token| self.variable_sort(&token.text));
        let mut preferred: Vec<_> = variables
            .filter(|&sort| self.spec.sorts[sort].is_numeric())
            .map(Some)
            .chain([None])
            .collect();
        preferred.sort();
        preferred.dedup();
        let mut wanted = Vec::new();
        for sort in preferred {
            wanted.extend(
                (0..self.tokens.len()).filter_map(|at| self.instance_for_brackets(at, sort)),
            );
        }
        if wanted.is_empty() {
            wanted.extend(self.instance_for_operation());
        }
        wanted
    }

    fn instance_for_brackets(&mut self, at: usize, preferred: Option<SortId>) -> Option<Instance> {
        self.tokens[at].opens().then_some(())?;
        let (start, end) = self.group_at(at);
        let items = self.split((start + 1, end - 1), ",");
        let before = at.checked_sub(1).map_or("", |before| self.tokens[before].text.as_str());
        let is_prefix = |&id: &FunctionId| self.spec.functions[id].notation[0] != Part::Operand;
        let is_call = at > 0
            && !self.tokens[at - 1].opens()
            && (self.opens[at - 1].iter().any(is_prefix)
                || self.may_be_new_variable(at - 1) && self.opens[at - 1].is_empty());
        let takes_tuple = matches!(before, "pair" | "first" | "second" | "some");
        let pieces = self.split(*items.first()?, ":").len();
        let (generic, converts) = match (self.tokens[at].text.as_str(), before) {
            ("[", _) => ("list", false),
            ("{", _) => (if pieces == 2 { "map" } else { "set" }, false),
            (_, "to-set") => ("set", true),
            (_, "to-bag") => ("bag", true),
            (_, "to-map") => ("map", true),
            _ if items.len() > 1 && (!is_call || takes_tuple) => {
                return Some((
                    None,
                    items.into_iter().map(|item| self.sort_of(item)).collect::<Option<_>>()?,
                ));
            }
            _ => return None,
        };
        let rows: Vec<Vec<Range>> =
            items.iter().take(SAMPLED).map(|&item| self.split(item, ":")).collect();
        let column =
            |at: usize| rows.iter().filter_map(|row| row.get(at).copied()).collect::<Vec<_>>();
        let sorts: Vec<SortId> = (0..pieces)
            .map(|at| self.shared_sort(&column(at), preferred))
            .collect::<Option<_>>()?;
        let spec = self.spec;
        let sorts = match spec.sorts[*sorts.first()?].shape {
            Shape::Chain(chain) if converts && generic == "map" => spec.functions
                [*spec.sorts[spec.item_sorts(chain)[0]].generators.first()?]
            .arguments
            .clone(),
            Shape::Chain(chain) if converts => spec.item_sorts(chain).to_vec(),
            _ => sorts,
        };
        Some((Some(generic), sorts))
    }

    /// A sort at which all the items read, or failing that the sort of one, which may let the others be read.
    fn shared_sort(&mut self, items: &[Range], preferred: Option<SortId>) -> Option<SortId> {
        let own: Vec<SortId> = items.iter().filter_map(|&item| self.sort_of(item)).collect();
        let spec = self.spec;
        let wider = own.iter().flat_map(|&sort| &spec.sorts[sort].supersorts);
        let mut candidates =
            preferred.iter().filter(|_| !own.is_empty()).chain(&own).chain(wider).copied();
        candidates
            .find(|&sort| items.iter().all(|&item| self.read_best(item, sort).is_some()))
            .or(own.first().copied())
    }

    /// For `some 3`, `x ' []` or `add ({}, 1)`, where no literal has an item: the instance on the operands' sorts.
    fn instance_for_operation(&mut self) -> Option<Instance> {
        let mentions = |words: &[&str]| {
            self.tokens.iter().any(|token| words.iter().any(|word| token.is(word)))
        };
        let generic = match () {
            () if mentions(&["some", "none"]) => "option",
            () if mentions(&["{"]) && mentions(&["put", "get", "get-or", "find"]) => "map",
            () if mentions(&["{"]) => "set",
            () if mentions(&["[", "repeat"]) => "list",
            () => return None,
        };
        let after_some = (1..self.tokens.len()).find(|&at| self.tokens[at - 1].is("some"));
        let groups: Vec<Range> = (after_some.unwrap_or(0)..self.tokens.len())
            .take(SAMPLED)
            .map(|at| self.group_at(at))
            .collect();
        let count = if generic == "map" { 2 } else { 1 };
        let sorts: Vec<SortId> =
            groups.into_iter().filter_map(|group| self.sort_of(group)).take(count).collect();
        (sorts.len() == count).then_some((Some(generic), sorts))
    }
}
