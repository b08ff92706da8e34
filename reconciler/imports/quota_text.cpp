#include "reconciler/imports/quota_text.h"

#include <fmt/format.h>

#include <algorithm>
#include <boost/algorithm/string/case_conv.hpp>

#include "parsers/text.h"
#include "parsers/typed_text.h"
#include "parsers/values.h"
#include "reconciler/billing/items.h"

namespace jobmeter {
namespace {

constexpr std::size_t kShownQuotaBytes = 60;
constexpr std::size_t kLongestQuotaLineBytes = 4096;

// Takes the first line off `text`.
std::string_view take_line(std::string_view& text) {
  const std::size_t end = std::min(text.find_first_of("\r\n"), text.size());
  const std::string_view line = text.substr(0, end);
  text.remove_prefix(std::min(end + (text.substr(end).starts_with("\r\n") ? 2 : 1), text.size()));
  return without_outer_spaces(line);
}

std::optional<std::int64_t> bytes_of_suffix(const std::string& suffix) {
  if (suffix == "b" || suffix == "byte" || suffix == "bytes") return 1;
  const std::size_t power = std::string_view("kmgtpe").find(suffix[0]);
  const std::string rest = suffix.substr(1);
  if (power == std::string_view::npos ||
      (!rest.empty() && rest != "b" && rest != "ib" && rest != "i"))
    return std::nullopt;
  std::int64_t bytes = 1;
  for (std::size_t i = 0; i <= power; ++i) bytes *= rest == "b" ? 1000 : 1024;
  return bytes;
}

}  // namespace

std::runtime_error unknown_line_error(std::size_t line, std::string_view text,
                                      std::string_view tool) {
  return line_error(line, fmt::format("'{}' is cut short, or no part of a report by {}",
                                      text.substr(0, kShownQuotaBytes), tool));
}

bool begins_with_line(std::string_view text, const std::function<bool(std::string_view)>& test) {
  constexpr int kLinesLookedAt = 10;
  text = without_byte_order_mark(text);
  for (int seen = 0; seen < kLinesLookedAt && !text.empty();) {
    const std::string_view line = take_line(text);
    if (line.empty()) continue;
    if (test(line.substr(0, kLongestQuotaLineBytes))) return true;
    ++seen;
  }
  return false;
}

void for_each_report_line(std::string_view text,
                          const std::function<void(std::size_t, std::string_view)>& visit) {
  text = without_byte_order_mark(text);
  const bool ends_whole = text.ends_with('\n') || text.ends_with('\r');
  for (std::size_t number = 1; !text.empty(); ++number) {
    const std::string_view line = take_line(text);
    if (text.empty() && !ends_whole)
      throw line_error(number, "the report is cut short: its last line has no line break");
    if (line.size() > kLongestQuotaLineBytes)
      throw line_error(number,
                       fmt::format("a line may have {} bytes at most", kLongestQuotaLineBytes));
    if (!line.empty()) visit(number, line);
  }
}

std::optional<std::int64_t> parse_bytes(std::string_view text, std::int64_t unit_bytes) {
  const std::size_t digits = std::min(text.find_first_not_of("0123456789."), text.size());
  const std::string suffix =
      boost::to_lower_copy(std::string(without_outer_spaces(text.substr(digits))));
  const auto number = digits == 0 ? std::nullopt : parse_fraction(text.substr(0, digits));
  const auto unit = suffix.empty() ? unit_bytes : bytes_of_suffix(suffix);
  // A part of a byte shows that the number is in another unit.
  if (!number || !unit || (unit == 1 && number->numerator % number->denominator != 0))
    return std::nullopt;
  const auto doubled = product_of(*number, {__int128{2} * *unit});
  if (!doubled || floor_of(*doubled) / 2 >= kMostBytes) return std::nullopt;
  return static_cast<std::int64_t>((floor_of(*doubled) + 1) / 2);
}

std::int64_t bytes_on_line(std::size_t line, std::string_view text, std::int64_t unit_bytes) {
  if (const auto bytes = parse_bytes(text, unit_bytes)) return *bytes;
  throw line_error(
      line, fmt::format("'{}' is not a size below an exbibyte", text.substr(0, kShownQuotaBytes)));
}

std::optional<std::int64_t> parse_file_count(std::string_view text) {
  const auto count = parse_integer(text);
  return count >= 0 && count < kMostBytes ? count : std::nullopt;
}

std::optional<std::int64_t> quota_of(std::int64_t soft_bytes, std::int64_t hard_bytes) {
  const std::int64_t bytes = soft_bytes > 0 ? soft_bytes : hard_bytes;
  return bytes > 0 ? std::optional(bytes) : std::nullopt;
}

std::string owner_on_line(std::size_t line, std::string_view name) {
  constexpr std::size_t kLongestOwnerBytes = 255;
  if (name.empty() || name.size() > kLongestOwnerBytes)
    throw line_error(line, fmt::format("an owner's name has 1 to {} bytes", kLongestOwnerBytes));
  return valid_utf8(name);
}

}  // namespace jobmeter
