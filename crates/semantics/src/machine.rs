//! Applies functions, by running the code of their equations. Calls nest on the heap, and a call in tail position
//! takes no room.
//!
//! Only a `Def` and a sort's own `=` start the machine afresh, on a native stack that grows as it needs.

mod bounds;
mod decisions;
mod operands;

use std::hint::cold_path;

use pertinent_spec::{Comparison, FunctionId, deep};
use pertinent_syntax::Span;

use crate::code::{Code, Compute, Form, Op};
use crate::{Domain, Engine, Mark, Run, Stop, concrete};
pub(crate) use bounds::Room;
use operands::{generator_key, number_key, pop};

/// An application under way.
#[derive(Clone, Copy)]
struct Frame<'m> {
    code: &'m Code,
    /// Where it is written or, after a tail call in the library, where the user's own call is. The outermost has none.
    site: Option<&'m Span>,
    /// The positions of the next instruction, and of its first argument among the values.
    next: u32,
    base: u32,
    /// The length of [`Engine::applying`] before it.
    applying: u32,
}

/// Kept between applications, for its memory.
pub(crate) struct Stacks<'m, V> {
    values: Vec<V>,
    /// The last is the one that runs, and its `next` is out of date.
    frames: Vec<Frame<'m>>,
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
        self.run_code(id, arguments, site, false)
    }

    /// Does some equation of a function apply to these values?
    pub fn applies(&mut self, id: FunctionId, arguments: Vec<D::Value>) -> Run<bool> {
        let answer = self.run_code(id, arguments, self.spec.functions[id].span, true)?;
        self.is_true(&answer)
    }

    /// If it `asks`, the result is whether an equation applies, and its right side is not evaluated.
    fn run_code(
        &mut self,
        id: FunctionId,
        arguments: Vec<D::Value>,
        site: Span,
        asks: bool,
    ) -> Run<D::Value> {
        let (mut stacks, depth, applying) =
            (std::mem::take(&mut self.stacks), self.depth, self.applying.len());
        stacks.values.reserve(64);
        stacks.values.extend(arguments);
        let nesting = self.room.start_run();
        let value = deep(|| {
            if D::IS_GROUND && !asks && !self.probing && self.unfolding.is_none() {
                self.execute::<true>(id, &site, &mut stacks, false)
            } else {
                self.execute::<false>(id, &site, &mut stacks, asks)
            }
        });
        let value = value.map_err(|stop| self.located(stop, &stacks, site));
        self.room.end_run(nesting);
        self.applying.truncate(applying);
        stacks.values.clear();
        stacks.frames.clear();
        (self.stacks, self.depth) = (stacks, depth);
        value
    }

    /// Inside the library, the user's own call is the place to show that a term has no value.
    #[cold]
    fn located(
        &self,
        stop: Box<Stop>,
        stacks: &Stacks<'m, D::Value>,
        outermost: Span,
    ) -> Box<Stop> {
        if !matches!(*stop, Stop::Stuck { span, .. } if !self.spec.in_project(span)) {
            return stop;
        }
        let site = |frame: &Frame| frame.site.copied().unwrap_or(outermost);
        let frame = stacks
            .frames
            .iter()
            .rfind(|frame| self.spec.in_project(site(frame)))
            .unwrap_or(&stacks.frames[0]);
        self.stuck(frame.code.function, &stacks.values[frame.base as usize..], site(frame))
    }

    #[inline(always)]
    fn begin<const TUNED: bool>(&mut self, function: FunctionId) -> &'m Code {
        if !TUNED {
            self.enter(function);
        }
        self.model.code(function, if TUNED { Form::Tuned } else { Form::Literal })
    }

    #[inline(always)]
    fn mark_case(&mut self, code: &Code, case: usize) {
        let function = &self.spec.functions[code.function];
        let site = function.equations[case].span;
        self.mark(site, || Mark::Case { site, truth: true });
        if self.unfolding.is_some() && self.applying.last().is_some_and(|&(_, opened)| opened) {
            self.marks.push(Mark::Opened {
                site: function.span,
                case,
                cases: function.equations.len(),
            });
        }
    }

    #[inline(never)]
    fn execute<const TUNED: bool>(
        &mut self,
        function: FunctionId,
        outermost: &Span,
        stacks: &mut Stacks<'m, D::Value>,
        asks: bool,
    ) -> Run<D::Value> {
        let Stacks { values, frames } = stacks;
        let applying = self.applying.len() as u32;
        let (mut code, mut next, mut base) = (self.begin::<TUNED>(function), 0, 0);
        let mut ops = &*code.ops;
        frames.push(Frame { code, site: None, next: 0, base: 0, applying });
        // `cold_path` keeps a jump a branch: the processor runs ahead of that, but waits for a conditional move.
        loop {
            let op = &ops[next];
            next += 1;
            match *op {
                Op::Is(place, generator, otherwise) => {
                    if generator_key(Self::read(values, base, place)) != i64::from(generator.0) {
                        cold_path();
                        next = otherwise as usize;
                    }
                    continue;
                }
                Op::AtLeast(place, least, otherwise) => {
                    if number_key(Self::read(values, base, place)) < least {
                        cold_path();
                        next = otherwise as usize;
                    }
                    continue;
                }
                Op::ByGenerator(place, ref table) => {
                    next = table.target(generator_key(Self::read(values, base, place))) as usize;
                    continue;
                }
                Op::ByNumber(place, ref table) => {
                    next = table.target(number_key(Self::read(values, base, place))) as usize;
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
                        Self::cut(values, base + test.heights[0] as usize);
                    } else {
                        Self::cut(values, base + test.heights[1] as usize);
                        next = test.otherwise as usize;
                    }
                    continue;
                }
                Op::Jump(to) => {
                    next = to as usize;
                    continue;
                }
                Op::Condition(case) => {
                    self.take_turn(code, case)?;
                    continue;
                }
                Op::Metered(case) => {
                    Self::push_small(values, self.fuel.cast_signed());
                    self.take_turn(code, case)?;
                    continue;
                }
                Op::Again(afresh) => {
                    if !self.pay_again(&mut values[base + code.arity]) {
                        Self::cut(values, base + code.arity);
                        next = afresh as usize;
                    }
                    continue;
                }
                Op::Commit(_) | Op::Otherwise if !TUNED && asks && frames.len() == 1 => {
                    return Ok(self.boolean(matches!(op, Op::Commit(_))));
                }
                Op::Commit(case) => {
                    self.take_turn(code, case)?;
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
                    Self::cut(values, base + slot as usize);
                    values.push(value);
                    self.take_room(1 + operands.len() / 4, code, values)?;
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
                    (ops, next, base) = (&code.ops, 0, values.len() - code.arity);
                    frames.push(Frame {
                        code,
                        site: Some(site),
                        next: 0,
                        base: base as u32,
                        applying,
                    });
                    self.depth += 1;
                    continue;
                }
                Op::Tail(function, ref moves, ref site) => {
                    for (slot, operand) in moves {
                        self.set(values, base, *slot, operand);
                    }
                    let frame = frames.last_mut().expect("a frame runs");
                    if site.is_some() {
                        frame.site = site.as_ref();
                    }
                    if !TUNED || function != code.function {
                        code = self.begin::<TUNED>(function);
                        (frame.code, ops) = (code, &code.ops);
                    }
                    Self::cut(values, base + code.arity);
                    next = 0;
                    continue;
                }
                Op::Match(ref test, otherwise) => {
                    if !self.passes(test, values, base)? {
                        Self::cut(values, base + code.arity);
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
                    self.leave(values, base, operand);
                }
                Op::Otherwise if self.spec.functions[code.function].generator => {
                    let value = D::construct(code.function, values.drain(base..))?;
                    values.push(value);
                    self.take_room(1 + code.arity / 4, code, values)?;
                }
                Op::Otherwise => {
                    let site = frames.last().and_then(|frame| frame.site).unwrap_or(outermost);
                    return Err(self.stuck(code.function, &values[base..], *site));
                }
            }
            let ended = frames.pop().expect("a frame runs");
            let Some(caller) = frames.last() else { return Ok(pop(values)) };
            if !TUNED {
                self.applying.truncate(ended.applying as usize);
            }
            (code, ops, next, base) =
                (caller.code, &caller.code.ops, caller.next as usize, caller.base as usize);
            self.depth -= 1;
        }
    }
}
