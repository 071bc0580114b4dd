//! The program under test, found, bound and compiled.

use std::path::{Path, PathBuf};
use std::sync::Mutex;
use std::time::Duration;

use pertinent_binding::protocol::{Description, SourceFile};
use pertinent_binding::{Binding, Config, Located, Target};
use pertinent_semantics::Model;
use pertinent_spec::ClassId;
use pertinent_syntax::Diagnostic;

use crate::connection::{Connection, Starter, set_up_error};
use crate::containment::Containment;
use crate::overlay;
use crate::subject::Driver;
use crate::toolchain::{Errors, FindToolchain, Surroundings, Toolchain, tools};

pub struct Program<'a> {
    target: &'a Target,
    toolchain: Box<dyn Toolchain>,
    containment: Containment,
    pub(crate) folder: PathBuf,
    /// For one call.
    pub(crate) timeout: Duration,
    pub binding: Binding,
    /// The source of the binding, if it is compiled against the program.
    pub generated: Option<String>,
    /// The driver that set-up has left ready, until a subject takes it.
    spare: Mutex<Option<Connection>>,
}

/// Asks a driver about the classes.
fn describe(
    connection: &mut Connection,
    named: &[&Located<String>],
    help: &str,
) -> Result<Vec<Description>, Errors> {
    let (mut descriptions, mut errors) = (Vec::new(), Vec::new());
    for Located { value: implementation, span } in named {
        match connection.describe(implementation, Some(*span), help) {
            Ok(description) => descriptions.push(description),
            Err(error) if connection.is_open() => errors.push(error),
            Err(error) => return Err(vec![error]),
        }
    }
    if errors.is_empty() { Ok(descriptions) } else { Err(errors) }
}

impl<'a> Program<'a> {
    /// Binds the classes. Those with no implementation in `config` are played by their specifications.
    pub fn start(
        model: &Model,
        config: &Config,
        target: &'a Target,
        find_toolchain: FindToolchain,
        folder: &Path,
        classes: &[ClassId],
        timeout: Duration,
    ) -> Result<Self, Errors> {
        let (spec, folder) =
            (model.spec, std::path::absolute(folder).unwrap_or_else(|_| folder.to_owned()));
        if let Some(missing) = target.path.iter().find(|path| !folder.join(&path.value).exists()) {
            let error =
                set_up_error(missing.span, format!("there is no folder `{}`", missing.value));
            return Err(vec![error.help("a path is taken from the folder of pertinent.toml")]);
        }
        let mut toolchain = find_toolchain(target, &folder)?;
        let containment =
            Containment::for_testing(&folder, &tools::search_path(target, &folder), &config.access)
                .map_err(|error| vec![error])?
                .with_caches(&toolchain.caches());
        let open = |toolchain: &dyn Toolchain| {
            let starter = Starter { toolchain, target, folder: &folder, containment: &containment };
            starter.open(timeout).map_err(|error| vec![error])
        };
        let (real, stubs): (Vec<ClassId>, Vec<ClassId>) = classes
            .iter()
            .partition(|&&class| config.class(spec, class).is_some_and(|own| !own.stub));
        let mut connection = None;
        let descriptions = match toolchain.describe(model, config, &real)? {
            Some(descriptions) => descriptions,
            None => {
                let named: Vec<_> = real
                    .iter()
                    .filter_map(|&class| Some(&config.class(spec, class)?.implementation))
                    .collect();
                describe(
                    connection.insert(open(&*toolchain)?),
                    &named,
                    &toolchain.advice().implementation(),
                )?
            }
        };
        let described: Vec<_> = real.into_iter().zip(descriptions).collect();
        let mut binding = Binding::resolve(model, config, target.language, &described, &stubs)?;
        if let Some(connection) = &mut connection {
            for (name, span) in binding.types(config) {
                let description = connection.describe(
                    &name,
                    span,
                    "name the type as an `implementation` is named",
                );
                binding.descriptions.insert(name, description.map_err(|error| vec![error])?);
            }
        }
        toolchain.build(&mut binding)?;
        let mut connection = connection.map_or_else(|| open(&*toolchain), Ok)?;
        if let Some((capability, span)) =
            binding.needs().into_iter().find(|(needed, _)| !connection.can(needed))
        {
            let error = set_up_error(
                span,
                format!("this needs the capability `{capability}`, which the driver lacks"),
            );
            return Err(vec![error.help("the manual's page on the protocol says what that takes")]);
        }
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
            spare: Some(connection).into(),
        })
    }

    /// The project's folder, made absolute.
    pub fn folder(&self) -> &Path {
        &self.folder
    }

    /// The entries of `path`, made absolute.
    pub fn roots(&self) -> Vec<PathBuf> {
        tools::search_path(self.target, &self.folder)
    }

    pub fn surroundings(&self) -> Option<Surroundings> {
        self.toolchain.surroundings()
    }

    /// A subject with a process of its own.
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

    /// A driver that is ready to run calls, and has run none.
    pub(crate) fn connect(&self) -> Result<Connection, Diagnostic> {
        if let Some(spare) = self.spare.lock().ok().and_then(|mut spare| spare.take()) {
            return Ok(spare);
        }
        self.prepare(self.starter().start(self.timeout)?)
    }

    pub(crate) fn load(
        &self,
        used: Option<Connection>,
        files: &[SourceFile],
    ) -> Result<(Connection, Option<String>), Diagnostic> {
        overlay::load(self.starter(), used, files)
    }

    /// Makes a driver that has imported nothing ready to run calls.
    pub(crate) fn prepare(&self, connection: Connection) -> Result<Connection, Diagnostic> {
        let mut connection = connection.import(self.target)?;
        connection.define(&self.binding).map_err(|mut errors| errors.swap_remove(0))?;
        Ok(connection)
    }
}
