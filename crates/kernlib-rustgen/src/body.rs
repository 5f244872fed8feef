//! Turns the `if`s and loops of a traced function into masks.
//!
//! The code is generic over a register `N` of 32-bit lanes, a register `W` of as many 64-bit lanes, and a pace `P`. The
//! registers hold plain bits, which each operation reads in its own way. A truth value is a mask of whichever width
//! produced it.
//!
//! A function gives `None` if its pace is one that gives up, and a lane needs a rare path.

use crate::items::Items;
use crate::ordinary::Ordinary;
use kernlib_ir::trace::Exception;
use kernlib_ir::{Cast, Inst, Node, Op, Region, Tree, Value, Values};
use rustc_hash::FxHashMap;
use std::fmt;

const GENERICS: &str = "<N: Narrow<Lane = u32, Wide = W>, W: Register<Isa = N::Isa, Lane = u64>, P: Pace>";

/// An arm of this many instructions runs whether or not a lane needs it, which costs less than asking.
const CHEAP_ARM: usize = 10;

/// The same for a rare arm, where the question is well predicted.
const CHEAP_RARE_ARM: usize = 1;

/// A rare arm of this many nodes stays in its function, as a call would cost more than it does.
const SHORT_RARE_ARM: usize = 40;

/// The width of a register's lanes. It prints as the name of the register's type.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Width {
    Narrow,
    Wide,
}

impl fmt::Display for Width {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(if *self == Self::Wide { "W" } else { "N" })
    }
}

/// The Rust type of a value.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Shape {
    Register(Width),
    Mask(Width),
}

impl Shape {
    pub fn width(self) -> Width {
        let (Self::Register(width) | Self::Mask(width)) = self;
        width
    }

    pub fn constant(self, bits: u64) -> String {
        match self {
            Self::Register(width) => format!("P::constant::<{width}, {bits:#x}>(isa)"),
            Self::Mask(width) => format!("{width}::mask_from_bits(isa, {})", if bits == 0 { "0" } else { "!0" }),
        }
    }
}

impl fmt::Display for Shape {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Register(width) => write!(f, "{width}"),
            Self::Mask(width) => write!(f, "{width}::Mask"),
        }
    }
}

/// A Rust expression with its type.
#[derive(Clone)]
pub struct Expr {
    pub text: String,
    pub shape: Shape,
}

impl Expr {
    pub fn new(shape: Shape, text: String) -> Self {
        Self { text, shape }
    }

    /// The text of the same value as a `shape`, which for a mask may have the other width.
    fn as_shape(&self, shape: Shape) -> String {
        match (self.shape, shape) {
            (Shape::Mask(Width::Narrow), Shape::Mask(Width::Wide)) => format!("N::mask_widen({})", self.text),
            (Shape::Mask(Width::Wide), Shape::Mask(Width::Narrow)) => format!("N::mask_narrow({})", self.text),
            _ => self.text.clone(),
        }
    }

    pub fn not(&self) -> Self {
        Self::new(self.shape, format!("{}::not({})", self.shape, self.text))
    }

    /// The lanes of this mask that are also `active`.
    fn within(&self, active: Option<&Self>) -> Self {
        let both = |active: &Self| format!("{}::and({}, {})", self.shape, self.text, active.as_shape(self.shape));
        Self::new(self.shape, active.map_or_else(|| self.text.clone(), both))
    }

    fn any(&self) -> String {
        format!("{}::any({})", self.shape.width(), self.text)
    }

    /// `if_true` where this mask holds, else `if_false`.
    pub fn select(&self, if_true: &Self, if_false: &Self) -> Self {
        let shape = if_true.shape;
        let mask = self.as_shape(Shape::Mask(shape.width()));
        let (x, y) = (&if_true.text, if_false.as_shape(shape));
        let text = match shape {
            Shape::Register(width) => format!("{width}::select({mask}, {x}, {y})"),
            Shape::Mask(_) => format!("{shape}::xor({y}, {shape}::and({mask}, {shape}::xor({x}, {y})))"),
        };
        Self::new(shape, text)
    }
}

/// The variables of one Rust function.
#[derive(Default)]
struct Scope {
    names: FxHashMap<Value, String>,
    /// What the caller passes, in order. Parameter `i` is named `p{i}`.
    captured: Vec<(Value, Shape)>,
    variables: usize,
    text: String,
}

/// Writes one traced function.
pub struct Writer<'a> {
    pub values: &'a Values,
    pub items: &'a mut Items,
    /// The instruction behind each value that has one.
    pub definitions: FxHashMap<Value, &'a Inst>,
    ordinary: Ordinary<'a>,
    stem: &'a str,
    /// The width of truth values that nothing else decides.
    usual_width: Width,
    mask_widths: FxHashMap<Value, Width>,
    scope: Scope,
}

/// Adds `tree` to `items` as a function of an instruction set and a register per parameter, and gives its name.
/// It fails with the first operation that registers lack.
pub fn write(tree: &Tree, stem: &str, usual_width: Width, items: &mut Items) -> Result<String, Op> {
    let (definitions, mask_widths, scope) = Default::default();
    let (values, ordinary) = (&tree.values, Ordinary::of(tree));
    let mut writer = Writer { values, items, definitions, ordinary, stem, usual_width, mask_widths, scope };
    tree.params.iter().for_each(|&param| drop(writer.operand(param)));
    let results = writer.region(&tree.body, None)?;
    let Scope { captured, text, .. } = writer.scope;
    let (head, types) = (head("", &captured), types(&results));
    // In lanes that the caller drops, LLVM would compute on any bits, and so raise false exceptions.
    let whole = results.iter().map(|result| format!("{}::hidden({})", result.shape, result.text));
    let rest = format!("{head} -> Option<{types}> {{\n{text}Some({})\n}}", tuple(whole));
    Ok(items.intern("#[inline(always)]\nfn", stem, rest))
}

fn head(leading: &str, captured: &[(Value, Shape)]) -> String {
    let params: String =
        captured.iter().enumerate().map(|(index, (_, shape))| format!(", p{index}: {shape}")).collect();
    format!("{GENERICS}(isa: N::Isa{leading}{params})")
}

fn types(exprs: &[Expr]) -> String {
    tuple(exprs.iter().map(|expr| expr.shape.to_string()))
}

fn texts(exprs: &[Expr]) -> impl Iterator<Item = String> {
    exprs.iter().map(|expr| expr.text.clone())
}

/// The items as a tuple, or the only one of them.
pub fn tuple(items: impl IntoIterator<Item = String>) -> String {
    match &items.into_iter().collect::<Vec<_>>()[..] {
        [only] => only.clone(),
        all => format!("({})", all.join(", ")),
    }
}

impl<'a> Writer<'a> {
    pub fn bits(&self, value: Value) -> u32 {
        self.values.ty(value).scalar().and_then(|scalar| scalar.bits()).unwrap_or(0)
    }

    pub fn shape(&self, value: Value) -> Shape {
        match self.bits(value) {
            1 => Shape::Mask(self.mask_widths.get(&value).copied().unwrap_or(self.usual_width)),
            64 => Shape::Register(Width::Wide),
            _ => Shape::Register(Width::Narrow),
        }
    }

    /// The expression for `value`. One that this function has not defined becomes a parameter.
    pub fn operand(&mut self, value: Value) -> Expr {
        let shape = self.shape(value);
        if let Some(bits) = self.values.bits(value) {
            return Expr::new(shape, shape.constant(bits));
        }
        let Scope { names, captured, .. } = &mut self.scope;
        let name = names.entry(value).or_insert_with(|| {
            captured.push((value, shape));
            format!("p{}", captured.len() - 1)
        });
        Expr::new(shape, name.clone())
    }

    /// The text of `value` as a `shape`.
    pub fn operand_as(&mut self, value: Value, shape: Shape) -> String {
        self.operand(value).as_shape(shape)
    }

    fn line(&mut self, line: impl AsRef<str>) {
        self.scope.text += line.as_ref();
        self.scope.text.push('\n');
    }

    fn variable(&mut self, shape: Shape) -> Expr {
        self.scope.variables += 1;
        Expr::new(shape, format!("v{}", self.scope.variables))
    }

    fn bind(&mut self, expr: &Expr) -> Expr {
        let variable = self.variable(expr.shape);
        self.line(format!("let {} = {};", variable.text, expr.text));
        variable
    }

    fn name(&mut self, value: Value, variable: &Expr) {
        if let Shape::Mask(width) = variable.shape {
            self.mask_widths.insert(value, width);
        }
        self.scope.names.insert(value, variable.text.clone());
    }

    /// Declares variables that start as `initial`, and that [`assign`](Self::assign) may change.
    fn mutable(&mut self, initial: &[Expr]) -> Vec<Expr> {
        let variables: Vec<Expr> = initial.iter().map(|expr| self.variable(expr.shape)).collect();
        let patterns = tuple(texts(&variables).map(|name| format!("mut {name}")));
        self.line(format!("let {patterns} = {};", tuple(texts(initial))));
        variables
    }

    fn assign(&mut self, variables: &[Expr], values: &[Expr]) {
        let values = variables.iter().zip(values).map(|(variable, value)| value.as_shape(variable.shape));
        self.line(format!("{} = {};", tuple(texts(variables)), tuple(values)));
    }

    /// Writes `region` for the lanes that are `active` (`None` is all), and gives what it yields.
    fn region(&mut self, region: &'a Region, active: Option<&Expr>) -> Result<Vec<Expr>, Op> {
        let mut nodes = region.nodes.iter().peekable();
        while let Some(node) = nodes.next() {
            match node {
                Node::Inst(inst) if Exception::of(inst.flags).is_some() => {
                    let lanes = self.operand(inst.args[0]).within(active);
                    self.rarely(&lanes, active);
                    self.line(format!("{}(); }}", raiser(inst)));
                }
                Node::Inst(inst) => {
                    if let Some(Node::Inst(next)) = nodes.peek()
                        && let Some(row) = self.row(inst, next)
                    {
                        let columns = [self.variable(row.shape), self.variable(row.shape)];
                        self.line(format!("let {} = {};", tuple(texts(&columns)), row.text));
                        self.name(inst.results[0], &columns[0]);
                        self.name(next.results[0], &columns[1]);
                        nodes.next();
                        continue;
                    }
                    let expr = self.instruction(inst).ok_or_else(|| inst.op.clone())?;
                    let expr = if active.is_none() { self.unless_foregone(inst, expr) } else { expr };
                    let variable = self.bind(&expr);
                    if inst.op == Op::Fma {
                        self.line(format!("P::step({});", variable.text));
                    }
                    self.name(inst.results[0], &variable);
                    self.definitions.insert(inst.results[0], inst);
                }
                Node::If { condition, rare, arms, results } => {
                    let condition = self.operand(*condition);
                    let others = self.arm(&arms[1], &condition.not().within(active))?;
                    let lanes = condition.within(active);
                    let merged = if *rare && !is_cheap(&arms[0], CHEAP_RARE_ARM) {
                        self.rare_arm(&arms[0], &lanes, active, &others)?
                    } else {
                        let chosen = self.arm(&arms[0], &lanes)?;
                        chosen.iter().zip(&others).map(|(x, y)| self.bind(&condition.select(x, y))).collect()
                    };
                    results.iter().zip(&merged).for_each(|(&result, variable)| self.name(result, variable));
                }
                Node::Loop { state, initial, test, step } => self.repeat(state, initial, [test, step], active)?,
            }
        }
        Ok(region.yields.iter().map(|&value| self.operand(value)).collect())
    }

    /// `full`, which is the result of `inst`. If that is a choice which only rare lanes need, a pace that gives up does so
    /// here, and makes none.
    fn unless_foregone(&mut self, inst: &Inst, full: Expr) -> Expr {
        let Some(truth) = self.ordinary.truth(inst.args[0]).filter(|_| inst.op == Op::Select) else { return full };
        let condition = self.operand(inst.args[0]);
        let rare = if truth { condition.not() } else { condition };
        let usual = self.operand_as(inst.args[if truth { 1 } else { 2 }], full.shape);
        let text = format!(
            "if P::GIVES_UP {{ if {} {{ cold(); return None; }} {usual} }} else {{ {} }}",
            rare.any(),
            full.text
        );
        Expr::new(full.shape, text)
    }

    /// Opens a block that runs if there are any `lanes`, which is rare.
    fn rarely(&mut self, lanes: &Expr, active: Option<&Expr>) {
        self.line(format!("if {} {{", lanes.any()));
        if active.is_none() {
            self.line("if P::GIVES_UP { cold(); return None; }");
        }
    }

    /// Runs `arm` if any of `lanes` needs it. What it yields means nothing in the other lanes.
    fn arm(&mut self, arm: &'a Region, lanes: &Expr) -> Result<Vec<Expr>, Op> {
        if is_cheap(arm, CHEAP_ARM) {
            return self.region(arm, Some(lanes));
        }
        let lanes = self.bind(lanes);
        let zero = |&value: &Value| Expr::new(self.shape(value), self.shape(value).constant(0));
        let variables = self.mutable(&arm.yields.iter().map(zero).collect::<Vec<_>>());
        self.line(format!("if {} {{", lanes.any()));
        let yields = self.region(arm, Some(&lanes))?;
        self.assign(&variables, &yields);
        self.line("}");
        Ok(variables)
    }

    /// Replaces `lanes` of `common` by what `arm` yields, in cold code that runs only if there are any.
    fn rare_arm(
        &mut self,
        arm: &'a Region,
        lanes: &Expr,
        active: Option<&Expr>,
        common: &[Expr],
    ) -> Result<Vec<Expr>, Op> {
        let lanes = self.bind(lanes);
        let variables = self.mutable(common);
        self.rarely(&lanes, active);
        let rare = if is_short(arm) {
            self.line("cold();");
            self.region(arm, Some(&lanes))?
        } else {
            self.outline(arm, &lanes)?
        };
        let merged: Vec<Expr> = rare.iter().zip(&variables).map(|(x, y)| lanes.select(x, y)).collect();
        self.assign(&variables, &merged);
        self.line("}");
        Ok(variables)
    }

    /// Calls `arm` as a cold function of its own.
    fn outline(&mut self, arm: &'a Region, lanes: &Expr) -> Result<Vec<Expr>, Op> {
        let caller = std::mem::take(&mut self.scope);
        let yields = self.region(arm, Some(&Expr::new(lanes.shape, "lanes".into())))?;
        let Scope { captured, text, .. } = std::mem::replace(&mut self.scope, caller);
        let rest = format!(
            "{} -> {} {{\nisa.outlined(#[inline(always)] move || {{\n{text}{}\n}})\n}}",
            head(&format!(", lanes: {}", lanes.shape), &captured),
            types(&yields),
            tuple(texts(&yields)),
        );
        let function = self.items.intern("#[cold]\n#[inline(always)]\nfn", &format!("{}_rare", self.stem), rest);

        let args: String = captured.iter().map(|&(value, _)| format!(", {}", self.operand(value).text)).collect();
        let rare: Vec<Expr> = yields.iter().map(|value| self.variable(value.shape)).collect();
        self.line(format!("let {} = {function}::<N, W, Free>(isa, {}{args});", tuple(texts(&rare)), lanes.text));
        Ok(rare)
    }

    /// Loops until no active lane passes the test. A lane that has failed it keeps its state, so it fails again.
    fn repeat(
        &mut self,
        state: &[Value],
        initial: &[Value],
        [test, step]: [&'a Region; 2],
        active: Option<&Expr>,
    ) -> Result<(), Op> {
        let initial: Vec<Expr> = initial.iter().map(|&value| self.operand(value)).collect();
        let variables = self.mutable(&initial);
        state.iter().zip(&variables).for_each(|(&value, variable)| self.name(value, variable));
        self.line("loop {");
        let passing = self.region(test, active)?[0].within(active);
        let running = self.bind(&passing);
        self.line(format!("if !{} {{ break; }}", running.any()));
        let stepped = self.region(step, Some(&running))?;
        let next: Vec<Expr> = stepped.iter().zip(&variables).map(|(x, y)| running.select(x, y)).collect();
        self.assign(&variables, &next);
        self.line("}");
        Ok(())
    }
}

/// The function that raises the exception of `inst`.
fn raiser(inst: &Inst) -> &'static str {
    match Exception::of(inst.flags) {
        Some(Exception::DivideByZero) => "exceptions::divide_by_zero",
        Some(Exception::Overflow) => "exceptions::overflow",
        _ => "exceptions::invalid",
    }
}

/// Whether `region` is short, and has no branch but to what is rarer still.
fn is_short(region: &Region) -> bool {
    let is_work = |node: &&Node| !matches!(node, Node::Inst(inst) if inst.op == Op::Cast(Cast::Bits));
    let is_light = |node: &Node| matches!(node, Node::Inst(_) | Node::If { rare: true, .. });
    region.nodes.iter().filter(is_work).count() <= SHORT_RARE_ARM && region.nodes.iter().all(is_light)
}

/// Whether `region` is a straight line of at most `limit` instructions.
fn is_cheap(region: &Region, limit: usize) -> bool {
    region.nodes.len() <= limit && region.nodes.iter().all(|node| matches!(node, Node::Inst(_)))
}
