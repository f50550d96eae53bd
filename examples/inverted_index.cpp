// Lists for each word the files that have it. usage: inverted_index INPUT...

#include <quern/quern.h>

#include <set>

#include "words.h"

namespace {

void index_file(const quern::Batch& in, quern::BatchBuilder& out) {
  for (std::size_t row = 0; row < in.rows(); ++row) {
    std::set<std::string_view> words;
    for_each_word(in["content"].text(row), [&](std::string_view word) { words.insert(word); });
    for (const std::string_view word : words) {
      out.add({word, in["path"].text(row)});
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
