#include "schema/node_record.h"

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

void write_json(OrderedJson& object, const char* name, const std::vector<std::string>& field) {
  if (!field.empty()) object[name] = field;
}

}  // namespace

std::string to_json_line(const NodeRecord& record) {
  OrderedJson object = {{"v", kNodeRecordFormat}};
  for_each_required_field(record,
                          [&](const char* name, const auto& field) { object[name] = field; });
  for_each_optional_field(
      record, [&](const char* name, const auto& field) { write_json(object, name, field); });
  return object.dump(-1, ' ', false, OrderedJson::error_handler_t::replace);
}

TimelineText to_text(const NodeTimeline& timeline) {
  OrderedJson object = {{"step_s", timeline.step_s}};
  for_each_series(timeline, [&](const char* name, const NodeTimeline::Series& series) {
    for (const auto& value : series)
      object[name].push_back(value ? OrderedJson(*value) : OrderedJson());
  });
  return {object.dump()};
}

}  // namespace jobmeter
