#include "reconciler/reading/decompressor.h"

#include <archive.h>
#include <fcntl.h>
#include <fmt/format.h>
#include <sys/stat.h>
#include <unistd.h>
#define ZLIB_CONST
#include <zlib.h>

#include <algorithm>
#include <array>
#include <cstring>
#include <stdexcept>
#include <utility>

namespace jobmeter {
namespace {

constexpr std::size_t kBlockBytes = 128 << 10;
constexpr char kGzipMagic = '\x1F';

[[noreturn]] void fail_as_damaged(const char* detail) {
  throw std::runtime_error(fmt::format("the file is damaged or cut short ({})",
                                       detail != nullptr ? detail : "no detail"));
}

}  // namespace

// libarchive does not check a gzip file's checksum, and drops any text behind it.
class Decompressor::Gzip {
 public:
  Gzip() {
    constexpr int kGzipOnly = 16;
    if (inflateInit2(&stream_, MAX_WBITS + kGzipOnly) != Z_OK) throw std::bad_alloc();
  }
  Gzip(const Gzip&) = delete;
  Gzip& operator=(const Gzip&) = delete;
  ~Gzip() { inflateEnd(&stream_); }

  // Takes from the start of `packed`. Text that follows a member is passed on, as `zcat -f` does.
  std::string_view unpack(std::string_view& packed) {
    if (state_ == State::kBetweenMembers) {
      state_ = packed.front() == kGzipMagic ? State::kInMember : State::kInText;
      inflateReset(&stream_);
    }
    if (state_ == State::kInText) return std::exchange(packed, {});
    stream_.next_in = reinterpret_cast<const Bytef*>(packed.data());
    stream_.avail_in = static_cast<uInt>(packed.size());
    stream_.next_out = reinterpret_cast<Bytef*>(block_.data());
    stream_.avail_out = kBlockBytes;
    const int result = inflate(&stream_, Z_NO_FLUSH);
    if (result != Z_OK && result != Z_STREAM_END) fail_as_damaged(stream_.msg);
    if (result == Z_STREAM_END) state_ = State::kBetweenMembers;
    packed.remove_prefix(packed.size() - stream_.avail_in);
    return {block_.data(), kBlockBytes - stream_.avail_out};
  }

  void finish() const {
    if (state_ == State::kInMember) fail_as_damaged("it ends before its checksum");
  }

 private:
  enum class State : std::uint8_t { kBetweenMembers, kInMember, kInText };

  z_stream stream_{};
  State state_ = State::kBetweenMembers;
  std::array<char, kBlockBytes> block_{};
};

class Decompressor::File {
 public:
  File(const std::string& path, Descriptor opened) : descriptor_(std::move(opened)) {
    if (!descriptor_)
      descriptor_ =
          Descriptor(path == "-" ? dup(STDIN_FILENO) : open(path.c_str(), O_RDONLY | O_CLOEXEC));
    if (!descriptor_) throw std::runtime_error(std::strerror(errno));
  }

  // Empty at the end, and after an error.
  std::string_view next_block() {
    const ssize_t size = TEMP_FAILURE_RETRY(read(descriptor_.get(), block_.data(), block_.size()));
    if (size < 0) error = errno;
    return {block_.data(), static_cast<std::size_t>(std::max<ssize_t>(size, 0))};
  }

  std::int64_t size() const {  // 0 for a pipe.
    struct stat status {};
    return fstat(descriptor_.get(), &status) == 0 && S_ISREG(status.st_mode) ? status.st_size : 0;
  }

  int error = 0;

 private:
  Descriptor descriptor_;
  std::array<char, kBlockBytes> block_;
};

Decompressor::Decompressor(const std::string& path, Descriptor opened)
    : file_(std::make_unique<File>(path, std::move(opened))),
      archive_(archive_read_new(), archive_read_free) {
  // Only compressors. The filter for uuencoded text would take a user's account for the file.
  for (const auto support :
       {archive_read_support_filter_bzip2, archive_read_support_filter_compress,
        archive_read_support_filter_lz4, archive_read_support_filter_lzip,
        archive_read_support_filter_lzma, archive_read_support_filter_lzop,
        archive_read_support_filter_xz, archive_read_support_filter_zstd,
        archive_read_support_format_raw, archive_read_support_format_empty}) {
    support(archive_.get());
  }
  const auto read_block = [](archive*, void* file, const void** bytes) -> la_ssize_t {
    const std::string_view block = static_cast<File*>(file)->next_block();
    *bytes = block.data();
    return static_cast<File*>(file)->error != 0 ? -1 : std::ssize(block);
  };
  if (archive_read_open(archive_.get(), file_.get(), nullptr, read_block, nullptr) != ARCHIVE_OK)
    fail();
  file_bytes_ = file_->size();
  archive_entry* entry = nullptr;
  const int result = archive_read_next_header(archive_.get(), &entry);
  if (result < ARCHIVE_WARN) fail();
  at_end_ = result == ARCHIVE_EOF;
  pending_ = from_archive();
  if (pending_.starts_with("\x1F\x8B")) gzip_ = std::make_unique<Gzip>();
}

Decompressor::~Decompressor() = default;

std::string_view Decompressor::next_block() {
  std::string_view block;
  while (block.empty()) {
    if (pending_.empty()) pending_ = from_archive();
    if (pending_.empty()) break;
    block = gzip_ ? gzip_->unpack(pending_) : std::exchange(pending_, {});
  }
  if (block.empty() && gzip_) gzip_->finish();
  return block;
}

bool Decompressor::is_compressed() const {
  return gzip_ || archive_filter_count(archive_.get()) > 1;
}

std::int64_t Decompressor::file_bytes_read() const {
  return archive_filter_bytes(archive_.get(), -1);
}

std::string_view Decompressor::from_archive() {
  if (at_end_) return {};
  const void* bytes = nullptr;
  std::size_t size = 0;
  la_int64_t offset = 0;
  const int result = archive_read_data_block(archive_.get(), &bytes, &size, &offset);
  if (result < ARCHIVE_WARN) fail();
  at_end_ = result == ARCHIVE_EOF;
  if (!at_end_) return {static_cast<const char*>(bytes), size};
  if (archive_filter_count(archive_.get()) > 1 && file_bytes_read() < file_bytes_) {
    fail_as_damaged("something follows the compressed data");
  }
  return {};
}

void Decompressor::fail() const {
  if (file_->error != 0) throw std::runtime_error(std::strerror(file_->error));
  const int code = archive_errno(archive_.get());
  if (code > 0 && code != EILSEQ && code != EINVAL) throw std::runtime_error(std::strerror(code));
  fail_as_damaged(archive_error_string(archive_.get()));
}

}  // namespace jobmeter
