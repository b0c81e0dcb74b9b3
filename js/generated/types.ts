// Generated from the Rust types by `npm run generate`.

export type Severity = "error" | "warning" | "hint";

export type TextEdit = { from: number, to: number, insert: string, };

export type Fix = { title: string, 
/**
 * In the order of the text and never overlapping; all offsets refer to the text before any edit.
 */
edits: Array<TextEdit>, };

export type Diagnostic = { severity: Severity, 
/**
 * Stable, in snake case.
 */
code: string, message: string, help?: string, fix?: Fix, 
/**
 * `source.slice(from, to)` is the offending text.
 */
from: number, to: number, 
/**
 * Counted from 1.
 */
line: number, 
/**
 * Counted from 1.
 */
column: number, };
