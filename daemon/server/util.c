#include "daemon/server/util.h"

#include <stdarg.h>
#include <stdio.h>
#include <sys/stat.h>
#include <systemd/sd-daemon.h>

#include "common/text.h"
#include "proto/context.h"

static bool stderr_is_journal(void)
{
    char identity[IDENTITY_SIZE];
    struct stat info;

    if (fstat(STDERR_FILENO, &info) < 0)
        return false;
    identity_format(identity, info.st_dev, info.st_ino);
    return text_equal(identity, getenv("JOURNAL_STREAM"));
}

static void log_line(const char *priority, const char *format, va_list arguments)
{
    CLEANUP(buffer_deinit) struct buffer line = {0};
    char message[4096];

    vsnprintf(message, sizeof(message), format, arguments);
    text_escape(&line, message);
    fprintf(stderr, "%s%s\n",
            stderr_is_journal() ? priority : "cudaqd: ", line.data ? line.data : format);
}

void log_info(const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);
    log_line(SD_INFO, format, arguments);
    va_end(arguments);
}

void log_error(const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);
    log_line(SD_ERR, format, arguments);
    va_end(arguments);
}

void *must(void *allocation)
{
    if (!allocation) {
        log_error("out of memory");
        _exit(EXIT_FAILURE);
    }
    return allocation;
}
