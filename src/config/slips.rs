//! The slips that people make in YAML, as guesses at the cause of a syntax error.

use granit_parser::ErrorKind;

use super::line::{Line, closers, is_key, is_word_byte};
use super::parse::SyntaxError;
use super::report::{Code, Report};
use super::text::{Edit, Span, Text, inside_curly_quotes};

/// The text is not valid YAML or JSON.
///
/// The usual causes are a missing colon or comma, a quote or bracket that is never closed, and a backslash in double
/// quotes. The rest of the file is still checked.
///
/// ```diff
///  exit: greet
///  steps:
///    - id: greet
/// -    systemPrompt: "Say hello.
/// +    systemPrompt: "Say hello."
/// ```
pub const YAML_SYNTAX: &Code = &Code::error("yaml_syntax");

/// A text holds something that YAML takes for syntax.
///
/// A text needs quotes if it starts with a character such as `{`, `[`, `*` or `!`, or holds `: `. That includes
/// `{{knobs.x}}` and a prompt that starts with a placeholder. A long prompt is easier as a block, after `systemPrompt: |`,
/// where nothing needs quotes.
///
/// ```diff
///  exit: greet
///  steps:
///    - id: greet
/// -    systemPrompt: Reply with: hello
/// +    systemPrompt: "Reply with: hello"
/// ```
pub const NEEDS_QUOTES: &Code = &Code::error("needs_quotes");

/// A line is indented with tabs, or does not line up with its neighbours.
///
/// YAML nests by spaces alone, and the keys of one mapping start in the same column.
///
/// ```diff
///  exit: greet
///  steps:
///    - id: greet
/// -     systemPrompt: Say hello.
/// +    systemPrompt: Say hello.
/// ```
const BAD_INDENTATION: &Code = &Code::error("bad_indentation");

#[derive(Clone, Copy, PartialEq)]
enum Trust {
    /// The edits give what was meant.
    Sure,
    /// They give valid YAML, but more complaints about the line would be echoes.
    Likely,
    /// They close, at the end of the text, all that is open.
    Sweeping,
    /// They only get the parser past a half-written line.
    Filler,
    /// They delete what cannot be read.
    Loss,
}

pub struct Slip {
    code: &'static Code,
    span: Span,
    message: &'static str,
    argument: String,
    fix_title: &'static str,
    pub edits: Vec<Edit>,
    trust: Trust,
}

impl Slip {
    /// Such a guess always gets far, by swallowing whatever is in its way.
    pub fn is_last_resort(&self) -> bool {
        matches!(self.trust, Trust::Sweeping | Trust::Loss)
    }

    pub fn moves_lines(&self) -> bool {
        self.code.name == BAD_INDENTATION.name
    }

    pub fn report(self, report: &mut Report) {
        let finding = report.add(self.code, self.span, self.message, &[&self.argument]);
        match self.trust {
            Trust::Sure | Trust::Likely | Trust::Sweeping => {
                finding.fix(self.fix_title, &[], self.edits).mended();
            }
            Trust::Filler | Trust::Loss => report.has_gaps = true,
        }
        if self.trust != Trust::Sure {
            report.muted.push(self.span);
        }
    }
}

/// The parser's own complaint, with the deletion of `cut` as the way past it.
pub fn unexplained(text: Text, error: &SyntaxError, cut: Span) -> Slip {
    let line = Line::at(text, error.at);
    let span = if error.at < line.body.to { Span::new(error.at, line.body.to) } else { line.content() };
    let (message, argument) = ("this is not valid YAML: @", error.kind.to_string());
    Slip {
        code: YAML_SYNTAX,
        span,
        message,
        argument,
        fix_title: "",
        edits: vec![Edit::replace(cut, "")],
        trust: Trust::Loss,
    }
}

struct Guesses<'s> {
    text: Text<'s>,
    list: Vec<Slip>,
}

/// The likeliest first, and those that lose text last.
pub fn guesses(text: Text, error: &SyntaxError) -> Vec<Slip> {
    let mut guesses = Guesses { text, list: Vec::new() };
    let line = Line::at(text, error.at);
    let above = line.above(text);
    let keyed = Line::at(text, error.last_key.max(text.start));
    if above.is_none() {
        guesses.fence(line);
    }
    if error.kind == ErrorKind::UnknownQuotedScalarEscape {
        guesses.backslashes(error.at);
    }
    if text.is_json {
        guesses.comma(error.at, above);
        let is_cut_short = matches!(error.kind, ErrorKind::UnclosedFlowCollection { .. });
        guesses.unclosed(if is_cut_short { Span::new(text.start, text.source.len()) } else { line.content() }, true);
    } else {
        guesses.tabs(line);
        // The parser often fails a line or more after the slip.
        let mut suspects = vec![line];
        for suspect in [above.unwrap_or(line), keyed, Line::at(text, error.last_event.max(text.start))] {
            if suspects.iter().all(|known| known.end != suspect.end) {
                suspects.insert(usize::from(suspect.end > line.end), suspect);
            }
        }
        for suspect in &suspects {
            guesses.colon(*suspect);
            guesses.dash(*suspect, false);
            guesses.unclosed(suspect.content(), !suspect.has_text_value(text));
        }
        let is_own_entry = line.is_item() || (line.value.is_some() && is_key(line.word));
        if keyed.end == line.end || !is_own_entry {
            guesses.quotes(keyed, true);
        }
        guesses.comma(error.at, above);
        guesses.quotes_in_flow(line, error.at);
        guesses.quotes(line, false);
        if line.is_item() {
            let deeper = std::iter::successors(above, |line| line.above(text))
                .take_while(|earlier| earlier.indent() > line.indent());
            deeper.last().into_iter().for_each(|first| guesses.dash(first, true));
        }
        guesses.indentation(line, above);
        guesses.quotes(keyed, is_own_entry);
        guesses.unclosed(Span::new(keyed.body.from, above.unwrap_or(line).end), true);
    }
    if let ErrorKind::MismatchedFlowCollectionEnd { open, .. } = error.kind {
        guesses.unclosed_before(open, error.at);
    }
    let careful = guesses.list.len();
    guesses.unclosed(Span::new(if text.is_json { text.start } else { keyed.body.from }, text.source.len()), true);
    guesses.list[careful..].iter_mut().for_each(|slip| slip.trust = Trust::Sweeping);
    let rest = Span::new(line.indentation.from, text.source.len());
    for cut in [Span::new(rest.from, line.end), rest] {
        guesses.list.push(unexplained(text, error, cut));
    }
    guesses.list
}

impl Line<'_> {
    fn is_prose(&self) -> bool {
        matches!(self.word, "systemPrompt" | "template" | "description")
    }

    /// Whether a bracket in the value is more likely text than a collection.
    fn has_text_value(&self, text: Text) -> bool {
        self.value.is_some_and(|value| self.is_prose() || !text.slice(value).starts_with(['{', '[', '&']))
    }
}

impl Guesses<'_> {
    #[inline(never)]
    fn add(
        &mut self,
        code: &'static Code,
        span: Span,
        message: &'static str,
        fix_title: &'static str,
        edit: Edit,
    ) -> &mut Slip {
        let index = self.list.len();
        self.list.push(Slip {
            code,
            span,
            message,
            argument: String::new(),
            fix_title,
            edits: vec![edit],
            trust: Trust::Sure,
        });
        &mut self.list[index]
    }

    /// A stilt that was copied from a chat or a README along with its code fence.
    fn fence(&mut self, first: Line) {
        let text = self.text;
        if !text.slice(first.body).starts_with("```") {
            return;
        }
        let opening =
            Span::new(first.indentation.from, first.below(text).map_or(first.end, |next| next.indentation.from));
        let last = Line::at(text, text.source.trim_ascii_end().len());
        let message = "this Markdown code fence is not part of the stilt";
        let slip = self.add(YAML_SYNTAX, first.body, message, "Remove the fence", Edit::replace(opening, ""));
        if last.end > first.end && text.slice(last.body) == "```" {
            slip.edits.push(Edit::replace(Span::new(last.indentation.from, text.source.len()), ""));
        }
    }

    /// Whoever indents one line with tabs does it throughout, so all are mended as one.
    fn tabs(&mut self, line: Line) {
        let text = self.text;
        let is_odd = |line: &Line| text.slice(line.indentation).bytes().any(|byte| byte != b' ');
        if !is_odd(&line) {
            return;
        }
        let message = match text.slice(line.indentation).contains('\t') {
            true => "this line is indented with a tab, and YAML takes only spaces",
            false => "this line is indented with no-break spaces, and YAML takes only plain ones",
        };
        for width in 1..=6 {
            let tab = &" ".repeat(2 * width);
            let respace = |line: &Line| {
                let spaces = text.slice(line.indentation).chars().map(|c| if c == '\t' { tab } else { " " });
                Edit::replace(line.indentation, &spaces.collect::<String>())
            };
            let slip = self.add(BAD_INDENTATION, line.indentation, message, "Indent with spaces", respace(&line));
            let mut next = line.below(text);
            while let Some(later) = next {
                // After spaces, a tab may be part of a block of text.
                if is_odd(&later)
                    && (later.is_item() || is_key(later.word) || !text.slice(later.indentation).starts_with(' '))
                {
                    slip.edits.push(respace(&later));
                }
                next = later.below(text);
            }
        }
    }

    fn indentation(&mut self, line: Line, above: Option<Line>) -> Option<()> {
        let (text, above) = (self.text, above?);
        if above
            .above(text)
            .is_some_and(|before| before.column() == line.indent() && !above.is_item() && !line.is_item())
        {
            self.move_line(above, line.indent(), false);
        }
        let is_entry = line.is_item() || (line.value.is_some() && is_key(line.word));
        if !is_entry {
            self.move_line(line, above.indent(), false);
            self.move_line(line, above.column() + 2, false);
        }
        let mut columns = 0u64;
        for earlier in std::iter::successors(Some(above), |line| line.above(text)).take(200) {
            if earlier.is_item() || (!line.is_item() && is_key(earlier.word) && earlier.value.is_some()) {
                columns |= 1 << if line.is_item() { earlier.indent() } else { earlier.column() }.min(63);
            }
        }
        let indent = line.indent();
        let nearby = (1..=8).flat_map(|distance| [indent + distance, indent.wrapping_sub(distance)]);
        for column in nearby.filter(|column| is_entry && *column < 63 && columns >> column & 1 == 1).take(4) {
            self.move_line(line, column, false);
            if line.is_item() {
                self.move_line(line, column, true);
            }
        }
        let dashes = if line.is_item() { 0 } else { above.column() - above.indent() };
        self.move_line(above, indent.saturating_sub(dashes), false);
        None
    }

    fn move_line(&mut self, line: Line, column: usize, with_block: bool) {
        let (text, indent) = (self.text, line.indent());
        if column == indent {
            return;
        }
        let shift =
            |line: Line| Edit::replace(line.indentation, &" ".repeat((line.indent() + column).saturating_sub(indent)));
        let message =
            if column > indent { "this line is not indented far enough" } else { "this line is indented too far" };
        let slip = self.add(BAD_INDENTATION, line.content(), message, "Line it up", shift(line));
        slip.trust = Trust::Likely;
        if with_block && column < indent + 9 {
            slip.edits.extend(line.block(text, indent).map(shift));
        }
    }

    fn dash(&mut self, line: Line, may_be_key: bool) {
        let is_item = may_be_key || self.text.slice(line.body).starts_with(['{', '*']);
        if is_item && !line.is_item() && self.text.slice(line.indentation).ends_with("  ") {
            let edit = Edit::replace(Span::new(line.body.from - 2, line.body.from), "- ");
            self.add(BAD_INDENTATION, line.body, "an item of a list starts with `- `", "Add a dash", edit);
        }
    }

    fn colon(&mut self, line: Line) {
        let after_word = line.body.from + line.word.len();
        let rest = self.text.slice(Span::new(after_word, line.body.to));
        let word = Span::new(line.body.from, after_word);
        if line
            .word
            .strip_prefix('-')
            .is_some_and(|word| is_key(word) || (word.is_empty() && rest.starts_with(['{', '*', '&'])))
        {
            self.add(
                YAML_SYNTAX,
                word,
                "a list item needs a space after its `-`",
                "Add a space",
                Edit::insert(word.from + 1, " "),
            );
        } else if line.value.is_some() || line.word.is_empty() {
        } else if rest.starts_with(':') && is_key(line.word) {
            self.add(
                YAML_SYNTAX,
                line.body,
                "YAML needs a space after the colon",
                "Add a space",
                Edit::insert(after_word + 1, " "),
            );
        } else if is_key(line.word) || rest.is_empty() {
            let gap = Span::new(after_word, line.body.to - rest.trim_start_matches([' ', '=', ';']).len());
            let colon = Edit::replace(gap, if rest.is_empty() { ":" } else { ": " });
            let slip = self.add(YAML_SYNTAX, line.body, "% needs a colon and a value after it", "Add a colon", colon);
            slip.argument = line.word.into();
            slip.trust = if is_key(line.word) { Trust::Likely } else { Trust::Filler };
        }
    }

    fn comma(&mut self, at: usize, above: Option<Line>) {
        let text = self.text;
        let before = text.slice(Span::new(text.start, at));
        let word = before.bytes().rev().take_while(is_word_byte).count();
        let is_after_key = text.after(at).starts_with(':') && is_key(&before[before.len() - word..]);
        let in_line = text.trim_end(Span::new(text.start, if is_after_key { at - word } else { at })).to;
        for end in [Some(in_line), above.map(|line| line.body.to).filter(|end| *end != in_line)].into_iter().flatten() {
            let from = text.line_start(end);
            let is_in_flow = text.is_json || !closers(text.slice(Span::new(from, end))).0.is_empty();
            if is_in_flow && !text.after(end).starts_with(':') {
                let last = text.slice(Span::new(from, end)).chars().next_back().map_or(0, char::len_utf8);
                self.add(
                    YAML_SYNTAX,
                    Span::new(end - last, end),
                    "a comma is missing after this",
                    "Add a comma",
                    Edit::insert(end, ","),
                );
            }
        }
    }

    fn unclosed(&mut self, span: Span, may_be_code: bool) {
        let (closers, end) = closers(self.text.slice(span));
        if may_be_code && !closers.is_empty() {
            let last = Line::at(self.text, span.from + end);
            let edit = Edit::insert(span.from + end, &closers);
            self.add(YAML_SYNTAX, last.body, "this is not closed: % is missing", "Close it", edit).argument = closers;
        }
    }

    fn unclosed_before(&mut self, open: char, at: usize) {
        let Some(found) = self.text.after(at).find(if open == '{' { ']' } else { '}' }) else { return };
        let (at, closer) = (at + found, if open == '{' { "}" } else { "]" });
        let edit = Edit::insert(self.text.trim_end(Span::new(0, at)).to, closer);
        self.add(YAML_SYNTAX, Span::new(at, at + 1), "% is missing before this", "Close it", edit).argument =
            closer.into();
    }

    fn backslashes(&mut self, quote_at: usize) {
        let mut edits = Vec::new();
        let mut bytes = self.text.after(quote_at).bytes().enumerate().skip(1);
        let mut first = None;
        while let Some((at, byte)) = bytes.next().filter(|(_, byte)| *byte != b'"') {
            // Next to an unknown escape, `\b` is a word boundary sooner than a backspace.
            if byte == b'\\' && bytes.next().is_some_and(|(_, next)| !b"\"\\/nrtu\r\n".contains(&next)) {
                first.get_or_insert(quote_at + at);
                edits.push(Edit::insert(quote_at + at, "\\"));
            }
        }
        if let Some(at) = first {
            let span = Span::new(at, at + 1 + self.text.after(at + 1).chars().next().map_or(0, char::len_utf8));
            let message = "in double quotes a backslash starts an escape, and % is not one";
            let escape = self.text.slice(span).into();
            let slip = self.add(YAML_SYNTAX, span, message, "Double the backslashes", Edit::insert(at, ""));
            (slip.edits, slip.argument) = (edits, escape);
        }
    }

    /// Quotes the value of a `key: value` line.
    fn quotes(&mut self, line: Line, with_block: bool) -> Option<()> {
        let text = self.text;
        let mut value = line.value.filter(|value| value.from < value.to)?;
        let written = text.slice(value);
        let takes_text = line.is_prose() || matches!(line.word, "name" | "title" | "matches" | "pattern" | "separator");
        let is_collection = written.starts_with(['{', '[']) && !written.starts_with("{{") && !takes_text;
        if written.starts_with(['|', '>']) && written.len() <= 3 || is_collection {
            return None;
        }
        if with_block && line.is_prose() {
            value.to = line.block(text, line.column()).last().map_or(value.to, |last| last.body.to);
        }
        self.quote(value);
        None
    }

    /// Quotes the value in `{ key: value, … }` in which the error lies.
    fn quotes_in_flow(&mut self, line: Line, at: usize) -> Option<()> {
        let text = self.text;
        let (mut from, mut to) = (None, None);
        for (offset, byte) in text.slice(line.body).bytes().enumerate() {
            let offset = line.body.from + offset;
            if !matches!(byte, b'{' | b',') {
                continue;
            }
            let rest = text.slice(Span::new(offset + 1, line.body.to)).trim_ascii_start();
            let (word, after) = rest.split_at(rest.bytes().take_while(is_word_byte).count());
            match after.strip_prefix(": ").filter(|_| is_key(word)).map(|value| line.body.to - value.len()) {
                Some(value) if value <= at => from = Some(value),
                Some(_) if byte == b',' => to = to.or(Some(offset)),
                _ => {}
            }
        }
        let mut value = Span::new(from?, to.unwrap_or(line.body.to));
        // The brackets at its end close what was opened before it.
        for closer in closers(text.slice(Span::new(line.body.from, value.from))).0.chars().rev() {
            if text.slice(value).ends_with(closer) {
                value = text.trim_end(Span::new(value.from, value.to - 1));
            }
        }
        self.quote(value);
        None
    }

    fn quote(&mut self, value: Span) {
        let written = self.text.slice(value);
        let Some(first) = written.chars().next() else { return };
        let is_quote = first == '"' || first == '\'';
        let (inside, message) = match inside_curly_quotes(written) {
            Some(inside) => (inside, "curly quotes are not quotes to YAML, and this text needs real ones"),
            None if is_quote && written.ends_with(['”', '’']) => (
                &written[1..written.len() - '”'.len_utf8()],
                "this text ends with a curly quote, which does not close it",
            ),
            None if is_quote && !closers(written).0.is_empty() && !written[1..].ends_with(first) => {
                let edit = Edit::insert(value.to, &written[..1]);
                self.add(YAML_SYNTAX, value, "this quote is never closed", "Close it", edit);
                return;
            }
            None if is_quote && written.len() > 1 && written.ends_with(first) => {
                (&written[1..written.len() - 1], "a % inside this text ends its quotes too early")
            }
            None if first.is_ascii_punctuation() && !matches!(first, '^' | '(' | '\\' | '<' | '$' | '/') => {
                (written, "this text needs quotes, since YAML gives a leading % a meaning of its own")
            }
            None if written.contains(": ") || written.contains(":\n") || written.ends_with(':') => {
                (written, "this text needs quotes, since YAML takes what stands before a colon for a key")
            }
            None => (written, "this text needs quotes, since YAML takes some of it for syntax"),
        };
        let mut quoted = String::from('"');
        let mut chars = inside.chars();
        while let Some(c) = chars.next() {
            match c {
                // Escapes within double quotes were meant as such.
                '\\' if first == '"' => quoted.extend([c, chars.next().unwrap_or(c)]),
                '\\' | '"' => quoted.extend(['\\', c]),
                _ => quoted.push(c),
            }
        }
        quoted.push('"');
        self.add(NEEDS_QUOTES, value, message, "Quote the text", Edit::replace(value, &quoted)).argument = first.into();
    }
}
