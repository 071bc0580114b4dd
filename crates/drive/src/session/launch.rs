//! Starts a contained driver for exploring, and has it load and survey the class.
//!
//! The process runs in an empty private folder, with stand-ins for the secrets of the user's
//! environment. For a rehearsal of regression tests, it may get a *variant* of that environment, in
//! which the stand-ins and the other settings differ.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Duration;

use pertinent_binding::protocol::Request;
use pertinent_binding::{Access, Denial, Located, TargetConfig};
use pertinent_explore::{Survey, WITHOUT_VARIABLES};
use pertinent_syntax::{Code, Diagnostic};

use crate::connection::{Connection, Starter};
use crate::containment::{
    Containment, Incidents, no_private_folder, withheld_variable, withhold_secrets,
};
use crate::errors::set_up_error;
use crate::toolchain::{Errors, FindToolchain, LaunchSettings, Toolchain};

/// The variant that has the user's own settings.
pub(super) const USERS_VARIANT: usize = 0;

/// The variables that list folders of code, which the user may have given as relative paths.
const SEARCH_PATHS: [&str; 2] = ["PYTHONPATH", "NODE_PATH"];

/// The time zones of the rehearsals, which differ in the day and the minute. C reads the offsets
/// with no database of zones, and Java and Node read only the names.
const ZONES: [&str; 4] = ["EAST-13:17", "WEST+11:43", "Pacific/Chatham", "Pacific/Pago_Pago"];

/// All that is the same for each process that explores one class.
pub(super) struct Launcher {
    target: TargetConfig,
    toolchain: Box<dyn Toolchain>,
    /// The folder that the user's paths start from, made absolute.
    folder: PathBuf,
    class: Located<String>,
    invariants: Vec<String>,
    access: Access,
    pub containment: Containment,
    /// How long one call may take.
    pub timeout: Duration,
}

/// What differs from one process to the next.
#[derive(Clone, Copy)]
pub(super) struct Environment<'e> {
    /// The number of the rehearsal, from 1. It is 0 during the search.
    pub rehearsal: usize,
    /// The same number, or [`USERS_VARIANT`].
    pub variant: usize,
    /// The variables that the variant [`WITHOUT_VARIABLES`] does without.
    pub lacking_variables: &'e [String],
}

/// A process that has surveyed the class.
pub(super) struct LoadedClass {
    pub connection: Connection,
    pub survey: Survey,
    /// What the program was kept from as it loaded.
    pub denials: Vec<Denial>,
    /// The first thing in loading that would have changed something outside an uncontained process.
    pub effect: Option<Denial>,
}

impl Launcher {
    pub fn new(
        target: TargetConfig,
        find_toolchain: FindToolchain,
        folder: &Path,
        class: Located<String>,
        invariants: &[String],
        access: &Access,
        timeout: Duration,
    ) -> Result<Launcher, Errors> {
        let folder = std::path::absolute(folder).unwrap_or_else(|_| folder.to_owned());
        if let Some(missing) = target.path.iter().find(|path| !folder.join(&path.value).exists()) {
            let message = format!("there is no folder `{}`", missing.value);
            return Err(vec![set_up_error(missing.span, message).help("check the path")]);
        }

        let containment =
            Containment::for_exploring(&folder, access).map_err(|error| vec![error])?;
        let mut toolchain = find_toolchain(&target, &folder)?;
        // A path that the user has given may be a script that sets the runtime up.
        let has_path = target.executable.as_ref().is_some_and(|name| name.value.contains('/'));
        if !has_path {
            toolchain.bypass_version_manager(&folder);
        }

        Ok(Launcher {
            containment: containment.with_caches(&toolchain.caches()),
            invariants: invariants.to_vec(),
            access: access.clone(),
            target,
            toolchain,
            folder,
            class,
            timeout,
        })
    }

    pub fn load(&self, environment: Environment) -> Result<LoadedClass, Diagnostic> {
        let mut connection = self.connect(environment)?;
        if !connection.can("explore") {
            let error = set_up_error(self.target.span, "this driver cannot explore".to_owned());
            return Err(error.help("use `python`, `java` or `node`"));
        }

        let survey = self.survey(&mut connection, &self.invariants);
        let Incidents { mut denials, effect, .. } = connection.incidents();
        let survey = match survey {
            Ok(survey) => survey,
            // The fault lies with an invariant if the class can be surveyed without any.
            Err(error)
                if !self.invariants.is_empty() && self.survey(&mut connection, &[]).is_ok() =>
            {
                let help = "give `--invariant` an expression over `$self`";
                return Err(set_up_error(None, error.message.clone()).help(help));
            }
            Err(error) => return Err(self.explain(error, denials.last())),
        };

        // Libraries bind a socket as they load, only to see whether there is IPv6.
        denials.retain(|denial| !matches!(denial, Denial::Serve(_)));
        Ok(LoadedClass { connection, survey, denials, effect })
    }

    fn connect(&self, environment: Environment) -> Result<Connection, Diagnostic> {
        let is_rehearsal = environment.rehearsal > 0;
        let mut enclosure =
            self.containment.enclosure().map_err(|error| no_private_folder(&error))?;
        if is_rehearsal {
            enclosure.note_contacts(environment.rehearsal, environment.variant);
        }

        let mut launch = self.toolchain.launch_exploring(&LaunchSettings::of(&enclosure));
        self.set_variables(&mut launch.command, environment);

        let starter = Starter {
            toolchain: &*self.toolchain,
            target: &self.target,
            folder: &self.folder,
            containment: &self.containment,
        };
        let mut connection = starter.start_in(enclosure, launch, self.timeout)?;
        if is_rehearsal {
            // What the runtime has done as it started is not the program's doing, and is dropped.
            connection.incidents();
        }
        connection.import(&self.target)
    }

    fn set_variables(&self, command: &mut Command, environment: Environment) {
        let Environment { rehearsal, variant, lacking_variables } = environment;

        // The process runs in another folder, where a relative path would lead nowhere.
        for name in SEARCH_PATHS {
            let Some(folders) = std::env::var_os(name) else { continue };
            let absolute = std::env::split_paths(&folders).map(|folder| self.folder.join(folder));
            let joined = std::env::join_paths(absolute);
            command.env(name, joined.unwrap_or(folders));
        }

        // The first rehearsal has the user's own time zone.
        if rehearsal > 1 {
            command.env("PYTHONHASHSEED", rehearsal.to_string());
            command.env("TZ", ZONES[rehearsal % ZONES.len()]);
        }
        if !self.access.is_unconfined || variant != USERS_VARIANT {
            withhold_secrets(command, &self.access.variables, variant);
        }
        if variant == WITHOUT_VARIABLES {
            for name in lacking_variables {
                command.env_remove(name);
            }
        }
    }

    fn survey(
        &self,
        connection: &mut Connection,
        invariants: &[String],
    ) -> Result<Survey, Diagnostic> {
        let Located { value: implementation, span } = &self.class;
        let help = format!("{}, and check `--path`", self.toolchain.advice().naming);
        let request = Request::Survey { implementation, invariants };
        connection.ask(&request, *span, implementation, &help)
    }

    /// The error for a class that could not be surveyed, in terms of what the user can change.
    fn explain(&self, error: Diagnostic, denial: Option<&Denial>) -> Diagnostic {
        if let Some(denial) = denial {
            let remedy = self.containment.error(denial).help.clone().unwrap_or_default();
            let help = format!("it was kept from {denial} as it loaded; {remedy}");
            return error.recoded(Code::Denied).help(help);
        }

        let Some(name) = withheld_variable(&error.message) else { return error };
        let help = format!(
            "`{name}` has a stand-in for its value; to pass it on, add `--allow-env {name}`"
        );
        error.help(help)
    }
}
