#include "schema/written_record.h"

#include <type_traits>

namespace jobmeter {
namespace {

// Each take() that says yes has taken its part off the start of `text`.

bool take(std::string_view& text, std::string_view start) {
  if (text.size() < start.size() || std::string_view(text.data(), start.size()) != start)
    return false;
  text.remove_prefix(start.size());
  return true;
}

bool take_key(std::string_view& text, std::string_view name) {
  std::string_view rest = text;
  if (!take(rest, ",\"") || !take(rest, name) || !take(rest, "\":")) return false;
  text = rest;
  return true;
}

bool take_count(std::string_view& text, std::size_t most_digits, std::int64_t& count) {
  std::size_t digits = 0;
  std::uint64_t value = 0;
  for (; digits < text.size() && text[digits] >= '0' && text[digits] <= '9'; ++digits)
    value = value * 10 + static_cast<std::uint64_t>(text[digits] - '0');
  if (digits == 0 || digits > most_digits || (digits > 1 && text[0] == '0')) return false;
  count = static_cast<std::int64_t>(value);
  text.remove_prefix(digits);
  return true;
}

// Few enough to be below the limit of any field, and of any part of a timeline.
constexpr std::size_t kMostFieldDigits = 18;
constexpr std::size_t kMostTimelineDigits = 9;

bool take_value(std::string_view& text, std::int64_t& field) {
  return take_count(text, kMostFieldDigits, field);
}

bool take_value(std::string_view& text, std::string& field) {
  if (!take(text, "\"")) return false;
  const auto is_plain = [](char c) { return c >= ' ' && c <= '~' && c != '"' && c != '\\'; };
  std::size_t size = 0;
  while (size < text.size() && is_plain(text[size])) ++size;
  field = text.substr(0, size);
  text.remove_prefix(size);
  return take(text, "\"");
}

bool take_item(std::string_view& text, std::string& name) {
  return take_value(text, name) && !name.empty();
}

bool take_item(std::string_view& text, ProgramTime& program) {
  return take(text, "{\"path\":") && take_value(text, program.path) && take_key(text, "cpu_usec") &&
         take_value(text, program.cpu_usec) && take(text, "}");
}

bool take_item(std::string_view& text, OneGpu& gpu) {
  return take(text, "{\"gpu\":") && take_value(text, gpu.gpu) &&
         (!take_key(text, "busy_usec") || take_value(text, gpu.busy_usec.emplace())) &&
         (!take_key(text, "peak_memory_bytes") ||
          take_value(text, gpu.peak_memory_bytes.emplace())) &&
         take(text, "}");
}

template <typename T>
bool take_value(std::string_view& text, std::vector<T>& field) {
  if (!take(text, "[")) return false;
  do {
    if (!take_item(text, field.emplace_back())) return false;
  } while (take(text, ","));
  return take(text, "]");
}

bool take_series(std::string_view& text) {
  if (!take(text, "[")) return false;
  for (std::size_t step = 0; step < kMostTimelineSteps; ++step) {
    std::int64_t unused = 0;
    if (!take_count(text, kMostTimelineDigits, unused) && !take(text, "null")) return false;
    if (!take(text, ",")) return take(text, "]");
  }
  return false;
}

// Only checked, as it is stored as text.
bool take_value(std::string_view& text, TimelineText& field) {
  const char* const start = text.data();
  NodeTimeline any;
  bool fits = take(text, "{\"step_s\":") && take_count(text, kMostTimelineDigits, any.step_s) &&
              any.step_s > 0;
  for_each_series(any, [&](const char* name, const auto&) {
    fits = fits && (!take_key(text, name) || take_series(text));
  });
  if (!fits || !take(text, "}")) return false;
  field.json = std::string_view(start, text.data());
  return true;
}

template <typename T>
bool take_value(std::string_view& text, std::optional<T>& field) {
  return take_value(text, field.emplace());
}

}  // namespace

// As one function, it compares each name as a constant: 3% of a first load's CPU time.
[[gnu::flatten]] bool read_written_record(std::string_view line, NodeRecord& record) {
  std::int64_t format = 0;
  bool fits = take(line, "{\"v\":") && take_value(line, format) && format == kNodeRecordFormat;
  for_each_required_field(record, [&](const char* name, auto& field) {
    fits = fits && take_key(line, name) && take_value(line, field);
  });
  for_each_optional_field(record, [&](const char* name, auto& field) {
    if (take_key(line, name) && !take_value(line, field)) fits = false;
  });
  return fits && line == "}";
}

}  // namespace jobmeter
