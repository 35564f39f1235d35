// Reads what `tilepack pack` wrote, from C. It is a library of its own: link tilepack::file.
// Statuses and `tilepack_last_error` are as in <tilepack/tilepack.h>.
#pragma once

// NOLINTBEGIN(modernize-*, readability-identifier-naming): this is C
#include <tilepack/tilepack.h>

#ifdef __cplusplus
extern "C" {
#endif

/// A packed file or folder, mapped. Any number of threads may read one.
typedef struct tilepack_file tilepack_file;

/// Packed weights, or plain elements that `pack` copied. It and all that it points to belong to
/// its file, and are read-only. Later versions may add fields at its end.
typedef struct tilepack_file_tensor {
  const char* name;
  const char* dtype;     ///< Before packing, as safetensors spells it, such as "BF16".
  const int64_t* shape;  ///< Before packing: `rank` extents.
  size_t rank;
  const void* data;
  size_t size_bytes;

  int32_t is_packed;  ///< Flag. Without it the later fields mean nothing.
  int32_t order;      ///< Of the last two extents: TILEPACK_K_BY_N or TILEPACK_N_BY_K.
  int64_t k;
  int64_t n;
  int64_t matrices;               ///< 1, or for 3-D experts `shape[0]`.
  size_t matrix_bytes;            ///< Matrix i starts i times this after `data`.
  tilepack_packed_layout layout;  ///< As `tilepack_gemm_desc` takes it for `b`.
} tilepack_file_tensor;

/// Opening then reads no tensor, and damaged data goes unnoticed.
enum { TILEPACK_FILE_SKIP_CHECKSUMS = 1 };

/// `flags` is 0 or the flag above. A file that cannot be read is a TILEPACK_SYSTEM_FAILURE, a newer
/// format TILEPACK_UNSUPPORTED, and anything damaged or not packed a TILEPACK_INVALID_ARGUMENT.
/// `*file` is then null.
TILEPACK_API tilepack_status tilepack_file_open(const char* path, uint32_t flags,
                                                tilepack_file** file);

/// Takes null too.
TILEPACK_API void tilepack_file_close(tilepack_file* file);

/// The tensors of all shards are numbered from 0, by name.
TILEPACK_API tilepack_status tilepack_file_tensor_count(const tilepack_file* file, size_t* count);
TILEPACK_API tilepack_status tilepack_file_tensor_at(const tilepack_file* file, size_t index,
                                                     const tilepack_file_tensor** tensor);

/// A name that the file lacks is a TILEPACK_INVALID_ARGUMENT.
TILEPACK_API tilepack_status tilepack_file_find(const tilepack_file* file, const char* name,
                                                const tilepack_file_tensor** tensor);

#ifdef __cplusplus
}
#endif
// NOLINTEND(modernize-*, readability-identifier-naming)
