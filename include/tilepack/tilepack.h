// The C API, which is the binary-stable one. It is C99, and compiles as C++.
//
// Errors. A function that can fail returns a status. If that is not TILEPACK_OK, nothing was
// written, except that a failed `create` sets its handle to null, and `tilepack_last_error` says
// why. A pointer may be null only where a comment allows it, or for a buffer of no bytes.
//
// Structs. One that starts with `struct_size` may gain fields at its end. Whether the library is to
// read or to fill it, begin with its `init` function. A smaller struct, from an older header, gets
// the defaults for what it lacks. A larger one is read only if the part that this library does not
// know is all zero, which is the default of every later field; when it is filled, that part is set
// to zero. Filling a smaller one fails if a field that it lacks would not have its default.
// The other structs never change size. No struct has hidden padding, and `reserved` fields
// must be zero. A flag is 0 or 1.
//
// A literal such as `{.n_end = 8}` makes the other members zero, which is not their default. So an
// end of 0 on an axis that has elements is refused, and so is a clamp from 0 to 0.
//
// Extents, strides and indices count elements, unless their names say bytes.
#pragma once

// NOLINTBEGIN(modernize-*, readability-identifier-naming): this is C
#include <stddef.h>
#include <stdint.h>
#include <tilepack/export.hpp>

#ifdef __cplusplus
extern "C" {
#endif

/// TILEPACK_OK, or why a call was refused. Later versions may add reasons.
typedef int32_t tilepack_status;
enum {
  TILEPACK_OK = 0,
  TILEPACK_INVALID_ARGUMENT = 1,  ///< A field or argument breaks a rule.
  TILEPACK_UNSUPPORTED = 2,       ///< The request makes sense, but this version cannot do it.
  TILEPACK_TOO_LARGE = 3,         ///< A dimension, stride or size is beyond the limits.
  TILEPACK_INVALID_BUFFER = 4,    ///< A buffer is null, too short, or overlaps another.
  TILEPACK_SYSTEM_FAILURE = 5,    ///< The operating system refused memory for code, or AMX.
  TILEPACK_WRONG_KERNEL = 6,      ///< `verify` found generated code to be wrong on this machine.
  TILEPACK_OUT_OF_MEMORY = 100,   ///< An allocation failed.
  TILEPACK_INTERNAL_ERROR = 101   ///< A defect in tilepack.
};

enum {
  /// For a stride: dense. For other fields: the default that the field's comment gives.
  TILEPACK_AUTOMATIC = -1,
  /// For an extent or stride that a shape has too: the value comes with each call.
  TILEPACK_AT_RUN_TIME = -2
};

/// Element types. F8_E4M3 is the "fn" form, which has no infinity.
enum {
  TILEPACK_F32 = 0,
  TILEPACK_F16 = 1,
  TILEPACK_BF16 = 2,
  TILEPACK_F8_E4M3 = 3,
  TILEPACK_F8_E5M2 = 4,
  TILEPACK_S32 = 5,
  TILEPACK_S8 = 6,
  TILEPACK_U8 = 7,
  TILEPACK_S4 = 8,
  TILEPACK_U4 = 9,
  TILEPACK_F4_E2M1 = 10,
  TILEPACK_F8_E8M0 = 11
};

/// How the logical K x N matrix lies in the source.
enum {
  TILEPACK_K_BY_N = 0,  ///< K rows of N values.
  TILEPACK_N_BY_K = 1   ///< N rows of K values, as in a Linear weight.
};

/// What becomes of the columns that the last panel lacks.
enum {
  TILEPACK_TAIL_UNTOUCHED = 0,    ///< They keep their place and are not written.
  TILEPACK_TAIL_ZERO_FILLED = 1,  ///< They are written as zero bits.
  TILEPACK_TAIL_NARROWED = 2      ///< They take no room: the last `ld` is N % `panel_width`.
};

/// Which half of a byte holds the 4-bit element with the even offset.
enum { TILEPACK_NIBBLES_LOW_FIRST = 0, TILEPACK_NIBBLES_HIGH_FIRST = 1 };

/// How much room the last block of K takes, if it has fewer rows than the others.
enum {
  TILEPACK_BLOCK_SHORTENED = 0,   ///< Its panels move up by the rows that they lack.
  TILEPACK_BLOCK_FULL_STRIDE = 1  ///< Its panels lie as in every other block.
};

/// Where column sums go. Each is an `int32_t`.
enum {
  TILEPACK_SUMS_OWN_ARRAY = 0,         ///< To the call's `column_sums`.
  TILEPACK_SUMS_AFTER_EACH_PANEL = 1,  ///< To the end of each panel's stride.
  TILEPACK_SUMS_BEFORE_DATA = 2        ///< To the start of the destination.
};

/// The type of the numbers that name gathered rows.
enum { TILEPACK_INDEX_NONE = 0, TILEPACK_INDEX_S32 = 1, TILEPACK_INDEX_S64 = 2 };

/// What a transform reads and what it writes.
enum {
  TILEPACK_PACK = 0,    ///< Reads the plain matrix `src`, and writes the packed one `dst`.
  TILEPACK_UNPACK = 1,  ///< Reads the matrix that `dst` describes, and writes the plain one.
  TILEPACK_CONVERT_PACKED = 2,  ///< Reads `src.type` elements that lie at the offsets of `dst`.
  TILEPACK_LOOK_UP = 3  ///< Unpacks the columns of a `dst` with scales that `indices` names.
};

/// How another library stores quantized weights, which are packed into a `dst` with scales.
enum {
  TILEPACK_FORMAT_PLAIN = 0,
  TILEPACK_FORMAT_GGUF = 1,     ///< Blocks of Q4_0, Q8_0 or MXFP4, each with its scale.
  TILEPACK_FORMAT_GPTQ = 2,     ///< Zero points less one. `indices` is its `g_idx`.
  TILEPACK_FORMAT_GPTQ_V2 = 3,  ///< The same with zero points as they are.
  TILEPACK_FORMAT_AWQ = 4,
  TILEPACK_FORMAT_COMPRESSED_TENSORS = 5
};

/// Whether a call should leave the packed matrix in the caches. No hint changes a byte of it.
enum {
  TILEPACK_STORES_BY_SIZE = 0,   ///< Streams a matrix that the last-level cache cannot keep.
  TILEPACK_STORES_CACHED = 1,    ///< It is read next: never streams.
  TILEPACK_STORES_STREAMING = 2  ///< It is not read soon: streams wherever alignment allows.
};

/// How many values an operand of the output stage has: 0, 1 or N.
enum { TILEPACK_ABSENT = 0, TILEPACK_PER_TENSOR = 1, TILEPACK_PER_COLUMN = 2 };

/// An S32 bias is added before scaling, a float one after it. Each has N values.
enum {
  TILEPACK_BIAS_NONE = 0,
  TILEPACK_BIAS_S32 = 1,
  TILEPACK_BIAS_F32 = 2,
  TILEPACK_BIAS_BF16 = 3,
  TILEPACK_BIAS_F16 = 4
};

/// ReLU is exact. The others are within 2^-21 * |x| of the function, for an input x.
enum {
  TILEPACK_ACTIVATION_NONE = 0,
  TILEPACK_ACTIVATION_RELU = 1,
  TILEPACK_ACTIVATION_SILU = 2,
  TILEPACK_ACTIVATION_GELU_ERF = 3,
  TILEPACK_ACTIVATION_GELU_TANH = 4
};

/// What a second M x N matrix does to the result, and the type of its elements.
enum { TILEPACK_SECOND_NONE = 0, TILEPACK_SECOND_MULTIPLY = 1, TILEPACK_SECOND_ADD = 2 };
enum {
  TILEPACK_SECOND_AS_C = 0,
  TILEPACK_SECOND_F32 = 1,
  TILEPACK_SECOND_BF16 = 2,
  TILEPACK_SECOND_F16 = 3
};

/// Instruction sets. Each level allows what those before it do, as far as the CPU has it.
enum {
  TILEPACK_ISA_REFERENCE = 0,  ///< Scalar code, none of it generated.
  TILEPACK_ISA_AVX2 = 10,
  TILEPACK_ISA_AVX2_VNNI = 20,
  TILEPACK_ISA_AVX512 = 30,  ///< F, BW, VL and DQ.
  TILEPACK_ISA_AVX512_VNNI = 40,
  TILEPACK_ISA_AVX512_BF16 = 50,  ///< Adds BF16 and VBMI.
  TILEPACK_ISA_AMX = 60,
  TILEPACK_ISA_BEST = 1000
};

/// The caller's threads, which a call borrows. Zeros stand for none.
typedef struct tilepack_thread_pool {
  /// Calls `task(context, i)` once for each i below `tasks`, on any threads and in any order, and
  /// returns when all have. No task waits for another.
  void (*parallel_for)(void* pool, int64_t tasks, void (*task)(void* context, int64_t index),
                       void* context);
  void* pool;       ///< Only passed on.
  int64_t workers;  ///< With `parallel_for`: 1 or more. Zero at first.
} tilepack_thread_pool;

/// How a kernel is made. No option changes packed bytes or integer products.
/// It may end after `verify`.
typedef struct tilepack_options {
  size_t struct_size;
  int32_t max_isa;  ///< A ceiling, TILEPACK_ISA_BEST at first. TILEPACK_MAX_ISA sets another.
  int32_t verify;   ///< Flag: holds each new kernel against the reference once.
  int32_t allow_fallback;  ///< Flag, set at first: runs a lower level if the system refuses one.
  int32_t reserved;
} tilepack_options;

/// A plain matrix.
typedef struct tilepack_source_layout {
  int32_t type;     ///< Automatic: f32 in a transform, and A's type in a product.
  int32_t order;    ///< TILEPACK_K_BY_N or TILEPACK_N_BY_K.
  int64_t ld;       ///< From one stored row to the next.
  int32_t nibbles;  ///< TILEPACK_NIBBLES_*.
  int32_t format;   ///< TILEPACK_FORMAT_*.
  int32_t reserved[2];
} tilepack_source_layout;

/// The scales that a packed matrix carries. An element q stands for (q - zero point) * scale. Each
/// column has one scale, and perhaps one zero point, for each `k` rows. The last group may be
/// short.
typedef struct tilepack_group_scales {
  int32_t present;      ///< Flag. Without it there are none, and the rest must be zero.
  int32_t type;         ///< F32, F16, BF16 or F8_E8M0.
  int64_t k;            ///< A multiple of 32. Automatic: the whole column.
  int32_t zero_points;  ///< Flag, for integer elements only.
  int32_t reserved;
} tilepack_group_scales;

/// A packed matrix. With g = `k_group` and W = `panel_width`, element (k, n) is at
///
///     (n / W) * panel_stride + (k / g) * ld * g + (n % W) * g + k % g
///
/// With a `k_block`, each block of that many rows is such a matrix, `k_block_stride` after the
/// one before. With a `column_interleave` of H, a panel's columns are cut into H runs of R = W / H,
/// which take turns: column j = n % W stands in place (j % R) * H + j / R.
typedef struct tilepack_packed_layout {
  int32_t type;               ///< Automatic: the source's type, or in a product A's.
  int32_t tail;               ///< TILEPACK_TAIL_*.
  int64_t k_group;            ///< 1, 2, 4, 8 or 16. Automatic: what fills 32 bits.
  int64_t panel_width;        ///< Columns in a panel. Automatic: N.
  int64_t ld;                 ///< Columns from one packed row to the next. Automatic: W.
  int64_t panel_stride;       ///< Automatic: (`k_block` or rounded K) * `ld`, sums and scales.
  int64_t k_align;            ///< K is padded with zeros to a multiple of this. Automatic: g.
  int64_t k_block;            ///< Rows in a block, a multiple of `k_align`. Automatic: no blocks.
  int64_t k_block_stride;     ///< Automatic: to the end of a block's last panel.
  int64_t column_interleave;  ///< A divisor of W, 1 at first.
  int32_t last_block;         ///< TILEPACK_BLOCK_*.
  int32_t nibbles;            ///< TILEPACK_NIBBLES_*.
  int32_t sums_at;            ///< TILEPACK_SUMS_*. In the destination they take room.
  int32_t reserved[1];
  tilepack_group_scales scales;  ///< All zero at first. They take room in each panel.
} tilepack_packed_layout;

/// An array of scales or of zero points: one value for each block of `k` x `n` elements. It is a
/// plain matrix of ceil(K / k) x ceil(N / n) values, in the source's order unless `transposed`.
typedef struct tilepack_block_values {
  int32_t present;  ///< Flag. Without it there is no such array, and the rest is not looked at.
  int32_t type;
  int64_t k;           ///< Rows that share a value. Automatic: all.
  int64_t n;           ///< Columns that share a value. Automatic: all.
  int64_t ld;          ///< Values from one stored row of the array to the next.
  int32_t transposed;  ///< Flag.
  int32_t reserved;
} tilepack_block_values;

/// Packing a K x N matrix from `src` into `dst`, converting it if their types differ.
/// It may end after `dst`, or anywhere later.
typedef struct tilepack_transform_desc {
  size_t struct_size;
  int64_t k;
  int64_t n;
  tilepack_source_layout src;
  tilepack_packed_layout dst;
  int32_t kind;         ///< TILEPACK_PACK, or another of that enum.
  int32_t gather;       ///< TILEPACK_INDEX_*: stored row i is row `indices[i]` of its buffer.
  int32_t column_sums;  ///< Flag, for an s8 or u8 `dst`: also sums each packed column.
  int32_t sums_factor;  ///< Multiplies each sum. 1 at first.
  int32_t sums_at;      ///< A place for `tilepack_resolve` to record as `dst.sums_at`.
  int32_t reserved;
  /// From f32, f16 or bf16 to a narrower type than those, x becomes x / scale, saturated; an
  /// integer is first rounded and gains the zero point. Otherwise x becomes (x - zero point) *
  /// scale. With `dst.scales` they are stored there, and a quantized source keeps its elements; a
  /// source of floats may leave them out, and they are then found.
  tilepack_block_values scales;
  tilepack_block_values zero_points;
} tilepack_transform_desc;

/// One call's values for the fields that are TILEPACK_AT_RUN_TIME. Leave the others automatic.
/// An extent must be given; a stride may stay automatic, and is then dense.
typedef struct tilepack_run_time_shape {
  int64_t k;
  int64_t n;
  int64_t src_ld;
  int64_t dst_ld;
  int64_t panel_stride;
} tilepack_run_time_shape;

/// Initialises a shape that is not inside another struct, as for `tilepack_with_shape`.
#define TILEPACK_AUTOMATIC_SHAPE                                                    \
  {                                                                                 \
    TILEPACK_AUTOMATIC, TILEPACK_AUTOMATIC, TILEPACK_AUTOMATIC, TILEPACK_AUTOMATIC, \
        TILEPACK_AUTOMATIC                                                          \
  }

/// Rows [`k_begin`, `k_end`) of columns [`n_begin`, `n_end`). An automatic end is the matrix's.
/// It may begin and end anywhere, except in the middle of a byte that it writes.
typedef struct tilepack_matrix_window {
  int64_t k_begin;
  int64_t k_end;
  int64_t n_begin;
  int64_t n_end;
} tilepack_matrix_window;

/// Everything that one call of a transform can be given. Each pointer is the start of its whole
/// matrix or array, whatever the window. None needs alignment. One for a stage that the
/// descriptor lacks is refused. It may end after `dst`, or anywhere later.
typedef struct tilepack_transform_args {
  size_t struct_size;
  const void* src;  ///< What is read.
  void* dst;        ///< What is written.
  tilepack_run_time_shape shape;
  tilepack_matrix_window window;
  /// A window whose `k_begin` is 0 sets the sums of its columns, and any other adds to them.
  int32_t* column_sums;
  const void* scales;
  const void* zero_points;
  const void* indices;
  /// With `gather`: the stored rows in the plain buffer. Size queries and checked calls need it.
  int64_t source_rows;
  int32_t plain_is_window;       ///< Flag: the plain buffer holds the window alone.
  int32_t stores;                ///< TILEPACK_STORES_*.
  tilepack_thread_pool threads;  ///< Shares a large window, by whole panels.
} tilepack_transform_args;

/// The size of each buffer of `tilepack_transform_args`, counted from its pointer.
/// It may end after `dst`, or anywhere later.
typedef struct tilepack_transform_bytes {
  size_t struct_size;
  size_t src;
  size_t dst;
  size_t column_sums;
  size_t scales;
  size_t zero_points;
  size_t indices;
} tilepack_transform_bytes;

/// Which steps turn a sum into an element of C. They run in this order; their operands come with
/// each call. The first two, an s32 bias and `fixed_point` need 8-bit inputs.
typedef struct tilepack_output_stage {
  int32_t a_zero_point;   ///< Flag.
  int32_t b_zero_points;  ///< TILEPACK_ABSENT or TILEPACK_PER_*.
  int32_t bias;           ///< TILEPACK_BIAS_*.
  int32_t fixed_point;    ///< TILEPACK_ABSENT or TILEPACK_PER_*: a multiplier and a shift, or:
  int32_t scales;         ///< TILEPACK_ABSENT or TILEPACK_PER_*: a multiplication in f32.
  int32_t clamp;          ///< Flag.
} tilepack_output_stage;

/// The rest of the output stage. Zeros name no step.
typedef struct tilepack_more_output {
  int32_t activation;       ///< TILEPACK_ACTIVATION_*: after the bias and the old C.
  int32_t row_scales;       ///< Flag: multiplies each row by its own scale, after `scales`.
  int32_t row_zero_points;  ///< Flag. Instead of `a_zero_point`: one for each row of A.
  int32_t second;           ///< TILEPACK_SECOND_NONE, _MULTIPLY or _ADD: after the activation.
  int32_t second_type;      ///< TILEPACK_SECOND_AS_C, or a type's.
  int32_t reserved;
} tilepack_more_output;

/// C[M x N] = or += A[M x K] * B, with B packed. A and C are row-major. `m`, `n`, `k`, `lda`,
/// `ldc`, `b.ld` and `b.panel_stride` may be TILEPACK_AT_RUN_TIME.
/// It may end after `b`, or anywhere later.
typedef struct tilepack_gemm_desc {
  size_t struct_size;
  int64_t m;
  int64_t n;
  int64_t k;
  int32_t a_type;
  int32_t c_type;
  tilepack_packed_layout b;  ///< Its panel width is a multiple of 16, or covers N.
  int64_t lda;
  int64_t ldc;
  int32_t accumulate;  ///< Flag: adds the old C, after scaling and before clamping.
  int32_t quantize_a;  ///< Flag: with `b.scales`, rounds each group of a row of A to 8 bits.
  tilepack_output_stage output;
  tilepack_more_output more_output;
} tilepack_gemm_desc;

/// The same with a plain B.
typedef struct tilepack_matmul_desc {
  size_t struct_size;
  int64_t m;
  int64_t n;
  int64_t k;
  int32_t a_type;
  int32_t c_type;
  tilepack_source_layout b;
  int64_t lda;
  int64_t ldc;
  int32_t accumulate;
  int32_t reserved;
  tilepack_output_stage output;
  tilepack_more_output more_output;
} tilepack_matmul_desc;

/// One call's values for the fields that are TILEPACK_AT_RUN_TIME, as for a transform.
typedef struct tilepack_gemm_shape {
  int64_t m;
  int64_t n;
  int64_t k;
  int64_t lda;
  int64_t ldb;  ///< For `b.ld`.
  int64_t ldc;
  int64_t panel_stride;
} tilepack_gemm_shape;

/// Rows [`m_begin`, `m_end`) of columns [`n_begin`, `n_end`) of C. An automatic end is C's.
typedef struct tilepack_gemm_range {
  int64_t m_begin;
  int64_t m_end;
  int64_t n_begin;
  int64_t n_end;
} tilepack_gemm_range;

/// One term of a batch. Every term has the descriptor's shape and layouts.
typedef struct tilepack_gemm_term {
  const void* a;
  const void* b;
} tilepack_gemm_term;

/// The operands of the output stage. One that is set for a step that the stage lacks is refused.
/// Arrays start at column 0, whatever the range.
typedef struct tilepack_output_operands {
  int32_t a_zero_point;
  int32_t c_zero_point;        ///< From -128 to 255, for an s8 or u8 C. Added before the clamp.
  const int32_t* column_sums;  ///< With `a_zero_point` and a packed B: its N sums.
  const int32_t* b_zero_points;
  const void* bias;
  const int32_t* multipliers;  ///< With `fixed_point`: fractions of 2^31.
  const int32_t* shifts;       ///< With `fixed_point`: -31 to 31; negative is left.
  const float* scales;
  double clamp_min;  ///< Minus infinity at first.
  double clamp_max;  ///< Infinity at first.
} tilepack_output_operands;

/// Everything that one call of a multiplication can be given. Matrices start at element (0, 0),
/// whatever the range. It may end after `scratch`, or anywhere later.
typedef struct tilepack_gemm_args {
  size_t struct_size;
  const void* a;
  const void* b;
  void* c;
  void* scratch;  ///< Needs no alignment, and belongs to one call at a time.
  tilepack_gemm_shape shape;
  tilepack_gemm_range range;
  const tilepack_gemm_term* batch;  ///< With a `batch_size`, C is the sum of these terms,
  int64_t batch_size;               ///< and `a` and `b` are not looked at. Automatic: no batch.
  tilepack_output_operands output;
  int32_t keep_tiles;  ///< Flag: leaves AMX configured; see `tilepack_release_tiles`.
  int32_t reserved;
  const float* row_scales;         ///< This and the next three are for `more_output`. M values.
  const int32_t* row_zero_points;  ///< M values.
  const void* second;              ///< Row-major. It may be C itself, with C's type and stride.
  int64_t second_ld;               ///< Zero at first, for C's stride.
  tilepack_thread_pool threads;    ///< Shares a large product. The scratch is no larger for it.
} tilepack_gemm_args;

/// The size of each buffer of `tilepack_gemm_args`. `a_bytes` and `b_bytes` are those of each term.
/// It may end after `scratch_bytes`, or anywhere later.
typedef struct tilepack_gemm_sizes {
  size_t struct_size;
  size_t a_bytes;
  size_t b_bytes;
  size_t c_bytes;
  size_t scratch_bytes;
  size_t column_sums_bytes;
  size_t b_zero_points_bytes;
  size_t bias_bytes;
  size_t multipliers_bytes;
  size_t shifts_bytes;
  size_t scales_bytes;
  size_t row_scales_bytes;
  size_t row_zero_points_bytes;
  size_t second_bytes;
} tilepack_gemm_sizes;

/// Packs or unpacks matrices. Immutable, and usable from many threads at once.
typedef struct tilepack_transform tilepack_transform;

/// Multiplies by a packed or a plain B. Immutable, and usable from many threads at once.
typedef struct tilepack_multiplication tilepack_multiplication;

// The library and the CPU

/// The version of the library that is running, as "major.minor.patch". Never freed.
TILEPACK_API const char* tilepack_version(void);

/// Why the calling thread's latest failed call failed: the field, its value and the rule. Empty if
/// none has. It lasts until the next failure in that thread; a success leaves it alone.
TILEPACK_API const char* tilepack_last_error(void);

/// The highest level that this CPU has and TILEPACK_MAX_ISA allows. Where that is AMX, it asks the
/// operating system for permission, and gives the next level if that is refused.
TILEPACK_API tilepack_status tilepack_best_isa(int32_t* level);

/// The name of a level, such as "avx2", or null if it is none. Never freed.
TILEPACK_API const char* tilepack_isa_name(int32_t level);

/// Null if multiplications may use AMX, or else why not. Never freed. The first call asks the
/// operating system for permission.
TILEPACK_API const char* tilepack_why_no_amx(void);

/// After calls with `keep_tiles`, gives the calling thread's AMX tiles back as those calls found
/// them. Otherwise it does nothing.
TILEPACK_API void tilepack_release_tiles(void);

// Initialisers

/// Each sets `struct_size` to `size`, which is `sizeof` the struct, and every other field to its
/// default: zero for extents and beginnings, automatic for the other `int64_t` fields, and zero or
/// null for the rest, unless a comment says what a field is at first. The type of a `dst` or a `b`
/// is automatic, and every other type f32.
TILEPACK_API tilepack_status tilepack_options_init(tilepack_options* options, size_t size);
TILEPACK_API tilepack_status tilepack_transform_desc_init(tilepack_transform_desc* desc,
                                                          size_t size);
TILEPACK_API tilepack_status tilepack_transform_args_init(tilepack_transform_args* args,
                                                          size_t size);
TILEPACK_API tilepack_status tilepack_transform_bytes_init(tilepack_transform_bytes* bytes,
                                                           size_t size);
TILEPACK_API tilepack_status tilepack_gemm_desc_init(tilepack_gemm_desc* desc, size_t size);
TILEPACK_API tilepack_status tilepack_matmul_desc_init(tilepack_matmul_desc* desc, size_t size);
TILEPACK_API tilepack_status tilepack_gemm_args_init(tilepack_gemm_args* args, size_t size);
TILEPACK_API tilepack_status tilepack_gemm_sizes_init(tilepack_gemm_sizes* sizes, size_t size);

// Descriptors: arithmetic and text, with no generated code

/// Reads `field=value` pairs, such as "k=4 n=4 src.type=bf16", into an initialised `desc`, and
/// resets its other fields. `k`, `n` and `src.type` are required, and `dst.type` defaults to
/// `src.type`. The result is not validated.
TILEPACK_API tilepack_status tilepack_transform_desc_parse(const char* text,
                                                           tilepack_transform_desc* desc);

/// The inverse: writes one null-terminated line to `text`, which has room for `capacity` bytes, and
/// sets `*needed`, unless that is null, to its bytes with the terminator. With a null `text` and a
/// `capacity` of 0, it only measures. Too little room is TILEPACK_INVALID_BUFFER, and like any
/// failure leaves `*needed` alone.
TILEPACK_API tilepack_status tilepack_transform_desc_print(const tilepack_transform_desc* desc,
                                                           char* text, size_t capacity,
                                                           size_t* needed);

/// `desc->dst` with the place of its sums and every automatic field filled in, except those that
/// follow from a run-time value. `resolved` may be `&desc->dst`.
TILEPACK_API tilepack_status tilepack_resolve(const tilepack_transform_desc* desc,
                                              tilepack_packed_layout* resolved);

/// Fills the initialised `fixed`, which may be `desc`, with `desc` and the values of `shape`.
TILEPACK_API tilepack_status tilepack_with_shape(const tilepack_transform_desc* desc,
                                                 const tilepack_run_time_shape* shape,
                                                 tilepack_transform_desc* fixed);

/// Fills the initialised `inverse`, which may be `desc`, with the descriptor that undoes `desc`.
/// It fails if `desc` loses information, as rounding, scales and zero points do. With `dst.scales`
/// it gives the real values: in `src.type` if that is F32, F16 or BF16, and else in dense F32.
TILEPACK_API tilepack_status tilepack_inverse(const tilepack_transform_desc* desc,
                                              tilepack_transform_desc* inverse);

/// The width of one element of `type`.
TILEPACK_API tilepack_status tilepack_element_bits(int32_t type, int32_t* bits);

/// Where element (k, n) lies in the packed matrix. `desc` has no run-time fields.
TILEPACK_API tilepack_status tilepack_element_offset(const tilepack_transform_desc* desc, int64_t k,
                                                     int64_t n, int64_t* offset);

/// In this order: the last byte written plus one; the last byte read plus one; the packed matrix
/// with its last row, panel and block whole; and the sums, if they have their own array. They fail
/// if `desc` has run-time fields, or gathers the buffer in question.
TILEPACK_API tilepack_status tilepack_required_bytes(const tilepack_transform_desc* desc,
                                                     size_t* bytes);
TILEPACK_API tilepack_status tilepack_source_bytes(const tilepack_transform_desc* desc,
                                                   size_t* bytes);
TILEPACK_API tilepack_status tilepack_padded_bytes(const tilepack_transform_desc* desc,
                                                   size_t* bytes);
TILEPACK_API tilepack_status tilepack_column_sums_bytes(const tilepack_transform_desc* desc,
                                                        size_t* bytes);

// Transforms

/// Validates `desc`, then generates its kernel or finds it in the cache. `options` may be null.
/// Neither is needed afterwards.
TILEPACK_API tilepack_status tilepack_transform_create(const tilepack_transform_desc* desc,
                                                       const tilepack_options* options,
                                                       tilepack_transform** transform);

/// Frees a transform that no call is using. Null is allowed.
TILEPACK_API void tilepack_transform_destroy(tilepack_transform* transform);

/// Fills the initialised `needed` with what each buffer of that call needs, up to the last byte
/// touched. The pointers in `args` are not looked at, and null `args` are the defaults.
TILEPACK_API tilepack_status tilepack_transform_buffer_bytes(const tilepack_transform* transform,
                                                             const tilepack_transform_args* args,
                                                             tilepack_transform_bytes* needed);

/// The level that runs. Packing has kernels for AVX2, AVX512 and AVX512_BF16.
TILEPACK_API tilepack_status tilepack_transform_selected_isa(const tilepack_transform* transform,
                                                             int32_t* level);

/// Why no higher level runs, or "" if none has more to offer. It lasts as long as the transform.
TILEPACK_API tilepack_status
tilepack_transform_why_no_better_isa(const tilepack_transform* transform, const char** reason);

/// Packs the whole matrix, with no lock, allocation or system call: the call for tiny blocks.
/// It refuses a null buffer, and a descriptor that needs more arguments. Sizes are trusted.
TILEPACK_API tilepack_status tilepack_transform_execute(const tilepack_transform* transform,
                                                        const void* src, void* dst);

/// The general form. It refuses an invalid shape, window or operand, and a null buffer. Sizes and
/// indices are trusted.
TILEPACK_API tilepack_status tilepack_transform_execute_args(const tilepack_transform* transform,
                                                             const tilepack_transform_args* args);

/// The same, and it also refuses a buffer that `available` shows to be short, buffers that overlap,
/// and an index outside `source_rows`.
TILEPACK_API tilepack_status tilepack_transform_execute_checked(
    const tilepack_transform* transform, const tilepack_transform_args* args,
    const tilepack_transform_bytes* available);

// Multiplications

/// The layout of B that this CPU multiplies fastest. Any CPU can use it. `options` may be null.
TILEPACK_API tilepack_status tilepack_gemm_preferred_layout(int32_t a_type, int32_t b_type,
                                                            const tilepack_options* options,
                                                            tilepack_packed_layout* layout);

/// Makes a multiplication by a B that is already packed. `options` may be null. Neither it nor
/// `desc` is needed afterwards.
TILEPACK_API tilepack_status tilepack_gemm_create(const tilepack_gemm_desc* desc,
                                                  const tilepack_options* options,
                                                  tilepack_multiplication** multiplication);

/// The same for a plain B, which each call packs block by block.
TILEPACK_API tilepack_status tilepack_matmul_create(const tilepack_matmul_desc* desc,
                                                    const tilepack_options* options,
                                                    tilepack_multiplication** multiplication);

/// Frees a multiplication that no call is using. Null is allowed.
TILEPACK_API void tilepack_multiplication_destroy(tilepack_multiplication* multiplication);

/// Enough scratch for any call, whatever its shape, range and batch.
TILEPACK_API tilepack_status
tilepack_multiplication_scratch_bytes(const tilepack_multiplication* multiplication, size_t* bytes);

/// Fills the initialised `needed` with each buffer's last byte plus one, for the whole product of
/// `args->shape`. The pointers in `args` are not looked at, and null `args` are the defaults.
TILEPACK_API tilepack_status
tilepack_multiplication_sizes(const tilepack_multiplication* multiplication,
                              const tilepack_gemm_args* args, tilepack_gemm_sizes* needed);

/// The highest level that these types use: AVX512 at most for f32. Few rows may take a lower one.
TILEPACK_API tilepack_status
tilepack_multiplication_selected_isa(const tilepack_multiplication* multiplication, int32_t* level);

/// Why no higher level runs, or "" if none has more to offer. It lasts as long as the object.
TILEPACK_API tilepack_status tilepack_multiplication_why_no_better_isa(
    const tilepack_multiplication* multiplication, const char** reason);

/// The whole product, with no lock, allocation or system call. It refuses a null buffer, and a
/// descriptor that needs a shape or any operand. Sizes are trusted.
TILEPACK_API tilepack_status
tilepack_multiplication_execute(const tilepack_multiplication* multiplication, const void* a,
                                const void* b, void* c, void* scratch);

/// The general form. It refuses an invalid shape, range or operand, and a null buffer. Sizes are
/// trusted.
TILEPACK_API tilepack_status tilepack_multiplication_execute_args(
    const tilepack_multiplication* multiplication, const tilepack_gemm_args* args);

/// The same, and it also refuses a buffer that `available` shows to be short, and a C or scratch
/// that overlaps another buffer.
TILEPACK_API tilepack_status tilepack_multiplication_execute_checked(
    const tilepack_multiplication* multiplication, const tilepack_gemm_args* args,
    const tilepack_gemm_sizes* available);

#ifdef __cplusplus
}
#endif
// NOLINTEND(modernize-*, readability-identifier-naming)
