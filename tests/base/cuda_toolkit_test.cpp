// Finding the CUDA Toolkit's files, and opening libraries.
#include "base/cuda_toolkit.hpp"

#include <dlfcn.h>

#include <algorithm>
#include <cstdlib>
#include <map>

#include "tests/support/catch.hpp"
#include "tests/support/sandbox.hpp"

namespace tune::test {
namespace {

class VariableOverride {
 public:
  VariableOverride(const char* name, const std::string& value) : name_(name) {
    if (const char* before = std::getenv(name)) before_ = before;
    setenv(name, value.c_str(), 1);
  }
  VariableOverride(const VariableOverride&) = delete;
  VariableOverride& operator=(const VariableOverride&) = delete;
  ~VariableOverride() {
    if (before_) {
      setenv(name_, before_->c_str(), 1);
    } else {
      unsetenv(name_);
    }
  }

 private:
  const char* name_;
  std::optional<std::string> before_;
};

// Those in the sandbox, and their names in it. The machine may have a toolkit too.
Words in_sandbox(const Sandbox& sandbox, const std::vector<std::filesystem::path>& paths) {
  const std::string root = sandbox.path("");
  Words names;
  for (const std::string path : paths) {
    if (path.starts_with(root)) names.push_back(path.substr(root.size()));
  }
  return names;
}

void write_empty_files(const Sandbox& sandbox, const Words& names) {
  for (const std::string& name : names) sandbox.write(name, "");
}

}  // namespace

TEST_CASE("the toolkit's libraries and programs are found in one order") {
  const Sandbox sandbox;
  const VariableOverride libraries("LD_LIBRARY_PATH", ":" + sandbox.path("module").string());
  const VariableOverride programs("PATH", sandbox.path("module"));
  const VariableOverride home("CUDA_HOME", sandbox.path("home"));
  const VariableOverride path("CUDA_PATH", sandbox.path("path"));
  CHECK_FALSE(find_library_to_link("libmade-up.so"));
  CHECK_FALSE(find_toolkit_program("made-up"));
  // Each comes before the last.
  for (const std::string folder : {"path/extras/CUPTI/lib64", "home/lib", "home/lib64", "module"}) {
    sandbox.write(folder + "/libmade-up.so", "");
    CHECK(find_library_to_link("libmade-up.so") == sandbox.path(folder + "/libmade-up.so"));
  }
  for (const std::string folder : {"path/bin", "home/bin", "module"}) {
    sandbox.write(folder + "/made-up", "");
    CHECK(find_toolkit_program("made-up") == sandbox.path(folder + "/made-up"));
  }
}

TEST_CASE("each library is found in the pip packages of CUDA 13 and 12") {
  const Sandbox sandbox;
  const VariableOverride python("TUNE_PYTHON_PATH", ":/absent:" + sandbox.path("site").string());
  const std::map<ToolkitLibrary, Words> layouts{
      {ToolkitLibrary::nvrtc,
       {"site/nvidia/cu13/lib/libnvrtc.so.13", "site/nvidia/cuda_nvrtc/lib/libnvrtc.so.12"}},
      {ToolkitLibrary::cupti,
       {"site/nvidia/cu13/lib/libcupti.so.13", "site/nvidia/cuda_cupti/lib/libcupti.so.12"}},
      {ToolkitLibrary::cublas,
       {"site/nvidia/cu13/lib/libcublas.so.13", "site/nvidia/cublas/lib/libcublas.so.12"}},
      {ToolkitLibrary::cusolver,
       {"site/nvidia/cu13/lib/libcusolver.so.12", "site/nvidia/cusolver/lib/libcusolver.so.11"}}};
  // CUDA 11 has the same folders as 12.
  sandbox.write("site/nvidia/cublas/lib/libcublas.so.11", "");
  for (const auto& [library, files] : layouts) {
    write_empty_files(sandbox, files);
    CHECK(in_sandbox(sandbox, find_toolkit_libraries(library)) == files);
  }
}

TEST_CASE("pip packages come after a toolkit that is named, and in the interpreter's order") {
  const Sandbox sandbox;
  const VariableOverride libraries("LD_LIBRARY_PATH", sandbox.path("module"));
  const VariableOverride home("CUDA_HOME", sandbox.path("home"));
  const VariableOverride python("TUNE_PYTHON_PATH",
                                sandbox.path("venv").string() + ":" + sandbox.path("system").string());
  const Words files{"module/libcublas.so.12", "home/lib64/libcublas.so.13",
                    "venv/nvidia/cublas/lib/libcublas.so.12", "system/nvidia/cu13/lib/libcublas.so.13"};
  write_empty_files(sandbox, files);
  CHECK(in_sandbox(sandbox, find_toolkit_libraries(ToolkitLibrary::cublas)) == files);

  const VariableOverride relative("TUNE_PYTHON_PATH", std::filesystem::relative(sandbox.path("venv")));
  CHECK(std::ranges::all_of(find_toolkit_libraries(ToolkitLibrary::cublas),
                            &std::filesystem::path::is_absolute));
}

TEST_CASE("a library that the process has loaded comes first") {
  const Sandbox sandbox;
  const VariableOverride libraries("LD_LIBRARY_PATH", sandbox.path("module"));
  sandbox.write("module/libcupti.so.13", "");
  std::filesystem::copy(test_plugin("libfake_cupti"), sandbox.path("of-torch.so"));
  void* const loaded = dlopen(sandbox.path("of-torch.so").c_str(), RTLD_NOW);
  REQUIRE(loaded != nullptr);
  const Words found = in_sandbox(sandbox, find_toolkit_libraries(ToolkitLibrary::cupti));
  dlclose(loaded);
  CHECK(found == Words{"of-torch.so", "module/libcupti.so.13"});
}

TEST_CASE("NVRTC from pip gets the headers of its own major version, from every site-packages") {
  const Sandbox sandbox;
  const VariableOverride python("TUNE_PYTHON_PATH",
                                sandbox.path("venv").string() + ":" + sandbox.path("system").string());
  const std::string of_12 = "system/nvidia/cuda_nvrtc/lib/libnvrtc.so.12";
  const std::string of_13 = "system/nvidia/cu13/lib/libnvrtc.so.13";
  write_empty_files(sandbox, {of_12, of_13, "system/nvidia/cuda_runtime/include/cuda_fp16.h",
                              "system/nvidia/cu13/include/cuda_fp16.h"});
  CHECK(lacks_packaged_headers(sandbox.path(of_12)));

  write_empty_files(sandbox, {"venv/nvidia/cuda_cccl/include/cuda/std/type_traits",
                              "venv/nvidia/cuda_nvcc/include/crt/mma.h"});
  CHECK(in_sandbox(sandbox, nvrtc_include_folders(sandbox.path(of_12))) ==
        Words{"system/nvidia/cuda_runtime/include", "venv/nvidia/cuda_cccl/include",
              "venv/nvidia/cuda_nvcc/include"});
  // Only the older one has all its headers.
  CHECK(in_sandbox(sandbox, find_toolkit_libraries(ToolkitLibrary::nvrtc)) == Words{of_12, of_13});

  write_empty_files(
      sandbox, {"venv/nvidia/cu13/include/cccl/cuda/std/type_traits", "venv/nvidia/cu13/include/crt/mma.h"});
  CHECK(in_sandbox(sandbox, nvrtc_include_folders(sandbox.path(of_13))) ==
        Words{"system/nvidia/cu13/include", "venv/nvidia/cu13/include", "venv/nvidia/cu13/include/cccl"});
  CHECK(in_sandbox(sandbox, find_toolkit_libraries(ToolkitLibrary::nvrtc)) == Words{of_13, of_12});
}

TEST_CASE("a shared library gives its functions and names what it lacks") {
  const SharedLibrary library(test_plugin("libno_plugin"));
  CHECK(library.get(Symbol<int()>{"provided_elsewhere"})() == 0);
  CHECK(library.find(Symbol<int()>{"absent"}) == nullptr);
  CHECK_CONTAINS(error_of([&] { library.get(Symbol<int()>{"absent"})(); }), "libno_plugin.so has no absent");
}

}  // namespace tune::test
