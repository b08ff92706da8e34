#include "reconciler/reading/input.h"

#include <fmt/format.h>

#include <algorithm>
#include <fstream>
#include <stdexcept>
#include <utility>

#include "parsers/json_start.h"

namespace jobmeter {
namespace {

constexpr std::size_t kShortestHoleBytes = 4096;

bool is_all_nuls(std::string_view bytes) {
  return bytes.starts_with('\0') && bytes.substr(1) == bytes.substr(0, bytes.size() - 1);
}

}  // namespace

Input::Input(const std::string& path, Tap tap, Descriptor opened)
    : path_(path),
      bytes_(std::in_place, path, std::move(opened)),
      is_compressed_(bytes_->is_compressed()),
      tap_(std::move(tap)) {}

std::string_view Input::head() {
  constexpr std::size_t kHeadBytes = 64 << 10;
  while (head_.size() < kHeadBytes && fill()) {
    head_ += block_;
    if (head_.size() < kShortestHoleBytes || !is_all_nuls(head_)) continue;
    skip_hole();
    head_ = block_;
  }
  return block_ = head_;
}

void Input::check_if_compressed(const std::function<void()>& glance) {
  if (!is_compressed_) return;
  Tap tap = std::exchange(tap_, {});
  std::ofstream copy;
  if (path_ == "-" || !std::filesystem::is_regular_file(path_)) {
    path_ = scratch_.emplace() / "input";
    copy.open(path_, std::ios::binary);
    tap_ = [&](std::string_view bytes) {
      if (!(copy << bytes).flush())
        throw std::system_error(errno, std::generic_category(), "cannot write " + path_);
    };
    tap_(head_);
  }
  glance();
  while (next_line()) {
  }
  bytes_.emplace(path_);
  tap_ = std::move(tap);
  head_.clear();
  bytes_read_ = 0;
  line_number_ = 1;
}

void Input::skip_to(std::int64_t offset, std::int64_t line_number) {
  while (bytes_read_ < offset && fill()) {
  }
  const auto beyond = static_cast<std::size_t>(std::max<std::int64_t>(bytes_read_ - offset, 0));
  block_ = block_.substr(block_.size() - beyond);
  line_number_ = line_number;
}

std::optional<Line> Input::next_line() {
  Line line{.number = line_number_, .offset = bytes_read_ - std::ssize(block_)};
  std::size_t end = block_.find('\n');
  if (end != block_.npos && end <= kLongestRecordBytes) {
    line.text = block_.substr(0, end);
  } else {
    long_line_.clear();
    while (true) {
      const std::string_view part = block_.substr(0, end);
      line.too_long = line.too_long || long_line_.size() + part.size() > kLongestRecordBytes;
      if (!line.too_long) long_line_ += part;
      if (end != block_.npos) break;
      if (part.size() >= kShortestHoleBytes &&
          is_all_nuls(part.substr(part.size() - kShortestHoleBytes))) {
        line.text = long_line_;
        line.terminated = skip_hole();
        return line;
      }
      // sacct's JSON may be one line of any length, and its reader takes that in pieces.
      constexpr std::size_t kJsonPieceBytes = 1 << 20;
      if (long_line_.size() >= kJsonPieceBytes &&
          (json_line_number_ == line_number_ || may_begin_json_export(long_line_))) {
        json_line_number_ = line_number_;
        block_ = {};
        line.text = long_line_;
        line.terminated = false;
        return line;
      }
      if (bytes_read_ - line.offset > kLongestSkippedLineBytes) {
        throw std::runtime_error(fmt::format("line {} is longer than {} MiB", line.number,
                                             kLongestSkippedLineBytes >> 20));
      }
      if (!fill()) break;
      end = block_.find('\n');
    }
    line.text = long_line_;
    line.terminated = end != block_.npos;
    if (!line.terminated) return long_line_.empty() ? std::nullopt : std::optional(line);
  }
  block_.remove_prefix(end + 1);
  ++line_number_;
  return line;
}

// For a block that ends in a NUL. False if nothing follows the hole.
bool Input::skip_hole() {
  const std::int64_t start = bytes_read_;
  while (fill() && is_all_nuls(block_)) {
    if (bytes_read_ - start <= kLongestHoleBytes) continue;
    throw std::runtime_error(fmt::format("line {} has more than {} GiB of NUL bytes", line_number_,
                                         kLongestHoleBytes >> 30));
  }
  if (block_.empty()) return false;
  block_ = after_hole_.assign(1, '\0').append(block_.substr(block_.find_first_not_of('\0')));
  return true;
}

bool Input::fill() {
  block_ = bytes_->next_block();
  bytes_read_ += std::ssize(block_);
  if (tap_) tap_(block_);
  return !block_.empty();
}

}  // namespace jobmeter
