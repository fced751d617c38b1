// One buffer between guard bands.
#include "harness/worker/memory/buffer.hpp"

#include <fmt/core.h>

#include <array>
#include <cstring>

#include "harness/worker/gate/elements.hpp"
#include "harness/worker/gate/failure.hpp"
#include "harness/worker/memory/meter.hpp"

namespace tune {
namespace {

constexpr std::size_t band_bytes = 4096;
constexpr std::size_t pitch_alignment = 128;

// A signalling NaN, so that even adding to a guard changes it; one per buffer, so that copying one
// buffer's guard over another's does too.
std::uint32_t next_guard_word() {
  static std::uint32_t serial = 0;
  return 0x7FA5C301 + serial++ % 250;
}

}  // namespace

bool BufferSpec::has_layout_of(const BufferSpec& other) const {
  return element == other.element && access == other.access && place == other.place && count == other.count &&
         image_width == other.image_width;
}

std::size_t BufferSpec::element_bytes() const {
  return element_type_of(element).bytes;
}

std::size_t BufferSpec::pitch_bytes() const {
  const std::size_t row_bytes = image_width * element_bytes();
  return (row_bytes + pitch_alignment - 1) / pitch_alignment * pitch_alignment;
}

std::size_t BufferSpec::bytes() const {
  if (image_width == 0) return count * element_bytes();
  return count / image_width * pitch_bytes();
}

std::size_t BufferSpec::peak_bytes(const Backend& backend) const {
  if (backend.is_device() && place != TUNE_DEVICE) return 0;
  return bytes();
}

Buffer::Buffer(BufferSpec spec, Backend& backend, bool guards, bool with_transfers)
    : spec_(std::move(spec)),
      memory_(backend.memory(spec_.place)),
      guard_bytes_(guards ? band_bytes : 0),
      guard_word_(next_guard_word()),
      counted_bytes_(spec_.peak_bytes(backend)),
      transfers_(with_transfers && backend.is_device() && spec_.place == TUNE_DEVICE),
      block_(memory_.allocate(spec_.bytes() + 2 * guard_bytes_)) {
  memory_.fill({block_.get(), guard_bytes_}, guard_word_);
  memory_.fill({data().data() + data().size(), guard_bytes_}, guard_word_);
  poison();
  view_ = {.size = sizeof(tune_view),
           .data = data().data(),
           .count = spec_.count,
           .pitch_bytes = spec_.pitch_bytes()};
  if (spec_.image_width > 0) texture_ = backend.texture(view_, spec_.element, spec_.image_width);
  if (texture_) view_.texture = *texture_;
  if (spec_.is_read()) {
    if (transfers_) host_input_ = backend.memory(TUNE_PINNED).allocate(spec_.bytes());
    pristine_ = memory_.allocate(spec_.bytes());
    keep_initial_values();
  }
  if (spec_.is_result()) {
    snapshot_ = memory_.allocate(spec_.bytes());
    if (backend.is_device()) host_result_ = backend.memory(TUNE_PINNED).allocate(spec_.bytes());
  }
  // The host may write pinned memory as soon as it has it.
  if (spec_.place == TUNE_PINNED) memory_.wait();
  meter::add_owned(static_cast<std::int64_t>(counted_bytes_));
}

Buffer::~Buffer() {
  meter::add_owned(-static_cast<std::int64_t>(counted_bytes_));
}

void Buffer::keep_initial_values() {
  ConstBytes values(static_cast<const std::byte*>(spec_.initial), spec_.count * spec_.element_bytes());
  std::vector<std::byte> pitched;
  if (spec_.image_width > 0) {
    const std::size_t row_bytes = spec_.image_width * spec_.element_bytes();
    pitched.resize(spec_.bytes());
    for (std::size_t row = 0; row < spec_.count / spec_.image_width; ++row) {
      std::memcpy(&pitched[row * spec_.pitch_bytes()], &values[row * row_bytes], row_bytes);
    }
    values = pitched;
  }
  memory_.copy(pristine_.get(), values);
  if (host_input_) host_memory().copy(host_input_.get(), values);
  memory_.wait();
}

void Buffer::change_values(const BufferSpec& spec) {
  spec_ = spec;
  if (spec_.is_read()) keep_initial_values();
}

void Buffer::poison() {
  memory_.fill(data(), poison_word_of(spec_.element));
}

void Buffer::restore() {
  memory_.copy(data().data(), {pristine_.get(), data().size()});
}

void Buffer::upload() {
  if (host_input_) memory_.copy(data().data(), {host_input_.get(), data().size()});
}

void Buffer::download() {
  if (transfers_ && host_result_) memory_.copy(host_result_.get(), data());
}

void Buffer::snapshot() {
  memory_.copy(snapshot_.get(), data());
}

Bytes Buffer::fetch() {
  if (!host_result_) return {snapshot_.get(), data().size()};
  memory_.copy(host_result_.get(), {snapshot_.get(), data().size()});
  memory_.wait();
  return {host_result_.get(), data().size()};
}

std::string Buffer::element_at(const std::byte* base, std::size_t offset) {
  const std::size_t size = spec_.element_bytes();
  std::array<std::byte, sizeof(double)> value{};
  memory_.copy(value.data(), {base + offset / size * size, size});
  memory_.wait();
  return format_element(spec_.element, value.data());
}

std::string Buffer::element_name(std::size_t offset) const {
  const std::size_t size = spec_.element_bytes();
  if (spec_.image_width == 0) return fmt::format("{}[{}]", spec_.name, offset / size);
  return fmt::format("{}[row {}, column {}]", spec_.name, offset / spec_.pitch_bytes(),
                     offset % spec_.pitch_bytes() / size);
}

void Buffer::inspect_guard(Bytes guard) {
  const auto offset = memory_.first_difference(guard, guard_word_);
  if (!offset) return;
  const auto size = static_cast<std::ptrdiff_t>(spec_.element_bytes());
  const std::ptrdiff_t index =
      (guard.data() - data().data()) / size + static_cast<std::ptrdiff_t>(*offset) / size;
  throw Failure::needing_restart(
      Status::wrong, fmt::format("{}[{}]: got {}, expected no write: it lies {} of the {} elements",
                                 spec_.name, index, element_at(guard.data(), *offset),
                                 index < 0 ? "before the start" : "past the end", spec_.count));
}

void Buffer::inspect() {
  inspect_guard({block_.get(), guard_bytes_});
  inspect_guard({data().data() + data().size(), guard_bytes_});
  if (spec_.access == TUNE_IN) {
    if (const auto offset = memory_.first_difference(data(), pristine_.get())) {
      throw Failure(Status::wrong,
                    fmt::format("{}: got {}, expected {}: the launch overwrote a read-only input",
                                element_name(*offset), element_at(data().data(), *offset),
                                element_at(pristine_.get(), *offset)));
    }
  } else if (spec_.is_result()) {
    if (const auto offset = memory_.first_difference(data(), snapshot_.get())) {
      throw Failure::needing_restart(
          Status::wrong,
          fmt::format("{}: changed from {} to {} after the stop event: join every other stream and thread "
                      "before the launch returns",
                      element_name(*offset), element_at(snapshot_.get(), *offset),
                      element_at(data().data(), *offset)));
    }
  }
}

}  // namespace tune
