#include "web/page.h"

#include <fmt/format.h>

// The assembler takes the files as they are, and a zero ends each.
asm(".pushsection .rodata\n"
    "quern_page_script: .incbin \"" QUERN_PAGE_FOLDER
    "/main.js\"\n.byte 0\n"
    "quern_page_style: .incbin \"" QUERN_PAGE_FOLDER
    "/style.css\"\n.byte 0\n"
    ".popsection");

extern "C" {
[[gnu::visibility("hidden")]] extern const char quern_page_script[];  // NOLINT(*-avoid-c-arrays)
[[gnu::visibility("hidden")]] extern const char quern_page_style[];   // NOLINT(*-avoid-c-arrays)
}

namespace quern::web {

std::string page_html(const std::string& nonce) {
  return fmt::format(R"(<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>quern</title>
<link rel="icon" href="data:,">
<style nonce="{0}">{1}</style>
<body><noscript>This page needs JavaScript.</noscript>
<script nonce="{0}">{2}</script>
)",
                     nonce, static_cast<const char*>(quern_page_style),
                     static_cast<const char*>(quern_page_script));
}

}  // namespace quern::web
