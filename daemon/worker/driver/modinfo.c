#include "driver/modinfo.h"

#include <dlfcn.h>
#include <string.h>
#include <sys/mman.h>

#include "common/process.h"
#include "formats/kernel.h"

#define UNPACKED_SIZE_MAX (256 * 1024 * 1024)

/* Unpacking a compressed module of this size takes some tens of milliseconds. */
#define QUICK_SIZE_MAX (1024 * 1024)

#define BIND(table, name) (*(void **)&(table)->name = dlsym(library, #name))

/* libkmod brings its decompressors and libcrypto, so it is loaded only when it is needed. */
struct kmod {
    void *(*kmod_new)(const char *directory, const char *const *configuration);
    void *(*kmod_unref)(void *context);
    int (*kmod_module_new_from_path)(void *context, const char *path, void **module);
    void *(*kmod_module_unref)(void *module);
    int (*kmod_module_get_info)(const void *module, void **list);
    void (*kmod_module_info_free_list)(void *list);
    void *(*kmod_list_next)(const void *list, const void *entry);
    const char *(*kmod_module_info_get_key)(const void *entry);
    const char *(*kmod_module_info_get_value)(const void *entry);
};

static bool kmod_load(struct kmod *kmod)
{
    void *library = dlopen("libkmod.so.2", RTLD_NOW);

    return library && BIND(kmod, kmod_new) && BIND(kmod, kmod_unref) &&
           BIND(kmod, kmod_module_new_from_path) && BIND(kmod, kmod_module_unref) &&
           BIND(kmod, kmod_module_get_info) && BIND(kmod, kmod_module_info_free_list) &&
           BIND(kmod, kmod_list_next) && BIND(kmod, kmod_module_info_get_key) &&
           BIND(kmod, kmod_module_info_get_value);
}

static void modinfo_add(struct modinfo *info, const char *key, const char *value)
{
    if (text_equal(key, "version") && kernel_is_version(value))
        info->version = value;
    else if (text_equal(key, "license"))
        info->flavor = text_equal(value, "NVIDIA") ? "proprietary" : "open";
    else if (text_equal(key, "firmware"))
        ARRAY_PUSH(info->firmware, value);
    else if (text_equal(key, "sig_id"))
        info->is_signed = true;
    else if (text_equal(key, "signer") && *value)
        info->signer = value;
    else if (text_equal(key, "sig_key") && info->signer)
        info->signer =
            pool_printf("%s (%s)", info->signer, strings_join(strings_split(value, "\n\t"), ""));
}

static struct modinfo kmod_read(const struct kmod *kmod, const void *module)
{
    struct modinfo info = {0};
    void *list = NULL;

    if (kmod->kmod_module_get_info(module, &list) < 0)
        return info;
    for (const void *entry = list; entry; entry = kmod->kmod_list_next(list, entry))
        modinfo_add(&info, kmod->kmod_module_info_get_key(entry),
                    pool_strdup(kmod->kmod_module_info_get_value(entry) ?: ""));
    kmod->kmod_module_info_free_list(list);

    /* The modules beside the main one are under a free licence in both flavors. */
    if (text_equal(info.flavor, "open") && !info.firmware.count)
        info.flavor = NULL;
    return info.version ? info : (struct modinfo){0};
}

/* Debian builds libkmod without zlib. Takes @fd, and returns the unpacked file's or -1. */
static int gzip_unpack(int fd)
{
    void *library = dlopen("libz.so.1", RTLD_NOW);
    struct {
        void *(*gzdopen)(int fd, const char *mode);
        int (*gzread)(void *file, void *bytes, unsigned size);
        int (*gzclose)(void *file);
    } table, *zlib = &table;

    if (!library || !BIND(zlib, gzdopen) || !BIND(zlib, gzread) || !BIND(zlib, gzclose))
        return fd;

    void *file = zlib->gzdopen(fd, "r");
    if (!file)
        return fd;

    int unpacked = memfd_create("module", MFD_CLOEXEC);
    char bytes[32 * 1024];
    for (int total = 0, size; unpacked >= 0 && (size = zlib->gzread(file, bytes, sizeof(bytes)));
         total += size)
        if (size < 0 || total > UNPACKED_SIZE_MAX ||
            fd_write_all(unpacked, bytes, (size_t)size) < 0)
            fd_closep(&unpacked);
    zlib->gzclose(file);
    return unpacked;
}

struct modinfo modinfo_read(struct view *view, const char *path)
{
    CLEANUP(fd_closep) int fd = view_open(view, path);
    struct modinfo info = {0};
    void *module = NULL;
    struct kmod kmod;

    if (fd >= 0 && text_ends_with(path, ".gz"))
        fd = gzip_unpack(fd);
    if (fd < 0 || !kmod_load(&kmod))
        return info;

    void *context = kmod.kmod_new("/dev/null", (const char *[]){NULL});
    if (!context)
        return info;
    if (kmod.kmod_module_new_from_path(context, pool_printf("/proc/self/fd/%d", fd), &module) ==
        0) {
        info = kmod_read(&kmod, module);
        kmod.kmod_module_unref(module);
    }
    kmod.kmod_unref(context);
    return info;
}

/*
 * The main module can be 100 MB, and its version lies behind all of that. The small modules that
 * are built and installed with it state the same version.
 */
struct modinfo modinfo_read_quickly(struct view *view, const char *path)
{
    static const char *const companions[] = {"peermem", "drm", "modeset", "uvm"};
    const char *suffix = strstr(path_name(path), ".ko");
    struct view_file file;

    if (view_stat(view, path, &file) < 0)
        return (struct modinfo){0};
    if (!file.stat.st_size)
        return (struct modinfo){.is_empty = true};
    if (text_equal(suffix, ".ko") || file.stat.st_size <= QUICK_SIZE_MAX)
        return modinfo_read(view, path);

    for (size_t i = 0; i < LENGTH(companions); i++) {
        const char *companion =
            pool_printf("%.*s-%s%s", (int)(suffix - path), path, companions[i], suffix);
        struct modinfo info = modinfo_read(view, companion);

        if (info.version)
            return (struct modinfo){info.version, NULL, info.is_signed, info.signer,
                                    .of_companion = true};
    }
    return modinfo_read(view, path);
}
