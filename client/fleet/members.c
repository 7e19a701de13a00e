#include "client/fleet/members.h"

const char *span_text(struct span value)
{
    const char *text =
        span_type(value) == '"' ? cJSON_GetStringValue(json_parse(value, NULL)) : NULL;

    return text && *text ? text : NULL;
}

const char *member_text(struct span object, const char *key)
{
    return span_text(scan_member(object, key));
}

void members_find(struct span object, const struct member *members)
{
    for (const struct member *member = members; member->key; member++)
        *member->value = (struct span){0};
    for (struct scan_cursor at = {0}; scan_next(object, &at);)
        for (const struct member *member = members; member->key; member++)
            if (!member->value->data && scan_string_is(at.key, member->key))
                *member->value = at.value;
}
