#include "reconciler/model/run.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>

#include "parsers/values.h"
#include "reconciler/model/digest.h"

namespace jobmeter {

std::string run_key(const Run& run, std::string_view cluster) {
  return fmt::format("{}/{}/{}/{}", run.job_id, run.start_time, run.run_count.value_or(0), cluster);
}

std::string_view job_number(std::string_view job_id) { return job_id.substr(0, job_id.find('.')); }

std::optional<std::int64_t> valid_logged_cput_s(const Run& run) {
  return run.diagnosis == Diagnosis::kImpossible ? std::nullopt : run.logged_cput_s;
}

std::optional<std::int64_t> first_node_cores(const Run& run) {
  if (run.hosts.empty()) {
    if (!run.core_count) return std::nullopt;
    return *run.core_count / std::max<std::int64_t>(run.node_count.value_or(1), 1);
  }
  const std::string_view first = std::string_view(run.hosts).substr(0, run.hosts.find('+'));
  return parse_integer(first.substr(first.find('*') + 1));
}

std::int64_t content_digest(const Run& run) {
  constexpr std::int64_t kNone = INT64_MIN;
  const std::array<std::int64_t, 12> numbers = {
      run.end_time,
      run.submit_time.value_or(kNone),
      run.exit_status.value_or(kNone),
      run.node_count.value_or(kNone),
      run.core_count.value_or(kNone),
      run.gpu_count.value_or(kNone),
      run.logged_walltime_s.value_or(kNone),
      run.logged_cput_s.value_or(kNone),
      run.logged_memory_bytes.value_or(kNone) ^ run.requested_walltime_s.value_or(0) << 8,
      std::llround(run.logged_energy_j.value_or(0)),
      run.eligible_time.value_or(kNone),
      std::int64_t{run.flags & (kSuspect | kStartDerived | kEndDerived)} * 8 +
          static_cast<std::int64_t>(run.ended_by) * 2 + (run.exclusive ? 1 : 0)};
  static_assert(std::endian::native == std::endian::little);
  std::int64_t digest = digest_of({reinterpret_cast<const char*>(numbers.data()), sizeof numbers});
  for (const std::string* text :
       {&run.user, &run.group, &run.account, &run.project, &run.queue, &run.job_name, &run.hosts}) {
    digest = digest_of(*text, digest);
  }
  return digest;
}

std::string_view submission_number(std::string_view job_id) {
  return job_id.substr(0, job_id.find_first_of(".[-_+", 1));
}

bool is_task(std::string_view job_id) {
  const std::string_view rest = job_id.substr(submission_number(job_id).size());
  return !rest.empty() && rest.front() != '.' && rest.front() != '+';
}

void end_suspension(Run& run) {
  if (run.suspension != Suspension())
    run.logged_walltime_s = run.suspension.running_s_at(run.end_time, run.start_time);
  run.suspension = {};
}

std::vector<std::string> outcomes_meant_by(const std::vector<std::string>& names) {
  std::vector<std::string> outcomes;
  for (const char* name : kOutcomeNames) {
    if (std::ranges::count(names, name) > 0 ||
        (went_wrong(value_named<Outcome>(name)) && std::ranges::count(names, kWentWrong) > 0))
      outcomes.emplace_back(name);
  }
  return outcomes;
}

std::vector<std::string_view> outcome_choices() {
  std::vector<std::string_view> names(kOutcomeNames.begin(), kOutcomeNames.end());
  names.emplace_back(kWentWrong);
  return names;
}

}  // namespace jobmeter
