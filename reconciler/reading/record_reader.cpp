#include "reconciler/reading/record_reader.h"

#include <fmt/format.h>

#include <algorithm>

#include "parsers/text.h"

namespace jobmeter {
namespace {

constexpr std::size_t kLongestNodeRecordBytes = 1 << 20;
constexpr std::string_view kBlanks(" \t\r\0", 4);

}  // namespace

int read_node_record_line(const Line& line, std::int64_t source_id, const Cluster& cluster,
                          Batch& batch) {
  constexpr int kMostRejectsOfALine = 10;
  const Location location{source_id, line.number};
  std::string_view text = without_byte_order_mark(line.text);
  const auto reject = [&](std::string_view part, std::string reason) {
    batch.odd_lines.push_back({OddLine::Verdict::kRejected, location,
                               part.data() - line.text.data() + 1, std::move(reason),
                               excerpt_of(part)});
  };
  int foreign = 0;
  int rejected = 0;
  const auto skip_blanks = [&] {
    text.remove_prefix(std::min(text.find_first_not_of(kBlanks), text.size()));
  };
  const auto reject_as_too_long = [&](std::string_view part) {
    reject(part,
           fmt::format("the node record is longer than {} MiB", kLongestNodeRecordBytes >> 20));
  };
  skip_blanks();
  if (line.too_long) {
    reject_as_too_long(text);
    return 0;
  }
  // A write that was cut short leaves NULs, or the next record on the same line. No string in a
  // record can hold either: its quotes would be escaped.
  for (std::string_view up_to_nul; !text.empty(); skip_blanks()) {
    const char* const nul = up_to_nul.data() + up_to_nul.size();
    up_to_nul = up_to_nul.empty() || nul <= text.data() ? text.substr(0, text.find('\0'))
                                                        : std::string_view(text.data(), nul);
    const std::string_view json =
        rejected < kMostRejectsOfALine ? up_to_nul.substr(0, up_to_nul.find("{\"v\":", 1)) : text;
    text.remove_prefix(json.size());
    if (json.size() > kLongestNodeRecordBytes) {
      reject_as_too_long(json);
      ++rejected;
      continue;
    }
    try {
      auto spooled = std::make_unique<SpooledRecord>(
          SpooledRecord{parse_node_record(valid_utf8(json)), location});
      const auto& named = spooled->record.cluster;
      if (!named || cluster.goes_by(*named) || cluster.name == kDefaultCluster) {
        batch.records.push_back(std::move(spooled));
      } else {
        ++foreign;
      }
    } catch (const BadNodeRecord& error) {
      reject(json, fmt::format("bad node record: {}", error.what()));
      ++rejected;
    }
  }
  return foreign;
}

}  // namespace jobmeter
