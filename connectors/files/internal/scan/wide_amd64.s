#include "textflag.h"
#include "go_asm.h"

#define SPLAT(value, x, y) \
	MOVL         $value, AX; \
	VMOVD        AX, x;      \
	VPBROADCASTB x, y

// MATCH sets a bit of to for each of the 64 bytes in Y0 and Y1 that equals the byte in pattern.
#define MATCH(pattern, to) \
	VPCMPEQB  pattern, Y0, Y2; \
	VPCMPEQB  pattern, Y1, Y3; \
	VPMOVMSKB Y2, to;          \
	VPMOVMSKB Y3, DX;          \
	SHLQ      $32, DX;         \
	ORQ       DX, to

// EMIT stores the position of the lowest bit of AX, and clears the bit. With no bit left it stores rubbish.
#define EMIT(offset) \
	TZCNTQ AX, DX;        \
	BLSRQ  AX, AX;        \
	ADDL   R9, DX;        \
	MOVL   DX, offset(BX)

#define EMIT4(offset) EMIT(offset); EMIT(offset+4); EMIT(offset+8); EMIT(offset+12)

// func indexAVX2(x *Indexer, text *byte, size int, base uint32, positions *uint32) int
TEXT ·indexAVX2(SB), NOSPLIT, $0-48
	MOVQ         x+0(FP), R8
	MOVQ         text+8(FP), SI
	MOVQ         size+16(FP), R10
	ADDQ         SI, R10
	MOVL         base+24(FP), R9
	MOVQ         positions+32(FP), DI
	VPBROADCASTB Indexer_Delimiter(R8), Y4
	VPBROADCASTB Indexer_Newline(R8), Y5
	VPBROADCASTB Indexer_Quote(R8), Y6
	VPCMPEQB     X7, X7, X7
	SPLAT(13, X8, Y8)
	MOVQ         Indexer_inside(R8), R11
	MOVQ         Indexer_inField(R8), R12
	MOVQ         Indexer_afterQuote(R8), R13
	MOVBQZX      Indexer_Quoting(R8), R14
	NEGQ         R14

next:
	VMOVDQU (SI), Y0
	VMOVDQU 32(SI), Y1
	MATCH(Y4, AX)
	MATCH(Y5, CX)
	MATCH(Y6, BX)
	ORQ     CX, AX  // AX: separators; CX: line ends
	ANDQ    R14, BX // BX: quotes
	MOVQ    BX, DX
	ORQ     R11, DX
	ORQ     R13, DX
	JNZ     quoted
	MOVQ    AX, R12
	NOTQ    R12
	SHRQ    $63, R12

emit:
	TESTQ   DI, DI
	JZ      last
	POPCNTQ CX, CX
	ADDQ    CX, Indexer_Lines(R8)
	POPCNTQ AX, CX
	MOVQ    DI, BX
	LEAQ    (DI)(CX*4), DI
	EMIT4(0)
	EMIT4(16)
	CMPQ    CX, $8
	JBE     advance

more:
	EMIT4(32)
	EMIT4(48)
	ADDQ  $32, BX
	TESTQ AX, AX
	JNZ   more

advance:
	ADDQ $64, SI
	ADDL $64, R9
	CMPQ SI, R10
	JB   next

	MOVQ R11, Indexer_inside(R8)
	MOVQ R12, Indexer_inField(R8)
	MOVQ R13, Indexer_afterQuote(R8)
	SUBQ positions+32(FP), DI
	SHRQ $2, DI
	MOVQ DI, ret+40(FP)
	VZEROUPPER
	RET

last:
	TESTQ CX, CX
	JZ    advance
	BSRQ  CX, CX
	LEAQ  1(R9)(CX*1), CX
	MOVQ  CX, Indexer_lastEnd(R8)
	JMP   advance

quoted:
	ORQ BX, Indexer_Quotes(R8)

	// A carry-less product with all ones gives, for each byte, the parity of the quotes up to it.
	VMOVQ      BX, X2
	VPCLMULQDQ $0, X7, X2, X2
	VMOVQ      X2, DX
	XORQ       DX, R11 // R11: within quotes, from each opening quote on

	LEAQ  (R13)(BX*2), R15
	ANDNQ R15, R11, DX
	ANDQ  BX, R15
	ANDQ  R11, R15
	ORQ   R15, Indexer_Doubled(R8)

	MOVQ AX, R13
	ORQ  BX, R13
	NOTQ R13     // R13: ordinary bytes
	ANDQ R13, DX // DX: those after a closing quote
	JNZ  returns

opening:
	LEAQ (R12)(R13*2), DX
	ANDQ BX, DX
	ANDQ R11, DX
	ORQ  DX, Indexer_Stray(R8)

	MOVQ  R13, R12
	SHRQ  $63, R12
	MOVQ  BX, R13
	SHRQ  $63, R13
	ANDNQ AX, R11, AX
	ANDNQ CX, R11, CX
	SARQ  $63, R11
	JMP   emit

returns:
	MOVQ  DX, R15
	VMOVQ AX, X9
	MATCH(Y8, AX)
	ANDNQ R15, AX, R15
	ORQ   R15, Indexer_Stray(R8)
	VMOVQ X9, AX
	JMP   opening

// func validAVX2(text *byte, size int, tables *[3][16]byte) bool
// The last character may be unfinished.
TEXT ·validAVX2(SB), NOSPLIT, $0-25
	MOVQ           text+0(FP), SI
	MOVQ           size+8(FP), DI
	ADDQ           SI, DI
	MOVQ           tables+16(FP), AX
	VBROADCASTI128 (AX), Y8
	VBROADCASTI128 16(AX), Y9
	VBROADCASTI128 32(AX), Y10
	SPLAT(0x0F, X11, Y11)
	SPLAT(0x60, X12, Y12)
	SPLAT(0x70, X13, Y13)
	SPLAT(0x80, X14, Y14)
	VPXOR          Y1, Y1, Y1 // the 32 bytes before
	VPXOR          Y7, Y7, Y7 // the faults

check:
	VMOVDQU   (SI), Y0
	VPOR      Y0, Y1, Y2
	VPMOVMSKB Y2, AX
	TESTL     AX, AX
	JZ        checked

	VPERM2I128 $0x03, Y1, Y0, Y2
	VPALIGNR   $15, Y2, Y0, Y3 // one byte back
	VPSRLW     $4, Y3, Y4
	VPAND      Y11, Y4, Y4
	VPSHUFB    Y4, Y8, Y4
	VPAND      Y11, Y3, Y3
	VPSHUFB    Y3, Y9, Y3
	VPAND      Y3, Y4, Y4
	VPSRLW     $4, Y0, Y3
	VPAND      Y11, Y3, Y3
	VPSHUFB    Y3, Y10, Y3
	VPAND      Y3, Y4, Y4

	// Two continuations are right, and required, after the first byte of a long character.
	VPALIGNR $14, Y2, Y0, Y3
	VPALIGNR $13, Y2, Y0, Y5
	VPSUBUSB Y12, Y3, Y3
	VPSUBUSB Y13, Y5, Y5
	VPOR     Y3, Y5, Y3
	VPAND    Y14, Y3, Y3
	VPXOR    Y3, Y4, Y4
	VPOR     Y4, Y7, Y7

checked:
	VMOVDQA Y0, Y1
	ADDQ    $32, SI
	CMPQ    SI, DI
	JB      check
	VPTEST  Y7, Y7
	SETEQ   ret+24(FP)
	VZEROUPPER
	RET
