#include "textflag.h"

// A goroutine's descriptor starts with the bounds of its stack, low then high.

// func stackTop() uintptr
TEXT ·stackTop(SB), NOSPLIT, $0-8
	MOVD 8(g), R0
	MOVD R0, ret+0(FP)
	RET
