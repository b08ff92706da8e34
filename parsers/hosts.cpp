#include "parsers/hosts.h"

#include <fmt/format.h>

#include <stdexcept>
#include <utility>

#include "parsers/values.h"
#include "parsers/x3.h"

namespace jobmeter {
namespace {

using namespace grammar;

struct HostExpander {
  void add_text(std::string_view text) {
    for (std::string& name : names) extend(name, text);
  }
  bool add_range(std::string_view range) {
    const std::string_view first_digits = range.substr(0, range.find('-'));
    const std::int64_t first = parse_integer(first_digits).value_or(0);
    const std::int64_t last = parse_integer(range.substr(range.rfind('-') + 1)).value_or(0);
    for (std::int64_t number = first; number <= last; ++number) {
      check_count(numbers.size() + 1);
      numbers.push_back(fmt::format("{:0{}}", number, first_digits.size()));
    }
    return first <= last;
  }
  void end_brackets() {
    check_count(names.size() * numbers.size());
    for (const std::string& start : std::exchange(names, {})) {
      for (const std::string& number : numbers) extend(names.emplace_back(start), number);
    }
    numbers.clear();
  }
  void end_pattern() {
    check_count(hosts.size() + names.size());
    hosts.insert(hosts.end(), names.begin(), names.end());
    names = {""};
  }

  static void check_count(std::size_t count) {
    if (count <= kMostNodes) return;
    throw std::invalid_argument(fmt::format("a list may have {} hosts at most", kMostNodes));
  }
  static void extend(std::string& name, std::string_view text) {
    constexpr std::size_t kLongestName = 255;
    if (name.size() + text.size() > kLongestName) {
      throw std::invalid_argument(
          fmt::format("a host's name may have {} bytes at most", kLongestName));
    }
    name += text;
  }

  std::vector<std::string> hosts;
  std::vector<std::string> names = {""};  // Of the pattern so far.
  std::vector<std::string> numbers;       // Of the brackets so far.
};

constexpr bool is_pattern_byte(char c) { return c != '[' && c != ']' && c != ','; }

const x3::uint_parser<std::uint32_t, 10, 1, 9> kHostNumber;
const auto kHostText = x3::raw[RunOf<is_pattern_byte>() | ('[' >> kHostNumber >> ']')];
const auto kHostRange =
    x3::raw[kHostNumber >> -('-' >> kHostNumber)][kCall<&HostExpander::add_range>];
const auto kHostBrackets = '[' >> kHostRange % ',' >>
                           x3::lit(']')[kCall<&HostExpander::end_brackets>];
const auto kHostPattern = +(kHostText[kCall<&HostExpander::add_text>] | kHostBrackets) >>
                          x3::eps[kCall<&HostExpander::end_pattern>];
const auto kHostPatterns = kHostPattern % (',' >> *x3::lit(' ')) >> x3::eoi;

}  // namespace

std::vector<std::string> expand_hosts(std::string_view text) {
  constexpr std::size_t kLongestListBytes = 1 << 20;
  HostExpander expander;
  if (text.size() > kLongestListBytes || !parses_start(text, kHostPatterns, expander)) {
    throw std::invalid_argument(fmt::format(
        "'{}' is neither a host nor a range of them, such as n[001-128]", text.substr(0, 80)));
  }
  return std::move(expander.hosts);
}

}  // namespace jobmeter
