//! What a hop says about the difference inside a large or encoded value.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value as Json;
use tfprobe_model::words;

use super::is_default;

words! {
    /// What a value was opened as, to find the difference in it.
    Layer {
        Base64 = "base64",
        Json = "json",
        /// Text of several lines.
        Text = "text",
        /// A collection whose members are matched by content and not by position.
        Set = "set",
    }
}

words! {
    /// A way in which two values differ though they say the same.
    Spelling {
        LineEnds = "line-ends",
        WhiteSpace = "white-space",
        /// The same JSON document, written another way.
        Formatting = "formatting",
        Order = "order",
        LetterCase = "letter-case",
        /// One value is null or absent where the other is empty or has only nulls.
        Emptiness = "emptiness",
    }
}

words! {
    /// What becomes of one part of a value.
    PartChange {
        Added = "added",
        Removed = "removed",
        Changed = "changed",
    }
}

/// One part of a value that differs.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize, JsonSchema)]
pub struct Part {
    pub change: PartChange,
    /// The part's place, such as `[0].image` or `line 3`. A member of a set has none.
    #[serde(default, skip_serializing_if = "is_default")]
    pub at: Option<String>,
    /// The old value. It is left out, as `new` is, if there is none or it is long or unknown.
    #[serde(default, skip_serializing_if = "is_default")]
    pub old: Option<Json>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub new: Option<Json>,
}

/// The difference inside a value that is encoded, or too large to compare by eye.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize, JsonSchema)]
pub struct Difference {
    /// The layers that were opened to find the difference, from the outside in.
    #[serde(default, skip_serializing_if = "is_default")]
    pub within: Vec<Layer>,
    /// The way in which the spelling differs, if nothing else does. There are no `parts` then.
    #[serde(default, skip_serializing_if = "is_default")]
    pub only: Option<Spelling>,
    /// The first few parts that differ.
    #[serde(default, skip_serializing_if = "is_default")]
    pub parts: Vec<Part>,
    /// How many parts are left out.
    #[serde(default, skip_serializing_if = "is_default")]
    pub more: usize,
}

impl Difference {
    /// Returns a line for each part, such as `in the JSON, [0].image: "app:1" → "app:2"`.
    pub fn lines(&self) -> Vec<String> {
        let within = match self.within[..] {
            [Layer::Base64, .., Layer::Json] => "in the base64 JSON, ",
            [Layer::Base64, ..] => "in the base64 text, ",
            [.., Layer::Json] => "in the JSON, ",
            _ => "",
        };
        let only = self.only.map(|only| match only {
            Spelling::LineEnds => "only the line ends differ (CRLF and LF)",
            Spelling::WhiteSpace => "only white space differs",
            Spelling::Formatting => "only the formatting differs",
            Spelling::Order => "only the order differs",
            Spelling::LetterCase => "only upper and lower case differ",
            Spelling::Emptiness => "it is empty before and after, but in another way",
        });
        let part = |part: &Part| {
            let at = part.at.as_deref().unwrap_or("a member");
            match (part.change, &part.old, &part.new) {
                (PartChange::Changed, Some(old), Some(new)) => format!("{at}: {old} → {new}"),
                (PartChange::Changed, ..) => format!("{at} changes"),
                (change, Some(value), _) | (change, _, Some(value)) => {
                    format!("{at} is {change}: {value}")
                }
                (change, None, None) => format!("{at} is {change}"),
            }
        };
        let all = only.map(str::to_owned).into_iter().chain(self.parts.iter().map(part));
        let more = (self.more > 0).then(|| format!("and {} more", self.more));
        all.map(|line| format!("{within}{line}")).chain(more).collect()
    }
}
