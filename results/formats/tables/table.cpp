// Unpacks a recorded space and picks its reader.
#include "results/formats/tables/table.hpp"

#define ZLIB_CONST
#include <zlib.h>

#include <memory>

#include "base/error.hpp"
#include "base/text.hpp"
#include "base/units.hpp"
#include "results/store/run_file.hpp"

namespace tune {
namespace {

constexpr std::uint64_t max_table_bytes = 1ULL << 30;
// Real tables pack by a factor of up to about 30.
constexpr std::uint64_t max_packing = 200;

std::string gunzip(std::string_view packed, const std::string& name) {
  z_stream stream{};
  if (inflateInit2(&stream, 16 + MAX_WBITS) != Z_OK) throw std::bad_alloc();
  const std::unique_ptr<z_stream, decltype(&inflateEnd)> owner(&stream, inflateEnd);
  stream.next_in = reinterpret_cast<const Bytef*>(packed.data());
  stream.avail_in = static_cast<uInt>(packed.size());
  const std::uint64_t limit = std::min(max_table_bytes, max_packing * packed.size() + (1 << 20));
  std::string text;
  std::vector<char> chunk(1 << 16);
  while (true) {
    stream.next_out = reinterpret_cast<Bytef*>(chunk.data());
    stream.avail_out = static_cast<uInt>(chunk.size());
    const int status = inflate(&stream, Z_NO_FLUSH);
    if (status != Z_OK && status != Z_STREAM_END)
      throw InputError("{}: the gzip data is truncated or damaged", name);
    text.append(chunk.data(), chunk.size() - stream.avail_out);
    if (text.size() > limit)
      throw InputError("{} unpacks to more than the limit of {}", name, format_bytes(limit));
    if (status == Z_STREAM_END && (stream.avail_in == 0 || *stream.next_in == 0)) return text;
    if (status == Z_STREAM_END) inflateReset(&stream);  // Files that were joined with cat.
  }
}

}  // namespace

Trial table_row(Values parameters, std::optional<double> time_ms) {
  Trial row;
  for (auto [name, field] :
       {std::pair("backend", &row.config.backend), std::pair("variant", &row.config.variant)}) {
    if (const auto entry = parameters.extract(name)) *field = to_string(entry.mapped());
  }
  row.config.parameters = std::move(parameters);
  row.status = time_ms ? Status::ok : Status::invalid;
  if (!time_ms) row.reason = "the file records a failure";
  row.time_ms = time_ms;
  return row;
}

Recording parse_recording(std::string_view bytes, const std::string& name) {
  const std::string text = bytes.starts_with("\x1F\x8B") ? as_utf8(gunzip(bytes, name)) : as_utf8(bytes);
  Recording recording{std::string(run_file_format), {}, {}};
  if (looks_like_run(text)) {
    if (const ParsedRun parsed = parse_run(text, name); parsed.run) recording.rows = parsed.run->trials.all();
  } else {
    recording = trim(text).starts_with('{') ? parse_json_table(text, name)
                                            : Recording{"CSV", parse_csv_table(text, name), {}};
  }
  if (recording.rows.empty()) throw InputError("{} holds no configuration", name);
  return recording;
}

Recording read_recording(const std::filesystem::path& path) {
  return parse_recording(read_file(path, max_table_bytes), path.string());
}

}  // namespace tune
