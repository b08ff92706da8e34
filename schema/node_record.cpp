#include "schema/node_record.h"

#include <algorithm>
#include <nlohmann/json.hpp>

namespace jobmeter {
namespace {

using OrderedJson = nlohmann::ordered_json;

template <typename T>
void write_json(OrderedJson& object, const char* name, const std::optional<T>& field) {
  if (field) object[name] = *field;
}

void write_json(OrderedJson& object, const char* name, const std::optional<TimelineText>& field) {
  if (field) object[name] = OrderedJson::parse(field->json);
}

OrderedJson json_of(const std::string& name) { return name; }

OrderedJson json_of(const ProgramTime& program) {
  OrderedJson object;
  object["path"] = program.path;
  object["cpu_usec"] = program.cpu_usec;
  return object;
}

OrderedJson json_of(const OneGpu& gpu) {
  OrderedJson object = {{"gpu", gpu.gpu}};
  write_json(object, "busy_usec", gpu.busy_usec);
  write_json(object, "peak_memory_bytes", gpu.peak_memory_bytes);
  return object;
}

template <typename T>
OrderedJson json_of(const std::vector<T>& items) {
  OrderedJson list = OrderedJson::array();
  for (const T& item : items) list.push_back(json_of(item));
  return list;
}

template <typename T>
void write_json(OrderedJson& object, const char* name, const std::vector<T>& field) {
  if (!field.empty()) object[name] = json_of(field);
}

std::string text_of(const OrderedJson& value) {
  return value.dump(-1, ' ', false, OrderedJson::error_handler_t::replace);
}

}  // namespace

bool has_gaps_so_far(const NodeRecord& record) {
  return std::ranges::any_of(record.gaps,
                             [](const std::string& gap) { return gap != kStillRunningGap; });
}

std::string to_json_line(const NodeRecord& record) {
  OrderedJson object = {{"v", kNodeRecordFormat}};
  for_each_required_field(record,
                          [&](const char* name, const auto& field) { object[name] = field; });
  for_each_optional_field(
      record, [&](const char* name, const auto& field) { write_json(object, name, field); });
  return text_of(object);
}

std::string to_json_text(const ProgramTimes& programs) { return text_of(json_of(programs)); }
std::string to_json_text(const std::vector<OneGpu>& gpus) { return text_of(json_of(gpus)); }

TimelineText to_text(const NodeTimeline& timeline) {
  OrderedJson object = {{"step_s", timeline.step_s}};
  for_each_series(timeline, [&](const char* name, const NodeTimeline::Series& series) {
    for (const auto& value : series)
      object[name].push_back(value ? OrderedJson(*value) : OrderedJson());
  });
  return {object.dump()};
}

}  // namespace jobmeter
