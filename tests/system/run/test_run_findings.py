"""What doctor -- COMMAND makes of real programs under the real loader."""
import pytest

from fakes import elf, layouts
from fakes.frameworks import extension, whole_torch
from harness import link

pytest_plugins = ["fakes.machine", "fakes.patient", "fakes.watcher"]

PYTHON = "/usr/bin/python3"
START_CUDA = "CDLL('libcuda.so.1'); os.open('/dev/nvidia-uvm', os.O_RDONLY)"
NO_CODE = ("[04:02:07.602][1402][CUDA][E] No device code available for GPU ISA 90\n"
           "[04:02:07.602][1402][CUDA][E] Returning 209 (CUDA_ERROR_NO_BINARY_FOR_GPU) from "
           "cuLibraryGetKernel\n")
ROUTINE = ("[04:02:14.781][1397][CUDA][E] No CUDA context is current to the calling thread\n"
           "[04:02:14.781][1397][CUDA][E] Returning 201 (CUDA_ERROR_INVALID_CONTEXT) from "
           "cuCtxGetDevice_v2\n")


def python(*lines):
    head = """import os, sys
from ctypes import CDLL
def attempt(name):
    try:
        return CDLL(name)
    except OSError:
        pass
def log(text):
    with open(os.environ["CUDA_LOG_FILE"], "a") as file:
        file.write(text)"""
    return PYTHON, "-c", "\n".join([head, *lines])


def real_library(path, source="", *flags):
    return elf.compile_library(path, source, path.name, ["-Wl,--no-as-needed", *flags])


def test_healthy_run(watch, tmp):
    cublas = real_library(tmp / "lib/libcublas.so.12")
    assert watch.alarms(*python(START_CUDA, f"CDLL('{cublas}')", f"log({ROUTINE * 3!r})")) == []
    run = watch.result["run"]
    assert (run["status"], run["reached_driver"], run["missed"]) == (0, True, [])
    [loaded] = [file for file in run["loaded"] if file["component"] == "cublas"]
    assert loaded["path"] == str(cublas) and "_ctypes" in loaded["by"]
    assert [(error["call"], error["code"]) for error in run["driver_errors"]] == [
        ("cuCtxGetDevice_v2", 201)]


def test_miss_that_a_later_try_makes_good(watch, doctor, tmp):
    doctor.env["LD_LIBRARY_PATH"] = real_library(tmp / "lib/libcudnn.so.9").parent
    tries = "[attempt('libcudnn.so.9' + end) for end in ('.19.0', '.19', '', '.19')]"
    assert watch.alarms(*python(tries, "attempt('libibverbs.so.99')")) == []
    assert [miss["name"] for miss in watch.result["run"]["missed"]] == ["libibverbs.so.99"]


def test_name_built_at_run_time(watch, doctor, tmp):
    doctor.env["LD_LIBRARY_PATH"] = real_library(tmp / "lib/libcudnn.so.8").parent
    doctor.is_silent()
    command = python("sys.exit(not attempt('libcudnn' + '.so'))")
    assert watch.alarms(*command, status=1) == [("error", "missing-library", True)]
    [action] = watch.found[0]["actions"]
    doctor.cudaq("exec", "--", *action["argv"], env=doctor.env, **doctor.options)
    assert watch.alarms(*command) == []


def test_silent_fallback_for_lack_of_a_library(watch, doctor, tmp):
    assert watch.alarms(*python("attempt('libcublas.so.12')")) == [
        ("warning", "missing-library", True)]
    assert watch.result["run"]["reached_driver"] is False


def test_driver_loaded_and_never_started(watch):
    result = watch(*python("CDLL('libcuda.so.1')"))
    assert [(found["severity"], found["id"]) for found in result["findings"]] == [
        ("note", "gpu-unused")]


def test_order_of_loading(watch, tmp):
    """The first library of a name serves all, whatever a later user's run path says."""
    old = real_library(tmp / "old/libnvJitLink.so.12", "int old;")
    new = real_library(tmp / "new/libnvJitLink.so.12", "int nvJitLinkNew;")
    user = real_library(tmp / "new/libuser.so", "extern int nvJitLinkNew; int *p = &nvJitLinkNew;",
                        new, "-Wl,-rpath,$ORIGIN")
    assert watch.alarms(*python(f"CDLL('{user}')", f"CDLL('{old}')")) == []
    assert watch.alarms(*python(f"CDLL('{old}')", f"sys.exit(not attempt('{user}'))"),
                        status=1) == [("error", "missing-symbol", True)]
    assert watch.found[0]["paths"][0] == str(old)


def test_program_that_the_loader_refuses(watch, tmp):
    library = real_library(tmp / "libgone.so.3", "int f(void) { return 0; }")
    program = elf.compile_program(tmp / "app", "int f(void); int main() { return f(); }",
                                  [library, "-Wl,-rpath,$ORIGIN"])
    assert watch.alarms(program) == []
    library.unlink()
    assert watch.alarms(program, status=127) == [("error", "missing-library", True)]
    assert "libgone.so.3" in watch.found[0]["message"]


def test_failure_of_the_programs_own(watch):
    assert watch.alarms(*python(START_CUDA, "attempt('libnccl-net.so')", "1 / 0"), status=1) == []
    assert watch.result["run"]["error"] is None and "ZeroDivisionError" in watch.done.stderr


def test_miss_that_the_program_dealt_with_before_its_own_failure(watch):
    assert watch.alarms(*python(START_CUDA, "attempt('libcublas.so.11')", "1 / 0"), status=1) == []


def test_error_that_only_the_driver_logged(watch):
    result = watch(*python(START_CUDA, f"log({ROUTINE + NO_CODE!r})", "sys.exit(1)"), status=1)
    assert result["run"]["error"]["code"]["number"] == 209
    assert "GPU ISA 90" in result["run"]["driver_errors"][1]["message"]


def test_users_own_log_keeps_working(watch, doctor, tmp):
    doctor.env["CUDA_LOG_FILE"] = own = tmp / "own.log"
    own.write_text(NO_CODE)
    result = watch(*python(f"log({ROUTINE!r})"))
    assert [error["code"] for error in result["run"]["driver_errors"]] == [201]
    assert own.read_text() == NO_CODE + ROUTINE


def test_variables_that_a_launcher_sets(watch):
    script = python("CDLL('libcuda.so.1')", "sys.exit('No CUDA GPUs are available')")
    assert watch.alarms("env", "CUDA_VISIBLE_DEVICES=", *script, status=1) == [
        ("error", "gpus-hidden", True)]


@pytest.mark.parametrize("status, severity", [(0, "note"), (1, "error")])
def test_fault_that_the_run_did_not_meet(watch, site, status, severity):
    whole_torch(site)
    extension(site, "vision", imports=["_ZN2at4_ops5zeros4callEv"])
    findings = watch("sh", "-c", f"exit {status}", status=status)["findings"]
    assert [(found["severity"], found["id"], found["confirmed"]) for found in findings] == [
        (severity, "framework-mismatch", None)]


def test_confirmed_findings_come_first(watch, doctor, site):
    whole_torch(site)
    extension(site, "vision", imports=["_ZN2at4_ops5zeros4callEv"])
    assert watch.alarms(*python("CDLL('libcufft.so.11')"), status=1) == [
        ("error", "missing-library", True), ("error", "framework-mismatch", None)]


def test_environment_is_the_one_that_was_loaded(watch, tmp):
    site = layouts.venv(tmp / "other")
    link(site / "ext.so", real_library(tmp / "ext.so"))
    assert watch(*python(f"CDLL('{site}/ext.so')"))["python"]["path"] == str(tmp / "other")


def test_environment_is_the_interpreters_if_no_package_was_loaded(watch, tmp):
    layouts.venv(tmp / "other")
    link(tmp / "other/bin/python3.11", PYTHON)
    _, *arguments = python("attempt('libcublas.so.12')")
    result = watch(tmp / "other/bin/python3.11", *arguments)
    assert result["python"]["path"] == str(tmp / "other")


def test_report_in_words(cudaq, doctor):
    done = cudaq("doctor", "--", *python("print('out')", "CDLL('libcublas.so.12')"), status=1,
                 **doctor.options)
    assert done.stdout == "out\n"
    for words in ("exited with 1; it never started CUDA", "libcublas.so.12, sought by _ctypes",
                  "error: missing-library, seen in this run"):
        assert words in done.stderr.partition("OSError")[2]


def test_unknown_error_that_names_the_file_at_fault(watch, site):
    whole_torch(site)
    file = extension(site, "vision", imports=["_ZN2at4_ops5zeros4callEv"])
    assert watch.alarms(*python(f"sys.exit('Trouble with {file}')"), status=1) == [
        ("error", "framework-mismatch", True)]
