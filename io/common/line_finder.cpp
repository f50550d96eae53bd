#include "common/line_finder.h"

#include "connector/host.h"
#include "files/text.h"

namespace quern::detail {

// The bytes from one position to the next are counted in pieces, by all threads of all ranks.
std::vector<Place> LineFinder::locate(std::span<const std::uint64_t> positions) {
  std::vector<FilePart> pieces;
  std::vector<std::size_t> last_pieces;
  for (const std::uint64_t position : positions) {
    cut_pieces(files_.parts({position, position + 1}).at(0), pieces);
    last_pieces.push_back(pieces.size() - 1);
  }
  const std::vector<std::uint64_t> lines = count_lines_in(pieces);
  std::vector<Place> places;
  for (std::size_t i = 0; i < pieces.size(); ++i) {
    located_line_ = (pieces[i].begin == 0 ? 1 : located_line_) + lines[i];
    if (i == last_pieces[places.size()]) {
      places.push_back({files_.files()[pieces[i].file].path, located_line_});
    }
  }
  return places;
}

// At least one, from the last place that was located or from the start of the file.
void LineFinder::cut_pieces(const FilePart& place, std::vector<FilePart>& pieces) {
  constexpr std::uint64_t step = 4 << 20;
  std::uint64_t begin =
      place.file == located_.file && place.begin >= located_.begin ? located_.begin : 0;
  do {
    pieces.push_back({place.file, begin, std::min(begin + step, place.begin)});
    begin += step;
  } while (begin < place.begin);
  located_ = place;
}

std::vector<std::uint64_t> LineFinder::count_lines_in(const std::vector<FilePart>& pieces) const {
  return host_.share_out(pieces.size(), [&](std::size_t index) {
    const InputFile& file = files_.files()[pieces[index].file];
    return count_lines(FileText(file, file.size), pieces[index].begin, pieces[index].end);
  });
}

}  // namespace quern::detail
