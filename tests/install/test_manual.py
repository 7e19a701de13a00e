"""The man pages are complete, and say nothing of what does not exist."""
import re

import pytest

from harness import REPOSITORY, write
from harness.debian import need, output_of

pytestmark = pytest.mark.unsanitized

OPTION = r"(?<![\w-])--[a-z][a-z-]*"


def source_of(cudaq, page):
    text = (cudaq.prefix / f"share/man/man{page[-1]}/{page}").read_text()
    return text.replace("\\-", "-").replace("\\&", "")


def parts_of(text, macro):
    """{heading: text} of the sections (SH) or subsections (SS)."""
    pieces = re.split(rf"^\.{macro} (.*)\n", text, flags=re.M)
    return dict(zip(pieces[1::2], pieces[2::2]))


def options_in(text):
    return set(re.findall(OPTION, text))


def options_listed(help_text):
    return options_in("\n".join(re.findall(r"^  (--[a-z-]+(?:, --[a-z-]+)*)", help_text, re.M)))


def words_of(text):
    return set(re.findall(r"\w+", text))


def test_the_pages_are_well_formed(cudaq):
    need("mandoc")
    pages = [path for path in cudaq.prefix.glob("share/man/*/*") if not path.is_symlink()]
    assert {path.stem for path in pages} >= {path.name for path in cudaq.prefix.glob("bin/*")}
    assert output_of("mandoc", "-Tlint", "-Wwarning", *pages) == ""


def own_page(cudaq, command):
    """The sections of the command's own page, if it has one."""
    page = f"cudaq-{command}.1"
    exists = (cudaq.prefix / "share/man/man1" / page).exists()
    return parts_of(source_of(cudaq, page), "SH") if exists else {}


def test_each_command_is_described_with_its_operands_and_options(cudaq):
    sections = parts_of(source_of(cudaq, "cudaq.1"), "SH")
    overview = cudaq("--help").stdout
    common = options_listed(overview)
    assert options_in(sections["OPTIONS"]) == common

    described = parts_of(sections["COMMANDS"], "SS")
    commands = re.findall(r"^  ([a-z]+) ", overview, re.M)
    headings = {heading.split()[0]: heading for heading in described}
    assert list(headings) == [command for command in commands
                              if command in headings or not own_page(cudaq, command)]
    for command in commands:
        help_text = cudaq(command, "--help").stdout
        text = own_page(cudaq, command).get("OPTIONS", "")
        if heading := headings.get(command):
            usage = help_text.splitlines()[0].replace(" [OPTION...]", "")
            assert usage == f"Usage: cudaq {heading}"
            text += described[heading]
        assert options_in(text) - common == options_listed(help_text) - common, command


@pytest.mark.parametrize("program", ["cudaqd", "cudaq-exporter"])
def test_each_option_of_the_daemons_is_described(cudaq, program):
    described = parts_of(source_of(cudaq, f"{program}.8"), "SH")["OPTIONS"]
    help_text = output_of(cudaq.prefix / "bin" / program, "--help")
    assert options_in(described) == options_listed(help_text) != set()


def test_each_variable_and_unit_is_described(cudaq):
    variables = re.findall(r'\{"([A-Z_]+)",', (REPOSITORY / "proto/context.c").read_text())
    described = parts_of(source_of(cudaq, "cudaq.1"), "SH")["ENVIRONMENT"]
    assert "CUDA_HOME" in variables and set(variables) - words_of(described) == set()

    units = re.findall(r"^\.TP\n\.B (\S+)$", parts_of(source_of(cudaq, "cudaqd.8"), "SH")["UNITS"],
                       re.M)
    assert set(units) == {path.name for path in cudaq.prefix.glob("lib/systemd/system/*")}


def test_each_setting_is_described_with_its_range_and_default(cudaq, tmp):
    table = re.findall(r'\{SETTING\("(\w+)", (\w+)\)',
                       (REPOSITORY / "daemon/config/config.c").read_text())
    defaults = dict(re.findall(r"^#(\w+) = ?(.*)$",
                               (cudaq.prefix / "share/cudaq/cudaqd.conf").read_text(), re.M))
    sections = parts_of(parts_of(source_of(cudaq, "cudaqd.conf.5"), "SH")["SETTINGS"], "SS")
    entries = {(section.strip("[]"), re.search(r"(\w+) =", entry)[1]): entry
               for section, text in sections.items() for entry in text.split(".TP\n")[1:]}
    assert list(entries) == table and list(defaults) == [key for _, key in table]

    for (section, key), entry in entries.items():
        assert f"Default: {defaults[key] or 'none'}.\n" in entry
        refusal = output_of(cudaq.cudaqd, "--check-config", "--config",
                            write(tmp / "conf", f"[{section}]\n{key} = x\n"), status=2)
        assert re.findall(r"from \d+ to \d+", refusal) == re.findall(r"from \d+ to \d+", entry)


def test_each_function_and_error_of_the_header_is_described(cudaq):
    def declarations(text):
        return {re.sub(r"\s", "", found)
                for found in re.findall(r"^[a-z][^;(){}\n]*\([^;]*\);", text, re.M)}

    header = (cudaq.prefix / "include/cudaq-client.h").read_text()
    sections = parts_of(source_of(cudaq, "cudaq-client.3"), "SH")
    synopsis = re.sub(r'^\.BI |"', "", sections["SYNOPSIS"], flags=re.M)
    assert declarations(synopsis) == declarations(header) != set()
    assert set(re.findall(r"-E[A-Z]+", header)) == set(re.findall(r"-E[A-Z]+", sections["ERRORS"]))

    for function in re.findall(r"^\w.*\b(cudaq_client_\w+)\(", header, re.M):
        assert f".TP\n.BR {function} ()" in sections["DESCRIPTION"]
        assert "SYNOPSIS" in source_of(cudaq, f"{function}.3")


def test_the_example_of_the_library_runs(cudaq, tmp):
    example = parts_of(source_of(cudaq, "cudaq-client.3"), "SH")["EXAMPLES"]
    source = write(tmp / "example.c", re.sub(r"^\.E[XE]$", "", example, flags=re.M))
    output_of("cc", "-Wall", "-Werror", source, "-o", tmp / "example", f"-I{cudaq.prefix}/include",
              f"-L{cudaq.libdir}", f"-Wl,-rpath,{cudaq.libdir}", "-lcudaq-client")
    assert "cublas" in output_of(tmp / "example", env={})
