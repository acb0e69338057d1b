//! The repeated derivatives.

use crate::harness::offer;
use crate::Ptr;

const DERIVATIVES: u32 = 7;

type Term = Ptr<Expr>;

enum Expr {
    Number(u64),
    Variable(u64),
    Add(Term, Term),
    Multiply(Term, Term),
    Power(Term, Term),
}

use Expr::{Add, Multiply, Number, Power, Variable};

fn add(a: Term, b: Term) -> Term {
    match (&*a, &*b) {
        (Number(m), Number(n)) => Ptr::new(Number(m.wrapping_add(*n))),
        (Number(0), _) => b,
        (_, Number(_)) => add(b, a),
        (Add(f, g), _) => add(f.clone(), add(g.clone(), b)),
        _ => Ptr::new(Add(a, b)),
    }
}

fn multiply(a: Term, b: Term) -> Term {
    match (&*a, &*b) {
        (Number(m), Number(n)) => Ptr::new(Number(m.wrapping_mul(*n))),
        (Number(0), _) => a,
        (Number(1), _) => b,
        (_, Number(_)) => multiply(b, a),
        (Multiply(f, g), _) => multiply(f.clone(), multiply(g.clone(), b)),
        _ => Ptr::new(Multiply(a, b)),
    }
}

struct Calculus {
    zero: Term,
    one: Term,
    minus_one: Term,
    x: Term,
    e: Term,
}

impl Calculus {
    fn derivative(&self, expr: &Term) -> Term {
        match &**expr {
            Variable(_) if Ptr::ptr_eq(expr, &self.x) => self.one.clone(),
            Number(_) | Variable(_) => self.zero.clone(),
            Add(f, g) => add(self.derivative(f), self.derivative(g)),
            Multiply(f, g) => add(
                multiply(f.clone(), self.derivative(g)),
                multiply(g.clone(), self.derivative(f)),
            ),
            Power(f, g) if Ptr::ptr_eq(f, &self.e) => multiply(expr.clone(), self.derivative(g)),
            Power(f, g) => {
                let lower = Ptr::new(Power(f.clone(), add(g.clone(), self.minus_one.clone())));
                multiply(multiply(g.clone(), lower), self.derivative(f))
            }
        }
    }

    fn formula(&self) -> Term {
        let square = multiply(self.x.clone(), self.x.clone());
        let growth = Ptr::new(Power(self.e.clone(), square.clone()));
        let divisor = add(self.one.clone(), square);
        multiply(growth, Ptr::new(Power(divisor, self.minus_one.clone())))
    }
}

fn digest(expr: &Expr) -> u64 {
    let (f, op, g) = match expr {
        Number(value) | Variable(value) => return *value,
        Add(f, g) => (f, 0, g),
        Multiply(f, g) => (f, 1, g),
        Power(f, g) => (f, 2, g),
    };
    digest(f).wrapping_mul(31).wrapping_add(digest(g) ^ op)
}

extern "C" fn derive(n: u64) -> u64 {
    let calculus = Calculus {
        zero: Ptr::new(Number(0)),
        one: Ptr::new(Number(1)),
        minus_one: Ptr::new(Number(u64::MAX)),
        x: Ptr::new(Variable(2)),
        e: Ptr::new(Variable(3)),
    };
    let mut sum = 0u64;
    for _ in 0..n {
        let mut expr = calculus.formula();
        for _ in 0..DERIVATIVES {
            expr = calculus.derivative(&expr);
        }
        sum = sum.wrapping_add(digest(&expr));
    }
    sum
}

pub fn offer_all() {
    offer("derive", derive);
}
