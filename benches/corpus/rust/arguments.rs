//! Aggregates, enums, slices and views as kernel arguments.
//! A kernel that writes an argument has a name that starts with `write_`.
#![no_std]
#![feature(abi_ptx, stdarch_nvptx)]
#![allow(improper_ctypes_definitions, dead_code)]

use core::arch::nvptx;

#[panic_handler]
fn panic(_: &core::panic::PanicInfo) -> ! {
    unsafe { nvptx::trap() }
}

#[inline]
fn thread_index() -> usize {
    let (block, block_size, thread) =
        unsafe { (nvptx::_block_idx_x(), nvptx::_block_dim_x(), nvptx::_thread_idx_x()) };
    block as usize * block_size as usize + thread as usize
}

#[derive(Clone, Copy)]
#[repr(C)]
pub struct Filter {
    taps: [f32; 16],
    length: usize,
}

impl Filter {
    #[inline]
    fn apply(&self, signal: &[f32], start: usize) -> f32 {
        let (mut sum, mut k) = (0.0, 0);
        while k < self.length {
            sum = sum + self.taps[k] * signal[start + k];
            k = k + 1;
        }
        sum
    }
}

pub struct Matrix<'a> {
    cells: &'a [f32],
    columns: usize,
}

pub enum Source<'a> {
    Constant(f32),
    Table([f32; 8]),
    Memory(&'a [f32]),
}

#[inline(never)]
fn apply_out_of_line(filter: &Filter, signal: &[f32], start: usize) -> f32 {
    filter.apply(signal, start)
}

#[inline(never)]
fn cell(matrix: &Matrix, row: usize, column: usize) -> f32 {
    matrix.cells[row * matrix.columns + column]
}

macro_rules! kernels {
    ($(fn $name:ident $arguments:tt $body:block)*) => {
        $(#[unsafe(no_mangle)] pub extern "ptx-kernel" fn $name $arguments $body)*
    };
}

kernels! {
    fn scale_and_add(a: f32, x: &[f32], y: &mut [f32]) {
        let i = thread_index();
        y[i] = a * x[i] + y[i];
    }

    fn look_up(table: [f32; 32], keys: &[usize], out: &mut [f32]) {
        out[thread_index()] = table[keys[thread_index()] & 31];
    }

    fn convolve(filter: Filter, signal: &[f32], out: &mut [f32]) {
        out[thread_index()] = filter.apply(signal, thread_index());
    }

    fn select_by_reference(edge: Filter, inner: Filter, signal: &[f32], out: &mut [f32]) {
        let filter = if thread_index() < 16 { &edge } else { &inner };
        out[thread_index()] = filter.apply(signal, thread_index());
    }

    fn select_by_value(first: Filter, second: Filter, pass: usize, signal: &[f32], out: &mut [f32]) {
        let filter = if pass < 1 { first } else { second };
        out[thread_index()] = filter.apply(signal, thread_index());
    }

    fn argument_or_memory(standard: Filter, custom: &[Filter], count: usize, signal: &[f32], out: &mut [f32]) {
        let i = thread_index();
        let filter = if i < count { &custom[i] } else { &standard };
        out[i] = filter.apply(signal, i);
    }

    fn borrow_in_call(filter: Filter, signal: &[f32], out: &mut [f32]) {
        out[thread_index()] = apply_out_of_line(&filter, signal, thread_index());
    }

    fn subtract_diagonals(a: Matrix, b: Matrix, out: &mut [f32]) {
        let i = thread_index();
        out[i] = cell(&a, i, i) - cell(&b, i, i);
    }

    fn gather_columns(columns: [&[f32]; 4], out: &mut [f32]) {
        let i = thread_index();
        out[i] = columns[i & 3][i];
    }

    fn rows_in_memory(rows: &[&[f32]], column: usize, out: &mut [f32]) {
        out[thread_index()] = rows[thread_index()][column];
    }

    fn match_source(source: Source, out: &mut [f32]) {
        let i = thread_index();
        out[i] = match &source {
            Source::Constant(value) => *value,
            Source::Table(table) => table[i & 7],
            Source::Memory(values) => values[i],
        };
    }

    fn write_one_tap(mut filter: Filter, muted: usize, signal: &[f32], out: &mut [f32]) {
        filter.taps[muted] = 0.0;
        out[thread_index()] = filter.apply(signal, thread_index());
    }

    fn write_length(mut filter: Filter, signal: &[f32], out: &mut [f32]) {
        let i = thread_index();
        if i < filter.length {
            filter.length = i;
        }
        out[i] = filter.apply(signal, i);
    }
}
