#include "loader/ldconf.h"

#include "view/input.h"

struct strings ldconf_files(struct view *view)
{
    struct strings files = view_glob(view, "/etc/ld.so.conf.d", "*.conf");

    ARRAY_PUSH(files, "/etc/ld.so.conf");
    return files;
}

struct strings ldconf_entries(struct view *view, const char *file)
{
    struct strings entries = {0};

    ARRAY_FOR_EACH (line, strings_split(input_text(view, file), "\n")) {
        const char *entry = string_trim(strings_split(*line, "#").items[0]);
        if (*entry)
            ARRAY_PUSH(entries, entry);
    }
    return entries;
}
