// Frames the messages between a client and its worker.
#include "harness/protocol/messages.hpp"

#include <cstring>

#include "results/records/json_codec.hpp"

namespace tune {
namespace {

using Length = std::uint32_t;
constexpr Length max_payload_bytes = 64 << 20;

std::string frame_of(const Json& message) {
  std::string bytes(sizeof(Length), '\0');
  Json::to_cbor(message, bytes);
  const auto length = static_cast<Length>(bytes.size() - sizeof(Length));
  std::memcpy(bytes.data(), &length, sizeof length);
  return bytes;
}

template <class Message>
bool take(std::string& bytes, Message& message) {
  Length length = 0;
  if (bytes.size() < sizeof length) return false;
  std::memcpy(&length, bytes.data(), sizeof length);
  if (length > max_payload_bytes) throw InputError("a message of {} bytes", length);
  if (bytes.size() < sizeof length + length) return false;
  const Json json = Json::from_cbor(std::string_view(bytes).substr(sizeof length, length), true, false);
  if (json.is_discarded()) throw InputError("a message that is not CBOR");
  message = {};
  decode(json, message);
  bytes.erase(0, sizeof length + length);
  return true;
}

}  // namespace

std::span<const std::string_view> names_of(Action /*tag*/) {
  static constexpr std::array<std::string_view, 23> names{
      "probe",   "probe_cpu",      "ceilings",    "describe",   "draft",  "open",
      "preload", "fork",           "reference",   "build",      "attach", "screen",
      "verify",  "compare_values", "first_sight", "test_check", "sample", "energy",
      "profile", "counters",       "accesses",    "job",        "quit"};
  return names;
}

std::span<const std::string_view> names_of(ValueChange /*tag*/) {
  static constexpr std::array<std::string_view, 3> names{"none", "shrunk", "scrambled"};
  return names;
}

std::span<const std::string_view> names_of(OtherOutputs /*tag*/) {
  static constexpr std::array<std::string_view, 3> names{"unjudged", "different", "checked"};
  return names;
}

std::span<const std::string_view> names_of(LimitKind /*tag*/) {
  static constexpr std::array<std::string_view, 3> names{"stage", "launch", "request"};
  return names;
}

std::string frame(const Request& request) {
  return frame_of(encode(request));
}

std::string frame(const Reply& reply) {
  // A stage is announced twice for every launch, so only the fields that it uses are sent.
  if (reply.stage)
    return frame_of(
        {{"stage", *reply.stage}, {"trial", {{"peak_bytes", reply.trial.peak_bytes.value_or(0)}}}});
  return frame_of(encode(reply));
}

bool take_frame(std::string& bytes, Request& request) {
  return take(bytes, request);
}

bool take_frame(std::string& bytes, Reply& reply) {
  return take(bytes, reply);
}

}  // namespace tune
