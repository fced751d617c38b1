// File descriptors and whole files, with errors that name the path and the cause.
#pragma once

#include <cstdint>
#include <filesystem>
#include <string>
#include <string_view>
#include <utility>

namespace tune {

class Descriptor {
 public:
  Descriptor() = default;
  explicit Descriptor(int number) : number_(number) {}
  Descriptor(Descriptor&& other) noexcept : number_(std::exchange(other.number_, -1)) {}
  Descriptor& operator=(Descriptor&& other) noexcept {
    std::swap(number_, other.number_);
    return *this;
  }
  ~Descriptor();

  [[nodiscard]] int get() const { return number_; }
  explicit operator bool() const { return number_ >= 0; }

 private:
  int number_ = -1;
};

// The text of errno.
std::string system_error_text();

// False, with errno set, if not everything was written.
bool write_all(int descriptor, std::string_view bytes);

// These throw InputError.
std::string read_file(const std::filesystem::path& path, std::uint64_t max_bytes);
// Up to `count` bytes from `offset`.
std::string read_file_part(const std::filesystem::path& path, std::uint64_t offset, std::size_t count);
void create_parent_folders(const std::filesystem::path& path);
// The absolute path that `path` leads to through all symbolic links. It need not exist.
std::filesystem::path link_target(const std::filesystem::path& path);

struct WriteOptions {
  bool is_private = false;  // Only its owner may read a new file.
};

// Creates the folders, and leaves the whole new file or whatever was there before. An existing file keeps its
// mode, and a symbolic link is written through. For files of Truetune's own: an OutputGuard writes the
// user's.
void write_file_atomically(const std::filesystem::path& path, std::string_view contents,
                           const WriteOptions& options = {});
void append_to_file(const std::filesystem::path& path, std::string_view text);

// By their names alone. A folder is within itself.
bool is_within(const std::filesystem::path& path, const std::filesystem::path& folder);
// Text that changes when the file is written or replaced; empty if there is no such file.
std::string file_stamp(const std::filesystem::path& path);

// 32 hexadecimal digits of XXH3.
std::string hash_bytes(std::string_view bytes);
std::string hash_file(const std::filesystem::path& path);

// Text in the encoding that its byte order mark names, as UTF-8 without a mark. Text with no mark is UTF-8
// already, and is not vetted: a stray Latin-1 byte stays, so that a file's name still finds the file. Throws
// InputError for more than 1 GiB of another encoding.
std::string as_utf8(std::string_view bytes);
// The same without a copy. The result is part of `bytes`, or else it is `converted`.
std::string_view as_utf8(std::string_view bytes, std::string& converted);
// Converts nothing, for callers that count a file's bytes.
std::string_view without_byte_order_mark(std::string_view bytes);

}  // namespace tune
