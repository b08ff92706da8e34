#pragma once

// The notices that were sent. It is also what keeps each from being sent again.

#include <array>
#include <cstdint>
#include <functional>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "reconciler/billing/notice_rule.h"
#include "reconciler/store/database.h"

namespace jobmeter {

// What went wrong when notices were last sent. It is empty if nothing did.
inline constexpr const char* kNoticeTroubleSetting = "notice_trouble";

enum class Via : std::uint8_t { kMail, kHook };
inline constexpr std::array kViaNames = {"mail", "hook"};
template <>
inline constexpr Names kNames<Via> = kViaNames;

// A topic is told once for each of these.
struct NoticeOwner {
  NoticeKind kind = NoticeKind::kHealth;
  std::string payer;  // Either of these two may be empty.
  std::string user;
  bool is_trial = false;
};

struct SentNotice : NoticeOwner {
  std::int64_t time = 0;
  Via via = Via::kMail;
  bool is_last = false;  // With this, it had gone every way that the config had.
  std::string readers;
  std::string addresses;
  std::string subject;
};

void log_notice(Database& database, const SentNotice& sent, const std::vector<std::string>& topics);

struct TopicState {
  std::set<Via> sent_via;
  bool is_told = false;  // Every way that the config then had.
};
TopicState state_of_topic(const Database& database, const NoticeOwner& owner,
                          const std::string& topic);

// Whether a topic that begins so was told at `time` or later.
bool was_told_since(const Database& database, const std::string& beginning, std::int64_t time);

// Trials do not count towards real notices, nor the other way round.
std::int64_t count_notices_since(const Database& database, NoticeKind kind, bool is_trial,
                                 std::int64_t time);

// The oldest first.
void for_each_sent_notice(const Database& database, Period period,
                          const std::function<void(const SentNotice&)>& visit);

}  // namespace jobmeter
