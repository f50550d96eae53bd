// Makes records in the manner of TeraSort, with a Source of its own, and sorts them by their keys.
// usage: tera_sort RECORDS OUTPUT

#include <quern/quern.h>

#include <random>

namespace {

/// A position is a record: a key of 10 letters, its number, and filler.
class Records final : public quern::Source {
 public:
  explicit Records(std::uint64_t count) : count_(count) {}

  quern::Schema schema() const override {
    return {
        {"key", quern::Type::Text}, {"number", quern::Type::Int64}, {"filler", quern::Type::Text}};
  }
  std::uint64_t size() const override { return count_; }
  std::uint64_t bytes_per_position() const override { return 100; }

  void read(quern::Split split, quern::Scan& scan) const override {
    quern::emit_rows(schema(), scan, [split](quern::BatchBuilder& out) {
      for (std::uint64_t number = split.begin; number < split.end; ++number) {
        std::minstd_rand random(number * number + 1);  // so any split has the same records
        random.discard(2);
        std::string key(10, 'A');
        for (char& letter : key) {
          letter = static_cast<char>('A' + random() % 26);
        }
        out.add({key, number, std::string(78, key[0])});
      }
    });
  }

 private:
  std::uint64_t count_;
};

}  // namespace

int main(int argc, char** argv) {
  return quern::run([&](quern::Context& context) {
    if (argc != 3) {
      throw quern::Error::usage("usage: tera_sort RECORDS OUTPUT");
    }
    const auto records = std::make_shared<Records>(std::stoull(argv[1]));
    quern::write(quern::read(context, records).order_by("key"), argv[2]);
  });
}
