"""The structs of <tilepack/tilepack.h> that tilepack.py needs, for ctypes.

A struct that starts with `struct_size` may end early, so those stop at the last field in use.
"""

from ctypes import Structure, c_double, c_int32, c_int64, c_size_t, c_void_p


class SourceLayout(Structure):
    _fields_ = (
        ("type", c_int32),
        ("order", c_int32),
        ("ld", c_int64),
        ("nibbles", c_int32),
        ("reserved", c_int32 * 3),
    )


class PackedLayout(Structure):
    _fields_ = (
        ("type", c_int32),
        ("tail", c_int32),
        ("k_group", c_int64),
        ("panel_width", c_int64),
        ("ld", c_int64),
        ("panel_stride", c_int64),
        ("k_align", c_int64),
        ("k_block", c_int64),
        ("k_block_stride", c_int64),
        ("column_interleave", c_int64),
        ("last_block", c_int32),
        ("nibbles", c_int32),
        ("sums_at", c_int32),
        ("reserved", c_int32 * 7),
    )


class TransformDesc(Structure):
    _fields_ = (
        ("struct_size", c_size_t),
        ("k", c_int64),
        ("n", c_int64),
        ("src", SourceLayout),
        ("dst", PackedLayout),
        ("kind", c_int32),
        ("gather", c_int32),
    )


class TransformArgs(Structure):
    _fields_ = (("struct_size", c_size_t), ("src", c_void_p), ("dst", c_void_p))


class TransformBytes(Structure):
    _fields_ = (("struct_size", c_size_t), ("src", c_size_t), ("dst", c_size_t))


class OutputStage(Structure):
    _fields_ = tuple(
        (name, c_int32)
        for name in ("a_zero_point", "b_zero_points", "bias", "fixed_point", "scales", "clamp")
    )


class GemmDesc(Structure):
    _fields_ = (
        ("struct_size", c_size_t),
        ("m", c_int64),
        ("n", c_int64),
        ("k", c_int64),
        ("a_type", c_int32),
        ("c_type", c_int32),
        ("b", PackedLayout),
        ("lda", c_int64),
        ("ldc", c_int64),
        ("accumulate", c_int32),
        ("reserved", c_int32),
        ("output", OutputStage),
    )


class GemmShape(Structure):
    _fields_ = tuple(
        (name, c_int64) for name in ("m", "n", "k", "lda", "ldb", "ldc", "panel_stride")
    )


class GemmRange(Structure):
    _fields_ = tuple((name, c_int64) for name in ("m_begin", "m_end", "n_begin", "n_end"))


class OutputOperands(Structure):
    _fields_ = (
        ("a_zero_point", c_int32),
        ("c_zero_point", c_int32),
        ("column_sums", c_void_p),
        ("b_zero_points", c_void_p),
        ("bias", c_void_p),
        ("multipliers", c_void_p),
        ("shifts", c_void_p),
        ("scales", c_void_p),
        ("clamp_min", c_double),
        ("clamp_max", c_double),
    )


class GemmArgs(Structure):
    _fields_ = (
        ("struct_size", c_size_t),
        ("a", c_void_p),
        ("b", c_void_p),
        ("c", c_void_p),
        ("scratch", c_void_p),
        ("shape", GemmShape),
        ("range", GemmRange),
        ("batch", c_void_p),
        ("batch_size", c_int64),
        ("output", OutputOperands),
    )


class GemmSizes(Structure):
    _fields_ = (
        ("struct_size", c_size_t),
        ("a_bytes", c_size_t),
        ("b_bytes", c_size_t),
        ("c_bytes", c_size_t),
        ("scratch_bytes", c_size_t),
        ("column_sums_bytes", c_size_t),
        ("b_zero_points_bytes", c_size_t),
        ("bias_bytes", c_size_t),
    )
