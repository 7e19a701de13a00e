/*
 * The subdirectories in which glibc looks for builds that suit this processor: glibc-hwcaps/LEVEL,
 * and in older releases the "legacy" ones, such as tls/haswell.
 *
 * Few machines have any, so the processor and glibc's version are asked only once one turns up.
 */
#include <elf.h>
#include <sys/auxv.h>
#if defined(__x86_64__)
#include <cpuid.h>
#endif

#include "loader/state.h"

/* The legacy names from the outermost in, with their bits in ld.so.cache. */
static const struct legacy_name {
    uint16_t machine;
    const char *name;
    int bit;
} legacy_names[] = {
    {EM_NONE, "tls", 63},     {EM_X86_64, "haswell", 50},  {EM_X86_64, "avx512_1", 2},
    {EM_X86_64, "x86_64", 1}, {EM_AARCH64, "aarch64", -1}, {EM_AARCH64, "atomics", 8},
};

struct processor {
    const char *platform;
    struct strings levels; /* Lowest first. */
    struct strings legacy; /* Outermost first. */
};

#if defined(__x86_64__)
#define HAS(word, bits) (((word) & (bits)) == (bits))
#define STATE_AVX 0x06U
#define STATE_AVX512 0xe6U

/* The highest level of the x86-64 psABI that processor and kernel support, from 1 to 4. */
static int x86_level(void)
{
    unsigned unused, basic = 0, extended = 0, structured = 0, state = 0;

    __get_cpuid(1, &unused, &unused, &basic, &unused);
    __get_cpuid(0x80000001, &unused, &unused, &extended, &unused);
    __get_cpuid_count(7, 0, &unused, &structured, &unused, &unused);
    if (basic & bit_OSXSAVE)
        __asm__ volatile("xgetbv" : "=a"(state), "=d"(unused) : "c"(0));

    if (!HAS(basic, bit_CMPXCHG16B | bit_POPCNT | bit_SSE3 | bit_SSSE3 | bit_SSE4_1 | bit_SSE4_2) ||
        !HAS(extended, bit_LAHF_LM))
        return 1;
    if (!HAS(basic, bit_AVX | bit_F16C | bit_FMA | bit_MOVBE) || !HAS(extended, bit_LZCNT) ||
        !HAS(structured, bit_AVX2 | bit_BMI | bit_BMI2) || !HAS(state, STATE_AVX))
        return 2;
    if (!HAS(structured, bit_AVX512F | bit_AVX512BW | bit_AVX512CD | bit_AVX512DQ | bit_AVX512VL) ||
        !HAS(state, STATE_AVX512))
        return 3;
    return 4;
}

static void processor_ask(struct processor *processor)
{
    unsigned vendor = 0;
    int level = x86_level();

    __get_cpuid_max(0, &vendor);
    for (int i = 2; i <= level; i++)
        ARRAY_PUSH(processor->levels, pool_printf("x86-64-v%d", i));
    if (vendor == signature_INTEL_ebx && level >= 3)
        processor->platform = "haswell";
    ARRAY_PUSH(processor->legacy, processor->platform);
    if (vendor == signature_INTEL_ebx && level >= 4)
        ARRAY_PUSH(processor->legacy, "avx512_1");
    ARRAY_PUSH(processor->legacy, "x86_64");
}
#else
static void processor_ask(struct processor *processor)
{
    const char *platform = (const char *)getauxval(AT_PLATFORM);

    if (platform)
        processor->platform = platform;
    ARRAY_PUSH(processor->legacy, processor->platform);
#if defined(__aarch64__)
    if (getauxval(AT_HWCAP) & HWCAP_ATOMICS)
        ARRAY_PUSH(processor->legacy, "atomics");
#endif
}
#endif

/* A tree for another processor is taken to run on the plainest one. */
static const struct processor *processor_get(struct loader *loader)
{
    if (loader->processor)
        return loader->processor;

    struct processor *processor = POOL_NEW(struct processor);
    processor->platform = loader_arch(loader);
    ARRAY_PUSH(processor->legacy, "tls");
    if (platform_arch(loader) == arch_native())
        processor_ask(processor);
    else
        ARRAY_PUSH(processor->legacy, processor->platform);

    if (!platform_libc(loader)->has_levels)
        processor->levels.count = 0;
    if (!platform_libc(loader)->has_legacy)
        processor->legacy.count = 0;
    return loader->processor = processor;
}

const char *hwcaps_platform(struct loader *loader)
{
    return processor_get(loader)->platform;
}

static bool has_legacy_subdirectory(struct loader *loader, const char *directory)
{
    for (const struct legacy_name *at = legacy_names; at < legacy_names + LENGTH(legacy_names);
         at++)
        if ((at->machine == EM_NONE || at->machine == platform_arch(loader)->machine) &&
            view_is_directory(loader->view, path_join(directory, at->name)))
            return true;
    return false;
}

/* Every selection of @names is tried, in their order; one with a name before one without it. */
static void add_legacy(struct view *view, const char *directory, struct strings names,
                       struct strings *variants)
{
    for (size_t i = 0; i < names.count; i++) {
        const char *path = path_join(directory, names.items[i]);
        if (view_is_directory(view, path)) {
            add_legacy(view, path, (struct strings){names.items + i + 1, names.count - i - 1},
                       variants);
            ARRAY_PUSH(*variants, path);
        }
    }
}

struct strings hwcaps_variants(struct loader *loader, const char *directory)
{
    const char *parent = path_join(directory, LEVELS_DIR);
    struct strings variants = {0};

    if (view_is_directory(loader->view, parent)) {
        struct strings levels = processor_get(loader)->levels;
        for (size_t i = levels.count; i-- > 0;)
            if (view_is_directory(loader->view, path_join(parent, levels.items[i])))
                ARRAY_PUSH(variants, path_join(parent, levels.items[i]));
    }
    if (has_legacy_subdirectory(loader, directory))
        add_legacy(loader->view, directory, processor_get(loader)->legacy, &variants);
    return variants;
}

unsigned hwcaps_rank(struct loader *loader, const struct ldcache_entry *entry)
{
    if (!entry->subdirectory && !entry->legacy_mask)
        return 1;

    const struct processor *processor = processor_get(loader);
    uint64_t unmet = entry->legacy_mask;
    for (unsigned i = 0; i < processor->levels.count; i++)
        if (text_equal(entry->subdirectory, processor->levels.items[i]))
            return entry->isa_level <= processor->levels.count ? 2 + i : 0;
    for (const struct legacy_name *at = legacy_names; at < legacy_names + LENGTH(legacy_names);
         at++)
        if (at->bit >= 0 && strings_contain(processor->legacy, at->name))
            unmet &= ~(1ULL << at->bit);
    return !entry->subdirectory && !unmet;
}

struct strings loader_variants(struct loader *loader, const char *directory)
{
    return view_is_directory(loader->view, directory)
               ? strings_concat(hwcaps_variants(loader, directory), STRINGS(directory))
               : (struct strings){0};
}
