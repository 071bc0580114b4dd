//! Applies functions, by running the code of their equations. Calls nest on the heap, and a call in tail position
//! takes no room.

use pertinent_spec::{Equation, FunctionId, deep};
use pertinent_syntax::Span;

use crate::compile::Op;
use crate::engine::limit;
use crate::{Domain, Engine, Mark, Run, Stop, limits};

/// An application under way.
#[derive(Clone, Copy)]
struct Frame<'m> {
    function: FunctionId,
    /// Where it is written or, after a tail call in the library, where the user's own call is.
    site: Span,
    /// Unfolding opens it.
    opened: bool,
    code: &'m [Op],
    /// The positions of the next instruction, of the next equation, and of its first argument among the values.
    next: usize,
    otherwise: usize,
    base: usize,
    /// The length of [`Engine::applying`] before it.
    applying: usize,
}

/// Kept between applications, for its memory.
pub(crate) struct Stacks<'m, V> {
    values: Vec<V>,
    callers: Vec<Frame<'m>>,
}

impl<V> Default for Stacks<'_, V> {
    fn default() -> Self {
        Stacks { values: Vec::new(), callers: Vec::new() }
    }
}

#[inline]
fn pop<V>(values: &mut Vec<V>) -> V {
    values.pop().expect("compiled code pops only what it has pushed")
}

impl<'m, D: Domain> Engine<'m, D> {
    /// Applies a function to values. `site` is where the application is written.
    pub fn apply(&mut self, id: FunctionId, arguments: Vec<D::Value>, site: Span) -> Run<D::Value> {
        let function = &self.spec.functions[id];
        if function.generator && function.equations.is_empty() {
            return D::construct(id, arguments);
        }
        self.run_code::<false>(id, arguments, site)
    }

    /// Does some equation of a function apply to these values?
    pub fn applies(&mut self, id: FunctionId, arguments: Vec<D::Value>) -> Run<bool> {
        let answer = self.run_code::<true>(id, arguments, self.spec.functions[id].span)?;
        self.is_true(&answer)
    }

    /// With `ASKS`, the result is whether an equation applies, and its right side is not evaluated.
    fn run_code<const ASKS: bool>(&mut self, id: FunctionId, arguments: Vec<D::Value>, site: Span) -> Run<D::Value> {
        let (mut stacks, depth, applying) = (std::mem::take(&mut self.stacks), self.depth, self.applying.len());
        stacks.values.reserve(64);
        stacks.values.extend(arguments);
        let mut frame = self.frame(id, site, stacks.values.len());
        let value = deep(|| self.execute::<ASKS>(&mut frame, &mut stacks)).map_err(|stop| match *stop {
            // Inside the library, the user's own call is the place to show.
            Stop::Stuck { span, .. } if !self.spec.in_project(span) => {
                stacks.callers.push(frame);
                let written = stacks.callers.iter().rposition(|frame| self.spec.in_project(frame.site));
                self.stuck_in(&stacks.callers[written.unwrap_or(0)], &stacks.values)
            }
            _ => stop,
        });
        self.applying.truncate(applying);
        stacks.values.clear();
        stacks.callers.clear();
        (self.stacks, self.depth) = (stacks, depth);
        value
    }

    /// Starts an application to the last of so many values.
    #[inline(always)]
    fn frame(&mut self, function: FunctionId, site: Span, values: usize) -> Frame<'m> {
        let (base, applying) = (values - self.spec.functions[function].arguments.len(), self.applying.len());
        let (opened, code) = (self.enter(function), self.model.code(function));
        Frame { function, site, opened, code, next: 0, otherwise: 0, base, applying }
    }

    fn stuck_in(&self, frame: &Frame, values: &[D::Value]) -> Box<Stop> {
        self.stuck(frame.function, &values[frame.base..], frame.site)
    }

    /// Takes the fuel for an equation or one of its conditions, which can recur without ever applying it.
    #[inline(always)]
    fn take_turn(&mut self, frame: &Frame, case: usize) -> Run<&'m Equation> {
        let function = &self.spec.functions[frame.function];
        let equation = &function.equations[case];
        let rule = || (equation.label.clone().unwrap_or_else(|| function.name()), equation.span);
        self.spend(rule)?;
        if self.depth > limits::RECURSION {
            return Err(limit("nested operations", limits::RECURSION as u64, rule()));
        }
        Ok(equation)
    }

    #[inline(always)]
    fn commit(&mut self, frame: &Frame, case: usize) -> Run<()> {
        let site = self.take_turn(frame, case)?.span;
        self.mark(site, || Mark::Case { site, truth: true });
        if frame.opened {
            let function = &self.spec.functions[frame.function];
            self.marks.push(Mark::Opened { site: function.span, case, cases: function.equations.len() });
        }
        Ok(())
    }

    fn execute<const ASKS: bool>(&mut self, frame: &mut Frame<'m>, stacks: &mut Stacks<'m, D::Value>) -> Run<D::Value> {
        let Stacks { values, callers } = stacks;
        loop {
            let op = &frame.code[frame.next];
            frame.next += 1;
            let value = match *op {
                Op::Call(function, site) => {
                    callers.push(*frame);
                    self.depth += 1;
                    *frame = self.frame(function, site, values.len());
                    continue;
                }
                Op::Tail(function, site) => {
                    let site = if self.spec.in_project(site) { site } else { frame.site };
                    let callee = self.frame(function, site, values.len());
                    values.drain(frame.base..callee.base);
                    *frame = Frame { base: frame.base, applying: frame.applying, ..callee };
                    continue;
                }
                Op::Commit(_) | Op::Otherwise if ASKS && callers.is_empty() => {
                    self.boolean(matches!(op, Op::Commit(_)))
                }
                Op::Return => pop(values),
                Op::Otherwise if self.spec.functions[frame.function].generator => {
                    D::construct(frame.function, values.drain(frame.base..))?
                }
                Op::Otherwise => return Err(self.stuck_in(frame, values)),
                _ => {
                    if !self.perform(op, frame, values)? {
                        values.truncate(frame.base + self.spec.functions[frame.function].arguments.len());
                        frame.next = frame.otherwise;
                    }
                    continue;
                }
            };
            let Some(caller) = callers.pop() else { return Ok(value) };
            values.truncate(frame.base);
            values.push(value);
            self.applying.truncate(frame.applying);
            (*frame, self.depth) = (caller, self.depth - 1);
        }
    }

    /// Performs an instruction that stays within its frame. Returns false if it fails.
    #[inline(always)]
    fn perform(&mut self, op: &Op, frame: &mut Frame, values: &mut Vec<D::Value>) -> Run<bool> {
        let value = match *op {
            Op::Open { slot, generator, parts } => {
                let slot = frame.base + slot;
                if let Some(revealed) = D::reveal(self, &values[slot])? {
                    values[slot] = revealed;
                }
                if D::generator(&values[slot]) != Some(generator) {
                    return Ok(false);
                }
                for at in 0..parts {
                    values.push(D::argument(&values[slot], at));
                }
                return Ok(true);
            }
            Op::Same { slot, sort, site, sameness } => {
                let expected = pop(values);
                return self.is_expected(sort, site, &values[frame.base + slot], &expected, sameness);
            }
            Op::Offset { slot, subtracted, least } => {
                let offset = pop(values);
                let Some(rest) = self.without_offset(&values[frame.base + slot], &offset, subtracted, least)? else {
                    return Ok(false);
                };
                rest
            }
            Op::Within { slot, sort } => {
                let Some(value) = self.within(&values[frame.base + slot], sort)? else { return Ok(false) };
                value
            }
            Op::Require => return self.is_true(&pop(values)),
            Op::Condition(case) => return self.take_turn(frame, case).map(|_| true),
            Op::Commit(case) => return self.commit(frame, case).map(|()| true),
            Op::Try(otherwise) => {
                frame.otherwise = otherwise;
                return Ok(true);
            }
            Op::Jump(to) => {
                frame.next = to;
                return Ok(true);
            }
            Op::Branch(site, to) => {
                if !self.branches(site, &pop(values))? {
                    frame.next = to;
                }
                return Ok(true);
            }
            Op::Shortcut(primitive, site, to) => {
                let Some(truth) = self.shortcut(primitive, site, &pop(values))? else { return Ok(true) };
                frame.next = to;
                self.boolean(truth)
            }
            Op::Load(slot) => values[frame.base + slot].clone(),
            Op::Constant(ref value) => D::constant(value),
            Op::Unbound => return Err(Box::new(Stop::Unbound)),
            Op::Construct(generator, parts) => D::construct(generator, values.drain(values.len() - parts..))?,
            Op::Truth { negated } => {
                let truth = self.is_true(&pop(values))?;
                self.boolean(truth != negated)
            }
            Op::Equal { sort, site, negated } => {
                let (right, left) = (pop(values), pop(values));
                let truth = self.equation(sort, site, left, right)?;
                self.boolean(truth != negated)
            }
            Op::Calculate(primitive, ref term) => {
                let right = (term.arguments.len() > 1).then(|| pop(values));
                self.calculate(primitive, term, pop(values), right)?
            }
            Op::Defined(ref term, ref slots) => {
                let bindings: Vec<_> = slots.iter().map(|slot| Some(values[frame.base + (*slot)?].clone())).collect();
                self.evaluate(term, &bindings)?
            }
            Op::Call(..) | Op::Tail(..) | Op::Return | Op::Otherwise => unreachable!("these leave the frame"),
        };
        values.push(value);
        Ok(true)
    }
}
