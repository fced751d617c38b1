// Opens shared libraries through Boost.DLL.
#include "base/shared_library.hpp"

#include <boost/dll/shared_library.hpp>

#include <list>
#include <mutex>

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

const boost::dll::shared_library* keep_loaded(boost::dll::shared_library library) {
  static std::mutex mutex;
  static auto* const loaded = new std::list<boost::dll::shared_library>;  // Destroying it would unload them.
  const std::scoped_lock lock(mutex);
  return &loaded->emplace_back(std::move(library));
}

}  // namespace

SharedLibrary::SharedLibrary(const std::filesystem::path& path) {
  namespace mode = boost::dll::load_mode;
  try {
    // Lazy binding would turn a missing symbol into a sudden exit, long after this.
    library_ = keep_loaded(
        boost::dll::shared_library(path, mode::rtld_now | mode::rtld_local | mode::search_system_folders));
  } catch (const std::system_error& error) {
    throw InputError("cannot load {}: {}", path.string(), linker_message(error.what(), path));
  }
}

std::optional<SharedLibrary> SharedLibrary::try_open(const std::filesystem::path& path) {
  try {
    return SharedLibrary(path);
  } catch (const InputError&) {
    return std::nullopt;
  }
}

void* SharedLibrary::find_address(const char* name) const {
  if (!library_->has(name)) return nullptr;
  return &library_->get<char>(name);
}

void* SharedLibrary::get_address(const char* name) const {
  void* address = find_address(name);
  if (address == nullptr) throw InputError("{} has no {}", location().string(), name);
  return address;
}

std::filesystem::path SharedLibrary::location() const {
  return library_->location();
}

}  // namespace tune
