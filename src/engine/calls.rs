//! Calls to providers, from the queue to a reply or a failure for good: concurrency, the budget, retries, time-outs.

use xxhash_rust::xxh64::xxh64;

use super::event::{CallInfo, Event};
use super::graph::{NodeId, Stage};
use super::resume::record;
use super::run::{Command, Run};
use super::trace::CallRecord;
use crate::error::{ErrorCode, Failure};
use crate::openai::fault::{Fault, Head};
use crate::openai::reply::{Completion, ReplyReader};
use crate::plan::Target;
use crate::reading::AnswerStream;
use crate::request::Limit;
use crate::text::excerpt;

/// Names one attempt at a call, or one call of a function. What comes for an id that is no longer live is ignored.
pub type CallId = u32;

/// A call that has left the queue. It keeps its place between attempts, so that a provider which asks for a pause
/// is not sent other calls instead.
pub struct Call {
    pub id: CallId,
    pub node: NodeId,
    key: String,
    attempts: u32,
    retries: u32,
    /// When the attempt times out or, between attempts, when the next starts.
    pub due_ms: f64,
    /// `None` between attempts.
    reader: Option<ReplyReader>,
    asked: Extras,
}

/// What we add to a request of our own accord, and can do without.
#[derive(Clone, Copy, Default)]
pub struct Extras {
    constrained_output: bool,
    stream_usage: bool,
}

/// What a run has found out about one model.
#[derive(Default)]
pub struct Quirks {
    refused: Extras,
    starts_in_reasoning: bool,
}

impl Run {
    fn target(&self, node: NodeId) -> &Target {
        self.targets.of(self.flow.run_of(node).step, self.flow.nodes[node].asker_number)
    }

    fn quirks(&mut self, node: NodeId) -> &mut Quirks {
        let target = self.target(node);
        let place = self.quirks.iter().position(|(known, _)| known == target).unwrap_or(self.quirks.len());
        if place == self.quirks.len() {
            self.quirks.push((target.clone(), Quirks::default()));
        }
        &mut self.quirks[place].1
    }

    pub(super) fn request_call(&mut self, node: NodeId) {
        let Target { provider, model } = self.target(node).clone();
        let composed = self.ledger.can_reuse().then(|| self.flow.compose(node, &self.providers.list[provider], &model));
        self.flow.nodes[node].model = Some(model);
        match composed.flatten().and_then(|(_, key)| self.ledger.reuse(&key)) {
            Some(completion) => {
                self.flow.nodes[node].is_reused = true;
                self.deliver(node, completion);
            }
            // A second asking finishes what has been begun, and may be all that a vote waits for.
            None if self.flow.nodes[node].correction.is_some() => self.queue.push_front(node),
            None => self.queue.push_back(node),
        }
    }

    pub(super) fn start_queued_calls(&mut self) {
        let plan = self.flow.plan.clone();
        while self.calls.len() < plan.limits.size(Limit::Concurrency) {
            let Some(&node) = self.queue.front() else { return };
            if self.flow.nodes[node].stage == Stage::Asking {
                if self.usage.total_tokens >= plan.limits[Limit::Tokens] {
                    // What is in flight is paid for, and may yet make the queued calls needless.
                    if self.calls.is_empty() {
                        let spent =
                            format!("The run has spent {} tokens and needs more calls", self.usage.total_tokens);
                        self.flow.abort(plan.limits.passed(Limit::Tokens, &spent));
                    }
                    return;
                }
                self.flow.nodes[node].sent_ms.get_or_insert(self.flow.now_ms);
                self.calls_made += 1;
                let (key, asked) = (String::new(), Extras::default());
                self.attempt(Call { id: 0, node, key, attempts: 0, retries: 0, due_ms: 0.0, reader: None, asked });
            }
            self.queue.pop_front();
        }
    }

    fn attempt(&mut self, mut call: Call) {
        let node = call.node;
        let Quirks { refused, starts_in_reasoning } = *self.quirks(node);
        let &Target { provider, ref model } = self.target(node);
        let Some((mut body, key)) = self.flow.compose(node, &self.providers.list[provider], model) else { return };
        let choices = self.flow.choices_to_ask_for(node).filter(|_| !refused.constrained_output);
        choices.into_iter().for_each(|choices| body.constrain_to(choices));
        let streams = self.settings.streams && self.flow.is_certain_answer(node);
        if streams {
            body.stream(!refused.stream_usage);
        }
        call.asked = Extras { constrained_output: choices.is_some(), stream_usage: streams && !refused.stream_usage };
        let starts_in_reasoning = starts_in_reasoning || self.providers.list[provider].starts_in_reasoning;
        call.reader = Some(ReplyReader::new(streams.then(|| AnswerStream::new(starts_in_reasoning))));
        (call.id, call.key, call.attempts) = (self.next_id(), key, call.attempts + 1);
        call.due_ms = self.flow.now_ms + self.flow.plan.limits[Limit::CallTimeoutMs] as f64;

        self.report(|run| Some(Event::CallStart(run.describe(&call))));
        let info = self.settings.describes_calls.then(|| Box::new(self.describe(&call)));
        self.commands.push(Command::Send { id: call.id, provider, body: body.close(), info });
        self.calls.push(call);
    }

    fn describe(&self, call: &Call) -> CallInfo {
        let Target { provider, model } = self.target(call.node);
        CallInfo {
            place: self.flow.node_place(call.node),
            key: call.key.clone(),
            attempt: call.attempts,
            provider: self.providers.list[*provider].name.clone(),
            model: model.clone(),
        }
    }

    fn reader(&mut self, id: CallId) -> Option<&mut ReplyReader> {
        self.calls.iter_mut().find(|call| call.id == id)?.reader.as_mut()
    }

    /// Takes an attempt that is in flight off the list.
    fn end_attempt(&mut self, id: CallId) -> Option<(Call, ReplyReader)> {
        let place = self.calls.iter().position(|call| call.id == id && call.reader.is_some())?;
        let mut call = self.calls.remove(place);
        let reader = call.reader.take()?;
        Some((call, reader))
    }

    pub fn receive_head(&mut self, id: CallId, head: Head) {
        self.reader(id).into_iter().for_each(|reader| reader.head = head.clone());
    }

    pub fn receive_bytes(&mut self, id: CallId, bytes: &[u8]) {
        let most = self.flow.plan.limits.size(Limit::ReplyBytes);
        let Some(reader) = self.reader(id) else { return };
        let text = reader.feed(bytes).to_string();
        let (is_over, is_too_large) = (reader.is_over(), reader.held_bytes() > most);
        if is_too_large {
            let failure = self.flow.plan.limits.passed(Limit::ReplyBytes, "the reply is too large");
            return self.break_off(id, Fault::lasting(""), Some(failure));
        }
        self.emit_token(&text);
        if is_over {
            self.commands.push(Command::Cancel(id));
            self.receive_end(id);
        }
        let in_flight = self.calls.iter().flat_map(|call| &call.reader).map(|reader| reader.held_bytes() as u64).sum();
        self.flow.has_room_for(in_flight);
    }

    pub fn receive_end(&mut self, id: CallId) {
        let Some((call, mut reader)) = self.end_attempt(id) else { return };
        let mut completion = match reader.finish() {
            Ok(completion) => completion,
            Err(fault) => return self.handle_fault(call, &reader, fault, None),
        };
        let provider = &self.providers.list[self.target(call.node).provider];
        completion.reasoning.iter_mut().chain([&mut completion.output]).for_each(|text| provider.hide_key(text));
        let recorded = self.settings.reports.then(|| record(&call.key, &completion, &mut self.table));
        self.book(&call, &reader, AttemptEnd { record: recorded, ..AttemptEnd::default() });
        if completion.lacked_opening {
            self.quirks(call.node).starts_in_reasoning = true;
        }
        self.ledger.add(call.key, completion.clone());
        self.deliver(call.node, completion);
    }

    /// The request could not be sent, or its connection broke.
    pub fn receive_error(&mut self, id: CallId, message: &str) {
        match self.reader(id) {
            Some(reader) if reader.has_finished() => self.receive_end(id),
            _ => self.break_off(id, Fault::transient(message), None),
        }
    }

    /// The call's time has come: to give up on its attempt, or to make the next.
    pub(super) fn call_is_due(&mut self, place: usize) {
        if self.calls[place].reader.is_none() {
            let call = self.calls.remove(place);
            return self.attempt(call);
        }
        let is_streaming = self.calls[place].reader.as_ref().is_some_and(ReplyReader::has_passed_on_text);
        let what = if is_streaming {
            "the answer was not sent and read in time"
        } else {
            "the provider did not answer in time"
        };
        let failure = self.flow.plan.limits.passed(Limit::CallTimeoutMs, what);
        self.break_off(self.calls[place].id, Fault::transient(""), Some(failure));
    }

    pub(super) fn withdraw_call(&mut self, node: NodeId) {
        let Some(place) = self.calls.iter().position(|call| call.node == node) else { return };
        let call = self.calls.remove(place);
        if let Some(reader) = &call.reader {
            self.commands.push(Command::Cancel(call.id));
            self.book(&call, reader, AttemptEnd::default());
        }
    }

    fn break_off(&mut self, id: CallId, fault: Fault, failure: Option<Box<Failure>>) {
        if let Some((call, reader)) = self.end_attempt(id) {
            self.commands.push(Command::Cancel(id));
            self.handle_fault(call, &reader, fault, failure);
        }
    }

    /// `failure` is there if the fault is one of our own limits, and not the provider's error.
    fn handle_fault(&mut self, mut call: Call, reader: &ReplyReader, fault: Fault, failure: Option<Box<Failure>>) {
        let failure = failure.unwrap_or_else(|| self.provider_failure(&fault, &call));
        let delay_ms = if reader.has_passed_on_text() { None } else { self.delay_before_retry(&mut call, &fault) };
        self.book(
            &call,
            reader,
            AttemptEnd { record: None, error: Some(failure.message.clone()), retry_in_ms: delay_ms },
        );
        match delay_ms {
            Some(0.0) => self.attempt(call),
            Some(delay_ms) => self.calls.push(Call { due_ms: self.flow.now_ms + delay_ms, ..call }),
            None => self.flow.fail(call.node, failure),
        }
    }

    fn delay_before_retry(&mut self, call: &mut Call, fault: &Fault) -> Option<f64> {
        if call.asked.constrained_output && fault.objects_to(&["format", "schema", "structured", "grammar", "json"]) {
            self.quirks(call.node).refused.constrained_output = true;
            return Some(0.0);
        }
        if call.asked.stream_usage && fault.objects_to(&["stream_options", "include_usage"]) {
            self.quirks(call.node).refused.stream_usage = true;
            return Some(0.0);
        }
        let limits = &self.flow.plan.limits;
        let draw = xxh64(&call.id.to_le_bytes(), self.flow.seed ^ self.flow.now_ms.to_bits());
        let delay_ms = fault.delay_ms(call.retries, f64::from(draw as u16) / 65536.0);
        let time_left = (limits[Limit::RunTimeoutMs] as f64 - self.flow.now_ms)
            .min(limits[Limit::CallTimeoutMs].max(60_000) as f64);
        call.retries += 1;
        let is_in_budget = self.usage.total_tokens < limits[Limit::Tokens];
        (fault.is_transient
            && u64::from(call.retries) <= limits[Limit::Retries]
            && delay_ms < time_left
            && is_in_budget)
            .then_some(delay_ms)
    }

    fn provider_failure(&self, fault: &Fault, &Call { node, attempts, .. }: &Call) -> Box<Failure> {
        let clean = |text: &str| excerpt(&self.providers.redact(text), 600);
        let status = fault.status.map(|status| format!(" with status {status}")).unwrap_or_default();
        let attempts = if attempts > 1 { format!(" (attempt {attempts})") } else { String::new() };
        let said = if fault.message.trim().is_empty() { "no reason was given".into() } else { clean(&fault.message) };
        let mut failure = Failure::new(ErrorCode::ProviderError, format!("the call failed{status}{attempts}: {said}"));
        (failure.status, failure.provider_code) = (fault.status, fault.code.as_deref().map(clean));
        let is_callers = |param: &String| {
            self.flow.plan.request.params.get(param).is_some()
                && self.flow.step_of(node).params.iter().all(|(own, _)| own != param)
        };
        failure.param = fault.param.clone().filter(|param| fault.status == Some(400) && is_callers(param));
        failure
    }

    /// Adds up what an attempt cost, and reports its end.
    fn book(&mut self, call: &Call, reader: &ReplyReader, end: AttemptEnd) {
        let usage = reader.usage();
        self.usage.add(usage);
        self.flow.nodes[call.node].usage.get_or_insert_default().add(usage);
        let AttemptEnd { record, error, retry_in_ms } = end;
        self.report(|run| Some(Event::CallEnd { call: run.describe(call), usage, record, error, retry_in_ms }));
    }

    fn deliver(&mut self, id: NodeId, completion: Completion) {
        let node = &mut self.flow.nodes[id];
        (node.reasoning, node.finish_reason) = (completion.reasoning, completion.finish_reason);
        self.flow.answer(id, completion.output);
    }
}

#[derive(Default)]
struct AttemptEnd {
    record: Option<CallRecord>,
    error: Option<String>,
    retry_in_ms: Option<f64>,
}
