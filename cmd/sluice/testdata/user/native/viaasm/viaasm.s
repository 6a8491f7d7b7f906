#include "textflag.h"

TEXT ·nothing(SB), NOSPLIT, $0-0
	RET
