#pragma once

// A Bloomberg Data License reply is delimited text in an envelope. Less that, the reader of
// delimited text takes it, and so infers its types and sets its bad rows aside.

#include <string>
#include <vector>

#include "files/stream.h"
#include "quern/read.h"

namespace quern::detail {

/// A header, and then each row of the reply on the line where it was. The other lines are empty. A
/// row of a history has its field's name added. It throws unless the reply is whole.
StreamPtr unwrap_reply(StreamPtr reply, const ReadOptions& options);

/// The columns to show, from the names in such headers.
std::vector<std::string> reply_columns(std::vector<std::string> names);

/// `options` with the words for null and the spelling of dates that replies have.
ReadOptions for_replies(ReadOptions options);

}  // namespace quern::detail
