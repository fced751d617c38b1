// Turns a file's bytes into text, through ICU. Only converters that need none of ICU's data tables are used.
#include <unicode/ucnv.h>
#include <unicode/unistr.h>

#include <algorithm>

#include "base/error.hpp"
#include "base/files.hpp"
#include "base/units.hpp"

namespace tune {
namespace {

// ICU counts in 32 bits, and the result may be longer.
constexpr std::size_t max_converted_bytes = std::size_t{1} << 30;

struct Signature {
  const char* encoding = nullptr;  // Null if there is no mark.
  std::int32_t length = 0;
};

Signature signature_of(std::string_view bytes) {
  const auto size = static_cast<std::int32_t>(std::min(bytes.size(), max_converted_bytes));
  Signature signature;
  UErrorCode status = U_ZERO_ERROR;
  signature.encoding = ucnv_detectUnicodeSignature(bytes.data(), size, &signature.length, &status);
  return signature;
}

}  // namespace

std::string_view without_byte_order_mark(std::string_view bytes) {
  return bytes.substr(signature_of(bytes).length);
}

std::string_view as_utf8(std::string_view bytes, std::string& converted) {
  const auto [encoding, mark_length] = signature_of(bytes);
  bytes.remove_prefix(mark_length);
  if (encoding == nullptr || std::string_view(encoding) == "UTF-8") return bytes;
  if (bytes.size() > max_converted_bytes) {
    throw InputError("text in {} is limited to {}; save the file as UTF-8", encoding,
                     format_bytes(max_converted_bytes));
  }
  converted.clear();
  icu::UnicodeString(bytes.data(), static_cast<std::int32_t>(bytes.size()), encoding).toUTF8String(converted);
  return converted;
}

std::string as_utf8(std::string_view bytes) {
  std::string converted;
  return std::string(as_utf8(bytes, converted));
}

}  // namespace tune
