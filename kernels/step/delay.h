/* Delayed reads, for the simulator's GPU kernel and the stand-alone coupling operator. The
 * including file defines INLINE, real and fused(a, b, c), which is a * b + c. */
#pragma once

/* Where a slot lies in a ring, if it has gone round the ring at most once. */
INLINE uint32_t ring_wrap(uint32_t slot, uint32_t ring_size) {
    uint32_t wrapped = slot - ring_size;
    return wrapped < slot ? wrapped : slot;
}

/* Adds one edge to a node's sum. An edge without weight counts for nothing, whatever it carries. */
INLINE real add_edge(real sum, real weight, real carried) {
    return weight != 0 ? fused(weight, carried, sum) : sum;
}
