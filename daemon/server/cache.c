#include "daemon/server/cache.h"

#include "common/clock.h"

/* malloc() adds about this much to the four blocks of an entry. */
#define ENTRY_OVERHEAD 64

struct cache_entry {
    struct cache_entry *next; /* In its bucket. */
    struct list link;         /* In its user's entries. */
    struct question question;
    struct answer *answer;
    size_t size;
};

/* Returns the pointer that leads to @question's entry, or the NULL that ends its bucket. */
static struct cache_entry **cache_locate(struct cache *cache, const struct question *question)
{
    struct cache_entry **at = &cache->buckets[question->hash % CACHE_BUCKETS];

    while (*at && !question_equal(&(*at)->question, question))
        at = &(*at)->next;
    return at;
}

static void cache_remove(struct cache *cache, const struct question *question)
{
    struct cache_entry **at = cache_locate(cache, question);
    struct cache_entry *entry = *at;

    if (!entry)
        return;
    *at = entry->next;
    list_remove(&entry->link);
    cache->count--;
    cache->bytes -= entry->size;
    entry->question.user->cache_bytes -= entry->size;
    question_deinit(&entry->question);
    answer_unref(entry->answer);
    free(entry);
}

struct answer *cache_find(struct cache *cache, const struct question *question)
{
    struct cache_entry *entry = *cache_locate(cache, question);

    if (!entry)
        return NULL;

    changes_refresh(cache->changes);
    if (clock_now() >= entry->answer->expires ||
        !answer_is_unchanged(entry->answer, cache->changes)) {
        cache_remove(cache, question);
        return NULL;
    }
    list_remove(&entry->link);
    list_append(&entry->question.user->cache_entries, &entry->link);
    return entry->answer;
}

void cache_add(struct cache *cache, const struct question *question, struct answer *answer)
{
    struct cache_entry *entry = NEW(struct cache_entry);

    question_copy(&entry->question, question);
    entry->answer = answer_ref(answer);
    entry->size = sizeof(*entry) + ENTRY_OVERHEAD + question->params.size + answer_size(answer);

    cache_remove(cache, question);
    *cache_locate(cache, question) = entry;
    list_append(&question->user->cache_entries, &entry->link);
    cache->count++;
    cache->bytes += entry->size;
    question->user->cache_bytes += entry->size;
    cache_trim(cache);
}

void cache_trim(struct cache *cache)
{
    while (cache->bytes > (size_t)cache->config->cache_mib << 20) {
        struct user *largest = CONTAINER_OF(cache->users->next, struct user, link);

        LIST_FOR_EACH (struct user, user, cache->users, link)
            if (user->cache_bytes > largest->cache_bytes)
                largest = user;
        cache_remove(
            cache, &CONTAINER_OF(largest->cache_entries.next, struct cache_entry, link)->question);
    }
}
