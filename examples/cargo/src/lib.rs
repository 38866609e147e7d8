//! Two steps of a photo pipeline, with one thread for each pixel: a blur and a tone curve.

#![no_std]
#![feature(abi_ptx, stdarch_nvptx)]

use core::arch::nvptx;

/// One channel of an image in device memory, row after row.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct Plane {
    pixels: *mut f32,
    width: u32,
    height: u32,
}

impl Plane {
    /// This thread's pixel, if it has one.
    fn own_position(self) -> Option<(u32, u32)> {
        // SAFETY: these only read the thread's own registers.
        let (x, y) = unsafe {
            (
                nvptx::_block_idx_x() * nvptx::_block_dim_x() + nvptx::_thread_idx_x(),
                nvptx::_block_idx_y() * nvptx::_block_dim_y() + nvptx::_thread_idx_y(),
            )
        };
        (x < self.width && y < self.height).then_some((x, y))
    }

    /// The edges repeat for ever.
    fn at(self, x: u32, y: u32) -> *mut f32 {
        let (x, y) = (x.min(self.width - 1), y.min(self.height - 1));
        self.pixels.wrapping_add(y as usize * self.width as usize + x as usize)
    }
}

/// A symmetric filter: the weight of the centre, then those of each distance from it.
#[repr(C)]
pub struct Filter {
    weights: [f32; 32],
    radius: u32,
}

/// A polynomial, from the highest power down.
#[repr(C)]
pub struct Curve {
    coefficients: [f32; 12],
    terms: u32,
}

/// One pass of a separable blur, along `(dx, dy)`.
///
/// # Safety
/// The planes have the same size, and do not overlap.
#[unsafe(no_mangle)]
pub unsafe extern "ptx-kernel" fn blur(from: Plane, to: Plane, filter: Filter, dx: u32, dy: u32) {
    let Some((x, y)) = to.own_position() else { return };
    let read = |x, y| unsafe { *from.at(x, y) };
    let mut sum = filter.weights[0] * read(x, y);
    for (distance, weight) in (1..=filter.radius).zip(&filter.weights[1..]) {
        let (dx, dy) = (dx * distance, dy * distance);
        sum += weight * (read(x.saturating_sub(dx), y.saturating_sub(dy)) + read(x + dx, y + dy));
    }
    unsafe { *to.at(x, y) = sum };
}

/// Maps each pixel through one of two curves, by the side of `pivot` on which it lies.
///
/// # Safety
/// Nothing else uses the plane.
#[unsafe(no_mangle)]
pub unsafe extern "ptx-kernel" fn tone(plane: Plane, shadows: Curve, lights: Curve, pivot: f32) {
    let Some((x, y)) = plane.own_position() else { return };
    let pixel = unsafe { &mut *plane.at(x, y) };
    let curve = if *pixel < pivot { &shadows } else { &lights };
    let terms = 0..curve.coefficients.len().min(curve.terms as usize);
    *pixel = terms.fold(0.0, |sum, term| sum * *pixel + curve.coefficients[term]);
}

#[panic_handler]
fn panic(_: &core::panic::PanicInfo) -> ! {
    // SAFETY: a trap ends the launch with an error.
    unsafe { nvptx::trap() }
}
