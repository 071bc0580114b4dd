//! A language with no reflection, whose driver is a program that is generated for the binding.
//!
//! The compiler is asked what reflection would tell: it is given each way to write a call, and the first that it
//! accepts is taken. Its verdicts and the program are kept until the binding or the code changes.

mod inquiry;
mod listing;
mod operations;
mod questions;

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::Command;

use pertinent_binding::protocol::{Definition, Description, Role, Shape};
use pertinent_binding::{Binding, Config, Located, Target, Template};
use pertinent_semantics::Model;
use pertinent_spec::ClassId;

use super::store::{Store, unpack};
use super::{Advice, Errors, Launch, Toolchain};
use inquiry::Inquiry;
pub use listing::{Complaint, Grade, Listing, Origin};
pub use questions::{Purpose, Wanted};

/// The name of the driver in its folder.
const EXECUTABLE: &str = if cfg!(windows) { "driver.exe" } else { "driver" };

/// A definition, with all that its code depends on. Classes are known by their positions in the binding.
#[derive(Clone)]
pub struct Snippet {
    pub definition: Definition,
    pub class: usize,
    /// For each parameter that is an object, the classes that it may be of.
    pub classes: Vec<Vec<usize>>,
    /// The specification says that it changes nothing.
    pub observes: bool,
    /// One of [`Compiler::choices`] for the receiver, then for each parameter.
    pub choices: Vec<usize>,
}

impl Snippet {
    pub fn is_statement(&self) -> bool {
        matches!(self.definition.role, Role::Setup | Role::Teardown)
    }

    /// Each way to give every object parameter one of its classes.
    pub fn casts(&self) -> Vec<Vec<Option<usize>>> {
        let options = |classes: &Vec<usize>| {
            classes.iter().copied().map(Some).chain(classes.is_empty().then_some(None)).collect()
        };
        product(self.classes.iter().map(options))
    }
}

/// Each way to take one from every list, the first ones first.
pub fn product<T: Clone>(lists: impl IntoIterator<Item = Vec<T>>) -> Vec<Vec<T>> {
    lists.into_iter().fold(vec![Vec::new()], |heads, list| {
        let longer = |head: &Vec<T>| {
            list.iter()
                .map(|item| [&head[..], std::slice::from_ref(item)].concat())
                .collect::<Vec<_>>()
        };
        heads.iter().flat_map(longer).collect()
    })
}

/// Something to put to the compiler.
#[derive(Clone)]
pub enum Trial {
    Call(Box<Snippet>),
    /// An enumeration, and a member that it may have.
    Member(String, String),
    Exception(String),
}

/// What a program is generated from.
#[derive(Clone)]
pub struct Plan {
    pub binding: Binding,
    /// For each definition.
    pub snippets: Vec<Snippet>,
    /// For each class that has one, the definition whose value gives its objects their type. Each comes after those
    /// of the objects that it takes.
    pub founders: Vec<usize>,
}

impl Plan {
    pub fn with_role(&self, role: Role) -> impl DoubleEndedIterator<Item = (usize, &Snippet)> {
        self.snippets.iter().enumerate().filter(move |(_, snippet)| snippet.definition.role == role)
    }

    pub fn class_name(&self, class: usize) -> String {
        self.binding.dialect().class_name(&self.binding, &self.binding.classes[class])
    }

    /// The source of a snippet, with the source of each value in its place.
    pub fn filled(
        &self,
        snippet: &Snippet,
        receiver: &str,
        argument: impl FnMut(usize) -> String,
    ) -> String {
        let template = Template::parse(&snippet.definition.source, snippet.classes.len());
        template
            .map(|own| own.fill(&self.class_name(snippet.class), receiver, argument))
            .unwrap_or_default()
    }

    /// The class of the objects that have a shape.
    pub fn class_of(&self, shape: &Shape) -> Option<usize> {
        let Shape::Object { implementation } = shape else { return None };
        self.binding
            .classes
            .iter()
            .position(|class| Some(&class.implementation) == implementation.as_ref())
    }

    /// The classes that no definition creates, each with the type of its objects.
    pub fn unfounded(&self) -> impl Iterator<Item = (usize, String)> {
        let is_founded =
            |class: usize| self.founders.iter().any(|&at| self.snippets[at].class == class);
        let classes =
            self.binding.classes.iter().enumerate().filter(move |&(at, _)| !is_founded(at));
        // A module of functions is no type and has no objects, so any type will do that both languages have.
        let name = move |at: usize| {
            if self.binding.classes[at].has_objects {
                self.class_name(at)
            } else {
                "bool".to_owned()
            }
        };
        classes.map(move |(at, class)| (at, class.type_name.clone().unwrap_or_else(|| name(at))))
    }

    /// Those that give the types that a snippet rests on.
    pub fn founders_before(&self, snippet: &Snippet) -> impl Iterator<Item = &Snippet> {
        let (class, creates) = (snippet.class, snippet.definition.role == Role::Create);
        let takes_own = snippet.classes.iter().flatten().any(|&other| other == class);
        let founders = self.founders.iter().map(|&at| &self.snippets[at]);
        founders.take_while(move |founder| !creates || takes_own || founder.class != class)
    }
}

pub trait Compiler: Send + Sync {
    fn advice(&self) -> Advice;

    /// The ways to write a call, the likeliest first.
    fn candidates(&self, wanted: &Wanted) -> Vec<String>;

    /// In how many ways the receiver can be passed, then each parameter.
    fn choices(&self, snippet: &Snippet) -> Vec<usize>;

    /// Source that gives `value` if `call` succeeds, where a call can return its failure.
    fn on_success(&self, _call: &str, _value: &str) -> Option<String> {
        None
    }

    /// The names that an exception may have in the program. With none, it is only known when it is raised.
    fn exceptions(&self, _: &Binding, _name: &str) -> Vec<String> {
        Vec::new()
    }

    /// Makes the user's code ready, and returns a fingerprint of what it declares.
    fn prepare(&mut self, plan: &Plan) -> Result<u64, Errors>;

    /// What else a program is made of, once it is prepared.
    fn linked(&self) -> &[OsString] {
        &[]
    }

    /// Source in which no trial depends on another.
    fn probe(&self, plan: &Plan, trials: &[&Trial]) -> Listing;

    fn program(&self, plan: &Plan) -> Listing;

    /// Compiles source, in a folder of its own, to an executable. With none, it is only checked.
    fn compile(
        &self,
        source: &str,
        folder: &Path,
        executable: Option<&Path>,
    ) -> Result<Vec<Complaint>, Errors>;
}

pub struct Compiled<C> {
    compiler: C,
    target: Target,
    store: Store,
    /// Of the user's code.
    fingerprint: u64,
    plan: Option<Plan>,
    executable: PathBuf,
}

impl<C: Compiler> Compiled<C> {
    pub fn new(compiler: C, target: &Target, folder: &Path) -> Self {
        let store = Store::of_project(folder, "drivers");
        Compiled {
            compiler,
            target: target.clone(),
            store,
            fingerprint: 0,
            plan: None,
            executable: PathBuf::new(),
        }
    }

    fn complaints(&self, listing: &Listing) -> Result<Vec<Complaint>, Errors> {
        const KEPT: &str = "complaints.json";
        let folder = self.store.folder((self.fingerprint, &listing.text), |folder| {
            let complaints = self.compiler.compile(&listing.text, folder, None)?;
            unpack(folder, &[(KEPT, &serde_json::json!(complaints).to_string())]).map(drop)
        })?;
        let kept = std::fs::read(folder.join(KEPT))
            .ok()
            .and_then(|kept| serde_json::from_slice(&kept).ok());
        kept.map_or_else(|| self.compiler.compile(&listing.text, &folder, None), Ok)
    }
}

impl<C: Compiler> Toolchain for Compiled<C> {
    fn advice(&self) -> Advice {
        self.compiler.advice()
    }

    fn describe(
        &mut self,
        model: &Model,
        config: &Config,
        classes: &[ClassId],
    ) -> Result<Option<Vec<Description>>, Errors> {
        let mut inquiry =
            Inquiry::new(model, config, self.target.language, classes, &self.compiler)?;
        self.fingerprint = self.compiler.prepare(&inquiry.plan)?;
        while let Some(round) = inquiry.round() {
            let listing = self.compiler.probe(&inquiry.plan, &inquiry.trials(&round));
            let complaints = self.complaints(&listing)?;
            let verdicts = listing.verdicts(
                complaints,
                round.len(),
                &inquiry.plan.binding,
                &self.target,
                &self.advice(),
            )?;
            inquiry.record(&round, verdicts)?;
        }
        let descriptions = inquiry.descriptions()?;
        self.plan = Some(inquiry.plan);
        Ok(Some(descriptions))
    }

    fn build(&mut self, binding: &mut Binding) -> Result<(), Errors> {
        let Some(mut plan) = self.plan.take() else { return Ok(()) };
        for (snippet, Located { value, .. }) in plan.snippets.iter_mut().zip(&binding.definitions) {
            snippet.definition = value.clone();
        }
        binding.descriptions.clone_from(&plan.binding.descriptions);
        let listing = self.compiler.program(&plan);
        let folder = self.store.folder(
            (self.fingerprint, &listing.text, self.compiler.linked()),
            |folder| {
                let complaints =
                    self.compiler.compile(&listing.text, folder, Some(&folder.join(EXECUTABLE)))?;
                let mut errors = listing.errors(&complaints, binding, &self.target, &self.advice());
                let other = complaints.first().filter(|_| errors.is_empty());
                errors.extend(other.map(|first| {
                    first.diagnostic(self.target.span, "the driver", "check [values]")
                }));
                if errors.is_empty() { Ok(()) } else { Err(errors) }
            },
        )?;
        self.executable = folder.join(EXECUTABLE);
        Ok(())
    }

    fn launch(&self, _: &super::LaunchSettings) -> Launch {
        Launch { command: Command::new(&self.executable), path: Vec::new() }
    }

    fn surroundings(&self) -> Option<super::Surroundings> {
        // Its folder is named after all that went into it.
        super::Surroundings::of(self.executable.parent()?.file_name())
    }
}
