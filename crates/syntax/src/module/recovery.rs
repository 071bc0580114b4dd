//! Recognises habits from other languages, so that each is one error and reading goes on as it was meant.

use super::Parser;
use super::keyword::Keyword;
use crate::ast::{ClauseKind, Module};
use crate::phrase::{self, find};
use crate::{Code, Diagnostic, Token};

impl Parser<'_> {
    /// Reports and passes a comment in the style of another language.
    pub(super) fn skip_foreign_comment(&mut self, section: Keyword) -> bool {
        let (tokens, first) = (self.tokens, &self.tokens[self.at]);
        let second =
            tokens.get(self.at + 1).filter(|token| token.glued).map_or("", |token| &token.text);
        // `#` is also the length of a list.
        let takes_names = matches!(
            section,
            Keyword::Interface
                | Keyword::Body
                | Keyword::End
                | Keyword::Methods(_)
                | Keyword::Place
                | Keyword::Initial
        );
        let closer = match (first.text.as_str(), second) {
            ("/", "*") => Some("/"),
            ("(", "*") => Some(")"),
            ("//", _) | ("-", "-") => None,
            ("#", "") if takes_names => None,
            _ => return false,
        };
        let error = Diagnostic::new(Code::Syntax, first.span, "this is no comment");
        self.errors.push(error.help("a comment starts with `;;`"));
        let closed = closer.and_then(|closer| {
            (self.at + 3..=tokens.len())
                .find(|&end| tokens[end - 2].is("*") && tokens[end - 1].is(closer))
        });
        let next_line = || (self.at + 1..tokens.len()).find(|&at| tokens[at].starts_line);
        self.at = closed.or_else(next_line).unwrap_or(tokens.len());
        true
    }

    pub(super) fn miscased_header(&mut self) -> Option<Keyword> {
        let found = Keyword::in_any_case(self.tokens.get(self.at)?);
        self.taken_for(found.filter(|(keyword, _)| {
            matches!(keyword, Keyword::Adt | Keyword::Class | Keyword::Object)
        }))
    }

    pub(super) fn misspelt_keyword(
        &mut self,
        module: &Module,
        section: Keyword,
    ) -> Option<Keyword> {
        let (word, rest) = (&self.tokens[self.at], &self.tokens[self.at + 1..]);
        let ends_module = word.text.eq_ignore_ascii_case("end")
            && phrase::leading_name(rest).is_some_and(|(name, _)| name.text == module.name);
        // Only a keyword can stand here, so `sort` and `type` are not names.
        let needs_keyword = ends_module || matches!(section, Keyword::Interface | Keyword::Body);
        let miscased = needs_keyword.then(|| Keyword::in_any_case(word)).flatten();
        self.taken_for(miscased.or_else(|| Keyword::misspelt(word, rest.first()?)))
    }

    fn taken_for(&mut self, meant: Option<(Keyword, String)>) -> Option<Keyword> {
        let (keyword, spelling) = meant?;
        let word = &self.tokens[self.at];
        let error =
            Diagnostic::new(Code::Syntax, word.span, format!("`{}` is not a keyword", word.text));
        let why = if spelling.eq_ignore_ascii_case(&word.text) {
            " Keywords are capitalised"
        } else {
            ""
        };
        self.errors.push(error.help(format!("did you mean `{spelling}`?{why}")));
        Some(keyword)
    }

    /// The section that a statement belongs in: the current one, unless it is plainly an axiom.
    pub(super) fn section_for(&mut self, section: Keyword, tokens: &[Token]) -> Keyword {
        let has = |texts| find(tokens, texts).is_some();
        let reads = tokens.windows(2).any(|pair| pair[0].is(":") && pair[1].is("?"));
        let is_axiom = match section {
            Keyword::Initial | Keyword::Where => {
                reads || (has(&["->", "=>", "With"]) && has(&[":"]))
            }
            Keyword::Body | Keyword::Operation | Keyword::Generator => {
                has(&["="]) && !has(&[":", "_"])
            }
            _ => false,
        };
        if !is_axiom {
            return section;
        }
        let error =
            Diagnostic::new(Code::Syntax, tokens[0].span, "this axiom stands in another section");
        self.errors.push(error.help("write `Axioms` before it"));
        Keyword::Clauses(ClauseKind::Axiom)
    }
}
