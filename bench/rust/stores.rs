//! The cache and the long-lived heap.

use crate::harness::{self, Random, HEAP_SLOTS, LRU_CLIENTS, LRU_KEYS, LRU_SLOTS};
use crate::Ptr;
use std::cell::Cell;

type Blob = Ptr<[u64]>;

/// A range has an exact length, so `collect` allocates once.
fn random_blob(random: &mut Random) -> Blob {
    let length = 1 + random.skewed(128) as usize;
    (length..2 * length).map(|word| word as u64).collect()
}

fn last_word(blob: &Blob) -> u64 {
    blob[blob[0] as usize - 1]
}

thread_local!(static FINALIZED_KEYS: Cell<u64> = const { Cell::new(0) });

struct Entry {
    key: u64,
    body: Blob,
}

impl Drop for Entry {
    fn drop(&mut self) {
        FINALIZED_KEYS.with(|sum| sum.set(sum.get() + self.key));
    }
}

extern "C" fn lru(n: u64) -> u64 {
    let mut cache: Vec<Option<Ptr<Entry>>> = vec![None; LRU_SLOTS];
    let mut clients: Vec<Option<Ptr<Entry>>> = vec![None; LRU_CLIENTS as usize];
    let mut random = Random(2);
    let mut sum = 0;
    harness::lru_reset();
    for _ in 0..n {
        let key = random.skewed(LRU_KEYS);
        let (slot, hit) = harness::lru_find(key);
        let entry = match &mut cache[slot] {
            Some(entry) if hit => entry,
            stale => stale.insert(Ptr::new(Entry {
                key: key.into(),
                body: random_blob(&mut random),
            })),
        };
        sum += last_word(&entry.body);
        clients[random.skewed(LRU_CLIENTS) as usize] = Some(Ptr::clone(entry));
    }
    sum += 3 * FINALIZED_KEYS.with(Cell::get);
    drop((cache, clients));
    sum + FINALIZED_KEYS.with(Cell::take)
}

struct Record {
    own: Blob,
    stamp: u64,
    borrowed: Blob,
}

fn record(own: Blob, stamp: u64, borrowed: Blob) -> Ptr<Record> {
    Ptr::new(Record {
        own,
        stamp,
        borrowed,
    })
}

extern "C" fn heap(n: u64) -> u64 {
    let mut random = Random(3);
    let mut sum = 0;
    let mut records = Vec::with_capacity(HEAP_SLOTS as usize);
    for stamp in 0..HEAP_SLOTS {
        let own = random_blob(&mut random);
        records.push(record(Ptr::clone(&own), stamp.into(), own));
    }
    harness::start();
    for stamp in 0..n {
        let slot = random.skewed(HEAP_SLOTS) as usize;
        let other = &records[(random.next() % HEAP_SLOTS) as usize];
        sum += other.stamp + last_word(&other.own);
        records[slot] = record(random_blob(&mut random), stamp, Ptr::clone(&other.own));
    }
    harness::stop();
    sum + records.iter().map(|r| last_word(&r.borrowed)).sum::<u64>()
}

pub fn offer_all() {
    harness::offer("lru", lru);
    harness::offer("heap", heap);
}
