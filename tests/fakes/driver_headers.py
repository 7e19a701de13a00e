"""Holds the probe's own declarations against NVIDIA's real headers."""
import subprocess

from fakes import elf
from harness import REPOSITORY

PROBE = REPOSITORY / "daemon/probe"


def _values(directory, header, expressions):
    prints = "".join(f'printf("%ld\\n", (long)({expression}));' for expression in expressions)
    source = f'#include "{header}"\n#include <stdio.h>\n#include <stddef.h>\n'
    source += f"int main(void) {{{prints}}}"
    return subprocess.check_output([elf.compile_program(directory / "values", source)]).split()


def check_declarations(directory, header, table, result_type, expressions):
    """Each function in `table` must have the type that `header` gives it, and each expression the
    same value under both declarations."""
    elf.compile_library(directory / "types", f"""
        #include "{header}"
        #define FUNCTION(name, ...) _Static_assert( \\
            __builtin_types_compatible_p(__typeof__(name), {result_type} (__VA_ARGS__)), #name);
        #include "{PROBE / table}"
        """)
    assert (_values(directory, PROBE / "nvidia-types.h", expressions)
            == _values(directory, header, expressions))


def check_constants(directory, header, constants):
    assert list(map(int, _values(directory, header, constants))) == list(constants.values())
