//go:build !purego

#include "go_asm.h"
#include "textflag.h"

// Four registers hold a group of eight blocks, one register for each of the words
// c0 to c3. A word lies in the lower half of a 64-bit lane, so one VPMULUDQ gives
// both halves of eight products. Nothing reads a lane's upper half, so a product
// serves as its own lower word. Four groups go through the rounds together, which
// hides the latency of the multiplications.

#define K0      Z16
#define K1      Z17
#define P       Z18
#define Q       Z19
#define MULA    Z20
#define MULB    Z21
#define COUNTER Z22
#define EIGHT   Z23
#define FIRST2  Z24
#define SECOND0 Z25
#define SECOND2 Z26
#define SECOND3 Z27
#define PAIRS   Z28

#define XOR3 $0x96 // the truth table of a ^ b ^ c
#define SWAP $0xb1 // the halves of each lane

// START takes the next eight counters through the first two rounds, as run.start does.
#define START(c0, c1, c2, c3) \
	VPMULUDQ  MULA, COUNTER, c2;       \
	VPADDD    EIGHT, COUNTER, COUNTER; \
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
	VPTERNLOGD XOR3, K1, P, c3; \
	VPTERNLOGD XOR3, K0, Q, c1

#define KEYS(i) \
	VPBROADCASTD (run_keys+8*(i))(BX), K0; \
	VPBROADCASTD (run_keys+8*(i)+4)(BX), K1

// FOUR takes all the groups through four rounds from round i, after which each
// word is back in its own register.
#define FOUR(i) \
	KEYS(i+0); ROUND(Z0, Z1, Z2, Z3); ROUND(Z4, Z5, Z6, Z7); ROUND(Z8, Z9, Z10, Z11); ROUND(Z12, Z13, Z14, Z15); \
	KEYS(i+1); ROUND(Z1, Z2, Z3, Z0); ROUND(Z5, Z6, Z7, Z4); ROUND(Z9, Z10, Z11, Z8); ROUND(Z13, Z14, Z15, Z12); \
	KEYS(i+2); ROUND(Z2, Z3, Z0, Z1); ROUND(Z6, Z7, Z4, Z5); ROUND(Z10, Z11, Z8, Z9); ROUND(Z14, Z15, Z12, Z13); \
	KEYS(i+3); ROUND(Z3, Z0, Z1, Z2); ROUND(Z7, Z4, Z5, Z6); ROUND(Z11, Z8, Z9, Z10); ROUND(Z15, Z12, Z13, Z14)

// STORE writes a group at DI and moves on. It first joins c0 with c1 and c2 with c3,
// so that each lane holds half a block.
#define STORE(c0, c1, c2, c3) \
	VPERMT2D    c1, PAIRS, c0; \
	VPERMT2D    c3, PAIRS, c2; \
	VPUNPCKLQDQ c2, c0, c1;    \
	VPUNPCKHQDQ c2, c0, c3;    \
	VMOVDQU64   c1, 0(DI);     \
	VMOVDQU64   c3, 64(DI);    \
	ADDQ        $128, DI

// The lanes have the blocks 0 4 1 5 2 6 3 7, so that STORE writes them in order.
DATA blocks<>+0(SB)/8, $0x0703060205010400
GLOBL blocks<>(SB), RODATA|NOPTR, $8

// The indexes that pair the lower word of each lane with that of a second register.
DATA pairs<>+0(SB)/8, $0x1606140412021000
DATA pairs<>+8(SB)/8, $0x1e0e1c0c1a0a1808
GLOBL pairs<>(SB), RODATA|NOPTR, $16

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
	SPLAT($8, EIGHT)
	SPLAT(run_firstC2(BX), FIRST2)
	SPLAT(run_secondC0(BX), SECOND0)
	SPLAT(run_secondC2(BX), SECOND2)
	SPLAT(run_secondC3(BX), SECOND3)
	SPLAT(R8, COUNTER)
	VPMOVZXBQ blocks<>(SB), P
	VPADDD    P, COUNTER, COUNTER
	VPMOVZXBD pairs<>(SB), PAIRS

groups:
	START(Z0, Z1, Z2, Z3)
	START(Z4, Z5, Z6, Z7)
	START(Z8, Z9, Z10, Z11)
	START(Z12, Z13, Z14, Z15)
	FOUR(2)
	FOUR(6)
	STORE(Z0, Z1, Z2, Z3)
	STORE(Z4, Z5, Z6, Z7)
	STORE(Z8, Z9, Z10, Z11)
	STORE(Z12, Z13, Z14, Z15)
	SUBQ $const_avx512Words, CX
	JNZ  groups

	VZEROUPPER
	RET
