/*
 * What a fake driver library does. driver.py compiles each library once, and writes "key=value"
 * lines over the mark below in each copy.
 */
#pragma once

#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* The libraries' prototypes are NVIDIA's. */
#pragma GCC diagnostic ignored "-Wmissing-prototypes"

static char behaviour[16384] = "@BEHAVIOUR@";

/* The value of the key that @format makes with the two numbers, or "". */
static const char *setting(const char *format, int first, int second)
{
    static char value[512];
    char key[96];
    char line_start[100];

    snprintf(key, sizeof(key), format, first, second);
    snprintf(line_start, sizeof(line_start), "\n%s=", key);

    const char *at = strstr(behaviour, line_start);
    at = at ? at + strlen(line_start) : "";
    snprintf(value, sizeof(value), "%.*s", (int)strcspn(at, "\n"), at);
    return value;
}

static long number(const char *format, int first, int second)
{
    return strtol(setting(format, first, second), NULL, 10);
}

static void print_rubbish(void)
{
    static char rubbish[8192];

    for (size_t i = 0; i < sizeof(rubbish); i++)
        rubbish[i] = (char)(i * 7);
    for (int fd = 0; fd < 1024; fd++) {
        for (int i = 0; i < 40 && write(fd, rubbish, sizeof(rubbish)) > 0; i++)
            continue;
        dprintf(fd, "\n[1]\n{\"step\":7}\n\033[31mrubbish {\"unfinished");
    }
}

/* Does what @key says, and returns the code to fail with, or 0. */
static int act(const char *key)
{
    const char *action = setting(key, 0, 0);

    if (strcmp(action, "crash") == 0) {
        fputs("last words\n", stderr);
        raise(SIGSEGV);
    }
    if (strcmp(action, "exit") == 0)
        exit(0);
    if (strcmp(action, "rubbish") == 0)
        print_rubbish();
    while (strcmp(action, "hang") == 0 || (*action == '/' && access(action, F_OK) < 0))
        usleep(10000);
    return (int)strtol(action, NULL, 10);
}

#define ACT()                                                                                      \
    do {                                                                                           \
        int code = act(__func__);                                                                  \
        if (code)                                                                                  \
            return code;                                                                           \
    } while (0)

__attribute__((constructor)) static void on_load(void)
{
    act("load");
}
