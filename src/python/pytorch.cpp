#include "src/python/pytorch.hpp"

#include <dlfcn.h>
#include <nanobind/ndarray.h>

#include <cstdint>
#include <stdexcept>

namespace tilepack::python {
namespace {

using nb::dlpack::dltensor;
using nb::dlpack::dtype_code;

// DLPack 1's DLManagedTensorVersioned.
struct managed_tensor {
  std::uint32_t major_version;
  std::uint32_t minor_version;
  void* context;
  void (*deleter)(managed_tensor*);
  std::uint64_t flags;
  dltensor tensor;
};

// Its DLPackExchangeAPI, which is several times as fast as `__dlpack__` and `torch.empty`.
struct exchange_api {
  using error_setter = void (*)(void* context, const char* kind, const char* message);

  std::uint32_t major_version;
  std::uint32_t minor_version;
  const exchange_api* previous;
  int (*allocate)(const dltensor* prototype, managed_tensor** out, void* context, error_setter);
  int (*to_managed)(PyObject* tensor, managed_tensor** out);
  int (*from_managed)(managed_tensor* taken, PyObject** out);
  int (*view)(PyObject* tensor, dltensor* out);
};

// Its references are kept for the life of the process.
struct pytorch_api {
  using range_function = void (*)(dim begin, dim end, void* context);

  PyTypeObject* tensor_type = nullptr;
  nb::handle dispatch_of_plain_tensors;
  nb::handle is_grad_enabled;
  nb::handle is_neg;
  nb::handle is_tracing;
  nb::handle count_dispatch_modes;
  nb::handle forward_ad;
  nb::handle level_name;
  nb::handle dispatch_name;
  nb::handle requires_grad_name;
  const exchange_api* exchange = nullptr;
  // Of torch/csrc/stable/c/shim.h.
  std::int32_t (*parallel_for)(dim begin, dim end, dim grain, range_function, void*) = nullptr;
  std::int32_t (*get_num_threads)(std::uint32_t* threads) = nullptr;
};

pytorch_api torch;  // NOLINT(*-non-const-global-variables): set once, under the GIL

void connect(nb::handle module) {
  const nb::object tensor_type = module.attr("Tensor");
  const nb::object capsule = nb::getattr(tensor_type, "__dlpack_c_exchange_api__", nb::none());
  const nb::bytes path(
      nb::module_::import_("os").attr("fsencode")(module.attr("_C").attr("__file__")));
  // A look-up in the extension also searches the libraries that it links.
  void* library = dlopen(path.c_str(), RTLD_LAZY | RTLD_NOLOAD);
  pytorch_api found;
  const auto find = [&]<class Function>(Function& function, const char* name) {
    function = library == nullptr ? nullptr : reinterpret_cast<Function>(dlsym(library, name));
    return function != nullptr;
  };
  if (nb::isinstance<nb::capsule>(capsule))
    found.exchange = static_cast<const exchange_api*>(
        nb::borrow<nb::capsule>(capsule).data("dlpack_exchange_api"));
  while (found.exchange != nullptr && found.exchange->major_version != 1)
    found.exchange = found.exchange->previous;
  if (found.exchange == nullptr || !find(found.parallel_for, "torch_parallel_for") ||
      !find(found.get_num_threads, "torch_get_num_threads")) {
    nb::raise_type_error(
        "PyTorch is %s, but tilepack needs 2.10 or later; run: pip install -U torch",
        attribute_text(module, "__version__").c_str());
  }
  found.dispatch_name = PyUnicode_InternFromString("__torch_dispatch__");
  found.requires_grad_name = PyUnicode_InternFromString("requires_grad");
  found.dispatch_of_plain_tensors = nb::getattr(tensor_type, found.dispatch_name).release();
  found.is_grad_enabled = nb::getattr(module, "is_grad_enabled").release();
  found.is_neg = nb::getattr(tensor_type, "is_neg").release();
  found.is_tracing = nb::getattr(module.attr("_C"), "_is_tracing").release();
  found.count_dispatch_modes =
      nb::getattr(module.attr("_C"), "_len_torch_dispatch_stack").release();
  found.forward_ad = nb::getattr(module.attr("autograd"), "forward_ad").release();
  found.level_name = PyUnicode_InternFromString("_current_level");
  found.tensor_type = reinterpret_cast<PyTypeObject*>(tensor_type.inc_ref().ptr());
  torch = found;
}

nb::dlpack::dtype dlpack_type(data_type type) {
  const dtype_code code = type == data_type::bf16 ? dtype_code::Bfloat : dtype_code::Float;
  return {static_cast<std::uint8_t>(code), static_cast<std::uint8_t>(element_bits(type)), 1};
}

void* data_of(const dltensor& tensor) {
  return static_cast<std::byte*>(tensor.data) + tensor.byte_offset;
}

bool is_true(const nb::object& flag) { return flag.ptr() == Py_True; }

// The others only stand for elements, as fake and packed tensors do.
bool is_plain(nb::handle tensor) {
  return Py_TYPE(tensor.ptr()) == torch.tensor_type ||
         nb::getattr(tensor.type(), torch.dispatch_name).is(torch.dispatch_of_plain_tensors);
}

// PyTorch does not see the call that fills a result, so nothing may be following its operators.
void refuse_observers() {
  if (nb::cast<int>(nb::getattr(torch.forward_ad, torch.level_name)) >= 0)
    nb::raise("forward-mode differentiation is on, but tilepack computes no gradient");
  if (is_true(torch.is_tracing()) || nb::cast<int>(torch.count_dispatch_modes()) != 0) {
    nb::raise(
        "PyTorch is recording operators, and would take the result of tilepack.linear for a "
        "constant; use the layers of tilepack.torch.convert");
  }
}

}  // namespace

bool is_pytorch_tensor(nb::handle object) {
  if (torch.tensor_type == nullptr) {
    const nb::handle module = PyDict_GetItemString(PyImport_GetModuleDict(), "torch");
    if (!module || !nb::hasattr(module, "Tensor") || !nb::isinstance(object, module.attr("Tensor")))
      return false;
    connect(module);
  }
  return PyObject_TypeCheck(object.ptr(), torch.tensor_type) != 0;
}

array view_tensor(nb::handle tensor, const char* name) {
  dltensor seen;
  // Only floats are negated lazily, or have gradients. Asking costs 100 ns.
  const auto is_float = [&] { return seen.dtype.code >= static_cast<int>(dtype_code::Float); };
  if (!is_plain(tensor) || torch.exchange->view(tensor.ptr(), &seen) != 0 ||
      seen.device.device_type != nb::device::cpu::value ||
      (is_float() && is_true(torch.is_neg(tensor)))) {
    PyErr_Clear();
    nb::raise_type_error(
        "%s is a %s of layout %s on the device %s, but must hold plain elements on the CPU, and "
        "not be nested, quantized or under vmap; use .cpu(), .to_dense() or .contiguous()",
        name, Py_TYPE(tensor.ptr())->tp_name, attribute_text(tensor, "layout").c_str(),
        attribute_text(tensor, "device").c_str());
  }
  if (is_float() && is_true(nb::getattr(tensor, torch.requires_grad_name)) &&
      is_true(torch.is_grad_enabled())) {
    nb::raise("%s requires a gradient, but tilepack computes none; use torch.no_grad()", name);
  }
  const dim element_bytes = seen.dtype.bits * seen.dtype.lanes / 8;
  array found{.object = tensor,
              .is_tensor = true,
              .is_writable = true,
              .data = data_of(seen),
              .element_bytes = element_bytes,
              .shape = {seen.shape, static_cast<std::size_t>(seen.ndim)},
              .strides = seen.strides,
              .stride_unit_bytes = element_bytes};
  for (const data_type type : {data_type::f32, data_type::bf16, data_type::f16}) {
    if (seen.dtype == dlpack_type(type)) found.float_type = type;
  }
  return found;
}

new_array empty_tensor(data_type type, std::span<const dim> shape) {
  refuse_observers();
  const dltensor prototype{
      .device = {nb::device::cpu::value, 0},
      .ndim = static_cast<std::int32_t>(shape.size()),
      .dtype = dlpack_type(type),
      .shape = const_cast<dim*>(shape.data())};  // NOLINT(*-const-cast): only read
  const auto set_error = [](void* /*context*/, const char* /*kind*/, const char* message) {
    PyErr_SetString(PyExc_MemoryError, message);
  };
  managed_tensor* managed = nullptr;
  if (torch.exchange->allocate(&prototype, &managed, nullptr, set_error) != 0)
    throw nb::python_error();
  void* data = data_of(managed->tensor);
  PyObject* tensor = nullptr;
  if (torch.exchange->from_managed(managed, &tensor) != 0) throw nb::python_error();
  return {nb::steal(tensor), data};
}

thread_pool pytorch_threads() {
  const auto parallel_for = [](void* /*pool*/, dim tasks, thread_pool::task_function task,
                               void* context) {
    auto run = [&](dim begin, dim end) {
      for (dim index = begin; index < end; ++index) task(context, index);
    };
    const auto on_worker = [](dim begin, dim end, void* each) {
      (*static_cast<decltype(run)*>(each))(begin, end);
    };
    // It reports only what a task throws, and none does.
    torch.parallel_for(0, tasks, 1, on_worker, &run);
  };
  std::uint32_t workers = 1;
  torch.get_num_threads(&workers);
  return {parallel_for, nullptr, workers};
}

}  // namespace tilepack::python
