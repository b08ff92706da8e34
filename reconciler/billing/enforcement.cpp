#include "reconciler/billing/enforcement.h"

#include <fmt/format.h>

#include <algorithm>
#include <boost/algorithm/string/case_conv.hpp>
#include <cctype>

namespace jobmeter {

std::optional<WhenSpent> WhenSpent::named(std::string_view text) {
  constexpr std::string_view kQos = "qos:";
  if (text == "hold" || text == "refuse") return WhenSpent{.refuses = text == "refuse"};
  if (!text.starts_with(kQos)) return std::nullopt;
  const std::string name = boost::to_lower_copy(std::string(text.substr(kQos.size())));
  const auto is_plain = [](unsigned char c) {
    return std::isalnum(c) != 0 || c == '_' || c == '-' || c == '.';
  };
  if (name.empty() || name.front() == '-' || !std::ranges::all_of(name, is_plain))
    return std::nullopt;
  return WhenSpent{.qos = name};
}

std::string describe(const AssociationName& name) {
  if (name.user.empty()) return name.account;
  return fmt::format("{} in {}{}", name.user, name.account,
                     name.partition.empty() ? "" : " on " + name.partition);
}

}  // namespace jobmeter
