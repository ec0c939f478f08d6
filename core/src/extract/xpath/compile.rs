//! Checks a parsed expression and takes its paths out.

use std::sync::atomic::{AtomicU64, Ordering};

use xpath_eval::{
    Axis, EqualityOp, Expr, FilterExpr, FunctionCall, NodeTest, PathExpr, PrimaryExpr, QName, RelationalOp,
};

/// An expression in which each path is replaced by a variable that is named by its index in `paths`.
pub(in crate::extract) struct XPath {
    pub(super) expression: Expr,
    pub(super) paths: Vec<Path>,
    pub(super) gives_nodes: bool,
    /// Whether, as a predicate, it depends on the position of its node.
    pub(super) positional: bool,
    /// As a predicate, it holds for no position after this one.
    pub(super) last_position: Option<usize>,
}

pub(super) struct Path {
    pub memo_key: u64,
    pub start: Start,
    pub steps: Vec<Step>,
    /// Whether it only matters that there is a match.
    pub existence: bool,
}

pub(super) enum Start {
    Root,
    Context,
    Filtered(Box<XPath>, Vec<XPath>),
}

pub(super) struct Step {
    pub memo_key: u64,
    pub axis: Axis,
    pub test: NodeTest,
    pub predicates: Vec<XPath>,
    /// Whether this is a `/tr`, which finds a table's rows in the `tbody` that parsing put them in.
    pub through_tbody: bool,
}

#[derive(Clone, Copy, PartialEq)]
enum Type {
    Nodes,
    Number,
    Other,
}

/// Operators nest without brackets, and parsing, compiling and evaluating all recurse into them.
const MAX_OPERATORS: usize = 100;

impl XPath {
    pub(in crate::extract) fn parse(text: &str) -> Result<Self, String> {
        if operators(text) > MAX_OPERATORS {
            return Err(format!("it has more than {MAX_OPERATORS} operators"));
        }
        let expression =
            xpath_eval::parse(text).map_err(|error| format!("it is not valid XPath 1.0 ({error})"))?;
        Ok(Self::compile(expression, false)?.0)
    }

    fn compile(mut expression: Expr, is_predicate: bool) -> Result<(Self, Type), String> {
        let last_position = last_position(&expression);
        let mut compiler = Compiler::default();
        let kind = compiler.visit(&mut expression, is_predicate)?;
        let positional = compiler.reads_position || kind == Type::Number;
        Ok((
            Self {
                expression,
                paths: compiler.paths,
                gives_nodes: kind == Type::Nodes,
                positional,
                last_position,
            },
            kind,
        ))
    }
}

/// No fewer than the operators in an expression.
fn operators(text: &str) -> usize {
    let (mut code, mut rest) = (String::new(), text);
    while let Some(at) = rest.find(['"', '\'']) {
        code.push_str(&rest[..at]);
        rest = rest[at + 1..].split_once(&rest[at..=at]).map_or("", |(_, after)| after);
    }
    code.push_str(rest);
    let words = code.replace("/div", "");
    let named: usize = ["or", "and", "div", "mod"].iter().map(|name| words.matches(name).count()).sum();
    named + code.matches(['|', '+', '-', '*', '=', '<', '>']).count()
}

#[derive(Default)]
struct Compiler {
    paths: Vec<Path>,
    reads_position: bool,
}

impl Compiler {
    fn visit(&mut self, expression: &mut Expr, as_boolean: bool) -> Result<Type, String> {
        let (left, right, boolean_operands, kind) = match expression {
            Expr::Or(left, right) | Expr::And(left, right) => (left, right, true, Type::Other),
            Expr::Equality(left, _, right) | Expr::Relational(left, _, right) => {
                (left, right, false, Type::Other)
            }
            Expr::Additive(left, _, right) | Expr::Multiplicative(left, _, right) => {
                (left, right, false, Type::Number)
            }
            Expr::Union(left, right) => (left, right, as_boolean, Type::Nodes),
            Expr::Negate(operand) => return self.visit(operand, false).map(|_| Type::Number),
            Expr::Path(path) => return self.visit_path(path, as_boolean),
        };
        let operands = [self.visit(left, boolean_operands)?, self.visit(right, boolean_operands)?];
        if kind == Type::Nodes && operands != [Type::Nodes; 2] {
            return Err("`|` joins only paths".into());
        }
        Ok(kind)
    }

    fn visit_path(&mut self, path: &mut PathExpr, existence: bool) -> Result<Type, String> {
        if let PathExpr::Filter(FilterExpr { primary, predicates }) = path
            && predicates.is_empty()
        {
            return match primary {
                PrimaryExpr::Variable(name) => Err(format!("there is no variable ${}", name.local)),
                PrimaryExpr::Parenthesized(inner) => self.visit(inner, existence),
                PrimaryExpr::Literal(_) => Ok(Type::Other),
                PrimaryExpr::Number(_) => Ok(Type::Number),
                PrimaryExpr::Function(call) => self.visit_call(call),
            };
        }
        let variable = PrimaryExpr::Variable(QName { prefix: None, local: self.paths.len().to_string() });
        let (start, steps) = match std::mem::replace(path, bare(variable)) {
            PathExpr::Location(path) if path.is_absolute => (Start::Root, path.steps),
            PathExpr::Location(path) => (Start::Context, path.steps),
            PathExpr::Filter(filter) => (filtered(filter)?, Vec::new()),
            PathExpr::FilterLocation(filter, path) => (filtered(filter)?, path.steps),
        };
        self.paths.push(Path { memo_key: memo_key(), start, steps: compile_steps(steps)?, existence });
        Ok(Type::Nodes)
    }

    fn visit_call(&mut self, FunctionCall { name, args }: &mut FunctionCall) -> Result<Type, String> {
        let name =
            name.prefix.as_ref().map_or(name.local.clone(), |prefix| format!("{prefix}:{}", name.local));
        let (arguments, kind) = match name.as_str() {
            "last" | "position" => (0..=0, Type::Number),
            "count" | "sum" | "floor" | "ceiling" | "round" => (1..=1, Type::Number),
            "number" | "string-length" => (0..=1, Type::Number),
            "id" => (1..=1, Type::Nodes),
            "true" | "false" => (0..=0, Type::Other),
            "name" | "local-name" | "namespace-uri" | "string" | "normalize-space" => (0..=1, Type::Other),
            "boolean" | "not" | "lang" => (1..=1, Type::Other),
            "contains" | "starts-with" | "substring-before" | "substring-after" => (2..=2, Type::Other),
            "substring" => (2..=3, Type::Other),
            "translate" => (3..=3, Type::Other),
            "concat" => (2..=usize::MAX, Type::Other),
            _ => return Err(format!("XPath 1.0 has no function {name}()")),
        };
        if !arguments.contains(&args.len()) {
            return Err(format!("{name}() has the wrong number of arguments"));
        }
        self.reads_position |= matches!(name.as_str(), "last" | "position");
        let needs_nodes = matches!(name.as_str(), "count" | "sum" | "name" | "local-name" | "namespace-uri");
        for argument in args {
            if self.visit(argument, matches!(name.as_str(), "not" | "boolean"))? != Type::Nodes && needs_nodes
            {
                return Err(format!("{name}() takes a path"));
            }
        }
        Ok(kind)
    }
}

/// A number that no other path or step has.
fn memo_key() -> u64 {
    static NEXT: AtomicU64 = AtomicU64::new(0);
    NEXT.fetch_add(1, Ordering::Relaxed)
}

fn bare(primary: PrimaryExpr) -> PathExpr {
    PathExpr::Filter(FilterExpr { primary, predicates: Vec::new() })
}

fn filtered(FilterExpr { primary, predicates }: FilterExpr) -> Result<Start, String> {
    match XPath::compile(Expr::Path(bare(primary)), false)? {
        (nodes, Type::Nodes) => Ok(Start::Filtered(Box::new(nodes), compile_predicates(predicates)?)),
        _ => Err("only a path can be followed by `[` or `/`".into()),
    }
}

fn compile_predicates(predicates: Vec<Expr>) -> Result<Vec<XPath>, String> {
    predicates.into_iter().map(|predicate| Ok(XPath::compile(predicate, true)?.0)).collect()
}

fn compile_steps(parsed: Vec<xpath_eval::Step>) -> Result<Vec<Step>, String> {
    let mut steps: Vec<Step> = Vec::new();
    for xpath_eval::Step { mut axis, node_test: test, predicates } in parsed {
        if let NodeTest::NamespaceWildcard(prefix) | NodeTest::QName(QName { prefix: Some(prefix), .. }) =
            &test
        {
            return Err(format!(
                "HTML has no namespace `{prefix}`, so test the name, as in *[name()='{prefix}:x']"
            ));
        }
        let predicates = compile_predicates(predicates)?;
        let after_slashes = steps.last().is_some_and(|step| {
            step.axis == Axis::DescendantOrSelf && step.test == NodeTest::Node && step.predicates.is_empty()
        });
        // `//a` is then one walk, and not a list of every node followed by the children of each.
        if after_slashes && axis == Axis::Child && !predicates.iter().any(|predicate| predicate.positional) {
            steps.pop();
            axis = Axis::Descendant;
        }
        let is_row = matches!(&test, NodeTest::QName(name) if name.local.eq_ignore_ascii_case("tr"));
        steps.push(Step {
            memo_key: memo_key(),
            through_tbody: is_row && axis == Axis::Child && !after_slashes,
            axis,
            test,
            predicates,
        });
    }
    Ok(steps)
}

/// The bound in `[3]`, `[position() = 3]`, `[position() < 3]` or `[position() <= 3]`.
fn last_position(predicate: &Expr) -> Option<usize> {
    fn primary(expression: &Expr) -> Option<&PrimaryExpr> {
        match expression {
            Expr::Path(PathExpr::Filter(filter)) if filter.predicates.is_empty() => Some(&filter.primary),
            _ => None,
        }
    }
    let bound = match predicate {
        Expr::Equality(left, EqualityOp::Eq, right)
        | Expr::Relational(left, RelationalOp::Lt | RelationalOp::Le, right)
            if matches!(primary(left), Some(PrimaryExpr::Function(call)) if call.name.local == "position") =>
        {
            right
        }
        _ => predicate,
    };
    match primary(bound)? {
        PrimaryExpr::Number(position) => Some(*position as usize),
        _ => None,
    }
}
