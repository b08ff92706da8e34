#include "reconciler/store/notice_log.h"

#include "reconciler/store/sqlite/query.h"

namespace jobmeter {

void log_notice(Database& database, const SentNotice& sent,
                const std::vector<std::string>& topics) {
  database.transaction([&] {
    Query(database, "INSERT INTO sent_notice VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)")
        .run_with(sent.time, sent.kind, sent.payer, sent.user, sent.is_trial, sent.via,
                  sent.is_last, sent.readers, sent.addresses, sent.subject);
    const std::int64_t id = database.sql().getLastInsertRowid();
    Query insert(database, "INSERT OR IGNORE INTO notice_topic VALUES (?, ?, ?, ?)");
    for (const std::string& topic : topics) insert.run_with(topic, sent.payer, sent.user, id);
  });
}

TopicState state_of_topic(const Database& database, const NoticeOwner& owner,
                          const std::string& topic) {
  Query query(database, R"(
      SELECT via, is_last FROM notice_topic AS t CROSS JOIN sent_notice ON id = notice_id
      WHERE topic = ? AND t.payer = ? AND t.user = ? AND kind = ? AND trial = ?)");
  query.with(topic, owner.payer, owner.user, owner.kind, owner.is_trial);
  TopicState state;
  Via via = Via::kMail;
  for (bool is_last = false; query.next(via, is_last);) {
    state.sent_via.insert(via);
    state.is_told = state.is_told || is_last;
  }
  return state;
}

bool was_told_since(const Database& database, const std::string& beginning, std::int64_t time) {
  return Query(database, R"(
      SELECT 1 FROM notice_topic CROSS JOIN sent_notice ON id = notice_id
      WHERE topic BETWEEN ?1 AND ?1 || '~' AND is_last AND time >= ?2)")
      .with(beginning, time)
      .next();
}

std::int64_t count_notices_since(const Database& database, NoticeKind kind, bool is_trial,
                                 std::int64_t time) {
  return Query(database, R"(
      SELECT max(total(via = 'mail'), total(via = 'hook')) FROM sent_notice
      WHERE kind = ? AND trial = ? AND time >= ?)")
      .with(kind, is_trial, time)
      .single<std::int64_t>()
      .value_or(0);
}

void for_each_sent_notice(const Database& database, Period period,
                          const std::function<void(const SentNotice&)>& visit) {
  Query query(database, R"(
      SELECT time, kind, payer, user, trial, via, is_last, readers, addresses, subject
      FROM sent_notice WHERE time >= ? AND time < ? ORDER BY id)");
  query.with(period.begin, period.end);
  for (SentNotice sent;
       query.next(sent.time, sent.kind, sent.payer, sent.user, sent.is_trial, sent.via,
                  sent.is_last, sent.readers, sent.addresses, sent.subject);)
    visit(sent);
}

}  // namespace jobmeter
