#include "textflag.h"
#include "go_asm.h"

// func stripAVX2(text []byte, spans []vec.Span, quoted *bool, others *uint32, quote byte) int
TEXT ·stripAVX2(SB), NOSPLIT, $0-80
	MOVQ         text_base+0(FP), SI
	MOVQ         text_len+8(FP), R8
	SUBQ         $64, R8
	MOVQ         spans_base+24(FP), R9
	MOVQ         quoted+48(FP), R11
	MOVQ         others+56(FP), DI
	MOVBLZX      quote+64(FP), AX
	VMOVD        AX, X0
	VPBROADCASTB X0, Y0
	MOVQ         $const_inward, R13
	XORL         R12, R12

field:
	MOVQ      (R9)(R12*8), R10
	MOVQ      R10, BX
	SHRQ      $const_startShift, BX
	MOVL      R10, CX
	ANDL      $const_lengthMask, CX
	MOVL      R12, (DI)
	XORL      R14, R14
	CMPQ      BX, R8
	JGT       other
	VPCMPEQB  (SI)(BX*1), Y0, Y1
	VPCMPEQB  32(SI)(BX*1), Y0, Y2
	VPMOVMSKB Y1, AX
	VPMOVMSKB Y2, DX
	SHLQ      $32, DX
	ORQ       DX, AX
	TESTL     $1, AX
	JZ        next

	// The second quote must be the last byte, and that among the 64 that were seen.
	DECQ    AX
	TZCNTQ  AX, AX
	LEAQ    -1(CX), DX
	XORQ    DX, AX
	SHRQ    $6, DX
	LEAQ    (R10)(R13*1), BX
	ORQ     DX, AX
	CMOVQEQ BX, R10
	SETEQ   R14
	MOVQ    R10, (R9)(R12*8)
	MOVB    R14, (R11)(R12*1)

other:
	XORL $1, R14
	LEAQ (DI)(R14*4), DI

next:
	INCQ R12
	CMPQ R12, spans_len+32(FP)
	JLT  field
	SUBQ others+56(FP), DI
	SHRQ $2, DI
	MOVQ DI, ret+72(FP)
	VZEROUPPER
	RET
