// Whose names are erased, and what stands in their place.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>

#include "reconciler/model/run.h"

namespace jobmeter {

inline constexpr std::string_view kPseudonymPrefix = "erased-";
inline constexpr const char* kErasedText = "(erased)";

bool is_pseudonym(std::string_view name);

class Erasures {
 public:
  Erasures() = default;
  // `salt` is the database's own, so that a name has other pseudonyms elsewhere.
  explicit Erasures(std::int64_t salt) : salt_(salt) {}

  // Of the user with that pseudonym, or else of everyone.
  void add(const std::optional<std::string>& pseudonym, std::int64_t until);

  bool empty() const { return until_by_pseudonym_.empty() && everyone_until_ == 0; }

  // A pseudonym is its own.
  std::string pseudonym_of(std::string_view name) const;

  // Whether that very user was erased after `time`.
  bool has_user(std::string_view user, std::int64_t time) const;
  bool covers(std::string_view user, std::int64_t start_time, std::int64_t end_time) const;
  bool covers(const Run& run) const { return covers(run.user, run.start_time, run.end_time); }
  // Whether some word of the text is the name of a user who was erased after `time`.
  bool has_user_in(std::string_view text, std::int64_t time) const;

  // The pseudonym where `name` is the user's own, as that of a private group is.
  std::string unless_named_after(std::string_view user, std::string_view name) const;
  // The pseudonym if has_user(), and else the name.
  std::string erased_if_due(std::string_view name, std::int64_t time) const;

  void erase(Run& run) const;

 private:
  std::int64_t salt_ = 0;
  std::map<std::string, std::int64_t> until_by_pseudonym_;
  std::int64_t everyone_until_ = 0;
};

// Whether `word` stands in `text` with no letter, digit or underscore beside it.
bool has_word(std::string_view text, std::string_view word);

}  // namespace jobmeter
