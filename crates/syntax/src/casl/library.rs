//! Cuts a file into downloads and definitions, and gathers its annotations on precedence.

use super::cursor::{Cursor, Parsed};
use super::lexer::{Annotation, lex};
use super::structure::unsupported;
use super::{Definition, Download, Library, Precedence};
use crate::ast::Part;
use crate::{FileId, Name, Sources, Token, limits, phrase};

pub fn parse(sources: &Sources, file: FileId) -> Library {
    let mut library = Library::default();
    let (tokens, annotations) = lex(sources, sources.whole(file), &mut library.errors);
    for annotation in &annotations {
        let noted = note_precedence(sources, annotation, &mut library.precedence);
        library.errors.extend(noted.err());
    }
    let starts: Vec<usize> =
        (0..tokens.len()).filter(|&at| at == 0 || starts_item(&tokens, at)).collect();
    for (&at, end) in starts.iter().zip(starts.iter().skip(1).copied().chain([tokens.len()])) {
        let mut cursor =
            Cursor { tokens: &tokens[..end], annotations: &annotations, sources, at, depth: 0 };
        let read = cursor.library_item(&mut library);
        library.errors.extend(read.err());
    }
    library.errors.truncate(limits::ERRORS);
    library
}

fn starts_item(tokens: &[Token], at: usize) -> bool {
    let is = |at: usize, texts: &[&str]| {
        tokens.get(at).is_some_and(|token| texts.iter().any(|text| token.is(text)))
    };
    let after_path =
        || (at + 2..tokens.len()).take(limits::CASL_NAME).find(|&next| !tokens[next].glued);
    match tokens[at].text.as_str() {
        "spec" => !is(at - 1, &["arch", "unit"]),
        "arch" | "unit" => is(at + 1, &["spec"]) && !is(at - 1, &[":"]),
        "view" => !is(at - 1, &["["]),
        "from" => after_path().is_some_and(|next| is(next, &["get", "version"])),
        _ => false,
    }
}

impl Cursor<'_> {
    fn library_item(&mut self, library: &mut Library) -> Parsed<()> {
        let (start, is_view) = (self.at, self.is_at(0, &["view"]));
        if self.eat(&["spec", "view"]) {
            let name = self.word("a name")?;
            library.definitions.push(Definition { name, is_view, text: self.generic(is_view) });
            return Ok(());
        }
        if self.is_at(0, &["arch", "unit"]) && self.is_at(1, &["spec"]) {
            let what = if self.is_at(0, &["arch"]) {
                "an architectural specification"
            } else {
                "a unit specification"
            };
            self.at += 2;
            let error = unsupported(what, self.since(start))
                .help("test the specification of each unit by itself");
            library.definitions.push(Definition {
                name: self.word("a name")?,
                is_view,
                text: Err(error),
            });
            return Ok(());
        }
        if self.eat(&["library"]) {
            library.name = Some(self.path()?.text);
        } else if self.eat(&["from"]) {
            let name = self.path()?;
            self.expect("get")?;
            let items = self.list(",", |cursor| {
                let theirs = cursor.word("the name of a specification")?;
                let ours =
                    if cursor.eat(&["|->"]) { cursor.word("a name")? } else { theirs.clone() };
                Ok((theirs, ours))
            })?;
            self.eat(&["end"]);
            library.downloads.push(Download { library: name, items });
        }
        if self.eat(&["logic"]) && !self.eat(&["CASL"]) {
            return Err(unsupported("another logic", self.here()).help("only CASL itself is read"));
        }
        self.peek().map_or(Ok(()), |_| Err(self.expected("`spec`, `view` or `from`")))
    }

    /// The name of a library. Its version is passed over.
    fn path(&mut self) -> Parsed<Name> {
        let touching = |cursor: &mut Self| {
            let start = cursor.at;
            cursor.peek().ok_or_else(|| cursor.expected("the name of a library"))?;
            cursor.at +=
                1 + cursor.tokens[start + 1..].iter().take_while(|token| token.glued).count();
            Ok(phrase::join(&cursor.tokens[start..cursor.at]))
        };
        let name = touching(self)?;
        if self.eat(&["version"]) { touching(self).map(|_| name) } else { Ok(name) }
    }

    /// The keywords of those names in a list that are infix.
    fn infixes(&mut self) -> Parsed<Vec<String>> {
        let names = self.list(",", Self::name)?.into_iter();
        let infixes = names.filter_map(|name| match &name.id.notation(0)[..] {
            [Part::Operand, Part::Keyword(keyword), Part::Operand] => Some(keyword.clone()),
            _ => None,
        });
        Ok(infixes.take(limits::CASL_NAME).collect())
    }

    fn braced_infixes(&mut self) -> Parsed<Vec<String>> {
        self.expect("{")?;
        let infixes = self.infixes()?;
        self.expect("}").map(|()| infixes)
    }
}

fn note_precedence(
    sources: &Sources,
    annotation: &Annotation,
    precedence: &mut Precedence,
) -> Parsed<()> {
    if !["prec", "left_assoc", "right_assoc"].contains(&annotation.word.as_str()) {
        return Ok(());
    }
    let (tokens, _) = lex(sources, annotation.text, &mut Vec::new());
    let mut cursor = Cursor { tokens: &tokens, annotations: &[], sources, at: 0, depth: 0 };
    match annotation.word.as_str() {
        _ if tokens.is_empty() => {}
        "left_assoc" => precedence.left.extend(cursor.infixes()?),
        "right_assoc" => precedence.right.extend(cursor.infixes()?),
        _ => {
            let looser = cursor.braced_infixes()?;
            if !cursor.eat(&["<>"]) {
                cursor.expect("<")?;
                for tighter in cursor.braced_infixes()? {
                    precedence
                        .looser
                        .extend(looser.iter().map(|own| (own.clone(), tighter.clone())));
                }
            }
        }
    }
    Ok(())
}
