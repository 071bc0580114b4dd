//! Finds the readings of a phrase: every way to read each range of tokens at each sort, memoised.
//!
//! Only well-sorted readings exist. Each has a cost, mostly for breaking the usual precedence; the cheapest
//! wins, and a tie is an ambiguity. A long range is split only at its loosest operator, which keeps long sums
//! and lists from taking cubic time.

use std::rc::Rc;

use pertinent_syntax::ast::{Modifier, Part};
use pertinent_syntax::{Kind, Span, Token};
use rustc_hash::{FxHashMap, FxHashSet};

use super::precedence::{Binding, CLOSED, Fixity, Level};
use crate::{FunctionId, Head, ModuleId, Role, Shape, SortId, Spec, Value, Variable, deep};

/// Positions of tokens, the end excluded.
pub(super) type Range = (usize, usize);
/// Some tokens, with the sort at which they are read.
pub(super) type Operand = (Range, SortId);

pub(super) const DEFAULT: u32 = 1;
pub(super) const COERCION: u32 = 1 << 10;
pub(super) const PRECEDENCE: u32 = 1 << 16;
/// For a variable that is named like an operation.
const SHADOW: u32 = 1 << 20;

/// Tokens outside brackets beyond which a range is long.
pub(super) const LONG: usize = 48;
/// Steps for one phrase.
pub(super) const FUEL: u32 = 2_000_000;
/// Tokens that one step may scan.
const SCANNED: usize = 16;
#[derive(Clone, Debug)]
pub(super) enum Form {
    Term(Head),
    /// A variable, known or not.
    Name,
    Numeral,
    Text,
    /// `[a, b]`, `{a, b}` or `{k: v}`
    Literal,
    Row(usize),
}

#[derive(Clone, Debug)]
pub(super) struct Node {
    pub form: Form,
    pub children: Vec<usize>,
    pub sort: SortId,
    pub range: Range,
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Reading {
    pub node: usize,
    cost: u32,
    left: Level,
    right: Level,
    /// Two nodes for the same tokens that nothing chooses between.
    pub rivals: Option<(usize, usize)>,
}

pub(super) struct Reader<'a> {
    pub spec: &'a Spec,
    pub module: ModuleId,
    pub tokens: Vec<Token>,
    pub span: Span,
    pub variables: &'a [Variable],
    pub nodes: Vec<Node>,
    pub fuel: u32,
    pub defaults: bool,
    /// Only a CASL specification has them.
    pub fixities: Option<&'a FxHashMap<String, Fixity>>,
    /// The position after each token, or after the brackets that it opens.
    pub next: Vec<usize>,
    /// The functions whose first keyword each token is.
    pub opens: Vec<Vec<FunctionId>>,
    keywordless: Vec<FunctionId>,
    pub readings: FxHashMap<(Range, SortId), Rc<[Reading]>>,
    sorts: FxHashMap<Range, Option<Rc<[SortId]>>>,
}

/// The cheapest of some readings, with a rival if there is a tie.
pub(super) fn best(readings: impl IntoIterator<Item = Reading>) -> Option<Reading> {
    readings.into_iter().reduce(|best, other| match other.cost.cmp(&best.cost) {
        std::cmp::Ordering::Less => other,
        std::cmp::Ordering::Equal => Reading { rivals: Some((best.node, other.node)), ..best },
        std::cmp::Ordering::Greater => best,
    })
}

impl Reading {
    pub(super) fn costing(self, extra: u32) -> Reading {
        Reading { cost: self.cost.saturating_add(extra), ..self }
    }
}

impl<'a> Reader<'a> {
    pub(super) fn new(
        spec: &'a Spec,
        module: ModuleId,
        tokens: &[Token],
        span: Span,
        variables: &'a [Variable],
        lone_words: &FxHashSet<String>,
        defaults: bool,
    ) -> Self {
        let (nodes, next, opens, readings, sorts) = Default::default();
        let keywordless = spec.functions_with(module, "").collect();
        let mut reader = Reader {
            spec,
            module,
            tokens: Vec::new(),
            span,
            variables,
            nodes,
            fuel: FUEL,
            defaults,
            fixities: spec.scope(module).signature.as_ref().map(|signature| &signature.fixities),
            next,
            opens,
            keywordless,
            readings,
            sorts,
        };
        reader.tokens = match reader.is_casl() {
            true => reader.joined(&reader.with_compound_names(tokens)),
            false => reader.with_new_names(&reader.joined(tokens), lone_words),
        };
        reader.next = (1..=reader.tokens.len()).collect();
        let mut open = Vec::new();
        for (at, token) in reader.tokens.iter().enumerate() {
            if token.opens() {
                open.push(at);
            } else if let Some(opener) = open.pop_if(|_| token.closes()) {
                reader.next[opener] = at + 1;
            }
        }
        reader.opens =
            reader.tokens.iter().map(|token| reader.functions_opened_by(token)).collect();
        reader.defaults |= !(0..reader.tokens.len())
            .any(|at| reader.may_be_new_variable(at) && reader.opens[at].is_empty());
        reader
    }

    pub(super) fn is_casl(&self) -> bool {
        self.fixities.is_some()
    }

    /// In CASL, overloads on related sorts agree, so either reading would do. This cost picks the smaller sort.
    pub(super) fn width(&self, sort: SortId) -> u32 {
        if self.is_casl() { self.spec.sorts[sort].subsorts.len() as u32 * DEFAULT } else { 0 }
    }

    /// The functions that might be outermost in a range, each with the position of its first keyword.
    fn candidates(&self, range: Range) -> Vec<(FunctionId, Option<usize>)> {
        let is_infix =
            |function: &&FunctionId| self.spec.functions[**function].notation[0] == Part::Operand;
        let mut found: Vec<_> =
            self.opens[range.0].iter().map(|&function| (function, Some(range.0))).collect();
        for at in self.pivots(range) {
            found.extend(
                self.opens[at].iter().filter(is_infix).map(|&function| (function, Some(at))),
            );
        }
        found.extend(self.keywordless.iter().map(|&function| (function, None)));
        found
    }

    fn visible_sorts(&self, wanted: impl Fn(&crate::Sort) -> bool) -> Vec<SortId> {
        self.spec
            .visible_sorts(self.module)
            .filter(|&sort| wanted(&self.spec.sorts[sort]))
            .collect()
    }

    /// Some sorts among which is that of any reading of the range. `None` means that it could be any.
    pub(super) fn possible_sorts(&mut self, range: Range) -> Option<Rc<[SortId]>> {
        if let Some(known) = self.sorts.get(&range) {
            return known.clone();
        }
        let sorts = deep(|| self.find_possible_sorts(range)).map(|mut sorts| {
            sorts.sort();
            sorts.dedup();
            Rc::from(sorts)
        });
        self.sorts.insert(range, sorts.clone());
        sorts
    }

    fn find_possible_sorts(&mut self, range: Range) -> Option<Vec<SortId>> {
        let (spec, range @ (start, end)) = (self.spec, self.unwrapped(range));
        if start >= end || !self.spend(range) {
            return Some(Vec::new());
        }
        let mut sorts: Vec<SortId> = self
            .candidates(range)
            .into_iter()
            .map(|(function, _)| spec.functions[function].result)
            .collect();
        let (token, alone) = (&self.tokens[start], self.next[start] == end);
        match token.kind {
            Kind::Number if alone && token.text.contains('.') => {
                sorts.extend(self.visible_sorts(|sort| sort.role == Some(Role::Decimal)))
            }
            Kind::Number if alone => sorts.extend(
                self.visible_sorts(|sort| sort.is_numeric() && sort.role != Some(Role::Character)),
            ),
            Kind::Text if alone => sorts.extend(
                self.visible_sorts(|sort| matches!(sort.role, Some(Role::Text | Role::Character))),
            ),
            Kind::Word if alone => {
                if self.may_be_new_variable(start) {
                    return None;
                }
                let object = spec
                    .static_object(self.module, &token.text)
                    .map(|object| spec.classes[spec.objects[object].class].sort);
                match self.variable_sort(&token.text) {
                    Some(sort) => return Some(vec![sort]),
                    None => sorts.extend(object),
                }
            }
            _ if alone && token.is("(") => {
                sorts.extend(self.visible_sorts(|sort| sort.role == Some(Role::Tuple)))
            }
            _ if alone && token.opens() => {
                sorts.extend(self.visible_sorts(|sort| matches!(sort.shape, Shape::Chain(_))))
            }
            _ => {}
        }
        if self
            .top_level(range)
            .any(|at| ["=", "!=", "Def"].iter().any(|text| self.tokens[at].is(text)))
        {
            sorts.push(spec.boolean);
        }
        if let Some([_, then, otherwise]) = self.conditional(range) {
            sorts.extend(self.common_sorts(then, otherwise)?);
        }
        Some(sorts)
    }

    /// The sorts at which two ranges might both be read.
    pub(super) fn common_sorts(&mut self, left: Range, right: Range) -> Option<Vec<SortId>> {
        let spec = self.spec;
        let widened = |sorts: Rc<[SortId]>| -> Vec<SortId> {
            sorts
                .iter()
                .flat_map(|&sort| spec.sorts[sort].supersorts.iter().copied().chain([sort]))
                .collect()
        };
        let mut sorts = match (self.possible_sorts(left), self.possible_sorts(right)) {
            (Some(left), Some(right)) => {
                let right = widened(right);
                widened(left).into_iter().filter(|sort| right.contains(sort)).collect()
            }
            (one, other) => one.or(other)?.to_vec(),
        };
        sorts.sort();
        sorts.dedup();
        Some(sorts)
    }

    fn spend(&mut self, (start, end): Range) -> bool {
        self.fuel = self.fuel.saturating_sub(1 + ((end - start) / SCANNED) as u32);
        self.fuel > 0
    }

    /// The cheapest readings of a range at a sort, one for each way that its ends can bind.
    pub(super) fn read(&mut self, range: Range, sort: SortId) -> Rc<[Reading]> {
        if let Some(known) = self.readings.get(&(range, sort)) {
            return Rc::clone(known);
        }
        let mut found = Vec::new();
        if range.0 < range.1 && self.spend(range) {
            deep(|| self.find_readings(range, sort, &mut found));
        }
        found.sort_by_key(|reading| (reading.left, reading.right));
        let kept = found
            .chunk_by(|a, b| (a.left, a.right) == (b.left, b.right))
            .filter_map(|alike| best(alike.iter().copied()));
        let kept: Rc<[Reading]> = kept.collect();
        self.readings.insert((range, sort), Rc::clone(&kept));
        kept
    }

    pub(super) fn read_best(&mut self, range: Range, sort: SortId) -> Option<Reading> {
        best(self.read(range, sort).iter().copied())
    }

    pub(super) fn read_any(&mut self, range: Range) -> Option<Reading> {
        let sorts = self.possible_sorts(range)?;
        let readings: Vec<_> =
            sorts.iter().filter_map(|&sort| self.read_best(range, sort)).collect();
        best(readings)
    }

    fn find_readings(&mut self, range: Range, wanted: SortId, found: &mut Vec<Reading>) {
        let spec = self.spec;
        let inner = self.unwrapped(range);
        if inner != range {
            return found.extend(self.read_best(inner, wanted).map(|reading| Reading {
                left: CLOSED,
                right: CLOSED,
                ..reading
            }));
        }
        if self.next[range.0] == range.1 {
            for sort in spec.subsorts(wanted) {
                found.extend(
                    self.literal(range, sort)
                        .map(|reading| reading.costing(if sort == wanted { 0 } else { COERCION })),
                );
            }
            if let Some(name) = self.name(range, wanted) {
                // A variable hides a constant of the same name.
                return found.push(name);
            }
        }
        if let Some([condition, then, otherwise]) = self.conditional(range) {
            let parts = [(condition, spec.boolean), (then, wanted), (otherwise, wanted)];
            found.extend(self.combine(Form::Term(Head::If), wanted, range, &parts, Binding::IF));
        }
        if spec.is_subsort(spec.boolean, wanted) {
            self.comparisons(range, found);
        }
        self.applications(range, wanted, false, found);
    }

    fn name(&mut self, range: Range, wanted: SortId) -> Option<Reading> {
        let (spec, at) = (self.spec, range.0);
        let name =
            Some(self.tokens[at].text.as_str()).filter(|_| self.tokens[at].kind == Kind::Word)?;
        let (form, sort, cost) = if let Some(sort) = self.variable_sort(name) {
            (Form::Name, sort, 0)
        } else if let Some(object) = spec.static_object(self.module, name) {
            (
                Form::Term(Head::Constant(Value::Object(object))),
                spec.classes[spec.objects[object].class].sort,
                0,
            )
        } else {
            self.may_be_new_variable(at).then_some((
                Form::Name,
                wanted,
                if self.opens[at].is_empty() { 0 } else { SHADOW },
            ))?
        };
        let coercion = if sort == wanted { 0 } else { COERCION };
        spec.is_subsort(sort, wanted).then_some(())?;
        Some(self.combine(form, sort, range, &[], Binding::CLOSED)?.costing(cost + coercion))
    }

    fn comparisons(&mut self, range: Range, found: &mut Vec<Reading>) {
        let boolean = self.spec.boolean;
        if self.tokens[range.0].is("Def") {
            let operand = (range.0 + 1, range.1);
            for &sort in self.possible_sorts(operand).iter().flat_map(|sorts| sorts.iter()) {
                found.extend(self.combine(
                    Form::Term(Head::Defined),
                    boolean,
                    range,
                    &[(operand, sort)],
                    Binding::DEFINED,
                ));
            }
        }
        for at in self.pivots(range) {
            let head = match &self.tokens[at] {
                token if token.is("=") => Head::Equal,
                token if token.is("!=") && (self.opens[at].is_empty() || !self.is_casl()) => {
                    Head::Differ
                }
                _ => continue,
            };
            let (left, right) = ((range.0, at), (at + 1, range.1));
            for sort in self.common_sorts(left, right).unwrap_or_default() {
                found.extend(self.combine(
                    Form::Term(head(sort)),
                    boolean,
                    range,
                    &[(left, sort), (right, sort)],
                    Binding::EQUAL,
                ));
            }
        }
    }

    /// The readings with a declared function outermost, if `own` only a function of the module.
    pub(super) fn applications(
        &mut self,
        range: Range,
        wanted: SortId,
        own: bool,
        found: &mut Vec<Reading>,
    ) {
        let spec = self.spec;
        for (id, keyword_at) in self.candidates(range) {
            let function = &spec.functions[id];
            if !spec.is_subsort(function.result, wanted) || (own && function.module != self.module)
            {
                continue;
            }
            if self.fuel == 0 {
                return;
            }
            let mut ways = Vec::new();
            let as_call = self.call_arguments(range).filter(|given| {
                keyword_at == Some(range.0) && given.len() == function.arguments.len()
            });
            if let Some(given) = as_call {
                ways.push((
                    given.into_iter().zip(function.arguments.iter().copied()).collect(),
                    Binding::CLOSED,
                ));
            } else if keyword_at != Some(range.0) || function.notation[0] != Part::Operand {
                let tests =
                    function.result == spec.boolean && !function.arguments.contains(&spec.boolean);
                let binding = Binding::of(&function.notation, tests, self.fixities);
                self.fit(
                    &function.notation,
                    &function.arguments,
                    range,
                    keyword_at,
                    &mut Vec::new(),
                    &mut |parts| ways.push((parts.to_vec(), binding)),
                );
            }
            for (parts, binding) in ways {
                let parts: Vec<(Range, SortId)> = parts;
                let reading = self.combine(
                    Form::Term(Head::Apply(id)),
                    function.result,
                    range,
                    &parts,
                    binding,
                );
                // An heir's copy is meant before the original in an abstract module.
                let is_abstract = function.module != self.module
                    && spec.modules[function.module].modifier == Modifier::Abstract;
                let cost = if function.result == wanted { 0 } else { COERCION }
                    + if is_abstract { DEFAULT } else { 0 }
                    + if self.splits_call(range, &function.notation, &parts) { SHADOW } else { 0 }
                    + function.arguments.iter().map(|&sort| self.width(sort)).sum::<u32>();
                found.extend(reading.map(|reading| reading.costing(cost)));
            }
        }
    }

    /// In CASL, `f(x)!` is `(f(x))!`: does this reading take more than the brackets for the operand of `f`?
    fn splits_call(&self, range: Range, notation: &[Part], parts: &[Operand]) -> bool {
        self.is_casl()
            && matches!(notation, [Part::Keyword(_), Part::Operand])
            && self.tokens[range.0].kind == Kind::Word
            && parts[0].0 == (range.0 + 1, range.1)
            && self.tokens[range.0 + 1].is("(")
    }

    /// Calls `each` for every way to lay a notation over a range with readable operands. `keyword_at` is where
    /// its next keyword must stand, if that is fixed.
    pub(super) fn fit(
        &mut self,
        notation: &[Part],
        sorts: &[SortId],
        (at, end): Range,
        keyword_at: Option<usize>,
        parts: &mut Vec<Operand>,
        each: &mut dyn FnMut(&[Operand]),
    ) {
        let Some((part, rest)) = notation.split_first() else {
            return if at == end {
                each(parts)
            };
        };
        if at >= end || !self.spend((at, at)) {
            return;
        }
        if let Part::Keyword(keyword) = part {
            if self.tokens[at].is(keyword) && keyword_at.is_none_or(|fixed| fixed == at) {
                self.fit(rest, sorts, (at + 1, end), None, parts, each);
            }
            return;
        }
        let stops: Vec<usize> = match (rest.first(), keyword_at) {
            (None, _) => vec![end],
            (Some(Part::Keyword(_)), Some(fixed)) => vec![fixed],
            (next, _) => {
                self.spend((at, end));
                let stops = self
                    .top_level((at, end))
                    .take_while(|&stop| !self.tokens[stop].closes())
                    .map(|stop| self.next[stop]);
                stops
                    .filter(|&stop| {
                        stop < end && !matches!(next, Some(Part::Keyword(keyword)) if !self.tokens[stop].is(keyword))
                    })
                    .collect()
            }
        };
        for stop in stops {
            if at < stop && self.fuel > 0 && !self.read((at, stop), sorts[0]).is_empty() {
                parts.push(((at, stop), sorts[0]));
                deep(|| self.fit(rest, &sorts[1..], (stop, end), keyword_at, parts, each));
                parts.pop();
            }
        }
    }

    /// Makes a node from the cheapest reading of each part.
    pub(super) fn combine(
        &mut self,
        form: Form,
        sort: SortId,
        range: Range,
        parts: &[(Range, SortId)],
        binding: Binding,
    ) -> Option<Reading> {
        let mut whole =
            Reading { node: 0, cost: 0, left: binding.left, right: binding.right, rivals: None };
        let mut children = Vec::with_capacity(parts.len());
        for &(part, sort) in parts {
            let (first, last) = (
                part.0 == range.0 && binding.left != CLOSED,
                part.1 == range.1 && binding.right != CLOSED,
            );
            let breaks = |inner: &Reading| {
                (first && binding.breaks_left(inner.right))
                    || (last && binding.breaks_right(inner.left))
            };
            let child = best(
                self.read(part, sort)
                    .iter()
                    .map(|inner| inner.costing(if breaks(inner) { PRECEDENCE } else { 0 })),
            )?;
            whole = Reading {
                left: if first { whole.left.min(child.left) } else { whole.left },
                right: if last { whole.right.min(child.right) } else { whole.right },
                rivals: whole.rivals.or(child.rivals),
                ..whole.costing(child.cost)
            };
            children.push(child.node);
        }
        self.nodes.push(Node { form, children, sort, range });
        Some(Reading { node: self.nodes.len() - 1, ..whole })
    }
}
