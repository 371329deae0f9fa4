/* Axonal: brain network simulation. */
#ifndef AXONAL_H
#define AXONAL_H

#ifdef __cplusplus
extern "C" {
#endif

#define AXN_API __attribute__((visibility("default")))

typedef enum axn_status {
    AXN_OK = 0,
    AXN_ERR_INPUT = 1,    /* a bad config, file or argument, or a job past a limit */
    AXN_ERR_MEMORY = 2,   /* an allocation failed */
    AXN_ERR_IO = 3,       /* a result or checkpoint could not be written or read back */
    AXN_ERR_DEVICE = 4,   /* a back end could not start, compile or run */
    AXN_INTERRUPTED = 5,  /* stopped on request; the work so far can be resumed */
    AXN_RUNS_DIVERGED = 6 /* the result is complete, but some run's status is not 0 */
} axn_status;

/* Says why a call failed, in UTF-8. Every function accepts NULL in its place. */
typedef struct axn_error {
    char message[2048];
} axn_error;

#ifdef __cplusplus
}
#endif

#endif
