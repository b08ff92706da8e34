#pragma once

// The bytes of a file, a compressed file or stdin ("-").

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>

#include "common/descriptor.h"

struct archive;

namespace jobmeter {

// Errors are thrown as std::runtime_error, without the file's name.
class Decompressor {
 public:
  explicit Decompressor(const std::string& path, Descriptor opened = Descriptor());
  ~Decompressor();

  // Empty at the end, by when any checksum has been checked. A block is valid until the next call.
  std::string_view next_block();

  bool is_compressed() const;
  std::int64_t file_bytes_read() const;

 private:
  class File;
  class Gzip;

  std::string_view from_archive();
  [[noreturn]] void fail() const;

  std::unique_ptr<File> file_;
  std::unique_ptr<archive, int (*)(archive*)> archive_;
  std::unique_ptr<Gzip> gzip_;
  std::string_view pending_;     // From the archive, and not yet handed on.
  std::int64_t file_bytes_ = 0;  // 0 for a pipe.
  bool at_end_ = false;
};

}  // namespace jobmeter
