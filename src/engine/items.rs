//! What a node's text comes to: its items, the value of each, and its verdict or a second asking.

use super::flow::{Flow, Signal, stand_in};
use super::graph::*;
use super::trace::{Reason, ReasonKind};
use crate::error::{ErrorCode, Failure};
use crate::model::{Extract, Keep, SplitBy, Step, StepType};
use crate::reading::{self, as_number};
use crate::text::{Text, excerpt};

/// One item of a node's text: the whole of it, unless the step splits.
struct Item {
    output: Text,
    /// With the node that it picks, for a judge.
    value: Result<(Text, Option<NodeId>), Unreadable>,
}

#[derive(Clone, Copy, PartialEq)]
enum Unreadable {
    NothingFound,
    /// It is sound, and asking again would only make the model invent an item.
    EmptyList,
    NoSuchPick,
    Cut,
}

impl Flow {
    pub(super) fn read(&mut self, id: NodeId, step: &Step, text: Text) {
        let items = match self.cut_into_items(id, step, &text) {
            Ok(items) => items,
            Err(failure) => return self.judge_whole(id, Verdict::Fail(failure)),
        };
        let is_blank = |item: &Item| {
            item.value.as_ref().is_err_and(|why| matches!(why, Unreadable::NothingFound | Unreadable::NoSuchPick))
        };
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
        let is_cut = node.finish_reason.is_cut();
        let Some(split) = &step.split else { return Ok(vec![self.evaluate(id, step, text.clone(), is_cut)]) };
        let most = self.plan.knobs.count(split.max) as usize;
        if node.is_stand_in {
            let item = |item| stand_in(&format!("item {item} of {}", step.id));
            return Ok((1..=most).map(|number| self.evaluate(id, step, item(number), false)).collect());
        }
        let found = reading::split(&split.by, &self.plan.knobs, text, step.calls_model(), most);
        if found.total == 0 || (is_cut && !matches!(split.by, SplitBy::Json)) {
            let why = match found.total {
                0 if found.is_empty_list && !is_cut => Unreadable::EmptyList,
                0 => Unreadable::NothingFound,
                _ => Unreadable::Cut,
            };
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
        let is_blank = output.trim().is_empty();
        self.nodes[id].output = Some(output);
        let unreadable = |why: &str| Verdict::Prune(Reason::new(ReasonKind::Unreadable, why.into()));
        let verdict = match value {
            Err(Unreadable::EmptyList) => {
                unreadable("Its list is empty. With `onError: skip`, a run goes on without one.")
            }
            Err(Unreadable::NothingFound) if is_blank => unreadable("It has no text."),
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
}
