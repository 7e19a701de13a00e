"""A question touches only what its answer depends on, and few depend on the home directory."""
import pytest

from fakes import layouts
from harness import NOBODY, as_user


@pytest.fixture
def env(tmp):
    layouts.toolkit(tmp / "cuda", 12)
    layouts.python(tmp / "python")
    return {"HOME": tmp / "home", "CUDA_HOME": tmp / "cuda", "PATH": tmp / "python/bin"}


@pytest.mark.parametrize("name", ["cublas", "nvcc"])
def test_a_hung_home_does_not_stop_what_cuda_home_answers(cudaq, namespace, start_daemon, env, tmp,
                                                          name):
    namespace.mount_hung(tmp / "mount")
    daemon = start_daemon(wrapper=namespace.wrapper)
    for home in (tmp / "mount", tmp / "mount/user"):
        for peer in (None, daemon, daemon):
            done = cudaq("where", name, "--timeout=20", daemon=peer, wrapper=namespace.wrapper,
                         env={**env, "HOME": home}, status=0)
            assert done.stdout.startswith(f"{tmp}/cuda/")
    assert daemon.status()["cache_hits"] == 2


def test_a_closed_home_does_not_make_the_daemon_decline(cudaq, start_daemon, env, tmp, as_root):
    (tmp / "home").mkdir(mode=0o700)
    daemon = start_daemon(wrapper=as_user(NOBODY))
    done = cudaq("where", "cublas", "--explain", daemon=daemon, wrapper=as_user(NOBODY), env=env)
    assert done.returncode == 0 and "answered by the daemon" in done.stderr


def test_the_users_site_is_searched_when_its_turn_comes(cudaq, daemon, env, tmp):
    wheel = layouts.wheel(tmp / "home/.local/lib/python3.12/site-packages", "cutensor", 12)
    done = cudaq("where", "cutensor", "--explain", daemon=daemon, env=env, status=0)
    assert done.stdout.startswith(str(wheel)) and "answered by the daemon" in done.stderr
