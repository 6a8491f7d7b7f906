//go:build !purego

#include "go_asm.h"
#include "textflag.h"

// Four registers hold a group of eight blocks, one register for each of the
// words c0 to c3. Two groups go through the rounds together, which hides the
// latency of the multiplications. The two 128-bit halves of a register never
// mix, so the comments show one half, with the blocks a, b, c and d.
//
// VPMULUDQ multiplies only every other word, so a register needs two of them.
// VSHUFPS gathers the upper or the lower words of both results in one step, but
// swaps the middle two blocks. Instead of undoing that, c0 and c1 are kept in
// the order [a b c d], and c2 and c3 in the order [a c b d]: a round feeds each
// pair from the other one's product, so the swap is just what is needed.

#define K0   Y8
#define K1   Y9
#define T0   Y10
#define T1   Y11
#define T2   Y12
#define T3   Y13
#define MULA Y14
#define MULB Y15

#define UPPER $0xdd
#define LOWER $0x88

// MULTIPLY leaves the products for a and c in even, and for b and d in odd.
#define MULTIPLY(by, words, even, odd) \
	VPSRLQ   $32, words, odd; \
	VPMULUDQ by, words, even; \
	VPMULUDQ by, odd, odd

// START takes the next eight counters, whose first words count up from R8,
// through the first two rounds as run.start does.
#define START(c0, c1, c2, c3) \
	VMOVD        R8, X10;               \
	VPBROADCASTD X10, c0;               \
	VPADDD       offsets<>(SB), c0, c0; \
	ADDL         $8, R8;                \
	MULTIPLY(MULA, c0, T0, T1);         \
	VPBROADCASTD run_firstC2(BX), K0;   \
	VSHUFPS      UPPER, T1, T0, c2;     \
	VPXOR        K0, c2, c2;            \
	MULTIPLY(MULB, c2, T2, T3);         \
	VPBROADCASTD run_secondC0(BX), K0;  \
	VPBROADCASTD run_secondC2(BX), K1;  \
	VSHUFPS      UPPER, T3, T2, c0;     \
	VPXOR        K0, c0, c0;            \
	VSHUFPS      LOWER, T3, T2, c1;     \
	VSHUFPS      LOWER, T1, T0, c2;     \
	VPXOR        K1, c2, c2;            \
	VPBROADCASTD run_secondC3(BX), c3

// ROUND is round4x32.
#define ROUND(c0, c1, c2, c3) \
	MULTIPLY(MULA, c0, T0, T1); \
	MULTIPLY(MULB, c2, T2, T3); \
	VPXOR   K0, c1, c1;         \
	VPXOR   K1, c3, c3;         \
	VSHUFPS UPPER, T3, T2, c0;  \
	VSHUFPS UPPER, T1, T0, c2;  \
	VPXOR   c1, c0, c0;         \
	VPXOR   c3, c2, c2;         \
	VSHUFPS LOWER, T3, T2, c1;  \
	VSHUFPS LOWER, T1, T0, c3

// BOTH takes both groups through round i.
#define BOTH(i) \
	VPBROADCASTD (run_keys+8*i)(BX), K0;   \
	VPBROADCASTD (run_keys+8*i+4)(BX), K1; \
	ROUND(Y0, Y1, Y2, Y3);                 \
	ROUND(Y4, Y5, Y6, Y7)

// STORE writes a group at DI and moves on. It first pairs up the words, so that
// T0 to T3 hold the half blocks [a b], [c d], [a c] and [b d].
#define STORE(c0, c1, c2, c3) \
	VPUNPCKLDQ c1, c0, T0;       \
	VPUNPCKHDQ c1, c0, T1;       \
	VPUNPCKLDQ c3, c2, T2;       \
	VPUNPCKHDQ c3, c2, T3;       \
	VSHUFPD    $0x0, T2, T0, c0; \
	VSHUFPD    $0x5, T3, T0, c1; \
	VSHUFPD    $0xa, T2, T1, c2; \
	VSHUFPD    $0xf, T3, T1, c3; \
	VMOVDQU    c0, 0(DI);        \
	VMOVDQU    c1, 32(DI);       \
	VMOVDQU    c2, 64(DI);       \
	VMOVDQU    c3, 96(DI);       \
	ADDQ       $128, DI

// The lower halves have the blocks 0 2 4 6 and the upper ones 1 3 5 7, so that
// each register that STORE writes holds two neighbours.
DATA offsets<>+0(SB)/8, $0x0000000200000000
DATA offsets<>+8(SB)/8, $0x0000000600000004
DATA offsets<>+16(SB)/8, $0x0000000300000001
DATA offsets<>+24(SB)/8, $0x0000000700000005
GLOBL offsets<>(SB), RODATA|NOPTR, $32

DATA multipliers<>+0(SB)/8, $const_mul4x32a
DATA multipliers<>+8(SB)/8, $const_mul4x32b
GLOBL multipliers<>(SB), RODATA|NOPTR, $16

// func fillAVX2(dst []uint32, first uint32, r *run)
TEXT ·fillAVX2(SB), NOSPLIT, $0-40
	MOVQ         dst_base+0(FP), DI
	MOVQ         dst_len+8(FP), CX
	MOVL         first+24(FP), R8
	MOVQ         r+32(FP), BX
	VPBROADCASTQ multipliers<>+0(SB), MULA
	VPBROADCASTQ multipliers<>+8(SB), MULB

blocks:
	START(Y0, Y1, Y2, Y3)
	START(Y4, Y5, Y6, Y7)
	BOTH(2)
	BOTH(3)
	BOTH(4)
	BOTH(5)
	BOTH(6)
	BOTH(7)
	BOTH(8)
	BOTH(9)
	STORE(Y0, Y1, Y2, Y3)
	STORE(Y4, Y5, Y6, Y7)
	SUBQ $const_avx2Words, CX
	JNZ  blocks

	VZEROUPPER
	RET
