// What every stage of a plugin can do: read settings, report metrics and fail.
#pragma once

#include <tune/abi.h>
#include <tune/elements.hpp>

#include <concepts>
#include <cstdint>
#include <filesystem>
#include <stdexcept>
#include <string>
#include <type_traits>

namespace tune {

// Ends a stage with a status. Any other exception makes the trial `crashed`.
class StageError : public std::runtime_error {
 public:
  StageError(tune_status status, const std::string& reason) : std::runtime_error(reason), status_(status) {}
  [[nodiscard]] tune_status status() const { return status_; }

 private:
  tune_status status_;
};

template <tune_status Status>
struct StageErrorOf : StageError {
  explicit StageErrorOf(const std::string& reason) : StageError(Status, reason) {}
};
using Wrong = StageErrorOf<TUNE_WRONG>;
using Invalid = StageErrorOf<TUNE_INVALID>;
using BadInput = StageErrorOf<TUNE_BAD_INPUT>;

namespace detail {

// The harness has already recorded the cause, and reports that one.
inline std::int32_t require(std::int32_t result) {
  if (result < 0) throw Invalid("the harness refused a call");
  return result;
}

template <class T>
tune_value to_value(const T& value) {
  if constexpr (std::is_same_v<T, tune_value>) {
    return value;
  } else if constexpr (std::is_same_v<T, bool>) {
    return {TUNE_BOOLEAN, value, 0, nullptr};
  } else if constexpr (std::is_integral_v<T>) {
    return {TUNE_INTEGER, static_cast<std::int64_t>(value), 0, nullptr};
  } else if constexpr (std::is_floating_point_v<T>) {
    return {TUNE_REAL, 0, value, nullptr};
  } else if constexpr (std::is_same_v<T, std::filesystem::path>) {
    return {TUNE_PATH, 0, 0, value.c_str()};
  } else if constexpr (std::is_same_v<T, std::string>) {
    return {TUNE_TEXT, 0, 0, value.c_str()};
  } else {
    return {TUNE_TEXT, 0, 0, value};
  }
}

template <class T>
T from_value(const char* name, const tune_value& value) {
  if constexpr (std::is_same_v<T, tune_value>) {
    return value;
  } else if constexpr (std::is_arithmetic_v<T>) {
    if (value.kind == TUNE_INTEGER || value.kind == TUNE_BOOLEAN) return static_cast<T>(value.integer);
    if (value.kind == TUNE_REAL && std::is_floating_point_v<T>) return static_cast<T>(value.real);
  } else if (value.kind >= TUNE_TEXT && value.text != nullptr) {
    return T(value.text);
  }
  throw std::logic_error(std::string("'") + name + "' is read as another type than it was declared with");
}

inline tune_buffer describe_elements(const std::string& name, tune_element element, tune_access access,
                                     tune_place place, std::size_t count) {
  tune_buffer buffer{};
  buffer.size = sizeof buffer;
  buffer.name = name.c_str();
  buffer.element = element;
  buffer.access = access;
  buffer.place = place;
  buffer.count = count;
  return buffer;
}

template <class T>
tune_buffer describe_bytes(const std::string& name, tune_access access, tune_place place, std::size_t count) {
  if (count > SIZE_MAX / sizeof(T)) throw std::bad_alloc();
  tune_buffer buffer = describe_elements(name, TUNE_U8, access, place, count * sizeof(T));
  if (!std::is_same_v<T, std::uint8_t>) buffer.record_bytes = sizeof(T);
  return buffer;
}

// Types that the ABI has no name for travel as bytes.
template <class T>
tune_buffer describe_buffer(const std::string& name, tune_access access, tune_place place,
                            std::size_t count) {
  static_assert(std::is_trivially_copyable_v<T>);
  if (element_of<T> == TUNE_U8) return describe_bytes<T>(name, access, place, count);
  return describe_elements(name, element_of<T>, access, place, count);
}

// A texture holds floats or bytes.
template <class T>
tune_buffer describe_image(const std::string& name, tune_access access, std::size_t count,
                           std::size_t width) {
  tune_buffer buffer = sizeof(T) < sizeof(float) ? describe_bytes<T>(name, access, TUNE_DEVICE, count)
                                                 : describe_buffer<T>(name, access, TUNE_DEVICE, count);
  buffer.image_width = width;
  return buffer;
}

}  // namespace detail

// Handles to buffers that the harness owns. They are cheap to copy into lambdas.
template <class T>
struct Input {
  std::int32_t id = -1;
  std::size_t count = 0;
};

template <class T>
struct Output {
  std::int32_t id = -1;
  std::size_t count = 0;
};

class Stage {
 public:
  explicit Stage(tune_host* host) : host_(host) {}

  template <class T>
  [[nodiscard]] T setting(const char* name) const {
    tune_value value{};
    detail::require(host_->setting(host_, name, &value));
    return detail::from_value<T>(name, value);
  }

  void metric(const std::string& name, double value) const { host_->metric(host_, name.c_str(), value); }
  void note(const std::string& text) const { host_->note(host_, text.c_str()); }

  // Every setting, as one object; a JSON setting is text within it.
  [[nodiscard]] std::string settings_json() const { return host_->settings_json(host_); }
  [[nodiscard]] int compute_capability() const { return host_->compute_capability(host_); }
  [[nodiscard]] int device() const { return host_->device(host_); }
  // --max-memory, or else the GPU's memory; 0 with neither.
  [[nodiscard]] std::uint64_t memory_limit() const { return host_->memory_limit(host_); }
  // A folder, yet to be created, that the workers share until the run ends.
  [[nodiscard]] std::filesystem::path workspace() const { return host_->workspace(host_); }

 protected:
  [[nodiscard]] tune_host* host() const { return host_; }

  [[nodiscard]] tune_view view(std::int32_t buffer) const {
    tune_view result{sizeof(tune_view), nullptr, 0, 0, 0};
    detail::require(host_->view(host_, buffer, &result));
    return result;
  }

 private:
  tune_host* host_;
};

// A stage that knows the configuration.
class ConfiguredStage : public Stage {
 public:
  using Stage::Stage;

  template <class T = int>
  [[nodiscard]] T parameter(const char* name) const {
    tune_value value{};
    detail::require(host()->parameter(host(), name, &value));
    return detail::from_value<T>(name, value);
  }

  // While a compiler runs in `build`, `start` or `prepare`: the stage gets the whole --timeout again.
  void renew_deadline() const { host()->progress(host(), 0, 0); }
};

// The `describe` stage: names the settings.
class Settings : public Stage {
 public:
  using Stage::Stage;

  template <class T>
  void add(const char* name, const T& fallback, const char* help, double minimum = 0, double maximum = 0) {
    const tune_setting setting{
        sizeof(tune_setting), name, help, detail::to_value(fallback), minimum, maximum, 0};
    host()->add_setting(host(), &setting);
  }

  // A setting that `tune run --from` does not take from the run, such as one that picks a part to tune on.
  template <class T>
  void add_not_inherited(const char* name, const T& fallback, const char* help) {
    const tune_setting setting{sizeof(tune_setting), name, help, detail::to_value(fallback), 0, 0,
                               TUNE_NOT_INHERITED};
    host()->add_setting(host(), &setting);
  }

  // Receives --input. It is empty when the user gave none.
  void input(const char* help) { add("input", std::filesystem::path(), help); }

  // Takes any value of a config file, and is read as a std::string of JSON. It is empty when not given.
  void json(const char* name, const char* help) {
    const tune_setting setting{sizeof(tune_setting), name, help, {TUNE_JSON, 0, 0, ""}, 0, 0, 0};
    host()->add_setting(host(), &setting);
  }
};

}  // namespace tune
