//! The jars of `dependencies`, which the user's own Maven fetches, with the user's own repositories.

use std::path::{Path, PathBuf};
use std::process::Command;

use pertinent_binding::Located;
use pertinent_drive::toolchain::set_up_error;
use pertinent_drive::toolchain::store::{Store, unpack};
use pertinent_drive::toolchain::{Errors, tools};

const GOAL: &str = "org.apache.maven.plugins:maven-dependency-plugin:3.6.1:build-classpath";

fn element(artifact: &Located<String>) -> Result<String, Errors> {
    let is_plain = |part: &&str| !part.is_empty() && !part.contains(['<', '>', '&', ' ']);
    match artifact.value.split(':').collect::<Vec<_>>()[..] {
        [group, name, version] if [group, name, version].iter().all(is_plain) => Ok(format!(
            "<dependency><groupId>{group}</groupId><artifactId>{name}</artifactId><version>{version}</version>\
             </dependency>"
        )),
        _ => Err(vec![
            set_up_error(artifact.span, format!("`{}` is no Maven artifact", artifact.value))
                .help("write `group:artifact:version`, as in `com.google.guava:guava:33.4.0-jre`"),
        ]),
    }
}

fn failure(printed: &str, artifacts: &[Located<String>]) -> Errors {
    let line = printed
        .lines()
        .find_map(|line| line.split_once("[ERROR] "))
        .map_or(printed.trim(), |(_, rest)| rest);
    let cause = line.rsplit("java:jar:0: ").next().unwrap_or(line).trim_end_matches(" -> [Help 1]");
    let is_named = |artifact: &&Located<String>| {
        artifact.value.rsplit_once(':').is_some_and(|(name, _)| cause.contains(&format!("{name}:")))
    };
    let span = artifacts.iter().find(is_named).unwrap_or(&artifacts[0]).span;
    let error = set_up_error(span, format!("Maven cannot fetch the dependencies: {cause}"));
    vec![error.help("check the names and versions, and that Maven can reach its repositories")]
}

/// The jars of the artifacts, and of all that those need.
pub(super) fn resolve(
    artifacts: &[Located<String>],
    project: &Path,
) -> Result<Vec<PathBuf>, Errors> {
    let Some(span) = artifacts.first().map(|artifact| artifact.span) else { return Ok(Vec::new()) };
    let pom = format!(
        "<project><modelVersion>4.0.0</modelVersion><groupId>pertinent</groupId><artifactId>java</artifactId>\
         <version>0</version><dependencies>{}</dependencies></project>",
        artifacts.iter().map(element).collect::<Result<String, _>>()?
    );
    let fetch = |folder: &Path| {
        let maven = tools::locate(
            Path::new("mvn"),
            span,
            "install Maven, or list the jars under `path` instead",
        )?;
        unpack(folder, &[("pom.xml", &pom)])?;
        let mut command = Command::new(maven);
        command.current_dir(folder).args([
            "--batch-mode",
            "--quiet",
            GOAL,
            "-Dmdep.outputFile=jars",
        ]);
        tools::run(&mut command, span, |printed| failure(printed, artifacts))
    };
    let folder = Store::of_user(project, "maven").folder(&pom, fetch)?;
    let jars = || -> Vec<PathBuf> {
        let listed = std::fs::read_to_string(folder.join("jars")).unwrap_or_default();
        std::env::split_paths(listed.trim()).filter(|jar| !jar.as_os_str().is_empty()).collect()
    };
    // Maven's own store may have been emptied since.
    if !jars().iter().all(|jar| jar.exists()) {
        fetch(&folder)?;
    }
    Ok(jars())
}
