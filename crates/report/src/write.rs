//! The four ways to write a [`Report`](crate::result::Report): as text, JSON, JUnit XML or a page.
//!
//! Each module adds one method to `Report`, and reads only the report and the source files.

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
