//! The parts of an object that the source reads, where no schema tells which parts there are.

use tfprobe_config::syntax::Body;
use tfprobe_config::tree::{BlockName, Reference, Traversal, expressions};
use tfprobe_model::{AttributePath, PathStep};

use super::literals::text;

/// Returns the attribute of a type whose keys only a program or an API decides.
fn open_attribute(type_name: &str) -> Option<&'static str> {
    match type_name {
        "external" => Some("result"),
        _ if type_name.starts_with("azapi_") => Some("output"),
        _ => None,
    }
}

/// Returns each type and path that a reference such as `data.external.git.result.commit` names.
pub(super) fn open_reads(body: &Body) -> impl Iterator<Item = (String, AttributePath)> {
    expressions(body).into_iter().filter_map(|expression| {
        let (first, keys) = Traversal::split(expression)?;
        // A step that is no literal string has no word.
        let words = Vec::from_iter([Some(first)].into_iter().chain(keys.into_iter().map(text)));
        let word = |position: usize| words.get(position).copied().flatten().unwrap_or_default();
        let (Reference::Block(BlockName::Resource { type_name, .. }), used) = Reference::read(word)
        else {
            return None;
        };
        let attribute = open_attribute(&type_name)?;
        // The key of an instance may stand between the block's name and the attribute.
        let start = (used..used + 2).find(|position| word(*position) == attribute)?;
        let path = words[start..].iter().map(|word| Some(PathStep::Key((*word)?.to_owned())));
        Some((type_name, AttributePath(path.collect::<Option<_>>()?)))
    })
}

#[cfg(test)]
mod tests {
    use tfprobe_config::syntax::{Source, parse_body};

    use super::*;

    #[test]
    fn a_read_is_found_behind_the_key_of_an_instance_and_in_either_notation() {
        let text = "a = [data.external.git[0].result[\"commit\"], azapi_resource.x.output.properties.host, t.x.result.y]";
        let body = parse_body(&Source::new("", text)).unwrap();
        let found = Vec::from_iter(open_reads(&body).map(|(name, path)| format!("{name} {path}")));
        assert_eq!(found[..2], ["external result.commit", "azapi_resource output.properties.host"]);
        assert!(!found.iter().any(|read| read.starts_with("t ")));
    }
}
