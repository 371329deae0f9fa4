/* Feedback inhibition control. */
#pragma once

#include "config/description.h"

/* Sets the controlled parameter of one run so that every region rests at the target rate, and
 * says whether that state is stable. parameters is [n_parameters, n_nodes]. */
axn_status axn_inhibition_control(const axn_description *description,
                                  const axn_connectome *connectome, double *parameters,
                                  bool *stable, axn_error *err);
