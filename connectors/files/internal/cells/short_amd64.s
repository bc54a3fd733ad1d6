#include "textflag.h"
#include "go_asm.h"

// LOAD loads 16 bytes from the start of each of four cells, and leaves their first words in Y2 and their second in Y0.
#define LOAD \
	MOVQ        (R9)(CX*8), AX;         \
	MOVQ        8(R9)(CX*8), BX;        \
	MOVQ        16(R9)(CX*8), DX;       \
	MOVQ        24(R9)(CX*8), R13;      \
	SHRQ        $28, AX;                \
	SHRQ        $28, BX;                \
	SHRQ        $28, DX;                \
	SHRQ        $28, R13;               \
	VMOVDQU     (SI)(AX*1), X0;         \
	VMOVDQU     (SI)(BX*1), X4;         \
	VINSERTI128 $1, (SI)(DX*1), Y0, Y0; \
	VINSERTI128 $1, (SI)(R13*1), Y4, Y4; \
	VPUNPCKLQDQ Y4, Y0, Y2;             \
	VPUNPCKHQDQ Y4, Y0, Y0

// UPTO sets all bits of each word up to the end of its first point, and none if it has no point.
#define UPTO(digits, to, none) \
	VPCMPEQB constants_points(R8), digits, to; \
	VPAND    constants_highBits(R8), to, to;   \
	VPCMPEQQ Y13, to, none;                    \
	VPSUBQ   constants_one(R8), to, Y14;       \
	VPXOR    Y14, to, to;                      \
	VPANDN   to, none, to

// VALUE turns each word of eight digits into their number, and adds to Y12 what is not a digit.
#define VALUE(digits) \
	VPSUBUSB   constants_nines(R8), digits, Y14;          \
	VPOR       Y14, Y12, Y12;                             \
	VPMADDUBSW constants_tens(R8), digits, digits;        \
	VPMADDWD   constants_hundreds(R8), digits, digits;    \
	VPSRLQ     $32, digits, Y14;                          \
	VPMULUDQ   constants_tenThousand(R8), digits, digits; \
	VPADDQ     Y14, digits, digits

// func numbersAVX2(text *byte, spans *vec.Span, n int, values unsafe.Pointer, missed *uint32, as int, k *constants) int
// Y1: lengths; Y3: negative; Y4 and Y5: the last eight digits and those before;
// Y11: the longest length; Y12: faults; Y13: zero.
TEXT ·numbersAVX2(SB), NOSPLIT, $0-64
	MOVQ    text+0(FP), SI
	MOVQ    spans+8(FP), R9
	MOVQ    n+16(FP), R10
	MOVQ    values+24(FP), DI
	MOVQ    missed+32(FP), R11
	MOVQ    as+40(FP), R12
	MOVQ    k+48(FP), R8
	XORL    CX, CX
	VPXOR   Y13, Y13, Y13
	VMOVDQU constants_fifteen(R8), Y11

next:
	VMOVDQU  (R9)(CX*8), Y1
	VPAND    constants_lengthMask(R8), Y1, Y1
	LOAD
	VPCMPGTQ constants_eight(R8), Y1, Y5
	VPAND    constants_lowByte(R8), Y2, Y3
	VPCMPEQQ constants_minus(R8), Y3, Y3
	VPADDQ   Y3, Y1, Y1
	VPSLLQ   $3, Y1, Y6
	VMOVDQU  constants_wordBits(R8), Y7
	VPSUBQ   Y6, Y7, Y6 // Y6: the bits by which the digits fall short of a word
	VMOVMSKPD Y5, BX
	TESTL    BX, BX
	JNZ      long
	VPAND    constants_eight(R8), Y3, Y7
	VPSRLVQ  Y7, Y2, Y2
	VPXOR    constants_zeros(R8), Y2, Y4
	VPSLLVQ  Y6, Y4, Y4

check:
	VPAND    constants_twoBytes(R8), Y2, Y2
	VPCMPEQQ constants_zeroDigit(R8), Y2, Y2
	VPCMPGTQ constants_one(R8), Y1, Y10 // Y10: more than one character
	VPAND    Y10, Y2, Y12
	VPCMPGTQ Y11, Y1, Y2
	VPOR     Y2, Y12, Y12
	VMOVDQU  constants_one(R8), Y2
	VPCMPGTQ Y1, Y2, Y2
	VPOR     Y2, Y12, Y12
	CMPQ     R12, $const_asFloat64
	JEQ      points

value:
	VALUE(Y4)
	TESTL    BX, BX
	JZ       store
	VALUE(Y5)
	VPMULUDQ constants_hundredMillion(R8), Y5, Y5
	VPADDQ   Y5, Y4, Y4

store:
	CMPQ    R12, $const_asInt32
	JHI     float
	JEQ     narrow
	VPXOR   Y3, Y4, Y4
	VPSUBQ  Y3, Y4, Y4
	VMOVDQU Y4, (DI)(CX*8)

judge:
	VPCMPEQQ  Y13, Y12, Y12
	VMOVMSKPD Y12, AX
	XORL      $15, AX
	JNZ       miss

advance:
	ADDQ $4, CX
	CMPQ CX, R10
	JB   next
	SUBQ missed+32(FP), R11
	SHRQ $2, R11
	MOVQ R11, ret+56(FP)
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
	// The two words shift as one: down past the sign, then up until the digits end with the second.
	VPAND   constants_eight(R8), Y3, Y8
	VPSUBQ  Y8, Y7, Y9
	VPSRLVQ Y8, Y2, Y2
	VPSLLVQ Y9, Y0, Y9
	VPOR    Y9, Y2, Y2
	VPSRLVQ Y8, Y0, Y0
	VPXOR   constants_zeros(R8), Y2, Y5
	VPXOR   constants_zeros(R8), Y0, Y0
	VPADDQ  Y7, Y6, Y7
	VPSUBQ  Y6, Y13, Y8
	VPSLLVQ Y7, Y0, Y4
	VPSLLVQ Y6, Y5, Y9
	VPSRLVQ Y8, Y5, Y8
	VPSLLVQ Y7, Y5, Y5
	VPOR    Y9, Y4, Y4
	VPOR    Y8, Y4, Y4
	JMP     check

points:
	// The digits before the point move up into its place. Y9 counts those after it.
	UPTO(Y4, Y6, Y7)
	VPOR      Y7, Y10, Y10
	VPANDN    constants_one(R8), Y10, Y10 // a point alone
	VPOR      Y10, Y12, Y12
	VPSLLQ    $8, Y4, Y8
	VPSRLQ    $56, Y5, Y9
	VPOR      Y9, Y8, Y8
	VPBLENDVB Y6, Y8, Y4, Y4
	VPANDN    constants_ones(R8), Y6, Y9
	UPTO(Y5, Y6, Y8)
	VPCMPEQQ  Y13, Y7, Y7
	VPOR      Y7, Y6, Y6
	VPSLLQ    $8, Y5, Y8
	VPBLENDVB Y6, Y8, Y5, Y5
	VPANDN    constants_ones(R8), Y6, Y6
	VPADDB    Y6, Y9, Y9
	VPSADBW   Y13, Y9, Y9
	VPAND     constants_fifteen(R8), Y9, Y9
	JMP       value

float:
	VPOR       constants_twoTo52(R8), Y4, Y4
	VSUBPD     constants_twoTo52(R8), Y4, Y4
	VPERMD     constants_powers(R8), Y9, Y6 // ten to the places below eight
	VPSLLQ     $60, Y9, Y7
	VMOVDQU    constants_one(R8), Y8
	VBLENDVPD  Y7, constants_hundredMillion(R8), Y8, Y8
	VPMULUDQ   Y8, Y6, Y6
	VPOR       constants_twoTo52(R8), Y6, Y6
	VSUBPD     constants_twoTo52(R8), Y6, Y6
	VDIVPD     Y6, Y4, Y4
	VPSLLQ     $63, Y3, Y3
	VPXOR      Y3, Y4, Y4
	VMOVDQU    Y4, (DI)(CX*8)
	JMP        judge

narrow:
	VPCMPGTQ constants_mostInt32(R8), Y4, Y6
	VPOR     Y6, Y12, Y12
	VPXOR    Y3, Y4, Y4
	VPSUBQ   Y3, Y4, Y4
	VPSHUFD  $0x08, Y4, Y4
	VPERMQ   $0x08, Y4, Y4
	VMOVDQU  X4, (DI)(CX*4)
	JMP      judge
