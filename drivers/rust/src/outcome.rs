//! What came of a call, and its line in the protocol.

use std::any::Any;
use std::cell::{Cell, RefCell};

use crate::Json;

pub type Outcome<T = Json> = Result<T, Stop>;

/// Whatever ends a call other than a value.
pub enum Stop {
    Sentinel(usize),
    Unfit(String),
    /// An `Err`: its type, and what `Debug` shows of it.
    Error(&'static str, String),
    Panic(String, Json),
    /// There is no way to make the call, or to tell what it returned.
    Impossible(String),
}

thread_local! {
    static LAST_PANIC: RefCell<Json> = const { RefCell::new(Json::Null) };
    /// What is printed now is shown as the program's own.
    pub(crate) static IS_WATCHED: Cell<bool> = const { Cell::new(false) };
}

/// Notes where each panic starts. Unless the run is watched, its message is printed, in case it ends the process.
pub(crate) fn watch_panics() {
    std::panic::set_hook(Box::new(|panic| {
        let is_source =
            |file: &str| std::path::Path::new(file).is_absolute() && !file.starts_with("/rustc/");
        let place = panic
            .location()
            .filter(|place| is_source(place.file()) && !place.file().contains(".pertinent"));
        LAST_PANIC.set(place.map_or(Json::Null, |place| {
            Json::object([
                ("file", Json::string(place.file())),
                ("line", Json::number(place.line())),
            ])
        }));
        if !IS_WATCHED.get() {
            eprintln!("{}", message(panic.payload()));
        }
    }));
}

fn message(payload: &dyn Any) -> &str {
    let owned = payload.downcast_ref::<String>().map(String::as_str);
    owned.or(payload.downcast_ref::<&str>().copied()).unwrap_or("a panic that is no text")
}

pub(crate) fn panicked(payload: Box<dyn Any + Send>) -> Stop {
    let stop = payload.downcast::<Stop>();
    stop.map_or_else(
        |payload| Stop::Panic(message(&*payload).to_owned(), LAST_PANIC.replace(Json::Null)),
        |stop| *stop,
    )
}

/// Is an error of this type or variant, at any depth? Only `Debug` can tell the variant of an unknown type.
fn is_called(name: &str, kind: &str, shown: &str) -> bool {
    let names = format!("Err {kind} {}", shown.split('"').next().unwrap_or_default());
    let last = name.rsplit("::").next();
    name != "panic"
        && names.split(|c: char| !c.is_alphanumeric() && c != '_').any(|word| Some(word) == last)
}

pub(crate) fn line(outcome: Outcome, exceptions: &[Json]) -> Json {
    let raised = |kind: &str, message: &str, matches: &dyn Fn(&str) -> bool| {
        let matches = exceptions.iter().filter(|name| matches(name.text())).cloned().collect();
        Json::object([
            ("type", Json::string(kind)),
            ("message", Json::string(message)),
            ("matches", Json::Array(matches)),
        ])
    };
    Json::object([match outcome {
        Ok(value) => ("value", value),
        Err(Stop::Sentinel(at)) => ("sentinel", Json::number(at)),
        Err(Stop::Unfit(text)) => ("unfit", Json::Text(text)),
        Err(Stop::Impossible(why)) => ("error", Json::Text(why)),
        Err(Stop::Error(kind, shown)) => (
            "raised",
            raised("Err", if shown.is_empty() { kind } else { &shown }, &|name| {
                is_called(name, kind, &shown)
            }),
        ),
        Err(Stop::Panic(text, place)) => {
            ("raised", raised("panic", &text, &|name| name == "panic").with("place", place))
        }
    }])
}
