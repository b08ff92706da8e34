#include "reconciler/figures/profile.h"

#include "reconciler/model/digest.h"

namespace jobmeter {
namespace {

std::uint32_t short_digest(std::string_view text, std::int64_t seed = 0) {
  return static_cast<std::uint32_t>(digest_of(text, seed));
}

std::optional<Role> role_of(const Run& run, const Figures& figures) {
  if (figures.cput_source == Evidence::kEstimated) return Role::kToEstimate;
  if (run.core_s.value_or(0) == 0 || ((run.flags | figures.flags) & kSuspect) != 0)
    return std::nullopt;
  if (figures.cput_source == Evidence::kMeasured) return Role::kMeasured;
  const bool healthy = run.diagnosis == Diagnosis::kOk && run.walltime_s >= kShortestHealthyRunS;
  return healthy ? std::optional(Role::kHealthy) : std::nullopt;
}

}  // namespace

std::optional<RunProfile> profile_of(const Run& run, std::int64_t run_id, const Figures& figures) {
  const auto role = role_of(run, figures);
  if (!role) return std::nullopt;
  const std::int64_t logged_s = valid_logged_cput_s(run).value_or(0);
  const NameMarks marks = run.erased_marks ? *run.erased_marks : marks_of(run.user, run.job_name);
  return RunProfile{
      .run_id = run_id,
      .end_time = run.end_time,
      .core_s = *run.core_s,
      .trusted_cput_s = *role == Role::kToEstimate ? logged_s : figures.cput_s.value_or(0),
      .logged_cput_s = logged_s,
      .identity =
          short_digest(run.job_id, run.start_time ^ (run.run_count.value_or(0) & 0xFFFF) << 40),
      .user = marks.user,
      .stem = marks.stem,
      .queue = short_digest(run.queue),
      .walltime_s = static_cast<std::uint32_t>(run.walltime_s),
      .core_count = static_cast<std::uint32_t>(run.core_count.value_or(0)),
      .first_node_cores = static_cast<std::uint32_t>(first_node_cores(run).value_or(0)),
      .role = *role,
      .remedy = remedy_for(run)};
}

NameMarks marks_of(std::string_view user, std::string_view job_name) {
  return {short_digest(user), short_digest(job_name_stem(job_name))};
}

std::string job_name_stem(std::string_view name) {
  std::string stem(name);
  std::erase_if(stem, [](char c) { return c >= '0' && c <= '9'; });
  stem.erase(stem.find_last_not_of("-_.") + 1);
  return stem;
}

}  // namespace jobmeter
