#include "reconciler/pipeline/record_reader.h"

#include <fmt/format.h>

#include <algorithm>

#include "parsers/text.h"

namespace jobmeter {
namespace {

constexpr std::size_t kLongestNodeRecordBytes = 1 << 20;
constexpr std::string_view kBlanks(" \t\r\0", 4);

// A write that was cut short leaves NULs, or the next record on the same line. No string in a
// record can hold either: its quotes would be escaped.
std::size_t end_of_first_record(std::string_view text) {
  return std::min({text.find('\0'), text.find("{\"v\":", 1), text.size()});
}

}  // namespace

int read_node_record_line(const Line& line, std::int64_t source_id, const Cluster& cluster,
                          RecordPool& pool, Batch& batch) {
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
  skip_blanks();
  if (line.too_long || text.size() > kLongestNodeRecordBytes) {
    reject(text,
           fmt::format("the node record is longer than {} MiB", kLongestNodeRecordBytes >> 20));
    return 0;
  }
  for (; !text.empty(); skip_blanks()) {
    const std::string_view json =
        text.substr(0, rejected < kMostRejectsOfALine ? end_of_first_record(text) : text.npos);
    text.remove_prefix(json.size());
    try {
      std::unique_ptr<SpooledRecord> spooled = pool.take();
      parse_node_record(valid_utf8(json), spooled->record);
      spooled->location = location;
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
