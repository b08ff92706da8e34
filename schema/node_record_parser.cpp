#include <fmt/format.h>

#include <algorithm>
#include <nlohmann/json.hpp>

#include "schema/node_record.h"
#include "schema/written_record.h"

namespace jobmeter {
namespace {

using Json = nlohmann::json;

// Far above any real count, and low enough that a sum over a job's nodes can be checked.
constexpr std::int64_t kLargestCount = 1'000'000'000'000'000'000;
constexpr std::int64_t kLastMillisecond = 4'102'444'799'999;  // The end of the year 2099.

// Each reader leaves `field` alone and returns false if `value` is of another kind.
bool read_json(const Json& value, std::int64_t& field) {
  if (!value.is_number()) return false;
  const auto number = value.get<double>();
  if (number < 0 || number > static_cast<double>(kLargestCount)) return false;
  field = value.get<std::int64_t>();
  return true;
}

bool read_json(const Json& value, std::string& field) {
  if (value.is_string()) value.get_to(field);
  return value.is_string();
}

template <typename T>
bool read_json(const Json& value, std::optional<T>& field);

bool read_json(const Json& value, NodeTimeline& field) {
  if (!value.contains("step_s") || !read_json(value["step_s"], field.step_s) || field.step_s == 0 ||
      field.step_s > kLastMillisecond / 1000)
    return false;
  for_each_series(field, [&](const char* name, NodeTimeline::Series& series) {
    const auto list = value.find(name);
    if (list == value.end() || !list->is_array() || list->size() > kMostTimelineSteps) return;
    for (const Json& step : *list) read_json(step, series.emplace_back());
  });
  return true;
}

// Written anew, so that it has only what was understood.
bool read_json(const Json& value, TimelineText& field) {
  NodeTimeline timeline;
  if (!read_json(value, timeline)) return false;
  field = to_text(timeline);
  return true;
}

template <typename T>
bool read_json(const Json& value, std::optional<T>& field) {
  if (!read_json(value, field.emplace())) field.reset();
  return field.has_value();
}

// Lists name what went wrong, so an entry that cannot be understood still counts as one. The
// library takes a single value for a list of one.
bool read_json(const Json& value, std::vector<std::string>& field) {
  for (const Json& item : value) {
    if (!read_json(item, field.emplace_back()) || field.back().empty()) field.back() = "unknown";
  }
  return !value.is_null();
}

template <typename T>
bool read_member(const Json& object, const char* name, T& field) {
  return object.contains(name) && read_json(object[name], field);
}

bool read_item(const Json& value, ProgramTime& program) {
  return read_member(value, "path", program.path) &&
         read_member(value, "cpu_usec", program.cpu_usec);
}

bool read_item(const Json& value, OneGpu& gpu) {
  read_member(value, "busy_usec", gpu.busy_usec);
  read_member(value, "peak_memory_bytes", gpu.peak_memory_bytes);
  return read_member(value, "gpu", gpu.gpu);
}

// An item that cannot be understood is left out.
template <typename T>
bool read_json(const Json& value, std::vector<T>& field) {
  if (!value.is_array()) return false;
  for (const Json& item : value) {
    if (!read_item(item, field.emplace_back())) field.pop_back();
  }
  return true;
}

// Holds them to what the format promises. A list that claims more than the count says nothing true.
void check_programs(NodeRecord& record) {
  ProgramTimes& programs = record.programs;
  std::erase_if(programs, [](const ProgramTime& program) {
    return program.cpu_usec == 0 || program.path.empty() ||
           program.path.size() > kLongestProgramPath ||
           program.path.find('\0') != std::string::npos;
  });
  keep_largest_programs(programs);
  std::int64_t sum_usec = 0;
  for (const ProgramTime& program : programs) sum_usec += program.cpu_usec;
  if (sum_usec > record.cpu_usec) programs.clear();
}

Json object_in(std::string_view line) {
  const auto invalid_at = [](std::size_t byte) {
    return BadNodeRecord(fmt::format("not valid JSON at byte {}", byte));
  };
  // The library would take a NUL for the end.
  if (const std::size_t nul = line.find('\0'); nul != line.npos) throw invalid_at(nul + 1);
  try {
    Json parsed = Json::parse(line);
    if (!parsed.is_object()) throw BadNodeRecord("not a JSON object");
    return parsed;
  } catch (const Json::out_of_range&) {
    throw BadNodeRecord("a number is out of range");
  } catch (const Json::parse_error& error) {
    if (error.byte > line.size() && (line.empty() || line.starts_with('{')))
      throw BadNodeRecord("the record is cut short");
    throw invalid_at(error.byte);
  }
}

template <typename T>
void read_required(const Json& object, const char* name, T& field) {
  const auto value = object.find(name);
  if (value == object.end()) throw BadNodeRecord(fmt::format("the field \"{}\" is missing", name));
  constexpr bool kIsText = std::is_same_v<T, std::string>;
  if (!read_json(*value, field)) {
    throw BadNodeRecord(fmt::format("the field \"{}\" is not {}", name,
                                    kIsText ? "a string" : "a number from 0 to 10^18"));
  }
}

NodeRecord record_in(std::string_view line) {
  const Json object = object_in(line);
  std::int64_t format = 0;
  read_required(object, "v", format);
  if (format != kNodeRecordFormat) {
    throw BadNodeRecord(fmt::format("node record format {} needs a newer jobmeter", format));
  }

  NodeRecord record;
  for_each_required_field(
      record, [&](const char* name, auto& field) { read_required(object, name, field); });
  for_each_optional_field(record, [&](const char* name, auto& field) {
    if (const auto value = object.find(name); value != object.end()) read_json(*value, field);
  });
  return record;
}

}  // namespace

NodeRecord parse_node_record(std::string_view line) {
  NodeRecord record;
  if (!read_written_record(line, record)) record = record_in(line);
  if (record.job_id.empty() || record.host.empty()) throw BadNodeRecord("no job id or no host");
  if (std::max(record.opened_ms, record.closed_ms) > kLastMillisecond) {
    throw BadNodeRecord("a time lies beyond the year 2099");
  }
  check_programs(record);
  return record;
}

void parse_json_text(std::string_view text, ProgramTimes& programs) {
  read_json(Json::parse(text, nullptr, false), programs);
}

void parse_json_text(std::string_view text, std::vector<OneGpu>& gpus) {
  read_json(Json::parse(text, nullptr, false), gpus);
}

std::optional<NodeTimeline> parse_timeline(const TimelineText& text) {
  std::optional<NodeTimeline> timeline;
  read_json(Json::parse(text.json, nullptr, false), timeline);
  return timeline;
}

}  // namespace jobmeter
