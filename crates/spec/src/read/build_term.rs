//! Turns the winning reading of a phrase into terms, with literals spelt out and constants folded.

use dashu_int::IBig;
use pertinent_syntax::{Code, Diagnostic, Kind, Span};

use super::mixfix::{FUEL, Form, Node, Reader};
use super::{Attempt, Goal};
use crate::decimal::{self, PLACES};
use crate::{FunctionId, Head, Primitive, Role, Shape, SortId, Term, Value, Variable, deep};

/// Applications inside one another in a term. A literal made of constants counts as one.
const DEPTH: usize = 2_000;
/// Digits in a numeral.
const DIGITS: usize = 10_000;

impl Reader<'_> {
    pub(super) fn attempt(&mut self, goal: &Goal) -> Attempt {
        let reading = self.read_goal(goal);
        if self.fuel == 0 {
            let message = format!(
                "this term is too long or too ambiguous to read within the limit of {FUEL} steps"
            );
            let error = Diagnostic::new(Code::Limit, self.span, message);
            return Attempt::Failed(error.help("add brackets, or name a part with an operation"));
        }
        let Some(reading) = reading else {
            let learnt = self.learn_from_parts(goal);
            return if learnt.is_empty() { self.explain(goal) } else { Attempt::Learnt(learnt) };
        };
        let disputed = reading.rivals.map(|(node, _)| self.nodes[node].range);
        let learnt =
            self.new_variables(reading.node, reading.rivals.map(|(_, rival)| rival), disputed);
        if !learnt.is_empty() {
            return Attempt::Learnt(learnt);
        }
        if let Some(rivals) = reading.rivals {
            return self.ambiguity(rivals);
        }
        let node = &self.nodes[reading.node];
        let terms = match node.form {
            Form::Row(choice) => node
                .children
                .iter()
                .map(|&child| self.term(child, 0))
                .collect::<Result<_, _>>()
                .map(|terms| (choice, terms)),
            _ => self.term(reading.node, 0).map(|term| (0, vec![term])),
        };
        terms.map_or_else(Attempt::Failed, |(choice, terms)| Attempt::Read(choice, terms))
    }

    /// The variables of the first part that can be read alone: the left of an equation, or a call. They may be
    /// what an `=` between two variables elsewhere in the phrase waits for.
    fn learn_from_parts(&mut self, goal: &Goal) -> Vec<Variable> {
        let whole = self.unwrapped(self.whole());
        let equals = self
            .top_level(whole)
            .find(|&at| self.tokens[at].is("=") && matches!(goal, Goal::Equation | Goal::Claim));
        let is_call = |&at: &usize| {
            self.tokens[at].is("(")
                && !self.opens[at - 1].is_empty()
                && self.tokens[at - 1].kind == Kind::Word
        };
        let calls = (1..self.tokens.len()).filter(is_call).map(|at| (at - 1, self.group_at(at).1));
        let parts: Vec<_> = equals.map(|at| (whole.0, at)).into_iter().chain(calls).collect();
        let learn = |part| {
            let reading = self.read_any(part).filter(|reading| reading.rivals.is_none())?;
            Some(self.new_variables(reading.node, None, None)).filter(|learnt| !learnt.is_empty())
        };
        parts.into_iter().find_map(learn).unwrap_or_default()
    }

    /// The names in a reading, in written order.
    pub(super) fn names(&self, node: usize) -> Vec<&Node> {
        let (mut names, mut pending) = (Vec::new(), vec![node]);
        while let Some(node) = pending.pop().map(|node| &self.nodes[node]) {
            names.extend(matches!(node.form, Form::Name).then_some(node));
            pending.extend(node.children.iter().rev());
        }
        names
    }

    /// The variables that a reading brings in. Among `disputed` tokens, a sort counts only if it is declared,
    /// or if defaults apply and the rival agrees.
    fn new_variables(
        &self,
        node: usize,
        rival: Option<usize>,
        disputed: Option<(usize, usize)>,
    ) -> Vec<Variable> {
        let rival = rival.map(|rival| self.names(rival)).unwrap_or_default();
        let mut learnt: Vec<Variable> = Vec::new();
        for node in self.names(node) {
            let token = &self.tokens[node.range.0];
            let declared = self.spec.scope(self.module).variables.contains_key(&token.text);
            // A reading records only one of its disputes, so nothing is certain while there is any.
            let agreed = |(start, end)| {
                !(start..end).contains(&node.range.0)
                    || rival
                        .iter()
                        .any(|other| (other.range, other.sort) == (node.range, node.sort))
            };
            let certain = declared || disputed.is_none_or(|range| self.defaults && agreed(range));
            if certain
                && !self.variables.iter().chain(&learnt).any(|variable| variable.name == token.text)
            {
                learnt.push(Variable {
                    name: token.text.clone(),
                    sort: node.sort,
                    declared,
                    span: token.span,
                });
            }
        }
        learnt
    }

    fn term(&self, node: usize, depth: usize) -> Result<Term, Diagnostic> {
        let Node { form, children, sort, range } = &self.nodes[node];
        let (sort, span) = (*sort, self.span_of(*range));
        let too_deep = || {
            Diagnostic::new(
                Code::Limit,
                span,
                format!("this term nests deeper than the limit of {DEPTH}"),
            )
            .help("name a part with an operation")
        };
        if depth > DEPTH {
            return Err(too_deep());
        }
        let arguments: Vec<Term> = deep(|| {
            children.iter().map(|&child| self.term(child, depth + 1)).collect::<Result<_, _>>()
        })?;
        let text = &self.tokens[range.0].text;
        let constant = |value| Term::leaf(Head::Constant(value), sort, span);
        Ok(match (form, self.spec.sorts[sort].shape) {
            (Form::Term(Head::Apply(function)), _) => self.apply(*function, arguments, span),
            (Form::Term(head), _) => Term { head: head.clone(), arguments, sort, span },
            (Form::Numeral, _) if text.len() > DIGITS => {
                return Err(Diagnostic::new(
                    Code::Limit,
                    span,
                    format!("this numeral is longer than the limit of {DIGITS} digits"),
                )
                .help("use a smaller one"));
            }
            (Form::Numeral, _)
                if text
                    .split_once('.')
                    .is_some_and(|(_, places)| places.len() > PLACES as usize) =>
            {
                let message = format!("this numeral has more places than the limit of {PLACES}");
                return Err(Diagnostic::new(Code::Limit, span, message).help("round it"));
            }
            (Form::Numeral, _) if self.spec.sorts[sort].role == Some(Role::Decimal) => {
                constant(Value::number(decimal::parse(text, PLACES).unwrap_or_default()))
            }
            (Form::Numeral, _) => constant(Value::number(text.parse::<IBig>().unwrap_or_default())),
            (Form::Text, shape) => {
                let mut characters =
                    text.chars().map(|character| Value::Small(i64::from(u32::from(character))));
                constant(match shape {
                    Shape::Chain(chain) => chain.fold(
                        characters.map(|character| vec![character]).collect(),
                        Value::construct,
                    ),
                    _ => characters.next().unwrap_or(Value::Small(0)),
                })
            }
            (Form::Literal, Shape::Chain(chain)) => {
                let items: Vec<Vec<Term>> = arguments
                    .chunks(self.spec.item_sorts(chain).len())
                    .map(<[Term]>::to_vec)
                    .collect();
                let adder = self.adder(sort).filter(|_| !self.distinct_constants(sort, &items));
                let folds = adder.is_none()
                    && self.folds(chain.link)
                    && arguments.iter().all(|item| matches!(item.head, Head::Constant(_)));
                if !folds && depth + items.len() > DEPTH {
                    return Err(too_deep());
                }
                match adder {
                    Some(add) => items.into_iter().fold(
                        self.apply(chain.empty, Vec::new(), span),
                        |rest, item| {
                            self.apply(add, std::iter::once(rest).chain(item).collect(), span)
                        },
                    ),
                    None => chain
                        .fold(items, |generator, arguments| self.apply(generator, arguments, span)),
                }
            }
            _ => Term::leaf(
                Head::Variable(
                    self.variables
                        .iter()
                        .position(|variable| variable.name == *text)
                        .unwrap_or_default(),
                ),
                sort,
                span,
            ),
        })
    }

    /// The operation that adds an item to a set, bag or map.
    fn adder(&self, sort: SortId) -> Option<FunctionId> {
        let sort = &self.spec.sorts[sort];
        // The library declares it first, which holds even where it is renamed.
        let mut operations = self.spec.modules[sort.module]
            .functions
            .iter()
            .copied()
            .skip_while(|function| *function != sort.generators[0]);
        operations.nth(1).filter(|_| matches!(sort.role, Some(Role::Set | Role::Bag | Role::Map)))
    }

    /// Are these items plainly different from each other, so that they need not be added one by one?
    fn distinct_constants(&self, sort: SortId, items: &[Vec<Term>]) -> bool {
        let mut seen = rustc_hash::FxHashSet::default();
        let is_plain = |term: &Term| {
            self.spec.sorts[term.sort].is_numeric()
                || self.spec.sorts[term.sort].role == Some(Role::Text)
        };
        let is_bag = self.spec.sorts[sort].role == Some(Role::Bag);
        items.iter().all(
            |item| matches!(&item[0].head, Head::Constant(key) if is_bag || is_plain(&item[0]) && seen.insert(key)),
        )
    }

    /// Is an application of this generator to constants sure to be a constant?
    fn folds(&self, function: FunctionId) -> bool {
        let function = &self.spec.functions[function];
        function.generator
            && function.equations.is_empty()
            && self.spec.scope(function.module).finished
    }

    fn apply(&self, id: FunctionId, arguments: Vec<Term>, span: Span) -> Term {
        let function = &self.spec.functions[id];
        let values: Option<Vec<Value>> = arguments
            .iter()
            .map(|argument| match &argument.head {
                Head::Constant(value) => Some(value.clone()),
                _ => None,
            })
            .collect();
        let folded = values.and_then(|values| match function.primitive {
            Some(Primitive::Numeral(number)) => Some(Value::Small(number)),
            Some(Primitive::Successor) => Some(Value::number(values[0].as_number()? + 1)),
            Some(Primitive::Negate) => Some(Value::number(-values[0].as_number()?)),
            _ => self.folds(id).then(|| Value::construct(id, values)),
        });
        match folded {
            Some(value) => Term::leaf(Head::Constant(value), function.result, span),
            None => Term { head: Head::Apply(id), arguments, sort: function.result, span },
        }
    }
}
