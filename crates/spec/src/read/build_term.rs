//! Turns the winning parse tree of a phrase into terms.
//!
//! Literals become values, and so does a generator that is applied to values: this is *folding*. It
//! keeps a long literal from becoming a deep term, and from being evaluated again at each use.

use dashu_int::IBig;
use pertinent_syntax::{Code, Diagnostic, Span};
use rustc_hash::FxHashSet;

use super::ReadTerms;
use super::mixfix::{MixfixParser, NodeId, NodeKind, ParseNode};
use crate::decimal::{self, PLACES};
use crate::{Chain, FunctionId, Head, Primitive, Sort, SortRole, SortShape, Term, Value, deep};

/// The most applications inside one another in a term, where a folded literal counts as one. It
/// lets later phases recurse over a term.
const MAX_DEPTH: usize = 2_000;
/// The most digits in a numeral. Converting and printing a number take more than linear time.
const MAX_DIGITS: usize = 10_000;

impl MixfixParser<'_> {
    /// The terms for the root of a phrase, whose variables are all known.
    pub(super) fn build_terms(&self, root: NodeId) -> Result<ReadTerms, Diagnostic> {
        match self.nodes[root].kind {
            NodeKind::Row(choice) => {
                Ok(ReadTerms { choice, terms: self.terms(&self.nodes[root].children, 0)? })
            }
            _ => Ok(ReadTerms { choice: 0, terms: vec![self.term(root, 0)?] }),
        }
    }

    fn terms(&self, nodes: &[NodeId], depth: usize) -> Result<Vec<Term>, Diagnostic> {
        nodes.iter().map(|&node| self.term(node, depth)).collect()
    }

    /// The term for a node that lies inside `depth` others.
    fn term(&self, node: NodeId, depth: usize) -> Result<Term, Diagnostic> {
        let ParseNode { ref kind, ref children, sort, range } = self.nodes[node];
        let span = self.span_of(range);
        if depth > MAX_DEPTH {
            return Err(too_deep(span));
        }
        let arguments = deep(|| self.terms(children, depth + 1))?;

        let text = &self.tokens[range.start].text;
        let head = match kind {
            NodeKind::Term(Head::Apply(function)) => {
                return Ok(self.apply(*function, arguments, span));
            }
            NodeKind::Term(head) => head.clone(),
            NodeKind::Numeral => Head::Constant(numeral(text, &self.spec.sorts[sort], span)?),
            NodeKind::Text => Head::Constant(string(text, &self.spec.sorts[sort])),
            NodeKind::Collection => {
                return self.collection(&self.spec.sorts[sort], &arguments, depth, span);
            }
            NodeKind::Variable => {
                let position = self.variables.iter().position(|variable| variable.name == *text);
                Head::Variable(position.unwrap_or_default())
            }
            NodeKind::Row(_) => unreachable!("a row is only ever the root of a phrase"),
        };
        Ok(Term { head, arguments, sort, span })
    }

    /// The term for `[a, b]`, `{a, b}` or `{k: v}`, from the parts of all its items in written
    /// order.
    fn collection(
        &self,
        sort: &Sort,
        parts: &[Term],
        depth: usize,
        span: Span,
    ) -> Result<Term, Diagnostic> {
        let SortShape::Chain(chain) = sort.shape else {
            unreachable!("a collection is read only at the sort of a chain")
        };
        let items: Vec<Vec<Term>> =
            parts.chunks(self.spec.item_sorts(chain).len()).map(<[Term]>::to_vec).collect();

        // The generator of a set or a map would keep a duplicate, which its operation drops.
        let may_have_duplicates = sort.is_unordered() && !self.are_distinct_constants(sort, &items);
        let adder = if may_have_duplicates { self.adder(sort) } else { None };

        let is_folded =
            adder.is_none() && self.can_fold(chain.link) && parts.iter().all(Term::is_constant);
        if !is_folded && depth + items.len() > MAX_DEPTH {
            return Err(too_deep(span));
        }
        Ok(match adder {
            Some(adder) => self.add_one_by_one(chain, adder, items, span),
            None => {
                chain.fold(items, |generator, arguments| self.apply(generator, arguments, span))
            }
        })
    }

    /// The term `add (add (empty, a), b)`.
    fn add_one_by_one(
        &self,
        chain: Chain,
        adder: FunctionId,
        items: Vec<Vec<Term>>,
        span: Span,
    ) -> Term {
        let mut collection = self.apply(chain.empty, Vec::new(), span);
        for mut arguments in items {
            arguments.insert(0, collection);
            collection = self.apply(adder, arguments, span);
        }
        collection
    }

    /// The operation that adds an item to a set, a bag or a map.
    fn adder(&self, sort: &Sort) -> Option<FunctionId> {
        // The library declares it straight after the first generator. Unlike its name, that holds
        // even where it is renamed.
        let functions = &self.spec.modules[sort.module].functions;
        let first_generator =
            functions.iter().position(|&function| function == sort.generators[0])?;
        functions.get(first_generator + 1).copied()
    }

    /// Whether the items of a set, or the keys of a map, are constants that plainly differ. A bag
    /// may repeat its constants.
    fn are_distinct_constants(&self, collection: &Sort, items: &[Vec<Term>]) -> bool {
        let mut seen = FxHashSet::default();
        items.iter().all(|item| {
            let Head::Constant(key) = &item[0].head else { return false };
            // Any other sort may have an `=` that equates different values.
            let key_sort = &self.spec.sorts[item[0].sort];
            let is_compared_by_identity =
                key_sort.is_numeric() || key_sort.role == Some(SortRole::Text);
            collection.role == Some(SortRole::Bag) || (is_compared_by_identity && seen.insert(key))
        })
    }

    /// Whether applying a function to values is sure to build a value. Until its module is
    /// finished, a generator may still get equations.
    fn can_fold(&self, function: FunctionId) -> bool {
        let function = &self.spec.functions[function];
        function.generator
            && function.equations.is_empty()
            && self.spec.scope(function.module).finished
    }

    /// Applies a function to terms, and folds the result if it can.
    fn apply(&self, function: FunctionId, arguments: Vec<Term>, span: Span) -> Term {
        let sort = self.spec.functions[function].result;
        match self.folded(function, &arguments) {
            Some(value) => Term::leaf(Head::Constant(value), sort, span),
            None => Term { head: Head::Apply(function), arguments, sort, span },
        }
    }

    /// The value of an application, if it is known with no evaluation.
    fn folded(&self, function: FunctionId, arguments: &[Term]) -> Option<Value> {
        let mut values = Vec::new();
        for argument in arguments {
            let Head::Constant(value) = &argument.head else { return None };
            values.push(value.clone());
        }

        match self.spec.functions[function].primitive {
            Some(Primitive::Numeral(number)) => Some(Value::Small(number)),
            Some(Primitive::Successor) => Some(Value::number(values[0].as_number()? + 1)),
            Some(Primitive::Negate) => Some(Value::number(-values[0].as_number()?)),
            _ if self.can_fold(function) => Some(Value::construct(function, values)),
            _ => None,
        }
    }
}

fn too_deep(span: Span) -> Diagnostic {
    let message = format!("this term nests deeper than the limit of {MAX_DEPTH}");
    Diagnostic::new(Code::Limit, span, message).help("name a part with an operation")
}

/// The value of a numeral at a sort of numbers.
fn numeral(text: &str, sort: &Sort, span: Span) -> Result<Value, Diagnostic> {
    if text.len() > MAX_DIGITS {
        let message = format!("this numeral is longer than the limit of {MAX_DIGITS} digits");
        return Err(Diagnostic::new(Code::Limit, span, message).help("use a smaller one"));
    }
    if let Some((_, fraction)) = text.split_once('.')
        && fraction.len() > PLACES as usize
    {
        let message = format!("this numeral has more places than the limit of {PLACES}");
        return Err(Diagnostic::new(Code::Limit, span, message).help("round it"));
    }

    let number = match sort.role {
        Some(SortRole::Decimal) => decimal::parse(text, PLACES),
        _ => text.parse::<IBig>().ok(),
    };
    Ok(Value::number(number.unwrap_or_default()))
}

/// The value of a string literal: a chain of code points or, at the sort of characters, one code
/// point.
fn string(text: &str, sort: &Sort) -> Value {
    let mut code_points =
        text.chars().map(|character| Value::Small(i64::from(u32::from(character))));
    match sort.shape {
        SortShape::Chain(chain) => {
            let items = code_points.map(|code_point| vec![code_point]).collect();
            chain.fold(items, Value::construct)
        }
        _ => code_points.next().unwrap_or(Value::Small(0)),
    }
}
