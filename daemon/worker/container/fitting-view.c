/* Carries a fitting out in a view. */
#include "container/fitting.h"
#include "view/made.h"

static void view_put_link(struct view *view, const char *path, const char *target)
{
    view_put(view, path, (struct view_entry){S_IFLNK | 0777, .target = target});
}

struct view *fitting_view(const struct fitting *fitting, const struct subject *image,
                          const struct plan *plan)
{
    struct view *view = view_new_over(image->view), *host = plan->subject->view;

    ARRAY_FOR_EACH (edit, fitting->edits)
        if (edit->target)
            view_put_link(view, edit->path, edit->target);
        else
            view_put_bytes(view, edit->path, edit->bytes.data, edit->bytes.size);

    view_bind(view, KIT_DIR, view_new_empty(view), "/");
    ARRAY_FOR_EACH (entry, fitting->kit->entries)
        if (entry->mount)
            view_bind(view, path_join(KIT_DIR, entry->path), host, entry->mount->host_path);
        else
            view_put_link(view, path_join(KIT_DIR, entry->path), entry->target);

    ARRAY_FOR_EACH (cover, fitting->covers) {
        const struct mount *source = fitting_cover_source(fitting->kit, cover->name);

        if (source)
            view_bind(view, cover->path, host, source->host_path);
        else
            view_put_bytes(view, cover->path, fitting_passable, sizeof(fitting_passable));
    }
    return view;
}
