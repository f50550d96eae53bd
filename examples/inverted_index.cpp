// Lists for each word the files that have it. usage: inverted_index INPUT...

#include <quern/quern.h>

#include <set>

namespace {

void index_file(const quern::Batch& in, quern::BatchBuilder& out) {
  for (std::size_t row = 0; row < in.rows(); ++row) {
    quern::Column content(quern::Type::Text);
    content.append_text(in["content"].text(row));
    const quern::Column words = quern::split_words(content);
    std::set<std::string_view> seen;
    for (std::size_t i = 0; i < words.size(); ++i) {
      if (seen.insert(words.text(i)).second) {
        out.add({words.text(i), in["path"].text(row)});
      }
    }
  }
}

}  // namespace

int main(int argc, char** argv) {
  return quern::run([&](quern::Context& context) {
    const quern::Dataset index =
        quern::read(context, {argv + 1, argv + argc}, {.input_format = "files"})
            .map({{"word", quern::Type::Text}, {"path", quern::Type::Text}}, index_file)
            .group_by("word")
            .aggregate("string_agg(path, ' ') as files");
    quern::write(index, "-");
  });
}
