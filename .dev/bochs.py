"""Runs a shell script under Linux on one of Bochs's CPUs. fetch_emulator.sh supplies both."""

import re
import stat
import struct
import subprocess
import tempfile
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

MIB = 1 << 20
MEMORY_MIB = 1024
PIECE_BYTES = 0x8000  # what the loader copies at a time
CYLINDER_BYTES = 16 * 63 * 512

# All but the first two spare the guest work that no test needs.
KERNEL_ARGUMENTS = (
    "console=ttyS0,115200 quiet "
    "audit=0 cryptomgr.notests init_on_alloc=0 lsm=capability mitigations=off nowatchdog "
    "initcall_blacklist=jent_mod_init,trace_eval_init,tracer_init_tracefs"
)

# The kernel has the first serial port, and the script the second.
INIT = """#!/bin/busybox sh
/bin/busybox --install /bin
for system in devtmpfs:/dev proc:/proc sysfs:/sys; do
  mount -t "${system%:*}" none "${system#*:}"
done
{
  stty raw 115200 <&1
  sh /script </dev/null
  stty raw <&1 # Returns once all output is sent.
} >/dev/ttyS1 2>&1
poweroff -f
"""


@dataclass(frozen=True)
class Kernel:
    address: int
    image: bytes
    entry: int


def unpack_kernel(vmlinuz: bytes) -> Kernel:
    """On the host, because the guest would take longer over this than over the rest of its boot."""
    offset, size = struct.unpack_from("<II", vmlinuz, 0x248)  # See boot.rst in Linux's manual.
    payload = vmlinuz[(vmlinuz[0x1F1] + 1) * 512 + offset :][: size - 4]
    elf = subprocess.check_output(["zstd", "--decompress", "--stdout"], input=payload)

    table, count = struct.unpack_from("<32xQ16xH", elf)
    headers = struct.iter_unpack("<I4xQ8xQQQ8x", elf[table : table + 56 * count])
    segments = {
        address: elf[start : start + stored].ljust(loaded, b"\0")
        for kind, start, address, stored, loaded in headers
        if kind == 1  # PT_LOAD
    }
    first = min(segments)
    image = b""
    for address, contents in sorted(segments.items()):
        image = image.ljust(address - first, b"\0") + contents

    note = struct.pack("<I4s", 18, b"Xen")  # XEN_ELFNOTE_PHYS32_ENTRY
    (entry,) = struct.unpack_from("<I", elf, elf.index(note) + len(note))
    return Kernel(first, image, entry)


def padded(data: bytes, multiple: int) -> bytes:
    return data + bytes(-len(data) % multiple)


def with_libraries(paths: Iterable[Path]) -> set[Path]:
    files = {file for path in paths for file in (path, *path.rglob("*")) if file.is_file()}
    # ldd's status is of no use: some of the files are data.
    listing = subprocess.run(["ldd", *files], capture_output=True, text=True).stdout
    return files | set(map(Path, re.findall(r"^\t(?:\S+ => )?(/.*) \(0x", listing, re.MULTILINE)))


def initramfs(files: dict[Path, bytes]) -> bytes:
    """A cpio archive, in the `newc` format."""

    def member(name: str, kind: int, data: bytes = b"") -> bytes:
        path = name.encode() + b"\0"
        fields = [0, kind | 0o755, 0, 0, 1, 0, len(data), 0, 0, 0, 0, len(path), 0]
        header = b"070701" + b"".join(b"%08x" % field for field in fields)
        return padded(header + path, 4) + padded(data, 4)

    folders = {str(parent) for path in files for parent in path.parents}
    folders |= {"/dev", "/proc", "/sys", "/tmp"}
    members = [member(folder, stat.S_IFDIR) for folder in sorted(folders)]
    members += [member(str(path), stat.S_IFREG, data) for path, data in sorted(files.items())]
    return b"".join([*members, member("TRAILER!!!", 0)])


def start_info(address: int, archive_address: int, archive_bytes: int) -> bytes:
    """Xen's hvm_start_info for a copy at `address`, and then what it points to."""
    module, memory_map, arguments = (address + offset for offset in (64, 128, 192))
    # The BIOS keeps its ACPI tables, which the power-off needs, at the top of memory.
    memory = [(0, 0x9F000), (MIB, (MEMORY_MIB - 2) * MIB)]
    parts = [
        struct.pack("<4I4QI", 0x336EC578, 1, 0, 1, module, arguments, 0, memory_map, len(memory)),
        struct.pack("<QQ", archive_address, archive_bytes),
        b"".join(struct.pack("<QQI4x", start, size, 1) for start, size in memory),
        KERNEL_ARGUMENTS.encode() + b"\0",
    ]
    return b"".join(padded(part, 64) for part in parts)


def boot_sector(scratch: Path, **symbols: int) -> bytes:
    source, output = Path(__file__).with_name("bochs_loader.s"), scratch / "loader"
    definitions = [f"--defsym={name}={value}" for name, value in symbols.items()]
    subprocess.run(["as", *definitions, "-o", output, source], check=True)
    subprocess.run(
        ["objcopy", "--output-target=binary", "--only-section=.text", output], check=True
    )
    return output.read_bytes()


def disk_image(kernel: Kernel, archive: bytes, scratch: Path) -> bytes:
    address = kernel.address - PIECE_BYTES
    linux = padded(kernel.image, 2 * MIB)  # It reserves its memory in large pages.
    info = start_info(address, kernel.address + len(linux), len(archive))
    image = padded(info, PIECE_BYTES) + linux + padded(archive, PIECE_BYTES)
    loader = boot_sector(
        scratch,
        ADDRESS=address,
        PIECES=len(image) // PIECE_BYTES,
        PIECE_BYTES=PIECE_BYTES,
        ENTRY=kernel.entry,
    )
    return padded(loader + image, CYLINDER_BYTES)


def configuration(root: Path, cpu: str, disk: Path) -> str:
    settings = {
        "cpu": f"{cpu}, ips=200000000, ignore_bad_msrs=1, reset_on_triple_fault=0",
        "memory": f"guest={MEMORY_MIB}, host={MEMORY_MIB}",
        "romimage": f'file="{root}/usr/share/bochs/BIOS-bochs-latest", options=fastboot',
        "vgaromimage": f'file="{root}/usr/share/vgabios/vgabios.bin"',
        "ata0-master": f'type=disk, path="{disk}"',
        "boot": "disk",
        "com1": "enabled=1, mode=file, dev=linux.log",
        "com2": "enabled=1, mode=file, dev=output.log",
        "log": "bochs.log",
        "panic": "action=fatal",
        "info": "action=ignore",  # One such message comes from a signal handler, and can deadlock.
        "display_library": "term",
        "sound": "driver=dummy",
        "plugin_ctrl": "gameport=0, parallel=0, speaker=0",
    }
    return "".join(f"{name}: {value}\n" for name, value in settings.items())


def run(root: Path, cpu: str, script: str, paths: list[Path], logs: Path, seconds: int) -> str:
    """Returns what `script` printed before it ended, the machine stopped, or the time ran out.

    The guest has BusyBox, and `paths` with their libraries, each where it is on the host.
    """
    files = {path: path.read_bytes() for path in with_libraries(paths)}
    files[Path("/bin/busybox")] = (root / "usr/bin/busybox").read_bytes()
    files |= {Path("/init"): INIT.encode(), Path("/script"): script.encode()}
    kernel = unpack_kernel((root / "vmlinuz").read_bytes())
    output = logs / "output.log"
    output.write_text("")

    # Bochs is linked with a newer C library than the host may have.
    libraries = root / "usr/lib/x86_64-linux-gnu"
    bochs = [libraries / "ld-linux-x86-64.so.2", root / "usr/bin/bochs-bin"]
    environment = {
        "LD_LIBRARY_PATH": str(libraries),
        "LTDL_LIBRARY_PATH": str(libraries / "bochs/plugins"),
        "TERM": "vt100",
        "TERMINFO": str(root / "usr/share/terminfo"),
    }
    with tempfile.TemporaryDirectory() as scratch, (logs / "screen.log").open("w") as screen:
        disk = Path(scratch, "disk")
        disk.write_bytes(disk_image(kernel, initramfs(files), Path(scratch)))
        (logs / "bochsrc").write_text(configuration(root, cpu, disk))
        try:
            # Its status says nothing: it is the same after a power-off and after a crash.
            subprocess.run(
                [*bochs, "-q", "-f", "bochsrc"],
                cwd=logs,
                env=environment,
                stdin=subprocess.DEVNULL,
                stdout=screen,
                stderr=screen,
                timeout=seconds,
            )
        except subprocess.TimeoutExpired:
            return f"{output.read_text('latin-1')}\nStopped at the time limit of {seconds} s.\n"
    return output.read_text("latin-1")
