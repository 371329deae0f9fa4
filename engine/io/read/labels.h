/* What the labels of a square table, or the numbers that stand in for them, imply. */
#pragma once

#include "io/read/content.h"

/* Whether labels merely count from 0 or 1, as pandas and R write where there are none. */
bool axn_labels_only_count(char **labels);

/* Refuses rows and columns that have the same labels in another order. */
axn_status axn_labels_check_order(const axn_array *table, axn_error *err);

/* Drops a first row or column that counts from 0 or 1, where that leaves a square. */
axn_status axn_labels_drop_numbering(axn_content *content, axn_error *err);
