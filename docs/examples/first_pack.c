#include <stdint.h>
#include <stdio.h>
#include <tilepack/tilepack.h>

int main(void) {
  const uint16_t src[16] = {1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16};
  uint16_t dst[16] = {0};  // tilepack_required_bytes() gives 32

  tilepack_transform_desc desc;
  tilepack_transform_desc_init(&desc, sizeof desc);
  desc.k = desc.n = 4;
  desc.src.type = desc.dst.type = TILEPACK_BF16;

  tilepack_transform* pack = NULL;
  tilepack_status status = tilepack_transform_create(&desc, NULL, &pack);  // generates the kernel
  if (status == TILEPACK_OK) status = tilepack_transform_execute(pack, src, dst);
  if (status != TILEPACK_OK) fprintf(stderr, "%s\n", tilepack_last_error());
  tilepack_transform_destroy(pack);
  return dst[1] == 5 ? 0 : 1;  // 1 5 2 6 3 7 4 8 9 13 10 14 ...
}
