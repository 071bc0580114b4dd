//! The program under test: found, bound to the specification, and compiled.
//!
//! [`Program::start`] does all the setting up once, and reports whatever is wrong with it. After
//! that, any number of threads can each take a [`Driver`], which runs tests in a process.

use std::path::{Path, PathBuf};
use std::sync::Mutex;
use std::time::Duration;

use pertinent_binding::protocol::{Description, SourceFile};
use pertinent_binding::{Binding, Config, Located, TargetConfig};
use pertinent_semantics::Model;
use pertinent_spec::ClassId;
use pertinent_syntax::Diagnostic;

use crate::connection::{Connection, Starter};
use crate::containment::Containment;
use crate::errors::{Errors, set_up_error};
use crate::overlay::{self, LoadedOverlay};
use crate::subject::Driver;
use crate::toolchain::{FindToolchain, Surroundings, Toolchain, tools};

pub struct Program<'a> {
    target: &'a TargetConfig,
    pub(crate) toolchain: Box<dyn Toolchain>,
    containment: Containment,
    /// The project's folder, made absolute.
    pub(crate) folder: PathBuf,
    /// The limit on one call.
    pub(crate) timeout: Duration,
    pub binding: Binding,
    /// The source that the driver has generated for the binding, if it compiles that against the
    /// program.
    pub generated: Option<String>,
    /// The process that did the setting up. It serves the first test, which saves a start.
    spare: Mutex<Option<Connection>>,
}

impl<'a> Program<'a> {
    /// Sets up the program in `folder` for some classes of a specification. A class that has no
    /// implementation in `config` gets a stub, whose calls the specification answers.
    pub fn start(
        model: &Model,
        config: &Config,
        target: &'a TargetConfig,
        find_toolchain: FindToolchain,
        folder: &Path,
        classes: &[ClassId],
        timeout: Duration,
    ) -> Result<Self, Errors> {
        let folder = std::path::absolute(folder).unwrap_or_else(|_| folder.to_owned());
        check_search_path(target, &folder)?;
        let mut toolchain = find_toolchain(target, &folder)?;
        let roots = tools::search_path(target, &folder);
        let containment = Containment::for_testing(&folder, &roots, &config.access)
            .map_err(|error| vec![error])?
            .with_caches(&toolchain.caches());
        let open_connection = |toolchain: &dyn Toolchain| {
            let starter = Starter { toolchain, target, folder: &folder, containment: &containment };
            starter.open(timeout).map_err(|error| vec![error])
        };

        let is_real =
            |&class: &ClassId| config.class(model.spec, class).is_some_and(|table| !table.stub);
        let (real, stubs): (Vec<ClassId>, Vec<ClassId>) =
            classes.iter().copied().partition(is_real);
        let resolve = |descriptions: Vec<Description>| {
            let described: Vec<_> = real.iter().copied().zip(descriptions).collect();
            Binding::resolve(model, config, target.language, &described, &stubs)
        };

        let (mut binding, mut connection) = match toolchain.describe(model, config, &real)? {
            // Without reflection, there is no driver to start until the binding has been compiled.
            Some(descriptions) => {
                let mut binding = resolve(descriptions)?;
                toolchain.build(&mut binding)?;
                (binding, open_connection(&*toolchain)?)
            }
            None => {
                let mut connection = open_connection(&*toolchain)?;
                let tables = real.iter().filter_map(|&class| config.class(model.spec, class));
                let names = tables.map(|table| &table.implementation);
                let help = toolchain.advice().implementation();
                let mut binding = resolve(describe_classes(&mut connection, names, &help)?)?;
                describe_value_types(&mut connection, &mut binding, config)?;
                (binding, connection)
            }
        };

        check_capabilities(&connection, &binding)?;
        let defined = connection.define(&binding)?;
        binding.learn(&defined.natives, defined.exceptions);
        binding.notes = defined.notes;
        Ok(Program {
            target,
            toolchain,
            containment,
            folder,
            timeout,
            binding,
            generated: defined.generated,
            spare: Mutex::new(Some(connection)),
        })
    }

    /// The project's folder, made absolute.
    pub fn folder(&self) -> &Path {
        &self.folder
    }

    /// The entries of `path` under `[target]`, made absolute.
    pub fn roots(&self) -> Vec<PathBuf> {
        tools::search_path(self.target, &self.folder)
    }

    /// The tools and libraries that the program runs on, if those can be told.
    pub fn surroundings(&self) -> Option<Surroundings> {
        self.toolchain.surroundings()
    }

    /// A subject to run tests on. It shares its process with no other.
    pub fn driver<'p>(&'p self, model: &'p Model<'p>) -> Driver<'p> {
        Driver::new(self, model)
    }

    fn starter(&self) -> Starter<'_> {
        Starter {
            toolchain: &*self.toolchain,
            target: self.target,
            folder: &self.folder,
            containment: &self.containment,
        }
    }

    /// A driver process that is ready to run calls, and has run none.
    pub(crate) fn connect(&self) -> Result<Connection, Diagnostic> {
        if let Some(spare) = self.spare.lock().ok().and_then(|mut spare| spare.take()) {
            return Ok(spare);
        }
        self.prepare(self.starter().start(self.timeout)?)
    }

    /// A driver process that has loaded other source for some files. It is `reusable` if possible.
    pub(crate) fn load(
        &self,
        reusable: Option<Connection>,
        files: &[SourceFile],
    ) -> Result<LoadedOverlay, Diagnostic> {
        overlay::load(self.starter(), reusable, files)
    }

    /// Makes a driver that has imported nothing ready to run calls.
    pub(crate) fn prepare(&self, connection: Connection) -> Result<Connection, Diagnostic> {
        let mut connection = connection.import(self.target)?;
        connection.define(&self.binding).map_err(|mut errors| errors.swap_remove(0))?;
        Ok(connection)
    }
}

fn check_search_path(target: &TargetConfig, folder: &Path) -> Result<(), Errors> {
    let Some(missing) = target.path.iter().find(|path| !folder.join(&path.value).exists()) else {
        return Ok(());
    };
    let error = set_up_error(missing.span, format!("there is no folder `{}`", missing.value));
    Err(vec![error.help("a path is taken from the folder of pertinent.toml")])
}

/// Asks a driver about each implementation. All that are missing are reported at once.
fn describe_classes<'n>(
    connection: &mut Connection,
    implementations: impl Iterator<Item = &'n Located<String>>,
    help: &str,
) -> Result<Vec<Description>, Errors> {
    let mut descriptions = Vec::new();
    let mut errors = Vec::new();
    for Located { value: implementation, span } in implementations {
        match connection.describe(implementation, Some(*span), help) {
            Ok(description) => descriptions.push(description),
            Err(error) if connection.is_open() => errors.push(error),
            // The driver has crashed or hung, so nothing more can be asked.
            Err(error) => return Err(vec![error]),
        }
    }
    if errors.is_empty() { Ok(descriptions) } else { Err(errors) }
}

/// Asks a driver about the enumerations and records that the binding's calls use.
fn describe_value_types(
    connection: &mut Connection,
    binding: &mut Binding,
    config: &Config,
) -> Result<(), Errors> {
    for (name, span) in binding.types(config) {
        let help = "name the type as an `implementation` is named";
        let description = connection.describe(&name, span, help).map_err(|error| vec![error])?;
        binding.descriptions.insert(name, description);
    }
    Ok(())
}

/// Checks that the driver has each optional part of the protocol that the binding needs.
fn check_capabilities(connection: &Connection, binding: &Binding) -> Result<(), Errors> {
    for (capability, span) in binding.needs() {
        if !connection.can(capability) {
            let message =
                format!("this needs the capability `{capability}`, which the driver lacks");
            let help = "the manual's page on the protocol says what that takes";
            return Err(vec![set_up_error(span, message).help(help)]);
        }
    }
    Ok(())
}
