//! Finds the readings of a phrase: every way to read each range of tokens at each sort, memoised.
//!
//! Only well-sorted readings exist. Each has a cost, mostly for breaking the usual precedence; the cheapest
//! wins, and a tie is an ambiguity. A long range is split only at its loosest operator, which keeps long sums
//! and lists from taking cubic time.

use std::rc::Rc;

use pertinent_syntax::ast::{Part, keywords};
use pertinent_syntax::{Kind, Span, Token, phrase};
use rustc_hash::FxHashMap;

use super::Goal;
use super::precedence::{self, Binding, CLOSED, Grouping, Level};
use crate::{FunctionId, Head, ModuleId, Primitive, Role, Shape, SortId, Spec, Value, Variable, deep};

/// Positions of tokens, the end excluded.
pub(super) type Range = (usize, usize);

const DEFAULT: u32 = 1;
const COERCION: u32 = 1 << 10;
const PRECEDENCE: u32 = 1 << 16;
/// For a variable that is named like an operation.
const SHADOW: u32 = 1 << 20;

/// Tokens outside brackets beyond which a range is long.
const LONG: usize = 48;
/// Steps for one phrase.
const FUEL: u32 = 3_000_000;
/// Tokens that one name can be made of.
const LONGEST_NAME: usize = 64;

const RESERVED: [&str; 7] = ["if", "then", "else", "Def", "and", "or", "not"];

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
    /// The position after each token, or after the brackets that it opens.
    next: Vec<usize>,
    /// The functions whose first keyword each token is.
    pub opens: Vec<Vec<FunctionId>>,
    keywordless: Vec<FunctionId>,
    readings: FxHashMap<(Range, SortId), Rc<[Reading]>>,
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
    fn costing(self, extra: u32) -> Reading {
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
            next,
            opens,
            keywordless,
            readings,
            sorts,
        };
        reader.tokens = reader.joined(tokens);
        reader.next = (1..=reader.tokens.len()).collect();
        let mut open = Vec::new();
        for (at, token) in reader.tokens.iter().enumerate() {
            if token.opens() {
                open.push(at);
            } else if let Some(opener) = open.pop_if(|_| token.closes()) {
                reader.next[opener] = at + 1;
            }
        }
        reader.opens = reader.tokens.iter().map(|token| reader.functions_opened_by(token)).collect();
        reader.defaults |=
            !(0..reader.tokens.len()).any(|at| reader.may_be_new_variable(at) && reader.opens[at].is_empty());
        reader
    }

    /// Joins each run of touching tokens that spells a declared name.
    fn joined(&self, mut tokens: &[Token]) -> Vec<Token> {
        let stands_apart = |token: &Token| token.kind == Kind::Text || token.opens() || token.closes() || token.is(",");
        let declared = |name: &str| {
            matches!(name, "!=" | "==" | "<=" | ">=")
                || self.variable_sort(name).is_some()
                || self.spec.functions_with(self.module, name).next().is_some()
                || self.spec.static_object(self.module, name).is_some()
        };
        let mut joined = Vec::with_capacity(tokens.len());
        while let Some(first) = tokens.first() {
            let touching =
                tokens[1..].iter().take(LONGEST_NAME).take_while(|token| token.glued && !stands_apart(token));
            let run = if stands_apart(first) { 1 } else { 1 + touching.count() };
            // An unknown name that is applied stays whole, so that its error names all of it.
            let applied = phrase::leading_name(&tokens[..run]).map(|(_, rest)| run - rest.len()).filter(|&end| {
                let last_is_known = (1..end).any(|start| declared(&phrase::join(&tokens[start..end]).text));
                tokens.get(end).is_some_and(|next| next.is("("))
                    && (!last_is_known
                        || self.variable_sort(&first.text).is_none() && !declared(&first.text) && first.text.len() > 2)
            });
            let length =
                (2..=run).rev().find(|&end| declared(&phrase::join(&tokens[..end]).text)).or(applied).unwrap_or(1);
            let name = phrase::join(&tokens[..length]);
            let kind = if length == 1 {
                first.kind
            } else if name.text.contains(char::is_alphabetic) {
                Kind::Word
            } else {
                Kind::Symbol
            };
            joined.push(Token { kind, text: name.text, span: name.span, ..*first });
            tokens = &tokens[length..];
        }
        joined
    }

    fn functions_opened_by(&self, token: &Token) -> Vec<FunctionId> {
        let spec = self.spec;
        let usable = |&id: &FunctionId| {
            let function = &spec.functions[id];
            let is_numeral = token.kind == Kind::Number && matches!(function.primitive, Some(Primitive::Numeral(_)));
            let is_equality =
                token.is("=") && function.result == spec.boolean && matches!(function.arguments[..], [a, b] if a == b);
            token.kind != Kind::Text
                && keywords(&function.notation).next() == Some(&token.text)
                && function.lacks.is_none()
                && !is_numeral
                && !is_equality
        };
        let all: Vec<FunctionId> = spec.functions_with(self.module, &token.text).filter(usable).collect();
        // A function yields to a nearer one with the same sorts: the module's own, or the project's.
        let nearness =
            |id: FunctionId| (spec.functions[id].module == self.module, spec.in_project(spec.functions[id].span));
        let nearest = all.iter().map(|&id| nearness(id)).max();
        let shadowed = |id: FunctionId| {
            let profile = |id: FunctionId| (&spec.functions[id].arguments, spec.functions[id].result);
            Some(nearness(id)) < nearest
                && all.iter().any(|&other| profile(other) == profile(id) && nearness(other) > nearness(id))
        };
        all.iter().copied().filter(|&id| !shadowed(id)).collect()
    }

    pub(super) fn variable_sort(&self, name: &str) -> Option<SortId> {
        let used = self.variables.iter().find(|variable| variable.name == name).map(|variable| variable.sort);
        used.or_else(|| self.spec.scope(self.module).variables.get(name).copied())
    }

    pub(super) fn may_be_new_variable(&self, at: usize) -> bool {
        let token = &self.tokens[at];
        token.kind == Kind::Word
            && !RESERVED.contains(&token.text.as_str())
            && self.variable_sort(&token.text).is_none()
            && self.spec.static_object(self.module, &token.text).is_none()
            && self.opens[at].iter().all(|&function| self.spec.functions[function].notation.len() > 1)
    }

    pub(super) fn whole(&self) -> Range {
        (0, self.tokens.len())
    }

    pub(super) fn span_of(&self, (start, end): Range) -> Span {
        phrase::span_of(&self.tokens[start..end], self.span)
    }

    /// The positions in a range that no bracket encloses.
    pub(super) fn top_level(&self, (start, end): Range) -> impl Iterator<Item = usize> + use<'_, 'a> {
        std::iter::successors(Some(start), |&at| self.next.get(at).copied()).take_while(move |&at| at < end)
    }

    pub(super) fn group_at(&self, at: usize) -> Range {
        (at, self.next[at])
    }

    pub(super) fn inside(&self, (start, end): Range, opener: &str) -> Option<Range> {
        (start < end && self.tokens[start].is(opener) && self.next[start] == end)
            .then_some((start + 1, end.saturating_sub(1)))
    }

    pub(super) fn split(&self, range: Range, separator: &str) -> Vec<Range> {
        let cuts = self
            .top_level(range)
            .filter(|&at| self.tokens[at].is(separator))
            .chain((range.0 < range.1).then_some(range.1));
        cuts.scan(range.0, |start, at| Some((std::mem::replace(start, at + 1), at))).collect()
    }

    /// What is inside any brackets that only group.
    pub(super) fn unwrapped(&self, mut range: Range) -> Range {
        while let Some(inner) = self.inside(range, "(").filter(|&inner| self.split(inner, ",").len() == 1) {
            range = inner;
        }
        range
    }

    /// The arguments, if the range is `name (a, b)`.
    pub(super) fn call_arguments(&self, (start, end): Range) -> Option<Vec<Range>> {
        self.inside((start + 1, end), "(").filter(|_| !self.tokens[start].opens()).map(|inner| self.split(inner, ","))
    }

    /// The three parts, if the range is `if .. then .. else ..`.
    pub(super) fn conditional(&self, range: Range) -> Option<[Range; 3]> {
        self.tokens[range.0].is("if").then_some(())?;
        let own = |word: &str| {
            let mut depth = 0;
            self.top_level(range).find(|&at| {
                depth += i32::from(self.tokens[at].is("if")) - i32::from(self.tokens[at].is(word));
                depth == 0
            })
        };
        let (then, otherwise) = (own("then")?, own("else")?);
        (then < otherwise).then_some([(range.0 + 1, then), (then + 1, otherwise), (otherwise + 1, range.1)])
    }

    /// The positions of the loosest known infix operators of a range, up to any `if`.
    pub(super) fn loosest(&self, range: Range) -> Vec<usize> {
        let ends_operand = |at: usize| {
            let token = &self.tokens[at];
            token.closes() || precedence::infix(&token.text).is_none() && !token.is("not") || token.kind == Kind::Text
        };
        let operators = self.top_level(range).take_while(|&at| !self.tokens[at].is("if"));
        let operators =
            operators.filter(|&at| at > range.0 && self.tokens[at].kind != Kind::Text && ends_operand(at - 1));
        let levels: Vec<(Level, usize)> =
            operators.filter_map(|at| Some((precedence::infix(&self.tokens[at].text)?.left, at))).collect();
        let lowest = levels.iter().map(|&(level, _)| level).min();
        levels.into_iter().filter(|&(level, _)| Some(level) == lowest).map(|(_, at)| at).collect()
    }

    /// The positions at which an infix operator may split a range.
    fn pivots(&self, range: Range) -> Vec<usize> {
        let all: Vec<usize> = self.top_level(range).skip(1).take(LONG + 1).collect();
        if all.len() <= LONG {
            return all;
        }
        let loosest = self.loosest(range);
        let (Some(&first), Some(&last)) = (loosest.first(), loosest.last()) else {
            return self.top_level(range).skip(1).take_while(|&at| !self.tokens[at - 1].is("if")).collect();
        };
        let mut pivots = match precedence::infix(&self.tokens[first].text).map(|binding| binding.grouping) {
            Some(Grouping::Left) => vec![last],
            _ => vec![first, last],
        };
        pivots.dedup();
        pivots
    }

    /// The functions that might be outermost in a range, each with the position of its first keyword.
    fn candidates(&self, range: Range) -> Vec<(FunctionId, Option<usize>)> {
        let is_infix = |function: &&FunctionId| self.spec.functions[**function].notation[0] == Part::Operand;
        let mut found: Vec<_> = self.opens[range.0].iter().map(|&function| (function, Some(range.0))).collect();
        for at in self.pivots(range) {
            found.extend(self.opens[at].iter().filter(is_infix).map(|&function| (function, Some(at))));
        }
        found.extend(self.keywordless.iter().map(|&function| (function, None)));
        found
    }

    fn visible_sorts(&self, wanted: impl Fn(&crate::Sort) -> bool) -> Vec<SortId> {
        self.spec.visible_sorts(self.module).filter(|&sort| wanted(&self.spec.sorts[sort])).collect()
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
        if start == end {
            return Some(Vec::new());
        }
        let mut sorts: Vec<SortId> =
            self.candidates(range).into_iter().map(|(function, _)| spec.functions[function].result).collect();
        let (token, alone) = (&self.tokens[start], self.next[start] == end);
        match token.kind {
            Kind::Number if alone => {
                sorts.extend(self.visible_sorts(|sort| sort.is_numeric() && sort.role != Some(Role::Character)))
            }
            Kind::Text if alone => {
                sorts.extend(self.visible_sorts(|sort| matches!(sort.role, Some(Role::Text | Role::Character))))
            }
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
            _ if alone && token.is("(") => sorts.extend(self.visible_sorts(|sort| sort.role == Some(Role::Tuple))),
            _ if alone && token.opens() => {
                sorts.extend(self.visible_sorts(|sort| matches!(sort.shape, Shape::Chain(_))))
            }
            _ => {}
        }
        if self.top_level(range).any(|at| ["=", "!=", "Def"].iter().any(|text| self.tokens[at].is(text))) {
            sorts.push(spec.boolean);
        }
        if let Some([_, then, otherwise]) = self.conditional(range) {
            sorts.extend(self.common_sorts(then, otherwise)?);
        }
        Some(sorts)
    }

    /// The sorts at which two ranges might both be read.
    fn common_sorts(&mut self, left: Range, right: Range) -> Option<Vec<SortId>> {
        let spec = self.spec;
        let widened = |sorts: Rc<[SortId]>| -> Vec<SortId> {
            sorts.iter().flat_map(|&sort| spec.sorts[sort].supersorts.iter().copied().chain([sort])).collect()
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

    fn spend(&mut self) -> bool {
        self.fuel = self.fuel.saturating_sub(1);
        self.fuel > 0
    }

    /// The cheapest readings of a range at a sort, one for each way that its ends can bind.
    fn read(&mut self, range: Range, sort: SortId) -> Rc<[Reading]> {
        if let Some(known) = self.readings.get(&(range, sort)) {
            return Rc::clone(known);
        }
        let mut found = Vec::new();
        if range.0 < range.1 && self.spend() {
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
        let readings: Vec<_> = sorts.iter().filter_map(|&sort| self.read_best(range, sort)).collect();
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
                    self.literal(range, sort).map(|reading| reading.costing(if sort == wanted { 0 } else { COERCION })),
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
        let name = Some(self.tokens[at].text.as_str()).filter(|_| self.tokens[at].kind == Kind::Word)?;
        let (form, sort, cost) = if let Some(sort) = self.variable_sort(name) {
            (Form::Name, sort, 0)
        } else if let Some(object) = spec.static_object(self.module, name) {
            (Form::Term(Head::Constant(Value::Object(object))), spec.classes[spec.objects[object].class].sort, 0)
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

    /// A numeral, a string, a tuple or a collection, at exactly this sort.
    fn literal(&mut self, range: Range, id: SortId) -> Option<Reading> {
        let (spec, token) = (self.spec, &self.tokens[range.0]);
        let sort = &spec.sorts[id];
        let items = |opener| self.inside(range, opener).map(|inner| self.split(inner, ","));
        let unordered = matches!(sort.role, Some(Role::Set | Role::Bag | Role::Map));
        let (form, parts, default): (Form, Vec<(Range, SortId)>, u32) = match (token.kind, sort.shape, sort.role) {
            (Kind::Text, _, Some(Role::Text)) => (Form::Text, Vec::new(), 0),
            (Kind::Text, _, Some(Role::Character)) if token.text.chars().count() == 1 => (Form::Text, Vec::new(), 1),
            (Kind::Number, Shape::Numeric { least }, role) if role != Some(Role::Character) => {
                least
                    .is_none_or(|least| token.text.parse().map_or(true, |number: i64| number >= least))
                    .then_some(())?;
                let rank = ["natural", "integer"].iter().position(|name| *name == sort.name).unwrap_or(2) as u32;
                (Form::Numeral, Vec::new(), 2 * rank + u32::from(!spec.in_project(sort.span)))
            }
            (_, _, Some(Role::Tuple)) => {
                let (generator, items) = (*sort.generators.first()?, items("(")?);
                let sorts = &spec.functions[generator].arguments;
                (items.len() == sorts.len()).then_some(())?;
                (Form::Term(Head::Apply(generator)), items.into_iter().zip(sorts.iter().copied()).collect(), 0)
            }
            (_, Shape::Chain(chain), role) => {
                let (sorts, mut parts) = (spec.item_sorts(chain), Vec::new());
                for item in items(if unordered { "{" } else { "[" })? {
                    let pieces = if sorts.len() > 1 { self.split(item, ":") } else { vec![item] };
                    (pieces.len() == sorts.len()).then_some(())?;
                    parts.extend(pieces.into_iter().zip(sorts.iter().copied()));
                }
                (Form::Literal, parts, u32::from(matches!(role, Some(Role::Bag | Role::Text))))
            }
            _ => return None,
        };
        // A declared notation such as `[]` wins over the literal that is spelt like it.
        let cost = if matches!(form, Form::Literal) { COERCION } else { 0 }
            + if self.defaults { default * DEFAULT } else { 0 };
        Some(self.combine(form, id, range, &parts, Binding::CLOSED)?.costing(cost))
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
                token if token.is("!=") => Head::Differ,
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
    fn applications(&mut self, range: Range, wanted: SortId, own: bool, found: &mut Vec<Reading>) {
        let spec = self.spec;
        for (id, keyword_at) in self.candidates(range) {
            let function = &spec.functions[id];
            if !spec.is_subsort(function.result, wanted) || (own && function.module != self.module) {
                continue;
            }
            let mut ways = Vec::new();
            let as_call = self
                .call_arguments(range)
                .filter(|given| keyword_at == Some(range.0) && given.len() == function.arguments.len());
            if let Some(given) = as_call {
                ways.push((given.into_iter().zip(function.arguments.iter().copied()).collect(), Binding::CLOSED));
            } else if keyword_at != Some(range.0) || function.notation[0] != Part::Operand {
                let tests = function.result == spec.boolean && !function.arguments.contains(&spec.boolean);
                let binding = Binding::of(&function.notation, tests);
                self.fit(&function.notation, &function.arguments, range, keyword_at, &mut Vec::new(), &mut |parts| {
                    ways.push((parts.to_vec(), binding))
                });
            }
            for (parts, binding) in ways {
                let parts: Vec<(Range, SortId)> = parts;
                let reading = self.combine(Form::Term(Head::Apply(id)), function.result, range, &parts, binding);
                found.extend(
                    reading.map(|reading| reading.costing(if function.result == wanted { 0 } else { COERCION })),
                );
            }
        }
    }

    /// Calls `each` for every way to lay a notation over a range with readable operands. `keyword_at` is where
    /// its next keyword must stand, if that is fixed.
    fn fit(
        &mut self,
        notation: &[Part],
        sorts: &[SortId],
        (at, end): Range,
        keyword_at: Option<usize>,
        parts: &mut Vec<(Range, SortId)>,
        each: &mut dyn FnMut(&[(Range, SortId)]),
    ) {
        let Some((part, rest)) = notation.split_first() else {
            return if at == end {
                each(parts)
            };
        };
        if at >= end || !self.spend() {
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
            if at < stop && !self.read((at, stop), sorts[0]).is_empty() {
                parts.push(((at, stop), sorts[0]));
                deep(|| self.fit(rest, &sorts[1..], (stop, end), keyword_at, parts, each));
                parts.pop();
            }
        }
    }

    /// Makes a node from the cheapest reading of each part.
    fn combine(
        &mut self,
        form: Form,
        sort: SortId,
        range: Range,
        parts: &[(Range, SortId)],
        binding: Binding,
    ) -> Option<Reading> {
        let mut whole = Reading { node: 0, cost: 0, left: binding.left, right: binding.right, rivals: None };
        let mut children = Vec::with_capacity(parts.len());
        for &(part, sort) in parts {
            let (first, last) =
                (part.0 == range.0 && binding.left != CLOSED, part.1 == range.1 && binding.right != CLOSED);
            let breaks = |inner: &Reading| {
                (first && binding.breaks_left(inner.right)) || (last && binding.breaks_right(inner.left))
            };
            let child = best(
                self.read(part, sort).iter().map(|inner| inner.costing(if breaks(inner) { PRECEDENCE } else { 0 })),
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

    pub(super) fn read_goal(&mut self, goal: &Goal) -> Option<Reading> {
        match goal {
            Goal::Term(sort) => self.read_best(self.whole(), *sort),
            Goal::AnyTerm => self.read_any(self.whole()),
            Goal::Equation => self.equation(true).or_else(|| self.equation(false)),
            Goal::Claim => self.equation(false).or_else(|| self.read_best(self.whole(), self.spec.boolean)),
            Goal::Row { choices, ranked, .. } => {
                let rows = choices.iter().enumerate().filter_map(|(choice, sorts)| {
                    Some(self.row(choice, sorts)?.costing(if *ranked { choice as u32 * PRECEDENCE } else { 0 }))
                });
                best(rows.collect::<Vec<_>>())
            }
        }
    }

    /// Splits at the `=` that leaves both sides well sorted, if `defining` with the module's function on the left.
    fn equation(&mut self, defining: bool) -> Option<Reading> {
        let (whole, boolean) = (self.unwrapped(self.whole()), self.spec.boolean);
        let mut found = Vec::new();
        for at in
            self.top_level(whole).filter(|&at| at > whole.0 && self.tokens[at].is("=")).take(LONG).collect::<Vec<_>>()
        {
            let (left, right) = (self.unwrapped((whole.0, at)), (at + 1, whole.1));
            for sort in self.common_sorts(left, right).unwrap_or_default() {
                let all = self.read(left, sort);
                if defining {
                    let is_own = |node: &Node| matches!(node.form, Form::Term(Head::Equal(sort)) if self.spec.declared_equality(self.module, sort).is_some());
                    let mut own: Vec<Reading> =
                        all.iter().copied().filter(|reading| is_own(&self.nodes[reading.node])).collect();
                    if !all.is_empty() {
                        self.applications(left, sort, true, &mut own);
                    }
                    self.readings.insert((left, sort), own.into());
                }
                found.extend(self.combine(
                    Form::Term(Head::Equal(sort)),
                    boolean,
                    whole,
                    &[(left, sort), (right, sort)],
                    Binding::CLOSED,
                ));
                self.readings.insert((left, sort), all);
            }
        }
        best(found)
    }

    fn row(&mut self, choice: usize, sorts: &[SortId]) -> Option<Reading> {
        let whole = self.whole();
        let listed =
            self.inside(whole, "(").map(|inner| self.split(inner, ",")).filter(|items| items.len() == sorts.len());
        let mut ways: Vec<Vec<(Range, SortId)>> = Vec::new();
        match listed {
            Some(items) => ways.push(items.into_iter().zip(sorts.iter().copied()).collect()),
            None => {
                let operands = vec![Part::Operand; sorts.len()];
                self.fit(&operands, sorts, self.unwrapped(whole), None, &mut Vec::new(), &mut |parts| {
                    ways.push(parts.to_vec())
                });
            }
        }
        let rows: Vec<_> = ways
            .iter()
            .filter_map(|parts| self.combine(Form::Row(choice), self.spec.boolean, whole, parts, Binding::CLOSED))
            .collect();
        best(rows)
    }
}
