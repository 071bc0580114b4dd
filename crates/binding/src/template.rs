//! Source with placeholders: `$class`, `$self`, and `$1`, `$2` for the parameters.

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Piece {
    Text(String),
    Class,
    Receiver,
    /// Counted from 0.
    Parameter(usize),
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Template(Vec<Piece>);

impl Template {
    /// The template, or the placeholder in it that means nothing. A `$` before no name is plain text.
    pub(crate) fn parse(source: &str, parameters: usize) -> Result<Template, String> {
        let mut pieces = source.split('$');
        let mut template = vec![Piece::Text(pieces.next().unwrap_or_default().to_owned())];
        for piece in pieces {
            let is_number = piece.starts_with(|c: char| c.is_ascii_digit());
            let (name, rest) = piece.split_at(
                piece
                    .find(|c: char| if is_number { !c.is_ascii_digit() } else { !c.is_alphabetic() })
                    .unwrap_or(piece.len()),
            );
            template.push(match (name, name.parse::<usize>()) {
                ("", _) => Piece::Text("$".to_owned()),
                ("class", _) => Piece::Class,
                ("self", _) => Piece::Receiver,
                (_, Ok(position)) if (1..=parameters).contains(&position) => Piece::Parameter(position - 1),
                _ => return Err(format!("${name}")),
            });
            template.push(Piece::Text(rest.to_owned()));
        }
        Ok(Template(template))
    }

    pub(crate) fn mentions(&self, piece: &Piece) -> bool {
        self.0.contains(piece)
    }

    pub fn fill(&self, class: &str, receiver: &str, mut parameter: impl FnMut(usize) -> String) -> String {
        let text = |piece: &Piece| match piece {
            Piece::Text(text) => text.clone(),
            Piece::Class => class.to_owned(),
            Piece::Receiver => receiver.to_owned(),
            Piece::Parameter(at) => parameter(*at),
        };
        self.0.iter().map(text).collect()
    }
}

impl std::fmt::Display for Template {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(&self.fill("$class", "$self", |at| format!("${}", at + 1)))
    }
}
