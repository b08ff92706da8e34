#include "reconciler/analysis/report_keys.h"

#include <fmt/format.h>

#include <algorithm>
#include <boost/algorithm/string/trim.hpp>
#include <stdexcept>

#include "parsers/text.h"

namespace jobmeter {
namespace {

constexpr std::string_view kLabelPrefix = "label:";

ReportKey key_named(const std::string& name) {
  if (name.starts_with(kLabelPrefix) && name.size() > kLabelPrefix.size())
    return {GroupBy::kLabel, name.substr(kLabelPrefix.size())};
  if (std::ranges::count(kGroupByNames, name) > 0) return {value_named<GroupBy>(name)};
  throw std::invalid_argument(fmt::format("one or two of {} and label:NAME, not '{}'",
                                          fmt::join(kGroupByNames, ", "), name));
}

}  // namespace

std::string ReportKey::name() const {
  return by == GroupBy::kLabel ? std::string(kLabelPrefix) + label : name_of(by);
}

std::string_view ReportKey::of_date(std::string_view date) const {
  if (by == GroupBy::kDay) return date;
  return date.substr(0, std::string_view(by == GroupBy::kMonth ? "YYYY-MM" : "YYYY").size());
}

std::string_view ReportKey::of_payer(std::string_view payer, std::int64_t time,
                                     const Payers& payers) const {
  constexpr int kMostLevels = 32;  // Dated rules can make a loop.
  if (by == GroupBy::kPayer) return payer;
  if (by == GroupBy::kClass) return payers.detail(RuleKind::kClass, payer, time);
  for (int level = 0; level < kMostLevels; ++level) {
    if (by == GroupBy::kLabel) {
      if (const std::string_view value = payers.label(label, payer, time); !value.empty())
        return value;
    }
    const std::string_view parent = payers.detail(RuleKind::kParent, payer, time);
    if (parent.empty()) break;
    payer = parent;
    if (by == GroupBy::kParent) break;
  }
  return by == GroupBy::kLabel ? "" : payer;
}

ReportKeys parse_report_keys(std::string_view text) {
  ReportKeys keys;
  for (const std::string_view part : split(text, ",")) {
    const ReportKey key = key_named(boost::trim_copy(std::string(part)));
    if (std::ranges::count(keys, key) == 0) keys.push_back(key);
  }
  if (keys.empty() || keys.size() > kMostKeys)
    throw std::invalid_argument(fmt::format("one key or two, not '{}'", text));
  return keys;
}

}  // namespace jobmeter
