#pragma once

// The service's socket carries one request and one reply per connection, each a single packet.
// A starter may be older than the service, so these words keep their meaning.

#include <cstddef>
#include <string_view>

namespace jobmeter::node {

inline constexpr const char* kDefaultSocket = "/run/jobmeter/node.sock";
inline constexpr std::size_t kLongestSocketPath = 107;
inline constexpr std::size_t kLongestRequest = 512;

// The highest `deadline_factor`. A hook then waits 48 s, and its work is killed after 60 s.
inline constexpr int kHighestDeadlineFactor = 25;

inline constexpr std::string_view kJoinRequest = "join ";  // Followed by the job id.
inline constexpr std::string_view kPingRequest = "ping";
inline constexpr std::string_view kAccepted = "ok";
inline constexpr std::string_view kRefused = "no";

// Every cgroup that jobmeter makes has a name that begins with one of these.
inline constexpr std::string_view kJobCgroupPrefix = "jobmeter-job-";
inline constexpr std::string_view kSshCgroupPrefix = "jobmeter-ssh-";
inline constexpr std::string_view kPinPrefix = "jobmeter-pin-";

}  // namespace jobmeter::node
