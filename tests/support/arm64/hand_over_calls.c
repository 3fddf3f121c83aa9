// hand-over-calls SOCKET COMMAND...
//
// Runs a command whose calls about memfds and CPU affinity wait for an answer from kernel.py. The
// descriptor on which they arrive is sent over SOCKET, with this machine's numbers for the calls.

#define _GNU_SOURCE  // NOLINT(bugprone-reserved-identifier)
#include <fcntl.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <stddef.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <unistd.h>

#define LOAD(field) BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, field))
#define SKIP(test, value, if_so, if_not) BPF_JUMP(BPF_JMP | (test) | BPF_K, value, if_so, if_not)
#define RETURN(action) BPF_STMT(BPF_RET | BPF_K, action)

static int install_filter(void) {
  struct sock_filter steps[] = {
      LOAD(nr),
      SKIP(BPF_JEQ, SYS_memfd_create, 7, 0),
      SKIP(BPF_JEQ, SYS_sched_getaffinity, 6, 0),
      SKIP(BPF_JEQ, SYS_sched_setaffinity, 5, 0),
      SKIP(BPF_JEQ, SYS_fcntl, 0, 5),
      LOAD(args[1]),
      SKIP(BPF_JEQ, F_SETFL, 0, 3),
      LOAD(args[2]),
      SKIP(BPF_JSET, O_APPEND, 0, 1),
      RETURN(SECCOMP_RET_USER_NOTIF),
      RETURN(SECCOMP_RET_ALLOW),
  };
  const struct sock_fprog program = {sizeof steps / sizeof *steps, steps};
  if (prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) != 0) return -1;
  // A signal must not make a call start again once its answer is under way.
  return (int)syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER,
                      SECCOMP_FILTER_FLAG_NEW_LISTENER | SECCOMP_FILTER_FLAG_WAIT_KILLABLE_RECV,
                      &program);
}

static int send_listener(int socket, int listener) {
  int numbers[] = {SYS_memfd_create, SYS_fcntl, SYS_sched_getaffinity, SYS_sched_setaffinity};
  struct iovec body = {numbers, sizeof numbers};
  _Alignas(struct cmsghdr) char control[CMSG_SPACE(sizeof listener)] = {0};
  const struct msghdr message = {
      .msg_iov = &body, .msg_iovlen = 1, .msg_control = control, .msg_controllen = sizeof control};
  struct cmsghdr* const header = CMSG_FIRSTHDR(&message);
  header->cmsg_len = CMSG_LEN(sizeof listener);
  header->cmsg_level = SOL_SOCKET;
  header->cmsg_type = SCM_RIGHTS;
  memcpy(CMSG_DATA(header), &listener, sizeof listener);
  return sendmsg(socket, &message, 0) < 0 ? -1 : close(socket);
}

int main(int argc, char** argv) {
  if (argc < 3) return 2;
  const int listener = install_filter();
  if (listener >= 0 && send_listener((int)strtol(argv[1], NULL, 10), listener) == 0)
    execv(argv[2], argv + 2);
  perror("hand-over-calls");
  return 127;
}
