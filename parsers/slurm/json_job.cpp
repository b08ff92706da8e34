#include "parsers/slurm/json_job.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <initializer_list>
#include <utility>

#include "parsers/slurm/values.h"

namespace jobmeter {
namespace {

using Cells = std::initializer_list<std::pair<Field, std::string_view>>;

// The rest, such as the script, can be long and are of no use.
constexpr auto kJobMembers = std::to_array<std::string_view>(
    {"account", "allocation_nodes", "array", "association", "cluster", "exit_code", "group", "het",
     "job_id", "name", "nodes", "partition", "qos", "reservation", "state", "time", "user"});
constexpr auto kStepMembers = std::to_array<std::string_view>(
    {"exit_code/status", "state", "step/id", "step/id/step_id", "time/elapsed",
     "time/total/seconds", "time/total/microseconds", "time/user/seconds", "time/user/microseconds",
     "time/system/seconds", "time/system/microseconds"});

// Negative if it is none. A million of them can be added up.
std::int64_t json_count(std::string_view text) {
  constexpr std::int64_t kMost = 1'000'000'000'000;
  const std::int64_t count = parse_integer(text).value_or(-1);
  return count <= kMost ? count : -1;
}

// Empty for NO_VAL and INFINITE, which some releases write as they are.
std::string_view set_number(const JsonMembers& members, std::string_view path) {
  const std::string_view text = members.number(path);
  return text == "4294967294" || text == "4294967295" ? "" : text;
}

// From 23.11 a state is a list of a base and flags. sacct prints a flag in place of the base.
std::string_view json_state(std::string_view words) {
  for (const std::string_view flag : {"RESIZING", "REQUEUED", "REVOKED"}) {
    if (words.find(flag) != words.npos) return flag;
  }
  return words.substr(0, words.find(' '));
}

std::string json_exit_code(const JsonMembers& job, std::string_view state) {
  const std::string_view status = job.text("exit_code/status");
  if (status == "SIGNALED") {
    const std::string_view signal =
        std::max(job.number("exit_code/signal/id"), job.number("exit_code/signal/signal_id"));
    return signal.empty() ? "" : fmt::format("0:{}", signal);
  }
  // Up to 23.02, every status that a script exits with is written as SUCCESS and 0.
  if (state == "FAILED" && job.text("exit_code/return_code") == "0") return "";
  const std::string_view code = job.number("exit_code/return_code");
  return (status == "SUCCESS" || status == "ERROR") && !code.empty() ? fmt::format("{}:0", code)
                                                                     : "";
}

std::string sorted_tres(std::vector<std::string> entries) {
  std::ranges::sort(entries);
  return fmt::format("{}", fmt::join(entries, ","));
}

void fill_entry(ExportEntry& entry, Cells cells) {
  entry.text.clear();
  for (const auto& [field, text] : cells) (entry.text += text) += '|';
  entry.text.pop_back();
  SlurmRow& row = entry.row.emplace();
  const char* at = entry.text.data();
  for (const auto& [field, text] : cells) {
    row[field] = {at, text.size()};
    at += text.size() + 1;
  }
}

}  // namespace

void JsonMembers::add(std::string_view path, std::string_view value) {
  constexpr std::size_t kMostValues = 1000;
  bytes_ += value.size() + 1;
  is_too_long_ = is_too_long_ || bytes_ > kLongestRowBytes || values_.size() == kMostValues;
  if (is_too_long_) return;
  if (values_.empty() || values_.back().first != path) {
    values_.emplace_back(path, value);
  } else {
    (values_.back().second += ' ') += value;
  }
}

void JsonMembers::clear() {
  values_.clear();
  bytes_ = 0;
}

std::string_view JsonMembers::text(std::string_view path) const {
  for (const auto& [known, value] : values_) {
    if (known == path) return value;
  }
  return "";
}

std::string_view JsonMembers::number(std::string_view path) const {
  if (const std::string_view plain = text(path); !plain.empty()) return plain;
  const std::string object(path);
  const bool is_set = text(object + "/set") == "true" && text(object + "/infinite") != "true";
  return is_set ? text(object + "/number") : "";
}

void JsonJob::add(std::string_view path, std::string_view value) {
  const bool is_steps = path.starts_with("steps/");
  if (is_steps) path.remove_prefix(path.find('/') + 1);
  if (path.starts_with("tres/")) {
    tres_.add(path.substr(path.rfind('/') + 1), value);
  } else if (is_steps) {
    if (std::ranges::count(kStepMembers, path) > 0) step_.add(path, value);
  } else if (std::ranges::count(kJobMembers, path.substr(0, path.find('/'))) > 0) {
    job_.add(path, value);
  }
}

void JsonJob::end_object(std::string_view path) {
  if (path == "steps") return end_step();
  const std::string_view type = tres_.text("type");
  if (path == "tres/allocated") {
    if (type == "energy") energy_j_ = tres_.text("count");
    add_tres(allocated_);
  } else if (path == "tres/requested") {
    add_tres(requested_);
  } else if (path == "steps/tres/requested/total" && type == "cpu") {  // It is use, not a request.
    next_step_.polled_cpu_ms = json_count(tres_.text("count"));
  } else if (path == "steps/tres/requested/max" && type == "mem") {
    next_step_.peak_memory_bytes = parse_integer(tres_.text("count")).value_or(-1);
  }
  tres_.clear();
}

void JsonJob::add_tres(std::vector<std::string>& list) {
  const std::string_view type = tres_.text("type");
  const std::string_view name = tres_.text("name");
  const std::string_view count = tres_.text("count");
  if (count.empty() || count.starts_with('-')) return;  // Slurm's "no value".
  const bool is_in_megabytes = type == "mem" || type == "bb" || name == "gpumem";
  std::string entry = fmt::format("{}{}{}={}{}", type, name.empty() ? "" : "/", name, count,
                                  is_in_megabytes ? "M" : "");
  tres_bytes_ += entry.size();
  is_too_long_ = is_too_long_ || tres_bytes_ > kLongestRowBytes;
  if (!is_too_long_) list.push_back(std::move(entry));
}

void JsonJob::end_step() {
  Step step = std::exchange(next_step_, {});
  // "batch" up to 22.05, then a member of an object, and "7.batch" from 23.11.
  const std::string_view id = std::max(step_.text("step/id"), step_.text("step/id/step_id"));
  step.id = "0";  // Nothing tells one of srun's from another.
  for (const char* name : {"batch", "extern", "interactive"}) {
    if (id.ends_with(name)) step.id = name;
  }
  const std::string_view state = json_state(step_.text("state"));
  step.is_running = state == "RUNNING" || state == "SUSPENDED" || state == "PENDING";
  step.has_exit_code = step_.text("exit_code/status") != "PENDING";
  step.elapsed_s = json_count(step_.text("time/elapsed"));
  is_too_long_ = is_too_long_ || steps_.size() == kMostJsonSteps;
  // The job's own sums are 0 in some releases, and count seconds twice in others.
  const auto add_to = [&](CpuTime& sum, const std::string& path) {
    const CpuTime time{std::max<std::int64_t>(json_count(step_.text(path + "/seconds")), 0),
                       std::max<std::int64_t>(json_count(step_.text(path + "/microseconds")), 0)};
    sum = {sum.seconds + time.seconds, sum.microseconds + time.microseconds};
    return time.seconds * 1000 + time.microseconds / 1000;
  };
  if (!is_too_long_ && !step.is_running) {
    step.cpu_ms = add_to(total_, "time/total");
    add_to(user_, "time/user");
    add_to(system_, "time/system");
  }
  if (!is_too_long_) steps_.push_back(step);
  step_.clear();
}

std::string JsonJob::job_id() const {
  const auto part_of = [&](const char* whole_path, char sign, const char* part_path) {
    const std::string_view whole = set_number(job_, whole_path);
    const std::string_view part = set_number(job_, part_path);
    return whole.empty() || whole == "0" || part.empty() ? ""
                                                         : fmt::format("{}{}{}", whole, sign, part);
  };
  std::string id = part_of("array/job_id", '_', "array/task_id");
  if (id.empty()) id = part_of("het/job_id", '+', "het/job_offset");
  return id.empty() ? std::string(job_.number("job_id")) : id;
}

void JsonJob::fill_job_entry(const std::string& id, ExportEntry& entry) const {
  const auto cpu = [](CpuTime time) {
    return format_slurm_duration(time.seconds + time.microseconds / 1'000'000,
                                 time.microseconds % 1'000'000 / 1000);
  };
  const std::string_view state = json_state(job_.text("state/current"));
  const std::string_view user = job_.text("user");
  const std::int64_t suspended_s = json_count(job_.number("time/suspended"));
  // Slurm 22.05 gives the name's address in memory, or 0, in place of the name.
  const std::string_view reservation = job_.text("reservation/name");
  fill_entry(entry, {{Field::kJobId, id},
                     {Field::kJobIdRaw, job_.number("job_id")},
                     {Field::kCluster, cluster()},
                     {Field::kUser, user.empty() ? job_.text("association/user") : user},
                     {Field::kGroup, job_.text("group")},
                     {Field::kAccount, job_.text("account")},
                     {Field::kPartition, job_.text("partition")},
                     {Field::kQos, job_.text("qos")},
                     {Field::kReservation, parse_integer(reservation) ? "" : reservation},
                     {Field::kSubmit, set_number(job_, "time/submission")},
                     {Field::kEligible, set_number(job_, "time/eligible")},
                     {Field::kStart, set_number(job_, "time/start")},
                     {Field::kEnd, set_number(job_, "time/end")},
                     {Field::kElapsedRaw, set_number(job_, "time/elapsed")},
                     {Field::kSuspended, suspended_s < 0 ? "" : format_slurm_duration(suspended_s)},
                     {Field::kTimelimitRaw, set_number(job_, "time/limit")},
                     {Field::kState, state},
                     {Field::kExitCode, json_exit_code(job_, state)},
                     {Field::kNodes, job_.number("allocation_nodes")},
                     {Field::kAllocTres, sorted_tres(allocated_)},
                     {Field::kReqTres, sorted_tres(requested_)},
                     {Field::kNodeList, job_.text("nodes")},
                     {Field::kTotalCpu, cpu(total_)},
                     {Field::kUserCpu, cpu(user_)},
                     {Field::kSystemCpu, cpu(system_)},
                     {Field::kEnergy, energy_j_},
                     {Field::kJobName, job_.text("name")}});
}

void JsonJob::hand_on(const std::function<void(const ExportEntry&)>& on_entry) const {
  const std::string id = job_id();
  ExportEntry entry{.start = start_};
  fill_job_entry(id, entry);
  entry.too_long = is_too_long_ || job_.is_too_long() || step_.is_too_long() || tres_.is_too_long();
  if (entry.too_long || job_.number("time/submission").empty()) entry.row.reset();
  on_entry(entry);
  if (!entry.row) return;
  const auto if_known = [](std::int64_t count) { return count < 0 ? "" : std::to_string(count); };
  for (const Step& step : steps_) {
    fill_entry(
        entry,
        {{Field::kJobId, fmt::format("{}.{}", id, step.id)},
         {Field::kCluster, cluster()},
         {Field::kState, step.is_running ? "RUNNING" : ""},
         {Field::kExitCode, step.has_exit_code ? "0:0" : ""},
         {Field::kElapsedRaw, if_known(step.elapsed_s)},
         {Field::kTotalCpu, format_slurm_duration(step.cpu_ms / 1000, step.cpu_ms % 1000)},
         {Field::kTresUsage,
          step.polled_cpu_ms < 0 ? "" : "cpu=" + format_slurm_duration(step.polled_cpu_ms / 1000)},
         {Field::kMaxRss, if_known(step.peak_memory_bytes)}});
    on_entry(entry);
  }
}

}  // namespace jobmeter
