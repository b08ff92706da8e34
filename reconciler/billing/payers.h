#pragma once

// Who pays for a run, and what is known of each payer.

#include <array>
#include <cstdint>
#include <functional>
#include <map>
#include <set>
#include <span>
#include <string>
#include <string_view>
#include <tuple>
#include <vector>

#include "reconciler/billing/billable_run.h"
#include "reconciler/billing/dates.h"
#include "reconciler/model/names.h"

namespace jobmeter {

// The first three send runs to a payer, and the next two say who may name it. The rest describe it.
enum class RuleKind : std::uint8_t {
  kUser,
  kGroup,
  kAccount,
  kMember,
  kMemberGroup,
  kManager,
  kClass,
  kParent,
  kCostCentre,
  kAddress,
  kTax,
  kLabel,
  kOrderNumber,
  kBillingEmail
};
inline constexpr std::array kRuleKindNames = {
    "user",   "group",       "account", "member", "member_group", "manager",      "class",
    "parent", "cost_centre", "address", "tax",    "label",        "order_number", "billing_email"};
template <>
inline constexpr Names kNames<RuleKind> = kRuleKindNames;

struct PayerRule {
  RuleKind kind = RuleKind::kUser;
  std::string name;  // Or the value of a detail, which is empty to clear it.
  std::string payer;
  Validity validity;
  bool synced = false;  // It came from a scheduler's accounts. Equal rules may differ in this.

  bool is_membership() const { return kind == RuleKind::kMember || kind == RuleKind::kMemberGroup; }
  // A payer has one detail of each kind at a time, and one label of each name.
  bool is_detail() const { return kind >= RuleKind::kClass; }
  // "field" of the label "field=physics". Empty for other kinds.
  std::string_view label_name() const {
    return kind == RuleKind::kLabel ? std::string_view(name).substr(0, name.find('=')) : "";
  }
  bool bears_on_runs() const { return kind < RuleKind::kManager || kind == RuleKind::kClass; }
  // Two rules with the same subject cannot both be in force.
  std::string subject() const;
  bool operator==(const PayerRule& other) const {
    return std::tie(kind, name, payer, validity) ==
           std::tie(other.kind, other.name, other.payer, other.validity);
  }
};

// PBS gives it to a job that names no project.
inline constexpr std::string_view kDefaultProject = "_pbs_project_default";

using PayerNames = std::set<std::string, std::less<>>;

class Payers {
 public:
  struct Choice {
    std::string_view payer;
    bool not_member = false;  // The run named another payer, which does not list its user.
  };

  Payers() = default;
  explicit Payers(const std::vector<PayerRule>& rules);

  // So that a pseudonym has the rules and the payer of the name that it stands for, where those are
  // left.
  void know_pseudonyms(std::map<std::string, std::string, std::less<>> names) {
    names_ = std::move(names);
  }
  std::string_view name_behind(std::string_view name) const;

  Choice payer_of(const BillableRun& run) const;
  // The payer of a job that names `account`, provided that its user may name that payer.
  std::string_view payer_of_account(std::string_view account, std::int64_t time) const;

  // Empty if the payer has none at that time.
  std::string_view detail(RuleKind kind, std::string_view payer, std::int64_t time) const;
  std::string_view class_on(std::string_view payer, std::string_view date) const {
    return detail_on(RuleKind::kClass, payer, date);
  }
  // The same for the payer's own label of that name.
  std::string_view label(std::string_view name, std::string_view payer, std::int64_t time) const;
  std::set<std::string> label_names() const;
  std::vector<std::string> managers_of(std::string_view payer, std::int64_t time) const;
  // The rules in force that are about the payer, or make it another's parent. It reads every rule.
  std::vector<PayerRule> rules_naming(std::string_view payer, std::int64_t time) const;
  // The same for the payer and for all below it.
  std::vector<PayerRule> rules_under(std::string_view top, std::int64_t time) const;
  // Every payer and parent that a rule has.
  PayerNames all_named() const;
  // Its parent, that one's parent, and so on. In a loop, the payer itself comes last.
  std::vector<std::string> ancestors_of(std::string_view payer, std::int64_t time) const;
  // The same on a day, and without the payer itself.
  std::vector<std::string> ancestors_on(std::string_view payer, std::string_view date) const;
  // The payer, and then those ancestors.
  std::vector<std::string> line_on(std::string_view payer, std::string_view date) const;
  bool is_at_or_below(std::string_view payer, std::string_view top, std::string_view date) const;
  // The payer, with all that are above it at any time; and with all that are below it.
  PayerNames ever_above(const std::string& payer) const;
  PayerNames ever_below(const std::string& payer) const;
  bool has_parents() const { return !ever_below_.empty(); }
  bool is_at_or_below(std::string_view payer, std::string_view top, std::int64_t time) const;
  // When each of ever_below() is at or below that payer.
  std::vector<std::pair<std::string, Period>> times_below(const std::string& top) const;
  // Whether any rule names it as an account, a payer or a parent. It reads every rule.
  bool knows(std::string_view name) const;
  // Whether the user's jobs may name the payer. A payer is open to all until its first membership
  // begins, and stays shut when the last has ended. Synced members shut no payer, as the scheduler
  // has checked who may use an account.
  bool admits(std::string_view payer, const BillableRun& run) const;
  // The same with that check of the scheduler's.
  bool is_open_to(std::string_view payer, const BillableRun& run) const;

  // The payers that have the user as a manager, and all payers below them.
  std::vector<std::string_view> managed_by(std::string_view user, std::int64_t time) const;
  // The payers that a rule ties to the user or to one of `groups`, and the payer of the user's jobs
  // that name no account. The primary group comes first in `groups`.
  std::vector<std::string_view> tied_to(std::string_view user,
                                        const std::vector<std::string>& groups,
                                        std::int64_t time) const;

 private:
  using RulesByName = std::map<std::string, std::vector<PayerRule>, std::less<>>;

  std::span<const PayerRule> rules_for(RuleKind kind, std::string_view name) const;
  const PayerRule* mapping(RuleKind kind, std::string_view name, std::int64_t time) const;
  std::string_view detail_on(RuleKind kind, std::string_view payer, std::string_view date) const;
  std::vector<PayerRule> rules_in_force(std::int64_t time,
                                        const std::function<bool(const PayerRule&)>& wanted) const;
  std::string_view default_payer(const BillableRun& run) const;
  bool lists(std::string_view payer, const BillableRun& run, std::int64_t grace_s) const;

  std::array<RulesByName, kRuleKindNames.size()> rules_;            // The latest first.
  std::map<std::string, std::int64_t, std::less<>> members_since_;  // By payer.
  std::map<std::string, std::string, std::less<>> names_;           // By pseudonym.
  PayerNames with_synced_members_;
  std::multimap<std::string, PayerRule, std::less<>> by_manager_;
  std::multimap<std::string, std::string, std::less<>> ever_below_;  // By parent.
};

}  // namespace jobmeter
