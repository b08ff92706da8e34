#pragma once

// A run or record that another core wrote, or that has waited for long, is not in this core's
// cache. These ask for its memory and do not wait. Its text can be found only once it is there.

#include <cstddef>
#include <vector>

#include "reconciler/model/batch.h"

namespace jobmeter {

// GCC drops the calls of a function that does nothing but prefetch, unless it is inlined first.
[[gnu::always_inline]] inline void prefetch_bytes(const void* start, std::size_t size) {
  constexpr std::size_t kCacheLineBytes = 64;
  const char* const bytes = static_cast<const char*>(start);
  for (std::size_t at = 0; at < size; at += kCacheLineBytes) __builtin_prefetch(bytes + at);
  __builtin_prefetch(bytes + size);
}

template <typename T>
[[gnu::always_inline]] inline void prefetch(const T& object) {
  prefetch_bytes(&object, sizeof object);
}

[[gnu::always_inline]] inline void prefetch_text_of(const Run& run) {
  for (const std::string* text : {&run.job_id, &run.hosts, &run.requested, &run.used})
    prefetch_bytes(text->data(), text->size());
}

[[gnu::always_inline]] inline void prefetch_text_of(const SpooledRecord& spooled) {
  const NodeRecord& record = spooled.record;
  const auto& model = record.hardware.cpu_model;
  const auto& source = record.hardware.cpu_mhz_source;
  for (const std::string* text :
       {&record.job_id, &record.host, model ? &*model : nullptr, source ? &*source : nullptr,
        record.timeline ? &record.timeline->json : nullptr}) {
    if (text != nullptr) prefetch_bytes(text->data(), text->size());
  }
}

inline const Run* address_of(const Run& run) { return &run; }
inline const SpooledRecord* address_of(const BatchRecords::value_type& held) { return held.get(); }

// For a loop over runs or records that has come to `items[i]`.
template <typename T>
[[gnu::always_inline]] inline void prefetch_beyond(const std::vector<T>& items, std::size_t i) {
  constexpr std::size_t kAhead = 3;
  if (i + 2 * kAhead >= items.size()) return;
  prefetch(*address_of(items[i + 2 * kAhead]));
  prefetch_text_of(*address_of(items[i + kAhead]));
}

}  // namespace jobmeter
