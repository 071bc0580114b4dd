//! `pertinent suite find` and `minimize`: the tests that serve some purposes.

use std::cmp::Reverse;
use std::path::Path;

use pertinent_report::{counted, provenance};
use pertinent_session::Refusal;
use pertinent_session::files;
use pertinent_syntax::{Code, Diagnostic, Sources};
use serde_json::{Value as Json, json};

use super::stored::{Fate, Stored};
use super::{Keeper, Material};
use crate::destination::Destination;
use crate::output::{Format, Outcome, Printed, Status};

/// Which purposes each test refines, and what there is to say of the tests that would but for the specification.
struct Service {
    served: Vec<Vec<usize>>,
    conforms: Vec<Option<bool>>,
    problems: Vec<Diagnostic>,
}

fn service<K: Keeper>(
    keeper: &K,
    material: &Material<K::Test, K::Purpose>,
    purposes: &[&K::Purpose],
) -> Service {
    let mut service =
        Service { served: Vec::new(), conforms: Vec::new(), problems: material.warnings.clone() };
    for (test, entry) in material.tests.iter().zip(&material.stored.entries) {
        let judged = test.as_ref().map_err(Diagnostic::clone).and_then(|test| {
            let (conforms, mut served) = (keeper.conforms(test)?, Vec::new());
            for (at, purpose) in purposes.iter().enumerate() {
                let serves = if conforms {
                    keeper.refines(test, purpose)?
                } else {
                    keeper.weakly_refines(test, purpose)?
                };
                served.extend(serves.then_some(at));
            }
            if !conforms && !std::mem::take(&mut served).is_empty() {
                let objection = keeper
                    .objection(test, entry.span)
                    .related(entry.span, "otherwise it could serve");
                service
                    .problems
                    .push(K::REPAIR_ADVICE.into_iter().fold(objection, Diagnostic::help));
            }
            Ok((Some(conforms), served))
        });
        let (conforms, served) = judged.unwrap_or_else(|why| {
            service
                .problems
                .push(why.recoded(Code::Unanswered).prefixed("a test is passed over: "));
            (None, Vec::new())
        });
        service.served.push(served);
        service.conforms.push(conforms);
    }
    service
}

impl Service {
    fn unserved(&self, count: usize) -> impl Iterator<Item = usize> {
        (0..count).filter(|purpose| !self.served.iter().any(|served| served.contains(purpose)))
    }

    fn outcome<K: Keeper>(
        self,
        (keeper, material): (&K, &Material<K::Test, K::Purpose>),
        purposes: &[&K::Purpose],
        chosen: &[usize],
        text: Option<String>,
    ) -> Outcome {
        let name = |&at: &usize| keeper.purpose(purposes[at]).name.clone();
        let unserved: Vec<String> = self.unserved(purposes.len()).map(|at| name(&at)).collect();
        let test = |&at: &usize| {
            let mut test = material.json(keeper, at, self.conforms[at]);
            test["serves"] = self.served[at].iter().map(name).collect();
            test
        };
        let as_json = || {
            Printed::Json(
                json!({ "tests": chosen.iter().map(test).collect::<Json>(), "unserved": unserved }),
            )
        };
        let result = text.map_or_else(as_json, Printed::Text);
        let mut remarks: String = unserved
            .iter()
            .map(|name| format!("no test serves `{name}`; `select --purpose` makes one\n"))
            .collect();
        remarks += &format!("{} of {}\n", chosen.len(), counted(self.served.len(), "test"));
        Outcome {
            status: Status::Pass.considering(&self.problems),
            result,
            diagnostics: self.problems,
            remarks,
        }
    }
}

pub(super) fn find<K: Keeper>(
    keeper: &K,
    material: Material<K::Test, K::Purpose>,
    format: Format,
) -> Result<Outcome, Refusal> {
    let purposes: Vec<_> = material.given.iter().collect();
    let service = service(keeper, &material, &purposes);
    let found: Vec<usize> =
        (0..material.tests.len()).filter(|&at| !service.served[at].is_empty()).collect();
    let text = (format == Format::Text)
        .then(|| found.iter().map(|&at| material.stored.excerpt(keeper.sources(), at)).collect());
    Ok(service.outcome((keeper, &material), &purposes, &found, text))
}

/// Adds to the `kept` tests until they serve all that any does: each time the one that serves the most of the rest.
/// Then it drops those that the others have made needless. The smallest set may be smaller still.
fn cover(
    served: &[Vec<usize>],
    mut kept: Vec<usize>,
    events: impl Fn(usize) -> usize,
) -> Vec<usize> {
    let (fixed, mut servers) =
        (kept.len(), vec![0; served.iter().flatten().max().map_or(0, |last| last + 1)]);
    kept.iter().flat_map(|&at| &served[at]).for_each(|&purpose| servers[purpose] += 1);
    let gain = |at: usize, servers: &[usize]| {
        served[at].iter().filter(|&&purpose| servers[purpose] == 0).count()
    };
    while let Some(best) = (0..served.len())
        .filter(|&at| gain(at, &servers) > 0)
        .min_by_key(|&at| (Reverse(gain(at, &servers)), events(at)))
    {
        served[best].iter().for_each(|&purpose| servers[purpose] += 1);
        kept.push(best);
    }
    for position in (fixed..kept.len()).rev() {
        if served[kept[position]].iter().all(|&purpose| servers[purpose] > 1) {
            served[kept.remove(position)].iter().for_each(|&purpose| servers[purpose] -= 1);
        }
    }
    kept.sort_unstable();
    kept
}

/// Release 0.1 leaves no mark on the set that it draws from a person's suite. Any suite that records a purpose
/// therefore passes for now, and is replaced only if it turns out to be that very set.
fn check_output(
    destination: Destination,
    original: &Path,
    sources: &Sources,
) -> Result<(), Diagnostic> {
    if files::is_same(original, destination.path) {
        return destination.in_place().check(sources);
    }
    destination.recognising(&|existing| existing.contains(";;@ purpose ")).check(sources)
}

/// Writes the set. A copy is marked as pertinent's, and a suite that is minimized in place stays its author's.
fn write_output(
    destination: Destination,
    original: &Path,
    sources: &Sources,
    stored: &Stored,
    set: &str,
) -> Result<(), Diagnostic> {
    if files::is_same(original, destination.path) {
        return stored.save(sources, set, original, destination.in_place());
    }
    let is_marked = provenance::is_ours(&mut set.as_bytes()).unwrap_or(false);
    let mark = if is_marked { String::new() } else { format!(";; {}\n\n", provenance::WRITTEN) };
    stored.save(
        sources,
        &(mark + set),
        original,
        destination.recognising(&|existing| existing == set),
    )
}

pub(super) fn minimize<K: Keeper>(
    keeper: &K,
    material: Material<K::Test, K::Purpose>,
    original: &Path,
    output: Option<Destination>,
    format: Format,
) -> Result<Outcome, Refusal> {
    let (sources, entries) = (keeper.sources(), &material.stored.entries);
    if let Some(destination) = output {
        check_output(destination, original, sources)?;
    }
    let recorded =
        material.recorded.iter().map(|purpose| purpose.as_ref().map_err(Diagnostic::clone));
    let purposes = material.given.iter().map(Ok).chain(recorded).collect::<Result<Vec<_>, _>>()?;
    if purposes.is_empty() {
        return Err(Diagnostic::new(Code::Input, None, "the suite records no purpose, and none is given")
            .help("say what the tests are for with `--purpose`; `pertinent purposes` lists those of a criterion")
            .into());
    }
    let service = service(keeper, &material, &purposes);
    let unserved: Vec<usize> = service.unserved(purposes.len()).collect();
    // Nothing says what a test with no purpose is for, and the last record of a purpose is not to be lost.
    let stays = |&at: &usize| {
        material.given.is_empty()
            && (material.owned[at].is_empty()
                || material.owned[at].iter().any(|own| unserved.contains(own)))
    };
    let events = |at: usize| material.tests[at].as_ref().map_or(0, |test| keeper.events(test));
    let kept = cover(&service.served, (0..entries.len()).filter(stays).collect(), events);
    let mut fates: Vec<Fate> = entries.iter().map(|_| Fate::Dropped).collect();
    let mut recorded: Vec<&String> =
        kept.iter().flat_map(|&at| &entries[at].purposes).map(|(text, _)| text).collect();
    for &at in &kept {
        let names = service.served[at].iter().map(|&own| &keeper.purpose(purposes[own]).name);
        let new: Vec<&String> = names.filter(|name| !recorded.contains(name)).collect();
        fates[at] = Fate::Kept(new.iter().copied().cloned().collect());
        recorded.extend(new);
    }
    let text = material.stored.rewritten(sources, &fates);
    let shown = (format == Format::Text)
        .then(|| if output.is_some() { String::new() } else { text.clone() });
    let mut outcome = service.outcome((keeper, &material), &purposes, &kept, shown);
    if outcome.status == Status::Pass && !unserved.is_empty() {
        outcome.status = Status::Undecided;
    }
    match output {
        Some(destination) if outcome.status == Status::Pass => {
            write_output(destination, original, sources, &material.stored, &text)?
        }
        Some(_) => outcome.remarks += "nothing was written\n",
        None => {}
    }
    Ok(outcome)
}
