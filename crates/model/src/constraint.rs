//! Version constraints in Terraform's syntax, which differs from Cargo's: `1.4` is exact, and
//! there are `~>` and `!=`.

use std::cmp::Ordering;
use std::fmt;
use std::str::FromStr;

use semver::Version;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Operator {
    Ge,
    Le,
    Ne,
    Gt,
    Lt,
    Eq,
}

const OPERATORS: [(&str, Operator); 6] = [
    (">=", Operator::Ge),
    ("<=", Operator::Le),
    ("!=", Operator::Ne),
    (">", Operator::Gt),
    ("<", Operator::Lt),
    ("=", Operator::Eq),
];

/// Bounds that must all hold. The default has none.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Constraint(Vec<(Operator, Version)>);

impl Constraint {
    /// Whether a version is within the bounds. A pre-release counts as the release that it leads
    /// to.
    pub fn allows(&self, version: &Version) -> bool {
        let triple = |v: &Version| (v.major, v.minor, v.patch);
        self.0.iter().all(|(operator, bound)| {
            let holds = match operator {
                Operator::Ge => Ordering::is_ge,
                Operator::Le => Ordering::is_le,
                Operator::Ne => Ordering::is_ne,
                Operator::Gt => Ordering::is_gt,
                Operator::Lt => Ordering::is_lt,
                Operator::Eq => Ordering::is_eq,
            };
            holds(triple(version).cmp(&triple(bound)))
        })
    }

    /// Whether an engine would take this version of a provider. It takes a pre-release only where
    /// that is named exactly, and never the release in its place.
    pub fn selects(&self, version: &Version) -> bool {
        let mut exact = self.0.iter().filter(|(operator, _)| *operator == Operator::Eq).peekable();
        (version.pre.is_empty() || exact.peek().is_some())
            && exact.all(|(_, named)| named.pre == version.pre)
            && self.allows(version)
    }

    pub fn exactly(version: &Version) -> Self {
        Self(vec![(Operator::Eq, version.clone())])
    }

    pub fn narrow(&mut self, other: &Self) {
        let new: Vec<_> = other.0.iter().filter(|bound| !self.0.contains(bound)).cloned().collect();
        self.0.extend(new);
    }

    pub fn is_any(&self) -> bool {
        self.0.is_empty()
    }

    /// Returns some version that is allowed, if there is one.
    pub fn example(&self) -> Option<Version> {
        let near = self.0.iter().flat_map(|(_, v)| {
            [0, 1].map(|up| Version::new(v.major, v.minor, v.patch.saturating_add(up)))
        });
        let named = self.0.iter().map(|(_, version)| version.clone());
        near.chain(named).chain([Version::new(0, 0, 1)]).find(|version| self.selects(version))
    }
}

impl FromStr for Constraint {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        if matches!(text.trim(), "*" | "") {
            return Ok(Self::default());
        }
        let bounds: Option<Vec<_>> =
            text.split(',').map(|clause| parse_clause(clause.trim())).collect();
        let malformed =
            || format!(r#"{text:?} is not a version constraint like ">= 1.4, < 1.9" or "*""#);
        Ok(Self(bounds.ok_or_else(malformed)?.concat()))
    }
}

fn parse_clause(clause: &str) -> Option<Vec<(Operator, Version)>> {
    let number = clause.trim_start_matches(['~', '>', '<', '=', '!']);
    let sign = &clause[..clause.len() - number.len()];
    let number = number.trim().trim_start_matches('v').split('+').next()?;
    let (release, pre) = number.split_once('-').unwrap_or((number, ""));
    let parts: Vec<u64> =
        release.split('.').map(|part| part.parse().ok()).collect::<Option<_>>()?;
    let part = |index| parts.get(index).copied().unwrap_or(0);
    let version = (parts.len() <= 3).then(|| Version::new(part(0), part(1), part(2)))?;
    let version = Version { pre: pre.parse().unwrap_or_default(), ..version };
    if sign == "~>" {
        let ceiling = match parts.len() {
            3 => Version::new(version.major, version.minor.checked_add(1)?, 0),
            _ => Version::new(version.major.checked_add(1)?, 0, 0),
        };
        return Some(vec![(Operator::Ge, version), (Operator::Lt, ceiling)]);
    }
    let sign = if sign.is_empty() { "=" } else { sign };
    Some(vec![(OPERATORS.iter().find(|(known, _)| *known == sign)?.1, version)])
}

impl fmt::Display for Constraint {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let sign = |operator| {
            OPERATORS.iter().find(|(_, known)| *known == operator).map_or("", |spelling| spelling.0)
        };
        let clauses: Vec<_> = self.0.iter().map(|(op, v)| format!("{} {v}", sign(*op))).collect();
        f.write_str(&if clauses.is_empty() { "*".to_owned() } else { clauses.join(", ") })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_pre_release_is_selected_only_by_its_own_name() {
        let selects = |constraint: &str, version: &str| {
            constraint.parse::<Constraint>().unwrap().selects(&version.parse().unwrap())
        };
        assert!(
            selects("4.0.0-beta1", "4.0.0-beta1") && selects(">= 3, 4.0.0-beta1", "4.0.0-beta1")
        );
        assert!(!selects("4.0.0-beta1", "4.0.0") && !selects("4.0.0-beta1", "4.0.0-beta2"));
        assert!(
            !selects("4.0.0", "4.0.0-beta1")
                && !selects(">= 3", "4.0.0-beta1")
                && !selects("*", "4.0.0-beta1")
        );
        let pinned: Constraint = "4.0.0-beta1".parse().unwrap();
        assert_eq!(pinned.to_string(), "= 4.0.0-beta1");
        assert_eq!(pinned.example().unwrap().to_string(), "4.0.0-beta1");
    }

    #[test]
    fn constraints_mean_what_they_mean_to_the_engine() {
        for (constraint, inside, outside) in [
            (">= 1.4", "1.15.5", "1.3.9"),
            ("~> 2.38", "2.99.0", "3.0.0"),
            ("~> 2.38.0", "2.38.4", "2.39.0"),
            ("1.5", "1.5.0", "1.5.7"),
            (">1, != 1.2.0", "1.2.1", "1.2.0"),
            ("< 1.12", "1.11.5", "1.12.0-rc1"),
        ] {
            let constraint: Constraint = constraint.parse().unwrap();
            assert!(constraint.allows(&inside.parse().unwrap()), "{constraint} {inside}");
            assert!(!constraint.allows(&outside.parse().unwrap()), "{constraint} {outside}");
            assert!(constraint.allows(&constraint.example().unwrap()));
        }
        for text in ["=> 1", "1.x", "1.2.3.4", ">= 1,", "latest"] {
            assert!(text.parse::<Constraint>().is_err(), "{text}");
        }
    }
}
