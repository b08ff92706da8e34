#pragma once

// A cap is Slurm's own usage plus what is left of a budget.

#include <map>
#include <string>
#include <utility>

#include "reconciler/schedulers/slurm/budget_case.h"

namespace jobmeter {

// Why no cap is to be written on `top`, as the end of "No cap is written, as ...". Empty if one is.
std::string obstacle_to_cap(const Association& top, const BudgetCase& one);

class CapSizer {
 public:
  CapSizer(const LimitRequest& request, const Controller& controller,
           const Associations& associations);

  WantedValue cap_for(const Association& top, const BudgetCase& one, bool has_waiting_job);

 private:
  // By association and resource: the most that Slurm can hold for the running jobs that the budgets
  // have reserved for.
  std::map<std::pair<const Association*, std::string>, double> reserved_minutes_;
};

}  // namespace jobmeter
