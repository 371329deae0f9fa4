/* What to do about an output that exists, whole or in part. */
#pragma once

#include "run/job.h"
#include "run/workspace.h"

typedef enum axn_course {
    AXN_START,    /* afresh */
    AXN_CONTINUE, /* the unfinished result */
    AXN_EXTEND,   /* the finished result, to a longer duration */
    AXN_KEEP      /* the finished result as it is */
} axn_course;

/* Changes nothing on the disk, and refuses what would lose or mix work. */
axn_status axn_choose_course(axn_job *job, const axn_workspace *workspace, axn_course *out,
                             axn_error *err);

/* Leaves an unfinished result in the workspace, for any course but AXN_KEEP. */
axn_status axn_set_up_course(axn_job *job, const axn_workspace *workspace, axn_course course,
                             axn_error *err);
