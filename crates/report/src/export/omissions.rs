//! Says which sequences of an exploration have not become regression tests, and why.

use pertinent_explore::{Obstacle, Omissions, Reason};

use crate::counted;

/// The operations that one line names.
const NAMED: usize = 5;

/// Whole lines, or nothing if no sequence was left out.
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
            Reason::Contact => "using a file, the network or a fact of this machine",
            Reason::LaterWork => "leaving work to a thread, a finalizer or an exit handler",
            Reason::PrivateText => "passing a text of this machine",
        };
        let mut names: Vec<&str> =
            omitted.operations.iter().take(NAMED).map(String::as_str).collect();
        if omitted.operations.len() > NAMED {
            names.push("and others");
        }
        text += &format!(
            "left out {} for {cause}: {}\n",
            counted(omitted.sequences, "sequence"),
            names.join(", ")
        );
    }
    text
}
