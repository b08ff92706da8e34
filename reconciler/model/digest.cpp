#include "reconciler/model/digest.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

namespace jobmeter {

std::int64_t digest_of(std::string_view bytes, std::int64_t seed) {
  return static_cast<std::int64_t>(
      XXH3_64bits_withSeed(bytes.data(), bytes.size(), static_cast<XXH64_hash_t>(seed)));
}

struct RunningDigest::State {
  XXH3_state_t xxh;
};

RunningDigest::RunningDigest() : state_(std::make_unique<State>()) {
  XXH3_64bits_reset(&state_->xxh);
}

RunningDigest::~RunningDigest() = default;

void RunningDigest::add(std::string_view bytes) {
  XXH3_64bits_update(&state_->xxh, bytes.data(), bytes.size());
}

std::int64_t RunningDigest::value() const {
  return static_cast<std::int64_t>(XXH3_64bits_digest(&state_->xxh));
}

}  // namespace jobmeter
