//! Hashes of strings and of files, and UUIDs.

use md5::Md5;
use sha1::Sha1;
use sha2::{Digest, Sha256, Sha512};
use tfprobe_model::Type;
use uuid::Uuid;

use super::encoding::encode_base64;
use super::files::read_in_blocks;
use super::text::on_strings;
use super::{Function, Parameter};
use crate::eval::{EvalError, EvalResult};

/// A hashed file is never held in memory, so it may be larger than a value.
const MAX_HASHED_BYTES: u64 = 1 << 30;

pub(super) fn functions() -> Vec<Function> {
    let hex = |bytes: &[u8]| hex::encode(bytes);
    let hashes = [
        string_and_file::<Md5>("md5", "filemd5", hex),
        string_and_file::<Sha1>("sha1", "filesha1", hex),
        string_and_file::<Sha256>("sha256", "filesha256", hex),
        string_and_file::<Sha512>("sha512", "filesha512", hex),
        string_and_file::<Sha256>("base64sha256", "filebase64sha256", encode_base64),
        string_and_file::<Sha512>("base64sha512", "filebase64sha512", encode_base64),
    ];
    let others =
        [
            on_strings("uuidv5", ["namespace", "name"], Type::String, uuidv5),
            // These two give a new result at each call, so a plan leaves them unknown.
            Function::new("uuid", [], Type::String, |call| Ok(call.unknown())),
            Function::new("bcrypt", [Parameter::string("str")], Type::String, |call| {
                Ok(call.unknown())
            })
            .variadic(Parameter::number("cost")),
        ];
    hashes.into_iter().flatten().chain(others).collect()
}

fn string_and_file<Hash: Digest>(
    of_string: &'static str,
    of_file: &'static str,
    encode: fn(&[u8]) -> String,
) -> [Function; 2] {
    [
        on_strings(of_string, ["str"], Type::String, move |[text]| Ok(encode(&Hash::digest(text)))),
        Function::new(of_file, [Parameter::string("path")], Type::String, move |call| {
            let mut hash = Hash::new();
            read_in_blocks(call.string(0)?, MAX_HASHED_BYTES, call.environment, |block| {
                hash.update(block)
            })?;
            Ok(encode(&hash.finalize()).into())
        }),
    ]
}

fn uuidv5([namespace, name]: [&str; 2]) -> EvalResult<String> {
    let namespace = match namespace {
        "dns" => Uuid::NAMESPACE_DNS,
        "url" => Uuid::NAMESPACE_URL,
        "oid" => Uuid::NAMESPACE_OID,
        "x500" => Uuid::NAMESPACE_X500,
        other => {
            // Engines take any two characters for the braces, and `urn:uuid:` in either case.
            let bare = if other.len() == 38 { other.get(1..37).unwrap_or(other) } else { other };
            let unknown =
                |_| EvalError::invalid("`namespace` must be dns, url, oid, x500 or a UUID");
            Uuid::try_parse(&bare.to_ascii_lowercase()).map_err(unknown)?
        }
    };
    let hash = Sha1::new().chain_update(namespace.as_bytes()).chain_update(name).finalize();
    Ok(uuid::Builder::from_sha1_bytes(std::array::from_fn(|at| hash[at])).into_uuid().to_string())
}

#[cfg(test)]
mod tests {
    use crate::functions::examples;

    #[test]
    fn strings_and_files_are_hashed() {
        examples::tofu(
            r#"
            md5("e\u0301") => "66ddcd97cfdeabb2f6fb8a999b4bc76f"
            sha1("") => "da39a3ee5e6b4b0d3255bfef95601890afd80709"
            base64sha256("a") => "ypeBEsobvcr6wjGzmiPcTaeG7/gUfE5yuYB3ha/uSLs="
            [for hash in [sha256("a"), sha512("a"), base64sha512("a")] : substr(hash, 0, 8)] => ["ca978112","1f40fc92","H0D8ktok"]
            filemd5("bytes.bin") => "e0e8bfafbb0689563b2fba789c97b3cc"
            filebase64sha256("a.txt") => "UlnUaklkS/dnkiMe9zFbUpNnfEnd1+adlVVwE+EDINQ="
            filesha1("absent") => error
            "#,
        );
    }

    #[test]
    fn only_named_uuids_are_known() {
        examples::tofu(
            r#"
            uuidv5("dns", "example.com") => "cfbff0d1-9375-5685-968c-48ce8b15ae17"
            uuidv5("{6BA7B810-9dad-11d1-80b4-00c04fd430c8}", "example.com") => "cfbff0d1-9375-5685-968c-48ce8b15ae17"
            uuidv5("DNS", "example.com") => error
            [uuid(), bcrypt("a")] => [unknown,unknown]
            "#,
        );
    }
}
