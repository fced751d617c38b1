// Asks the runtimes that the program has loaded, and loads none.
#include "plugins/kokkos/tool/machine.hpp"

#include <dlfcn.h>

#include <array>
#include <filesystem>
#include <fstream>

namespace kokkos_tool {
namespace {

std::string cpu_name() {
  std::ifstream info("/proc/cpuinfo");
  for (std::string line; std::getline(info, line);) {
    // Arm has only numbers for its models.
    if (line.starts_with("model name") || line.starts_with("CPU part") || line.starts_with("cpu\t"))
      return line.substr(std::min(line.find(": "), line.size() - 2) + 2);
  }
  return "";
}

std::string gpu_name() {
  void* driver = dlopen("libcuda.so.1", RTLD_LAZY | RTLD_NOLOAD);
  if (driver == nullptr) return "";
  const auto current_device = reinterpret_cast<int (*)(int*)>(dlsym(driver, "cuCtxGetDevice"));
  const auto name_of = reinterpret_cast<int (*)(char*, int, int)>(dlsym(driver, "cuDeviceGetName"));
  std::array<char, 256> name{};
  int device = 0;
  if (current_device != nullptr && name_of != nullptr && current_device(&device) == 0)
    name_of(name.data(), name.size() - 1, device);
  dlclose(driver);
  return name.data();
}

// Kokkos tells OpenMP its count. Its other host backends have started their threads by now.
int thread_count() {
  if (const auto of_openmp = reinterpret_cast<int (*)()>(dlsym(RTLD_DEFAULT, "omp_get_max_threads")))
    return of_openmp();
  std::error_code unreadable;
  return static_cast<int>(
      std::ranges::distance(std::filesystem::directory_iterator("/proc/self/task", unreadable)));
}

}  // namespace

Machine this_machine() {
  return {.cpu = cpu_name(), .gpu = gpu_name(), .threads = thread_count()};
}

const char* space_name(std::uint32_t device_id) {
  static constexpr std::array names{"Serial",       "OpenMP", "Cuda",    "HIP",
                                    "OpenMPTarget", "HPX",    "Threads", "SYCL"};
  const std::size_t type = device_id >> 24U;
  return type < names.size() ? names[type] : "another space";
}

}  // namespace kokkos_tool
