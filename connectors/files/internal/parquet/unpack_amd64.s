#include "textflag.h"

// func unpackAVX2(out *uint32, groups int, packed *byte, width int, plan *unpackPlan)
TEXT ·unpackAVX2(SB), NOSPLIT, $0-40
	MOVQ         out+0(FP), DI
	MOVQ         groups+8(FP), DX
	MOVQ         packed+16(FP), SI
	MOVQ         width+24(FP), CX
	MOVQ         plan+32(FP), AX
	VMOVDQU      (AX), Y1
	VMOVDQU      32(AX), Y2
	MOVL         $1, AX
	SHLL         CX, AX
	DECL         AX
	VMOVD        AX, X3
	VPBROADCASTD X3, Y3
	MOVQ         CX, BX
	SHRQ         $1, BX

group:
	VMOVDQU     (SI), X0
	VINSERTI128 $1, (SI)(BX*1), Y0, Y0
	VPSHUFB     Y1, Y0, Y0
	VPSRLVD     Y2, Y0, Y0
	VPAND       Y3, Y0, Y0
	VMOVDQU     Y0, (DI)
	ADDQ        CX, SI
	ADDQ        $32, DI
	DECQ        DX
	JNZ         group
	VZEROUPPER
	RET
