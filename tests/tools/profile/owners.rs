// SPDX-License-Identifier: MIT
//! Holders behind Rust's library. Each keeps at least 100,000 bytes.
use std::collections::{BTreeMap, HashSet};

struct Sheet(Vec<u8>);

impl Clone for Sheet {
    #[inline(never)]
    fn clone(&self) -> Self {
        let mut cells = self.0.repeat(200_000);
        cells.pop();
        Sheet(cells)
    }
}

trait Pad {
    fn pad(&mut self);
}

impl Pad for String {
    #[inline(never)]
    fn pad(&mut self) {
        self.extend((0..200_000).map(|_| 'x'));
    }
}

#[inline(never)]
fn hashed(count: u32) -> HashSet<u32> {
    (0..count).collect()
}

#[inline(never)]
fn sorted(count: u32) -> BTreeMap<u32, [u8; 500]> {
    let mut map = BTreeMap::new();
    for key in 0..count {
        map.insert(key, [1; 500]);
    }
    map
}

#[inline(never)]
fn called_back(width: usize) -> String {
    format!("{:1$}", "", width).repeat(200)
}

fn keep<T>(value: T) {
    let address = Box::into_raw(Box::new(value));
    // SAFETY: it reads a local. The compiler must now make the value.
    unsafe { std::ptr::read_volatile(&address) };
}

fn main() {
    let one = std::env::args().count();
    let mut text = String::new();
    text.pad();
    keep(text);
    keep(Sheet(vec![1; one]).clone());
    keep(hashed(30_000 * one as u32));
    keep(sorted(300 * one as u32));
    keep((0..one).map(|i| called_back(1000 + i)).collect::<Vec<_>>());
}
