// Loads a plugin's shared library.
#include "harness/worker/abi/library.hpp"

#include <boost/dll/shared_library.hpp>

#include "base/error.hpp"

namespace tune {
namespace {

// The dynamic linker's words, without Boost's around them.
std::string linker_message(std::string message, const std::string& path) {
  if (const auto mark = message.find("(dlerror"); mark != std::string::npos) {
    const std::size_t start = message.find(": ", mark) + 2;
    message = message.substr(start, message.rfind("): ") - start);
  }
  if (message.starts_with(path + ": ")) return message.substr(path.size() + 2);
  return "it needs a library that did not load: " + message;
}

const boost::dll::shared_library& open_library(const std::string& path) {
  try {
    // Lazy binding would turn a missing symbol into a sudden exit in the middle of a trial.
    const auto mode = boost::dll::load_mode::rtld_now | boost::dll::load_mode::rtld_local;
    static const boost::dll::shared_library* const library =
        new boost::dll::shared_library(std::filesystem::path(path), mode);
    return *library;
  } catch (const std::system_error& error) {
    throw InputError("cannot load {}: {}", path, linker_message(error.what(), path));
  }
}

}  // namespace

tune_plugin load_plugin(const std::string& path) {
  const boost::dll::shared_library& library = open_library(path);
  if (!library.has("tune_plugin_entry")) {
    throw InputError("{} is not a Truetune plugin: it does not export tune_plugin_entry", path);
  }
  const tune_plugin table = copy_known(library.get<const tune_plugin*()>("tune_plugin_entry")());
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
