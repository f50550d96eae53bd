#pragma once

// All that a job needs.

#include "quern/arrow.h"
#include "quern/batch_reader.h"
#include "quern/checkpoint.h"
#include "quern/confinement.h"
#include "quern/context.h"
#include "quern/dataset.h"
#include "quern/error.h"
#include "quern/functions.h"
#include "quern/pairs.h"
#include "quern/read.h"
#include "quern/sql.h"
#include "quern/stream.h"
#include "quern/table.h"
#include "quern/words.h"
#include "quern/write.h"
