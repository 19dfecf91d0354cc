//! Functions that read files.

use std::fs::{self, File};
use std::io::{self, BufRead, BufReader, ErrorKind, Read};

use tfprobe_model::{Type, Value};

use super::encoding::encode_base64;
use super::glob::matching_files;
use super::paths::{locate, without_home};
use super::{Call, Function, Parameter};
use crate::eval::{Environment, EvalError, EvalResult};

pub(super) fn functions() -> Vec<Function> {
    let path = || [Parameter::string("path").lose_marks()];
    vec![
        Function::new("file", path(), Type::String, |call| {
            Ok(read_text(call.string(0)?, call.environment)?.into())
        }),
        Function::new("filebase64", path(), Type::String, |call| {
            Ok(encode_base64(&read(call.string(0)?, call.environment)?).into())
        }),
        Function::new("fileexists", path(), Type::Bool, fileexists),
        Function::new(
            "fileset",
            ["path", "pattern"].map(Parameter::string).map(Parameter::lose_marks),
            Type::set(Type::String),
            fileset,
        ),
    ]
}

/// Returns the error for a file that cannot be read. An engine may have read a file that only this
/// user cannot read, or only at this moment.
fn unreadable(path: &str, error: &io::Error) -> EvalError {
    match error.kind() {
        ErrorKind::NotFound => EvalError::invalid(format!("there is no file {path}")),
        ErrorKind::NotADirectory | ErrorKind::InvalidInput | ErrorKind::InvalidFilename => {
            EvalError::invalid(format!("{path} cannot name a file: {error}"))
        }
        _ => EvalError::not_computable(format!("the file cannot be read: {error}")),
    }
}

/// Reads a file block by block. Only a regular file is opened, because a pipe or a device may block
/// or never end.
pub(super) fn read_in_blocks(
    path: &str,
    most_bytes: u64,
    environment: &Environment,
    mut take: impl FnMut(&[u8]),
) -> EvalResult<()> {
    let located = locate(without_home(path)?, environment)?;
    let failed = |error| unreadable(path, &error);
    let too_large =
        || EvalError::limit(format!("the file is past the limit of {most_bytes} bytes"));
    match fs::metadata(&located).map_err(failed)? {
        found if found.is_dir() => return Err(EvalError::invalid(format!("{path} is a folder"))),
        found if !found.is_file() => {
            return Err(EvalError::not_computable("this is not a regular file"));
        }
        found if found.len() > most_bytes => return Err(too_large()),
        found => environment.spend((found.len() >> 10) as usize)?,
    }
    let file = File::open(located).map_err(failed)?;
    let mut reader = BufReader::new(file.take(most_bytes.saturating_add(1)));
    while let block @ [_, ..] = reader.fill_buf().map_err(failed)? {
        take(block);
        let length = block.len();
        reader.consume(length);
    }
    if reader.get_ref().limit() == 0 { Err(too_large()) } else { Ok(()) }
}

fn read(path: &str, environment: &Environment) -> EvalResult<Vec<u8>> {
    let mut bytes = Vec::new();
    read_in_blocks(path, environment.limits.size as u64, environment, |block| bytes.extend(block))?;
    Ok(bytes)
}

pub(super) fn read_text(path: &str, environment: &Environment) -> EvalResult<String> {
    String::from_utf8(read(path, environment)?)
        .map_err(|_| EvalError::invalid(format!("{path} is not UTF-8")))
}

fn fileexists(call: &Call) -> EvalResult {
    let path = call.string(0)?;
    match fs::metadata(locate(without_home(path)?, call.environment)?) {
        Ok(found) if found.is_file() => Ok(true.into()),
        Ok(_) => Err(EvalError::invalid(format!("{path} is not a regular file"))),
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(false.into()),
        Err(error) => Err(unreadable(path, &error)),
    }
}

fn fileset(call: &Call) -> EvalResult {
    let folder = call.string(0)?;
    if folder.contains(['*', '?', '[', '{', '\\']) {
        return Err(EvalError::not_computable("the folder's name is itself a pattern"));
    }
    let files = matching_files(&locate(folder, call.environment)?, call.string(1)?)?;
    Ok(Value::set(Type::String, files.into_iter().map(Value::from)))
}

#[cfg(test)]
mod tests {
    use tfprobe_model::{EngineName, EngineVersion};

    use super::*;
    use crate::eval::EvalErrorKind;
    use crate::functions::examples;

    #[test]
    fn files_are_read() {
        examples::tofu(
            r#"
            file("absent/../a.txt") => "one\r\n"
            file("bytes.bin") => error
            filebase64("bytes.bin") => "/wA="
            file("absent") => error
            file("d") => error
            [fileexists("a.txt"), fileexists("absent")] => [true,false]
            fileexists("d") => error
            fileexists("a.txt/b") => error
            "#,
        );
    }

    #[test]
    fn only_a_regular_file_within_the_limit_is_read() {
        let folder = tempfile::tempdir().unwrap();
        let _socket = std::os::unix::net::UnixListener::bind(folder.path().join("socket")).unwrap();
        fs::write(folder.path().join("long"), "12345").unwrap();
        let mut environment = Environment::new(EngineVersion::newest(EngineName::Tofu));
        let kind = |path, environment: &Environment| read(path, environment).unwrap_err().kind;
        assert_eq!(kind("long", &environment), EvalErrorKind::NotComputable);
        environment = environment.with_base_folder(folder.path());
        assert_eq!(kind("socket", &environment), EvalErrorKind::NotComputable);
        environment.limits.size = 5;
        assert_eq!(read("long", &environment).unwrap(), b"12345");
        environment.limits.size = 4;
        assert_eq!(kind("long", &environment), EvalErrorKind::Limit);
    }
}
