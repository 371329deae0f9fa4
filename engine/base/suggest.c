#include "base/suggest.h"

#include <glib.h>
#include <string.h>

enum { LONGEST_WORD = 64, MOST_LISTED = 40 };

/* Letter case and word separators are the commonest slips, so they cost nothing. */
static int squeeze(const char *word, char *out) {
    int length = 0;
    for (; *word && length < LONGEST_WORD; word++)
        if (!strchr("_- ", *word)) out[length++] = g_ascii_tolower(*word);
    out[length] = '\0';
    return length;
}

/* Insertions, deletions, substitutions and swaps of neighbours. */
static int edit_distance(const char *a, int n_a, const char *b, int n_b) {
    int cost[LONGEST_WORD + 1][LONGEST_WORD + 1];
    for (int i = 0; i <= n_a; i++) {
        for (int j = 0; j <= n_b; j++) {
            if (i == 0 || j == 0) {
                cost[i][j] = i + j;
                continue;
            }
            int best = MIN(cost[i - 1][j], cost[i][j - 1]) + 1;
            best = MIN(best, cost[i - 1][j - 1] + (a[i - 1] != b[j - 1]));
            if (i > 1 && j > 1 && a[i - 1] == b[j - 2] && a[i - 2] == b[j - 1])
                best = MIN(best, cost[i - 2][j - 2] + 1);
            cost[i][j] = best;
        }
    }
    return cost[n_a][n_b];
}

/* From 0, the same, to 1, nothing in common. */
static double unlikeness(const char *word, const char *name) {
    char a[LONGEST_WORD + 1], b[LONGEST_WORD + 1];
    int n_a = squeeze(word, a), n_b = squeeze(name, b);
    double share = (double)edit_distance(a, n_a, b, n_b) / MAX(1, MAX(n_a, n_b));
    return MIN(n_a, n_b) >= 3 && (strstr(a, b) || strstr(b, a)) ? share / 2 : share;
}

char *axn_suggest(const char *word, const char *const *names) {
    const char *nearest = NULL;
    double least = 0.51;
    int count = 0;
    for (; names[count]; count++) {
        double share = unlikeness(word, names[count]);
        if (share >= least) continue;
        least = share;
        nearest = names[count];
    }
    if (nearest) return g_strdup_printf("did you mean '%s'?", nearest);
    if (count == 0) return g_strdup("there are none to choose from");
    GString *text = g_string_new("choose from ");
    for (int i = 0; i < MIN(count, MOST_LISTED); i++)
        g_string_append_printf(text, "%s%s", i ? ", " : "", names[i]);
    if (count > MOST_LISTED) g_string_append_printf(text, " and %d more", count - MOST_LISTED);
    return g_string_free(text, FALSE);
}
