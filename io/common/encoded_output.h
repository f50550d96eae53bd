#pragma once

#include "common/format.h"

namespace quern::detail {

/// The file or standard output that `request` names, compressed if its name says so.
/// `name`, if given, tells the encoder from all that give other bytes. Collective.
OpenedOutput encoded_output(const OutputRequest& request, std::unique_ptr<Encoder> encoder,
                            std::string_view name = {});

/// The entry of a format that is written by an Encoder with no options.
Format encoded_format(std::string_view name, std::vector<std::string_view> extensions,
                      std::unique_ptr<Encoder> (*make_encoder)());

/// `path` less the extension of a compression.
std::string_view without_compression(std::string_view path);

/// Compresses a whole file, if `path` ends in such an extension.
void compress_as(std::string_view path, std::string& bytes);

}  // namespace quern::detail
