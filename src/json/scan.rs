//! Checks JSON and finds where its values lie, in one pass and with no stack. `serde_json`'s reader would go over a
//! reply once for each level, or else bring a float parser and printer into the module; tests hold the two equal.

use super::string::plain_run;
use super::{Json, Malformed};

type Scanned<T> = Result<T, Malformed>;

pub struct Scanner<'a> {
    text: &'a str,
    at: usize,
}

impl<'a> Scanner<'a> {
    pub fn new(text: &'a str) -> Scanner<'a> {
        Scanner { text, at: 0 }
    }

    /// The next byte that is not white space; 0 at the end.
    pub fn peek(&mut self) -> u8 {
        while matches!(self.byte(), b' ' | b'\n' | b'\r' | b'\t') {
            self.at += 1;
        }
        self.byte()
    }

    pub fn end(&mut self) -> Scanned<()> {
        self.peek();
        self.require(self.at == self.text.len())
    }

    /// Calls `read` at the value of each member of an object, with its key; `read` must take that value.
    pub fn members(&mut self, read: &mut dyn FnMut(&mut Self, Json<'a>) -> Scanned<()>) -> Scanned<()> {
        self.list(b'{', &mut |scanner| {
            let key = scanner.key()?;
            read(scanner, key)
        })
    }

    /// Calls `read` at each item of an array; `read` must take that item.
    pub fn items(&mut self, read: &mut dyn FnMut(&mut Self) -> Scanned<()>) -> Scanned<()> {
        self.list(b'[', read)
    }

    pub fn value(&mut self) -> Scanned<Json<'a>> {
        self.peek();
        let start = self.at;
        let mut closers = Vec::new();
        loop {
            match self.peek() {
                opener @ (b'{' | b'[') => {
                    self.at += 1;
                    if !self.eat(closer_of(opener)) {
                        closers.push(closer_of(opener));
                        self.start_entry(closer_of(opener))?;
                        continue;
                    }
                }
                b'"' => self.string()?,
                b'a'..=b'z' => self.word()?,
                _ => self.number()?,
            }
            loop {
                let Some(&closer) = closers.last() else { return Ok(Json(&self.text[start..self.at])) };
                if self.eat(b',') {
                    self.start_entry(closer)?;
                    break;
                }
                self.expect(closer)?;
                closers.pop();
            }
        }
    }

    fn list(&mut self, opener: u8, read: &mut dyn FnMut(&mut Self) -> Scanned<()>) -> Scanned<()> {
        self.expect(opener)?;
        if self.eat(closer_of(opener)) {
            return Ok(());
        }
        loop {
            read(self)?;
            if !self.eat(b',') {
                return self.expect(closer_of(opener));
            }
        }
    }

    fn start_entry(&mut self, closer: u8) -> Scanned<()> {
        if closer == b'}' { self.key().map(drop) } else { Ok(()) }
    }

    fn key(&mut self) -> Scanned<Json<'a>> {
        let is_string = self.peek() == b'"';
        self.require(is_string)?;
        let start = self.at;
        self.string()?;
        let key = Json(&self.text[start..self.at]);
        self.expect(b':').map(|()| key)
    }

    fn string(&mut self) -> Scanned<()> {
        self.at += 1;
        loop {
            self.at = plain_run(self.text.as_bytes(), self.at);
            if self.byte() == b'"' {
                self.at += 1;
                return Ok(());
            }
            self.require(self.byte() == b'\\')?;
            self.at += 1;
            if self.byte() == b'u' {
                for _ in 0..4 {
                    self.at += 1;
                    self.require(self.byte().is_ascii_hexdigit())?;
                }
            } else {
                self.require(matches!(self.byte(), b'"' | b'\\' | b'/' | b'b' | b'f' | b'n' | b'r' | b't'))?;
            }
            self.at += 1;
        }
    }

    fn word(&mut self) -> Scanned<()> {
        let word: &[u8] = match self.byte() {
            b't' => b"true",
            b'f' => b"false",
            _ => b"null",
        };
        for letter in word {
            self.require(self.byte() == *letter)?;
            self.at += 1;
        }
        Ok(())
    }

    fn number(&mut self) -> Scanned<()> {
        self.at += usize::from(self.byte() == b'-');
        if self.byte() == b'0' {
            self.at += 1;
        } else {
            self.digits()?;
        }
        if self.byte() == b'.' {
            self.at += 1;
            self.digits()?;
        }
        if matches!(self.byte(), b'e' | b'E') {
            self.at += 1;
            self.at += usize::from(matches!(self.byte(), b'+' | b'-'));
            self.digits()?;
        }
        Ok(())
    }

    fn digits(&mut self) -> Scanned<()> {
        let start = self.at;
        while self.byte().is_ascii_digit() {
            self.at += 1;
        }
        self.require(self.at > start)
    }

    #[inline(always)]
    fn byte(&self) -> u8 {
        if self.at < self.text.len() { self.text.as_bytes()[self.at] } else { 0 }
    }

    fn eat(&mut self, byte: u8) -> bool {
        let is_next = self.peek() == byte;
        self.at += usize::from(is_next);
        is_next
    }

    fn expect(&mut self, byte: u8) -> Scanned<()> {
        let is_next = self.eat(byte);
        self.require(is_next)
    }

    #[inline(always)]
    fn require(&self, holds: bool) -> Scanned<()> {
        if holds { Ok(()) } else { Err(Malformed { at: self.at, is_cut: self.at == self.text.len() }) }
    }
}

fn closer_of(opener: u8) -> u8 {
    if opener == b'{' { b'}' } else { b']' }
}
