// Lists the tensors of a packed file or folder.
#include <inttypes.h>
#include <stdio.h>
#include <tilepack/file.h>

int main(int argc, char** argv) {
  tilepack_file* file = NULL;
  size_t count = 0;
  if (tilepack_file_open(argc > 1 ? argv[1] : "packed", 0, &file) != TILEPACK_OK ||
      tilepack_file_tensor_count(file, &count) != TILEPACK_OK) {
    fprintf(stderr, "%s\n", tilepack_last_error());
    return 1;
  }
  const tilepack_file_tensor* tensor = NULL;
  for (size_t i = 0; i < count && tilepack_file_tensor_at(file, i, &tensor) == TILEPACK_OK; ++i) {
    printf("%s: %s, %zu bytes", tensor->name, tensor->dtype, tensor->size_bytes);
    if (tensor->is_packed) printf(", packed, K %" PRId64 ", N %" PRId64, tensor->k, tensor->n);
    printf("\n");
  }
  tilepack_file_close(file);
  return 0;
}
