//! Says which sequences of an exploration have not become regression tests, and why.
//!
//! Exploring runs the program contained, but an exported test runs with nothing to hold it back. So
//! a sequence is left out if it could harm the machine, or would give another result elsewhere.

use pertinent_explore::{Obstacle, OmissionReason, Omissions};

use crate::counted;

/// How many operations a line names, so that it stays short.
const NAMED_OPERATIONS: usize = 5;

/// One line for each reason, or nothing if no sequence was left out.
pub fn omissions_text(omissions: &Omissions) -> String {
    if let Some(obstacle) = &omissions.obstacle {
        let deed = match obstacle {
            Obstacle::Loading(effect) => format!("{effect} as it loads"),
            Obstacle::BusyAfterLoading => "starting a thread or a timer as it loads".to_owned(),
            Obstacle::Ending(effect) => format!("{effect} as its process ends"),
        };
        return format!("tests run uncontained, and nothing would keep the program from {deed}\n");
    }

    let mut text = String::new();
    for (reason, omitted) in &omissions.by_reason {
        let cause = match reason {
            OmissionReason::Contact => "using a file, the network or a fact of this machine",
            OmissionReason::LaterWork => "leaving work to a thread, a finalizer or an exit handler",
            OmissionReason::PrivateText => "passing a text of this machine",
        };

        let mut names: Vec<&str> =
            omitted.operations.iter().take(NAMED_OPERATIONS).map(String::as_str).collect();
        if omitted.operations.len() > NAMED_OPERATIONS {
            names.push("and others");
        }
        let sequences = counted(omitted.sequences, "sequence");
        text += &format!("left out {sequences} for {cause}: {}\n", names.join(", "));
    }
    text
}
