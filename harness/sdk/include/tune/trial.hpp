// What `prepare` and `launch` see: the configuration, the buffers, scratch memory and the stream.
#pragma once

#include <tune/stage.hpp>

#include <utility>

struct CUstream_st;  // What a cudaStream_t points to; declared here so that host files need no CUDA header.

namespace tune {

// One list for both a template parameter's domain and its dispatch.
template <int... Values>
struct Domain {};

template <class T>
struct Image {
  T* data = nullptr;
  std::size_t pitch = 0;      // Elements from one row to the next.
  std::uint64_t texture = 0;  // On cuda: bilinear, clamped, in pixels; bytes read as 0 to 1.
};

class Trial : public ConfiguredStage {
 public:
  using ConfiguredStage::ConfiguredStage;

  // Addresses stay the same from `prepare` to the last launch; inputs hold values only in `launch`.
  template <class T>
  const T* operator[](Input<T> buffer) const {
    return static_cast<const T*>(view(buffer.id).data);
  }
  template <class T>
  T* operator[](Output<T> buffer) const {
    return static_cast<T*>(view(buffer.id).data);
  }
  template <class T>
  [[nodiscard]] Image<const T> image(Input<T> buffer) const {
    return as_image<const T>(view(buffer.id));
  }

  // Poisoned before every launch. Asking again under a name returns the same memory.
  template <class T>
  T* scratch(const std::string& name, std::size_t count, tune_place place = TUNE_DEVICE) {
    return static_cast<T*>(allocate(detail::describe_buffer<T>(name, TUNE_SCRATCH, place, count)).data);
  }
  template <class T>
  Image<T> scratch_image(const std::string& name, std::size_t width, std::size_t height) {
    return as_image<T>(allocate(detail::describe_image<T>(name, TUNE_SCRATCH, width * height, width)));
  }
  // Keeps what `prepare` writes to it: for tables that depend on shapes alone.
  template <class T>
  T* persistent(const std::string& name, std::size_t count, tune_place place = TUNE_DEVICE) {
    return static_cast<T*>(allocate(detail::describe_buffer<T>(name, TUNE_PERSISTENT, place, count)).data);
  }

  // In `prepare`: room for `rows` partial results of `output`, which a launch writes in its place. They are
  // reduced for the check, outside the clock.
  template <class T>
  T* partials(Output<T> output, std::size_t rows, tune_reduction reduction) {
    tune_view result{sizeof(tune_view), nullptr, 0, 0, 0};
    detail::require(host()->allocate_partials(host(), output.id, rows, reduction, &result));
    return static_cast<T*>(result.data);
  }

  [[nodiscard]] CUstream_st* stream() const { return static_cast<CUstream_st*>(host()->stream(host())); }
  void step(const char* name) const { host()->step(host(), name); }

  // Shown by `tune run`, and ignored by a search.
  void progress(std::size_t done, std::size_t total) const { host()->progress(host(), done, total); }

  // For the external backend, whose work the harness can neither time nor meter.
  void report(double time_ms, std::uint64_t peak_bytes) const { host()->report(host(), time_ms, peak_bytes); }
  // Likewise, for the parts of a program. abi.h has the rules.
  [[nodiscard]] bool wants_parts() const { return host()->wants_parts(host()) != 0; }
  void report_part(const std::string& name, double time_ms) const {
    host()->report_part(host(), name.c_str(), time_ms);
  }

  // In `collect`: the device memory that comes from an allocator of the plugin's own.
  void report_memory(std::uint64_t held_bytes, std::uint64_t peak_bytes) const {
    host()->report_memory(host(), held_bytes, peak_bytes);
  }

  // Calls `body` with the parameter's value as a std::integral_constant.
  template <int... Values, class Body>
  void dispatch(const char* name, Domain<Values...> /*domain*/, Body&& body) const {
    const int value = parameter(name);
    const bool found = ((value == Values && (body(std::integral_constant<int, Values>{}), true)) || ...);
    if (!found) throw Invalid(std::string(name) + "=" + std::to_string(value) + " was not compiled");
  }

 private:
  tune_view allocate(const tune_buffer& buffer) {
    tune_view result{sizeof(tune_view), nullptr, 0, 0, 0};
    detail::require(host()->allocate(host(), &buffer, &result));
    return result;
  }

  template <class T>
  static Image<T> as_image(const tune_view& view) {
    return {static_cast<T*>(view.data), view.pitch_bytes / sizeof(T), view.texture};
  }
};

}  // namespace tune
