//! Builds indented source text, line by line.

/// Lines of source, each at the depth that was current when it was added.
pub struct Lines {
    pub text: String,
    /// How many levels the next line is indented by.
    pub depth: usize,
    /// The white space for one level.
    indent: &'static str,
}

impl Lines {
    pub fn new(indent: &'static str) -> Self {
        Lines { text: String::new(), depth: 0, indent }
    }

    /// Adds each line of a text. An empty text is a blank line.
    pub fn add(&mut self, text: impl AsRef<str>) {
        for line in text.as_ref().split('\n') {
            if !line.is_empty() {
                self.text.extend(std::iter::repeat_n(self.indent, self.depth));
                self.text.push_str(line);
            }
            self.text.push('\n');
        }
    }

    /// Adds each of some texts.
    pub fn add_all(&mut self, texts: impl IntoIterator<Item = impl AsRef<str>>) {
        for text in texts {
            self.add(text);
        }
    }

    /// Adds an opening line, then what `body` adds one level deeper, and then a closing line unless
    /// that is empty.
    pub fn block(&mut self, open: impl AsRef<str>, close: &str, body: impl FnOnce(&mut Self)) {
        self.add(open);
        self.depth += 1;
        body(self);
        self.depth -= 1;
        if !close.is_empty() {
            self.add(close);
        }
    }
}
