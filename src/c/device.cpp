// The C interface to devices and their memory.
#include <functional>
#include <vector>

#include "base/first_failure.hpp"
#include "c/bridge.hpp"

namespace c = papilio::c;

struct papilio_device_list : c::Pinned {
  explicit papilio_device_list(std::vector<papilio::DeviceStatus> found) : devices(std::move(found)) {
    for (const auto& device : devices) {
      entries.push_back({device.name.c_str(), device.description.c_str(), device.usable ? 1 : 0});
    }
  }

  std::vector<papilio::DeviceStatus> devices;
  std::vector<papilio_device_status> entries;
};

namespace {

papilio::CpuOptions to_cpu_options(const papilio_cpu_options* given) {
  const papilio_cpu_options options = c::read_options(given);
  papilio::CpuOptions result{.threads = options.threads};
  if (options.executor != nullptr) {
    result.executor = [options](int count, const std::function<void(int)>& task) {
      // The caller's executor cannot be unwound, so an exception is carried round it.
      papilio::FirstFailure failure;
      auto guarded = [&](int index) { failure.guard([&] { task(index); }); };
      const auto run_one = [](void* context, int index) {
        (*static_cast<decltype(guarded)*>(context))(index);
      };
      options.executor(options.executor_context, count, run_one, &guarded);
      failure.rethrow();
    };
  }
  return result;
}

}  // namespace

papilio_status papilio_device_open(const char* name, papilio_device** device) {
  return c::create(device, "device", [&] { return papilio::Device::open(&c::required(name, "name")); });
}

papilio_status papilio_device_open_cpu(const papilio_cpu_options* options, papilio_device** device) {
  return c::create(device, "device", [&] { return papilio::Device::cpu(to_cpu_options(options)); });
}

void papilio_device_destroy(papilio_device* device) { delete device; }

const char* papilio_device_name(const papilio_device* device) {
  return device != nullptr ? device->name.c_str() : "cpu";
}

papilio_status papilio_device_synchronize(const papilio_device* device, void* stream) {
  return c::guard([&] { c::to_device(device).synchronize(stream); });
}

papilio_status papilio_device_list_create(papilio_device_list** list) {
  return c::create(list, "list", papilio::devices);
}

void papilio_device_list_destroy(papilio_device_list* list) { delete list; }

const papilio_device_status* papilio_device_list_at(const papilio_device_list* list, size_t index) {
  return list != nullptr && index < list->entries.size() ? &list->entries[index] : nullptr;
}

papilio_status papilio_buffer_create(const papilio_device* device, const papilio_layout* layout,
                                     papilio_buffer** buffer) {
  return c::create(buffer, "buffer", [&] {
    const papilio::Layout checked = c::to_layout(layout, "layout");
    return papilio::Buffer<void>(c::to_device(device), checked.type(), checked.shape());
  });
}

void papilio_buffer_destroy(papilio_buffer* buffer) { delete buffer; }

const papilio_view* papilio_buffer_view(const papilio_buffer* buffer) {
  return buffer != nullptr ? &buffer->view : nullptr;
}

papilio_status papilio_copy(const papilio_view* from, const papilio_view* to, void* stream) {
  return c::guard([&] { papilio::copy(c::to_input(from, "from"), c::to_view(to, "to"), stream); });
}
