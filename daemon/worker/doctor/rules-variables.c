/* Variables that name an installation. The resolver forgives them much that other tools do not. */
#include "common/text.h"
#include "doctor/rules.h"

static void add_paths_in(struct doctor *doctor, struct finding *finding, const char *variable)
{
    struct strings entries = strings_split(call_getenv(doctor->call, variable), ":");

    ARRAY_FOR_EACH (entry, entries)
        if (**entry == '/')
            finding_add_paths(finding, (struct strings){entry, 1});
}

/* CuPy's conda package sets CUDA_PATH to the targets directory of the environment. */
static bool name_one_toolkit(struct doctor *doctor)
{
    const char *home = view_real_path(doctor->view, call_getenv(doctor->call, "CUDA_HOME"));
    const char *path = view_real_path(doctor->view, call_getenv(doctor->call, "CUDA_PATH"));

    return home && path &&
           (path_below(path, path_join(home, "targets")) ||
            path_below(home, path_join(path, "targets")));
}

void find_bad_variables(struct doctor *doctor)
{
    struct warnings warnings = resolver_variable_warnings(doctor->resolver, true);

    ARRAY_FOR_EACH (warning, warnings) {
        bool conflict = text_equal(warning->id, "conflicting-variables");
        struct finding finding = {
            .id = warning->id,
            .severity = SEVERITY_WARNING,
            .fix = warning->fix,
            .causes = {conflict ? CAUSE_TWO_TOOLKITS : warning->variable},
        };

        if (conflict && name_one_toolkit(doctor))
            continue;
        add_paths_in(doctor, &finding, warning->variable);
        if (conflict)
            add_paths_in(doctor, &finding, "CUDA_PATH");
        doctor_report(doctor, finding, "%s", warning->message);
    }
}

void find_empty_toolkit_variable(struct doctor *doctor)
{
    const struct component *root = catalog_find("cuda", KIND_ROOT);
    struct steps steps = resolver_steps(doctor->resolver, root);
    struct copies toolkits = resolver_copies(doctor->resolver, root);

    ARRAY_FOR_EACH (step, steps) {
        const char *name = step->found_via;
        if (!step->reason || (!text_equal(name, "CUDA_HOME") && !text_equal(name, "CUDA_PATH")) ||
            (toolkits.count && text_equal(toolkits.items[0]->found_via, name)))
            continue;
        doctor_report(doctor,
                      (struct finding){
                          .id = "variable-without-toolkit",
                          .severity = SEVERITY_WARNING,
                          .fix = toolkits.count ? pool_printf("export %s=%s", name,
                                                              shell_quote(toolkits.items[0]->path))
                                                : pool_printf("unset %s", name),
                          .paths = {step->path},
                          .causes = {name},
                      },
                      "%s names %s, which %s.", name, step->path, step->reason);
    }
}
