//! Reads JSON, as in `Json::parse(&line)["prompt"]["dice"][0].integer()`.
//! What is missing is null, and a value of another type reads as 0, false or empty.
#![allow(dead_code)] // A bot need not use all of this.

use std::ops::Index;

#[derive(Clone, Debug, PartialEq)]
pub enum Json {
    Null,
    Boolean(bool),
    Number(f64),
    Text(String),
    Items(Vec<Json>),
    Members(Vec<(String, Json)>),
}

impl Json {
    /// Null if the line is not JSON.
    pub fn parse(line: &str) -> Json {
        let mut reader = Reader { rest: line };
        match reader.read() {
            Some(json) if reader.rest.trim().is_empty() => json,
            _ => Json::Null,
        }
    }

    pub fn is_null(&self) -> bool {
        matches!(self, Json::Null)
    }

    pub fn boolean(&self) -> bool {
        matches!(self, Json::Boolean(true))
    }

    pub fn number(&self) -> f64 {
        match self {
            Json::Number(number) => *number,
            _ => 0.0,
        }
    }

    pub fn integer(&self) -> i64 {
        self.number() as i64
    }

    pub fn text(&self) -> &str {
        match self {
            Json::Text(text) => text,
            _ => "",
        }
    }

    pub fn items(&self) -> &[Json] {
        match self {
            Json::Items(items) => items,
            _ => &[],
        }
    }

    pub fn members(&self) -> &[(String, Json)] {
        match self {
            Json::Members(members) => members,
            _ => &[],
        }
    }
}

impl Index<usize> for Json {
    type Output = Json;

    fn index(&self, index: usize) -> &Json {
        self.items().get(index).unwrap_or(&Json::Null)
    }
}

impl Index<&str> for Json {
    type Output = Json;

    fn index(&self, key: &str) -> &Json {
        let found = self.members().iter().find(|(name, _)| name == key);
        found.map_or(&Json::Null, |(_, member)| member)
    }
}

/// The text as a JSON string.
pub fn quote(text: &str) -> String {
    let escape = |c| match c {
        '\0'..='\x1f' | '"' | '\\' => format!("\\u{:04x}", c as u32),
        _ => c.to_string(),
    };
    format!("\"{}\"", text.chars().map(escape).collect::<String>())
}

/// Each method gives None where the line is not JSON.
struct Reader<'a> {
    rest: &'a str,
}

impl Reader<'_> {
    fn take(&mut self, word: &str) -> Option<()> {
        self.rest = self.rest.strip_prefix(word)?;
        Some(())
    }

    fn take_sign(&mut self, sign: &str) -> Option<()> {
        self.rest = self.rest.trim_start();
        self.take(sign)
    }

    fn read(&mut self) -> Option<Json> {
        self.rest = self.rest.trim_start();
        match self.rest.bytes().next()? {
            b'{' => self
                .read_list("{", "}", Self::read_member)
                .map(Json::Members),
            b'[' => self.read_list("[", "]", Self::read).map(Json::Items),
            b'"' => self.read_text().map(Json::Text),
            b't' => self.take("true").map(|_| Json::Boolean(true)),
            b'f' => self.take("false").map(|_| Json::Boolean(false)),
            b'n' => self.take("null").map(|_| Json::Null),
            _ => self.read_number().map(Json::Number),
        }
    }

    fn read_list<T>(
        &mut self,
        open: &str,
        close: &str,
        read: fn(&mut Self) -> Option<T>,
    ) -> Option<Vec<T>> {
        self.take(open)?;
        let mut list = Vec::new();
        while self.take_sign(close).is_none() {
            if !list.is_empty() {
                self.take(",")?;
            }
            list.push(read(self)?);
        }
        Some(list)
    }

    fn read_member(&mut self) -> Option<(String, Json)> {
        let key = self.read_text()?;
        self.take_sign(":")?;
        Some((key, self.read()?))
    }

    fn read_number(&mut self) -> Option<f64> {
        let in_number = |byte: &u8| matches!(byte, b'0'..=b'9' | b'+' | b'-' | b'.' | b'e' | b'E');
        let length = self.rest.bytes().take_while(in_number).count();
        let (digits, rest) = self.rest.split_at(length);
        self.rest = rest;
        digits.parse().ok()
    }

    fn next(&mut self) -> Option<char> {
        let c = self.rest.chars().next()?;
        self.rest = &self.rest[c.len_utf8()..];
        Some(c)
    }

    fn read_text(&mut self) -> Option<String> {
        self.take_sign("\"")?;
        // In UTF-16, since a character past U+FFFF comes as two escapes.
        let mut units = Vec::new();
        loop {
            match self.next()? {
                '"' => return Some(String::from_utf16_lossy(&units)),
                '\\' => units.push(self.read_escape()?),
                c => units.extend_from_slice(c.encode_utf16(&mut [0; 2])),
            }
        }
    }

    fn read_escape(&mut self) -> Option<u16> {
        match self.next()? {
            'u' => (0..4).try_fold(0, |code, _| {
                Some(code * 16 + self.next()?.to_digit(16)? as u16)
            }),
            c => Some(b"\"\\/\x08\x0c\n\r\t"["\"\\/bfnrt".find(c)?].into()),
        }
    }
}
