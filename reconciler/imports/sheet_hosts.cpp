#include "reconciler/imports/sheet_hosts.h"

#include <fmt/format.h>

#include <algorithm>
#include <cctype>
#include <stdexcept>

#include "parsers/hosts.h"
#include "parsers/typed_text.h"

namespace jobmeter {
namespace {

constexpr std::string_view kHostDigits = "0123456789";

// "n" of "n004". Empty unless it ends in a number.
std::string_view before_last_number(std::string_view name) {
  const std::size_t end = name.find_last_not_of(kHostDigits) + 1;
  return end == name.size() ? std::string_view() : name.substr(0, end);
}

// "n001-n004", "gpu-1-gpu-4.example.org"
bool names_first_and_last(std::string_view name) {
  name = name.substr(0, name.find('.'));
  for (std::size_t dash = name.find('-'); dash != name.npos; dash = name.find('-', dash + 1)) {
    const std::string_view stem = before_last_number(name.substr(0, dash));
    if (!stem.empty() && stem == before_last_number(name.substr(dash + 1))) return true;
  }
  return false;
}

bool is_one_host(std::string_view name) {
  const auto is_allowed = [](unsigned char c) {
    return std::isalnum(c) != 0 ||
           std::string_view("._-[]").find(static_cast<char>(c)) != std::string_view::npos;
  };
  return std::ranges::all_of(name, is_allowed) && name.find("..") == std::string_view::npos &&
         !names_first_and_last(name);
}

}  // namespace

std::vector<std::string> hosts_in_cell(std::string_view cell) {
  if (cell.empty()) throw std::invalid_argument("the host is missing");
  std::vector<std::string> hosts = expand_hosts(cell);
  for (std::string& host : hosts) {
    host = std::string(without_outer_spaces(host));
    if (!host.empty() && is_one_host(host)) continue;
    throw std::invalid_argument(fmt::format(
        "'{}' is not one host's name; write a range as n[001-004], and a list as n1,n2", host));
  }
  return hosts;
}

bool may_be_host_range(std::string_view name) {
  const std::size_t dash = name.rfind('-');
  if (dash == std::string_view::npos) return false;
  const std::string_view stem = before_last_number(name.substr(0, dash));
  const std::string_view first = name.substr(stem.size(), dash - stem.size());
  const std::string_view last = name.substr(dash + 1);
  return !stem.empty() && last.find_first_not_of(kHostDigits) == std::string_view::npos &&
         std::pair(first.size(), first) < std::pair(last.size(), last);
}

}  // namespace jobmeter
