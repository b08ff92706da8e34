#include "schema/node_record.h"

#include <fmt/format.h>

#include <algorithm>
#include <nlohmann/json.hpp>

namespace jobmeter {
namespace {

// Finding a key takes an ordered_json as long as it has keys, so that is only for writing.
using Json = nlohmann::json;
using OrderedJson = nlohmann::ordered_json;

// Far above any real count, and low enough that a sum over a job's nodes can be checked.
constexpr double kLargestCount = 1e18;
constexpr std::int64_t kLastMillisecond = 4'102'444'799'999;  // The end of the year 2099.
constexpr int kDeepestNesting = 32;

// Each reader leaves `field` alone and returns false if `value` is of another kind.
bool read_json(const Json& value, std::int64_t& field) {
  if (!value.is_number() || value.get<double>() < 0 || value.get<double>() > kLargestCount) {
    return false;
  }
  field = value.get<std::int64_t>();
  return true;
}

bool read_json(const Json& value, std::string& field) {
  if (!value.is_string()) return false;
  field = value.get<std::string>();
  return true;
}

bool read_json(const Json& value, NodeTimeline& field) {
  if (!value.contains("step_s") || !read_json(value["step_s"], field.step_s) || field.step_s == 0 ||
      field.step_s > kLastMillisecond / 1000)
    return false;
  for_each_series(field, [&](const char* name, NodeTimeline::Series& series) {
    const auto list = value.find(name);
    if (list == value.end() || !list->is_array() || list->size() > kMostTimelineSteps) return;
    for (const Json& item : *list) {
      std::int64_t number = 0;
      series.push_back(read_json(item, number) ? std::optional(number) : std::nullopt);
    }
  });
  return true;
}

template <typename T>
bool read_json(const Json& value, std::optional<T>& field) {
  T known{};
  if (!read_json(value, known)) return false;
  field = std::move(known);
  return true;
}

// Lists name what went wrong, so an entry that cannot be understood still counts as one.
bool read_json(const Json& value, std::vector<std::string>& field) {
  if (value.is_null()) return false;
  for (const Json& item : value) {
    const bool named = item.is_string() && !item.get_ref<const std::string&>().empty();
    field.push_back(named ? item.get<std::string>() : "unknown");
  }
  return true;
}

template <typename T>
void read_required(const Json& object, const char* name, T& field) {
  const auto found = object.find(name);
  if (found == object.end()) throw BadNodeRecord(fmt::format("the field \"{}\" is missing", name));
  constexpr bool kIsText = std::is_same_v<T, std::string>;
  if (!read_json(*found, field)) {
    throw BadNodeRecord(fmt::format("the field \"{}\" is not {}", name,
                                    kIsText ? "a string" : "a number from 0 to 10^18"));
  }
}

template <typename T>
void write_json(OrderedJson& object, const char* name, const std::optional<T>& field) {
  if (field) object[name] = *field;
}

OrderedJson timeline_object(const NodeTimeline& timeline) {
  OrderedJson object = {{"step_s", timeline.step_s}};
  for_each_series(timeline, [&](const char* name, const NodeTimeline::Series& series) {
    for (const auto& value : series)
      object[name].push_back(value ? OrderedJson(*value) : OrderedJson());
  });
  return object;
}

void write_json(OrderedJson& object, const char* name, const std::optional<NodeTimeline>& field) {
  if (field) object[name] = timeline_object(*field);
}

void write_json(OrderedJson& object, const char* name, const std::vector<std::string>& field) {
  if (!field.empty()) object[name] = field;
}

Json parse_object(std::string_view line) {
  const auto limit_depth = [](int depth, Json::parse_event_t, Json&) {
    if (depth > kDeepestNesting) throw BadNodeRecord("JSON nested too deeply");
    return true;
  };
  try {
    Json object = Json::parse(line, limit_depth);
    if (!object.is_object()) throw BadNodeRecord("not a JSON object");
    return object;
  } catch (const Json::parse_error& error) {
    throw BadNodeRecord(error.byte > line.size()
                            ? "the record is cut short"
                            : fmt::format("not valid JSON at byte {}", error.byte));
  } catch (const Json::out_of_range&) {
    throw BadNodeRecord("a number is out of range");
  }
}

}  // namespace

std::string to_json_line(const NodeRecord& record) {
  OrderedJson object = {{"v", kNodeRecordFormat},        {"job_id", record.job_id},
                        {"host", record.host},           {"user", record.user},
                        {"opened_ms", record.opened_ms}, {"closed_ms", record.closed_ms},
                        {"closed_by", record.closed_by}, {"cpu_usec", record.cpu_usec}};
  for_each_optional_field(
      record, [&](const char* name, const auto& field) { write_json(object, name, field); });
  return object.dump(-1, ' ', false, OrderedJson::error_handler_t::replace);
}

NodeRecord parse_node_record(std::string_view line) {
  const Json object = parse_object(line);
  std::int64_t format = 0;
  read_required(object, "v", format);
  if (format != kNodeRecordFormat) {
    throw BadNodeRecord(fmt::format("node record format {} needs a newer jobmeter", format));
  }
  NodeRecord record;
  read_required(object, "job_id", record.job_id);
  read_required(object, "host", record.host);
  read_required(object, "user", record.user);
  read_required(object, "opened_ms", record.opened_ms);
  read_required(object, "closed_ms", record.closed_ms);
  read_required(object, "closed_by", record.closed_by);
  read_required(object, "cpu_usec", record.cpu_usec);
  if (record.job_id.empty() || record.host.empty()) throw BadNodeRecord("no job id or no host");
  if (std::max(record.opened_ms, record.closed_ms) > kLastMillisecond) {
    throw BadNodeRecord("a time lies beyond the year 2099");
  }
  for_each_optional_field(record, [&](const char* name, auto& field) {
    if (const auto found = object.find(name); found != object.end()) read_json(*found, field);
  });
  return record;
}

std::string to_json(const NodeTimeline& timeline) { return timeline_object(timeline).dump(); }

std::optional<NodeTimeline> parse_timeline(std::string_view text) {
  std::optional<NodeTimeline> timeline;
  if (!text.empty()) read_json(Json::parse(text, nullptr, false), timeline);
  return timeline;
}

}  // namespace jobmeter
