#pragma once

// What one node measured of one run. Nodes write it as a line of JSON; the reconciler stores it.

#include <cstdint>
#include <optional>
#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

#include "schema/node_hardware.h"
#include "schema/programs.h"
#include "schema/timeline.h"

namespace jobmeter {

inline constexpr int kNodeRecordFormat = 1;

struct NodeRecord {
  std::string job_id;
  std::string host;
  std::string user;
  std::int64_t opened_ms = 0;
  std::int64_t closed_ms = 0;
  std::string closed_by;
  std::int64_t cpu_usec = 0;

  std::optional<std::string> cluster;
  std::optional<std::int64_t> run_count;
  std::optional<std::int64_t> user_usec;
  std::optional<std::int64_t> system_usec;
  std::optional<std::int64_t> ambiguous_usec;  // May be this run's; never part of cpu_usec.
  std::vector<std::string> gaps;               // Why cpu_usec may be too low.
  NodeHardware hardware;
  std::optional<TimelineText> timeline;
  ProgramTimes programs;  // The most CPU time first. They add up to cpu_usec at most.

  bool operator==(const NodeRecord&) const = default;
};

// These call `visit(name, field)`. The name is the JSON key and the SQL column.
template <typename Record, typename Visitor>
void for_each_required_field(Record& record, Visitor&& visit) {
  visit("job_id", record.job_id);
  visit("host", record.host);
  visit("user", record.user);
  visit("opened_ms", record.opened_ms);
  visit("closed_ms", record.closed_ms);
  visit("closed_by", record.closed_by);
  visit("cpu_usec", record.cpu_usec);
}

template <typename Record, typename Visitor>
void for_each_optional_field(Record& record, Visitor&& visit) {
  visit("cluster", record.cluster);
  visit("run_count", record.run_count);
  visit("user_usec", record.user_usec);
  visit("system_usec", record.system_usec);
  visit("ambiguous_usec", record.ambiguous_usec);
  visit("gaps", record.gaps);
  for_each_hardware_field(record.hardware, visit);
  visit("timeline", record.timeline);
  visit("programs", record.programs);
}

// The gap that every running total has.
inline constexpr const char* kStillRunningGap = "still_running";

// Whether it has another.
bool has_gaps_so_far(const NodeRecord& record);

class BadNodeRecord : public std::runtime_error {
  using std::runtime_error::runtime_error;
};

// One line, without its newline. What is unknown is left out.
std::string to_json_line(const NodeRecord& record);

// Throws BadNodeRecord, which names the cause.
NodeRecord parse_node_record(std::string_view line);

TimelineText to_text(const NodeTimeline& timeline);
std::optional<NodeTimeline> parse_timeline(const TimelineText& text);  // Nothing if it is none.

// These lists are stored as the JSON that a record has for them.
std::string to_json_text(const ProgramTimes& programs);
std::string to_json_text(const std::vector<OneGpu>& gpus);
void parse_json_text(std::string_view text, ProgramTimes& programs);
void parse_json_text(std::string_view text, std::vector<OneGpu>& gpus);

}  // namespace jobmeter
