#include "textflag.h"

// In every function AX is the position, CX the length, DI the destination, and SI and DX the sources.

// PACK turns the 32 bits of BX into 32 bytes of 0 or 1 at the destination, flipped by Y12.
#define PACK_SETUP(flip) \
	VPBROADCASTQ flip, Y12; \
	VMOVDQU spread<>(SB), Y13; \
	VPBROADCASTQ constants<>+0(SB), Y14; \
	VPBROADCASTQ constants<>+8(SB), Y15

#define PACK \
	VMOVD BX, X0; \
	VPBROADCASTD X0, Y0; \
	VPSHUFB Y13, Y0, Y0; \
	VPAND Y14, Y0, Y0; \
	VPMINUB Y15, Y0, Y0; \
	VPXOR Y12, Y0, Y0; \
	VMOVDQU Y0, (DI)(AX*1)

// EIGHT runs a test that leaves four marks in Y0 for each of eight groups, and gathers the marks in BX.
#define GROUP(test, n) test(n*32); VMOVMSKPD Y0, R8; SHLL $(n*4), R8; ORL R8, BX
#define EIGHT(test) \
	XORL BX, BX; \
	GROUP(test, 0); GROUP(test, 1); GROUP(test, 2); GROUP(test, 3); \
	GROUP(test, 4); GROUP(test, 5); GROUP(test, 6); GROUP(test, 7)

#define NEXT(step) ADDQ $step, AX; CMPQ AX, CX; JLT loop

// FOLD leaves the OR of Y5's four words in AX.
#define FOLD VEXTRACTI128 $1, Y5, X0; VPOR X0, X5, X5; VPSHUFD $0xEE, X5, X0; VPOR X0, X5, X5; VMOVQ X5, AX

#define OUTSIDE64(at) VMOVDQU at(SI)(AX*8), Y1; VPCMPGTQ Y1, Y10, Y0; VPCMPGTQ Y11, Y1, Y1; VPOR Y1, Y0, Y0
#define OUTSIDE32(n) \
	VMOVDQU (n*32)(SI)(AX*4), Y1; VPCMPGTD Y1, Y10, Y0; VPCMPGTD Y11, Y1, Y1; VPOR Y1, Y0, Y0; \
	VMOVMSKPS Y0, R8; SHLL $(n*8), R8; ORL R8, BX
#define WITHINFLOAT(at) VMOVUPD at(SI)(AX*8), Y1; VCMPPD $0x1D, Y10, Y1, Y0; VCMPPD $0x12, Y11, Y1, Y1; VANDPD Y1, Y0, Y0
#define LESS64(at) VMOVDQU at(DX)(AX*8), Y1; VPCMPGTQ at(SI)(AX*8), Y1, Y0

// a is a number, and is not at or above b.
#define LESSFLOAT(at) VMOVUPD at(SI)(AX*8), Y1; VCMPPD $0x19, at(DX)(AX*8), Y1, Y0; VCMPPD $7, Y1, Y1, Y1; VANDPD Y1, Y0, Y0

#define FLOATS(op) VMOVUPD (SI)(AX*8), Y0; op (DX)(AX*8), Y0, Y0; VMOVUPD Y0, (DI)(AX*8); \
	VMOVUPD 32(SI)(AX*8), Y1; op 32(DX)(AX*8), Y1, Y1; VMOVUPD Y1, 32(DI)(AX*8)

// spread sends byte k of a word to eight places.
DATA spread<>+0(SB)/8, $0x0000000000000000
DATA spread<>+8(SB)/8, $0x0101010101010101
DATA spread<>+16(SB)/8, $0x0202020202020202
DATA spread<>+24(SB)/8, $0x0303030303030303
GLOBL spread<>(SB), RODATA|NOPTR, $32

DATA constants<>+0(SB)/8, $0x8040201008040201  // one bit in each byte
DATA constants<>+8(SB)/8, $0x0101010101010101  // the lowest bit of each byte
DATA constants<>+16(SB)/8, $0x0000000080000000 // 2^31
DATA constants<>+24(SB)/8, $0x4330000000000000 // 2^52 as a float
DATA constants<>+32(SB)/8, $0x4530000080000000 // 2^84 + 2^63
DATA constants<>+40(SB)/8, $0x4530000080100000 // 2^84 + 2^63 + 2^52
DATA constants<>+48(SB)/8, $0x0000000800000008 // 8 in each half
GLOBL constants<>(SB), RODATA|NOPTR, $56

TEXT ·combineAVX2(SB), NOSPLIT, $0-96
	MOVQ dst_base+0(FP), DI
	MOVQ dst_len+8(FP), CX
	MOVQ a_base+24(FP), SI
	MOVQ b_base+48(FP), DX
	VPBROADCASTQ flipA+72(FP), Y10
	VPBROADCASTQ flipB+80(FP), Y11
	VPBROADCASTQ flipResult+88(FP), Y12
	VPBROADCASTQ constants<>+8(SB), Y13
	XORL AX, AX

loop:
	VPXOR (SI)(AX*1), Y10, Y0
	VPXOR (DX)(AX*1), Y11, Y1
	VPAND Y1, Y0, Y0
	VPAND Y13, Y0, Y0
	VPXOR Y12, Y0, Y0
	VMOVDQU Y0, (DI)(AX*1)
	NEXT(32)
	VZEROUPPER
	RET

TEXT ·countAVX2(SB), NOSPLIT, $0-32
	MOVQ mask_base+0(FP), DI
	MOVQ mask_len+8(FP), CX
	XORL DX, DX
	XORL AX, AX

loop:
	VMOVDQU (DI)(AX*1), Y0
	VPSLLW $7, Y0, Y0
	VPMOVMSKB Y0, BX
	POPCNTL BX, BX
	ADDQ BX, DX
	NEXT(32)
	MOVQ DX, ret+24(FP)
	VZEROUPPER
	RET

TEXT ·selectAVX2(SB), NOSPLIT, $0-64
	MOVQ dst_base+0(FP), DI
	MOVQ dst_len+8(FP), CX
	MOVQ mask_base+24(FP), SI
	MOVQ table+48(FP), R9
	VPXOR Y5, Y5, Y5
	VPBROADCASTQ constants<>+48(SB), Y6
	XORL DX, DX
	XORL AX, AX

loop:
	VMOVQ (SI)(AX*1), X0
	VPSLLW $7, X0, X0
	VPMOVMSKB X0, BX
	VPMOVZXBD (R9)(BX*8), Y0
	VPADDD Y5, Y0, Y0
	VMOVDQU Y0, (DI)(DX*4)
	POPCNTL BX, BX
	ADDQ BX, DX
	VPADDD Y6, Y5, Y5
	NEXT(8)
	MOVQ DX, ret+56(FP)
	VZEROUPPER
	RET

TEXT ·addMaskAVX2(SB), NOSPLIT, $0-48
	MOVQ dst_base+0(FP), DI
	MOVQ dst_len+8(FP), CX
	MOVQ mask_base+24(FP), SI
	VPBROADCASTQ constants<>+8(SB), Y13
	XORL AX, AX

loop:
	VPMOVZXBD (SI)(AX*1), Y0
	VPAND Y13, Y0, Y0
	VPADDD (DI)(AX*4), Y0, Y0
	VMOVDQU Y0, (DI)(AX*4)
	NEXT(8)
	VZEROUPPER
	RET

TEXT ·blendAVX2(SB), NOSPLIT, $0-96
	MOVQ dst_base+0(FP), DI
	MOVQ dst_len+8(FP), CX
	MOVQ mask_base+24(FP), SI
	MOVQ yes_base+48(FP), DX
	MOVQ no_base+72(FP), R9
	XORL AX, AX

loop:
	VPMOVZXBQ (SI)(AX*1), Y0
	VPSLLQ $63, Y0, Y0
	VMOVUPD (R9)(AX*8), Y1
	VBLENDVPD Y0, (DX)(AX*8), Y1, Y1
	VMOVUPD Y1, (DI)(AX*8)
	NEXT(4)
	VZEROUPPER
	RET

TEXT ·outside32AVX2(SB), NOSPLIT, $0-72
	MOVQ dst_base+0(FP), DI
	MOVQ dst_len+8(FP), CX
	MOVQ values_base+24(FP), SI
	VPBROADCASTQ low+48(FP), Y10
	VPBROADCASTQ high+56(FP), Y11
	PACK_SETUP(flip+64(FP))
	VPBROADCASTD X10, Y10
	VPBROADCASTD X11, Y11
	XORL AX, AX

loop:
	XORL BX, BX
	OUTSIDE32(0)
	OUTSIDE32(1)
	OUTSIDE32(2)
	OUTSIDE32(3)
	PACK
	NEXT(32)
	VZEROUPPER
	RET

TEXT ·outside64AVX2(SB), NOSPLIT, $0-72
	MOVQ dst_base+0(FP), DI
	MOVQ dst_len+8(FP), CX
	MOVQ values_base+24(FP), SI
	VPBROADCASTQ low+48(FP), Y10
	VPBROADCASTQ high+56(FP), Y11
	PACK_SETUP(flip+64(FP))
	XORL AX, AX

loop:
	EIGHT(OUTSIDE64)
	PACK
	NEXT(32)
	VZEROUPPER
	RET

TEXT ·withinFloatAVX2(SB), NOSPLIT, $0-72
	MOVQ dst_base+0(FP), DI
	MOVQ dst_len+8(FP), CX
	MOVQ values_base+24(FP), SI
	VPBROADCASTQ low+48(FP), Y10
	VPBROADCASTQ high+56(FP), Y11
	PACK_SETUP(flip+64(FP))
	XORL AX, AX

loop:
	EIGHT(WITHINFLOAT)
	PACK
	NEXT(32)
	VZEROUPPER
	RET

TEXT ·less64AVX2(SB), NOSPLIT, $0-80
	MOVQ dst_base+0(FP), DI
	MOVQ dst_len+8(FP), CX
	MOVQ a_base+24(FP), SI
	MOVQ b_base+48(FP), DX
	PACK_SETUP(flip+72(FP))
	XORL AX, AX

loop:
	EIGHT(LESS64)
	PACK
	NEXT(32)
	VZEROUPPER
	RET

TEXT ·lessFloatAVX2(SB), NOSPLIT, $0-80
	MOVQ dst_base+0(FP), DI
	MOVQ dst_len+8(FP), CX
	MOVQ a_base+24(FP), SI
	MOVQ b_base+48(FP), DX
	PACK_SETUP(flip+72(FP))
	XORL AX, AX

loop:
	EIGHT(LESSFLOAT)
	PACK
	NEXT(32)
	VZEROUPPER
	RET

TEXT ·addFloatsAVX2(SB), NOSPLIT, $0-72
	MOVQ dst_base+0(FP), DI
	MOVQ dst_len+8(FP), CX
	MOVQ a_base+24(FP), SI
	MOVQ b_base+48(FP), DX
	XORL AX, AX

loop:
	FLOATS(VADDPD)
	NEXT(8)
	VZEROUPPER
	RET

TEXT ·subtractFloatsAVX2(SB), NOSPLIT, $0-72
	MOVQ dst_base+0(FP), DI
	MOVQ dst_len+8(FP), CX
	MOVQ a_base+24(FP), SI
	MOVQ b_base+48(FP), DX
	XORL AX, AX

loop:
	FLOATS(VSUBPD)
	NEXT(8)
	VZEROUPPER
	RET

TEXT ·multiplyFloatsAVX2(SB), NOSPLIT, $0-72
	MOVQ dst_base+0(FP), DI
	MOVQ dst_len+8(FP), CX
	MOVQ a_base+24(FP), SI
	MOVQ b_base+48(FP), DX
	XORL AX, AX

loop:
	FLOATS(VMULPD)
	NEXT(8)
	VZEROUPPER
	RET

TEXT ·divideFloatsAVX2(SB), NOSPLIT, $0-72
	MOVQ dst_base+0(FP), DI
	MOVQ dst_len+8(FP), CX
	MOVQ a_base+24(FP), SI
	MOVQ b_base+48(FP), DX
	XORL AX, AX

loop:
	FLOATS(VDIVPD)
	NEXT(8)
	VZEROUPPER
	RET

TEXT ·add64AVX2(SB), NOSPLIT, $0-80
	MOVQ dst_base+0(FP), DI
	MOVQ dst_len+8(FP), CX
	MOVQ a_base+24(FP), SI
	MOVQ b_base+48(FP), DX
	VPXOR Y5, Y5, Y5
	XORL AX, AX

loop:
	VMOVDQU (SI)(AX*8), Y0
	VMOVDQU (DX)(AX*8), Y1
	VPADDQ Y1, Y0, Y2
	VMOVDQU Y2, (DI)(AX*8)
	VPXOR Y2, Y0, Y0
	VPXOR Y2, Y1, Y1
	VPAND Y1, Y0, Y0
	VPOR Y0, Y5, Y5
	NEXT(4)
	FOLD
	MOVQ AX, ret+72(FP)
	VZEROUPPER
	RET

TEXT ·subtract64AVX2(SB), NOSPLIT, $0-80
	MOVQ dst_base+0(FP), DI
	MOVQ dst_len+8(FP), CX
	MOVQ a_base+24(FP), SI
	MOVQ b_base+48(FP), DX
	VPXOR Y5, Y5, Y5
	XORL AX, AX

loop:
	VMOVDQU (SI)(AX*8), Y0
	VMOVDQU (DX)(AX*8), Y1
	VPSUBQ Y1, Y0, Y2
	VMOVDQU Y2, (DI)(AX*8)
	VPXOR Y0, Y1, Y1
	VPXOR Y2, Y0, Y0
	VPAND Y1, Y0, Y0
	VPOR Y0, Y5, Y5
	NEXT(4)
	FOLD
	MOVQ AX, ret+72(FP)
	VZEROUPPER
	RET

TEXT ·multiplySmallAVX2(SB), NOSPLIT, $0-80
	MOVQ dst_base+0(FP), DI
	MOVQ dst_len+8(FP), CX
	MOVQ a_base+24(FP), SI
	MOVQ b_base+48(FP), DX
	VPXOR Y5, Y5, Y5
	VPBROADCASTQ constants<>+16(SB), Y6
	XORL AX, AX

loop:
	VMOVDQU (SI)(AX*8), Y0
	VMOVDQU (DX)(AX*8), Y1
	VPMULDQ Y1, Y0, Y2
	VMOVDQU Y2, (DI)(AX*8)
	VPADDQ Y6, Y0, Y0
	VPADDQ Y6, Y1, Y1
	VPOR Y1, Y0, Y0
	VPOR Y0, Y5, Y5
	NEXT(4)
	FOLD
	MOVQ AX, ret+72(FP)
	VZEROUPPER
	RET

TEXT ·widen32AVX2(SB), NOSPLIT, $0-48
	MOVQ dst_base+0(FP), DI
	MOVQ dst_len+8(FP), CX
	MOVQ values_base+24(FP), SI
	XORL AX, AX

loop:
	VPMOVSXDQ (SI)(AX*4), Y0
	VPMOVSXDQ 16(SI)(AX*4), Y1
	VMOVDQU Y0, (DI)(AX*8)
	VMOVDQU Y1, 32(DI)(AX*8)
	NEXT(8)
	VZEROUPPER
	RET

// Each half of an integer becomes an exact float, so only their sum is rounded.
TEXT ·toFloatAVX2(SB), NOSPLIT, $0-48
	MOVQ dst_base+0(FP), DI
	MOVQ dst_len+8(FP), CX
	MOVQ values_base+24(FP), SI
	VPBROADCASTQ constants<>+24(SB), Y10
	VPBROADCASTQ constants<>+32(SB), Y11
	VPBROADCASTQ constants<>+40(SB), Y12
	XORL AX, AX

loop:
	VMOVDQU (SI)(AX*8), Y0
	VPBLENDD $0x55, Y0, Y10, Y1
	VPSRLQ $32, Y0, Y0
	VPXOR Y11, Y0, Y0
	VSUBPD Y12, Y0, Y0
	VADDPD Y1, Y0, Y0
	VMOVUPD Y0, (DI)(AX*8)
	NEXT(4)
	VZEROUPPER
	RET
