// Loads a plugin's shared library.
#include "harness/worker/abi/library.hpp"

#include "base/error.hpp"
#include "base/shared_library.hpp"

namespace tune {

tune_plugin load_plugin(const std::string& path) {
  const SharedLibrary library(std::filesystem::absolute(path));
  auto* const entry = library.find(TUNE_SYMBOL(tune_plugin_entry));
  if (entry == nullptr) {
    throw InputError("{} is not a Truetune plugin: it does not export tune_plugin_entry", path);
  }
  const tune_plugin table = copy_known(entry());
  if (table.abi_version != TUNE_ABI_VERSION) {
    throw InputError("{} was built for plugin ABI version {}, but this tune has version {}; rebuild it", path,
                     table.abi_version, TUNE_ABI_VERSION);
  }
  if (table.name == nullptr || table.describe == nullptr || table.open == nullptr ||
      table.prepare == nullptr || table.launch == nullptr || table.check == nullptr) {
    throw InputError("{} lacks one of name, describe, open, prepare, launch and check", path);
  }
  return table;
}

}  // namespace tune
