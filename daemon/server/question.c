#include "daemon/server/question.h"

#include <string.h>
#include <sys/auxv.h>

/* The seed is secret, so that nobody can aim questions at one bucket of the cache. */
static uint64_t question_seed(void)
{
    static uint64_t seed;

    if (!seed) /* NOLINTNEXTLINE(performance-no-int-to-ptr) */
        seed = text_hash(0, (const void *)getauxval(AT_RANDOM), 16);
    return seed;
}

struct question question_of(struct user *user, const struct method *method, struct span params,
                            bool by_timer)
{
    if (!params.data || span_equals(params, "null"))
        params = span_of("{}");

    struct question question = {user, method, params, by_timer};
    uint64_t seed = question_seed() + (question_is_shared(&question) ? 0 : user->uid);
    question.hash = text_hash(seed, params.data, params.size);
    return question;
}

bool question_is_shared(const struct question *question)
{
    return question->method->scope == SCOPE_MACHINE;
}

bool question_equal(const struct question *a, const struct question *b)
{
    return a->hash == b->hash && a->method == b->method &&
           (a->user == b->user || question_is_shared(a)) && a->by_timer == b->by_timer &&
           a->params.size == b->params.size &&
           memcmp(a->params.data, b->params.data, a->params.size) == 0;
}

void question_copy(struct question *copy, const struct question *question)
{
    *copy = *question;
    copy->user = user_ref(question->user);
    copy->params.data = must(strndup(question->params.data, question->params.size));
}

void question_deinit(struct question *copy)
{
    user_unref(copy->user);
    free((char *)copy->params.data);
}
