// Finding the CUDA Toolkit's files, and opening libraries.
#include "base/cuda_toolkit.hpp"

#include <cstdlib>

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

}  // namespace

TEST_CASE("the toolkit's libraries and programs are found in one order") {
  const Sandbox sandbox;
  const VariableOverride libraries("LD_LIBRARY_PATH", ":" + sandbox.path("module").string());
  const VariableOverride programs("PATH", sandbox.path("module"));
  const VariableOverride home("CUDA_HOME", sandbox.path("home"));
  const VariableOverride path("CUDA_PATH", sandbox.path("path"));
  CHECK_FALSE(find_toolkit_library("libmade-up.so.1"));
  CHECK_FALSE(find_toolkit_program("made-up"));
  // Each comes before the last.
  for (const std::string folder : {"path/extras/CUPTI/lib64", "home/lib", "home/lib64", "module"}) {
    sandbox.write(folder + "/libmade-up.so.1", "");
    CHECK(find_toolkit_library("libmade-up.so.1") == sandbox.path(folder + "/libmade-up.so.1"));
  }
  for (const std::string folder : {"path/bin", "home/bin", "module"}) {
    sandbox.write(folder + "/made-up", "");
    CHECK(find_toolkit_program("made-up") == sandbox.path(folder + "/made-up"));
  }
  CHECK_FALSE(open_toolkit_library("libmade-up.so.1"));
}

TEST_CASE("a shared library gives its functions and names what it lacks") {
  const SharedLibrary library(test_plugin("libno_plugin"));
  CHECK(library.get(Symbol<int()>{"provided_elsewhere"})() == 0);
  CHECK(library.find(Symbol<int()>{"absent"}) == nullptr);
  CHECK_CONTAINS(error_of([&] { library.get(Symbol<int()>{"absent"})(); }), "libno_plugin.so has no absent");
}

}  // namespace tune::test
