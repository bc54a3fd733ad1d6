#include "textflag.h"

// func shortElementsAVX2(dst, src []byte, d, s int, tags *[256]snappyTag) (nextD, nextS int)
TEXT ·shortElementsAVX2(SB), NOSPLIT, $0-88
	MOVQ dst_base+0(FP), R8
	MOVQ dst_len+8(FP), R10
	MOVQ src_base+24(FP), R9
	MOVQ src_len+32(FP), R11
	MOVQ d+48(FP), DI
	MOVQ s+56(FP), SI
	MOVQ tags+64(FP), R12
	SUBQ $64, R10
	LEAQ -66(R9)(R11*1), R11
	ADDQ R9, SI
	CMPQ SI, R11
	JGE  done
	MOVBLZX (SI), AX

	PCALIGN $32
element:
	CMPQ    DI, R10
	JGE     done
	MOVBLZX (R12)(AX*8), CX  // length
	MOVWLZX 1(SI), DX
	ANDL    4(R12)(AX*8), DX
	MOVWLZX 2(R12)(AX*8), BX
	ADDL    BX, DX           // offset, which for a literal is its length
	CMPL    CX, $64
	JA      done
	CMPL    DX, CX
	JB      done
	MOVQ    DI, BX
	SUBQ    DX, BX
	JB      done
	ADDQ    R8, BX
	LEAQ    1(SI), R13
	MOVL    AX, DX
	SHRL    $2, DX
	ANDL    $3, AX
	CMOVQEQ R13, BX
	LEAQ    1(SI)(AX*1), R14
	LEAQ    2(SI)(DX*1), R15
	MOVBLZX 1(SI)(AX*1), AX
	MOVBLZX 2(SI)(DX*1), DX
	CMOVLEQ DX, AX           // the next tag
	CMOVQEQ R15, R14
	MOVQ    R14, SI
	VMOVDQU (BX), X0
	CMPL    CX, $16
	JA      long

store:
	VMOVDQU X0, (R8)(DI*1)
	ADDQ    CX, DI
	CMPQ    SI, R11
	JLT     element

done:
	SUBQ R9, SI
	MOVQ DI, nextD+72(FP)
	MOVQ SI, nextS+80(FP)
	VZEROUPPER
	RET

long:
	VMOVDQU 16(BX), X1
	VMOVDQU 32(BX), Y2
	VMOVDQU X1, 16(R8)(DI*1)
	VMOVDQU Y2, 32(R8)(DI*1)
	JMP     store
