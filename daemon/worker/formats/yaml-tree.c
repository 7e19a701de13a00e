#include "formats/yaml-tree.h"

#include <yaml.h>

#include "common/map.h"
#include "common/pool.h"
#include "common/text.h"

/* Aliases count with all that they stand for, so a small file cannot grow into a huge tree. */
#define NODES_MAX 200000
#define TEXT_SIZE_MAX (16 * 1024 * 1024)

struct anchor {
    cJSON *value;
    size_t nodes, text_size;
};

struct reader {
    yaml_parser_t parser;
    yaml_event_t event;
    struct map anchors;
    size_t nodes, text_size;
    const char *why;
};

static cJSON *reader_fail(struct reader *reader, yaml_mark_t mark, const char *problem)
{
    if (!reader->why)
        reader->why = pool_printf("line %zu: %s", mark.line + 1, problem);
    return NULL;
}

static bool reader_advance(struct reader *reader)
{
    yaml_parser_t *parser = &reader->parser;

    yaml_event_delete(&reader->event);
    if (!yaml_parser_parse(parser, &reader->event))
        reader_fail(reader, parser->problem_mark, parser->problem ? parser->problem : "too large");
    return !reader->why;
}

static cJSON *read_scalar(const yaml_event_t *event)
{
    const char *text = (const char *)event->data.scalar.value;
    bool null = !*text || text_equal(text, "~") || text_equal(text, "null") ||
                text_equal(text, "Null") || text_equal(text, "NULL");
    bool plain = event->data.scalar.style == YAML_PLAIN_SCALAR_STYLE;
    cJSON *value = null && plain ? cJSON_CreateNull() : cJSON_CreateString(text);

    value->valueint = plain;
    return value;
}

/* A shallow copy: the tree is never changed or freed, so its parts can be shared. */
static cJSON *share(const cJSON *value)
{
    cJSON *copy = cJSON_CreateNull();

    copy->type = value->type;
    copy->child = value->child;
    copy->valueint = value->valueint;
    copy->valuestring = value->valuestring;
    return copy;
}

static cJSON *read_alias(struct reader *reader)
{
    const yaml_event_t *event = &reader->event;
    const struct anchor *anchor = map_get(&reader->anchors, (const char *)event->data.alias.anchor);

    if (!anchor)
        return reader_fail(reader, event->start_mark, "an alias has no anchor");
    reader->nodes += anchor->nodes;
    if ((reader->text_size += anchor->text_size) > TEXT_SIZE_MAX)
        return reader_fail(reader, event->start_mark, "its aliases stand for over 16 MiB of text");
    return share(anchor->value);
}

static cJSON *read_node(struct reader *reader, int depth);

static cJSON *read_sequence(struct reader *reader, int depth)
{
    cJSON *array = cJSON_CreateArray();

    while (reader_advance(reader) && reader->event.type != YAML_SEQUENCE_END_EVENT)
        if (!cJSON_AddItemToArray(array, read_node(reader, depth + 1)))
            return NULL;
    return array;
}

/* Adds the members of the mapping @source that @keys lacks. Returns false if it is no mapping. */
static bool merge_mapping(cJSON *object, struct map *keys, const cJSON *source)
{
    if (!cJSON_IsObject(source))
        return false;
    JSON_FOR_EACH (member, source) {
        if (!map_get(keys, member->string))
            cJSON_AddItemToObject(object, member->string, share(member));
        map_put(keys, member->string, member->string);
    }
    return true;
}

/* The value of "<<" is a mapping or a list of them, of which the earlier wins. */
static bool merge(cJSON *object, struct map *keys, const cJSON *value)
{
    if (!cJSON_IsArray(value))
        return merge_mapping(object, keys, value);
    JSON_FOR_EACH (source, value)
        if (!merge_mapping(object, keys, source))
            return false;
    return true;
}

static cJSON *read_mapping(struct reader *reader, int depth)
{
    cJSON *object = cJSON_CreateObject();
    const cJSON *merged = NULL;
    struct map keys = {0};

    while (reader_advance(reader) && reader->event.type != YAML_MAPPING_END_EVENT) {
        yaml_mark_t mark = reader->event.start_mark;
        const char *key = cJSON_GetStringValue(read_node(reader, depth + 1));

        if (!key)
            return reader_fail(reader, mark, "a key is not text");
        if (map_get(&keys, key))
            return reader_fail(reader, mark, pool_printf("the key \"%s\" is repeated", key));
        map_put(&keys, key, key);

        cJSON *value = reader_advance(reader) ? read_node(reader, depth + 1) : NULL;
        if (!value)
            return NULL;
        if (text_equal(key, "<<"))
            merged = value;
        else
            cJSON_AddItemToObject(object, key, value);
    }
    if (merged && !merge(object, &keys, merged))
        return reader_fail(reader, reader->event.start_mark, "only mappings can be merged");
    return object;
}

static const char *anchor_of(const yaml_event_t *event)
{
    const yaml_char_t *name = event->type == YAML_SCALAR_EVENT ? event->data.scalar.anchor
                              : event->type == YAML_SEQUENCE_START_EVENT
                                  ? event->data.sequence_start.anchor
                                  : event->data.mapping_start.anchor;

    return name ? pool_strdup((const char *)name) : NULL;
}

/* Reads the node that starts at the present event, and stops at its last. */
static cJSON *read_node(struct reader *reader, int depth)
{
    const yaml_event_t *event = &reader->event;
    size_t before = reader->nodes++, text_before = reader->text_size;

    if (depth > JSON_DEPTH_MAX || reader->nodes > NODES_MAX)
        return reader_fail(reader, event->start_mark, "too large, or nested too deep");
    if (event->type == YAML_ALIAS_EVENT)
        return read_alias(reader);

    if (event->type == YAML_SCALAR_EVENT)
        reader->text_size += event->data.scalar.length;

    const char *name = anchor_of(event);
    cJSON *value = event->type == YAML_SCALAR_EVENT           ? read_scalar(event)
                   : event->type == YAML_SEQUENCE_START_EVENT ? read_sequence(reader, depth)
                                                              : read_mapping(reader, depth);
    if (name && value) {
        struct anchor *anchor = POOL_NEW(struct anchor);

        *anchor = (struct anchor){value, reader->nodes - before, reader->text_size - text_before};
        map_put(&reader->anchors, name, anchor);
    }
    return reader->why ? NULL : value;
}

static cJSON *read_document(struct reader *reader)
{
    while (reader_advance(reader) && reader->event.type != YAML_STREAM_END_EVENT)
        if (reader->event.type == YAML_DOCUMENT_START_EVENT)
            return reader_advance(reader) ? read_node(reader, 0) : NULL;
    return reader_fail(reader, reader->event.start_mark, "there is no document");
}

cJSON *yaml_tree_parse(struct span text, const char **why)
{
    struct reader reader = {0};

    if (!yaml_parser_initialize(&reader.parser)) {
        *why = "memory ran out";
        return NULL;
    }
    yaml_parser_set_input_string(&reader.parser, (const unsigned char *)text.data, text.size);

    cJSON *tree = read_document(&reader);
    yaml_event_delete(&reader.event);
    yaml_parser_delete(&reader.parser);
    *why = reader.why;
    return tree;
}

bool yaml_is_plain(const cJSON *value)
{
    return cJSON_IsString(value) && value->valueint;
}
