/* Philox4x32-10 (Salmon et al. 2011), one counter at a time. The including file defines INLINE
 * and MUL_HIGH. */
#pragma once

#include "kernels/step/philox_constants.h"

/* Turns a counter into four random words. */
INLINE void philox(uint32_t *word, uint64_t key) {
    uint32_t key0 = (uint32_t)key, key1 = (uint32_t)(key >> 32);
    UNROLL for (int pass = 0; pass < PHILOX_ROUNDS; pass++) {
        uint32_t first = word[0], third = word[2];
        word[0] = MUL_HIGH(third, PHILOX_M1) ^ word[1] ^ key0;
        word[1] = third * PHILOX_M1;
        word[2] = MUL_HIGH(first, PHILOX_M0) ^ word[3] ^ key1;
        word[3] = first * PHILOX_M0;
        key0 += PHILOX_W0;
        key1 += PHILOX_W1;
    }
}
