//! A purpose whose patterns have been read against the classes of a specification.
//!
//! One pattern of the purpose's text may fit several methods, by overloading or as a regular
//! expression. It becomes one [`CallPattern`] for each.

use pertinent_purpose::Purpose;
use pertinent_semantics::Model;
use pertinent_spec::schedule::matching;
use pertinent_spec::{AxiomId, MethodId, ObjectId, SortId, Spec, Term, Variable};
use pertinent_syntax::{Code, Diagnostic, closest};

use super::patterns::PatternReader;
use crate::SelectionOptions;

/// The objects whose calls a pattern matches.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Receiver {
    Any,
    Static(ObjectId),
    /// The object that this variable of the purpose stands for.
    Variable(usize),
}

/// What a pattern asks of the calls of one method.
#[derive(Clone, Debug)]
pub(super) struct CallPattern {
    pub method: MethodId,
    /// It matches calls that are refused, and not calls that fire.
    pub refused: bool,
    /// The axiom that must fire, if the pattern names one.
    pub axiom: Option<AxiomId>,
    pub receiver: Receiver,
    /// The patterns of the arguments, up to the last that is not `_`.
    pub arguments: Vec<Term>,
    pub conditions: Vec<Term>,
}

impl CallPattern {
    pub(super) fn terms(&self) -> impl Iterator<Item = &Term> {
        self.arguments.iter().chain(&self.conditions)
    }

    /// How many arguments a matching call is given: its inputs, and any results that are written.
    pub(super) fn given_arguments(&self, model: &Model) -> usize {
        model.inputs(self.method).max(self.arguments.len())
    }
}

/// A purpose that is ready to be matched with the calls of classes.
#[derive(Clone, Debug)]
pub struct ClassPurpose {
    /// The purpose as an automaton over its patterns, with its name.
    pub automaton: Purpose,
    /// For each pattern of the purpose, what it asks of each method that it fits. A pattern that
    /// fits no method matches no call.
    pub(super) call_patterns: Vec<Vec<CallPattern>>,
    /// The variables of all the patterns.
    pub(super) variables: Vec<Variable>,
    /// The variables that stand before a dot. No two of them stand for one object.
    pub(super) receivers: Vec<usize>,
    /// For each variable, whether its value outlasts the call that gave it. That is so if it stands
    /// in two patterns, or before a dot.
    pub(super) is_remembered: Vec<bool>,
}

impl ClassPurpose {
    /// Reads the patterns of a purpose. A name that the specification lacks is only a warning,
    /// since a purpose may outlive a method.
    pub fn read(
        spec: &mut Spec,
        automaton: Purpose,
        options: &SelectionOptions,
        warnings: &mut Vec<Diagnostic>,
    ) -> Result<ClassPurpose, Diagnostic> {
        let methods = callable_methods(spec, options);
        if methods.is_empty() {
            let message = "a purpose is about methods, and no class has any";
            let help = "for a data type, use `--cover axioms`, `size=N` or `terms=N`";
            return Err(Diagnostic::new(Code::Input, automaton.span, message).help(help));
        }

        let mut reader = PatternReader::new(spec, methods);
        let mut call_patterns = Vec::new();
        for pattern in &automaton.patterns {
            match reader.read(pattern) {
                Ok(fitting) => call_patterns.push(fitting),
                Err(unknown) if unknown.code == Code::UnknownLabel => {
                    warnings.push(unknown);
                    call_patterns.push(Vec::new());
                }
                Err(error) => return Err(error),
            }
        }

        let PatternReader { variables, receivers, .. } = reader;
        let is_remembered = (0..variables.len())
            .map(|variable| receivers.contains(&variable) || uses(&call_patterns, variable) > 1)
            .collect();
        let purpose =
            ClassPurpose { automaton, call_patterns, variables, receivers, is_remembered };
        purpose.check_variables_are_bound(spec)?;
        purpose.warn_of_misspelt_constants(spec, warnings);
        Ok(purpose)
    }

    pub(super) fn all_patterns(&self) -> impl Iterator<Item = &CallPattern> {
        self.call_patterns.iter().flatten()
    }

    /// Each variable must get its value from an argument, before a condition uses it.
    fn check_variables_are_bound(&self, spec: &Spec) -> Result<(), Diagnostic> {
        let mut is_bound = vec![false; self.variables.len()];
        for pattern in self.all_patterns() {
            if let Receiver::Variable(variable) = pattern.receiver {
                is_bound[variable] = true;
            }

            let sorts = &spec.methods[pattern.method].parameters;
            let rule =
                matching(spec, is_bound.clone(), sorts, &pattern.arguments, &pattern.conditions);
            if let Some(unbound) = rule.chosen().find_map(|variable| self.variables.get(variable)) {
                let Variable { name, sort, span, .. } = unbound;
                let message = format!("nothing gives `{name}` a value");
                let help = "a variable gets its value where it is first an argument, as in \
                            `pay(a) [a % 2 = 0]`";
                let error = Diagnostic::new(Code::Unbound, *span, message).help(help);
                return Err(error.suggest(name, generator_names(spec, *sort)));
            }

            for variable in pattern.terms().flat_map(Term::variables) {
                is_bound[variable] = true;
            }
        }
        Ok(())
    }

    /// A misspelt constant is read as a variable, and would silently match every value.
    fn warn_of_misspelt_constants(&self, spec: &Spec, warnings: &mut Vec<Diagnostic>) {
        for Variable { name, sort, span, .. } in &self.variables {
            if let Some(constant) = closest(name, generator_names(spec, *sort)) {
                let message = format!("`{name}` is a variable here, and matches any value");
                let help = format!("did you mean `{constant}`?");
                warnings.push(Diagnostic::new(Code::Spelling, *span, message).help(help));
            }
        }
    }
}

/// The methods of classes that tests can call, those of the focus first.
fn callable_methods(spec: &Spec, options: &SelectionOptions) -> Vec<MethodId> {
    let outside_focus = options.scope.classes.iter().filter(|class| !options.focus.contains(class));
    let classes = options.focus.iter().chain(outside_focus);
    classes
        .filter(|&&class| spec.classes[class].data_type.is_none())
        .flat_map(|&class| spec.callable(class))
        .collect()
}

/// In how many patterns of the purpose a variable stands.
fn uses(call_patterns: &[Vec<CallPattern>], variable: usize) -> usize {
    let has_variable = |fitting: &&Vec<CallPattern>| {
        let terms = fitting.iter().flat_map(CallPattern::terms);
        terms.flat_map(Term::variables).any(|used| used == variable)
    };
    call_patterns.iter().filter(has_variable).count()
}

fn generator_names(spec: &Spec, sort: SortId) -> impl Iterator<Item = String> {
    spec.generators(sort).map(|generator| spec.functions[generator].name())
}
