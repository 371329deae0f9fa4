/* Moving data between layouts: slices, broadcasts and transposes of any rank. */
#pragma once

#include "kernels/operators/walk.h"

typedef struct plane_place {
    int64_t in, out;
} plane_place;

INLINE plane_place find_plane(const move_job *job, int64_t plane) {
    plane_place place = {job->in_start, job->out_start};
    for (int64_t axis = job->n_batch_axes - 1; axis >= 0; axis--) {
        int64_t rest = axis > 0 ? plane / job->batch[axis].extent : 0;
        int64_t index = plane - rest * job->batch[axis].extent;
        place.in += index * job->batch[axis].in;
        place.out += index * job->batch[axis].out;
        plane = rest;
    }
    return place;
}

/* For columns that are contiguous or repeated in the input. */
KERNEL copy_planes(move_job job, GLOBAL const real *in, GLOBAL real *out) {
    int64_t plane_size = job.rows.extent * job.columns.extent;
    FOR_GRID_SHARE (share, job.n_planes * plane_size) {
        FOR_PIECES (plane, share, plane_size) {
            plane_place place = find_plane(&job, plane.row);
            FOR_PIECES (piece, plane, job.columns.extent) {
                GLOBAL const real *from = in + place.in + piece.row * job.rows.in;
                GLOBAL real *to = out + place.out + piece.row * job.rows.out;
                if (job.columns.in == 0) {
                    FOR_EACH (j, piece) to[j] = from[0];
                } else {
                    FOR_EACH (j, piece) to[j] = from[j];
                }
            }
        }
    }
}

/* The pitch keeps a GPU's banks, and a CPU's cache sets, from clashing. */
#define PATCH_SIDE (ON_CPU ? CPU_PATCH_SIDE : GPU_PATCH_SIDE)
#define PATCH_PITCH (PATCH_SIDE + (ON_CPU ? 8 : 1))
#define LINE ((int)(64 / sizeof(real)))

/* A part of a plane, of rows by columns in the output. */
typedef struct patch {
    int64_t in, out, rows, columns;
} patch;

INLINE patch find_patch(const move_job *job, int64_t number, int64_t down, int64_t across) {
    int64_t strip = number / down, plane = strip / across;
    int64_t row = (number - strip * down) * PATCH_SIDE;
    int64_t column = (strip - plane * across) * PATCH_SIDE;
    plane_place place = find_plane(job, plane);
    patch found = {
        place.in + row + column * job->columns.in, place.out + row * job->rows.out + column,
        least(PATCH_SIDE, job->rows.extent - row), least(PATCH_SIDE, job->columns.extent - column)};
    return found;
}

INLINE void prefetch_row(GLOBAL const real *row, int64_t length) {
    for (int64_t j = 0; j < length; j += LINE) PREFETCH(row + j);
    PREFETCH(row + length - 1);
}

/* What whole squares leave over. */
INLINE void transpose_edges(patch here, GLOBAL const real *in, int64_t step, SHARED real *out,
                            int64_t pitch) {
    int64_t rows = here.rows / SQUARE * SQUARE, columns = here.columns / SQUARE * SQUARE;
    for (int64_t i = rows; i < here.rows; i++)
        for (int64_t j = 0; j < columns; j++) out[i * pitch + j] = in[j * step + i];
    for (int64_t j = columns; j < here.columns; j++)
        for (int64_t i = 0; i < here.rows; i++) out[i * pitch + j] = in[j * step + i];
}

#if ON_CPU
/* Where one side of a patch is compact, it stays in the cache as it is, and needs no staging. The
 * other side is walked along its rows. */
INLINE void transpose_directly(const move_job *job, patch here, patch next, const real *ins,
                               real *outs) {
    const real *in = ins + here.in;
    real *out = outs + here.out;
    int64_t step = job->columns.in, pitch = job->rows.out;
    if (step <= PATCH_SIDE) {
        for (int64_t i = 0; i + SQUARE <= here.rows; i += SQUARE) {
            for (int64_t row = i; row < least(i + SQUARE, next.rows); row++)
                prefetch_row(outs + next.out + row * pitch, next.columns);
            for (int64_t j = 0; j + SQUARE <= here.columns; j += SQUARE)
                transpose_square(in + j * step + i, step, out + i * pitch + j, pitch);
        }
    } else {
        for (int64_t j = 0; j + SQUARE <= here.columns; j += SQUARE) {
            for (int64_t column = j; column < least(j + SQUARE, next.columns); column++)
                prefetch_row(ins + next.in + column * step, next.rows);
            for (int64_t i = 0; i + SQUARE <= here.rows; i += SQUARE)
                transpose_square(in + j * step + i, step, out + i * pitch + j, pitch);
        }
    }
    transpose_edges(here, in, step, out, pitch);
}
#endif

/* Hardware prefetchers do not follow a patch's many short rows, so each half of the move fetches
 * what the other will touch next. */
INLINE void stage_patch(const move_job *job, patch here, GLOBAL const real *in, SHARED real *staged,
                        GLOBAL const real *out) {
    int64_t down = here.rows / SQUARE, across = here.columns / SQUARE, step = job->columns.in;
    int64_t fetched = 0;
    FOR_GROUP_SHARE (share, 0, down * across) {
        FOR_PIECES (piece, share, down) {
            int64_t j = piece.row * SQUARE;
            for (int n = 0; ON_CPU && n < SQUARE && fetched < here.rows; n++, fetched++)
                prefetch_row(out + fetched * job->rows.out, here.columns);
            for (int64_t i = piece.from * SQUARE; i < piece.to * SQUARE; i += SQUARE)
                transpose_square(in + j * step + i, step, staged + i * PATCH_PITCH + j,
                                 PATCH_PITCH);
        }
    }
    transpose_edges(here, in, step, staged, PATCH_PITCH);
}

INLINE void store_patch(const move_job *job, patch here, SHARED const real *staged,
                        GLOBAL real *out, patch next, GLOBAL const real *next_in) {
    FOR_GROUP_SHARE (share, 0, here.rows * here.columns) {
        FOR_PIECES (piece, share, here.columns) {
            SHARED const real *from = staged + piece.row * PATCH_PITCH;
            GLOBAL real *to = out + piece.row * job->rows.out;
            if (ON_CPU && piece.row < next.columns)
                prefetch_row(next_in + piece.row * job->columns.in, next.rows);
            if (ON_CPU && here.columns == PATCH_SIDE) {
                FOR_RANGE (j, 0, PATCH_SIDE) to[j] = from[j];
            } else {
                FOR_EACH (j, piece) to[j] = from[j];
            }
        }
    }
}

/* For rows that are contiguous in the input. A patch passes through fast memory, so that both
 * the reads and the writes are contiguous. */
KERNEL transpose_planes(move_job job, GLOBAL const real *in, GLOBAL real *out) {
    SHARED_ARRAY real staged[PATCH_SIDE * PATCH_PITCH];
    int64_t down = (job.rows.extent + PATCH_SIDE - 1) / PATCH_SIDE;
    int64_t across = (job.columns.extent + PATCH_SIDE - 1) / PATCH_SIDE;
    int64_t n_patches = job.n_planes * down * across;
    patch next = find_patch(&job, 0, down, across);
    FOR_BLOCKS (number, n_patches) {
        patch here = ON_CPU ? next : find_patch(&job, number, down, across);
        if (ON_CPU && number + 1 < n_patches) next = find_patch(&job, number + 1, down, across);
#if ON_CPU
        if (job.columns.in <= PATCH_SIDE || job.rows.out <= PATCH_SIDE) {
            transpose_directly(&job, here, next, in, out);
            continue;
        }
#endif
        stage_patch(&job, here, in + here.in, staged, out + here.out);
        BARRIER();
        store_patch(&job, here, staged, out + here.out, next, in + next.in);
        BARRIER();
    }
}
