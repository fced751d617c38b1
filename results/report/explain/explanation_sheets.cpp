// An explanation as tables and as JSON.
#include "results/report/explain/explanation_sheets.hpp"

#include <fmt/ranges.h>

#include "base/units.hpp"
#include "results/records/json_codec.hpp"
#include "results/report/explain/findings.hpp"
#include "results/report/sheets.hpp"

namespace tune {
namespace {

constexpr std::size_t max_kernels_shown = 12;

Cell part_cell(double time_ms, const Profile& profile) {
  return {format_ms(time_ms), format_share(std::min(1.0, time_ms / profile.time_ms)), {time_ms}};
}

Cell rate_cell(std::optional<double> work, const Profile& profile, double Ceilings::* ceiling,
               const char* unit) {
  if (!(work > 0)) return {};
  const double rate = 1000 * work.value_or(0) / profile.time_ms;
  Cell cell{fmt::format("{} {}", format_figure(rate / 1e9), unit), "", {rate}};
  if (profile.ceilings)
    cell.detail = fmt::format("{} of {}", format_share(rate / (*profile.ceilings).*ceiling),
                              format_figure((*profile.ceilings).*ceiling / 1e9));
  return cell;
}

Sheet findings_sheet(const Explanation& explanation) {
  Sheet sheet{"findings", "Findings, worst first", {}, {}, {}};
  for (const Finding& finding : explanation.findings)
    sheet.notes.push_back(
        fmt::format("{}. [{}] {} {}", sheet.notes.size() + 1, finding.role, finding.text, finding.advice));
  for (const Profile& profile : explanation.profiles) {
    if (!profile.device && !profile.cpu)
      sheet.notes.push_back(
          fmt::format("[{}] It has no profile, so most causes were not looked for.", profile.role));
  }
  if (sheet.notes.empty()) sheet.notes.emplace_back("None of the causes that are looked for applies.");
  return sheet;
}

Sheet times_sheet(const Header& header, const Explanation& explanation) {
  Sheet sheet{"times", "Where the time goes", {{"", {}}}, {}, {}};
  for (const char* name : {"time", "kernels", "transfers", "gaps", "busy cores", "vector share", "power",
                           "arithmetic", "bandwidth"})
    sheet.columns.push_back({name, {name}});
  for (const Profile& profile : explanation.profiles) {
    std::vector<Cell>& row = sheet.rows.emplace_back(sheet.columns.size());
    row[0].text = profile.role;
    row[1] = {format_ms(profile.time_ms), "", {profile.time_ms}};
    if (profile.device) {
      row[2] = part_cell(profile.device->kernels_ms, profile);
      row[3] = part_cell(profile.device->transfers_ms, profile);
      row[4] = part_cell(gaps_ms(profile), profile);
    }
    if (const auto& cpu = profile.cpu) {
      row[5].text = fmt::format("{:.1f} of {}", cpu->busy_cores, header.cpu.cores);
      const double vectors = static_cast<double>(cpu->narrow) + cpu->wide;
      if (const double all = vectors + cpu->scalar; all > 0)
        row[6] = {format_share(vectors / all), fmt::format("{} samples", all), {vectors / all}};
    }
    if (profile.power_w)
      row[7] = limited_cell(format_figure(*profile.power_w) + " W", *profile.power_w,
                            header.gpu ? header.gpu->power_limit_w : std::nullopt, " of the limit");
    row[8] = rate_cell(header.flops, profile, &Ceilings::flops_per_s, "GFLOP/s");
    row[9] = rate_cell(header.bytes, profile, &Ceilings::bytes_per_s, "GB/s");
    sheet.notes.push_back(profile.role + ": " + to_string(profile.config));
  }
  sheet.drop_empty_columns();
  return sheet;
}

Sheet kernels_sheet(const Profile& profile, const DeviceProfile& device) {
  Sheet sheet{"kernels", "Kernels: " + profile.role, {{"kernel", {}}}, {}, {}};
  for (const char* name :
       {"time", "calls", "grid", "block", "registers", "local", "occupancy", "multiprocessors", "warp slots"})
    sheet.columns.push_back({name, {name}});
  const auto sides = [](const std::vector<std::int64_t>& values) {
    return Cell{fmt::format("{}", fmt::join(values, "x"))};
  };
  const auto count = [](int value) { return Cell{std::to_string(value), "", {value}}; };
  const auto share = [](double value) { return Cell{format_share(value), "", {value}}; };
  for (const KernelUse& kernel :
       std::span(device.kernels).first(std::min(device.kernels.size(), max_kernels_shown))) {
    sheet.rows.push_back(
        {{kernel.name},
         part_cell(kernel.time_ms, profile),
         count(kernel.calls),
         sides(kernel.grid),
         sides(kernel.block),
         count(kernel.registers),
         {kernel.local_bytes > 0 ? format_bytes(kernel.local_bytes) : "", "", {kernel.local_bytes}},
         share(kernel.occupancy),
         {fmt::format("{:.0f} of {}", kernel.multiprocessors, device.multiprocessors),
          "",
          {kernel.multiprocessors}},
         share(kernel.fill)});
  }
  if (device.kernels.size() > max_kernels_shown)
    sheet.notes.push_back(fmt::format("--json has {} more.", device.kernels.size() - max_kernels_shown));
  sheet.drop_empty_columns();
  return sheet;
}

}  // namespace

std::vector<Sheet> explanation_sheets(const Header& header, const Explanation& explanation) {
  std::vector<Sheet> sheets{findings_sheet(explanation), times_sheet(header, explanation)};
  for (const Profile& profile : explanation.profiles) {
    if (profile.device && !profile.device->kernels.empty())
      sheets.push_back(kernels_sheet(profile, *profile.device));
  }
  if (!explanation.gains.empty()) {
    Sheet& sheet =
        sheets.emplace_back(Sheet{"gains",
                                  "What the winner gains by",
                                  {{"parameter", {}}, {"from", {}}, {"to", {}}, {"speed-up", {"speed_up"}}},
                                  {},
                                  {}});
    for (const Gain& gain : explanation.gains)
      sheet.rows.push_back(
          {{gain.parameter}, {gain.from}, {gain.to}, {times_text(gain.speed_up), "", {gain.speed_up}}});
  }
  for (const std::string& note : explanation.notes) sheets.back().notes.push_back("Note: " + note);
  return sheets;
}

std::string explanation_json(const Explanation& explanation) {
  return dump_line(encode(explanation));
}

}  // namespace tune
