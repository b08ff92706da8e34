#include <fmt/format.h>
#include <rapidjson/document.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <cstdlib>
#include <utility>

#include "schema/node_record.h"
#include "schema/written_record.h"

namespace jobmeter {
namespace {

using Json = rapidjson::Value;

// Far above any real count, and low enough that a sum over a job's nodes can be checked.
constexpr std::int64_t kLargestCount = 1'000'000'000'000'000'000;
constexpr std::int64_t kLastMillisecond = 4'102'444'799'999;  // The end of the year 2099.
constexpr int kDeepestNesting = 32;

std::string_view text_of(const Json& value) { return {value.GetString(), value.GetStringLength()}; }

// Each reader leaves `field` alone and returns false if `value` is of another kind.
bool read_json(const Json& value, std::int64_t& field) {
  if (!value.IsNumber()) return false;
  const double number = value.GetDouble();
  if (number < 0 || number > static_cast<double>(kLargestCount)) return false;
  field = value.IsInt64() ? value.GetInt64() : static_cast<std::int64_t>(number);
  return true;
}

bool read_json(const Json& value, std::string& field) {
  if (!value.IsString()) return false;
  field = text_of(value);
  return true;
}

template <typename T>
bool read_json(const Json& value, std::optional<T>& field);

bool read_json(const Json& value, NodeTimeline& field) {
  if (!value.IsObject() || !value.HasMember("step_s") ||
      !read_json(value["step_s"], field.step_s) || field.step_s == 0 ||
      field.step_s > kLastMillisecond / 1000)
    return false;
  for_each_series(field, [&](const char* name, NodeTimeline::Series& series) {
    series.clear();
    const auto list = value.FindMember(name);
    if (list == value.MemberEnd() || !list->value.IsArray() ||
        list->value.Size() > kMostTimelineSteps)
      return;
    series.resize(list->value.Size());
    for (rapidjson::SizeType i = 0; i < series.size(); ++i) read_json(list->value[i], series[i]);
  });
  return true;
}

// Written anew, so that it has only what was understood.
bool read_json(const Json& value, TimelineText& field) {
  thread_local NodeTimeline timeline;  // Its memory serves the next record too.
  if (!read_json(value, timeline)) return false;
  field = to_text(timeline);
  return true;
}

template <typename T>
bool read_json(const Json& value, std::optional<T>& field) {
  if (!read_json(value, field.emplace())) field.reset();
  return field.has_value();
}

// Lists name what went wrong, so an entry that cannot be understood still counts as one.
bool read_json(const Json& value, std::vector<std::string>& field) {
  const auto add = [&](const Json& item) {
    field.emplace_back(item.IsString() && item.GetStringLength() > 0 ? text_of(item) : "unknown");
  };
  if (value.IsArray()) {
    std::for_each(value.Begin(), value.End(), add);
  } else if (value.IsObject()) {
    for (const auto& member : value.GetObject()) add(member.value);
  } else if (!value.IsNull()) {
    add(value);
  }
  return !value.IsNull();
}

// Parses into memory of its own, as far as that goes.
class ParsedJson {
 public:
  explicit ParsedJson(std::string text) : text_(std::move(text)) {
    const auto generate = [&](const auto&) {
      rapidjson::InsituStringStream stream(text_.data());
      result_ = rapidjson::Reader()
                    .Parse<rapidjson::kParseInsituFlag | rapidjson::kParseNumbersAsStringsFlag>(
                        stream, document_);
      if (!result_.IsError() && stream.Tell() < text_.size())  // It takes a NUL for the end.
        result_.Set(rapidjson::kParseErrorDocumentRootNotSingular, stream.Tell());
      return !result_.IsError();
    };
    document_.Populate(generate);
  }

  const Json& value() const { return document_; }  // Null after an error.
  const rapidjson::ParseResult& result() const { return result_; }

 private:
  // RapidJSON 1.1 recurses without end, overflows on some exponents and lets half a character pass.
  struct CheckedDocument : rapidjson::Document {
    using Base = rapidjson::Document;
    using Base::Base;

    // NOLINTBEGIN(readability-identifier-naming, bugprone-derived-method-shadowing-base-method)
    bool StartObject() { return go_deeper() && Base::StartObject(); }
    bool StartArray() { return go_deeper() && Base::StartArray(); }
    bool EndObject(unsigned size) { return --depth >= 0 && Base::EndObject(size); }
    bool EndArray(unsigned size) { return --depth >= 0 && Base::EndArray(size); }

    bool RawNumber(const char* text, unsigned size, bool /*copy*/) {
      std::int64_t whole = 0;
      const auto [end, error] = std::from_chars(text, text + size, whole);
      if (error == std::errc() && end == text + size) return Int64(whole);
      return Double(std::strtod(std::string(text, size).c_str(), nullptr));
    }

    bool String(const char* text, unsigned size, bool copy) {
      for (unsigned i = 1; i < size; ++i) {
        if (text[i - 1] == '\xED' && static_cast<unsigned char>(text[i]) >= 0xA0)
          throw BadNodeRecord("not valid JSON: a string has half of a surrogate pair");
      }
      return Base::String(text, size, copy);
    }
    // NOLINTEND(readability-identifier-naming, bugprone-derived-method-shadowing-base-method)

    bool go_deeper() { return ++depth <= kDeepestNesting; }
    int depth = 0;
  };

  std::string text_;
  alignas(std::max_align_t) std::array<char, 8192> memory_;
  rapidjson::MemoryPoolAllocator<> allocator_{memory_.data(), memory_.size()};
  CheckedDocument document_{&allocator_};
  rapidjson::ParseResult result_;
};

std::string fault_of(std::string_view line, const rapidjson::ParseResult& result) {
  if (result.Code() == rapidjson::kParseErrorTermination) return "JSON nested too deeply";
  if (result.Code() == rapidjson::kParseErrorNumberTooBig) return "a number is out of range";
  if (line.empty() || (line.starts_with('{') && line.find('}', result.Offset()) == line.npos &&
                       result.Code() != rapidjson::kParseErrorDocumentRootNotSingular))
    return "the record is cut short";
  return fmt::format("not valid JSON at byte {}", result.Offset() + 1);
}

template <typename Visitor>
void for_each_field(std::int64_t& format, NodeRecord& record, const Visitor& visit) {
  visit("v", format);
  for_each_required_field(record, visit);
  for_each_optional_field(record, visit);
}

// Each field's value or null, in the order of for_each_field(). Of two, the later one counts.
std::vector<const Json*> values_in(const Json& object) {
  static const std::vector<std::string_view> names = [] {
    std::vector<std::string_view> all;
    std::int64_t format = 0;
    NodeRecord any;
    for_each_field(format, any, [&](const char* name, const auto&) { all.emplace_back(name); });
    return all;
  }();
  std::vector<const Json*> values(names.size());
  auto last = names.begin();  // Nodes write them in this order, so the next one is near.
  for (const auto& member : object.GetObject()) {
    auto name = std::find(last, names.end(), text_of(member.name));
    if (name == names.end()) name = std::ranges::find(names, text_of(member.name));
    if (name == names.end()) continue;
    values[static_cast<std::size_t>(name - names.begin())] = &member.value;
    last = name;
  }
  return values;
}

template <typename T>
void read_required(const Json* value, const char* name, T& field) {
  if (value == nullptr) throw BadNodeRecord(fmt::format("the field \"{}\" is missing", name));
  constexpr bool kIsText = std::is_same_v<T, std::string>;
  if (!read_json(*value, field)) {
    throw BadNodeRecord(fmt::format("the field \"{}\" is not {}", name,
                                    kIsText ? "a string" : "a number from 0 to 10^18"));
  }
}

NodeRecord record_in(std::string_view line) {
  const ParsedJson parsed{std::string(line)};
  if (parsed.result().IsError()) throw BadNodeRecord(fault_of(line, parsed.result()));
  if (!parsed.value().IsObject()) throw BadNodeRecord("not a JSON object");
  const std::vector<const Json*> values = values_in(parsed.value());
  auto value = values.begin();
  std::int64_t format = 0;
  read_required(*value++, "v", format);
  if (format != kNodeRecordFormat) {
    throw BadNodeRecord(fmt::format("node record format {} needs a newer jobmeter", format));
  }
  NodeRecord record;
  for_each_required_field(
      record, [&](const char* name, auto& field) { read_required(*value++, name, field); });
  for_each_optional_field(record, [&](const char*, auto& field) {
    if (const Json* const found = *value++) read_json(*found, field);
  });
  return record;
}

}  // namespace

void parse_node_record(std::string_view line, NodeRecord& record) {
  if (!read_written_record(line, record)) record = record_in(line);
  if (record.job_id.empty() || record.host.empty()) throw BadNodeRecord("no job id or no host");
  if (std::max(record.opened_ms, record.closed_ms) > kLastMillisecond) {
    throw BadNodeRecord("a time lies beyond the year 2099");
  }
}

NodeRecord parse_node_record(std::string_view line) {
  NodeRecord record;
  parse_node_record(line, record);
  return record;
}

std::optional<NodeTimeline> parse_timeline(const TimelineText& text) {
  std::optional<NodeTimeline> timeline;
  read_json(ParsedJson(text.json).value(), timeline);
  return timeline;
}

}  // namespace jobmeter
