// A reader for a format of one's own, which loads a database and a table with no text step.
//
// A file is pages of 4,096 bytes. Each has a symbol of 8 bytes, a day, a count and then that many
// ticks. As the pages stand alone, they are the Source's positions, and are read in parallel.

#include <quern/quern.h>

#include <array>
#include <cstring>
#include <filesystem>
#include <fstream>

namespace {

struct Page {
  struct Tick {
    std::int32_t millisecond, cents, size;
  };
  std::array<char, 8> symbol;
  std::int32_t day;  // since 1970
  std::uint32_t count;
  std::array<Tick, 340> ticks;
};

class TickFile final : public quern::Source {
 public:
  explicit TickFile(std::string path) : path_(std::move(path)) {}

  quern::Schema schema() const override {
    return {{"symbol", quern::Type::Text},
            {"time", quern::Type::Timestamp},
            {"price", quern::Type::Float64},
            {"size", quern::Type::Int64}};
  }
  std::uint64_t size() const override {
    return (std::filesystem::file_size(path_) + sizeof(Page) - 1) / sizeof(Page);
  }
  std::uint64_t bytes_per_position() const override { return sizeof(Page); }

  void read(quern::Split split, quern::Scan& scan) const override {
    std::ifstream file(path_, std::ios::binary);
    file.seekg(static_cast<std::streamoff>(split.begin * sizeof(Page)));
    quern::emit_rows(schema(), scan, [&](quern::BatchBuilder& out) {
      for (std::uint64_t number = split.begin; number < split.end; ++number) {
        Page page{};
        if (!file.read(reinterpret_cast<char*>(&page), sizeof page) ||
            page.count > page.ticks.size()) {
          throw quern::Error("page " + std::to_string(number) + " is damaged").at(path_);
        }
        const std::string_view symbol(page.symbol.data(), strnlen(page.symbol.data(), 8));
        for (const Page::Tick& tick : std::span(page.ticks).first(page.count)) {
          const std::int64_t time =
              (std::int64_t{page.day} * 86'400'000 + tick.millisecond) * 1'000'000;
          out.add({symbol, time, tick.cents / 100.0, tick.size});
        }
      }
    });
  }

 private:
  std::string path_;
};

}  // namespace

int main(int argc, char** argv) {
  return quern::run([&](quern::Context& context) {
    if (argc != 4) {
      throw quern::Error::usage("usage: tick_reader FILE DATABASE_URL TABLE_FOLDER");
    }
    const quern::Dataset ticks = quern::read(context, std::make_shared<TickFile>(argv[1]));
    quern::import_into(ticks, argv[2]);
    quern::import_into(ticks, argv[3], {.table = {.sort_by = {"symbol", "time"}}});
  });
}
