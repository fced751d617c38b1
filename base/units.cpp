// Durations, sizes and shares, as people write and read them.
#include "base/units.hpp"

#include <fmt/chrono.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>

#include "base/error.hpp"
#include "base/text.hpp"
#include "base/time_units.hpp"

namespace tune {
namespace {

struct Quantity {
  double number = 0;
  std::string unit;
};

// Takes a non-negative number and the letters after it off the front of `text`.
std::optional<Quantity> take_quantity(std::string_view& text) {
  text = trim(text);
  Quantity quantity;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), quantity.number);
  if (error != std::errc() || !std::isfinite(quantity.number) || quantity.number < 0) return std::nullopt;
  text = trim(text.substr(static_cast<std::size_t>(end - text.data())));
  const std::size_t letters = std::min(text.find_first_of("0123456789 "), text.size());
  quantity.unit = lower_case(text.substr(0, letters));
  text = trim(text.substr(letters));
  return quantity;
}

// In a duration, m and d can be nothing else.
std::optional<double> seconds_in(std::string_view unit) {
  if (unit == "m") unit = "minutes";
  if (unit == "d") unit = "days";
  const std::optional<double> milliseconds = milliseconds_per(unit);
  if (!milliseconds) return std::nullopt;
  return *milliseconds / 1000;
}

std::optional<double> bytes_in(const std::string& unit) {
  if (unit.empty() || unit == "b" || unit == "bytes") return 1;
  const std::size_t prefix = std::string_view("kmgt").find(unit[0]);
  if (prefix == std::string_view::npos) return std::nullopt;
  const auto power = static_cast<double>(prefix + 1);
  const std::string suffix = unit.substr(1);
  if (suffix == "b") return std::pow(1000.0, power);
  if (suffix.empty() || suffix == "i" || suffix == "ib") return std::pow(1024.0, power);
  return std::nullopt;
}

// Of a text such as "1h30m".
std::optional<double> total_seconds(std::string_view text) {
  if (const auto bare = parse_number(text)) return bare;
  double total = 0;
  while (!text.empty()) {
    const auto quantity = take_quantity(text);
    if (!quantity) return std::nullopt;
    const auto scale = seconds_in(quantity->unit);
    if (!scale) return std::nullopt;
    total += quantity->number * *scale;
  }
  return total;
}

std::optional<double> whole_text_as_double(std::string_view text) {
  if (text.starts_with('+') && !text.starts_with("+-")) text.remove_prefix(1);
  const char* const end = text.data() + text.size();
  double number = 0;
  const auto [stop, error] = std::from_chars(text.data(), end, number);
  if (error != std::errc() || stop != end) return std::nullopt;
  return number;
}

}  // namespace

std::optional<double> parse_number(std::string_view text) {
  const auto number = whole_text_as_double(trim(text));
  if (!number || !std::isfinite(*number)) return std::nullopt;
  return number;
}

std::optional<double> parse_any_number(std::string_view text) {
  if (const auto number = whole_text_as_double(text)) return number;
  constexpr std::string_view typeset_minus = "\u2212";
  std::string respelt(text);
  if (respelt.starts_with(typeset_minus)) respelt.replace(0, typeset_minus.size(), "-");
  std::ranges::replace(respelt, 'D', 'e');
  return whole_text_as_double(respelt);
}

double parse_seconds(std::string_view text) {
  const double seconds = total_seconds(text).value_or(0);
  if (seconds <= 0 || seconds > 1e9) {
    throw InputError("'{}' is not a positive duration; write it like 30s, 5min or 1.5h", shorten(text, 80));
  }
  return seconds;
}

std::uint64_t parse_bytes(std::string_view text) {
  std::string_view rest = text;
  const auto quantity = take_quantity(rest);
  const double bytes = quantity ? quantity->number * bytes_in(quantity->unit).value_or(0) : 0;
  if (!rest.empty() || bytes < 1 || bytes > 0x1p62) {
    throw InputError("'{}' is not a positive size; write it like 512MiB, 12GiB or 12GB", shorten(text, 80));
  }
  return static_cast<std::uint64_t>(std::llround(bytes));
}

double parse_share(std::string_view text) {
  std::string_view rest = text;
  const auto quantity = take_quantity(rest);
  if (quantity && rest.empty()) {
    if (quantity->unit == "%" && quantity->number <= 100) return quantity->number / 100;
    if (quantity->unit.empty() && quantity->number < 1) return quantity->number;
  }
  throw InputError("'{}' is not a share; write it like 25%", shorten(text, 80));
}

std::string format_figure(double value, int digits) {
  if (value == 0 || !std::isfinite(value)) return fmt::format("{}", value);
  if (std::abs(value) < 1e-9) return fmt::format("{:.{}e}", value, digits - 1);
  // The margin gives 9.996 the decimals of 10.0, which it rounds to.
  const int leading = static_cast<int>(std::floor(std::log10(std::abs(value) * 1.0005)));
  return fmt::format("{:.{}f}", value, std::clamp(digits - 1 - leading, 0, 12));
}

std::string format_ms(double milliseconds, int digits) {
  if (milliseconds >= 999.5) return format_figure(milliseconds / 1000, digits) + " s";
  if (milliseconds >= 0.9995) return format_figure(milliseconds, digits) + " ms";
  if (milliseconds > 0 && milliseconds < 0.9995e-3) return format_figure(milliseconds * 1e6, digits) + " ns";
  return format_figure(milliseconds * 1000, digits) + " us";
}

std::string format_joules(double joules) {
  return joules < 0.9995 ? format_figure(1000 * joules) + " mJ" : format_figure(joules) + " J";
}

std::string format_interval_ms(double low, double high) {
  // Two or three processes that disagree can give nanoseconds to years.
  if (low > 0 && high > 1000 * low) return "too noisy to bound";
  const int digits = high < 1.02 * low ? 4 : 3;
  return format_ms(low, digits) + " to " + format_ms(high, digits);
}

std::string format_share(double share) {
  return share < 0.001 ? "under 0.1%" : format_figure(100 * share) + "%";
}

std::string utc_now() {
  return fmt::format("{:%Y-%m-%dT%H:%M:%SZ}", fmt::gmtime(std::time(nullptr)));
}

std::string format_bytes(std::uint64_t bytes) {
  if (bytes < 1024) return fmt::format("{} B", bytes);
  static constexpr std::array units{"KiB", "MiB", "GiB", "TiB"};
  double value = static_cast<double>(bytes) / 1024;
  std::size_t unit = 0;
  while (value >= 1024 && unit + 1 < units.size()) {
    value /= 1024;
    ++unit;
  }
  return format_figure(value) + " " + units.at(unit);
}

}  // namespace tune
