#pragma once

// A kind of job is a queue and a QOS, with or without GPUs. A scheduler that cannot ask about each
// job is told which kinds pay.

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "reconciler/billing/job_request.h"

namespace jobmeter {

// Stands for every queue or QOS that no other kind names.
inline constexpr const char* kAnyName = "*";

struct JobKind {
  std::string queue;
  std::string qos;
  bool has_gpus = false;
  JobRequest sample;
  bool was_seen = false;

  std::string name() const { return queue + '/' + qos + (has_gpus ? "/gpu" : "/cpu"); }
};

// The kinds of the samples, and all others of which the rates let the charge be told.
std::vector<JobKind> kinds_of_job(const std::vector<JobRequest>& samples, const Policy& policy);

// Whether the charge of a job can depend on that name in a formula.
bool rates_use(std::string_view variable, const Policy& policy);

// Whether a job that pays elsewhere may be free in a reservation.
bool may_be_free_if_reserved(const Policy& policy, std::string_view cluster, std::int64_t time);

// A job is free if it has no more cores and no more minutes than one of these.
struct FreeSize {
  std::int64_t cores = 0;
  std::int64_t minutes = 0;
  bool operator==(const FreeSize&) const = default;
};
inline constexpr FreeSize kAnySize = {1'000'000, 525'600};

// Tries the sample at other sizes. It takes it that no job is free where a smaller one pays.
std::vector<FreeSize> free_sizes_of(const JobRequest& sample,
                                    const std::function<bool(const JobRequest&)>& pays);

}  // namespace jobmeter
