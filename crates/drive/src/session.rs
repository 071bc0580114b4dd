//! A driver that explores one class, cut off from the machine. A new one takes over after a crash or a hang.

use std::path::{Path, PathBuf};
use std::time::Duration;

use pertinent_binding::{Access, Denial, Located, Target};
use pertinent_explore::{
    Aftermath, Look, Outcome, Play, Played, Reply, Subject, Survey, WITHOUT_VARIABLES,
};
use pertinent_syntax::{Code, Diagnostic};
use serde::Deserialize;
use serde_json::json;

use crate::connection::{Connection, Starter};
use crate::containment::{
    Containment, Incidents, no_private_folder, optional_variables, withheld_variable,
    withhold_secrets,
};
use crate::errors::{garbled, set_up_error};
use crate::process::Silence;
use crate::toolchain::{Errors, FindToolchain, LaunchSettings, Toolchain};

/// Long enough for a clock that counts seconds to move.
const TICK: Duration = Duration::from_millis(1_010);
/// They differ in the day and the minute. C reads the offsets with no database of zones, and Java and Node only names.
const ZONES: [&str; 4] = ["EAST-13:17", "WEST+11:43", "Pacific/Chatham", "Pacific/Pago_Pago"];
/// In one process, so many calls of tests each wait for a clock that counts milliseconds to move.
const PAUSED: usize = 2_000;
const PAUSE: Duration = Duration::from_micros(1_100);

pub struct Session {
    target: Target,
    toolchain: Box<dyn Toolchain>,
    folder: PathBuf,
    implementation: Located<String>,
    invariants: Vec<String>,
    timeout: Duration,
    access: Access,
    containment: Containment,
    running: Option<Connection>,
    /// What the program was denied as it was first loaded.
    denied_in_loading: Vec<Denial>,
    /// Some call has been denied something.
    has_been_denied: bool,
    /// The number of the run of regression tests, from 1. It is 0 while exploring.
    rehearsal: usize,
    /// The environment variables that one rehearsal does without.
    lacking: Vec<String>,
    /// The driver has been told that a test starts, and has had none of its calls.
    is_test_prepared: bool,
    /// What the program has done since its last test ended, or since it began to load.
    aftermath: Aftermath,
    pauses: usize,
    survey: Survey,
}

#[derive(Deserialize)]
struct Looks {
    states: Vec<Option<Look>>,
    #[serde(default)]
    busy: bool,
}

impl Session {
    /// `timeout` is for one call.
    pub fn start(
        target: Target,
        find_toolchain: FindToolchain,
        folder: &Path,
        implementation: Located<String>,
        invariants: &[String],
        access: &Access,
        timeout: Duration,
    ) -> Result<Session, Errors> {
        let folder = std::path::absolute(folder).unwrap_or_else(|_| folder.to_owned());
        if let Some(missing) = target.path.iter().find(|path| !folder.join(&path.value).exists()) {
            return Err(vec![
                set_up_error(missing.span, format!("there is no folder `{}`", missing.value))
                    .help("check the path"),
            ]);
        }
        let containment =
            Containment::for_exploring(&folder, access).map_err(|error| vec![error])?;
        let (mut toolchain, invariants, survey) =
            (find_toolchain(&target, &folder)?, invariants.to_vec(), Survey::default());
        // A path that the user has given may be a script that sets the runtime up.
        if target.executable.as_ref().is_none_or(|name| !name.value.contains('/')) {
            toolchain.bypass_version_manager(&folder);
        }
        let mut session = Session {
            target,
            access: access.clone(),
            containment: containment.with_caches(&toolchain.caches()),
            denied_in_loading: Vec::new(),
            has_been_denied: false,
            toolchain,
            folder,
            implementation,
            invariants,
            timeout,
            running: None,
            rehearsal: 0,
            lacking: optional_variables(),
            is_test_prepared: false,
            aftermath: Aftermath::default(),
            pauses: 0,
            survey,
        };
        session.survey = session.open().map_err(|error| vec![error])?;
        Ok(session)
    }

    /// Is it known which calls have used a file or the network?
    pub fn sees_contacts(&self) -> bool {
        self.containment.sees_contacts()
    }

    /// Starts a driver. With a `variant` above 0, the settings of its environment are not the user's.
    fn connect(&self, variant: usize) -> Result<Connection, Diagnostic> {
        let mut enclosure =
            self.containment.enclosure().map_err(|error| no_private_folder(&error))?;
        if self.is_rehearsing() {
            enclosure.note_contacts(self.rehearsal, variant);
        }
        let mut launch = self.toolchain.launch_exploring(&LaunchSettings::of(&enclosure));
        for (name, folders) in ["PYTHONPATH", "NODE_PATH"]
            .into_iter()
            .filter_map(|name| Some((name, std::env::var_os(name)?)))
        {
            let absolute = std::env::join_paths(
                std::env::split_paths(&folders).map(|own| self.folder.join(own)),
            );
            launch.command.env(name, absolute.unwrap_or(folders));
        }
        // The first run has the user's own time zone.
        if self.rehearsal > 1 {
            launch
                .command
                .env("PYTHONHASHSEED", self.rehearsal.to_string())
                .env("TZ", ZONES[self.rehearsal % ZONES.len()]);
        }
        if !self.access.is_unconfined || variant > 0 {
            withhold_secrets(&mut launch.command, &self.access.variables, variant);
        }
        if variant == WITHOUT_VARIABLES {
            for name in &self.lacking {
                launch.command.env_remove(name);
            }
        }
        let (toolchain, containment) = (&*self.toolchain, &self.containment);
        let starter =
            Starter { toolchain, target: &self.target, folder: &self.folder, containment };
        let mut connection = starter.start_in(enclosure, launch, self.timeout)?;
        if self.is_rehearsing() {
            // What the runtime does as it starts is not the program's doing.
            connection.incidents();
        }
        connection.import(&self.target)
    }

    fn is_rehearsing(&self) -> bool {
        self.rehearsal > 0
    }

    fn open(&mut self) -> Result<Survey, Diagnostic> {
        // A program may refuse to load with other settings.
        while self.rehearsal > 1 {
            match self.load(self.rehearsal) {
                Ok(survey) => return Ok(survey),
                Err(error)
                    if self.rehearsal == WITHOUT_VARIABLES
                        && self.keep_variables_named_in(&error.message) => {}
                Err(_) => break,
            }
        }
        self.load(0)
    }

    fn load(&mut self, variant: usize) -> Result<Survey, Diagnostic> {
        let mut connection = self.connect(variant)?;
        let Located { value: implementation, span } = &self.implementation;
        if !connection.can("explore") {
            return Err(set_up_error(self.target.span, "this driver cannot explore".to_owned())
                .help("use `python`, `java` or `node`"));
        }
        let help = format!("{}, and check `--path`", self.toolchain.advice().naming);
        let survey_with = |connection: &mut Connection, invariants: &[String]| {
            let request = json!({ "request": "survey", "implementation": implementation, "invariants": invariants });
            connection.ask::<Survey>(&request, *span, implementation, &help)
        };
        let survey = survey_with(&mut connection, &self.invariants);
        let Incidents { mut denials, effect, .. } = connection.incidents();
        // The fault lies with an invariant if the class can be surveyed without any.
        if let Err(error) = &survey
            && !self.invariants.is_empty()
            && survey_with(&mut connection, &[]).is_ok()
        {
            return Err(set_up_error(None, error.message.clone())
                .help("give `--invariant` an expression over `$self`"));
        }
        let survey = survey.map_err(|error| self.explained(error, denials.last()))?;
        // Libraries bind a socket as they load, only to see whether there is IPv6.
        denials.retain(|denial| !matches!(denial, Denial::Serve(_)));
        (self.running, self.denied_in_loading) = (Some(connection), denials);
        (self.aftermath, self.is_test_prepared) = (Aftermath { effect, is_busy: false }, false);
        Ok(survey)
    }

    /// The error for a class that could not be surveyed, in terms of what the user can change.
    fn explained(&self, error: Diagnostic, denial: Option<&Denial>) -> Diagnostic {
        if let Some(denial) = denial {
            let help = self.containment.error(denial).help.clone().unwrap_or_default();
            return error
                .recoded(Code::Denied)
                .help(format!("it was kept from {denial} as it loaded; {help}"));
        }
        match withheld_variable(&error.message) {
            Some(name) => {
                let help = format!(
                    "`{name}` has a stand-in for its value; to pass it on, add `--allow-env {name}`"
                );
                error.help(help)
            }
            None => error,
        }
    }

    fn exchange(
        &mut self,
        Play { first, calls, look, names, unmade }: Play,
    ) -> Result<Played, Diagnostic> {
        if self.running.is_none() {
            self.open()?;
        }
        let mut played = Played::default();
        if let Some(connection) = &mut self.running {
            let wire: Vec<_> = calls
                .iter()
                .zip(first..)
                .map(|(call, slot)| (call.operation, call.receiver, &call.arguments, slot))
                .collect();
            let is_prepared = std::mem::take(&mut self.is_test_prepared) && !calls.is_empty();
            let mut request = json!({ "request": "play", "fresh": first == 0 && !is_prepared, "calls": wire, "look": look });
            names.into_iter().for_each(|names| {
                (request["names"], request["unmade"]) = (json!(names), json!(unmade))
            });
            // The lines of a few calls come faster than it pays to let them gather.
            connection.send(&[request], 0);
            while connection.is_open() && played.replies.len() < calls.len() {
                played.replies.push(match connection.receive(self.timeout) {
                    Ok(line) => Reply::parse(&line).map_err(|error| garbled(&error))?,
                    Err(Silence::TimedOut) => Reply::of(Outcome::TimedOut),
                    Err(Silence::Ended(how)) => {
                        Reply::of(Outcome::Ended(how, connection.has_crashed))
                    }
                });
            }
            match connection.receive(self.timeout) {
                Ok(line) => {
                    let looks: Looks =
                        serde_json::from_slice(&line).map_err(|error| garbled(&error))?;
                    (played.looks, self.aftermath.is_busy) = (looks.states, looks.busy);
                }
                Err(_) => played.is_lost = true,
            }
            let incidents = connection.incidents();
            for reply in &mut played.replies {
                (reply.contact, reply.is_busy) = (incidents.contact, self.aftermath.is_busy);
            }
            if calls.is_empty() {
                self.aftermath.effect = self.aftermath.effect.take().or(incidents.effect);
            }
            if let Some(denial) = incidents.denials.into_iter().next() {
                self.has_been_denied = true;
                if let [reply] = &mut played.replies[..] {
                    reply.deny(denial);
                } else if self.rehearsal == 0 {
                    // It is not known which of the calls was denied, so none of them counts.
                    (played.replies, played.looks, played.is_lost) = (Vec::new(), Vec::new(), true);
                }
            }
        }
        if played.is_lost {
            self.running = None;
        }
        played.replies.resize(calls.len(), Reply::default());
        Ok(played)
    }

    fn exchange_one_by_one(&mut self, play: Play, pauses: bool) -> Result<Played, Diagnostic> {
        let mut played = Played::default();
        for (position, call) in play.calls.chunks(1).enumerate() {
            if pauses {
                std::thread::sleep(PAUSE);
                self.pauses += 1;
            }
            let is_last = position + 1 == play.calls.len();
            let (look, unmade) = if is_last { (play.look, play.unmade) } else { (&[][..], false) };
            let one = self.exchange(Play {
                first: play.first + position,
                calls: call,
                look,
                unmade,
                ..play
            })?;
            played.replies.extend(one.replies);
            (played.looks, played.is_lost) = (one.looks, one.is_lost);
            if played.is_lost {
                break;
            }
        }
        played.replies.resize(play.calls.len(), Reply::default());
        Ok(played)
    }
}

impl Subject for Session {
    fn survey(&self) -> &Survey {
        &self.survey
    }

    fn denied_in_loading(&self) -> &[Denial] {
        &self.denied_in_loading
    }

    fn play(&mut self, play: Play) -> Result<Played, Diagnostic> {
        let pauses =
            self.rehearsal == 3 && self.pauses < PAUSED && !play.unmade && play.look.is_empty();
        // Only then is it known which call a denial or a contact belongs to.
        if (self.is_rehearsing() || self.has_been_denied) && !play.calls.is_empty() {
            return self.exchange_one_by_one(play, pauses);
        }
        self.exchange(play)
    }

    fn restart(&mut self) {
        self.running = None;
    }

    fn restart_for_rehearsal(&mut self, number: usize) {
        if (self.rehearsal, number) == (1, 2) {
            std::thread::sleep(TICK);
        }
        (self.running, self.rehearsal) = (None, number);
    }

    fn end_test(&mut self) -> Result<Aftermath, Diagnostic> {
        // A driver isolates a sequence that has names.
        let names = ["result".to_owned()];
        self.exchange(Play {
            first: 0,
            calls: &[],
            look: &[],
            names: Some(&names),
            unmade: false,
        })?;
        self.is_test_prepared = true;
        Ok(std::mem::take(&mut self.aftermath))
    }

    fn end_process(&mut self) -> Option<Denial> {
        let mut connection = self.running.take()?;
        connection.end(self.timeout);
        connection.incidents().effect
    }

    fn keep_variables_named_in(&mut self, error: &str) -> bool {
        let words: Vec<&str> = error
            .split(|character: char| !character.is_alphanumeric() && character != '_')
            .collect();
        let count = self.lacking.len();
        self.lacking.retain(|name| !words.iter().any(|word| word.eq_ignore_ascii_case(name)));
        self.lacking.len() < count
    }
}
