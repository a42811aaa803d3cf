//go:build !fastclock_simulation

#include "textflag.h"

// func counter() uint64
TEXT ·counter(SB), NOSPLIT, $0-8
	MRS  CNTVCT_EL0, R0
	MOVD R0, ret+0(FP)
	RET

// As strong as the kernel's clock_gettime. DMB ISHLD and ISB wait for earlier loads. A load whose
// address depends on the counter then holds back later ones.
//
// func orderedCounter() uint64
TEXT ·orderedCounter(SB), NOSPLIT, $0-8
	DMB  $9
	ISB  $15
	MRS  CNTVCT_EL0, R0
	EOR  R0, R0, R1
	MOVD RSP, R2
	MOVD (R2)(R1), R1
	DMB  $9
	MOVD R0, ret+0(FP)
	RET
