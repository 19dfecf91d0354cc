//! An answer that depends on the matrix, as a small table.

use std::collections::BTreeMap;

use tfprobe_results::{Case, Tally, value_label};

use super::table::{Row, Table};

const MAX_ROWS: usize = 12;

/// The answer for each combination of these keys' values, in the order of the cases. `None` if the
/// keys do not decide it.
fn answers(cases: &[(&Case, bool)], keys: &[&String]) -> Option<Vec<(Vec<String>, bool)>> {
    let (mut known, mut all) = (BTreeMap::new(), Vec::new());
    for (case, holds) in cases {
        let values = keys.iter().map(|key| case.matrix.get(*key).map(value_label));
        let values = values.collect::<Option<Vec<_>>>()?;
        match known.insert(values.clone(), *holds) {
            None => all.push((values, *holds)),
            Some(earlier) if earlier != *holds => return None,
            Some(_) => {}
        }
    }
    Some(all)
}

/// Lays the answers out by the matrix keys that matter, with the last key across. Returns `None` if
/// the answer varies by engine or from run to run, or the table would be long.
pub fn answer_grid(tally: &Tally) -> Option<Table> {
    let sides = [(&tally.held, true), (&tally.broken, false)];
    let mut cases = Vec::from_iter(
        sides.iter().flat_map(|(all, holds)| all.iter().map(|case| (*case, *holds))),
    );
    cases.sort_by_key(|(case, _)| &case.id);
    let mut keys = Vec::from_iter(cases.first()?.0.matrix.keys());
    for key in keys.clone() {
        let rest = Vec::from_iter(keys.iter().copied().filter(|it| *it != key));
        if answers(&cases, &rest).is_some() {
            keys = rest;
        }
    }
    let all = answers(&cases, &keys)?;
    let word = |holds: bool| if holds { "yes" } else { "no" }.to_owned();
    let named = |keys: &[&String], values: &[String]| {
        Vec::from_iter(keys.iter().zip(values).map(|(key, value)| format!("{key}={value}")))
            .join(", ")
    };
    let (down, across) = keys.split_at(keys.len().checked_sub(1)?.max(1));
    let (mut header, mut rows) = (vec![String::new()], Vec::<Row>::new());
    for (values, holds) in &all {
        let (row, column) = (named(down, values), named(across, &values[down.len()..]));
        let column = header[1..].iter().position(|it| *it == column).unwrap_or_else(|| {
            header.push(column);
            header.len() - 2
        });
        if rows.last().is_none_or(|it| it.cells[0] != row) {
            rows.push(Row { cells: vec![row], differs: false });
        }
        let cells = &mut rows.last_mut()?.cells;
        cells.resize(cells.len().max(column + 2), "–".to_owned());
        cells[column + 1] = word(*holds);
    }
    rows.iter_mut().for_each(|it| it.cells.resize(header.len(), "–".to_owned()));
    (rows.len() <= MAX_ROWS && header.len() <= MAX_ROWS / 2).then(|| Table {
        caption: String::new(),
        header,
        rows,
        is_by_engine: false,
    })
}

#[cfg(test)]
mod tests {
    use tfprobe_results::Combination;

    use super::*;
    use crate::report::recorded;

    #[test]
    fn cases_with_different_matrix_keys_have_no_grid() {
        let any = recorded("run.json").cases.remove(0);
        let [held, broken] = ["a", "b"].map(|key| Case {
            matrix: Combination::from([(key.to_owned(), true.into())]),
            ..any.clone()
        });
        let tally = Tally { held: vec![&held], broken: vec![&broken], ..Tally::default() };
        assert!(answer_grid(&tally).is_none());
    }
}
