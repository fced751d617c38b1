// Unpacks gzip, through zlib.
#include "base/gzip.hpp"

#define ZLIB_CONST
#include <zlib.h>

#include <algorithm>
#include <limits>
#include <memory>
#include <vector>

#include "base/error.hpp"
#include "base/units.hpp"

namespace tune {

bool is_gzip(std::string_view bytes) {
  return bytes.starts_with("\x1F\x8B");
}

std::string gunzip(std::string_view packed, std::string_view name, std::uint64_t max_bytes) {
  constexpr int expect_gzip_header = 16;
  z_stream stream{};
  if (inflateInit2(&stream, expect_gzip_header + MAX_WBITS) != Z_OK) throw std::bad_alloc();
  const std::unique_ptr<z_stream, decltype(&inflateEnd)> owner(&stream, inflateEnd);

  std::string unpacked;
  std::vector<char> chunk(1 << 18);
  while (true) {
    const std::size_t offered = std::min<std::size_t>(packed.size(), std::numeric_limits<uInt>::max());
    stream.next_in = reinterpret_cast<const Bytef*>(packed.data());
    stream.avail_in = static_cast<uInt>(offered);
    stream.next_out = reinterpret_cast<Bytef*>(chunk.data());
    stream.avail_out = static_cast<uInt>(chunk.size());
    const int status = inflate(&stream, Z_NO_FLUSH);
    if (status != Z_OK && status != Z_STREAM_END)
      throw InputError("{}: the gzip data is damaged or cut short", name);

    packed.remove_prefix(offered - stream.avail_in);
    unpacked.append(chunk.data(), chunk.size() - stream.avail_out);
    if (unpacked.size() > max_bytes)
      throw InputError("{} unpacks to more than the limit of {}", name, format_bytes(max_bytes));
    if (status == Z_STREAM_END) {
      if (packed.empty() || packed.front() == '\0') return unpacked;
      inflateReset(&stream);
    }
  }
}

}  // namespace tune
