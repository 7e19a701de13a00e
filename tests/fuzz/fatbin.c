#include "formats/fatbin.h"
#include "tests/fuzz/fuzz.h"

static void fuzz(const char *text, size_t size)
{
    CLEANUP(fd_closep) int fd = file_of(text, size);
    struct fatbin fatbin;

    fatbin_read(&fatbin, fd);
    ARRAY_FOR_EACH (container, fatbin.containers)
        REQUIRE((size_t)container->first + container->count <= fatbin.entries.count);
    ARRAY_FOR_EACH (entry, fatbin.entries)
        REQUIRE(*fatbin_entry_name(entry));
}
