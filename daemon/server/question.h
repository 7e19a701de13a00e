/*
 * A question, as the key to an answer. Params are compared as text, so the daemon need not parse
 * them. The user is part of the key, so a worker that a user's file has subverted misleads only
 * them. A question about the machine reads no such file, and is shared by all who ask it.
 */
#pragma once

#include "daemon/server/user.h"
#include "proto/protocol.h"

struct question {
    struct user *user;
    const struct method *method;
    struct span params;
    bool by_timer;
    uint64_t hash;
};

/* Borrows @user and @params, which may be absent. */
struct question question_of(struct user *user, const struct method *method, struct span params,
                            bool by_timer);

bool question_is_shared(const struct question *question);
bool question_equal(const struct question *a, const struct question *b);

/* Makes @copy own its user and params, until question_deinit(). */
void question_copy(struct question *copy, const struct question *question);
void question_deinit(struct question *copy);
