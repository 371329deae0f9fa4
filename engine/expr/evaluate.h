/* Evaluating expressions on the host, in double precision. */
#pragma once

#include "expr/expr.h"

double axn_op_evaluate(axn_op op, double a, double b, double c);

/* Some expressions, ready to be evaluated many times. Each thread needs its own. */
typedef struct axn_evaluator axn_evaluator;

axn_evaluator *axn_evaluator_new(const axn_pool *pool, const axn_expr *roots, int n_roots);
void axn_evaluator_free(axn_evaluator *evaluator);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(axn_evaluator, axn_evaluator_free)

/* symbols[kind][index] is a symbol's value; kinds that do not occur may be NULL. */
void axn_evaluate(axn_evaluator *evaluator, const double *const symbols[AXN_N_SYMBOLS],
                  double *results);
