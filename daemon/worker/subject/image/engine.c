#include "subject/image/engine.h"

#include <errno.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>

#include "common/process.h"
#include "subject/variables.h"

#define COMPLAINT_SIZE_MAX 400

bool engine_takes_name(const char *text)
{
    return strspn(text, ALPHANUMERIC) && !text[strspn(text, ALPHANUMERIC "._-/:@")];
}

/* Returns NULL, or the engine's last line of complaint. */
static const char *engine_run(const char *program, const char *name, struct strings envp, int fd)
{
    CLEANUP(fd_closep) int input = memfd_create("input", MFD_CLOEXEC);
    CLEANUP(fd_closep) int errors = memfd_create("errors", MFD_CLOEXEC);
    char text[COMPLAINT_SIZE_MAX + 1] = "";
    int status = -1;
    pid_t pid;

    if (ftruncate(fd, 0) < 0 || lseek(fd, 0, SEEK_SET) < 0)
        return strerror(errno);

    int r = process_spawn(&pid, (const char *[]){program, "image", "save", name, NULL}, envp.items,
                          (int[]){input, fd, errors, -1});
    if (r < 0)
        return strerror(-r);
    if (waitpid(pid, &status, 0) == pid && status == 0)
        return NULL;

    off_t end = lseek(errors, 0, SEEK_END);
    if (pread(errors, text, COMPLAINT_SIZE_MAX, MAXIMUM(end - COMPLAINT_SIZE_MAX, 0)) <= 0)
        return "it failed, and said nothing";

    struct strings lines = strings_split(string_trim(text), "\n");
    return lines.items[lines.count - 1];
}

const char *engine_save(const struct subject *caller, const char *name, int fd)
{
    struct strings complaints = {0}, envp = {0};

    JSON_FOR_EACH (variable, caller->variables)
        if (cJSON_IsString(variable))
            ARRAY_PUSH(envp, pool_printf("%s=%s", variable->string, variable->valuestring));
    ARRAY_PUSH(envp, NULL);

    ARRAY_FOR_EACH (engine, STRINGS("docker", "podman")) {
        const char *program = subject_which(caller, *engine);
        const char *complaint = program ? engine_run(program, name, envp, fd) : NULL;

        if (program && !complaint)
            return NULL;
        if (program)
            ARRAY_PUSH(complaints, pool_printf("%s says \"%s\"", *engine, complaint));
    }
    return complaints.count ? strings_join(complaints, ", and ")
                            : "neither docker nor podman is on PATH";
}
