#pragma once

// Hands letters to sendmail and to the hook, and logs each as soon as it is taken. So a crash
// repeats at most the one that was under way. The database is closed meanwhile, and no reconcile
// waits.

#include <filesystem>
#include <iosfwd>
#include <vector>

#include "reconciler/actions/notices/outbox.h"

namespace jobmeter {

// Prints a line for each. False if any failed, which is then still due.
bool deliver(const std::filesystem::path& database, const std::vector<Letter>& letters,
             const NoticeSettings& settings, std::ostream& out);

// For a dry run: each in full.
void print_letters(std::ostream& out, const std::vector<Letter>& letters);

}  // namespace jobmeter
