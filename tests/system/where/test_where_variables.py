"""Variables as people set them: the meant answer, or the cause."""
import pytest

from fakes import layouts
from harness import NOBODY, as_user, write
from harness.tree import warnings_of


@pytest.fixture
def toolkit(tree):
    return layouts.toolkit(tree / "sw/cuda", 12)


@pytest.mark.parametrize("value", [
    "/sw/cuda", "/sw/cuda/", "//sw/./cuda//", "sw/cuda", "./sw/cuda"])
def test_sound_spellings(tree, toolkit, value):
    result = tree.where("cublas", CUDA_HOME=value, CUDA_PATH="")
    assert result["items"][0]["path"] == "/sw/cuda/lib64/libcublas.so.12"
    assert result["warnings"] == []


@pytest.mark.parametrize("value", [
    "/sw/cuda/bin", "/sw/cuda/bin/", "/sw/cuda/lib64", "/sw/cuda/bin/nvcc", "/sw/cuda:/sw/cuda:",
    ":/sw/cuda/bin", "/nowhere:/sw/cuda", "~/cuda", " /sw/cuda\r", '"/sw/cuda"'])
@pytest.mark.parametrize("variable", ["CUDA_HOME", "CUDA_PATH"])
def test_a_malformed_value_is_recovered_with_a_warning(tree, toolkit, variable, value):
    result = tree.where("cublas", "nvcc", "toolkit", HOME="/sw", **{variable: value})
    assert [item["path"] for item in result["items"]] == [
        "/sw/cuda/lib64/libcublas.so.12", "/sw/cuda/bin/nvcc", "/sw/cuda"]
    assert warnings_of(result)["malformed-variable"]["fix"] == f"export {variable}=/sw/cuda"


def test_the_warning_goes_to_standard_error(tree, toolkit):
    done = tree.run("where", "nvcc", CUDA_HOME=":/sw/cuda/bin", status=0)
    assert done.stdout == "/sw/cuda/bin/nvcc\n" and "export CUDA_HOME=/sw/cuda\n" in done.stderr


@pytest.mark.parametrize("name", [
    "Program Files/CUDA 12", "größe/库", "a:b", "$(x) '*[", "caf\udce9"])
def test_odd_directory_names(tree, name):
    layouts.toolkit(tree / name, 12)
    layouts.wheel(layouts.venv(tree / name / "venv"), "nccl", 12)
    done = tree.run("where", "cublas", "nccl", CUDA_HOME=f"/{name}", VIRTUAL_ENV=f"/{name}/venv")
    assert (done.returncode, done.stderr) == (0, "")
    assert done.stdout.startswith(f"/{name}/lib64/libcublas.so.12\n/{name}/venv/lib/")


@pytest.mark.parametrize("variable", ["CUDA_PATH", "VIRTUAL_ENV", "CONDA_PREFIX"])
def test_a_missing_directory_is_named_and_hides_nothing(tree, toolkit, variable):
    result = tree.where("cublas", CUDA_HOME="/sw/cuda", **{variable: "/gone"})
    assert result["items"][0]["found_via"] == "CUDA_HOME"
    assert f"{variable} names /gone" in warnings_of(result)["missing-directory"]["message"]


def test_a_directory_without_a_toolkit_is_no_root(tree):
    (tree / "empty").mkdir()
    assert "/empty holds no toolkit" in tree.item("--kind=root", "cuda", CUDA_HOME="/empty")["hint"]


def test_variables_that_disagree(tree, toolkit):
    layouts.toolkit(tree / "other", 13)
    result = tree.where("cublas", CUDA_PATH="/sw/cuda", CUDA_HOME="/other")
    assert result["cuda"] == 12 and "conflicting-variables" in warnings_of(result)


@pytest.mark.parametrize("value", ["/sw/cuda/bin/nvcc -ccbin g++", "ccache /sw/cuda/bin/nvcc",
                                   "sw/cuda/bin/nvcc"])
def test_nvcc_is_a_command_line(tree, toolkit, value):
    assert tree.paths("nvcc", "toolkit", NVCC=value) == ["/sw/cuda/bin/nvcc", "/sw/cuda"]


def test_nvcc_that_names_nothing(tree, toolkit):
    result = tree.where("nvcc", NVCC="nvcc-99", PATH="/sw/cuda/bin")
    assert result["items"][0]["found_via"] == "PATH" and "missing-program" in warnings_of(result)


def test_a_librarys_own_variable_serves_only_it(tree):
    layouts.library(tree / "nccl/build/lib", "nccl", 12)
    write(tree / "nccl/build/include/nccl.h")
    layouts.library(tree / "nccl/lib", "cudnn", 12)
    layouts.library(tree / "flat", "cudnn", 12)
    assert tree.paths("nccl", "nccl.h", "cudnn", NCCL_HOME="/nccl") == [
        "/nccl/build/lib/libnccl.so.2", "/nccl/build/include", None]
    assert tree.path("cudnn", CUDNN_PATH="/flat") == "/flat/libcudnn.so.9"


def test_relative_paths_start_at_the_callers_directory(cudaq, tmp, daemon):
    expected = layouts.library(tmp / "project/vendor", "cutensor", 12)
    for value in ("vendor", "../project/vendor"):
        result = cudaq.json("where", "--cuda=any", "cutensor", env={"LD_LIBRARY_PATH": value},
                            cwd=tmp / "project", daemon=daemon)
        assert result["items"][0]["real_path"] == str(expected.resolve())
    result = daemon.call("where", names=["cutensor"], env={"CUDA_HOME": "vendor"})
    assert "relative-variable" in warnings_of(result)


@pytest.mark.parametrize("closed", ["closed", "closed/lib"])
def test_an_unreadable_directory_is_named_and_stops_nothing(tree, toolkit, as_root, closed):
    layouts.library(tree / "closed/lib", "cublas", 12)
    (tree / closed).chmod(0o700)

    def ask(*arguments):
        return tree.cudaq.json("where", "cublas", *arguments, root=tree.root,
                               wrapper=as_user(NOBODY))

    others = [f"--env={name}=/closed/lib" for name in ("PATH", "PYTHONPATH", "LD_LIBRARY_PATH")]
    assert ask("--env=CUDA_HOME=/sw/cuda", *others)["items"][0]["found_via"] == "CUDA_HOME"
    assert "/closed/lib cannot be read" in ask(others[2])["items"][0]["hint"]
    result = ask("--env=CUDA_HOME=/closed")
    assert "cannot be read" in "".join([result["items"][0]["hint"],
                                        *(warning["message"] for warning in result["warnings"])])


@pytest.mark.parametrize("value", [
    "/env/bin", "/env/bin/python3", '"/env"', "/env:", "/env/lib/python3.12/site-packages"])
@pytest.mark.parametrize("variable", ["VIRTUAL_ENV", "CONDA_PREFIX"])
def test_a_malformed_environment_is_recovered_with_a_warning(tree, toolkit, variable, value):
    if variable == "VIRTUAL_ENV":
        layouts.wheel(layouts.venv(tree / "env"), "cublas", 12)
    else:
        layouts.conda(tree / "env", 12)
    result = tree.where("cublas", CUDA_HOME="/sw/cuda", **{variable: value})
    assert result["items"][0]["path"].startswith("/env/lib/")
    assert warnings_of(result)["malformed-variable"]["fix"] == f"export {variable}=/env"


@pytest.mark.parametrize("variable", ["VIRTUAL_ENV", "CONDA_PREFIX"])
def test_a_directory_that_is_no_environment_is_named(tree, toolkit, variable):
    layouts.venv(tree / "project/.venv")
    result = tree.where("cublas", CUDA_HOME="/sw/cuda", **{variable: "/project"})
    assert "holds no environment" in warnings_of(result)["malformed-variable"]["message"]


SITE = "/venv/lib/python3.12/site-packages"


@pytest.mark.parametrize("variable, closed, named", [
    ("LD_LIBRARY_PATH=/own/lib64", "/own/lib64", None),
    ("LD_LIBRARY_PATH=/own/lib64", "/own", "/own/lib64"),
    ("CUDA_PATH=/own", "/own/lib64", None),
    ("CUDA_PATH=/own", "/own/targets", "/own/lib64"),
    (f"PYTHONPATH={SITE}", SITE, None),
    ("VIRTUAL_ENV=/venv", "/venv/lib", None),
    ("VIRTUAL_ENV=/venv", f"{SITE}/nvidia", None),
    ("VIRTUAL_ENV=/venv", f"{SITE}/nvidia/cublas/lib/libcublas.so.12", None)])
def test_what_cannot_be_read_is_named_even_if_another_copy_is_found(tree, toolkit, as_root,
                                                                    variable, closed, named):
    layouts.toolkit(tree / "own", 12)
    layouts.wheel(layouts.venv(tree / "venv"), "cublas", 12)
    (tree / closed).chmod(0o700)
    result = tree.cudaq.json("where", "cublas", "cudart", f"--env={variable}",
                             "--env=CUDA_HOME=/sw/cuda", root=tree.root, wrapper=as_user(NOBODY))
    assert result["items"][0]["found_via"] == "CUDA_HOME"
    assert [warning["message"].split()[0] for warning in result["warnings"]
            if warning["id"] == "unreadable-directory"] == [named or closed]
