//! Builds the value of a YAML document: collections, anchors and merge keys.

use std::collections::{BTreeMap, HashMap};

use tfprobe_model::{EngineVersion, Feature, Value};

use super::events::{Event, EventKind, ParseError, Parser, Style};
use super::scalar::{self, CORE_TAG};
use crate::eval::EvalError;

const MAX_DEPTH: usize = 128;

/// Decodes a YAML document. `limit` bounds the value's size, in which an alias counts for all that
/// it stands for.
pub fn decode(text: &str, engine: &EngineVersion, limit: usize) -> Result<Value, EvalError> {
    let text = text.strip_prefix('\u{feff}').unwrap_or(text);
    if let Some(at) = text.find('\u{feff}') {
        return Err(read_differently(text[..at].split('\n').count() as u64));
    }
    let parser = Parser::new(text);
    let mut reader = Reader { text, parser, engine, anchors: HashMap::new(), room: limit };
    reader.next()?;
    let start = reader.next()?;
    match start.kind {
        EventKind::DocumentStart(None | Some(1)) => {}
        EventKind::DocumentStart(_) => return Err(malformed(start.line, "only YAML 1.1 is read")),
        _ => return Err(malformed(start.line, "there is no document")),
    }
    let root = reader.next()?;
    let value = reader.node(root, 0, false)?;
    reader.next()?;
    match reader.next()? {
        Event { kind: EventKind::StreamEnd, .. } => Ok(value),
        second => Err(malformed(second.line, "there is more than one document")),
    }
}

fn malformed(line: u64, why: &str) -> EvalError {
    EvalError::invalid(format!("line {line} of the YAML is not valid: {why}"))
}

fn read_differently(line: u64) -> EvalError {
    EvalError::not_computable(format!("YAML parsers differ on what line {line} means"))
}

struct Reader<'a> {
    text: &'a str,
    parser: Parser<'a>,
    engine: &'a EngineVersion,
    /// An anchor has no value while its own node is being read.
    anchors: HashMap<String, Option<Value>>,
    room: usize,
}

impl Reader<'_> {
    fn next(&mut self) -> Result<Event, EvalError> {
        self.parser.next_event().map_err(|ParseError { problem, line, offset }| {
            // Engines accept these, and libyaml does not.
            let rest = self.text.get(offset..).unwrap_or_default();
            let is_lenient = ["\\'", ":,", ":?", ":[", ":]", ":{", ":}"];
            match is_lenient.iter().any(|start| rest.starts_with(start)) {
                true => read_differently(line),
                false => malformed(line, &problem),
            }
        })
    }

    /// Returns the event that starts the next element, or `None` at the collection's end.
    fn next_element(&mut self) -> Result<Option<Event>, EvalError> {
        Ok(Some(self.next()?).filter(|event| event.kind != EventKind::CollectionEnd))
    }

    fn spend(&mut self, size: usize) -> Result<(), EvalError> {
        let too_large = || EvalError::limit("the YAML expands past the limit on a value's size");
        self.room = self.room.checked_sub(size).ok_or_else(too_large)?;
        Ok(())
    }

    fn node(&mut self, event: Event, depth: usize, is_in_flow: bool) -> Result<Value, EvalError> {
        let too_deep = || EvalError::limit(format!("the YAML nests more than {MAX_DEPTH} levels"));
        if depth > MAX_DEPTH {
            return Err(too_deep());
        }
        let was_open =
            event.anchor.clone().map(|name| self.anchors.insert(name, None) == Some(None));
        let is_in_flow = is_in_flow || event.starts_flow;
        let is_tagged =
            |name| event.tag.as_ref().is_none_or(|tag| tag.strip_prefix(CORE_TAG) == Some(name));
        let value = match &event.kind {
            EventKind::Alias(anchor) => {
                let value = self.anchors.get(anchor).cloned().flatten();
                let value = value.ok_or_else(|| malformed(event.line, "an alias has no anchor"))?;
                self.spend(value.size())?;
                if depth + value.depth() > MAX_DEPTH {
                    return Err(too_deep());
                }
                value
            }
            EventKind::Scalar(_, style) => match self.scalar(&event, is_in_flow)? {
                // Engines type a block scalar like a plain one, and then convert it to a string.
                value if *style == Style::Block && event.tag.is_none() => as_string(value),
                value => value,
            },
            EventKind::SequenceStart if is_tagged("seq") => {
                let mut items = Vec::new();
                while let Some(item) = self.next_element()? {
                    items.push(self.node(item, depth + 1, is_in_flow)?);
                }
                Value::tuple(items)
            }
            EventKind::MappingStart if is_tagged("map") => self.mapping(depth, is_in_flow)?,
            _ => return Err(malformed(event.line, "a collection has a tag of another type")),
        };
        if let Some(anchor) = event.anchor
            && was_open == Some(false)
        {
            self.anchors.insert(anchor, Some(value.clone()));
        }
        Ok(value)
    }

    fn scalar(&mut self, event: &Event, is_in_flow: bool) -> Result<Value, EvalError> {
        let EventKind::Scalar(text, style) = &event.kind else {
            return Err(malformed(event.line, "a key is not a scalar"));
        };
        // For an engine, a `?` ends a plain scalar in brackets, and a tag may hold a `,` there.
        let is_ambiguous = text.contains('?') || text.is_empty() && event.tag.is_some();
        if is_in_flow && *style == Style::Plain && is_ambiguous {
            return Err(read_differently(event.line));
        }
        let written = self.text.get(event.source.clone()).unwrap_or_default();
        let is_double_quoted = *style == Style::Quoted && written.ends_with('"');
        if is_double_quoted && written.split("\\\\").any(|part| part.contains("\\/")) {
            return Err(malformed(event.line, "engines do not know the escape `\\/`"));
        }
        scalar::resolve(text, event.tag.as_deref(), *style, self.engine)
    }

    fn mapping(&mut self, depth: usize, is_in_flow: bool) -> Result<Value, EvalError> {
        let mut entries = BTreeMap::new();
        while let Some(key) = self.next_element()? {
            let is_merge = matches!(&key.kind, EventKind::Scalar(text, _) if text == "<<");
            let merges_lists = self.engine.has(Feature::YamlMergesLists);
            let is_merge = match &key.tag {
                None => is_merge,
                Some(tag) => merges_lists && tag.strip_prefix(CORE_TAG) == Some("merge"),
            };
            let name =
                if is_merge { Value::NULL } else { as_string(self.scalar(&key, is_in_flow)?) };
            let start = self.next()?;
            let value = self.node(start, depth + 1, is_in_flow)?;
            if !is_merge {
                let name = name.as_str().ok_or_else(|| malformed(key.line, "a key is null"))?;
                entries.insert(name.to_owned(), value);
                continue;
            }
            let sources = if merges_lists { value.items() } else { None };
            for source in sources.unwrap_or(std::slice::from_ref(&value)) {
                let merged = source.entries().cloned();
                entries.extend(merged.ok_or_else(|| malformed(key.line, "`<<` takes a mapping"))?);
            }
        }
        Ok(Value::object(entries))
    }
}

fn as_string(scalar: Value) -> Value {
    match scalar.as_str() {
        Some(_) => scalar,
        None if scalar.is_null() => Value::null(tfprobe_model::Type::String),
        None => scalar.to_string().into(),
    }
}

#[cfg(test)]
mod tests {
    use crate::functions::examples;

    #[test]
    fn a_document_is_read() {
        examples::tofu(
            r#"
            yamldecode("a: &x {b: 1, c: 2}\nd:\n  c: 3\n  <<: *x\n  b: 4") => {"a":{"b":1,"c":2},"d":{"b":4,"c":2}}
            yamldecode("a: |\n  text\nb: |-\n  yes\nc: >\n  last") => {"a":"text\n","b":"true","c":"last"}
            yamldecode("{1.0: a, on: b}") => {"1":"a","true":"b"}
            yamldecode("---") => null
            yamldecode("") => error
            yamldecode("a\n---\nb") => error
            yamldecode("<<: [{a: 1}]") => error
            yamldecode("&a [*a]") => error
            yamldecode("~: a") => error
            yamldecode("a: [") => error
            yamldecode("\ufeff\u00e9\u00e9: \"\\/\"") => error
            yamldecode("[\"\\\\/\", '\\/']") => ["\\/","\\/"]
            yamldecode("[a?b]") => not computable
            "#,
        );
    }

    #[test]
    fn a_document_cannot_blow_up() {
        examples::tofu(
            r#"
            yamldecode(join("\n", ["- &0 a"], [for n in range(40) : "- &${n + 1} [*${n}, *${n}]"])) => limit
            yamldecode(replace(format("%9999s", ""), " ", "- ")) => limit
            "#,
        );
    }
}
