#pragma once

// The settings by which Slurm would hold jobs to the budgets.

#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "reconciler/schedulers/account_client.h"
#include "reconciler/schedulers/slurm/controller.h"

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

WantedLimits wanted_limits(const LimitRequest& request, const Controller& controller,
                           const Associations& associations, Notes& notes);

}  // namespace jobmeter
