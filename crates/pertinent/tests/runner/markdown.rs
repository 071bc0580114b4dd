//! Reads a transcript into its sections, and each section into the files that it writes and the
//! commands that it runs.

use std::ops::Range;

/// The part of a transcript from one `## ` heading to the next, or the part before the first.
pub struct Section<'t> {
    pub title: &'t str,
    pub needed_tools: Vec<&'t str>,
    pub actions: Vec<Action<'t>>,
}

pub enum Action<'t> {
    WriteFile {
        name: &'t str,
        contents: String,
    },
    Run {
        command: &'t str,
        /// Where the transcript has the lines that the command must print.
        expected: Range<usize>,
    },
}

/// What the line that is being read belongs to.
#[derive(Clone, Copy)]
enum Context {
    Prose,
    FileBlock,
    ConsoleBlock,
    OtherBlock,
}

impl<'t> Section<'t> {
    fn new(title: &'t str) -> Self {
        Section { title, needed_tools: Vec::new(), actions: Vec::new() }
    }

    pub fn has_commands(&self) -> bool {
        self.actions.iter().any(|action| matches!(action, Action::Run { .. }))
    }

    /// Starts the block whose opening fence is followed by `label`.
    fn open_block(&mut self, label: &'t str) -> Context {
        if let Some((_language, name)) = label.split_once(" file=") {
            self.actions.push(Action::WriteFile { name, contents: String::new() });
            Context::FileBlock
        } else if label == "console" {
            Context::ConsoleBlock
        } else {
            Context::OtherBlock
        }
    }

    /// Takes in a line of a console block. The next line starts at the offset `end`.
    fn add_console_line(&mut self, line: &'t str, end: usize) {
        if let Some(command) = line.strip_prefix("$ ") {
            self.actions.push(Action::Run { command, expected: end..end });
        } else if let Some(Action::Run { expected, .. }) = self.actions.last_mut() {
            expected.end = end;
        }
    }

    fn add_file_line(&mut self, line: &str) {
        if let Some(Action::WriteFile { contents, .. }) = self.actions.last_mut() {
            contents.push_str(line);
            contents.push('\n');
        }
    }
}

pub fn sections(text: &str) -> Vec<Section<'_>> {
    let mut finished = Vec::new();
    let mut section = Section::new(text.lines().next().unwrap_or_default());
    let mut context = Context::Prose;
    let mut end = 0;

    for whole_line in text.split_inclusive('\n') {
        end += whole_line.len();
        let line = whole_line.trim_end_matches('\n');
        match (context, line.strip_prefix("```")) {
            (Context::Prose, Some(label)) => context = section.open_block(label),
            (Context::Prose, None) => {
                if let Some(title) = line.strip_prefix("## ") {
                    finished.push(std::mem::replace(&mut section, Section::new(title)));
                } else if let Some(tools) = needed_tools(line) {
                    section.needed_tools.extend(tools.split_whitespace());
                }
            }
            (_, Some(_)) => context = Context::Prose,
            (Context::FileBlock, None) => section.add_file_line(line),
            (Context::ConsoleBlock, None) => section.add_console_line(line, end),
            (Context::OtherBlock, None) => {}
        }
    }
    finished.push(section);
    finished
}

fn needed_tools(line: &str) -> Option<&str> {
    line.strip_prefix("<!-- needs:")?.strip_suffix("-->")
}
