#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <iostream>

#include "parsers/text.h"
#include "reconciler/commands/commands.h"
#include "reconciler/commands/confirmation.h"
#include "reconciler/loading/restoring.h"
#include "reconciler/model/wording.h"

namespace jobmeter {
namespace {

std::vector<Closing> closings_only_in(const Survey& one, const Survey& other) {
  std::vector<Closing> closings = one.closings.value_or(std::vector<Closing>());
  const std::vector<Closing> others = other.closings.value_or(std::vector<Closing>());
  std::erase_if(closings, [&](const Closing& closing) {
    return std::ranges::any_of(others, [&](const Closing& same) {
      return same.month == closing.month && same.made.time == closing.made.time;
    });
  });
  return closings;
}

// The numbers that stand in `one` and are void in `other`.
std::vector<std::string> numbers_only_in(const Survey& one, const Survey& other) {
  std::vector<std::string> numbers;
  if (!one.numbers || !other.numbers) return numbers;
  const std::vector<GivenNumber>& others = other.numbers->known;
  for (const GivenNumber& given : one.numbers->known) {
    const auto same = std::ranges::lower_bound(others, given.number, {}, &GivenNumber::number);
    if (!given.is_void && same != others.end() && same->number == given.number && same->is_void)
      numbers.push_back(std::to_string(given.number));
  }
  return numbers;
}

std::string present_state_in_words(const Survey& present) {
  if (present.state == Survey::State::kMissing) return "There is no database in its place.";
  if (present.state == Survey::State::kDamaged)
    return fmt::format("The present database is damaged: {}.", present.damage);
  return fmt::format("The present database has {}.", counted(present.runs.value_or(0), "run"));
}

void print_restore_plan(const Restore& restore) {
  const Survey& present = restore.present();
  const Survey& restored = restore.restored();
  const auto say = [](const std::string& sentence) { std::cout << printable(sentence) << '\n'; };
  say(fmt::format("The backup is sound, and has {}. {}", counted(restored.runs.value_or(0), "run"),
                  present_state_in_words(present)));
  say("Every change since the backup is undone, also those to rates, payers, grants and "
      "decisions.");
  const auto say_closings = [&](std::string_view what, const std::vector<Closing>& closings) {
    for (const Closing& closing : closings) {
      say(fmt::format("{}: the closing of {}, by {} on {}.", what, closing.month, closing.made.name,
                      restore.calendar().day(closing.made.time)));
    }
  };
  if (present.closings) {
    const std::vector<Closing> undone = closings_only_in(present, restored);
    if (undone.empty()) say("No closing is undone.");
    say_closings("Undone", undone);
    say_closings("In force again", closings_only_in(restored, present));
  } else {
    say(restored.closings && !restored.closings->empty()
            ? fmt::format("Any closing of a month after {} is undone.",
                          restored.closings->back().month)
            : "The backup has no closed month, so any closing is undone.");
  }
  for (std::size_t i = restored.erasures.size(); i < present.erasures.size(); ++i) {
    say(fmt::format(
        "Undone: the erasure by {} on {}. Its names come back, until you erase them again.",
        present.erasures[i].name, restore.calendar().date_time(present.erasures[i].time)));
  }
  for (const auto& [kind, count] : present.sent_notices) {
    const std::int64_t kept =
        restored.sent_notices.contains(kind) ? restored.sent_notices.at(kind) : 0;
    if (count > kept)
      say(fmt::format("Undone: the log of {} of the kind {}. What still holds is sent again.",
                      counted(count - kept, "notice"), kind));
  }
  if (const auto numbers = numbers_only_in(present, restored); !numbers.empty())
    say(fmt::format("These invoice numbers become void: {}.", first_few(numbers)));
  if (const auto numbers = numbers_only_in(restored, present); !numbers.empty())
    say(fmt::format("These invoice numbers stand again: {}.", first_few(numbers)));
  const std::int64_t last = restored.numbers.value_or(GivenNumbers()).last;
  if (last > 0) say(fmt::format("The next invoice gets the number {}.", last + 1));
  std::cout.flush();
  if (!restore.knows_last_number()) {
    warn(
        "nothing here tells which invoice numbers were given after the backup. If any were, "
        "restore with --last-invoice-number before you close a month");
  }
}

void confirm_restore(const Arguments& arguments) {
  if (arguments.has("yes")) return;
  if (isatty(STDIN_FILENO) == 0)
    throw std::runtime_error("nothing was restored: there is no terminal to ask on, so give --yes");
  if (!user_confirms("Put the backup in place?")) throw std::runtime_error("nothing was restored");
}

int run_restore(const Arguments& arguments) {
  constexpr std::int64_t kHighestNumber = 999'999'999'999'999;
  const RestoreRequest request{arguments.require("db"), arguments.operands[0],
                               arguments.count("last-invoice-number").value_or(0),
                               arguments.has("dry-run")};
  if (request.last_invoice_number > kHighestNumber)
    throw UsageError("--last-invoice-number takes at most 15 digits");
  Restore restore(request, arguments.schedulers);
  print_restore_plan(restore);
  if (request.is_dry_run) {
    std::cout << kDryRunSentence << '\n';
    return kExitDone;
  }
  confirm_restore(arguments);
  const auto kept = restore.carry_out();
  std::cout << "Restored. The next reconcile reads what came after the backup.\n";
  if (kept) std::cout << printable("The database as it was is kept as " + kept->string()) << '\n';
  return kExitDone;
}

}  // namespace

Command restore_command() {
  return {.name = "restore",
          .summary = "Put a backup in the place of the database",
          .details =
              "It checks the backup, lists the closings, erasures and notices that it would undo, "
              "and asks. The "
              "present database is kept\nbeside the new one. The service and the timer may "
              "go on running. No invoice number is given twice.",
          .operands = {"BACKUP", 1, 1},
          .options = {db_option(),
                      {"dry-run", "", "only check the backup, and show what it would undo"},
                      {"yes", "", "do not ask"},
                      {"last-invoice-number", "N",
                       "the highest number given so far, if the database's folder was lost"}},
          .run = run_restore};
}

}  // namespace jobmeter
