//! Generates files that each set one local value, in every way that the syntax allows and some
//! that it does not. The values are simple, so that a difference points at the parser.

use rand::rngs::StdRng;
use rand::seq::IndexedRandom;
use rand::{Rng, SeedableRng};

#[rustfmt::skip]
const TEXT: &[&str] = &[
    "a", "b c", " ", "  ", "\t", "é", "e\u{301}", "\u{a0}", "\u{2003}", "日", "$", "%", "$ ", "$$", "%%",
    "$${", "%%{", "$${~", "{", "}", "~", "#", "//", "/*", "'", "EOT", "<<EOT",
];
const ESCAPES: &[&str] =
    &["\\n", "\\r", "\\t", "\\\"", "\\\\", "\\u00e9", "\\U0001F600", "\\u0024{"];
#[rustfmt::skip]
const DAMAGE: &[&str] = &[
    "\n", "\r", "\r\n", " ", ",", "\"", "\\", "$", "%", "{", "}", "[", "]", "(", ")", "~", ".", "*",
    ":", "=", "?", "#", "/*", "*/", "-", ";", "'", "...", "${", "%{", "1", "e", "\u{feff}", "\u{c}",
];

pub struct Generator(pub StdRng);

impl Generator {
    pub fn new(seed: u64) -> Self {
        Self(StdRng::seed_from_u64(seed))
    }

    pub fn pick<'a>(&mut self, choices: &[&'a str]) -> &'a str {
        choices.choose(&mut self.0).unwrap()
    }

    pub fn one_in(&mut self, count: u32) -> bool {
        self.0.random_ratio(1, count)
    }

    fn several(&mut self, most: usize, mut one: impl FnMut(&mut Self) -> String) -> Vec<String> {
        (0..self.0.random_range(0..=most)).map(|_| one(self)).collect()
    }

    /// Generates a file's name and text.
    pub fn file(&mut self, local: &str) -> (String, String) {
        let (extension, form, value) = if self.one_in(4) {
            let form = self.pick(&[
                r#"{"locals": {"NAME": VALUE}}"#,
                "[{\"//\": \"${\"},\n{\"locals\": [{}, {\"NAME\": VALUE}]}]\n",
                r#"{"locals": null, "locals": {"//": 1, "NAME": VALUE, "//": 2}}"#,
            ]);
            ("tf.json", form, self.json(2))
        } else {
            let form = self.pick(&[
                "locals {\n  NAME = VALUE\n}\n",
                "locals {\n  NAME = VALUE\n}\n",
                "\u{feff}# a\nlocals /* b\n */ { // c\n\n\tNAME=VALUE\n} # d",
                "locals {}\nlocals {\n  NAME = VALUE\n  other_NAME = <<EOT\nx\nEOT\n}",
                "locals { NAME = VALUE }",
            ]);
            ("tf", form, self.expression(3, false))
        };
        let value = if self.one_in(3) { self.damaged(&value) } else { value };
        let text = form.replace("NAME", local).replace("VALUE", &value);
        let text = if self.one_in(5) { text.replace('\n', "\r\n") } else { text };
        (format!("{local}.{extension}"), text)
    }

    fn damaged(&mut self, text: &str) -> String {
        let mut characters: Vec<_> = text.chars().collect();
        let at = self.0.random_range(0..characters.len());
        let (removed, added) = match self.0.random_range(0..3) {
            0 => (1, ""),
            kind => (kind - 1, self.pick(DAMAGE)),
        };
        characters.splice(at..at + removed, added.chars());
        characters.into_iter().collect()
    }

    /// Fills each `_` in a pattern with white space or a comment, and each `E`, `N` and `B` with any
    /// expression, a number and a bool. Now and then a line is broken where it must not be.
    fn fill(&mut self, pattern: &str, depth: usize, in_brackets: bool) -> String {
        let inner = depth.saturating_sub(1);
        let piece = |mark| match mark {
            '_' if self.one_in(if in_brackets { 4 } else { 60 }) => {
                self.pick(&["\n", " # c\n", " // c\n  ", "\n\n"]).to_owned()
            }
            '_' => self.pick(&[" ", " ", " ", "\t", " /* c */ ", "/*\n*/"]).to_owned(),
            'E' => self.expression(inner, in_brackets),
            'N' => self.number(inner, in_brackets),
            'B' => self.bool(inner, in_brackets),
            other => other.to_string(),
        };
        pattern.chars().map(piece).collect()
    }

    fn number(&mut self, depth: usize, in_brackets: bool) -> String {
        let leaves =
            ["0", "1", "2", "007", "1.5", "1e2", "2.5e-1", "1.e+1", "12345678901234567890"];
        let patterns = ["N_+_N", "N_-_N", "N_*_N", "N-N", "-_N", "N_/_4", "[N][0]", "[N]_._0"];
        match self.0.random_range(0..4) {
            _ if depth == 0 => self.pick(&leaves).to_owned(),
            0 => self.fill("(_N_)", depth, true),
            _ => {
                let pattern = self.pick(&patterns);
                self.fill(pattern, depth, in_brackets)
            }
        }
    }

    fn bool(&mut self, depth: usize, in_brackets: bool) -> String {
        let patterns = ["B_&&_B", "B_||_B", "!_(B)", "N_<_N", "N>=N", "(N_==_N)", "B_!=_B"];
        let pattern = self.pick(if depth == 0 { &["true", "false"] } else { &patterns });
        self.fill(pattern, depth, in_brackets)
    }

    fn expression(&mut self, depth: usize, in_brackets: bool) -> String {
        match self.0.random_range(0..if depth == 0 { 3 } else { 10 }) {
            0 => self.number(depth, in_brackets),
            1 | 3 => format!("\"{}\"", self.template(depth, true)),
            2 | 4 | 5 => self.heredoc(depth) + if in_brackets || depth < 3 { "\n" } else { "" },
            6 => self.object(depth),
            7 => {
                let pattern = self.pick(&["B", "null", "B_?_N_:_N", "B_?_B_?_1_:_2_:_B_?_3_:_4"]);
                self.fill(pattern, depth, in_brackets)
            }
            _ => {
                let pattern = self.pick(&[
                    "[_E_,_E_]",
                    "[_E_,_]",
                    "(_E_)",
                    "[_for_é-1_in_[N,_N]_:_é-1_if_B_]",
                    "{_for_k,_v_in_{a=N}_:_k_=>_B_?_v_:_N_}",
                    "{_for_v_in_B_?_[1]_:_[2,2]_:_v_=>_v_..._if_B_}",
                    "max(_N_,_N_,_)",
                    "max(_[N,_N]_..._)",
                    "(_[{a=[N,2]},{a=[3,4]}]_[*]_.a_[0]_)",
                    "(_[{a=[N,2]},{a=[3,4]}]_.*_.a_[0]_)",
                    "(_[{a=[[N]]}].*.a.0_._0_)",
                    "(_[{a=[{b=N}]}][*].a[_*_].b_)",
                ]);
                self.fill(pattern, depth, true)
            }
        }
    }

    fn object(&mut self, depth: usize) -> String {
        let entries = self.several(3, |this| {
            let keys = ["a", "a", "b-c", "null", "true", "if", "for", "é", "1", "\"a\"", "(\"k\")"];
            let pattern = [this.pick(&keys), this.pick(&["_=_E", "_:_E"])].concat();
            this.fill(&pattern, depth, false) + this.pick(&[",", "\n", ",\n", " # c\n"])
        });
        format!("{{{}{}}}", self.pick(&["", " ", "\n"]), entries.concat())
    }

    fn heredoc(&mut self, depth: usize) -> String {
        let indentation = ["", "", " ", "  ", "    ", "\t", "\u{2003} "];
        let lines = self.several(4, |this| {
            this.pick(&indentation).to_owned() + &this.template(depth, false) + "\n"
        });
        let (opener, before) = (self.pick(&["<<", "<<-", "<<-"]), self.pick(&indentation));
        format!("{opener}EOT\n{}{before}EOT{}", lines.concat(), self.pick(&["", "", " "]))
    }

    fn template(&mut self, depth: usize, is_quoted: bool) -> String {
        let parts = self.several(3, |this| {
            let inner = |this: &mut Self| {
                let line_end = this.pick(if is_quoted { &[""] } else { &["", "\n", "\n  "] });
                format!("{line_end}{}{line_end}", this.template(depth - 1, is_quoted))
            };
            match this.0.random_range(0..if depth == 0 { 5 } else { 9 }) {
                0 if is_quoted => this.pick(ESCAPES).to_owned(),
                0 => this.pick(&["\\", "\\n", "\""]).to_owned(),
                1..=4 => this.pick(TEXT).to_owned(),
                5 | 6 => {
                    let pattern = this.pick(&["1", "N", "\" x \"", "true", "<<X\n x\nX\n", "E"]);
                    this.sequence('$', pattern, depth)
                }
                7 => {
                    let mut text = this.sequence('%', "if_(B)", 1) + &inner(this);
                    if this.one_in(2) {
                        text += &(this.sequence('%', "else", 1) + &inner(this));
                    }
                    text + &this.sequence('%', "endif", 1)
                }
                _ => {
                    let opener = this.sequence('%', "for_i,_v_in_[1,_2]", 1);
                    opener + &inner(this) + "${v}" + &this.sequence('%', "endfor", 1)
                }
            }
        });
        parts.concat()
    }

    fn sequence(&mut self, sign: char, pattern: &str, depth: usize) -> String {
        let (left, right) = (self.pick(&["", " ", "~", "~ "]), self.pick(&["", " ", "~", " ~"]));
        format!("{sign}{{{left}{}{right}}}", self.fill(pattern, depth, true))
    }

    fn json(&mut self, depth: usize) -> String {
        let string = |this: &mut Self| {
            let lines = this.several(2, |this| {
                this.template(1, false) + this.pick(&["", "", "\n", "\r\n", "\r"])
            });
            serde_json::to_string(&lines.concat()).unwrap()
        };
        match self.0.random_range(0..if depth == 0 { 4 } else { 6 }) {
            0 => self
                .pick(&["null", "true", "-1.5e2", "12345678901234567890123", "\"\\ud83d\\ude00\""])
                .into(),
            1..=3 => string(self),
            4 => format!("[{}]", self.several(2, |this| this.json(depth - 1)).join(", ")),
            _ => {
                let key = self.pick(&["a", "//", "dynamic", "${1}", "$${a}"]);
                format!("{{\"{key}\": {},\n\"b\": 1}}", self.json(depth - 1))
            }
        }
    }
}
