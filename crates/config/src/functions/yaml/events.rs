//! A safe view of libyaml's parser. The engines use a port of the same parser, and so accept
//! nearly the same documents; parsers of YAML 1.2 differ from them in many more places.

use std::ffi::CStr;
use std::marker::PhantomData;
use std::mem::MaybeUninit;
use std::ops::Range;

use libyaml_rs as libyaml;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Style {
    Plain,
    Quoted,
    Block,
}

#[derive(PartialEq, Eq)]
pub enum EventKind {
    StreamStart,
    StreamEnd,
    /// The start of a document, with the minor version that a `%YAML` directive names.
    DocumentStart(Option<i32>),
    DocumentEnd,
    Alias(String),
    Scalar(String, Style),
    SequenceStart,
    MappingStart,
    CollectionEnd,
}

pub struct Event {
    pub kind: EventKind,
    pub anchor: Option<String>,
    pub tag: Option<String>,
    /// Whether the event starts a collection in brackets or braces.
    pub starts_flow: bool,
    pub line: u64,
    /// The bytes of the input from which the event was read.
    pub source: Range<usize>,
}

pub struct ParseError {
    pub problem: String,
    pub line: u64,
    /// The byte at which the problem was found.
    pub offset: usize,
}

pub struct Parser<'a> {
    /// The parser's state points into itself, so it stays where it was allocated.
    state: *mut libyaml::yaml_parser_t,
    input: PhantomData<&'a str>,
}

impl<'a> Parser<'a> {
    pub fn new(text: &'a str) -> Self {
        let state = Box::into_raw(Box::<libyaml::yaml_parser_t>::new_uninit()).cast();
        // SAFETY: `state` has room for a parser, and `text` outlives it.
        unsafe {
            assert!(libyaml::yaml_parser_initialize(state).ok, "it fails only without memory");
            libyaml::yaml_parser_set_input_string(state, text.as_ptr(), text.len() as u64);
        }
        Self { state, input: PhantomData }
    }

    pub fn next_event(&mut self) -> Result<Event, ParseError> {
        let mut raw = MaybeUninit::uninit();
        // SAFETY: the parser is initialised. It fills `raw` on success, and otherwise leaves a
        // static message. The event is copied before it is freed.
        unsafe {
            if !libyaml::yaml_parser_parse(self.state, raw.as_mut_ptr()).ok {
                let state = &*self.state;
                let problem = copy_string(state.problem.cast()).unwrap_or_default();
                let mark = state.problem_mark;
                return Err(ParseError {
                    problem,
                    line: mark.line + 1,
                    offset: mark.index as usize,
                });
            }
            let event = copy_event(raw.assume_init_ref());
            libyaml::yaml_event_delete(raw.as_mut_ptr());
            Ok(event)
        }
    }
}

impl Drop for Parser<'_> {
    fn drop(&mut self) {
        // SAFETY: `new` allocated and initialised it, and nothing uses it after this.
        unsafe {
            libyaml::yaml_parser_delete(self.state);
            drop(Box::from_raw(self.state.cast::<MaybeUninit<libyaml::yaml_parser_t>>()));
        }
    }
}

/// # Safety
///
/// `text` is null, or points to a string that ends in a zero byte.
unsafe fn copy_string(text: *const u8) -> Option<String> {
    // SAFETY: the caller promises it.
    (!text.is_null()).then(|| unsafe { CStr::from_ptr(text.cast()) }.to_string_lossy().into_owned())
}

/// # Safety
///
/// The parser has filled `raw`, and it has not been freed.
unsafe fn copy_event(raw: &libyaml::yaml_event_t) -> Event {
    let bare = |kind| Event {
        kind,
        anchor: None,
        tag: None,
        starts_flow: false,
        line: raw.start_mark.line + 1,
        source: raw.start_mark.index as usize..raw.end_mark.index as usize,
    };
    // SAFETY: each arm reads the member of the union that the event's type names.
    unsafe {
        let node = |kind, anchor: *mut u8, tag: *mut u8, starts_flow| Event {
            anchor: copy_string(anchor),
            tag: copy_string(tag),
            starts_flow,
            ..bare(kind)
        };
        match raw.type_ {
            libyaml::YAML_STREAM_START_EVENT => bare(EventKind::StreamStart),
            libyaml::YAML_DOCUMENT_START_EVENT => {
                let version = raw.data.document_start.version_directive.as_ref();
                bare(EventKind::DocumentStart(version.map(|version| version.minor)))
            }
            libyaml::YAML_DOCUMENT_END_EVENT => bare(EventKind::DocumentEnd),
            libyaml::YAML_ALIAS_EVENT => {
                bare(EventKind::Alias(copy_string(raw.data.alias.anchor).unwrap_or_default()))
            }
            libyaml::YAML_SCALAR_EVENT => {
                let scalar = raw.data.scalar;
                let bytes = std::slice::from_raw_parts(scalar.value, scalar.length as usize);
                let style = match scalar.style {
                    libyaml::YAML_PLAIN_SCALAR_STYLE => Style::Plain,
                    libyaml::YAML_SINGLE_QUOTED_SCALAR_STYLE
                    | libyaml::YAML_DOUBLE_QUOTED_SCALAR_STYLE => Style::Quoted,
                    _ => Style::Block,
                };
                let kind = EventKind::Scalar(String::from_utf8_lossy(bytes).into_owned(), style);
                node(kind, scalar.anchor, scalar.tag, false)
            }
            libyaml::YAML_SEQUENCE_START_EVENT => {
                let start = raw.data.sequence_start;
                let is_flow = start.style == libyaml::YAML_FLOW_SEQUENCE_STYLE;
                node(EventKind::SequenceStart, start.anchor, start.tag, is_flow)
            }
            libyaml::YAML_MAPPING_START_EVENT => {
                let start = raw.data.mapping_start;
                let is_flow = start.style == libyaml::YAML_FLOW_MAPPING_STYLE;
                node(EventKind::MappingStart, start.anchor, start.tag, is_flow)
            }
            libyaml::YAML_SEQUENCE_END_EVENT | libyaml::YAML_MAPPING_END_EVENT => {
                bare(EventKind::CollectionEnd)
            }
            _ => bare(EventKind::StreamEnd),
        }
    }
}
