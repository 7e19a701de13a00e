#include "daemon/server/answer.h"

#include <stdio.h>
#include <string.h>

#include "common/clock.h"
#include "proto/json.h"

struct answer *answer_new(struct span value)
{
    struct answer *answer = must(malloc(sizeof(*answer) + value.size));

    *answer = (struct answer){
        .references = 1,
        .value = {memcpy(answer + 1, value.data, value.size), value.size},
        .expires = clock_now() + ANSWER_RETRY_MS,
    };
    return answer;
}

struct answer *answer_take(struct buffer *value)
{
    CLEANUP(freep) char *text = must(buffer_take(value));

    return answer_new(span_of(text));
}

struct answer *answer_fail(enum error_code code, const char *format, ...)
{
    struct buffer error = {0};
    va_list arguments;
    char message[512];

    va_start(arguments, format);
    vsnprintf(message, sizeof(message), format, arguments);
    va_end(arguments);

    buffer_printf(&error, "{\"code\":%d", code);
    json_print_member(&error, "message", message);
    buffer_puts(&error, "}");

    struct answer *answer = answer_take(&error);
    answer->is_error = true;
    return answer;
}

struct answer *answer_ref(struct answer *answer)
{
    answer->references++;
    return answer;
}

struct answer *answer_unref(struct answer *answer)
{
    if (answer && --answer->references == 0) {
        free(answer->footprint.keys);
        free(answer);
    }
    return NULL;
}

void answer_unrefp(struct answer **answer)
{
    *answer = answer_unref(*answer);
}

bool answer_is_unchanged(struct answer *answer, struct changes *changes)
{
    if (answer->reads_kernel)
        changes_refresh_module(changes);
    if (changes_since(changes, answer->position, &answer->footprint))
        return false;
    answer->position = changes->position;
    return true;
}

bool answer_equal(const struct answer *a, const struct answer *b)
{
    return a && b && a->is_error == b->is_error && a->value.size == b->value.size &&
           memcmp(a->value.data, b->value.data, a->value.size) == 0;
}

size_t answer_size(const struct answer *answer)
{
    return sizeof(*answer) + answer->value.size + answer->footprint.count * sizeof(change_key);
}
