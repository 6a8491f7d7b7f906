//go:build !purego

#include "go_asm.h"
#include "textflag.h"

// Four registers hold a group of eight blocks, one register for each of the words
// c0 to c3. A word lies in the lower half of a 64-bit lane, so one VPMULUDQ gives
// both halves of eight products. Nothing reads a lane's upper half, so a product
// serves as its own lower word. Four groups go through the rounds together, which
// hides the latency of the multiplications.

#define KEY0    Z16
#define KEY1    Z17
#define P       Z18
#define Q       Z19
#define MULA    Z20
#define MULB    Z21
#define PRODUCT Z22
#define STRIDE  Z23
#define FIRST2  Z24
#define SECOND0 Z25
#define SECOND2 Z26
#define SECOND3 Z27
#define LOWER   K1 // a mask of the lanes' lower halves

#define XOR3 $0x96 // the truth table of a ^ b ^ c
#define SWAP $0xb1 // the halves of each lane

// START takes the next eight counters through the first two rounds, as run.start
// does. The counters go up by eight, so their first products go up by STRIDE.
#define START(c0, c1, c2, c3) \
	VMOVDQA64 PRODUCT, c2;             \
	VPADDQ    STRIDE, c2, PRODUCT;     \
	VPSRLQ    $32, c2, c1;             \
	VPXORD    FIRST2, c1, c1;          \
	VPMULUDQ  MULB, c1, c1;            \
	VPSHUFD   SWAP, c1, c0;            \
	VPXORD    SECOND0, c0, c0;         \
	VPXORD    SECOND2, c2, c2;         \
	VMOVDQA64 SECOND3, c3

// ROUND is round4x32. It leaves the new c0 to c3 in the registers of the old c1,
// c2, c3 and c0. One upper half comes by a shift and the other by a shuffle, since
// those run on different ports.
#define ROUND(c0, c1, c2, c3) \
	VPMULUDQ   MULA, c0, c0;    \
	VPMULUDQ   MULB, c2, c2;    \
	VPSRLQ     $32, c0, P;      \
	VPSHUFD    SWAP, c2, Q;     \
	VPTERNLOGD XOR3, KEY1, P, c3; \
	VPTERNLOGD XOR3, KEY0, Q, c1

#define KEYS(i) \
	VPBROADCASTD (run_keys+8*(i))(BX), KEY0; \
	VPBROADCASTD (run_keys+8*(i)+4)(BX), KEY1

// ALL takes the four groups through round i, given the registers of their c0 to c3.
#define ALL(step, i, a0, a1, a2, a3, b0, b1, b2, b3, c0, c1, c2, c3, d0, d1, d2, d3) \
	KEYS(i);              \
	step(a0, a1, a2, a3); \
	step(b0, b1, b2, b3); \
	step(c0, c1, c2, c3); \
	step(d0, d1, d2, d3)

// LAST is the last round, which writes a group at DI and moves on. A product with
// its halves swapped is half a block, once the lower one has been mixed.
#define LAST(c0, c1, c2, c3) \
	VPMULUDQ    MULA, c0, c0;             \
	VPMULUDQ    MULB, c2, c2;             \
	VPSHUFD     SWAP, c0, P;              \
	VPSHUFD     SWAP, c2, Q;              \
	VPTERNLOGD  XOR3, KEY1, c3, LOWER, P; \
	VPTERNLOGD  XOR3, KEY0, c1, LOWER, Q; \
	VPUNPCKLQDQ P, Q, c0;                 \
	VPUNPCKHQDQ P, Q, c2;                 \
	VMOVDQU64   c0, 0(DI);                \
	VMOVDQU64   c2, 64(DI);               \
	ADDQ        $128, DI

// The lanes have the blocks 0 4 1 5 2 6 3 7, so that LAST writes them in order.
DATA blocks<>+0(SB)/8, $0x0703060205010400
GLOBL blocks<>(SB), RODATA|NOPTR, $8

#define SPLAT(value, to) \
	MOVL         value, AX; \
	VPBROADCASTD AX, to

// func fillAVX512(dst []uint32, first uint32, r *run)
TEXT ·fillAVX512(SB), NOSPLIT, $0-40
	MOVQ dst_base+0(FP), DI
	MOVQ dst_len+8(FP), CX
	MOVL first+24(FP), R8
	MOVQ r+32(FP), BX
	SPLAT($const_mul4x32a, MULA)
	SPLAT($const_mul4x32b, MULB)
	SPLAT(run_firstC2(BX), FIRST2)
	SPLAT(run_secondC0(BX), SECOND0)
	SPLAT(run_secondC2(BX), SECOND2)
	SPLAT(run_secondC3(BX), SECOND3)
	SPLAT($8, STRIDE)
	SPLAT(R8, PRODUCT)
	VPMOVZXBQ blocks<>(SB), P
	VPADDD    P, PRODUCT, PRODUCT
	VPMULUDQ  MULA, PRODUCT, PRODUCT
	VPMULUDQ  MULA, STRIDE, STRIDE
	MOVL      $0x5555, AX
	KMOVW     AX, LOWER

groups:
	START(Z0, Z1, Z2, Z3)
	START(Z4, Z5, Z6, Z7)
	START(Z8, Z9, Z10, Z11)
	START(Z12, Z13, Z14, Z15)
	ALL(ROUND, 2, Z0, Z1, Z2, Z3, Z4, Z5, Z6, Z7, Z8, Z9, Z10, Z11, Z12, Z13, Z14, Z15)
	ALL(ROUND, 3, Z1, Z2, Z3, Z0, Z5, Z6, Z7, Z4, Z9, Z10, Z11, Z8, Z13, Z14, Z15, Z12)
	ALL(ROUND, 4, Z2, Z3, Z0, Z1, Z6, Z7, Z4, Z5, Z10, Z11, Z8, Z9, Z14, Z15, Z12, Z13)
	ALL(ROUND, 5, Z3, Z0, Z1, Z2, Z7, Z4, Z5, Z6, Z11, Z8, Z9, Z10, Z15, Z12, Z13, Z14)
	ALL(ROUND, 6, Z0, Z1, Z2, Z3, Z4, Z5, Z6, Z7, Z8, Z9, Z10, Z11, Z12, Z13, Z14, Z15)
	ALL(ROUND, 7, Z1, Z2, Z3, Z0, Z5, Z6, Z7, Z4, Z9, Z10, Z11, Z8, Z13, Z14, Z15, Z12)
	ALL(ROUND, 8, Z2, Z3, Z0, Z1, Z6, Z7, Z4, Z5, Z10, Z11, Z8, Z9, Z14, Z15, Z12, Z13)
	ALL(LAST, 9, Z3, Z0, Z1, Z2, Z7, Z4, Z5, Z6, Z11, Z8, Z9, Z10, Z15, Z12, Z13, Z14)
	SUBQ $const_avx512Words, CX
	JNZ  groups

	VZEROUPPER
	RET
