//! Cuts a CASL file into its downloads (`from .. get ..`) and definitions, and gathers its
//! annotations on precedence.
//!
//! The cuts are found by keywords alone, before anything is parsed. So a syntax error, or a missing
//! `end`, cannot run on into the next definition.

use super::cursor::{Cursor, Parsed};
use super::lexer::{CaslAnnotation, lex};
use super::structure::unsupported;
use super::{Definition, Download, DownloadItem, Library, Precedence};
use crate::ast::NotationPart;
use crate::{FileId, Name, Sources, Token, limits, phrase};

/// Parses a file. An error is kept in the definition that it lies in, or else in
/// [`Library::errors`].
pub fn parse(sources: &Sources, file: FileId) -> Library {
    let mut library = Library::default();
    let (tokens, annotations) = lex(sources, sources.whole(file), &mut library.errors);
    for annotation in &annotations {
        if let Err(error) = note_precedence(sources, annotation, &mut library.precedence) {
            library.errors.push(error);
        }
    }

    let mut cuts: Vec<usize> =
        (0..tokens.len()).filter(|&position| starts_item(&tokens, position)).collect();
    cuts.push(tokens.len());
    for cut in cuts.windows(2) {
        let mut cursor = Cursor {
            tokens: &tokens[..cut[1]],
            annotations: &annotations,
            sources,
            position: cut[0],
            depth: 0,
        };
        if let Err(error) = cursor.library_item(&mut library) {
            library.errors.push(error);
        }
    }
    library.errors.truncate(limits::ERRORS);
    library
}

/// Whether the file's heading, a download or a definition starts at a position.
fn starts_item(tokens: &[Token], position: usize) -> bool {
    let Some(previous) = tokens[..position].last() else { return true };
    let following = &tokens[position + 1..];

    match tokens[position].text.as_str() {
        "spec" => !previous.is_any(&["arch", "unit"]),
        "arch" | "unit" => phrase::starts_with(following, "spec") && !previous.is(":"),
        // `[view V]` is an argument.
        "view" => !previous.is("["),
        // `from` may also be a keyword of an operation, so what follows the library's path decides.
        "from" => {
            let after_path =
                following.iter().skip(1).take(limits::CASL_NAME).find(|token| !token.glued);
            after_path.is_some_and(|token| token.is_any(&["get", "version"]))
        }
        _ => false,
    }
}

impl Cursor<'_> {
    /// Reads all the cursor's tokens as one item, and adds it to the library.
    fn library_item(&mut self, library: &mut Library) -> Parsed<()> {
        let is_view = self.is_at(&["view"]);
        if self.eat(&["spec", "view"]) {
            let name = self.word("a name")?;
            library.definitions.push(Definition {
                name,
                is_view,
                body: self.definition_body(is_view),
            });
            return Ok(());
        }
        if self.is_at(&["arch", "unit"]) && self.second_is(&["spec"]) {
            library.definitions.push(self.unsupported_definition()?);
            return Ok(());
        }

        if self.eat(&["library"]) {
            library.name = Some(self.library_name()?.text);
        } else if self.eat(&["from"]) {
            library.downloads.push(self.download()?);
        }
        if self.eat(&["logic"]) && !self.eat(&["CASL"]) {
            return Err(unsupported("another logic", self.here()).help("only CASL itself is read"));
        }
        if self.peek().is_some() {
            return Err(self.expected("`spec`, `view` or `from`"));
        }
        Ok(())
    }

    /// Reads only the name of an `arch spec` or a `unit spec`, so that a use of it can be
    /// explained.
    fn unsupported_definition(&mut self) -> Parsed<Definition> {
        let start = self.position;
        let what = if self.is_at(&["arch"]) {
            "an architectural specification"
        } else {
            "a unit specification"
        };
        self.position += 2;
        let error = unsupported(what, self.since(start))
            .help("test the specification of each unit by itself");
        Ok(Definition { name: self.word("a name")?, is_view: false, body: Err(error) })
    }

    /// Reads what follows `from`.
    fn download(&mut self) -> Parsed<Download> {
        let library = self.library_name()?;
        self.expect("get")?;
        let items = self.list(",", |cursor| {
            let remote = cursor.word("the name of a specification")?;
            let local = if cursor.eat(&["|->"]) { cursor.word("a name")? } else { remote.clone() };
            Ok(DownloadItem { remote, local })
        })?;
        self.eat(&["end"]);
        Ok(Download { library, items })
    }

    /// Reads the name of a library, such as `Basic/Numbers`. Its version is passed over.
    fn library_name(&mut self) -> Parsed<Name> {
        let name = self.touching_tokens()?;
        if self.eat(&["version"]) {
            self.touching_tokens()?;
        }
        Ok(name)
    }

    /// Takes the tokens up to the next space, as one name.
    fn touching_tokens(&mut self) -> Parsed<Name> {
        if self.peek().is_none() {
            return Err(self.expected("the name of a library"));
        }
        let start = self.position;
        self.position += 1;
        while self.peek().is_some_and(|token| token.glued) {
            self.position += 1;
        }
        Ok(phrase::join(&self.tokens[start..self.position]))
    }

    /// Reads a list of names, and returns the keyword of each that has the form `__ keyword __`.
    fn infixes(&mut self) -> Parsed<Vec<String>> {
        let mut keywords = Vec::new();
        for name in self.list(",", Self::name)? {
            if let [NotationPart::Operand, NotationPart::Keyword(keyword), NotationPart::Operand] =
                &name.id.notation(0)[..]
            {
                keywords.push(keyword.clone());
            }
        }
        // `%prec` relates each operator of one list to each of another, which takes quadratic room.
        keywords.truncate(limits::CASL_NAME);
        Ok(keywords)
    }

    fn braced_infixes(&mut self) -> Parsed<Vec<String>> {
        self.expect("{")?;
        let infixes = self.infixes()?;
        self.expect("}")?;
        Ok(infixes)
    }

    /// Reads the `{looser} < {tighter}` of a `%prec`, as pairs of operators. `<>` gives no pairs.
    fn precedence_pairs(&mut self) -> Parsed<Vec<(String, String)>> {
        let looser_operators = self.braced_infixes()?;
        if self.eat(&["<>"]) {
            return Ok(Vec::new());
        }
        self.expect("<")?;

        let mut pairs = Vec::new();
        for tighter in self.braced_infixes()? {
            pairs.extend(looser_operators.iter().map(|looser| (looser.clone(), tighter.clone())));
        }
        Ok(pairs)
    }
}

/// Adds what an annotation says to `precedence`, if it is about precedence.
fn note_precedence(
    sources: &Sources,
    annotation: &CaslAnnotation,
    precedence: &mut Precedence,
) -> Parsed<()> {
    if !["prec", "left_assoc", "right_assoc"].contains(&annotation.word.as_str()) {
        return Ok(());
    }
    let (tokens, _) = lex(sources, annotation.text, &mut Vec::new());
    if tokens.is_empty() {
        return Ok(());
    }

    let mut cursor = Cursor { tokens: &tokens, annotations: &[], sources, position: 0, depth: 0 };
    match annotation.word.as_str() {
        "left_assoc" => precedence.left.extend(cursor.infixes()?),
        "right_assoc" => precedence.right.extend(cursor.infixes()?),
        _ => precedence.looser.extend(cursor.precedence_pairs()?),
    }
    Ok(())
}
