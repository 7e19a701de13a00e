/* What went wrong while a view was read, each the first of its kind. */
#pragma once

struct view_faults {
    const char *denied_path;    /* Access was refused, so a caller with more rights sees more. */
    const char *exhausted_path; /* Descriptors, memory or disk ran out, so the answer is unsound. */
    int exhausted_error;
};
