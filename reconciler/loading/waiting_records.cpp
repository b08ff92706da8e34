#include "reconciler/loading/waiting_records.h"

#include <algorithm>
#include <utility>

#include "reconciler/model/digest.h"
#include "reconciler/model/prefetch.h"

namespace jobmeter {
namespace {

std::size_t text_bytes_of(std::int64_t /*number*/) { return 0; }
std::size_t text_bytes_of(const std::string& text) { return text.capacity(); }
std::size_t text_bytes_of(const TimelineText& timeline) { return timeline.json.capacity(); }

std::size_t text_bytes_of(const std::vector<std::string>& names) {
  std::size_t bytes = 0;
  for (const std::string& name : names) bytes += sizeof(std::string) + name.size();
  return bytes;
}

template <typename T>
std::size_t text_bytes_of(const std::optional<T>& field) {
  return field ? text_bytes_of(*field) : 0;
}

std::size_t memory_bytes_of(const SpooledRecord& spooled) {
  std::size_t bytes = sizeof spooled;
  const auto add = [&](const char*, const auto& field) { bytes += text_bytes_of(field); };
  for_each_required_field(spooled.record, add);
  for_each_optional_field(spooled.record, add);
  return bytes;
}

}  // namespace

void WaitingRecords::add(BatchRecords records) {
  for (std::size_t i = 0; i < records.size(); ++i) {
    prefetch_beyond(records, i);
    add(std::move(records[i]));
  }
}

void WaitingRecords::add(std::unique_ptr<SpooledRecord> spooled) {
  const std::size_t bytes = memory_bytes_of(*spooled);
  const auto digest = static_cast<std::uint64_t>(digest_of(job_number(spooled->record.job_id)));
  const std::size_t earlier = std::exchange(latest_places_[digest % kBucketCount], next_place());
  queue_.push_back({std::move(spooled), bytes, digest, earlier});
  record_bytes_ += bytes;
}

void WaitingRecords::take_of_job(std::string_view number, BatchRecords& taken) {
  const auto digest = static_cast<std::uint64_t>(digest_of(number));
  const std::ptrdiff_t first = std::ssize(taken);
  for (std::size_t* link = &latest_places_[digest % kBucketCount]; *link >= oldest_place_;) {
    Entry& entry = queue_[*link - oldest_place_];
    if (entry.job_digest == digest) {
      prefetch(*entry.spooled);
      take(entry, taken);
      *link = entry.earlier_place;
    } else {
      link = &entry.earlier_place;
    }
  }
  std::reverse(taken.begin() + first, taken.end());
  drop_taken();
}

void WaitingRecords::take_oldest(BatchRecords& taken) {
  take(queue_.front(), taken);
  drop_taken();
}

void WaitingRecords::take(Entry& entry, BatchRecords& taken) {
  record_bytes_ -= entry.bytes;
  taken.push_back(std::move(entry.spooled));
}

void WaitingRecords::drop_taken() {
  for (; !queue_.empty() && !queue_.front().spooled; queue_.pop_front()) ++oldest_place_;
}

}  // namespace jobmeter
