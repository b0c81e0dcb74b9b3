//! Server-sent events, from bytes that are cut anywhere.

use crate::json::Json;

#[derive(Debug, PartialEq)]
pub enum Message<'a> {
    Data(&'a str),
    /// From an event or a field named `error`.
    Error(&'a str),
}

#[derive(Debug, Default)]
pub struct EventReader {
    /// The start of a line whose end has not come.
    partial: Vec<u8>,
    after_carriage_return: bool,
    name: EventName,
    data: String,
}

#[derive(Debug, Default, PartialEq)]
enum EventName {
    #[default]
    Message,
    Error,
    /// A keep-alive, say.
    Other,
}

impl EventReader {
    pub fn feed(&mut self, mut bytes: &[u8], deliver: &mut dyn FnMut(Message)) {
        while !bytes.is_empty() {
            if std::mem::take(&mut self.after_carriage_return) && bytes[0] == b'\n' {
                bytes = &bytes[1..];
                continue;
            }
            let Some(end) = bytes.iter().position(|byte| matches!(byte, b'\n' | b'\r')) else { break };
            let mut line = std::mem::take(&mut self.partial);
            line.extend_from_slice(&bytes[..end]);
            self.read_line(&super::reply::decode(&line), deliver);
            line.clear();
            self.partial = line;
            self.after_carriage_return = bytes[end] == b'\r';
            bytes = &bytes[end + 1..];
        }
        self.partial.extend_from_slice(bytes);
    }

    /// Delivers a last event that is whole but for its line end. Anything less was cut, and is dropped.
    pub fn finish(&mut self, deliver: &mut dyn FnMut(Message)) {
        self.feed(b"\r", deliver);
    }

    pub fn held_bytes(&self) -> usize {
        self.partial.len() + self.data.len()
    }

    fn read_line(&mut self, line: &str, deliver: &mut dyn FnMut(Message)) {
        let (field, value) = line.split_once(':').unwrap_or((line, ""));
        let value = value.strip_prefix(' ').unwrap_or(value);
        match field {
            _ if line.is_empty() => {
                let data = std::mem::take(&mut self.data);
                self.dispatch(&data, deliver);
                self.name = EventName::Message;
            }
            // Some servers leave out the blank line, so a line that is whole by itself does not wait for it.
            "data" if self.data.is_empty() && (value.trim() == "[DONE]" || Json::parse(value).is_ok()) => {
                self.dispatch(value, deliver);
            }
            "data" => self.data.extend([value, "\n"]),
            "error" => deliver(Message::Error(value)),
            "event" => {
                self.name = match value.trim() {
                    "error" => EventName::Error,
                    "ping" | "keepalive" | "heartbeat" => EventName::Other,
                    _ => EventName::Message,
                }
            }
            _ => {}
        }
    }

    fn dispatch(&self, data: &str, deliver: &mut dyn FnMut(Message)) {
        match self.name {
            _ if data.trim().is_empty() => {}
            EventName::Message => deliver(Message::Data(data.trim())),
            EventName::Error => deliver(Message::Error(data.trim())),
            EventName::Other => {}
        }
    }
}
