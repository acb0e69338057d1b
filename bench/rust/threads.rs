//! The workloads on shared objects, for `Arc`.

use crate::basics::{build_tree, copy_and_drop, count_nodes, loads, retains, weak_loads, Node};
use crate::harness::{escape, offer};
use std::os::raw::{c_uint, c_void};
use std::sync::atomic::{AtomicPtr, AtomicU64, Ordering::Relaxed};
use std::sync::{Arc, RwLock};

const RING_SLOTS: usize = 256;
const HANDOFF_DEPTH: u32 = 3;
const LOADS_PER_OBJECT: u64 = 4;

extern "C" {
    fn bench_threads(count: c_uint, task: extern "C" fn(*mut c_void, c_uint), context: *mut c_void);
    fn bench_ring_reserve() -> usize;
    fn bench_ring_push();
    fn bench_ring_peek() -> usize;
    fn bench_ring_pop();
}

fn on_threads<F: Fn(u32) + Sync>(count: u32, task: F) {
    extern "C" fn call<F: Fn(u32)>(context: *mut c_void, index: c_uint) {
        unsafe { (*(context as *const F))(index) }
    }
    unsafe { bench_threads(count, call::<F>, &task as *const F as *mut c_void) }
}

extern "C" fn contended(n: u64) -> u64 {
    let leaf = Arc::new(n);
    on_threads(2, |_| copy_and_drop(&leaf, n));
    *leaf
}

extern "C" fn unrelated(n: u64) -> u64 {
    let total = AtomicU64::new(0);
    on_threads(2, |_| {
        let sums = (0..n).map(|i| loads(Arc::new(n - i), LOADS_PER_OBJECT));
        total.fetch_add(sums.sum(), Relaxed);
    });
    total.into_inner() / 2
}

/// The harness's queue orders the accesses to these slots, and gives each pointer out once.
type Ring = [AtomicPtr<Node>; RING_SLOTS];

fn produce(ring: &Ring, n: u64) {
    for _ in 0..n {
        let root = Arc::into_raw(build_tree(HANDOFF_DEPTH));
        unsafe {
            ring[bench_ring_reserve()].store(root as *mut Node, Relaxed);
            bench_ring_push();
        }
    }
}

fn consume(ring: &Ring, n: u64) -> u64 {
    let mut sum = 0;
    for _ in 0..n {
        let root = unsafe { Arc::from_raw(ring[bench_ring_peek()].load(Relaxed)) };
        unsafe { bench_ring_pop() };
        sum += count_nodes(&root);
    }
    sum
}

extern "C" fn handoff(n: u64) -> u64 {
    let ring: Ring = std::array::from_fn(|_| AtomicPtr::default());
    let sum = AtomicU64::new(0);
    on_threads(2, |index| match index {
        0 => produce(&ring, n),
        _ => sum.store(consume(&ring, n), Relaxed),
    });
    sum.into_inner()
}

fn read_on(threads: u32, n: u64, read: impl Fn(&RwLock<Arc<u64>>) -> u64 + Sync) -> u64 {
    let slot = RwLock::new(Arc::new(3));
    let total = AtomicU64::new(0);
    on_threads(threads, |_| {
        total.fetch_add((0..n).map(|_| read(&slot)).sum(), Relaxed);
    });
    total.into_inner() / u64::from(threads)
}

fn value_of(setting: &Arc<u64>) -> u64 {
    escape(Arc::as_ptr(setting));
    **setting
}

extern "C" fn read_counted<const THREADS: u32>(n: u64) -> u64 {
    read_on(THREADS, n, |slot| {
        let setting = Arc::clone(&slot.read().expect("no writer panics"));
        value_of(&setting)
    })
}

extern "C" fn read_borrowed<const THREADS: u32>(n: u64) -> u64 {
    read_on(THREADS, n, |slot| {
        value_of(&slot.read().expect("no writer panics"))
    })
}

pub fn offer_all() {
    offer("retain_shared", retains);
    offer("weak_shared", weak_loads);
    offer("contended", contended);
    offer("unrelated", unrelated);
    offer("handoff", handoff);
    offer("read_counted1", read_counted::<1>);
    offer("read_counted2", read_counted::<2>);
    offer("read_borrowed1", read_borrowed::<1>);
    offer("read_borrowed2", read_borrowed::<2>);
}
