// SPDX-License-Identifier: MIT
//! A program whose allocator is counted and sampled. It takes its options from
//! `HOST_HEAPTALLY`, such as `record=host.htr,sample-bytes=on`.
mod heaptally;

#[global_allocator]
static ALLOCATOR: heaptally::Counted = heaptally::Counted;

#[inline(never)]
fn load_pages(count: usize) -> Vec<Vec<u8>> {
    (0..count).map(|_| vec![1; 4096]).collect()
}

fn main() {
    let mut pages = std::thread::spawn(|| load_pages(1000)).join().unwrap();

    heaptally::print_snapshot();
    pages.truncate(250);
    heaptally::print_snapshot();
}
