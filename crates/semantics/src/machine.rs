//! Applies functions, by running the compiled code of their equations on a stack of values.
//!
//! Calls nest on the heap, and a call in tail position takes no room. Only a `Def` and a sort's
//! declared `=` start a new *run* of the machine, on a native stack that grows as it needs.

mod bounds;
mod decisions;
mod operands;

use std::hint::cold_path;

use pertinent_spec::{Comparison, FunctionId, deep};
use pertinent_syntax::Span;

use crate::code::{CodeForm, Compute, FunctionCode, Op};
use crate::{DecisionMark, Domain, Engine, Run, Stop, concrete};
pub(crate) use bounds::MemoryMeter;
use operands::{generator_key, number_key, pop};

/// An application under way.
#[derive(Clone, Copy)]
struct CallFrame<'m> {
    code: &'m FunctionCode,
    /// Where the application is written. After a tail call in the library, it is still where the
    /// user's call is. The outermost frame starts with none.
    site: Option<&'m Span>,
    /// The position of the instruction at which the frame goes on after a call.
    next: u32,
    /// The position of the frame's first argument among the values.
    base: u32,
    /// The length of [`Engine::applying`] before the application began.
    applying: u32,
}

/// The machine's stacks. They are kept between runs, so that their memory is reused.
pub(crate) struct Stacks<'m, V> {
    values: Vec<V>,
    /// The last frame is running, and its `next` is out of date.
    frames: Vec<CallFrame<'m>>,
}

/// What a run of the machine is to give.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Wanted {
    Value,
    /// A truth value, which says whether an equation applies. Its right side is not evaluated.
    Applicability,
}

impl<V> Default for Stacks<'_, V> {
    fn default() -> Self {
        Stacks { values: Vec::new(), frames: Vec::new() }
    }
}

impl<'m, D: Domain> Engine<'m, D> {
    /// Applies a function to values. `site` is where the application is written.
    pub fn apply(&mut self, id: FunctionId, arguments: Vec<D::Value>, site: Span) -> Run<D::Value> {
        let function = &self.spec.functions[id];
        if function.generator && function.equations.is_empty() {
            return D::construct(id, arguments);
        }
        self.run_code(id, arguments, site, Wanted::Value)
    }

    /// Whether some equation of a function applies to these values.
    pub fn applies(&mut self, id: FunctionId, arguments: Vec<D::Value>) -> Run<bool> {
        let site = self.spec.functions[id].span;
        let answer = self.run_code(id, arguments, site, Wanted::Applicability)?;
        self.is_true(&answer)
    }

    /// Makes one run of the machine, and leaves the engine's stacks and depth as they were.
    fn run_code(
        &mut self,
        id: FunctionId,
        arguments: Vec<D::Value>,
        site: Span,
        wanted: Wanted,
    ) -> Run<D::Value> {
        // A run inside this one finds the engine's stacks empty, and makes new ones.
        let mut stacks = std::mem::take(&mut self.stacks);
        stacks.values.reserve(64);
        stacks.values.extend(arguments);
        let depth = self.depth;
        let applying = self.applying.len();
        let max_depth = self.memory.start_run();

        let result = deep(|| {
            let needs_marks = self.probing || self.unfolding.is_some();
            if D::IS_GROUND && wanted == Wanted::Value && !needs_marks {
                self.execute::<true>(id, &site, &mut stacks, Wanted::Value)
            } else {
                self.execute::<false>(id, &site, &mut stacks, wanted)
            }
        });
        let result = result.map_err(|stop| self.locate_in_project(stop, &stacks, site));

        self.memory.end_run(max_depth);
        self.applying.truncate(applying);
        self.depth = depth;
        stacks.values.clear();
        stacks.frames.clear();
        self.stacks = stacks;
        result
    }

    /// If a term in the library has no value, blames the innermost call that the user wrote.
    #[cold]
    fn locate_in_project(
        &self,
        stop: Box<Stop>,
        stacks: &Stacks<'m, D::Value>,
        outermost: Span,
    ) -> Box<Stop> {
        let is_stuck_in_library =
            matches!(*stop, Stop::Stuck { span, .. } if !self.spec.in_project(span));
        if !is_stuck_in_library {
            return stop;
        }

        let site = |frame: &CallFrame| frame.site.copied().unwrap_or(outermost);
        let in_project = stacks.frames.iter().rfind(|frame| self.spec.in_project(site(frame)));
        let frame = in_project.unwrap_or(&stacks.frames[0]);
        self.stuck(frame.code.function, &stacks.values[frame.base as usize..], site(frame))
    }

    /// Notes that an application begins, and returns the code to run for it.
    #[inline(always)]
    fn begin<const TUNED: bool>(&mut self, function: FunctionId) -> &'m FunctionCode {
        if !TUNED {
            self.enter(function);
        }
        self.model.code(function, if TUNED { CodeForm::Tuned } else { CodeForm::Literal })
    }

    /// Leaves the marks that say that the equation at position `case` applies.
    #[inline(always)]
    fn mark_case(&mut self, code: &FunctionCode, case: usize) {
        let function = &self.spec.functions[code.function];
        let site = function.equations[case].span;
        self.mark(site, || DecisionMark::Case { site, truth: true });

        if self.unfolding.is_some() && self.applying.last().is_some_and(|last| last.is_opened) {
            let cases = function.equations.len();
            self.marks.push(DecisionMark::Opened { site: function.span, case, cases });
        }
    }

    /// Runs `function` on the arguments in `stacks`. `outermost` is where that call is written.
    ///
    /// This is one long function so that the state of the running frame can stay in registers. An
    /// instruction that ends the frame falls out of the `match`, and every other one continues.
    #[inline(never)]
    fn execute<const TUNED: bool>(
        &mut self,
        function: FunctionId,
        outermost: &Span,
        stacks: &mut Stacks<'m, D::Value>,
        wanted: Wanted,
    ) -> Run<D::Value> {
        let Stacks { values, frames } = stacks;
        let applying = self.applying.len() as u32;
        let mut code = self.begin::<TUNED>(function);
        let mut ops = &*code.ops;
        let mut next = 0;
        let mut base = 0;
        frames.push(CallFrame { code, site: None, next: 0, base: 0, applying });

        // `cold_path` keeps a jump a branch. The processor runs ahead of a branch, but waits for a
        // conditional move.
        loop {
            let op = &ops[next];
            next += 1;
            match *op {
                Op::Is(occurrence, generator, otherwise) => {
                    let key = generator_key(Self::read(values, base, occurrence));
                    if key != i64::from(generator.0) {
                        cold_path();
                        next = otherwise as usize;
                    }
                    continue;
                }
                Op::AtLeast(occurrence, least, otherwise) => {
                    if number_key(Self::read(values, base, occurrence)) < least {
                        cold_path();
                        next = otherwise as usize;
                    }
                    continue;
                }
                Op::ByGenerator(occurrence, ref table) => {
                    let key = generator_key(Self::read(values, base, occurrence));
                    next = table.target(key) as usize;
                    continue;
                }
                Op::ByNumber(occurrence, ref table) => {
                    let key = number_key(Self::read(values, base, occurrence));
                    next = table.target(key) as usize;
                    continue;
                }
                Op::Test(ref test) => {
                    let truth = self.with_ground(values, base, &test.operands, |left, right| {
                        match test.comparison {
                            Comparison::Equal => left == right,
                            comparison => concrete::compare(comparison, left, right),
                        }
                    });
                    if truth == test.wanted {
                        Self::pop_to(values, base + test.heights.passed as usize);
                    } else {
                        Self::pop_to(values, base + test.heights.failed as usize);
                        next = test.otherwise as usize;
                    }
                    continue;
                }
                Op::Jump(to) => {
                    next = to as usize;
                    continue;
                }
                Op::Condition(case) => {
                    self.charge_step(code, case)?;
                    continue;
                }
                Op::Metered(case) => {
                    Self::push_small(values, self.fuel.cast_signed());
                    self.charge_step(code, case)?;
                    continue;
                }
                Op::Again(afresh) => {
                    if !self.pay_again(&mut values[base + code.arity]) {
                        Self::pop_to(values, base + code.arity);
                        next = afresh as usize;
                    }
                    continue;
                }
                Op::Commit(_) | Op::Otherwise
                    if !TUNED && wanted == Wanted::Applicability && frames.len() == 1 =>
                {
                    return Ok(self.boolean(matches!(op, Op::Commit(_))));
                }
                Op::Commit(case) => {
                    self.charge_step(code, case)?;
                    if !TUNED {
                        self.mark_case(code, case);
                    }
                    continue;
                }
                Op::Push(ref operand) => {
                    self.push(values, base, operand);
                    continue;
                }
                Op::Construct(generator, ref operands, slot) => {
                    let value = self.construct(generator, values, base, operands)?;
                    Self::pop_to(values, base + slot as usize);
                    values.push(value);
                    self.charge_node(operands.len(), code, values)?;
                    continue;
                }
                Op::Call(function, ref operands, ref site) => {
                    for operand in operands {
                        self.push(values, base, operand);
                    }
                    self.check_height(code, values)?;
                    let applying = if TUNED { 0 } else { self.applying.len() as u32 };
                    frames.last_mut().expect("a frame runs").next = next as u32;

                    code = self.begin::<TUNED>(function);
                    ops = &code.ops;
                    next = 0;
                    base = values.len() - code.arity;
                    frames.push(CallFrame {
                        code,
                        site: Some(site),
                        next: 0,
                        base: base as u32,
                        applying,
                    });
                    self.depth += 1;
                    continue;
                }
                Op::Tail(function, ref assignments, ref site) => {
                    for (slot, operand) in assignments {
                        self.set(values, base, *slot, operand);
                    }
                    let frame = frames.last_mut().expect("a frame runs");
                    if site.is_some() {
                        frame.site = site.as_ref();
                    }

                    // A tuned function that calls itself needs no look-up of its code.
                    if !TUNED || function != code.function {
                        code = self.begin::<TUNED>(function);
                        frame.code = code;
                        ops = &code.ops;
                    }
                    Self::pop_to(values, base + code.arity);
                    next = 0;
                    continue;
                }
                Op::Match(ref test, otherwise) => {
                    if !self.passes(test, values, base)? {
                        Self::pop_to(values, base + code.arity);
                        next = otherwise as usize;
                    }
                    continue;
                }
                Op::Branch(site, otherwise) => {
                    if !self.branches(site, &pop(values))? {
                        next = otherwise as usize;
                    }
                    continue;
                }
                Op::Shortcut(primitive, site, end) => {
                    if let Some(truth) = self.shortcut(primitive, site, &pop(values))? {
                        values.push(self.boolean(truth));
                        next = end as usize;
                    }
                    continue;
                }
                Op::Compute(ref compute) => {
                    let is_done = matches!(**compute, Compute::Calculate(primitive, _)
                        if Self::calculate_small(values, primitive).is_some());
                    if !is_done {
                        self.compute(compute, code, values, base)?;
                    }
                    continue;
                }
                Op::Return(ref operand) => {
                    self.replace_frame(values, base, operand);
                }
                Op::Otherwise if self.spec.functions[code.function].generator => {
                    let value = D::construct(code.function, values.drain(base..))?;
                    values.push(value);
                    self.charge_node(code.arity, code, values)?;
                }
                Op::Otherwise => {
                    let site = frames.last().and_then(|frame| frame.site).unwrap_or(outermost);
                    return Err(self.stuck(code.function, &values[base..], *site));
                }
            }

            // The frame has ended, and its result is on top of the stack.
            let ended = frames.pop().expect("a frame runs");
            let Some(caller) = frames.last() else { return Ok(pop(values)) };
            if !TUNED {
                self.applying.truncate(ended.applying as usize);
            }
            code = caller.code;
            ops = &code.ops;
            next = caller.next as usize;
            base = caller.base as usize;
            self.depth -= 1;
        }
    }
}
