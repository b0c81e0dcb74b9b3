//! The body of a call to a provider.

use crate::json;
use crate::reading::CHOICE_KEY;
use crate::request::{Conversation, History};
use crate::text::{Rope, Text};

pub struct Messages<'a> {
    pub conversation: &'a Conversation,
    pub history: History,
    pub prompt: &'a Rope,
    /// A reply that could not be read, and what to say to it.
    pub correction: Option<&'a (Text, Text)>,
}

impl Messages<'_> {
    /// As a JSON array.
    pub fn write(&self, out: &mut Rope) {
        let (earlier, attachments) = self.conversation.carried(self.history);
        out.push_str("[");
        earlier.into_iter().for_each(|earlier| out.push(earlier));
        out.push_str(r#"{"role":"user","content":"#);
        if let Some(attachments) = attachments {
            out.push_str(r#"[{"type":"text","text":"#);
            out.push_quoted(self.prompt);
            out.push_str("}");
            out.push(attachments);
            out.push_str("]");
        } else {
            out.push_quoted(self.prompt);
        }
        if let Some((reply, correction)) = self.correction {
            out.push_str(r#"},{"role":"assistant","content":"#);
            out.push_quoted(&reply.into());
            out.push_str(r#"},{"role":"user","content":"#);
            out.push_quoted(&correction.into());
        }
        out.push_str("}]");
    }
}

/// A JSON object that is still open.
pub struct Body(Rope);

impl Body {
    pub fn new(model: &str, messages: &Messages) -> Body {
        let mut out = Rope::with_capacity(512);
        out.push_str(r#"{"model":""#);
        out.push_escaped(model);
        out.push_str(r#"","messages":"#);
        messages.write(&mut out);
        Body(out)
    }

    /// `value` is JSON.
    pub fn set(&mut self, name: &str, value: &Text) {
        self.0.push_str(",\"");
        self.0.push_escaped(name);
        self.0.push_str("\":");
        self.0.push(value);
    }

    /// Of all that has been set so far.
    pub fn hash(&self) -> u64 {
        self.0.hash()
    }

    /// An object with an enum property is the one form that small models keep to, and that strict mode takes.
    pub fn constrain_to(&mut self, choices: &[String]) {
        let choices = json::write(&choices);
        let schema = format!(
            r#"{{"type":"object","properties":{{"{CHOICE_KEY}":{{"type":"string","enum":{choices}}}}},"required":["{CHOICE_KEY}"],"additionalProperties":false}}"#
        );
        self.0.push_str(
            r#","response_format":{"type":"json_schema","json_schema":{"name":"choice","strict":true,"schema":"#,
        );
        self.0.push_str(&schema);
        self.0.push_str("}}");
    }

    pub fn stream(&mut self, with_usage: bool) {
        self.0.push_str(r#","stream":true"#);
        if with_usage {
            self.0.push_str(r#","stream_options":{"include_usage":true}"#);
        }
    }

    pub fn close(mut self) -> Rope {
        self.0.push_str("}");
        self.0
    }
}
