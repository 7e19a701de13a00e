#include <errno.h>
#include <fcntl.h>
#include <ftw.h>
#include <stdio.h>
#include <sys/resource.h>

#include "tests/unit/unit.h"
#include "view/view.h"

static char root[] = "/tmp/cudaq-view-XXXXXX";
static struct view *view;

static int tree_make(UNUSED void **state)
{
    static const char *const links[][2] = {
        {"/a/b", "absolute"}, {"../../../..", "a/up"}, {"loop", "loop"}, {"/etc/passwd", "out"}};
    int r = !mkdtemp(root) || chdir(root) || mkdir("a", 0755) || mkdir("a/b", 0755) ||
            close(creat("a/b/lib9", 0644)) || close(creat("a/b/lib10", 0644)) ||
            mkfifo("fifo", 0644);

    for (size_t i = 0; i < LENGTH(links); i++)
        r = r || symlink(links[i][0], links[i][1]);
    return r || setrlimit(RLIMIT_NOFILE, &(struct rlimit){64, 64}) || view_new(&view, root, NULL);
}

static int entry_remove(const char *path, UNUSED const struct stat *info, UNUSED int type,
                        UNUSED struct FTW *walk)
{
    return remove(path);
}

static int tree_remove(UNUSED void **state)
{
    return nftw(root, entry_remove, 8, FTW_DEPTH | FTW_PHYS);
}

TEST(no_path_leads_out_of_the_root)
{
    struct view *inner;

    assert_string_equal(view_real_path(view, "/absolute/lib9"), "/a/b/lib9");
    assert_string_equal(view_real_path(view, "/absolute/.."), "/a");
    assert_string_equal(view_real_path(view, "/../a/up"), "/");
    assert_null(view_real_path(view, "/out"));
    assert_int_equal(view_enter(&inner, view, "/a"), 0);
    assert_string_equal(view_real_path(inner, "/up/b/lib9"), "/b/lib9");
}

TEST(odd_files_give_errors_and_do_not_hang)
{
    assert_int_equal(view_open(view, "/fifo"), -ENODEV);
    assert_int_equal(view_open(view, "/a"), -EISDIR);
    assert_int_equal(view_open(view, "/loop"), -ELOOP);
    assert_int_equal(view_open(view, "/a/b/lib9/"), -ENOENT);
    assert_int_equal(view_open(view, "a/b/lib9"), -ENOENT);
    assert_int_equal(view_open(view, pool_printf("/%0300d", 1)), -ENAMETOOLONG);
}

TEST(a_glob_is_in_version_order)
{
    assert_string_equal(strings_join(view_glob(view, "/", "abs*/lib*"), " "),
                        "/absolute/lib9 /absolute/lib10");
}

TEST(many_directories_need_few_descriptors)
{
    for (int i = 0; i < 400; i++) {
        assert_int_equal(mkdir(pool_printf("d%d", i), 0755), 0);
        assert_false(view_exists(view, pool_printf("/d%d/absent", i)));
    }
    assert_true(view_is_file(view, "/a/b/lib10"));
    assert_null(view_faults(view)->exhausted_path);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(no_path_leads_out_of_the_root),
        cmocka_unit_test(odd_files_give_errors_and_do_not_hang),
        cmocka_unit_test(a_glob_is_in_version_order),
        cmocka_unit_test(many_directories_need_few_descriptors),
    };

    return cmocka_run_group_tests(tests, tree_make, tree_remove);
}
