//! What came of a call, and the line of the protocol that says so.
//!
//! A Rust program has no exceptions. An `Err` and a panic are both reported as `raised`.

use std::any::Any;
use std::cell::{Cell, RefCell};
use std::panic::Location;
use std::path::Path;

use crate::Json;

/// A value, or whatever has ended the call without one.
pub type Outcome<T = Json> = Result<T, Stop>;

/// Whatever ends a call other than a value.
pub enum Stop {
    /// The result is a sentinel, which means a refusal. This is its position among the call's.
    Sentinel(usize),
    /// The result does not have the shape that was asked for. This shows it.
    Unfit(String),
    /// The call has returned an `Err`.
    Error {
        type_name: &'static str,
        /// What `Debug` shows of the error, or nothing if it has no `Debug`.
        shown: String,
    },
    Panic {
        message: String,
        /// The file and line, or `Null` if they are not the program's.
        place: Json,
    },
    /// There is no way to make the call, or to tell what it returned.
    Impossible(String),
}

thread_local! {
    /// The place of the last panic, which its payload does not hold.
    static LAST_PANIC: RefCell<Json> = const { RefCell::new(Json::Null) };
    /// Whether a failure is being replayed, so that all that is printed goes into its report.
    pub(crate) static IS_WATCHED: Cell<bool> = const { Cell::new(false) };
}

/// Installs a hook that notes where each panic starts.
pub(crate) fn watch_panics() {
    std::panic::set_hook(Box::new(|panic| {
        LAST_PANIC.set(panic.location().map_or(Json::Null, place_in_program));

        // If the panic aborts the process, this is all that tells why. A report of a failure has
        // the message already.
        if !IS_WATCHED.get() {
            eprintln!("{}", panic_message(panic.payload()));
        }
    }));
}

/// The place of a panic, or `Null` if that is in the standard library or in the driver.
fn place_in_program(location: &Location) -> Json {
    let file = location.file();
    if !Path::new(file).is_absolute() || file.starts_with("/rustc/") || file.contains(".pertinent")
    {
        return Json::Null;
    }
    Json::object([("file", Json::string(file)), ("line", Json::number(location.line()))])
}

fn panic_message(payload: &dyn Any) -> &str {
    if let Some(text) = payload.downcast_ref::<String>() {
        text
    } else if let Some(text) = payload.downcast_ref::<&str>() {
        text
    } else {
        "a panic that is no text"
    }
}

/// What has ended a call that unwound: a [`Stop`] that the driver threw, or the program's panic.
pub(crate) fn panicked(payload: Box<dyn Any + Send>) -> Stop {
    match payload.downcast::<Stop>() {
        Ok(stop) => *stop,
        Err(payload) => Stop::Panic {
            message: panic_message(&*payload).to_owned(),
            place: LAST_PANIC.replace(Json::Null),
        },
    }
}

/// Whether an `Err` matches an exception that the binding names: `Err` itself, or a type or variant
/// at any depth.
///
/// Only `Debug` can tell the variant of an unknown type, so the words that it has `shown` are
/// searched. The search stops at the first quoted string, which could hold any word.
fn error_matches(exception: &str, type_name: &str, shown: &str) -> bool {
    if exception == "panic" {
        return false;
    }
    let wanted = exception.rsplit("::").next().unwrap_or(exception);

    let before_strings = shown.split('"').next().unwrap_or_default();
    let names = format!("Err {type_name} {before_strings}");
    names.split(|c: char| !c.is_alphanumeric() && c != '_').any(|word| word == wanted)
}

/// The details of a `raised` answer, with those of `exceptions` whose names are a match.
fn raised(kind: &str, message: &str, exceptions: &[Json], is_match: impl Fn(&str) -> bool) -> Json {
    let matches = exceptions.iter().filter(|name| is_match(name.text())).cloned().collect();
    Json::object([
        ("type", Json::string(kind)),
        ("message", Json::string(message)),
        ("matches", Json::Array(matches)),
    ])
}

/// The answer to a call. `exceptions` has the names that may stand for a refusal.
pub(crate) fn line(outcome: Outcome, exceptions: &[Json]) -> Json {
    let entry = match outcome {
        Ok(value) => ("value", value),
        Err(Stop::Sentinel(position)) => ("sentinel", Json::number(position)),
        Err(Stop::Unfit(text)) => ("unfit", Json::Text(text)),
        Err(Stop::Impossible(why)) => ("error", Json::Text(why)),
        Err(Stop::Error { type_name, shown }) => {
            let message = if shown.is_empty() { type_name } else { &shown };
            let is_match = |name: &str| error_matches(name, type_name, &shown);
            ("raised", raised("Err", message, exceptions, is_match))
        }
        Err(Stop::Panic { message, place }) => {
            let details = raised("panic", &message, exceptions, |name| name == "panic");
            ("raised", details.with("place", place))
        }
    };
    Json::object([entry])
}
