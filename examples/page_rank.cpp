// Ranks pages by a file of links, with the columns source and target. Each round starts from the
// rows that the last has kept. usage: page_rank LINKS ROUNDS

#include <quern/quern.h>

int main(int argc, char** argv) {
  return quern::run([&](quern::Context& context) {
    if (argc != 3) {
      throw quern::Error::usage("usage: page_rank LINKS ROUNDS");
    }
    quern::Tables tables = {{"given", quern::read(context, {argv[1]})}};
    const auto keep = [&](const std::string& name, const std::string& query) {
      tables.insert_or_assign(name, quern::materialize(quern::sql(context, query, tables)).rows);
    };
    keep("links", "select *, 1.0 / count(*) over (partition by source) as share from given");
    keep("ranks", R"(select page, 1.0 / count(*) over () as score
        from (select source as page from links union select target from links))");
    for (int round = std::stoi(argv[2]); round > 0; --round) {
      // What is not passed along a link is shared by all pages.
      keep("ranks", R"(
          with passed as (select target as page, 0.85 * sum(score * share) as got
                          from links join ranks on source = page group by target)
          select page, coalesce(got, 0) + (1 - (select sum(got) from passed))
                                          / (select count(*) from ranks) as score
          from ranks left join passed using (page))");
    }
    quern::write(tables.at("ranks").order_by("page"), "-");
  });
}
