//! Recognises habits from other languages in a CO-OPN/2 module: their comments, lower-case or
//! misspelt keywords, and axioms with no `Axioms` before them.
//!
//! Each slip is reported once, and the parser then goes on as the author meant. Otherwise one slip
//! would spoil every statement after it.

use super::ModuleParser;
use super::keyword::{Correction, Keyword};
use crate::ast::{ClauseKind, Module};
use crate::phrase::{self, contains};
use crate::{Code, Diagnostic, Token};

impl ModuleParser<'_> {
    /// Reports and passes a comment in the style of another language, if one starts here.
    pub(super) fn skip_foreign_comment(&mut self, section: Keyword) -> bool {
        let first = &self.tokens[self.position];
        let touching = match self.tokens.get(self.position + 1) {
            Some(second) if second.glued => second.text.as_str(),
            _ => "",
        };
        // `#` is also the length of a list, so it may start an equation or declare an operation.
        let hash_starts_comment = matches!(
            section,
            Keyword::Interface
                | Keyword::Body
                | Keyword::End
                | Keyword::Methods(_)
                | Keyword::Place
                | Keyword::Initial
        );

        self.position = match (first.text.as_str(), touching) {
            ("/", "*") => self.end_of_block_comment("/"),
            ("(", "*") => self.end_of_block_comment(")"),
            ("//", _) | ("-", "-") => self.start_of_next_line(),
            ("#", "") if hash_starts_comment => self.start_of_next_line(),
            _ => return false,
        };
        let error = Diagnostic::new(Code::Syntax, first.span, "this is no comment");
        self.errors.push(error.help("a comment starts with `;;`"));
        true
    }

    /// The position after the next `*` and `closer`. A comment that lacks them ends with its line.
    fn end_of_block_comment(&self, closer: &str) -> usize {
        (self.position + 3..=self.tokens.len())
            .find(|&end| self.tokens[end - 2].is("*") && self.tokens[end - 1].is(closer))
            .unwrap_or_else(|| self.start_of_next_line())
    }

    fn start_of_next_line(&self) -> usize {
        (self.position + 1..self.tokens.len())
            .find(|&position| self.tokens[position].starts_line)
            .unwrap_or(self.tokens.len())
    }

    /// Reports `class`, `adt` or `object` in the wrong letter case, and gives the keyword that is
    /// meant.
    pub(super) fn miscased_header(&mut self) -> Option<Keyword> {
        let correction = Correction::of_case(self.tokens.get(self.position)?)?;
        if !matches!(correction.keyword, Keyword::Adt | Keyword::Class | Keyword::Object) {
            return None;
        }
        Some(self.accept(correction))
    }

    /// Reports a word that was meant to open a section or end the module, and gives the keyword
    /// that is meant.
    pub(super) fn misspelt_keyword(
        &mut self,
        module: &Module,
        section: Keyword,
    ) -> Option<Keyword> {
        let word = &self.tokens[self.position];
        let rest = &self.tokens[self.position + 1..];
        let ends_module = word.text.eq_ignore_ascii_case("end")
            && phrase::leading_name(rest).is_some_and(|(name, _)| name.text == module.name);

        // Where only a keyword can stand, `sort` and `type` are not names.
        let needs_keyword = ends_module || matches!(section, Keyword::Interface | Keyword::Body);
        if needs_keyword && let Some(correction) = Correction::of_case(word) {
            return Some(self.accept(correction));
        }
        let correction = Correction::of_spelling(word, rest.first()?)?;
        Some(self.accept(correction))
    }

    /// Reports that the next word is not a keyword, and gives the keyword to read it as.
    fn accept(&mut self, Correction { keyword, spelling }: Correction) -> Keyword {
        let word = &self.tokens[self.position];
        let mut help = format!("did you mean `{spelling}`?");
        if spelling.eq_ignore_ascii_case(&word.text) {
            help.push_str(" Keywords are capitalised");
        }
        let message = format!("`{}` is not a keyword", word.text);
        self.errors.push(Diagnostic::new(Code::Syntax, word.span, message).help(help));
        keyword
    }

    /// The section that a statement belongs in. That is `section`, unless the statement is plainly
    /// a misplaced axiom, which is reported.
    pub(super) fn section_for(&mut self, section: Keyword, tokens: &[Token]) -> Keyword {
        let is_axiom = match section {
            Keyword::Initial | Keyword::Where => looks_like_behaviour(tokens),
            Keyword::Body | Keyword::Operation | Keyword::Generator => {
                contains(tokens, &["="]) && !contains(tokens, &[":", "_"])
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

/// Whether a statement has the form `event : ?place token` or `event : pre -> post`.
fn looks_like_behaviour(tokens: &[Token]) -> bool {
    let reads_token = tokens.windows(2).any(|pair| pair[0].is(":") && pair[1].is("?"));
    reads_token || (contains(tokens, &["->", "=>", "With"]) && contains(tokens, &[":"]))
}
