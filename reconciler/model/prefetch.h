#pragma once

// A run or record that another core made, or that has waited for long, is not in this core's cache.
// These functions ask for its memory early, without waiting. A first load with node records takes a
// tenth less time this way.

#include <algorithm>
#include <cstddef>
#include <vector>

#include "reconciler/model/batch.h"

namespace jobmeter {

// GCC drops the calls of a function that does nothing but prefetch, unless it is inlined first.
[[gnu::always_inline]] inline void prefetch(const void* start, std::size_t size) {
  constexpr std::size_t kCacheLineBytes = 64;
  const char* const bytes = static_cast<const char*>(start);
  for (std::size_t at = 0; at < size + kCacheLineBytes; at += kCacheLineBytes)
    __builtin_prefetch(bytes + std::min(at, size));
}

// For a loop that has come to `records[i]`. A record's text can be found only once the record has
// arrived, so that is asked for later.
[[gnu::always_inline]] inline void prefetch_beyond(const BatchRecords& records, std::size_t i) {
  constexpr std::size_t kAhead = 3;
  if (i + 2 * kAhead >= records.size()) return;
  prefetch(records[i + 2 * kAhead].get(), sizeof(SpooledRecord));
  const NodeRecord& record = records[i + kAhead]->record;
  const auto& model = record.hardware.cpu_model;
  const auto& source = record.hardware.cpu_mhz_source;
  for (const std::string* text :
       {&record.job_id, &record.host, model ? &*model : nullptr, source ? &*source : nullptr,
        record.timeline ? &record.timeline->json : nullptr}) {
    if (text != nullptr) prefetch(text->data(), text->size());
  }
}

[[gnu::always_inline]] inline void prefetch_beyond(const std::vector<Run>& runs, std::size_t i) {
  constexpr std::size_t kAhead = 3;
  if (i + 2 * kAhead >= runs.size()) return;
  prefetch(&runs[i + 2 * kAhead], sizeof(Run));
  const Run& run = runs[i + kAhead];
  for (const std::string* text : {&run.job_id, &run.hosts, &run.requested, &run.used})
    prefetch(text->data(), text->size());
}

}  // namespace jobmeter
