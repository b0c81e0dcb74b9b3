//! JSON read one level at a time. What is only passed on (history, a schema) is never taken apart, keeps its
//! spelling and its order, and takes no more memory than its text.

use std::borrow::Cow;
use std::fmt;

use serde::de::{self, Deserialize, Deserializer, MapAccess, SeqAccess};
use serde_json::value::RawValue;

use crate::number;

/// The text of one valid JSON value.
#[derive(Debug, Clone, Copy)]
pub struct Json<'a>(&'a str);

/// An object's members, in their order.
#[derive(Debug, Default)]
pub struct Object<'a>(pub Vec<(Cow<'a, str>, Json<'a>)>);

impl<'a> Json<'a> {
    pub fn parse(text: &'a str) -> Result<Json<'a>, serde_json::Error> {
        serde_json::from_str::<&RawValue>(text).map(|raw| Json(raw.get()))
    }

    /// The value that `text` starts with, whatever follows it; or else how many bytes were read in vain.
    pub fn parse_prefix(text: &'a str) -> Result<Json<'a>, usize> {
        <&RawValue>::deserialize(&mut serde_json::Deserializer::from_str(text)).map(|raw| Json(raw.get())).map_err(
            |error| {
                let lines = text.split_inclusive('\n').take(error.line().saturating_sub(1));
                lines.map(str::len).sum::<usize>() + error.column()
            },
        )
    }

    pub fn raw(self) -> &'a str {
        self.0
    }

    pub fn is_null(self) -> bool {
        self.0 == "null"
    }

    pub fn boolean(self) -> Option<bool> {
        self.0.parse().ok()
    }

    pub fn number(self) -> Option<f64> {
        number::parse(self.0)
    }

    /// Half of a surrogate pair, which JavaScript strings may hold, becomes U+FFFD.
    pub fn string(self) -> Option<Cow<'a, str>> {
        let inner = self.0.strip_prefix('"')?.strip_suffix('"')?;
        if !inner.contains('\\') {
            return Some(Cow::Borrowed(inner));
        }
        serde_json::from_str::<Lossy>(self.0).ok().map(|text| text.0)
    }

    /// A string's content, or any other value as it is written.
    pub fn plain(self) -> Cow<'a, str> {
        self.string().unwrap_or(Cow::Borrowed(self.0))
    }

    pub fn array(self) -> Option<Vec<Json<'a>>> {
        self.0.starts_with('[').then(|| serde_json::from_str::<Items>(self.0).ok()).flatten().map(|items| items.0)
    }

    pub fn object(self) -> Option<Object<'a>> {
        self.0.starts_with('{').then(|| Object::parse(self.0).ok()).flatten()
    }

    /// An object's member, unless it is null.
    pub fn get(self, key: &str) -> Option<Json<'a>> {
        self.object()?.get(key)
    }

    /// What an RFC 6901 pointer names.
    pub fn pointer(self, pointer: &str) -> Option<Json<'a>> {
        pointer.split('/').skip(1).try_fold(self, |json, token| match json.array() {
            Some(items) => items.get(token.parse::<usize>().ok()?).copied(),
            None => json.get(&token.replace("~1", "/").replace("~0", "~")),
        })
    }
}

impl<'a> Object<'a> {
    pub fn parse(text: &'a str) -> Result<Object<'a>, serde_json::Error> {
        serde_json::from_str(text)
    }

    /// The last member of that name, as in JavaScript, unless it is null.
    pub fn get(&self, key: &str) -> Option<Json<'a>> {
        self.0.iter().rfind(|(name, _)| name == key).map(|(_, value)| *value).filter(|value| !value.is_null())
    }

    pub fn string(&self, key: &str) -> Option<Cow<'a, str>> {
        self.get(key)?.string()
    }

    pub fn number(&self, key: &str) -> Option<f64> {
        self.get(key)?.number()
    }

    /// The members that are not null.
    pub fn members(&self) -> impl Iterator<Item = (&str, Json<'a>)> {
        self.0.iter().filter(|(_, value)| !value.is_null()).map(|(key, value)| (&**key, *value))
    }
}

/// Appends `text` as it stands between the quotes of a JSON string.
pub fn push_escaped(out: &mut String, text: &str) {
    let quoted = quoted(text);
    out.push_str(&quoted[1..quoted.len() - 1]);
}

pub fn quoted(text: &str) -> String {
    write(&text)
}

/// Our own types have string keys only, so writing them cannot fail.
pub fn write(value: &impl serde::Serialize) -> String {
    serde_json::to_string(value).unwrap_or_default()
}

/// Pairs that are written as an object.
#[derive(Debug, Clone)]
pub struct Members<T>(pub Vec<(String, T)>);

impl<T: serde::Serialize> serde::Serialize for Members<T> {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_map(self.0.iter().map(|(key, value)| (key, value)))
    }
}

struct Lossy<'a>(Cow<'a, str>);
struct Items<'a>(Vec<Json<'a>>);

macro_rules! read_with {
    ($type:ident, $request:ident, $expected:literal, $($methods:tt)*) => {
        impl<'de> Deserialize<'de> for $type<'de> {
            fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
                struct Visitor;
                impl<'de> de::Visitor<'de> for Visitor {
                    type Value = $type<'de>;
                    fn expecting(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
                        formatter.write_str($expected)
                    }
                    $($methods)*
                }
                deserializer.$request(Visitor)
            }
        }
    };
}

read_with! { Lossy, deserialize_bytes, "a string",
    fn visit_borrowed_bytes<E>(self, bytes: &'de [u8]) -> Result<Self::Value, E> {
        Ok(Lossy(String::from_utf8_lossy(bytes)))
    }
    fn visit_bytes<E>(self, bytes: &[u8]) -> Result<Self::Value, E> {
        Ok(Lossy(Cow::Owned(String::from_utf8_lossy(bytes).into_owned())))
    }
}

read_with! { Items, deserialize_seq, "an array",
    fn visit_seq<A: SeqAccess<'de>>(self, mut access: A) -> Result<Self::Value, A::Error> {
        let mut items = Vec::new();
        while let Some(item) = access.next_element::<&RawValue>()? {
            items.push(Json(item.get()));
        }
        Ok(Items(items))
    }
}

read_with! { Object, deserialize_map, "an object",
    fn visit_map<A: MapAccess<'de>>(self, mut access: A) -> Result<Self::Value, A::Error> {
        let mut members = Vec::with_capacity(8);
        while let Some((key, value)) = access.next_entry::<Lossy, &RawValue>()? {
            members.push((key.0, Json(value.get())));
        }
        Ok(Object(members))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn half_a_surrogate_pair_is_replaced() {
        assert_eq!(
            Json::parse(r#""a\ud83db \ud83d\ude00""#).unwrap().string().unwrap(),
            "a\u{fffd}\u{fffd}\u{fffd}b 😀"
        );
    }

    #[test]
    fn a_pointer_keeps_the_spelling_of_what_it_names() {
        let json = Json::parse(r#"{"a/b": [1, {"n": 1.50}]}"#).unwrap();
        assert_eq!(json.pointer("/a~1b/1/n").unwrap().raw(), "1.50");
        assert!(json.pointer("/a~1b/2").is_none());
    }

    #[test]
    fn deep_nesting_needs_no_stack() {
        let deep = format!("{{\"a\":{}{}}}", "[".repeat(200_000), "]".repeat(200_000));
        assert_eq!(Object::parse(&deep).unwrap().get("a").unwrap().raw().len(), 400_000);
    }
}
