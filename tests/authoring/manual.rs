//! `docs/diagnostics` is made of the doc comments on the `Code` constants, and their examples are true.

use std::{env, fs};

use stilt::check::validate;

use crate::support::{apply, codes, files, project};

struct Page {
    code: String,
    severity: String,
    text: String,
}

fn pages() -> Vec<Page> {
    let mut pages = Vec::new();
    for file in files(&project("src"), "rs") {
        let mut text = String::new();
        for line in fs::read_to_string(file).unwrap().lines() {
            if let Some(comment) = line.strip_prefix("///") {
                text += &format!("{}\n", comment.strip_prefix(' ').unwrap_or(comment));
                continue;
            }
            let text = std::mem::take(&mut text);
            if let Some((severity, code)) = line.split_once("= &Code::").and_then(|(_, call)| call.split_once('(')) {
                pages.push(Page { code: code.trim_matches(['"', ')', ';']).into(), severity: severity.into(), text });
            }
        }
    }
    pages.sort_by_key(|page| (page.severity.clone(), page.code.clone()));
    pages
}

#[test]
fn pages_are_current() {
    const NOTICE: &str = "<!-- Generated from the source by `npm run generate`. -->";
    let mut index = format!(
        "{NOTICE}\n\n# Diagnostics\n\nAn error keeps a stilt from compiling; a warning does not. Codes are stable. Warnings about how steps are wired wait until\n\
         the errors leave no doubt about the wiring.\n\n| code | severity | meaning |\n| --- | --- | --- |\n"
    );
    let mut expected = Vec::new();
    for Page { code, severity, text } in pages() {
        index += &format!("| [`{code}`]({code}.md) | {severity} | {} |\n", text.lines().next().unwrap());
        expected.push((format!("{code}.md"), format!("{NOTICE}\n\n# `{code}` ({severity})\n\n{text}")));
    }
    expected.push(("README.md".into(), index));
    let folder = project("docs/diagnostics");
    if env::var_os("STILT_GENERATE").is_some() {
        files(&folder, "md").iter().for_each(|file| fs::remove_file(file).unwrap());
        fs::create_dir_all(&folder).unwrap();
        expected.iter().for_each(|(name, text)| fs::write(folder.join(name), text).unwrap());
    }
    for (name, text) in &expected {
        assert!(
            fs::read_to_string(folder.join(name)).is_ok_and(|found| found == *text),
            "{name} is out of date: run `npm run generate`"
        );
    }
    assert_eq!(files(&folder, "md").len(), expected.len());
}

#[test]
fn examples_show_their_diagnostic_and_its_cure() {
    for Page { code, text, .. } in pages().into_iter().filter(|page| page.code != "too_large") {
        let diff = text.split("```").nth(1).and_then(|block| block.strip_prefix("diff\n")).expect(&code);
        let side = |without| {
            diff.lines()
                .filter(|line| !line.starts_with(without))
                .map(|line| format!("{}\n", &line[1..]))
                .collect::<String>()
        };
        let (bad, good) = (side('+'), side('-'));
        assert_eq!(codes(&bad), [&code], "{bad}");
        assert_eq!(validate(&good), [], "{good}");
        if let Some(fix) = &validate(&bad)[0].fix {
            assert!(!codes(&apply(&bad, &fix.edits)).contains(&code.as_str()), "{code}");
        }
    }
}
