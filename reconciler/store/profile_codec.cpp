#include "reconciler/store/profile_codec.h"

#include <array>
#include <tuple>
#include <utility>

namespace jobmeter {
namespace {

auto fields_of(RunProfile& run) {
  return std::tie(run.run_id, run.end_time, run.core_s, run.trusted_cput_s, run.logged_cput_s,
                  run.identity, run.user, run.stem, run.queue, run.walltime_s, run.core_count,
                  run.first_node_cores, run.role, run.remedy);
}

void put_number(std::string& bytes, std::int64_t number) {
  auto bits = static_cast<std::uint64_t>(number) << 1 ^ static_cast<std::uint64_t>(number >> 63);
  for (; bits > 0x7F; bits >>= 7) bytes += static_cast<char>(bits | 0x80);
  bytes += static_cast<char>(bits);
}

std::int64_t take_number(std::string_view& bytes) {
  std::uint64_t bits = 0;
  for (int shift = 0; shift < 64 && !bytes.empty(); shift += 7) {
    const auto byte = static_cast<unsigned char>(bytes.front());
    bytes.remove_prefix(1);
    bits |= std::uint64_t{byte & 0x7FU} << shift;
    if (byte <= 0x7F) break;
  }
  return static_cast<std::int64_t>(bits >> 1 ^ (0 - (bits & 1)));
}

}  // namespace

std::string encode_profiles(std::span<const RunProfile> profiles) {
  std::string bytes;
  RunProfile previous;
  for (RunProfile profile : profiles) {
    profile.run_id -= std::exchange(previous.run_id, profile.run_id);
    profile.end_time -= std::exchange(previous.end_time, profile.end_time);
    std::apply([&](auto... field) { (put_number(bytes, static_cast<std::int64_t>(field)), ...); },
               fields_of(profile));
  }
  return bytes;
}

std::vector<RunProfile> decode_profiles(std::string_view bytes) {
  std::vector<RunProfile> profiles;
  for (RunProfile previous; !bytes.empty(); previous = profiles.back()) {
    RunProfile& profile = profiles.emplace_back();
    std::apply([&]<typename... Field>(
                   Field&... field) { ((field = static_cast<Field>(take_number(bytes))), ...); },
               fields_of(profile));
    profile.run_id += previous.run_id;
    profile.end_time += previous.end_time;
  }
  return profiles;
}

}  // namespace jobmeter
