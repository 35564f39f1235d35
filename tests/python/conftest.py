"""These tests run on the installed wheel: ./dev python."""

import subprocess

import pytest


@pytest.fixture
def pack_with_program(tmp_path):
    def pack(source, *flags):
        subprocess.run(["tilepack", "pack", source, tmp_path / "packed", *flags], check=True)
        return tmp_path / "packed"

    return pack
