//! Text to a typed config with positions. Goes on after an error.
