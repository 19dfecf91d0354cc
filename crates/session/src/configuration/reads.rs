//! The parts of an object that the source reads, where no schema tells which parts there are.

use tfprobe_config::syntax::{Body, Expression, ExpressionKind, Operator};
use tfprobe_model::{AttributePath, PathStep};

use super::literals::{expressions, text};

/// The attribute of a type whose keys only a program or an API decides.
fn open_attribute(type_name: &str) -> Option<&'static str> {
    match type_name {
        "external" => Some("result"),
        _ if type_name.starts_with("azapi_") => Some("output"),
        _ => None,
    }
}

/// Each type and path that a reference such as `data.external.git.result.commit` names.
pub(super) fn open_reads(body: &Body) -> impl Iterator<Item = (String, AttributePath)> {
    expressions(body).into_iter().filter_map(|expression| {
        let steps = steps_of(expression)?;
        let steps = steps.strip_prefix(&[Some("data")]).unwrap_or(&steps);
        let type_name = (*steps.first()?)?;
        let attribute = open_attribute(type_name)?;
        // The key of an instance may stand between the block's name and the attribute.
        let start = (2..steps.len().min(4)).find(|at| steps[*at] == Some(attribute))?;
        let path = steps[start..].iter().map(|step| Some(PathStep::Key((*step)?.to_owned())));
        Some((type_name.to_owned(), AttributePath(path.collect::<Option<_>>()?)))
    })
}

/// The steps of a reference, with `None` for one that is no literal string.
fn steps_of(expression: &Expression) -> Option<Vec<Option<&str>>> {
    match &expression.kind {
        ExpressionKind::Variable(name) => Some(vec![Some(name)]),
        ExpressionKind::Operation(Operator::Attribute | Operator::Index, operands) => {
            let mut steps = steps_of(operands.first()?)?;
            steps.push(text(operands.get(1)?));
            Some(steps)
        }
        _ => None,
    }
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
