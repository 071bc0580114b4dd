//! The environment variables of a contained program.
//!
//! When exploring, a variable keeps its value only if that cannot be a secret. The others keep
//! their names and get *stand-ins* such as `withheld-API_TOKEN`, since many classes refuse to start
//! without a variable and never look into it.
//!
//! A *variant* is a number that differs between the trial runs of regression tests. Values change
//! with it, so that a result which depends on the environment is seen to vary.

use std::path::{Path, PathBuf};
use std::process::Command;

/// How each stand-in starts.
pub(super) const STAND_IN: &str = "withheld-";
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
/// How the names of further variables that a runtime needs start.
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
/// The values that are too common to be secrets.
const SWITCHES: [&str; 8] = ["true", "false", "yes", "no", "on", "off", "localhost", "127.0.0.1"];
/// The variables that lead into the user's home folder or desktop. A program falls back on `HOME`
/// without them.
const HOME_VARIABLES: [&str; 7] = [
    "XDG_CACHE_HOME",
    "XDG_CONFIG_HOME",
    "XDG_DATA_HOME",
    "XDG_STATE_HOME",
    "XDG_RUNTIME_DIR",
    "OLDPWD",
    "BASH_ENV",
];
/// The longest value that passes for a word such as `production`. Generated keys are mostly longer.
const LONGEST_SETTING_WORD: usize = 16;

/// What a variable seems to be for, judging by its name and value.
#[derive(Debug, PartialEq, Eq)]
enum VariableKind {
    /// A runtime needs the variable, so it is never changed.
    Runtime,
    /// A runtime's variable with a secret in it. No stand-in would be valid.
    RuntimeWithSecret,
    /// A number such as a port, a switch, a path, or the bare address of a server.
    Setting,
    PossibleSecret,
}

/// What a variable holds in place of its value. The length changes with the variant, so that even a
/// result computed from the length varies.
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

/// Whether a value is a number that could be a port, or a switch such as `true`.
pub(super) fn is_number_or_switch(value: &str) -> bool {
    value.parse::<u16>().is_ok() || SWITCHES.contains(&value.to_lowercase().as_str())
}

/// Whether a value is a list of absolute paths, each of which exists or has a folder that does.
fn is_path_list(value: &str) -> bool {
    std::env::split_paths(value).all(|path| {
        // The root does not count as that folder, since a key in Base64 may start with a slash.
        let has_folder =
            path.parent().is_some_and(|folder| folder.parent().is_some() && folder.is_dir());
        path.is_absolute() && (path.exists() || has_folder)
    })
}

/// Whether a value is a URL with no user, path or query, which are where a secret would be.
fn is_bare_address(value: &str) -> bool {
    let Some((scheme, host)) = value.split_once("://") else { return false };
    let is_plain = |character: char| character.is_ascii_alphanumeric() || ".-:".contains(character);
    scheme.chars().all(char::is_alphabetic) && host.trim_end_matches('/').chars().all(is_plain)
}

fn is_for_runtime(name: &str) -> bool {
    RUNTIME_NAMES.contains(&name) || RUNTIME_PREFIXES.iter().any(|prefix| name.starts_with(prefix))
}

/// Whether a runtime's options hold a secret, as in `-Dhttp.proxyPassword=..` or a URL with a
/// login.
fn has_secret_option(value: &str) -> bool {
    let mut options = value.split_whitespace().filter_map(|option| option.split_once('='));
    let names_secret = options.any(|(option, _)| speaks_of_secret(option));
    let has_login = value.contains("://") && value.contains('@');
    names_secret || has_login
}

/// Whether a value has a form that no secret is likely to have.
fn is_setting(name: &str, value: &str) -> bool {
    let is_word = value.len() <= LONGEST_SETTING_WORD
        && value.chars().all(|character| character.is_alphanumeric() || character == '-');

    value.is_empty()
        || is_number_or_switch(value)
        || (is_word && SETTING_SUFFIXES.iter().any(|suffix| name.ends_with(suffix)))
        || is_path_list(value)
        || is_bare_address(value)
}

fn classify(name: &str, value: &str) -> VariableKind {
    if speaks_of_secret(name) {
        VariableKind::PossibleSecret
    } else if is_for_runtime(name) {
        if has_secret_option(value) {
            VariableKind::RuntimeWithSecret
        } else {
            VariableKind::Runtime
        }
    } else if is_setting(name, value) {
        VariableKind::Setting
    } else {
        VariableKind::PossibleSecret
    }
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

/// Replaces each variable that may hold a secret, unless it is `allowed` or the command sets it
/// itself. With a `variant` above 0, the settings and the allowed variables change too.
pub(crate) fn withhold_secrets(command: &mut Command, allowed: &[String], variant: usize) {
    for (raw_name, raw_value) in std::env::vars_os() {
        let is_set_by_command = command.get_envs().any(|(name, _)| name == raw_name);
        if is_set_by_command {
            continue;
        }

        let name = raw_name.to_string_lossy();
        let value = raw_value.to_string_lossy();
        let is_allowed = allowed.iter().any(|allowed_name| *allowed_name == name);
        match classify(&name, &value) {
            VariableKind::Runtime => {}
            VariableKind::RuntimeWithSecret => {
                if !is_allowed {
                    command.env_remove(&raw_name);
                }
            }
            VariableKind::PossibleSecret if !is_allowed => {
                command.env(&raw_name, stand_in(&name, variant));
            }
            VariableKind::PossibleSecret | VariableKind::Setting => {
                if variant > 0 {
                    command.env(&raw_name, varied(&name, &value, variant));
                }
            }
        }
    }
}

/// The names of the user's variables that no runtime needs.
pub(crate) fn optional_variables() -> Vec<String> {
    let mut names = Vec::new();
    for (name, value) in std::env::vars_os() {
        let Ok(name) = name.into_string() else { continue };
        if classify(&name, &value.to_string_lossy()) != VariableKind::Runtime {
            names.push(name);
        }
    }
    names
}

pub(super) fn set_temporary_folder(command: &mut Command, folder: &Path) {
    for name in ["TMPDIR", "TMP", "TEMP"] {
        command.env(name, folder);
    }
}

/// Makes `folder` the program's home. The other variables that lead into the real home are removed
/// if the folder `is_empty`, and lead into the folder if it is a copy.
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

/// Points the variables that choose a project's tools into a copy of the project. `moved` gives the
/// place of an absolute path in that copy.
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

#[cfg(test)]
mod tests {
    use super::*;

    #[track_caller]
    fn check(variable: &str, expected: VariableKind) {
        let (name, value) = variable.split_once('=').unwrap();
        assert_eq!(classify(name, value), expected, "{variable}");
    }

    #[test]
    fn only_what_cannot_be_a_secret_keeps_its_value() {
        check("PORT=8080", VariableKind::Setting);
        check("LOG_LEVEL=debug", VariableKind::Setting);
        check("SERVICE=http://localhost:8080/", VariableKind::Setting);
        check("NODE_OPTIONS=--max-old-space-size=512", VariableKind::Runtime);
        check("JAVA_TOOL_OPTIONS=-Dhttp.proxyPassword=decoy", VariableKind::RuntimeWithSecret);
        check("CARD_PIN=1234", VariableKind::PossibleSecret);
        check("NODE_AUTH_TOKEN=decoy", VariableKind::PossibleSecret);
        check("DATABASE=postgres://me:decoy@localhost", VariableKind::PossibleSecret);
        check("HOOK=https://localhost/decoy", VariableKind::PossibleSecret);
        check("ANYTHING=decoy", VariableKind::PossibleSecret);
        check("ANYTHING=/ZGVjb3k", VariableKind::PossibleSecret);
    }
}
