/* The expression language, from text to a pool's nodes. The tree is built as it is written. */
#pragma once

#include "expr/expr.h"

/* The names that an expression may use, beside pi and the built-in functions. */
typedef struct axn_scope axn_scope;

/* A scope also sees the names of its parent, which may be NULL, unless it defines them itself. */
axn_scope *axn_scope_new(axn_pool *pool, const axn_scope *parent);
void axn_scope_free(axn_scope *scope);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(axn_scope, axn_scope_free)

axn_pool *axn_scope_pool(const axn_scope *scope);

/* name is an identifier, or an element such as "P_e[0]". */
axn_status axn_scope_define(axn_scope *scope, const char *name, axn_expr value, axn_error *err);

/* Defines a helper function, whose calls are written out. arguments ends in a NULL. */
axn_status axn_scope_define_function(axn_scope *scope, const char *name,
                                     const char *const *arguments, const char *body,
                                     axn_error *err);

axn_status axn_expr_parse(const axn_scope *scope, const char *text, axn_expr *out, axn_error *err);
