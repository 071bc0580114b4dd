//! `pertinent suite verify`: which tests a change of the specification has outdated, and new ones for those.

use std::path::Path;

use pertinent_report::counted;
use pertinent_session::Refusal;
use pertinent_session::files;
use pertinent_syntax::{Code, Diagnostic};
use serde_json::{Value as Json, json};

use super::stored::Fate;
use super::{Keeper, Material};
use crate::destination::Destination;
use crate::output::{Format, Outcome, Printed, Status};

/// How a test stands with the specification.
struct Standing {
    /// `None` if the specification has no answer.
    conforms: Option<bool>,
    /// Those of its purposes that it does not refine.
    lost: Vec<usize>,
    problems: Vec<Problem>,
}

struct Problem {
    diagnostic: Diagnostic,
    /// The help that speaks of `--repair`, for as long as that has not failed.
    repair_advice: Option<&'static str>,
}

impl Problem {
    fn plain(diagnostic: Diagnostic) -> Problem {
        Problem { diagnostic, repair_advice: None }
    }

    fn into_diagnostic(self) -> Diagnostic {
        match self.repair_advice {
            Some(advice) => self.diagnostic.help(advice),
            None => self.diagnostic,
        }
    }

    fn beyond_repair(self) -> Problem {
        Problem {
            diagnostic: self.diagnostic.label("this cannot be repaired, and is left as it is"),
            repair_advice: self.repair_advice.and(Some("edit or remove the test, or its purpose")),
        }
    }
}

impl Standing {
    fn name(&self) -> &'static str {
        match self.conforms {
            None => "undecided",
            Some(false) => "nonconforming",
            Some(true) if self.lost.is_empty() => "valid",
            Some(true) => "lost-purpose",
        }
    }
}

fn standing<K: Keeper>(
    keeper: &K,
    material: &Material<K::Test, K::Purpose>,
    at: usize,
) -> Result<Standing, Diagnostic> {
    let (span, owned) = (material.stored.entries[at].span, &material.owned[at]);
    let outdated =
        |why| Ok(Standing { conforms: Some(false), lost: owned.clone(), problems: vec![why] });
    let test = match &material.tests[at] {
        Ok(test) if keeper.conforms(test)? => test,
        Ok(test) => {
            return outdated(Problem {
                diagnostic: keeper.objection(test, span),
                repair_advice: K::REPAIR_ADVICE,
            });
        }
        Err(why) if matches!(why.code, Code::Evaluation | Code::Limit) => return Err(why.clone()),
        Err(why) => {
            return outdated(Problem::plain(
                why.clone().recoded(Code::StaleTest).prefixed("this test does not conform: "),
            ));
        }
    };
    let mut standing = Standing { conforms: Some(true), lost: Vec::new(), problems: Vec::new() };
    for &own in owned {
        standing.problems.push(match &material.recorded[own] {
            Ok(purpose) if keeper.refines(test, purpose)? => continue,
            Ok(purpose) => {
                let name = &keeper.purpose(purpose).name;
                let message = format!("this test conforms, but no longer serves `{name}`");
                Problem {
                    diagnostic: Diagnostic::new(Code::LostPurpose, span, message),
                    repair_advice: Some("`--repair` selects a new test for the purpose"),
                }
            }
            Err(why) => Problem::plain(
                why.clone().recoded(Code::LostPurpose).prefixed("this purpose no longer fits: "),
            ),
        });
        standing.lost.push(own);
    }
    Ok(standing)
}

/// Tests, each with the names of its purposes.
type Replacement<T> = Vec<(Vec<String>, T)>;

/// What takes the place of an outdated test, or else why nothing can, if there is more to say.
fn repaired<K: Keeper>(
    keeper: &K,
    material: &Material<K::Test, K::Purpose>,
    at: usize,
    standing: &Standing,
) -> Result<Replacement<K::Test>, Option<Diagnostic>> {
    let old = material.tests[at].as_ref().ok();
    // The least change keeps what the author wrote, so it is tried first.
    let nearest = old.and_then(|old| {
        if standing.conforms == Some(true) { Some(old.clone()) } else { keeper.amended(old) }
    });
    if material.owned[at].is_empty() {
        return nearest.map(|test| vec![(Vec::new(), test)]).ok_or(None);
    }
    let mut tests = Vec::from_iter(nearest.map(|test| (Vec::new(), test)));
    for &own in &material.owned[at] {
        let purpose = material.recorded[own]
            .as_ref()
            .map_err(|why| (standing.conforms != Some(true)).then(|| why.clone()))?;
        let name = keeper.purpose(purpose).name.clone();
        match tests.iter_mut().find(|(_, test)| keeper.refines(test, purpose) == Ok(true)) {
            Some((purposes, _)) => purposes.push(name),
            None => tests.push((vec![name], keeper.regenerated(purpose, old)?)),
        }
    }
    tests.retain(|(purposes, _)| !purposes.is_empty());
    Ok(tests)
}

/// With `repair`, that file is rewritten.
pub(super) fn run<K: Keeper>(
    keeper: &K,
    mut material: Material<K::Test, K::Purpose>,
    repair: Option<&Path>,
    format: Format,
) -> Result<Outcome, Refusal> {
    let (sources, mut diagnostics) = (keeper.sources(), std::mem::take(&mut material.warnings));
    if let Some(path) = repair {
        Destination::edited(path).in_place().check(sources)?;
    }
    let (mut tests, mut fates, mut names, mut text) =
        (Vec::new(), Vec::new(), Vec::new(), String::new());
    for (at, entry) in material.stored.entries.iter().enumerate() {
        let mut standing = standing(keeper, &material, at).unwrap_or_else(|why| {
            let why =
                why.recoded(Code::Unanswered).related(entry.span, "while verifying this test");
            Standing { conforms: None, lost: Vec::new(), problems: vec![Problem::plain(why)] }
        });
        let (mut test, mut name, mut fate) =
            (material.json(keeper, at, standing.conforms), standing.name(), Fate::Kept(Vec::new()));
        test["status"] = json!(name);
        if repair.is_some() && standing.conforms.is_some() && !standing.problems.is_empty() {
            match repaired(keeper, &material, at, &standing) {
                Ok(new) => {
                    test["repaired"] = new.iter().map(|(_, own)| keeper.json(own)).collect();
                    text += &format!(
                        "{}: {}\n  - {}\n",
                        sources.locate(entry.span),
                        name.replace('-', " "),
                        sources.slice(entry.span)
                    );
                    let lines: Vec<_> = new
                        .into_iter()
                        .map(|(purposes, own)| (purposes, keeper.line(&own)))
                        .collect();
                    lines.iter().for_each(|(_, line)| text += &format!("  + {line}\n"));
                    (name, fate, standing.problems) =
                        ("repaired", Fate::Replaced(lines), Vec::new());
                }
                Err(why) => {
                    let left = standing.problems.into_iter().map(Problem::beyond_repair);
                    standing.problems = left.chain(why.map(Problem::plain)).collect();
                }
            }
        }
        let mut problems: Vec<Diagnostic> =
            standing.problems.into_iter().map(Problem::into_diagnostic).collect();
        problems.retain(|problem| !diagnostics.contains(problem));
        diagnostics.append(&mut problems);
        tests.push(test);
        fates.push(fate);
        names.push(name);
    }
    let count = |name| names.iter().filter(|&&own| own == name).count();
    if let Some(path) = repair.filter(|_| count("repaired") > 0) {
        material.stored.save(
            sources,
            &material.stored.rewritten(sources, &fates),
            path,
            Destination::edited(path).in_place(),
        )?;
    }
    let (status, verdict) = match () {
        () if count("nonconforming") + count("lost-purpose") > 0 => (Status::Fault, "FAIL"),
        () if count("undecided") > 0 || names.is_empty() => (Status::Undecided, "UNDECIDED"),
        () => (Status::Pass, "PASS"),
    };
    text += &format!("{verdict}  {}: {} valid", counted(names.len(), "test"), count("valid"));
    let rewritten = format!("repaired in {}", repair.map(files::shown).unwrap_or_default());
    for (name, what) in [
        ("nonconforming", "not conforming"),
        ("lost-purpose", "with a lost purpose"),
        ("undecided", "undecided"),
        ("repaired", &rewritten),
    ] {
        text += &if count(name) > 0 { format!(", {} {what}", count(name)) } else { String::new() };
    }
    let result = match format {
        Format::Json => Printed::Json(json!({ "tests": Json::Array(tests) })),
        Format::Text => Printed::Text(text + "\n"),
    };
    Ok(Outcome { status, result, diagnostics, remarks: String::new() })
}
