//! The server's side: a caller's request in; completions, chunks and error bodies out. To the caller a stilt is a
//! model, so nothing here says what happened inside a run.

use serde::Serialize;

use super::{FinishReason, Usage};
use crate::error::{Failure, Result};
use crate::json::{self, Json, Object};
use crate::request::{MOST_KEYS, Params, Request};

/// Read into the [`Request`] or the [`Exchange`], and not passed on.
const OWN_KEYS: &str = "model messages knobs maxLoops inputs stream stream_options";

/// What a caller may pass to the provider. Gateways take keys that change the model or the address that the owner's
/// key goes to, so anything else is refused unless the host names it.
const PROVIDER_KEYS: &str = "temperature top_p top_k min_p top_a typical_p frequency_penalty presence_penalty \
    repetition_penalty repeat_penalty logit_bias seed stop max_tokens max_completion_tokens response_format prediction \
    reasoning_effort reasoning thinking enable_thinking verbosity user safety_identifier metadata store service_tier \
    prompt_cache_key prompt_cache_retention n tools functions tool_choice function_call parallel_tool_calls logprobs \
    top_logprobs modalities audio";

fn is_listed(list: &str, key: &str) -> bool {
    list.split_ascii_whitespace().any(|listed| listed == key)
}

/// One request that is being answered.
#[derive(Debug)]
pub struct Exchange {
    pub is_streamed: bool,
    wants_usage: bool,
    /// The start of every reply and chunk, up to the value of `object`.
    opening: String,
}

impl Exchange {
    /// `extra_params` are the host's additions to what callers may pass on.
    pub fn read(body: &[u8], extra_params: &[String], id: &str, epoch_ms: f64) -> Result<(Exchange, Request)> {
        let text = super::reply::decode(body);
        let body = Object::parse(&text)
            .map_err(|fault| Failure::bad_param("body", &format!("must be a JSON object (see byte {})", fault.at)))?;
        if body.0.len() > MOST_KEYS {
            return Err(Failure::bad_param("body", "has more than 1,000 keys"));
        }
        let passed_on = || body.members().filter(|(key, _)| !is_listed(OWN_KEYS, key));
        let is_known = |key: &str| is_listed(PROVIDER_KEYS, key) || extra_params.iter().any(|extra| extra == key);
        if let Some((key, _)) = passed_on().find(|(key, _)| !is_known(key)) {
            return Err(Failure::bad_param(key, "is not a parameter that this server takes"));
        }
        if body.get("messages").is_none() {
            return Err(Failure::bad_param("messages", "is required"));
        }
        let request = Request::read(&body, Params::read(&mut passed_on())?)?;
        let model = request.model.as_deref().ok_or_else(|| Failure::bad_param("model", "is required"))?;
        let is_streamed = body.get("stream").map_or(Some(false), Json::boolean);
        let exchange = Exchange {
            is_streamed: is_streamed.ok_or_else(|| Failure::bad_param("stream", "must be true or false"))?,
            wants_usage: body.get("stream_options").and_then(|options| options.get("include_usage")?.boolean())
                == Some(true),
            opening: format!(
                r#"{{"id":{},"created":{},"model":{},"object":"#,
                json::quoted(&["chatcmpl-", id].concat()),
                (epoch_ms / 1000.0) as u64,
                json::quoted(model),
            ),
        };
        Ok((exchange, request))
    }

    pub fn completion(&self, text: &str, finish_reason: FinishReason, usage: Usage) -> String {
        format!(
            r#"{}"chat.completion","choices":[{{"index":0,"message":{{"role":"assistant","content":{},"refusal":null}},"logprobs":null,"finish_reason":{}}}],"usage":{}}}"#,
            self.opening,
            json::quoted(text),
            json::write(&finish_reason),
            json::write(&usage),
        )
    }

    pub fn first_chunk(&self) -> String {
        self.choice_chunk(r#""role":"assistant","content":"","refusal":null"#, "null")
    }

    pub fn text_chunk(&self, text: &str) -> String {
        self.choice_chunk(&[r#""content":"#, &json::quoted(text)].concat(), "null")
    }

    pub fn last_chunks(&self, finish_reason: FinishReason, usage: Usage) -> String {
        let usage = if self.wants_usage { self.chunk("", &json::write(&usage)) } else { String::new() };
        [&self.choice_chunk("", &json::write(&finish_reason)), &usage, "data: [DONE]\n\n"].concat()
    }

    fn choice_chunk(&self, delta: &str, finish_reason: &str) -> String {
        let choice = [r#"{"index":0,"delta":{"#, delta, r#"},"logprobs":null,"finish_reason":"#, finish_reason, "}"];
        self.chunk(&choice.concat(), "null")
    }

    fn chunk(&self, choice: &str, usage: &str) -> String {
        let [key, usage] = if self.wants_usage { [r#","usage":"#, usage] } else { ["", ""] };
        ["data: ", &self.opening, r#""chat.completion.chunk","choices":["#, choice, "]", key, usage, "}\n\n"].concat()
    }
}

/// A failure, as the caller is told of it.
#[derive(Debug, Serialize)]
#[cfg_attr(feature = "generate", derive(ts_rs::TS))]
pub struct ErrorReply {
    pub status: u16,
    pub body: String,
}

impl ErrorReply {
    pub fn new(status: u16, code: &str, message: &str, param: Option<&str>) -> ErrorReply {
        let kind = match status {
            401 => "authentication_error",
            429 => "rate_limit_error",
            500.. => "server_error",
            _ => "invalid_request_error",
        };
        let [message, code] = [message, code].map(json::quoted);
        let param = param.map_or("null".into(), json::quoted);
        ErrorReply {
            status,
            body: format!(r#"{{"error":{{"message":{message},"type":"{kind}","param":{param},"code":{code}}}}}"#),
        }
    }

    /// Reads a `StiltError`'s fields. Only a message about the caller's own parameter is passed on; any other may
    /// quote a model, a prompt or a key.
    pub fn of_failure(failure: &Object, has_callers_key: bool) -> ErrorReply {
        let string = |key| failure.string(key).unwrap_or_default();
        let (code, limit) = (string("code"), string("limit"));
        if let Some(param) = failure.string("param") {
            let status = if limit == "requestBytes" { 413 } else { 400 };
            if code == "provider_error" {
                let message = format!("The model does not accept this `{param}`.");
                return ErrorReply::new(400, "invalid_request", &message, Some(&param));
            }
            return ErrorReply::new(status, &code, &string("message"), Some(&param));
        }
        let (status, code, message) = match &*code {
            "provider_error" => provider_failure(
                failure.number("status").unwrap_or(0.0) as u16,
                &string("providerCode"),
                has_callers_key,
            ),
            "all_pruned" | "no_answer" => (422, &*code, "No answer was found for this request."),
            "limit_exceeded" => {
                let message = format!("This request goes past one of the server's limits ({limit}).");
                return ErrorReply::new(400, &code, &message, None);
            }
            "timeout" => (504, "timeout", "The request took too long."),
            "aborted" => (499, "aborted", "The request was cancelled."),
            _ => (500, "internal", "The server could not answer this request."),
        };
        ErrorReply::new(status, code, message, None)
    }
}

fn provider_failure(status: u16, code: &str, has_callers_key: bool) -> (u16, &'static str, &'static str) {
    match status {
        401 | 403 if has_callers_key => (status, "invalid_api_key", "The model's provider did not accept the API key."),
        402 | 429 if has_callers_key && code == "insufficient_quota" => {
            (429, "insufficient_quota", "The API key has no quota left.")
        }
        429 if code != "insufficient_quota" => {
            (429, "rate_limit_exceeded", "The model's provider is limiting requests.")
        }
        400 | 413 if code.contains("context") => {
            (400, "context_length_exceeded", "The request is too long for the model.")
        }
        400 | 404 if code == "model_not_found" => (404, "model_not_found", "The model does not exist."),
        _ => (502, "provider_error", "The model's provider could not answer this request."),
    }
}
