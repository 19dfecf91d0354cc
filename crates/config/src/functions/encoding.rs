//! Base64, gzip, character encodings and URL encoding.

use std::io::Read;

use base64::Engine as _;
use base64::engine::general_purpose::{GeneralPurpose, PAD};
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, percent_decode_str, utf8_percent_encode};
use tfprobe_model::{Feature, Type};

use super::text::{on_strings, unchecked_text};
use super::{Call, Function, Parameter};
use crate::eval::{EvalError, EvalResult};

const BASE64: GeneralPurpose =
    GeneralPurpose::new(&base64::alphabet::STANDARD, PAD.with_decode_allow_trailing_bits(true));
const ESCAPED_IN_QUERY: &AsciiSet =
    &NON_ALPHANUMERIC.remove(b'-').remove(b'_').remove(b'.').remove(b'~');

pub(super) fn functions() -> Vec<Function> {
    vec![
        on_strings("base64encode", ["str"], Type::String, |[text]| {
            Ok(encode_base64(text.as_bytes()))
        }),
        on_strings("base64decode", ["str"], Type::String, |[text]| {
            String::from_utf8(decode_base64(text)?)
                .map_err(|_| EvalError::invalid("the result is not UTF-8"))
        })
        .losing_marks(),
        on_strings("base64gzip", ["str"], Type::String, |_| -> EvalResult {
            Err(EvalError::not_computable("the bytes depend on the engine's own compressor"))
        }),
        Function::new(
            "base64gunzip",
            [Parameter::string("str").lose_marks()],
            Type::String,
            base64gunzip,
        )
        .needs(Feature::TofuFunctions),
        on_strings("textencodebase64", ["string", "encoding"], Type::String, |[text, name]| {
            let bytes = Charset::named(name)?.encode(text);
            let unfit =
                || EvalError::invalid(format!("the string has a character that {name} lacks"));
            Ok(encode_base64(&bytes.ok_or_else(unfit)?))
        }),
        on_strings("textdecodebase64", ["source", "encoding"], Type::String, |[source, name]| {
            let bytes = decode_base64(source)?;
            let text = Charset::named(name)?
                .decode(&bytes)
                .filter(|decoded| !decoded.contains('\u{fffd}'));
            text.ok_or_else(|| EvalError::invalid(format!("the bytes are not valid {name}")))
        }),
        on_strings("urlencode", ["str"], Type::String, |[text]| {
            Ok(utf8_percent_encode(text, ESCAPED_IN_QUERY).to_string().replace("%20", "+"))
        }),
        on_strings("urldecode", ["str"], Type::String, urldecode).needs(Feature::TofuFunctions),
    ]
}

pub(super) fn encode_base64(bytes: &[u8]) -> String {
    BASE64.encode(bytes)
}

/// Decodes base64, and skips line breaks.
pub(super) fn decode_base64(text: &str) -> EvalResult<Vec<u8>> {
    BASE64
        .decode(text.replace(['\r', '\n'], ""))
        .map_err(|_| EvalError::invalid("this is not base64"))
}

fn base64gunzip(call: &Call) -> EvalResult {
    let packed = decode_base64(call.string(0)?)?;
    let most = (call.environment.limits.size as u64).saturating_add(1);
    let mut bytes = Vec::new();
    let read = flate2::read::MultiGzDecoder::new(&*packed).take(most).read_to_end(&mut bytes);
    read.map_err(|error| EvalError::invalid(format!("this is not gzip: {error}")))?;
    call.environment.check_size(bytes.len())?;
    Ok(unchecked_text(bytes)?.into())
}

fn urldecode([text]: [&str; 1]) -> EvalResult<String> {
    let is_escape = |after: &str| after.bytes().take(2).filter(u8::is_ascii_hexdigit).count() == 2;
    if !text.split('%').skip(1).all(is_escape) {
        return Err(EvalError::invalid("a `%` is not followed by two hexadecimal digits"));
    }
    unchecked_text(percent_decode_str(&text.replace('+', " ")).collect())
}

#[derive(Clone, Copy)]
enum Charset {
    Utf8,
    Utf16 {
        is_big_endian: bool,
        has_order_mark: bool,
    },
    /// Each byte up to this one is the character with its code.
    OneByte(u8),
}

impl Charset {
    fn named(name: &str) -> EvalResult<Self> {
        Ok(match name.trim().to_ascii_lowercase().as_str() {
            "utf-8" => Self::Utf8,
            "utf-16" => Self::Utf16 { is_big_endian: true, has_order_mark: true },
            "utf-16be" => Self::Utf16 { is_big_endian: true, has_order_mark: false },
            "utf-16le" => Self::Utf16 { is_big_endian: false, has_order_mark: false },
            "iso-8859-1" | "iso_8859-1" | "latin1" => Self::OneByte(0xff),
            "us-ascii" => Self::OneByte(0x7f),
            _ => {
                let why = "tfprobe knows only UTF-8, UTF-16, ISO-8859-1 and US-ASCII";
                return Err(EvalError::not_computable(why));
            }
        })
    }

    fn encode(self, text: &str) -> Option<Vec<u8>> {
        match self {
            Self::Utf8 => Some(text.into()),
            Self::Utf16 { is_big_endian, has_order_mark } => {
                let mark = has_order_mark.then_some(0xfeff);
                let bytes = if is_big_endian { u16::to_be_bytes } else { u16::to_le_bytes };
                Some(mark.into_iter().chain(text.encode_utf16()).flat_map(bytes).collect())
            }
            Self::OneByte(last) => {
                text.chars().map(|c| u8::try_from(c).ok().filter(|code| *code <= last)).collect()
            }
        }
    }

    fn decode(self, bytes: &[u8]) -> Option<String> {
        match self {
            Self::Utf8 => str::from_utf8(bytes).ok().map(str::to_owned),
            Self::Utf16 { is_big_endian, has_order_mark } => {
                let (is_big_endian, bytes) = match bytes {
                    [0xfe, 0xff, rest @ ..] if has_order_mark => (true, rest),
                    [0xff, 0xfe, rest @ ..] if has_order_mark => (false, rest),
                    _ => (is_big_endian, bytes),
                };
                let (pairs, []) = bytes.as_chunks() else { return None };
                let unit = if is_big_endian { u16::from_be_bytes } else { u16::from_le_bytes };
                String::from_utf16(&Vec::from_iter(pairs.iter().copied().map(unit))).ok()
            }
            Self::OneByte(last) => {
                bytes.iter().map(|byte| (*byte <= last).then_some(char::from(*byte))).collect()
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use crate::functions::examples;

    #[test]
    fn base64_is_padded_and_may_span_lines() {
        examples::tofu(
            r#"
            base64encode("\u00e9") => "w6k="
            base64decode("Y\nR==") => "a"
            base64decode("YQ") => error
            base64decode("/w==") => error
            base64gunzip("H4sIAAAAAAAA/0oEAAAA//8BAAD//0O+t+gBAAAA") => "a"
            base64gunzip("YQ==") => error
            base64gzip("a") => not computable
            "#,
        );
    }

    #[test]
    fn text_is_encoded() {
        examples::tofu(
            r#"
            textencodebase64("a\U0001F44D", "UTF-16LE") => "YQA92E3c"
            textencodebase64("", "utf-16") => "/v8="
            textencodebase64("\u00e9", "US-ASCII") => error
            textdecodebase64("//5hAA==", "UTF-16") => "a"
            textdecodebase64("6Q==", "ISO-8859-1") => "é"
            textdecodebase64("YQ==", "UTF-16LE") => error
            textencodebase64("a", "Shift_JIS") => not computable
            urlencode("a b+~*/\u00e9") => "a+b%2B~%2A%2F%C3%A9"
            urldecode("a+b%2B") => "a b+"
            urldecode("%2") => error
            "#,
        );
    }
}
