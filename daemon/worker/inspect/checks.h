/* The steps of an inspection, and what they share. Private to inspect/. */
#pragma once

#include "inspect/inspect.h"

/* Keeps the problems in order of severity. Those of @problem's paths that are NULL are dropped. */
void inspection_add(struct inspection *inspection, struct problem problem);

/* Adds @problem as an error for which the loader refuses the file. */
void inspection_refuse(struct inspection *inspection, struct problem problem);

/* A list of its arguments, for a problem's paths. */
#define PATHS(...)                                                                                 \
    (struct strings)                                                                               \
    {                                                                                              \
        (const char *[]){__VA_ARGS__}, LENGTH(((const char *[]){__VA_ARGS__}))                     \
    }

/* Sets the component, copy, version and state of @library, whose path holds a sound library. */
void library_identify(struct inspection *inspection, struct library *library);

/* advice.c */

/* How to have the loader open the file at @path, and not what it chose for @library. */
const char *advise_other_copy(const struct library *library, const char *path);

/* The copy of @library that @user's run paths name, if the loader chose another; else NULL. */
const struct object *shipped_copy(struct inspection *inspection, const struct library *user,
                                  const struct library *library);

/* The sound files of @library's name that @user could be given in its place, the nearest first. */
struct strings other_copies(struct inspection *inspection, const struct library *user,
                            const struct library *library);

/* What is installed of CUDA's @library only under other sonames, as a clause; or "". */
const char *other_sonames_text(struct inspection *inspection, const struct library *library);

const char *advise_install(struct inspection *inspection, const struct library *library);

/* Each adds the problems of its kind. */
void check_files(struct inspection *inspection, const struct call *call);
void check_symbols(struct inspection *inspection);
void check_mixing(struct inspection *inspection);
