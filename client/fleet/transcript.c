#include "client/fleet/transcript.h"

#include <errno.h>
#include <string.h>

#include "client/fleet/answer.h"

/* A host's name may have these characters, which cover IPv6 addresses and "pdsh@HOST". */
#define NAME_CHARACTERS ALPHANUMERIC "._-:%@"

/* "clush -b" rules its headings with this, and dshbak with one dash more. */
#define RULE "---------------"

/* How an answer on one line starts. */
#define ANSWER_START "{\"state\":"

struct transcript {
    const char *path;
    size_t line_number;
    struct hosts *hosts;
    const char *previous[2]; /* The last two lines. */
    bool has_remark;
    bool gathered;
};

/* Cuts @line after its name and returns the rest, or NULL if it does not start with "NAME: ". */
static char *line_split(char *line)
{
    char *end = line + strspn(line, NAME_CHARACTERS);

    if (end - line < 2 || end[-1] != ':' || (*end && *end != ' '))
        return NULL;
    end[-1] = '\0';
    return *end ? end + 1 : end;
}

/* Whether @line starts with several hosts, as in "gpu[1-3]: " or "gpu1,login (2): ". */
static bool line_names_many(const char *line)
{
    size_t size = strspn(line, NAME_CHARACTERS "[,]");

    return strspn(line, NAME_CHARACTERS) < size &&
           (line[size - 1] == ':' || text_after(line + size, " ("));
}

static bool line_is_rule(const char *line)
{
    return text_equal(line, RULE) || text_equal(line, RULE "-");
}

/* Reads a line of pdsh or clush itself, such as "gpu3: ssh exited with exit code 255". */
static void transcript_add_remark(struct transcript *transcript, char *remark)
{
    const char *words = line_split(remark);

    if (!words) {
        transcript->gathered |= line_names_many(remark);
        return;
    }
    transcript->has_remark = true;

    struct host *host = hosts_get(transcript->hosts, remark);
    if (text_ends_with(words, "exit code 255") || text_ends_with(words, "timeout"))
        host->silence = SILENCE_UNREACHABLE;
}

/*
 * Where a host's last line has no end, pdsh goes on with another host's, and that name cannot be
 * told from the text before it. Its place stands in for the host, which must not drop out
 * unremarked.
 */
static void transcript_add_stray(struct transcript *transcript)
{
    struct host *host = hosts_get(transcript->hosts,
                                  pool_printf("%s:%zu", transcript->path, transcript->line_number));

    ARRAY_PUSH(host->lines, "");
}

/* Any other line that bears no name is the tool's or the shell's, and tells nothing of a host. */
static void transcript_add_line(struct transcript *transcript, char *line)
{
    char *answer = strstr(line, ANSWER_START);
    char *rest = line_split(line);

    if (answer && answer != rest) {
        transcript_add_stray(transcript);
        *answer = '\0';
    }
    if (!rest) {
        transcript->gathered |= (line_is_rule(line) && line_is_rule(transcript->previous[0])) ||
                                (answer && line_names_many(line));
    } else if (text_equal(line, "clush") || text_after(line, "pdsh@")) {
        transcript_add_remark(transcript, rest);
    } else {
        struct host *host = hosts_get(transcript->hosts, line);

        ARRAY_PUSH(host->lines, rest);
    }
    transcript->previous[0] = transcript->previous[1];
    transcript->previous[1] = line;
}

/* Banners and warnings may come before and after the answer, which on a terminal has many lines. */
static enum silence host_read_lines(struct host *host)
{
    struct strings lines = host->lines;
    CLEANUP(buffer_deinit) struct buffer text = {0};
    size_t first = 0;
    size_t end = lines.count;

    while (first < end && *lines.items[first] != '{')
        first++;
    while (end > first && !text_ends_with(lines.items[end - 1], "}"))
        end--;
    if (first == end)
        return lines.count ? SILENCE_INVALID : SILENCE_EMPTY;
    for (size_t i = first; i < end; i++)
        buffer_printf(&text, "%s\n", lines.items[i]);
    return host_read_text(host, (struct span){text.data, text.size});
}

int transcript_read(struct hosts *hosts, const char *path, char *text, size_t size)
{
    struct transcript transcript = {.path = path, .line_number = 1, .hosts = hosts};
    bool has_answer = false;

    for (char *line = text, *end; line < text + size; line = end + 1) {
        end = line + strcspn(line, "\r\n");

        bool is_newline = *end == '\n';
        *end = '\0';
        for (char *last = end; last > line && strchr(" \t", last[-1]);)
            *--last = '\0';
        if (*line)
            transcript_add_line(&transcript, line);
        transcript.line_number += is_newline;
    }
    if (transcript.gathered)
        return -EBADMSG;

    ARRAY_FOR_EACH (host, hosts->all) {
        enum silence silence = host_read_lines(*host);

        /* An answer outweighs the tool's word that the host could not be reached. */
        if (!silence || !(*host)->silence)
            (*host)->silence = silence;
        has_answer |= !silence;
    }
    return has_answer || transcript.has_remark ? 0 : -ENOMSG;
}
