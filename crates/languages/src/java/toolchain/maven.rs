//! Fetches the jars that `dependencies` lists under `[target]`.
//!
//! The user's Maven does the fetching, for a generated project that has only those dependencies. So
//! the user's repositories, mirrors and credentials all apply. The list of jars is kept, and Maven
//! runs again only if the dependencies change or a jar has gone.

use std::path::{Path, PathBuf};
use std::process::Command;

use pertinent_binding::Located;
use pertinent_drive::toolchain::store::{Store, write_files};
use pertinent_drive::toolchain::{Errors, set_up_error, tools};

/// The Maven goal that writes a project's class path to a file.
const CLASS_PATH_GOAL: &str =
    "org.apache.maven.plugins:maven-dependency-plugin:3.6.1:build-classpath";
const CLASS_PATH_FILE: &str = "jars";

/// The jars of some artifacts, and of all that those depend on.
pub(super) fn resolve(
    artifacts: &[Located<String>],
    project: &Path,
) -> Result<Vec<PathBuf>, Errors> {
    if artifacts.is_empty() {
        return Ok(Vec::new());
    }
    let dependencies = artifacts.iter().map(dependency_element).collect::<Result<String, _>>()?;
    let pom = format!(
        "<project><modelVersion>4.0.0</modelVersion>\
         <groupId>pertinent</groupId><artifactId>java</artifactId><version>0</version>\
         <dependencies>{dependencies}</dependencies></project>"
    );
    let store = Store::of_user(project, "maven");
    let folder = store.folder(&pom, |draft| fetch(draft, &pom, artifacts))?;

    // Maven's local repository may have been emptied since the list was made.
    if !listed_jars(&folder).iter().all(|jar| jar.exists()) {
        fetch(&folder, &pom, artifacts)?;
    }
    Ok(listed_jars(&folder))
}

/// The XML for an artifact that is written as `group:artifact:version`.
fn dependency_element(artifact: &Located<String>) -> Result<String, Errors> {
    let parts: Vec<&str> = artifact.value.split(':').collect();
    let is_plain = |part: &&str| !part.is_empty() && !part.contains(['<', '>', '&', ' ']);
    if let [group, name, version] = parts[..]
        && parts.iter().all(is_plain)
    {
        return Ok(format!(
            "<dependency><groupId>{group}</groupId><artifactId>{name}</artifactId>\
             <version>{version}</version></dependency>"
        ));
    }
    let error = set_up_error(artifact.span, format!("`{}` is no Maven artifact", artifact.value))
        .help("write `group:artifact:version`, as in `com.google.guava:guava:33.4.0-jre`");
    Err(vec![error])
}

/// Runs Maven in a folder, and leaves the list of jars there. There is at least one artifact.
fn fetch(folder: &Path, pom: &str, artifacts: &[Located<String>]) -> Result<(), Errors> {
    let span = artifacts[0].span;
    let help = "install Maven, or list the jars under `path` instead";
    let maven = tools::locate(Path::new("mvn"), span, help)?;
    write_files(folder, &[("pom.xml", pom)])?;

    let mut command = Command::new(maven);
    command.current_dir(folder).args(["--batch-mode", "--quiet", CLASS_PATH_GOAL]);
    command.arg(format!("-Dmdep.outputFile={CLASS_PATH_FILE}"));
    tools::run(&mut command, span, |printed| explain_failure(printed, artifacts))
}

fn listed_jars(folder: &Path) -> Vec<PathBuf> {
    let class_path = std::fs::read_to_string(folder.join(CLASS_PATH_FILE)).unwrap_or_default();
    std::env::split_paths(class_path.trim()).filter(|jar| !jar.as_os_str().is_empty()).collect()
}

/// Maven's first error, pointed at the artifact that it names.
fn explain_failure(printed: &str, artifacts: &[Located<String>]) -> Errors {
    let first_error = match printed.lines().find_map(|line| line.split_once("[ERROR] ")) {
        Some((_, error)) => error,
        None => printed.trim(),
    };
    // The error starts by naming the generated project, which would mean nothing to the user.
    let cause = first_error.rsplit("java:jar:0: ").next().unwrap_or(first_error);
    let cause = cause.trim_end_matches(" -> [Help 1]");

    let is_named = |artifact: &&Located<String>| match artifact.value.rsplit_once(':') {
        Some((without_version, _)) => cause.contains(&format!("{without_version}:")),
        None => false,
    };
    let culprit = artifacts.iter().find(is_named).unwrap_or(&artifacts[0]);
    let error = set_up_error(culprit.span, format!("Maven cannot fetch the dependencies: {cause}"));
    vec![error.help("check the names and versions, and that Maven can reach its repositories")]
}
