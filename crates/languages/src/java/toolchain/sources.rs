//! What the entries of `path` hold for Java: sources to compile, and classes and jars to load.

use std::path::{Path, PathBuf};

use pertinent_binding::protocol::Place;
use pertinent_drive::toolchain::Errors;
use pertinent_drive::toolchain::store::{fingerprint, stamp};
use pertinent_drive::toolchain::{place, set_up_error};
use pertinent_syntax::Span;
use walkdir::{DirEntry, WalkDir};

const SHOWN_ERRORS: usize = 5;

#[derive(Default)]
pub(super) struct Sources {
    pub files: Vec<PathBuf>,
    /// The folders that their packages start from, and those of their resources.
    pub roots: Vec<PathBuf>,
    /// The class path to compile with.
    pub libraries: Vec<PathBuf>,
    /// Of the text of each source.
    contents: Vec<u64>,
    /// Of the stamp of each class file.
    classes: Vec<u64>,
}

/// Is it hidden, or the output or the tests of a Maven or Gradle build? Each of those can still be named in `path`.
fn is_passed_over(entry: &DirEntry) -> bool {
    let (name, parent) =
        (entry.file_name().to_string_lossy(), entry.path().parent().unwrap_or(entry.path()));
    let is_built = || {
        ["pom.xml", "build.gradle", "build.gradle.kts"]
            .iter()
            .any(|file| parent.join(file).exists())
    };
    entry.depth() > 0
        && (name.starts_with('.')
            || ["node_modules", "module-info.java"].contains(&&*name)
            || (["target", "build"].contains(&&*name) && is_built())
            || entry.path().ends_with("src/test"))
}

impl Sources {
    pub(super) fn find(path: &[PathBuf]) -> Sources {
        let mut sources = Sources::default();
        for start in path {
            sources.libraries.extend(start.is_dir().then(|| start.clone()));
            let walk = WalkDir::new(start).follow_links(true).sort_by_file_name().into_iter();
            for entry in walk.filter_entry(|entry| !is_passed_over(entry)).flatten() {
                match entry.path().extension().and_then(|extension| extension.to_str()) {
                    Some("java") => sources.add(entry.path()),
                    Some("class") => sources.classes.push(fingerprint(stamp(entry.path()))),
                    Some("jar") if entry.depth() <= 1 => sources.libraries.push(entry.into_path()),
                    _ => {}
                }
            }
        }
        sources
    }

    fn add(&mut self, file: &Path) {
        let bytes = std::fs::read(file).unwrap_or_default();
        let text = String::from_utf8_lossy(&bytes);
        let after = |word: &'static str| {
            text.lines().filter_map(move |line| line.trim().strip_prefix(word))
        };
        let is_test = after("import ")
            .any(|name| name.contains("org.junit.") || name.contains("org.testng."));
        if is_test || self.files.iter().any(|known| known == file) {
            return;
        }
        let package =
            after("package ").find_map(|rest| rest.split(';').next()).unwrap_or_default().trim();
        let folder = file.parent().unwrap_or(file);
        let depth = if folder.ends_with(package.replace('.', "/")) {
            package.split_terminator('.').count()
        } else {
            0
        };
        let root = folder.ancestors().nth(depth).unwrap_or(folder).to_owned();
        if !self.roots.contains(&root) {
            let resources = root.ends_with("main/java").then(|| root.with_file_name("resources"));
            self.roots.extend([root].into_iter().chain(resources));
        }
        self.contents.push(fingerprint(&bytes));
        self.files.push(file.to_owned());
    }

    /// It changes when a jar or a class file does.
    pub(super) fn compiled(&self) -> u64 {
        let jars = self.libraries.iter().filter(|library| library.is_file()).map(|jar| stamp(jar));
        fingerprint((&self.classes, jars.collect::<Vec<_>>()))
    }

    pub(super) fn fingerprint(&self) -> u64 {
        fingerprint((&self.files, &self.contents, &self.libraries, self.compiled()))
    }
}

/// The errors in what `javac` printed, each with its place in the program.
pub(super) fn errors(printed: &str, folder: &Path, span: Span) -> Errors {
    let lines: Vec<&str> = printed.lines().collect();
    let error = |(at, line): (usize, &&str)| {
        let (location, message) = line.split_once(": error: ")?;
        let (file, number) = location.rsplit_once(':')?;
        let place = place(folder, &Place { file: file.to_owned(), line: number.parse().ok()? });
        // The line of source and a caret come first, then any details.
        let details = lines.iter().skip(at + 3).take_while(|line| line.starts_with(' ')).take(4);
        let words = details
            .map(|line| format!("; {}", line.split_whitespace().collect::<Vec<_>>().join(" ")));
        let help = if message.ends_with("does not exist") {
            "list its library under `dependencies` or `path`, or narrow `path` to the sources that are needed"
                .to_owned()
        } else {
            format!("correct it there: {}", lines.get(at + 1).unwrap_or(&"").trim())
        };
        Some(
            set_up_error(
                None,
                format!("{place} does not compile: {message}{}", words.collect::<String>()),
            )
            .help(help),
        )
    };
    let found: Errors = lines.iter().enumerate().filter_map(error).take(SHOWN_ERRORS).collect();
    let other = || {
        set_up_error(
            span,
            format!("the program does not compile: {}", lines.first().unwrap_or(&"")),
        )
    };
    if found.is_empty() { vec![other().help("check `path` under [target]")] } else { found }
}
