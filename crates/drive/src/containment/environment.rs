//! The environment variables of a contained program.
//!
//! When exploring, a variable keeps its value only if that cannot be a secret. The others keep their names and get
//! stand-ins, since many classes refuse to start without the variable and never look into it.

use std::ffi::OsStr;
use std::path::{Path, PathBuf};
use std::process::Command;

/// How each stand-in starts.
const STAND_IN: &str = "withheld-";
/// Parts of a name, or of a list of options, that speak of a secret.
const SECRET_WORDS: [&str; 14] = [
    "SECRET",
    "TOKEN",
    "PASS",
    "KEY",
    "CREDENTIAL",
    "AUTH",
    "PRIVATE",
    "COOKIE",
    "SESSION",
    "SALT",
    "SIGNATURE",
    "PIN",
    "OTP",
    "_PWD",
];
/// The variables that a runtime or a framework needs in order to load code as it usually does.
const RUNTIME_NAMES: [&str; 9] = [
    "PATH",
    "LANG",
    "LANGUAGE",
    "TZ",
    "TERM",
    "SHELL",
    "CLASSPATH",
    "VIRTUAL_ENV",
    "DJANGO_SETTINGS_MODULE",
];
const RUNTIME_PREFIXES: [&str; 15] = [
    "PYTHON",
    "PYENV_",
    "CONDA_",
    "NODE_",
    "JAVA_",
    "JDK_",
    "_JAVA_",
    "LD_",
    "LC_",
    "GLIBC_",
    "MALLOC_",
    "OPENBLAS_",
    "OMP_",
    "MKL_",
    "UV_THREADPOOL",
];
/// The variables that name one of a few ways to run, such as `LOG_LEVEL`.
const SETTING_SUFFIXES: [&str; 5] = ["_ENV", "_ENVIRONMENT", "_LEVEL", "_MODE", "_REGION"];
const SWITCHES: [&str; 8] = ["true", "false", "yes", "no", "on", "off", "localhost", "127.0.0.1"];
/// The variables that lead into the user's home folder or desktop. A program falls back on `HOME` without them.
const HOME_VARIABLES: [&str; 7] = [
    "XDG_CACHE_HOME",
    "XDG_CONFIG_HOME",
    "XDG_DATA_HOME",
    "XDG_STATE_HOME",
    "XDG_RUNTIME_DIR",
    "OLDPWD",
    "BASH_ENV",
];
/// A text of at least this length is private wherever it occurs. A shorter one must stand as a word of its own.
const DISTINCTIVE: usize = 8;

#[derive(Debug, PartialEq, Eq)]
enum Kind {
    Runtime,
    /// A runtime's variable with a secret in it. No stand-in would be valid.
    RuntimeWithSecret,
    /// A number such as a port, a switch, a path, or the bare address of a server.
    Setting,
    PossibleSecret,
}

/// What a variable holds in place of its value. Each variant has another length, so that whatever is computed from
/// it varies too.
pub(super) fn stand_in(name: &str, variant: usize) -> String {
    format!("{STAND_IN}{name}{}", variant.to_string().repeat(variant % 8))
}

/// The variable whose stand-in a text quotes.
pub(crate) fn withheld_variable(text: &str) -> Option<&str> {
    let (_, rest) = text.split_once(STAND_IN)?;
    rest.split(|character: char| !character.is_alphanumeric() && character != '_').next()
}

fn speaks_of_secret(text: &str) -> bool {
    let text = text.to_uppercase();
    SECRET_WORDS.iter().any(|word| text.contains(word))
}

fn is_path_list(value: &str) -> bool {
    let is_path = |path: PathBuf| {
        let has_folder =
            path.parent().is_some_and(|folder| folder.parent().is_some() && folder.is_dir());
        path.is_absolute() && (path.exists() || has_folder)
    };
    std::env::split_paths(value).all(is_path)
}

/// Is it a URL with no user, path or query, which are where a secret would be?
fn is_bare_address(value: &str) -> bool {
    let is_plain = |character: char| character.is_ascii_alphanumeric() || ".-:".contains(character);
    value.split_once("://").is_some_and(|(scheme, host)| {
        scheme.chars().all(char::is_alphabetic) && host.trim_end_matches('/').chars().all(is_plain)
    })
}

fn kind(name: &str, value: &str) -> Kind {
    if speaks_of_secret(name) {
        return Kind::PossibleSecret;
    }
    if RUNTIME_NAMES.contains(&name)
        || RUNTIME_PREFIXES.iter().any(|prefix| name.starts_with(prefix))
    {
        let mut options = value.split_whitespace().filter_map(|option| option.split_once('='));
        let has_secret = options.any(|(option, _)| speaks_of_secret(option));
        let has_login = value.contains("://") && value.contains('@');
        return if has_secret || has_login { Kind::RuntimeWithSecret } else { Kind::Runtime };
    }
    let is_word = value.len() <= 16
        && value.chars().all(|character| character.is_alphanumeric() || character == '-');
    let is_setting = value.is_empty()
        || value.parse::<u16>().is_ok()
        || SWITCHES.contains(&value.to_lowercase().as_str())
        || (is_word && SETTING_SUFFIXES.iter().any(|suffix| name.ends_with(suffix)))
        || is_path_list(value)
        || is_bare_address(value);
    if is_setting { Kind::Setting } else { Kind::PossibleSecret }
}

/// Another value for a setting, so that a result which comes from it shows as one that varies.
fn varied(name: &str, value: &str, variant: usize) -> String {
    match value.parse::<u16>() {
        Ok(number) if variant % 2 == 1 && number > 0 => (number - 1).to_string(),
        Ok(number) => (usize::from(number) + variant).to_string(),
        Err(_) if is_path_list(value) => value.to_owned(),
        Err(_) => stand_in(name, variant),
    }
}

/// Replaces each variable that may hold a secret, unless it is `allowed` or the command sets it itself. With a
/// `variant` above 0, the settings and the allowed variables change too.
pub(crate) fn withhold_secrets(command: &mut Command, allowed: &[String], variant: usize) {
    for (name, value) in std::env::vars_os() {
        if command.get_envs().any(|(set, _)| set == name) {
            continue;
        }
        let (shown_name, value) = (name.to_string_lossy(), value.to_string_lossy());
        let is_allowed = allowed.iter().any(|allowed| *allowed == shown_name);
        match kind(&shown_name, &value) {
            Kind::Runtime => {}
            Kind::RuntimeWithSecret if is_allowed => {}
            Kind::RuntimeWithSecret => _ = command.env_remove(&name),
            Kind::PossibleSecret if !is_allowed => {
                _ = command.env(&name, stand_in(&shown_name, variant))
            }
            _ if variant > 0 => _ = command.env(&name, varied(&shown_name, &value, variant)),
            _ => {}
        }
    }
}

/// The names of the user's variables that no runtime needs.
pub(crate) fn optional_variables() -> Vec<String> {
    let variables =
        std::env::vars_os().filter_map(|(name, value)| Some((name.into_string().ok()?, value)));
    let optional =
        variables.filter(|(name, value)| kind(name, &value.to_string_lossy()) != Kind::Runtime);
    optional.map(|(name, _)| name).collect()
}

pub(super) fn set_temporary_folder(command: &mut Command, folder: &Path) {
    for name in ["TMPDIR", "TMP", "TEMP"] {
        command.env(name, folder);
    }
}

/// `is_empty` says that the folder has nothing of the real one.
pub(super) fn set_home(command: &mut Command, folder: &Path, is_empty: bool) {
    command.env("HOME", folder);
    let real_home = std::env::home_dir().unwrap_or_default();
    for name in HOME_VARIABLES {
        let Some(path) = std::env::var_os(name).map(PathBuf::from) else { continue };
        if is_empty {
            command.env_remove(name);
        } else if let Ok(below) = path.strip_prefix(&real_home) {
            command.env(name, folder.join(below));
        }
    }
}

/// Has the variables that choose a Python environment lead where `moved` says.
pub(super) fn redirect_paths(command: &mut Command, moved: impl Fn(&Path) -> PathBuf) {
    for name in ["PATH", "VIRTUAL_ENV", "UV_PROJECT_ENVIRONMENT", "CARGO_TARGET_DIR"] {
        let Some(paths) = std::env::var_os(name) else { continue };
        let paths = std::env::split_paths(&paths)
            .map(|path| if path.is_absolute() { moved(&path) } else { path });
        if let Ok(paths) = std::env::join_paths(paths) {
            command.env(name, paths);
        }
    }
}

/// The texts that tell of this machine or its user, and so belong in no file that is shared.
pub struct PrivateText {
    texts: Vec<String>,
}

impl PrivateText {
    /// `folders` are those of the project and of its source.
    pub fn of_this_machine(folders: &[PathBuf]) -> PrivateText {
        let lossy = |text: &OsStr| text.to_string_lossy().into_owned();
        let mut texts = vec![STAND_IN.to_owned(), lossy(gethostname::gethostname().as_os_str())];
        for (_, value) in std::env::vars_os() {
            texts.extend(
                std::env::split_paths(&value)
                    .filter(|path| path.is_absolute())
                    .map(|path| lossy(path.as_ref())),
            );
            texts.push(lossy(&value));
        }
        for folder in
            folders.iter().cloned().chain(std::env::home_dir()).chain([std::env::temp_dir()])
        {
            texts.extend([lossy(super::real(&folder).as_ref()), lossy(folder.as_ref())]);
        }
        // Short numbers and switches occur in any program. Rehearsals vary them instead.
        let is_common = |text: &str| {
            text.parse::<u16>().is_ok() || SWITCHES.contains(&text.to_lowercase().as_str())
        };
        texts.retain(|text| text.chars().count() > 1 && !is_common(text));
        PrivateText { texts: texts.iter().map(|text| text.to_lowercase()).collect() }
    }

    /// Does a text hold one of them, or the absolute path of something that exists here?
    pub fn occurs_in(&self, text: &str) -> bool {
        let lowered = text.to_lowercase();
        let is_word_at = |start: usize, length: usize| {
            !lowered[..start].ends_with(char::is_alphanumeric)
                && !lowered[start + length..].starts_with(char::is_alphanumeric)
        };
        let occurs = |private: &String| {
            let mut starts = lowered.match_indices(private.as_str()).map(|(start, _)| start);
            starts.any(|start| private.len() >= DISTINCTIVE || is_word_at(start, private.len()))
        };
        let is_path_here = |word: &str| {
            let path = Path::new(word);
            path.is_absolute()
                && path.ancestors().any(|folder| folder.components().count() > 2 && folder.exists())
        };
        let mut words = text.split(|character: char| {
            character.is_whitespace() || "\"'`=:,()[]".contains(character)
        });
        self.texts.iter().any(occurs) || words.any(is_path_here)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[track_caller]
    fn check(variable: &str, expected: Kind) {
        let (name, value) = variable.split_once('=').unwrap();
        assert_eq!(kind(name, value), expected, "{variable}");
    }

    #[test]
    fn only_what_cannot_be_a_secret_keeps_its_value() {
        check("PORT=8080", Kind::Setting);
        check("LOG_LEVEL=debug", Kind::Setting);
        check("SERVICE=http://localhost:8080/", Kind::Setting);
        check("NODE_OPTIONS=--max-old-space-size=512", Kind::Runtime);
        check("JAVA_TOOL_OPTIONS=-Dhttp.proxyPassword=decoy", Kind::RuntimeWithSecret);
        check("CARD_PIN=1234", Kind::PossibleSecret);
        check("NODE_AUTH_TOKEN=decoy", Kind::PossibleSecret);
        check("DATABASE=postgres://me:decoy@localhost", Kind::PossibleSecret);
        check("HOOK=https://localhost/decoy", Kind::PossibleSecret);
        check("ANYTHING=decoy", Kind::PossibleSecret);
        check("ANYTHING=/ZGVjb3k", Kind::PossibleSecret);
    }
}
