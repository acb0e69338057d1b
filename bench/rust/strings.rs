//! The strings that are built by appending.

use crate::harness::{offer, Random};
use crate::Ptr;

const LINES_KEPT: usize = 1024;
const LINE_WORDS: u32 = 128;
const SHORT_LINE: usize = 256;
const TEXT_ROOM: usize = 24;
const LETTERS: &[u8; 32] = b"abcdefghijklmnopqrstuvwxyz012345";

type Text = Ptr<Vec<u8>>;

fn empty() -> Text {
    Ptr::new(Vec::with_capacity(TEXT_ROOM))
}

/// Not `make_mut`, whose copy would have no room for the new bytes.
fn append(text: &mut Text, bytes: &[u8]) {
    if let Some(unique) = Ptr::get_mut(text) {
        unique.extend_from_slice(bytes);
    } else {
        let mut copy = Vec::with_capacity(2 * (text.len() + bytes.len()));
        copy.extend_from_slice(text);
        copy.extend_from_slice(bytes);
        *text = Ptr::new(copy);
    }
}

extern "C" fn strings(n: u64) -> u64 {
    let mut kept: [Text; LINES_KEPT] = std::array::from_fn(|_| empty());
    let mut random = Random(5);
    let mut sum = 0;
    for i in 0..n as usize {
        let old = &kept[random.next() as usize % LINES_KEPT];
        let mut line = if i % 8 == 0 && old.len() < SHORT_LINE {
            Ptr::clone(old)
        } else {
            empty()
        };
        for _ in 0..1 + random.skewed(LINE_WORDS) {
            let choice = random.next() as usize;
            append(&mut line, &LETTERS[choice % 16..][..1 + choice / 16 % 16]);
        }
        sum += line.len() + usize::from(line[line.len() / 2]);
        kept[i % LINES_KEPT] = line;
    }
    (sum + kept.iter().map(|line| line.len()).sum::<usize>()) as u64
}

pub fn offer_all() {
    offer("strings", strings);
}
