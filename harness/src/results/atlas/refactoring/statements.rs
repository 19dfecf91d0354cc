use crate::results::atlas::statements::Statement;
pub const STATEMENTS: &[Statement] = &[];
