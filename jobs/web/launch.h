#pragma once

// A run as a process. It holds a lock in its folder while it lives, and leaves its outcome there,
// so a server that did not start it can follow it too.

#include "web/history.h"
#include "web/workspace.h"

namespace quern::web {

/// Starts a run that has its `folder`, and notes in it how.
void launch(const Workspace& workspace, const SavedImport& import, const fs::path& folder,
            Run& run);

/// Notes in a run how it has ended, if it has. Returns whether it has.
bool conclude(const SavedImport& import, const fs::path& folder, Run& run);

/// For one whose `stop_asked` is set, now and then until it has ended.
void urge_to_stop(const Run& run, bool is_first_time);

/// Whether this server can reach its process.
bool can_be_stopped(const Run& run);

/// Each rank's last report, the end of the log, and whether there are rejected rows.
Json details_of(const fs::path& folder);

fs::path rejects_in(const fs::path& folder);

}  // namespace quern::web
