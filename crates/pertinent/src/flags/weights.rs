//! Reads an operational profile, which says how often the default plan's walks call each method. It
//! comes from `--weight`, and from `weights` in a plan. A method that is not named has the weight
//! 1.

use pertinent_binding::Located;
use pertinent_spec::{ClassId, MethodId, MethodKind, Spec};
use pertinent_syntax::{Diagnostic, listing};

use super::Setting;

/// Beyond this, the other methods would hardly ever be called within the usual budget.
const MOST_WEIGHT: usize = 1_000;

/// The weight of each method of `classes` that is named. Those of the flags come last, and so win.
pub(super) fn read(
    spec: &Spec,
    classes: &[ClassId],
    planned: &[(Located<String>, usize)],
    flags: &[String],
) -> Result<Vec<(MethodId, usize)>, Diagnostic> {
    // A weight is `None` where it is no number.
    let mut written: Vec<(Setting, Option<usize>)> = Vec::new();
    for (name, weight) in planned {
        written.push((Setting::of_plan(name), Some(*weight)));
    }
    for pair in flags.iter().flat_map(|flag| flag.split(',')) {
        let (name, weight) = pair.split_once('=').unwrap_or((pair, ""));
        written.push((Setting::of_flag(name.trim()), weight.trim().parse().ok()));
    }

    let mut methods: Vec<MethodId> =
        classes.iter().flat_map(|&class| spec.callable(class)).collect();
    methods.retain(|&method| spec.methods[method].kind != MethodKind::Creation);

    let mut weights = Vec::new();
    for (setting, weight) in written {
        let name = setting.text;
        let Some(weight @ 0..=MOST_WEIGHT) = weight else {
            let message = format!("`{name}` needs a weight from 0 to {MOST_WEIGHT}");
            return Err(setting.error(message, format!("write it as in `{name}=10`")));
        };
        for method in methods_named(spec, &methods, setting)? {
            weights.push((method, weight));
        }
    }
    Ok(weights)
}

/// The methods that a name such as `push` or `Stack.push` stands for. There is at least one.
fn methods_named(
    spec: &Spec,
    methods: &[MethodId],
    setting: Setting,
) -> Result<Vec<MethodId>, Diagnostic> {
    let name = setting.text;
    let mut named = methods.to_vec();
    named.retain(|&method| spec.methods[method].name == name || spec.method_name(method) == name);
    if !named.is_empty() {
        return Ok(named);
    }

    let known: Vec<&String> = methods.iter().map(|&method| &spec.methods[method].name).collect();
    let message = format!("there is no method `{name}` to weight");
    Err(setting.error(message, format!("walks call {}", listing(&known))).suggest(name, known))
}
