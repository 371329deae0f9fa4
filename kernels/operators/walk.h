/* How one source serves a CPU and a GPU. A kernel takes its share of a flat range, from cpu.h or
 * gpu.h, and walks it as pieces of rows:
 *
 *     FOR_GRID_SHARE (share, rows * columns)
 *         FOR_PIECES (piece, share, columns)
 *             FOR_EACH (j, piece) out[piece.row * columns + j] = ...;
 *
 * FOR_BLOCKS deals blocks to work-groups, and FOR_GROUP_SHARE splits a range within one. */
#pragma once

#include "kernels/operators/jobs.h"

typedef struct range {
    int64_t from, to;
} range;

/* Columns [from, to) of a row; left counts them and all that follow. */
typedef struct row_piece {
    int64_t row, from, to, left;
} row_piece;

INLINE int64_t least(int64_t a, int64_t b) { return a < b ? a : b; }

INLINE row_piece first_piece(int64_t from, int64_t to, int64_t columns) {
    row_piece piece;
    piece.row = from < columns ? 0 : from / columns;
    piece.from = from - piece.row * columns;
    piece.left = ON_CPU ? to - from : 1;
    piece.to = ON_CPU ? least(columns, piece.from + piece.left) : piece.from + 1;
    return piece;
}

INLINE row_piece next_piece(row_piece piece, int64_t columns) {
    piece.left -= piece.to - piece.from;
    piece.row++;
    piece.from = 0;
    piece.to = least(columns, piece.left);
    return piece;
}

#define FOR_PIECES(piece, whole, columns)                                                          \
    for (row_piece piece = first_piece((whole).from, (whole).to, columns); piece.left > 0;         \
         piece = next_piece(piece, columns))

/* No round may read what another writes. */
#define FOR_RANGE(j, first, end) INDEPENDENT for (int64_t j = (first); j < (end); j++)
#define FOR_EACH(j, piece) FOR_RANGE (j, (piece).from, (piece).to)
