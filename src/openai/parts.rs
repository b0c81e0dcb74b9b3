//! The parts of a reply or a chunk that matter, picked out in one pass over its JSON.

use super::{CompletionTokensDetails, PromptTokensDetails, Usage};
use crate::json::{Json, Malformed, Scanner};

#[derive(Default)]
pub struct Parts<'a> {
    pub error: Option<Json<'a>>,
    pub usage: Option<Usage>,
    pub has_choice: bool,
    pub finish_reason: Option<Json<'a>>,
    pub message: Said<'a>,
    /// Some providers send the whole `message` so far beside it.
    pub delta: Option<Said<'a>>,
}

#[derive(Default, Clone, Copy)]
pub struct Said<'a> {
    pub content: Option<Json<'a>>,
    pub reasoning: Option<Json<'a>>,
    pub refusal: Option<Json<'a>>,
}

#[derive(Clone, Copy, PartialEq)]
enum Within {
    Reply,
    Choice,
    Message,
    Delta,
    Usage,
    UsageDetails,
    Groq,
}

impl<'a> Parts<'a> {
    pub fn read(text: &'a str) -> Result<Parts<'a>, Malformed> {
        let (mut parts, mut scanner) = (Parts::default(), Scanner::new(text));
        parts.read_object(&mut scanner, Within::Reply)?;
        if let Some(usage) = &mut parts.usage {
            usage.total_tokens = usage.total_tokens.max(usage.prompt_tokens + usage.completion_tokens);
        }
        scanner.end().map(|()| parts)
    }

    fn read_object(&mut self, scanner: &mut Scanner<'a>, within: Within) -> Result<(), Malformed> {
        scanner.members(&mut |scanner, key| {
            let key = key.inside_quotes().unwrap_or_default();
            let inner = match (scanner.peek(), within, key) {
                (b'[', Within::Reply, "choices") => return scanner.items(&mut |scanner| self.read_choice(scanner)),
                (b'{', Within::Reply, "x_groq") => Within::Groq,
                (b'{', Within::Reply | Within::Groq, "usage") => Within::Usage,
                (b'{', Within::Usage, "prompt_tokens_details" | "completion_tokens_details") => Within::UsageDetails,
                (b'{', Within::Choice, "message") => Within::Message,
                (b'{', Within::Choice, "delta") => Within::Delta,
                _ => return scanner.value().map(|value| self.take(within, key, value)),
            };
            if inner == Within::Delta {
                self.delta = Some(Said::default());
            }
            self.read_object(scanner, inner)
        })
    }

    fn read_choice(&mut self, scanner: &mut Scanner<'a>) -> Result<(), Malformed> {
        if self.has_choice || scanner.peek() != b'{' {
            return scanner.value().map(drop);
        }
        self.has_choice = true;
        self.read_object(scanner, Within::Choice)
    }

    fn take(&mut self, within: Within, key: &str, value: Json<'a>) {
        match (within, key) {
            _ if matches!(value.raw(), "null" | "false" | "\"\"" | "{}") => {}
            (Within::Reply | Within::Choice | Within::Groq, "error") => self.error = Some(value),
            (Within::Choice, "finish_reason") => self.finish_reason = Some(value),
            (Within::Message, _) => self.message.take(key, value),
            (Within::Delta, _) => self.delta.get_or_insert_default().take(key, value),
            (Within::Usage | Within::UsageDetails, _) => take_count(self.usage.get_or_insert_default(), key, value),
            _ => {}
        }
    }
}

impl<'a> Said<'a> {
    fn take(&mut self, key: &str, value: Json<'a>) {
        match key {
            "content" => self.content = Some(value),
            "reasoning_content" | "reasoning" => self.reasoning = Some(value),
            "refusal" => self.refusal = Some(value),
            _ => {}
        }
    }
}

fn take_count(usage: &mut Usage, key: &str, value: Json) {
    // Through `u32`, so that no sum of a provider's figures can overflow.
    let count = u64::from(value.number().unwrap_or(0.0) as u32);
    match key {
        "prompt_tokens" => usage.prompt_tokens = count,
        "completion_tokens" => usage.completion_tokens = count,
        "total_tokens" => usage.total_tokens = count,
        "cached_tokens" | "prompt_cache_hit_tokens" => {
            usage.prompt_tokens_details = PromptTokensDetails { cached_tokens: count }
        }
        "reasoning_tokens" => usage.completion_tokens_details = CompletionTokensDetails { reasoning_tokens: count },
        _ => {}
    }
}
