#include "reconciler/actions/notices/outbox.h"

#include <fmt/format.h>

#include <algorithm>
#include <ctime>

#include "parsers/text.h"
#include "reconciler/model/erasure.h"
#include "reconciler/store/policy.h"

namespace jobmeter {
namespace {

void add_site_lines(NoticeText& text, std::string_view lines) {
  if (lines.empty()) return;
  const std::vector<std::string_view> parts = split(lines, "\n");
  text.lines({parts.begin(), parts.end()});
}

}  // namespace

Outbox::Outbox(const Database& database, const NoticeSettings& settings, std::int64_t now)
    : database_(database),
      settings_(settings),
      now_(now),
      ways_(settings.ways().empty() ? std::set{Via::kMail} : settings.ways()),
      contacts_(read_contacts(database)) {}

const Policy& Outbox::policy() const { return policy_of(database_); }

bool Outbox::was_told(const NoticeRule& rule, const std::string& topic, const std::string& payer,
                      const std::string& user) const {
  return state_of_topic(database_, {rule.kind, payer, user, rule.is_trial}, topic).is_told;
}

std::vector<std::string> Outbox::addresses_of(const NoticeHead& head) {
  std::vector<std::string> addresses = head.other_addresses;
  for (const std::string& user : head.users) {
    const auto address = settings_.address_of(user, contacts_);
    if (!address && settings_.from) due_.users_without_address.insert(user);
    if (address && std::ranges::count(addresses, *address) == 0) addresses.push_back(*address);
  }
  return addresses;
}

std::set<Via> Outbox::ways_left(const NoticeHead& head) const {
  std::set<Via> left;
  for (const std::string& topic : head.topics) {
    const TopicState state = state_of_topic(database_, head, topic);
    for (const Via via : ways_) {
      if (!state.is_told && !state.sent_via.contains(via)) left.insert(via);
    }
  }
  return left;
}

// By the real clock, so that no --at gets round it.
bool Outbox::take_room(const NoticeRule& rule) {
  const auto [room, is_new] = room_.try_emplace(rule.kind, rule.most);
  if (is_new)
    room->second -=
        count_notices_since(database_, rule.kind, rule.is_trial, std::time(nullptr) - kDayS);
  if (room->second-- > 0) return true;
  ++due_.held_back[rule.kind];
  return false;
}

void Outbox::frame(Letter& letter, const NoticeRule& rule, const std::string& trial_note) const {
  NoticeBody& body = letter.body;
  NoticeText text;
  if (!trial_note.empty()) {
    body.subject = "[trial] " + body.subject;
    body.facts.clear();  // So that a hook cannot act on a trial.
    text.paragraph(trial_note);
  }
  add_site_lines(text, rule.opening);
  text.append(body.text);
  if (!settings_.web_url.empty() && !body.page.empty()) letter.link = settings_.web_url + body.page;
  if (!letter.link.empty() || !body.command.empty()) {
    text.paragraph(letter.link.empty() ? "To see more, run:" : "To see more:");
    text.line_to_copy(letter.link.empty() ? body.command : letter.link);
  }
  add_site_lines(text, rule.closing);
  body.text = text;
}

void Outbox::offer(const NoticeRule& rule, NoticeHead head,
                   const std::function<NoticeBody()>& write) {
  head.kind = rule.kind;
  head.is_trial = rule.is_trial;
  std::set<Via> ways = ways_left(head);
  if (ways.empty()) return;
  const bool is_for_administrators = rule.kind == NoticeKind::kHealth;
  std::erase_if(head.users, is_pseudonym);
  const bool has_exempt = std::erase_if(head.users, [&](const std::string& user) {
                            return rule.exempt_users.contains(user);
                          }) > 0;
  const bool has_reader = !head.users.empty() || !head.other_addresses.empty();
  if (!has_reader && !is_for_administrators) {
    if (has_exempt || head.payer.empty()) return;
    if (ways.contains(Via::kMail)) due_.payers_without_reader.insert(head.payer);
  }
  std::vector<std::string> addresses = addresses_of(head);
  std::string trial_note;
  if (rule.is_trial && !is_for_administrators) {
    trial_note = addresses.empty() ? "This is a trial. The real notice has no address to go to."
                                   : fmt::format("This is a trial. The real notice would go to {}.",
                                                 fmt::join(addresses, ", "));
  }
  if (rule.is_trial || is_for_administrators) {
    head.users = settings_.administrators;
    head.other_addresses = settings_.administrators_addresses;
    addresses = addresses_of(head);
  }
  const bool lacks_address = addresses.empty() && settings_.from && ways.erase(Via::kMail) > 0;
  if (ways.empty() || !take_room(rule)) return;
  due_.letters.push_back({std::move(head), write(), "", addresses, ways, lacks_address});
  frame(due_.letters.back(), rule, trial_note);
}

}  // namespace jobmeter
