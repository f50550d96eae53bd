#include "web/serve.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <memory>

#include "cli/command.h"

namespace quern::cli {
namespace {

struct ServeState {
  std::vector<std::string> words;
  web::ServeOptions options;
  web::Person person;
};

Command workspace_command(Command command, const std::shared_ptr<ServeState>& state,
                          const char* input_name, std::function<std::string()> run) {
  command.input_name = input_name;
  command.add_input = append(state->words);
  command.uses_ranks = command.needs_input = false;
  command.run = [state, usage = command.name + " takes " + input_name,
                 run = std::move(run)](Context& context) {
    if (state->words.size() != (usage.ends_with("NAME") ? 2U : 1U)) {
      throw Error::usage(usage);
    }
    state->options.workspace = state->words[0];
    state->person.name = state->words.back();
    show(context, run());
  };
  return command;
}

std::string people_text(const std::string& workspace) {
  std::string text;
  for (const web::Person& person : web::people_of(workspace)) {
    text += printable(fmt::format("{}:{} {}", person.name, person.is_owner ? " an owner;" : "",
                                  fmt::join(person.groups, ", "))) +
            "\n";
  }
  return text;
}

}  // namespace

std::vector<Command> serve_commands() {
  const auto state = std::make_shared<ServeState>();
  ServeState& given = *state;
  const auto set_port = [&given](const std::string& text) {
    const std::uint64_t port = parse_count(text, 0);
    given.options.port = port <= 65'535 ? static_cast<std::uint16_t>(port)
                                        : throw Error::usage("a port is at most 65535");
  };
  const OptionGroup server = {
      "Server",
      {{"folder", "DIR", "One that imports and SQL may use, beside WORKSPACE/data",
        append(given.options.folders), true},
       {"port", "N", "Default: any that is free", set_port},
       {"listen", "ADDRESS",
        "With any other, tokens cross the network in the clear. Default: 127.0.0.1",
        store(given.options.address)}}};
  const OptionGroup rights = {
      "Rights",
      {{"groups", "A,B,...", "Those by which imports name their admins and viewers",
        append_list(given.person.groups), true},
       {"owner", "", "May see and change every import", turn_on(given.person.is_owner)}}};
  return {
      workspace_command(
          {.name = "serve",
           .summary = "Set up, schedule and watch imports in a web page",
           .details = "It prints the link to open. WORKSPACE is a folder of saved jobs and their "
                      "runs, and is made if need be. Schedules hold only while the server runs.",
           .examples = {"quern serve imports --folder /data/feeds"},
           .groups = {server}},
          state, "WORKSPACE",
          [&given] {
            web::serve(given.options);
            return "";
          }),
      workspace_command(
          {.name = "token add",
           .summary = "Give a person a token for that page",
           .details = "It prints the token, of which only a hash is stored. Any earlier one of "
                      "that person stops working.",
           .examples = {"quern token add imports ana --groups quants"},
           .groups = {rights}},
          state, "WORKSPACE NAME",
          [&given] { return web::add_token(given.options.workspace, given.person) + "\n"; }),
      workspace_command({.name = "token remove",
                         .summary = "Take a person's token away",
                         .details = "It stops working at once.",
                         .examples = {"quern token remove imports ana"}},
                        state, "WORKSPACE NAME",
                        [&given] {
                          web::remove_token(given.options.workspace, given.person.name);
                          return "";
                        }),
      workspace_command({.name = "token list",
                         .summary = "List the people who have tokens, with their groups",
                         .details = "It shows no token.",
                         .examples = {"quern token list imports"}},
                        state, "WORKSPACE",
                        [&given] { return people_text(given.options.workspace); }),
  };
}

}  // namespace quern::cli
