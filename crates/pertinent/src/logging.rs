//! The log that `PERTINENT_LOG` switches on. It shows the protocol and the plan's decisions on
//! standard error.

use pertinent_syntax::{Code, Diagnostic};
use tracing_subscriber::filter::Targets;
use tracing_subscriber::layer::SubscriberExt;
use tracing_subscriber::util::SubscriberInitExt;

const VARIABLE: &str = "PERTINENT_LOG";

/// Starts the log if the variable asks for one. Without it, an event costs one comparison.
pub fn start() -> Result<(), Diagnostic> {
    let filter = std::env::var(VARIABLE).unwrap_or_default();
    if filter.is_empty() {
        return Ok(());
    }
    let targets: Targets = filter.parse().map_err(|error| {
        Diagnostic::new(Code::Input, None, format!("cannot read {VARIABLE}: {error}"))
            .help("write a level, such as `debug`, or a target and its level: `protocol=trace`")
    })?;

    let lines = tracing_subscriber::fmt::layer()
        .with_writer(std::io::stderr)
        .with_timer(tracing_subscriber::fmt::time::uptime());
    tracing_subscriber::registry().with(lines).with(targets).init();
    Ok(())
}
