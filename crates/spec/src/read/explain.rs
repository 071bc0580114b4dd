//! Says why a phrase has no reading, or more than one, by narrowing down to the smallest part at fault.

use pertinent_syntax::ast::Part;
use pertinent_syntax::{Code, Diagnostic, Kind, listing, phrase};

use super::hints::{foreign_operator, lacking, unknown_name};
use super::mixfix::{Form, Range, Reader};
use super::{Attempt, Goal};
use crate::{Head, SortId, Variable, deep};

impl Reader<'_> {
    fn name_of(&self, sort: SortId) -> &str {
        &self.spec.sorts[sort].name
    }

    fn names_of(&self, sorts: &[SortId]) -> String {
        if sorts.is_empty() {
            "nothing".to_owned()
        } else {
            format!(
                "`{}`",
                sorts.iter().map(|&sort| self.name_of(sort)).collect::<Vec<_>>().join(", ")
            )
        }
    }

    pub(super) fn sort_of(&mut self, range: Range) -> Option<SortId> {
        self.read_any(range).map(|reading| self.nodes[reading.node].sort)
    }

    pub(super) fn explain(&mut self, goal: &Goal) -> Attempt {
        if let Some(error) = self
            .missing_separator(goal)
            .or_else(|| foreign_operator(self.spec, &self.tokens))
            .or_else(|| self.unknown_token())
        {
            return Attempt::Failed(error);
        }
        let whole = self.whole();
        let error = match goal {
            Goal::Term(sort) => self.blame(whole, Some(*sort)),
            Goal::AnyTerm => self.blame(whole, None),
            Goal::Claim => self.blame(whole, Some(self.spec.boolean)),
            Goal::Equation => self.blame_equation(),
            Goal::Row { what, choices, is_token } => self.blame_row(what, choices, *is_token),
        };
        if error.code == Code::Ambiguous {
            Attempt::Undecided(error)
        } else {
            Attempt::Failed(error)
        }
    }

    /// The end of a line at which the phrase would be complete, if no operator carries it on.
    fn missing_separator(&self, goal: &Goal) -> Option<Diagnostic> {
        const LINES: usize = 8;
        let starts_anew = |&at: &usize| {
            let token = &self.tokens[at];
            let is_infix = self.opens[at]
                .iter()
                .any(|&id| self.spec.functions[id].notation[0] == Part::Operand);
            token.starts_line
                && at > 0
                && !is_infix
                && (token.kind == Kind::Word || token.is("(") || token.is("?"))
        };
        let is_complete = |&end: &usize| {
            let (tokens, words) = (&self.tokens[..end], Default::default());
            Reader::new(self.spec, self.module, tokens, self.span, self.variables, &words, true)
                .read_goal(goal)
                .is_some()
        };
        let end = self.top_level(self.whole()).filter(starts_anew).take(LINES).find(is_complete)?;
        let error = phrase::missing_semicolon(self.tokens[end - 1].span);
        Some(match goal {
            Goal::Row { .. } => {
                error.help("end each statement with `;`, and separate tokens with `,`")
            }
            Goal::Term(_) => {
                error.help("end each statement with `;`, and join conditions with `&`")
            }
            _ => error,
        })
    }

    /// A symbol that nothing declares, or such a word where no variable can stand.
    fn unknown_token(&self) -> Option<Diagnostic> {
        let token = self.tokens.iter().enumerate().find_map(|(at, token)| {
            let built_in = token.opens()
                || token.closes()
                || [",", ":", "=", "!=", "if", "then", "else", "Def"]
                    .iter()
                    .any(|text| token.is(text));
            let declared = || {
                self.spec
                    .functions_with(self.module, &token.text)
                    .any(|function| self.spec.functions[function].lacks.is_none())
            };
            let applied = self.tokens.get(at + 1).is_some_and(|next| {
                next.opens()
                    || (next.kind != Kind::Symbol
                        && !next.starts_line
                        && token.text.len() > 2
                        && self.opens[at + 1].is_empty()
                        && !next.is("then")
                        && !next.is("else"))
            });
            let is_undeclared = self.is_casl()
                && match token.kind {
                    Kind::Number => !self
                        .spec
                        .visible_sorts(self.module)
                        .any(|sort| self.spec.sorts[sort].is_numeric()),
                    _ => token.kind == Kind::Word && self.variable_sort(&token.text).is_none(),
                };
            let suspect = token.kind == Kind::Symbol
                || is_undeclared
                || (self.may_be_new_variable(at) && (applied || self.tokens.len() == 1));
            (suspect && !built_in && !declared()).then_some(token)
        })?;
        Some(unknown_name(self.spec, self.module, &token.text, token.span, self.variables))
    }

    fn blame_equation(&mut self) -> Diagnostic {
        let whole = self.unwrapped(self.whole());
        let Some(at) = self.top_level(whole).find(|&at| self.tokens[at].is("=")) else {
            return Diagnostic::new(Code::Syntax, self.span, "expected an equation")
                .help("write `left = right`; for a condition that holds, `.. = true`");
        };
        match self.sort_of((whole.0, at)) {
            Some(sort) => self.blame((at + 1, whole.1), Some(sort)),
            None => self.blame((whole.0, at), None),
        }
    }

    fn blame_row(&mut self, what: &str, choices: &[Vec<SortId>], is_token: bool) -> Diagnostic {
        let whole = self.whole();
        let listed = self.inside(whole, "(").map(|inner| self.split(inner, ","));
        let single: Vec<Range> = self.top_level(whole).map(|at| self.group_at(at)).collect();
        for sorts in choices {
            let given = match &listed {
                Some(items) => items.clone(),
                None if sorts.len() == 1 && choices.len() == 1 && whole.1 > 0 => vec![whole],
                None => single.clone(),
            };
            if given.len() == sorts.len()
                && let Some(error) = self.blame_parts(&given, sorts)
            {
                return error;
            }
        }
        let takes = choices
            .iter()
            .filter(|sorts| sorts.len() > 1 || choices.len() == 1 || !is_token)
            .map(|sorts| self.names_of(sorts));
        Diagnostic::new(
            Code::Sort,
            self.span,
            format!("{what} takes {}", takes.collect::<Vec<_>>().join(", or ")),
        )
        .help(if is_token {
            "write a term for each sort after the place's name, or `_` for any value"
        } else {
            "give one term for each sort; a method's result is written as its last argument"
        })
    }

    fn blame_parts(&mut self, parts: &[Range], sorts: &[SortId]) -> Option<Diagnostic> {
        let (&part, &sort) =
            parts.iter().zip(sorts).find(|&(&part, &sort)| self.read_best(part, sort).is_none())?;
        Some(self.blame(part, Some(sort)))
    }

    fn blame(&mut self, range: Range, wanted: Option<SortId>) -> Diagnostic {
        let range = self.unwrapped(range);
        let span = if range.0 == range.1 && range.0 > 0 {
            self.tokens[range.0 - 1].span.after()
        } else {
            self.span_of(range)
        };
        if range.0 >= range.1 {
            return Diagnostic::new(Code::Syntax, span, "a term is missing").help("write one here");
        }
        if let (Some(wanted), Some(found)) = (wanted, self.sort_of(range)) {
            return self.mismatch(range, wanted, found);
        }
        deep(|| self.blame_inside(range, wanted)).unwrap_or_else(|| {
            match (range.0..range.1).find(|&at| self.is_unsorted(range, at)) {
                Some(at) => self.unsorted(at),
                None => Diagnostic::new(
                    Code::Syntax,
                    span,
                    format!(
                        "cannot read this as {}",
                        wanted.map_or("a term".to_owned(), |sort| format!(
                            "a `{}`",
                            self.name_of(sort)
                        ))
                    ),
                )
                .help(self.reading_hint(range)),
            }
        })
    }

    fn reading_hint(&self, range: Range) -> &'static str {
        let has = |text| self.top_level(range).skip(1).any(|at| self.tokens[at].is(text));
        let first = &self.tokens[range.0];
        match () {
            () if has(",") => "join conditions with `&` or `and`; a tuple is written in brackets",
            () if has(":") => "a variable's sort is inferred, or declared under `Where`",
            () if has("if") && !has("then") => {
                "write `if c then a else b`, or a condition and `=>` before the equation"
            }
            () if !first.opens() || first.is("(") || self.group_at(range.0) != range => {
                "check the operators and their operands; an operation can always be written `name (a, b)`"
            }
            () if range.1 - range.0 == 2 => "nothing here says what it would hold",
            () => {
                "the items of a collection have one sort; write a list in `[ ]`, and a set or map in `{ }`"
            }
        }
    }

    /// Is the range just a new variable, at `at`?
    fn is_unsorted(&self, range: Range, at: usize) -> bool {
        self.may_be_new_variable(at) && self.unwrapped(range) == (at, at + 1)
    }

    fn unsorted(&self, at: usize) -> Diagnostic {
        let token = &self.tokens[at];
        Diagnostic::new(
            Code::Ambiguous,
            token.span,
            format!("cannot tell the sort of `{}`", super::written(&token.text)),
        )
        .help(format!("declare it: `Where {} : ..;`", token.text))
        .suggest(&token.text, self.spec.keywords(self.module))
    }

    fn mismatch(&self, range: Range, wanted: SortId, found: SortId) -> Diagnostic {
        let (wanted_name, found_name) = (self.name_of(wanted), self.name_of(found));
        let error = Diagnostic::new(
            Code::Sort,
            self.span_of(range),
            format!("expected `{wanted_name}`, found `{found_name}`"),
        )
        .label(format!("this is a `{found_name}`"))
        .help(
            self.conversion_hint(wanted, found)
                .unwrap_or("change the term, or the sort in the declaration"),
        );
        let is_here = |variable: &&Variable| {
            self.tokens[range.0..range.1]
                .iter()
                .any(|token| token.is(&variable.name) && token.span != variable.span)
        };
        match self
            .variables
            .iter()
            .filter(is_here)
            .find(|variable| !variable.declared && variable.sort == found)
        {
            Some(variable) => error
                .related(variable.span, format!("this makes `{}` a `{found_name}`", variable.name)),
            None => error,
        }
    }

    fn conversion_hint(&self, one: SortId, other: SortId) -> Option<&'static str> {
        let mut names = [self.name_of(one), self.name_of(other)];
        names.sort();
        match names {
            ["integer", "natural"] => Some("convert with `to-integer (n)` or `to-natural (i)`"),
            [a, b] if a == b => {
                Some("two modules each declare a sort of this name; use one of them")
            }
            _ => None,
        }
    }

    /// Looks for the fault in the operands of what is outermost.
    fn blame_inside(&mut self, range: Range, wanted: Option<SortId>) -> Option<Diagnostic> {
        if let Some([condition, then, otherwise]) = self.conditional(range) {
            let sort = wanted.or_else(|| self.sort_of(then))?;
            return self
                .blame_parts(&[condition, then, otherwise], &[self.spec.boolean, sort, sort]);
        }
        if self.tokens[range.0].is("if") {
            return Some(
                Diagnostic::new(
                    Code::Syntax,
                    self.tokens[range.0].span,
                    "this `if` lacks its `then` or its `else`",
                )
                .help("write `if c then a else b`"),
            );
        }
        let (at, operands) = match (self.loosest(range).last(), self.call_arguments(range)) {
            (_, Some(arguments)) => (range.0, arguments),
            (Some(&at), _) => (at, vec![(range.0, at), (at + 1, range.1)]),
            _ if self.tokens[range.0].opens() && self.group_at(range.0) == range => {
                let items = self
                    .split((range.0 + 1, range.1 - 1), ",")
                    .into_iter()
                    .flat_map(|item| self.split(item, ":"))
                    .collect::<Vec<_>>();
                let wrong = items.into_iter().find(|&item| {
                    !self.is_unsorted(item, item.0) && self.sort_of(item).is_none()
                })?;
                return Some(self.blame(wrong, None));
            }
            _ if !self.opens[range.0].is_empty() && range.1 - range.0 > 1 => {
                (range.0, vec![(range.0 + 1, range.1)])
            }
            _ => return None,
        };
        let mut sorts = Vec::new();
        for &operand in &operands {
            match self.sort_of(operand) {
                None if self.possible_sorts(operand).is_some() => {
                    return Some(self.blame(operand, None));
                }
                sort => sorts.push(sort),
            }
        }
        let (spec, operator) = (self.spec, self.tokens[at].clone());
        if let ([left, right], true) = (&operands[..], operator.is("=") || operator.is("!=")) {
            return Some(match sorts[..] {
                [Some(sort), Some(found)] => self.mismatch(*right, sort, found),
                _ => {
                    self.unsorted(self.unwrapped(if sorts[0].is_none() { *left } else { *right }).0)
                }
            });
        }
        let fits = |function: &crate::Function| {
            function
                .arguments
                .iter()
                .zip(&sorts)
                .all(|(&taken, given)| given.is_none_or(|given| spec.is_subsort(given, taken)))
        };
        let all = || {
            spec.functions_with(self.module, &operator.text)
                .map(|function| &spec.functions[function])
        };
        if let Some(lacks) = all()
            .filter(|function| function.arguments.len() == sorts.len() && fits(function))
            .find_map(|function| function.lacks)
        {
            return Some(lacking(spec, &operator.text, lacks, operator.span));
        }
        let mut profiles: Vec<String> = self.opens[at]
            .iter()
            .map(|&function| self.names_of(&spec.functions[function].arguments))
            .collect();
        profiles.dedup();
        profiles.truncate(8);
        let given: Vec<&str> =
            sorts.iter().map(|sort| sort.map_or("?", |sort| self.name_of(sort))).collect();
        let conversion = sorts.iter().flatten().flat_map(|&one| {
            let taken =
                self.opens[at].iter().flat_map(|&function| &spec.functions[function].arguments);
            sorts
                .iter()
                .flatten()
                .chain(taken.filter(|_| profiles.len() == 1))
                .filter(move |&&other| other != one)
                .map(move |&other| (one, other))
        });
        let conversion = conversion
            .collect::<Vec<_>>()
            .into_iter()
            .find_map(|(one, other)| self.conversion_hint(one, other));
        let result = wanted.filter(|_| {
            all().any(|function| function.arguments.len() == sorts.len() && fits(function))
        });
        let gives =
            result.map(|sort| format!(" and gives a `{}`", self.name_of(sort))).unwrap_or_default();
        let conversion = conversion.or(match (operator.text.as_str(), &given[..]) {
            ("-", ["natural"]) => Some("a `natural` is never negative; use the sort `integer`"),
            ("<" | "<=" | ">" | ">=", ["boolean", _]) => {
                Some("comparisons do not chain; write `a < b and b < c`")
            }
            ("+", ["string", _]) => Some("join strings and lists with `|`"),
            ("in", ["string", "string"]) => {
                Some("`in` looks for one character; write `includes (whole, part)`")
            }
            _ => None,
        });
        (!profiles.is_empty()).then(|| {
            Diagnostic::new(
                Code::Sort,
                self.span_of(range),
                format!("no `{}` takes `{}`{gives}", operator.text, given.join(", ")),
            )
            .help(conversion.map_or_else(
                || format!("`{}` takes {}", operator.text, profiles.join(", or ")),
                str::to_owned,
            ))
        })
    }

    pub(super) fn ambiguity(&self, (first, second): (usize, usize)) -> Attempt {
        let range = self.nodes[first].range;
        let unknown = (range.0..range.1).find(|&at| {
            self.may_be_new_variable(at) && self.names(first).iter().any(|name| name.range.0 == at)
        });
        let mut readings = [first, second].map(|node| self.bracketed(node, false));
        let same_shape = readings[0] == readings[1];
        if same_shape {
            readings = [first, second].map(|node| self.bracketed(node, true));
        }
        if readings[0] == readings[1] {
            readings = [first, second]
                .map(|node| format!("{} of {}", self.bracketed(node, false), self.owner_of(node)));
        }
        let error = match unknown.filter(|_| same_shape) {
            Some(at) => self.unsorted(at).label(format!(
                "it could be read as {}",
                listing(&readings).replace("` and `", "` or `")
            )),
            None => Diagnostic::new(
                Code::Ambiguous,
                self.span_of(range),
                format!("this can be read as `{}` or as `{}`", readings[0], readings[1]),
            )
            .help(if same_shape {
                "give a variable of the sort that is meant, or rename one of the operations"
            } else {
                "add brackets to say which"
            }),
        };
        if unknown.is_some() || !self.defaults {
            Attempt::Undecided(error)
        } else {
            Attempt::Failed(error)
        }
    }

    /// The module that declares what is outermost in a node.
    fn owner_of(&self, node: usize) -> &str {
        let (spec, node) = (self.spec, &self.nodes[node]);
        let module = match node.form {
            Form::Term(Head::Apply(function)) => spec.functions[function].module,
            Form::Term(Head::Equal(sort) | Head::Differ(sort)) => spec.sorts[sort].module,
            _ => spec.sorts[node.sort].module,
        };
        &spec.modules[module].name
    }

    /// The tokens of a node with each compound operand in brackets, and if `sorted` with its sort.
    fn bracketed(&self, node: usize, sorted: bool) -> String {
        let node = &self.nodes[node];
        let (mut words, mut at) = (Vec::new(), node.range.0);
        for &child in &node.children {
            let range = self.nodes[child].range;
            words.extend(self.tokens[at..range.0.max(at)].iter().map(|token| token.text.clone()));
            let (text, inner) = (deep(|| self.bracketed(child, sorted)), &self.nodes[child]);
            let enclosed = range.0 > 0 && self.group_at(range.0 - 1).1 == range.1 + 1;
            words.push(if (inner.children.is_empty() && !sorted) || enclosed {
                text
            } else {
                format!("({text})")
            });
            at = range.1;
        }
        words.extend(self.tokens[at..node.range.1].iter().map(|token| token.text.clone()));
        let text = words.join(" ").replace("( ", "(").replace(" )", ")").replace(" ,", ",");
        let is_sortless =
            matches!(node.form, Form::Row(_) | Form::Term(Head::Equal(_) | Head::Differ(_)));
        if sorted && !is_sortless { format!("{text} : {}", self.name_of(node.sort)) } else { text }
    }
}
