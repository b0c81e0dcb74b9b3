//! Sets `id`, `author` and `version`, and touches nothing else.

use serde_json::Value;

use crate::check;
use crate::config::text::{Edit, Span, Text};
use crate::config::tree::{Node, Style};
use crate::config::{ConfigLimits, Patched};

/// What is left out stays as it is.
#[derive(Debug, Clone, Default)]
#[cfg_attr(feature = "generate", derive(ts_rs::TS), ts(optional_fields))]
pub struct Stamp {
    pub id: Option<String>,
    pub author: Option<String>,
    #[cfg_attr(feature = "generate", ts(type = "string | number", optional))]
    pub version: Option<Value>,
}

impl Stamp {
    pub fn from_json(json: &str) -> Result<Self, String> {
        let Ok(Value::Object(values)) = serde_json::from_str(json) else {
            return Err("the stamp must be an object".into());
        };
        let mut stamp = Self::default();
        for (key, value) in values {
            match (key.as_str(), value) {
                ("id", Value::String(id)) => stamp.id = Some(id),
                ("author", Value::String(author)) => stamp.author = Some(author),
                ("version", version @ (Value::String(_) | Value::Number(_))) => stamp.version = Some(version),
                _ => {
                    return Err(
                        "a stamp has `id` and `author`, which are strings, and `version`, a string or a number".into(),
                    );
                }
            }
        }
        Ok(stamp)
    }
}

/// The text with the stamp's values. The error says why they cannot be set.
pub fn stamp(source: &str, stamp: &Stamp) -> Result<String, String> {
    let root = mapping(source).ok_or("only a mapping can be stamped, and this text cannot be read as one")?;
    let text = Text::new(source);
    let mut expected = root.to_value();
    let mut new_entries = Vec::new();
    let mut edits = Vec::new();
    let (id, author) = (stamp.id.clone().map(Value::from), stamp.author.clone().map(Value::from));
    for (key, value) in [("id", id), ("author", author), ("version", stamp.version.clone())] {
        let Some(value) = value else { continue };
        let written = value.as_str().map_or_else(|| value.to_string(), |value| text.scalar(value));
        match root.entries().iter().find(|entry| entry.name() == key && !entry.is_merged) {
            None => new_entries.push(text.pair(key, &written)),
            Some(entry) if entry.value.to_value() == value => {}
            Some(entry) if matches!(entry.value.style, Style::Empty | Style::Block) => {
                edits.push(Edit::replace(text.extent(entry), &text.pair(key, &written)));
            }
            Some(entry) => edits.push(Edit::replace(entry.value.written(), &written)),
        }
        expected[key] = value;
    }
    edits.sort_by_key(|edit| edit.span.from);
    if !new_entries.is_empty() {
        edits.insert(0, prepend(text, &root, &new_entries));
    }
    let stamped = Patched::new(source, &edits).text.into_owned();
    if mapping(&stamped).is_none_or(|root| root.to_value() != expected) {
        return Err("the stamp would change other values too: is `id`, `author` or `version` an anchor?".into());
    }
    Ok(stamped)
}

fn mapping(source: &str) -> Option<Node<'_>> {
    check::read(source, &ConfigLimits::default()).0.filter(Node::is_map)
}

fn prepend(text: Text, root: &Node, entries: &[String]) -> Edit {
    if root.style != Style::Flow {
        let start = text.line_start(root.span.from);
        let indent = &text.after(start)[..text.after(start).bytes().take_while(|byte| *byte == b' ').count()];
        return Edit::insert(
            start,
            &entries.iter().flat_map(|entry| [indent, entry, text.newline]).collect::<String>(),
        );
    }
    let inside = text.slice(Span::new(root.span.from + 1, root.span.to));
    let gap = &inside[..inside.len() - inside.trim_ascii_start().len()];
    let last_comma = if root.entries().is_empty() { "" } else { "," };
    Edit::insert(root.span.from + 1, &[gap, &entries.join(&[",", gap].concat()), last_comma].concat())
}
