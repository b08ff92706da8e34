#include "reconciler/pipeline/input.h"

#include <archive.h>
#include <fmt/format.h>

#include <algorithm>
#include <cstring>
#include <stdexcept>

namespace jobmeter {

Input::Input(const std::string& path, Tap tap)
    : archive_(archive_read_new(), archive_read_free), tap_(std::move(tap)) {
  constexpr std::size_t kBlockBytes = 128 << 10;  // Small enough to stay in the CPU's cache.
  archive_read_support_filter_all(archive_.get());
  archive_read_support_format_raw(archive_.get());
  archive_read_support_format_empty(archive_.get());
  const char* const name = path == "-" ? nullptr : path.c_str();
  if (archive_read_open_filename(archive_.get(), name, kBlockBytes) != ARCHIVE_OK) fail();
  archive_entry* entry = nullptr;
  const int result = archive_read_next_header(archive_.get(), &entry);
  if (result < ARCHIVE_WARN) fail();
  at_end_ = result == ARCHIVE_EOF;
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

std::int64_t Input::file_bytes_read() const { return archive_filter_bytes(archive_.get(), -1); }

bool Input::fill() {
  block_ = {};
  if (at_end_) return false;
  const void* bytes = nullptr;
  std::size_t size = 0;
  la_int64_t offset = 0;
  const int result = archive_read_data_block(archive_.get(), &bytes, &size, &offset);
  if (result < ARCHIVE_WARN) fail();
  at_end_ = result == ARCHIVE_EOF;
  if (at_end_) return false;
  block_ = {static_cast<const char*>(bytes), size};
  bytes_read_ += std::ssize(block_);
  if (tap_) tap_(block_);
  return true;
}

void Input::fail() const {
  const int code = archive_errno(archive_.get());
  const char* const message = archive_error_string(archive_.get());
  if (code > 0 && code != EILSEQ && code != EINVAL) throw std::runtime_error(std::strerror(code));
  throw std::runtime_error(fmt::format("the file is damaged or cut short ({})",
                                       message != nullptr ? message : "no detail"));
}

}  // namespace jobmeter
