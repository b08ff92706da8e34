#pragma once

// Collects the notices that are due. It decides, for every kind, whether one has been sent, who
// gets it, and whether there is room for it. It sends nothing.

#include <cstdint>
#include <functional>
#include <map>
#include <set>
#include <string>
#include <vector>

#include "reconciler/actions/notices/notice.h"
#include "reconciler/actions/notices/settings.h"
#include "reconciler/answers/caveats.h"

namespace jobmeter {

// A notice that is ready to go.
struct Letter {
  NoticeHead head;  // In a trial, it has the administrators as its readers.
  NoticeBody body;  // Its text has the site's lines and the link.
  std::string link;
  std::vector<std::string> addresses;
  std::set<Via> ways;          // Those that it is to go now.
  bool lacks_address = false;  // So it is not done with, even once it has gone those ways.
};

struct DueNotices {
  std::vector<Letter> letters;
  std::map<NoticeKind, std::int64_t> held_back;  // By a rule's `most`.
  std::set<std::string> users_without_address;
  std::set<std::string> payers_without_reader;
  Caveats caveats;
};

class Outbox {
 public:
  // `database` must have been opened to read. Settings with no way to send are for a dry run, which
  // then shows the mails.
  Outbox(const Database& database, const NoticeSettings& settings, std::int64_t now);

  const Database& database() const { return database_; }
  const Policy& policy() const;
  std::int64_t now() const { return now_; }
  DueNotices& due() { return due_; }

  bool was_told(const NoticeRule& rule, const std::string& topic, const std::string& payer = "",
                const std::string& user = "") const;

  // Calls `write` only if the notice is to be sent now. The rule gives the head its kind.
  void offer(const NoticeRule& rule, NoticeHead head, const std::function<NoticeBody()>& write);

 private:
  std::vector<std::string> addresses_of(const NoticeHead& head);
  std::set<Via> ways_left(const NoticeHead& head) const;
  bool take_room(const NoticeRule& rule);
  void frame(Letter& letter, const NoticeRule& rule, const std::string& trial_note) const;

  const Database& database_;
  const NoticeSettings& settings_;
  const std::int64_t now_;
  const std::set<Via> ways_;
  const Contacts contacts_;
  std::map<NoticeKind, std::int64_t> room_;
  DueNotices due_;
};

}  // namespace jobmeter
