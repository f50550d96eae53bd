// Counts the words of text files. usage: word_count OUTPUT INPUT...

#include <quern/quern.h>

#include <iostream>

#include "words.h"

namespace {

void split_words(const quern::Batch& in, quern::BatchBuilder& out) {
  quern::Column words(quern::Type::Text);
  for (std::size_t row = 0; row < in.rows(); ++row) {
    for_each_word(in[0].text(row), [&](std::string_view word) { words.append_text(word); });
  }
  out.count("words", static_cast<std::int64_t>(words.size()));
  out.add_rows(quern::Batch(words.size(), {quern::share(words)}));
}

}  // namespace

int main(int argc, char** argv) {
  return quern::run([&](quern::Context& context) {
    if (argc < 3) {
      throw quern::Error::usage("usage: word_count OUTPUT INPUT...");
    }
    const quern::Dataset counts =
        quern::read(context, {argv + 2, argv + argc}, {.input_format = "lines"})
            .map({{"word", quern::Type::Text}}, split_words)
            .group_by("word")
            .aggregate("count(*) as times")
            .order_by("times desc");
    quern::Summary summary = quern::write(counts, argv[1]);
    if (context.rank() == 0) {
      std::cerr << summary.counters["words"] << " words\n";
    }
  });
}
