//! The backtracking search over shared lists.

use crate::harness::offer;
use crate::Ptr;

const QUEENS: i64 = 9;

type List<T> = Option<Ptr<Cons<T>>>;

struct Cons<T> {
    head: T,
    tail: List<T>,
}

fn cons<T>(head: T, tail: List<T>) -> List<T> {
    Some(Ptr::new(Cons { head, tail }))
}

fn cells<T>(list: &List<T>) -> impl Iterator<Item = &Cons<T>> {
    std::iter::successors(list.as_deref(), |cell| cell.tail.as_deref())
}

fn is_safe(column: i64, board: &List<i64>) -> bool {
    cells(board)
        .zip(1..)
        .all(|(cell, distance)| cell.head != column + distance && cell.head != column - distance)
}

fn without(list: &List<i64>, cell: &Cons<i64>) -> List<i64> {
    match list.as_deref() {
        Some(first) if !std::ptr::eq(first, cell) => cons(first.head, without(&first.tail, cell)),
        _ => cell.tail.clone(),
    }
}

fn search(board: &List<i64>, unused: &List<i64>, found: &mut List<List<i64>>) {
    if unused.is_none() {
        *found = cons(board.clone(), found.take());
    }
    for cell in cells(unused) {
        if is_safe(cell.head, board) {
            let longer = cons(cell.head, board.clone());
            search(&longer, &without(unused, cell), found);
        }
    }
}

extern "C" fn queens(n: u64) -> u64 {
    let mut sum = 0u64;
    for _ in 0..n {
        let columns = (0..QUEENS).fold(None, |list, column| cons(column, list));
        let mut found = None;
        search(&None, &columns, &mut found);
        for cell in cells(&found).flat_map(|each| cells(&each.head)) {
            sum = sum.wrapping_mul(31).wrapping_add(cell.head as u64);
        }
    }
    sum
}

pub fn offer_all() {
    offer("queens", queens);
}
