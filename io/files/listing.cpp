#include "files/listing.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <glob.h>
#include <sys/stat.h>

#include <algorithm>
#include <array>
#include <filesystem>
#include <memory>
#include <set>

#include "columns/descriptor.h"
#include "columns/names.h"
#include "columns/rows.h"
#include "connector/host.h"
#include "files/archives/archive.h"
#include "files/decode.h"
#include "files/reach.h"

namespace quern::detail {
namespace {

namespace fs = std::filesystem;

using Identity = std::pair<dev_t, ino_t>;

struct FileFunction {
  std::string_view name;
  std::string (*of)(const std::string& path);
};

constexpr auto file_functions = std::to_array<FileFunction>({
    {"file_path()", [](const std::string& path) { return path; }},
    {"file_name()", file_name},
    {"file_stem()", file_stem},
});

// A confined job judges the very file that it has found, lest a link be swapped meanwhile. Its
// reads are then held to that file.
struct stat status_of(const std::string& path) {
  struct stat status {};
  expect_readable(path);
  const Descriptor found(is_confined() ? open(path.c_str(), O_PATH | O_CLOEXEC) : -1);
  if ((found.is_open() ? fstat(found.get(), &status) : stat(path.c_str(), &status)) != 0) {
    throw system_error("cannot open " + printable(path));
  }
  if (is_confined()) {
    expect_readable("/proc/self/fd/" + std::to_string(found.get()), path);
  }
  return status;
}

// For a folder that may be a partition.
void refuse_table_above(const std::string& path) {
  std::error_code ignored;
  for (fs::path folder = fs::canonical(path, ignored);
       folder.filename().string().find('=') != std::string::npos;) {
    folder = folder.parent_path();
    for (const fs::path& log : {folder / "_delta_log", folder / ".hoodie"}) {
      refuse_table_log(fs::exists(log, ignored) ? log.string() : "");
    }
  }
}

// `ancestors` are the folders above, so that a link back to one is an error and not endless.
void add_path(const std::string& path, std::set<Identity> ancestors, std::set<Identity>& seen,
              std::vector<InputFile>& files) {
  const struct stat status = status_of(path);
  if (!S_ISDIR(status.st_mode)) {
    const bool is_regular = S_ISREG(status.st_mode);
    files.push_back({path, is_regular ? static_cast<std::uint64_t>(status.st_size) : 0, is_regular,
                     !seen.emplace(status.st_dev, status.st_ino).second, false,
                     is_regular ? std::make_shared<FileWatch>(state_of(status)) : nullptr});
    return;
  }
  if (ancestors.empty()) {
    refuse_table_above(path);
  }
  if (!ancestors.emplace(status.st_dev, status.st_ino).second) {
    throw Error(printable(path) + " links to a folder that holds it");
  }
  std::error_code failure;
  for (const fs::directory_entry& entry : fs::directory_iterator(path, failure)) {
    const std::string name = entry.path().filename().string();
    if (is_hidden(name)) {
      refuse_table_log(entry.path().string());
    } else {
      add_path(entry.path().string(), ancestors, seen, files);
    }
  }
  if (failure) {
    throw Error("cannot list " + printable(path) + ": " + failure.message());
  }
}

// A name that exists is never a pattern: "prices [2024]" is a folder like any other.
std::vector<std::string> expand(const std::string& input) {
  expect_readable(input);
  std::error_code ignored;
  if (fs::exists(input, ignored) || input.find_first_of("*?[") == std::string::npos) {
    return {input};
  }
  std::string pattern;
  for (const fs::path& part : fs::path(input)) {
    const bool is_literal = fs::exists(pattern / part, ignored);
    pattern = is_literal ? (pattern / part).string() : pattern;
    if (!is_literal) {
      break;
    }
  }
  const std::string rest = input.substr(std::min(pattern.size(), input.size()));
  std::string escaped;
  for (const char c : pattern) {
    escaped += std::string_view("*?[\\").find(c) == std::string_view::npos ? "" : "\\";
    escaped += c;
  }
  glob_t found{};
  const std::unique_ptr<glob_t, decltype(&globfree)> owner(&found, globfree);
  if (glob((escaped + rest).c_str(), GLOB_NOSORT, nullptr, &found) != 0) {
    throw Error("no file matches " + printable(input));
  }
  return {found.gl_pathv, found.gl_pathv + found.gl_pathc};
}

// An input such as "prices.zip/2024/*.csv", as the archive and the part after it.
std::pair<std::string, std::string> archive_and_members(const std::string& input) {
  std::error_code ignored;
  for (std::size_t slash = input.find('/'); slash != std::string::npos;
       slash = input.find('/', slash + 1)) {
    if (const std::string start = input.substr(0, slash);
        is_archive(start) && !fs::is_directory(expand(start).front(), ignored)) {
      return {start, input.substr(slash + 1)};
    }
  }
  return {input, ""};
}

void remove_suffix(std::string& name, std::initializer_list<std::string_view> suffixes) {
  for (const std::string_view suffix : suffixes) {
    if (name.size() > suffix.size() && ends_with_ignoring_case(name, suffix)) {
      name.resize(name.size() - suffix.size());
      return;
    }
  }
}

}  // namespace

std::vector<InputFile> list_inputs(const std::vector<std::string>& inputs) {
  std::vector<InputFile> all;
  std::set<Identity> seen;
  for (std::size_t index = 0; index < inputs.size(); ++index) {
    const auto [input, members] = archive_and_members(inputs[index]);
    if (input == "-") {
      if (std::ranges::any_of(all, &InputFile::is_standard_input)) {
        throw Error::usage("standard input is named twice");
      }
      all.push_back(
          {.path = "stdin", .is_regular = false, .is_standard_input = true, .input = index});
      continue;
    }
    std::vector<InputFile> files;
    for (const std::string& path : expand(input)) {
      expect_readable(path, input);
      add_path(path, {}, seen, files);
    }
    if (files.empty()) {
      throw Error("there are no files in " + printable(input));
    }
    for (InputFile& file : files) {
      file.input = index;
      file.member_pattern = members;
      file.is_repeat = file.is_repeat && members.empty();
    }
    std::ranges::sort(files, {}, &InputFile::path);
    std::ranges::move(files, std::back_inserter(all));
  }
  for (const InputFile& file : all) {
    if (file.watch) {
      outwait(file.watch->listed().changed);
    }
  }
  return all;
}

const std::string& InputFile::stored_path() const { return archive ? archive->file().path : path; }

bool is_hidden(std::string_view name) {
  return name.starts_with('.') ||
         (name.starts_with('_') && name.find('=') == std::string_view::npos);
}

void refuse_table_log(const std::string& path) {
  for (const fs::path& part : fs::path(path)) {
    if (part == "_delta_log" || part == ".hoodie") {
      throw Error(printable(path) + " is the log of a " +
                      (part == ".hoodie" ? "Hudi" : "Delta Lake") +
                      " table, whose files may hold rows that were deleted since",
                  "export the table to plain Parquet; to read the files as they are, name them "
                  "with a glob");
    }
  }
}

InputFile settings_file(const std::string& path) {
  expect_readable(path);
  std::error_code failure;
  if (!fs::is_regular_file(path, failure)) {
    throw Error::usage("cannot read " + printable(path) + ": " +
                       (failure ? failure.message() : "it is not a regular file"));
  }
  return {path, fs::file_size(path)};
}

std::string fingerprint_of(const std::vector<InputFile>& files) {
  std::string lines;
  for (const InputFile& file : files) {
    if (!file.watch) {
      return "";
    }
    lines +=
        fmt::format("{}, of {} bytes and changed at {} ns (ctime {} ns)\n", printable(file.path),
                    file.size, file.watch->listed().modified, file.watch->listed().changed);
  }
  return lines;
}

void expect_as_listed(const InputFile& file) {
  if (file.watch) {
    file.watch->check(file.stored_path());
  }
}

void expect_unchanged(const std::vector<InputFile>& files, Host& host) {
  const auto failure = host.try_each(files.size(), [&](std::size_t i) {
    if (files[i].watch && files[i].watch->is_seen()) {
      expect_as_listed(files[i]);
    }
  });
  if (failure) {
    std::rethrow_exception(failure->exception);
  }
}

bool is_among(const std::string& path, const std::vector<InputFile>& files) {
  struct stat status {};
  std::error_code ignored;
  return stat(path.c_str(), &status) == 0 && S_ISREG(status.st_mode) &&
         std::ranges::any_of(files, [&](const InputFile& file) {
           const bool may_be_it = !file.watch || file.watch->listed().inode == status.st_ino;
           return may_be_it &&
                  fs::equivalent(path, file.is_standard_input ? "/dev/stdin" : file.stored_path(),
                                 ignored);
         });
}

std::string file_name(const std::string& path) { return fs::path(path).filename().string(); }

std::string file_stem(const std::string& path) {
  std::string name(uncompressed_name(file_name(path)));
  remove_suffix(name,
                {".csv", ".txt", ".tsv", ".h5", ".parquet", ".pq", ".jsonl", ".ndjson", ".json"});
  return name;
}

Schema with_file_functions(Schema schema) {
  for (const FileFunction& function : file_functions) {
    schema.push_back({std::string(function.name), Type::Text, true});
  }
  return schema;
}

ColumnPtr file_column(std::size_t function, const std::string& path, std::size_t rows) {
  Column text(Type::Text);
  text.append_text(file_functions.at(function).of(path));
  return share(repeat(text, 0, rows));
}

}  // namespace quern::detail
