/* What "cudaq diff" must know about the fields of a result of doctor. The rest needs no row. */
#pragma once

#include <stdbool.h>

struct diff_rule {
    /* An fnmatch(3) pattern for the keys that lead to the field, such as "driver.devices.uuid". */
    const char *field;

    bool ignored;
    bool since_first_release; /* The first release did not record it, or not in this way. */
    bool is_open;             /* An object in which a missing key means "none", not "unknown". */
    bool may_be_unread;       /* An object that is null where its user could not read it. */
    bool only_first;          /* A list of which only the first entry counts. */

    /* These are for a list, whose entries are paired by name and never by position. */
    const char *names[2]; /* The members that name an entry. Of a path, the file's name counts. */
    const char *headline; /* The member to show of an entry that only one side has. */
    const char *if_empty; /* What an empty list says, where that is not what null says. */
};

/* Returns the first rule for @field. There always is one. */
const struct diff_rule *diff_rule_find(const char *field);

/* Returns @text with a placeholder for each UUID and PCI address, as those differ on any host. */
const char *diff_mask_ids(const char *text);
