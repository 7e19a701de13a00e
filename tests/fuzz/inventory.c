/*
 * All that is installed, as the doctor reads it. In the tree $FUZZ_ROOT, each RECORD, METADATA and
 * conda record is a link to /input.
 */
#include <fcntl.h>

#include "python/inventory.h"
#include "tests/fuzz/fuzz.h"

static void take_inventory(const char *root, const char *python)
{
    static struct config config;
    struct view *view;
    int first_free = dup(STDIN_FILENO);

    close(first_free);
    REQUIRE(view_new(&view, root, NULL) == 0);

    struct pythons *pythons = pythons_new(
        subject_new((struct subject){view, .python = python, .config = &config, .root = root}));
    REQUIRE(pythons);

    struct inventory *inventory = inventory_of(pythons, "x86_64");
    REQUIRE(inventory->packages.count);
    ARRAY_FOR_EACH (package, inventory->packages) {
        inventory_reach(inventory, *package, &(struct map){0});
        ARRAY_FOR_EACH (need, inventory_needs(inventory, *package))
            REQUIRE(need->dependent == *package && need->requirement->name);
        python_lost_files(pythons, (*package)->distribution, "*");
    }

    /* A worker leaves its directories open, since it exits. */
    while (close(first_free++) == 0)
        continue;
}

static void fuzz(const char *text, size_t size)
{
    const char *root = getenv("FUZZ_ROOT");

    pool_serve_json();
    REQUIRE(root);
    CLEANUP(fd_closep)
    int fd = open(path_join(root, "input"), O_WRONLY | O_CREAT | O_CLOEXEC, 0644);
    REQUIRE(fd_write_all(fd, text, size) == 0 && ftruncate(fd, (off_t)size) == 0);
    fd_closep(&fd);
    take_inventory(root, "/venv");
    take_inventory(root, "/conda");
}
