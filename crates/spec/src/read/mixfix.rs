//! The mixfix parser, which finds every way to read each range of a phrase's tokens at each sort.
//!
//! A *reading* is a parse tree for a range. The parser works from the top down: it lays the
//! notation of each function that might be outermost over the range, and reads the operands at the
//! sorts that the function takes. So only well-sorted readings exist. Results are memoised by range
//! and sort.
//!
//! Each reading has a [`cost`], mostly for breaking the usual precedence. The cheapest wins, and a
//! tie is an ambiguity. A long range is split only at its loosest operator, which keeps long sums
//! and lists from taking cubic time, and may miss a reading that breaks precedence.

use std::cmp::Ordering;
use std::rc::Rc;

use pertinent_syntax::ast::{Modifier, NotationPart};
use pertinent_syntax::{Span, Token, TokenKind};
use rustc_hash::{FxHashMap, FxHashSet};

use super::Defaults;
use super::precedence::{BindingPower, Fixities, Level};
use super::ranges::TokenRange;
use crate::{Function, FunctionId, Head, ModuleId, SortId, Spec, Value, Variable, deep};

/// What a reading pays for each thing that makes it less likely to be meant. The amounts are so far
/// apart that, in a term of ordinary size, any number of one kind costs less than one of the next.
pub(super) mod cost {
    /// For one step down an order of preference, as when a numeral is an `integer` and not a
    /// `natural`.
    pub const DEFAULT: u32 = 1;
    /// For a value of a subsort where its supersort is wanted.
    pub const COERCION: u32 = 1 << 10;
    /// For an operand that the usual precedence would have put in brackets.
    pub const PRECEDENCE: u32 = 1 << 16;
    /// For a reading of last resort, such as a variable that is named like an operation.
    pub const LAST_RESORT: u32 = 1 << 20;
}

/// The most steps for one phrase. A sum of two thousand terms fits, and a hopelessly ambiguous
/// phrase is soon given up.
pub(super) const FUEL: u32 = 2_000_000;
/// How many tokens one step may scan. A longer range costs more steps, so that fuel follows time.
const TOKENS_PER_STEP: usize = 16;

/// A position in [`MixfixParser::nodes`].
pub(super) type NodeId = usize;

/// Some tokens, with the sort at which they are read.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct Operand {
    pub range: TokenRange,
    pub sort: SortId,
}

impl Operand {
    pub(super) fn new(range: TokenRange, sort: SortId) -> Operand {
        Operand { range, sort }
    }

    /// Pairs each range with the sort at the same position.
    pub(super) fn zip(ranges: &[TokenRange], sorts: &[SortId]) -> Vec<Operand> {
        ranges.iter().zip(sorts).map(|(&range, &sort)| Operand { range, sort }).collect()
    }
}

/// What a node of a parse tree stands for.
#[derive(Clone, Debug)]
pub(super) enum NodeKind {
    /// A term with this head, whose arguments are the children.
    Term(Head),
    /// A variable, known or new.
    Variable,
    Numeral,
    /// A string or a character.
    Text,
    /// `[a, b]`, `{a, b}` or `{k: v}`.
    Collection,
    /// The terms of a row, with the position of their sorts among the row's choices.
    Row(usize),
}

#[derive(Clone, Debug)]
pub(super) struct ParseNode {
    pub kind: NodeKind,
    pub children: Vec<NodeId>,
    pub sort: SortId,
    pub range: TokenRange,
}

/// A parse tree, with what is needed to compare it with others and to make it an operand.
#[derive(Clone, Copy, Debug)]
pub(super) struct Reading {
    pub node: NodeId,
    cost: u32,
    /// The loosest level at which an operator of the tree binds at its left end.
    left: Level,
    /// The same for its right end.
    right: Level,
    /// One of the ties in the tree, if it has any.
    pub tie: Option<Tie>,
}

/// Two readings of the same tokens that cost the same.
#[derive(Clone, Copy, Debug)]
pub(super) struct Tie {
    /// The node that is kept in the tree.
    pub kept: NodeId,
    pub rival: NodeId,
}

impl Reading {
    /// The same reading at a higher cost.
    pub(super) fn costing(self, extra: u32) -> Reading {
        Reading { cost: self.cost.saturating_add(extra), ..self }
    }
}

/// The cheapest of some readings. Of several, it is the first, with a record of the tie.
pub(super) fn best(readings: impl IntoIterator<Item = Reading>) -> Option<Reading> {
    readings.into_iter().reduce(|best, next| match next.cost.cmp(&best.cost) {
        Ordering::Less => next,
        Ordering::Equal => Reading { tie: Some(Tie { kept: best.node, rival: next.node }), ..best },
        Ordering::Greater => best,
    })
}

/// The cost of a term of sort `found` where `wanted` is needed.
fn coercion_cost(found: SortId, wanted: SortId) -> u32 {
    if found == wanted { 0 } else { cost::COERCION }
}

/// A function that might be outermost in a range.
#[derive(Clone, Copy)]
pub(super) struct Candidate {
    pub function: FunctionId,
    /// The position of its first keyword, unless its notation has only operands.
    keyword: Option<usize>,
}

/// The state of one attempt to read a phrase. The other files of this folder add methods to it.
pub(super) struct MixfixParser<'a> {
    pub spec: &'a Spec,
    /// The module whose names the phrase can use.
    pub module: ModuleId,
    /// The phrase, with one token for each name, however many the lexer made of it.
    pub tokens: Vec<Token>,
    pub span: Span,
    /// The variables whose sorts are known already.
    pub variables: &'a [Variable],
    /// The nodes of all the readings that were found.
    pub nodes: Vec<ParseNode>,
    /// The steps that are left. At 0, every result may be incomplete.
    pub fuel: u32,
    /// Whether a literal pays for being of a sort other than its default.
    pub applies_defaults: bool,
    /// The precedence that annotations give. Only a CASL specification has this.
    pub fixities: Option<&'a Fixities>,
    /// For each token, the position after it, or after the bracket that it opens.
    pub group_ends: Vec<usize>,
    /// For each token, the functions whose first keyword it is.
    pub functions_at: Vec<Vec<FunctionId>>,
    /// The functions whose notation has only operands, as `_ _`.
    keywordless: Vec<FunctionId>,
    /// The memo of [`MixfixParser::read`].
    pub readings: FxHashMap<Operand, Rc<[Reading]>>,
    /// The memo of [`MixfixParser::possible_sorts`].
    pub sorts_of_ranges: FxHashMap<TokenRange, Option<Rc<[SortId]>>>,
}

impl<'a> MixfixParser<'a> {
    /// A parser for some tokens. `lone_words` are the words of the clause that stand somewhere
    /// without a hyphen.
    pub(super) fn new(
        spec: &'a Spec,
        module: ModuleId,
        tokens: &[Token],
        span: Span,
        variables: &'a [Variable],
        lone_words: &FxHashSet<String>,
        defaults: Defaults,
    ) -> Self {
        let mut parser = MixfixParser {
            spec,
            module,
            tokens: Vec::new(),
            span,
            variables,
            nodes: Vec::new(),
            fuel: FUEL,
            applies_defaults: defaults == Defaults::Applied,
            fixities: spec.scope(module).signature.as_ref().map(|signature| &signature.fixities),
            group_ends: Vec::new(),
            functions_at: Vec::new(),
            keywordless: spec.functions_with(module, "").collect(),
            readings: FxHashMap::default(),
            sorts_of_ranges: FxHashMap::default(),
        };
        parser.tokens = parser.join_names(tokens, lone_words);
        parser.group_ends = group_ends(&parser.tokens);
        parser.functions_at =
            parser.tokens.iter().map(|token| parser.functions_opened_by(token)).collect();

        // With no unknown word, other phrases can tell this one nothing, so it need not wait.
        if !(0..parser.tokens.len()).any(|position| parser.is_unknown_word(position)) {
            parser.applies_defaults = true;
        }
        parser
    }

    pub(super) fn is_casl(&self) -> bool {
        self.fixities.is_some()
    }

    /// The cost of using a sort that has subsorts. In CASL, overloads on related sorts agree, so
    /// either reading would do, and this picks the smaller sort.
    pub(super) fn width_cost(&self, sort: SortId) -> u32 {
        if self.is_casl() { self.spec.sorts[sort].subsorts.len() as u32 * cost::DEFAULT } else { 0 }
    }

    /// Pays for one step that scans so many tokens, and says whether any fuel is left.
    pub(super) fn spend(&mut self, scanned: usize) -> bool {
        self.fuel = self.fuel.saturating_sub(1 + (scanned / TOKENS_PER_STEP) as u32);
        self.fuel > 0
    }

    /// The functions that might be outermost in a range that is not empty.
    pub(super) fn candidates(&self, range: TokenRange) -> Vec<Candidate> {
        let mut candidates = Vec::new();
        // An infix function may stand first too, in the form `+ (a, b)`.
        for &function in &self.functions_at[range.start] {
            candidates.push(Candidate { function, keyword: Some(range.start) });
        }
        for position in self.split_points(range) {
            for &function in &self.functions_at[position] {
                if self.spec.functions[function].starts_with_operand() {
                    candidates.push(Candidate { function, keyword: Some(position) });
                }
            }
        }
        for &function in &self.keywordless {
            candidates.push(Candidate { function, keyword: None });
        }
        candidates
    }

    /// The cheapest readings of a range at a sort, one for each way that its ends can bind. Which
    /// of them is best depends on the operator that takes the range as its operand.
    pub(super) fn read(&mut self, range: TokenRange, sort: SortId) -> Rc<[Reading]> {
        if let Some(known) = self.readings.get(&Operand { range, sort }) {
            return Rc::clone(known);
        }

        let mut found = Vec::new();
        if !range.is_empty() && self.spend(range.len()) {
            deep(|| self.find_readings(range, sort, &mut found));
        }

        let ends = |reading: &Reading| (reading.left, reading.right);
        found.sort_by_key(ends);
        let cheapest: Rc<[Reading]> = found
            .chunk_by(|a, b| ends(a) == ends(b))
            .filter_map(|alike| best(alike.iter().copied()))
            .collect();
        self.readings.insert(Operand { range, sort }, Rc::clone(&cheapest));
        cheapest
    }

    /// The cheapest reading of a range at a sort.
    pub(super) fn read_best(&mut self, range: TokenRange, sort: SortId) -> Option<Reading> {
        best(self.read(range, sort).iter().copied())
    }

    /// The cheapest reading of a range at any sort. A range that could have every sort, as a new
    /// variable can, has none.
    pub(super) fn read_any(&mut self, range: TokenRange) -> Option<Reading> {
        let sorts = self.possible_sorts(range)?;
        best(sorts.iter().filter_map(|&sort| self.read_best(range, sort)))
    }

    /// Adds to `found` each reading of a range whose sort is `wanted`, or a subsort of that.
    fn find_readings(&mut self, range: TokenRange, wanted: SortId, found: &mut Vec<Reading>) {
        let spec = self.spec;
        let inner = self.unwrapped(range);
        if inner != range {
            if let Some(reading) = self.read_best(inner, wanted) {
                found.push(Reading { left: Level::CLOSED, right: Level::CLOSED, ..reading });
            }
            return;
        }

        if self.is_one_group(range) {
            for sort in spec.subsorts(wanted) {
                if let Some(literal) = self.literal(range, sort) {
                    found.push(literal.costing(coercion_cost(sort, wanted)));
                }
            }
            if let Some(name) = self.variable_or_object(range, wanted) {
                // A variable hides a constant of the same name.
                found.push(name);
                return;
            }
        }

        if let Some(parts) = self.conditional(range) {
            let operands = Operand::zip(&parts, &[spec.boolean, wanted, wanted]);
            found.extend(self.combine(
                NodeKind::Term(Head::If),
                wanted,
                range,
                &operands,
                BindingPower::IF,
            ));
        }
        if spec.is_subsort(spec.boolean, wanted) {
            self.find_definedness(range, found);
            self.find_comparisons(range, found);
        }
        for candidate in self.candidates(range) {
            self.find_applications(candidate, range, wanted, found);
        }
    }

    /// Reads one word as a known variable, else as a static object, else as a new variable of the
    /// wanted sort.
    fn variable_or_object(&mut self, range: TokenRange, wanted: SortId) -> Option<Reading> {
        let spec = self.spec;
        let token = &self.tokens[range.start];
        if token.kind != TokenKind::Word {
            return None;
        }

        let mut extra_cost = 0;
        let (kind, sort) = if let Some(sort) = self.variable_sort(&token.text) {
            (NodeKind::Variable, sort)
        } else if let Some(object) = spec.static_object(self.module, &token.text) {
            let head = Head::Constant(Value::Object(object));
            (NodeKind::Term(head), spec.classes[spec.objects[object].class].sort)
        } else if self.may_be_new_variable(range.start) {
            if !self.functions_at[range.start].is_empty() {
                extra_cost = cost::LAST_RESORT;
            }
            (NodeKind::Variable, wanted)
        } else {
            return None;
        };

        if !spec.is_subsort(sort, wanted) {
            return None;
        }
        let reading = self.combine(kind, sort, range, &[], BindingPower::CLOSED)?;
        Some(reading.costing(extra_cost + coercion_cost(sort, wanted)))
    }

    /// Adds the readings of a range as `Def term`.
    fn find_definedness(&mut self, range: TokenRange, found: &mut Vec<Reading>) {
        if !self.tokens[range.start].is("Def") {
            return;
        }
        let Some(sorts) = self.possible_sorts(range.without_first()) else { return };
        for &sort in sorts.iter() {
            let operands = [Operand::new(range.without_first(), sort)];
            let kind = NodeKind::Term(Head::Defined);
            found.extend(self.combine(
                kind,
                self.spec.boolean,
                range,
                &operands,
                BindingPower::DEFINED,
            ));
        }
    }

    /// Adds the readings of a range as `left = right` or `left != right`, which every sort has.
    fn find_comparisons(&mut self, range: TokenRange, found: &mut Vec<Reading>) {
        for position in self.split_points(range) {
            let token = &self.tokens[position];
            // In CASL, `!=` is an ordinary name wherever it is declared.
            let is_declared_in_casl = self.is_casl() && !self.functions_at[position].is_empty();
            let head_for = if token.is("=") {
                Head::Equal
            } else if token.is("!=") && !is_declared_in_casl {
                Head::Differ
            } else {
                continue;
            };

            let (left, right) = (range.before(position), range.after(position));
            for sort in self.common_sorts(left, right).unwrap_or_default() {
                let operands = [Operand::new(left, sort), Operand::new(right, sort)];
                let kind = NodeKind::Term(head_for(sort));
                found.extend(self.combine(
                    kind,
                    self.spec.boolean,
                    range,
                    &operands,
                    BindingPower::COMPARISON,
                ));
            }
        }
    }

    /// Adds the readings of a range with one declared function outermost, if its result suits.
    pub(super) fn find_applications(
        &mut self,
        candidate: Candidate,
        range: TokenRange,
        wanted: SortId,
        found: &mut Vec<Reading>,
    ) {
        let spec = self.spec;
        let function = &spec.functions[candidate.function];
        if !spec.is_subsort(function.result, wanted) || self.fuel == 0 {
            return;
        }

        let stands_first = candidate.keyword == Some(range.start);
        let (layouts, power) = if stands_first
            && let Some(arguments) = self.call_arguments(range)
            && arguments.len() == function.arguments.len()
        {
            // Whatever its notation, a function can be written `name (a, b)`.
            (vec![Operand::zip(&arguments, &function.arguments)], BindingPower::CLOSED)
        } else if stands_first && function.starts_with_operand() {
            return;
        } else {
            let is_predicate =
                function.result == spec.boolean && !function.arguments.contains(&spec.boolean);
            (
                self.layouts(&function.notation, &function.arguments, range, candidate.keyword),
                BindingPower::of(&function.notation, is_predicate, self.fixities),
            )
        };

        for operands in layouts {
            let kind = NodeKind::Term(Head::Apply(candidate.function));
            if let Some(reading) = self.combine(kind, function.result, range, &operands, power) {
                let cost = self.application_cost(function, range, &operands);
                found.push(reading.costing(cost + coercion_cost(function.result, wanted)));
            }
        }
    }

    /// What an application costs apart from its operands, its precedence and its result.
    fn application_cost(
        &self,
        function: &Function,
        range: TokenRange,
        operands: &[Operand],
    ) -> u32 {
        let mut total = function.arguments.iter().map(|&sort| self.width_cost(sort)).sum();

        // An heir's copy is meant before the original in an abstract module.
        if function.module != self.module
            && self.spec.modules[function.module].modifier == Modifier::Abstract
        {
            total += cost::DEFAULT;
        }

        // In CASL, `f(x)!` is `(f(x))!`, so `f` should take no more than its brackets.
        if self.is_casl()
            && matches!(function.notation[..], [NotationPart::Keyword(_), NotationPart::Operand])
            && self.tokens[range.start].kind == TokenKind::Word
            && operands[0].range == range.without_first()
            && self.tokens[range.start + 1].is("(")
        {
            total += cost::LAST_RESORT;
        }
        total
    }

    /// Every way to lay a notation over a range, such that each operand can be read at its sort.
    /// `keyword` is the position of the notation's first keyword, if that is fixed.
    pub(super) fn layouts(
        &mut self,
        notation: &[NotationPart],
        sorts: &[SortId],
        range: TokenRange,
        keyword: Option<usize>,
    ) -> Vec<Vec<Operand>> {
        let mut layouts = Vec::new();
        self.extend_layout(notation, sorts, range, keyword, &mut Vec::new(), &mut layouts);
        layouts
    }

    /// Lays the rest of a notation over the rest of a range, after the operands in `placed`. Each
    /// complete layout joins `layouts`.
    fn extend_layout(
        &mut self,
        notation: &[NotationPart],
        sorts: &[SortId],
        range: TokenRange,
        keyword: Option<usize>,
        placed: &mut Vec<Operand>,
        layouts: &mut Vec<Vec<Operand>>,
    ) {
        let Some((part, later_parts)) = notation.split_first() else {
            if range.start == range.end {
                layouts.push(placed.clone());
            }
            return;
        };
        if range.is_empty() || !self.spend(0) {
            return;
        }

        if let NotationPart::Keyword(text) = part {
            if self.tokens[range.start].is(text) && keyword.is_none_or(|fixed| fixed == range.start)
            {
                self.extend_layout(
                    later_parts,
                    sorts,
                    range.without_first(),
                    None,
                    placed,
                    layouts,
                );
            }
            return;
        }

        for end in self.operand_ends(range, later_parts.first(), keyword) {
            let operand = Operand::new(range.before(end), sorts[0]);
            if operand.range.is_empty()
                || self.fuel == 0
                || self.read(operand.range, operand.sort).is_empty()
            {
                continue;
            }
            let rest = TokenRange::new(end, range.end);
            placed.push(operand);
            deep(|| self.extend_layout(later_parts, &sorts[1..], rest, keyword, placed, layouts));
            placed.pop();
        }
    }

    /// The positions at which an operand that starts a range may end, when `next` follows it in the
    /// notation.
    fn operand_ends(
        &mut self,
        range: TokenRange,
        next: Option<&NotationPart>,
        keyword: Option<usize>,
    ) -> Vec<usize> {
        let Some(next) = next else { return vec![range.end] };
        if let (NotationPart::Keyword(_), Some(fixed)) = (next, keyword) {
            return vec![fixed];
        }

        self.spend(range.len());
        let can_follow = |position: usize| match next {
            NotationPart::Keyword(text) => self.tokens[position].is(text),
            NotationPart::Operand => true,
        };
        // A notation may have brackets as keywords, and an operand inside them ends at the closer.
        self.top_level(range)
            .take_while(|&position| !self.tokens[position].closes())
            .map(|position| self.group_ends[position])
            .filter(|&end| end < range.end && can_follow(end))
            .collect()
    }

    /// Makes a node over the cheapest reading of each operand, unless one of them has no reading.
    pub(super) fn combine(
        &mut self,
        kind: NodeKind,
        sort: SortId,
        range: TokenRange,
        operands: &[Operand],
        power: BindingPower,
    ) -> Option<Reading> {
        let mut whole =
            Reading { node: 0, cost: 0, left: power.left, right: power.right, tie: None };
        let mut children = Vec::with_capacity(operands.len());

        for operand in operands {
            // Precedence matters only for an operand at an end, since keywords enclose any other.
            let is_at_left_end = operand.range.start == range.start && power.left != Level::CLOSED;
            let is_at_right_end = operand.range.end == range.end && power.right != Level::CLOSED;
            let in_this_position = |inner: &Reading| {
                let needs_brackets = (is_at_left_end && power.breaks_left(inner.right))
                    || (is_at_right_end && power.breaks_right(inner.left));
                if needs_brackets { inner.costing(cost::PRECEDENCE) } else { *inner }
            };
            let child = best(self.read(operand.range, operand.sort).iter().map(in_this_position))?;

            whole = whole.costing(child.cost);
            whole.tie = whole.tie.or(child.tie);
            if is_at_left_end {
                whole.left = whole.left.min(child.left);
            }
            if is_at_right_end {
                whole.right = whole.right.min(child.right);
            }
            children.push(child.node);
        }

        whole.node = self.nodes.len();
        self.nodes.push(ParseNode { kind, children, sort, range });
        Some(whole)
    }
}

/// For each token, the position after it or, if it opens a bracket, after the closing bracket.
fn group_ends(tokens: &[Token]) -> Vec<usize> {
    let mut ends: Vec<usize> = (1..=tokens.len()).collect();
    let mut openers = Vec::new();
    for (position, token) in tokens.iter().enumerate() {
        if token.opens() {
            openers.push(position);
        } else if token.closes()
            && let Some(opener) = openers.pop()
        {
            ends[opener] = position + 1;
        }
    }
    ends
}
