//! The two dialects of HCL that the one parser and the one evaluator speak.

/// A scenario has to go on meaning what it meant when it was written, so its dialect departs from
/// the engines in these ways, and in no other.
///
/// When it is parsed:
/// - A quoted string may run over several lines, and so may an expression that is broken beside
///   an operator.
/// - The `.0` in `a.*.b.0` applies to the result of the splat, and `a.0.1` is two indexes.
/// - A heredoc's closing marker may have more of the expression after it on its line.
/// - `<<-` acts before `~`. It counts lines of white space too, and leaves alone what stands
///   inside a directive.
/// - `~` strips the blanks beside it, and then one line end.
///
/// When it is evaluated:
/// - A conditional evaluates only the result that it chooses, and does not convert that.
/// - `==` and `!=` compare content, so a list can equal a tuple.
/// - `/` and `%` by zero fail, and zero has no sign.
/// - An object keeps the order in which its keys were written or made by `for`, until it passes
///   through a function.
/// - A template writes null, a list or a map as an HCL expression.
/// - A function whose result is unknown or infinite fails.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Dialect {
    #[default]
    Engine,
    Scenario,
}
