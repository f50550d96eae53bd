#include <fcntl.h>
#include <gtest/gtest.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <filesystem>
#include <future>

#include "exec/engine.h"
#include "files/output_file.h"
#include "files/output_stream.h"
#include "files/temporary_name.h"
#include "quern/launch.h"
#include "quern/write.h"
#include "support/files.h"
#include "support/layouts.h"
#include "support/table.h"

namespace quern::test {
namespace {

namespace fs = std::filesystem;
using detail::Descriptor;
using testing::IsSubstring;

constexpr std::size_t mebibyte = 1 << 20;

// Writes a column of zeros, and returns the error if there is one.
std::string write_zeros(const std::string& path, std::size_t rows = 1) {
  return run([&](Context& context) {
    write(Table({{"a", Column(Type::Int64, rows)}}).rows(context), path);
    return std::string();
  });
}

std::string path_of(const Descriptor& file) { return "/dev/fd/" + std::to_string(file.get()); }

std::pair<Descriptor, Descriptor> make_pipe() {
  std::array<int, 2> ends = {};
  EXPECT_EQ(pipe(ends.data()), 0);
  return {Descriptor(ends[0]), Descriptor(ends[1])};
}

std::string drain(const Descriptor& pipe) {
  std::string all;
  std::array<char, 4096> block = {};
  for (ssize_t count = 0; (count = ::read(pipe.get(), block.data(), block.size())) > 0;) {
    all.append(block.data(), static_cast<std::size_t>(count));
  }
  return all;
}

// The wait status of a child process that runs `work`.
int in_child(const std::function<void()>& work) {
  const pid_t child = fork();
  if (child == 0) {
    work();
    _exit(0);
  }
  int status = 0;
  waitpid(child, &status, 0);
  return status;
}

TEST(OutputFile, ANewOneHonoursTheUmaskAndAnOldOneKeepsItsPermissions) {
  const std::string path = temp_folder() + "/out.csv";
  const mode_t before = umask(027);
  EXPECT_EQ(write_zeros(path), "");
  EXPECT_EQ(fs::status(path).permissions(), fs::perms{0640});
  fs::permissions(path, fs::perms{0604});
  EXPECT_EQ(write_zeros(path, 2), "");
  EXPECT_EQ(fs::status(path).permissions(), fs::perms{0604});
  EXPECT_EQ(read_file(path), "a\n0\n0\n");
  umask(before);
}

TEST(OutputFile, IsWrittenThroughALink) {
  const std::string folder = temp_folder();
  fs::create_symlink("real.csv", folder + "/link.csv");
  EXPECT_EQ(write_zeros(folder + "/link.csv", 2), "");
  EXPECT_EQ(write_zeros(folder + "/link.csv"), "");
  EXPECT_TRUE(fs::is_symlink(folder + "/link.csv"));
  EXPECT_EQ(read_file(folder + "/real.csv"), "a\n0\n");
}

TEST(OutputFile, ABadPathIsAClearError) {
  const std::string folder = temp_folder();
  fs::create_symlink("loop", folder + "/loop");
  EXPECT_PRED_FORMAT2(IsSubstring, "the output is a folder", write_zeros(folder));
  EXPECT_PRED_FORMAT2(IsSubstring, "there is no folder", write_zeros(folder + "/no/out.csv"));
  EXPECT_PRED_FORMAT2(IsSubstring, "there is no folder", write_zeros(folder + "/no/"));
  EXPECT_PRED_FORMAT2(IsSubstring, "symbolic links", write_zeros(folder + "/loop"));
}

TEST(OutputFile, AFailedWriteLeavesTheEarlierOne) {
  const std::string path = temp_file("earlier", "out.csv");
  rlimit before = {};
  getrlimit(RLIMIT_FSIZE, &before);
  const rlimit small = {1000, before.rlim_max};
  const auto handler = std::signal(SIGXFSZ, SIG_IGN);
  setrlimit(RLIMIT_FSIZE, &small);
  const std::string error = write_zeros(path, 1000);
  setrlimit(RLIMIT_FSIZE, &before);
  std::signal(SIGXFSZ, handler);
  EXPECT_PRED_FORMAT2(IsSubstring, "out.csv: cannot write: File too large", error);
  EXPECT_EQ(read_file(path), "earlier");
}

TEST(OutputFile, ASignalLeavesNothing) {
  const std::string folder = temp_folder();
  const int status = in_child([&] {
    Context alone = context_alone();
    const auto file = detail::output_file(alone.engine(), folder + "/out.csv", "out.csv");
    file->start();
    file->write(0, "a\n");
    const detail::TemporaryName named(folder + "/.named");
    const Descriptor created(creat(named.c_str(), 0600));
    std::raise(created.is_open() ? SIGTERM : SIGKILL);
  });
  EXPECT_TRUE(WIFSIGNALED(status) && WTERMSIG(status) == SIGTERM);
  EXPECT_TRUE(fs::is_empty(folder));
}

TEST(TemporaryName, LeavesTheProgramsHandlersAsTheyWere) {
  const std::string path = temp_file("");
  void (*const own)(int) = [](int) {};
  const auto interrupt = std::signal(SIGINT, own);
  const auto terminate = std::signal(SIGTERM, SIG_DFL);
  {
    const detail::TemporaryName name(path);
    std::raise(SIGINT);
    in_child([] { std::raise(SIGTERM); });
    EXPECT_TRUE(fs::exists(path));
  }
  EXPECT_FALSE(fs::exists(path));
  EXPECT_EQ(std::signal(SIGINT, interrupt), own);
  EXPECT_EQ(std::signal(SIGTERM, terminate), SIG_DFL);
}

TEST(OutputStream, AFifoIsNotReplaced) {
  const std::string path = temp_folder() + "/fifo";
  ASSERT_EQ(mkfifo(path.c_str(), 0600), 0);
  const Descriptor reader(open(path.c_str(), O_RDONLY | O_NONBLOCK));
  EXPECT_EQ(write_zeros(path), "");
  EXPECT_EQ(drain(reader), "a\n0\n");
  EXPECT_TRUE(fs::is_fifo(path));
}

TEST(OutputStream, AFileBehindADescriptorIsAppendedTo) {
  const std::string path = temp_file("earlier\n");
  const Descriptor file(open(path.c_str(), O_WRONLY | O_APPEND));
  EXPECT_EQ(write_zeros(path_of(file)), "");
  EXPECT_EQ(read_file(path), "earlier\na\n0\n");
}

TEST(OutputStream, AFullDeviceIsAClearError) {
  const Descriptor full(open("/dev/full", O_WRONLY));
  EXPECT_PRED_FORMAT2(IsSubstring, "No space left on device", write_zeros(path_of(full)));
}

TEST(OutputStream, AFullPipeIsWaitedOut) {
  auto [reader, writer] = make_pipe();
  fcntl(writer.get(), F_SETFL, O_NONBLOCK);
  auto received = std::async(std::launch::async, drain, std::move(reader));
  EXPECT_EQ(write_zeros(path_of(writer), mebibyte), "");
  writer = Descriptor();
  EXPECT_EQ(received.get().size(), 2 * mebibyte + 2);
}

TEST(OutputStream, AClosedPipeEndsTheJobQuietly) {
  const Descriptor writer = make_pipe().second;
  const auto handler = std::signal(SIGPIPE, SIG_IGN);
  Context context;
  try {
    write(Table({{"a", ints({1})}}).rows(context), path_of(writer));
    ADD_FAILURE();
  } catch (const Error& error) {
    EXPECT_EQ(error.kind(), Error::Kind::OutputClosed);
  }
  std::signal(SIGPIPE, handler);
}

// What a stream shows after attempts that write these bytes, and then any error.
std::string after_attempts(const std::vector<std::string>& attempts) {
  const std::string path = temp_file("");
  const auto stream = detail::output_stream(Descriptor(open(path.c_str(), O_WRONLY)), "it");
  try {
    for (const std::string_view bytes : attempts) {
      stream->start();
      for (std::size_t offset = 0; offset < bytes.size(); offset += 100'000) {
        stream->write(offset, bytes.substr(offset, 100'000));
      }
    }
    stream->commit();
    return read_file(path);
  } catch (const Error& error) {
    return read_file(path) + error.what();
  }
}

TEST(OutputStream, ANewAttemptMustRepeatWhatWasPrinted) {
  const std::string much(mebibyte + 1, 'a');
  EXPECT_EQ(after_attempts({std::string(mebibyte, 'a'), "b"}), "b");
  EXPECT_TRUE(after_attempts({much, "a", much + "b", much + "bc"}) == much + "bc");
  for (const std::string& other : {"b" + much, std::string("a")}) {
    const std::string shown = after_attempts({much, other});
    ASSERT_TRUE(shown.starts_with(much + "it: a column's type widened"));
    EXPECT_PRED_FORMAT2(IsSubstring, "type = ", shown.substr(much.size()));
  }
}

}  // namespace
}  // namespace quern::test
