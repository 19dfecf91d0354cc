//! The syntax tree. Whatever computes a value from other values alone is an [`Operator`], so a
//! walk over expressions has few cases.

use tfprobe_model::Value;

use super::Span;

/// The attributes and blocks in a file, or between a block's braces.
#[derive(Clone, Debug, Default)]
pub struct Body {
    pub items: Vec<Item>,
}

#[derive(Clone, Debug)]
pub enum Item {
    Attribute(Attribute),
    Block(Block),
}

#[derive(Clone, Debug)]
pub struct Attribute {
    pub name: String,
    pub name_span: Span,
    pub value: Expression,
    /// The span runs from the name to the end of the value.
    pub span: Span,
}

#[derive(Clone, Debug)]
pub struct Block {
    /// The opening word, such as `resource`.
    pub kind: String,
    pub kind_span: Span,
    pub labels: Vec<Label>,
    pub body: Body,
    /// The span runs from the opening word to the closing brace. In JSON it starts at the last
    /// label.
    pub span: Span,
}

#[derive(Clone, Debug)]
pub struct Label {
    pub text: String,
    pub span: Span,
}

/// An expression and its place. Parentheses leave no node, and `"${a}"` is just `a`.
#[derive(Clone, Debug)]
pub struct Expression {
    pub kind: ExpressionKind,
    pub span: Span,
}

#[derive(Clone, Debug)]
pub enum ExpressionKind {
    /// A number, a bool, null, or a string without interpolations.
    Literal(Value),
    /// A name alone, such as the `var` of `var.region`.
    Variable(String),
    Tuple(Vec<Expression>),
    /// Keys and values in the order written. A bare word as a key is a string literal.
    Object(Vec<(Expression, Expression)>),
    Operation(Operator, Vec<Expression>),
    For(Box<For>),
    Splat(Box<Splat>),
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Operator {
    /// `a.b`. The second operand is the name, as a string literal.
    Attribute,
    /// `a[b]`, and the old form `a.0`.
    Index,
    Not,
    Negate,
    Binary(BinaryOperator),
    /// `a ? b : c`. The operands are the condition and the two results. `%{if}` is one too, with
    /// templates as its results.
    Conditional,
    /// Joins its operands as strings. Literal parts are string literals, with indentation and
    /// whatever `~` strips taken out already.
    Template,
    /// `%{for}`: joins the items of its one operand, which is a `for` that makes a tuple.
    TemplateFor,
    Call {
        /// The function's name with any namespace, as in `provider::aws::arn_parse`.
        name: String,
        /// Whether the last argument is followed by `...`.
        expands: bool,
    },
    /// Stands for an expression whose source is not at hand. The operands are what it refers to.
    Unspecified,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum BinaryOperator {
    Or,
    And,
    Equal,
    NotEqual,
    Less,
    LessOrEqual,
    Greater,
    GreaterOrEqual,
    Add,
    Subtract,
    Multiply,
    Divide,
    Modulo,
}

#[derive(Clone, Debug)]
pub struct For {
    pub key_name: Option<String>,
    pub value_name: String,
    pub collection: Expression,
    /// A `for` with a key makes an object, and one without makes a tuple.
    pub key: Option<Expression>,
    pub value: Expression,
    pub condition: Option<Expression>,
    /// Whether the value is followed by `...`, which gathers the values of each key.
    pub groups: bool,
}

/// The variable that stands for each item in [`Splat::each`]. No identifier is spelt so.
pub const SPLAT_ITEM: &str = "*";

/// `source[*].a` or `source.*.a`.
#[derive(Clone, Debug)]
pub struct Splat {
    pub source: Expression,
    /// The steps that are taken in each item, starting from the variable [`SPLAT_ITEM`].
    pub each: Expression,
}

impl Body {
    pub fn attributes(&self) -> impl Iterator<Item = &Attribute> {
        self.items.iter().filter_map(|item| match item {
            Item::Attribute(attribute) => Some(attribute),
            Item::Block(_) => None,
        })
    }

    pub fn attribute(&self, name: &str) -> Option<&Attribute> {
        self.attributes().find(|attribute| attribute.name == name)
    }

    pub fn blocks(&self) -> impl Iterator<Item = &Block> {
        self.items.iter().filter_map(|item| match item {
            Item::Block(block) => Some(block),
            Item::Attribute(_) => None,
        })
    }

    pub fn blocks_of<'a>(&'a self, kind: &str) -> impl Iterator<Item = &'a Block> {
        self.blocks().filter(move |block| block.kind == kind)
    }
}

impl Item {
    /// Returns an attribute's name, or a block's kind.
    pub fn name(&self) -> &str {
        match self {
            Self::Attribute(attribute) => &attribute.name,
            Self::Block(block) => &block.kind,
        }
    }

    pub fn span(&self) -> &Span {
        match self {
            Self::Attribute(attribute) => &attribute.span,
            Self::Block(block) => &block.span,
        }
    }
}

impl Block {
    /// Returns the label at this position, or an empty string if the block has none there.
    pub fn label(&self, position: usize) -> &str {
        self.labels.get(position).map_or("", |label| &label.text)
    }
}

impl For {
    /// Returns the expressions that are evaluated for each item.
    pub fn body(&self) -> impl Iterator<Item = &Expression> {
        self.key.iter().chain(&self.condition).chain([&self.value])
    }
}

impl Expression {
    pub fn as_literal(&self) -> Option<&Value> {
        match &self.kind {
            ExpressionKind::Literal(value) => Some(value),
            _ => None,
        }
    }

    /// Returns the expressions directly inside this one.
    pub fn children(&self) -> Vec<&Self> {
        match &self.kind {
            ExpressionKind::Literal(_) | ExpressionKind::Variable(_) => Vec::new(),
            ExpressionKind::Tuple(all) | ExpressionKind::Operation(_, all) => all.iter().collect(),
            ExpressionKind::Object(entries) => entries.iter().flat_map(|(k, v)| [k, v]).collect(),
            ExpressionKind::For(each) => each.body().chain([&each.collection]).collect(),
            ExpressionKind::Splat(splat) => vec![&splat.source, &splat.each],
        }
    }
}

impl BinaryOperator {
    pub fn symbol(self) -> &'static str {
        match self {
            Self::Or => "||",
            Self::And => "&&",
            Self::Equal => "==",
            Self::NotEqual => "!=",
            Self::Less => "<",
            Self::LessOrEqual => "<=",
            Self::Greater => ">",
            Self::GreaterOrEqual => ">=",
            Self::Add => "+",
            Self::Subtract => "-",
            Self::Multiply => "*",
            Self::Divide => "/",
            Self::Modulo => "%",
        }
    }
}
