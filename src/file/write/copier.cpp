#include <algorithm>

#include "src/file/write/tensor_writer.hpp"

namespace tilepack::file {
namespace {

class copier final : public tensor_writer {
 public:
  copier(const file_range& source, const file_range& result) : source_(source), result_(result) {}

  dim pieces() const override { return steps_over(std::max<dim>(size_bytes(), 1), piece_bytes); }

  void write(dim index, workspace& space) override {
    const dim bytes = std::min(piece_bytes, size_bytes() - index * piece_bytes);
    placement place{static_cast<std::size_t>(bytes)};
    place.add(0, index * piece_bytes, bytes);
    place.read(source_, space.plain);
    place.write(space.plain, result_);
  }

 private:
  static constexpr dim piece_bytes = dim{1} << 19;

  dim size_bytes() const { return static_cast<dim>(source_.size_bytes); }

  file_range source_;
  file_range result_;
};

}  // namespace

std::unique_ptr<tensor_writer> make_copier(const tensor_job& job, const file_range& result) {
  return std::make_unique<copier>(job.data, result);
}

}  // namespace tilepack::file
