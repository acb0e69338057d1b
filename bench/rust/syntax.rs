//! The syntax tree, rewritten in passes.

use crate::harness::{offer, Random, MAX_ARGUMENTS, SYNTAX_DEPTH, SYNTAX_VARIABLES};
use crate::Ptr;

enum Expr {
    Number(u64),
    Variable(u64),
    Binary(Ptr<Expr>, u64, Ptr<Expr>),
    Call(Box<[Ptr<Expr>]>),
}

fn parse(random: &mut Random, depth: u32) -> Ptr<Expr> {
    let choice = random.next();
    Ptr::new(match (depth, choice % 4) {
        (0, 0) => Expr::Number(choice.into()),
        (0, _) => Expr::Variable((choice / 4 % SYNTAX_VARIABLES).into()),
        (_, 0) => {
            let count = 1 + choice as usize / 4 % MAX_ARGUMENTS;
            Expr::Call((0..count).map(|_| parse(random, depth - 1)).collect())
        }
        _ => {
            let left = parse(random, depth - 1);
            Expr::Binary(left, choice.into(), parse(random, depth - 1))
        }
    })
}

fn apply(left: u64, op: u64, right: u64) -> u64 {
    left.wrapping_mul(31).wrapping_add(right ^ op)
}

fn or_old(new: Option<Ptr<Expr>>, old: &Ptr<Expr>) -> Ptr<Expr> {
    new.unwrap_or_else(|| Ptr::clone(old))
}

/// The rewritten expression, or `None` if it stays as it is.
fn rewrite(expr: &Expr, variable: u64) -> Option<Ptr<Expr>> {
    match expr {
        Expr::Variable(name) if *name == variable => Some(Ptr::new(Expr::Number(variable + 100))),
        Expr::Number(_) | Expr::Variable(_) => None,
        Expr::Binary(left, op, right) => {
            let (left, right) = match (rewrite(left, variable), rewrite(right, variable)) {
                (None, None) => return None,
                (first, second) => (or_old(first, left), or_old(second, right)),
            };
            Some(Ptr::new(match (&*left, &*right) {
                (Expr::Number(a), Expr::Number(b)) => Expr::Number(apply(*a, *op, *b)),
                _ => Expr::Binary(left, *op, right),
            }))
        }
        Expr::Call(arguments) => {
            let mut rest = arguments.iter().enumerate();
            let (first, changed) = rest.find_map(|(i, old)| Some((i, rewrite(old, variable)?)))?;
            let mut new = Vec::with_capacity(arguments.len());
            new.extend_from_slice(&arguments[..first]);
            new.push(changed);
            new.extend(rest.map(|(_, old)| or_old(rewrite(old, variable), old)));
            Some(Ptr::new(Expr::Call(new.into_boxed_slice())))
        }
    }
}

fn evaluate(expr: &Expr) -> u64 {
    match expr {
        Expr::Number(value) | Expr::Variable(value) => *value,
        Expr::Binary(left, op, right) => apply(evaluate(left), *op, evaluate(right)),
        Expr::Call(arguments) => arguments.iter().fold(0, |r, a| apply(r, 0, evaluate(a))),
    }
}

extern "C" fn syntax(n: u64) -> u64 {
    let mut random = Random(1);
    let mut sum = 0u64;
    for _ in 0..n {
        let mut tree = parse(&mut random, SYNTAX_DEPTH);
        for variable in 0..SYNTAX_VARIABLES {
            if let Some(next) = rewrite(&tree, variable.into()) {
                tree = next;
            }
        }
        sum = sum.wrapping_add(evaluate(&tree));
    }
    sum
}

pub fn offer_all() {
    offer("syntax", syntax);
}
