//! A convolution's workspace does not grow with the batch. It has a process to itself, as it
//! watches the allocator.

use std::alloc::{GlobalAlloc, Layout, System};
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use rekern::layers::{self, Conv, Shape, Window};
use rekern::{Result, View, ViewMut};

static LIVE: AtomicUsize = AtomicUsize::new(0);
static PEAK: AtomicUsize = AtomicUsize::new(0);

struct Watched;

// SAFETY: every call goes on to the system's allocator unchanged.
unsafe impl GlobalAlloc for Watched {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        PEAK.fetch_max(LIVE.fetch_add(layout.size(), Relaxed) + layout.size(), Relaxed);
        // SAFETY: the caller's promise.
        unsafe { System.alloc(layout) }
    }

    unsafe fn dealloc(&self, memory: *mut u8, layout: Layout) {
        LIVE.fetch_sub(layout.size(), Relaxed);
        // SAFETY: the caller's promise.
        unsafe { System.dealloc(memory, layout) }
    }
}

#[global_allocator]
static ALLOCATOR: Watched = Watched;

/// The most bytes that a forward and a backward pass hold beyond their operands.
fn workspace(batch: usize) -> Result<usize> {
    let conv = Conv::new(Shape::new(3, &[9, 14])?, Window::new(&[3, 2], &[1, 1], &[1, 0])?, 4);
    let (x_cols, y_cols) = (conv.input.cols(), conv.output_shape()?.cols());
    let [x, filter, mut y, mut dx, mut d_filter] =
        [batch * x_cols, 72, batch * y_cols, batch * x_cols, 72].map(|len| vec![1.0_f32; len]);
    let (x, filter) = (View::new(&x, batch, x_cols)?, View::new(&filter, 4, 18)?);
    let y = ViewMut::new(&mut y, batch, y_cols)?;

    let operands = LIVE.load(Relaxed);
    PEAK.store(operands, Relaxed);
    layers::conv(y, x, filter, conv)?;
    layers::conv_grad_data(ViewMut::new(&mut dx, batch, x_cols)?, filter, y.as_view(), conv)?;
    layers::conv_grad_filter(ViewMut::new(&mut d_filter, 4, 18)?, x, y.as_view(), conv)?;
    Ok(PEAK.load(Relaxed) - operands)
}

#[test]
fn the_workspace_does_not_grow_with_the_batch() -> Result<()> {
    rekern::set_num_threads(1)?;
    // Small samples are joined into tiles. One alone has another shape, for which a product may pack more.
    let (one, full) = (workspace(1)?, workspace(64)?);
    assert!((1..2 * full).contains(&one), "{one} bytes for one sample, {full} for many");
    assert_eq!(workspace(256)?, full);
    Ok(())
}
