//! A driver that explores one class, in a scratch folder. A new one takes over after a crash or a hang.

use std::path::{Path, PathBuf};
use std::time::Duration;

use pertinent_binding::{Located, Target};
use pertinent_explore::{Look, Outcome, Play, Played, Reply, Subject, Survey};
use pertinent_syntax::Diagnostic;
use serde::Deserialize;
use serde_json::json;

use crate::connection::{Connection, garbled, set_up_error};
use crate::process::Silence;
use crate::scratch::Scratch;
use crate::toolchain::{Errors, Toolchain, toolchain};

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
    /// The driver is dropped before its folder.
    running: Option<(Connection, Scratch)>,
    restarts: usize,
    pauses: usize,
    survey: Survey,
}

#[derive(Deserialize)]
struct Looks {
    states: Vec<Option<Look>>,
}

impl Session {
    /// `timeout` is for one call.
    pub fn start(
        target: Target,
        folder: &Path,
        implementation: Located<String>,
        invariants: &[String],
        timeout: Duration,
    ) -> Result<Session, Errors> {
        let folder = std::path::absolute(folder).unwrap_or_else(|_| folder.to_owned());
        if let Some(missing) = target.path.iter().find(|path| !folder.join(&path.value).exists()) {
            return Err(vec![
                set_up_error(missing.span, format!("there is no folder `{}`", missing.value)).help("check the path"),
            ]);
        }
        let (toolchain, invariants, survey) = (toolchain(&target, &folder)?, invariants.to_vec(), Survey::default());
        let mut session = Session {
            target,
            toolchain,
            folder,
            implementation,
            invariants,
            timeout,
            running: None,
            restarts: 0,
            pauses: 0,
            survey,
        };
        session.survey = session.open().map_err(|error| vec![error])?;
        Ok(session)
    }

    fn open(&mut self) -> Result<Survey, Diagnostic> {
        let scratch = Scratch::new("pertinent-").map_err(|error| {
            set_up_error(None, format!("cannot make a scratch folder: {error}"))
                .help("set TMPDIR to a folder that can be written to")
        })?;
        let mut launch = self.toolchain.launch_exploring(scratch.path());
        launch.command.current_dir(scratch.path()).env("TMPDIR", scratch.path());
        for (name, folders) in
            ["PYTHONPATH", "NODE_PATH"].into_iter().filter_map(|name| Some((name, std::env::var_os(name)?)))
        {
            let absolute = std::env::join_paths(std::env::split_paths(&folders).map(|own| self.folder.join(own)));
            launch.command.env(name, absolute.unwrap_or(folders));
        }
        if self.restarts > 1 {
            launch
                .command
                .env("PYTHONHASHSEED", self.restarts.to_string())
                .env("TZ", ZONES[self.restarts % ZONES.len()]);
        }
        let mut connection =
            Connection::launch(launch, self.toolchain.advice().install, &self.target, &self.folder, self.timeout)?
                .import(&self.target)?;
        let Located { value: implementation, span } = &self.implementation;
        if !connection.can("explore") {
            return Err(set_up_error(self.target.span, "this driver cannot explore".to_owned())
                .help("use `python`, `java` or `node`"));
        }
        let request = json!({ "request": "survey", "implementation": implementation, "invariants": self.invariants });
        let help = self.toolchain.advice().implementation.split(", and check").next().unwrap_or_default();
        let survey = connection.request(&request, false, *span, implementation, &format!("{help}, and check `--path`"));
        let survey = survey.map_err(|error| match self.invariants.iter().any(|own| error.message.contains(own)) {
            true => set_up_error(None, error.message.clone()).help("give `--invariant` an expression over `$self`"),
            false => error,
        })?;
        self.running = Some((connection, scratch));
        Ok(survey)
    }

    fn exchange(&mut self, Play { first, calls, look, names, unmade }: Play) -> Result<Played, Diagnostic> {
        if self.running.is_none() {
            self.open()?;
        }
        let mut played = Played::default();
        if let Some((connection, _)) = &mut self.running {
            let wire: Vec<_> = calls
                .iter()
                .zip(first..)
                .map(|(call, slot)| (call.operation, call.receiver, &call.arguments, slot))
                .collect();
            let mut request = json!({ "request": "play", "fresh": first == 0, "calls": wire, "look": look });
            names.into_iter().for_each(|names| (request["names"], request["unmade"]) = (json!(names), json!(unmade)));
            // The lines of a few calls come faster than it pays to let them gather.
            connection.send(&[request], 0);
            while connection.is_open() && played.replies.len() < calls.len() {
                played.replies.push(match connection.receive(self.timeout) {
                    Ok(line) => Reply::parse(&line).map_err(|error| garbled(&error))?,
                    Err(Silence::TimedOut) => Reply::of(Outcome::TimedOut),
                    Err(Silence::Ended(how)) => Reply::of(Outcome::Ended(how, connection.has_crashed)),
                });
            }
            match connection.receive(self.timeout) {
                Ok(line) => {
                    played.looks = serde_json::from_slice::<Looks>(&line).map_err(|error| garbled(&error))?.states
                }
                Err(_) => (self.running, played.is_lost) = (None, true),
            }
        }
        played.replies.resize(calls.len(), Reply::default());
        Ok(played)
    }
}

impl Subject for Session {
    fn survey(&self) -> &Survey {
        &self.survey
    }

    fn play(&mut self, play: Play) -> Result<Played, Diagnostic> {
        if self.restarts != 3 || self.pauses >= PAUSED || play.unmade || !play.look.is_empty() {
            return self.exchange(play);
        }
        let mut played = Played::default();
        for (first, calls) in (play.first..).zip(play.calls.chunks(1)) {
            if !played.is_lost {
                std::thread::sleep(PAUSE);
                let own = self.exchange(Play { first, calls, ..play })?;
                (played.is_lost, self.pauses) = (own.is_lost, self.pauses + 1);
                played.replies.extend(own.replies);
            }
        }
        played.replies.resize(play.calls.len(), Reply::default());
        Ok(played)
    }

    fn restart(&mut self) {
        (self.running, self.restarts) = (None, self.restarts + 1);
        if self.restarts == 2 {
            std::thread::sleep(TICK);
        }
    }
}
