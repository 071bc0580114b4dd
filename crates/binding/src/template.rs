//! Source with placeholders: `$class`, `$self`, and `$1`, `$2` for the parameters. `$$` is a dollar sign.

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Piece {
    Text(String),
    Dollar,
    Class,
    Receiver,
    /// Counted from 0.
    Parameter(usize),
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Template(Vec<Piece>);

impl Template {
    /// The template, or the placeholder in it that means nothing. A `$` before no name is plain text.
    pub fn parse(source: &str, parameters: usize) -> Result<Template, String> {
        let mut template = Vec::new();
        for (at, stretch) in source.split("$$").enumerate() {
            template.extend((at > 0).then_some(Piece::Dollar));
            Self::parse_stretch(stretch, parameters, &mut template)?;
        }
        Ok(Template(template))
    }

    fn parse_stretch(
        source: &str,
        parameters: usize,
        template: &mut Vec<Piece>,
    ) -> Result<(), String> {
        let mut pieces = source.split('$');
        template.push(Piece::Text(pieces.next().unwrap_or_default().to_owned()));
        for piece in pieces {
            let is_number = piece.starts_with(|c: char| c.is_ascii_digit());
            let (name, rest) = piece.split_at(
                piece
                    .find(
                        |c: char| if is_number { !c.is_ascii_digit() } else { !c.is_alphabetic() },
                    )
                    .unwrap_or(piece.len()),
            );
            template.push(match (name, name.parse::<usize>()) {
                ("", _) => Piece::Text("$".to_owned()),
                ("class", _) => Piece::Class,
                ("self", _) => Piece::Receiver,
                (_, Ok(position)) if (1..=parameters).contains(&position) => {
                    Piece::Parameter(position - 1)
                }
                _ => return Err(format!("${name}")),
            });
            template.push(Piece::Text(rest.to_owned()));
        }
        Ok(())
    }

    /// Takes a driver's spelling of it, which counts only the parameters that are no `results`.
    pub(crate) fn respell(&mut self, source: Option<&str>, results: &[bool]) {
        let inputs: Vec<usize> = (0..results.len()).filter(|&at| !results[at]).collect();
        if let Some(Template(pieces)) =
            source.and_then(|source| Template::parse(source, inputs.len()).ok())
        {
            let own = |piece| {
                if let Piece::Parameter(at) = piece { Piece::Parameter(inputs[at]) } else { piece }
            };
            self.0 = pieces.into_iter().map(own).collect();
        }
    }

    pub(crate) fn mentions(&self, piece: &Piece) -> bool {
        self.0.contains(piece)
    }

    pub fn fill(
        &self,
        class: &str,
        receiver: &str,
        parameter: impl FnMut(usize) -> String,
    ) -> String {
        self.write("$", class, receiver, parameter)
    }

    /// The source with its placeholders, where `number` gives that of each parameter.
    pub(crate) fn renumbered(&self, number: impl Fn(usize) -> usize) -> String {
        self.write("$$", "$class", "$self", |at| format!("${}", number(at)))
    }

    /// The source with other placeholders for the receiver and each parameter.
    pub(crate) fn rewritten(
        &self,
        receiver: &str,
        parameter: impl FnMut(usize) -> String,
    ) -> String {
        self.write("$$", "$class", receiver, parameter)
    }

    fn write(
        &self,
        dollar: &str,
        class: &str,
        receiver: &str,
        mut parameter: impl FnMut(usize) -> String,
    ) -> String {
        let text = |(index, piece): (usize, &Piece)| match piece {
            Piece::Text(text) => text.clone(),
            Piece::Dollar => dollar.to_owned(),
            Piece::Class => class.to_owned(),
            Piece::Receiver => receiver.to_owned(),
            Piece::Parameter(at) => {
                let value = parameter(*at);
                // `5.real` and `-2 ** 2` would not mean what the template does.
                let binds_tightly = matches!(self.0.get(index + 1), Some(Piece::Text(next)) if next.starts_with('.') || next.trim_start().starts_with("**"));
                let is_number = value.starts_with(|c: char| c == '-' || c.is_ascii_digit());
                // Nor would `(Object) -2` and `--2`.
                let follows = matches!(&self.0[index - 1], Piece::Text(last) if last.trim_end().ends_with([')', '-']));
                if (binds_tightly && is_number) || (follows && value.starts_with('-')) {
                    format!("({value})")
                } else {
                    value
                }
            }
        };
        self.0.iter().enumerate().map(text).collect()
    }

    /// The member that it starts by naming, as `pop` in `$self.pop()`.
    pub(crate) fn member(&self) -> Option<&str> {
        let [_, Piece::Receiver, Piece::Text(text), ..] = &self.0[..] else { return None };
        text.strip_prefix('.')?.split(|c: char| !c.is_alphanumeric() && c != '_').next()
    }

    /// The parameter whose member it calls, as in `$1.push($2)`, if it has no other statement.
    pub fn called_parameter(&self) -> Option<usize> {
        let [Piece::Text(before), Piece::Parameter(parameter), Piece::Text(after), ..] =
            &self.0[..]
        else {
            return None;
        };
        let has_statements =
            self.0.iter().any(|piece| matches!(piece, Piece::Text(text) if text.contains(';')));
        (before.is_empty() && after.starts_with('.') && !has_statements).then_some(*parameter)
    }

    /// The names in its plain text that follow a dot, as `pop` does in `$self.pop()`.
    pub(crate) fn members(&self) -> impl Iterator<Item = &str> {
        let texts = self
            .0
            .iter()
            .filter_map(|piece| if let Piece::Text(text) = piece { Some(text) } else { None });
        let qualified = texts.flat_map(|text| text.split('.').skip(1));
        qualified.filter_map(|rest| {
            rest.trim_start().split(|c: char| !c.is_alphanumeric() && c != '_').next()
        })
    }

    /// The words of its plain text.
    pub fn words(&self) -> impl Iterator<Item = &str> {
        let texts = self
            .0
            .iter()
            .filter_map(|piece| if let Piece::Text(text) = piece { Some(text) } else { None });
        let words = texts
            .flat_map(|text| text.split("..."))
            .flat_map(|text| text.split(|c: char| !c.is_alphanumeric() && c != '_' && c != '.'));
        words.filter_map(|dotted| dotted.split('.').next())
    }
}

impl std::fmt::Display for Template {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(&self.renumbered(|at| at + 1))
    }
}
