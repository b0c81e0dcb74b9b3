//! A provider's reply, whole or streamed, read from its bytes as they come.

use std::borrow::Cow;

use super::fault::{Fault, Head, page_title};
use super::sse::{EventReader, Message};
use super::{FinishReason, Usage};
use crate::json::{Json, Object};
use crate::reading::{AnswerStream, separate};
use crate::text::Text;

/// A reply that has an answer.
#[derive(Debug, Clone, Default)]
pub struct Completion {
    pub output: Text,
    pub reasoning: Option<Text>,
    pub finish_reason: FinishReason,
    /// See [`crate::reading::Separated::lacked_opening`].
    pub lacked_opening: bool,
}

#[derive(Debug, Default)]
pub struct ReplyReader {
    /// A plain 200 unless the host says otherwise.
    pub head: Head,
    /// The body so far, unless it is a stream of events.
    whole: Vec<u8>,
    /// Known from the first byte that is not white space: servers stream unasked, or fail to, whatever their headers say.
    is_stream: Option<bool>,
    events: EventReader,
    gathered: Gathered,
    /// There if the answer is passed on as it comes.
    answer: Option<AnswerStream>,
}

#[derive(Debug, Default)]
struct Gathered {
    content: String,
    /// The first half of a surrogate pair, as its JSON escape, where a server cut its text between the two.
    half_pair: String,
    reasoning: String,
    refusal: String,
    has_choice: bool,
    finish_reason: Option<FinishReason>,
    usage: Usage,
    is_done: bool,
    fault: Option<Fault>,
}

impl ReplyReader {
    pub fn new(answer: Option<AnswerStream>) -> ReplyReader {
        ReplyReader { head: Head { status: 200, ..Head::default() }, answer, ..ReplyReader::default() }
    }

    /// Returns what is new of the answer, if that is being passed on.
    pub fn feed(&mut self, bytes: &[u8]) -> &str {
        if self.is_stream.is_none() {
            let first = bytes.iter().find(|byte| byte.is_ascii_graphic());
            self.is_stream = first.map(|byte| self.head.is_success() && b"deir:".contains(byte));
        }
        if self.is_stream != Some(true) {
            self.whole.extend_from_slice(bytes);
            return "";
        }
        for bytes in [&std::mem::take(&mut self.whole), bytes] {
            self.events.feed(bytes, &mut |message| self.gathered.take_event(message));
        }
        match &mut self.answer {
            Some(answer) => answer.advance(&self.gathered.content),
            None => "",
        }
    }

    /// Whether the rest of the body can change nothing.
    pub fn is_over(&self) -> bool {
        self.gathered.is_done || self.gathered.fault.is_some()
    }

    /// Whether the model is known to have ended, so that a connection lost now takes none of the answer with it.
    pub fn has_finished(&self) -> bool {
        self.gathered.finish_reason.is_some()
    }

    pub fn has_passed_on_text(&self) -> bool {
        self.answer.as_ref().is_some_and(AnswerStream::has_begun)
    }

    /// A stream's framing is many times its text, and is not held.
    pub fn held_bytes(&self) -> usize {
        let Gathered { content, reasoning, refusal, .. } = &self.gathered;
        self.whole.len() + self.events.held_bytes() + content.len() + reasoning.len() + refusal.len()
    }

    pub fn usage(&self) -> Usage {
        self.gathered.usage
    }

    pub fn finish(&mut self) -> Result<Completion, Fault> {
        let gathered = &mut self.gathered;
        let body = decode(&self.whole);
        if !self.head.is_success() {
            return Err(Fault::of_response(&self.head, &body));
        }
        if self.is_stream == Some(true) {
            self.events.finish(&mut |message| gathered.take_event(message));
            if gathered.fault.is_none() && !gathered.is_done && gathered.finish_reason.is_none() {
                return Err(Fault::transient("the stream was cut before the reply ended"));
            }
        } else {
            gathered.take_json(&body);
        }
        gathered.complete()
    }
}

/// Without a byte order mark.
pub(super) fn decode(bytes: &[u8]) -> Cow<'_, str> {
    let bytes = bytes.strip_prefix("\u{feff}".as_bytes()).unwrap_or(bytes);
    String::from_utf8_lossy(bytes)
}

impl Gathered {
    fn take_event(&mut self, message: Message) {
        match message {
            _ if self.is_done || self.fault.is_some() => {}
            Message::Data("[DONE]") => self.is_done = true,
            Message::Data(data) => self.take_json(data),
            Message::Error(data) => {
                let error = Json::parse(data).ok().map(|json| json.get("error").unwrap_or(json));
                self.fault = Some(error.map_or_else(|| Fault::lasting(data), Fault::of_error));
            }
        }
    }

    /// A whole reply and a chunk differ only in whether the text is under `message` or `delta`.
    fn take_json(&mut self, text: &str) {
        let reply = match Object::parse(text) {
            Ok(reply) => reply,
            Err(error) => {
                let listed = Json::parse(text).ok().and_then(|json| json.pointer("/0/error"));
                self.fault = Some(match listed {
                    Some(error) => Fault::of_error(error),
                    None if error.is_cut => Fault::transient("the reply was cut before its end"),
                    None => Fault::lasting(&format!(
                        "the reply is not a chat completion: {}",
                        page_title(text).unwrap_or(text)
                    )),
                });
                return;
            }
        };
        let groq = reply.get("x_groq").and_then(Json::object).unwrap_or_default();
        if let Some(usage) = reply.get("usage").or(groq.get("usage")).and_then(Json::object) {
            self.usage = Usage::read(&usage);
        }
        let choice = reply.get("choices").and_then(Json::array).and_then(|choices| choices.first()?.object());
        let error = reply.get("error").or(groq.get("error")).or(choice.as_ref().and_then(|choice| choice.get("error")));
        if let Some(error) = error.filter(|error| !matches!(error.raw(), "false" | "\"\"" | "{}")) {
            self.fault = Some(Fault::of_error(error));
        } else if let Some(choice) = choice {
            self.take_choice(&choice);
        }
    }

    fn take_choice(&mut self, choice: &Object) {
        self.has_choice = true;
        match choice.string("finish_reason").as_deref() {
            None | Some("") => {}
            Some("error") => self.fault = Some(Fault::transient("the model stopped with an error")),
            Some(word) => self.finish_reason = Some(FinishReason::read(word)),
        }
        let message = choice.get("delta").or(choice.get("message")).and_then(Json::object).unwrap_or_default();
        self.reasoning.extend(message.string("reasoning_content").or_else(|| message.string("reasoning")));
        self.refusal.extend(message.string("refusal"));
        let Some(content) = message.get("content") else { return };
        match content.array() {
            None => self.take_text(content),
            Some(parts) => {
                let texts = parts.iter().filter(|part| part.get("type").is_some_and(|kind| kind.plain() == "text"));
                texts.filter_map(|part| part.get("text")).for_each(|text| self.take_text(text));
            }
        }
    }

    fn take_text(&mut self, text: Json) {
        let Some(inner) = text.raw().strip_prefix('"').and_then(|text| text.strip_suffix('"')) else { return };
        let (complete, half) = inner.split_at(start_of_half_pair(inner).unwrap_or(inner.len()));
        if self.half_pair.is_empty() && half.is_empty() {
            match text.string() {
                Some(text) if self.content.is_empty() => self.content = text.into_owned(),
                text => self.content.extend(text),
            }
        } else {
            let joined = ["\"", &std::mem::replace(&mut self.half_pair, half.into()), complete, "\""].concat();
            self.content.extend(Json::parse(&joined).ok().and_then(Json::string));
        }
    }

    fn complete(&mut self) -> Result<Completion, Fault> {
        if let Some(fault) = self.fault.take() {
            return Err(fault);
        }
        if !self.refusal.is_empty() {
            return Err(Fault::lasting(&format!("the model refused: {}", self.refusal)));
        }
        let finish_reason = self.finish_reason.unwrap_or_default();
        let content = Text::from(std::mem::take(&mut self.content));
        let separated = separate(&content, finish_reason.is_cut());
        if separated.answer.trim().is_empty() {
            return Err(Fault::lasting(match finish_reason {
                _ if !self.has_choice => "the reply has no choices",
                FinishReason::Length => "the token cap was reached before any text; raise `max_tokens`",
                FinishReason::ContentFilter => "a content filter held back the whole reply",
                FinishReason::Stop => "the reply has no text",
            }));
        }
        let mut reasoning = separated.reasoning;
        reasoning.insert(0, self.reasoning.trim());
        reasoning.retain(|block| !block.is_empty());
        Ok(Completion {
            output: content.narrowed(separated.answer),
            reasoning: (!reasoning.is_empty()).then(|| reasoning.join("\n\n").into()),
            finish_reason,
            lacked_opening: separated.lacked_opening,
        })
    }
}

/// Where the inside of a JSON string ends with the escape of a leading surrogate.
fn start_of_half_pair(inner: &str) -> Option<usize> {
    let start = inner.len().checked_sub(6)?;
    let unit = u16::from_str_radix(inner.get(start..)?.strip_prefix("\\u")?, 16).ok()?;
    let backslashes_before = inner[..start].bytes().rev().take_while(|byte| *byte == b'\\').count();
    ((0xd800..0xdc00).contains(&unit) && backslashes_before % 2 == 0).then_some(start)
}
