#include "formats/kmsg.h"

#include <string.h>

#define PREFIX "NVRM: "
#define XID_LEAD PREFIX "Xid ("
#define XID_MAX 9999
#define HEX_DIGITS DIGITS "abcdef"

/* The kernel gives the facility 0 only to itself, so that no program can forge its messages. */
#define KERNEL_PRIORITY_MAX 7

static bool take_number(const char **at, uint64_t maximum, uint64_t *number)
{
    size_t size = strspn(*at, DIGITS);

    *at += size;
    return text_to_number(pool_strndup(*at - size, size), maximum, number) == 0;
}

/* Other escapes stay as they are, which keeps the text printable. */
static const char *join_lines(const char *text)
{
    struct strings lines = {0};

    while (*text) {
        const char *end = strstr(text, "\\x0a") ?: text + strlen(text);
        const char *line = string_trim(pool_strndup(text, (size_t)(end - text)));

        if (*line)
            ARRAY_PUSH(lines, lines.count ? text_after(line, PREFIX) ?: line : line);
        text = *end ? end + strlen("\\x0a") : end;
    }
    return strings_join(lines, " ");
}

struct kmsg_record kmsg_parse(const char *line)
{
    const char *text = strchr(line, ';');
    uint64_t priority, sequence, time;

    if (*line == ' ')
        return (struct kmsg_record){KMSG_OTHER};
    if (!text || strlen(line) > KMSG_RECORD_MAX || !take_number(&line, UINT32_MAX, &priority) ||
        *line++ != ',' || !take_number(&line, UINT64_MAX, &sequence) || *line++ != ',' ||
        !take_number(&line, UINT64_MAX, &time) || *line != ',')
        return (struct kmsg_record){KMSG_MALFORMED};
    if (priority > KERNEL_PRIORITY_MAX)
        return (struct kmsg_record){KMSG_OTHER, sequence};
    return (struct kmsg_record){KMSG_KERNEL, sequence, join_lines(text + 1)};
}

/* The length of the "0000:3b:00" at @text, or 0. */
static size_t slot_size(const char *text)
{
    size_t domain = strspn(text, HEX_DIGITS);
    const char *bus = text + domain;

    return domain >= 4 && domain <= 8 && *bus == ':' && strspn(bus + 1, HEX_DIGITS) == 2 &&
                   bus[3] == ':' && strspn(bus + 4, HEX_DIGITS) == 2
               ? domain + strlen(":00:00")
               : 0;
}

const char *kmsg_find_slot(const char *text)
{
    for (; *text; text += MAXIMUM(strspn(text, HEX_DIGITS), 1))
        if (slot_size(text))
            return pool_strndup(text, slot_size(text));
    return NULL;
}

bool kmsg_is_xid(const char *text)
{
    return text_after(text, XID_LEAD);
}

/* A process chooses its own name, which can hold commas. The kernel keeps 15 bytes of it. */
static const char *skip_process(const char *text)
{
    const char *name = text_after(text, "pid=") ? strstr(text, ", name=") : NULL;

    if (!name)
        return text;
    name += strlen(", name=");
    for (size_t size = strnlen(name, 16); size-- > 0;)
        if (text_after(name + size, ", "))
            return name + size + strlen(", ");
    return name + strnlen(name, 15);
}

bool kmsg_parse_xid(const char *text, struct kmsg_xid *xid)
{
    const char *slot = text_after(text, XID_LEAD);
    uint64_t number;

    slot = slot ? text_after(slot, "PCI:") ?: slot : "";

    const char *at = slot_size(slot) ? strchr(slot, ')') : NULL;

    if (!at || !(at = text_after(at, "): ")) || !take_number(&at, XID_MAX, &number) ||
        !strchr(",", *at))
        return false;
    *xid = (struct kmsg_xid){pool_strndup(slot, slot_size(slot)), (int)number,
                             skip_process(at + strspn(at, ", "))};
    return true;
}
