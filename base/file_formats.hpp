// Tells files' formats by their signatures, so that a reader can choose its decoder or say what a file is.
#pragma once

#include <cstdint>
#include <initializer_list>
#include <string_view>

namespace tune {

enum class SignatureKind : std::uint8_t {
  binary,
  image,    // Ordinary text may start so, as "P2" does. It counts only where an image is expected.
  text,     // In any case and encoding, after any white space.
  keyword,  // As `text`, but a table's title or first column could start so too.
};

struct FileFormat {
  std::string_view start;
  std::string_view name;  // As "a Parquet file".
  SignatureKind signature = SignatureKind::binary;
  std::size_t offset = 0;
};

// Null unless the bytes start with a signature of one of these kinds.
const FileFormat* find_format(std::string_view bytes, std::initializer_list<SignatureKind> kinds);

}  // namespace tune
