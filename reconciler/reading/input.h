#pragma once

// The lines of a file, a compressed file or stdin ("-").

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "parsers/line.h"
#include "reconciler/reading/decompressor.h"
#include "reconciler/reading/scratch_folder.h"

namespace jobmeter {

// An overlong line is skipped up to this length. No log has a longer one, so the file is refused.
inline constexpr std::int64_t kLongestSkippedLineBytes = std::int64_t{128} << 20;

// The same for a hole: the NULs that a crash, or a truncation under a writer, leaves in a file.
inline constexpr std::int64_t kLongestHoleBytes = std::int64_t{1} << 30;

// Errors are thrown as std::runtime_error, without the file's name.
class Input {
 public:
  using Tap = std::function<void(std::string_view bytes)>;

  // `tap` sees each decompressed byte once, in order, before any line that contains it. `opened`,
  // if given, is read in place of opening the path.
  explicit Input(const std::string& path, Tap tap = {}, Descriptor opened = Descriptor());

  // Peeks at the first 64 KiB or so after any hole. Call before the first next_line().
  std::string_view head();

  // Reads a compressed file to its end and starts over, so that nothing of a damaged one is used.
  // `glance` may read some lines first, and throw to spare the rest.
  void check_if_compressed(const std::function<void()>& glance = [] {});
  bool is_compressed() const { return is_compressed_; }

  // Goes on at `offset`, where line `line_number` begins. Call before anything is read.
  void skip_to(std::int64_t offset, std::int64_t line_number);

  // The line's text is valid until the next call. A line with a long hole comes in two, with the
  // same number: up to the hole's first NULs, and from its last one.
  std::optional<Line> next_line();

  std::int64_t bytes_read() const { return bytes_read_; }  // After decompression.
  std::int64_t file_bytes_read() const { return bytes_->file_bytes_read(); }
  std::int64_t next_line_number() const { return line_number_; }

 private:
  bool fill();
  bool skip_hole();

  std::string path_;
  std::optional<ScratchFolder> scratch_;  // For what came through a pipe.
  std::optional<Decompressor> bytes_;
  bool is_compressed_;
  Tap tap_;
  std::string head_;
  std::string_view block_;  // What is left of the last block.
  std::string long_line_;   // A line that lies in several blocks.
  std::string after_hole_;  // A NUL, and the rest of the block in which a hole ended.
  std::int64_t bytes_read_ = 0;
  std::int64_t line_number_ = 1;
  std::int64_t json_line_number_ = 0;  // Of a line that is handed on in pieces.
};

}  // namespace jobmeter
