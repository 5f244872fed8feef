//! Reads a formula.

use super::Term;

/// The binary operators, from the loosest.
const OPERATORS: [&[&str]; 3] = [&["<", "=="], &["+", "-"], &["*", "/"]];

impl Term {
    /// The formula `text` over `params`, unless it is malformed.
    pub fn parse(text: &'static str, params: &[&str]) -> Option<Self> {
        let mut parser = Parser { rest: text, params };
        parser.chain(0).filter(|_| parser.rest.trim().is_empty())
    }
}

struct Parser<'a> {
    rest: &'static str,
    params: &'a [&'a str],
}

impl Parser<'_> {
    fn take(&mut self, token: &str) -> bool {
        self.rest.trim_start().strip_prefix(token).map(|rest| self.rest = rest).is_some()
    }

    /// Terms joined by the operators of `rank`.
    fn chain(&mut self, rank: usize) -> Option<Term> {
        let Some(operators) = OPERATORS.get(rank) else { return self.factor() };
        let mut term = self.chain(rank + 1)?;
        while let Some(operator) = operators.iter().find(|operator| self.take(operator)) {
            term = Term::Apply(operator, vec![term, self.chain(rank + 1)?]);
        }
        Some(term)
    }

    fn factor(&mut self) -> Option<Term> {
        if self.take("-") {
            return Some(Term::Apply("-", vec![self.factor()?]));
        }
        if self.take("(") {
            return self.chain(0).filter(|_| self.take(")"));
        }
        let text = self.rest.trim_start();
        let end = text.find(|next: char| !next.is_alphanumeric() && !"._".contains(next)).unwrap_or(text.len());
        let word;
        (word, self.rest) = text.split_at(end);
        if let Some(position) = self.params.iter().position(|&param| param == word) {
            return Some(Term::Argument(position));
        }
        if let Ok(number) = word.parse() {
            return Some(Term::Number(number));
        }
        let mut operands = Vec::new();
        if self.take("(") {
            while operands.is_empty() || self.take(",") {
                operands.push(self.chain(0)?);
            }
            self.take(")").then_some(())?;
        }
        (!word.is_empty()).then_some(Term::Apply(word, operands))
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::reference::Args;

    #[test]
    fn operators_bind_as_in_c() {
        let value = |text| Term::parse(text, &["x"]).unwrap().double(Args::unary(kernlib_ir::Format::Double, 4.0));
        assert_eq!(value("1 - 2 - 3 * -x / 2"), 5.0);
        assert_eq!(value("if(x + 1 < 5, inf, (1 + sqrt(x)) * 0.5) == 1.5"), 1.0);
    }

    #[test]
    fn a_malformed_formula_is_refused() {
        for text in ["", "1 +", "(x", "x)", "sqrt(x", "sqrt()", "x x", "x ^ 2"] {
            assert_eq!(Term::parse(text, &["x"]), None, "{text}");
        }
    }
}
