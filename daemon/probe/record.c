#include "daemon/probe/record.h"

#include <sys/wait.h>
#include <time.h>

#include "proto/json.h"

enum probe_end probe_end_from_status(int status, int *code)
{
    *code = WIFSIGNALED(status) ? WTERMSIG(status) : WEXITSTATUS(status);
    return WIFSIGNALED(status) ? PROBE_SIGNALED : PROBE_EXITED;
}

/* Makes raw output a C string, by blanking each NUL in it. */
static const char *output_as_text(struct buffer *output)
{
    for (size_t i = 0; i < output->size; i++)
        if (!output->data[i])
            output->data[i] = ' ';
    return output->data ? output->data : "";
}

cJSON *probe_record_new(const char *key, enum probe_end end, int code, struct buffer *report,
                        struct buffer *noise)
{
    cJSON *record = cJSON_CreateObject();

    if (!json_add_string(record, "key", key) || !json_add_count(record, "end", end) ||
        !json_add_count(record, "code", code) || !json_add_count(record, "time", time(NULL)) ||
        !json_add_string(record, "report", output_as_text(report)) ||
        !json_add_string(record, "noise", output_as_text(noise)))
        json_freep(&record);
    return record;
}
