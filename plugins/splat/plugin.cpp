// A differentiable rasterizer for 3D Gaussians.
#include <tune/plugin.hpp>

#include <algorithm>

#include "base/error.hpp"
#include "base/text.hpp"
#include "plugins/common/input.hpp"
#include "plugins/common/picture.hpp"
#include "plugins/splat/cpu/variants.hpp"
#include "plugins/splat/cuda/variant.hpp"
#include "plugins/splat/settings.hpp"

namespace splat {
namespace {

void add_variants(tune::Problem& problem, const Workload& workload) {
#ifdef TUNE_WITH_CUDA
  add_cuda_variant(problem, workload);
#endif
  add_cpu_variants(problem, workload);
}

void open(tune::Problem& problem) {
  if (problem.for_job() && read_op(problem) != Op::render)
    common::refuse("op", "tune run draws a picture, so it must be render");
  add_variants(problem, problem.for_job() ? Workload(Task()) : load_workload(problem));
}

// Returns the PNG file's contents.
std::string draw(tune::Job& job) {
  tune::Problem& part = job.begin_part();
  const Workload workload = load_workload(part);
  add_variants(part, workload);
  const std::span<const float> image = job.execute_part()[workload.image];
  const Camera& camera = workload.cameras.front();
  std::vector<common::Colour> pixels(camera.pixels());
  for (std::size_t i = 0; i < image.size(); ++i)
    pixels[i % pixels.size()].at(i / pixels.size()) =
        static_cast<std::uint8_t>(std::lround(255 * std::clamp(image[i], 0.0F, 1.0F)));
  if (job.setting<std::string>("camera").empty())
    job.note(fmt::format("the view is that of --set camera={:g},{:g},{:g}", camera.position[0],
                         camera.position[1], camera.position[2]));
  if (std::ranges::count(pixels, common::Colour{}) == std::ssize(pixels))
    throw tune::Wrong(
        "the picture is black, so it is not written: the camera sees nothing of the model; check camera, "
        "look_at and near");
  return common::encode_png(camera.width, pixels);
}

void job(tune::Job& job) {
  if (tune::lower_case(job.output().extension().string()) != ".png")
    common::refuse(job.output().string(), "the picture's name must end in .png");
  job.claim_output(job.output());
  job.write_file(job.output(), draw(job));
}

}  // namespace
}  // namespace splat

TUNE_PLUGIN(.name = "splat", .summary = "renders and trains 3D Gaussian splats", .describe = splat::describe,
            .open = splat::open, .job = splat::job, .is_bad_input = tune::is_input_error)
