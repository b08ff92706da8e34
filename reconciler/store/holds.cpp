#include "reconciler/store/holds.h"

#include <sys/file.h>
#include <unistd.h>

#include <algorithm>
#include <chrono>
#include <nlohmann/json.hpp>
#include <thread>

#include "parsers/text.h"
#include "parsers/values.h"
#include "reconciler/store/check_files.h"

namespace jobmeter {
namespace {

constexpr off_t kLargestHoldsBytes = 2 << 20;
constexpr std::chrono::milliseconds kLongestWaitForTurn{500};

std::mutex turn_to_hold;
std::mutex holds_in_memory_mutex;
std::string holds_in_memory;

// A line is the time, a space, and the rest in JSON. So lapsed ones need no parsing.
bool has_lapsed(std::string_view line, std::int64_t now) {
  const std::int64_t time = parse_integer(line.substr(0, line.find(' '))).value_or(0);
  return time <= now - kHoldS || time > now + kHoldS;
}

std::string unlapsed_lines(std::string_view text, std::int64_t now) {
  std::string kept;
  for (const std::string_view line : split_lines(text)) {
    if (!has_lapsed(line, now)) kept.append(line) += '\n';
  }
  return kept;
}

std::string line_of_hold(const Hold& hold) {
  constexpr int kDecimals = 6;
  nlohmann::json texts = {hold.cluster, hold.user, hold.use.front().payer,
                          hold.use.front().payer_class};
  for (const DayUse& use : hold.use) {
    // Rounded down, so that jobs which just fit together are all admitted.
    const Cost amount{use.amount.parts - use.amount.parts % cost_of_minor(1, kDecimals).parts};
    texts.insert(texts.end(), {use.unit, format_amount(amount, kDecimals)});
  }
  return std::to_string(hold.time) + ' ' +
         texts.dump(-1, ' ', false, nlohmann::json::error_handler_t::replace) + '\n';
}

std::optional<Hold> hold_in_line(std::string_view line) {
  const std::size_t space = line.find(' ');
  const auto row = nlohmann::json::parse(line.substr(space + 1), nullptr, false);
  if (!row.is_array() || row.size() < 6 || !std::ranges::all_of(row, &nlohmann::json::is_string))
    return std::nullopt;
  const auto texts = row.get<std::vector<std::string>>();
  Hold hold{parse_integer(line.substr(0, space)).value_or(0), texts[0], texts[1]};
  for (std::size_t i = 4; i + 1 < texts.size(); i += 2)
    hold.use.push_back(
        {"", texts[2], texts[i], texts[3], parse_amount(texts[i + 1]).value_or(Cost())});
  return hold;
}

}  // namespace

std::vector<Hold> read_holds(const std::filesystem::path& database, std::int64_t now) {
  std::string text;
  {
    const std::scoped_lock lock(holds_in_memory_mutex);
    text = holds_in_memory;
  }
  if (const Descriptor file = open_check_file(database, kHoldsFile, false))
    text += last_lines(file, kLargestHoldsBytes);
  std::vector<Hold> holds;
  for (const std::string_view line : split_lines(text)) {
    if (const auto hold = has_lapsed(line, now) ? std::nullopt : hold_in_line(line))
      holds.push_back(*hold);
  }
  std::ranges::stable_sort(holds, {}, &Hold::time);
  return holds;
}

HoldWriter::HoldWriter(const std::filesystem::path& database)
    : turn_(turn_to_hold, std::defer_lock), file_(open_check_file(database, kHoldsFile, true)) {
  const auto deadline = std::chrono::steady_clock::now() + kLongestWaitForTurn;
  const auto has_turn = [&] {
    return file_ ? flock(file_.get(), LOCK_EX | LOCK_NB) == 0 : turn_.try_lock();
  };
  while (!has_turn() && std::chrono::steady_clock::now() < deadline)
    std::this_thread::sleep_for(std::chrono::milliseconds(1));
}

void HoldWriter::add(const Hold& hold) {
  std::string text = line_of_hold(hold);
  if (!file_) {
    const std::scoped_lock lock(holds_in_memory_mutex);
    holds_in_memory = unlapsed_lines(holds_in_memory, hold.time) + text;
    return;
  }
  // In place, as the service may write this file and no other.
  const std::string all = last_lines(file_, kLargestHoldsBytes);
  const std::string kept = unlapsed_lines(all, hold.time);
  const bool is_mostly_lapsed = 2 * std::ssize(kept) < lseek(file_.get(), 0, SEEK_END);
  if (is_mostly_lapsed && ftruncate(file_.get(), 0) == 0) text = kept + text;
  [[maybe_unused]] const ssize_t written = write(file_.get(), text.data(), text.size());
}

void drop_holds(const std::filesystem::path& database, const std::optional<std::string>& user,
                std::int64_t now) {
  const Descriptor file = open_check_file(database, kHoldsFile, true);
  if (!file || flock(file.get(), LOCK_EX) != 0) return;
  std::string kept;
  for (const Hold& hold : read_holds(database, now)) {
    if (hold.user != user) kept += line_of_hold(hold);
  }
  if (ftruncate(file.get(), 0) != 0) return;
  [[maybe_unused]] const ssize_t written = write(file.get(), kept.data(), kept.size());
}

}  // namespace jobmeter
