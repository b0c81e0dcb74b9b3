//! Generated files are committed, so that a build needs no native compile. These tests keep them current.
#![cfg(feature = "generate")]

use std::{env, fs, path::Path};

fn assert_current(path: &str, expected: &str) {
    let file = Path::new(env!("CARGO_MANIFEST_DIR")).join(path);
    if fs::read_to_string(&file).is_ok_and(|text| text == expected) {
        return;
    }
    assert!(env::var_os("STILT_GENERATE").is_some(), "{path} is out of date: run `npm run generate`");
    fs::write(file, expected).unwrap();
}

#[test]
fn typescript_types_are_current() {
    assert_current("js/generated/types.ts", &stilt::generate::typescript());
}

#[test]
fn json_schema_is_current() {
    assert_current("schema.json", &format!("{:#}\n", stilt::editor::schema::json_schema()));
}
