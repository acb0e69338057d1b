//! The bindings to ../harness/harness.h, and its inline functions.

use std::ffi::CString;
use std::os::raw::{c_char, c_int};
use std::os::unix::ffi::OsStringExt;

pub const SYNTAX_DEPTH: u32 = 10;
pub const SYNTAX_VARIABLES: u32 = 8;
pub const MAX_ARGUMENTS: usize = 5;
pub const LRU_KEYS: u32 = 1 << 16;
pub const LRU_SLOTS: usize = 1 << 13;
pub const LRU_CLIENTS: u32 = 64;
pub const HEAP_SLOTS: u32 = 1 << 18;

type Workload = extern "C" fn(u64) -> u64;

extern "C" {
    fn bench_offer(name: *const c_char, workload: Workload);
    fn bench_main(argc: c_int, argv: *mut *mut c_char) -> c_int;
    fn bench_start();
    fn bench_stop();
    fn bench_lru_reset();
    fn bench_lru_find(key: u32, hit: *mut bool) -> u32;
}

/// A C string that lives as long as the process.
fn leak_string(text: impl Into<Vec<u8>>) -> *mut c_char {
    CString::new(text).expect("no NUL in a name").into_raw()
}

pub fn offer(name: &str, workload: Workload) {
    unsafe { bench_offer(leak_string(name), workload) }
}

pub fn run() -> i32 {
    let mut argv: Vec<_> = std::env::args_os()
        .map(|word| leak_string(word.into_vec()))
        .collect();
    unsafe { bench_main(argv.len() as c_int, argv.as_mut_ptr()) }
}

pub fn start() {
    unsafe { bench_start() }
}

pub fn stop() {
    unsafe { bench_stop() }
}

pub fn lru_reset() {
    unsafe { bench_lru_reset() }
}

/// The key's slot, and whether it was there.
pub fn lru_find(key: u32) -> (usize, bool) {
    let mut hit = false;
    let slot = unsafe { bench_lru_find(key % LRU_KEYS, &mut hit) };
    (slot as usize, hit)
}

#[inline(always)]
pub fn escape<T>(object: *const T) {
    unsafe { std::arch::asm!("/* {0} */", in(reg) object, options(nostack, preserves_flags)) }
}

pub struct Random(pub u64);

impl Random {
    pub fn next(&mut self) -> u32 {
        self.0 = self
            .0
            .wrapping_mul(6364136223846793005)
            .wrapping_add(1442695040888963407);
        (self.0 >> 33) as u32
    }

    pub fn skewed(&mut self, limit: u32) -> u32 {
        let value = self.next() & (limit - 1);
        value >> (self.next() % 8)
    }
}
