#include "reconciler/loading/waiting_records.h"

#include <algorithm>
#include <utility>

#include "reconciler/model/prefetch.h"

namespace jobmeter {
namespace {

std::size_t text_bytes_of(std::int64_t /*number*/) { return 0; }
std::size_t text_bytes_of(const std::string& text) { return text.capacity(); }
std::size_t text_bytes_of(const TimelineText& timeline) { return timeline.json.capacity(); }

std::size_t text_bytes_of(const ProgramTime& program) { return program.path.capacity(); }
std::size_t text_bytes_of(const OneGpu& gpu) { return gpu.gpu.capacity(); }

template <typename T>
std::size_t text_bytes_of(const std::vector<T>& items) {
  std::size_t bytes = 0;
  for (const T& item : items) bytes += sizeof(T) + text_bytes_of(item);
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
    std::unique_ptr<SpooledRecord>& spooled = records[i];
    const std::size_t bytes = memory_bytes_of(*spooled);
    places_.emplace(job_number(spooled->record.job_id), next_place());
    queue_.push_back({std::move(spooled), bytes});
    record_bytes_ += bytes;
  }
}

void WaitingRecords::take_of_job(std::string_view number, BatchRecords& taken) {
  const auto [first, last] = places_.equal_range(number);
  for (auto place = first; place != last; ++place)
    take(queue_[place->second - oldest_place_], taken);
  places_.erase(first, last);
  drop_taken();
}

void WaitingRecords::take_oldest(BatchRecords& taken) {
  // Of a job's places, the first is the oldest.
  places_.erase(places_.lower_bound(job_number(queue_.front().spooled->record.job_id)));
  take(queue_.front(), taken);
  drop_taken();
}

void WaitingRecords::take(Entry& entry, BatchRecords& taken) {
  prefetch(entry.spooled.get(), sizeof(SpooledRecord));
  record_bytes_ -= entry.bytes;
  taken.push_back(std::move(entry.spooled));
}

void WaitingRecords::drop_taken() {
  for (; !queue_.empty() && !queue_.front().spooled; queue_.pop_front()) ++oldest_place_;
}

}  // namespace jobmeter
