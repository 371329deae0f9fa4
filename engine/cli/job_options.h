/* The options that run, check and compile share. */
#pragma once

#include "cli/cli.h"

/* Parses the arguments, with a command's own options besides, loads the config that they name and
 * applies the options. */
axn_status cli_load_job(int argc, char **argv, const GOptionEntry *own, axn_job **out,
                        axn_error *err);

/* Prints the warnings from number *n_printed on, and advances it. */
void cli_print_warnings(const axn_job *job, int *n_printed);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(axn_job, axn_job_free)
