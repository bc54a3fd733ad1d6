#include "textflag.h"
#include "go_asm.h"

// INTEGER turns whole floats below 2^52 into integers.
#define INTEGER(x) \
	VADDPD constants_twoTo52(R8), x, x; \
	VPXOR  constants_twoTo52(R8), x, x

// DIGITS spreads each number below 1e8 over eight bytes of 0 to 9, the first digit lowest.
#define DIGITS(x) \
	VPMULUDQ constants_byTenThousand(R8), x, Y14; \
	VPSRLQ   $45, Y14, Y14;                       \
	VPMULUDQ constants_tenThousand(R8), Y14, Y10; \
	VPSUBQ   Y10, x, x;                           \
	VPSLLQ   $32, x, x;                           \
	VPOR     Y14, x, x;                           \
	VPMULHUW constants_byHundred(R8), x, Y14;     \
	VPSRLW   $3, Y14, Y14;                        \
	VPMULLW  constants_hundred(R8), Y14, Y10;     \
	VPSUBW   Y10, x, x;                           \
	VPSLLD   $16, x, x;                           \
	VPOR     Y14, x, x;                           \
	VPMULHUW constants_byTen(R8), x, Y14;         \
	VPMULLW  constants_ten(R8), Y14, Y10;         \
	VPSUBW   Y10, x, x;                           \
	VPSLLW   $8, x, x;                            \
	VPOR     Y14, x, x

// LEADING sets the bytes of each word that come before its first that is not zero.
#define LEADING(x, to) \
	VPSUBQ   constants_one(R8), x, Y14; \
	VPANDN   Y14, x, to;                \
	VPCMPEQB Y12, to, to

// TEXT8 turns digits into characters, and the leading zeros of a negative number into minus signs.
#define TEXT8(x, leading) \
	VPAND  Y3, leading, Y14;               \
	VPAND  constants_threes(R8), Y14, Y14; \
	VPOR   constants_zeros(R8), x, x;      \
	VPSUBB Y14, x, x

// func spellAVX2(values unsafe.Pointer, n int, floats bool, slots *byte, spans *vec.Span, missed *uint32, k *constants) int
// Y0: the whole part, as a float; Y1: the fraction's length; Y2: done; Y3: negative; Y11: where the whole parts end;
// Y12: all ones; Y13: zero.
TEXT ·spellAVX2(SB), NOSPLIT, $0-64
	MOVQ     values+0(FP), SI
	MOVQ     n+8(FP), R10
	MOVBLZX  floats+16(FP), R12
	MOVQ     slots+24(FP), DI
	MOVQ     spans+32(FP), R9
	MOVQ     missed+40(FP), R11
	MOVQ     k+48(FP), R8
	XORL     CX, CX
	VMOVDQU  constants_firstEnds(R8), Y11
	VPCMPEQB Y12, Y12, Y12
	VPXOR    Y13, Y13, Y13
	VPXOR    Y1, Y1, Y1

next:
	VMOVDQU  (SI)(CX*8), Y0
	VPCMPGTQ Y0, Y13, Y3
	TESTL    R12, R12
	JNZ      float
	VPXOR    Y3, Y0, Y0
	VPSUBQ   Y3, Y0, Y0
	VPCMPGTQ constants_mostInteger(R8), Y0, Y2
	VPOR     Y0, Y2, Y2 // the least int64 stays negative
	VPXOR    Y12, Y2, Y2
	VPOR     constants_twoTo52(R8), Y0, Y0
	VSUBPD   constants_twoTo52(R8), Y0, Y0

whole:
	VCMPPD    $13, constants_hundredMillion(R8), Y0, Y5
	VMOVMSKPD Y5, AX
	TESTL     AX, AX
	JNZ       long
	VMOVDQA   Y12, Y7
	VMOVDQA   Y12, Y8

low:
	INTEGER(Y0)
	DIGITS(Y0)
	VPOR    constants_lastByte(R8), Y0, Y4
	LEADING(Y4, Y6)
	VPAND   Y8, Y6, Y6
	TEXT8(Y0, Y6)
	TEXT8(Y5, Y7)
	VPUNPCKLQDQ  Y0, Y5, Y4
	VPUNPCKHQDQ  Y0, Y5, Y5
	VMOVDQU      X4, (DI)
	VMOVDQU      X5, 24(DI)
	VEXTRACTI128 $1, Y4, 48(DI)
	VEXTRACTI128 $1, Y5, 72(DI)

	VPANDN  constants_ones(R8), Y6, Y6
	VPANDN  constants_ones(R8), Y7, Y7
	VPADDB  Y7, Y6, Y6
	VPSADBW Y13, Y6, Y6
	VPSUBQ  Y3, Y6, Y6 // the length of the whole part, with its sign
	VPSUBQ  Y6, Y11, Y7
	VPSLLQ  $28, Y7, Y7
	VPADDQ  Y1, Y6, Y6
	VPOR    Y7, Y6, Y6
	VMOVDQU Y6, (R9)(CX*8)

	VMOVMSKPD Y2, AX
	XORL      $15, AX
	JNZ       miss

advance:
	VPADDQ constants_slotStep(R8), Y11, Y11
	ADDQ   $(4*const_slotBytes), DI
	ADDQ   $4, CX
	CMPQ   CX, R10
	JB     next
	SUBQ   missed+40(FP), R11
	SHRQ   $2, R11
	MOVQ   R11, ret+56(FP)
	VZEROUPPER
	RET

miss:
	BSFL AX, DX
	ADDL CX, DX
	MOVL DX, (R11)
	ADDQ $4, R11
	LEAL -1(AX), DX
	ANDL DX, AX
	JNZ  miss
	JMP  advance

long:
	VDIVPD   constants_hundredMillion(R8), Y0, Y5
	VROUNDPD $9, Y5, Y5
	VMULPD   constants_hundredMillion(R8), Y5, Y4
	VSUBPD   Y4, Y0, Y0
	INTEGER(Y5)
	DIGITS(Y5)
	LEADING(Y5, Y7)
	VPCMPEQQ Y13, Y5, Y8 // the zeros of the last eight digits lead only if there are none before them
	JMP      low

float:
	// A float is done here if its millionths read back as it, just as in convert.AppendFloat.
	VPAND    constants_magnitude(R8), Y0, Y0
	VMULPD   constants_million(R8), Y0, Y4
	VROUNDPD $8, Y4, Y4
	VDIVPD   constants_million(R8), Y4, Y2
	VCMPPD   $0, Y0, Y2, Y2
	VCMPPD   $1, constants_mostFloat(R8), Y0, Y5
	VPAND    Y5, Y2, Y2
	VCMPPD   $13, constants_leastFloat(R8), Y0, Y5
	VPCMPEQQ Y13, Y0, Y6
	VPOR     Y6, Y5, Y5
	VPAND    Y5, Y2, Y2
	VROUNDPD $9, Y0, Y0
	VMULPD   constants_million(R8), Y0, Y5
	VSUBPD   Y5, Y4, Y4
	VMULPD   constants_tenFloat(R8), Y4, Y4
	INTEGER(Y4)
	DIGITS(Y4)

	// The point and the digits count up to the last that is not zero, and the first in any case.
	VPOR     constants_secondByte(R8), Y4, Y1
	VPSRLQ   $8, Y1, Y5
	VPOR     Y5, Y1, Y1
	VPSRLQ   $16, Y1, Y5
	VPOR     Y5, Y1, Y1
	VPSRLQ   $32, Y1, Y5
	VPOR     Y5, Y1, Y1
	VPMINUB  constants_ones(R8), Y1, Y1
	VPSADBW  Y13, Y1, Y1
	VPOR     constants_point(R8), Y4, Y4
	VMOVQ    X4, 16(DI)
	VMOVHPD  X4, 40(DI)
	VEXTRACTI128 $1, Y4, X4
	VMOVQ    X4, 64(DI)
	VMOVHPD  X4, 88(DI)
	JMP      whole

// func copyAVX2(text *byte, limit int, from *vec.Span, n int, special uint32, to *byte, spans *vec.Span, missed *uint32) (misses, size int)
// A string that ends past limit is missed too, as it could not be loaded in whole vectors.
TEXT ·copyAVX2(SB), NOSPLIT, $0-80
	MOVQ         from+16(FP), R8
	MOVQ         to+40(FP), DI
	MOVQ         spans+48(FP), R9
	MOVQ         missed+56(FP), R11
	LEAQ         special+32(FP), AX
	VPBROADCASTB (AX), Y4
	VPBROADCASTB 1(AX), Y5
	VPBROADCASTB 2(AX), Y6
	VPBROADCASTB 3(AX), Y7
	XORL         CX, CX
	XORL         R10, R10 // the size so far

string:
	MOVQ (R8)(CX*8), SI
	MOVL SI, BX
	ANDL $(1<<28-1), BX
	SHRQ $28, SI
	LEAQ (SI)(BX*1), AX
	CMPQ AX, limit+8(FP)
	JGT  miss
	ADDQ text+0(FP), SI
	MOVQ R10, AX
	SHLQ $28, AX
	ORQ  BX, AX
	MOVQ AX, (R9)(CX*8)
	LEAQ (DI)(R10*1), R12
	ADDQ BX, R10

vector:
	VMOVDQU   (SI), Y0
	VMOVDQU   Y0, (R12)
	VPCMPEQB  Y4, Y0, Y1
	VPCMPEQB  Y5, Y0, Y2
	VPCMPEQB  Y6, Y0, Y3
	VPCMPEQB  Y7, Y0, Y0
	VPOR      Y1, Y2, Y2
	VPOR      Y3, Y0, Y0
	VPOR      Y2, Y0, Y0
	VPMOVMSKB Y0, AX
	CMPQ      BX, $32
	JA        more
	BZHIL     BX, AX, AX
	JNZ       miss

copied:
	INCQ CX
	CMPQ CX, n+24(FP)
	JB   string
	SUBQ missed+56(FP), R11
	SHRQ $2, R11
	MOVQ R11, misses+64(FP)
	MOVQ R10, size+72(FP)
	VZEROUPPER
	RET

more:
	ADDQ  $32, SI
	ADDQ  $32, R12
	SUBQ  $32, BX
	TESTL AX, AX
	JZ    vector

miss:
	MOVL CX, (R11)
	ADDQ $4, R11
	JMP  copied
