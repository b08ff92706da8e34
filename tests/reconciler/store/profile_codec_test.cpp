#include "reconciler/store/profile_codec.h"

#include <gtest/gtest.h>

namespace jobmeter {
namespace {

TEST(ProfileCodec, HasTheSameBytesOnEveryMachine) {
  const std::vector<RunProfile> profiles = {
      {.run_id = 5, .end_time = 64, .role = Role::kToEstimate},
      {.run_id = 4, .end_time = 64, .core_s = 3}};
  const std::string bytes = {10, '\x80', 1, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 4, 0,
                             1,  0,      6, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0};
  EXPECT_EQ(encode_profiles(profiles), bytes);
  EXPECT_EQ(decode_profiles(bytes), profiles);
}

TEST(ProfileCodec, KeepsTheLargestValues) {
  const std::vector<RunProfile> profiles = {
      {.core_s = INT64_MAX, .logged_cput_s = INT64_MIN, .user = UINT32_MAX}};
  EXPECT_EQ(decode_profiles(encode_profiles(profiles)), profiles);
}

}  // namespace
}  // namespace jobmeter
