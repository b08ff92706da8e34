#include <rapidjson/stringbuffer.h>
#include <rapidjson/writer.h>

#include "schema/node_record.h"

namespace jobmeter {

TimelineText to_text(const NodeTimeline& timeline) {
  rapidjson::StringBuffer text(nullptr, 1000);
  rapidjson::Writer<rapidjson::StringBuffer> writer(text, nullptr, 2);
  writer.StartObject();
  writer.Key("step_s");
  writer.Int64(timeline.step_s);
  for_each_series(timeline, [&](const char* name, const NodeTimeline::Series& series) {
    if (series.empty()) return;
    writer.Key(name);
    writer.StartArray();
    for (const auto& value : series) value ? writer.Int64(*value) : writer.Null();
    writer.EndArray();
  });
  writer.EndObject();
  return {{text.GetString(), text.GetSize()}};
}

}  // namespace jobmeter
