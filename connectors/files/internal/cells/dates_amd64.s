#include "textflag.h"
#include "go_asm.h"

// func datesAVX2(text *byte, spans *vec.Span, n int, values *int32, missed *uint32, k *dateConstants) int
// It reads YYYY-MM-DD, four at a time, and misses every 29 February. Y12: faults; Y13: zero.
TEXT ·datesAVX2(SB), NOSPLIT, $0-56
	MOVQ  text+0(FP), SI
	MOVQ  spans+8(FP), R9
	MOVQ  n+16(FP), R10
	MOVQ  values+24(FP), DI
	MOVQ  missed+32(FP), R11
	MOVQ  k+40(FP), R8
	XORL  CX, CX
	VPXOR Y13, Y13, Y13

next:
	VMOVDQU (R9)(CX*8), Y12
	VPXOR   dateConstants_length(R8), Y12, Y12
	VPSLLQ  $36, Y12, Y12
	MOVQ    (R9)(CX*8), AX
	MOVQ    8(R9)(CX*8), BX
	MOVQ    16(R9)(CX*8), DX
	MOVQ    24(R9)(CX*8), R12
	SHRQ    $28, AX
	SHRQ    $28, BX
	SHRQ    $28, DX
	SHRQ    $28, R12
	VMOVDQU     (SI)(AX*1), X0
	VMOVDQU     (SI)(BX*1), X1
	VINSERTI128 $1, (SI)(DX*1), Y0, Y0
	VINSERTI128 $1, (SI)(R12*1), Y1, Y1
	VPSHUFB     dateConstants_order(R8), Y0, Y0
	VPSHUFB     dateConstants_order(R8), Y1, Y1
	VPUNPCKHQDQ Y1, Y0, Y2 // the dashes
	VPUNPCKLQDQ Y1, Y0, Y0 // the digits
	VPXOR       dateConstants_dashes(R8), Y2, Y2
	VPXOR       dateConstants_zeros(R8), Y0, Y0
	VPSUBUSB    dateConstants_nines(R8), Y0, Y1
	VPOR        Y2, Y12, Y12
	VPOR        Y1, Y12, Y12

	VPMADDUBSW dateConstants_tens(R8), Y0, Y0
	VPSRLQ     $48, Y0, Y2
	VPSUBQ     dateConstants_one(R8), Y2, Y2 // Y2: the day, from 0
	VPSLLQ     $16, Y0, Y1
	VPSRLQ     $48, Y1, Y1
	VPMINUB    dateConstants_thirteen(R8), Y1, Y1 // Y1: the month
	VPMADDWD   dateConstants_century(R8), Y0, Y0  // Y0: the year

	VMOVDQU  dateConstants_monthDays(R8), Y3
	VPSHUFB  Y1, Y3, Y3
	VPCMPGTQ Y2, Y3, Y3
	VPANDN   Y3, Y2, Y3 // the sign is set if the month has that day
	VPCMPEQQ Y13, Y12, Y12
	VPAND    Y3, Y12, Y12

	// As in convert.Days, a year starts in March, and is moved on by 400 so that it is never negative.
	VMOVDQU  dateConstants_three(R8), Y3
	VPCMPGTQ Y1, Y3, Y3
	VPADDQ   dateConstants_era(R8), Y0, Y0
	VPADDQ   Y3, Y0, Y0
	VPAND    dateConstants_twelve(R8), Y3, Y3
	VPADDQ   Y3, Y1, Y1
	VPMULUDQ dateConstants_perMonth(R8), Y1, Y1
	VPSUBQ   dateConstants_march(R8), Y1, Y1
	VPSRLQ   $5, Y1, Y1
	VPMULUDQ dateConstants_byHundred(R8), Y0, Y3
	VPSRLQ   $21, Y3, Y4
	VPSRLQ   $19, Y3, Y3
	VPMULUDQ dateConstants_perFourYears(R8), Y0, Y0
	VPSRLQ   $2, Y0, Y0
	VPSUBQ   dateConstants_epoch(R8), Y2, Y2
	VPSUBQ   Y3, Y4, Y4
	VPADDQ   Y2, Y1, Y1
	VPADDQ   Y4, Y0, Y0
	VPADDQ   Y1, Y0, Y0
	VPSHUFD  $0x08, Y0, Y0
	VPERMQ   $0x08, Y0, Y0
	VMOVDQU  X0, (DI)(CX*4)

	VMOVMSKPD Y12, AX
	XORL      $15, AX
	JNZ       miss

advance:
	ADDQ $4, CX
	CMPQ CX, R10
	JB   next
	SUBQ missed+32(FP), R11
	SHRQ $2, R11
	MOVQ R11, ret+48(FP)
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
