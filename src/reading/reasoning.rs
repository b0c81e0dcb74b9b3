//! A model's `<think>` blocks, kept apart from its answer: in a whole reply, and in one that is still arriving.

const OPEN: &str = "<think>";
const CLOSE: &str = "</think>";

#[derive(Debug, PartialEq)]
pub struct Separated<'a> {
    pub reasoning: Vec<&'a str>,
    pub answer: &'a str,
    /// The reply closed a block that it had not opened, as happens when the chat template opens it.
    pub lacked_opening: bool,
}

/// Only blocks that come before the answer are reasoning; a tag inside the answer is part of its text.
pub fn separate(content: &str, was_cut: bool) -> Separated<'_> {
    let mut separated = Separated { reasoning: Vec::new(), answer: content, lacked_opening: false };
    if let Some(at) = unopened_close(content) {
        separated.reasoning.push(content[..at].trim());
        separated.answer = content[at + CLOSE.len()..].trim_start();
        separated.lacked_opening = true;
    }
    while let Some(inside) = separated.answer.trim_start().strip_prefix(OPEN) {
        let is_mention = !was_cut && inside.starts_with(' ');
        let Some((block, rest)) = inside.split_once(CLOSE).or((!is_mention).then_some((inside, ""))) else { break };
        separated.reasoning.push(block.trim());
        separated.answer = rest.trim_start();
    }
    separated
}

/// The first closing tag, if it has no opening one and does not read as a mention within a sentence or in code.
fn unopened_close(content: &str) -> Option<usize> {
    let at = content.match_indices('<').map(|(at, _)| at).find(|at| content[*at..].starts_with(CLOSE))?;
    let (before, after) = (&content[..at], &content[at + CLOSE.len()..]);
    let line = before.rsplit('\n').next().unwrap_or_default();
    let ends_line = after.starts_with(['\n', '\r']);
    let is_in_code = before.matches("```").count() % 2 == 1
        || !ends_line && (line.matches('`').count() % 2 == 1 || line.starts_with("    ") || line.starts_with('\t'));
    let follows_sentence = before.trim_end_matches(' ').ends_with(['.', '?', '!', '。', '\n']);
    // No answer starts with the end of a quotation, of a bracket or of the markup that the tag stands in.
    let is_enclosed = after.starts_with([')', ',', '.', ';', ':', '”', '’', '，', '。', '」'])
        || !follows_sentence && (after.starts_with(['"', '\'']) || before.ends_with('*') && after.starts_with('*'));
    let is_foreign_letter = |char: Option<char>| char.is_some_and(|char| !char.is_ascii() && char.is_alphanumeric());
    let is_in_sentence = before.ends_with(' ') && !(follows_sentence && (ends_line || !after.is_empty()))
        || is_foreign_letter(before.chars().next_back()) && is_foreign_letter(after.chars().next());
    let starts_sentence = before.is_empty() && after.starts_with(' ');
    (!before.contains(OPEN) && !is_in_code && !is_enclosed && !is_in_sentence && !starts_sentence).then_some(at)
}

/// Lets through the part of a growing reply that is known to be the answer.
#[derive(Debug, Default)]
pub struct AnswerStream {
    /// Everything before this is reasoning or has been let through.
    passed: usize,
    /// From `passed` to here there is only white space.
    blank_until: usize,
    answer_start: Option<usize>,
    is_inside_block: bool,
}

impl AnswerStream {
    pub fn new(starts_in_reasoning: bool) -> AnswerStream {
        AnswerStream { is_inside_block: starts_in_reasoning, ..AnswerStream::default() }
    }

    pub fn has_begun(&self) -> bool {
        self.answer_start.is_some()
    }

    /// What is new of the answer, given all of the `content` so far.
    pub fn advance<'a>(&mut self, content: &'a str) -> &'a str {
        while self.answer_start.is_none() {
            let rest = &content[self.passed..];
            let trimmed = content[self.passed.max(self.blank_until)..].trim_start();
            self.blank_until = content.len() - trimmed.len();
            if self.is_inside_block {
                let Some(at) = rest.find(CLOSE) else {
                    // Only the last `<` can still become the tag.
                    self.passed += rest.rfind('<').filter(|at| rest.len() - at < CLOSE.len()).unwrap_or(rest.len());
                    return "";
                };
                (self.passed, self.is_inside_block) = (self.passed + at + CLOSE.len(), false);
            } else if trimmed.is_empty() {
                return "";
            } else if trimmed.starts_with(OPEN) || (self.passed == 0 && unopened_close(content).is_some()) {
                self.is_inside_block = true;
            } else if OPEN.starts_with(trimmed) || (self.passed == 0 && CLOSE.starts_with(trimmed)) {
                return "";
            } else {
                self.passed = if self.passed == 0 { 0 } else { content.len() - trimmed.len() };
                self.answer_start = Some(self.passed);
            }
        }
        &content[std::mem::replace(&mut self.passed, content.len())..]
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn reasoning_is_taken_off_the_front() {
        for (content, reasoning, answer) in [
            ("<think>0?</think>\n1", "0?", "1"),
            ("\n<think>a</think><think>b</think> c", "a b", "c"),
            ("Hmm, so.\n</think>\n\nYes", "Hmm, so.", "Yes"),
            ("So it is 4.</think>**Four**", "So it is 4.", "**Four**"),
            ("是四。</think>答案是四。", "是四。", "答案是四。"),
            ("maybe 0</think>1", "maybe 0", "1"),
            ("Done. </think>\nYes", "Done.", "Yes"),
            ("<think>never closed", "never closed", ""),
        ] {
            let separated = separate(content, false);
            assert_eq!((&*separated.reasoning.join(" "), separated.answer), (reasoning, answer));
        }
    }

    #[test]
    fn a_mention_keeps_its_text() {
        for content in [
            "Wrap it in <think> and </think> tags.",
            "Close it with </think>",
            "Use `</think>` to end.",
            "Write \"</think>\" there.",
            "```\n</think>\n```",
            "Use `re.sub(r\".*?</think>\", \"\", text)` to strip it.",
            "It ends with **</think>** and then answers.",
            "模型会输出</think>标签来结束思考。",
            "Like this:\n\n    text.split(/.*?</think>/)",
            "<think> is a tag.",
            "</think> ends a block.",
            "  plain\n",
        ] {
            assert_eq!(separate(content, false).answer, content);
        }
    }

    #[test]
    fn a_stream_cut_anywhere_lets_through_the_same_answer() {
        for (content, starts_in_reasoning) in
            [(" <think>a < b, 語</think>\n\nAn <think> tag", false), ("<b>x</b> y", false), ("so</think>\nYes", true)]
        {
            let mut stream = AnswerStream::new(starts_in_reasoning);
            let ends = content.char_indices().map(|(at, char)| at + char.len_utf8());
            let streamed: String = ends.map(|end| stream.advance(&content[..end])).collect();
            assert_eq!(streamed, separate(content, false).answer);
        }
    }
}
