#pragma once

// One budget on its way to settings: the associations that draw on it, and what their jobs pay.

#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "reconciler/schedulers/slurm/job_prices.h"

namespace jobmeter {

struct WantedValue {
  std::string text;
  // A cap that is within this many minutes of it is not worth a write.
  std::int64_t may_be_lower_by = 0;
  std::int64_t may_be_higher_by = 0;
};

// Each sentence is said once, with all whom it concerns.
class Notes {
 public:
  void add(const std::string& sentence, const std::string& whom);
  std::vector<std::string> sentences() const;

 private:
  std::vector<std::pair<std::string, std::vector<std::string>>> notes_;
};

struct WantedLimits {
  std::map<SettingName, WantedValue> values;
  std::vector<Enforcement> enforcements;
};

struct BudgetCase {
  const Budget& budget;
  const LimitRequest& request;
  const Controller& controller;
  WantedLimits& wanted;
  Notes& notes;
  std::vector<const Association*> tops;  // All that lies below them draws on the budget.
  std::vector<const Association*> all;
  JobPrices prices;
  std::set<std::string> settings;  // Those that hold its jobs back.

  void note(const std::string& sentence) const { notes.add(sentence, budget.name); }
  // `what` goes on from "On CLUSTER, ".
  void record(const std::string& what, const std::string& reason = "",
              std::optional<std::int64_t> waiting = std::nullopt) const;

  // False if the site has made that setting.
  bool may_write(const Association& one, const std::string& setting) const;
  bool is_held_by(const std::string& setting, const JobRequest& job) const;
  // "main/high, debug/normal"
  std::string free_kinds_where(const std::function<bool(const JobRequest&)>& test) const;
};

class CaseMaker {
 public:
  CaseMaker(const LimitRequest& request, const Controller& controller,
            const Associations& associations);

  BudgetCase case_of(const Budget& budget, WantedLimits& wanted, Notes& notes);

 private:
  bool draws_on(const Association& one, const Budget& budget) const;

  const LimitRequest& request_;
  const Controller& controller_;
  JobPricer pricer_;
  std::map<std::string, std::string> payers_;  // By account.
  std::multimap<std::string, const Association*> accounts_by_payer_;
};

}  // namespace jobmeter
