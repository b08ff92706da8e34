#include "reconciler/pipeline/record_reader.h"

#include <fmt/format.h>

#include "parsers/text.h"
#include "reconciler/model/cluster.h"

namespace jobmeter {

bool read_node_record_line(const Line& line, std::int64_t source_id, const std::string& cluster,
                           Batch& batch) {
  constexpr std::size_t kLongestNodeRecordBytes = 1 << 20;
  const std::string_view text = without_byte_order_mark(line.text);
  if (text.find_first_not_of(std::string_view(" \t\r\0", 4)) == text.npos) return true;
  const Location location{source_id, line.number};
  const auto reject = [&](std::string reason) {
    batch.odd_lines.push_back(
        {OddLine::Verdict::kRejected, location, 1, std::move(reason), excerpt_of(text)});
  };
  bool ours = true;
  const auto take = [&](std::string_view json) {
    NodeRecord record = parse_node_record(valid_utf8(json));
    ours = !record.cluster || record.cluster == cluster || cluster == kDefaultCluster;
    if (ours) batch.records.push_back({std::move(record), location});
  };

  if (line.too_long || text.size() > kLongestNodeRecordBytes) {
    reject(fmt::format("the node record is longer than {} MiB", kLongestNodeRecordBytes >> 20));
    return true;
  }
  try {
    take(text);
  } catch (const BadNodeRecord& error) {
    // After a write that was cut short, the next record follows on the same line.
    const std::size_t last = text.rfind("{\"v\":");
    if (last == 0 || last == text.npos) {
      reject(fmt::format("bad node record: {}", error.what()));
      return true;
    }
    reject("bad node record: the record is cut short");
    try {
      take(text.substr(last));
    } catch (const BadNodeRecord&) {
      return true;
    }
  }
  return ours;
}

}  // namespace jobmeter
