#include "mom_hook/runs/run.h"

#include <fmt/format.h>

#include <algorithm>
#include <cctype>
#include <nlohmann/json.hpp>

#include "mom_hook/cgroups/hierarchy.h"

namespace jobmeter::node {

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(ProcessId, pid, start_ticks)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(CpuTime, total_usec, user_usec, system_usec)
NLOHMANN_JSON_SERIALIZE_ENUM(CounterKind, {{CounterKind::kScheduler, "scheduler"},
                                           {CounterKind::kJob, "job"},
                                           {CounterKind::kSsh, "ssh"},
                                           {CounterKind::kDoubtfulSsh, "doubtful_ssh"},
                                           {CounterKind::kVisitingSsh, "visiting_ssh"}})
NLOHMANN_JSON_SERIALIZE_ENUM(TaskRoute, {{TaskRoute::kNone, "none"},
                                         {TaskRoute::kService, "service"},
                                         {TaskRoute::kScheduler, "scheduler"}})
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Counter, cgroup, kind, baseline)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Stray, id, parent, cpu_usec, is_ssh_connection)

namespace {

// Jobs outlive an upgrade, so later releases read this format. They may add fields to it.
constexpr int kRunFormat = 1;

template <typename T>
void store_field(nlohmann::json& object, const char* name, const T& field) {
  object[name] = field;
}

template <typename T>
void store_field(nlohmann::json& object, const char* name, const std::optional<T>& field) {
  if (field) object[name] = *field;
}

template <typename T>
void store_field(nlohmann::json& object, const char* name, const std::set<T>& field) {
  if (!field.empty()) object[name] = field;
}

template <typename T>
void load_field(const nlohmann::json& value, T& field) {
  value.get_to(field);
}

template <typename T>
void load_field(const nlohmann::json& value, std::optional<T>& field) {
  field = value.get<T>();
}

constexpr auto kRunFields = [](auto& run, auto&& visit) {
  visit("job_id", run.job_id);
  visit("user", run.user);
  visit("uid", run.uid);
  visit("opened_ms", run.opened_ms);
  visit("run_count", run.run_count);
  visit("host", run.host);
  visit("host_list", run.host_list);
  visit("gpus", run.gpus);
  visit("by_pbs_hook", run.by_event_hook);
  visit("on_first_node", run.on_first_node);
  visit("has_one_node", run.has_one_node);
  visit("has_ssh_route", run.has_ssh_route);
  visit("task_route", run.task_route);
  visit("hierarchy", run.hierarchy);
  visit("first_process", run.first_process);
  visit("counters", run.counters);
  visit("pinned", run.pinned);
  visit("task_cpus", run.task_cpus);
  visit("ended_sessions", run.ended_sessions);
  visit("ended_doubtful_usec", run.ended_doubtful_usec);
  visit("gaps", run.gaps);
  visit("arriving", run.arriving);
  visit("strays", run.strays);
  visit("outside_usec", run.outside_usec);
  visit("job_file_seen", run.was_seen_live);
  visit("forgotten_since_ms", run.forgotten_since_ms);
};

constexpr auto kClosedRunFields = [](auto& run, auto&& visit) {
  visit("key", run.key);
  visit("user", run.user);
  visit("unwritten_record", run.unwritten_record);
  visit("closer", run.closer);
  visit("leftovers", run.leftovers);
  visit("pinned", run.pinned);
};

template <typename T, typename Fields>
std::string serialize_fields(const T& value, const Fields& fields) {
  nlohmann::json object = {{"v", kRunFormat}};
  fields(value, [&](const char* name, const auto& field) { store_field(object, name, field); });
  return object.dump(-1, ' ', false, nlohmann::json::error_handler_t::replace) + '\n';
}

template <typename T, typename Fields>
std::optional<T> parse_fields(std::string_view text, const Fields& fields) {
  try {
    const auto object = nlohmann::json::parse(text);
    if (object.at("v") != kRunFormat) return std::nullopt;
    T value;
    fields(value, [&](const char* name, auto& field) {
      if (const auto found = object.find(name); found != object.end()) load_field(*found, field);
    });
    return value;
  } catch (const nlohmann::json::exception&) {
    return std::nullopt;
  }
}

}  // namespace

std::string Run::key() const { return run_key(job_id, opened_ms); }

const Counter* Run::counter_of(const std::filesystem::path& cgroup) const {
  const auto found = std::ranges::find_if(
      counters, [&](const Counter& counter) { return is_within(cgroup, counter.cgroup); });
  return found != counters.end() ? &*found : nullptr;
}

void Run::note_arrival(pid_t pid, const char* gap) {
  arriving.erase(pid);
  if (gap != nullptr) gaps.insert(gap);
}

bool is_valid_job_id(std::string_view job_id) {
  constexpr std::size_t kLongestJobId = 400;
  return !job_id.empty() && job_id.size() <= kLongestJobId &&
         std::ranges::all_of(job_id, [](char c) { return c > ' ' && c <= '~'; });
}

std::string key_prefix(std::string_view job_id) {
  constexpr std::size_t kLongestPrefix = 160;
  std::string prefix;
  for (const unsigned char c : job_id) {
    const bool plain = std::isalnum(c) != 0 || (!prefix.empty() && (c == '.' || c == '-'));
    prefix += plain ? std::string(1, static_cast<char>(c)) : fmt::format("%{:02X}", c);
  }
  return prefix.substr(0, kLongestPrefix) + '@';
}

std::string run_key(std::string_view job_id, std::int64_t opened_ms) {
  return key_prefix(job_id) + std::to_string(opened_ms);
}

std::string serialize(const Run& run) { return serialize_fields(run, kRunFields); }

std::string serialize(const ClosedRun& run) { return serialize_fields(run, kClosedRunFields); }

bool is_of_later_format(std::string_view text) {
  const auto object = nlohmann::json::parse(text, nullptr, false);
  return object.contains("v") && object["v"].is_number() && object["v"] > kRunFormat;
}

std::optional<Run> parse_run(std::string_view text) { return parse_fields<Run>(text, kRunFields); }

std::optional<ClosedRun> parse_closed_run(std::string_view text) {
  return parse_fields<ClosedRun>(text, kClosedRunFields);
}

}  // namespace jobmeter::node
