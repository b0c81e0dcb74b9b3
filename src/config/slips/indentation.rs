//! Guesses at a line that starts in the wrong column.

use super::{Guesses, Trust};
use crate::config::line::{Line, is_key};
use crate::config::report::Code;
use crate::config::text::{Edit, Span};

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
pub const BAD_INDENTATION: &Code = &Code::error("bad_indentation");

impl Guesses<'_> {
    /// Whoever indents one line with tabs does it throughout, so all are mended as one.
    pub(super) fn tabs(&mut self, line: Line) {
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

    pub(super) fn indentation(&mut self, line: Line, above: Option<Line>) -> Option<()> {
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
        let nearby = (1..=8).flat_map(|distance| [indent.wrapping_sub(distance), indent + distance]);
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

    pub(super) fn dash(&mut self, line: Line, may_be_key: bool) {
        let is_item = may_be_key || self.text.slice(line.body).starts_with(['{', '*', '&']);
        if is_item && !line.is_item() && self.text.slice(line.indentation).ends_with("  ") {
            let edit = Edit::replace(Span::new(line.body.from - 2, line.body.from), "- ");
            self.add(BAD_INDENTATION, line.body, "an item of a list starts with `- `", "Add a dash", edit);
        }
    }
}
