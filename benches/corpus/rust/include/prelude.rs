// The few parts of `core` that the kernels use, so that they build without a `core` for nvptx64.

#[lang = "pointee_sized"]
pub trait PointeeSized {}
#[lang = "meta_sized"]
pub trait MetaSized: PointeeSized {}
#[lang = "sized"]
pub trait Sized: MetaSized {}
#[lang = "copy"]
pub trait Copy {}
#[lang = "freeze"]
unsafe auto trait Freeze {}
#[lang = "unpin"]
auto trait Unpin {}
#[lang = "unsafe_unpin"]
unsafe auto trait UnsafeUnpin {}
#[lang = "legacy_receiver"]
trait LegacyReceiver {}
impl<T: PointeeSized> LegacyReceiver for &T {}
impl<T: PointeeSized> LegacyReceiver for &mut T {}
#[lang = "drop_in_place"]
unsafe fn drop_in_place<T: PointeeSized>(_: *mut T) {}

impl Copy for bool {}
impl Copy for u32 {}
impl Copy for usize {}
impl Copy for f32 {}
impl<T: PointeeSized> Copy for &T {}
impl<T: Copy, const N: usize> Copy for [T; N] {}

// The compiler turns operators on primitive types into instructions, so these bodies do not recurse.
macro_rules! operator {
    ($lang:literal, $name:ident, $method:ident, $op:tt, $($number:ty),*) => {
        #[lang = $lang]
        pub trait $name<Rhs = Self> {
            type Output;
            fn $method(self, rhs: Rhs) -> Self::Output;
        }
        $(impl $name for $number {
            type Output = Self;
            #[inline]
            fn $method(self, rhs: Self) -> Self { self $op rhs }
        })*
    };
}
operator!("add", Add, add, +, usize, f32);
operator!("sub", Sub, sub, -, usize, f32);
operator!("mul", Mul, mul, *, usize, f32);
operator!("bitand", BitAnd, bitand, &, usize);

#[lang = "partial_ord"]
pub trait PartialOrd<Rhs = Self> {
    fn lt(&self, rhs: &Rhs) -> bool;
}
impl PartialOrd for usize {
    #[inline]
    fn lt(&self, rhs: &Self) -> bool { *self < *rhs }
}

#[lang = "index"]
pub trait Index<I> {
    type Output: ?Sized;
    fn index(&self, i: I) -> &Self::Output;
}
#[lang = "index_mut"]
pub trait IndexMut<I>: Index<I> {
    fn index_mut(&mut self, i: I) -> &mut Self::Output;
}

// The same goes for indexing arrays and slices.
macro_rules! indexable {
    ([$($generics:tt)*] $collection:ty) => {
        impl<$($generics)*> Index<usize> for $collection {
            type Output = T;
            #[inline]
            fn index(&self, i: usize) -> &T { &self[i] }
        }
        impl<$($generics)*> IndexMut<usize> for $collection {
            #[inline]
            fn index_mut(&mut self, i: usize) -> &mut T { &mut self[i] }
        }
    };
}
indexable!([T][T]);
indexable!([T, const N: usize] [T; N]);

#[lang = "panic_location"]
struct Location<'a> {
    file: &'a str,
    line: u32,
    column: u32,
}

#[lang = "panic_bounds_check"]
#[track_caller]
#[inline]
fn panic_bounds_check(_index: usize, _length: usize) -> ! {
    trap()
}

unsafe extern "C" {
    #[link_name = "llvm.trap"]
    safe fn trap() -> !;
    #[link_name = "llvm.nvvm.read.ptx.sreg.tid.x"]
    safe fn thread() -> u32;
    #[link_name = "llvm.nvvm.read.ptx.sreg.ctaid.x"]
    safe fn block() -> u32;
    #[link_name = "llvm.nvvm.read.ptx.sreg.ntid.x"]
    safe fn block_size() -> u32;
}

#[inline]
pub fn thread_index() -> usize {
    block() as usize * block_size() as usize + thread() as usize
}
