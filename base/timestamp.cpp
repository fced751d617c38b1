// Reads ISO 8601. The standard library of GCC 12 has a calendar, but no std::chrono::parse.
#include "base/timestamp.hpp"

#include <algorithm>
#include <chrono>

#include "base/error.hpp"
#include "base/text.hpp"

namespace tune {
namespace {

class TimestampReader {
 public:
  explicit TimestampReader(std::string_view text) : whole_(text), rest_(trim(text)) {}

  std::chrono::sys_seconds read() {
    const std::chrono::sys_days day = date();
    if (rest_.empty()) return day;
    if (!take("T") && !take("t") && !take(" ")) fail();
    const std::chrono::seconds time = time_of_day();
    const std::chrono::minutes offset = zone_offset();
    if (!rest_.empty()) fail();
    return day + time - offset;
  }

 private:
  [[noreturn]] void fail() const {
    throw InputError("'{}' is not a date and time like 2026-03-02T08:00:00+09:00", shorten(whole_, 60));
  }

  bool take(std::string_view word) {
    if (!rest_.starts_with(word)) return false;
    rest_.remove_prefix(word.size());
    return true;
  }

  [[nodiscard]] std::size_t digits_ahead() const {
    return std::min(rest_.find_first_not_of("0123456789"), rest_.size());
  }

  int field(std::size_t digits, int highest) {
    if (digits_ahead() < digits) fail();
    const int value = std::stoi(std::string(rest_.substr(0, digits)));
    rest_.remove_prefix(digits);
    if (value > highest) fail();
    return value;
  }

  std::chrono::sys_days date() {
    const std::chrono::year year(field(4, 9998));
    take("-");
    const std::chrono::month month(field(2, 12));
    take("-");
    const std::chrono::year_month_day calendar_date(year, month, std::chrono::day(field(2, 31)));
    if (!calendar_date.ok() || year < std::chrono::year(1900)) fail();
    return calendar_date;
  }

  std::chrono::seconds time_of_day() {
    std::chrono::seconds time = std::chrono::hours(field(2, 23));
    take(":");
    time += std::chrono::minutes(field(2, 59));
    if (take(":") || digits_ahead() > 0) time += std::chrono::seconds(field(2, 60));
    if (take(".") || take(",")) rest_.remove_prefix(digits_ahead());
    return time;
  }

  std::chrono::minutes zone_offset() {
    rest_ = trim(rest_);
    if (rest_.empty()) throw InputError("'{}' names no time zone", shorten(whole_, 60));
    const bool names_utc = take("Z") || take("z") || take("UTC") || take("GMT");
    if (names_utc && rest_.empty()) return {};
    const bool is_west = take("-");
    // An abbreviation such as CST or IST stands for several zones.
    if (!is_west && !take("+"))
      throw InputError("the time zone of '{}' is neither UTC nor an offset such as +09:00",
                       shorten(whole_, 60));
    std::chrono::minutes offset = std::chrono::hours(field(digits_ahead() == 1 ? 1 : 2, 14));
    if (take(":") || digits_ahead() > 0) offset += std::chrono::minutes(field(2, 59));
    return is_west ? -offset : offset;
  }

  std::string_view whole_;
  std::string_view rest_;
};

}  // namespace

std::string utc_timestamp(std::string_view text) {
  const std::chrono::sys_seconds moment = TimestampReader(text).read();
  const auto day = std::chrono::floor<std::chrono::days>(moment);
  const std::chrono::year_month_day date(day);
  const std::chrono::hh_mm_ss time(moment - day);
  return fmt::format("{:04}-{:02}-{:02}T{:02}:{:02}:{:02}Z", static_cast<int>(date.year()),
                     static_cast<unsigned>(date.month()), static_cast<unsigned>(date.day()),
                     time.hours().count(), time.minutes().count(), time.seconds().count());
}

}  // namespace tune
