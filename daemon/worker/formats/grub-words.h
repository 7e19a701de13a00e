/* Splits a GRUB script into commands, and takes the quotes and variables out of their words. */
#pragma once

#include "common/map.h"
#include "common/str.h"

/* This byte stands for text that only the running boot loader would know. */
#define GRUB_UNKNOWN "\1"

/* The most that the words of one script, with those that it includes, may grow to. */
#define GRUB_EXPANSION_MAX (4 * 1024 * 1024)

struct grub_scope {
    struct map variables;
    size_t expanded;
};

/* What ended a command. */
enum grub_end {
    GRUB_END_LINE, /* A newline or a semicolon. */
    GRUB_END_OPEN, /* An opening brace. */
    GRUB_END_CLOSE,
    GRUB_END_FILE,
    GRUB_END_FAULT, /* A quote or variable is not closed, or the limit is passed. */
};

/* Reads the command at *@at into *@words, which may then be empty, and moves past it. */
enum grub_end grub_read_command(const char **at, struct grub_scope *scope, struct strings *words);

bool grub_is_unknown(const char *word);
