// Trains a map and writes somoclu's files, whose headers are those of the ESOM tools.
#include "plugins/som/job.hpp"

#include <fmt/compile.h>

#include <array>

#include "base/parallel.hpp"
#include "plugins/som/reference.hpp"
#include "plugins/som/u_matrix.hpp"

namespace som {
namespace {

// The shortest digits that read back as the same number. Each column has an offset, which is added in double
// precision, since single precision would round the training away.
std::string with_rows(std::string text, std::span<const float> values, const std::vector<float>& offsets) {
  const std::size_t width = offsets.size();
  std::vector<std::string> lines(values.size() / width);
  tune::parallel_for(lines.size(), [&](std::size_t row) {
    const auto line = std::back_inserter(lines[row]);
    for (std::size_t column = 0; column < width; ++column) {
      const float value = values[row * width + column];
      if (offsets[column] == 0) {
        fmt::format_to(line, FMT_COMPILE("{} "), value);
      } else {
        fmt::format_to(line, FMT_COMPILE("{} "), double{value} + offsets[column]);
      }
    }
    lines[row].back() = '\n';
  });
  for (std::string& line : lines) text += std::exchange(line, {});
  return text;
}

std::string stem_of(const tune::Job& job) {
  auto input = job.setting<std::filesystem::path>("input");
  if (input.extension() == ".gz") input = input.stem();
  return input.empty() ? "som" : input.stem().string();
}

void write_map(tune::Job& job, const Workload& workload, std::span<const float> data,
               const std::string& stem) {
  const tune::Outputs outputs = job.execute_part();
  const std::span<const float> codebook = outputs[workload.codebook];
  const Map& map = workload.map;
  const std::size_t features = workload.features;

  const std::string header = fmt::format("%{} {}\n", map.rows, map.columns);
  std::string matches = header + fmt::format("%{}\n", workload.samples);
  double distances = 0;
  std::size_t sample = 0;
  for (const std::int32_t unit : outputs[workload.best_units]) {
    fmt::format_to(std::back_inserter(matches), "{} {} {}\n", sample, unit / map.columns, unit % map.columns);
    distances += distance(&data[sample++ * features], &codebook[unit * features], features);
  }
  const std::vector<float> heights = u_matrix(map, codebook);

  job.write_file(stem + ".wts",
                 with_rows(header + fmt::format("%{}\n", features), codebook, workload.offsets));
  job.write_file(stem + ".bm", matches);
  job.write_file(stem + ".umx", with_rows(header, heights, std::vector<float>(map.columns)));
  job.write_file(stem + ".png", u_matrix_picture(map, heights));
  job.metric("samples", static_cast<double>(workload.samples));
  job.metric("features", static_cast<double>(features));
  job.metric("quantisation_error", distances / static_cast<double>(workload.samples));
}

}  // namespace

void train_and_write(tune::Job& job, const Workload& workload, std::span<const float> data) {
  if (std::error_code error; !create_directories(job.output(), error) && error)
    common::refuse(job.output().string(), "it cannot be made a folder: {}", error.message());
  const std::string stem = job.output() / stem_of(job);
  constexpr std::array extensions{".wts", ".bm", ".umx", ".png"};
  for (const char* extension : extensions) job.claim_output(stem + extension);
  write_map(job, workload, data, stem);
}

}  // namespace som
