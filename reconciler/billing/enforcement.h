#pragma once

// Budgets, as a scheduler is to hold jobs to them.

#include <compare>
#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>

#include "reconciler/billing/money.h"
#include "reconciler/billing/payers.h"

namespace jobmeter {

// What the jobs of a payer get that has nothing available.
struct WhenSpent {
  bool refuses = false;
  std::string qos;  // If it is set, they are demoted to it. Otherwise they wait.

  // From "hold", "refuse" or "qos:NAME".
  static std::optional<WhenSpent> named(std::string_view text);
  std::string text() const { return refuses ? "refuse" : (qos.empty() ? "hold" : "qos:" + qos); }
};

// A balance that can refuse jobs: of a payer's grants, of a limit, or of all who share a grant.
struct Budget {
  std::string payer;
  std::string unit;
  std::int64_t limit_id = 0;
  std::string user;   // If it is a limit on one.
  std::string name;   // "physics", or "the limit on lark in physics".
  PayerNames payers;  // Those whose jobs draw on it.
  Cost available;     // After what is reserved.

  bool is_spent() const { return available <= Cost(); }
};

// What a scheduler does about one budget.
struct Enforcement {
  std::string payer;
  std::string unit;
  std::int64_t limit_id = 0;
  std::string cluster;
  std::string waits_as;  // The reason that the scheduler shows for a job that it holds back.
  std::string sentence;
  std::optional<std::int64_t> waiting_jobs;
  std::int64_t time = 0;
};

// An account, or one user's place in it, as a scheduler has them.
struct AssociationName {
  std::string account;
  std::string user;
  std::string partition;  // If the user's place is for that one alone.

  // NOLINTNEXTLINE(modernize-use-nullptr): a false alarm.
  auto operator<=>(const AssociationName&) const = default;
};

// "physics", "lark in physics"
std::string describe(const AssociationName& name);

// One setting of an association, or of a job that waits.
struct SettingName {
  AssociationName association;
  std::string job_id;
  std::string name;

  // NOLINTNEXTLINE(modernize-use-nullptr): a false alarm.
  auto operator<=>(const SettingName&) const = default;
};

// A setting that `enforce` has made, or may overwrite. An empty value is one that is not set.
struct OwnSetting {
  std::string original;  // The site's.
  // This is stored before the scheduler is told, so after a crash it may have either of these.
  std::string previous;
  std::string written;
  bool imported = false;  // The original has become a grant or a limit.

  bool operator==(const OwnSetting&) const = default;
};
using OwnSettings = std::map<SettingName, OwnSetting>;

}  // namespace jobmeter
