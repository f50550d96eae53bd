// Counts the words of a text file, with a Source of its own.

#include <quern/quern.h>

#include <filesystem>
#include <fstream>

namespace {

/// A file's lines. A position is a byte, and a line belongs to the split in which it starts.
class Lines final : public quern::Source {
 public:
  explicit Lines(std::string path)
      : path_(std::move(path)), size_(std::filesystem::file_size(path_)) {}

  quern::Schema schema() const override { return {{"line", quern::Type::Text}}; }
  std::uint64_t size() const override { return size_; }

  void read(quern::Split split, quern::Scan& scan) const override {
    std::ifstream file(path_, std::ios::binary);
    std::string line;
    std::uint64_t position = split.begin;
    if (position != 0) {
      std::getline(file.seekg(static_cast<std::streamoff>(position - 1)), line);
      position += line.size();
    }
    quern::Column lines(quern::Type::Text);
    for (; position < split.end; position += line.size() + 1) {
      if (!std::getline(file, line)) {
        throw quern::Error("cannot read " + path_);
      }
      lines.append_text(line);
    }
    scan.emit(quern::Batch(lines.size(), {quern::share(lines)}));
  }

 private:
  std::string path_;
  std::uint64_t size_;
};

void split_words(const quern::Batch& in, quern::BatchBuilder& out) {
  constexpr std::string_view gaps = " \t\r.,;:!?\"()";
  for (std::size_t row = 0; row < in.rows(); ++row) {
    const std::string_view line = in[0].text(row);
    for (std::size_t begin = line.find_first_not_of(gaps); begin < line.size();) {
      const std::size_t end = line.find_first_of(gaps, begin);
      out.add({line.substr(begin, end - begin)});
      begin = line.find_first_not_of(gaps, end);
    }
  }
}

}  // namespace

int main(int argc, char** argv) {
  return quern::run([&](quern::Context& context) {
    if (argc != 2) {
      throw quern::Error::usage("usage: word_count FILE");
    }
    const quern::Dataset counts = quern::read(context, std::make_shared<Lines>(argv[1]))
                                      .map({{"word", quern::Type::Text}}, split_words)
                                      .group_by("word")
                                      .aggregate("count(*) as times")
                                      .order_by("times desc");
    quern::write(counts, "-");
  });
}
