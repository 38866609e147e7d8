//! Each expected value is worked out from the instruction's definition in the PTX ISA.

use super::{Unit, computation};
use crate::tools::check::ptx::types::low_bits;

/// A mnemonic, its operands, and the width and value of its result.
type Case = (&'static str, &'static [u64], u32, u64);

#[track_caller]
fn hold(cases: &[Case]) {
    let mut unit = Unit::default();
    for &(mnemonic, given, bits, expected) in cases {
        let mut operands = [0; 4];
        operands[..given.len()].copy_from_slice(given);
        let result =
            computation(mnemonic).unwrap_or_else(|| panic!("{mnemonic}"))(operands, &mut unit);
        assert_eq!(
            format!("{:#x}", low_bits(result, bits)),
            format!("{expected:#x}"),
            "{mnemonic}"
        );
    }
}

#[test]
fn integers() {
    hold(&[
        ("add.sat.s32", &[0x7fff_fff0, 0x20], 32, 0x7fff_ffff),
        ("add.s16x2", &[0x0001_ffff, 0x0001_0002], 32, 0x0002_0001),
        ("mul.hi.s32", &[0xffff_fffe, 3], 32, 0xffff_ffff),
        ("mul.hi.u64", &[!0, !0], 64, !1),
        ("mul.wide.s16", &[0xffff, 2], 32, 0xffff_fffe),
        ("mad.wide.u32", &[0xffff_ffff, 2, 1 << 40], 64, 0x101_ffff_fffe),
        ("mul24.lo.s32", &[0x01ff_ffff, 2], 32, 0xffff_fffe),
        ("div.s32", &[0xffff_fff9, 2], 32, 0xffff_fffd),
        ("rem.s32", &[0xffff_fff9, 2], 32, 0xffff_ffff),
        ("min.relu.s32", &[0xffff_ffff, 4], 32, 0),
        ("max.u32", &[0xffff_ffff, 4], 32, 0xffff_ffff),
        ("dp4a.s32.u32", &[0xff02_0304, 0xff01_0101, 1000], 32, 754),
        ("dp2a.hi.s32.s32", &[0xffff_0002, 0x0304_0000, 10], 32, 15),
    ]);
}

#[test]
fn carries_pass_from_one_instruction_to_the_next() {
    hold(&[
        ("add.cc.u32", &[0xffff_ffff, 1], 32, 0),
        ("addc.cc.u32", &[5, 0], 32, 6),
        ("addc.u32", &[5, 0], 32, 5),
        ("sub.cc.s64", &[0, 1], 64, !0),
        ("subc.s64", &[5, 1], 64, 3),
        ("mad.lo.cc.u32", &[0xffff, 0x1_0001, 1], 32, 0),
        ("madc.hi.u32", &[1 << 31, 4, 7], 32, 10),
    ]);
}

#[test]
fn bits() {
    hold(&[
        ("shl.b32", &[1, 40], 32, 0),
        ("shr.s16", &[0x8000, 99], 16, 0xffff),
        ("shr.u32", &[0xffff_ffff_8000_0000, 31], 32, 1),
        ("clz.b32", &[0x0001_0000], 32, 15),
        ("brev.b32", &[6], 32, 0x6000_0000),
        ("bfind.s32", &[0xffff_fff0], 32, 3),
        ("bfind.shiftamt.u32", &[0], 32, 0xffff_ffff),
        ("bfe.s32", &[0x0000_0f00, 8, 4], 32, 0xffff_ffff),
        ("bfe.u32", &[0xf000_0000, 28, 8], 32, 0xf),
        ("bfi.b32", &[0xab, 0xffff_ffff, 8, 8], 32, 0xffff_abff),
        ("shf.l.wrap.b32", &[0x8000_0000, 1, 33], 32, 3),
        ("shf.r.clamp.b32", &[1, 7, 33], 32, 7),
        ("bmsk.clamp.b32", &[4, 8], 32, 0xff0),
        ("szext.clamp.s32", &[0x1f, 5], 32, 0xffff_ffff),
        ("lop3.b32", &[0xf0, 0xcc, 0xaa, 0x96], 32, 0x96),
        ("prmt.b32", &[0x4433_2211, 0x8877_6655, 0xf740], 32, 0xff88_5511),
        ("prmt.b32.b4e", &[0x4433_2211, 0x8877_6655, 1], 32, 0x7788_1122),
    ]);
}

#[test]
fn floats_of_each_format() {
    hold(&[
        ("add.rn.f32", &[0x3f80_0000, 0x3380_0000], 32, 0x3f80_0000),
        ("add.rp.f32", &[0x3f80_0000, 1], 32, 0x3f80_0001),
        ("div.rz.f32", &[0x3f80_0000, 0x4040_0000], 32, 0x3eaa_aaaa),
        ("fma.rm.f32", &[0x3f80_0001, 0x3f80_0001, 0xbf80_0002], 32, 0x2880_0000),
        ("fma.rn.f32", &[0x3f80_0001, 0x3f80_0001, 0xbf80_0002], 32, 0),
        ("sqrt.rz.f64", &[0x4000_0000_0000_0000], 64, 0x3ff6_a09e_667f_3bcc),
        ("mul.sat.f32", &[0x4000_0000, 0x4000_0000], 32, 0x3f80_0000),
        ("min.f32", &[0x7fc0_0000, 0x4000_0000], 32, 0x4000_0000),
        ("min.NaN.f32", &[0x7fc0_0000, 0x4000_0000], 32, 0x7fff_ffff),
        ("max.f32", &[0x8000_0000, 0], 32, 0),
        ("ex2.approx.ftz.f32", &[0x4040_0000], 32, 0x4100_0000),
        ("copysign.f32", &[0x8000_0000, 0x4000_0000], 32, 0xc000_0000),
        ("add.rn.f16x2", &[0x3c00_4000, 0x3c00_4200], 32, 0x4000_4500),
        ("mul.f16", &[0x7bff, 0x4000], 16, 0x7c00),
        ("fma.rn.relu.bf16x2", &[0x4000_c000, 0x4040_4040, 0x3f80_3f80], 32, 0x40e0_0000),
        ("neg.bf16x2", &[0x4000_c000], 32, 0xc000_4000),
    ]);
}

#[test]
fn conversions() {
    hold(&[
        ("cvt.s64.s8", &[0x180], 64, !0x7f),
        ("cvt.u32.u16", &[0xf_8000], 32, 0x8000),
        ("cvt.sat.u8.s32", &[0xffff_ffff], 16, 0),
        ("cvt.rni.s32.f32", &[0x4020_0000], 32, 2),
        ("cvt.rzi.u16.f32", &[0x4f00_0000], 16, 0xffff),
        ("cvt.rmi.f32.f32", &[0xbf00_0000], 32, 0xbf80_0000),
        ("cvt.rn.f32.u64", &[0x1000_0010_0000_0001], 32, 0x5d80_0001),
        ("cvt.rz.f32.s32", &[0x7fff_ffff], 32, 0x4eff_ffff),
        ("cvt.f32.bf16", &[0xc040], 32, 0xc040_0000),
        ("cvt.rn.f16x2.f32", &[0x3f80_0000, 0x4000_0000], 32, 0x3c00_4000),
        ("cvt.rn.satfinite.f16.f32", &[0x4f00_0000], 16, 0x7bff),
    ]);
}

#[test]
fn comparisons() {
    hold(&[
        ("setp.lt.s32", &[0xffff_ffff, 0], 2, 0b01),
        ("setp.lt.u32", &[0xffff_ffff, 0], 2, 0b10),
        ("setp.gtu.and.f32", &[0x7fc0_0000, 0, 1], 2, 0b01),
        ("setp.ne.f32", &[0x7fc0_0000, 0], 1, 0),
        ("setp.eq.f16x2", &[0x3c00_0000, 0x3c00_3c00], 2, 0b10),
        ("set.ge.f32.s32", &[3, 3], 32, 0x3f80_0000),
        ("set.lt.u32.f16x2", &[0x0000_4000, 0x3c00_3c00], 32, 0xffff_0000),
        ("slct.b32.s32", &[1, 2, 0xffff_ffff], 32, 2),
        ("testp.subnormal.f32", &[1], 1, 1),
    ]);
}

#[test]
fn a_modifier_that_is_not_known_is_not_ignored() {
    for mnemonic in ["cvt.rna.tf32.f32", "min.xorsign.abs.f32", "mad.hi.sat.s32", "mma.sync.f32"] {
        assert!(computation(mnemonic).is_none(), "{mnemonic}");
    }
}
