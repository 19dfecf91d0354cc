//! Reads the native syntax.

use hcl_edit::Span;
use hcl_edit::expr::{Expression, ObjectKey, TraversalOperator, UnaryOperator};
use hcl_edit::structure::{self, Structure};
use hcl_edit::template::{Directive, Element, Strip, Template};

use super::module::{Body, Module};
use super::syntax::{Expr, For, Kind, Lines, Place};
use crate::error::Result;
use crate::hcl::Source;

/// What a splat calls each element. No identifier is spelt so.
const ELEMENT: &str = "*";

pub(super) enum Reader<'a> {
    File(&'a Lines),
    /// Text from inside a JSON string or the plan, all of which has one place or none.
    Inside(Option<Place>),
}

pub(super) fn add_file(module: &mut Module, source: &Source) -> Result<()> {
    let (body, lines) = (source.parse()?, Lines::new(&source.name, &source.text));
    let reader = Reader::File(&lines);
    let in_checks = body.get_blocks("check").flat_map(|check| check.body.get_blocks("data"));
    for block in body.blocks().chain(in_checks) {
        let labels: Vec<_> = block.labels.iter().map(|label| label.as_str()).collect();
        module.add(block.ident.as_str(), &labels, reader.place(block), reader.body(&block.body));
    }
    Ok(())
}

/// A file that `templatefile` is given.
pub fn template(source: &Source) -> Option<Expr> {
    let lines = Lines::new(&source.name, &source.text);
    Some(Reader::File(&lines).template(&source.parse_template().ok()?, None))
}

impl Reader<'_> {
    fn place(&self, item: &impl Span) -> Option<Place> {
        match self {
            Self::File(lines) => Some(lines.place(item.span()?.start)),
            Self::Inside(place) => place.clone(),
        }
    }

    fn body(&self, written: &structure::Body) -> Body {
        let mut body = Body::default();
        for structure in written.iter() {
            match structure {
                Structure::Attribute(it) => {
                    let value = self.expression(&it.value).kind.at(self.place(it));
                    body.arguments.insert(it.key.to_string(), value);
                }
                Structure::Block(block) => {
                    let content = self.body(&block.body).into_object(self.place(block));
                    match block.labels.first().filter(|_| block.has_ident("dynamic")) {
                        Some(name) => body.add_dynamic(name.as_str(), content),
                        None => body.add_block(block.ident.as_str(), content),
                    }
                }
            }
        }
        body
    }

    pub fn expression(&self, written: &Expression) -> Expr {
        let place = self.place(written);
        let all = |items: &[&Expression]| items.iter().map(|it| self.expression(it)).collect();
        let kind = match written {
            Expression::Null(_) => Kind::Literal(().into()),
            Expression::Bool(it) => Kind::Literal((*it.value()).into()),
            Expression::Number(it) => Kind::Literal(it.value().as_f64().into()),
            Expression::String(it) => Kind::Literal(it.as_str().into()),
            Expression::Variable(name) => Kind::Name(name.as_str().to_owned()),
            Expression::Parenthesis(it) => return self.expression(it.inner()),
            Expression::StringTemplate(it) => return self.template(it, place),
            // The parser takes the indent out of directives in another way than engines do.
            Expression::HeredocTemplate(it)
                if it.indent().is_some() && it.template.iter().any(Element::is_directive) =>
            {
                Kind::call("<<-", vec![self.template(&it.template, place.clone())])
            }
            Expression::HeredocTemplate(it) => return self.template(&it.template, place),
            Expression::Array(items) => Kind::List(all(&items.iter().collect::<Vec<_>>())),
            Expression::Object(entries) => {
                let key = |key: &ObjectKey| match key {
                    ObjectKey::Ident(name) => Expr::literal(name.as_str()),
                    ObjectKey::Expression(key) => self.expression(key),
                };
                let entries = entries.iter().map(|(k, v)| (key(k), self.expression(v.expr())));
                Kind::Object(entries.collect())
            }
            Expression::Conditional(it) => {
                Kind::call("?", all(&[&it.cond_expr, &it.true_expr, &it.false_expr]))
            }
            Expression::UnaryOp(it) => {
                let is_not = *it.operator.value() == UnaryOperator::Not;
                Kind::call(if is_not { "!" } else { "-x" }, all(&[&it.expr]))
            }
            Expression::BinaryOp(it) => {
                Kind::call(it.operator.value().as_str(), all(&[&it.lhs_expr, &it.rhs_expr]))
            }
            Expression::FuncCall(it) => {
                let words = it.name.namespace.iter().chain([&it.name.name]).map(|it| it.as_str());
                let name = words.collect::<Vec<_>>().join("::");
                Kind::Call {
                    name: name.strip_prefix("core::").unwrap_or(&name).to_owned(),
                    arguments: all(&it.args.iter().collect::<Vec<_>>()),
                    expands: it.args.expand_final(),
                }
            }
            Expression::Traversal(it) => {
                let steps: Vec<_> = it.operators.iter().map(|step| step.value()).collect();
                return self.traversal(self.expression(&it.expr), &steps, &place);
            }
            Expression::ForExpr(it) => Kind::For(Box::new(For {
                key_name: it.intro.key_var.as_ref().map(|name| name.as_str().to_owned()),
                key: it.key_expr.as_ref().map(|key| self.expression(key)),
                condition: it.cond.as_ref().map(|condition| self.expression(&condition.expr)),
                groups: it.grouping,
                ..For::over(
                    it.intro.value_var.as_str(),
                    self.expression(&it.intro.collection_expr),
                    self.expression(&it.value_expr),
                )
            })),
        };
        kind.at(place)
    }

    fn traversal(&self, base: Expr, steps: &[&TraversalOperator], place: &Option<Place>) -> Expr {
        use TraversalOperator::{AttrSplat, FullSplat, GetAttr, Index, LegacyIndex};
        let Some((step, rest)) = steps.split_first() else { return base };
        let key = match step {
            GetAttr(name) => Expr::literal(name.as_str()),
            LegacyIndex(index) => Expr::literal(*index.value()),
            Index(key) => self.expression(key),
            AttrSplat(_) | FullSplat(_) => {
                // `.*` takes only the attributes that follow it, and `[*]` takes everything.
                let takes = |next: &&&TraversalOperator| {
                    matches!(step, FullSplat(_)) || matches!(next, GetAttr(_) | LegacyIndex(_))
                };
                let (taken, rest) = rest.split_at(rest.iter().take_while(takes).count());
                let element = Kind::Name(ELEMENT.to_owned()).at(place.clone());
                let list = Kind::call("[*]", vec![base]).at(place.clone());
                let each = For::over(ELEMENT, list, self.traversal(element, taken, place));
                return self.traversal(Kind::For(Box::new(each)).at(place.clone()), rest, place);
            }
        };
        self.traversal(Kind::Index(Box::new(base), Box::new(key)).at(place.clone()), rest, place)
    }

    pub fn template(&self, written: &Template, place: Option<Place>) -> Expr {
        match written.as_single_element() {
            Some(Element::Interpolation(only)) => self.expression(&only.expr),
            Some(Element::Literal(only)) => Kind::Literal(only.as_str().into()).at(place),
            _ => self.text(written, [Strip::None; 2], place),
        }
    }

    /// `around` are the `~` marks of the directives on either side.
    fn text(&self, written: &Template, around: [Strip; 2], place: Option<Place>) -> Expr {
        let elements: Vec<_> = written.iter().collect();
        let marks = |at: Option<usize>| match elements.get(at?)? {
            Element::Literal(_) => Some([Strip::None; 2]),
            Element::Interpolation(it) => Some([it.strip; 2]),
            Element::Directive(it) => Some(match &**it {
                Directive::If(it) => [it.if_expr.strip, it.endif_expr.strip],
                Directive::For(it) => [it.for_expr.strip, it.endfor_expr.strip],
            }),
        };
        let part = |(at, element): (usize, &&Element)| match element {
            Element::Literal(text) => Expr::literal(stripped(
                text,
                marks(at.checked_sub(1)).map_or(around[0], |it| it[1]).strip_end(),
                marks(Some(at + 1)).map_or(around[1], |it| it[0]).strip_start(),
            )),
            Element::Interpolation(it) => self.expression(&it.expr),
            Element::Directive(it) => self.directive(it).at(place.clone()),
        };
        Kind::call("${}", elements.iter().enumerate().map(part).collect()).at(place)
    }

    fn directive(&self, directive: &Directive) -> Kind {
        match directive {
            Directive::If(it) => {
                let (end, otherwise) = (it.endif_expr.strip, it.else_expr.as_ref());
                let around = [it.if_expr.strip, otherwise.map_or(end, |it| it.strip)];
                let arguments = vec![
                    self.expression(&it.if_expr.cond_expr),
                    self.text(&it.if_expr.template, around, None),
                    otherwise.map_or(Expr::literal(""), |it| {
                        self.text(&it.template, [it.strip, end], None)
                    }),
                ];
                Kind::call("?", arguments)
            }
            Directive::For(it) => {
                let head = &it.for_expr;
                let each = For {
                    key_name: head.key_var.as_ref().map(|name| name.as_str().to_owned()),
                    ..For::over(
                        head.value_var.as_str(),
                        self.expression(&head.collection_expr),
                        self.text(&head.template, [head.strip, it.endfor_expr.strip], None),
                    )
                };
                Kind::call("join", vec![Expr::literal(""), Kind::For(Box::new(each)).at(None)])
            }
        }
    }
}

/// Engines scan a literal line by line, so a `~` reaches no further than the line next to it.
fn stripped(text: &str, at_start: bool, at_end: bool) -> String {
    let mut lines: Vec<_> = text.split_inclusive('\n').collect();
    if let Some(first) = lines.first_mut().filter(|_| at_start) {
        *first = first.trim_start();
    }
    if let Some(last) = lines.last_mut().filter(|_| at_end) {
        *last = last.trim_end();
    }
    lines.concat()
}
