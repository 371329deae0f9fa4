/* Philox4x32-10, and the counter (STEP_WORD, stream, VARIABLE_WORD, node) that serves one
 * variable for four steps. */
#pragma once

#define PHILOX_ROUNDS 10
#define PHILOX_M0 0xD2511F53U
#define PHILOX_M1 0xCD9E8D57U
#define PHILOX_W0 0x9E3779B9U
#define PHILOX_W1 0xBB67AE85U

#define STEP_WORD(n) ((uint32_t)((n) >> 2))
#define VARIABLE_WORD(variable, n) ((uint32_t)(variable) + ((uint32_t)((n) >> 34) << 8))
#define INITIAL_WORD(variable) ((uint32_t)(variable) + 128U)
