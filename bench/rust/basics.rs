//! Allocation, trees, counts and weak references on one thread.

use crate::harness::{escape, offer};
use crate::{Ptr, Weak};

extern "C" fn alloc(n: u64) -> u64 {
    let mut sum = 0;
    for i in 0..n {
        let leaf = Ptr::new(i);
        escape(Ptr::as_ptr(&leaf));
        sum += *leaf;
    }
    sum
}

pub struct Node {
    children: Option<(Ptr<Node>, Ptr<Node>)>,
}

pub fn build_tree(depth: u32) -> Ptr<Node> {
    let children = (depth > 0).then(|| (build_tree(depth - 1), build_tree(depth - 1)));
    Ptr::new(Node { children })
}

pub fn count_nodes(node: &Node) -> u64 {
    match &node.children {
        Some((left, right)) => 1 + count_nodes(left) + count_nodes(right),
        None => 1,
    }
}

extern "C" fn trees<const DEPTH: u32>(n: u64) -> u64 {
    let mut sum = 0;
    for _ in 0..n {
        let root = build_tree(DEPTH);
        escape(Ptr::as_ptr(&root));
        sum += count_nodes(&root);
    }
    sum
}

struct Child {
    children: Option<(Ptr<Child>, Ptr<Child>)>,
    parent: Weak<Child>,
}

/// `new_cyclic` spares the tree a `RefCell` or a lock.
fn build_family(depth: u32, parent: Weak<Child>) -> Ptr<Child> {
    if depth == 0 {
        let children = None;
        return Ptr::new(Child { children, parent });
    }
    Ptr::new_cyclic(|node| {
        let left = build_family(depth - 1, node.clone());
        let children = Some((left, build_family(depth - 1, node.clone())));
        Child { children, parent }
    })
}

fn check_parents(node: &Child, expected: *const Child) -> u64 {
    let parent = node.parent.upgrade();
    let right_one = parent.map_or(std::ptr::null(), |p| Ptr::as_ptr(&p)) == expected;
    let below = match &node.children {
        Some((left, right)) => check_parents(left, node) + check_parents(right, node),
        None => 0,
    };
    u64::from(right_one) + below
}

extern "C" fn families<const DEPTH: u32>(n: u64) -> u64 {
    let mut sum = 0;
    for _ in 0..n {
        let root = build_family(DEPTH, Weak::new());
        escape(Ptr::as_ptr(&root));
        sum += check_parents(&root, std::ptr::null());
    }
    sum
}

pub fn copy_and_drop(leaf: &Ptr<u64>, n: u64) {
    for _ in 0..n {
        let copy = Ptr::clone(leaf);
        escape(Ptr::as_ptr(&copy));
    }
}

pub extern "C" fn retains(n: u64) -> u64 {
    let leaf = Ptr::new(n);
    copy_and_drop(&leaf, n);
    *leaf
}

fn load_and_drop(weak: &Weak<u64>, n: u64) -> u64 {
    let mut sum = 0;
    for _ in 0..n {
        if let Some(leaf) = weak.upgrade() {
            escape(Ptr::as_ptr(&leaf));
            sum += *leaf;
        }
    }
    sum
}

pub fn loads(leaf: Ptr<u64>, n: u64) -> u64 {
    let weak = Ptr::downgrade(&leaf);
    let sum = load_and_drop(&weak, n);
    drop(leaf);
    sum + load_and_drop(&weak, 1)
}

pub extern "C" fn weak_loads(n: u64) -> u64 {
    loads(Ptr::new(3), n)
}

pub fn offer_all() {
    offer("alloc", alloc);
    offer("tree10", trees::<10>);
    offer("tree18", trees::<18>);
    offer("weak_tree10", families::<10>);
    offer("weak_tree18", families::<18>);
    offer("retain_private", retains);
    offer("weak_private", weak_loads);
}
