//! The PTX instructions whose effects are known, by the first word of their mnemonics.

/// With no address among their operands, these touch no memory that a kernel can read.
pub(super) const REGISTERS_ONLY: &str = "\
    abs activemask add addc and bar bfe bfi bfind bmsk bra brev brkpt brx clmad \
    clusterlaunchcontrol clz cnot copysign cos cp createpolicy cvt div dp2a dp4a elect ex2 exit \
    fma fns getctarank isspacep istypep lg2 lop3 mad mad24 madc mapa match max min mma mov \
    movmatrix mul mul24 nanosleep neg not or pmevent popc prmt rcp redux rem ret rsqrt sad selp \
    set setmaxnreg setp shf shfl shl shr sin slct sqrt sub subc szext tanh tcgen05 testp trap \
    vabsdiff vabsdiff2 vabsdiff4 vadd vadd2 vadd4 vavrg2 vavrg4 vmad vmax vmax2 vmax4 vmin vmin2 \
    vmin4 vote vset vset2 vset4 vshl vshr vsub vsub2 vsub4 wgmma wmma xor";

/// These hand their data to an instruction elsewhere, in another lane.
pub(super) const HANDING_ON: &str = "\
    mma movmatrix redux shfl";

/// These read at their address.
pub(super) const LOADS: &str = "\
    applypriority createpolicy ld ldmatrix ldu prefetch prefetchu suld suq tex tld4 txq";

/// These write at their first address.
pub(super) const STORES: &str = "\
    atom red st stmatrix";

/// These may write memory that none of their addresses names.
pub(super) const BLIND_WRITERS: &str = "\
    clusterlaunchcontrol cp discard multimem sured sust tensormap";

/// These directives declare memory.
pub(super) const DECLARATIONS: &str = "\
    const extern global local shared";

pub(super) fn among(list: &str, word: &str) -> bool {
    list.split(' ').any(|listed| listed == word)
}
