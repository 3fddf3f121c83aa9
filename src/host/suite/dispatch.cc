#include "host/suite/dispatch.h"

#include <fcntl.h>
#include <poll.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <deque>
#include <list>
#include <map>

#include "core/base/interrupt.h"
#include "core/base/process.h"

namespace nnlap {
namespace {

struct Job {
  const Cell* cell;
  FileDescriptor output;
  ChildProcess process;
  std::string printed;

  // False at the end of its output.
  bool read_more() {
    std::array<char, 4096> chunk{};
    const ssize_t count = read(output.get(), chunk.data(), chunk.size());
    if (count > 0) printed.append(chunk.data(), count);
    return count > 0 || (count < 0 && errno == EINTR);
  }
};

Job start_job(const Cell& cell, const CellStore& store) {
  store.begin(cell);
  std::vector<std::string> command = store.command_for(cell);
  command.insert(command.begin(), program_folder() / "nnlap");
  auto [ours, theirs] = make_pipe();
  const FileDescriptor nothing(open("/dev/null", O_RDONLY | O_CLOEXEC));
  return {&cell, std::move(ours),
          ChildProcess::spawn(command, nothing.get(), theirs.get(), theirs.get())};
}

CellEnd end_job(Job& job, const CellStore& store) {
  constexpr int kEngineFailed = static_cast<int>(Fault::kEngine);
  const ExitStatus exit = job.process.wait();
  const CellEnd end{exit.signal == 0 ? std::min(exit.code, kEngineFailed) : kEngineFailed,
                    exit.code == kEngineFailed && store.lost_device(*job.cell)};
  store.end(*job.cell, job.printed, exit.describe());
  return end;
}

}  // namespace

void dispatch_cells(std::span<const Cell* const> cells, const CellStore& store, std::size_t jobs,
                    const std::function<void(const Cell&, CellEnd)>& on_end) {
  constexpr int kMillisecondsBetweenLooks = 1000;
  std::map<std::string, std::deque<const Cell*>> queues;
  for (const Cell* cell : cells) queues[cell->name.device].push_back(cell);

  std::list<Job> running;
  const auto start_next = [&](const std::string& device) {
    if (std::deque<const Cell*>& queue = queues[device]; !queue.empty()) {
      running.push_back(start_job(*queue.front(), store));
      queue.pop_front();
    }
  };
  for (const auto& [device, queue] : queues) {
    for (std::size_t i = 0; i < (device.starts_with("cmd:") ? jobs : 1); ++i) start_next(device);
  }

  while (!running.empty()) {
    std::vector<pollfd> waits;
    for (const Job& job : running) waits.push_back({job.output.get(), POLLIN, 0});
    poll(waits.data(), waits.size(), kMillisecondsBetweenLooks);
    if (interrupting_signal() != 0) throw Interrupted();
    auto job = running.begin();
    for (const pollfd& wait : waits) {
      if (wait.revents == 0 || job->read_more()) {
        ++job;
        continue;
      }
      const Cell& cell = *job->cell;
      on_end(cell, end_job(*job, store));
      start_next(cell.name.device);
      job = running.erase(job);
    }
  }
}

}  // namespace nnlap
