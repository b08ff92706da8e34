#include "reconciler/model/erasure.h"

#include <fmt/format.h>

#include <algorithm>
#include <cctype>

#include "parsers/text.h"
#include "reconciler/model/digest.h"

namespace jobmeter {
namespace {

constexpr std::size_t kPseudonymDigits = 12;

bool is_of_a_word(char c) { return std::isalnum(static_cast<unsigned char>(c)) != 0 || c == '_'; }

}  // namespace

bool is_pseudonym(std::string_view name) {
  return name.size() == kPseudonymPrefix.size() + kPseudonymDigits &&
         name.starts_with(kPseudonymPrefix);
}

bool has_word(std::string_view text, std::string_view word) {
  for (std::size_t at = text.find(word); at != text.npos; at = text.find(word, at + 1)) {
    const std::size_t end = at + word.size();
    if ((at == 0 || !is_of_a_word(text[at - 1])) &&
        (end == text.size() || !is_of_a_word(text[end])))
      return true;
  }
  return false;
}

void Erasures::add(const std::optional<std::string>& pseudonym, std::int64_t until) {
  std::int64_t& known = pseudonym ? until_by_pseudonym_[*pseudonym] : everyone_until_;
  known = std::max(known, until);
}

std::string Erasures::pseudonym_of(std::string_view name) const {
  if (is_pseudonym(name)) return std::string(name);
  const auto digest = static_cast<std::uint64_t>(digest_of(name, salt_));
  return fmt::format("{}{:0{}x}", kPseudonymPrefix, digest >> (64 - 4 * kPseudonymDigits),
                     kPseudonymDigits);
}

bool Erasures::has_user(std::string_view user, std::int64_t time) const {
  if (until_by_pseudonym_.empty()) return false;
  const auto found = until_by_pseudonym_.find(pseudonym_of(user));
  return found != until_by_pseudonym_.end() && time < found->second;
}

bool Erasures::covers(std::string_view user, std::int64_t start_time, std::int64_t end_time) const {
  return is_pseudonym(user) || end_time < everyone_until_ || has_user(user, start_time);
}

bool Erasures::has_user_in(std::string_view text, std::int64_t time) const {
  return !until_by_pseudonym_.empty() &&
         std::ranges::any_of(split(text, " \t=;:,|@/\"'()", EmptyParts::kDrop),
                             [&](std::string_view word) { return has_user(word, time); });
}

std::string Erasures::unless_named_after(std::string_view user, std::string_view name) const {
  const bool is_the_same = name == user || (is_pseudonym(user) && pseudonym_of(name) == user);
  return is_the_same ? pseudonym_of(user) : std::string(name);
}

std::string Erasures::erased_if_due(std::string_view name, std::int64_t time) const {
  return has_user(name, time) ? pseudonym_of(name) : std::string(name);
}

void Erasures::erase(Run& run) const {
  for (std::string* name : {&run.group, &run.account, &run.project})
    *name = unless_named_after(run.user, *name);
  run.user = pseudonym_of(run.user);
  run.job_name.clear();
  if (run.digest) run.digest = content_digest(run);
}

}  // namespace jobmeter
