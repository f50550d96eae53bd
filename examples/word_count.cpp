// Counts the words of text files. usage: word_count OUTPUT INPUT...

#include <quern/quern.h>

#include <iostream>

namespace {

void to_words(const quern::Batch& in, quern::BatchBuilder& out) {
  const quern::ColumnPtr words = quern::share(quern::split_words(in["line"]));
  out.count("words", static_cast<std::int64_t>(words->size()));
  out.add_rows(quern::Batch(words->size(), {words}));
}

}  // namespace

int main(int argc, char** argv) {
  return quern::run([&](quern::Context& context) {
    if (argc < 3) {
      throw quern::Error::usage("usage: word_count OUTPUT INPUT...");
    }
    const quern::Dataset counts =
        quern::read(context, {argv + 2, argv + argc}, {.input_format = "lines"})
            .map({{"word", quern::Type::Text}}, to_words)
            .group_by("word")
            .aggregate("count(*) as times")
            .order_by("times desc");
    quern::Summary summary = quern::write(counts, argv[1]);
    if (context.rank() == 0) {
      std::cerr << summary.counters["words"] << " words\n";
    }
  });
}
