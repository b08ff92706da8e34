#pragma once

// One message to one or more readers, who may all see everything in it.

#include <map>
#include <nlohmann/json.hpp>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "reconciler/billing/policy.h"
#include "reconciler/store/notice_log.h"

namespace jobmeter {

// Each piece is wrapped, and has its control characters spelled out.
class NoticeText {
 public:
  void paragraph(std::string_view text);
  void lines(const std::vector<std::string>& texts);  // With no gaps between them.
  void list_item(std::string_view text);
  void count_the_rest(std::size_t all, std::size_t most_listed);  // An item "And 3 more.", if any.
  void more_of_item(std::string_view text);
  void line_to_copy(std::string_view text);
  void append(const NoticeText& more);

  const std::string& str() const { return text_; }

 private:
  void leave_a_gap();

  std::string text_;
};

struct Attachment {
  std::string name;  // Without an ending.
  std::string html;  // It is sent as a PDF where that can be made.
};

// What tells whether a notice is due, and to whom.
struct NoticeHead : NoticeOwner {
  std::vector<std::string> topics;  // Without people's names.
  std::vector<std::string> users;   // Its readers. A notice on health has the administrators.
  std::vector<std::string> other_addresses;
};

struct NoticeBody {
  std::string subject;
  NoticeText text;
  std::string page;                                 // Below the pages' address, such as "/jobs/12".
  std::string command;                              // Shows the same, where the site has no pages.
  nlohmann::json facts = nlohmann::json::object();  // For the hook.
  std::optional<Attachment> attachment;
};

// "1,200 SU", "12.50 EUR"
std::string amount_in_words(Cost amount, std::string_view unit, const Currency& currency);

// "12.oak (relax)", with its cluster where there are several.
std::string job_in_words(const Database& database, std::string_view job_id,
                         const std::string& cluster, const std::string& job_name);

// Quoted for the shell if it has to be.
std::string shell_word(const std::string& word);

// The payer's own, or else those of the nearest payer above it that has any.
std::vector<std::string> nearest_managers(const Payers& payers, const std::string& payer,
                                          std::int64_t now);

// What was charged for something, in each unit and in money.
struct Worth {
  std::map<std::string, Cost> units;  // All but the currency, and none that is 0.
  Cost charged_money;
  std::optional<Cost> money;  // That, and the units that have a price.

  // These two leave `money` to the caller.
  void add(std::string_view unit, Cost amount, const Currency& currency);
  void add(const Worth& other);

  bool is_known() const { return money || !units.empty(); }
  bool is_nothing(const Currency& currency) const;
  bool values_units() const { return money.value_or(Cost()) - charged_money >= kNextToNothing; }
  // False where it would leave out units that have no price.
  bool is_told_by_money() const { return money && (units.empty() || values_units()); }
  // "12.00 EUR", "400 SU" or "400 SU, worth 12.00 EUR".
  std::string text(const Currency& currency) const;
  nlohmann::json facts(const Currency& currency) const;
};

}  // namespace jobmeter
