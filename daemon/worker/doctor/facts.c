/* What several rules need to know. */
#include <string.h>

#include "check/image.h"
#include "check/names.h"
#include "common/text.h"
#include "doctor/doctor.h"
#include "loader/ldconf.h"

#define CHUNK_SIZE (64 * 1024)

/* Without a PATH, an image would seem to have no Python. */
static void call_default_path(struct call *call)
{
    cJSON *env = call->env ? cJSON_Duplicate(call->env, true) : cJSON_CreateObject();

    cJSON_DeleteItemFromObjectCaseSensitive(env, "PATH");
    json_add_string(env, "PATH", IMAGE_DEFAULT_PATH);
    call->env = env;
}

static const struct copy *copy_in_effect(struct resolver *resolver, const char *name)
{
    const struct answer *answer = resolve(resolver, &(struct query){.names = {&name, 1}});

    return answer && answer->items.count ? answer->items.items[0]->copy : NULL;
}

/* The wheels of another Python on PATH may lend a library, but nothing is imported from them. */
static void doctor_find_python(struct doctor *doctor)
{
    const struct python *chosen = resolver_chosen_python(doctor->resolver);
    const struct python *other = resolver_other_python(doctor->resolver);
    struct strings sites = resolver_sites(doctor->resolver);

    doctor->python = chosen ? chosen : other;
    ARRAY_FOR_EACH (site, sites)
        if (!chosen || !other || strings_contain(chosen->sites, *site) ||
            !strings_contain(other->sites, *site))
            ARRAY_PUSH(doctor->sites, *site);
}

static void doctor_read_configuration(struct doctor *doctor)
{
    struct strings files = ldconf_files(doctor->view);

    ARRAY_FOR_EACH (file, files) {
        struct strings entries = ldconf_entries(doctor->view, *file);

        ARRAY_FOR_EACH (entry, entries)
            if (**entry == '/' && view_is_directory(doctor->view, *entry))
                ARRAY_PUSH(doctor->configured, {*file, path_tidy(*entry)});
    }
}

struct doctor *doctor_new(struct call *call)
{
    struct doctor *doctor = POOL_NEW(struct doctor);

    if (call->root && !call_getenv(call, "PATH"))
        call_default_path(call);
    *doctor = (struct doctor){.call = call, .view = call->view, .resolver = resolver_new(call)};
    if (!doctor->resolver)
        return NULL;

    doctor->loader = resolver_loader(doctor->resolver);
    doctor->driver = driver_report_caller(call, 0);
    doctor->runtime = copy_in_effect(doctor->resolver, "cudart");
    doctor->nvcc = copy_in_effect(doctor->resolver, "nvcc");
    doctor_find_python(doctor);
    doctor_read_configuration(doctor);
    doctor->frameworks = frameworks_find(doctor);
    return doctor;
}

const struct distribution *doctor_distribution(const struct doctor *doctor, const char *pattern)
{
    ARRAY_FOR_EACH (site, doctor->sites) {
        struct distributions found = resolver_distributions(doctor->resolver, *site, pattern);
        if (found.count)
            return found.items[0];
    }
    return NULL;
}

const char *doctor_configured_by(const struct doctor *doctor, const struct driver_library *library)
{
    const char *directory = path_parent(library->path);

    if (library->origin != ORIGIN_CACHE || loader_is_default_dir(doctor->loader, directory))
        return NULL;
    ARRAY_FOR_EACH (entry, doctor->configured)
        if (text_equal(entry->directory, directory))
            return entry->file;
    return NULL;
}

int doctor_level_of(const struct doctor *doctor, const struct copy *copy)
{
    return copy ? copy_level(doctor->resolver, copy) : 0;
}

bool doctor_file_mentions(const struct doctor *doctor, const char *path, const char *text)
{
    CLEANUP(fd_closep) int fd = view_open(doctor->view, path);
    static char chunk[CHUNK_SIZE];
    size_t length = strlen(text);

    for (off_t offset = 0; fd >= 0 && length < CHUNK_SIZE; offset += (off_t)(CHUNK_SIZE - length)) {
        ssize_t size = pread(fd, chunk, CHUNK_SIZE, offset);
        if (size > 0 && memmem(chunk, (size_t)size, text, length))
            return true;
        if (size < CHUNK_SIZE)
            break;
    }
    return false;
}
