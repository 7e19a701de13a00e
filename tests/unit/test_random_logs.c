/* Logs and traces that are made at random, with what must be found in them. */
#include "formats/trace.h"
#include "proto/symptoms/cleaner.h"
#include "proto/symptoms/sighting.h"
#include "tests/unit/random.h"
#include "tests/unit/unit.h"

/* Colours @text at random places, and spells its line ends in any way. */
static const char *random_colours(const char *text)
{
    struct buffer out = {0};

    for (; *text; text++) {
        if (!random_below(8))
            buffer_puts(&out, RANDOM_OF("\033[31m", "\033[0;1m", "\033[K", "\033]0;title\a"));
        if (*text == '\n')
            buffer_puts(&out, RANDOM_OF("\n", "\r\n"));
        else
            buffer_append(&out, text, 1);
    }
    return pool_take(&out);
}

static const char *clean_in_pieces(const char *text)
{
    struct cleaner cleaner = {0};
    char *clean = pool_alloc(strlen(text) + 1), *end = clean;

    for (size_t size; (size = strnlen(text, 1 + random_below(9))); text += size)
        end += cleaner_feed(&cleaner, text, size, end);
    return clean;
}

TEST(colours_go_wherever_a_log_is_cut)
{
    for (int round = 0; round < ROUNDS; round++) {
        const char *text = random_text("ab [m;0\n\xc3\xa9", 60);

        assert_string_equal(clean_in_pieces(random_colours(text)), text);
    }
}

static const struct symptom *first_symptom(const char *text)
{
    struct sighting sighting;

    return sighting_find(&sighting, text, text, text + strlen(text)) ? sighting.symptom : NULL;
}

TEST(a_message_is_known_in_any_case_after_any_noise)
{
    for (int round = 0; round < ROUNDS; round++) {
        const char *message =
            RANDOM_OF("no kernel image is available for execution on the device",
                      "CUDA driver version is insufficient for CUDA runtime version",
                      "no CUDA-capable device is detected", "CUDA_ERROR_OUT_OF_MEMORY");
        const char *noise = pool_printf("%s\n", random_text("xyzq 019:[]\n", 300));
        const char *text = pool_printf("%s%s%s\n%s", noise, RANDOM_OF("", "[rank3]: ", "12:00:01 "),
                                       random_case(message), noise);

        assert_null(first_symptom(noise));
        assert_non_null(first_symptom(message));
        assert_ptr_equal(first_symptom(clean_in_pieces(random_colours(text))),
                         first_symptom(message));
    }
}

/* A writer that was killed may have left NULs before the event. */
static void event_add(struct buffer *trace, enum trace_event kind, size_t program, const char *text)
{
    buffer_append(trace, "\0\0\0", random_below(4));
    buffer_printf(trace, "%c%zu %s", kind, program, text);
    buffer_append(trace, "\0+by", 5);
}

TEST(programs_that_write_in_turns_each_get_their_own_steps)
{
    for (int round = 0; round < ROUNDS; round++) {
        CLEANUP(buffer_deinit) struct buffer trace = {0};
        struct strings names[4] = {0};

        for (size_t i = 0; i < LENGTH(names); i++)
            event_add(&trace, EVENT_STARTED, i, "/bin/program");
        while (random_below(12)) {
            size_t program = random_below(LENGTH(names));

            ARRAY_PUSH(names[program], random_text("lib+. P0\n", 12));
            event_add(&trace, random_below(2) ? EVENT_SOUGHT : EVENT_OPENED, program,
                      names[program].items[names[program].count - 1]);
        }

        /* An event that is cut short is dropped, and costs no other. */
        size_t size = trace.size;
        event_add(&trace, EVENT_CLOSED, 0, "/cut");
        size += random_below((unsigned)(trace.size - size));

        struct traced_programs programs = trace_parse(trace.data, size);
        assert_int_equal(programs.count, LENGTH(names));
        for (size_t i = 0; i < MINIMUM(programs.count, LENGTH(names)); i++) {
            struct strings read = {0};

            ARRAY_FOR_EACH (step, programs.items[i]->steps)
                ARRAY_PUSH(read, step->name);
            assert_string_equal(strings_join(read, "|"), strings_join(names[i], "|"));
        }
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(colours_go_wherever_a_log_is_cut),
        cmocka_unit_test(a_message_is_known_in_any_case_after_any_noise),
        cmocka_unit_test(programs_that_write_in_turns_each_get_their_own_steps),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
