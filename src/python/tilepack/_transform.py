"""The exact packer, on arrays."""

from typing import NamedTuple

from . import _arrays, _core
from ._arrays import Array
from ._descriptor import AT_RUN_TIME, Descriptor, number


class Shape(NamedTuple):
    """One call's values for the fields that are AT_RUN_TIME."""

    k: int | None = None
    n: int | None = None
    src_ld: int | None = None
    dst_ld: int | None = None
    panel_stride: int | None = None


class Window(NamedTuple):
    """Rows [k_begin, k_end) of columns [n_begin, n_end). An end of None is the matrix's."""

    k_begin: int = 0
    k_end: int | None = None
    n_begin: int = 0
    n_end: int | None = None


def call_of(
    shape: Shape | None = None,
    window: Window | None = None,
    source_rows: int | None = None,
    plain_is_window: bool = False,
) -> _core.Call:
    return _core.Call(
        [number(each) for each in Shape(*shape or ())],
        [number(each) for each in Window(*window or ())],
        number(source_rows),
        plain_is_window,
    )


def _check_type(name: str, array: Array, wanted: str, in_words: bool = False) -> None:
    """Bytes pass for any type, and 32-bit integers for the words of a quantized format."""
    _core.check_array(array, name)
    given = _arrays.dtype_name(array)
    own = _arrays.ARRAY_TYPES.get(wanted, "uint8")
    if given not in (own, "uint8") and not (in_words and given in ("int32", "uint32")):
        raise TypeError(f"{name} has the dtype {given}, but the descriptor needs {own}")


def _in_place(name: str, array: Array, is_written: bool) -> Array:
    if is_written and not _arrays.is_dense(array):
        raise ValueError(f"{name} is not contiguous, but is written in place; use a dense array")
    return _arrays.dense(array)


class Transform:
    """Packs or unpacks matrices. Any number of threads may call one."""

    def __init__(self, descriptor: Descriptor | str, max_isa: str = "best") -> None:
        self.descriptor = Descriptor.parse(str(descriptor))
        self._max_isa = max_isa
        self._kernel = _core.Transform(str(self.descriptor), max_isa)

    @property
    def isa(self) -> str:
        """The instruction set that runs."""
        return self._kernel.isa()

    def __reduce__(self) -> tuple[type, tuple[Descriptor, str]]:
        return Transform, (self.descriptor, self._max_isa)

    def __call__(
        self,
        src: Array,
        dst: Array | None = None,
        *,
        shape: Shape | None = None,
        window: Window | None = None,
        column_sums: Array | None = None,
        scales: Array | None = None,
        zero_points: Array | None = None,
        indices: Array | None = None,
        source_rows: int | None = None,
        plain_is_window: bool = False,
    ) -> Array:
        """Returns `dst`, which by default is a new array of the required bytes."""
        desc = self.descriptor
        call = call_of(shape, window, source_rows, plain_is_window)
        unpacks = desc.kind in ("unpack", "look_up")
        in_words = desc.src.format != "plain"
        _check_type("src", src, str(desc.dst.type if unpacks else desc.src.type), in_words)
        if dst is None:
            dst = _arrays.zeros(src, [self._kernel.dst_bytes(call)])
        _check_type("dst", dst, str(desc.src.type if unpacks else desc.dst.type))

        name, plain = ("dst", dst) if unpacks else ("src", src)
        is_matrix = desc.kind != "convert_packed" and not in_words and not plain_is_window
        has_its_stride = is_matrix and self._check_rows(name, plain, Shape(*shape or ()))
        if unpacks or not has_its_stride:
            src = _arrays.dense(src)
        if not (unpacks and has_its_stride):
            _in_place("dst", dst, is_written=True)

        def operand(name: str, array: Array | None, wanted: str | None) -> Array | None:
            if array is None or wanted is None:  # The library refuses one that is not named.
                return array
            _check_type(name, array, wanted, in_words and name == "zero_points")
            return _in_place(name, array, is_written=name == "column_sums")

        self._kernel.execute(
            src,
            dst,
            call,
            operand("column_sums", column_sums, "s32"),
            operand("scales", scales, desc.scales.type if desc.scales else None),
            operand(
                "zero_points", zero_points, desc.zero_points.type if desc.zero_points else None
            ),
            operand("indices", indices, "s32" if desc.gather == "none" else desc.gather),
        )
        return dst

    def _check_rows(self, name: str, plain: Array, shape: Shape) -> bool:
        """Whether a matrix already has the stride that `src.ld` names, and so is used in place."""
        desc = self.descriptor
        if plain.ndim != 2 or plain.itemsize * 8 != _core.element_bits(desc.src.type):
            return False
        k = shape.k if desc.k == AT_RUN_TIME else desc.k
        n = shape.n if desc.n == AT_RUN_TIME else desc.n
        row = n if desc.src.order == "k_by_n" else k
        ld = (shape.src_ld if desc.src.ld == AT_RUN_TIME else desc.src.ld) or row
        if row is None or ld is None:
            return False
        if _arrays.strides_bytes(plain) == (ld * plain.itemsize, plain.itemsize) and (
            plain.shape[1] >= row
        ):
            return True
        if plain.shape[1] != ld:
            raise ValueError(
                f"{name} has the shape {tuple(plain.shape)}, but the descriptor's rows are {ld} "
                f"elements apart; change src.order, which is {desc.src.order}, or src.ld"
            )
        return False
