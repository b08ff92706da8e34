// What a report's rows can be told apart by.
#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <string_view>
#include <tuple>
#include <vector>

#include "reconciler/billing/payers.h"
#include "reconciler/model/names.h"

namespace jobmeter {

enum class GroupBy : std::uint8_t {
  kUser,
  kGroup,
  kAccount,
  kQueue,
  kQos,
  kCluster,
  kNode,
  kDiagnosis,
  kOutcome,
  kApplication,
  kDay,
  kMonth,
  kYear,
  kPayer,
  kParent,
  kTopPayer,
  kClass,
  kLabel,
};
inline constexpr std::array kGroupByNames = {
    "user", "group",     "account", "queue",       "qos",  "cluster",
    "node", "diagnosis", "outcome", "application", "day",  "month",
    "year", "payer",     "parent",  "top_payer",   "class"};
template <>
inline constexpr Names kNames<GroupBy> = kGroupByNames;

struct ReportKey {
  GroupBy by = GroupBy::kUser;
  std::string label;  // Its name, for kLabel.

  std::string name() const;  // As it is typed: "top_payer", "label:field".
  bool is_time() const { return by >= GroupBy::kDay && by <= GroupBy::kYear; }
  bool is_of_payer() const { return by >= GroupBy::kPayer; }
  // A row's value for one of those two kinds of key. It is empty if the payer has none.
  std::string_view of_date(std::string_view date) const;
  std::string_view of_payer(std::string_view payer, std::int64_t time, const Payers& payers) const;

  bool operator==(const ReportKey&) const = default;
};

inline constexpr std::size_t kMostKeys = 2;
using ReportKeys = std::vector<ReportKey>;
// A row's values of the keys. With one key, the second is empty.
using RowName = std::tuple<std::string, std::string>;

// Lets a map be searched for two names without a copy of them.
struct ByTwoNames : std::less<std::tuple<std::string_view, std::string_view>> {
  using is_transparent = void;
};

// Reads "parent,month". Throws std::invalid_argument, whose message goes on from "takes".
ReportKeys parse_report_keys(std::string_view text);

}  // namespace jobmeter
