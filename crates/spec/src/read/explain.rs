//! Says why a phrase has no reading.
//!
//! A few common slips are looked for first: a missing `;`, another language's operator, an
//! undeclared name. Otherwise the fault is *blamed* on a range: the search goes down from the whole
//! phrase into whichever operand cannot be read, and stops at the smallest range whose parts are
//! all sound.

use pertinent_syntax::{Code, Diagnostic, Token, TokenKind, phrase};
use rustc_hash::FxHashSet;

use super::attempt::ReadAttempt;
use super::hints::{foreign_operator, lacking, unknown_name};
use super::mixfix::MixfixParser;
use super::ranges::TokenRange;
use super::{Defaults, Expected, ExpectedRow, written};
use crate::{Function, SortId, deep};

/// How many line breaks are tried as the place of a missing `;`. Each try reads the phrase again.
const LINE_BREAKS_TRIED: usize = 8;
/// How many overloads of an operator an error lists.
const OVERLOADS_SHOWN: usize = 8;

/// The tokens, apart from brackets, that need no declaration.
const BUILT_IN: [&str; 8] = [",", ":", "=", "!=", "if", "then", "else", "Def"];

/// An operator or a function, and the operands that it seems to be applied to.
struct Application {
    /// The position of its keyword.
    operator: usize,
    operands: Vec<TokenRange>,
}

impl MixfixParser<'_> {
    /// The outcome for a phrase that has no reading as `expected`.
    pub(super) fn explain_failure(&mut self, expected: &Expected) -> ReadAttempt {
        let slip = self
            .missing_separator(expected)
            .or_else(|| foreign_operator(self.spec, &self.tokens))
            .or_else(|| self.undeclared_token());
        if let Some(error) = slip {
            return ReadAttempt::Failed(error);
        }

        let whole = self.whole();
        let error = match expected {
            Expected::Term(sort) => self.blame(whole, Some(*sort)),
            Expected::AnyTerm => self.blame(whole, None),
            Expected::Claim => self.blame(whole, Some(self.spec.boolean)),
            Expected::Equation => self.blame_equation(),
            Expected::Row(row) => self.blame_row(row),
        };
        // Here an ambiguity is a variable of unknown sort, which another phrase may still give.
        if error.code == Code::Ambiguous {
            ReadAttempt::Undecided(error)
        } else {
            ReadAttempt::Failed(error)
        }
    }

    fn sort_name(&self, sort: SortId) -> &str {
        &self.spec.sorts[sort].name
    }

    /// A list of sorts, as an error quotes it.
    fn quoted_sorts(&self, sorts: &[SortId]) -> String {
        if sorts.is_empty() {
            return "nothing".to_owned();
        }
        let names: Vec<&str> = sorts.iter().map(|&sort| self.sort_name(sort)).collect();
        format!("`{}`", names.join(", "))
    }

    /// The error for a line at whose end the phrase would be complete, if the next line starts
    /// something new.
    fn missing_separator(&self, expected: &Expected) -> Option<Diagnostic> {
        let next_line = self
            .top_level(self.whole())
            .filter(|&position| self.may_start_statement(position))
            .take(LINE_BREAKS_TRIED)
            .find(|&position| self.reads_up_to(position, expected))?;

        let error = phrase::missing_semicolon(self.tokens[next_line - 1].span);
        Some(match expected {
            Expected::Row(_) => {
                error.help("end each statement with `;`, and separate tokens with `,`")
            }
            Expected::Term(_) => {
                error.help("end each statement with `;`, and join conditions with `&`")
            }
            _ => error,
        })
    }

    /// Whether a token starts a later line, and does not carry on the line before as an infix
    /// operator would.
    fn may_start_statement(&self, position: usize) -> bool {
        let token = &self.tokens[position];
        let is_infix = self.functions_at[position]
            .iter()
            .any(|&function| self.spec.functions[function].starts_with_operand());
        position > 0
            && token.starts_line
            && !is_infix
            && (token.kind == TokenKind::Word || token.is_any(&["(", "?"]))
    }

    /// Whether the tokens before position `end` are, by themselves, what is expected.
    fn reads_up_to(&self, end: usize, expected: &Expected) -> bool {
        let mut parser = MixfixParser::new(
            self.spec,
            self.module,
            &self.tokens[..end],
            self.span,
            self.variables,
            &FxHashSet::default(),
            Defaults::Applied,
        );
        parser.read_as(expected).is_some()
    }

    /// The error for the first token that needs a declaration and has none.
    fn undeclared_token(&self) -> Option<Diagnostic> {
        let is_declared = |token: &Token| {
            let mut functions = self.spec.functions_with(self.module, &token.text);
            functions.any(|function| self.spec.functions[function].lacks.is_none())
        };
        let position = (0..self.tokens.len()).find(|&position| {
            self.needs_declaration(position) && !is_declared(&self.tokens[position])
        })?;

        let token = &self.tokens[position];
        Some(unknown_name(self.spec, self.module, &token.text, token.span, self.variables))
    }

    /// Whether the token at a position can only be the keyword of a declared function.
    fn needs_declaration(&self, position: usize) -> bool {
        let token = &self.tokens[position];
        if token.opens() || token.closes() || token.is_any(&BUILT_IN) {
            return false;
        }
        match token.kind {
            TokenKind::Symbol => true,
            TokenKind::Text => false,
            // A CASL specification has numerals only if it has a sort of numbers.
            TokenKind::Number => {
                self.is_casl()
                    && !self
                        .spec
                        .visible_sorts(self.module)
                        .any(|sort| self.spec.sorts[sort].is_numeric())
            }
            TokenKind::Word if self.is_casl() => self.variable_sort(&token.text).is_none(),
            // A new variable would have been read if it were the whole phrase, and cannot be
            // applied.
            TokenKind::Word => {
                self.may_be_new_variable(position)
                    && (self.tokens.len() == 1 || self.looks_applied(position))
            }
        }
    }

    /// Whether the word at a position is followed by what looks like its operand.
    fn looks_applied(&self, position: usize) -> bool {
        let Some(next) = self.tokens.get(position + 1) else { return false };
        let next_is_value = next.kind != TokenKind::Symbol
            && !next.starts_line
            && !next.is_any(&["then", "else"])
            && self.functions_at[position + 1].is_empty();
        // A short word before a value is likelier to be a variable in a row, as in `k v`.
        next.opens() || (next_is_value && self.tokens[position].text.len() > 2)
    }

    /// Blames the left side of an equation or, if that can be read, the right side.
    fn blame_equation(&mut self) -> Diagnostic {
        let whole = self.unwrapped(self.whole());
        let Some(sign) = self.positions_of(whole, "=").next() else {
            return Diagnostic::new(Code::Syntax, self.span, "expected an equation")
                .help("write `left = right`; for a condition that holds, `.. = true`");
        };
        match self.sort_of(whole.before(sign)) {
            Some(sort) => self.blame(whole.after(sign), Some(sort)),
            None => self.blame(whole.before(sign), None),
        }
    }

    /// Blames one term of a row if it has the right number of terms, and otherwise the whole row.
    fn blame_row(&mut self, row: &ExpectedRow) -> Diagnostic {
        let whole = self.whole();
        let takes_one_term = matches!(&row.choices[..], [only] if only.len() == 1);
        let given = match self.elements(whole, "(") {
            Some(elements) => elements,
            None if takes_one_term && !whole.is_empty() => vec![whole],
            None => self.top_level(whole).map(|position| self.group_at(position)).collect(),
        };
        for sorts in &row.choices {
            if given.len() == sorts.len()
                && let Some(error) = self.blame_first_unreadable(&given, sorts)
            {
                return error;
            }
        }

        // A token that is a tuple may also be written whole, which is not worth a mention.
        let is_whole_tuple =
            |sorts: &[SortId]| row.is_token && row.choices.len() > 1 && sorts.len() <= 1;
        let choices: Vec<String> = row
            .choices
            .iter()
            .filter(|sorts| !is_whole_tuple(sorts))
            .map(|sorts| self.quoted_sorts(sorts))
            .collect();
        let message = format!("{} takes {}", row.owner, choices.join(", or "));
        let help = if row.is_token {
            "write a term for each sort after the place's name, or `_` for any value"
        } else {
            "give one term for each sort; a method's result is written as its last argument"
        };
        Diagnostic::new(Code::Sort, self.span, message).help(help)
    }

    /// Blames the first of some ranges that cannot be read at its sort, if there is one.
    fn blame_first_unreadable(
        &mut self,
        ranges: &[TokenRange],
        sorts: &[SortId],
    ) -> Option<Diagnostic> {
        for (&range, &sort) in ranges.iter().zip(sorts) {
            if self.read_best(range, sort).is_none() {
                return Some(self.blame(range, Some(sort)));
            }
        }
        None
    }

    /// The error for a range that cannot be read at the `wanted` sort, or with none at any sort.
    fn blame(&mut self, range: TokenRange, wanted: Option<SortId>) -> Diagnostic {
        let range = self.unwrapped(range);
        if range.is_empty() {
            let span = match self.tokens[..range.start].last() {
                Some(previous) => previous.span.after(),
                None => self.span,
            };
            return Diagnostic::new(Code::Syntax, span, "a term is missing").help("write one here");
        }

        if let (Some(wanted), Some(found)) = (wanted, self.sort_of(range)) {
            return self.mismatch(range, wanted, found);
        }
        if let Some(error) = deep(|| self.blame_inside(range, wanted)) {
            return error;
        }
        if self.is_lone_new_variable(range) {
            return self.unknown_sort_of_variable(range.start);
        }

        let what = match wanted {
            Some(sort) => format!("a `{}`", self.sort_name(sort)),
            None => "a term".to_owned(),
        };
        Diagnostic::new(Code::Syntax, self.span_of(range), format!("cannot read this as {what}"))
            .help(self.unreadable_hint(range))
    }

    /// The help for a range in which no particular fault was found.
    fn unreadable_hint(&self, range: TokenRange) -> &'static str {
        let has = |text| self.positions_of(range, text).any(|position| position > range.start);
        let is_collection =
            self.tokens[range.start].is_any(&["[", "{"]) && self.is_one_group(range);

        if has(",") {
            "join conditions with `&` or `and`; a tuple is written in brackets"
        } else if has(":") {
            "a variable's sort is inferred, or declared under `Where`"
        } else if has("if") && !has("then") {
            "write `if c then a else b`, or a condition and `=>` before the equation"
        } else if !is_collection {
            "check the operators and their operands; \
             an operation can always be written `name (a, b)`"
        } else if range.len() == 2 {
            "nothing here says what it would hold"
        } else {
            "the items of a collection have one sort; \
             write a list in `[ ]`, and a set or map in `{ }`"
        }
    }

    /// Whether a range is just one word, which may be a new variable.
    fn is_lone_new_variable(&self, range: TokenRange) -> bool {
        range.len() == 1 && self.may_be_new_variable(range.start)
    }

    /// The error for the new variable at a position, whose sort nothing gives.
    pub(super) fn unknown_sort_of_variable(&self, position: usize) -> Diagnostic {
        let token = &self.tokens[position];
        let message = format!("cannot tell the sort of `{}`", written(&token.text));
        Diagnostic::new(Code::Ambiguous, token.span, message)
            .help(format!("declare it: `Where {} : ..;`", token.text))
            .suggest(&token.text, self.spec.keywords(self.module))
    }

    /// The error for a range that reads well, but at the wrong sort.
    fn mismatch(&self, range: TokenRange, wanted: SortId, found: SortId) -> Diagnostic {
        let wanted_name = self.sort_name(wanted);
        let found_name = self.sort_name(found);
        let message = format!("expected `{wanted_name}`, found `{found_name}`");
        let help = self
            .conversion_hint(wanted, found)
            .unwrap_or("change the term, or the sort in the declaration");
        let error = Diagnostic::new(Code::Sort, self.span_of(range), message)
            .label(format!("this is a `{found_name}`"))
            .help(help);

        // The real slip may lie where a variable of this range got its sort.
        let tokens = &self.tokens[range.positions()];
        let inferred_elsewhere = self.variables.iter().find(|variable| {
            !variable.declared
                && variable.sort == found
                && tokens
                    .iter()
                    .any(|token| token.is(&variable.name) && token.span != variable.span)
        });
        match inferred_elsewhere {
            Some(variable) => error
                .related(variable.span, format!("this makes `{}` a `{found_name}`", variable.name)),
            None => error,
        }
    }

    /// The help for two different sorts that are easily taken for each other.
    fn conversion_hint(&self, first: SortId, second: SortId) -> Option<&'static str> {
        match (self.sort_name(first), self.sort_name(second)) {
            ("integer", "natural") | ("natural", "integer") => {
                Some("convert with `to-integer (n)` or `to-natural (i)`")
            }
            (first, second) if first == second => {
                Some("two modules each declare a sort of this name; use one of them")
            }
            _ => None,
        }
    }

    /// Looks for the fault in what is outermost in a range, or in its operands.
    fn blame_inside(&mut self, range: TokenRange, wanted: Option<SortId>) -> Option<Diagnostic> {
        if let Some(parts @ [_, then, _]) = self.conditional(range) {
            let sort = wanted.or_else(|| self.sort_of(then))?;
            return self.blame_first_unreadable(&parts, &[self.spec.boolean, sort, sort]);
        }

        let first = &self.tokens[range.start];
        if first.is("if") {
            let error = Diagnostic::new(
                Code::Syntax,
                first.span,
                "this `if` lacks its `then` or its `else`",
            );
            return Some(error.help("write `if c then a else b`"));
        }
        if first.opens() && self.is_one_group(range) {
            return self.blame_literal(range);
        }
        let application = self.likely_application(range)?;
        self.blame_application(range, &application, wanted)
    }

    /// Blames the first part of a tuple or a collection that cannot be read at any sort.
    fn blame_literal(&mut self, range: TokenRange) -> Option<Diagnostic> {
        for item in self.split(range.without_brackets(), ",") {
            for part in self.split(item, ":") {
                if !self.is_lone_new_variable(part) && self.sort_of(part).is_none() {
                    return Some(self.blame(part, None));
                }
            }
        }
        None
    }

    /// What a range looks like, sorts aside: a call, else an infix operator, else a prefix one.
    fn likely_application(&self, range: TokenRange) -> Option<Application> {
        if let Some(operands) = self.call_arguments(range) {
            Some(Application { operator: range.start, operands })
        } else if let Some(&operator) = self.loosest_operators(range).last() {
            Some(Application {
                operator,
                operands: vec![range.before(operator), range.after(operator)],
            })
        } else if !self.functions_at[range.start].is_empty() && range.len() > 1 {
            Some(Application { operator: range.start, operands: vec![range.without_first()] })
        } else {
            None
        }
    }

    /// Blames an operand that cannot be read, or else the operator, which does not take the
    /// operands' sorts.
    fn blame_application(
        &mut self,
        range: TokenRange,
        application: &Application,
        wanted: Option<SortId>,
    ) -> Option<Diagnostic> {
        // `None` stands for an operand that could have any sort.
        let mut given: Vec<Option<SortId>> = Vec::new();
        for &operand in &application.operands {
            let sort = self.sort_of(operand);
            if sort.is_none() && self.possible_sorts(operand).is_some() {
                return Some(self.blame(operand, None));
            }
            given.push(sort);
        }

        if self.tokens[application.operator].is_any(&["=", "!="])
            && let [left, right] = application.operands[..]
        {
            return Some(match (given[0], given[1]) {
                (Some(left_sort), Some(right_sort)) => self.mismatch(right, left_sort, right_sort),
                (None, _) => self.unknown_sort_of_variable(self.unwrapped(left).start),
                (_, None) => self.unknown_sort_of_variable(self.unwrapped(right).start),
            });
        }
        self.no_such_overload(range, application.operator, &given, wanted)
    }

    /// The error for the operator at a position, which has no overload from the `given` sorts to
    /// the `wanted` one.
    fn no_such_overload(
        &self,
        range: TokenRange,
        position: usize,
        given: &[Option<SortId>],
        wanted: Option<SortId>,
    ) -> Option<Diagnostic> {
        let spec = self.spec;
        let operator = &self.tokens[position];
        let fitting: Vec<&Function> = spec
            .functions_with(self.module, &operator.text)
            .map(|function| &spec.functions[function])
            .filter(|function| self.takes(function, given))
            .collect();
        if let Some(lacked) = fitting.iter().find_map(|function| function.lacks) {
            return Some(lacking(spec, &operator.text, lacked, operator.span));
        }

        let overloads = &self.functions_at[position];
        let mut profiles: Vec<String> = overloads
            .iter()
            .map(|&function| self.quoted_sorts(&spec.functions[function].arguments))
            .collect();
        profiles.dedup();
        profiles.truncate(OVERLOADS_SHOWN);
        if profiles.is_empty() {
            return None;
        }

        let given_names: Vec<&str> =
            given.iter().map(|sort| sort.map_or("?", |sort| self.sort_name(sort))).collect();
        let mut message = format!("no `{}` takes `{}`", operator.text, given_names.join(", "));
        // If some overload takes these operands, it is the result that is wrong.
        if let Some(wanted) = wanted
            && !fitting.is_empty()
        {
            message += &format!(" and gives a `{}`", self.sort_name(wanted));
        }

        // With only one profile, it is clear which sorts the operands should be converted to.
        let mut taken = Vec::new();
        if profiles.len() == 1 {
            taken
                .extend(overloads.iter().flat_map(|&function| &spec.functions[function].arguments));
        }
        let hint = self
            .conversion_hint_among(given, &taken)
            .or_else(|| misuse_hint(&operator.text, &given_names));
        let help = match hint {
            Some(hint) => hint.to_owned(),
            None => format!("`{}` takes {}", operator.text, profiles.join(", or ")),
        };
        Some(Diagnostic::new(Code::Sort, self.span_of(range), message).help(help))
    }

    /// Whether a function takes operands of the `given` sorts, of which some may be unknown.
    fn takes(&self, function: &Function, given: &[Option<SortId>]) -> bool {
        let accepts = |(&taken, given): (&SortId, &Option<SortId>)| {
            given.is_none_or(|given| self.spec.is_subsort(given, taken))
        };
        function.arguments.len() == given.len() && function.arguments.iter().zip(given).all(accepts)
    }

    /// The first hint for converting one of the `given` sorts to another of them, or to a `taken`
    /// one.
    fn conversion_hint_among(
        &self,
        given: &[Option<SortId>],
        taken: &[SortId],
    ) -> Option<&'static str> {
        let known: Vec<SortId> = given.iter().flatten().copied().collect();
        for &from in &known {
            for &to in known.iter().chain(taken) {
                if from != to
                    && let Some(hint) = self.conversion_hint(from, to)
                {
                    return Some(hint);
                }
            }
        }
        None
    }
}

/// The help for a library operator that is often tried on these sorts.
fn misuse_hint(operator: &str, given: &[&str]) -> Option<&'static str> {
    Some(match (operator, given) {
        ("-", ["natural"]) => "a `natural` is never negative; use the sort `integer`",
        ("<" | "<=" | ">" | ">=", ["boolean", _]) => {
            "comparisons do not chain; write `a < b and b < c`"
        }
        ("+", ["string", _]) => "join strings and lists with `|`",
        ("in", ["string", "string"]) => {
            "`in` looks for one character; write `includes (whole, part)`"
        }
        _ => return None,
    })
}
