#include "schema/timeline_text.h"

#include <rapidjson/stringbuffer.h>
#include <rapidjson/writer.h>

#include "schema/node_record.h"

namespace jobmeter {
namespace {

bool take(std::string_view& text, std::string_view start) {
  if (!text.starts_with(start)) return false;
  text.remove_prefix(start.size());
  return true;
}

// Few enough digits to be below every limit.
bool take_count(std::string_view& text) {
  constexpr std::size_t kMostDigits = 9;
  std::size_t digits = 0;
  while (digits < text.size() && text[digits] >= '0' && text[digits] <= '9') ++digits;
  if (digits == 0 || digits > kMostDigits || (digits > 1 && text[0] == '0')) return false;
  text.remove_prefix(digits);
  return true;
}

// Leaves `text` as it is unless it begins with the whole series.
void take_series(std::string_view& text, std::string_view name) {
  std::string_view rest = text;
  if (!take(rest, ",\"") || !take(rest, name) || !take(rest, "\":[")) return;
  for (std::size_t step = 0; step < kMostTimelineSteps; ++step) {
    if (!take_count(rest) && !take(rest, "null")) return;
    if (take(rest, ",")) continue;
    if (take(rest, "]")) text = rest;
    return;
  }
}

}  // namespace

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

bool is_written_timeline(std::string_view json) {
  if (!take(json, "{\"step_s\":") || json.starts_with('0') || !take_count(json)) return false;
  const NodeTimeline any;
  for_each_series(any, [&](const char* name, const auto&) { take_series(json, name); });
  return json == "}";
}

}  // namespace jobmeter
