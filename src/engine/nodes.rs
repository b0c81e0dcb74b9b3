//! A node from its birth until it is settled, and what happens to its text on the way.

use std::ops::Range;

use super::flow::{Flow, Signal, stand_in};
use super::graph::*;
use super::sources::Gathered;
use super::trace::{NodeStatus, Reason, ReasonKind};
use crate::error::{ErrorCode, Failure};
use crate::model::{Extract, Keep, OnError, SplitBy, Step, StepType, Template, Test};
use crate::prompt::{Assembler, Measure};
use crate::reading::{self, as_number};
use crate::text::{Rope, Text, excerpt};

/// One item of a node's text: the whole of it, unless the step splits.
struct Item {
    output: Text,
    /// With the node that it picks, for a judge.
    value: Result<(Text, Option<NodeId>), Unreadable>,
}

#[derive(Clone, Copy, PartialEq)]
enum Unreadable {
    NothingFound,
    NoSuchPick,
    Cut,
}

impl Flow {
    pub(super) fn advance_node(&mut self, id: NodeId) -> Known<()> {
        let Node { stage, run, parent, sees_pruned, asker, .. } = self.nodes[id];
        if stage > Stage::Waiting || asker != id {
            return Ok(());
        }
        if stage == Stage::Unborn {
            if !parent.map_or(Ok(true), |parent| self.is_parent(parent, sees_pruned))? {
                self.item_slots(id).for_each(|slot| self.settle(slot, None, None));
                return Ok(());
            }
            self.runs[run].born += 1;
            self.move_to(id, Stage::Waiting);
        }
        let plan = self.plan.clone();
        let step = &plan.stilt.steps[self.runs[run].step];
        if step.kind == StepType::Sequential && self.runs[run].turn != id {
            return Ok(());
        }
        match self.gather(id, step)? {
            Ok(gathered) => self.start(id, step, gathered),
            Err(reason) => self.judge_whole(id, Verdict::Skip(reason)),
        }
        Ok(())
    }

    fn start(&mut self, id: NodeId, step: &Step, gathered: Gathered) {
        let run = self.nodes[id].run;
        if !std::mem::replace(&mut self.runs[run].has_started, true) {
            self.signals.push_back(Signal::StepStarted(run));
        }
        let node = &mut self.nodes[id];
        (node.fields, node.shown, node.start_ms) = (gathered.fields, gathered.shown, Some(self.now_ms));
        if step.calls_model() && !self.assemble_prompt(id, step) {
            return;
        }
        self.signals.push_back(Signal::NodeStarted(id));
        match step.template.as_ref().filter(|_| step.kind == StepType::Template) {
            Some(template) => {
                let node = &mut self.nodes[id];
                node.finish_reason = gathered.finish_reason;
                node.is_stand_in = node.fields.iter().flatten().any(|entry| entry.is_stand_in);
                if let Some(text) = self.fill(id, step, template, None) {
                    self.read(id, step, text);
                }
            }
            None => {
                self.move_to(id, Stage::Asking);
                self.signals.push_back(Signal::Ask(id));
            }
        }
    }

    /// False if there was no room for it.
    fn assemble_prompt(&mut self, id: NodeId, step: &Step) -> bool {
        let (plan, fields) = (self.plan.clone(), std::mem::take(&mut self.nodes[id].fields));
        let assembler = Assembler { plan: &plan, step, fields: &fields };
        let (number, mut measure) = (self.nodes[id].asker_number, Measure::default());
        assembler.prompt(number, &mut measure);
        // Shared text is held once, but the host has to join it into the body of each call.
        if !self.has_room_for(measure.total.saturating_sub(self.held_bytes)) || !self.hold(measure.held) {
            return false;
        }
        let mut prompt = Rope::with_capacity(measure.held as usize);
        assembler.prompt(number, &mut prompt);
        self.nodes[id].prompt = Some(prompt);
        if step.template.is_some() || self.is_preview {
            self.nodes[id].fields = fields;
        }
        true
    }

    /// `None` if there was no room for it.
    fn fill(&mut self, asker: NodeId, step: &Step, template: &Template, output: Option<&Text>) -> Option<Text> {
        let assembler = Assembler { plan: &self.plan, step, fields: &self.nodes[asker].fields };
        let (mut measure, mut filled) = (Measure::default(), Rope::default());
        assembler.fill(template, output, &mut measure);
        if !self.has_room_for(measure.held) {
            return None;
        }
        Assembler { plan: &self.plan, step, fields: &self.nodes[asker].fields }.fill(template, output, &mut filled);
        filled.as_shared().cloned().or_else(|| self.hold(measure.total).then(|| filled.flatten().into()))
    }

    /// The reply of the model or the function that [`Signal::Ask`] asked for.
    pub fn answer(&mut self, id: NodeId, text: Text) {
        let plan = self.plan.clone();
        let reasoning = self.nodes[id].reasoning.as_ref().map_or(0, |reasoning| reasoning.len());
        if self.nodes[id].stage == Stage::Asking && self.hold((text.len() + reasoning) as u64) {
            self.read(id, &plan.stilt.steps[self.run_of(id).step], text);
        }
    }

    /// The call or the function has failed for good.
    pub fn fail(&mut self, id: NodeId, mut failure: Box<Failure>) {
        if self.nodes[id].stage != Stage::Asking {
            return;
        }
        if self.step_of(id).on_error != OnError::Fail {
            self.nodes[id].output = None;
            return self.judge_whole(id, Verdict::Prune(Reason::new(ReasonKind::Error, failure.message)));
        }
        self.blame(id, &mut failure);
        self.judge_whole(id, Verdict::Fail(failure));
    }

    pub fn blame(&self, id: NodeId, failure: &mut Failure) {
        self.place_failure(self.nodes[id].run, failure);
        failure.node = Some(self.nodes[id].number);
        failure.message =
            format!("Step \"{}\", node {}: {}", self.step_of(id).id, self.nodes[id].number, failure.message);
    }

    fn read(&mut self, id: NodeId, step: &Step, text: Text) {
        let items = match self.cut_into_items(id, step, &text) {
            Ok(items) => items,
            Err(failure) => return self.judge_whole(id, Verdict::Fail(failure)),
        };
        let is_blank = |item: &Item| item.value.as_ref().is_err_and(|why| *why != Unreadable::Cut);
        if step.calls_model() && self.nodes[id].correction.is_none() && items.iter().all(is_blank) {
            self.nodes[id].correction = Some((text, self.spell_out_format(id, step).into()));
            return self.signals.push_back(Signal::Ask(id));
        }
        let mut items = items.into_iter();
        let (finish_reason, is_stand_in) = (self.nodes[id].finish_reason, self.nodes[id].is_stand_in);
        for slot in self.item_slots(id) {
            match items.next() {
                Some(item) => {
                    let start_ms = self.nodes[id].start_ms;
                    let node = &mut self.nodes[slot];
                    (node.finish_reason, node.is_stand_in, node.start_ms) = (finish_reason, is_stand_in, start_ms);
                    self.take_item(slot, step, item);
                }
                None => self.settle(slot, None, None),
            }
        }
        if !self.is_preview {
            self.nodes[id].fields = Vec::new();
        }
    }

    /// Never empty: a text in which `split` finds nothing is one unreadable item.
    fn cut_into_items(&mut self, id: NodeId, step: &Step, text: &Text) -> crate::error::Result<Vec<Item>> {
        let node = &self.nodes[id];
        let is_cut = step.calls_model() && node.finish_reason.is_cut();
        let Some(split) = &step.split else { return Ok(vec![self.evaluate(id, step, text.clone(), is_cut)]) };
        let most = self.plan.knobs.count(split.max) as usize;
        if node.is_stand_in {
            let item = |item| stand_in(&format!("item {item} of {}", step.id));
            return Ok((1..=most).map(|number| self.evaluate(id, step, item(number), false)).collect());
        }
        let found = reading::split(&split.by, &self.plan.knobs, text, most);
        if found.total == 0 || (is_cut && !matches!(split.by, SplitBy::Json)) {
            let why = if found.total == 0 { Unreadable::NothingFound } else { Unreadable::Cut };
            return Ok(vec![Item { output: text.clone(), value: Err(why) }]);
        }
        if found.total > most && (!step.calls_model() || matches!(split.by, SplitBy::Chars(_))) {
            let message = format!("the text splits into {} items, and `split.max` is {most}.", found.total);
            let mut failure = Failure::new(ErrorCode::LimitExceeded, message);
            failure.limit = Some("split.max");
            self.blame(id, &mut failure);
            return Err(failure);
        }
        self.nodes[id].items_cut = found.total - found.first.len();
        self.hold(found.first.iter().map(|item| item.len() as u64).sum());
        Ok(found.first.into_iter().map(|item| self.evaluate(id, step, item.into_owned().into(), false)).collect())
    }

    fn evaluate(&self, asker: NodeId, step: &Step, mut output: Text, is_cut: bool) -> Item {
        let Node { shown, is_stand_in, run, .. } = &self.nodes[asker];
        if *is_stand_in {
            return Item { value: Ok((output.clone(), shown.first().map(|(_, node)| *node))), output };
        }
        let value = match &step.extract {
            None if is_cut && self.plan.roles[self.runs[*run].step].is_tested && !reading::is_json(&output) => {
                Err(Unreadable::Cut)
            }
            None => Ok(output.narrowed(output.trim())),
            Some(rule) => match reading::extract(rule, &output) {
                None => Err(Unreadable::NothingFound),
                Some(found) if is_cut && !found.is_closed => Err(Unreadable::Cut),
                Some(found) => Ok(Text::from(found.value)),
            },
        };
        // The object around a choice was our request, and is not what later prompts should show.
        if let Some(Extract::Choice(choices)) = &step.extract
            && let Some(choice) = reading::constrained_choice(choices, &output)
        {
            output = choice.into();
        }
        let value = value.and_then(|value| {
            if step.picks.is_none() {
                return Ok((value, None));
            }
            let number = as_number(&value);
            let picked = shown.iter().find(|(label, _)| Some(*label as f64) == number).ok_or(Unreadable::NoSuchPick)?;
            Ok((value, Some(picked.1)))
        });
        Item { output, value }
    }

    fn spell_out_format(&self, id: NodeId, step: &Step) -> String {
        let mut lines =
            vec!["That reply is not in the format that is needed. Give your whole reply again.".to_string()];
        lines.extend(step.split.as_ref().map(|split| reading::format_for_split(&split.by)));
        lines.extend(step.extract.as_ref().map(reading::format_for_extract));
        if step.picks.is_some() {
            let numbers: Vec<String> = self.nodes[id].shown.iter().map(|(number, _)| number.to_string()).collect();
            lines.extend(step.extract.is_none().then(|| "Reply with the number alone.".into()));
            lines.push(format!("Your pick must be one of: {}", numbers.join(", ")));
        }
        lines.join("\n")
    }

    fn take_item(&mut self, id: NodeId, step: &Step, Item { mut output, value }: Item) {
        if let Some(template) = step.template.as_ref().filter(|_| step.kind != StepType::Template && value.is_ok()) {
            let Some(filled) = self.fill(self.nodes[id].asker, step, template, Some(&output)) else { return };
            output = filled;
        }
        self.nodes[id].output = Some(output);
        let unreadable = |why: &str| Verdict::Prune(Reason::new(ReasonKind::Unreadable, why.into()));
        let verdict = match value {
            Err(Unreadable::NothingFound) => unreadable("Nothing in it has the format that the step reads."),
            Err(Unreadable::NoSuchPick) => unreadable("It names none of the nodes that it could pick."),
            Err(Unreadable::Cut) => unreadable("It was cut short by a token cap or a content filter."),
            Ok((value, pick)) => {
                (self.nodes[id].value, self.nodes[id].pick) = (Some(value.clone()), pick);
                let needs_number = matches!(step.keep, Some(Keep::Top(_))) && !self.nodes[id].is_stand_in;
                if step.continue_if.as_ref().is_some_and(|test| self.passes(id, test) == Some(false)) {
                    let message = format!("The value \"{}\" does not pass `continueIf`.", excerpt(&value, 60));
                    Verdict::Prune(Reason::new(ReasonKind::Gate, message))
                } else if needs_number && as_number(&value).is_none() {
                    unreadable("Its value is no number, so `keep` cannot rank it.")
                } else {
                    Verdict::Pass
                }
            }
        };
        self.judge(id, verdict);
    }

    /// `None` for a stand-in, whose value is not known.
    pub(super) fn passes(&self, id: NodeId, test: &Test) -> Option<bool> {
        let node = &self.nodes[id];
        (!node.is_stand_in).then(|| reading::passes(test, &self.plan.knobs, node.value.as_deref().unwrap_or_default()))
    }

    /// The asker's own slot and those of its later items.
    fn item_slots(&self, asker: NodeId) -> Range<NodeId> {
        asker..asker + self.step_of(asker).split.as_ref().map_or(1, |split| self.plan.knobs.count(split.max) as usize)
    }

    /// For an asker that has no text to split.
    fn judge_whole(&mut self, asker: NodeId, verdict: Verdict) {
        self.item_slots(asker).skip(1).for_each(|slot| self.settle(slot, None, None));
        self.judge(asker, verdict);
    }

    fn judge(&mut self, id: NodeId, verdict: Verdict) {
        let step = self.step_of(id);
        let waits_for_keep = match (step.keep, &verdict) {
            (None, _) => false,
            (Some(Keep::Top(_)), verdict) => matches!(verdict, Verdict::Pass),
            // Even a failure counts only if the earlier nodes leave the vote open.
            (Some(Keep::Majority), verdict) => step.split.is_none() || !matches!(verdict, Verdict::Fail(_)),
        };
        if !waits_for_keep {
            self.apply(id, verdict);
        } else if self.nodes[id].stage != Stage::Settled {
            (self.nodes[id].verdict, self.nodes[id].end_ms) = (verdict, Some(self.now_ms));
            self.move_to(id, Stage::Judged);
        }
    }

    pub(super) fn apply(&mut self, id: NodeId, verdict: Verdict) {
        match verdict {
            _ if self.nodes[id].stage == Stage::Settled => {}
            Verdict::Pass => self.survive(id),
            Verdict::Prune(reason) => self.settle(id, Some(NodeStatus::Pruned), Some(reason)),
            Verdict::Skip(reason) => self.settle(id, Some(NodeStatus::Skipped), Some(reason)),
            Verdict::Fail(failure) => {
                self.settle(
                    id,
                    Some(NodeStatus::Failed),
                    Some(Reason::new(ReasonKind::Error, failure.message.clone())),
                );
                self.fail_step(self.nodes[id].run, failure);
            }
        }
    }

    fn survive(&mut self, id: NodeId) {
        let (plan, run) = (self.plan.clone(), self.nodes[id].run);
        let step = &plan.stilt.steps[self.runs[run].step];
        self.runs[run].has_kept_any = true;
        if let Some(stop) = &step.stop_if
            && (self.passes(id, &stop.test) == Some(true)) == stop.any
        {
            self.decide_stop(run, stop.any);
        }
        let recursion = step.recursion.as_ref().filter(|_| plan.recurses_at(step, self.frame_of(id).depth));
        if recursion
            .is_none_or(|recursion| recursion.only_if.as_ref().is_some_and(|test| self.passes(id, test) == Some(false)))
        {
            return self.settle(id, Some(NodeStatus::Done), None);
        }
        let Node { output, is_stand_in, .. } = &self.nodes[id];
        self.nodes[id].inner = Some(self.open_frame(Some(id), output.clone().unwrap_or_default(), *is_stand_in));
        self.nodes[id].end_ms = None;
        self.move_to(id, Stage::Recursing);
    }

    pub(super) fn cancel_node(&mut self, id: NodeId, reason: Option<Reason>) {
        let Node { stage, asker, .. } = self.nodes[id];
        if stage == Stage::Asking {
            self.signals.push_back(Signal::Withdraw(id));
        }
        let never_was = stage == Stage::Unborn || (stage == Stage::Waiting && asker != id);
        self.settle(id, (!never_was).then_some(NodeStatus::Cancelled), reason);
    }

    /// The first status stands; `None` leaves the slot empty.
    pub(super) fn settle(&mut self, id: NodeId, status: Option<NodeStatus>, reason: Option<Reason>) {
        let node = &mut self.nodes[id];
        if node.stage == Stage::Settled {
            return;
        }
        (node.status, node.reason) = (status, reason);
        node.end_ms = node.end_ms.or(node.start_ms.and(Some(self.now_ms)));
        self.tasks.extend(node.waiters.drain(..));
        self.signals.extend(status.and(Some(Signal::NodeEnded(id))));
        let run = node.run;
        self.move_to(id, Stage::Settled);
        if status == Some(NodeStatus::Done) {
            self.runs[run].survivors.push(id);
            self.tasks.extend(self.runs[run].survivor_waiters.drain(..));
            if self.runs[run].survivors.len() == 1 {
                self.reach_milestone(run);
            }
        }
    }

    fn move_to(&mut self, id: NodeId, stage: Stage) {
        let (run_id, left) = (self.nodes[id].run, std::mem::replace(&mut self.nodes[id].stage, stage));
        let run = &mut self.runs[run_id];
        run.census[left as usize] -= 1;
        run.census[stage as usize] += 1;
        let is_last_birth = left == Stage::Unborn && run.census[left as usize] == 0;
        if is_last_birth || stage >= Stage::Judged {
            // First, so that a step is reported as ended before its readers are reported as started.
            self.tasks.push_front(Task::Step(run_id));
        }
        if is_last_birth {
            self.reach_milestone(run_id);
        }
    }
}
