//! The Rust worker: `Rc`, or `Arc` with `--cfg atomic`. Each workload does what its namesake in
//! ../c does, where it is described.

mod basics;
mod derive;
mod harness;
mod queens;
mod rbtree;
mod stores;
mod strings;
mod syntax;
#[cfg(atomic)]
mod threads;

#[cfg(not(atomic))]
use std::rc::{Rc as Ptr, Weak};
#[cfg(atomic)]
use std::sync::{Arc as Ptr, Weak};

fn main() {
    basics::offer_all();
    stores::offer_all();
    syntax::offer_all();
    rbtree::offer_all();
    derive::offer_all();
    queens::offer_all();
    strings::offer_all();
    #[cfg(atomic)]
    threads::offer_all();
    std::process::exit(harness::run());
}
