//! The texts that were read, and positions in them.
//!
//! [`Sources`] owns every text. A [`Span`] is a small copyable range of bytes in one of the texts,
//! and becomes a line and a column only when it is shown.

/// Identifies a text in [`Sources`].
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct FileId(u32);

impl FileId {
    pub fn index(self) -> usize {
        self.0 as usize
    }
}

/// A range of bytes in one text.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Span {
    pub file: FileId,
    pub start: u32,
    pub end: u32,
}

impl Span {
    pub fn new(file: FileId, range: std::ops::Range<usize>) -> Self {
        Span { file, start: range.start as u32, end: range.end as u32 }
    }

    /// From the start of this span to the end of `other`.
    pub fn to(self, other: Span) -> Span {
        Span { end: other.end.max(self.end), ..self }
    }

    /// The empty span just after this one.
    pub fn after(self) -> Span {
        Span { start: self.end, ..self }
    }

    /// Whether `other` lies wholly inside this span.
    pub fn contains(self, other: Span) -> bool {
        self.file == other.file && self.start <= other.start && other.end <= self.end
    }

    pub fn range(self) -> std::ops::Range<usize> {
        self.start as usize..self.end as usize
    }
}

/// A position as people count it: lines and characters, from 1.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Location {
    pub file: String,
    pub line: usize,
    pub column: usize,
}

impl std::fmt::Display for Location {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{}:{}:{}", self.file, self.line, self.column)
    }
}

#[derive(Clone, Debug)]
struct File {
    name: String,
    text: String,
    /// The byte offset of each line, in order. The first is 0.
    line_starts: Vec<u32>,
}

/// Every text that a span can point into.
#[derive(Clone, Debug, Default)]
pub struct Sources {
    files: Vec<File>,
}

impl Sources {
    /// Stores a text, with every line ending changed to `\n`.
    pub fn add(&mut self, name: impl Into<String>, text: &str) -> FileId {
        let text = if text.contains('\r') {
            text.replace("\r\n", "\n").replace('\r', "\n")
        } else {
            text.to_owned()
        };

        let newlines = memchr::memchr_iter(b'\n', text.as_bytes());
        let mut line_starts = vec![0];
        line_starts.extend(newlines.map(|newline| newline as u32 + 1));

        self.files.push(File { name: name.into(), text, line_starts });
        FileId(self.files.len() as u32 - 1)
    }

    fn file(&self, id: FileId) -> &File {
        &self.files[id.0 as usize]
    }

    pub fn name(&self, file: FileId) -> &str {
        &self.file(file).name
    }

    pub fn names(&self) -> impl Iterator<Item = &str> {
        self.files.iter().map(|file| file.name.as_str())
    }

    pub fn text(&self, file: FileId) -> &str {
        &self.file(file).text
    }

    /// Each line of a text, without its end.
    pub fn lines(&self, file: FileId) -> impl Iterator<Item = &str> {
        let File { text, line_starts, .. } = self.file(file);
        let ends = line_starts[1..].iter().map(|&next| next as usize - 1).chain([text.len()]);
        line_starts.iter().zip(ends).map(|(&start, end)| &text[start as usize..end])
    }

    /// The span of a whole text.
    pub fn whole(&self, file: FileId) -> Span {
        Span::new(file, 0..self.text(file).len())
    }

    /// The text that a span covers.
    pub fn slice(&self, span: Span) -> &str {
        &self.text(span.file)[span.range()]
    }

    /// The text of a span on one line, without comments.
    pub fn excerpt(&self, span: Span) -> String {
        let code = self.slice(span).lines().map(|line| line.split(";;").next().unwrap_or(line));
        code.flat_map(str::split_whitespace).collect::<Vec<_>>().join(" ")
    }

    /// The line and column at which a span starts.
    pub fn locate(&self, span: Span) -> Location {
        let file = self.file(span.file);
        let line = file.line_starts.partition_point(|&start| start <= span.start);
        let before = &file.text[file.line_starts[line - 1] as usize..span.start as usize];
        Location { file: file.name.clone(), line, column: before.chars().count() + 1 }
    }

    /// The whole lines that a span touches.
    pub fn lines_of(&self, span: Span) -> Span {
        let text = self.text(span.file);
        let touched = span.range();
        let start = text[..touched.start].rfind('\n').map_or(0, |newline| newline + 1);
        let end = match text[touched.end..].find('\n') {
            Some(newline) => touched.end + newline,
            None => text.len(),
        };
        Span::new(span.file, start..end)
    }
}
