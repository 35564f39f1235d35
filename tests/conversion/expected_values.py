"""Writes what each conversion must give, as NumPy and ml_dtypes compute it.

Usage: expected_values.py FOLDER

FOLDER gets `unscaled.tables` and `scaled.tables`. A table is one line of text,

    SOURCE DESTINATION SCALE_TYPE ZERO_POINT_TYPE INPUTS ROWS LOOSE_NAN

and then four arrays of bit patterns, 32 bits each: the inputs, a scale for each row, a zero point
for each row, and for each row the result of every input. A type that is absent is `none`.
`conversion_table.hpp` explains LOOSE_NAN.
"""

import itertools
import sys
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import ml_dtypes
import numpy as np

DTYPES = {
    "f32": np.float32,
    "f16": np.float16,
    "bf16": ml_dtypes.bfloat16,
    "f8_e4m3": ml_dtypes.float8_e4m3fn,
    "f8_e5m2": ml_dtypes.float8_e5m2,
    "f8_e8m0": ml_dtypes.float8_e8m0fnu,
    "f4_e2m1": ml_dtypes.float4_e2m1fn,
    "s32": np.int32,
    "s8": np.int8,
    "u8": np.uint8,
    "s4": ml_dtypes.int4,
    "u4": ml_dtypes.uint4,
}
WIDE = ["f32", "f16", "bf16"]
BYTES = ["s8", "u8", "f8_e4m3", "f8_e5m2"]
NIBBLES = ["s4", "u4", "f4_e2m1"]
INTEGERS = ["s32", "s8", "u8", "s4", "u4"]
QUIET_NAN = {"f32": 0x7FC00000, "f16": 0x7E00, "bf16": 0x7FC0, "f8_e4m3": 0x7F, "f8_e5m2": 0x7E}

# Some round, some make ties, and some overflow or underflow each destination.
EDGE_NUMBERS = [1, -1, 0.5, 2, 3, 0.1, -0.37, 1 / 448, 1.5, 127, 0.0, -0.0, 1e-7, 6e4, 1e-40, 3e38]
EDGE_NUMBERS += [np.inf, -np.inf, np.nan, -np.nan]


def width(name: str) -> int:
    return 4 if name in NIBBLES else 8 * np.dtype(DTYPES[name]).itemsize


def storage(name: str) -> str:
    return f"u{np.dtype(DTYPES[name]).itemsize}"


def decode(bits: np.ndarray, name: str) -> np.ndarray:
    return bits.astype(storage(name)).view(DTYPES[name]).astype(np.float32)


def bits_of(values: np.ndarray, name: str) -> np.ndarray:
    bits = values.astype(DTYPES[name]).view(storage(name)).astype(np.uint32)
    return bits & (2 ** width(name) - 1)


def encode(values: np.ndarray, name: str) -> np.ndarray:
    """The casts round. Saturation and NaNs are the manual's, since a cast would wrap or differ."""
    is_nan = np.isnan(values)
    numbers = np.where(is_nan, np.float32(0), values)
    if name in INTEGERS:
        limits = ml_dtypes.iinfo(DTYPES[name])
        return bits_of(np.clip(np.rint(numbers), limits.min, limits.max).astype(np.int32), name)
    if name in ("f8_e4m3", "f4_e2m1"):
        largest = np.float32(ml_dtypes.finfo(DTYPES[name]).max)
        numbers = np.clip(numbers, -largest, largest)
    if name not in QUIET_NAN:
        return bits_of(numbers, name)
    signs = np.signbit(values).astype(np.uint32) << (width(name) - 1)
    return np.where(is_nan, signs | QUIET_NAN[name], bits_of(numbers, name))


def every_value(name: str) -> np.ndarray:
    return np.arange(2 ** width(name), dtype=np.uint32)


def around_boundaries(name: str) -> np.ndarray:
    """As f32: each value of the type, each tie between two, and the neighbours of the ties."""
    values = np.abs(decode(every_value(name), name)).astype(np.float64)
    steps = np.unique(values[np.isfinite(values)])
    steps = np.append(steps, 2 * steps[-1] - steps[-2])  # The tie below this one overflows.
    ties = bits_of((steps[:-1] + steps[1:]) / 2, "f32")
    positive = np.concatenate([bits_of(steps, "f32"), ties - 1, ties, ties + 1])
    return np.concatenate([positive, positive | 0x80000000])


def f32_edges(destination: str) -> np.ndarray:
    # With every sign and exponent, these also give zeros, denormals, infinities and NaNs.
    fractions = np.array([0, 1, 0x1000, 0x8000, 0x3FFFFF, 0x400000, 0x7FFFFF], np.uint32)
    binades = (np.arange(512, dtype=np.uint32)[:, None] << 23 | fractions).ravel()
    formats = BYTES + NIBBLES + ([destination] if width(destination) == 16 else [])
    return np.unique(np.concatenate([binades, *map(around_boundaries, formats)]))


def every_input(source: str, destination: str) -> np.ndarray:
    return f32_edges(destination) if source == "f32" else every_value(source)


def few_values(name: str) -> np.ndarray:
    """All of a narrow type, and the edges of a wide one."""
    if width(name) <= 8:
        return every_value(name)
    if name == "s32":
        return bits_of(np.array([0, 1, -3, 128, -300, 2**24 + 1, 2**31 - 1, -(2**31)]), name)
    denormal_and_signalling = np.array([1, QUIET_NAN[name] - 1], np.uint32)
    return np.append(bits_of(np.array(EDGE_NUMBERS, np.float32), name), denormal_and_signalling)


@dataclass
class Operand:
    """Scales or zero points."""

    type: str
    bits: np.ndarray


@dataclass
class Table:
    source: str
    destination: str
    inputs: np.ndarray
    scales: Operand | None = None
    zero_points: Operand | None = None

    def operands(self) -> list[Operand]:
        return [operand for operand in (self.scales, self.zero_points) if operand]

    def rows(self) -> int:
        return max((len(operand.bits) for operand in self.operands()), default=1)

    def column(self, operand: Operand | None) -> np.ndarray:
        """The shorter operand repeats."""
        return np.resize(operand.bits if operand else 0, (self.rows(), 1))

    def results(self) -> np.ndarray:
        x = decode(self.inputs, self.source)
        if {self.source, self.destination} == {"s8", "u8"}:
            return encode(x + (128 if self.source == "s8" else -128), self.destination)
        if not self.operands():
            return encode(x, self.destination)

        scale, zero_point = (
            decode(self.column(operand), operand.type) if operand else np.float32(neutral)
            for operand, neutral in ((self.scales, 1), (self.zero_points, 0))
        )
        if self.source not in WIDE or self.destination in WIDE:
            x = (x - zero_point) * scale
        elif self.destination in INTEGERS:
            x = np.rint(x / scale) + zero_point
        else:
            largest = np.float32(ml_dtypes.finfo(DTYPES[self.destination]).max)
            x = np.clip(x / scale, -largest, largest)
        assert x.dtype == np.float32
        return encode(np.where(np.isnan(x), np.float32(np.nan), x), self.destination)

    def to_bytes(self) -> bytes:
        types = [operand.type if operand else "none" for operand in (self.scales, self.zero_points)]
        loose_nan = 0 if self.operands() else QUIET_NAN.get(self.destination, 0)
        fields = [self.source, self.destination, *types, len(self.inputs), self.rows(), loose_nan]
        arrays = (
            self.inputs,
            self.column(self.scales),
            self.column(self.zero_points),
            self.results(),
        )
        line = " ".join(map(str, fields)) + "\n"
        return line.encode() + b"".join(array.astype("<u4").tobytes() for array in arrays)


def pairs_through_f32() -> Iterator[tuple[str, str]]:
    yield from itertools.product(NIBBLES, ["s8", *WIDE])
    yield from itertools.product(BYTES, WIDE)
    yield from itertools.product(WIDE, WIDE + BYTES + NIBBLES)


def unscaled_tables() -> Iterator[Table]:
    for source, destination in [("s8", "u8"), ("u8", "s8"), *pairs_through_f32()]:
        if source != destination:
            yield Table(source, destination, every_input(source, destination))


def scaled_tables() -> Iterator[Table]:
    # Products and quotients with this scale are seldom exact.
    scale = Operand("f32", bits_of(np.array([0.3]), "f32"))
    zero_point = Operand("s8", bits_of(np.array([3]), "s8"))
    for source, destination in pairs_through_f32():
        takes_zero_points = destination in WIDE + INTEGERS
        if source in WIDE:
            inputs = every_input(source, destination)
            yield Table(source, destination, inputs, scale)
            if takes_zero_points:
                yield Table(source, destination, inputs, scale, zero_point)

        inputs = few_values(source)
        for name in [*WIDE, "f8_e8m0"]:
            yield Table(source, destination, inputs, Operand(name, few_values(name)))
        if not takes_zero_points:
            continue
        for name, scale_type in zip(WIDE + INTEGERS, itertools.cycle([None, *WIDE])):
            scales = Operand(scale_type, few_values(scale_type)) if scale_type else None
            yield Table(source, destination, inputs, scales, Operand(name, few_values(name)))

    for name in ("f16", "bf16"):
        one, operand = bits_of(np.array([1]), "s8"), Operand(name, every_value(name))
        yield Table("s8", "f32", one, scales=operand)
        yield Table("s8", "f32", one, zero_points=operand)


def main(folder: Path) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    np.seterr(all="ignore")  # Overflow and NaNs are the point.
    for name, tables in (("unscaled", unscaled_tables()), ("scaled", scaled_tables())):
        (folder / f"{name}.tables").write_bytes(b"".join(table.to_bytes() for table in tables))


if __name__ == "__main__":
    main(Path(sys.argv[1]))
