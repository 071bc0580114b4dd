//! Finds what the entries of `path` hold for Java, and reads the compiler's errors about it.
//!
//! No build file is read. Every source under an entry is compiled, apart from tests, which would
//! need a test framework on the class path. Classes and jars that lie there are loaded as they are.

use std::path::{Path, PathBuf};

use pertinent_binding::protocol::SourcePosition;
use pertinent_drive::toolchain::store::{fingerprint, stamp};
use pertinent_drive::toolchain::{Errors, set_up_error, show_place};
use pertinent_syntax::{Diagnostic, Span};
use walkdir::{DirEntry, WalkDir};

/// The most compiler errors that are shown. One missing library can cause hundreds.
const MOST_ERRORS_SHOWN: usize = 5;
/// The most lines of detail for one error, such as the symbol that is missing. A list of overloads
/// can go on for much longer.
const MOST_DETAIL_LINES: usize = 4;

#[derive(Default)]
pub(super) struct JavaSources {
    /// The source files to compile.
    pub files: Vec<PathBuf>,
    /// The folders that the sources' packages start from, and the folders of their resources.
    pub roots: Vec<PathBuf>,
    /// The folders and jars to compile against.
    pub libraries: Vec<PathBuf>,
    /// A hash of the text of each source file.
    source_hashes: Vec<u64>,
    /// A hash of the size and time of each class file.
    class_hashes: Vec<u64>,
}

impl JavaSources {
    pub(super) fn find(search_path: &[PathBuf]) -> JavaSources {
        let mut sources = JavaSources::default();
        for start in search_path {
            if start.is_dir() {
                sources.libraries.push(start.clone());
            }
            let walk = WalkDir::new(start).follow_links(true).sort_by_file_name().into_iter();
            for entry in walk.filter_entry(|entry| !is_skipped(entry)).flatten() {
                match entry.path().extension().and_then(|extension| extension.to_str()) {
                    Some("java") => sources.add_source(entry.path()),
                    Some("class") => sources.class_hashes.push(fingerprint(stamp(entry.path()))),
                    // A jar counts only if it is an entry itself, or lies directly in one.
                    Some("jar") if entry.depth() <= 1 => sources.libraries.push(entry.into_path()),
                    _ => {}
                }
            }
        }
        sources
    }

    fn add_source(&mut self, file: &Path) {
        let bytes = std::fs::read(file).unwrap_or_default();
        let text = String::from_utf8_lossy(&bytes);
        let is_test = lines_after(&text, "import ")
            .any(|name| name.contains("org.junit.") || name.contains("org.testng."));
        if is_test || self.files.iter().any(|known| known == file) {
            return;
        }

        let root = package_root(file, &text);
        if !self.roots.iter().any(|known| known == root) {
            self.roots.push(root.to_owned());
            if root.ends_with("main/java") {
                self.roots.push(root.with_file_name("resources"));
            }
        }
        self.source_hashes.push(fingerprint(&bytes));
        self.files.push(file.to_owned());
    }

    pub(super) fn jars(&self) -> impl Iterator<Item = &PathBuf> {
        self.libraries.iter().filter(|library| library.is_file())
    }

    /// A hash that changes when a jar or a class file does.
    pub(super) fn binaries_fingerprint(&self) -> u64 {
        let jar_stamps: Vec<_> = self.jars().map(|jar| stamp(jar)).collect();
        fingerprint((&self.class_hashes, jar_stamps))
    }

    /// A hash that changes whenever the sources must be compiled again.
    pub(super) fn fingerprint(&self) -> u64 {
        let binaries = self.binaries_fingerprint();
        fingerprint((&self.files, &self.source_hashes, &self.libraries, binaries))
    }
}

/// Is an entry hidden, or is it the output or the tests of a Maven or Gradle build? Any of those
/// is still searched if `path` names it directly.
fn is_skipped(entry: &DirEntry) -> bool {
    if entry.depth() == 0 {
        return false;
    }
    let has_build_file_beside = || {
        let build_files = ["pom.xml", "build.gradle", "build.gradle.kts"];
        build_files.iter().any(|file| entry.path().with_file_name(file).exists())
    };
    match &*entry.file_name().to_string_lossy() {
        "node_modules" | "module-info.java" => true,
        "target" | "build" => has_build_file_beside(),
        name => name.starts_with('.') || entry.path().ends_with("src/test"),
    }
}

/// The rest of each line that starts with a keyword.
fn lines_after<'t>(text: &'t str, keyword: &'static str) -> impl Iterator<Item = &'t str> {
    text.lines().filter_map(move |line| line.trim().strip_prefix(keyword))
}

/// The folder that a source's package starts from. If the folders do not follow the package, that
/// is taken to be the folder of the source.
fn package_root<'f>(file: &'f Path, text: &str) -> &'f Path {
    let declaration = lines_after(text, "package ").next().unwrap_or_default();
    let package = declaration.split(';').next().unwrap_or_default().trim();
    let folder = file.parent().unwrap_or(file);
    if !folder.ends_with(package.replace('.', "/")) {
        return folder;
    }
    folder.ancestors().nth(package.split_terminator('.').count()).unwrap_or(folder)
}

/// The errors in what `javac` has printed. If none has a place, there is one at `span`.
pub(super) fn errors(printed: &str, project: &Path, span: Span) -> Errors {
    let lines: Vec<&str> = printed.lines().collect();
    let located = (0..lines.len()).filter_map(|start| parse_error(&lines[start..], project));
    let errors: Errors = located.take(MOST_ERRORS_SHOWN).collect();
    if !errors.is_empty() {
        return errors;
    }
    let message = format!("the program does not compile: {}", lines.first().unwrap_or(&""));
    vec![set_up_error(span, message).help("check `path` under [target]")]
}

/// The error that some lines start with, if they start with one. The compiler writes
/// `file:line: error: message`, the line of source, a caret, and then any details, indented.
fn parse_error(lines: &[&str], project: &Path) -> Option<Diagnostic> {
    let (location, problem) = lines.first()?.split_once(": error: ")?;
    let (file, line) = location.rsplit_once(':')?;
    let place =
        show_place(project, &SourcePosition { file: file.to_owned(), line: line.parse().ok()? });

    let mut message = format!("{place} does not compile: {problem}");
    let details = lines.iter().skip(3).take_while(|line| line.starts_with(' '));
    for detail in details.take(MOST_DETAIL_LINES) {
        message += "; ";
        message += &detail.split_whitespace().collect::<Vec<_>>().join(" ");
    }

    let error = set_up_error(None, message);
    if problem.ends_with("does not exist") {
        return Some(error.help(
            "list its library under `dependencies` or `path`, \
             or narrow `path` to the sources that are needed",
        ));
    }
    let source_line = lines.get(1).unwrap_or(&"").trim();
    Some(error.help(format!("correct it there: {source_line}")))
}
