//! A provider's reply, whole or streamed, read from its bytes as they come.

use std::borrow::Cow;

use super::fault::{Fault, Head, page_title};
use super::parts::{Parts, Said};
use super::sse::{EventReader, Message};
use super::{FinishReason, Usage};
use crate::json::{Json, Malformed};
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
    has_begun: bool,
    events: EventReader,
    gathered: Gathered,
    /// There if the answer is passed on as it comes.
    answer: Option<AnswerStream>,
}

#[derive(Debug, Default)]
struct Gathered {
    is_stream: bool,
    content: String,
    /// In place of `content`, where it came in one piece.
    whole_content: Option<Text>,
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
        // Servers stream unasked, or fail to, whatever their headers say; the first byte tells.
        if !self.has_begun
            && let Some(first) = bytes.iter().find(|byte| byte.is_ascii_graphic())
        {
            (self.has_begun, self.gathered.is_stream) = (true, self.head.is_success() && b"deir:".contains(first));
        }
        if !self.gathered.is_stream {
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
        if gathered.is_stream {
            self.events.finish(&mut |message| gathered.take_event(message));
            if gathered.fault.is_none() && !gathered.is_done && gathered.finish_reason.is_none() {
                return Err(Fault::transient("the stream was cut before the reply ended"));
            }
        } else if let Err(malformed) = gathered.take_json(&body) {
            return Err(unreadable(&body, malformed));
        }
        gathered.complete()
    }
}

/// Without a byte order mark.
pub(super) fn decode(bytes: &[u8]) -> Cow<'_, str> {
    let bytes = bytes.strip_prefix("\u{feff}".as_bytes()).unwrap_or(bytes);
    // The lossy reader is several times slower on sound text.
    str::from_utf8(bytes).map_or_else(|_| String::from_utf8_lossy(bytes), Cow::from)
}

fn unreadable(text: &str, malformed: Malformed) -> Fault {
    match Json::parse(text).ok().and_then(|json| json.pointer("/0/error")) {
        Some(error) => Fault::of_error(error),
        None if malformed.is_cut => Fault::transient("the reply was cut before its end"),
        None => Fault::lasting(&format!("the reply is not a chat completion: {}", page_title(text).unwrap_or(text))),
    }
}

impl Gathered {
    fn take_event(&mut self, message: Message) -> bool {
        match message {
            _ if self.is_done || self.fault.is_some() => {}
            Message::FirstLine("[DONE]") => self.is_done = true,
            Message::FirstLine(data) => return self.take_json(data).is_ok(),
            Message::Data(data) => {
                if let Err(malformed) = self.take_json(data) {
                    self.fault = Some(unreadable(data, malformed));
                }
            }
            Message::Error(data) => {
                let error = Json::parse(data).ok().map(|json| json.get("error").unwrap_or(json));
                self.fault = Some(error.map_or_else(|| Fault::lasting(data), Fault::of_error));
            }
        }
        true
    }

    /// A whole reply and a chunk differ only in whether the text is under `message` or `delta`.
    fn take_json(&mut self, text: &str) -> Result<(), Malformed> {
        let parts = Parts::read(text)?;
        self.usage = parts.usage.unwrap_or(self.usage);
        self.has_choice |= parts.has_choice;
        match parts.finish_reason.map(Json::plain).as_deref() {
            None => {}
            Some("error") => self.fault = Some(Fault::transient("the model stopped with an error")),
            Some(word) => self.finish_reason = Some(FinishReason::read(word)),
        }
        if let Some(error) = parts.error {
            self.fault = Some(Fault::of_error(error));
        }
        let Said { content, reasoning, refusal } = parts.delta.filter(|_| self.is_stream).unwrap_or(parts.message);
        self.reasoning.extend(reasoning.and_then(Json::string));
        self.refusal.extend(refusal.and_then(Json::string));
        if let Some(parts) = content.and_then(Json::array) {
            let texts = parts.iter().filter(|part| part.get("type").is_some_and(|kind| kind.plain() == "text"));
            texts.filter_map(|part| part.get("text")).for_each(|text| self.take_text(text));
        } else if self.is_stream {
            content.into_iter().for_each(|text| self.take_text(text));
        } else {
            self.whole_content = content.and_then(Json::text);
        }
        Ok(())
    }

    fn take_text(&mut self, text: Json) {
        let Some(inner) = text.inside_quotes() else { return };
        let (complete, half) = inner.split_at(start_of_half_pair(inner).unwrap_or(inner.len()));
        if self.half_pair.is_empty() && half.is_empty() {
            self.content.extend(text.string());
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
        let content = self.whole_content.take().unwrap_or_else(|| std::mem::take(&mut self.content).into());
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
