//! YAML as people mistype it.

use crate::support::{check, codes, prompted, step};

/// The slip is followed by more keys and another step, which the reader must still get right.
fn amid(lines: &str) -> String {
    step(&format!("{lines}\nname: B\nfields: [{{ name: Task, type: text, from: input.context }}]"))
        + "  - { id: c, type: function, function: f }\n"
}

#[test]
fn text_that_needs_quotes() {
    for (written, fixed) in [
        ("Reply with: yes", r#""Reply with: yes""#),
        ("Reply as follows:", r#""Reply as follows:""#),
        ("{Task} is the job.", r#""{Task} is the job.""#),
        ("{Task}: do it", r#""{Task}: do it""#),
        ("{Task}", r#""{Task}""#),
        ("[Important] Be brief.", r#""[Important] Be brief.""#),
        ("**Be** brief.", r#""**Be** brief.""#),
        ("@you, be brief.", r#""@you, be brief.""#),
        ("`code` only", r#""`code` only""#),
        ("- one thing", r#""- one thing""#),
        (r#"Give {"a": 1} \o/"#, r#""Give {\"a\": 1} \\o/""#),
        (r#""Say "hi" now.""#, r#""Say \"hi\" now.""#),
        (r#""Hi" is the word."#, r#""\"Hi\" is the word.""#),
        ("'Don't stop.'", r#""Don't stop.""#),
        ("“Say: hi”", r#""Say: hi""#),
        ("\"Say hi”", r#""Say hi""#),
        ("Think first.\n  Format: one line", "\"Think first.\n      Format: one line\""),
    ] {
        check("needs_quotes", &amid(&format!("systemPrompt: «{written}»")), Some(fixed));
    }
    check("needs_quotes", &prompted("name: «Step 1: draft»\nnodes: 1"), Some("\"Step 1: draft\""));
    check("needs_quotes", &prompted("extract: { pattern: «^[0-9]+$» }"), Some("{ pattern: \"^[0-9]+$\" }"));
    check("needs_quotes", &prompted("fields: [{ name: «Q: a», type: nodeInfo }]"), Some("name: \"Q: a\", type"));
    check("needs_quotes", &amid("systemPrompt:\n  «Reply with: yes»"), Some("systemPrompt: |-\n"));
    check("needs_quotes", &step("systemPrompt: !Important «be brief»"), None);
}

#[test]
fn an_unquoted_knob() {
    let knobs = "knobs:\n  n: { input: numerical, min: 1, max: 3 }\n";
    for lines in ["nodes: «{{knobs.n}}»", "params: { seed: «{{knobs.n}}» }", "recursion:\n  maxDepth: «{{knobs.n}}»"]
    {
        check("needs_quotes", &format!("{knobs}{}", prompted(lines)), Some("\"{{knobs.n}}\""));
    }
    check(
        "needs_quotes",
        &format!("{knobs}{}", amid("systemPrompt: «{{knobs.n}} ideas»")),
        Some("\"{{knobs.n}} ideas\""),
    );
}

#[test]
fn punctuation() {
    check("yaml_syntax", &format!("«```yaml»\n{}```\n", prompted("")), Some("exit: b"));
    check("yaml_syntax", &amid("systemPrompt: «\"Go.»"), Some("\"Go.\"\n"));
    check("yaml_syntax", &amid("«systemPrompt Go.»"), Some("systemPrompt: Go."));
    check("yaml_syntax", &amid("«systemPrompt = Go.»"), Some("systemPrompt: Go."));
    check("yaml_syntax", &amid("«systemPrompt:Go.»"), Some("systemPrompt: Go."));
    check("yaml_syntax", &amid("«systemPro»"), None);
    check("yaml_syntax", &amid("systemPrompt: \"Use «\\d»+ and \\w.\""), Some(r#""Use \\d+ and \\w.""#));
    check("yaml_syntax", &amid("systemPrompt: Go.\n«extract: { choice: [a, b»"), Some("[a, b]}"));
    check(
        "yaml_syntax",
        &prompted("fields:\n  - «{ name: F, type: nodeInfo»\n  - { name: G, type: nodeInfo }"),
        Some("nodeInfo}"),
    );
    check("yaml_syntax", &prompted("fields: [{ name: «F» type: nodeInfo }]"), Some("F, type"));
    check("yaml_syntax", &prompted("").replace("- id: b", "- «id:b»"), Some("- id: b"));
    check("yaml_syntax", &(prompted("") + "---\n«name: x»\n"), None);
    check(
        "duplicate_key",
        &(prompted("name: B") + "    «id»: c\n    type: function\n    function: f\n"),
        Some("  - id: c"),
    );
}

#[test]
fn json() {
    let json = |steps: &str| format!("{{\n  \"exit\": \"a\",\n  \"steps\": [{steps}]\n}}");
    check("yaml_syntax", &json("{\n  \"id\": \"a«\"»\n  \"systemPrompt\": \"x\" }"), Some("\"a\",\n"));
    check("yaml_syntax", &json("{ \"id\": \"a\", \"systemPrompt\": \"x\" «]»").replace("»]", "»"), Some("\"x\"} ]"));
    assert_eq!(codes(json(r#"{ "id": "a", "systemPrompt": "x" }"#).trim_end_matches('}')), ["yaml_syntax"]);
}

#[test]
fn indentation() {
    check("bad_indentation", &amid(" «systemPrompt: Go.»"), Some("\n    systemPrompt"));
    check("bad_indentation", &amid("systemPrompt: Go.\n  «nodes: 1»"), Some("\n    nodes"));
    check("bad_indentation", &amid("systemPrompt: Go.").replace("    name: B", "   «name: B»"), Some("\n    name: B"));
    check("bad_indentation", &amid("systemPrompt: Go.").replace("    name: B", "«name: B»"), Some("\n    name: B"));
    check("bad_indentation", &amid("systemPrompt: Go.").replace("  - id: b", " «- id: b»"), Some("\n  - id: b"));
    check("bad_indentation", &amid("systemPrompt: |\n  Go on,\n«and on.»"), Some("\n      and on."));
    check("bad_indentation", &amid("systemPrompt: Go.").replace("    name: B", "«\t»name: B"), Some("\n    name: B"));
    check("bad_indentation", &amid("systemPrompt: |\n   «One,»\n  two,\n  three."), Some("|\n      One,"));
    check("bad_indentation", &amid("systemPrompt: |\n  Go.\n «nodes: 1»"), Some("\n    nodes"));
    check(
        "bad_indentation",
        &prompted("recursion:\n  maxDepth: 1\n  if: { not: x }").replace("      if", "«\t»if"),
        Some("\n      if"),
    );
    check(
        "bad_indentation",
        &prompted("fields:\n    «name: F»\n    type: nodeInfo\n  - { name: G, type: nodeInfo }"),
        Some("  - name: F"),
    );
    let tabbed = "exit: a\nsteps:\n«\t»- id: a\n\t\tname: A\n\t\tsystemPrompt: Go.\n";
    check("bad_indentation", tabbed, Some("\n  - id: a\n    name: A"));
    check("bad_indentation", &tabbed.replace('\t', "\u{a0}\u{a0}"), Some("\n  - id: a\n    name: A"));
}

#[test]
fn quotes_and_comments() {
    check("curly_quotes", &prompted("extract: number\ncontinueIf: «“1”»"), Some("continueIf: \"1\""));
    check("curly_quotes", &amid("systemPrompt: «“Go.”»"), Some("\"Go.\""));
    check("comment_cuts_prompt", &amid("systemPrompt: Use a «# for headings.»"), Some("\"Use a # for headings.\""));
    for fine in ["“Go” is a word, as is “stop”", "Go. # why", "Go  # why", "Write C#.", "\"Go\" # why"] {
        assert_eq!(codes(&amid(&format!("systemPrompt: {fine}"))), [""; 0], "{fine}");
    }
}

#[test]
fn a_bracket_left_open_at_the_end_of_a_line() {
    let fields = "fields: «[»\n  - { name: A, type: nodeInfo }\n  - { name: B, type: nodeInfo }\nname: B";
    check("yaml_syntax", &prompted(fields), Some("fields: \n"));
    let top = format!("«x-tags: [»\nname: A\ndescription: B\n{}", prompted("nodes: 1"));
    check("yaml_syntax", &top, Some("x-tags: []"));
}

#[test]
fn habits_from_other_languages() {
    check(
        "invalid_value",
        &prompted("split: { by: { separator: «'\\n\\n'» }, max: 1 }\nkeep: majority"),
        Some(r#""\n\n""#),
    );
    check("bad_pattern", &prompted(r#"continueIf: { matches: «"\byes\b"» }"#), None);
    check("bad_pattern", &prompted("continueIf: { matches: «/yes/i» }"), None);
    check("invalid_value", &prompted(r#"model: «"{{input.model}}"»"#), None);
    check("impossible_test", &prompted("extract: number\ncontinueIf: «1.0»"), Some("continueIf: "));
}
