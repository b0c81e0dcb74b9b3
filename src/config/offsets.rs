//! Byte offsets to JavaScript's UTF-16 offsets, lines and columns, each in constant time.

const STRIDE: usize = 64;

#[derive(Clone, Copy, Default)]
pub struct Position {
    pub offset: u32,
    /// Counted from 0.
    pub line: u32,
    /// Counted from 0.
    pub column: u32,
}

pub struct Offsets<'s> {
    bytes: &'s [u8],
    /// The position of every `STRIDE`th byte, as far as has been needed.
    marks: Vec<Position>,
}

impl<'s> Offsets<'s> {
    pub fn new(source: &'s str) -> Self {
        Self { bytes: source.as_bytes(), marks: vec![Position::default()] }
    }

    pub fn position(&mut self, byte: usize) -> Position {
        let byte = byte.min(self.bytes.len());
        while self.marks.len() <= byte / STRIDE {
            let last = self.marks.len() - 1;
            self.marks.push(self.walk(last, (last + 1) * STRIDE));
        }
        self.walk(byte / STRIDE, byte)
    }

    pub fn utf16(&mut self, byte: usize) -> u32 {
        self.position(byte).offset
    }

    fn walk(&self, mark: usize, end: usize) -> Position {
        let mut position = self.marks[mark];
        for at in mark * STRIDE..end {
            let byte = self.bytes[at];
            let units = match byte {
                0x80..0xC0 => 0,
                0xF0.. => 2,
                _ => 1,
            };
            position.offset += units;
            position.column += units;
            if byte == b'\n' || (byte == b'\r' && self.bytes.get(at + 1) != Some(&b'\n')) {
                position.line += 1;
                position.column = 0;
            }
        }
        position
    }
}
