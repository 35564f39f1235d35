"""What the wheel holds, and what it needs."""

import subprocess
import sys
from importlib.metadata import distribution

import tilepack


def output_of(*command):
    return subprocess.run(command, check=True, capture_output=True, text=True).stdout


def test_the_wheel_has_stubs_notices_and_the_program():
    wheel = distribution("tilepack")
    names = {file.name for file in wheel.files}
    notices = {
        f"{each}.txt"
        for each in ("xbyak", "cpu_features", "cli11", "xxhash", "nlohmann_json", "nanobind")
    }
    assert names >= {"py.typed", "_core.pyi", "tilepack", *notices}
    assert not any(name.endswith((".a", ".hpp")) for name in names)
    assert tilepack.__version__ == wheel.version
    assert wheel.version in output_of("tilepack", "--version")


def test_the_extension_needs_only_the_compiler_s_libraries():
    needed = [
        line.split()[-1]
        for line in output_of("readelf", "-d", tilepack._core.__file__).splitlines()
        if "NEEDED" in line
    ]
    assert {name.strip("[]").split(".")[0] for name in needed} <= {
        "libstdc++",
        "libgcc_s",
        "libm",
        "libc",
        "libdl",
        "ld-linux-x86-64",
    }


def test_numpy_users_never_load_pytorch():
    script = """if True:
        import sys, numpy, tilepack
        ones = numpy.ones((2, 2), "float32")
        print(tilepack.linear(ones, tilepack.pack(ones)).sum(), "torch" in sys.modules)
    """
    assert output_of(sys.executable, "-c", script) == "8.0 False\n"
