#include "reconciler/model/run.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <tuple>

#include "parsers/values.h"

namespace jobmeter {
namespace {

constexpr std::array<std::string_view, 3> kEndedByNames = {"node", "R", "E"};

template <typename Enum, typename Names>
Enum value_named(const Names& names, std::string_view name) {
  const auto found = std::ranges::find(names, name);
  if (found == names.end()) throw std::runtime_error(fmt::format("unknown value '{}'", name));
  return static_cast<Enum>(found - names.begin());
}

auto standing_of(const Run& run) {
  return std::tuple(run.ended_by, run.digest.has_value(), run.exit_status.has_value());
}

}  // namespace

std::string run_key(const Run& run, std::string_view cluster) {
  std::string key;
  key.reserve(run.job_id.size() + cluster.size() + 20);
  key.append(run.job_id).append(1, '/').append(fmt::format_int(run.start_time).c_str());
  key.append(1, '/').append(fmt::format_int(run.run_count.value_or(0)).c_str());
  key.append(1, '/').append(cluster);
  return key;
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

bool outranks(const Run& one, const Run& other) {
  const auto rank = [](const Run& run) {
    return std::tuple(standing_of(run), (run.flags & kSuspect) == 0, run.logged_walltime_s,
                      run.logged_cput_s, run.end_time, run.digest);
  };
  return rank(one) > rank(other);
}

bool contradict(const Run& one, const Run& other) {
  return standing_of(one) == standing_of(other) && one.digest != other.digest;
}

std::string_view name_of(EndedBy ended_by) {
  return kEndedByNames[static_cast<std::size_t>(ended_by)];
}

std::string_view name_of(Diagnosis diagnosis) {
  return kDiagnosisNames[static_cast<std::size_t>(diagnosis)];
}

EndedBy ended_by_named(std::string_view name) { return value_named<EndedBy>(kEndedByNames, name); }

Diagnosis diagnosis_named(std::string_view name) {
  return value_named<Diagnosis>(kDiagnosisNames, name);
}

}  // namespace jobmeter
