/* An archive as a layer, then its manifest, and then the layers that this names. */
#include <fcntl.h>

#include "formats/sha256.h"
#include "subject/image/layers.h"
#include "tests/fuzz/fuzz.h"

static void read_files(struct view *view)
{
    ARRAY_FOR_EACH (path, view_glob(view, "/", "*/*"))
        view_read_text(view, *path);
}

static void fuzz(const char *text, size_t size)
{
    int fd = file_of(text, size);
    struct spool *spool = spool_new("/tmp");
    struct manifest manifest = {0};
    struct view *root;

    pool_serve_json();
    REQUIRE(!tar_load() && !sha256_load() && view_new(&root, "/", NULL) == 0);

    struct view *store = view_new_empty(root), *image = view_new_empty(root);

    if (!layer_apply(store, &(struct blob){"input", {fd, 0, (off_t)size}}, spool, KEEP_MOST,
                     NULL)) {
        read_files(store);
        manifest_read(&manifest, store, NULL, "x86_64");
    }
    ARRAY_FOR_EACH (layer, manifest.layers)
        layer_apply(image, layer, spool, KEEP_LITTLE, NULL);
    read_files(image);

    /* A worker leaves its descriptors to its exit. */
    for (int end = fd + 1024; fd < end && fcntl(fd, F_GETFD) >= 0; fd++)
        close(fd);
}
