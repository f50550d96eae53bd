#include "web/people.h"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <openssl/rand.h>
#include <openssl/sha.h>

#include <algorithm>
#include <array>

#include "web/files.h"
#include "web/workspace.h"

namespace quern::web {
namespace {

using Bits256 = std::array<unsigned char, SHA256_DIGEST_LENGTH>;

std::string hexadecimal(const Bits256& bits) { return fmt::format("{:02x}", fmt::join(bits, "")); }

fs::path file_of(const std::string& workspace, const std::string& name) {
  if (!is_plain_name(name)) {
    throw Error::usage(in_quotes(name) + " is not a name", plain_name_rule);
  }
  return fs::path(workspace) / people_folder / (name + ".json");
}

// With the hashes of their tokens.
std::vector<std::pair<Person, std::string>> listed_in(const fs::path& workspace) {
  std::vector<std::pair<Person, std::string>> all;
  for (const fs::directory_entry& file : fs::directory_iterator(workspace / people_folder)) {
    if (const Json own = read_json(file.path());
        own.contains("sha256") && file.path().extension() == ".json") {
      all.emplace_back(Person{file.path().stem(), own.value("groups", std::vector<std::string>()),
                              own.value("owner", false)},
                       own["sha256"]);
    }
  }
  return all;
}

}  // namespace

std::string new_token() {
  Bits256 bits{};
  return RAND_bytes(bits.data(), bits.size()) == 1
             ? hexadecimal(bits)
             : throw Error("the system gives no random bytes");
}

std::string hash_of(std::string_view token) {
  Bits256 bits{};
  SHA256(reinterpret_cast<const unsigned char*>(token.data()), token.size(), bits.data());
  return hexadecimal(bits);
}

std::optional<Person> holder_of(std::string_view token) {
  const auto all = listed_in(".");
  const auto found =
      std::ranges::find(all, hash_of(token), [](const auto& each) { return each.second; });
  return found != all.end() ? std::optional(found->first) : std::nullopt;
}

std::string add_token(const std::string& workspace, const Person& person) {
  const fs::path file = file_of(workspace, person.name);
  if (!std::ranges::all_of(person.groups, is_plain_name)) {
    throw Error::usage(plain_name_rule).at(Setting{"groups"});
  }
  expect_workspace(workspace);
  std::string token = new_token();
  write_file(file, json_text({{"groups", person.groups},
                              {"owner", person.is_owner},
                              {"sha256", hash_of(token)}}) +
                       "\n");
  return token;
}

void remove_token(const std::string& workspace, const std::string& name) {
  expect_workspace(workspace);
  if (!fs::remove(file_of(workspace, name))) {
    throw Error(in_quotes(name) + " has no token");
  }
}

std::vector<Person> people_of(const std::string& workspace) {
  expect_workspace(workspace);
  std::vector<Person> people;
  std::ranges::transform(listed_in(workspace), std::back_inserter(people),
                         [](const auto& each) { return each.first; });
  std::ranges::sort(people, {}, &Person::name);
  return people;
}

}  // namespace quern::web
