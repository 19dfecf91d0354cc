use super::*;

/// Writes the tree in prefix form.
pub(crate) fn shape(expression: &Expression) -> String {
    let inner = || expression.children().into_iter().map(shape).collect::<Vec<_>>().join(" ");
    match &expression.kind {
        ExpressionKind::Literal(value) => match (value.as_str(), value.as_number()) {
            (Some(text), _) => format!("{text:?}"),
            (_, Some(number)) => number.to_string(),
            _ => value.as_bool().map_or("null".to_owned(), |flag| flag.to_string()),
        },
        ExpressionKind::Variable(name) => name.clone(),
        ExpressionKind::Tuple(_) => format!("[{}]", inner()),
        ExpressionKind::Object(_) => format!("{{{}}}", inner()),
        ExpressionKind::For(each) => format!("(for {} {})", each.value_name, inner()),
        ExpressionKind::Splat(_) => format!("(splat {})", inner()),
        ExpressionKind::Operation(Operator::Binary(operator), _) => {
            format!("({} {})", operator.symbol(), inner())
        }
        ExpressionKind::Operation(Operator::Call { name, expands }, _) => {
            format!("({name} {}{})", inner(), if *expands { "..." } else { "" })
        }
        ExpressionKind::Operation(other, _) => format!("({other:?} {})", inner()),
    }
}

/// Writes the body on one line, without places.
pub(crate) fn outline(body: &Body) -> String {
    let item = |item: &Item| match item {
        Item::Attribute(it) => format!("{} = {}", it.name, shape(&it.value)),
        Item::Block(block) => {
            let labels: String =
                block.labels.iter().map(|label| format!(" {}", label.text)).collect();
            format!("{}{labels} {{{}}}", block.kind, outline(&block.body))
        }
    };
    body.items.iter().map(item).collect::<Vec<_>>().join("; ")
}

fn body(text: &str) -> Result<Body, SyntaxError> {
    parse_body(&Source::new("f.tf", text))
}

#[track_caller]
fn assert_read(cases: &[(&str, &str)]) {
    for (text, expected) in cases {
        let body =
            body(&format!("a = {text}\n")).unwrap_or_else(|error| panic!("{text:?}: {error}"));
        assert_eq!(shape(&body.attribute("a").unwrap().value), *expected, "{text:?}");
    }
}

#[test]
fn operators_bind_as_in_the_engines() {
    assert_read(&[
        ("1 - 2 - 3 * 4", "(- (- 1 2) (* 3 4))"),
        ("a || b && c == d < e", "(|| a (&& b (== c (< d e))))"),
        ("-a.b + !c[0]", r#"(+ (Negate (Attribute a "b")) (Not (Index c 0)))"#),
        ("a ? b : c ? d : e", "(Conditional a b (Conditional c d e))"),
        ("a ? b ? c : d : e", "(Conditional a (Conditional b c d) e)"),
        ("a-b - é", "(- a-b é)"),
        ("provider::x::f(1, 2...)", "(provider::x::f 1 2...)"),
        ("1.e2", "100"),
    ]);
}

#[test]
fn a_full_splat_takes_every_later_step_and_the_old_one_only_dotted_steps() {
    assert_read(&[
        ("a[*].b[0]", r#"(splat a (Index (Attribute * "b") 0))"#),
        ("a.*.b.0[1]", r#"(Index (splat a (Index (Attribute * "b") 0)) 1)"#),
        ("a[*].b[*].c", r#"(splat a (splat (Attribute * "b") (Attribute * "c")))"#),
    ]);
}

#[test]
fn line_ends_separate_entries_but_not_the_parts_of_a_for() {
    assert_read(&[
        ("{\n k = 1 # c\n k : 2,\n null = 3, (k) = 4 }", r#"{"k" 1 "k" 2 "null" 3 k 4}"#),
        ("{\n for v in c : v => x\n ? 1\n : 2\n if y }", "(for v v y (Conditional x 1 2) c)"),
        ("[1\n+ 2, /* \n */ f\n(3),\n]", "[(+ 1 2) (f 3)]"),
    ]);
}

#[test]
fn templates_are_unescaped_stripped_and_unwrapped() {
    assert_read(&[
        (r#""\u00e9\t$${a} %%{b} $$ % $$${c}""#, r#""é\t${a} %{b} $$ % $${c}""#),
        (r#""${1}""#, "1"),
        (r#"" ${~ 1}""#, r#"(Template "" 1)"#),
        (r#""%{if a}${1}%{endif}""#, r#"(Template (Conditional a (Template 1) ""))"#),
        (r#""%{for v in c ~} x %{~ endfor}""#, r#"(Template (TemplateFor (for v "x" c)))"#),
    ]);
}

#[test]
fn heredocs_keep_their_line_ends_and_lose_their_indentation() {
    assert_read(&[
        ("<<E\nE\nb = <<E\nx\nE", r#""""#),
        ("<<E\r\n x\\n\r\n  E \r", r#"" x\\n\r\n""#),
        ("<<-E\n    x\n \n  ${a}\n  E", r#"(Template "  x\n \n" a "\n")"#),
        ("<<-E\n  x\n${a}\nE", r#"(Template "  x\n" a "\n")"#),
        ("<<E\n${a}E\nE", r#"(Template a "E\n")"#),
        ("<<E\n${a ~} \n x\nE", r#"(Template a " x\n")"#),
    ]);
}

#[test]
fn blocks_have_labels_and_places() {
    let text = "\u{feff}a \"b\\\"\" c {\n  d { e = (1) }\n  f {}\n} // end";
    let body = body(text).unwrap();
    let block = body.blocks().next().unwrap();
    assert_eq!((block.label(0), block.label(1)), ("b\"", "c"));
    let inner = block.body.blocks().next().unwrap().body.attribute("e").unwrap();
    assert_eq!((inner.span.to_string().as_str(), inner.span.text()), ("f.tf:2:7", "e = (1)"));
}

#[test]
fn what_the_engines_refuse_is_refused_with_its_place() {
    for (text, place, cause) in [
        ("a = 1 b = 2", "1:7", "the end of the line"),
        ("a = 1\na = 2", "2:1", "already set on line 1"),
        ("a = 1 +\n2", "1:8", "an expression"),
        ("a = { b = c\n? 1 : 2 }", "2:1", "an expression"),
        ("a {\nb = 1 }", "2:7", "the end of the line"),
        ("a { b {} }", "1:7", "only an argument"),
        ("x = 1\na {\n", "2:1", "no closing"),
        ("a \"${b}\" {}", "1:4", "label"),
        ("a = b.0.1", "1:7", "two indexes"),
        ("a = b.*.c.*", "1:11", "an attribute's name"),
        ("a = 1.2.3", "1:5", "not a number"),
        ("a = \"\\d\"", "1:6", "backslash"),
        ("a = \"\\ud800\"", "1:6", "no Unicode character"),
        ("a = \"b\nc\"", "1:5", "no closing quote"),
        ("a = <<E\nx\nE", "1:5", "never ends"),
        ("a = \"%{if b}\"", "1:6", "endif"),
        ("a = \"%{else}\"", "1:6", "no directive"),
        ("a = [for b in c : d => e]", "1:21", "`]`"),
        ("a = 1 /* b", "1:7", "never closed"),
        ("a = 'b'", "1:5", "character"),
        ("a = 1\rb = 2", "1:6", "character"),
    ] {
        let error = body(text).expect_err(text);
        assert_eq!(error.kind, SyntaxErrorKind::Invalid);
        assert_eq!(error.span.to_string(), format!("f.tf:{place}"), "{text:?}: {error}");
        assert!(error.message.contains(cause), "{text:?}: {error}");
    }
}

#[test]
fn the_deepest_trees_fit_a_small_stack_and_deeper_ones_are_refused() {
    let (nested, chained) = (MAX_NESTING, MAX_HEIGHT - 1);
    let shapes = [
        ("[", "]", nested),
        ("(", ")", nested),
        ("{ a = ", " }", nested),
        ("f(", ")", nested),
        ("a[", "]", nested),
        ("[for a in ", " : a]", nested),
        ("\"a${", "}\"", nested),
        ("<<E\n${", "}\nE\n", nested),
        ("!", "", nested),
        ("a ? ", " : b", nested),
        ("a ? b : ", "", chained),
        ("", " + 1", chained),
        ("", ".a", chained),
        ("", "[*]", chained),
    ];
    let check = move || {
        for (before, after, most) in shapes {
            let parse = |depth| {
                let text = format!("{}a{}", before.repeat(depth), after.repeat(depth));
                parse_expression(&Source::new("", text))
            };
            drop(parse(most).unwrap_or_else(|error| panic!("{before}{after}: {error}")).clone());
            for depth in [most + 1, 20_000] {
                assert_eq!(parse(depth).unwrap_err().kind, SyntaxErrorKind::Limit);
            }
        }
        let nest = |before: &str, after: &str, depth| before.repeat(depth) + &after.repeat(depth);
        for (before, after) in [("%{if a}", "%{endif}"), ("%{for a in b}", "%{endfor}")] {
            let parse = |depth| parse_template(&Source::new("", nest(before, after, depth)));
            parse(nested).unwrap();
            assert_eq!(parse(20_000).unwrap_err().kind, SyntaxErrorKind::Limit);
        }
        body(&nest("a {\n", "}\n", nested)).unwrap();
        assert_eq!(body(&nest("a {\n", "}\n", 20_000)).unwrap_err().kind, SyntaxErrorKind::Limit);
    };
    std::thread::Builder::new().stack_size(512 << 10).spawn(check).unwrap().join().unwrap();
}
