//! The four ways to write a [`Report`](crate::result::Report).

mod html;
mod json;
mod junit;
mod text;

use pertinent_oracle::Verdict;

pub use json::with_derived_definitions;

fn verdict_name(verdict: Verdict) -> &'static str {
    match verdict {
        Verdict::Pass => "pass",
        Verdict::Fail => "fail",
        Verdict::Undecided => "undecided",
    }
}
