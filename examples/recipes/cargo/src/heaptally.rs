// SPDX-License-Identifier: MIT
//! A `GlobalAlloc` that counts and samples what it passes on to `System`.
use std::alloc::{GlobalAlloc, Layout, System};
use std::cell::{Cell, UnsafeCell};
use std::ffi::c_void;
use std::os::raw::{c_char, c_int};
use std::ptr::null_mut;
use std::sync::atomic::{AtomicPtr, Ordering::Relaxed};
use std::sync::Once;

type Ptr = *mut c_void;

// From enum htally_struct and enum htally_format.
const STRUCT_OPTS: c_int = 1;
const STRUCT_COUNTDOWN: c_int = 2;
const STRUCT_THREAD: c_int = 6;
const FORMAT_TEXT: c_int = 0;

extern "C" {
    fn getenv(name: *const u8) -> *const c_char;
    fn dprintf(fd: c_int, format: *const u8, ...) -> c_int;

    fn htally_sizeof(which: c_int) -> usize;
    fn htally_alignof(which: c_int) -> usize;
    fn htally_opts_parse(opts: Ptr, text: *const c_char, err: *mut u8, size: usize) -> c_int;
    fn htally_new_explain(opts: Ptr, out: *mut Ptr, err: *mut u8, size: usize) -> c_int;
    fn htally_off() -> Ptr;
    fn htally_space_add(tally: Ptr, name: *const u8, unit: usize, out: *mut Ptr) -> c_int;
    fn htally_purpose_add(space: Ptr, name: *const u8, out: *mut Ptr) -> c_int;
    fn htally_count_alloc(purpose: Ptr, units: u64);
    fn htally_count_free(purpose: Ptr, units: u64);
    fn htally_count_resize(purpose: Ptr, old: u64, new: u64);
    fn htally_safepoint(tally: Ptr, countdown: Ptr, ctx: Ptr) -> bool;
    fn htally_thread_init(thread: Ptr, tally: Ptr) -> c_int;
    fn htally_alloc_note(thread: Ptr, address: *mut u8, size: usize, purpose: Ptr, kind: u32);
    fn htally_free_note(tally: Ptr, address: *mut u8);
    fn htally_snapshot_size(tally: Ptr) -> usize;
    fn htally_snapshot_take(tally: Ptr, buf: *mut u8, size: usize, out: *mut Ptr) -> c_int;
    fn htally_snapshot_write(snap: Ptr, format: c_int, fd: c_int) -> c_int;
}

/// Zeroed room for a struct. Its size is known only once the library is linked.
#[repr(C, align(16))]
struct Room<const SIZE: usize>(UnsafeCell<[u8; SIZE]>);

impl<const SIZE: usize> Room<SIZE> {
    const fn new() -> Self {
        Room(UnsafeCell::new([0; SIZE]))
    }

    unsafe fn holds(which: c_int) -> bool {
        (1..=SIZE).contains(&htally_sizeof(which)) && htally_alignof(which) <= 16
    }

    fn get(&self) -> Ptr {
        self.0.get().cast()
    }
}

type Opts = Room<16384>;
type Thread = Room<512>;
type Countdown = Room<16>;

// With constant values and no destructors, these never allocate.
thread_local! {
    static READY: Cell<bool> = const { Cell::new(false) };
    static THREAD: Thread = const { Thread::new() };
    static COUNTDOWN: Countdown = const { Countdown::new() };
}

// START orders the stores before every load.
static START: Once = Once::new();
static TALLY: AtomicPtr<c_void> = AtomicPtr::new(null_mut());
static PURPOSE: AtomicPtr<c_void> = AtomicPtr::new(null_mut());

/// Runs inside the first allocation, so it must not allocate through Rust.
unsafe fn new_instance() -> Ptr {
    let (opts, mut err, mut tally) = (Opts::new(), [0u8; 256], null_mut());
    let text = getenv(b"HOST_HEAPTALLY\0".as_ptr());

    if !(Opts::holds(STRUCT_OPTS)
        && Thread::holds(STRUCT_THREAD)
        && Countdown::holds(STRUCT_COUNTDOWN))
    {
        dprintf(
            2,
            b"heaptally's structs have outgrown their room\n\0".as_ptr(),
        );
        std::process::abort();
    }
    // The first field is the struct's size.
    *opts.get().cast::<usize>() = htally_sizeof(STRUCT_OPTS);
    if htally_opts_parse(opts.get(), text, err.as_mut_ptr(), err.len()) == 0
        && htally_new_explain(opts.get(), &mut tally, err.as_mut_ptr(), err.len()) == 0
    {
        return tally;
    }
    dprintf(2, b"heaptally is off: %s\n\0".as_ptr(), err.as_ptr());
    htally_off()
}

/// The instance, and the purpose that every allocation has.
fn handles() -> (Ptr, Ptr) {
    START.call_once(|| unsafe {
        let (tally, mut space, mut purpose) = (new_instance(), null_mut(), null_mut());

        // The first names of an instance always find room.
        htally_space_add(tally, b"heap\0".as_ptr(), 1, &mut space);
        htally_purpose_add(space, b"rust\0".as_ptr(), &mut purpose);
        TALLY.store(tally, Relaxed);
        PURPOSE.store(purpose, Relaxed);
    });
    (TALLY.load(Relaxed), PURPOSE.load(Relaxed))
}

/// Offers a block that has been counted for sampling, and polls.
unsafe fn note(block: *mut u8, size: usize) {
    let (tally, purpose) = handles();
    let thread = THREAD.with(Room::get);

    if !READY.with(|ready| ready.replace(true)) {
        htally_thread_init(thread, tally);
    }
    htally_alloc_note(thread, block, size, purpose, 0);
    htally_safepoint(tally, COUNTDOWN.with(Room::get), null_mut());
}

unsafe fn counted(block: *mut u8, size: usize) -> *mut u8 {
    if !block.is_null() {
        htally_count_alloc(handles().1, size as u64);
        note(block, size);
    }
    block
}

pub struct Counted;

unsafe impl GlobalAlloc for Counted {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        counted(System.alloc(layout), layout.size())
    }

    unsafe fn alloc_zeroed(&self, layout: Layout) -> *mut u8 {
        counted(System.alloc_zeroed(layout), layout.size())
    }

    unsafe fn dealloc(&self, block: *mut u8, layout: Layout) {
        let (tally, purpose) = handles();

        // First, since another thread may get the address at once.
        htally_free_note(tally, block);
        htally_count_free(purpose, layout.size() as u64);
        System.dealloc(block, layout);
    }

    unsafe fn realloc(&self, block: *mut u8, layout: Layout, size: usize) -> *mut u8 {
        let (tally, purpose) = handles();

        htally_free_note(tally, block);
        let moved = System.realloc(block, layout, size);
        if !moved.is_null() {
            htally_count_resize(purpose, layout.size() as u64, size as u64);
            note(moved, size);
        }
        moved
    }
}

/// Prints the counters to standard output, without adding to them.
pub fn print_snapshot() {
    let (tally, mut snap) = (handles().0, null_mut());

    unsafe {
        let layout = Layout::from_size_align_unchecked(htally_snapshot_size(tally), 1);
        let buf = System.alloc(layout);

        if buf.is_null() {
            return;
        }
        if htally_snapshot_take(tally, buf, layout.size(), &mut snap) == 0 {
            htally_snapshot_write(snap, FORMAT_TEXT, 1);
        }
        System.dealloc(buf, layout);
    }
}
