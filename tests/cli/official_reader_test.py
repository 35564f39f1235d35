"""The official safetensors package opens our output, and NumPy packs the same bytes.
A file that the package wrote comes back from pack and unpack byte for byte.

Usage: official_reader_test.py PATH_TO_TILEPACK
"""

import json
import math
import struct
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
import safetensors
import safetensors.numpy
import xxhash

PACKED_BITS = {
    **dict.fromkeys(["F32", "I32"], 32),
    **dict.fromkeys(["F16", "BF16"], 16),
    **dict.fromkeys(["I8", "U8", "F8_E4M3", "F8_E5M2", "F8_E8M0"], 8),
}
COPIED_BITS = {
    **dict.fromkeys(["C64", "F64", "I64", "U64"], 64),
    **dict.fromkeys(["I16", "U16"], 16),
    **dict.fromkeys(["BOOL", "F8_E4M3FNUZ", "F8_E5M2FNUZ"], 8),
    **dict.fromkeys(["F6_E2M3", "F6_E3M2"], 6),
    "U32": 32,
    "F4": 4,
}
BITS = PACKED_BITS | COPIED_BITS
METADATA = {"format": "pt", "clé": "値"}
FLAG_SETS = [
    "",
    "--order k_by_n",
    "--panel-width automatic --tail untouched",
    "--panel-width 16 --tail narrowed --k-align 32",
    "--order k_by_n --panel-width 5 --ld 7 --panel-stride 999 --tail untouched",
    "--k-group 16",
]
# The official writer's names for the types that it takes.
WRITER_BITS = {
    **dict.fromkeys(["complex64", "float64", "int64", "uint64"], 64),
    **dict.fromkeys(["float32", "int32", "uint32"], 32),
    **dict.fromkeys(["float16", "bfloat16", "int16", "uint16"], 16),
    **dict.fromkeys(["bool", "int8", "uint8", "float4_e2m1fn_x2", "float8_e8m0fnu"], 8),
    **dict.fromkeys(["float8_e4m3fn", "float8_e4m3fnuz", "float8_e5m2", "float8_e5m2fnuz"], 8),
}


def write_input(path):
    """Writes every dtype, unaligned. NumPy lacks most of them, so the bytes are made here."""
    specs = [("odd", "U8", [3]), ("scalar", "F32", []), ("empty", "F32", [0, 4])]
    specs += [(f"層.{dtype}", dtype, [36, 67]) for dtype in BITS]
    random = np.random.default_rng(1)
    header, data = {"__metadata__": METADATA}, b""
    for name, dtype, shape in specs:
        start = len(data)
        data += random.bytes(math.prod(shape) * BITS[dtype] // 8)
        header[name] = {"dtype": dtype, "shape": shape, "data_offsets": [start, len(data)]}
    text = json.dumps(header).encode()
    path.write_bytes(struct.pack("<Q", len(text)) + text + data)


def numpy_pack(data, record):
    """The bytes that docs/packed-file.md promises, from the source and the record alone."""
    layout = record["layout"]
    group, width, stride = layout["k_group"], layout["panel_width"], layout["panel_stride"]
    matrix = np.frombuffer(data, f"<u{BITS[record['dtype']] // 8}").reshape(record["shape"])
    if record["order"] == "n_by_k":
        matrix = matrix.T
    matrix = np.pad(matrix, [(0, -len(matrix) % layout["k_align"]), (0, 0)])

    panels = []
    for first in range(0, matrix.shape[1], width):
        panel = matrix[:, first : first + width]
        if layout["tail"] != "narrowed" or panel.shape[1] == width:
            panel = np.pad(panel, [(0, 0), (0, layout["ld"] - panel.shape[1])])
        panels.append(panel.reshape(-1, group, panel.shape[1]).transpose(0, 2, 1).ravel())
    spaced = [np.pad(panel, (0, stride - panel.size)) for panel in panels[:-1]]
    packed = np.concatenate([*spaced, panels[-1]]).tobytes()
    if "scales" in layout:  # Those of fp8, one for each column.
        ones = (np.arange(len(panels) * width) < matrix.shape[1]).astype("<f4").reshape(-1, width)
        room = stride - 4 * width
        packed = b"".join(
            np.pad(panel, (0, room - panel.size)).tobytes() + scales.tobytes()
            for panel, scales in zip(panels, ones, strict=True)
        )
    return packed + bytes(-len(packed) % 64)


def check_output(source, output):
    """Returns how many tensors were packed."""
    before = dict(safetensors.deserialize(source.read_bytes()))
    after = dict(safetensors.deserialize(output.read_bytes()))
    assert after.keys() == before.keys()
    with safetensors.safe_open(source, "numpy") as file:
        source_metadata = file.metadata() or {}

    packed = 0
    with safetensors.safe_open(output, "numpy") as file:
        metadata = file.metadata()
        assert metadata.pop("tilepack.format") == "3"
        assert metadata.pop("tilepack.header").encode() in source.read_bytes()
        for name, tensor in before.items():
            text = metadata.pop(f"tilepack.tensor.{name}", None)
            checksum = xxhash.xxh3_64_hexdigest((text or "").encode() + after[name]["data"])
            assert metadata.pop(f"tilepack.checksum.{name}") == checksum, name
            if text is None:
                assert after[name] == tensor, name
                continue
            record = json.loads(text)
            assert (record["dtype"], record["shape"]) == (tensor["dtype"], tensor["shape"]), name
            assert after[name]["dtype"] == "U8", name
            assert file.get_tensor(name).tobytes() == numpy_pack(tensor["data"], record), name
            packed += 1
    assert metadata == source_metadata
    return packed


def write_official(path, metadata):
    """Two tensors of each type, of which one can be packed, by the official writer."""
    random = np.random.default_rng(2)
    arrays, specs = [], {}
    for dtype, bits in WRITER_BITS.items():
        for name, shape in [(f"層.{dtype}", [9, 35]), (f"bias.{dtype}", [3])]:
            array = random.integers(256, size=math.prod(shape) * bits // 8, dtype=np.uint8)
            arrays.append(array)
            specs[name] = safetensors.TensorSpec(
                dtype=dtype, shape=shape, data_ptr=array.ctypes.data, data_len=array.size
            )
    path.write_bytes(safetensors.serialize(specs, metadata))


def check_half_precision(program, source, output, back):
    """--type f16 rounds as NumPy does, underflow and denormals included."""
    random = np.random.default_rng(3)
    weights = np.ldexp(random.normal(size=(37, 53)), random.integers(-28, 13, (37, 53)))
    weights = weights.astype(np.float32)
    safetensors.numpy.save_file({"w": weights}, source)
    subprocess.run([program, "pack", source, output, "--type", "f16"], check=True)
    subprocess.run([program, "unpack", output, back, "--force"], check=True)
    assert back.read_bytes() == safetensors.numpy.save({"w": weights.astype(np.float16)})


def main(program):
    with tempfile.TemporaryDirectory() as folder:
        source, output, back = Path(folder, "in"), Path(folder, "out"), Path(folder, "back")
        write_input(source)
        for flags in FLAG_SETS:
            print("flags:", flags, flush=True)
            subprocess.run([program, "pack", source, output, *flags.split()], check=True)
            assert check_output(source, output) == len(PACKED_BITS)

        for metadata in (None, {}, {"format": "pt"}, dict.fromkeys("abcdefgh", "")):
            write_official(source, metadata)
            subprocess.run([program, "pack", source, output], check=True)
            subprocess.run([program, "unpack", output, back, "--force"], check=True)
            assert back.read_bytes() == source.read_bytes(), metadata
        check_half_precision(program, source, output, back)


if __name__ == "__main__":
    main(sys.argv[1])
