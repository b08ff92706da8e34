#pragma once

// What a budget pays for each minute of what Slurm can cap.

#include <set>
#include <string>
#include <vector>

#include "reconciler/schedulers/account_client.h"
#include "reconciler/schedulers/slurm/controller.h"

namespace jobmeter {

struct PricedJob {
  const JobRequest* job = nullptr;
  Cost need;
  bool is_invented = false;

  bool is_free() const { return need == Cost(); }
};

struct JobPrices {
  std::vector<PricedJob> jobs;
  // GPUs if only jobs with GPUs pay, so that the others are not held. Otherwise billing.
  std::string tres;
  // Of the jobs that pay, the least and the most for a minute of `tres`, in units. Null and 0 where
  // no job's charge can be known ahead.
  const JobRequest* cheapest = nullptr;
  const JobRequest* dearest = nullptr;
  long double least = 0;
  long double most = 0;
};

std::int64_t tres_count(const JobRequest& job, std::string_view tres);

// "gpu/high", for its partition and QOS.
std::string kind_of(const JobRequest& job);

// Prices the cluster's own jobs, and invented ones of the kinds that it has not seen.
class JobPricer {
 public:
  JobPricer(const Controller& controller, const LimitRequest& request);

  // `payers` are those of the budget's that have an account, and `allowed_qos` are theirs.
  JobPrices prices_for(const Budget& budget, const PayerNames& payers,
                       const std::set<std::string>& allowed_qos);

 private:
  const std::vector<JobRequest>& invented_in(const std::string& qos);

  const Controller& controller_;
  const LimitRequest& request_;
  std::vector<JobRequest> seen_;
  std::map<std::string, std::vector<JobRequest>> invented_;  // By QOS.
};

}  // namespace jobmeter
