#include "src/cli/measure/shapes.hpp"

#include <algorithm>
#include <sstream>
#include <stdexcept>
#include <tilepack/text.hpp>

namespace tilepack::bench {
namespace {

constexpr const char* listed_csv = R"(class,type,order,k,n,source_ld,panel,origin
tiny,bf16,k_by_n,4,4,4,16,far less than a register
tiny,bf16,n_by_k,4,4,4,16,the same block transposed
tiny,bf16,k_by_n,33,17,17,32,tails in K and N
tiny,s8,k_by_n,61,32,32,64,tail in K
block,bf16,k_by_n,32,32,1024,32,a tile of a large matrix
block,bf16,k_by_n,64,64,64,64,attention V block
block,bf16,n_by_k,64,64,64,64,attention K block
block,s8,k_by_n,64,64,64,64,int8 attention V block
block,s8,n_by_k,64,64,64,64,int8 attention K block
block,bf16,k_by_n,512,64,1600,64,GPT-2 XL attention V
block,bf16,n_by_k,64,512,1600,64,GPT-2 XL attention K
block,bf16,k_by_n,63,65,65,32,tails in K and N
block,bf16,n_by_k,62,65,62,32,tails in K and N
block,s8,n_by_k,576,384,576,32,small int8 layer
block,f32,n_by_k,144,24,144,16,1x1 convolution weights with swizzle 16
layer,s8,k_by_n,768,3072,3072,16,BERT feed-forward
layer,bf16,k_by_n,1024,1024,1024,32,power-of-two strides
layer,bf16,n_by_k,1024,1024,1024,32,power-of-two strides
layer,u8,k_by_n,2000,2000,2000,16,quantized 1D convolution
layer,bf16,k_by_n,1023,1025,1025,32,odd strides
model,bf16,k_by_n,4096,14336,14336,32,Llama 3 8B feed-forward
model,bf16,n_by_k,4096,14336,4096,32,Llama 3 8B feed-forward
model,s8,k_by_n,4096,14336,14336,64,Llama 3 8B feed-forward
model,s8,n_by_k,4096,14336,4096,32,Llama 3 8B feed-forward
)";

shape parse_shape(std::string line) {
  std::replace(line.begin(), line.end(), ',', ' ');
  std::istringstream fields(line);
  shape result;
  transform_desc& desc = result.desc;
  std::string type;
  std::string order;
  fields >> result.size_class >> type >> order >> desc.k >> desc.n >> desc.src.ld >>
      desc.dst.panel_width;
  if (!fields || std::min({desc.k, desc.n, desc.src.ld}) < 1)
    throw std::runtime_error("expected class,type,order,k,n,source_ld,panel with positive numbers");
  desc.src.type = desc.dst.type = parse_data_type(type);
  desc.src.order = parse_source_order(order);
  desc.dst = resolve(desc);
  return result;
}

}  // namespace

std::string shape::name() const {
  return size_class + "/" + to_string(desc.src.type) + "/" + to_string(desc.src.order) + "/" +
         std::to_string(desc.k) + "x" + std::to_string(desc.n);
}

std::vector<shape> read_shapes(std::istream& file, const std::string& path) {
  std::vector<shape> shapes;
  std::string line;
  std::getline(file, line);  // The header.
  for (int number = 2; std::getline(file, line); ++number) {
    try {
      if (!line.empty()) shapes.push_back(parse_shape(line));
    } catch (const std::exception& e) {
      throw std::runtime_error(path + ":" + std::to_string(number) + ": " + e.what());
    }
  }
  if (shapes.empty()) throw std::runtime_error("cannot read any shape from " + path);
  return shapes;
}

std::vector<shape> listed_shapes() {
  std::istringstream csv(listed_csv);
  return read_shapes(csv, "the listed shapes");
}

std::size_t bytes_of(dim elements, data_type type) {
  return static_cast<std::size_t>(elements * element_bits(type) / 8);
}

std::size_t data_bytes(const transform_desc& desc) {
  return bytes_of(desc.k * desc.n, desc.src.type);
}

}  // namespace tilepack::bench
