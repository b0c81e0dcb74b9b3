//! The caller's messages: the last one is the stilt's input, and the rest go along with the calls that need them.

use crate::error::{Failure, Result};
use crate::json::{Json, Object};
use crate::text::Text;

/// How much of the conversation goes with a call.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum History {
    None,
    /// System and developer messages.
    Instructions,
    /// Every earlier message, and the last one's images.
    All,
}

#[derive(Debug, Default)]
pub struct Conversation {
    /// The text of the last message.
    pub context: Text,
    /// JSON as the caller wrote it, with a comma after each message.
    earlier: Text,
    instructions: Text,
    /// The last message's other parts, with a comma before each.
    attachments: Text,
}

impl Conversation {
    pub fn of_text(context: Text) -> Conversation {
        Conversation { context, ..Conversation::default() }
    }

    pub fn read(messages: Json) -> Result<Conversation> {
        let messages = messages.array().ok_or_else(|| Failure::bad_param("messages", "must be an array"))?;
        let mut roles = Vec::with_capacity(messages.len());
        for (index, message) in messages.iter().enumerate() {
            roles.push(read_role(index, &message.object().unwrap_or_default())?);
        }
        let last = roles.iter().rposition(|role| *role != Role::Instruction).filter(|last| roles[*last] == Role::User);
        let last = last.ok_or_else(|| Failure::bad_param("messages", "must end with a message from the user"))?;

        let (mut earlier, mut instructions) = (String::new(), String::new());
        for (index, message) in messages.iter().enumerate().filter(|(index, _)| *index != last) {
            earlier.extend([message.raw(), ","]);
            if roles[index] == Role::Instruction {
                instructions.extend([message.raw(), ","]);
            }
        }
        let (context, attachments) = read_content(last, messages[last].get("content"))?;
        Ok(Conversation {
            context: context.into(),
            earlier: earlier.into(),
            instructions: instructions.into(),
            attachments: attachments.into(),
        })
    }

    /// The messages that go ahead of a prompt, and the parts that go beside it.
    pub fn carried(&self, history: History) -> (Option<&Text>, Option<&Text>) {
        match history {
            History::None => (None, None),
            History::Instructions => (Some(&self.instructions), None),
            History::All => (Some(&self.earlier), Some(&self.attachments).filter(|parts| !parts.is_empty())),
        }
    }

    pub fn bytes(&self) -> usize {
        self.context.len() + self.earlier.len() + self.instructions.len() + self.attachments.len()
    }
}

#[derive(PartialEq)]
enum Role {
    Instruction,
    User,
    Other,
}

fn read_role(index: usize, message: &Object) -> Result<Role> {
    match message.string("role").as_deref() {
        Some("system" | "developer") => Ok(Role::Instruction),
        Some("user") => Ok(Role::User),
        Some("assistant" | "tool" | "function") => Ok(Role::Other),
        _ => Err(Failure::bad_param(
            &format!("messages[{index}].role"),
            "must be system, developer, user, assistant or tool",
        )),
    }
}

fn read_content(index: usize, content: Option<Json>) -> Result<(String, String)> {
    if let Some(text) = content.and_then(Json::string) {
        return Ok((text.into_owned(), String::new()));
    }
    let parts = content.and_then(Json::array).ok_or_else(|| {
        Failure::bad_param(&format!("messages[{index}].content"), "must be a string or an array of parts")
    })?;
    let (mut texts, mut attachments) = (Vec::new(), String::new());
    for (place, part) in parts.iter().enumerate() {
        let members = part.object().unwrap_or_default();
        match (members.string("type").as_deref(), members.string("text")) {
            (Some("text"), Some(text)) => texts.push(text),
            (Some("image_url" | "file"), _) => attachments.extend([",", part.raw()]),
            _ => {
                let param = format!("messages[{index}].content[{place}]");
                return Err(Failure::bad_param(
                    &param,
                    "must be a text, image_url or file part; audio is not supported",
                ));
            }
        }
    }
    Ok((texts.join("\n"), attachments))
}
