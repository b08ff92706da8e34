#include "reconciler/imports/sheet_numbers.h"

#include <fmt/format.h>

#include <algorithm>
#include <boost/algorithm/string/replace.hpp>
#include <cstdint>
#include <optional>
#include <stdexcept>

#include "parsers/typed_text.h"
#include "parsers/values.h"

namespace jobmeter {
namespace {

struct ScientificNumber {
  std::string digits;  // The decimal mark stood after the first.
  std::int64_t exponent = 0;
};

std::optional<ScientificNumber> scientific_number(std::string_view text) {
  const std::size_t letter = text.find_first_of("Ee");
  if (letter == std::string_view::npos) return std::nullopt;
  std::string digits(text.substr(0, letter));
  if (digits.find_first_of(".,") == 1)
    digits.erase(1, 1);
  else if (digits.size() != 1)
    return std::nullopt;
  std::string_view power = text.substr(letter + 1);
  const int sign = power.starts_with('-') ? -1 : 1;
  if (power.starts_with('-') || power.starts_with('+')) power.remove_prefix(1);
  if (power.empty() || power.size() > 3 ||
      (digits + std::string(power)).find_first_not_of("0123456789") != std::string::npos) {
    return std::nullopt;
  }
  return ScientificNumber{digits, sign * parse_integer(power).value_or(0)};
}

// A spreadsheet saves what it shows, which is three digits or more. If the last of those is in use
// and lies above the ones, there were probably others after it.
bool looks_rounded(const ScientificNumber& number) {
  return number.digits.size() >= 3 && !number.digits.ends_with('0') &&
         std::ssize(number.digits) <= number.exponent;
}

std::string written_out(ScientificNumber number) {
  std::string& digits = number.digits;
  if (number.exponent < 0)
    return "0." + std::string(static_cast<std::size_t>(-number.exponent - 1), '0') + digits;
  const auto whole_digits = static_cast<std::size_t>(number.exponent + 1);
  if (digits.size() > whole_digits) return digits.insert(whole_digits, ".");
  digits.resize(whole_digits, '0');
  return digits;
}

// The mark that the number's own form shows to be the decimal one.
char evident_decimal_mark(const std::string& number) {
  const std::size_t last = number.find_last_of(".,");
  if (last == std::string::npos) return '.';
  const char mark = number[last];
  if (number.find(mark) != last) return mark == '.' ? ',' : '.';
  const bool could_group = number.size() - last == 4 && last >= 1 && last <= 3 &&
                           number[0] != '0' && number.find_first_of(".,' ") == last;
  if (!could_group) return mark;
  throw std::invalid_argument(
      fmt::format("'{}' could be two numbers; give --decimal-mark point or comma", number));
}

}  // namespace

std::string plain_number(std::string_view text, DecimalMark mark) {
  if (const auto scientific = scientific_number(text)) {
    if (!looks_rounded(*scientific)) return written_out(*scientific);
    throw std::invalid_argument(fmt::format(
        "'{}' may have lost digits; format the column as a plain number, and save it again", text));
  }
  std::string number = boost::replace_all_copy(with_plain_spaces(text), "\u2019", "'");
  if (number.find_first_not_of("0123456789.,' ") != std::string::npos) return std::string(text);
  const char decimal = mark == DecimalMark::kUnstated ? evident_decimal_mark(number)
                                                      : (mark == DecimalMark::kPoint ? '.' : ',');
  const std::string grouping = {decimal == '.' ? ',' : '.', '\'', ' '};
  const std::size_t last_group = number.find_last_of(grouping);
  if (last_group != std::string::npos &&
      std::min(number.find(decimal), number.size()) != last_group + 4) {
    return std::string(text);
  }
  std::erase_if(number, [&](char c) { return grouping.find(c) != std::string::npos; });
  std::ranges::replace(number, decimal, '.');
  return number;
}

bool has_exponent(std::string_view text) {
  return text.find('+') != std::string_view::npos && scientific_number(text);
}

}  // namespace jobmeter
