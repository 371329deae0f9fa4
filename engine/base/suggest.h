/* Helping with a misspelt name. */
#pragma once

/* "did you mean 'speed'?" for the nearest of names (which end in a NULL), or the choices where
 * none is near. Free it with g_free(). */
char *axn_suggest(const char *word, const char *const *names);
