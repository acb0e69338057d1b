//! The persistent red-black tree.

use crate::harness::{offer, Random};
use crate::Ptr;
use std::cmp::Ordering;

const INSERTIONS: usize = 10_000;
const KEYS: u32 = 1 << 14;
const STRIDE: usize = 4;
const VERSIONS: usize = 16;

type Link = Option<Ptr<Tree>>;

#[derive(Clone)]
struct Tree {
    red: bool,
    key: u32,
    value: u64,
    children: [Link; 2],
}

const LEFT: usize = 0;
const RIGHT: usize = 1;

fn is_red(link: &Link) -> bool {
    matches!(link, Some(tree) if tree.red)
}

/// A node on the path of an insertion, which is unique.
fn on_path(link: &mut Link) -> &mut Tree {
    link.as_mut().and_then(Ptr::get_mut).expect("a unique node")
}

/// Lifts the child on the side `near`.
#[inline(always)]
fn rotate(link: &mut Link, near: usize) {
    let top = on_path(link);
    let mut child = top.children[near].take();
    let across = &mut on_path(&mut child).children[1 - near];
    top.children[near] = across.take();
    *across = link.take();
    *link = child;
}

fn balance<const NEAR: usize>(link: &mut Link) {
    let child = &mut on_path(link).children[NEAR];
    if is_red(&on_path(child).children[1 - NEAR]) {
        rotate(child, 1 - NEAR);
    }
    on_path(&mut on_path(child).children[NEAR]).red = false;
    rotate(link, NEAR);
}

/// Whether a black node has two red ones in a row below it, on this side.
fn is_unbalanced(tree: &Tree, side: usize) -> bool {
    !tree.red
        && matches!(&tree.children[side],
            Some(child) if child.red && child.children.iter().any(is_red))
}

fn insert(link: &mut Link, key: u32, value: u64) {
    let tree = match link {
        Some(tree) => Ptr::make_mut(tree),
        None => {
            *link = Some(Ptr::new(Tree {
                red: true,
                key,
                value,
                children: [None, None],
            }));
            return;
        }
    };
    match key.cmp(&tree.key) {
        Ordering::Less => {
            insert(&mut tree.children[LEFT], key, value);
            if is_unbalanced(tree, LEFT) {
                balance::<LEFT>(link);
            }
        }
        Ordering::Greater => {
            insert(&mut tree.children[RIGHT], key, value);
            if is_unbalanced(tree, RIGHT) {
                balance::<RIGHT>(link);
            }
        }
        Ordering::Equal => tree.value = value,
    }
}

fn fold(link: &Link, sum: u64) -> u64 {
    link.as_ref().map_or(sum, |tree| {
        let before = fold(&tree.children[LEFT], sum).wrapping_mul(31);
        let own = tree.value + u64::from(tree.red);
        fold(&tree.children[RIGHT], before.wrapping_add(own))
    })
}

extern "C" fn rbtree(n: u64) -> u64 {
    let mut random = Random(4);
    let mut sum = 0;
    for _ in 0..n {
        let mut versions: [Link; VERSIONS] = Default::default();
        let mut tree = None;
        for i in 0..INSERTIONS {
            insert(&mut tree, random.next() % KEYS, i as u64);
            on_path(&mut tree).red = false;
            if i % STRIDE == 0 {
                versions[i / STRIDE % VERSIONS] = tree.clone();
            }
        }
        sum = fold(&tree, fold(&versions[0], sum));
    }
    sum
}

pub fn offer_all() {
    offer("rbtree", rbtree);
}
