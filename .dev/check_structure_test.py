"""Shows that the structure check can fail, and on what."""

import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

import check_structure

ALLOWED = [
    ("include/tilepack/a.hpp", "<vector>"),
    ("include/tilepack/a.hpp", "<tilepack/b.hpp>"),
    ("include/tilepack/a.h", "<stdint.h>"),
    ("include/tilepack/dnnl_compat.hpp", "<oneapi/dnnl/dnnl_ukernel.hpp>"),
    ("src/cli/a.cpp", '"src/cli/a.hpp"'),
    ("src/cpu/a.cpp", "<cpuinfo_x86.h>"),
    ("jit/pack/a.cpp", '"src/core/a.hpp"'),
    ("jit/pack/a.cpp", "<xbyak/xbyak.h>"),
    ("jit/memory/a.cpp", "<sys/mman.h>"),
    ("src/gemm/a.cpp", '"jit/emit/a.hpp"'),
    ("tests/a.cpp", '"jit/emit/a.hpp"'),
]

REFUSED = [
    ("include/tilepack/a.hpp", "<unistd.h>"),
    ("include/tilepack/a.hpp", '"src/core/a.hpp"'),
    ("include/tilepack/a.hpp", "<oneapi/dnnl/dnnl_ukernel.hpp>"),
    ("include/tilepack/dnnl_compat.hpp", "<libxsmm.h>"),
    ("include/tilepack/tilepack.hpp", "<tilepack/dnnl_compat.hpp>"),
    ("src/gemm/a.cpp", "<tilepack/dnnl_compat.hpp>"),
    ("src/cli/a.cpp", '"src/core/a.hpp"'),
    ("src/cli/a.cpp", "<src/core/a.hpp>"),
    ("src/cli/a.cpp", '"src/cli/../core/a.hpp"'),
    ("src/core/a.cpp", '"src/pack/a.hpp"'),
    ("src/core/a.cpp", '"a.hpp"'),
    ("src/pack/a.cpp", "<cpuinfo_x86.h>"),
    ("jit/emit/a.cpp", '"src/pack/a.hpp"'),
    ("jit/pack/a.cpp", '"jit/memory/a.hpp"'),
    ("src/gemm/a.cpp", "<xbyak/xbyak.h>"),
    ("src/gemm/a.cpp", "<oneapi/dnnl/dnnl.h>"),
    ("src/gemm/a.cpp", '"src/cli/a.hpp"'),
    ("src/unknown/a.cpp", "<vector>"),
    ("tools/a.cpp", "<vector>"),
]


class StructureTest(unittest.TestCase):
    def test_each_rule(self):
        for cases, count in ((ALLOWED, 0), (REFUSED, 1)):
            for path, header in cases:
                with self.subTest(path=path, header=header):
                    found = list(check_structure.problems(path, f"#include {header}\n"))
                    self.assertEqual(len(found), count, found)

    def test_a_breach_fails_the_run_and_names_its_line(self):
        with tempfile.TemporaryDirectory() as root:
            source = Path(root, "src/cli/a.cpp")
            source.parent.mkdir(parents=True)
            source.write_text('#include <vector>\n#include "src/cpu/host.hpp"\n')
            command = [sys.executable, check_structure.__file__, "src/cli/a.cpp"]
            run = subprocess.run(command, cwd=root, capture_output=True, text=True)
        self.assertEqual(run.returncode, 1)
        self.assertIn("src/cli/a.cpp:2: includes src/cpu/host.hpp", run.stdout)
