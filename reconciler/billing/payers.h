#pragma once

// Who pays for a run.

#include <array>
#include <cstdint>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "reconciler/billing/billable_run.h"
#include "reconciler/billing/dates.h"
#include "reconciler/model/names.h"

namespace jobmeter {

// The first three send runs to a payer. The other two say who may name that payer.
enum class RuleKind : std::uint8_t { kUser, kGroup, kAccount, kMember, kMemberGroup };
inline constexpr std::array kRuleKindNames = {"user", "group", "account", "member", "member_group"};
template <>
inline constexpr Names kNames<RuleKind> = kRuleKindNames;

struct PayerRule {
  RuleKind kind = RuleKind::kUser;
  std::string name;
  std::string payer;
  Validity validity;

  bool is_membership() const { return kind >= RuleKind::kMember; }
  // Two rules of one subject cannot both stand.
  std::string subject() const;
  bool operator==(const PayerRule&) const = default;
};

class Payers {
 public:
  struct Choice {
    std::string_view payer;
    bool not_member = false;  // The run named another payer, which does not list its user.
  };

  Payers() = default;
  explicit Payers(const std::vector<PayerRule>& rules);

  Choice payer_of(const BillableRun& run) const;

 private:
  using RulesByName = std::map<std::string, std::vector<PayerRule>, std::less<>>;

  const PayerRule* mapping(RuleKind kind, std::string_view name, std::int64_t time) const;
  std::string_view default_payer(const BillableRun& run) const;
  bool admits(std::string_view payer, const BillableRun& run) const;

  std::array<RulesByName, kRuleKindNames.size()> rules_;            // The latest first.
  std::map<std::string, std::int64_t, std::less<>> members_since_;  // By payer.
};

}  // namespace jobmeter
